"""Which of a run's clusters are the sub-topics of the run before."""

from collections import Counter
from dataclasses import dataclass

from learn.arrays import Indices
from learn.pshti import UNASSIGNED

# A cluster takes over an id if they share most of one's messages and at least this share of the other's.
MIN_MINOR_SHARE = 0.1


@dataclass(frozen=True)
class Lineage:
    """A cluster in neither `continues` nor `split_from` is new. An earlier id continues, merges or retires."""

    continues: dict[int, int]  # Cluster number to earlier id.
    split_from: dict[int, int]  # Cluster number to earlier id.
    merged_into: dict[int, int]  # Earlier id to cluster number.
    retired: list[int]  # Earlier ids.


def match_clusters(previous: Indices, clusters: Indices) -> Lineage:
    """Compare each message's earlier sub-topic id with its cluster number. Both are -1 for none."""
    earlier_sizes = Counter(previous[previous != UNASSIGNED].tolist())
    # Messages that had no sub-topic say nothing about descent, so a sub-topic may grow a lot and still continue.
    inherited_sizes = Counter(clusters[previous != UNASSIGNED].tolist())
    cluster_sizes = Counter(clusters.tolist())
    in_both = (previous != UNASSIGNED) & (clusters != UNASSIGNED)
    overlaps = Counter(zip(previous[in_both].tolist(), clusters[in_both].tolist(), strict=True))
    largest_first = sorted(overlaps.items(), key=lambda overlap: (-overlap[1], overlap[0]))

    continues: dict[int, int] = {}
    continued: set[int] = set()
    for (earlier, cluster), shared in largest_first:
        minor, major = sorted([shared / earlier_sizes[earlier], shared / inherited_sizes[cluster]])
        if cluster not in continues and earlier not in continued and major >= 0.5 and minor >= MIN_MINOR_SHARE:
            continues[cluster] = earlier
            continued.add(earlier)

    split_from: dict[int, int] = {}
    merged_into: dict[int, int] = {}
    for (earlier, cluster), shared in largest_first:
        if cluster not in continues and shared > cluster_sizes[cluster] / 2:
            split_from[cluster] = earlier
        if earlier not in continued and shared > earlier_sizes[earlier] / 2:
            merged_into[earlier] = cluster
    retired = sorted(earlier_sizes.keys() - continued - merged_into.keys())
    return Lineage(continues, split_from, merged_into, retired)
