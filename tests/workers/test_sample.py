from datetime import timedelta

from django.apps import apps
from django.db.models import Max, Min
from django.utils import timezone

from assist.results import analyze
from crawler.models import Article
from feedback.incoming import Incoming
from feedback.models import Message
from intents.models import Label
from tests.helpers import add_articles, ingest, run, topics_file, work
from topics.models import SubTopic


def own_answers():
    texts = ["My bike will not unlock", "I was billed twice", "Is there a child seat?"]
    return [(result["labels"], result["suggestions"]) for result in analyze([Incoming(text=text) for text in texts])]


def rows():
    kept = [model for model in apps.get_models() if model._meta.app_label not in ("core", "auth", "sessions")]
    return {model.__name__: model._default_manager.count() for model in kept}


def test_the_sample_loads_from_the_start_page_and_goes_without_a_trace(login):
    admin = login("admin")
    assert b"Load the sample company" in admin.get("/").content
    before, answers = rows(), own_answers()

    admin.post("/start/sample/")
    work()
    span = Message.objects.aggregate(first=Min("created_at"), last=Max("created_at"))
    assert Message.objects.filter(status="done").count() > 1000
    assert timezone.now() - timedelta(days=92) < span["first"] < span["last"] - timedelta(days=88)
    assert span["last"] <= timezone.now()
    assert Article.objects.count() == 25
    assert admin.get(Article.objects.first().url).status_code == 200
    assert any("seat" in subtopic.keywords and not subtopic.article for subtopic in SubTopic.objects.all())
    assert own_answers()[0][1][0]["article_id"] == "sample-unlock-with-bluetooth"

    admin.post("/start/sample/", {"remove": ""})
    work()
    assert (rows(), own_answers()) == (before, answers)


def test_the_users_own_models_never_learn_from_the_sample(voc):
    add_articles()
    ingest(topics_file(), label_set="topic")
    run("train", "topic")
    answers = own_answers()

    run("load_sample")
    run("train", "topic")
    assert [labels for labels, _ in own_answers()] == [labels for labels, _ in answers]
    run("remove_sample")

    assert own_answers() == answers
    assert Label.objects.filter(label_set__name="topic").count() == 2
    assert "bike" not in str(list(SubTopic.objects.values_list("name", "keywords"))).lower()
