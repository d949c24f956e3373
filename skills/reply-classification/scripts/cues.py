"""Cue phrases, as regular expressions over lower-case English in which "don't" has become "do not"."""

import re


def find(pattern: str, body: str) -> list[re.Match[str]]:
    return list(re.finditer(rf"\b(?:{pattern})(?!\w)", body, re.M))


def either(*patterns: str) -> str:
    return "|".join(patterns)


def gap(words: int) -> str:
    """Up to this many words, within one clause."""
    return rf"(?:[\w'@.-]*\w ){{0,{words}}}"


START = r"(?:^|(?<=[.!?,] ))"
END = r"(?= ?[.!,]| ?$)"
ME = r"(?:me|us|(?:my|our|this) (?:\w+ )?(?:e-?mail|address|name|details|info\w*|contact|company)|\S+@\S+)"
CONTACT = r"(?:e-?mail|mail|contact|messag|spamm?|writ|bother|call|text|harass|pester|reach|solicit)(?:e|ed|ing)?"
MAIL = r"(?:e-?mails?|mail(?:ing)?s?|messages?|contact|communications?|newsletters?|outreach|follow[- ]?ups?|spam)"
LIST = r"(?:lists?|database|records|distribution|crm|sequence|mailings?|newsletter)"
MEETING = r"(?:call|demo|meeting|time|times|slot|chat|trial|pilot|conversation|walkthrough|intro|minutes)"
WHEN = r"(?:(?:mon|tues|wednes|thurs|fri)days?|tomorrow|week|mornings?|afternoons?|\d+(?::\d\d)? ?[ap]m)"
LATER = r"next (?:quarter|year)|(?:in|after|until) (?:the |a )?(?:q\d|\w+ months|new year|spring|summer|fall|autumn)"

NEGATION = r"(?<!why )not(?! (?:only|wait|hurt|mind|sure if you))|no(?! (?:problem|worries|doubt))|never|hardly|zero"
# These negate the rest of their clause, however long.
DOUBT = r"not (?:think|believe|feel|see|say)|doubt (?:that|we|i|it|this)|unlikely"

