from django import forms
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.exceptions import NotFound, PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from assist.export import with_results
from assist.filters import MAX_ID, MessageFilter, narrow, visible_to
from assist.intake import record_post
from assist.ledger import Ledger
from assist.results import analyze, results_of
from feedback.incoming import Incoming
from feedback.models import Message, Source
from intents.labels import ensure_label_set
from intents.models import LabelSet
from voc_site.api import schema
from voc_site.api.access import token_source
from voc_site.api.parsing import MAX_ITEMS, BadItem, is_list, validated_items
from voc_site.api.serializers import FeedbackSerializer, TextSerializer, as_incoming

PAGE_SIZE = 100
FEEDBACK, TEXT = FeedbackSerializer(), TextSerializer()  # Checking an item leaves no trace in them.


class PageQuery(MessageFilter):
    limit = forms.IntegerField(min_value=1, max_value=MAX_ITEMS, required=False, help_text=f"Default: {PAGE_SIZE}.")
    after = forms.IntegerField(min_value=0, max_value=MAX_ID, required=False, help_text="Start after this id.")


class FeedbackList(APIView):
    @extend_schema(
        operation_id="feedback_list", parameters=schema.parameters_of(PageQuery), responses={200: schema.PAGE}
    )
    def get(self, request: Request) -> Response:
        """Results in the order of their ids. Follow `next` until it is null."""
        query = PageQuery(request.query_params)
        if not query.is_valid():
            raise ValidationError(dict(query.errors))
        limit = query.cleaned_data["limit"] or PAGE_SIZE
        ledger = Ledger()
        later = visible_to(ledger, token_source(request)) & (ledger.messages.id > (query.cleaned_data["after"] or 0))
        ids = ledger.messages.id[narrow(ledger, later, query.choices)][: limit + 1].tolist()
        following = None
        if len(ids) > limit:
            following = replace_query_param(request.build_absolute_uri(), "after", ids[limit - 1])
        return Response({"next": following, "results": [result for _, result in with_results(ids[:limit])]})

    @extend_schema(request=FeedbackSerializer, responses={202: schema.one_or_list(schema.RECEIPT)})
    def post(self, request: Request) -> Response:
        """Store one message, or a list of up to 1,000. The answer comes once they are committed."""
        if not (source := token_source(request)):
            raise PermissionDenied("Sending feedback needs a source's token.")
        items = [as_incoming(item) for item in validated_items(request, FEEDBACK)]
        receipts = [{"id": receipt.message_id} for receipt in record_post(source, items, _label_set_for(source, items))]
        return Response(receipts if is_list(request) else receipts[0], status=status.HTTP_202_ACCEPTED)


def _label_set_for(source: Source, items: list[Incoming]) -> LabelSet | None:
    if not source.may_teach and any(item.labels or item.article_ids for item in items):
        raise PermissionDenied(
            f'An admin has not allowed the source "{source}" to send labels or article_ids, so nothing was stored.'
        )
    if not any(item.labels for item in items):
        return None
    label_set = ensure_label_set(source.label_set)
    for position, item in enumerate(items):
        if len(set(item.labels)) > 1 and not label_set.multi_label:
            raise BadItem(position, {"labels": [f"{label_set} allows one label for each message."]})
    return label_set


class FeedbackDetail(APIView):
    @extend_schema(responses={200: schema.RESULT})
    def get(self, request: Request, id: int) -> Response:
        """One message's result."""
        message = Message.objects.select_related("source").defer("cleaned").filter(pk=id).first()
        if message and token_source(request) in (None, message.source):
            return Response(results_of([message])[0])
        raise NotFound("There is no such message.")


class Analyze(APIView):
    @extend_schema(request=TextSerializer, responses={200: schema.one_or_list(schema.RESULT)})
    def post(self, request: Request) -> Response:
        """The results for one text, or a list of up to 1,000, at once. Nothing is stored."""
        items = validated_items(request, TEXT)
        results = analyze([Incoming(text=item["text"] or "", subject=item.get("subject") or "") for item in items])
        return Response(results if is_list(request) else results[0])
