"""Exclusion rules. The texts are model-written."""

import pytest
from django.urls import reverse

from assist.models import Suggestion
from feedback.exclusions import EXCLUDED, counted
from feedback.incoming import Incoming
from feedback.models import ExclusionRule, Message
from intents.models import Tag
from tests.helpers import BILLING, DELIVERY, add_articles, receive, run, work
from topics.models import Membership


@pytest.fixture
def analyst(login):
    return login("analyst")


def add_rule(client, kind, value):
    response = client.post(reverse("admin:feedback_exclusionrule_add"), {"kind": kind, "value": value})
    work()
    return response


def is_excluded(messages):
    return [(message.status, message.reason) == ("skipped", EXCLUDED) for message in messages]


def test_a_sender_is_an_address_or_a_domain_with_those_below_it(analyst):
    add_rule(analyst, "sender", "@Spam.example")
    add_rule(analyst, "sender", "noreply@shop.example")
    add_rule(analyst, "sender", "@")
    customers = {
        "a@spam.example": True,
        "Offers <A@news.SPAM.example>": True,
        "NoReply@shop.example": True,
        "ana@shop.example": False,
        "ana@notspam.example": False,
        "": False,
    }
    messages = receive(*(Incoming(BILLING[0], customer=customer) for customer in customers))
    assert is_excluded(messages) == list(customers.values())


def test_a_phrase_is_whole_words_that_the_sender_wrote(analyst):
    add_rule(analyst, "phrase", "Out of  office")
    messages = receive(
        "I am OUT OF\noffice until Monday",
        Incoming("Back on Monday", subject="Out of office: your ticket"),
        "We ran out of officers' badges",
        "My parcel is still missing\n\n> I am out of office until Monday",
    )
    assert is_excluded(messages) == [True, True, False, False]


def test_a_rule_reaches_stored_messages_shows_its_count_and_can_be_taken_back(analyst):
    add_articles()
    receive(*BILLING, *DELIVERY)
    run("cluster")
    urgent = Message.objects.filter(text__startswith="Urgent")

    def has_results():
        return [derived.objects.filter(message__in=urgent).exists() for derived in (Tag, Membership, Suggestion)]

    assert all(has_results())
    add_rule(analyst, "phrase", "urgent")
    assert counted().count() == 24
    assert not any(has_results())
    rule = ExclusionRule.objects.get()
    assert ">8</a>" in analyst.get(reverse("admin:feedback_exclusionrule_changelist")).text
    listed = analyst.get(reverse("admin:feedback_message_changelist"), {"exclusion_rules__id__exact": rule.pk})
    assert listed.context["cl"].result_count == 8

    analyst.post(reverse("admin:feedback_exclusionrule_delete", args=[rule.pk]), {"post": "yes"})
    work()
    assert Message.objects.filter(status="done").count() == 32
    assert all(has_results())


def test_an_edit_is_judged_again(analyst):
    add_rule(analyst, "phrase", "win a prize")
    texts = [BILLING[0], "Win a prize today", "Win a prize tomorrow", BILLING[1]]
    states = [(receive(Incoming(text, external_id="1"))[0].status, Tag.objects.exists()) for text in texts]
    assert states == [("done", True), ("skipped", False), ("skipped", False), ("done", True)]


def test_a_rule_that_exists_is_not_added_twice(analyst):
    add_rule(analyst, "phrase", "unsubscribe")
    assert "already exists" in add_rule(analyst, "phrase", "Unsubscribe").text
