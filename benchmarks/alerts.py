"""Alerts and the forecast on a year of Thunderbird's questions: false alerts, planted incidents and real ones.

The year is replayed without the database, by `benchmarks.alerts_replay`. Settings were chosen on 2024.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.alerts_replay import Questions, Raised, Replay
from benchmarks.common import cleaned_texts, options, print_header, print_row, read_rows, vectors_of
from learn.arrays import Indices
from learn.counts import forecast
from learn.counts.spread import WEEK, Numbers

# A planted incident is made of questions from other years whose subject line has one of these words. The first half of
# a year's words are new subjects, taken out of its ordinary questions; the rest are left in, as quiet ones.
WORDS = {
    2024: "print donat icloud compact rss bitdefender toolbar duplicate "
    "certificate oauth reminder spell draft comcast tags archive",
    2025: "caldav android mbox spectrum shortcut exchange backup column "
    "pdf aol tasks dark ubuntu notification forward thread",
}
# Other incidents share only the article that answered them. One that is linked more often than this answers anything.
MAX_LINKS = 60
INCIDENT_SIZE = 15
LOOKS_PER_DAY = 288
HISTORY_BEFORE_DAYS = 90
FORECAST_DAYS = 14


class Subject(NamedTuple):
    kind: str
    name: str
    rows: Indices


class Year(NamedTuple):
    questions: Questions
    rows: Indices  # The ordinary questions, from a while before the year.
    times: Numbers
    days: range
    by_word: list[Subject]
    by_article: list[Subject]


def load_year(data: Path, year: int) -> Year:
    rows = read_rows(data / "sumo_thunderbird/questions_en.csv.gz")
    texts = cleaned_texts(rows)
    questions = Questions(texts, vectors_of(texts))
    times = np.array([row["created_at"].removesuffix("Z") for row in rows], dtype="datetime64[s]").astype(float) / 86400
    first, last = (int(np.datetime64(f"{number}-01-01").astype(int)) for number in (year, year + 1))
    replayed = (times >= first - HISTORY_BEFORE_DAYS) & (times < last)
    ordinary = replayed.copy()
    words, subjects = WORDS[year].split(), []
    for number, word in enumerate(words):
        pattern = re.compile(rf"\b{word}", re.I)
        is_new = number < len(words) / 2
        if is_new:
            ordinary &= np.array([not pattern.search(text) for text in questions.texts])
        related = np.array([bool(pattern.search(row["subject"])) for row in rows])
        subjects.append(Subject("new" if is_new else "quiet", word, np.flatnonzero(related & ~replayed)))
    plentiful = [subject for subject in subjects if len(subject.rows) >= INCIDENT_SIZE]
    by_article = list(article_subjects(data, {rows[row]["id"]: row for row in np.flatnonzero(~replayed).tolist()}))
    return Year(questions, np.flatnonzero(ordinary), times[ordinary], range(first, last), plentiful, by_article)


def article_subjects(data: Path, spare_rows: dict[str, int]) -> Iterator[Subject]:
    answered = defaultdict(list)
    for pair in read_rows(data / "sumo_thunderbird/question_article_pairs.csv"):
        for article in pair["article_ids"].split("|"):
            answered[article].append(pair["id"])
    for article, ids in sorted(answered.items()):
        rows = [spare_rows[question] for question in ids if question in spare_rows]
        if len(rows) >= INCIDENT_SIZE and len(ids) <= MAX_LINKS:
            yield Subject("same article", article, np.array(rows))


def mornings(year: Year, cluster_every: int, raised: list[Raised]) -> Iterator[tuple[int, Replay]]:
    """Replay the year, adding its alerts to `raised`, and pause at the start of each day."""
    replay = Replay(year.questions)
    before = year.times < year.days[0]
    replay.receive(year.rows[before], year.times[before])
    for day in year.days:
        if (day - year.days[0]) % cluster_every == 0:
            replay.cluster()
        yield day, replay
        raised += play(replay, *questions_on(year, day))


def questions_on(year: Year, day: int) -> tuple[Indices, Numbers]:
    today = year.times // 1 == day
    return year.rows[today], year.times[today]


def play(replay: Replay, rows: Indices, times: Numbers) -> Iterator[Raised]:
    """Look at the end of each five minutes in which something arrived."""
    looks = np.ceil(times * LOOKS_PER_DAY) / LOOKS_PER_DAY
    for now in np.unique(looks).tolist():
        replay.receive(rows[looks == now], times[looks == now])
        replay.propose(now)
        yield from replay.look(now)


def planted_until_alert(replay: Replay, year: Year, day: int, subject: Subject) -> int | None:
    """How many planted messages had come when an alert was raised whose excess they mostly explain."""
    random = np.random.default_rng(day)
    planted = random.choice(subject.rows, INCIDENT_SIZE, replace=False)
    planted_times = day + random.random(INCIDENT_SIZE)
    rows, times = questions_on(year, day)
    rows, times = np.append(rows, planted), np.append(times, planted_times)
    order = np.argsort(times)
    for alert in play(replay.branch(), rows[order], times[order]):
        surge = alert.surge
        if len(surge.messages & set(planted.tolist())) > (len(surge.messages) - surge.expected) / 2:
            return int(np.sum(planted_times <= alert.time))
    return None


def shuffled(year: Year, cluster_every: int) -> None:
    """Each question takes another's date, so the volume is as it was and no subject has a day of its own."""
    raised: list[Raised] = []
    for _ in mornings(year._replace(rows=np.random.default_rng(0).permutation(year.rows)), cluster_every, raised):
        pass
    print_header("dates", "alerts", "a month")
    print_row("shuffled", len(raised), len(raised) / 12)


