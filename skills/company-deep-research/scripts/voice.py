"""Tell what a company says of itself from what it says of its product and its customers.

A vendor's site is full of pains, but they are those that it sells a cure for.
"""

import re
from urllib.parse import urlsplit

from page import Page

CAREERS = re.compile(
    r"\b(?:careers?|jobs?|hiring|vacancies|openings|open.(?:roles|positions)|join.us|work.with.us)\b", re.I
)
CAREERS_PART = re.compile(
    rf"(?:our.|current.|were?.)?{CAREERS.pattern}(?:.(?:at.*|openings|opportunities|board))?(?:\.\w+)?", re.I
)
ABOUT_OTHERS = re.compile(
    r"(?:^|/)(?:blog|news|articles?|posts?|resources|guides?|docs|help|support|customers?|case.stud\w+|stories|reviews"
    r"|testimonials|products?|features?|solutions?|services|use.cases|pricing|plans|legal|privacy[\w-]*"
    r"|terms[\w-]*)(?:[/.]|$)",
    re.I,
)
PITCH = re.compile(
    r"\b(?:your|customers?|clients?|(?:companies|businesses|organi[sz]ations|teams) (?:that|who|to|of|with|still|waste)"
    r"|(?:we|that|which|to) (?:help|let|enable|empower|offer|provide|speciali[sz]e|free|save)s?|our mission"
    r"|we (?:automate|replace|moderni[sz]e|migrate|make|turn|take|handle|fix|end|reduce|cut|remove"
    r"|deliver|believe|know)"
    r"|our (?:\w+ )?(?:product|platform|software|solution|tool|app|service|ai|expert|consultant)s?"
    r" (?:\w+s|can|will|is (?:built|designed))(?<! has)(?<! is)(?<! needs)(?<! runs))\b|\?$",
    re.I,
)
SETTLED = re.compile(
    r"\b(?:used to|no longer|years ago|back (?:then|in)|certified|compliant|accredited|attested"
    r"|we(?: have|['\u2019]ve)? (?:replaced|retired|eliminated|automated|removed|ditched|passed|achieved"
    r"|completed|paid))\b",
    re.I,
)
OURS = re.compile(r"\b(?:we|our|us)\b", re.I)
DUTY = re.compile(
    r"\byou(?: will|['\u2019]ll)\b|^(?:own|lead|drive|replace|reduce|retire|automate|migrate|moderni[sz]e"
    r"|improve|prepare"
    r"|pay down|tackle|manage|maintain|clear|fix|untangle)\b",
    re.I,
)


def is_careers(page: Page) -> bool:
    """A whole part of the address must say so: /blog/jobs-to-be-done does not."""
    url = urlsplit(page.url)
    host = (url.hostname or "").split(".")
    parts = host[: len(host) > 2] + url.path.split("/")
    return any(map(CAREERS_PART.fullmatch, parts)) and not ABOUT_OTHERS.search(url.path)


def is_about_itself(page: Page) -> bool:
    return not ABOUT_OTHERS.search(urlsplit(page.url).path)


def is_own_trouble(sentence: str, page: Page) -> bool:
    """Whether the company says this of its own work, and of the present."""
    if not is_about_itself(page) or sentence in page.quoted or SETTLED.search(sentence):
        return False
    if is_careers(page):  # Here "you" is the applicant.
        return bool(OURS.search(sentence) or DUTY.search(sentence)) and not PITCH.search(
            re.sub(r"(?i)\byour\b", "", sentence)
        )
    return bool(OURS.search(sentence)) and not PITCH.search(sentence) and not re.search(r"(?i)\byou\b", sentence)
