from concurrent.futures import ThreadPoolExecutor

from django.db import connection
from django.urls import reverse
from playwright.sync_api import expect

from feedback.models import Message, Source
from intents import urls
from intents.labels import describe_labels
from intents.material import gather, syllabus_of
from intents.models import Annotation, HeldOut, QueueItem, Turn
from intents.queue import REORDER_EVERY
from tests.helpers import BILLING, DELIVERY, receive, result_of, run, work
from tests.intents.steps import ACCOUNT, define, get, give, label, post, step, tags, trained


def test_a_second_person_gets_the_message_blind_and_the_first_does_not_get_it_again(login):
    area = define(required_annotators=2)
    (message,) = receive("Cancel my plan")
    ana, ben, cy = (login("annotator", name) for name in ("ana", "ben", "cy"))

    assert step(ana, area) == [message.pk]
    assert step(ana, area, "answer", message.pk, "billing") == []
    work()

    assert step(ana, area) == []
    assert post(ben, "annotate-step", area, action="start").json()["messages"] == [
        {"id": message.pk, "text": "Cancel my plan"}
    ]
    assert not message.tags.filter(by_person=True).exists()
    assert not any("by" in entry for entry in result_of(message)["labels"]["area"])

    step(ben, area, "answer", message.pk, "billing")
    assert tags(message, area) == [("billing", True)]
    assert step(cy, area) == []


def test_two_people_who_ask_at_once_get_different_messages(login):
    area = define()
    receive(*BILLING[:8])

    def ask(client):
        try:
            return set(step(client, area))
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(ask, [login("annotator", "ana"), login("annotator", "ben")])

    assert len(first) == len(second) == 3
    assert not first & second


def test_both_answers_are_kept_when_two_people_hold_the_last_message(login):
    area = define()
    (message,) = receive(BILLING[0])
    people = [login("annotator", name) for name in ("ana", "ben")]
    assert [step(client, area) for client in people] == [[message.pk], [message.pk]]

    for client in people:
        step(client, area, "answer", message.pk, "billing")

    assert sorted(message.annotations.values_list("rater", flat=True)) == ["ana", "ben"]


def test_an_annotator_can_open_nothing_but_the_queue(login):
    area = define()
    (message,) = receive(BILLING[0])
    ana = login("annotator")
    arguments = {"label_id": label(area, "billing").pk, "number": 1}
    paths = [
        reverse(page.name, kwargs={"pk": area.pk} | {name: arguments[name] for name in page.pattern.converters})
        for page in urls.of_a_set
    ]
    paths += [
        "/labels/",
        "/labels/new/",
        message.get_absolute_url(),
        "/admin/intents/tag/",
        "/admin/intents/annotation/",
    ]

    assert {request(path).status_code for path in paths for request in (ana.get, ana.post)} == {403}
    assert ana.get(reverse("annotate")).status_code == 200


def test_a_step_that_makes_no_sense_is_refused_with_a_reason(login):
    area = define()
    (message,) = receive(BILLING[0])
    ana = login("annotator")
    billing, delivery = label(area, "billing").pk, label(area, "delivery").pk

    def refusal(**data):
        return post(ana, "annotate-step", area, **{"action": "answer", "message": message.pk} | data).json()["error"]

    assert "no longer in your queue" in refusal(labels=billing)
    step(ana, area)
    assert refusal(labels=[billing, delivery]) == refusal() == "Choose one label."
    assert "labels have changed" in refusal(labels=10**30)
    assert "must be" in refusal(action="dance")
    assert not Annotation.objects.exists()
    assert step(ana, area) == [message.pk]


def test_a_skipped_message_goes_to_others_and_comes_back_on_request(login):
    area = define()
    (message,) = receive(BILLING[0])
    ana = login("annotator", "ana")
    step(ana, area)

    assert step(ana, area, "skip", message.pk) == []
    work()
    assert step(ana, area) == []
    assert step(login("annotator", "ben"), area) == [message.pk]
    assert step(ana, area, "unskip") == [message.pk]


def test_undo_takes_back_an_answer_even_after_the_queue_was_reordered(login):
    area = define()
    (message,) = receive(BILLING[0])
    ana = login("annotator")
    step(ana, area)
    step(ana, area, "answer", message.pk, "delivery")
    run("order_queue", "area")

    assert step(ana, area, "undo", message.pk) == [message.pk]
    assert (list(message.annotations.all()), tags(message, area)) == ([], [])


def test_an_import_without_raters_is_settled_and_one_with_too_few_is_queued(login):
    area = define(required_annotators=3)
    (settled,) = give(area, "billing", BILLING[:1])
    (started,) = give(area, "delivery", DELIVERY[:1], rater="ana")

    assert (tags(settled, area), tags(started, area)) == ([("billing", True)], [])
    assert step(login("annotator", "ben"), area) == [started.pk]
    assert step(login("annotator", "ana"), area) == []


