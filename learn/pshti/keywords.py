"""The words that a cluster's messages share, and those that set it apart."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from learn.pshti.words import content_words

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
    shares_elsewhere: dict[str, float]  # The mean of the other clusters, for every word that some cluster shares.
    keywords: list[str]


def shared_by(texts: Sequence[str]) -> int:
    return min(len(texts), SHARED_BY if len(texts) >= SMALL_CLUSTER else SHARED_BY_IN_SMALL_CLUSTER)


def stem(word: str) -> str:
    for ending in ("'s", "ing", "ed", "s", "e"):
        if len(word) > len(ending) + 2:
            word = word.removesuffix(ending)
    return word


def vocabularies(samples: Sequence[Sequence[str]]) -> list[Vocabulary]:
    """Read each cluster's different texts. A keyword is common in its cluster and more so than in the others."""
    counted = [_shared_words(texts) for texts in samples]
    totals: dict[str, float] = defaultdict(float)
    for shares, _ in counted:
        for word, share in shares.items():
            totals[word] += share

    result = []
    for texts, (shares, forms) in zip(samples, counted, strict=True):
        elsewhere = {word: (total - shares.get(word, 0)) / max(1, len(samples) - 1) for word, total in totals.items()}
        scores = {
            forms[word]: share * math.log((share + SMOOTHING) / (elsewhere[word] + SMOOTHING))
            for word, share in shares.items()
        }
        keywords = sorted(scores, key=lambda word: (-scores[word], word))[:KEYWORDS]
        result.append(Vocabulary(texts, shares, elsewhere, keywords))
    return result


def _shared_words(texts: Sequence[str]) -> tuple[dict[str, float], dict[str, str]]:
    """Each shared stem's share of the texts, and its commonest form."""
    words = [sorted(set(content_words(text))) for text in texts]
    forms = Counter(word for own in words for word in own)
    stems = {word: stem(word) for word in forms}
    counts = Counter(shared for own in words for shared in {stems[word] for word in own})
    needed = shared_by(texts)
    shares = {word: count / len(texts) for word, count in counts.items() if count >= needed}
    return shares, {stems[word]: word for word, _ in reversed(forms.most_common())}
