from django.contrib.admin import apps


class AdminConfig(apps.SimpleAdminConfig):
    """The admin's pages are found with the URLs, which spares commands and workers their imports."""

    default_site = "voc_site.admin_site.AdminSite"