def true_order(year: Year, cluster_every: int) -> None:
    raised: list[Raised] = []
    outcomes = defaultdict(list)
    for day, replay in mornings(year, cluster_every, raised):
        subjects = year.by_article if day % 2 else year.by_word
        subject = subjects[day // 2 % len(subjects)]
        outcome = planted_until_alert(replay, year, day, subject)
        for name in (f"{subject.kind}, all", f"{subject.kind}: {subject.name}"):
            outcomes[name].append(outcome)
    print_header("planted subject", "incidents", "raised that day", "median messages until then")
    for name, counts in sorted(outcomes.items()):
        found = [count for count in counts if count]
        print_row(name, len(counts), len(found) / len(counts), int(np.median(found)) if found else "–")

    print_header("day", "kind", "customers", "expected", "keywords")
    for time, surge, is_new, keywords in raised:
        kind = "new" if is_new else "spike"
        print_row(
            np.datetime64(int(time), "D"), kind, len(surge.messages), f"{surge.expected:.1f}", " ".join(keywords[:5])
        )


def forecasts(year: Year) -> None:
    """Each week, forecast the next two. The sub-topics are those of the year's eve, so none has seen the future."""
    replay = next(mornings(year, 1, []))[1]
    later = year.times >= year.days[0]
    replay.receive(year.rows[later], year.times[later])
    days = (replay.times - year.days[0] + HISTORY_BEFORE_DAYS).astype(np.intp)
    length = HISTORY_BEFORE_DAYS + len(year.days)
    series = {
        "all questions": [np.bincount(days, minlength=length)],
        "each sub-topic": [np.bincount(days[replay.subtopics == pk], minlength=length) for pk in replay.living],
    }
    print_header("daily counts of", "forecast's mean error", "same as last week's", "inside the 90% range")
    for name, all_counts in series.items():
        scores = [
            forecast_scores(counts[:today], counts[today : today + FORECAST_DAYS])
            for counts in all_counts
            for today in range(HISTORY_BEFORE_DAYS, length - FORECAST_DAYS + 1, WEEK)
        ]
        print_row(name, *np.mean(scores, axis=0).tolist())


def forecast_scores(past: Indices, coming: Indices) -> list[float]:
    expected, low, high = forecast(past, len(coming))
    last_week = np.resize(past[-WEEK:], len(coming))
    inside = (low <= coming) & (coming <= high)
    return [float(abs(coming - expected).mean()), float(abs(coming - last_week).mean()), float(inside.mean())]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--year", type=int, choices=WORDS, default=2025)
    parser.add_argument("--cluster-every", type=int, default=28, metavar="DAYS", help="an install does it every night")
    parser.add_argument("--only", choices=["shuffled", "true", "forecast"])
    chosen = parser.parse_args()
    year = load_year(chosen.data, chosen.year)
    if chosen.only in (None, "shuffled"):
        shuffled(year, chosen.cluster_every)
    if chosen.only in (None, "true"):
        true_order(year, chosen.cluster_every)
    if chosen.only in (None, "forecast"):
        forecasts(year)


if __name__ == "__main__":
    main()