def test_what_the_model_is_unsure_of_comes_before_what_it_knows_and_copies_come_once(voc):
    area = trained()
    known = [f"{text}, order {number}" for number, text in enumerate(BILLING)]
    strange = [f"Do you sell {thing} in the shop?" for thing in ("tents", "red kayaks", "gift cards", "maps", "ropes")]
    receive(*known, *strange, *strange, BILLING[0], source="web")

    run("order_queue", "area")

    queued = list(area.queue_items.order_by("pk").values_list("message__text", "random"))
    assert sorted(text for text, _ in queued) == sorted(known + strange)
    assert next(text for text, is_random in queued if not is_random) in strange


def test_only_the_random_share_measures_the_model_and_answers_bring_a_new_model_and_order(login):
    area = define()
    names = {
        text: name
        for name, texts in (("billing", BILLING), ("delivery", DELIVERY), ("account", ACCOUNT))
        for text in texts
    }
    receive(*names)
    run("order_queue", "area")
    work()
    drawn = set(area.queue_items.filter(random=True).values_list("message", flat=True))
    ana = login("annotator")
    hand = step(ana, area)
    work()
    for _ in range(REORDER_EVERY):
        hand = step(ana, area, "answer", hand[0], names[Message.objects.get(pk=hand[0]).text])
    work()

    answered = set(area.annotations.values_list("message", flat=True))
    representative = gather(syllabus_of(area)).representative
    assert representative == answered & drawn
    assert 0 < len(representative) < len(answered) / 2
    assert area.versions.get(active=True).labelled == REORDER_EVERY
    assert not area.queue_items.filter(message__in=answered).exists()


def test_the_sample_is_served_only_until_there_are_own_messages(login):
    area = define()
    (sample,) = receive(BILLING[0], source="sample")
    Source.objects.update(is_sample=True)
    ana = login("annotator")
    assert step(ana, area) == [sample.pk]

    (own,) = receive(DELIVERY[0])

    assert step(ana, area, "answer", sample.pk, "billing") == [own.pk]
    assert gather(syllabus_of(area)).verdicts == {}


def test_erasing_messages_leaves_nothing_of_them(login):
    area = trained()
    receive("Where is my order?")
    step(login("annotator"), area)
    assert all(model.objects.exists() for model in (QueueItem, Turn, HeldOut))

    Message.objects.all().delete()

    assert not any(model.objects.exists() for model in (QueueItem, Turn, HeldOut))
    assert get(login("analyst"), "model", area).status_code == 200


def answers():
    return sorted(Annotation.objects.values_list("message__text", "label__name"), key=str)


def test_the_queue_is_worked_by_keyboard(browse):
    area = define()
    texts = ["Is 1 < 2 & is my invoice <late?", DELIVERY[0], ACCOUNT[0]]
    receive(*reversed(texts))
    page = browse("annotator", reverse("annotate-set", args=[area.pk]))
    shown = page.locator("#message")
    expect(page.locator("#labels")).to_contain_text("Invoices and charges.")

    for text, key in [
        (texts[0], "1"),
        (texts[1], "ArrowLeft"),
        (texts[0], "2"),
        (texts[1], "ArrowRight"),
        (texts[2], "1"),
    ]:
        expect(shown).to_have_text(text)
        page.keyboard.press(key)

    expect(page.locator("#finished")).to_be_visible()
    assert answers() == [(texts[2], "account"), (texts[0], "billing")]

    page.get_by_text("Show the skipped").click()
    expect(shown).to_have_text(texts[1])
    page.route("**/step/", lambda route: route.abort(), times=1)
    page.keyboard.press("3")
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    expect(shown).to_have_text(texts[1])
    page.keyboard.press("3")
    expect(page.locator("#finished")).to_be_visible()
    assert (texts[1], "delivery") in answers()


def test_a_large_set_is_searched_and_takes_several_labels(browse):
    area = define(multi_label=True)
    describe_labels("area", {f"other_{number}": "" for number in range(40)})
    receive(ACCOUNT[0], BILLING[0])
    page = browse("annotator", reverse("annotate-set", args=[area.pk]))
    expect(page.locator("#message")).to_have_text(BILLING[0])

    page.keyboard.type("couriers\nother 3")
    page.keyboard.press("ArrowDown")
    page.keyboard.type("\n\n")
    expect(page.locator("#message")).to_have_text(ACCOUNT[0])
    page.keyboard.type("\n-")

    expect(page.locator("#finished")).to_be_visible()
    assert answers() == [(ACCOUNT[0], None), (BILLING[0], "delivery"), (BILLING[0], "other_30")]
