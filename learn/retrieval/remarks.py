"""Tell a request from a remark: to the encoder, "I love the range" is as close to that article as a question is."""

import re

from learn.retrieval.words import CODE, WORD

# A question, a wish, a negation or a word for trouble. "t" is what is left of "can't" and "won't".
REQUEST_WORDS = frozenset(
    """advice advise anymore anyone bad blank blocked broke broken bug can cancel cannot cant corrupt corrupted cracked
    crash crashed crashes crashing damaged dead declined denied didnt disappeared doesnt dont error errors fail failed
    failing fails failure fault fix forgot forgotten freezes frozen gone help how incorrect invalid isnt issue issues
    keeps late leaking longer loose lost missing need needed needs never no noise not nothing only overcharged please
    pls problem problems question refund refuses rejected slow slowly still stop stopped stops stuck t trouble trying
    twice unable wish waiting want wants warning what whats where which why wont wrong""".split()  # noqa: SIM905
)
PRAISE_WORDS = frozenset(
    """amazing appreciate appreciated awesome beautiful best brilliant delighted easy enjoy excellent fantastic favorite
    favourite flawless friendly glad good great happy helpful impressed kudos love loved lovely loves loving nice
    perfect perfectly pleased recommend smooth superb thank thanks wonderful""".split()  # noqa: SIM905
)
# People leave out question marks in chats.
QUESTION = re.compile(r"\?|(?:^|[.!,\n] ?)(?:any|are|could|did|do|does|has|is|should|when|who|will|would) ")
# A few words with no sign either way are a search, and someone who writes at length wants something.
MAX_SEARCH_WORDS = 6
MAX_REMARK_CHARACTERS = 300


def is_remark(text: str) -> bool:
    """Is this a short English statement that shows no sign of wanting an answer?"""
    if len(text) > MAX_REMARK_CHARACTERS:
        return False
    text = text.casefold()
    words = WORD.findall(text)
    if not REQUEST_WORDS.isdisjoint(words) or QUESTION.search(text):
        return False
    return not PRAISE_WORDS.isdisjoint(words) or (len(words) > MAX_SEARCH_WORDS and not CODE.search(text))
