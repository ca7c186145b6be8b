"""Which words and texts say something."""

import hashlib
import re
import string
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from learn.arrays import Indices

# A message states its subject early, and the rest would make long messages costly.
OPENING_CHARS = 400
CACHED_WORDS = 2**15

WORD = re.compile(r"\w+(?:['’./-]\w+)*")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


GRAMMAR_WORDS = word_set(
    """a about above across after again against ago all almost along already also although always am among an and
    another any anybody anymore anyone anything anyway anywhere are around as at away be because been before being
    below between both but by can cannot could did do does doing done down during each either else enough etc even ever
    every everyone everything few for from had has have having he her here hers him his how however i if in instead
    into is it its itself just least less many may maybe me might mine more most much must my myself neither never no
    none nor not nothing now of off on once one ones only onto or other others our ours out over own per quite rather
    really same shall she should since so some somebody somehow someone something sometimes somewhere still such than
    that the their theirs them then there these they this those though through to too under until up upon us very via
    was we were what whatever when whenever where whether which while who whom whose why will with within without would
    yet you your yours yourself
    arent cant couldnt didnt doesnt dont hasnt havent im isnt ive thats u ur wasnt whats wont wouldnt"""
)
# Enough to fill a survey's box or to end a chat.
FILLER_WORDS = word_set(
    """a ah amp and asdf bye cheers comment comments dear fine hello hey hi hm hmm i idk is it k kindly lol n n/a na nah
    nil no none nope nothing null oh ok okay please pls plz regards sure test testing thank thanks the thx to um x xx
    xxx yeah yep yes you"""
)
# These turn up in requests on any subject.
VAGUE_WORDS = word_set(
    """able actually currently get gets getting give go goes going gone got guys happen happened happening help issue
    issues know let like look looking made make need needed needs possible problem problems question said say says see
    seem seems sorry tell thing things think told tried try trying unable use used using want wanted way went"""
)
STOP_WORDS = GRAMMAR_WORDS | FILLER_WORDS | VAGUE_WORDS
MAX_FILLER_CHARS = 40


def words_of(text: str) -> list[str]:
    return WORD.findall(text[:OPENING_CHARS].lower().replace("’", "'"))


@lru_cache(maxsize=CACHED_WORDS)
def is_content(word: str) -> bool:
    """Whether a lower-case word can stand for a subject. "2fa" and "pop3" can; "115.2" and "ab12345" cannot."""
    if word in STOP_WORDS or word.endswith("n't") or word.partition("'")[0] in STOP_WORDS:
        return False
    letters = sum(map(str.isalpha, word))
    return letters > 1 and letters > len(word) / 2


def content_words(text: str) -> list[str]:
    return [word.removesuffix("'s") for word in words_of(text) if is_content(word)]


def is_filler(text: str) -> bool:
    if len(text) > MAX_FILLER_CHARS:
        return False
    return all(word in FILLER_WORDS or not any(map(str.isalpha, word)) for word in words_of(text))


def distinct_texts(texts: Sequence[str], seed: int = 0) -> tuple[Indices, Indices]:
    """Return one row for each different text, and for every row the position of its text among those.

    The order is that of the texts' hashes. So the first rows are a random sample, which does not depend on the order of
    the messages and changes little as more arrive.
    """
    digests = b"".join(_digest(text, seed) for text in texts)
    _, rows, positions = np.unique(np.frombuffer(digests, dtype="<u8"), return_index=True, return_inverse=True)
    return rows, positions


def _digest(text: str, seed: int) -> bytes:
    wording = text.lower().strip(string.punctuation + string.whitespace)
    return hashlib.blake2b(f"{seed} {wording}".encode(errors="replace"), digest_size=8).digest()
