from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.utils import timezone
from unfold.widgets import UnfoldAdminTextInputWidget

from core.errors import Refusal
from core.http import signing_key
from crm.models import Connection, GenericWebhook, Subscription, listed
from crm.tickets import TAG_PREFIX
from crm.vendor import Vendor
from feedback.incoming import MAX_NAME_LENGTH
from feedback.models import Source
from intents.models import INTENT, TOPIC, Label, LabelSet

FIRST_HISTORY = timedelta(days=90)  # Enough for trends and sub-topics on the first day.


class SettingsForm(forms.ModelForm[Any]):
    """Says which secrets are stored, since it never shows them."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for name, field in self.fields.items():
            if isinstance(field.widget, forms.PasswordInput) and getattr(self.instance, name):
                field.widget.attrs["placeholder"] = "Stored. Leave empty to keep it."

    def clean_secret(self) -> str:
        if secret := str(self.cleaned_data["secret"]):
            try:
                signing_key(secret)
            except Refusal as refusal:
                raise forms.ValidationError(str(refusal)) from None
        return secret


class SourceForm(SettingsForm):
    """For what has a source of its own, and goes by that source's name."""

    name = forms.CharField(
        max_length=MAX_NAME_LENGTH,
        widget=UnfoldAdminTextInputWidget,
        help_text="Its messages show this as their source.",
    )

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if self.instance.pk:
            self.initial["name"] = self.instance.source.name

    def clean_name(self) -> str:
        # Two systems can use the same ticket number, and would then overwrite each other's messages.
        name = str(self.cleaned_data["name"])
        if Source.objects.filter(name=name).exclude(pk=self.instance.source_id).exists():
            raise forms.ValidationError("A source has this name already; choose another.")
        return name

    def save_source(self, owner: Any, **defaults: Any) -> None:
        source = owner.source if owner.pk else Source(**defaults)
        source.name = self.cleaned_data["name"]
        source.save()
        owner.source = source


class ConnectionForm(SourceForm):
    vendor: type[Vendor]  # The admin makes a subclass for each request.

    class Meta:
        model = Connection
        fields = ["name"]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for name, setting in self.vendor.settings.items():
            if field := self.fields.get(name):
                field.label, field.help_text = setting.label, setting.help_text
                self.initial[name] = self.initial.get(name) or setting.initial
        if field := self.fields.get("left_out"):
            field.help_text = f"{self.vendor.groups}, with commas. What VoC already has of them is erased."
        if not self.instance.pk:
            self.initial.update(name=self.vendor.title, calls_per_minute=self.vendor.calls_per_minute)
            self.initial["history_from"] = timezone.localdate() - FIRST_HISTORY
            self.initial["tagged_sets"] = LabelSet.objects.filter(name__in=[INTENT, TOPIC])

    def clean_address(self) -> str:
        """People paste the address of whatever page they have open."""
        try:
            parts = urlsplit(self.cleaned_data["address"].lower())
        except ValueError:
            parts = None
        if not parts or not parts.hostname or parts.username:
            raise forms.ValidationError("Enter an address that starts with https://, without a name or password.")
        return f"{parts.scheme}://{parts.netloc}"

    def clean_topic_tags(self) -> str:
        tags = str(self.cleaned_data["topic_tags"])
        if any(tag.lower().startswith(TAG_PREFIX) for tag in listed(tags)):
            raise forms.ValidationError(f"Tags that start with {TAG_PREFIX} are VoC's own, and teach it nothing.")
        return tags

    def clean(self) -> None:
        names = {
            role: self.cleaned_data.get(role, "").lower() for role in ("category_field", "tags_field", "topic_field")
        }
        for role in ("tags_field", "topic_field"):
            if names[role] and list(names.values()).count(names[role]) > 1:
                self.add_error(role, "VoC writes to this field, so it cannot serve for anything else.")


class GenericWebhookForm(SourceForm):
    class Meta:
        model = GenericWebhook
        fields = ["name"]

    def clean(self) -> None:
        if bool(self.cleaned_data.get("only_path")) != bool(self.cleaned_data.get("only_values")):
            self.add_error("only_values", "Fill in both the path and its values, or neither.")


class LabelChoices(forms.ModelMultipleChoiceField[Label]):
    def label_from_instance(self, label: Label) -> str:
        return f"{label.label_set}: {label}"


class SubscriptionForm(SettingsForm):
    class Meta:
        model = Subscription
        fields = ["name"]
        field_classes = {"labels": LabelChoices}
