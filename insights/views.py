from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from assist.export import results_table
from assist.filters import MessageFilter
from assist.results import Result, results_of
from core.errors import Refusal
from core.pages import needs, render_page
from core.templatetags.voc import words
from feedback.models import Message
from feedback.searching import words_of
from insights.charts import COLOURS, Series, columns, outlook_chart
from insights.downloads import download
from insights.excerpts import excerpt
from insights.explorer import Tree, tree_of
from insights.figures import Figures
from insights.filter_bar import filter_bar
from insights.gaps import content_gaps
from insights.overview import overview_of
from insights.periods import Parameters, calendar_for
from insights.rankings import Line, branch_lines, main_scales, ranking_of, ratings_on, tree_lines, tree_table
from insights.scope import PERMISSION, Scope, as_query, scope_of
from insights.search import MEANING, SearchForm, find
from insights.standings import standings
from insights.subtopic import profile_of
from insights.tally import Tally
from intents.models import TOPIC, Label
from topics.models import SubTopic

RANKED_ON_OVERVIEW = 10
MESSAGES_PER_PAGE = 50
LISTED_ARTICLES = 50

Page = Callable[..., HttpResponseBase]


def filtered(form_class: type[MessageFilter]) -> Callable[[Page], Page]:
    """Guard a page and hand it its filters. A filter that cannot be read is explained, never dropped."""

    def decorate(page: Page) -> Page:
        @wraps(page)
        def view(request: HttpRequest, **arguments: int) -> HttpResponseBase:
            form = form_class(request.GET)
            try:
                if form.is_valid():
                    return page(request, form, **arguments)
            except Refusal as refusal:
                form.add_error(None, str(refusal))
            response = render_page(request, "insights/refused.html", title="This cannot be shown", form=form)
            response.status_code = 400
            return response

        return needs(PERMISSION)(view)

    return decorate


@filtered(MessageFilter)
def overview(request: HttpRequest, form: MessageFilter) -> HttpResponse:
    tally = Tally(scope_of(form))
    found = overview_of(tally)
    kind, subjects = ("topic", found["topics"]) if found["topics"] else ("subtopic", found["largest_subtopics"])
    lines = [Line(kind, figures) for figures in subjects[:RANKED_ON_OVERVIEW]]
    return _render(
        request,
        "overview",
        form,
        tally.scope,
        title="Overview",
        found=found,
        ratings=_rating_tiles(found["total"]),
        subject="topic" if found["topics"] else "sub-topic",
        by_subject=_stacked(tally, subjects or [found["total"]]),
        by_intent=_stacked(tally, found["intents"]),
        ranking=ranking_of(lines, found["total"], tally.scope.query()),
        rows=_listed(found["latest_leads"]),
    )


@filtered(MessageFilter)
def explorer(request: HttpRequest, form: MessageFilter, pk: int | None = None) -> HttpResponseBase:
    """Every topic with its largest sub-topics, or one topic with all of its own."""
    topic = get_object_or_404(Label, pk=pk, label_set__name=TOPIC) if pk is not None else None
    tally = Tally(scope_of(form))
    tree = tree_of(tally)
    if topic:
        tree = Tree([branch for branch in tree.branches if branch.topic and branch.topic.title.id == pk], None, [])
    if "export" in request.GET:
        return download(request, tree_table(tally, tree), "topics")

    whole = tally.everything("Messages")
    lines = []
    if not topic:
        lines = tree_lines(tally, tree)
    elif tree.branches:
        whole, lines = tree.branches[0].topic or whole, branch_lines(tally, tree.branches[0])
    total = tally.figures(whole)
    return _render(
        request,
        "explorer",
        form,
        tally.scope,
        title=words(topic) if topic else "Explorer",
        topic=topic,
        total=total,
        ratings=_rating_tiles(total),
        chart=topic and _stacked(tally, [line.figures for line in lines if line.kind == "subtopic"]),
        ranking=ranking_of(lines, total, tally.scope.query()),
        has_topics=topic or any(branch.topic for branch in tree.branches),
        ignored=[] if topic else SubTopic.objects.filter(status=SubTopic.Status.IGNORED).only("name").order_by("name"),
    )


