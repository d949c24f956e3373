"""What a company's pages say about its roles, size and pains."""

import re
from typing import Any

from page import Page
from voice import is_about_itself, is_careers, is_own_trouble

Signals = list[dict[str, Any]]
SIGNALS = {
    "manualWork": ["manual", "manually", "spreadsheets", "copy and paste", "repetitive"],
    "scaling": ["growing fast", "rapid growth", "fast-growing", "hypergrowth", "scaling", "growing pains"],
    "legacySystems": ["legacy", "technical debt", "tech debt", "migrating", "modernize", "modernise"],
    "dataQuality": ["data quality", "data silos", "siloed", "single source of truth"],
    "compliance": ["SOC 2", "ISO 27001", "HIPAA", "regulatory", "audits"],
    "supportLoad": ["ticket volume", "support backlog", "response times", "high volume"],
}
# The same words in another sense, or as a boast.
OTHER_SENSE = re.compile(
    r"\b(?:user|owner.s|instruction|product|service|training|employee|the|our|a) manual(?= ?[.,;]| (?:is"
    r"|for|to|and|has)\b|$)"
    r"|\bmanual (?:transmission|gearbox|handling|therapy|labou?r|dexterity)|\brepetitive strain"
    r"|\blegacy(?= ?[.,;!]| (?:of|is|as|in|lives|that|and|continues|for|began)\b|$)|\b(?:family|proud"
    r"|lasting|rich) legacy"
    r"|\b(?:fast|quick|rapid|great|best|excellent|leading|low)\w* (?:\w+ )?(?:response times|data quality)"
    r"|\bfast-growing (?:companies|startups|teams|brands|businesses|market|industry)|\bauto-?scaling|\bmigrating birds",
    re.I,
)
ROLE = re.compile(
    r"\b(?:engineer|developer|designer|manager|analyst|scientist|specialist|director|executive|representative"
    r"|recruiter|coordinator|architect|accountant|consultant|administrator|associate|intern|head of|lead)\b",
    re.I,
)
NOT_A_TITLE = re.compile(
    r"[.!?]$|\b(?:we|our|you|your|meet|how|why|docs|blog|portal|tools|life|day|story|stories|guide"
    r"|program|programme|benefits|says|from|with|to|the|an?)\b",
    re.I,
)
NO_OPENINGS = re.compile(
    r"\bno (?:current |open )*(?:openings|vacancies|positions|roles)|(?:not|n['\u2019]t) (?:currently )?hiring"
    r"|(?:not|n['\u2019]t) (?:currently )?have any (?:open|vacanc)",
    re.I,
)
NEGATED = re.compile(r"(?:\b(?:no|not|never|without|zero|eliminates?|goodbye)|n['\u2019]t)(?: [\w-]+){0,3} $", re.I)
COUNT = r"(?P<over>over |more than )?(?<![\d.,])(?P<min>\d{1,3}(?:,\d{3})+|\d{1,7})(?![.,]?\d)"
RANGE = COUNT + r"(?: ?(?:-|\u2013|to) ?(?P<max>\d{1,3}(?:,\d{3})+|\d{1,7}))?(?P<plus>\+)?"
STAFF = r" (?:full-time )?(?:employees|people|staff|colleagues|team members)\b"
ABOUT = r"(?:about |around |nearly |now )?"
WHOLE = (
    r"(?:remote|distributed|global|small|growing|tight-knit|close-knit|passionate|diverse|friendly|lean"
    r"|international|whole|talented|dedicated)"
)
# "We have 9,000 people using it" counts users, and "our 4-person sales team" one department.
NOT_THE_STAFF = re.compile(
    r" (?:people |employees )?(?:(?!work|spann?|liv|build)\w+ing|who|that|on (?:our|the|call)|signed"
    r"|enrolled|trained|use|every|each|per"
    r"|volunteers|partners|advis[oe]rs|investors|(?:in (?:our )?)?(?:sales|support|engineering|design"
    r"|marketing|community|network))\b",
    re.I,
)
# Each needs the company as its subject: "for teams of 500 employees" is about its customers.
TEAM_SIZE = [
    re.compile(rf"\b(?:we(?: are|['\u2019]re) (?:now )?a|our)(?: {WHOLE})?? team of {ABOUT}{RANGE}(?![\w%])", re.I),
    re.compile(rf"\b(?:we(?: are|['\u2019]re| have| employ| have grown to)|our|employs) {ABOUT}{RANGE}{STAFF}", re.I),
    re.compile(rf"\b(?:our|we(?: are|['\u2019]re) an?) {RANGE}-person\b", re.I),
    re.compile(rf"^{RANGE} (?:employees|team members)(?: worldwide)?$", re.I),
]


