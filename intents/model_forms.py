"""Choosing models and their options, on the pages and in the commands."""

from typing import Any

from django import forms
from django.http import HttpRequest

from core.roles import is_admin
from intents.comparing import MAX_FOLDS
from learn.models.choice import BEST_MINUTES, KINDS, MAX_EPOCHS, MAX_MINUTES, Choice

QUICK_MODELS = ["default", "svm", "lstm"]
OPTIONS = ("minutes", "epochs", "base", "word_vectors", "doc2vec")
# They name files on the server and downloads from the internet.
ADMIN_OPTIONS = ("base", "word_vectors")
NAMES = [(name, name) for name in KINDS]


class OptionsForm(forms.Form):
    minutes = forms.FloatField(
        label="Time budget, in minutes",
        required=False,
        min_value=0.1,
        max_value=MAX_MINUTES,
        help_text=f"For best, {BEST_MINUTES} if empty. The other networks have no limit unless you give one.",
    )
    epochs = forms.IntegerField(
        required=False, min_value=1, max_value=MAX_EPOCHS, help_text="If empty, the model's own."
    )
    base = forms.CharField(
        label="Encoder to fine-tune",
        required=False,
        max_length=255,
        help_text="A Hugging Face name, or a folder on the workers' machine.",
    )
    word_vectors = forms.CharField(
        required=False,
        max_length=255,
        help_text="A word2vec or GloVe file on the workers' machine. If empty, they are learned from your feedback.",
    )
    doc2vec = forms.BooleanField(label="Doc2Vec features", required=False)

    @classmethod
    def for_request(cls, request: HttpRequest, initial: dict[str, Any]) -> "OptionsForm":
        form = cls(request.POST if request.method == "POST" else None, initial=initial)
        for name in ADMIN_OPTIONS:
            form.fields[name].disabled = not is_admin(request)
        return form

    def option_fields(self) -> list[tuple[forms.BoundField, str]]:
        """Each with the names of the models that have it."""
        return [(self[o], " ".join(name for name, kind in KINDS.items() if o in kind.options)) for o in OPTIONS]

    def names(self) -> list[str]:
        raise NotImplementedError

    def job_options(self) -> dict[str, Any]:
        raise NotImplementedError

    def unused_options(self) -> list[str]:
        used = {option for name in self.names() for option in KINDS[name].options}
        return [option for option in OPTIONS if self.cleaned_data[option] and option not in used]


class ChoiceForm(OptionsForm):
    name = forms.ChoiceField(choices=NAMES)

    def names(self) -> list[str]:
        return [self.cleaned_data["name"]]

    def job_options(self) -> dict[str, Any]:
        return {"choice": Choice.of(self.cleaned_data["name"], self.cleaned_data).as_json()}


class ComparisonForm(OptionsForm):
    models = forms.MultipleChoiceField(choices=NAMES, error_messages={"required": "Choose at least one model."})
    folds = forms.IntegerField(
        required=False,
        min_value=2,
        max_value=MAX_FOLDS,
        help_text="If empty, one 80:20 split. Folds give a narrower interval, and each takes as long as that split.",
    )

    def names(self) -> list[str]:
        return list(self.cleaned_data["models"])

    def job_options(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if value}
