"""Clustering and naming, with the real encoder, on model-written messages about five subjects."""

import subprocess
import sys
from functools import cache
from itertools import product

import numpy as np
import pytest

from learn.encoder import load_encoder
from learn.pshti import clustering
from learn.pshti.assignment import nearest_cluster
from learn.pshti.clustering import find_clusters, find_emerging
from learn.pshti.identity import match_clusters
from learn.pshti.mapping import best_issue, candidate_issues, issue_of_cluster
from learn.pshti.naming import describe

SUBJECTS = {
    "password": [
        "I forgot my password",
        "How do I reset my password?",
        "The password reset link has expired",
        "My password is rejected when I sign in",
        "Cannot log in with my new password",
        "Where do I change my password?",
        "Locked out after typing the wrong password",
        "I need a new password for my account",
        "The password reset email never came",
        "Lost my password and cannot sign in",
        "Your site says my password is incorrect",
        "Please reset the password on my login",
    ],
    "parcel": [
        "My parcel has not arrived",
        "Where is my parcel?",
        "The parcel is a week late",
        "Tracking shows my parcel stuck at the depot",
        "Still waiting for the parcel to be delivered",
        "The courier lost my parcel",
        "When will my parcel be delivered?",
        "Delivery of my parcel is delayed again",
        "No sign of the parcel you shipped",
        "Parcel marked delivered but it is not here",
        "Can you track my parcel?",
        "My parcel missed its delivery date",
    ],
    "battery": [
        "The battery drains in an hour",
        "My battery will not charge",
        "Battery life is very short",
        "The battery dies overnight",
        "Why does the battery run out so fast?",
        "The battery stops charging at half",
        "Battery does not hold its charge",
        "Charging the battery takes all day",
        "The battery is flat after one use",
        "My battery loses charge when idle",
        "Fully charged battery shows empty",
        "The battery gets hot while charging",
    ],
    "invoice": [
        "Please send me an invoice",
        "I need a copy of my invoice",
        "Where can I download the invoice?",
        "The invoice has no VAT number",
        "Can you put my company on the invoice?",
        "Last month's invoice is missing",
        "My accountant needs the invoice as a PDF",
        "The invoice shows the wrong billing name",
        "How do I get a VAT invoice?",
        "Resend the invoice for March",
        "I never received an invoice",
        "Could I have a corrected invoice?",
    ],
}
NEW_SUBJECT = [
    "There is mould in the coffee beans",
    "My coffee beans smell mouldy",
    "Found mould inside the bag of coffee",
    "The coffee tastes of mould",
    "White mould is growing on the beans",
    "Is mouldy coffee safe to drink?",
    "Two bags of coffee had mould in them",
    "These coffee beans are damp and mouldy",
]
TEXTS = [text for texts in SUBJECTS.values() for text in texts]
TRUTH = np.repeat(np.arange(len(SUBJECTS)), 12)


@cache
def encoder():
    return load_encoder()


def encode(texts):
    return encoder().encode(texts)


def cluster(texts, **options):
    return find_clusters(texts, encode(texts), **options)


def described(texts, clusters):
    return describe(texts, encode(texts), np.asarray(clusters), encode)


def same_groups(first, second):
    return np.array_equal(first[:, None] == first, second[:, None] == second)


def test_the_default_finds_the_subjects_without_being_told_how_many():
    assert same_groups(cluster(TEXTS), TRUTH)


def test_the_order_of_messages_changes_nothing():
    assert np.array_equal(cluster(TEXTS[::-1])[::-1], cluster(TEXTS))


def test_a_small_topic_on_one_subject_has_one_subtopic():
    assert set(cluster(SUBJECTS["password"])) == {0}


def test_messages_beyond_the_sample_join_their_subject(monkeypatch):
    monkeypatch.setattr(clustering, "MAX_SAMPLE", 36)

    assert same_groups(cluster(TEXTS), TRUTH)


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("count", [0, 1, 2])
def test_a_topic_with_hardly_any_messages_is_no_error(preset, count):
    texts, vectors = TEXTS[:count], encode(TEXTS)[:count]

    clusters = find_clusters(texts, vectors, preset=preset)

    assert len(clusters) == count
    assert all(description.phrase for description in describe(texts, vectors, clusters, encode))


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_filler_makes_no_subtopic_and_no_blank_name(preset):
    texts = TEXTS + ["ok", "the", "...", "Thank you!", "n/a"] * 10

    clusters = cluster(texts, preset=preset)

    assert set(clusters[len(TEXTS) :]) == {-1}
    assert np.array_equal(clusters[: len(TEXTS)], cluster(TEXTS, preset=preset))
    assert all(len(description.phrase.split()) >= 2 for description in described(texts, clusters))


def test_copies_of_one_text_change_neither_clusters_nor_descriptions():
    texts = TEXTS + [TEXTS[4]] * 200

    clusters = cluster(texts)

    assert np.array_equal(clusters[: len(TEXTS)], cluster(TEXTS))
    assert set(clusters[len(TEXTS) :]) == {clusters[4]}
    for crowded, plain in zip(described(texts, clusters), described(TEXTS, cluster(TEXTS)), strict=True):
        assert (crowded.phrase, crowded.keywords, crowded.typical) == (plain.phrase, plain.keywords, plain.typical)
        assert crowded.centre == pytest.approx(plain.centre, abs=1e-3)


