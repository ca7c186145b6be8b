from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.html import format_html
from unfold.decorators import action
from unfold.widgets import UnfoldAdminFileFieldWidget

from core import jobs
from core.admin_base import Admin, ReadOnlyAdmin
from core.errors import Refusal
from core.pages import render_page
from crawler.models import Article, Crawl, HelpSite

SHOWN_ENTRIES = 2000


class LibraryAdmin(Admin):
    """Deleting from the library changes what is suggested."""

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        obj.delete()
        jobs.enqueue("suggest")

    def delete_queryset(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        chosen.delete()
        jobs.enqueue("suggest")


@admin.register(HelpSite)
class HelpSiteAdmin(LibraryAdmin):
    list_display = ["url", "article_count", "last_crawl", "refresh"]
    actions = ["crawl_now"]
    deletion_warning = "All its articles"

    @admin.display(description="Articles")
    def article_count(self, site: HelpSite) -> int:
        return site.articles.filter(listed=True).count()

    def last_crawl(self, site: HelpSite) -> str:
        if jobs.is_open("crawl", site.pk):
            return "Under way"
        if crawl := site.crawls.defer("entries").order_by("pk").last():
            return format_html('<a class="voc-link" href="{}">{}</a>', crawl.get_absolute_url(), crawl.outcome)
        return "None yet"

    def save_model(self, request: HttpRequest, site: HelpSite, form: Any, change: bool) -> None:
        site.save()
        if "url" in form.changed_data:
            jobs.enqueue("crawl", site.pk)

    @admin.action(description="Crawl now", permissions=["change"])
    def crawl_now(self, request: HttpRequest, sites: QuerySet[HelpSite]) -> None:
        for site in sites.filter(is_sample=False):
            jobs.enqueue("crawl", site.pk)


@admin.register(Crawl)
class CrawlAdmin(ReadOnlyAdmin):
    list_display = ["site", "finished_at", "outcome", "complete"]
    fields = ["site", "finished_at", "outcome", "complete", "report"]

    def report(self, crawl: Crawl) -> str:
        entries = sorted(crawl.entries)
        return render_to_string("crawler/report.html", {"entries": entries[:SHOWN_ENTRIES], "total": len(entries)})


class ArticleFileForm(forms.Form):
    file = forms.FileField(
        widget=UnfoldAdminFileFieldWidget,
        help_text="CSV, xlsx or JSON with the columns id, subject, text and article_url. A known id is updated.",
    )


@admin.register(Article)
class ArticleAdmin(LibraryAdmin):
    list_display = ["title", "key", "site", "listed", "updated_at"]
    list_filter = ["listed", "site"]
    list_select_related = ["site"]
    search_fields = ["title", "key", "text"]
    fields = ["title", "key", "text", "url", "listed"]
    ordering = ["title"]
    actions_list = ["import_file"]

    def get_prepopulated_fields(self, request: HttpRequest, obj: Article | None = None) -> dict[str, list[str]]:
        return {} if obj else {"key": ["title"]}

    def get_readonly_fields(self, request: HttpRequest, obj: Article | None = None) -> list[str]:
        # Links name an article by its id, and the next crawl would undo an edit of the rest.
        return [] if obj is None else ["title", "key", "text", "url"] if obj.site_id else ["key"]

    def save_model(self, request: HttpRequest, article: Article, form: Any, change: bool) -> None:
        from crawler.library import write_article

        write_article(article, reworded=bool({"title", "text"} & set(form.changed_data)))
        jobs.enqueue("suggest")

    @action(description="Import a file", permissions=["add"], url_path="import")
    def import_file(self, request: HttpRequest) -> HttpResponse:
        from crawler.importing import import_articles
        from feedback.files import Table

        form = ArticleFileForm(request.POST, request.FILES) if request.method == "POST" else ArticleFileForm()
        if form.is_valid():
            try:
                summary = import_articles(Table(form.cleaned_data["file"].file))
            except Refusal as refusal:
                form.add_error("file", str(refusal))
            else:
                jobs.enqueue("suggest")
                self.message_user(request, "{added} added, {changed} changed, {unchanged} unchanged.".format(**summary))
                for reason, count in summary["rejected"].items():
                    self.message_user(request, f"{count} rejected: {reason}.", messages.WARNING)
                return redirect("admin:crawler_article_changelist")
        return render_page(request, "core/form.html", title="Import articles", form=form, submit="Import")
