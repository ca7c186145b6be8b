from django.conf import settings
from django.contrib import admin
from django.contrib.auth.decorators import login_required
from django.urls import include, path
from django.views.static import serve

from core.views import cancel_job
from crawler.sample_links import SAMPLE_HELP_PATH
from feedback.erasure_views import erase_customer
from voc_site import monitoring, views

admin.autodiscover()

handler404 = views.not_found
urlpatterns = [
    path("", views.home, name="home"),
    path("start/", views.start, name="start"),
    path("start/sample/", views.change_sample, name="change-sample"),
    path("erase/", erase_customer, name="erase-customer"),
    path("healthz", monitoring.health),
    path("metrics", monitoring.metrics),
    path("jobs/<int:pk>/cancel/", cancel_job, name="cancel-job"),
    path("api/v1/", include("voc_site.api.urls")),
    path("", include("assist.urls")),
    path("", include("intents.urls")),
    path("", include("topics.urls")),
    path("", include("insights.urls")),
    path("", include("insights.alerts.urls")),
    path("crm/", include("crm.urls")),
    path(
        f"{SAMPLE_HELP_PATH}<path:path>",
        login_required(serve),
        {"document_root": settings.SAMPLE_COMPANY / "help"},
    ),
    path("admin/", admin.site.urls),
]
