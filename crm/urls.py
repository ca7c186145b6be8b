from django.urls import path

from crm import pages, sidebar, webhooks

urlpatterns = [
    path("<int:pk>/", pages.connection_page, name="crm-connection"),
    path("<int:pk>/app.zip", pages.app_files, name="crm-app"),
    path("<int:pk>/events/", webhooks.crm_events, name="crm-events"),
    path("<int:pk>/sidebar/", sidebar.sidebar, name="crm-sidebar"),
    path("<int:pk>/panel/", sidebar.panel, name="crm-panel"),
    path("generic/<int:pk>/", webhooks.generic_events, name="crm-generic-events"),
]
