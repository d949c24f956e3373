"""The visible text, links and schema.org data of an HTML page."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html.parser import HTMLParser
from typing import Any
from urllib.parse import urldefrag, urljoin

INLINE = {"a", "abbr", "b", "code", "em", "i", "mark", "small", "span", "strong", "sub", "sup", "u"}
CAPTURED = {"a", "title", "script", "style", "template", "h1", "h2", "h3", "h4"}
VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
TESTIMONIAL = re.compile(r"testimonial|quote|review|case-?study", re.I)


def sentences(chunks: list[str]) -> list[str]:
    parts = re.split(r"\n|(?<=[.!?]) ", "".join(chunks))
    return [sentence for part in parts if (sentence := " ".join(part.split()))]


def aside(tag: str, values: dict[str, str | None]) -> str | None:
    """Why an element's text is not the page's own statement, if it is not."""
    if tag in ("nav", "footer", "select") or "hidden" in values or HIDDEN.search(values.get("style") or ""):
        return "unread"
    return "quoted" if tag in ("blockquote", "q") or TESTIMONIAL.search(values.get("class") or "") else None


def objects(value: Any) -> Iterator[dict[str, Any]]:
    """Top-level JSON-LD objects only: nested ones may describe a customer or a parent company."""
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            yield item
            for key in ("@graph", "itemListElement", "item"):
                yield from objects(item.get(key))


class Page(HTMLParser):
    def __init__(self, url: str, html: str) -> None:
        super().__init__()
        self.url, self.title = url, ""
        self.meta: dict[str, str] = {}
        self.links: list[tuple[str, str]] = []
        self.headings: list[str] = []
        self.data: list[dict[str, Any]] = []
        self.chunks: list[str] = []
        self.opened: dict[str, tuple[int, dict[str, str | None]]] = {}
        self.asides: list[tuple[str, str | None, int]] = []  # From the outermost aside inwards: tag, kind, first chunk.
        self.quoted: set[str] = set()
        self.labels: list[str] = []  # Of the links outside asides.
        self.feed(html)
        self.close()
        self.sentences = sentences(self.chunks)
        for speech in re.findall('["\u201c][^"\u201c\u201d\n]{25,}["\u201d]', "".join(self.chunks)):
            self.quoted.update(sentences([speech]))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        if tag == "meta":
            self.meta[(values.get("name") or values.get("property") or "").lower()] = values.get("content") or ""
        if tag not in INLINE:
            self.chunks.append("\n")
        kind = aside(tag, values)
        if tag not in VOID and (kind or (self.asides and tag == self.asides[-1][0])):
            self.asides.append((tag, kind, len(self.chunks)))
        if tag in CAPTURED:
            self.opened[tag] = (len(self.chunks), values)

    def handle_data(self, data: str) -> None:
        self.chunks.append(re.sub(r"\s+", " ", data))

    def handle_endtag(self, tag: str) -> None:
        if tag in self.opened:
            start, values = self.opened.pop(tag)
            text = "".join(self.chunks[start:]).strip()
            first_line = text.partition("\n")[0].strip()
            with suppress(ValueError):  # A broken link or JSON-LD block should not cost the rest of the page.
                if tag == "a":
                    self.links.append(
                        (urldefrag(urljoin(self.url, (values.get("href") or "").strip())).url, first_line)
                    )
                    self.labels += [] if self.asides else [first_line]
                elif tag == "title":
                    self.title = self.title or text
                elif tag.startswith("h"):
                    self.headings += [] if self.asides else [first_line]
                else:
                    del self.chunks[start:]
                    if values.get("type") == "application/ld+json":
                        self.data += objects(json.loads(text))
        if self.asides and tag == self.asides[-1][0]:
            _, kind, start = self.asides.pop()
            if kind == "quoted":
                self.quoted.update(sentences(self.chunks[start:]))
            elif kind:
                del self.chunks[start:]
        if tag not in INLINE:
            self.chunks.append("\n")