# Interest comes in three strengths: asking for a next step, liking the offer, and a bare yes.
NEXT_STEP = either(
    r"interested|keen|(?:tell|show) (?:me|us) (?:more|how)|(?:talk|speak|chat) (?:to you )?(?:soon|then)",
    r"let'?s (?:talk|chat|meet|speak|do|set|schedule|book|connect|go|try|get|find|discuss|move|proceed|have|give|start"
    r"|catch up|sync|jump|hop|plan|aim|pencil|lock|explore|run|kick)",
    r"(?:love|like|happy|glad|want|open|willing|wait|eager|ready|interested|be (?:good|great|nice)) to (?:\w+ )?"
    r"(?:talk|chat|meet|speak|see|learn|hear|try|test|discuss|connect|explore|start|buy|order|book|attend|join|proceed"
    r"|evaluate|purchase|sign|(?:know|find out) more|(?:take|have) a (?:\w+ )?look|go ahead|move)(?:ing)?",
    r"(?:schedule|book|set up|arrange|organi[sz]e|coordinate|hop on|jump on|open to|up for|love|like|do an?|find|mind"
    rf"|worth|grab|pick|suggest|propose|welcome|appreciate an?|start|(?:can|could) (?:we|i) (?:get|have|see)) "
    rf"{gap(3)}{MEETING}",
    rf"{MEETING} (?:would be|sounds|is) (?:\w+ )?(?:good|great|helpful|useful|fine|perfect|welcome)",
    r"sign (?:me|us) up|count (?:me|us) in|(?:i'm|we're) (?:in|game|down)(?=[.!,])|go ahead|move forward|get started",
    r"(?:works|is good|is fine) for (?:me|us)|(?:that|either) works|booked|accepted (?:the|your) invit\w+",
    r"(?:can|could|shall|should) we (?:talk|chat|meet|speak|connect|discuss|start)|where do (?:i|we) sign|next steps?",
    rf"{WHEN} {gap(3)}(?:(?:would )?works?|is (?:good|fine|best|great|open)|are best|suits)",
    rf"(?:(?:can|could) you do|how about|what about|see you|time|free|available) {gap(2)}{WHEN}|see you (?:then|there)",
    rf"(?:(?:re)?send|get|receive|shoot|share|forward|e-?mail me|put together) {gap(4)}(?:invite"
    r"|invitation|contract|proposal|quote"
    r"|pricing|deck|details|info\w*|times|availability|one-pager|overview|brochure|case stud\w+|agreement|paperwork)",
    r"send (?:it|them|that) (?:over|through|along|across)|when can (?:we|you) (?:start|talk|meet)",
    r"(?:call|ring|phone) (?:me|my)|give me a (?:call|ring)|(?:my|the) (?:calend\w+|diary)",
    r"(?:i'm|i am|are you|you're|you are|we're|we are) (?:free|available|around)",
)
PRAISE = either(
    r"interesting|intrigu\w+|of interest|(?:good|great|perfect) (?:timing|fit)|timely|excited|impress\w+",
    r"(?:sounds?|looks?|seems?|would be) (?:\w+ )?(?:good|great|promising|useful|helpful|perfect|relevant|like a plan)",
    r"(?:what|something) (?:we|i)(?:'ve| have|'re| are)? (?:need|(?:been )?looking for)|looking forward",
    r"(?:love|like) (?:(?:it|this|that|to)(?=[.!,]|$)|the (?:idea|sound|look|approach|concept)|what (?:i|you)\S* \w+)",
    r"(?:caught|have|got) my (?:eye|attention|interest)",
    r"(?:been|are|we're) looking for (?:exactly |something like )?this|(?:check|try) (?:it out|out the)",
)
YES = (
    r"^(?:(?:hi|hello|hey|oh|thanks),? )?"
    r"(?:yes|yeah|yep|yup|sure(?: thing)?|absolutely|definitely|certainly|gladly|of course|please do|ok(?:ay)?)(?! not)"
)
# Single words of meeting, buying and goodwill. They count only in a reply in which no phrase above or objection does.
ENGAGEMENT = either(
    rf"(?:a|an|the|our|that) {gap(2)}(?:call|chat|conversation|discussion|look|tour|visit|session|try|go|coffee)",
    r"demo\w*|presentation|meet(?:ing)?|appointment|walk-?through|(?:walk|take|talk|run) (?:me"
    r"|us) through|show (?:me|us)",
    r"zoom|slot|book|(?:re)?schedule|invit(?:e|ation)|speak|talk|discuss|catch(?:ing)? up|come (?:in|by|over)|connect",
    r"quot(?:e|ation)|proposal|estimate|sample|purchase|buy|order|pilot|proceed|sign(?:ed|ing)? up|set (?:me|us|it) up",
    r"(?:more|further) (?:info\w*|details?)|(?:learn|hear|know) more|curious|listening|all ears|sold|on board|up for",
    r"open to|love|glad|delighted|eager|welcome|enjoy|appeal\w*|(?:could|can) (?:\w+ )?use|need (?:this|that|help)",
    r"(?:mon|tues|wednes|thurs|fri)day|tomorrow|(?:this|next) week|\d+(?::\d\d)? ?[ap]m|noon",
    r"(?:i|we)(?:'d|'ll| would| will| do)? (?:\w+ly |still |also )?(?:like|want|take|need|have a|be there)|let'?s \w+",
    r"(?:happy|pleased|ready|willing|prepared|hoping|keen) to|fine (?:by|with) (?:me|us)|suits?|\d+:\d\d|o'clock",
    r"(?:good|great|nice|neat|cool|lovely|terrific|super)(?! (?:luck|morning|afternoon|evening|day|bye|riddance))",
    r"try|test|explore|evaluat\w+|join|attend|access|onboard\w*|kick.?off|benefit|go for it|bring it on|fire away",
    r"perfect|brilliant|excellent|awesome|fantastic|wonderful|exciting|promising|useful|helpful|valuable",
)

