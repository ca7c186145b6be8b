"""What annotators and analysts do in these tests. The texts are model-written."""

from django.urls import reverse

from feedback.incoming import Incoming
from intents.labels import describe_labels, find_label_set
from intents.models import Label, LabelSet
from tests.helpers import BILLING, DELIVERY, receive, run

AREAS = {"billing": "Invoices and charges.", "delivery": "Parcels and couriers.", "account": "Logins and passwords."}
ACCOUNT = [
    f"{opening} {problem}"
    for opening in ("Hello,", "Urgent:", "Sorry, but")
    for problem in ("I forgot my password", "I cannot log in to my account", "my login is locked")
]


def define(name="area", labels=AREAS, **settings):
    describe_labels(name, labels)
    LabelSet.objects.filter(name=name).update(**settings)
    return find_label_set(name)


def label(label_set, name):
    return Label.with_retired.get(label_set=label_set, name=name, merged_into=None)


def give(label_set, name, texts, rater=""):
    return receive(
        *(Incoming(text=text, external_id=text, labels=(name,), rater=rater) for text in texts), label_set=label_set
    )


def trained(name="area"):
    label_set = define(name)
    for area, texts in (("billing", BILLING), ("delivery", DELIVERY), ("account", ACCOUNT)):
        give(label_set, area, texts)
    run("train", name)
    return label_set


def tags(message, label_set):
    return list(message.tags.filter(label__label_set=label_set).order_by("pk").values_list("label__name", "by_person"))


def post(client, name, label_set, /, *arguments, **data):
    return client.post(reverse(name, args=[label_set.pk, *arguments]), data, follow=True)


def get(client, name, label_set, *arguments, **query):
    return client.get(reverse(name, args=[label_set.pk, *arguments]), query, follow=True)


def step(client, label_set, action="start", message=None, *names):
    """Returns the ids of the messages that come next."""
    labels = [label(label_set, name).pk for name in names]
    reply = post(client, "annotate-step", label_set, action=action, message=message or "", labels=labels)
    assert reply.status_code == 200, reply.text
    return [item["id"] for item in reply.json()["messages"]]
