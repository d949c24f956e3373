"""Classify an email reply by the cue phrases in the sender's own words, with NegEx-style negation."""

import json
import re
import sys

from cues import AUTO_REPLY, CUES, DOUBT, ENGAGEMENT, NEGATION, NOT_A_REQUEST, OBJECTIONS, find
from doubt import doubt

WEIGHTS = {"objection": 1.5, "interested": 1.25, "question": 1.0}
STRATEGIES = {
    "unsubscribe": "Suppress this address now and stop every sequence. Send no further pitch.",
    "auto_reply": "Do not answer or count it as engagement. Note any return date, new contact or bounce.",
    "interested": "Answer today with one concrete next step, such as two meeting times.",
    "question": "Answer the question directly and briefly, then offer a next step.",
    "unclear": "Read the reply before acting: no known phrase matched.",
}
OBJECTION_STRATEGIES = {
    "price": "Acknowledge the budget; show the return, or offer a smaller plan.",
    "timing": "Agree on a date to follow up, and pause until then.",
    "competitor": "Respect their choice; name one difference and ask when they next review it.",
    "authority": "Thank them and ask who owns this.",
    "need": "Thank them and close the thread without pressing.",
}
ATTRIBUTION = re.compile(
    r"^(?:on|am|le|el) .{0,200}(?:\n(?!on ).{0,200})?\b(?:wrote|schrieb.{0,99}|écrit|escribió) ?:$", re.M
)
HISTORY = re.compile(r"^(?:-+ ?(?:original|forwarded) message|\*?from:.*\n\*?(?:sent|date|to|subject):)", re.M)
SIGNATURE = re.compile(
    r"^(?:--$|sent from my|confidentiality|disclaimer|this (?:e-?mail|message) (?:and|may|is conf))", re.M
)


def record(value: object, name: str, *keys: str) -> dict:
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be an object")
    for key in value:
        if key not in keys:
            raise ValueError(f"{name} has an unknown field {key!r}; expected {', '.join(keys)}")
    return value


def number(value: object, name: str, low: float = 0, high: float = 1e15) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, got {json.dumps(value)}")
    return value


