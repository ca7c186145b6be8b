"""The baseline webhook: a DRF view with a model serializer, and a Celery task for each message.

It has VoC's server, database, table, middleware and token check, so the two are equally durable.
"""

from celery import current_app
from django.conf import settings
from django.urls import path

from voc_site.wsgi import application  # isort: skip  # It sets Django up.

from rest_framework.generics import CreateAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import ModelSerializer

from feedback.models import Message


class MessageSerializer(ModelSerializer[Message]):
    class Meta:
        model = Message
        fields = ("id", "external_id", "subject", "text", "created_at", "channel", "customer", "rating")


class Webhook(CreateAPIView[Message]):
    def create(self, request: Request) -> Response:
        items = request.data if isinstance(request.data, list) else [request.data]
        serializer = MessageSerializer(data=items, many=True)
        serializer.is_valid(raise_exception=True)
        ids = [message.pk for message in serializer.save(source=request.auth)]  # type: ignore[attr-defined]
        for pk in ids:
            current_app.send_task("encode_one", [pk], queue="plain")
        return Response([{"id": pk} for pk in ids], status=202)


urlpatterns = [path("api/v1/feedback/", Webhook.as_view())]
settings.ROOT_URLCONF = __name__

__all__ = ["application"]
