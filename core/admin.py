from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.decorators import display

from core import jobs, outbox
from core.admin_base import ReadOnlyAdmin
from core.models import AuditEntry, Job, OutboxEntry
from core.roles import is_admin


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "shown_status", "outcome", "created_at", "finished_at"]
    list_filter = ["status", "kind"]
    actions = ["retry"]

    @display(description="Status", label={"done": "success", "failed": "danger", "running": "info"})
    def shown_status(self, job: Job) -> str:
        return job.status

    def outcome(self, job: Job) -> str:
        if job.status == Job.Status.RUNNING:
            return job.stage if job.percent is None else f"{job.stage}: {job.percent}%"
        figures = [f"{name.replace('_', ' ')} {value}" for name, value in job.summary.items() if type(value) is int]
        return job.error or ", ".join(figures)

    @admin.action(description="Run again", permissions=["retry"])
    def retry(self, request: HttpRequest, chosen: QuerySet[Job]) -> None:
        for job in chosen:
            jobs.enqueue(job.kind, job.target, **job.options)

    def has_retry_permission(self, request: HttpRequest) -> bool:
        return is_admin(request)


@admin.register(AuditEntry)
class AuditAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "action", "by", "detail"]
    list_filter = ["action"]


@admin.register(OutboxEntry)
class OutboxAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "destination", "shown_status", "error", "attempts", "queued_at", "finished_at"]
    list_filter = ["status", "destination"]
    exclude = ["key"]
    actions = ["retry"]

    @display(description="Status", label={"delivered": "success", "failed": "danger", "sending": "info"})
    def shown_status(self, entry: OutboxEntry) -> str:
        return entry.status

    @admin.action(description="Try again now", permissions=["retry"])
    def retry(self, request: HttpRequest, chosen: QuerySet[OutboxEntry]) -> None:
        self.message_user(request, f"{outbox.retry(chosen)} will be tried again.")

    def has_retry_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("core.change_outboxentry")
