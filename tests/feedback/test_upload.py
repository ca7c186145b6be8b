"""Importing through the admin. The texts are model-written."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from assist.models import ArticleLink
from core import bulk, jobs
from core.models import Job
from feedback import import_forms, uploads
from feedback.models import Import, Message, Source, UploadPart
from intents.editing import merge_label
from intents.models import Annotation, Label, Tag, TrainedModel
from tests.helpers import BILLING, DELIVERY, as_csv, ingest, topics_file, work
from topics.models import SubTopic
from workers import imports

ADD = "/admin/feedback/import/add/"


@pytest.fixture
def analyst(login):
    return login("analyst")


def send(client, content, name="export.csv"):
    return client.post(ADD, {"file": SimpleUploadedFile(name, content)}, follow=True)


def upload(client, content):
    return send(client, content).context["run"]


def step(client, run, name, data=None):
    return client.post(reverse(f"admin:feedback_import_{name}", args=[run.pk]), data, follow=True)


def undo(client, run):
    step(client, run, "undo")
    work()


def labels_of(text):
    return set(Annotation.objects.filter(message__text=text).values_list("label__name", flat=True))


def test_a_file_goes_from_upload_to_report_and_is_undone_in_a_browser(browse):
    rows = [[text, "01/02/2027", "pay;vip", "ana@example.com", "pro"] for text in BILLING]
    rows += [[text, "03/02/2027", "ship", "bo@example.com", "free"] for text in DELIVERY] + [["", "", "ship", "", ""]]
    content = as_csv(["Comment", "Date", "Tags", "Email", "Plan"], rows)
    page = browse("analyst", ADD)
    page.get_by_label("File", exact=True).set_input_files({"name": "q1.csv", "mimeType": "text/csv", "buffer": content})
    page.get_by_role("button", name="Upload and preview").click()

    expect(page.get_by_role("checkbox", name="Email")).not_to_be_checked()
    expect(page.get_by_role("checkbox", name="Plan")).to_be_checked()
    page.get_by_label("Date order").select_option("dmy")
    expect(page.locator("#first-rows")).to_contain_text("1 Feb 2027")
    page.get_by_label("Channel of the whole file").select_option("survey")
    page.get_by_label("Label column").select_option("Tags")
    page.get_by_label("Labels in a cell").select_option(";")
    page.get_by_role("button", name="Continue to the labels").click()

    page.get_by_label("Learn vip", exact=True).uncheck()
    page.get_by_label("Learn pay as").fill("billing")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("Waiting for a worker")
    work()
    expect(page.get_by_role("row", name="34 Skipped no text")).to_be_visible()
    first = Message.objects.get(text=BILLING[0])
    assert (first.created_at.month, first.channel, first.fields) == (2, "survey", {"Plan": "pro"})
    assert labels_of(BILLING[0]) == {"billing"}
    assert TrainedModel.objects.filter(label_set__name="topic", active=True).exists()
    assert Job.objects.get(kind="cluster").status == "done"
    assert not UploadPart.objects.exists()

    page.reload()
    page.get_by_role("link", name="Undo").click()
    page.get_by_role("button", name="Undo the import").click()
    expect(page.get_by_role("status")).to_be_visible()
    work()
    expect(page.get_by_text("This import has been undone")).to_be_visible()
    assert not Message.objects.exists()
    assert not Label.objects.filter(label_set__name="topic").exists()
    assert not TrainedModel.objects.filter(label_set__name="topic").exists()
    assert not SubTopic.objects.filter(status="active").exists()
    assert not Job.objects.filter(status="failed").exists()


def test_the_preview_asks_for_a_text_column_that_it_cannot_guess(analyst):
    run = upload(analyst, b"Best?,Worst?\nThe price is fair,It came far too late\nI like the colour,The box was open")
    assert "Choose the column" in step(analyst, run, "change").text
    assert not Job.objects.filter(kind="import").exists()
    step(analyst, run, "change", {"text": "Worst?", "source": "survey 7"})
    work()
    assert Source.objects.get(name="survey 7").messages.filter(text="The box was open").exists()


def test_the_preview_masks_cards_and_shows_markup_as_text(analyst):
    shown = send(analyst, b"text,<i>note\n<script>x</script> my card 4111 1111 1111 1111 failed,<u>a\n").text
    assert "**** 1111" in shown
    assert not any(part in shown for part in ("4111", "<script>x", "<i>note", "<u>a"))


def test_an_unreadable_or_oversized_file_is_refused_and_not_stored(analyst, monkeypatch):
    assert "The file is a PDF" in send(analyst, b"%PDF-1.7").text
    monkeypatch.setattr(import_forms, "MAX_UPLOAD_MB", 1)
    assert "The file is over" in send(analyst, b"text\n" + b"late\n" * 200_000).text
    assert not Import.objects.exists()


def test_a_scale_that_the_ratings_exceed_leads_back_to_the_preview(analyst):
    run = upload(analyst, b"text,rating\nLate,2\nFine,9\n")
    step(analyst, run, "change", {"text": "text", "rating": "rating", "rating_min": 1, "rating_max": 5})
    work()
    assert "The ratings run from 2 to 9" in analyst.get(run.get_absolute_url()).text
    assert not Source.objects.exists()
    step(analyst, run, "change", {"text": "text", "rating": "rating", "rating_min": 0, "rating_max": 10})
    work()
    assert Source.objects.values_list("rating_min", "rating_max").get() == (0, 10)


def test_a_killed_import_resumes_without_doubling_rows_or_counts(analyst, monkeypatch):
    monkeypatch.setattr(uploads, "PART_BYTES", 1_000)
    run = upload(analyst, as_csv(["text", "note"], [["4471", ""], ["", "x"]] * 1_000))
    step(analyst, run, "change", {"text": "text"})
    record = imports.record_feedback

    def die_in_the_second_chunk(*arguments, **options):
        receipts = record(*arguments, **options)
        if Message.objects.count() == bulk.BRIEF_CHUNK_SIZE:
            raise SystemExit
        return receipts

    with monkeypatch.context() as patched, pytest.raises(SystemExit):
        patched.setattr(imports, "record_feedback", die_in_the_second_chunk)
        jobs.run_next(imports.WORK)
    assert "It stopped after 200 of 2,000 rows" in analyst.get(run.get_absolute_url()).text

    step(analyst, run, "resume")
    work()
    run.refresh_from_db()
    assert (run.status, run.stored, run.duplicates, run.rejected) == ("done", 1_000, 0, {"no text": 1_000})
    assert Message.objects.count() == 1_000
    report = b"".join(analyst.get(reverse("admin:feedback_import_report", args=[run.pk])).streaming_content)
    assert report.decode().splitlines()[1:] == [f"{number},skipped,no text" for number in range(3, 2_002, 2)]
    assert analyst.get(run.get_absolute_url(), {"page": "x"}).status_code == 200


def test_undo_takes_back_only_what_the_import_gave_to_known_messages(analyst):
    header = ["id", "text", "label", "article_ids"]
    ingest(as_csv(header, [[1, BILLING[0], "pay", "a"], [2, DELIVERY[0], "ship", ""]]), label_set="team")
    rows = [[1, BILLING[0], "tax", "a|b"], [2, DELIVERY[0], "ship", ""], [3, BILLING[1], "tax", "b"]]
    ingest(as_csv(header, rows), label_set="team")
    assert labels_of(BILLING[0]) == {"tax"}

    undo(analyst, Import.objects.last())
    assert Message.objects.count() == 2
    assert (labels_of(BILLING[0]), labels_of(DELIVERY[0])) == ({"pay"}, {"ship"})
    assert set(Tag.objects.filter(by_person=True).values_list("label__name", flat=True)) == {"pay", "ship"}
    assert list(ArticleLink.objects.values_list("article", flat=True)) == ["a"]
    model = TrainedModel.objects.get(label_set__name="team", active=True)
    assert (len(model.label_ids), model.labelled) == (2, 2)


def test_undo_follows_a_label_that_has_been_merged_since(analyst):
    ingest(as_csv(["id", "text", "label"], [[1, BILLING[0], ""], [2, BILLING[1], "billing"]]), label_set="team")
    ingest(as_csv(["id", "text", "label"], [[1, BILLING[0], "pay"]]), label_set="team")
    merge_label(Label.objects.get(name="pay"), Label.objects.get(name="billing"))
    undo(analyst, Import.objects.last())
    assert (labels_of(BILLING[0]), labels_of(BILLING[1])) == (set(), {"billing"})


def test_an_undone_file_can_be_imported_again(analyst):
    ingest(topics_file())
    undo(analyst, Import.objects.get())
    assert ingest(topics_file())["stored"] == len(BILLING + DELIVERY)


def test_a_discarded_or_abandoned_file_is_deleted(analyst):
    discarded, abandoned, recent = (upload(analyst, b"text\nLate\n") for _ in range(3))
    step(analyst, discarded, "discard")
    Import.objects.filter(pk=abandoned.pk).update(created_at=timezone.now() - timedelta(days=2))
    imports.keep_up()
    assert Import.objects.get() == UploadPart.objects.get().run == recent


def test_only_analysts_and_admins_import(analyst, login, client):
    run = upload(analyst, b"text\nLate\n")
    assert "export.csv" in analyst.get(reverse("admin:feedback_import_changelist")).text
    pages = ("change", "labels", "resume", "discard", "undo", "report")
    for url in [ADD, *(reverse(f"admin:feedback_import_{name}", args=[run.pk]) for name in pages)]:
        assert login("agent").post(url).status_code == 403
        assert "login" in client.post(url).url
