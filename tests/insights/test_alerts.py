"""When an alert is raised, updated and closed. The texts are model-written."""

import threading
from datetime import timedelta
from itertools import count

import pytest
from django.db import connection
from django.utils import timezone

from core.models import OutboxEntry
from feedback.exclusions import EXCLUDED
from feedback.incoming import Incoming
from feedback.models import Import, Message
from feedback.sources import ensure_source
from insights.alerts.listing import examples_of, open_alerts
from insights.alerts.watching import watch_sources, watch_subtopics
from insights.models import Alert, Destination
from tests.helpers import BILLING, DELIVERY, receive, run
from topics import editing
from topics.emerging import propose
from topics.models import Membership, SubTopic
from workers import alerts

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
NOW = timezone.now()
numbers = count()


def subtopic(name):
    return SubTopic.objects.get_or_create(name=name, defaults={"floor": 0})[0]


def write(name, times, source="shop", **facts):
    """Finished messages in the named sub-topic, each from another customer and received at once."""
    sender = ensure_source(source)
    usual = {"source": sender, "status": "done", "live": True}
    messages = Message.objects.bulk_create(
        Message(**usual | {"created_at": at, "received_at": at, "customer": f"c{next(numbers)}"} | facts)
        for at in times
    )
    home = subtopic(name)
    Membership.objects.bulk_create(Membership(message=message, subtopic=home) for message in messages)
    return messages