def test_a_stray_fits_no_subtopic_until_many_customers_write_it():
    stray = "Giraffes roam the savannah"

    assert cluster([*TEXTS, stray])[-1] == -1
    clusters = cluster(TEXTS + [stray] * 40)
    assert same_groups(clusters, np.concatenate([TRUTH, [4] * 40]))
    assert clusters.min() == 0


def test_five_more_messages_leave_ids_and_members_as_they_were():
    held_back = [0, 1, 12, 24, 36]
    first = [text for row, text in enumerate(TEXTS) if row not in held_back]
    ids = cluster(first) + 100
    assert same_groups(cluster(first, previous=ids), ids)

    previous = np.concatenate([ids, [-1] * 5])
    clusters = cluster(first + [TEXTS[row] for row in held_back], previous=previous)
    lineage = match_clusters(previous, clusters)

    assert [lineage.continues[number] for number in clusters[: len(first)]] == ids.tolist()
    assert set(clusters) == lineage.continues.keys()
    assert (lineage.split_from, lineage.merged_into, lineage.retired) == ({}, {}, [])


def test_a_new_subject_becomes_a_subtopic_beside_the_earlier_ones():
    clusters = cluster(TEXTS + NEW_SUBJECT, previous=np.concatenate([TRUTH, [-1] * 8]))

    assert same_groups(clusters, np.concatenate([TRUTH, [4] * 8]))


def test_an_earlier_subtopic_that_holds_two_subjects_is_split():
    assert same_groups(cluster(TEXTS, previous=np.minimum(TRUTH, 2)), TRUTH)


def test_the_paper_preset_makes_two_clusters_up_to_500_messages_and_eight_above():
    many = [f"{text} (order {number})" for text, number in product(TEXTS, range(11))]

    assert set(cluster(many[:500], preset="paper")) == {0, 1}
    assert set(cluster(many[:501], preset="paper")) == set(range(8))


def test_the_paper_preset_keeps_subjects_apart_and_repeats_itself():
    clusters = cluster(TEXTS[:24], preset="paper")

    assert same_groups(clusters, TRUTH[:24])
    assert np.array_equal(cluster(TEXTS[:24], preset="paper"), clusters)


def test_a_description_has_the_subject_in_the_customers_words():
    for number, (subject, description) in enumerate(zip(SUBJECTS, described(TEXTS, TRUTH), strict=True)):
        assert description.keywords[0] == subject
        assert subject in description.phrase.lower()
        assert 2 <= len(description.phrase.split()) <= 8
        assert any(description.phrase.lower() in text.lower() for text in SUBJECTS[subject])
        assert TRUTH[description.typical].tolist() == [number] * 3


def test_names_of_people_numbers_and_filler_stay_out_of_keywords_and_names():
    people = ["Ingrid", "Tomasz", "Priya", "Kwame", "Lucia"]
    texts = [f"Hello, thanks. Refund {person} please. Order 48213 needs a refund" for person in people]

    [description] = described(texts, [0] * 5)

    assert sorted(description.keywords) == ["order", "refund"]
    assert not any(word in description.phrase.lower() for word in [*map(str.lower, people), "48213"])


def test_clusters_with_the_same_words_or_none_still_get_different_names():
    texts = ["Reset my password"] * 3 + ["12", "34", "56"]

    names = [description.phrase for description in described(texts, range(6))]

    assert len(set(names)) == 6
    assert all(names)


def test_an_arrival_joins_its_subject_and_a_new_subject_waits():
    descriptions = described(TEXTS, TRUTH)
    centres = np.array([description.centre for description in descriptions])
    floors = np.array([description.floor for description in descriptions])
    arrivals = ["I can't remember my password", "My package is late", "Battery goes flat", *NEW_SUBJECT]

    clusters, _ = nearest_cluster(encode(arrivals), centres, floors)

    assert clusters.tolist() == [0, 1, 2] + [-1] * 8


def test_a_new_subject_emerges_among_ordinary_messages():
    earlier = [f"{opening} {text}" for opening, text in product(["Hello.", "Hi there,", "Urgent:", "Help!"], TEXTS)]
    centres = np.array([description.centre for description in described(TEXTS, TRUTH)])

    groups = find_emerging(encode(NEW_SUBJECT + TEXTS[::4]), centres, encode(earlier))

    assert groups.tolist() == [0] * 8 + [-1] * 12


def test_a_message_maps_to_the_closest_candidate_issue_or_to_none():
    titles = encode(["Track a parcel", "Reset your password", "Recipes for summer"])

    candidates = candidate_issues(encode(["password reset forgot login"])[0], titles)
    issues, confidence = best_issue(encode(["How do I reset my password?", "Where is my parcel?"]), titles, candidates)

    assert candidates.tolist() == [1]
    assert issues.tolist() == [1, -1]
    assert confidence[0] >= 0.6 > confidence[1]


def test_a_title_names_a_cluster_only_if_it_describes_most_of_it():
    members, [keywords] = encode(SUBJECTS["password"]), encode(["password reset forgot login"])
    titles = encode(["Password rules for administrators", "Reset your password"])

    assert issue_of_cluster(members, keywords, titles) == 1
    assert issue_of_cluster(members, keywords, titles[:1]) is None
    assert issue_of_cluster(encode(TEXTS), keywords, titles) is None
    assert issue_of_cluster(members, keywords, titles[:0]) is None


def test_serving_a_message_loads_no_heavy_library():
    code = "import sys, learn.pshti.assignment, learn.pshti.mapping; print(*sys.modules)"

    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()

    assert "learn.pshti.mapping" in loaded
    assert {"scipy", "sklearn", "gensim", "torch"}.isdisjoint(loaded)
