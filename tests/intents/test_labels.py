from django.core.files.uploadedfile import SimpleUploadedFile

from crm.models import Subscription
from feedback.models import Source
from intents.labels import find_label_set
from intents.material import syllabus_of
from intents.models import LabelSet, Prediction, Tag
from tests.helpers import BILLING, DELIVERY, as_csv, receive, result_of, run, work
from tests.intents.steps import ACCOUNT, define, get, give, label, post, step, tags, trained
from topics.models import SubTopic


def names(label_set):
    return list(label_set.labels.values_list("name", flat=True))


def merge(client, label_set, name, target):
    return post(client, "merge-label", label_set, label(label_set, name).pk, target=label(label_set, target).pk)


def test_a_set_made_and_described_in_the_browser_labels_messages(login):
    (message,) = receive(DELIVERY[0])
    analyst = login("analyst")
    analyst.post("/labels/new/", {"name": "area", "required_annotators": 1, "target_precision": 0.9})
    area = find_label_set("area")
    file = SimpleUploadedFile("labels.csv", as_csv(["label", "description"], [("delivery", "Parcels and couriers")]))

    post(analyst, "define-labels", area, lines="billing: Invoices: tax, charges\n\n Delivery \n", file=file)
    work()

    assert list(area.labels.values_list("name", "description")) == [
        ("billing", "Invoices: tax, charges"),
        ("delivery", "Parcels and couriers"),
    ]
    assert tags(message, area) == [("delivery", False)]


def test_bad_definitions_are_refused_whole(login):
    analyst, topic = login("analyst"), find_label_set("topic")
    file = SimpleUploadedFile("labels.csv", as_csv(["text", "note"], [("a", "b")]))

    assert "Line 2: a label needs" in post(analyst, "define-labels", topic, lines="fine\n: nameless").text
    assert "The file needs a" in post(analyst, "define-labels", topic, lines="fine", file=file).text
    assert names(topic) == []


def test_an_import_with_a_former_name_lands_on_the_renamed_label(login):
    area, analyst = define(), login("analyst")
    (earlier,) = give(area, "billing", BILLING[:1])
    billing = label(area, "billing")

    assert "merge the two" in post(analyst, "edit-label", area, billing.pk, name="Delivery").text
    post(analyst, "edit-label", area, billing.pk, name="payments")
    (later,) = give(area, "Billing", BILLING[1:2])

    assert names(area) == ["account", "delivery", "payments"]
    assert tags(earlier, area) == tags(later, area) == [("payments", True)]


def test_a_merge_keeps_every_answer_and_even_a_pinned_model_follows_it(login):
    area, analyst = trained(), login("analyst")
    (predicted,) = receive("I have lost my password")
    post(analyst, "pin-version", area, 1)

    merge(analyst, area, "account", "billing")
    assert tags(predicted, area) == [("billing", False)]
    work()
    (imported,) = give(area, "account", ["Delete my profile"])
    (new,) = receive("My password does not work")

    assert names(area) == ["billing", "delivery"]
    assert label(area, "billing").annotations.count() == len(BILLING + ACCOUNT) + 1
    assert tags(imported, area) == [("billing", True)]
    for message in (predicted, new):
        assert [entry["label"] for entry in result_of(message)["labels"]["area"]] == ["billing", "delivery"]
    assert area.versions.get(active=True).version == 1


def test_a_merge_settles_a_tie_between_the_two_and_frees_the_name(login):
    area, analyst = define(), login("analyst")
    give(area, "billing", BILLING[:1], rater="ana")
    (message,) = give(area, "account", BILLING[:1], rater="ben")

    merge(analyst, area, "account", "billing")
    post(analyst, "edit-label", area, label(area, "billing").pk, name="account")
    work()

    assert tags(message, area) == [("account", True)]


def test_a_subscription_to_a_merged_label_follows_it(login):
    area = define()
    subscription = Subscription.objects.create(url="http://127.0.0.1/unused", active=False)
    subscription.labels.add(label(area, "account"))

    merge(login("analyst"), area, "account", "billing")
    work()

    assert [label.name for label in subscription.labels.all()] == ["billing"]


