from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from core.errors import Refusal
from core.pages import needs
from feedback.intake import storable
from feedback.models import Message
from topics import editing
from topics.models import SubTopic


@needs("topics.change_subtopic")
@require_POST
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    subtopic = get_object_or_404(SubTopic.objects.living(), pk=pk)
    by = request.user.get_username()
    try:
        if "name" in request.POST:
            editing.rename(subtopic, forms.CharField(max_length=200).clean(request.POST["name"]), by=by)
        elif "target" in request.POST:
            target = forms.ModelChoiceField(editing.merge_targets(subtopic)).clean(request.POST["target"])
            editing.merge(subtopic, target, by=by)
            return redirect(target)
        else:
            editing.set_ignored(subtopic, "ignore" in request.POST, by=by)
    except forms.ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect(subtopic)


@needs("topics.change_subtopic")
@require_POST
def move(request: HttpRequest, pk: int) -> HttpResponse:
    message = get_object_or_404(Message, pk=pk, status=Message.Status.DONE)
    try:
        editing.move(message, forms.ModelChoiceField(editing.move_targets(message)).clean(request.POST.get("target")))
    except forms.ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect(message)


@needs("intents.add_label")
@require_POST
def adopt(request: HttpRequest) -> HttpResponse:
    names = {
        subtopic: storable(request.POST.get(f"name-{subtopic.pk}", "")).strip() or subtopic.name
        for subtopic in editing.offered_topics()
        if str(subtopic.pk) in request.POST.getlist("adopt")
    }
    try:
        editing.adopt(names)
        messages.success(request, "The topics are being learned. Their sub-topics will be here in a minute or so.")
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("explorer")
