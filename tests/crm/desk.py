"""A fake CRM connected to VoC, and the steps that tests take with the two. The texts are model-written."""

from urllib.parse import urlsplit

from django.test import Client
from django.utils import timezone

from core import outbox
from core.models import OutboxEntry
from crm.models import Connection
from crm.polling import poll
from crm.vendors import vendor_of
from feedback.models import Message
from intents.models import LabelSet
from workers.pipeline import process_batch
from workers.senders import SENDERS

CHARGED = "My card was charged twice for one invoice"
LATE = "My parcel has still not arrived"
BILLING_TAG, DELIVERY_TAG = "voc_topic_billing", "voc_topic_delivery"


def work():
    """Do what is due, as the workers would."""
    while process_batch() or outbox.deliver_next(SENDERS):
        pass


def wait():
    """Let every pause run out."""
    OutboxEntry.objects.filter(status="pending").update(due_at=timezone.now())


def send(delivery):
    url = urlsplit(delivery.url)
    client = Client(enforce_csrf_checks=True)
    return client.post(f"{url.path}?{url.query}", delivery.body, delivery.content_type, headers=delivery.headers)


class Desk:
    def __init__(self, crm, admin):
        self.crm, self.admin = crm, admin
        self.settings = {
            "name": "Support",
            "address": f"{crm.url}/some/page",
            "tagged_sets": [LabelSet.objects.get(name="topic").pk],
            "topic_field": crm.topic_field,
            "writes_note": "on",
            "calls_per_minute": 1_000_000,
            **crm.settings,
        }
        added = admin.post(f"/admin/crm/connection/add/?vendor={crm.name}", self.settings)
        assert added.status_code == 302, added.context["errors"]
        self.page = added["Location"]

    @property
    def connection(self):
        return Connection.objects.get()

    @property
    def messages(self):
        return Message.objects.filter(source__name="Support").order_by("pk")

    def configure(self, **changes):
        self.settings.update(changes)
        changed = self.admin.post(f"/admin/crm/connection/{self.connection.pk}/change/", self.settings)
        assert changed.status_code == 302, changed.context["errors"]

    def press(self, action):
        return self.admin.post(self.page, {"action": action}, follow=True).text

    def signed(self, body, **options):
        return self.crm.signed(vendor_of(self.connection).webhook_url(), body, **options)

    def deliver(self):
        """Send the webhooks that are due."""
        due, self.crm.events = self.crm.events, []
        for body in due:
            assert self.crm.accepts(send(self.signed(body)))

    def settle(self, *, webhooks=True):
        """Run until nothing more happens. Without webhooks, VoC has to find out for itself."""
        if not webhooks:
            work()
            poll()
        for _ in range(20):
            if webhooks:
                self.deliver()
            else:
                self.crm.events.clear()
            wait()
            work()
            if not self.crm.events and not OutboxEntry.objects.filter(status="pending").exists():
                return
        raise AssertionError(list(OutboxEntry.objects.exclude(status="delivered").values_list("kind", "error")))