def test_shipped_examples_follow_a_merge(login):
    intent = find_label_set("intent")

    merge(login("analyst"), intent, "pricing_query", "product_enquiry")

    columns = syllabus_of(intent).shipped_columns
    assert columns["pricing_query"] == columns["product_enquiry"] != columns["feedback"]


def test_a_retired_label_is_nowhere_until_it_is_restored_with_its_answers(login):
    area, analyst = trained(), login("analyst")
    account = label(area, "account")
    message = account.annotations.last().message

    post(analyst, "retire-label", area, account.pk)
    assert "account" not in str(result_of(message)["labels"]["area"])
    work()
    give(area, "account", ["Delete my profile"])

    assert not account.tags.exists()
    assert account.pk not in area.versions.get(active=True).label_ids
    assert message.pk in step(analyst, area)

    post(analyst, "restore-label", area, account.pk)
    work()

    assert account.tags.filter(by_person=True).count() == len(ACCOUNT) + 1
    assert account.pk in area.versions.get(active=True).label_ids


def test_a_set_that_is_down_to_one_label_predicts_nothing(login):
    area, analyst = trained(), login("analyst")
    (message,) = receive("Where is my parcel?")

    for name in ("account", "billing"):
        post(analyst, "retire-label", area, label(area, name).pk)
    work()

    assert (tags(message, area), result_of(message)["labels"]["area"]) == ([], [])
    assert "No model is in use" in get(analyst, "model", area).text


def test_subtopics_follow_a_merged_topic_and_outlive_a_retired_one(login):
    topic, analyst = trained("topic"), login("analyst")
    run("cluster")
    of_billing, of_delivery = (list(label(topic, name).subtopics.all()) for name in ("billing", "delivery"))
    members = list(of_billing[0].memberships.values_list("message", flat=True))

    merge(analyst, topic, "billing", "account")
    work()
    moved = SubTopic.objects.get(pk=of_billing[0].pk)
    assert (moved.topic.name, moved.status) == ("account", "active")
    assert set(moved.memberships.values_list("message", flat=True)) >= set(members) != set()

    post(analyst, "retire-label", topic, label(topic, "delivery").pk)
    work()
    assert list(of_delivery[0].changes.order_by("pk").values_list("kind", flat=True)) == ["found", "retired"]


def test_shipped_sets_keep_their_names_and_cannot_be_deleted(login):
    admin, topic = login("admin"), find_label_set("topic")

    post(
        admin, "label-set-settings", topic, name="other", multi_label=True, required_annotators=2, target_precision=0.9
    )

    assert "cannot be deleted" in post(admin, "delete-label-set", topic, name="topic").text
    assert find_label_set("topic").required_annotators == 2
    for action in ("change", "delete"):
        assert admin.post(f"/admin/intents/labelset/{topic.pk}/{action}/", {"post": "yes"}).status_code == 403


def test_a_set_with_several_labels_in_an_answer_cannot_become_single(login):
    area = define(multi_label=True)
    for name in ("billing", "delivery"):
        give(area, name, BILLING[:1])

    page = post(login("analyst"), "label-set-settings", area, name="area", required_annotators=1, target_precision=0.9)

    assert "must go on allowing" in page.text
    assert find_label_set("area").multi_label


def test_a_renamed_set_keeps_its_sources_and_a_deleted_one_leaves_nothing(login):
    area, analyst = trained(), login("analyst")
    Source.objects.update(label_set="area")

    post(analyst, "label-set-settings", area, name="team", required_annotators=1, target_precision=0.9)
    work()
    assert Source.objects.get().label_set == "team"
    assert "type its name" in post(analyst, "delete-label-set", area, name="area").text
    post(analyst, "delete-label-set", area, name="team")
    (message,) = receive("Where is my parcel?")

    assert set(result_of(message)["labels"]) == {"intent", "topic", "sentiment"}
    assert not LabelSet.objects.filter(pk=area.pk).exists()
    assert not (Tag.objects.filter(by_person=True).exists() or Prediction.objects.filter(label_set=area.pk).exists())
