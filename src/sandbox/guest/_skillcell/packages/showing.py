"""Sends what packages would show in a window, a browser or a notebook to the result's `displays`."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn

_PLOTLY = (
    "plotly draws in a browser, and there is none here. Save the chart with fig.write_html('chart.html'), "
    "or draw it with matplotlib to see it as a picture."
)


def matplotlib(module: Any) -> None:
    from ..display import figures

    figures.ADAPTERS[module.__name__](module)


def pillow(module: Any) -> None:
    def show(self: object, title: str | None = None) -> None:
        """Add the picture to the result's displays."""
        from ..display import display

        display(self)

    # Another package of this name is left alone.
    if hasattr(module, "Image"):
        module.Image.show = show


def plotly(renderers: Any) -> None:
    def show(*_args: object, **_options: object) -> NoReturn:
        raise RuntimeError(_PLOTLY)

    renderers.show = show


def plotly_figure(module: Any) -> None:
    module.BaseFigure._ipython_display_ = lambda _figure: print(_PLOTLY, file=sys.stderr)


def ipython(functions: Any) -> None:
    """Without a running shell, IPython's own functions would only print."""
    from .. import display

    def unless_running(theirs: Callable[..., object], ours: Callable[..., object]) -> Callable[..., object]:
        @wraps(theirs)
        def call(*args: object, **options: object) -> object:
            return (theirs if sys.modules["IPython"].get_ipython() else ours)(*args, **options)

        return call

    for name in ("display", "clear_output", "publish_display_data"):
        setattr(functions, name, unless_running(getattr(functions, name), getattr(display, name)))
