from datetime import UTC, datetime, timedelta
from itertools import pairwise

import numpy as np
import pytest
from django.http import QueryDict
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from assist.filters import MessageFilter
from feedback.mirrors import UNDATED, time_of
from feedback.models import Source
from insights.explorer import exploration_of
from insights.movers import growth_score, needed_score
from insights.overview import overview_of
from insights.periods import MAX_STEPS, calendar_of
from insights.scope import scope_of
from insights.subtopic import profile_of
from insights.tally import Tally
from intents.models import Label
from tests.insights.company import add, days_ago, fill, subtopic


def tally(query="", **options):
    form = MessageFilter(QueryDict(query))
    assert form.is_valid(), form.errors
    return Tally(scope_of(form, **options))


def overview(query=""):
    return overview_of(tally(query))


def counts(figures):
    return {one["name"]: one["count"] for one in figures}


def test_the_overview_counts_the_period_and_the_one_before(voc):
    fill()

    found = overview("period=30d")

    assert (found["total"]["count"], found["total"]["before"]["count"]) == (35, 41)
    assert counts(found["topics"]) == {"billing & tax": 26, "delivery": 13}
    assert counts(found["intents"]) == {"seeking_help": 18, "pricing_query": 6, "feedback": 5, "buying_intent": 4}
    assert (found["total"]["negative"]["count"], found["total"]["negative"]["of"]) == (20, 33)
    assert [found[name]["count"] for name in ("leads", "other_languages", "undated")] == [6, 2, 3]
    assert counts(found["movers"]["rising"]) == {"Charged twice": 24}
    assert counts(found["movers"]["falling"]) == {"Late parcel": 4}


def test_messages_without_a_date_count_for_all_time_and_in_no_trend(voc):
    add(4, 2)
    add(3, None)

    total = overview("period=all")["total"]

    assert (total["count"], total["trend"]) == (7, [4])


def test_ratings_are_averaged_only_within_a_scale(voc):
    for name in ("store", "app"):
        Source.objects.create(name=name, rating_min=1, rating_max=5)
    add(1, 1, source="store", rating=5)
    add(1, 1, source="app", rating=2)
    add(2, 1, source="thumbs", rating=1)
    add(1, 1, source="marks", rating=80)
    for rating in (10, 9, 8, 7, 6):
        add(1, 1, source="store", channel="nps", rating=rating)

    ratings = {rating["name"]: rating["value"] for rating in overview()["total"]["ratings"]}

    assert ratings == {"Rating 1–5": 3.5, "Rating in thumbs": 1, "Rating in marks": 80, "NPS": 20}


def test_renamed_shipped_labels_still_give_leads_and_the_negative_share(voc):
    add(2, 1, "buying_intent", "negative")
    for name in ("buying_intent", "negative"):
        Label.objects.filter(name=name).update(name=f"our {name}")

    found = overview()

    assert (found["leads"]["count"], found["total"]["negative"]["share"]) == (2, 1)


@pytest.mark.parametrize(
    ("history", "days", "last_day"),
    [
        ([(150, 1)], 30, 0),
        ([(60, 1), (60, 50)], 91, 0),
        ([(150, 400)], 30, 400),
        ([(150, 400), (2, 0), (1, -500)], 30, 400),
    ],
    ids=["busy", "quiet", "last year's history", "with test posts and a date in the future"],
)
def test_the_default_period_suits_the_data(voc, history, days, last_day):
    for count, ago in [(1, 900), *history]:
        add(count, ago)

    period = tally().scope.period

    assert period.since == days_ago(last_day + days - 1)
    assert timezone.localdate(period.until) == days_ago(last_day).date()


@pytest.mark.parametrize(("dated", "undated"), [(5, 2), (120, 150)])
def test_few_or_mostly_undated_messages_are_all_shown_by_default(voc, dated, undated):
    add(dated, 700)
    add(undated, None)

    assert overview()["total"]["count"] == dated + undated


def test_a_period_is_not_compared_with_one_that_the_data_hardly_reaches(voc):
    add(2, 32, within=(late := subtopic("Late")))
    add(60, 5, within=late)

    assert overview("period=30d")["total"]["before"] is None


def test_an_unfinished_day_is_compared_with_the_same_hours(voc):
    add(1, 30)
    add(3, None, created_at=timezone.now() - timedelta(days=7, minutes=1))
    add(5, None, created_at=timezone.now() - timedelta(days=7, minutes=-1))

    assert overview("period=7d")["total"]["before"]["count"] == 3