def roles(pages: list[Page]) -> list[str]:
    postings = [item.get("title") for page in pages for item in page.data if item.get("@type") == "JobPosting"]
    titles = [title for title in postings if isinstance(title, str)]
    for page in [] if titles else filter(is_careers, pages):
        labels = [] if any(map(NO_OPENINGS.search, page.sentences)) else page.headings + page.labels
        titles += [text for text in labels if len(text) <= 80 and ROLE.search(text) and not NOT_A_TITLE.search(text)]
    return sorted(set(titles))


def team_size(pages: list[Page]) -> dict[str, Any] | None:
    for page in filter(is_about_itself, pages):
        for item in page.data:
            stated = item.get("numberOfEmployees")
            stated = stated if isinstance(stated, dict) else {"value": stated}
            low, high = (str(stated.get("value") or stated.get(key)) for key in ("minValue", "maxValue"))
            if low.isdecimal():
                top = int(high) if high.isdecimal() else None
                return {"min": int(low), "max": top, "quote": "schema.org numberOfEmployees", "url": page.url}
    for pattern in TEAM_SIZE:
        for page in filter(is_about_itself, pages):
            for sentence in page.sentences:
                match = None if sentence in page.quoted else pattern.search(sentence)
                if match and not NOT_THE_STAFF.match(sentence, match.end()):
                    low, high = (int(text.replace(",", "")) for text in (match["min"], match["max"] or match["min"]))
                    top = None if match["over"] or match["plus"] else high
                    return {"min": low, "max": top, "quote": excerpt(match), "url": page.url}
    return None


def excerpt(match: re.Match[str]) -> str:
    return match.string[max(match.start() - 150, 0) : match.end() + 150]


def is_meant(match: re.Match[str]) -> bool:
    sentence, start = match.string, max(match.start() - 80, 0)
    senses = OTHER_SENSE.finditer(sentence, start, match.end() + 80)
    return not NEGATED.search(sentence, start, match.start()) and not any(
        sense.start() <= match.start() < sense.end() for sense in senses
    )


def pain_signals(pages: list[Page], signals: dict[str, list[str]]) -> tuple[Signals, Signals]:
    """The signals that the company gives of itself, and the other mentions of their phrases."""
    # A sentence that repeats, as a banner does, counts once.
    sources: dict[str, Page] = {}
    for page in pages:
        for sentence in page.sentences:
            sources.setdefault(sentence, page)
    own, other = [], []
    for signal, phrases in signals.items():
        pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, phrases))})(?!\w)", re.I)
        quotes: dict[bool, list[dict[str, str]]] = {True: [], False: []}
        for sentence, page in sources.items() if phrases else []:
            if match := next(filter(is_meant, pattern.finditer(sentence)), None):
                quotes[is_own_trouble(sentence, page)].append({"quote": excerpt(match), "url": page.url})
        for rows, found in ((own, quotes[True]), (other, quotes[False])):
            rows += [{"signal": signal, "mentions": len(found), "evidence": found[:3]}] if found else []
    for rows in (own, other):
        rows.sort(key=lambda row: (-row["mentions"], row["signal"]))
    return own, other
