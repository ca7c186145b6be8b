from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from assist.panel import apply_action, build_panel
from assist.results import analyze, results_of
from core.errors import Refusal
from core.pages import needs, render_page
from feedback.cleaning import plain_text
from feedback.incoming import MAX_TEXT_BYTES, Incoming
from feedback.intake import storable
from feedback.models import Message
from feedback.searching import MAX_QUERY_LENGTH, with_words

LISTED_MESSAGES = 12


class PasteForm(forms.Form):
    text = forms.CharField(max_length=MAX_TEXT_BYTES)


@needs("feedback.view_message")
def desk(request: HttpRequest) -> HttpResponse:
    """Paste a text, or pick a stored message."""
    form = PasteForm(request.POST or None)
    panel = None
    if form.is_valid():
        try:
            panel = build_panel(analyze([Incoming(text=form.cleaned_data["text"])])[0])
        except Refusal as refusal:
            form.add_error("text", str(refusal))

    listed = Message.objects.select_related("source").order_by("-pk")
    if query := storable(request.GET.get("q", "").strip()):
        number = query.removeprefix("#")
        by_id = Q(pk=int(number)) if number.isdecimal() and len(number) < 19 else Q()
        exact = listed.filter(by_id | Q(external_id=number) | Q(customer=query))
        listed = exact if exact.exists() else listed.filter(with_words(query[:MAX_QUERY_LENGTH]))
    shown = list(listed[:LISTED_MESSAGES])
    rows = list(zip(shown, results_of(shown), strict=True))
    return render_page(request, "assist/desk.html", title="Agent view", form=form, panel=panel, rows=rows, query=query)


@needs("feedback.view_message")
def message(request: HttpRequest, pk: int) -> HttpResponse:
    stored = get_object_or_404(Message.objects.select_related("source"), pk=pk)
    if request.method == "POST":
        if not request.user.has_perm("intents.correct"):
            raise PermissionDenied
        try:
            apply_action(stored, request.POST, rater=request.user.get_username())
        except Refusal as refusal:
            messages.error(request, str(refusal))
        return redirect(stored)
    return render_page(
        request,
        "assist/message.html",
        title=f"Message {stored.pk}",
        stored=stored,
        text=plain_text(stored.text),
        panel=build_panel(results_of([stored])[0]),
        action_url=request.path if request.user.has_perm("intents.correct") else None,
    )
