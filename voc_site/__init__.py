import os

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "voc_site.settings")

from voc_site.celery import app as celery_app

__all__ = ["celery_app"]
