from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from unfold.decorators import action, display
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from core import outbox
from core.address import public_address
from core.admin_base import Admin
from core.errors import Refusal
from core.http import new_signing_secret
from core.models import OutboxEntry
from core.pages import render_page
from crm.forms import ConnectionForm, GenericWebhookForm, SubscriptionForm
from crm.models import Connection, GenericWebhook, Subscription
from crm.polling import poll_connection, restart_history
from crm.queueing import entries_of
from crm.vendor import Vendor
from crm.vendors import VENDORS

READING = ["history_from", "left_out", "extra_fields"]
TEACHING = ["topic_tags", "category_field", "labels_from"]
WRITING = ["tagged_sets", "topic_field", "writes_note", "calls_per_minute"]


class SettingsAdmin(Admin):
    view_on_site = False

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *arguments: Any, **options: Any) -> Any:
        context.update(show_save_and_add_another=False, show_save_and_continue=False)
        return super().render_change_form(request, context, *arguments, **options)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        if db_field.many_to_many:  # Without the buttons that would add a label or a set from here.
            return db_field.formfield(widget=UnfoldAdminCheckboxSelectMultipleWidget, **options)
        return super().formfield_for_dbfield(db_field, request, **options)


@admin.register(Connection)
class ConnectionAdmin(SettingsAdmin):
    form = ConnectionForm
    list_display = ["page", "crm", "shown_writing", "problem"]
    list_display_links = None
    list_select_related = ["source"]
    actions_list = ["generic_webhooks", "outgoing_webhooks"]
    deletion_warning = "Its messages stay, under their source; nothing changes in the CRM"

    @admin.display(description="Name")
    def page(self, connection: Connection) -> str:
        return format_html('<a class="voc-link" href="{}">{}</a>', connection.get_absolute_url(), connection)

    @admin.display(description="CRM")
    def crm(self, connection: Connection) -> str:
        return VENDORS[connection.vendor].title

    @display(description="Writing", label={"on": "success", "paused": "warning", "preview": "info"})
    def shown_writing(self, connection: Connection) -> str:
        return connection.writing

    def problem(self, connection: Connection) -> str:
        return _last_error(entries_of(connection))

    @action(description="Generic webhooks", url_path="generic")
    def generic_webhooks(self, request: HttpRequest) -> HttpResponse:
        return redirect("admin:crm_genericwebhook_changelist")

    @action(description="Outgoing webhooks", url_path="outgoing")
    def outgoing_webhooks(self, request: HttpRequest) -> HttpResponse:
        return redirect("admin:crm_subscription_changelist")

    def add_view(self, request: HttpRequest, *arguments: Any, **options: Any) -> Any:
        if not self.has_add_permission(request):
            raise PermissionDenied
        if request.GET.get("vendor") not in VENDORS:
            titles = {name: vendor.title for name, vendor in VENDORS.items()}
            return render_page(request, "crm/choose.html", title="Connect a CRM", vendors=titles)
        return super().add_view(request, *arguments, **options)

    def get_fieldsets(self, request: HttpRequest, obj: Connection | None = None) -> list[Any]:
        vendor = _vendor(request, obj)
        return [
            (f"{vendor.title} account", {"fields": ["name", *vendor.settings]}),
            ("What VoC reads", {"fields": READING}),
            ("Topics from your tickets", {"fields": TEACHING}),
            ("What VoC writes, once you switch it on", {"fields": WRITING}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Connection | None = None) -> list[str]:
        # Another account's tickets would overwrite these, or be taken for deletions.
        has_tickets = obj and obj.tickets.exists()
        return ["address", "account_id"] if has_tickets else []

    def get_form(
        self, request: HttpRequest, obj: Connection | None = None, change: bool = False, **options: Any
    ) -> Any:
        form = super().get_form(request, obj, change=change, **options)
        form.vendor = _vendor(request, obj)
        return form

    def save_model(self, request: HttpRequest, connection: Connection, form: Any, change: bool) -> None:
        lowest, highest = form.vendor.rating_scale
        form.save_source(connection, rating_min=lowest, rating_max=highest)
        connection.vendor, connection.access_token = form.vendor.name, ""
        connection.save()
        if not change or set(form.changed_data) & {*READING, *TEACHING, "rating_field"}:
            restart_history(connection)
        outbox.retry(entries_of(connection))  # The change may be what they were waiting for.
        poll_connection(connection)

    def response_add(self, request: HttpRequest, connection: Connection, *_: Any) -> HttpResponse:
        return redirect(connection)

    def response_change(self, request: HttpRequest, connection: Connection) -> HttpResponse:
        return redirect(connection)


def _vendor(request: HttpRequest, connection: Connection | None) -> type[Vendor]:
    return VENDORS[connection.vendor if connection else request.GET["vendor"]]


def _last_error(entries: QuerySet[OutboxEntry]) -> str:
    troubled = entries.exclude(status=OutboxEntry.Status.DELIVERED).exclude(error="")
    return troubled.order_by("-pk").values_list("error", flat=True).first() or ""


class SigningAdmin(SettingsAdmin):
    """Makes a signing secret where none was given, and shows it once."""

    def response_add(self, request: HttpRequest, obj: Any, *_: Any) -> HttpResponse:
        secret = "" if obj.secret else new_signing_secret()
        if secret:
            obj.secret = secret
            obj.save(update_fields=["secret"])
        return render_page(
            request,
            "crm/secret.html",
            title=str(obj),
            secret=secret,
            address=_address(obj) if isinstance(obj, GenericWebhook) else "",
            back=reverse(f"admin:crm_{self.opts.model_name}_changelist"),
        )


@admin.register(GenericWebhook)
class GenericWebhookAdmin(SigningAdmin):
    form = GenericWebhookForm
    list_display = ["__str__", "address", "heard_at", "problem"]
    list_select_related = ["source"]
    deletion_warning = "Its messages stay, under their source"
    fieldsets = [
        (None, {"fields": ["name", "secret"]}),
        (
            "Where each part is in the sender's JSON",
            {
                "description": "A path is keys and positions with dots between them, as in data.messages.0.body.",
                "fields": [
                    ("text_path", "subject_path"),
                    ("id_path", "created_at_path"),
                    ("channel_path", "customer_path"),
                    ("rating_path", "solved_path"),
                    "field_paths",
                    ("only_path", "only_values"),
                ],
            },
        ),
    ]

    def address(self, webhook: GenericWebhook) -> str:
        return _address(webhook)

    def save_model(self, request: HttpRequest, webhook: GenericWebhook, form: Any, change: bool) -> None:
        form.save_source(webhook)
        webhook.problem = ""
        webhook.save()


def _address(webhook: GenericWebhook) -> str:
    return public_address() + reverse("crm-generic-events", args=[webhook.pk])


@admin.register(Subscription)
class SubscriptionAdmin(SigningAdmin):
    form = SubscriptionForm
    fields = ["name", "url", "secret", "labels", "active"]
    list_display = ["name", "active", "problem"]
    actions = ["send_test"]

    def problem(self, subscription: Subscription) -> str:
        return _last_error(OutboxEntry.objects.filter(destination=subscription.outbox_name))

    def save_model(self, request: HttpRequest, subscription: Subscription, form: Any, change: bool) -> None:
        subscription.is_filtered = bool(form.cleaned_data["labels"])
        subscription.save()

    @admin.action(description="Send a test event", permissions=["change"])
    def send_test(self, request: HttpRequest, subscriptions: QuerySet[Subscription]) -> None:
        from crm.announcing import send_test_event

        for subscription in subscriptions:
            try:
                send_test_event(subscription)
            except Refusal as refusal:
                self.message_user(request, f"{subscription}: {refusal}", messages.ERROR)
            else:
                self.message_user(request, f"{subscription} took the test event.")