def text(value: object, name: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{name} must be a non-empty string")
    return value


def items(value: object, name: str) -> list[tuple[str, object]]:
    """The entries of a list, each with the name that an error gives it."""
    if not isinstance(value, list):
        raise ValueError(f"{name} must be a list")
    return [(f"{name}[{index}]", item) for index, item in enumerate(value)]


def tuned(data: dict, name: str, defaults: dict, high: float = 1e15) -> dict[str, float]:
    given = record(data.get(name, {}), name, *defaults)
    return defaults | {key: number(value, f"{name}.{key}", 0, high) for key, value in given.items()}


def own_words(body: str) -> str:
    """Drop the earlier messages. Answers below or between `>` lines stay."""
    lines = body.lower().replace("\u2019", "'").replace("\u2018", "'").replace("\ufeff", "").splitlines()
    body = "\n".join(" ".join(line.split()) for line in lines)
    body = HISTORY.split(body, maxsplit=1)[0]
    top, *rest = ATTRIBUTION.split(body)
    parts = [top, *(part for part in rest if part.lstrip().startswith(">"))]
    return re.sub(r"(?m)^>.*", "", "\n".join(parts))


def unwrap(body: str) -> str:
    """Rejoin the lines that a mail program wrapped, and spell out contractions."""
    body = "".join(line + (" " if len(line) > 55 else "\n") for line in body.split("\n"))
    body = re.sub(r"\b(?:can'?t|cannot)\b", "can not", re.sub(r"https?://\S+", "link", body))
    return re.sub(r"\b(do|does|did|is|are|was|were|wo|would|could|should|have|has|need)n'?t\b", r"\1 not", body)


def negated(cue: re.Match[str]) -> bool:
    before = cue.string[max(0, cue.start() - 120) : cue.start()]
    clause = re.split(r"[.,;:!?\n\u2013\u2014]| - |\b(?:but|so|and)\b", before)[-1]
    return bool(find(DOUBT, clause) or find(NEGATION, " ".join([*clause.split()[-6:], cue[0]])))


def points(cues: list[tuple[str, int]], contrast: int, most: int) -> float:
    """What follows the last "but" is the verdict, so a cue before it counts a third."""
    return sum(sorted({phrase: 1 if at >= contrast else 1 / 3 for phrase, at in cues}.values())[-most:])


def subject_request(subject: str, pattern: str) -> tuple[str, bool]:
    """The part of a subject that the sender wrote, and whether the rest could be a request to stop.

    After "Re:" or "Automatic reply:" it is our own text, which may well say "stop", unless they changed or added to it.
    """
    if find(AUTO_REPLY, subject) and not subject.startswith("re"):
        return "", False
    prefix = re.match(r"(?:(?:\[\w+\] ?)?(?:re|aw|fwd?) ?: ?)+", subject)
    if not prefix:
        return subject, False
    parts = [part.strip() for part in re.split(r" - |[:|()\[\]\u2013\u2014]", subject[prefix.end() :])]
    personal = r"\b(?:me|us|my|please|pls)\b|^(?:unsub\w*|remove|stop|opt.?out)\W*$"
    return "\n".join(part for part in parts if re.search(personal, part)), bool(find(pattern, "\n".join(parts)))


def classify_reply(data: object) -> dict:
    data = record(data, "input", "text", "subject", "phrases", "weights")
    body, subject = data.get("text"), data.get("subject", "")
    for name, value in (("text", body), ("subject", subject)):
        if not isinstance(value, str):
            raise ValueError(f"{name} must be a string")
    weights = tuned(data, "weights", WEIGHTS)
    cues = dict(CUES)
    for intent, given in record(data.get("phrases", {}), "phrases", *CUES).items():
        extra = [
            re.escape(unwrap(own_words(text(item, name))).strip()) for name, item in items(given, f"phrases.{intent}")
        ]
        cues[intent] = "|".join([CUES[intent], *filter(None, extra)])

    subject = unwrap(own_words(subject)).strip()
    headline, odd_subject = subject_request(subject, cues["unsubscribe"])
    subject = "" if re.match(r"(?:re|aw|fwd?) ?:", subject) else subject
    own = own_words(str(body))
    above = SIGNATURE.split(own, maxsplit=1)[0]
    message = unwrap(above)
    requests = re.sub(NOT_A_REQUEST, " ~ ", f"{headline}\n{unwrap(own)}", flags=re.M)

    objections = [
        (kind, cue)
        for kind, pattern in (OBJECTIONS | {"need": cues["objection"]}).items()
        for cue in find(pattern, message)
        if find(NEGATION, cue[0]) or not negated(cue)
    ]
    found = {
        "unsubscribe": [(cue[0], 0) for cue in find(cues["unsubscribe"], requests)],
        "auto_reply": [(cue[0], 0) for cue in find(AUTO_REPLY, f"{subject}\n{message}")],
        "objection": [(cue[0], cue.start()) for _, cue in objections],
        "interested": [],
        "question": [(cue[0], cue.start()) for cue in (*find(cues["question"], message), *re.finditer(r"\?", message))],
    }
    interest = find(cues["interested"], message)
    if all(cue.lastgroup == "yes" for cue in interest) and not (objections or found["auto_reply"]):
        # "Is there a demo?" is still a question, but "Could you show me on Friday?" is more.
        words = [cue for cue in find(ENGAGEMENT, message) if not negated(cue)]
        interest += words if interest or len(words) > bool(found["question"]) else []
    for cue in interest:
        intent, phrase = ("objection", f"not {cue[0]}") if negated(cue) else ("interested", cue[0])
        found[intent].append((phrase, cue.start()))
    hits = {intent: list(dict(phrases)) for intent, phrases in found.items() if phrases}

    contrast = max((word.start() for word in find("but|however|unfortunately|that said", message)), default=0)
    scores = {name: weights[name] * points(found[name], contrast, 3) for name in ("objection", "interested")}
    scores["question"] = weights["question"] * points(found["question"], contrast, 1)
    if found["unsubscribe"]:
        intent = "unsubscribe"
    elif find(AUTO_REPLY, subject) or len(found["auto_reply"]) > len(found["interested"]):
        intent = "auto_reply"
    else:
        intent = max(scores, key=scores.__getitem__) if any(scores.values()) else "unclear"
    if intent == "unclear":
        reason = "No known phrase matched."
    elif len(hits.keys() - {"question"}) > 1 or (intent == "unsubscribe" and "question" in hits):
        reason = "The cues conflict."
    elif intent == "unsubscribe":
        reason = None
    elif odd_subject:
        reason = "The subject may be a request to stop."
    else:
        reason = doubt(message, own[len(above) :], intent, interest, [cue for _, cue in objections])
    kind = (objections[0][0] if objections else "need") if intent == "objection" else None
    return {
        "intent": intent,
        "objection": kind,
        "needsReview": reason is not None,
        "reviewReason": reason,
        "cues": hits,
        "strategy": OBJECTION_STRATEGIES[kind] if kind else STRATEGIES[intent],
    }


if __name__ == "__main__":
    try:
        if len(sys.argv) != 2:
            raise ValueError("expected one argument: the input as JSON, or - to read it from stdin")
        source = sys.stdin.buffer.read() if sys.argv[1] == "-" else sys.argv[1]
        print(json.dumps(classify_reply(json.loads(source)), allow_nan=False))
    except ValueError as error:
        prefix = "input is not valid JSON: " if isinstance(error, json.JSONDecodeError) else ""
        print(json.dumps({"error": f"{prefix}{error}"}))
        sys.exit(1)
