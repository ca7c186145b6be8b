"""Tells a customer's own words from the quoted replies, signatures, disclaimers and greetings around them.

Every rule errs towards keeping: a stray signature costs little, and a lost sentence may be the whole complaint.
"""

import re
from collections.abc import Iterator

from feedback.cleaning.language import has_content
from feedback.cleaning.privacy import without_contacts
from feedback.cleaning.words import WORD, word_set

MAX_MARKER_CHARS = 250  # A longer line is prose, not a greeting, a header or part of a signature.
MAX_NAME_WORDS = 4

_ATTRIBUTION = re.compile(
    r"(?:On|Am|Le|El|Il|Op|Em)\b(?=.*\d)(?!.*\b(?:I|we) wrote)"
    r".*\b(?:wrote|schrieb|a écrit|escribió|ha scritto|schreef|escreveu)\b[^:]*:"
    r"|.*@.*\bwrote ?:"
)
_EARLIER_MAIL = re.compile(
    r"[-_ ]*+(?:original message|ursprüngliche nachricht|message d'origine|mensaje original)[-_ ]*+"
    r"|[-#_ ]*+(?:please )?(?:type|write|reply) (?:your reply )?above this line[-#_. ]*+",
    re.I,
)
_FORWARD = re.compile(r"[-_ ]*+(?:begin )?forwarded message[-_: ]*+", re.I)
_SENDER = re.compile(r"\*?(?:From|Von|De|Da|Van) ?:")
_HEADER = re.compile(
    r"\*?(?:From|Sent|Date|To|Cc|Reply-To|Subject|Von|Gesendet|An|Betreff|De|Envoyé|À|Objet|Enviado|Para|Asunto) ?:"
)
_ONLY_IN_MAIL = re.compile(r"@|^\*?(?:Sent|Subject|Betreff|Objet|Asunto)")
_GREETING = re.compile(
    r"(?:hi+|hello|hey|hiya|dear|greetings|good (?:morning|afternoon|evening|day)|to whom it may concern)\b"
    r"(?:[ ,/]++(?:there|all|everyone|everybody|guys|folks|team|support|customer|service|sirs?|or|madam|again)\b)*+",
    re.I,
)
_ADDRESSEE = re.compile(r"\b(?:team|support)\b")
_SIGN_OFF = re.compile(
    r"(?:(?:many |with )?thanks?(?: you)?(?: (?:so|very) much| a lot| again)?"
    r"(?: for (?:your|any|the) (?:help|time|assistance))?(?: in advance)?(?: (?:and|&) (?:best |kind )?regards)?"
    r"|(?:with )?(?:(?:best|kind|kindest|warm|warmest) )?regards|best wishes|all the best|best(?=,|$)|cheers|thx|tia"
    r"|(?:yours )?(?:sincerely|faithfully)|yours truly|respectfully)\b",
    re.I,
)
_DEVICE = re.compile(
    r"sent (?:from|with|via|using) (?:my (?:\w+ )?(?:iphone|ipad|android|samsung|galaxy|blackberry|phone|mobile)"
    r"(?: (?:galaxy|device|smartphone|phone|tablet))*|(?:yahoo |proton ?)?mail(?: for \w+(?: \d+)?| secure email)?"
    r"|outlook(?: for \w+)?)\.?|get outlook for \w+",
    re.I,
)
_DISCLAIMER = re.compile(
    r"\W*+(?:(?:confidentiality (?:notice|note)|(?:legal )?disclaimer|important|notice)\W++)?"
    r"(?:(?:this|the (?:information|contents?) (?:\w+ ){1,2}this) (?:e-?mail|message|communication|transmission)\b"
    r"[^.]{0,150}\b(?:confidential|privileged|intended (?:only|solely)|(?:checked|scanned) for viruses)"
    r"|if you are not the intended recipient|please consider the environment before printing)",
    re.I,
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me)\b")
_RULE = re.compile(r"[-_=*~—]{2,}")
# Lower-case words that a name, job title or contact line may hold.
_JOINERS = word_set("of and at for the de van von der la tel phone mobile fax email mail web e t m w p f s")
# Words that make a line a sentence, however it is capitalised.
_SENTENCE_WORDS = word_set(
    """i my me you your it is are was not no please help why how what when error order refund cancel urgent ps edit
    update broken failed fails"""
)


