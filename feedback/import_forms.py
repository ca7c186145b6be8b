"""The questions of an upload: the file, what its columns hold, and what becomes of its old labels."""

from collections import Counter
from dataclasses import asdict, replace
from typing import Any

from django import forms
from django.apps import apps
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Model
from unfold.widgets import UnfoldAdminFileFieldWidget

from feedback.channels import CHANNELS, NPS
from feedback.files import Columns, Table
from feedback.incoming import MAX_NAME_LENGTH
from feedback.plans import Plan
from feedback.ratings import check_scale
from feedback.uploads import MAX_UPLOAD_MB

MAX_KEPT = 50  # Each is stored with every message.
MAX_MAPPED_LABELS = 400  # Each has two fields, and Django takes 1,000 in a request.
MAX_TITLE_CHARS = 90
TOO_LARGE = f"The file is over {MAX_UPLOAD_MB} MB; gzip it, split it, or import it with the ingest command."

PARTS = {
    "text": "Text",
    "subject": "Subject",
    "id": "Id",
    "created_at": "Date",
    "channel": "Channel",
    "customer": "Customer",
    "rating": "Rating",
    "solved": "Solved",
    "resolved_at": "Date resolved",
    "article_ids": "Articles that answered it",
    "labels": "Label column",
    "rater": "Who labelled it",
}


def label_set_model() -> type[Model]:
    """By name, since label sets stand on this app and not the other way round."""
    return apps.get_model("intents", "LabelSet")


class UploadForm(forms.Form):
    file = forms.FileField(
        max_length=255,
        widget=UnfoldAdminFileFieldWidget({"data-max-bytes": MAX_UPLOAD_MB * 10**6, "data-too-large": TOO_LARGE}),
        help_text=f"CSV, TSV, xlsx, JSON or JSON Lines, gzipped or not, up to {MAX_UPLOAD_MB} MB.",
    )

    def clean_file(self) -> "UploadedFile[Any]":
        file: UploadedFile[Any] = self.cleaned_data["file"]
        if (file.size or 0) > MAX_UPLOAD_MB * 10**6:
            raise forms.ValidationError(TOO_LARGE)
        return file


class PlanForm(forms.Form):
    source = forms.CharField(
        max_length=MAX_NAME_LENGTH,
        required=False,
        widget=forms.TextInput({"list": "sources", "autocomplete": "off"}),
        help_text="Rows that a source has already are not stored again: give a later export the same source.",
    )
    whole_channel = forms.ChoiceField(
        label="Channel of the whole file",
        required=False,
        choices=[("", "As the file says"), *((name, "NPS" if name == NPS else name.capitalize()) for name in CHANNELS)],
    )
    rating_min = forms.FloatField(label="Lowest possible rating", required=False)
    rating_max = forms.FloatField(label="Highest possible rating", required=False)
    date_order = forms.ChoiceField(
        required=False,
        choices=[
            ("", "Choose…"),
            ("dmy", "Day first (31/12)"),
            ("mdy", "Month first (12/31)"),
        ],
    )
    label_set = forms.CharField(
        required=False,
        widget=forms.TextInput({"list": "label-sets", "autocomplete": "off"}),
        help_text="An existing set, or a name for a new one.",
    )
    label_separator = forms.ChoiceField(
        label="Labels in a cell",
        required=False,
        choices=[
            ("", "One"),
            ("|", "Several, between bars (|)"),
            (",", "Several, between commas"),
            (";", "Several, between semicolons"),
            (" ", "Several, between spaces"),
        ],
    )

    def __init__(self, table: Table, plan: Plan, data: Any = None) -> None:
        initial = plan.as_json() | asdict(plan.columns) | {"whole_channel": plan.channel}
        super().__init__(data, initial=initial | {"label_set": plan.label_set or "topic"})
        choices = [(column, column[:MAX_TITLE_CHARS]) for column in table.columns]
        for part, label in PARTS.items():
            self.fields[part] = forms.ChoiceField(label=label, required=False, choices=[("", "None"), *choices])
        self.fields["kept"] = forms.MultipleChoiceField(required=False, choices=choices)

    def clean_label_set(self) -> str:
        name: str = self.cleaned_data["label_set"]
        if self.data.get("labels"):
            label_set_model()._meta.get_field("name").clean(name, None)  # type: ignore[union-attr]
        return name

    def clean(self) -> None:
        chosen = self.cleaned_data
        if not chosen.get("text") and not chosen.get("rating"):
            self.add_error("text", "Choose the column that holds the customers' words.")
        if len(chosen.get("kept", ())) > MAX_KEPT:
            self.add_error(None, f"Keep at most {MAX_KEPT} other columns.")
        check_scale(chosen.get("rating_min"), chosen.get("rating_max"))

    def plan(self) -> Plan:
        """From the fields that are valid, so that the preview follows an unfinished form too."""
        chosen = self.cleaned_data
        parts = {part: chosen.get(part) or None for part in PARTS}
        kept = tuple(column for column in chosen.get("kept", ()) if column not in parts.values())
        return Plan(
            Columns(**parts, label_separator=chosen.get("label_separator", ""), kept=kept),
            source=chosen.get("source") or None,
            channel=chosen.get("whole_channel", ""),
            rating_min=chosen.get("rating_min"),
            rating_max=chosen.get("rating_max"),
            date_order=chosen.get("date_order") or None,
            label_set=chosen.get("label_set") if parts["labels"] else None,
        )


class LabelsForm(forms.Form):
    """For each of the commonest old labels: whether it is learned, and under which name."""

    def __init__(self, plan: Plan, counts: Counter[str], data: Any = None) -> None:
        super().__init__(data)
        self._plan = plan
        self._listed = counts.most_common(MAX_MAPPED_LABELS)
        self.unlisted = len(counts) - len(self._listed)
        for number, (old, _) in enumerate(self._listed):
            self.fields[f"learn_{number}"] = forms.BooleanField(
                required=False,
                initial=plan.label_names is None or old in plan.label_names,
                widget=forms.CheckboxInput({"aria-label": f"Learn {old}"}),
            )
            self.fields[f"name_{number}"] = forms.CharField(
                required=False,
                max_length=MAX_NAME_LENGTH,
                initial=(plan.label_names or {}).get(old, old),
                widget=forms.TextInput({"list": "labels", "autocomplete": "off", "aria-label": f"Learn {old} as"}),
            )

    def rows(self) -> list[tuple[str, int, forms.BoundField, forms.BoundField]]:
        return [(old, count, self[f"learn_{n}"], self[f"name_{n}"]) for n, (old, count) in enumerate(self._listed)]

    def plan(self) -> Plan:
        names = {
            old: self.cleaned_data[name.name] or old
            for old, _, learn, name in self.rows()
            if self.cleaned_data[learn.name]
        }
        return replace(self._plan, label_names=names) if names else replace(self._plan, label_set=None)
