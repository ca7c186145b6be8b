from django.urls import path

from topics import views

urlpatterns = [
    path("subtopics/<int:pk>/edit/", views.edit, name="edit-subtopic"),
    path("subtopics/adopt/", views.adopt, name="adopt-topics"),
    path("agent/<int:pk>/move/", views.move, name="move-message"),
]
