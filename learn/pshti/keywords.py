"""The words that a cluster's messages share, and those that set it apart."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import lru_cache

from learn.pshti.words import CACHED_WORDS, content_words

KEYWORDS = 10
# A word counts once this many messages share it, which keeps people's names and typing errors out.
SHARED_BY = 3
SHARED_BY_IN_SMALL_CLUSTER = 2
SMALL_CLUSTER = 20
# Added to both shares before they are compared, so that a rare word cannot win on its ratio alone.
SMOOTHING = 0.02


@dataclass(frozen=True)
class Vocabulary:
    """One cluster's words. Shares are by stem, and count the messages that have the word in any form."""

    texts: Sequence[str]
    shares: dict[str, float]
    shares_elsewhere: dict[str, float]  # The mean of the other clusters.
    shared: Set[str]  # By several messages of this cluster or of the whole topic.
    keywords: list[str]


def shared_by(texts: Sequence[str]) -> int:
    return min(len(texts), SHARED_BY if len(texts) >= SMALL_CLUSTER else SHARED_BY_IN_SMALL_CLUSTER)


@lru_cache(maxsize=CACHED_WORDS)
def stem(word: str) -> str:
    for ending in ("'s", "ing", "ed", "s", "e"):
        if len(word) > len(ending) + 2:
            word = word.removesuffix(ending)
    return word


def vocabularies(samples: Sequence[Sequence[str]]) -> list[Vocabulary]:
    """Read each cluster's different texts. A keyword is common in its cluster and more so than in the others."""
    counted = [_count_stems(texts) for texts in samples]
    topic_counts: Counter[str] = Counter()
    topic_shares: dict[str, float] = defaultdict(float)
    for texts, (counts, _) in zip(samples, counted, strict=True):
        topic_counts.update(counts)
        for word, count in counts.items():
            topic_shares[word] += count / len(texts)

    result = []
    for texts, (counts, forms) in zip(samples, counted, strict=True):
        needed = shared_by(texts)
        shares = {word: count / len(texts) for word, count in counts.items() if count >= needed}
        shared = {word for word in counts if word in shares or topic_counts[word] >= SHARED_BY}
        elsewhere = {word: (topic_shares[word] - share) / max(1, len(samples) - 1) for word, share in shares.items()}
        scores = {
            forms[word]: share * math.log((share + SMOOTHING) / (elsewhere[word] + SMOOTHING))
            for word, share in shares.items()
        }
        keywords = sorted(scores, key=lambda word: (-scores[word], word))[:KEYWORDS]
        result.append(Vocabulary(texts, shares, elsewhere, shared, keywords))
    return result


def _count_stems(texts: Sequence[str]) -> tuple[Counter[str], dict[str, str]]:
    """How many texts have each stem, and its commonest form."""
    words = [sorted(set(content_words(text))) for text in texts]
    forms = Counter(word for own in words for word in own)
    stems = {word: stem(word) for word in forms}
    counts = Counter(shared for own in words for shared in {stems[word] for word in own})
    return counts, {stems[word]: word for word, _ in reversed(forms.most_common())}