CUES = {
    "unsubscribe": either(
        r"un-?sub(?!st|m)\w*|unsuscribe|opt(?:ing|ed)?[- ]?(?:me |us )?out|cease and desist|leave (?:me|us) alone",
        r"unsolicited|uns[ubs]{2,3}c?r?ibe|abmelden|austragen|keine weiteren|désinscri\w+|désabonn\w+|de baja",
        rf"(?:be|make|is) (?:this |it |that )?(?:your|the|our) (?:last|final) (?:{MAIL}|one){END}",
        rf"(?:turn|switch|shut) (?:off (?:these|your|those) {gap(1)}{MAIL}|(?:these|your|those)(?: {MAIL})? off)",
        rf"get (?:me |us )?off (?:of )?(?:this|these|here){END}|get off (?:of )?(?:this|these)(?=\?)",
        rf"(?:rather|prefer|appreciate it if) you (?:did |would )?not {gap(1)}(?:{CONTACT}|send)",
        r"(?<!i )(?<!we )(?:do not|no need to|need not|please not) (?:keep )?"
        r"(?:(?:reach|check|circle|get)(?:ing)? (?:back|in)|ask again|send(?:ing)? (?:me |us )?(?:these|those))",
        rf"no interest in (?:receiving|hearing from|your {MAIL})|not hearing from you|close (?:my|our) file",
        rf"never (?:signed up|subscribed|opted in)|object to {gap(6)}marketing|{START}(?:go away|get lost){END}",
        rf"(?:remove|removed|delete|erase|exclude|purge|suppress|blacklist) {ME}|be (?:removed|deleted|taken off)",
        rf"(?:take|taken|drop|strike|cross|scratch) {ME} (?:\w+ )?(?:off|from|out of)",
        rf"(?:off|remov\w+ {gap(3)}from) (?:of )?(?:your|this|the|all|any) {gap(2)}{LIST}",
        rf"(?:delete|erase|remove) {gap(3)}(?:personal|my) (?:data|information)(?! from (?:an?|the|my) )",
        rf"(?<!it )(?:stop|quit|cease|refrain from|discontinue) (?!by ){gap(2)}(?:{CONTACT}|sending|following|{MAIL})",
        rf"(?<!i )(?<!we )(?:(?:do|did|would) not|not to|you not|never) (?:ever )?{CONTACT}(?: out)?(?: to)?"
        rf"(?: me| us| this| again| any\w*|{END})",
        rf"(?:do not|not to) send (?:me |us )?(?:any\w*|more|further|these|this|another|{MAIL})",
        rf"(?:no (?:more|further|future)|enough (?:with|of)) {gap(1)}{MAIL}|(?:no need to|do not) follow[- ]up",
        rf"(?<!did )(?:not|no longer) (?:want|wish|like|consent|interested in) {gap(4)}"
        rf"(?:receiv\w+|contacted|emailed|{MAIL})",
        rf"cancel {gap(2)}(?:subscription to|{MAIL})|(?:leave (?:me|us)|be left) (?:out of|off)|no longer wish to",
        r"(?:rather|prefer) not (?:to )?(?:receive|get|hear|be contacted)|not (?:want|wish) to hear from",
        rf"do[- ]not[- ](?:contact|e-?mail) list|(?:report|mark|flag)\w* (?!as ){gap(3)}spam|(?:this is|stop the) spam",
        r"right to (?:erasure|be forgotten)|withdraw (?:my )?consent|lose my (?:e-?mail|address|number)",
        rf"(?:{START}|please |pls |just )(?:stop|remove|desist|discontinue)(?: it| now| this| all| please)*{END}",
        r"\A\W*(?:end|cancel|quit|stopall|no more)\W*\Z",
    ),
    "interested": either(f"(?P<step>{NEXT_STEP})", PRAISE, f"(?P<yes>{YES})"),
    "question": either(
        rf"{START}(?:what|who|where|which|how|why(?! not))(?:'s)? \w+",
        rf"{START}(?:does|do|is|are|can|could|will|would) (?:you|it|this|there|your|we|i)",
        r"wondering|curious|(?:like|want|need) to (?:know|understand)|let me know (?:if|whether|how|what)",
        r"please (?:explain|clarify|confirm)",
    ),
    "objection": either(
        rf"no,? thank(?:s| you)|{START}(?:no|nope|nah|pass){END}|say no|uninterested|decline|decided (?:against|not)",
        r"(?:i'll|we'll|will|to|hard) pass(?! (?:this|it|on to|along|your))",
        rf"not {gap(4)}(?:fit|relevant|convinced|apply|need|looking|for (?:me|us))",
        r"(?:no|zero) (?:need|interest|use for|plans)",
        r"not (?:\w+ )?(?:want|evaluating|considering|buying|in the market|see the (?:value|need|point))",
        r"(?:we're|we are|i'm) (?:all set|good|fine|covered)|concern(?:s|ed)?|s[ck]eptical|worried|deal[- ]?breaker",
        r"too (?:complicated|complex|risky|small|big|much)",
    ),
}

