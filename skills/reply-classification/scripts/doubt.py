"""Decide whether a reply is understood well enough to rule out a request to stop.

No list holds every way of saying "stop", so the burden is the other way round: a reply passes only when each of its
sentences is accounted for.
"""

import re

from cues import AUTO_REPLY, ENGAGEMENT, FOOTER, find


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words with which people end a correspondence, or complain of one.
ENDING = words("""
    abuse alone annoy annoying anymore away ban blacklist block bother cancel cease complain complaint consent delete
    desist disable discontinue drop enough erase exclude final forever forget forgotten gdpr harass illegal inbox junk
    lawyer legal lose mute nobody opt pause peace permanently permission pester purge quit radar refrain removal remove
    rid scrub silence skip solicit solicitation spam spare stop subscribe suppress unrequested unwanted unwelcome wipe
""")
# Harmless in an absence notice, but in a person's reply they turn the talk to our mail.
MAIL = words("""
    address again break campaign communication contact correspondence database disappear drip elsewhere email end ever
    fewer future halt hearing kill last leave less list mail message newsletter note outreach pitch quiet receive record
    reminder rest sending sequence silent someone subscription these those unlist withdraw write
""")
AWAY = words("away inbox legal final drop")
NEGATIONS = words("no not never none nothing neither nor without")
TELLING = (ENDING | MAIL | {"never"}) - {"again", "someone"}
# What a buyer talks about.
OFFER = words("""
    access account admin agenda alert analytics android annual annually api app audit availability available backup
    billing browser budget calendar call case certified chat client compare compatible competitor compliance compliant
    connect contract cost customer customise customize dashboard deck demo deploy detail difference different discount
    docs documentation editor encrypted encryption enterprise example export feature fee free guarantee hosted hosting
    implementation import install integrate integration invite invoice ios language licence license limit meet meeting
    migrate migration minimum minute mobile mode monthly offer offline onboarding pay payment pilot plan platform plugin
    price pricing product proposal quote reference refund report roadmap scale seat security setting setup sla slot
    software solution sso start step storage study support sync team template tier tool training trial upgrade uptime
    user video walkthrough webinar work
""")
TIMES = words("""
    afternoon am april august autumn day december early evening fall february friday january july june late later lunch
    march may minute moment monday month morning next noon november now october pm quarter saturday september spring
    summer sunday thursday time today tomorrow tuesday wednesday week winter year
""")
# Words that ask for nothing, in any order.
FILLER = TIMES | words("""
    a about actually afraid all already also although am an and another any anyway appreciate are as at awesome be been
    best bit brilliant but by cheers company cool current currently dear do does else excellent fantastic few fine five
    for forward four frankly from good got great had happy has have hello here hey hi honestly how however i i'd i'll
    i'm i've in interest is it it's just kind kindly like looking looks lot love luck many maybe much nice of ok okay on
    one our perfect perhaps place please pretty probably provider quite really regards right sadly seems sincerely six
    size so solution something sorry sounds still supplier sure system team than thank thanks that that's the then there
    thing think this though three to too tool two unfortunately until us vendor very was we we'd we'll we're we've well
    what when which will wish with wonderful would yeah yes yet you your
""")
SUBJECTS = words("i i'm i've we we're we've our my it it's the this that that's there they he she")
REQUESTS = words("you your me please pls kindly rather prefer want wish should must")

# Phrases whose words would otherwise raise a doubt.
COURTESY = re.compile(
    r"^(?:hi|hello|hey|dear)(?: \w+)?(?:[,!]|$)|\bno (?:problem|worries|doubt|rush)(?: at all)?|\bwhy not\b"
    r"|\b(?:can not|could not) wait|\bwould not mind|\b(?:i am|i.m|be|was|right|straight) away\b|\bif not\b"
    r"|\blast (?:week|month|year|quarter|night|\w+day)\b"
    r"|\b(?:thanks?(?: you)?(?: again| so much)? for|appreciate|got|read|saw|missed) (?:the |your )?(?:\w+ )?"
    r"(?:e-?mails?|notes?|messages?|reminder|reaching out|following up|follow.up|getting in touch|thinking of \w+)"
    r"|(?:^|(?<=[.!] ))your (?:last )?(?:e-?mail|note|message) (?=was|came|caught)|\bthanks again\b"
    r"|\b(?:sorry|apologies) for the (?:\w+ )?(?:delay|reply|response)"
    r"|\b(?:e-?mail|message|drop) (?:me|us) (?=the|an? )"
    r"|\b(?:either|any|one|both|all) of (?:these|those)|\bforward to hearing(?: from you)?|\blet me know\b",
    re.M,
)
SIGN_OFF = re.compile(
    r"^(?:(?:best|kind|warm|many) )?(?:best|regards|wishes|thanks|cheers|sincerely),?\n(?=(?:.{0,40}\n){0,5}\s*\Z)",
    re.M,
)
LESS_MAIL = re.compile(
    r"\b(?:no|not|less|fewer|last|leave|off|too many|too much) (?:[\w'~]+ ){0,3}"
    r"(?:e?mail|messag|contact|writ|send|hear|newsletter|list|sequence|campaign|remind|follow)\w*"
    r"|\b(?:your|the) (?:\w+ )?(?:newsletter|sequence|mailing list)|\bnever\b|\b(?:me|us) (?:off|out)\b|\bgo away"
    r"|(?:~|'m|'re|\bit|\bthem|\bthis|\bback|\bbuzz|\blay) (?:off|out)\b(?! (?:of|more|how|to|on|with|at)\b)"
    r"|(?:^|[.!,] |please )do not (?!hesitate|worry)\w+",
    re.M,
)
PROHIBITION = re.compile(r"\b(?:do not|no longer|never) (?!have|hesitate|reply|respond|be )\w+|\bvendors?\b")
TURN = re.compile(
    r"\b(?:but|still(?=,)|however|that said|if you|you to|you(?: can| could| should|'ll| will)|to be)\b(?!.*~)"
)
FOOTNOTE = re.compile(r"^(?:p\.? ?s\b|also\b|and\b|please (?!consider|notify|note)).*", re.M)
ABOUT_THE_OFFER = re.compile(r"\b(?:does|can|will) (?:it|this) \w+|\bhow (?:much|does)\b|\bdo you (?:have|provide)\b")
WORD = re.compile(r"[^\W\d_][\w']*|[\u2600-\u27bf\U0001f300-\U0001faff]")
INFLECTION = re.compile(r"(?:ing|ed|e?s)$")
FRIENDLY = words("👍 🙂 😊 😀 🙏 🙌 🎉")


