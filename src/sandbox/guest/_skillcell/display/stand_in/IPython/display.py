"""The functions and classes of `IPython.display` that need no notebook's page."""

import json
import os
import re
from html import escape
from pathlib import Path
from typing import Any

from _skillcell.display import DisplayHandle, clear_output, display, publish_display_data, update_display

__all__ = ["DisplayHandle", "clear_output", "display", "publish_display_data", "update_display"]
__all__ += ["DisplayObject", "FileLink", "IFrame", "Image", "Javascript", "Latex", "Markdown", "Math", "Pretty"]
__all__ += ["HTML", "JSON", "SVG", "display_html", "display_latex", "display_markdown"]
__all__ += ["display_jpeg", "display_json", "display_pdf", "display_png", "display_svg"]
_SIGNATURES = {b"\xff\xd8": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}
_ONLY_IN_IPYTHON = ("Audio", "Code", "FileLinks", "GeoJSON", "ProgressBar", "Video", "VimeoVideo", "YouTubeVideo")


def _names_a_file(data: object) -> bool:
    # Content is not looked up, or the result would list it among the files that the script missed.
    return isinstance(data, str) and bool(re.fullmatch(r"[^<\n]{1,999}\.\w{1,8}", data)) and os.path.isfile(data)


class DisplayObject:
    """Content that is given as it is, by a file's name or by a URL."""

    def __init__(
        self, data: Any = None, url: str | None = None, filename: Any = None, metadata: Any = None, **_options: object
    ) -> None:
        if isinstance(data, os.PathLike) or _names_a_file(data):
            data, filename = None, data
        elif isinstance(data, str) and re.fullmatch(r"https?://\S+", data):
            data, url = None, data
        self.data: Any = data
        self.url, self.filename, self.metadata = url, filename, metadata or {}
        self.reload()

    def reload(self) -> None:
        if self.filename is not None:
            self.data = self._parse(Path(self.filename).read_bytes())
        elif self.url is not None:
            from urllib.request import urlopen

            with urlopen(self.url) as response:
                self.data = self._parse(response.read())

    def _parse(self, content: bytes) -> Any:
        return content.decode("utf-8-sig")

    def __repr__(self) -> str:
        return f"<IPython.core.display.{type(self).__name__} object>"


class _Text(DisplayObject):
    def reload(self) -> None:
        super().reload()
        if not isinstance(self.data, str | None):
            raise TypeError(f"{type(self).__name__} expects text, not {self.data!r}")


class Pretty(_Text):
    def _repr_mimebundle_(self, **_choice: object) -> dict[str, str]:
        return {"text/plain": self.data}


class HTML(_Text):
    def _repr_html_(self) -> str:
        return self.data

    __html__ = _repr_html_


class Markdown(_Text):
    def _repr_markdown_(self) -> str:
        return self.data


class Latex(_Text):
    def _repr_latex_(self) -> str:
        return self.data


class Math(_Text):
    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.data.strip('$')}$"


class Javascript(_Text):
    def _repr_javascript_(self) -> str:
        return self.data


class SVG(DisplayObject):
    def _repr_svg_(self) -> str:
        from xml.dom.minidom import parseString

        # Without the XML declaration and the document type, so that it can stand in a page.
        elements = parseString(self.data).getElementsByTagName("svg")
        return elements[0].toxml() if elements else self.data


class JSON(DisplayObject):
    def reload(self) -> None:
        super().reload()
        if isinstance(self.data, str):
            self.data = json.loads(self.data)
        if not isinstance(self.data, dict | list | None):
            raise TypeError(f"JSON expects a dict or a list, not {self.data!r}")

    def _repr_json_(self) -> Any:
        return self.data


class Image(DisplayObject):
    """A picture's type comes from its bytes. The size to draw it at is for a notebook's page, and is not used."""

    def __init__(
        self,
        data: Any = None,
        url: str | None = None,
        filename: Any = None,
        format: str | None = None,
        embed: bool | None = None,
        width: int | None = None,
        height: int | None = None,
        **options: Any,
    ) -> None:
        if data is None and url is None and filename is None:
            raise ValueError("Image needs data, a url or a filename")
        self.format, self.width, self.height = format, width, height
        self.embed = url is None if embed is None else embed
        super().__init__(data, url, filename, **options)

    def reload(self) -> None:
        if self.embed:
            super().reload()
            if isinstance(self.data, str):
                self.data = Path(self.data).read_bytes()
            start = bytes(self.data[:4])
            self.format = next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), "png")

    def _parse(self, content: bytes) -> bytes:
        return content

    def _repr_mimebundle_(self, **_choice: object) -> dict[str, Any]:
        if self.embed:
            return {f"image/{self.format}": self.data}
        return {"text/html": f'<img src="{escape(str(self.url or self.filename))}"/>'}


class IFrame:
    def __init__(self, src: object, width: object, height: object, **_options: object) -> None:
        self.src, self.width, self.height = src, width, height

    def _repr_html_(self) -> str:
        src, width, height = (escape(str(value)) for value in (self.src, self.width, self.height))
        return f'<iframe src="{src}" width="{width}" height="{height}"></iframe>'


class FileLink:
    def __init__(self, path: Any, **_options: object) -> None:
        self.path = os.fsdecode(path)

    def __repr__(self) -> str:
        return os.path.abspath(self.path)

    def _repr_html_(self) -> str:
        return f'<a href="{escape(self.path)}">{escape(self.path)}</a>'


def _only_as(media_type: str) -> Any:
    def show(*objects: object, raw: bool = False, **_options: object) -> None:
        display(*([{media_type: form} for form in objects] if raw else objects), raw=raw, include=[media_type])

    return show


display_html, display_latex, display_markdown = map(_only_as, ("text/html", "text/latex", "text/markdown"))
display_jpeg, display_png, display_svg = map(_only_as, ("image/jpeg", "image/png", "image/svg+xml"))
display_json, display_pdf = map(_only_as, ("application/json", "application/pdf"))


def __getattr__(name: str) -> Any:
    if name in _ONLY_IN_IPYTHON:
        raise ModuleNotFoundError(f"IPython.display.{name} needs the package ipython", name="IPython")
    raise AttributeError(f"module 'IPython.display' has no attribute {name!r}")
