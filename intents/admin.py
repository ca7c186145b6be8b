from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.admin import TabularInline

from core import jobs
from core.admin_base import Admin, ReadOnlyAdmin
from intents.models import Annotation, Label, LabelSet, Prediction, Tag, TrainedModel


class LabelInline(TabularInline):
    model = Label
    extra = 1


@admin.register(LabelSet)
class LabelSetAdmin(Admin):
    list_display = ["name", "multi_label", "target_precision"]
    inlines = [LabelInline]
    actions = ["train"]

    @admin.action(description="Train", permissions=["change"])
    def train(self, request: HttpRequest, label_sets: QuerySet[LabelSet]) -> None:
        for label_set in label_sets:
            jobs.enqueue("train", label_set.name)
        self.message_user(request, "The training has been asked for; follow it under Jobs.")


@admin.register(Annotation)
class AnnotationAdmin(ReadOnlyAdmin):
    list_display = ["message", "label_set", "label", "rater", "origin", "created_at"]
    list_filter = ["label_set", "origin"]
    list_select_related = ["message", "label_set", "label"]


@admin.register(TrainedModel)
class TrainedModelAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "active", "labelled", "measured", "created_at"]


@admin.register(Prediction)
class PredictionAdmin(ReadOnlyAdmin):
    list_display = ["message", "label_set", "ranking"]
    list_select_related = ["message", "label_set"]


@admin.register(Tag)
class TagAdmin(ReadOnlyAdmin):
    list_display = ["message", "label", "confident", "by_person"]
    list_select_related = ["message", "label"]
