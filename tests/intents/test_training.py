from itertools import product

import pytest

from core import state
from core.errors import Refusal
from core.models import Job
from feedback.models import Message, Source
from intents import material
from intents.labels import describe_labels, find_label_set
from intents.models import Annotation, LabelSet
from intents.predictions import MODELS
from intents.retraining import MIN_NEW_LABELS, is_due
from intents.versions import KEPT_VERSIONS
from tests.helpers import BILLING, DELIVERY, as_csv, ingest, receive, result_of, run, work
from tests.intents.steps import ACCOUNT, define, get, give, post, tags, trained
from workers import labelling


def scheduled():
    labelling.keep_up()
    work()


def active(label_set):
    return label_set.versions.get(active=True)


def add_labels(label_set, count=MIN_NEW_LABELS):
    start = label_set.annotations.count()
    return give(label_set, "billing", [f"Invoice {number} was charged twice" for number in range(start, start + count)])


def test_one_label_is_refused_and_the_previous_model_stays(voc):
    describe_labels("topic", {"bikes": "", "parts": ""}, from_sample=True)
    run("train", "topic")
    topic = find_label_set("topic")
    give(topic, "refund", BILLING[:12])

    with pytest.raises(Refusal, match="at least two labels"):
        run("train", "topic")

    assert active(topic).version == 1
    assert not is_due(topic)


def test_a_rare_label_is_predicted_and_has_its_own_recall(login):
    things = product(
        ("parcel", "package", "order", "box", "shipment"), ("is late", "never came", "is stuck", "got lost")
    )
    common = [f"My {thing} {fate}, number {number}" for (thing, fate), number in product(things, range(10))]
    rare = [
        f"{verb} my {thing}" for verb in ("Close", "Delete", "I want to shut down") for thing in ("account", "profile")
    ]
    rows = [(text, "delivery") for text in common] + [(text, "close_account") for text in rare]
    ingest(as_csv(["text", "label"], rows), label_set="area")
    run("train", "area")

    (message,) = receive("Please close my account")

    assert result_of(message)["labels"]["area"][0]["label"] == "close_account"
    page = get(login("analyst"), "model", find_label_set("area"))
    figures = [(row["name"], row["count"], row["recall"] > 0.5) for row in page.context["label_figures"]]
    assert figures == [("delivery", 200, True), ("close_account", 6, True)]
    assert "of messages are tagged automatically" in page.text


def test_scores_keep_their_names_from_one_process_to_the_next(install):
    examples = {"shipping": DELIVERY, "account": ACCOUNT, "billing": BILLING}
    questions = ["Where is my package?", "I need a new password", "Why was I charged twice?"]
    (install.folder / "labels.csv").write_bytes(
        as_csv(["label", "description"], [(n, t[0]) for n, t in examples.items()])
    )
    (install.folder / "new.csv").write_bytes(as_csv(["text"], [[question] for question in questions]))

    assert install.summary("labels", "area", "labels.csv") == {"label_set": "area", "labels": 3, "added": 3}
    assert install.summary("train", "area", "--model", "default")["active"]

    assert [result["labels"]["area"][0]["label"] for result in install.results("analyze", "new.csv")] == list(examples)


def test_the_schedule_trains_only_when_enough_is_new(voc):
    area = trained()
    add_labels(area, MIN_NEW_LABELS - 1)
    give(area, "billing", BILLING)  # Known already.
    assert not is_due(area)

    add_labels(area, 1)
    scheduled()
    assert active(area).version == 2
    assert not is_due(area)

    Message.objects.filter(text__in=BILLING).delete()
    assert is_due(area)


def test_a_change_to_what_a_model_is_built_from_makes_it_due(voc, monkeypatch):
    intent = find_label_set("intent")
    assert not is_due(intent)

    for name, value in (("FORMAT", -1), ("shipped_digest", lambda _: "newer examples")):
        with monkeypatch.context() as upgrade:
            upgrade.setattr(material, name, value)
            assert is_due(intent)
    assert is_due(LabelSet(pk=intent.pk, name="intent", target_precision=0.95))
    describe_labels("intent", {"other": "Anything else."})
    assert is_due(intent)


