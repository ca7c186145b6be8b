from django.urls import path

from assist import views

urlpatterns = [
    path("agent/", views.desk, name="agent"),
    path("agent/<int:pk>/", views.message, name="agent-message"),
]
