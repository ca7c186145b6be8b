from typing import Any

from django.contrib import admin
from django.db.models import Count, Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html

from core import bulk
from core.address import public_address
from core.admin_base import Admin, ReadOnlyAdmin
from core.pages import render_page
from feedback.models import Import, Message, Source
from feedback.queue import requeue
from feedback.sources import issue_token


@admin.register(Source)
class SourceAdmin(Admin):
    list_display = ["name", "message_count", "has_token", "may_teach", "created_at"]
    search_fields = ["name"]
    actions = ["replace_token"]
    deletion_warning = "All its messages, with their labels and links"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Source]:
        return Source.objects.annotate(message_count=Count("messages"))

    @admin.display(description="Messages", ordering="message_count")
    def message_count(self, source: Any) -> str:
        url = reverse("admin:feedback_message_changelist", query={"source__id__exact": source.pk})
        return format_html('<a class="voc-link" href="{}">{}</a>', url, source.message_count)

    @admin.display(boolean=True)
    def has_token(self, source: Source) -> bool:
        return bool(source.token_hash)

    def has_delete_permission(self, request: HttpRequest, obj: Source | None = None) -> bool:
        # The sample company is removed from the start page, which also takes it out of the models.
        return not (obj and obj.is_sample) and bool(super().has_delete_permission(request, obj))

    def delete_model(self, request: HttpRequest, source: Source) -> None:
        bulk.delete(source.messages.all())
        source.delete()

    def delete_queryset(self, request: HttpRequest, sources: QuerySet[Source]) -> None:
        for source in sources.filter(is_sample=False):
            self.delete_model(request, source)

    def response_add(self, request: HttpRequest, source: Source, post_url_continue: str | None = None) -> HttpResponse:
        return _show_new_tokens(request, [source])

    @admin.action(description="Replace the token", permissions=["change"])
    def replace_token(self, request: HttpRequest, sources: QuerySet[Source]) -> HttpResponse:
        return _show_new_tokens(request, list(sources.filter(is_sample=False)))


def _show_new_tokens(request: HttpRequest, sources: list[Source]) -> HttpResponse:
    tokens = [(source, issue_token(source)) for source in sources]
    url = public_address() + reverse("api-feedback")
    return render_page(request, "feedback/tokens.html", title="Webhook token", tokens=tokens, url=url)


@admin.register(Import)
class ImportAdmin(ReadOnlyAdmin):
    list_display = ["name", "source", "stored", "duplicates", "created_at"]


@admin.register(Message)
class MessageAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "source", "channel", "created_at", "status", "reason"]
    list_filter = ["status", "source"]
    list_select_related = ["source"]
    search_fields = ["=external_id", "=customer", "cleaned"]
    actions = ["process_again"]
    deletion_warning = "All that was derived from them, and their labels"

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return request.user.has_perm("feedback.delete_message")

    def has_process_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("feedback.change_message")

    @admin.action(description="Process again", permissions=["process"])
    def process_again(self, request: HttpRequest, messages: QuerySet[Message]) -> None:
        self.message_user(request, f"{requeue(messages)} will be processed again.")
