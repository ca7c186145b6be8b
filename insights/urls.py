from django.urls import path

from insights import views

urlpatterns = [
    path("overview/", views.overview, name="overview"),
    path("explorer/", views.explorer, name="explorer"),
    path("explorer/<int:pk>/", views.explorer, name="topic"),
    path("subtopics/<int:pk>/", views.subtopic, name="subtopic"),
    path("messages/", views.messages, name="messages"),
    path("gaps/", views.gaps, name="gaps"),
]
