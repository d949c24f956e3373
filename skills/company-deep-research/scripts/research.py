"""Crawl a company's own site, most telling pages first, and report the evidence."""

import heapq
import json
import re
import sys
from collections.abc import Callable
from typing import Any
from urllib.parse import urljoin, urlsplit

from evidence import SIGNALS, pain_signals, roles, team_size
from page import Page
from site_reader import Site, UnreadableError, on_site
from voice import CAREERS, is_careers

COMPANY = re.compile(r"\b(?:about|team|company|people|story|engineering)\b", re.I)
NOT_A_PAGE = re.compile(r"\.(?:pdf|zip|png|jpe?g|gif|svg|webp|mp4|css|js|xml)$|\b(?:log|sign)-?(?:in|out|up)\b", re.I)
JOB_BOARD = re.compile(
    r"https?://(?:[\w-]+\.)*(?:greenhouse\.io|lever\.co|ashbyhq\.com|workable\.com|myworkdayjobs\.com"
    r"|smartrecruiters\.com|recruitee\.com|teamtailor\.com|bamboohr\.com|personio\.(?:de|com))(?:/|$)"
)
Fetch = Callable[[str], tuple[str, str]]


def need(holds: object, name: str, expected: str) -> None:
    if not holds:
        raise ValueError(f"{name} must be {expected}")


def saved(home: str, pages: dict[str, str]) -> tuple[Fetch, list[str]]:
    by_url = {urljoin(home, url): html for url, html in pages.items()}

    def fetch(url: str) -> tuple[str, str]:
        if url not in by_url:
            raise UnreadableError("not among the saved pages")
        return url, by_url[url]

    return fetch, list(by_url)


def crawl(starts: list[str], fetch: Fetch, limit: int) -> tuple[list[Page], list[dict[str, str]]]:
    pages: dict[str, Page] = {}
    queue, seen, skipped = [(0, order, url) for order, url in enumerate(starts)], set(starts), []
    while queue and len(pages) + len(skipped) < limit:
        url = heapq.heappop(queue)[2]
        try:
            page = Page(*fetch(url))
        except ValueError as error:
            if not pages:
                raise ValueError(f"url {url} could not be read: {error}") from None
            skipped.append({"url": url, "reason": str(error)})
            continue
        if page.url in pages:
            skipped.append({"url": url, "reason": f"redirects to {page.url}"})
            continue
        pages[page.url] = page
        seen.add(page.url)
        for link, label in page.links:
            if link not in seen and on_site(link, starts[0]) and not NOT_A_PAGE.search(path := urlsplit(link).path):
                seen.add(link)
                # A section's own page outranks pages inside it, so that a long job list cannot crowd out "About".
                topic = 1 if CAREERS.search(f"{path} {label}") else 2 if COMPANY.search(f"{path} {label}") else 10
                heapq.heappush(queue, (topic + 2 * min(path.strip("/").count("/"), 2), len(seen), link))
    return list(pages.values()), skipped


def research(request: Any) -> dict[str, Any]:
    need(isinstance(request, dict), "input", "an object")
    defaults = {"url": None, "maxPages": 10, "timeoutSeconds": 20, "signals": {}, "allowPrivate": False, "pages": {}}
    for key in request:
        need(key in defaults, f"the key {key}", f"one of {', '.join(defaults)}")
    url, limit, timeout, signals, allow_private, given = (defaults | request).values()
    need(isinstance(url, str) and on_site(url, url), "url", "an address that starts with http:// or https://")
    need(type(limit) is int and 1 <= limit <= 100, "maxPages", "a whole number from 1 to 100")
    need(type(timeout) in (int, float) and 0.1 <= timeout <= 110, "timeoutSeconds", "a number from 0.1 to 110")
    need(isinstance(allow_private, bool), "allowPrivate", "true or false")
    need(isinstance(given, dict) and all(isinstance(html, str) for html in given.values()), "pages", "URL to HTML")
    need(given or "pages" not in request, "pages", "at least one page, or left out")
    need(isinstance(signals, dict), "signals", "an object of name to phrases")
    for name, phrases in signals.items():
        valid = isinstance(phrases, list) and all(isinstance(phrase, str) and phrase.strip() for phrase in phrases)
        need(valid, f"signals.{name}", "an array of phrases")

    home = url if urlsplit(url).path else urljoin(url, "/")
    fetch, starts = saved(home, given) if given else (Site(home, timeout, allow_private).get, [home])
    pages, skipped = crawl(starts, fetch, limit)
    first = pages[0]
    pains, mentions = pain_signals(pages, SIGNALS | signals)
    return {
        "name": first.meta.get("og:site_name") or first.title or None,
        "description": first.meta.get("description") or first.meta.get("og:description") or None,
        "pages": [page.url for page in pages],
        "careersPages": [page.url for page in pages if is_careers(page)],
        "jobBoards": sorted({link for page in pages for link, _ in page.links if JOB_BOARD.match(link)})[:20],
        "roles": roles(pages),
        "teamSize": team_size(pages),
        "painSignals": pains,
        "otherMentions": mentions,
        "skipped": skipped,
    }


if __name__ == "__main__":
    try:
        print(json.dumps(research(json.loads(sys.argv[1] if len(sys.argv) > 1 else "{}"))))
        sys.exit(0)
    except json.JSONDecodeError as error:
        message = f"the argument is not JSON: {error}"
    except ValueError as error:
        message = str(error)
    print(json.dumps({"error": message}))
    sys.exit(1)