OBJECTIONS = {
    "price": either(
        r"(?:too|bit|quite|very|little) (?:expensive|costly|pricey|steep)|overpriced|not (?:afford|justify)",
        rf"(?:price|pricing|cost)s? {gap(3)}(?:high|steep|too much)|more than (?:we|i) can|out of our (?:price )?range",
        rf"(?:no|out of|over|beyond|outside|not have|not in) {gap(3)}(?:budget|funds|money)",
        rf"(?:budgets?|spending) {gap(2)}(?:tight|frozen|cut|freeze|spent|gone)",
    ),
    "timing": either(
        r"not (?:right now|now|yet|at th\w+ (?:time|moment)|ready|a priority)",
        r"(?:bad|wrong|not (?:a|the) \w+) tim(?:e|ing)",
        rf"(?:maybe|perhaps|try|back|again|revisit|ping|reach out|touch base) {gap(2)}(?:later(?! today)|{LATER})",
        r"too (?:busy|early|soon)(?![^.!?]{0,40}\?)|swamped|on hold|(?:no|not have(?: the)?) (?:bandwidth|time)",
        r"timing is (?:not|off|bad|wrong)",
    ),
    "competitor": either(
        r"already (?:have|use|using|work|working|signed|got)|(?:happy|satisfied) with (?:our|the|what)",
        rf"(?:went|gone|going|signed) {gap(4)}with (?:an?|another|someone)|(?:under|locked into a) contract",
        r"just renewed|(?:another|different) (?:vendor|provider|supplier|direction)|in[- ]house|(?:built|have) our own",
        r"we (?:currently )?use \w+(?![^?]{0,200}\?)",
    ),
    "authority": either(
        r"(?:wrong|not the (?:right|best)) (?:person|contact)|not my (?:area|decision|call|department)",
        r"i(?: do| am|'m) not (?:handle|manage|own|responsible|in charge|involved|the decision)",
    ),
}

# What a company's mail system adds to each message.
FOOTER = either(
    rf"{START}to (?:unsubscribe|opt[- ]out|stop receiving)\b[^.!?\n]{{0,60}}\b(?:click|reply|visit)\b[^.!?\n]*",
    r"\b(?:click|tap) here to (?:unsubscribe|opt[- ]out)|\bunsubscribe (?:here|\|)|\| unsubscribe",
    rf"{START}if you {gap(2)}(?:no longer|not) (?:wish|want|like) to (?:receive|hear)[^.!?\n]*",
    r"\bif you [^.!?]{0,80}(?:in error|by mistake|intended recipient)[^.!?]*",
)
# Words about unsubscribing that ask for no such thing. Narrow on purpose: a missed request costs more than a false one.
NOT_A_REQUEST = either(
    FOOTER,
    r"(?<!you )\b(?:do not|no need to|not (?:want|mean|asking|trying) (?:you )?to) "
    rf"(?:unsubscribe|remove|take|stop|opt)(?: {ME})?(?: off| from| out)?",
    rf"\b(?:handles?|supports?|manages?|tracks?|adds?|includes?) {gap(2)}(?:unsubscribe|opt[- ]?out)s?",
    r"\b(?:delete|erase) this e-?mail(?! address)",
    r"\b(?:unsubscribe|opt[- ]?out) (?:rates?|handling|management)",
)

AUTO_REPLY = either(
    r"(?<!was )(?<!been )out of (?:the )?office|ooo|auto(?:matic|mated)?[- ]?(?:reply|response|message|generated)",
    r"(?:i am|i'm|i will be|i'll be|currently) (?:\w+ )?"
    r"(?:away|travell?ing|at a conference|on (?:\w+ )?(?:leave|vacation|holiday|pto))",
    r"(?:on|upon) my return|when i return|in my absence|slow to (?:respond|reply)|for (?:urgent|immediate)",
    r"if (?:\w+ ){1,3}urgent",
    r"(?:limited|no|intermittent) (?:access to (?:my )?e-?mail|e-?mail access)|offices? (?:is|are|will be) closed",
    r"no longer (?:with|employed|works (?:at|here))|has left|(?:not|no longer) (?:being )?monitored",
    r"do not reply to this",
    r"undeliverable|delivery (?:has failed|status notification)|(?:could not be|was not) delivered",
    r"mailbox (?:is )?full",
    r"(?:request|ticket|message) (?:\S+ )?has been (?:received|created|logged)|we have received your",
)
