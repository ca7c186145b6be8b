from django.urls import path

from insights.alerts import views

urlpatterns = [
    path("alerts/", views.alerts, name="alerts"),
    path("alerts/<int:pk>/", views.alert, name="alert"),
    path("alerts/<int:pk>/dismiss/", views.dismiss, name="dismiss-alert"),
]
