"""Reduce HTML, Markdown or plain text to its visible lines, each with its kind and the heading above it."""

import re
from html.parser import HTMLParser
from typing import NamedTuple

from marks import is_unseen, mark

CURRENCY = r"(?:[$€£¥₹]|\b(?:USD|EUR|GBP|CAD|AUD|CHF|JPY|INR)\b)"
AMOUNT = r"\d{1,12}(?:[.,]\d{1,6}| \d{3}\b){0,4}"
SCALE = r"(?i:(?:k|mm?|bn?| thousand| million| billion)\b)"
PRICE = re.compile(rf"{CURRENCY} ?{AMOUNT}{SCALE}?|(?<![\d.,]){AMOUNT}{SCALE}? ?{CURRENCY}(?! ?\d)")
UNPRICED = re.compile(r"free(?: forever)?|custom(?: pricing)?|contact (?:us|sales)(?: for pricing)?", re.I)
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
KINDS = {"title": "title", "li": "item", "tr": "item", "dd": "item"} | {tag: tag for tag in HEADINGS}
SECTIONS = {"section", "article", "main"}
BREAKS = SECTIONS | {"p", "div", "header", "footer", "ul", "ol", "table", "dt", "button", "blockquote", "body"}
# Besides what no reader sees: site furniture, and prices that are struck out.
SKIPPED = {"script", "style", "noscript", "template", "svg", "nav", "del", "s", "strike"}
VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
# Elements whose end tag may be left out, and the start tags that end them.
ENDED_BY = {
    "p": BREAKS - {"button"} | set(HEADINGS) | {"li", "td", "th", "tr"},
    "li": {"li"},
    "tr": {"tr"},
    "option": {"option"},
    **{tag: {"td", "th", "tr"} for tag in ("td", "th")},
    **{tag: {"dt", "dd"} for tag in ("dt", "dd")},
}


class Block(NamedTuple):
    kind: str
    section: str
    text: str


class Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[tuple[str, list[str]]] = [("text", [])]
        self.open: list[str] = []
        self.skip_from: int | None = None  # The place in `open` of the element that is being skipped.
        self.unnamed_icon = False

    def close_from(self, index: int) -> None:
        del self.open[index:]
        if self.skip_from is not None and index <= self.skip_from:
            self.skip_from, self.unnamed_icon = None, False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values, (kind, parts) = dict(attrs), self.lines[-1]
        while self.open and tag in ENDED_BY.get(self.open[-1], ()):
            self.close_from(len(self.open) - 1)
        if tag not in VOID:
            self.open.append(tag)
        if self.skip_from is not None:
            if self.unnamed_icon and tag in ("use", "path"):
                parts.append(f" {mark(tag, values)} ")
            return
        unseen, place = is_unseen(values), None if tag in VOID else len(self.open) - 1
        sign = "" if unseen else mark(tag, values)
        if tag in ("i", "span", "img", "svg") and (kind == "item" or sign in ("✓", "✗")):
            parts.append(f" {sign} " if sign else "")
            self.unnamed_icon = tag == "svg" and not sign and not unseen
        # A footer inside an article or a section is part of it, and may hold its price.
        if unseen or tag in SKIPPED or (tag == "footer" and SECTIONS.isdisjoint(self.open)):
            self.skip_from = place
        elif tag == "meta" and (values.get("name") or "").lower() == "description":
            self.lines += [("description", [values.get("content") or ""]), ("text", [])]
        elif tag in ("td", "th") and any(map(str.strip, reversed(parts))):
            parts.append(f" | {sign} ")
        elif tag == "sup" and parts and parts[-1][-1:].isdigit():  # Raised cents.
            parts.append("\0")
        elif tag in KINDS:
            self.lines.append((KINDS[tag], [f"{sign} "] if tag == "li" else []))
        else:
            self.separate(tag)

    def handle_endtag(self, tag: str) -> None:
        skip_from = self.skip_from
        index = next((at for at in range(len(self.open) - 1, -1, -1)[:100] if self.open[at] == tag), len(self.open))
        self.close_from(index)
        if skip_from is not None and index >= skip_from:
            return
        if tag in KINDS or tag in ("ul", "ol", "table"):
            self.lines.append(("text", []))
        else:
            self.separate(tag)

    def separate(self, tag: str) -> None:
        if tag in BREAKS and self.lines[-1][0] == "text":
            self.lines.append(("text", []))
        elif tag in BREAKS or tag == "br":
            self.handle_data(" ")

    def handle_data(self, data: str) -> None:
        if self.skip_from is None:
            self.lines[-1][1].append(data)


def html_lines(source: str) -> list[tuple[str, str]]:
    reader = Reader()
    reader.feed(source)
    reader.close()
    return [(kind, re.sub(r"\0(?=\d\d\b)", ".", "".join(parts)).replace("\0", " ")) for kind, parts in reader.lines]


def text_line(line: str) -> tuple[str, str]:
    if marker := re.match(r"\s*(?:(#{1,6})|[-*+•✓✔|]|\d+\.)\s", line):
        return f"h{len(marker[1])}" if marker[1] else "item", line[marker.end() :]
    return "text", line


def blocks(source: str, form: str | None) -> list[Block]:
    source = source.removeprefix("\ufeff")
    is_html = form == "html" if form else re.search(r"</\w+>", source)
    found: list[Block] = []
    section = ""
    for kind, line in html_lines(source) if is_html else map(text_line, source.splitlines()):
        line = " ".join(line.split())
        if not line:
            continue
        if kind in ("title", "description"):
            found.append(Block(kind, "", line))
        elif (PRICE.search(line) and kind != "h1") or (UNPRICED.fullmatch(line) and kind == "text"):
            # A short line right above a price names the plan, unless a heading has just done so.
            above = [block.kind for block in found[-2:]]
            if (
                above[-1:] == ["text"]
                and above[0] not in HEADINGS[1:]
                and re.fullmatch(r"\w+(?: \w+)?", found[-1].text)
            ):
                section = found[-1].text
                found[-1] = Block("h3", "", section)
            found.append(Block("price", section, line))
        elif kind in HEADINGS:
            section = "" if kind == "h1" else line
            found.append(Block(kind, "", line))
        else:
            found.append(Block("item" if "✓" in line or "✗" in line else kind, section, line))
    return found
