from celery import Celery

from workers.timetable import QUEUES, SCHEDULE

app = Celery("voc", include=["workers.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # Wake-ups are sent from a thread, and Celery's current app is per thread.
app.add_defaults(
    {
        "task_routes": {task: {"queue": queue} for task, queue in QUEUES.items()},
        "beat_schedule": {task: {"task": task, "schedule": when} for task, when in SCHEDULE.items()},
    }
)
