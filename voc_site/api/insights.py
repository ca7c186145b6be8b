"""The insight pages' data. Each number comes with a `query`, which makes `messages/` list the messages behind it."""

from typing import Any, TypedDict, TypeVar

from django.urls import path
from drf_spectacular.plumbing import resolve_type_hint
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from assist.export import with_results
from assist.filters import MessageFilter
from assist.results import Result
from feedback.models import Source
from insights.explorer import Exploration, exploration_of
from insights.overview import Overview, overview_of
from insights.scope import PERMISSION, scope_of
from insights.search import SearchForm, find
from insights.subtopic import Profile, profile_of
from insights.tally import Tally
from topics.models import SubTopic
from voc_site.api.access import token_source
from voc_site.api.feedback import PAGE_SIZE
from voc_site.api.schema import parameters_of

Form = TypeVar("Form", bound=MessageFilter)


class Matches(TypedDict):
    count: int
    next: str | None
    results: list[Result]


class SourceOrAnalyst(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return isinstance(request.auth, Source) or request.user.has_perm(PERMISSION)


class InsightView(APIView):
    permission_classes = [SourceOrAnalyst]

    @property
    def source(self) -> Source | None:
        return token_source(self.request)

    def filters(self, form_class: type[Form]) -> Form:
        form = form_class(self.request.query_params)
        if not form.is_valid():
            raise ValidationError(dict(form.errors))
        return form


def described(answer: type, form_class: type[MessageFilter] = MessageFilter) -> Any:
    schema = resolve_type_hint(answer)  # type: ignore[no-untyped-call]
    return extend_schema(parameters=parameters_of(form_class), responses={200: schema}, tags=["insights"])


class OverviewView(InsightView):
    @described(Overview)
    def get(self, request: Request) -> Response:
        """Volume by intent and topic, movers, ratings and leads. Give any number's `query` to `messages/`."""
        return Response(overview_of(Tally(scope_of(self.filters(MessageFilter), self.source))))


class ExplorerView(InsightView):
    @described(Exploration)
    def get(self, request: Request) -> Response:
        """Every topic with its sub-topics, and the messages that fit none."""
        return Response(exploration_of(Tally(scope_of(self.filters(MessageFilter), self.source))))


class SubTopicView(InsightView):
    @described(Profile)
    def get(self, request: Request, id: int) -> Response:
        """One sub-topic: its trend, the next two weeks, its articles and how its tickets ended."""
        subtopics = SubTopic.objects.select_related("topic")
        if self.source:
            subtopics = subtopics.filter(memberships__message__source=self.source)
        if not (subtopic := subtopics.filter(pk=id).first()):
            raise NotFound("There is no such sub-topic.")
        return Response(profile_of(subtopic, Tally(scope_of(self.filters(MessageFilter), self.source, subtopic=id))))


class MessagesView(InsightView):
    @described(Matches, SearchForm)
    def get(self, request: Request) -> Response:
        """The messages that are counted, newest first; in a search by meaning, closest first."""
        form = self.filters(SearchForm)
        found = find(scope_of(form, self.source, ever=True), form.cleaned_data["by"])
        page = form.cleaned_data["page"] or 1
        ids = found.listed((page - 1) * PAGE_SIZE, page * PAGE_SIZE).tolist()
        has_more = page * PAGE_SIZE < len(found.ids)
        matches = Matches(
            count=len(found.ids),
            next=replace_query_param(request.build_absolute_uri(), "page", page + 1) if has_more else None,
            results=[result for _, result in with_results(ids)],
        )
        return Response(matches)


urlpatterns = [
    path("overview/", OverviewView.as_view(), name="api-overview"),
    path("explorer/", ExplorerView.as_view(), name="api-explorer"),
    path("subtopics/<int:id>/", SubTopicView.as_view(), name="api-subtopic"),
    path("messages/", MessagesView.as_view(), name="api-messages"),
]