def test_the_schedule_holds_back_a_clearly_worse_version_and_a_person_does_not(voc):
    area = trained()
    for step, name in enumerate(["billing", "delivery", "account"]):
        give(area, name, [f"{text}, ticket {3 * row + step}" for row, text in enumerate(BILLING + DELIVERY)])

    scheduled()
    assert (active(area).version, area.versions.count(), is_due(area)) == (1, 2, False)

    assert run("train", "area")["version"] == active(area).version == 2


def test_a_rollback_brings_back_its_predictions_and_stays_until_unpinned(login):
    area, analyst = trained(), login("analyst")
    (message,) = receive("Do you sell gift cards?")
    first = result_of(message)["labels"]["area"]
    give(area, "gifts", ["Do you sell gift vouchers?", "I want a gift card"])
    scheduled()
    assert tags(message, area) == [("gifts", False)]

    post(analyst, "pin-version", area, 1)
    add_labels(area)
    scheduled()
    run("train", "area")  # As after an import.
    assert (active(area).version, result_of(message)["labels"]["area"]) == (1, first)

    post(analyst, "unpin-version", area)
    work()
    assert (active(area).version, tags(message, area)) == (3, [("gifts", False)])


def test_old_weights_are_pruned_but_not_a_pinned_versions(login):
    area, analyst = define(), login("analyst")
    run("train", "area")
    post(analyst, "pin-version", area, 1)
    for number in range(KEPT_VERSIONS + 1):
        describe_labels("area", {"billing": f"Invoices, take {number}."})
        run("train", "area")

    assert [version.version for version in area.versions.all() if not version.weights] == [2]
    assert "v2 cannot be used" in post(analyst, "pin-version", area, 2).text
    assert run("train", "area", choice={"name": "default"})["active"]
    assert not area.versions.filter(pinned=True).exists()


@pytest.mark.parametrize(
    ("change", "reason"), [({"encoder": "old"}, "earlier encoder"), ({"weights": b"x"}, "cannot be read")]
)
def test_a_version_that_cannot_answer_is_not_activated(login, change, reason):
    area = define()
    run("train", "area")
    describe_labels("area", {"gifts": ""})
    run("train", "area")
    area.versions.filter(version=1).update(**change)

    page = post(login("analyst"), "pin-version", area, 1)

    assert reason in str(*page.context["messages"])
    assert active(area).version == 2


def test_messages_flow_past_an_unreadable_model_which_is_trained_again(voc):
    area = trained()
    area.versions.update(weights=bytes(active(area).weights)[:-9], pinned=True)
    state.touch(MODELS)

    (message,) = receive("Where is my parcel?")

    assert active(area).version == 2
    assert tags(message, area) == [("delivery", False)]
    assert not Job.objects.filter(status="failed").exists()


def test_a_cell_of_the_confusion_matrix_opens_its_messages(login):
    area, analyst = trained(), login("analyst")
    (odd,) = give(area, "billing", [f"{DELIVERY[0]} at my house"])
    post(analyst, "train", area)
    work()

    page = get(analyst, "model", area)
    (cell,) = page.context["matrix"].commonest
    assert (cell.given, cell.predicted, cell.messages) == ("billing", "delivery", 1)
    assert sum(cell.messages for row in page.context["matrix"].rows for cell in row) == Annotation.objects.count()
    assert "Precision is not measured yet" in page.text
    assert analyst.get(f"{active(area).get_absolute_url()}messages/?{cell.query}").context["rows"][0][0] == odd
    assert "no such label" in get(analyst, "held-out", area, 2, given="99").text


def test_labels_on_the_sample_never_change_a_users_model(voc):
    area = trained()
    Source.objects.filter(name="shop").update(name="own")
    add_labels(area, 30)

    Source.objects.filter(name="shop").update(is_sample=True)

    assert not is_due(area)
    assert run("train", "area")["version"] == 1
