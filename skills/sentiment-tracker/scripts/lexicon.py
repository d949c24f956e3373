"""Label English text as positive, neutral or negative, from word scores, negation and contrast."""

import re
from collections.abc import Iterator
from functools import cache

from words import EMOJI, PHRASES, WORDS

LEXICON: dict[str, float] = {
    **{word: score for table in (WORDS, PHRASES) for score, words in table.items() for word in words.split()},
    **{sign: score for score, signs in EMOJI.items() for sign in signs},
}
PHRASE_STARTS = {phrase.partition("_")[0] for phrase in LEXICON if "_" in phrase}
NEGATIONS = {"not", "no", "never", "without", "hardly", "barely", "nothing", "zero", "neither", "nor", "stopped"}
NEGATIONS |= {"none", "nobody", "rarely", "scarcely", "seldom", "less", "least", "lacks", "lacking", "fails"}
# These say little by themselves, but "does not work" and "no help" are complaints.
GOOD_UNLESS_NEGATED = {"work", "like", "help", "load", "response", "reply", "trust", "buy", "fit", "care", "bother"}
GOOD_UNLESS_NEGATED |= {"well", "enough", "again", "back", "connect", "charge", "sense", "open", "support", "right"}
CONTRASTS = {"but", "however", "yet"}
CONCESSIONS = {"although", "though", "despite", "while"}
BREAKS = {".", ",", ";", ":", "!", "?", "\u2014", "and", "because", "so"}
# "Not" negates nothing in the first of these. In the second, other words do its job.
IDIOMS = re.compile(
    r"\bnot (?:only|just|believe|stop|help but)\b|\bnothing (?:but|short of)\b|\bnever fails? to\b"
    r"|\bnot(?= (?:waste|throw away) (?:your|any))"
    r"|\b(?:not|never) be(?:en)?(?= (?:happier|better|easier|worse|more|so))"
    r"|\bnot(?= (?:recommend|thank|praise|love) (?:\w+ ){0,3}(?:enough|more)\b)"
)
DENIALS = re.compile(
    r"\b(?:far from|anything but|nowhere near|by no means|instead of|wish (?:it|this|they) (?:was|were))\b"
)
DOUBTS = re.compile(
    r"\bnot (?:really |honestly )?(?:think|say|call|find|feel|consider|sure|seem)\b|\bdoubt (?=it|th)|\bnone of\b"
)
RATING = re.compile(r"(?<![\w/.])(?<!on )(?<!by )(10|\d(?:\.\d)?)(?:/| out of )(10|5)(?= stars| would|[.,!]|\s*$)")
SMILE = re.compile(r"(?<![\w:/])(?:[:;=][-']?[)\]dp]+|\(:|<3+|\^_*\^|xd)(?!\w)|(?<=[a-z]):-?\)")
FROWN = re.compile(r"(?<![\w:/])(?:[:=][-']?[(\[/\\]+|\):|</3|-_+-)(?!\w)|(?<=[a-z]):-?\(")
SUFFIXES = {"s": "", "es": "", "ies": "y", "ed": "", "ied": "y", "ing": "", "ly": "", "ily": "y", "ally": ""}
SUFFIXES |= {"ness": "", "iness": "y", "est": "", "iest": "y", "ier": "y", "bly": "ble"}


@cache
def forms(word: str) -> list[str]:
    """The word, then what it may be a form of: "loooved" gives "loved" and "love"."""
    found = list(dict.fromkeys([word, re.sub(r"(.)\1\1+", r"\1\1", word), re.sub(r"(.)\1\1+", r"\1", word)]))
    if re.fullmatch(r"a?(?:ha){2,}h?|(?:lo)+l+", word):
        return [word, "haha"]
    for spelling in found[:]:
        for suffix, ending in SUFFIXES.items():
            if spelling.endswith(suffix) and len(stem := spelling.removesuffix(suffix) + ending) >= 3:
                found += [f"{stem}e"] * (suffix in ("ed", "ing", "est")) + [stem] + [stem[:-1]] * (stem[-1] == stem[-2])
    return found


def verdict(share: float) -> str:
    return "great" if 0.7 <= share <= 1 else "bad" if share <= 0.4 else ""


def tokens(text: str) -> Iterator[str]:
    text = re.sub(r"https?://\S+|@\w+", " ", text.lower().replace("\u2019", "'"))
    text = re.sub(r"\bcan(?:'?t|not| not| hardly) wait", "cant wait", FROWN.sub(" 🙁 ", SMILE.sub(" 🙂 ", text)))
    text = re.sub(
        r"n't\b|\b(?:cannot|cant(?! wait)|(?:do|does|did|is|was|are|ai|wo|would|could|have)nt)\b", " not", text
    )
    text = RATING.sub(lambda rating: verdict(float(rating[1]) / int(rating[2])), text)
    text = DOUBTS.sub(" not_at_all ", DENIALS.sub(" not ", IDIOMS.sub(" ", text)))
    found, at = re.findall(r"\w+|[^\w\s'-]", text), 0
    while at < len(found):
        sizes = (4, 3, 2) if found[at] in PHRASE_STARTS else ()
        size = next((size for size in sizes if "_".join(found[at : at + size]) in LEXICON), 1)
        yield "_".join(found[at : at + size])
        at += size


def label(text: str, lexicon: dict[str, float]) -> str:
    total, scope, weight = 0.0, 0, 1.0
    for token in tokens(text):
        score = 0
        for form in forms(token):
            if form in lexicon:
                score = lexicon[form]
                break
        if token in CONTRASTS:  # What follows the contrast is the verdict.
            total, scope, weight = total / 3, 0, 1
        elif token in CONCESSIONS:
            scope, weight = 0, 0.5
        elif token in BREAKS:
            scope, weight = 0, weight if token == "and" else 1
        elif token == "not_at_all":  # "I do not think" reaches to the end of its clause.
            scope = 12
        elif token in NEGATIONS:
            total, scope = total + score / 2, 4
        elif scope and token.isascii() and (score or not GOOD_UNLESS_NEGATED.isdisjoint(forms(token))):
            total += weight * (0.5 if score < 0 and token != "bother" else -1.25)
            scope = max(scope - 1, 2)  # "No crash or problem".
        else:
            total += weight * score * (1.1 if score < 0 else 1)
            scope = max(scope - 1, 0)
    return "positive" if total > 0 else "negative" if total < 0 else "neutral"