def every(step, *, start=NOW - 28 * DAY, end=NOW):
    return [start + number * step for number in range((end - start) // step)]


def burst(size=15, end=NOW):
    return [end - number * HOUR / 2 for number in range(size)]


@pytest.fixture
def shop(voc):
    """Four ordinary weeks, and somewhere to send alerts."""
    write("Delivery", every(3 * HOUR))
    write("Invoices", every(4 * HOUR))
    write("Login", every(2 * DAY))
    Destination.objects.create(name="Team", kind="chat", gets_digest=False)


def raised(now=NOW):
    watch_subtopics(now)
    return [str(alert) for alert in Alert.objects.all()]


def test_an_incident_is_one_alert_that_grows_and_then_closes(shop):
    assert raised() == []
    write("Login", burst())
    assert raised() == ["Spike: Login"]

    write("Login", burst(10, NOW + 6 * HOUR))
    assert raised(NOW + 6 * HOUR) == ["Spike: Login"]
    alert = open_alerts().get()
    assert alert.customers == 25
    assert 0.5 < alert.expected < 1

    assert raised(NOW + 31 * HOUR) == ["Spike: Login"]
    assert Alert.objects.get().status == "closed"
    assert OutboxEntry.objects.count() == 1


def test_an_incident_that_flares_up_again_is_not_announced_twice_but_a_later_one_is(shop):
    write("Delivery", every(3 * HOUR, start=NOW, end=NOW + 10 * DAY))
    for day in (0, 2, 9):
        write("Login", burst(end=NOW + day * DAY))
        watch_subtopics(NOW + day * DAY)
        assert open_alerts().count() == 1
        watch_subtopics(NOW + day * DAY + 30 * HOUR)
        assert open_alerts().count() == 0

    assert OutboxEntry.objects.count() == 2


def test_two_watchers_at_once_raise_one_alert(shop):
    write("Login", burst())

    def watch():
        watch_subtopics(NOW)
        connection.close()

    watchers = [threading.Thread(target=watch) for _ in range(2)]
    for watcher in watchers:
        watcher.start()
    for watcher in watchers:
        watcher.join()

    assert Alert.objects.count() == OutboxEntry.objects.count() == 1


@pytest.mark.parametrize(
    "facts",
    [
        pytest.param({"customer": "loop@example.com"}, id="one customer"),
        pytest.param({"customer": "", "cleaned": "Undeliverable"}, id="copies from nobody"),
        pytest.param({"reason": EXCLUDED}, id="excluded"),
        pytest.param({"source": "app store"}, id="a new source"),
        pytest.param({"created_at": None}, id="undated"),
    ],
)
def test_a_flood_that_is_not_many_customers_of_a_known_source_is_no_incident(shop, facts):
    write("Login", burst(40), **facts)

    assert raised() == []


def test_different_texts_without_a_customer_each_count(shop):
    for number, time in enumerate(burst()):
        write("Login", [time], customer="", cleaned=BILLING[number])

    assert raised() == ["Spike: Login"]


def test_a_catch_up_counts_by_when_customers_wrote(shop):
    write("Reviews", every(4 * HOUR, end=NOW - 5 * DAY))
    write("Reviews", every(4 * HOUR, start=NOW - 5 * DAY), received_at=NOW, live=False)

    assert raised() == []


def test_a_source_that_has_had_its_first_week_is_compared_with_that_week_alone(shop):
    write("App", every(HOUR, start=NOW - 8 * DAY), source="app store")
    assert raised() == []

    write("Login", burst(), source="app store")
    assert raised() == ["Spike: Login"]


@pytest.mark.parametrize("way", ["file", "batches", "one by one"])
def test_history_raises_nothing_even_if_it_ends_in_a_spike_but_what_comes_live_beside_it_does(shop, way):
    delivery = {"imported_by": Import.objects.create() if way == "file" else None, "live": way == "one by one"}
    write("App", every(DAY) + burst(), source="archive", received_at=NOW, **delivery)
    assert raised() == []

    write("Login", [NOW] * 15, source="archive")
    assert raised() == ["Spike: Login"]


def test_a_file_of_the_latest_day_can_raise_an_alert(shop):
    write("Login", burst(), imported_by=Import.objects.create(), received_at=NOW, live=False)

    assert raised() == ["Spike: Login"]


def test_a_source_is_not_judged_while_its_past_is_still_being_processed(shop):
    write("App", burst(), source="archive")
    write("App", every(2 * HOUR), source="archive", status="pending")
    Membership.objects.filter(message__status="pending").delete()

    assert raised() == []


def test_a_subtopic_is_new_by_the_dates_of_its_messages(shop):
    write("Vouchers", burst())
    write("Winter tyres", burst() + every(DAY, start=NOW - 300 * DAY, end=NOW - 280 * DAY))

    assert sorted(raised()) == ["New sub-topic: Vouchers", "Spike: Winter tyres"]


def test_splitting_and_merging_raise_nothing(shop):
    every_other = list(subtopic("Delivery").memberships.values_list("pk", flat=True))[::2]
    Membership.objects.filter(pk__in=every_other).update(subtopic=subtopic("Late parcels"))
    assert raised() == []

    editing.merge(subtopic("Invoices"), subtopic("Login"), by="ana")
    assert raised() == []


def test_an_alert_follows_its_messages_into_another_subtopic(shop):
    messages = write("Login", burst())
    watch_subtopics(NOW)
    Membership.objects.filter(message__in=messages).update(subtopic=subtopic("Two-step codes"))

    assert raised(NOW + HOUR) == ["Spike: Two-step codes"]
    assert OutboxEntry.objects.count() == 1


def test_an_ignored_subtopic_raises_nothing(shop):
    editing.set_ignored(subtopic("Login"), True, by="ana")
    write("Login", burst())

    assert raised() == []


def test_a_dismissed_alert_stays_dismissed_while_its_incident_lasts(shop, login):
    write("Login", burst())
    watch_subtopics(NOW)
    url = f"/alerts/{Alert.objects.get().pk}/dismiss/"
    assert login("agent").post(url).status_code == 403
    assert login("analyst").get(url).status_code == 405

    login("analyst").post(url)
    write("Login", burst(end=NOW + HOUR))
    watch_subtopics(NOW + HOUR)

    assert Alert.objects.get().status == "dismissed"
    assert "Dismissed by analyst" in login("analyst").get("/alerts/?page=x").text
    login("analyst").post(url, {"undo": ""})
    assert Alert.objects.get().status == "open"


def test_a_silent_source_is_one_alert_until_its_next_message(shop):
    write("Delivery", every(HOUR), source="files", imported_by=Import.objects.create())
    write("Delivery", every(10 * DAY), source="rare")
    watch_sources(NOW + 2 * HOUR)
    assert not Alert.objects.exists()

    for days in (2, 3, 100):
        watch_sources(NOW + days * DAY)
    assert [str(alert) for alert in open_alerts()] == ["Silent source: shop"]
    assert OutboxEntry.objects.count() == 1

    write("Delivery", [NOW + 101 * DAY])
    watch_sources(NOW + 101 * DAY)
    assert Alert.objects.get().status == "closed"


def test_the_api_shows_alerts_to_analysts_and_a_token_only_its_own_silence(shop, login, api):
    write("Login", burst())
    watch_subtopics(NOW)
    watch_sources(NOW + 3 * DAY)
    analyst = login("analyst")

    silence, spike = analyst.get("/api/v1/alerts/?status=open").json()["results"]
    assert (spike["kind"], spike["name"], spike["customers"]) == ("spike", "Login", 15)
    assert analyst.get(f"/api/v1/alerts/{spike['id']}/").json() == spike
    assert analyst.get("/api/v1/alerts/?status=closed").json() == {"next": None, "results": []}
    assert analyst.get("/api/v1/alerts/?before=x").status_code == 400
    assert api.get("/api/v1/alerts/").json()["results"] == [silence]
    assert api.get(f"/api/v1/alerts/{spike['id']}/").status_code == 404
    assert login("agent").get("/api/v1/alerts/").status_code == 403


def clustered_month():
    texts = [f"{text}{ending}" for ending in (".", " again.", ", please check.") for text in BILLING + DELIVERY]
    receive(*(Incoming(text=text, created_at=NOW - (37 * n % 96) * 7 * HOUR) for n, text in enumerate(texts)))
    run("cluster")


def test_clustering_renaming_and_five_more_messages_raise_nothing(voc):
    clustered_month()
    editing.rename(SubTopic.objects.first(), "Ours", by="ana")
    run("cluster")
    receive(*(Incoming(text=f"Good morning. {text}", created_at=NOW) for text in BILLING[:5]))
    run("cluster")

    alerts.keep_up()

    assert not Alert.objects.exists()


def test_a_new_subject_raises_an_alert_with_examples_that_hold_no_contacts(voc, login):
    clustered_month()
    texts = [
        f"The <b>app</b> {problem} {when}. Call +44 20 7946 0958 or write to ana@example.com"
        for problem in ("crashes", "freezes", "closes itself", "shows a black screen")
        for when in ("on start", "since the update", "on my tablet")
    ]
    messages = receive(*(Incoming(text=text, created_at=NOW) for text in texts))

    propose(NOW)
    alerts.keep_up()

    alert = Alert.objects.get()
    assert (alert.kind, alert.customers) == ("new", 12)
    page = login("analyst").get(alert.get_absolute_url()).text
    assert page.count("<blockquote>The") == 3
    assert "7946" not in page and "ana@" not in page
    Message.objects.filter(pk__in=[message.pk for message in messages]).delete()
    assert examples_of(alert) == []


def test_the_samples_rising_problem_is_an_open_alert_that_is_never_sent_and_goes_with_it(voc):
    Destination.objects.create(name="Team", kind="chat")
    run("load_sample")

    alerts.keep_up()
    watch_sources(NOW + 9 * DAY)

    assert "unlock" in open_alerts().get().subtopic.keywords
    assert not OutboxEntry.objects.exists()
    run("remove_sample")
    assert not Alert.objects.exists()
