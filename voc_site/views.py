from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST
from django.views.defaults import page_not_found

from core import jobs
from core.models import Job
from core.pages import needs, render_page
from crawler.models import Article
from feedback.models import Message, Source
from voc_site.navigation import first_page

SAMPLE_JOBS = ["load_sample", "remove_sample"]


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": "There is no such call; /api/v1/docs/ lists them."}, status=404)
    return page_not_found(request, exception)


@login_required
def home(request: HttpRequest) -> HttpResponse:
    if request.user.has_perm("feedback.add_source") and not Message.objects.exists():
        return start(request)
    return redirect(first_page(request))


@needs("feedback.add_source")
def start(request: HttpRequest) -> HttpResponse:
    return render_page(
        request,
        "voc_site/start.html",
        title="Get started",
        has_sample=Source.objects.filter(is_sample=True).exists(),
        sample_job=Job.objects.filter(kind__in=SAMPLE_JOBS).order_by("pk").last(),
        has_articles=Article.objects.filter(listed=True).exclude(site__is_sample=True).exists(),
    )


@needs("feedback.add_source")
@require_POST
def change_sample(request: HttpRequest) -> HttpResponse:
    if not jobs.open_jobs().filter(kind__in=SAMPLE_JOBS).exists():
        jobs.enqueue("remove_sample" if "remove" in request.POST else "load_sample")
    return redirect("start")
