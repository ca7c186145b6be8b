from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.validators import validate_email
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path, reverse
from django.utils.decorators import method_decorator
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from core import http
from core.admin_base import Admin
from core.errors import Refusal
from core.models import OutboxEntry
from core.pages import render_page
from insights.alerts.channels import NO_EMAIL
from insights.models import Destination


class DestinationForm(forms.ModelForm[Destination]):
    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"]
        if url and not url.startswith(("https://", "http://")):
            raise forms.ValidationError("Enter an address that starts with https:// or http://.")
        return url

    def clean_signing_secret(self) -> str:
        secret: str = self.cleaned_data["signing_secret"]
        try:
            if secret:
                http.signing_key(secret)
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None
        return secret

    def clean_recipients(self) -> str:
        addresses = Destination(recipients=self.cleaned_data["recipients"]).addresses
        for address in addresses:
            validate_email(address)
        return ", ".join(addresses)

    def clean(self) -> None:
        if self.errors:
            return
        if self.cleaned_data["kind"] != Destination.Kind.EMAIL:
            if not (self.cleaned_data["url"] or self.instance.url):
                self.add_error("url", "Enter the webhook's address.")
        elif not settings.EMAIL_CONFIGURED:
            self.add_error("kind", NO_EMAIL)
        elif not self.cleaned_data["recipients"]:
            self.add_error("recipients", "Enter at least one address.")


@admin.register(Destination)
class DestinationAdmin(Admin):
    form = DestinationForm
    list_display = ["name", "kind", "gets_alerts", "gets_digest", "last_delivery", "test_button"]
    conditional_fields = {
        "recipients": "kind == 'email'",
        "url": "kind != 'email'",
        "signing_secret": "kind == 'webhook'",
    }

    def last_delivery(self, destination: Destination) -> str:
        entry = OutboxEntry.objects.filter(destination=destination.outbox_name).order_by("-pk").first()
        return f"{entry}: {entry.error or entry.status}" if entry else "None yet"

    @admin.display(description="Test")
    def test_button(self, destination: Destination) -> str:
        url = reverse("admin:insights_destination_test", args=[destination.pk])
        return format_html(
            '<span class="voc"><button class="button small" formaction="{}">Send a test</button></span>', url
        )

    def get_urls(self) -> list[URLPattern]:
        test = path("<int:pk>/test/", self.admin_site.admin_view(self.test), name="insights_destination_test")
        return [test, *super().get_urls()]

    @method_decorator(require_POST)
    def test(self, request: HttpRequest, pk: int) -> HttpResponse:
        from insights.alerts.sending import send_test

        if not self.has_change_permission(request):
            raise PermissionDenied
        destination = get_object_or_404(Destination, pk=pk)
        try:
            send_test(destination)
        except Refusal as refusal:
            messages.error(request, f"The test did not reach {destination}: {refusal}")
        else:
            messages.success(request, f"A test was sent to {destination}.")
        return redirect("admin:insights_destination_changelist")

    def response_add(self, request: HttpRequest, destination: Destination, *rest: Any) -> HttpResponse:
        return _show_new_secret(request, destination) or super().response_add(request, destination, *rest)

    def response_change(self, request: HttpRequest, destination: Destination) -> HttpResponse:
        return _show_new_secret(request, destination) or super().response_change(request, destination)


def _show_new_secret(request: HttpRequest, destination: Destination) -> HttpResponse | None:
    """Give a signed webhook its first secret, and show it this once."""
    if destination.kind != Destination.Kind.WEBHOOK or destination.signing_secret:
        return None
    destination.signing_secret = secret = http.new_signing_secret()
    destination.save(update_fields=["signing_secret"])
    return render_page(
        request, "insights/alerts/secret.html", title="Signing secret", destination=destination, secret=secret
    )
