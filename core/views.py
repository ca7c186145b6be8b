from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from core import jobs
from core.models import Job
from core.pages import needs


@needs("intents.add_trainedmodel")
@require_POST
def cancel_job(request: HttpRequest, pk: int) -> HttpResponse:
    jobs.cancel(get_object_or_404(Job, pk=pk, kind__in=Job.CANCELLABLE))
    back = request.POST.get("next", "")
    return redirect(back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else "home")