@filtered(MessageFilter)
def subtopic(request: HttpRequest, form: MessageFilter, pk: int) -> HttpResponse:
    shown = get_object_or_404(SubTopic.objects.select_related("topic"), pk=pk)
    if shown.status == SubTopic.Status.MERGED and shown.merged_into:
        return redirect(f"{shown.merged_into.get_absolute_url()}?{request.GET.urlencode()}".rstrip("?"))
    tally = Tally(scope_of(form, subtopic=pk))
    profile = profile_of(shown, tally)
    total = profile["total"]
    return _render(
        request,
        "subtopic",
        form,
        tally.scope,
        title=shown.name,
        subtopic=shown,
        profile=profile,
        ratings=_rating_tiles(total),
        chart=columns(tally.calendar, [Series("Messages", total["trend"], total["query"])], profile["events"]),
        outlook_chart=profile["outlook"] and outlook_chart(profile["outlook"]),
        typical=Message.objects.filter(pk__in=profile["typical"]).select_related("source"),
        changes=shown.changes.select_related("other").order_by("-created_at", "-pk"),
    )


@filtered(SearchForm)
def messages(request: HttpRequest, form: SearchForm) -> HttpResponseBase:
    scope, by, text = scope_of(form, ever=True), form.cleaned_data["by"], form.cleaned_data["q"]
    found = find(scope, by)
    if "export" in request.GET:
        return download(request, results_table(map(int, found.listed(0, len(found.ids)))), "messages")

    by_meaning = by == MEANING and bool(text)
    page = Paginator(range(len(found.ids)), MESSAGES_PER_PAGE).get_page(form.cleaned_data["page"])
    return _render(
        request,
        "messages",
        form,
        scope,
        own=(("by", by),) if by else (),
        title="Messages",
        text=text,
        by_meaning=by_meaning,
        page=page,
        rows=_listed(
            found.listed(page.start_index() - 1, page.end_index()).tolist(), words_of(text) if not by_meaning else []
        ),
        chart="" if by_meaning or not len(found.ids) else _volume(scope),
    )


@filtered(MessageFilter)
def gaps(request: HttpRequest, form: MessageFilter) -> HttpResponse:
    scope = scope_of(form, ever=True)
    articles = [one for one in standings(scope) if one.listed]
    rejected = sorted((one for one in articles if one.rejected), key=lambda one: one.used - one.rejected)
    unused = sorted((one for one in articles if not one.used), key=lambda one: one.suggested)
    return _render(
        request,
        "gaps",
        form,
        scope,
        title="Content gaps",
        gaps=content_gaps(scope),
        has_library=bool(articles),
        rejected=rejected[:LISTED_ARTICLES],
        unused=unused[:LISTED_ARTICLES],
        unused_count=len(unused),
        any_used=len(unused) < len(articles),
    )


def _render(
    request: HttpRequest, name: str, form: MessageFilter, scope: Scope, own: Parameters = (), **context: Any
) -> HttpResponse:
    carried = dict.fromkeys([*scope.period.parameters, *((choice.name, choice.text) for choice in form.choices)])
    return render_page(
        request,
        f"insights/{name}.html",
        bar=filter_bar(form.choices, scope.period, own),
        scope=scope,
        carried=as_query((*carried, *own)),
        has_messages=Message.objects.exists(),
        **context,
    )


def _stacked(tally: Tally, groups: list[Figures]) -> dict[str, Any]:
    present = [figures for figures in groups if figures["count"]]
    series = [Series(words(f["name"]), f["trend"], f["query"]) for f in present[:COLOURS]]
    return {
        "svg": columns(tally.calendar, series),
        "legend": present[:COLOURS],
        "of": len(present),
        "unit": tally.calendar.unit,
    }


def _volume(scope: Scope) -> str:
    times = scope.ledger.messages.written[scope.messages]
    calendar = calendar_for(scope.period, times)
    return columns(calendar, [Series("Messages", calendar.counts(times), scope.query())])


def _rating_tiles(total: Figures) -> list[tuple[Any, Any]]:
    scales = main_scales(total)
    return list(zip(scales, ratings_on(scales, total["before"]), strict=True))


def _listed(ids: Sequence[int], searched: Sequence[str] = ()) -> list[tuple[Message, Result]]:
    found = Message.objects.select_related("source").in_bulk(ids)
    listed = [found[pk] for pk in ids if pk in found]
    for message in listed:
        message.excerpt = excerpt(message, searched)  # type: ignore[attr-defined]
    return list(zip(listed, results_of(listed), strict=True))
