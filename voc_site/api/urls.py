from django.contrib.auth.decorators import login_required
from django.urls import include, path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerView

from voc_site.api.feedback import Analyze, FeedbackDetail, FeedbackList

urlpatterns = [
    path("feedback/", FeedbackList.as_view(), name="api-feedback"),
    path("feedback/<int:id>/", FeedbackDetail.as_view(), name="api-result"),
    path("analyze/", Analyze.as_view(), name="api-analyze"),
    path("", include("voc_site.api.insights")),
    path("", include("voc_site.api.alerts")),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", login_required(SpectacularSwaggerView.as_view()), name="api-docs"),
    path("", RedirectView.as_view(pattern_name="api-docs")),
]