def own_words(text: str, *, forwarded: bool) -> str:
    """What the sender wrote, or what they quoted or forwarded if they wrote nothing themselves."""
    if "\n" not in text:
        return text.lstrip("> ")
    lines = text.split("\n")
    own = _without_courtesies(list(_unquoted(lines, forwarded)))
    if has_content(own):
        return own
    quoted = [line.lstrip("> ") for line in lines]
    return _without_courtesies([line for line in quoted if not _is_envelope(line)])


def _is_envelope(line: str) -> bool:
    if len(line) > MAX_MARKER_CHARS:
        return False
    markers = (_ATTRIBUTION, _EARLIER_MAIL, _FORWARD)
    return bool(_HEADER.match(line)) or any(marker.fullmatch(line) for marker in markers)


def _unquoted(lines: list[str], forwarded: bool) -> Iterator[str]:
    """Lines outside quotes. Answers between quoted lines stay, and so does a forwarded message."""
    last = ""
    wrapped = False
    for number, line in enumerate(lines):
        if wrapped:
            wrapped = False
        elif line.startswith(">"):
            # "I get this error:" introduces the customer's own evidence, not an earlier message.
            if forwarded or last.endswith(":"):
                line = line.lstrip("> ")
                if not _is_envelope(line):
                    yield line
        elif not line or len(line) > MAX_MARKER_CHARS:
            last = line or last
            yield line
        elif _FORWARD.fullmatch(line):
            forwarded = True
        elif forwarded and _is_envelope(line):
            continue
        elif _EARLIER_MAIL.fullmatch(line) or _starts_headers(lines, number, last):
            return
        elif length := _attribution_length(lines, number):
            following = next((later for later in lines[number + length : number + length + 3] if later), "")
            if not following.startswith(">"):
                return  # Without quote marks, all the rest is the earlier message.
            last, wrapped = "", length == 2
        else:
            last = line
            yield line


def _starts_headers(lines: list[str], number: int, last: str) -> bool:
    """Outlook puts From, Sent, To and Subject above the earlier message, and marks it no further."""
    if not _SENDER.match(lines[number]) or last.endswith(":"):
        return False
    headers = [line for line in lines[number : number + 7] if _HEADER.match(line)]
    # A journey has From, To and Date as well.
    return len(headers) >= 3 and any(_ONLY_IN_MAIL.search(line) for line in headers)


def _attribution_length(lines: list[str], number: int) -> int:
    """How many lines "On Monday, Ana wrote:" takes up here: none, one, or two where a mail program wrapped it."""
    line = lines[number]
    if line.endswith(":") and _ATTRIBUTION.fullmatch(line):
        return 1
    both = " ".join(lines[number : number + 2])
    is_wrapped = line.startswith("On ") and both.endswith("wrote:") and not line.endswith((".", "?", "!"))
    return 2 if is_wrapped and len(both) <= MAX_MARKER_CHARS and both.count("On ") == 1 else 0


def _without_courtesies(lines: list[str]) -> str:
    kept: list[str] = []
    in_signature = in_disclaimer = False
    for line in lines:
        if not line:
            in_disclaimer = False
            if kept and kept[-1]:
                kept.append("")
        elif in_disclaimer or (kept and _DISCLAIMER.match(line) and not _FIRST_PERSON.search(line)):
            in_disclaimer = True
        elif len(line) > MAX_MARKER_CHARS:
            in_signature = False
            kept.append(line)
        elif _DEVICE.fullmatch(line) or (not kept and _is_formula(_GREETING, line)):
            continue
        elif kept and (line == "--" or _is_formula(_SIGN_OFF, line)):
            in_signature = True
        elif not _RULE.fullmatch(line) and not (in_signature and _is_name_or_contact(line)):
            in_signature = False
            kept.append(line)
    return "\n".join(kept).strip()


def _is_formula(formula: re.Pattern[str], line: str) -> bool:
    """Whether the line is a greeting or sign-off and at most a name: "Thanks, Ana", but not "Thanks for nothing"."""
    start = formula.match(line)
    if not start:
        return False
    rest = _ADDRESSEE.sub("", line[start.end() :])
    return len(rest.split()) <= MAX_NAME_WORDS and _is_name_or_contact(rest)


def _is_name_or_contact(line: str) -> bool:
    words = WORD.findall(without_contacts(line))
    is_shouted = line.isupper() and sum(len(word) > 3 for word in words) > 1
    if "?" in line or is_shouted or any(word.lower() in _SENTENCE_WORDS for word in words):
        return False
    return all(word[0].isupper() or word in _JOINERS for word in words)
