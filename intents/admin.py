"""The stored rows, to look at. Changes go through the label pages, which keep tags and models in step."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from core.admin_base import ReadOnlyAdmin
from intents.models import Annotation, LabelSet, Prediction, Tag, TrainedModel


@admin.register(LabelSet)
class LabelSetAdmin(ReadOnlyAdmin):
    list_display = ["name", "multi_label", "required_annotators", "target_precision"]


@admin.register(Annotation)
class AnnotationAdmin(ReadOnlyAdmin):
    list_display = ["message", "label_set", "label", "rater", "origin", "created_at"]
    list_filter = ["label_set", "origin"]
    list_select_related = ["message", "label_set", "label"]
    search_fields = ["rater", "label__name"]


@admin.register(TrainedModel)
class TrainedModelAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "active", "pinned", "labelled", "measured", "created_at"]
    list_filter = ["label_set", "active"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[TrainedModel]:
        return TrainedModel.objects.select_related("label_set").defer("weights")


@admin.register(Prediction)
class PredictionAdmin(ReadOnlyAdmin):
    list_display = ["message", "label_set", "ranking"]
    list_select_related = ["message", "label_set"]


@admin.register(Tag)
class TagAdmin(ReadOnlyAdmin):
    list_display = ["message", "label", "confident", "by_person"]
    list_select_related = ["message", "label"]
