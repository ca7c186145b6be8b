from dataclasses import asdict
from itertools import combinations, permutations
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from learn.agreement import NO_VARIETY, NOTHING_SHARED, Answer, measure_agreement

cells = st.tuples(st.integers(0, 6), st.sampled_from(["ana", "ben", "cy", "dee"]))
sheets = st.dictionaries(cells, st.frozensets(st.sampled_from("abc"), max_size=2), min_size=4)


def measure(sheet):
    return measure_agreement([Answer(item, rater, frozenset(labels)) for (item, rater), labels in sheet.items()])


def alpha_by_definition(sheet):
    units = [[value for (item, _), value in sheet.items() if item == unit] for unit in {item for item, _ in sheet}]
    units = [unit for unit in units if len(unit) > 1]
    values = [value for unit in units for value in unit]
    if len(set(values)) < 2:
        return None
    observed = sum((a != b) / (len(unit) - 1) for unit in units for a, b in permutations(unit, 2))
    return 1 - observed / len(values) / mean(int(a != b) for a, b in permutations(values, 2))


def test_kappa_of_a_small_table_is_as_worked_out_on_paper():
    # They agree on 35 of 50, where chance gives (25 * 30 + 25 * 20) / 2500 = a half.
    answers = ["yy"] * 20 + ["yn"] * 5 + ["ny"] * 10 + ["nn"] * 15
    figures = measure({(item, rater): both[int(rater)] for item, both in enumerate(answers) for rater in "01"})

    assert (figures.observed, figures.kappa) == pytest.approx((0.7, 0.4))


@settings(max_examples=40)
@given(sheets)
def test_each_pair_has_scikit_learns_kappa_and_the_means_follow(sheet):
    expected = {}
    for pair in combinations(sorted({rater for _, rater in sheet}), 2):
        shared = [item for item in range(7) if all((item, rater) in sheet for rater in pair)]
        first, second = (["".join(sorted(sheet[item, rater])) for item in shared] for rater in pair)
        if shared:
            expected[pair] = cohen_kappa_score(first, second) if len({*first, *second}) > 1 else None

    def mean_kappa(rater=None):
        defined = [kappa for pair, kappa in expected.items() if kappa is not None and rater in (None, *pair)]
        return pytest.approx(mean(defined)) if defined else None

    figures = measure(sheet)
    assert {(pair.first, pair.second): pair.kappa for pair in figures.pairs} == pytest.approx(expected)
    assert figures.kappa == mean_kappa()
    assert [own.kappa for own in figures.raters] == [mean_kappa(own.rater) for own in figures.raters]


@settings(max_examples=40)
@given(sheets)
def test_alpha_follows_its_definition_with_and_without_each_rater(sheet):
    figures = measure(sheet)

    assert figures.alpha == pytest.approx(alpha_by_definition(sheet))
    for own in figures.raters:
        others = {cell: labels for cell, labels in sheet.items() if cell[1] != own.rater}
        assert own.alpha == pytest.approx(alpha_by_definition(others))


@settings(max_examples=30)
@given(sheets)
def test_a_labels_figures_are_those_of_asking_only_whether_it_applies(sheet):
    for own in measure(sheet).labels:
        alone = measure({cell: labels & {own.label} for cell, labels in sheet.items()})
        assert (own.observed, own.kappa, own.alpha) == pytest.approx((alone.observed, alone.kappa, alone.alpha))


@settings(max_examples=30)
@given(sheets)
def test_a_figure_has_a_reason_just_when_it_is_undefined(sheet):
    figures = asdict(measure(sheet))

    for part in (figures, *figures["pairs"], *figures["raters"], *figures["labels"]):
        for name in {"kappa", "alpha"} & part.keys():
            assert (part[name] is None) == bool(part[f"{name}_reason"])
            assert part[name] is None or -1 <= part[name] <= 1


def test_agreement_on_one_label_alone_says_nothing_beyond_chance():
    figures = measure({(item, rater): ["billing"] for item in range(5) for rater in ("ana", "ben")})

    assert (figures.observed, figures.kappa, figures.alpha) == (1, None, None)
    assert figures.kappa_reason == figures.alpha_reason == NO_VARIETY


def test_raters_who_share_no_item_have_no_figures():
    figures = measure({(1, "ana"): "a", (2, "ben"): "b"})

    assert (figures.observed, figures.kappa_reason, figures.pairs) == (None, NOTHING_SHARED, [])
