import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import nbinom

from learn.counts import forecast
from learn.counts.incidents import Incident, follow
from learn.counts.silence import missed_arrivals
from learn.counts.spread import chance_of_at_least, quantile
from learn.counts.surges import Sightings, Surge, days_known, find_surges

DAYS = 56
OFFICE_WEEK = np.array([1.4, 1.3, 1.3, 1.3, 1.3, 0.2, 0.2])


def sightings_of(daily, random):
    """From counts (series, days ago), with a writer for each message and its time of day left to chance."""
    series, days = np.divmod(np.repeat(np.arange(daily.size), daily.ravel()), daily.shape[1])
    messages = np.arange(len(series))
    return Sightings(messages, series, messages.copy(), days + random.random(len(series)))


def alarms(daily, seed=0):
    surges = find_surges(sightings_of(daily, np.random.default_rng(seed)), daily.shape[1])
    return {surge.series for surge in surges if surge.is_alarming}


def steady(*rates):
    return np.random.default_rng(1).poisson(np.outer(rates, np.ones(DAYS)))


@settings(max_examples=50)
@given(st.floats(0.01, 5000), st.floats(0.02, 5), st.integers(0, 200))
def test_the_distribution_agrees_with_scipy(mean, dispersion, count):
    theirs = nbinom(1 / dispersion, 1 / (1 + mean * dispersion))
    mean, dispersion = np.array([mean]), np.array([dispersion])

    assert chance_of_at_least(count, mean, dispersion)[0] == pytest.approx(theirs.sf(count - 1), rel=1e-6)
    assert quantile(0.95, mean, dispersion)[0] == theirs.ppf(0.95)


@settings(max_examples=100)
@given(st.lists(st.integers(0, 10**6) | st.just(0), max_size=130), st.integers(1, 30))
def test_any_history_gives_a_finite_range_around_the_forecast(counts, days):
    expected, low, high = forecast(np.array(counts), days)

    assert len(expected) == days
    assert np.isfinite(high).all()
    assert ((low >= 0) & (low <= expected) & (expected <= high)).all()


def test_the_forecast_starts_on_the_weekday_after_the_history():
    to_friday = np.resize(100 * OFFICE_WEEK, 8 * 7 + 5)

    assert forecast(to_friday, 3).expected == pytest.approx([20, 20, 140], rel=0.1)


def test_the_forecast_beats_last_week_and_its_range_holds_nine_days_in_ten():
    counts = np.random.default_rng(0).negative_binomial(10, 10 / (10 + np.resize(30 * OFFICE_WEEK, (200, 70))))
    expected, low, high = np.stack([forecast(row[:56]) for row in counts], axis=1)
    coming = counts[:, 56:]

    assert abs(expected - coming).mean() < 0.85 * abs(np.tile(counts[:, 49:56], 2) - coming).mean()
    assert 0.87 < ((low <= coming) & (coming <= high)).mean() < 0.96


def test_days_before_the_first_message_do_not_lower_the_forecast():
    assert forecast(np.array([0] * 80 + [10] * 10)).expected == pytest.approx(10)


def test_fifteen_writers_are_a_surge_in_a_quiet_series_and_not_in_a_busy_one():
    daily = steady(0.3, 100, 5, 5)
    daily[:2, 0] += 15

    assert alarms(daily) == {0}


def test_a_day_that_is_busy_in_every_series_is_no_surge():
    daily = steady(2, 5, 10, 20, 40)
    daily[:, 0] = [10, 25, 50, 100, 200]

    assert alarms(daily) == set()


def test_one_flood_does_not_hide_another_incident():
    daily = steady(2, 1, 10, 10, 10)
    daily[:2, 0] = [2000, 16]

    assert alarms(daily) == {0, 1}


def test_an_earlier_flood_does_not_hide_the_next_incident():
    daily = steady(1, 10, 10)
    daily[0, [0, 10]] = [16, 500]

    assert alarms(daily) == {0}


def test_a_series_may_have_a_busy_weekday_of_its_own():
    daily = steady(1, 10, 10)
    daily[0, ::7] = 30
    on_another_weekday = steady(1, 10, 10)
    on_another_weekday[0, [0, *range(3, DAYS, 7)]] = 30

    assert alarms(daily) == set()
    assert alarms(on_another_weekday) == {0}


def test_a_series_that_always_swings_needs_more_to_be_a_surge():
    daily = steady(20, 20, 100)
    daily[1] = np.random.default_rng(0).negative_binomial(2, 2 / 22, DAYS)
    daily[:2, 0] = 75

    assert alarms(daily) == {0}


def test_a_slow_rise_is_found_over_three_days():
    daily = steady(0.3, 10, 10)
    daily[0, 0] = 5
    assert alarms(daily) == set()

    daily[0, :3] = 5
    assert alarms(daily) == {0}


def test_a_sudden_burst_in_a_busy_series_is_found_before_it_shows_in_the_day():
    usual = sightings_of(steady(200, 200), np.random.default_rng(0))
    extra = len(usual.messages) + np.arange(80)
    burst = Sightings(extra, np.zeros_like(extra), extra, np.full(80, 0.02))

    (surge,) = find_surges(Sightings(*map(np.append, usual, burst)), DAYS)

    assert (surge.series, surge.span, surge.is_alarming) == (0, 1 / 8, True)


def test_hundreds_of_ordinary_series_seldom_raise_an_alarm():
    random = np.random.default_rng(0)
    means = np.outer(random.lognormal(-0.5, 1.2, 300), np.resize(OFFICE_WEEK, DAYS + 60))
    daily = random.negative_binomial(20, 20 / (20 + means))

    assert sum(len(alarms(daily[:, day : day + DAYS], day)) for day in range(60)) <= 2


def test_a_trial_message_is_not_the_start_of_a_source():
    assert days_known(np.array([40.0, 0.5])) == 0
    assert days_known(np.array([40.0, *np.arange(0, 4, 0.1)])) < 7
    assert days_known(np.arange(0, 20.5, 0.1)) == 20


def surge(series, messages, *, is_alarming=True):
    return Surge(series, frozenset(messages), 1.0, 0.5, is_alarming)


def test_messages_that_surge_in_two_series_are_one_incident():
    new = follow([], [surge(1, range(10)), surge(2, range(2, 11)), surge(3, range(20, 30))])

    assert [incident.series for incident in new] == [1, 3]


def test_it_takes_an_alarm_to_reopen_an_incident_and_less_to_keep_it_open():
    lasting, ended = Incident(1, {1}, is_open=True), Incident(2, {2}, is_open=False)

    assert follow([lasting, ended], [surge(n, [n], is_alarming=False) for n in (1, 2, 3)]) == []
    assert (lasting.is_open, ended.is_open) == (True, False)


def office_arrivals(now):
    """Ages at `now`, in days from a Monday's midnight, of a source that sends from nine to five on weekdays."""
    days = np.array([day for day in range(-DAYS, 7) if day % 7 < 5])
    times = (days[:, None] + np.random.default_rng(0).uniform(9 / 24, 17 / 24, (len(days), 40))).ravel()
    return now - times[times < now]


def test_nights_and_weekends_are_no_silence():
    assert [now for now in np.arange(0, 7, 1 / 24) if missed_arrivals(office_arrivals(now))] == []


def test_a_working_day_without_a_message_is_a_silence():
    ages = office_arrivals(1.75)

    assert missed_arrivals(ages[ages > 0.75]) == pytest.approx(40, abs=2)


def test_a_nightly_batch_that_is_late_is_no_silence():
    assert missed_arrivals(np.repeat(np.arange(DAYS) + 1.3, 500)) is None
