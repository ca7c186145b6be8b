"""Identity, steadiness and emerging groups, on made-up vectors."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from learn.arrays import unit
from learn.pshti.clustering import find_clusters, find_emerging
from learn.pshti.identity import Lineage, match_clusters
from learn.pshti.naming import describe

DIMENSIONS = 64
SUBJECTS = unit(np.random.default_rng(0).standard_normal((8, DIMENSIONS)))


def around(subjects, seed=1):
    noise = np.random.default_rng(seed).standard_normal((len(subjects), DIMENSIONS))
    return unit(SUBJECTS[subjects] + 0.1 * noise)


def texts_for(vectors):
    return [f"message {row}" for row in range(len(vectors))]


def lineage(*runs):
    """Each run is an earlier id, a cluster number and how many messages have both."""
    previous, clusters, counts = np.array(runs).T
    return match_clusters(np.repeat(previous, counts), np.repeat(clusters, counts))


def test_a_subtopic_continues_however_much_it_has_grown():
    assert lineage((7, 1, 5), (-1, 1, 500), (9, 0, 20), (9, 1, 1)) == Lineage({1: 7, 0: 9}, {}, {}, [])


def test_the_larger_part_of_a_split_keeps_the_id():
    assert lineage((7, 0, 10), (7, 1, 20)) == Lineage({1: 7}, {0: 7}, {}, [])


def test_the_larger_part_of_a_merge_keeps_the_id():
    assert lineage((7, 0, 10), (8, 0, 20)) == Lineage({0: 8}, {}, {7: 0}, [])


def test_a_scattered_subtopic_retires_and_a_cluster_of_new_messages_has_no_past():
    result = lineage((1, 0, 20), (2, 1, 20), (3, 0, 2), (3, 1, 2), (3, -1, 2), (-1, 2, 10))

    assert result == Lineage({0: 1, 1: 2}, {}, {}, [3])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(-1, 4), st.integers(1, 30)), min_size=1))
def test_every_earlier_id_has_exactly_one_fate(runs):
    result = lineage(*runs)

    fates = [*result.continues.values(), *result.merged_into, *result.retired]
    assert sorted(fates) == sorted({earlier for earlier, _, _ in runs} - {-1})
    assert result.continues.keys().isdisjoint(result.split_from)


def test_two_earlier_subtopics_on_one_subject_merge():
    subjects = np.repeat(np.arange(4), 60)
    previous = np.concatenate([[9] * 25, subjects[25:]])

    clusters = find_clusters(texts_for(subjects), around(subjects), previous=previous)

    assert match_clusters(previous, clusters).merged_into == {9: clusters[30]}


def test_a_small_emerged_subtopic_outlives_a_run_that_would_not_have_found_it():
    subjects = np.repeat(np.arange(4), 200)
    vectors = around(subjects)
    vectors[:6] = unit(vectors[:6] + SUBJECTS[7])
    previous = np.concatenate([[9] * 6, subjects[6:]])

    fresh = find_clusters(texts_for(vectors), vectors)
    steady = find_clusters(texts_for(vectors), vectors, previous=previous)

    assert np.count_nonzero(fresh == fresh[0]) > 100
    assert np.flatnonzero(steady == steady[0]).tolist() == list(range(6))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.text(max_size=60), st.integers(0, 7), st.integers(-1, 3)), min_size=1, max_size=40))
def test_any_texts_and_repeated_vectors_give_numbered_named_clusters(messages):
    texts, subjects, previous = map(list, zip(*messages, strict=True))
    vectors = SUBJECTS[subjects]

    with np.errstate(all="raise", under="ignore"):
        clusters = find_clusters(texts, vectors, previous=np.array(previous))
        descriptions = describe(texts, vectors, clusters, lambda phrases: around([0] * len(phrases)))

    assert set(clusters) - {-1} == set(range(len(descriptions)))
    assert len({description.phrase for description in descriptions} - {""}) == len(descriptions)


EARLIER = around(np.arange(1000) % 6, seed=2)


def test_ordinary_days_make_no_group_although_their_subjects_are_tight():
    for day in range(20):
        assert set(find_emerging(around(np.arange(60) % 6, seed=10 + day), SUBJECTS[:0], EARLIER)) == {-1}


def test_two_new_subjects_make_two_groups():
    groups = find_emerging(around([6] * 12 + [7] * 7 + [0, 1, 2, 3, 4, 5] * 5), SUBJECTS[:6], EARLIER)

    assert groups.tolist() == [0] * 12 + [1] * 7 + [-1] * 30


def test_a_rush_on_a_known_subtopic_is_no_new_group():
    recent = around([6] * 12 + [0, 1, 2, 3, 4, 5] * 5)

    assert set(find_emerging(recent, SUBJECTS[:7], EARLIER)) == {-1}


def test_copies_of_one_message_are_no_new_group():
    recent = np.vstack([np.repeat(around([7]), 50, axis=0), around([0, 1, 2, 3, 4, 5] * 5)])

    assert set(find_emerging(recent, SUBJECTS[:6], EARLIER)) == {-1}


def test_nothing_emerges_without_earlier_messages_to_compare_with():
    assert set(find_emerging(around([7] * 20), SUBJECTS[:6], EARLIER[:0])) == {-1}
