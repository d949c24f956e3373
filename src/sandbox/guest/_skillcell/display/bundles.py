"""Jupyter's display protocol: finds the forms that an object has, by media type, and sends them to the host."""

import json
import re
import sys
import traceback
import warnings
from binascii import a2b_base64
from collections.abc import Callable, Container, Mapping
from types import MethodType
from typing import Any

from .. import diagnosis, host, shutdown
from . import pictures

type Bundle = dict[str, str | bytes]

_METHODS = {
    "text/html": "_repr_html_",
    "text/markdown": "_repr_markdown_",
    "image/svg+xml": "_repr_svg_",
    "image/png": "_repr_png_",
    "application/pdf": "_repr_pdf_",
    "image/jpeg": "_repr_jpeg_",
    "text/latex": "_repr_latex_",
    "application/json": "_repr_json_",
    "application/javascript": "_repr_javascript_",
}
_BINARY = ("image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf")
_MEDIA_TYPE = r"(?ai)[a-z\d][\w.+-]{0,126}/[a-z\d][\w.+-]{0,126}"
# With more, the line that lists them could be longer than the host reads.
_MAX_FORMS = 50

# While `%%capture` runs, this takes what would be shown.
captured: list[Bundle] | None = None


def bundle_of(
    value: object, include: Container[str] | None = None, exclude: Container[str] | None = None, text: str | None = None
) -> Bundle:
    """Return each form that an object has. `text` is its `repr`, if the caller has that already."""

    def is_wanted(media_type: str) -> bool:
        return (not include or media_type in include) and not (exclude and media_type in exclude)

    forms = _call(value, "_repr_mimebundle_", include=include, exclude=exclude)
    if forms is not None and not isinstance(forms, dict):
        warnings.warn(f"_repr_mimebundle_ returned a {type(forms).__name__}, not a dict", stacklevel=3)
        forms = None
    forms = {media_type: form for media_type, form in (forms or {}).items() if is_wanted(media_type)}
    if "text/plain" not in forms and is_wanted("text/plain"):
        forms = {"text/plain": repr(value) if text is None else text, **forms}
    if pictures.is_drawable(value):
        drawn = _attempt(lambda: pictures.draw(value)) or {}
        forms |= {media_type: form for media_type, form in drawn.items() if is_wanted(media_type)}
    else:
        for media_type, name in _METHODS.items():
            if media_type not in forms and is_wanted(media_type):
                forms[media_type] = _call(value, name)
    return checked(forms)


def shows_itself(value: object) -> bool:
    """Let an object that has `_ipython_display_` show itself, and say whether it did."""
    method = _method(value, "_ipython_display_")
    return bool(method and _attempt(lambda: (method(), True)[1]))


def _method(value: object, name: str) -> Callable[..., Any] | None:
    try:
        # A mock or a proxy claims to have every attribute.
        if getattr(value, "_ipython_canary_method_should_not_exist_", None) is not None:
            return None
        method = getattr(value, name, None)
    except Exception:
        return None
    # A class has the methods that are meant for its instances.
    if isinstance(value, type) and not isinstance(method, MethodType):
        return None
    return method if callable(method) else None


def _call(value: object, name: str, **options: object) -> Any:
    method = _method(value, name)
    form = method and _attempt(lambda: method(**options))
    # The second of a pair is metadata for a notebook's page, such as the width to draw at.
    return form[0] if isinstance(form, tuple) and len(form) == 2 else form


def _attempt(call: Callable[[], Any]) -> Any:
    """A form that fails is reported, and the object is still shown in the others."""
    try:
        return call()
    except NotImplementedError:
        return None
    except Exception as error:
        diagnosis.hide_our_frames(error)
        traceback.print_exception(error, file=sys.stderr)
        return None


def checked(forms: Mapping[str, Any]) -> Bundle:
    """Make each form text or bytes. One that cannot be is left out, with a warning."""
    if not isinstance(forms, Mapping):  # pyright: ignore[reportUnnecessaryIsInstance]
        raise TypeError(f"a raw display is a dict from media types to content, not {type(forms).__name__}")
    bundle: Bundle = {}
    for media_type, form in forms.items():
        try:
            if form is not None:
                bundle[media_type] = _content(media_type, form)
        except (TypeError, ValueError) as error:
            warnings.warn(f"The {media_type} form cannot be shown: {error}", stacklevel=4)
    return pictures.fitted(bundle)


def _content(media_type: str, form: object) -> str | bytes:
    if not re.fullmatch(_MEDIA_TYPE, media_type):
        raise ValueError("that is no media type")
    if media_type.endswith(("/json", "+json")):
        return json.dumps(json.loads(form) if isinstance(form, str) else form, ensure_ascii=False, default=str)
    if isinstance(form, str):
        return a2b_base64(form) if media_type in _BINARY else form
    if isinstance(form, bytes | bytearray | memoryview):
        return bytes(form).decode() if media_type.startswith(("text/", "image/svg")) else bytes(form)
    raise TypeError(f"it is a {type(form).__name__}, not text or bytes")


def send(bundle: Bundle) -> None:
    """`run/displays.ts` reads this."""
    if len(bundle) > _MAX_FORMS:
        raise ValueError(f"a display can have at most {_MAX_FORMS} forms")
    if captured is not None:
        return captured.append(bundle)
    head: dict[str, int | list[int]] = {}
    parts: list[bytes] = []
    for media_type, form in bundle.items():
        parts.append(form.encode(errors="backslashreplace") if isinstance(form, str) else form)
        head[media_type] = [len(parts[-1])] if isinstance(form, str) else len(form)
    if parts:
        # The host notes how much was printed before it.
        shutdown.flush_streams()
        host.request("display", tail=b"".join([json.dumps(head).encode(), b"\n", *parts]))
