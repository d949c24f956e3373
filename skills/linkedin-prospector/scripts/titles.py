"""Read job titles: their words, and how senior they are."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

LEVELS = ["individual", "senior", "manager", "director", "vp", "executive"]
ABBREVIATIONS = {
    "vice pres(?:ident)?|[seargc]vp": "vp",
    "chief executive officer": "ceo",
    "chief techn(?:ology|ical) officer": "cto",
    "chief financial officer": "cfo",
    "chief operating officer": "coo",
    "chief marketing officer": "cmo",
    "chief revenue officer": "cro",
    "chief product officer": "cpo",
    "chief information officer": "cio",
    "chief information security officer": "ciso",
    "chief human resources? officer|chief hr officer": "chro",
    "human resources": "hr",
    "cofounder": "founder",
    "sr|snr": "senior",
    "dir": "director",
    "mgr|mngr": "manager",
    "gm": "general manager",
    "pres": "president",
    "supv|supvr": "supervisor",
    "asst": "assistant",
    "exec": "executive",
    "mng|mging": "managing",
}
SPELLED_OUT = re.compile(r"\b(?:" + "|".join(f"({long})" for long in ABBREVIATIONS) + r")\b")
CHIEF = r"c(?:[acdefgilmoprstx]|is|hr|ai|da)o"
# Phrases that name a rank which their holder does not have.
BOSS = rf"(?:{CHIEF}|founder|president|owner|director|vp|manager)s?(?: s)?"
NOT_A_RANK = re.compile(
    r"\b(?:(?:advisor|staff|reporting|reports|partner) to|office of|former|formerly|ex|retired|aspiring)\b.*"
    rf"|\b(?:product|process|service) owner\b|\b{BOSS} (?:office$|associate\b|club|circle|award|list|council)"
    rf"|\b{CHIEF} (?:office|advisory|services|practice|program|agenda|support|coach|specialist|analyst|manager|lead\b)"
    r"|\blead gen\w*|\bhead office\b|\bstaff (?:accountant|nurse|writer)\b"
)
# In "Executive Assistant, CEO" or "CFO Intern", the rank is that of the person who is helped.
HELPER = re.compile(
    rf"\b(?:{BOSS} (?:executive |personal |office )?)?"
    r"(?:assistant|intern|internship|trainee|apprentice|secretary|ea|pa|aide|(chief) of staff)(?:$| (?:to|for|in|of)\b)"
)
RANKS = {
    "executive": re.compile(
        rf"\b(?:{CHIEF}|chief .*officer|chief executive|founder|owner|president|chair(?:man|woman|person)"
        r"|(?:managing|founding|general) partner|managing director)\b|^partner$"
    ),
    "vp": re.compile(r"\bvp\b"),
    "director": re.compile(r"\b(?:director|head|chief)\b"),
    "manager": re.compile(r"\b(?:manager|lead|supervisor)\b"),
    "senior": re.compile(r"\b(?:senior|principal|staff)\b"),
}


def plain(text: str) -> str:
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    letters = re.sub(r"\b(?:[a-z]\.){1,3}[a-z]\b", lambda dotted: dotted[0].replace(".", ""), letters)  # V.P.
    return " ".join(re.findall(r"[\w+#]+", letters))


def abbreviated(text: str) -> str:
    return SPELLED_OUT.sub(lambda match: list(ABBREVIATIONS.values())[(match.lastindex or 1) - 1], plain(text))


@cache
def words(text: str) -> frozenset[str]:
    return frozenset(f"{plain(text)} {abbreviated(text)}".split())


def own_ranks(role: str) -> Iterator[str]:
    """The parts of one role that describe its holder."""
    title = re.split(r"(?i) at |@", role)[0].replace("&", " and ")
    for part in map(abbreviated, re.split(r"[,/(:\u2013\u2014]| - ", title)):
        if helper := HELPER.search(part):
            yield NOT_A_RANK.sub("", f"{part[: helper.start()]}{helper[1] or ''}")
            return
        yield NOT_A_RANK.sub("", part).strip()


@cache
def seniority(position: str) -> str:
    held = [part for role in re.split(r"[|;]", position) for part in own_ranks(role)]
    return next((level for level, pattern in RANKS.items() if any(map(pattern.search, held))), "individual")