def test_days_are_those_of_the_installs_time_zone(voc, settings):
    settings.TIME_ZONE = "America/New_York"  # Its clocks went forward on 8 March 2026.
    add(1, None, created_at=datetime(2026, 3, 8, 4, 59, 59, 999999, tzinfo=UTC))
    add(2, None, created_at=datetime(2026, 3, 9, 3, 59, tzinfo=UTC))
    add(4, None, created_at=datetime(2026, 3, 9, 4, 0, tzinfo=UTC))

    assert overview("since=2026-03-07&until=2026-03-09")["total"]["trend"] == [1, 2, 4]


@given(st.integers(-(10**9), 4 * 10**9), st.integers(0, 4 * 10**7) | st.integers(0, 10**10))
def test_a_charts_steps_cover_its_period_without_gap_or_overlap(start, seconds):
    since = datetime.fromtimestamp(start, UTC)
    until = since + timedelta(seconds=seconds)

    steps = calendar_of(since, until).periods

    assert (steps[0].since, steps[-1].until) == (since, until)
    assert all(later.since - earlier.until == timedelta(microseconds=1) for earlier, later in pairwise(steps))
    assert all(step.since <= step.until for step in steps)
    assert len(steps) <= MAX_STEPS


@pytest.mark.parametrize(
    "change",
    [(3, 1, 500, 500), (200, 100, 2000, 1000), (100, 100, 3000, 1000), (50, 0, 50, 0)],
    ids=["tiny counts", "everything doubled", "squeezed by another's spike", "nothing before"],
)
def test_what_is_no_news_is_no_mover(change):
    assert abs(growth_score(*change)) < needed_score(1)


@pytest.mark.parametrize("groups", [30, 1000])
def test_chance_seldom_makes_a_mover_however_many_sub_topics_there_are(groups):
    weeks = np.random.default_rng(0).poisson(20, size=(20, 2, groups)).tolist()

    false = 0
    for now, before in weeks:
        totals, needed = (sum(now), sum(before)), needed_score(groups)
        false += sum(growth_score(*pair, *totals) >= needed for pair in zip(now, before, strict=True))

    assert false / len(weeks) < 0.5


def test_a_sub_topic_that_turns_negative_is_a_mover(voc):
    app = subtopic("The app")
    add(20, 13, "neutral", within=app)
    add(20, 2, "negative", within=app)

    movers = overview("period=7d")["movers"]

    assert (counts(movers["more_negative"]), movers["rising"]) == ({"The app": 20}, [])


def test_the_explorer_accounts_for_every_message_of_a_topic(voc):
    fill()

    found = exploration_of(tally("period=30d"))

    assert [(b["topic"]["count"], counts(b["subtopics"]), b["unplaced"]["count"]) for b in found["branches"]] == [
        (26, {"Charged twice": 24}, 2),
        (13, {"Late parcel": 4}, 6),
    ]
    assert (found["without_topic"]["count"], counts(found["ignored"])) == (2, {"Thank-you notes": 3})


def test_a_sub_topic_has_its_articles_and_how_its_tickets_ended(voc):
    twice = fill()

    profile = profile_of(twice, tally("period=30d", subtopic=twice.pk))

    assert (profile["solved"]["share"], profile["resolution"]["median_hours"]) == (0.75, 5)
    assert [(a["title"], a["count"]) for a in profile["most_suggested"] + profile["most_used"]] == [
        ("Refunds", 7),
        ("Refunds", 3),
    ]


def test_the_outlook_follows_whole_days_and_needs_a_current_history(voc):
    steady = subtopic("Steady")
    for ago in range(1, 29):
        add(4, ago, within=steady)
        add(1, ago + 200, within=steady, source="archive")
    add(90, 0, within=steady)

    outlook = profile_of(steady, tally("source=shop", subtopic=steady.pk))["outlook"]

    assert outlook["expected"] == pytest.approx(4 * 14, rel=0.05)
    assert outlook["coming"][0]["day"] == timezone.localdate()
    assert profile_of(steady, tally("source=archive", subtopic=steady.pk))["outlook"] is None


@given(st.integers(1, 400), st.integers(0, 86_399), st.integers(0, 2**32))
def test_each_time_falls_in_the_step_that_holds_it(days, second, seed):
    since = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(seconds=second)
    calendar = calendar_of(since, since + timedelta(days=days))
    edges = np.array([time_of(start) for start in calendar.starts])
    scattered = np.random.default_rng(seed).integers(edges[0] - 10**12, edges[-1] + 10**12, 40_000)
    times = np.concatenate([edges, edges - 1, [UNDATED], scattered])

    assert (calendar.numbers(times) == np.searchsorted(edges, times, side="right")).all()


def test_a_short_history_that_has_ended_is_shown_from_its_first_day(voc):
    add(60, 400)
    add(60, 397)

    assert overview()["total"]["trend"] == [60, 0, 0, 60]
