"""Shows objects as a notebook does. What is shown becomes the result's `displays`."""

import builtins
from collections.abc import Container
from typing import Any

from . import figures
from .bundles import bundle_of, checked, send, shows_itself

__all__ = ["bundle_of", "display", "show_last_value", "show_pending_figures"]

_ONLY_TEXT = {bool, bytes, dict, float, int, list, set, str, tuple}


def display(
    *objects: Any,
    include: Container[str] | None = None,
    exclude: Container[str] | None = None,
    raw: bool = False,
    display_id: object = None,
    **_options: object,
) -> Any:
    """Show each object in every form that it has. With `raw`, each is a dict from media types to content already."""
    # Only a cell has `display` among its builtins. Anywhere else, what is only text is printed, as IPython does.
    in_cell = hasattr(builtins, "display")
    unprinted: list[object] = []
    for value in objects:
        if not raw and shows_itself(value):
            continue
        bundle = checked(value) if raw else bundle_of(value, include, exclude)
        if in_cell or bundle.keys() - {"text/plain"}:
            send(bundle)
            figures.note_shown(value)
        elif bundle:
            unprinted.append(bundle["text/plain"] if raw else value)
    if unprinted:
        print(*unprinted)
    return DisplayHandle(display_id) if display_id else None


def update_display(value: object, **options: Any) -> None:
    display(value, **options)


def publish_display_data(data: dict[str, object], *_metadata: object, **_options: object) -> None:
    display(data, raw=True)


def clear_output(wait: bool = False) -> None:
    """What was shown or printed stays in the result."""


class DisplayHandle:
    """What was shown cannot be taken back, so an update comes after it."""

    def __init__(self, display_id: object = None) -> None:
        self.display_id = display_id

    def display(self, value: object, **options: Any) -> None:
        display(value, **options)

    update = display


def show_last_value(value: object) -> str:
    """Return the text of a cell's last expression, and show it if it has a richer form than that."""
    text = repr(value)
    if type(value) not in _ONLY_TEXT and not figures.was_shown(value) and not shows_itself(value):
        bundle = bundle_of(value, text=text)
        if bundle.keys() - {"text/plain"} or bundle["text/plain"] != text:
            send(bundle)
            figures.note_shown(value)
    return text


def show_pending_figures() -> None:
    """Call at a cell's end."""
    figures.end_cell()
