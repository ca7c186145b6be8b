from django.contrib import admin

from core.admin_base import ReadOnlyAdmin
from topics.models import Change, Membership, SubTopic


@admin.register(SubTopic)
class SubTopicAdmin(ReadOnlyAdmin):
    """A sub-topic is edited on its own page, which "View on site" opens."""

    list_display = ["name", "topic", "status", "created_at"]
    list_filter = ["status"]
    list_select_related = ["topic"]
    search_fields = ["name"]


@admin.register(Change)
class ChangeAdmin(ReadOnlyAdmin):
    list_display = ["subtopic", "kind", "other", "by", "created_at"]
    list_filter = ["kind"]
    list_select_related = ["subtopic", "other"]


@admin.register(Membership)
class MembershipAdmin(ReadOnlyAdmin):
    list_display = ["message", "subtopic", "typical", "by_person"]
    list_select_related = ["message", "subtopic"]
