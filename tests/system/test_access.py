from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, User
from django.test import Client
from django.urls import reverse

from feedback.models import Message, Source
from tests.helpers import add_articles, ingest, receive, run, topics_file, work


def test_an_admin_adds_an_agent_who_can_then_log_in(login):
    password = {"password1": "a long enough phrase", "password2": "a long enough phrase"}
    role = Group.objects.get(name="agent").pk
    login("admin").post("/admin/auth/user/add/", {"username": "sam", "groups": [role], **password})
    client = Client()
    answer = client.post("/admin/login/", {"username": "sam", "password": password["password1"]}, follow=True)
    assert (answer.request["PATH_INFO"], User.objects.get(username="sam").is_superuser) == ("/agent/", False)


def test_a_source_added_in_the_admin_shows_a_working_token_once(login):
    answer = login("admin").post("/admin/feedback/source/add/", {"name": "helpdesk", "label_set": "topic"})
    ((source, token),) = answer.context["tokens"]
    assert Client().get("/api/v1/feedback/", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert token.encode() not in login("admin").get(f"/admin/feedback/source/{source.pk}/change/").content


def test_deleting_a_message_or_its_source_leaves_none_of_its_words(login):
    first, second = receive("My diagnosis is private", "So is my other diagnosis")
    login("admin").post(f"/admin/feedback/message/{first.pk}/delete/", {"post": "yes"})
    login("admin").post(f"/admin/feedback/source/{second.source_id}/delete/", {"post": "yes"})
    work()
    assert (Message.objects.count(), Source.objects.count(), LogEntry.objects.count()) == (0, 0, 2)
    assert "diagnosis" not in str(list(LogEntry.objects.values()))


def test_the_admin_shows_everything_stored(login):
    add_articles()
    ingest(topics_file(), label_set="topic")
    run("train", "topic")
    run("cluster")
    client = login("admin")
    for model in admin.site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        assert client.get(reverse(f"{name}_changelist"), follow=True).status_code == 200, name
        if row := model._default_manager.first():
            assert client.get(reverse(f"{name}_change", args=[row.pk]), follow=True).status_code == 200, name
