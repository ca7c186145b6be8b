from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from core.admin_base import Admin, ReadOnlyAdmin
from topics.models import Membership, SubTopic


@admin.register(SubTopic)
class SubTopicAdmin(Admin):
    list_display = ["name", "topic", "status", "created_at"]
    list_filter = ["status"]
    list_select_related = ["topic"]
    search_fields = ["name"]
    readonly_fields = ["topic", "keywords", "article", "status", "merged_into"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: SubTopic | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, subtopic: SubTopic, form: Any, change: bool) -> None:
        subtopic.renamed |= "name" in form.changed_data
        subtopic.save(update_fields=["name", "renamed"])


@admin.register(Membership)
class MembershipAdmin(ReadOnlyAdmin):
    list_display = ["message", "subtopic", "typical"]
    list_select_related = ["message", "subtopic"]
