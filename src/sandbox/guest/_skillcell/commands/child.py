"""A file command that Python has started."""

import sys
from typing import NoReturn

from .. import host
from . import common, run


def main() -> NoReturn:
    common.use_locale()
    try:
        sys.exit(run(sys.argv[1:]))
    except common.Unsupported as error:
        # The real program would have done it, so the script's result cannot be trusted.
        host.refuse("subprocess", error.command)
        print(error, file=sys.stderr)
        sys.exit(2)
