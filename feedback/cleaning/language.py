"""Whether a text says anything, and in which language.

Detectors misjudge short texts, and this one takes 100 MB once loaded. So common words decide where they can, and
the detector is asked only about a text that shows signs of another language.
"""

import re
import unicodedata
from functools import cache
from typing import TYPE_CHECKING

from feedback.cleaning.privacy import without_contacts
from feedback.cleaning.words import WORD, word_set

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

ENGLISH = "en"
SAMPLE_CHARS = 600
PLAINLY_ENGLISH = 0.25  # This share of common English words settles it.
TELEGRAPHIC_WORDS = 8  # English chat can do without common words for about this long.
MIN_LATIN_WORDS = 3  # Fewer may be a name or a borrowed phrase.
MIN_PROBABILITY = 0.4
MAX_ENGLISH_PROBABILITY = 0.02

_TIME_OF_DAY = re.compile(r"good (?:morning|afternoon|evening)")
_FILLER = word_set(
    """hi hii hiii hello helo hey hiya dear sir madam there ok okay okk kk hm hmm oh ah um uh
    the an and or but of to in on at for with is are it this that so na nil null nan"""
)
# Only words that are rare in other languages: not "a", "in", "no", "me", "was" or "die".
_COMMON_ENGLISH = word_set(
    """the and you your my it to for with this that these they them there their have has had not what when where which
    who why how can cannot could would should please of from are were be been does did doesn didn get got need want
    about after any but if only out up our she his some than then thanks thank just know new now work working"""
)
# Common in languages with the Latin alphabet, rare in English.
_COMMON_ELSEWHERE = word_set(
    """le les des une est pas je ne mon mes ma vous pour avec que qui du et au bonjour merci de la el los las una por
    para con mi del quiero puedo como donde hola gracias es muy pero se su un il di che non per sono della mio mia come
    posso grazie ciao si da meu minha nao um uma em com obrigado quero muito der das und ich nicht ist ein eine mein
    meine mit zu bitte wie kann auf sehr keine het een ik niet mijn van voor op zijn geen hoe jeg ikke og det er att och
    jag inte har kan nie jest na jak nu este bir ve bu ei ja saya tidak yang ang ng"""
)
# Leaving out rare languages keeps the detector from seeing one in every odd spelling.
_LANGUAGES = word_set(
    """af am ar az bg bn ca cs cy da de el en es et eu fa fi fr gu he hi hr hu hy id is it ja ka kk km kn ko lo lt lv mk
    ml mr ms my ne nl no pa pl pt ro ru si sk sl sq sr sv sw ta te th tl tr uk ur vi zh"""
)
_OTHER_SCRIPT = re.compile("[\u0370-\u1cff\u3040-\ud7ff]")


def has_content(text: str) -> bool:
    """False for only links, numbers, emoji, punctuation, greetings and words such as "ok" and "the"."""
    return _says_something(text[:SAMPLE_CHARS]) or (len(text) > SAMPLE_CHARS and _says_something(text))


def _says_something(text: str) -> bool:
    words = (match[0] for match in WORD.finditer(_TIME_OF_DAY.sub("", without_contacts(text).lower())))
    return any(word not in _FILLER and (len(word) > 1 or _OTHER_SCRIPT.match(word)) for word in words)


def language_of(text: str) -> str:
    """An ISO 639 code: English, unless there is strong evidence of another language."""
    sample = unicodedata.normalize("NFKC", without_contacts(text[:SAMPLE_CHARS])).lower()
    words = WORD.findall(sample)
    english = sum(word in _COMMON_ENGLISH for word in words)
    elsewhere = sum(word in _COMMON_ELSEWHERE or not word.isascii() for word in words)
    if english >= PLAINLY_ENGLISH * len(words) and english > elsewhere:
        return ENGLISH
    is_other_script = elsewhere and 2 * len(_OTHER_SCRIPT.findall(sample)) > sum(map(len, words))
    is_doubtful = elsewhere > english or (len(words) > TELEGRAPHIC_WORDS and not english)
    if not is_other_script and (not is_doubtful or len(words) < MIN_LATIN_WORDS):
        return ENGLISH
    probabilities: dict[str, float] = dict(_detector().rank(sample))
    best = next(iter(probabilities))
    is_sure = probabilities[best] >= MIN_PROBABILITY and probabilities[ENGLISH] <= MAX_ENGLISH_PROBABILITY
    return best if is_sure or is_other_script else ENGLISH


@cache
def _detector() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    detector = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    detector.set_languages(_LANGUAGES)
    return detector
