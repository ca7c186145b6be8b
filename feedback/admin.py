from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.db.models import Count, Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, reverse
from django.utils.html import format_html
from unfold.decorators import display

from core import jobs
from core.address import public_address
from core.admin_base import Admin, ReadOnlyAdmin
from core.pages import render_page
from feedback.erasure import erase_messages
from feedback.exclusions import EXCLUDED
from feedback.intake import storable
from feedback.mirrors import MESSAGES
from feedback.models import ExclusionRule, Import, Message, Source
from feedback.queue import requeue
from feedback.searching import MAX_QUERY_LENGTH, with_words
from feedback.sources import issue_token


@admin.register(Source)
class SourceAdmin(Admin):
    list_display = ["name", "message_count", "has_token", "may_teach", "created_at"]
    search_fields = ["name"]
    actions = ["replace_token"]
    deletion_warning = "All its messages, with their labels and links"

    @admin.display(description="Messages")
    def message_count(self, source: Source) -> str:
        return _link_to_messages(int((MESSAGES.load().source == source.pk).sum()), source__id__exact=source.pk)

    @admin.display(boolean=True)
    def has_token(self, source: Source) -> bool:
        return bool(source.token_hash)

    def has_delete_permission(self, request: HttpRequest, obj: Source | None = None) -> bool:
        # The sample company is removed from the start page, which also takes it out of the models.
        return not (obj and obj.is_sample) and bool(super().has_delete_permission(request, obj))

    def delete_model(self, request: HttpRequest, source: Source) -> None:
        Source.objects.filter(pk=source.pk).update(token_hash="")
        jobs.enqueue("delete_source", source.pk)
        self.message_user(
            request, f"A job is removing the messages of {source}; it leaves this list when that is done."
        )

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
    list_display = ["name", "shown_status", "source", "stored", "duplicates", "skipped", "created_at"]
    list_select_related = ["source"]
    search_fields = ["name", "source__name"]

    def get_urls(self) -> list[URLPattern]:
        from feedback import import_views

        listing = [url for url in super().get_urls() if url.name == "feedback_import_changelist"]
        return [*listing, *import_views.urlpatterns]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("feedback.add_import")

    @display(description="Status", label={"done": "success", "stopped": "danger", "not started": "warning"})
    def shown_status(self, run: Import) -> str:
        if run.status in (Import.Status.DONE, Import.Status.UNDONE):
            return run.status
        if jobs.is_open("import", run.pk) or jobs.is_open("undo_import", run.pk):
            return "under way"
        return "not started" if run.status == Import.Status.DRAFT else "stopped"


@admin.register(ExclusionRule)
class ExclusionRuleAdmin(Admin):
    list_display = ["value", "kind", "matches", "created_at"]
    list_filter = ["kind"]
    search_fields = ["value"]
    deletion_warning = "Its messages stay, and count again"

    def get_queryset(self, request: HttpRequest) -> QuerySet[ExclusionRule]:
        return ExclusionRule.objects.annotate(match_count=Count("messages"))

    @admin.display(description="Messages excluded", ordering="match_count")
    def matches(self, rule: Any) -> str:
        link = _link_to_messages(rule.match_count, exclusion_rules__id__exact=rule.pk)
        return format_html("{} (still counting)", link) if jobs.is_open("exclude") else link

    def save_model(self, request: HttpRequest, rule: ExclusionRule, form: Any, change: bool) -> None:
        rule.save()
        jobs.enqueue("exclude")

    def delete_model(self, request: HttpRequest, rule: ExclusionRule) -> None:
        self.delete_queryset(request, ExclusionRule.objects.filter(pk=rule.pk))

    def delete_queryset(self, request: HttpRequest, rules: QuerySet[ExclusionRule]) -> None:
        rules.delete()
        jobs.enqueue("exclude")


def _link_to_messages(count: int, **query: int) -> str:
    url = reverse("admin:feedback_message_changelist", query=query)
    return format_html('<a class="voc-link" href="{}">{}</a>', url, count)


@admin.register(Message)
class MessageAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "source", "channel", "created_at", "status", "reason"]
    list_filter = ["status", "source", "exclusion_rules"]
    list_select_related = ["source"]
    search_fields = ["cleaned"]
    actions = ["process_again"]
    deletion_warning = "Their labels, and all that was derived or learned from them. No import or sync brings them back"

    def get_search_results(self, request: HttpRequest, messages: QuerySet[Message], text: str) -> tuple[Any, bool]:
        return messages.filter(with_words(storable(text[:MAX_QUERY_LENGTH]))) if text else messages, False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return request.user.has_perm("feedback.delete_message")

    def delete_model(self, request: HttpRequest, message: Message) -> None:
        self.delete_queryset(request, Message.objects.filter(pk=message.pk))

    def delete_queryset(self, request: HttpRequest, messages: QuerySet[Message]) -> None:
        erase_messages(messages, by=request.user.get_username())

    def log_deletions(self, request: HttpRequest, messages: Iterable[Message]) -> Any:
        """The admin's log would keep each message's first words."""
        return super().log_deletions(request, [Message(pk=message.pk) for message in messages])

    def has_process_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("feedback.change_message")

    @admin.action(description="Process again", permissions=["process"])
    def process_again(self, request: HttpRequest, messages: QuerySet[Message]) -> None:
        self.message_user(request, f"{requeue(messages.exclude(reason=EXCLUDED))} will be processed again.")
