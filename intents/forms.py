from typing import Any

from django import forms
from django.db.models import BigIntegerField

from core.errors import Refusal
from feedback.files import Table
from feedback.incoming import MAX_NAME_LENGTH
from intents.labels import read_definitions
from intents.models import LabelSet

MAX_DESCRIPTION_LENGTH = 10_000  # The encoder reads far less, and an annotator too.


class LabelSetForm(forms.ModelForm[LabelSet]):
    class Meta:
        model = LabelSet
        fields = ["name", "multi_label", "required_annotators", "target_precision"]
        help_texts = {"name": "What the set asks of each message, such as urgency or product."}

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if self.instance.is_shipped:
            del self.fields["name"]


class DefinitionsForm(forms.Form):
    lines = forms.CharField(
        label="Labels",
        required=False,
        widget=forms.Textarea({"rows": 8, "placeholder": "billing: Invoices, charges and refunds.\ndelivery"}),
        help_text="One on each line, with a description after a colon if you like.",
    )
    file = forms.FileField(
        label="Or a file", required=False, help_text="CSV, xlsx or JSON, with label and description columns."
    )

    def descriptions(self) -> dict[str, str]:
        upload = self.cleaned_data["file"]
        descriptions = read_definitions(Table(upload.file)) if upload else {}
        for number, line in enumerate(self.cleaned_data["lines"].splitlines(), 1):
            name, _, description = (part.strip() for part in line.partition(":"))
            if line.strip() and not 0 < len(name) <= MAX_NAME_LENGTH:
                raise Refusal(f"Line {number}: a label needs 1 to {MAX_NAME_LENGTH} characters.")
            if name:
                descriptions[name] = description or descriptions.get(name, "")
        if not descriptions:
            raise Refusal("Type some labels, or choose a file that has some.")
        return descriptions


class LabelForm(forms.Form):
    name = forms.CharField(
        max_length=MAX_NAME_LENGTH, help_text="An import that uses an earlier name still lands here."
    )
    description = forms.CharField(
        max_length=MAX_DESCRIPTION_LENGTH,
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Guides people, and the model until it has examples.",
    )


class AnswerForm(forms.Form):
    message = forms.IntegerField(min_value=1, max_value=BigIntegerField.MAX_BIGINT)
    labels = forms.TypedMultipleChoiceField(coerce=int, required=False)

    def __init__(self, label_set: LabelSet, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.fields["labels"].choices = label_set.labels.values_list("pk", "name")  # type: ignore[attr-defined]

    def answer(self) -> tuple[int, list[int]]:
        if not self.is_valid():
            raise Refusal("The labels have changed meanwhile; reload the page and choose again.")
        return self.cleaned_data["message"], list(dict.fromkeys(self.cleaned_data["labels"]))
