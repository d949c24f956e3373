"""An older address of the same names."""

from ..display import *  # noqa: F403
