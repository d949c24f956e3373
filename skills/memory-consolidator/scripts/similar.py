"""Find near-duplicate texts by Jaccard similarity, without comparing every pair."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from math import ceil

WORD = re.compile(r"(?:-(?=\d))?[\w+#$€£%<>]+(?:['.]\w+)*")
GUARDED = re.compile(r"\d|n't$|^(?:no|not|never|none|nor|neither|nothing|nobody|cannot|without|avoids?|stopped)$")
# Only these may differ between two wordings of one fact. Any other word, or sign, may be the fact itself.
FILLER = {"the", "a", "an", "that", "is", "are", "also", "just", "really", "please"}
TOKEN = re.compile(r"\w+(?:['.,:]\w+)*|!(?==)|[^\w\s.,;:!'\"()\u201c\u201d]")


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")


def words(text: str) -> list[str]:
    return WORD.findall(folded(text))


def restatements(texts: list[str], scopes: list[str]) -> Iterator[tuple[int, int, float]]:
    """As `duplicates`, for texts of one scope that differ only in letter case, punctuation and filler words."""
    first: dict[tuple[str, ...], int] = {}
    for index, (text, scope) in enumerate(zip(texts, scopes, strict=True)):
        # A capital A inside a sentence is a name, as in "vitamin A".
        tokens = TOKEN.findall(folded(re.sub(r"(?<=\w )A\b", "a_", text) if not text.isupper() else text))
        fact = [token for token in tokens if token not in FILLER]
        if fact and (into := first.setdefault((scope, *fact), index)) != index:
            own, other = set(words(text)), set(words(texts[into]))
            yield index, into, len(own & other) / len(own | other) if own else 1


def duplicates(texts: list[str], threshold: float) -> Iterator[tuple[int, int, float]]:
    """(index, index of the earlier text that absorbs it, similarity).

    Only a text that was not absorbed can absorb another, so A ~ B ~ C never joins unlike A and C.
    Prefix filtering: two sets that reach the threshold share two of the rarest words of each.
    """
    sentences = [words(text) for text in texts]
    sets = [dict.fromkeys(sentence) for sentence in sentences]  # Ordered, by first use.
    frequency = Counter(word for found in sets for word in found)
    guarded = {word for word in frequency if GUARDED.search(word)}
    survivors = defaultdict(list)
    for index, own in enumerate(sets):
        guard = tuple(word for word in sentences[index] if word in guarded)
        rarest = sorted(own, key=lambda word: (frequency[word], word))
        overlap = ceil(threshold * len(own) - 1e-9)
        keys = [(guard, word) for word in rarest[: len(own) - overlap + 2]]
        hits, needed = Counter(chain.from_iterable(survivors[key] for key in keys)), min(overlap, 2)
        best, best_similarity = None, 0.0
        for other in sorted(other for other, count in hits.items() if count >= needed):
            shared = own.keys() & sets[other].keys()
            similarity = len(shared) / (len(own) + len(sets[other]) - len(shared))
            closer = similarity >= threshold and similarity > best_similarity
            if closer and [word for word in own if word in shared] == [word for word in sets[other] if word in shared]:
                best, best_similarity = other, similarity
        if best is None:
            for key in keys:
                survivors[key].append(index)
        else:
            yield index, best, best_similarity
