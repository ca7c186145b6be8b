"""Short stretches of a message that could stand alone as a name."""

import re
from collections.abc import Iterator, Set

from learn.pshti.words import GRAMMAR_WORDS, OPENING_CHARS, WORD, is_content, word_set

Phrase = tuple[str, ...]  # Lower-case words.

MIN_WORDS = 2
MAX_WORDS = 8
MAX_FRAGMENT_WORDS = 4
MAX_WORD_CHARS = 25

_CLAUSE_BREAK = re.compile(
    r"""[\n!?;()\[\]|…–—] | [.:,](?!\w) | \.\. | ,(?=[a-z]) | \s-+\s | \s(?:but|because|so|although|however)\s""", re.X
)
# What is left after one of these is still grammatical: "how do I | change my PIN".
_LEAD_IN = re.compile(
    r"""(?: (?: hi | hello | hey | please | pls | and | also | sometimes | but | so | now | ok | why(?=\s(?:i|my|the)\s)
              | how\s(?:do|can|would|should)\s(?:i|we|you) | how\sto | (?:can|could)\s(?:i|we|you) | (?:will|would)\syou
              | (?:i\s|we\s)?(?:want|need|would\slike)\s(?:you\s)?to | i'd\slike\s(?:you\s)?to
              | (?:i\sam|i'm)\strying\sto | is\sit\spossible\sto | is\sthere\sa(?:ny)?\sway\sto
              | help\sme(?:\sto)? | tell\sme | let\sme\sknow | know | i\sthink(?:\sthat)? | it\sseems(?:\sthat)?
            )\s )*+""",
    re.X,
)
_SIGN_OFF = word_set("help please pls thanks")
_PLAIN = re.compile(r"[\w'./-]+(?: [\w'./-]+)*")
_BAD_STARTS = word_set(
    "after are as at by for from he if in it's just not of on or said she since that then they to when which with your"
)
_GOOD_ENDS = word_set("again anymore down in me off on out up yet you")
# These point at something outside the clause, or are chatter.
_OUT_OF_PLACE = word_set("guys here indeed it lol okay say them these this those u")
_NEGATIONS = word_set("can't cannot no unable won't")
_JOINS = word_set("a and for from in my not of on the to with")
_PREPOSITIONS = word_set("for from in of on to using with")


def clauses_of(text: str) -> Iterator[Phrase]:
    """Subjects, sentences and clauses, less their greetings and "how do I"."""
    clauses = _CLAUSE_BREAK.split(text[:OPENING_CHARS].lower().replace("’", "'"))
    if len(text) > OPENING_CHARS:
        clauses.pop()
    for clause in clauses:
        clause = clause.strip()
        lead_in = _LEAD_IN.match(clause)
        clause = clause[lead_in.end() if lead_in else 0 :]
        # A symbol, or the gap where an address was removed, breaks a clause. Empty words at its ends mark that.
        yield tuple(WORD.findall(clause)) if _PLAIN.fullmatch(clause) else ("", *WORD.findall(clause), "")


def whole_phrase(clause: Phrase) -> Phrase | None:
    """The clause as a name, if it is short and complete."""
    while len(clause) > MIN_WORDS and clause[-1] in _SIGN_OFF and clause[-2] not in GRAMMAR_WORDS:
        clause = clause[:-1]
    if not MIN_WORDS <= len(clause) <= MAX_WORDS or clause[0] in _BAD_STARTS or _OUT_OF_PLACE.intersection(clause):
        return None
    if clause[-1] in GRAMMAR_WORDS and clause[-1] not in _GOOD_ENDS:
        return None
    return clause if all(word[:1].isalpha() and len(word) <= MAX_WORD_CHARS for word in clause) else None


def fragments_of(clause: Phrase) -> Iterator[Phrase]:
    """Runs such as "lost luggage" and "cannot send mail". Only those that many messages repeat are real phrases."""
    content = [is_content(word) for word in clause]
    for start, first in enumerate(clause):
        if not content[start] and first not in _NEGATIONS:
            continue
        for end in range(start + 1, min(start + MAX_FRAGMENT_WORDS, len(clause))):
            if content[end]:
                yield clause[start : end + 1]
            elif clause[end] not in _JOINS:
                break


def trimmed(phrase: Phrase, everywhere: Set[str]) -> Phrase:
    """Drop a closing "in Acme" when the whole topic is about Acme."""
    if len(phrase) >= MIN_WORDS + 2 and phrase[-1] in everywhere and phrase[-2] in _PREPOSITIONS:
        return phrase[:-2]
    return phrase