def among(word: str, known: frozenset[str]) -> bool:
    """Whether the word, or the word that it inflects, is known."""
    stem = INFLECTION.sub("", word)
    single = stem[:-1] if stem[-2:-1] == stem[-1:] else stem
    return word in known or (stem != word and not known.isdisjoint((stem, f"{stem}e", single)))


def about_the_offer(text: str) -> bool:
    named = any(among(word, OFFER) for word in WORD.findall(text))
    return named or bool(ABOUT_THE_OFFER.search(text) or find(ENGAGEMENT, text))


def accounted_for(sentence: str, intent: str) -> bool:
    """`sentence` has a `~` in the place of each cue."""
    found = WORD.findall(sentence)
    if all(word in FRIENDLY or among(word, FILLER) for word in found):
        return True
    if intent == "objection":  # One who says no is a word away from saying stop, so no word may be left over.
        return False
    if "~" in sentence or about_the_offer(sentence):
        return True
    return found[0] in SUBJECTS and REQUESTS.isdisjoint(found)  # It tells of their situation, and asks nothing.


def telling(text: str, risky: frozenset[str], phrases: re.Pattern[str]) -> str | None:
    phrase = phrases.search(text)
    found = phrase[0].strip(".!, ") if phrase else next((word for word in WORD.findall(text) if among(word, risky)), "")
    return f'"{found}" may be part of a request to stop.' if found else None


def unexplained(message: str, cues: list[re.Match[str]]) -> str:
    """The message without its courtesies, and with `~` over its cues."""
    letters = list(message)
    for match in COURTESY.finditer(message):
        letters[match.start() : match.end()] = " " * len(match[0])
    for match in cues:  # A cue can span words that it does not know, so the telling ones stay.
        letters[match.start() : match.end()] = WORD.sub(
            lambda word: word[0] if among(word[0], TELLING) else "~" * len(word[0]), match[0]
        )
    return re.sub(r"\b(?:not|no longer) (?:(?:really|very|currently|that) )?(?=~)", "", "".join(letters))


def doubt(
    message: str, signature: str, intent: str, interest: list[re.Match[str]], objections: list[re.Match[str]]
) -> str | None:
    """Why a person should read this reply, which is not a known request to stop. The cues were found in `message`."""
    rest = "\n".join(
        [unexplained(message, interest + objections + find(AUTO_REPLY, message)), *FOOTNOTE.findall(signature)]
    )
    rest = re.sub(FOOTER, " ", rest, flags=re.M).replace("e-mail", "email")
    if intent == "auto_reply":
        return telling(rest, ENDING - AWAY, PROHIBITION)

    # Interest vouches for the reply, up to a turn that takes it back. Asking for a next step also excuses talk of mail.
    warm = bool(interest) and intent != "objection"
    after_turn = "".join(TURN.split(rest, maxsplit=1)[1:])
    eager = warm and any(cue.lastgroup == "step" for cue in interest)
    risky = ENDING | MAIL | NEGATIONS
    if reason := telling(rest, ENDING - AWAY if eager else risky, LESS_MAIL) or telling(after_turn, risky, LESS_MAIL):
        return reason
    above = SIGN_OFF.split(f"{rest}\n")[0]  # Below a sign-off stand a name and a title, unless the reply does.
    body = after_turn if warm else above if "~" in above or "?" in above else rest
    if not warm and (intent == "question" or (intent == "objection" and "?" in body)) and not about_the_offer(body):
        return "The question is not about the offer, and may be a request to stop."
    for sentence in re.split(r"[.!?;:]+(?!\w)|\n| - |[\u2013\u2014]|\bbut\b|, (?=so|now|just|please|and)", body):
        if not accounted_for(sentence, intent):
            return "Part of the reply matched no known phrase, and may be a request to stop."
    return None
