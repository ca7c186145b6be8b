from datetime import timedelta
from io import BytesIO

from django.apps import apps
from django.utils import timezone

from core.models import AuditEntry
from feedback import erasure, uploads
from feedback.incoming import Incoming
from feedback.models import Message
from intents.models import LabelSet, TrainedModel
from intents.versions import pin
from tests.helpers import BILLING, DELIVERY, as_csv, ingest, receive, result_of, run, topics_file, work
from topics.models import SubTopic
from workers import schedule

PRIVATE = [f"My zanzibarite prescription {ending}" for ending in ("is late", "was lost", "leaked", "is wrong")] * 3
HEADER = ["text", "label", "customer"]
OTHERS = [(text, "billing", "bo") for text in BILLING] + [(text, "delivery", "cy") for text in DELIVERY]
EXPORT = as_csv(HEADER, OTHERS + [(f"{text} {n}", "delivery", "Ana@example.com") for n, text in enumerate(PRIVATE)])


def tables_with(word):
    def holds(model):
        values = (value for row in model._base_manager.values_list() for value in row)
        return any(
            word.encode() in (bytes(v) if isinstance(v, bytes | memoryview) else str(v).encode()).lower()
            for v in values
        )

    return {model.__name__ for model in apps.get_models() if holds(model)}


def test_an_erased_customer_leaves_no_word_anywhere_and_no_import_brings_them_back(login):
    ingest(EXPORT, label_set="topic")
    run("train", "topic", choice={"name": "svm"})
    run("cluster")
    pin(TrainedModel.objects.get(kind="svm"))
    uploads.save_upload("waiting.csv", BytesIO(EXPORT))
    assert tables_with("zanzibarite") == {"Message", "TrainedModel", "SubTopic", "UploadPart"}
    client = login("admin")

    assert "12 messages from" in client.post("/erase/", {"customer": "ana@EXAMPLE.com"}).text
    assert Message.objects.count() == 44
    client.post("/erase/", {"customer": "ana@EXAMPLE.com", "confirmed": ""})
    work()

    assert tables_with("zanzibarite") == tables_with("ana@example") == set()
    assert result_of(receive("My parcel is late")[0])["labels"]["topic"][0]["label"] == "delivery"
    assert SubTopic.objects.living().exclude(name="Unnamed").count() == SubTopic.objects.living().count() > 0
    assert list(AuditEntry.objects.values_list("by", "detail")) == [("admin", "12 messages, all of one customer's")]
    assert ingest(EXPORT, name="renamed.csv")["rejected"] == {"erased, or past the retention period": 12}
    assert receive(Incoming(text="I am back", customer="ana@example.com", created_at=timezone.now()))


def test_an_erased_message_stays_out_edited_or_in_another_file_and_its_twin_does_not(api):
    def post(**item):
        return api.post("/api/v1/feedback/", item, content_type="application/json").json()["id"]

    erasure.erase_messages(Message.objects.filter(pk=post(id="7", text="Where is my order?")), by="admin")

    assert post(id="7", text="Where is my order now?") is None
    assert ingest(as_csv(["id", "text"], [("7", "Where is my order?"), ("8", "Where is my order?")]))["stored"] == 1
    assert list(Message.objects.values_list("external_id", flat=True)) == ["8"]


def test_models_that_never_knew_the_message_stay_and_one_without_a_successor_goes(voc):
    ingest(topics_file(), label_set="topic")
    run("train", "topic", choice={"name": "svm"})
    shipped = list(TrainedModel.objects.filter(active=True, kind="default"))
    (later,) = receive("This came after the training")
    erasure.erase_messages(Message.objects.filter(pk=later.pk), by="admin")
    work()
    assert LabelSet.objects.get(name="topic").versions.get().active

    erasure.erase_messages(Message.objects.filter(text__in=DELIVERY), by="admin")
    work()
    assert list(TrainedModel.objects.filter(active=True)) == shipped
    assert bytes(LabelSet.objects.get(name="topic").versions.get().weights) == b""


def test_nothing_expires_until_there_is_a_retention_period(voc, settings):
    old = (timezone.now() - timedelta(days=40)).isoformat()
    content = as_csv(
        ["text", "created_at"], [("An old one", old), ("An undated one", ""), ("A new one", timezone.now())]
    )
    ingest(content)
    Message.objects.update(received_at=old)
    schedule.nightly()
    work()
    assert Message.objects.count() == 3

    settings.VOC_RETENTION_DAYS = 30
    schedule.nightly()
    work()
    assert ingest(content)["stored"] == 0
    assert list(Message.objects.values_list("text", flat=True)) == ["A new one"]


def test_an_export_is_logged_without_what_was_searched_for(login):
    login("analyst").get("/messages/", {"q": "ana@example.com", "export": "csv"})
    assert list(AuditEntry.objects.values_list("by", "detail")) == [
        ("analyst", "The messages of /messages/ as csv, filtered by q")
    ]
