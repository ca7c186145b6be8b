"""Choose each cluster's name from the phrases that its customers wrote."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from learn.arrays import Matrix
from learn.pshti.keywords import Vocabulary, shared_by, stem
from learn.pshti.phrases import Phrase, clauses_of, fragments_of, trimmed, whole_phrase
from learn.pshti.words import OPENING_CHARS, WORD, is_content, word_set

Encode = Callable[[Sequence[str]], Matrix]

# Of whole clauses and of fragments, this many each are encoded for a cluster.
SHORTLIST = 20
SPELLING_TEXTS = 40
# A phrase scores its cosine to the cluster's centre, less these.
RIVAL_PENALTY = 0.2  # Times its cosine to the closest other centre.
TOPIC_PENALTY = 0.4  # Times its mean cosine to the other centres, which is high for the product's name.
LENGTH_PENALTY = 0.008  # For each word.
RARE_WORD_PENALTY = 0.06  # For a word that hardly any of the messages use: it would promise a narrower subject.
FRAGMENT_PENALTY = 0.04  # A whole clause is surer to be grammatical.
KEYWORD_BONUS = 0.1  # Times the shares of the leading keywords in it: the encoder hardly tells sending from receiving.
# A word in this share of the messages is common.
COMMON_SHARE = 0.2
# An encoder puts "great service" close to "awful service", so a verdict may be in a name only if it is common.
VERDICTS = frozenset(
    map(stem, word_set("amazing awesome awful bad best excellent good great hate love terrible worst"))
)
# "I can send" is how customers say what still works, on their way to what does not.
STILL_WORKS = re.compile(
    r"\b(am|is|are|was) able to|(^|\b(i|we) )can (?!i\b|you|we\b|not|no\b)|\bno (problem|issue|trouble)|\bfine$"
)
# A name has one of the cluster's first keywords.
LEADING_KEYWORDS = 3
UNNAMED = "Mixed messages"
APOSTROPHES = {word.replace("'", ""): word for word in ["can't", "didn't", "doesn't", "don't", "isn't", "won't", "i'm"]}


def choose_names(vocabularies: Sequence[Vocabulary], centres: Matrix, encode: Encode) -> list[str]:
    """Give each cluster a different name. The larger ones choose first."""
    names = [""] * len(vocabularies)
    taken: set[frozenset[str]] = set()
    candidates = list(map(_candidates, vocabularies))
    # In one call: the encoder's passes hold phrases of one length, and a single cluster's would fill none.
    vectors = encode([" ".join(phrase) for own in candidates for phrase in own])
    similarities = np.split(vectors @ centres.T, np.cumsum(list(map(len, candidates))))
    for number in sorted(range(len(names)), key=lambda number: -len(vocabularies[number].texts)):
        vocabulary = vocabularies[number]
        ranked = _ranked(candidates[number], number, similarities[number])
        if phrase := next((phrase for phrase in ranked if _gist(phrase) not in taken), None):
            taken.add(_gist(phrase))
            names[number] = _as_written(phrase, vocabulary.texts[:SPELLING_TEXTS])
        else:
            names[number] = _name_without_phrase(vocabulary, names)
    return names


def _gist(phrase: Phrase) -> frozenset[str]:
    return frozenset(stem(word) for word in phrase if is_content(word))


def _candidates(vocabulary: Vocabulary) -> dict[Phrase, float]:
    """The most promising phrases, each with its penalty."""
    everywhere = {word for word, share in vocabulary.shares_elsewhere.items() if share >= COMMON_SHARE}
    everywhere -= {stem(word) for word in vocabulary.keywords[:LEADING_KEYWORDS]}
    wholes: Counter[Phrase] = Counter()
    fragments: Counter[Phrase] = Counter()
    for text in vocabulary.texts:
        clauses = list(clauses_of(text))
        wholes.update({whole for clause in clauses if (whole := whole_phrase(trimmed(clause, everywhere)))})
        fragments.update({fragment for clause in clauses for fragment in fragments_of(clause)})
    needed = shared_by(vocabulary.texts)
    repeated = Counter({phrase: times for phrase, times in fragments.items() if times >= needed})
    return _shortlist(repeated, vocabulary, FRAGMENT_PENALTY) | _shortlist(wholes, vocabulary, 0)


def _shortlist(phrases: Counter[Phrase], vocabulary: Vocabulary, penalty: float) -> dict[Phrase, float]:
    """Keep the phrases of shared words alone that cover the keywords best. Encoding them all would be slow."""
    keywords = [stem(word) for word in vocabulary.keywords]
    penalties, promise = {}, {}
    for phrase, times in phrases.items():
        gist = _gist(phrase)
        if gist.isdisjoint(keywords[:LEADING_KEYWORDS]) or not gist <= vocabulary.shared:
            continue
        if any(vocabulary.shares.get(word, 0) < COMMON_SHARE for word in gist & VERDICTS):
            continue
        if STILL_WORKS.search(" ".join(phrase)):
            continue
        rarity = math.fsum(max(0, 1 - vocabulary.shares.get(word, 0) / COMMON_SHARE) for word in gist)
        penalties[phrase] = penalty + LENGTH_PENALTY * len(phrase) + RARE_WORD_PENALTY * rarity
        coverage = sum(vocabulary.shares[word] for word in keywords if word in gist)
        promise[phrase] = coverage + math.log(times) / 10 - 4 * penalties[phrase]
    best = sorted(promise, key=lambda phrase: (-promise[phrase], phrase))[:SHORTLIST]
    leading = {word: KEYWORD_BONUS * vocabulary.shares[word] for word in keywords[:LEADING_KEYWORDS]}
    return {phrase: penalties[phrase] - math.fsum(leading.get(word, 0) for word in _gist(phrase)) for phrase in best}


def _ranked(candidates: dict[Phrase, float], number: int, similarities: Matrix) -> list[Phrase]:
    """`similarities` are those of each candidate to every cluster's centre."""
    phrases = list(candidates)
    scores = similarities[:, number] - np.array(list(candidates.values()))
    if similarities.shape[1] > 1:
        others = np.delete(similarities, number, axis=1)
        scores -= RIVAL_PENALTY * others.max(axis=1) + TOPIC_PENALTY * others.mean(axis=1)
    return [phrases[row] for row in np.argsort(-scores, kind="stable")]


