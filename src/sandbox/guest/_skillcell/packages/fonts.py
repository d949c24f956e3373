"""Has matplotlib and Pillow use the fonts in /usr/share/fonts, which are the package folder's and its wheels'."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any

_FOLDER = "/usr/share/fonts/"
_OWN_FONTS = "/packages/.fonts/"


class _LinuxSys:
    platform = "linux"

    def __getattr__(self, name: str) -> object:
        return getattr(sys, name)


def adapt_pillow(image_font: Any) -> None:
    """It looks a font up by its file name only on the platforms that it knows."""
    image_font.sys = _LinuxSys()


class _Fallbacks:
    """The fonts that matplotlib tries for a character that the chosen ones lack.

    It opens every fallback for every chart, so a font becomes one only once some text needs it.
    """

    def __init__(self, font_manager: Any, fonts: list[Any]) -> None:
        self._font_manager = font_manager
        self._manager = font_manager.fontManager
        # The package folder's own come first, and of each family the plain face.
        fonts.sort(key=lambda font: (not font.fname.startswith(_OWN_FONTS), font.style != "normal", font.weight != 400))
        self._candidates = [self._bundled("DejaVuSans.ttf"), *fonts]
        self._needed: list[Any] = []
        self._open: Callable[[str], Any] = cache(font_manager.ft2font.FT2Font)
        self.font_for: Callable[[str], Any] = cache(self._search)

    def _bundled(self, file: str) -> Any:
        return next(font for font in self._manager.ttflist if font.fname.endswith(f"/{file}"))

    def _has(self, font: Any, character: str) -> bool:
        return bool(self._open(font.fname).get_char_index(ord(character)))

    def _search(self, character: str) -> Any:
        return next((font for font in self._candidates if self._has(font, character)), None)

    def note(self, text: str) -> None:
        for character in text:
            if character.isascii() or any(self._has(font, character) for font in self._needed):
                continue
            if font := self.font_for(character):
                self._needed.append(font)

    def paths(self, properties: Any) -> list[str]:
        """Each needed family's face that is nearest to `properties`, such as its bold one, then the plain ones."""
        nearest = self._font_manager.FontProperties._from_any(properties).copy()
        nearest.set_file(None)
        paths: list[str] = []
        for font in self._needed:
            nearest.set_family(font.name)
            paths.append(self._manager.findfont(nearest.copy()))
        return [*paths, *(font.fname for font in self._needed)]

    def math_font_for(self, symbol: str) -> Any:
        """Text with a formula in it is set with matplotlib's own fonts alone. This is for what none of those has."""
        if len(symbol) != 1 or symbol.isascii() or self._has(self._bundled("STIXGeneral.ttf"), symbol):
            return None
        font = self.font_for(symbol)
        return self._font_manager.get_font(font.fname) if font and font is not self._candidates[0] else None


_fallbacks: _Fallbacks | None = None


def adapt_font_manager(font_manager: Any) -> None:
    """Pyodide's build has a fixed list of fonts, and another build has just listed matplotlib's own twice."""
    global _fallbacks
    manager = font_manager.fontManager
    manager.ttflist[:] = [font for font in manager.ttflist if not font.fname.startswith(_FOLDER)]
    known = len(manager.ttflist)
    paths = {os.path.realpath(f"{folder}/{name}") for folder, _, names in os.walk(_FOLDER) for name in names}
    for path in sorted(paths):
        if not path.startswith("/packages/matplotlib/"):
            # matplotlib passes over a font that it cannot read, such as one of colour emoji.
            with suppress(Exception):
                manager.addfont(path)
    if len(manager.ttflist) == known:
        return
    fallbacks = _fallbacks = _Fallbacks(font_manager, manager.ttflist[known:])
    find = font_manager.FontManager._find_fonts_by_props

    @wraps(find)
    def find_with_fallbacks(self: Any, prop: Any, fontext: str = "ttf", directory: Any = None, **options: Any) -> Any:
        chosen = find(self, prop, fontext, directory, **options)
        return list(dict.fromkeys(chosen + fallbacks.paths(prop))) if fontext == "ttf" and not directory else chosen

    font_manager.FontManager._find_fonts_by_props = find_with_fallbacks


def adapt_text(text: Any) -> None:
    """Every label passes through this method before it is measured or drawn."""
    preprocess = text.Text._preprocess_math

    @wraps(preprocess)
    def noting(self: Any, s: str) -> Any:
        if _fallbacks and not s.isascii():
            _fallbacks.note(s)
        return preprocess(self, s)

    if _fallbacks:
        text.Text._preprocess_math = noting


def adapt_math(mathtext: Any) -> None:
    get_glyph = mathtext.UnicodeFonts._get_glyph

    @wraps(get_glyph)
    def with_fallbacks(self: Any, fontname: str, font_class: str, sym: str) -> Any:
        if _fallbacks and (font := _fallbacks.math_font_for(sym)):
            return font, ord(sym), False
        glyph = get_glyph(self, fontname, font_class, sym)
        # It draws the currency sign for what it lacks.
        if len(sym) == 1 and glyph[1] == ord("¤") != ord(sym):
            _say_missing(ord(sym))
        return glyph

    mathtext.UnicodeFonts._get_glyph = with_fallbacks


def adapt_warning(text_helpers: Any) -> None:
    warn = text_helpers.warn_on_missing_glyph

    def with_remedy(codepoint: int, *names: object) -> None:
        _say_missing(codepoint)
        warn(codepoint, *names)

    # Warnings pass over frames of this file name, so matplotlib's still names the script's line.
    with_remedy.__code__ = with_remedy.__code__.replace(co_filename="<frozen importlib._bootstrap>")
    text_helpers.warn_on_missing_glyph = with_remedy


_has_said = False


def _say_missing(codepoint: int) -> None:
    """Once in a run, and not as a warning, since scripts that draw so often turn those off."""
    global _has_said
    if not _has_said and chr(codepoint).isprintable():
        _has_said = True
        print(
            f"skillcell: the chart's fonts lack {chr(codepoint)} (U+{codepoint:04X}), so it shows a box in its place. "
            'Put a font that has it, such as one of Noto, in "fonts" in the package folder, or add a wheel with one.',
            file=sys.stderr,
        )
