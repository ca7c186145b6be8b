from django.contrib import admin

from assist.models import ArticleLink, Suggestion
from core.admin_base import ReadOnlyAdmin


@admin.register(Suggestion)
class SuggestionAdmin(ReadOnlyAdmin):
    list_display = ["message", "rank", "article", "score", "confident"]
    list_filter = ["confident"]
    list_select_related = ["message", "article"]


@admin.register(ArticleLink)
class ArticleLinkAdmin(ReadOnlyAdmin):
    list_display = ["message", "article", "helpful", "created_at"]
    list_filter = ["helpful"]
    list_select_related = ["message"]
    search_fields = ["article"]