def _name_without_phrase(vocabulary: Vocabulary, names: Sequence[str]) -> str:
    subjects = [word for word in vocabulary.keywords if vocabulary.shares[stem(word)] >= COMMON_SHARE]
    match subjects:
        case [first, second, third, *_]:
            plain = f"{first.capitalize()}, {second} and {third}"
        case [_, *_]:
            plain = f"Messages about {' and '.join(subjects)}"
        case _:
            plain = UNNAMED
    name, number = plain, 1
    while name in names:
        number += 1
        name = f"{plain} {number}"
    return name


def _as_written(phrase: Phrase, texts: Sequence[str]) -> str:
    """Spell each word as the customers mostly do inside a sentence, so that "Gmail" and "PIN" keep their capitals."""
    spellings = {word: Counter([word]) for word in phrase}
    for text in texts:
        for match in WORD.finditer(text[:OPENING_CHARS]):
            before = text[max(0, match.start() - 2) : match.start()]
            if match[0].lower() in spellings and before[:1].islower() and before[1:] == " ":
                spellings[match[0].lower()][match[0]] += 1
    words = [spellings[word].most_common(1)[0][0] for word in phrase]
    words = [APOSTROPHES.get(word, word) for word in words]
    words = [word.capitalize() if word.partition("'")[0] == "i" else word for word in words]
    if words[0].islower():
        words[0] = words[0].capitalize()
    return " ".join(words)
