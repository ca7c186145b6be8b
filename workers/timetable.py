"""Where and when each task in `workers.tasks` runs."""

from celery.schedules import crontab

# Messages have a queue and a process of their own, so they never wait for a training or a crawl. So have
# calls to other systems, which would otherwise hold up the one or wait behind the other.
QUEUES = {
    "process_messages": "messages",
    "sweep": "messages",
    "deliver": "outbox",
    "poll_connections": "outbox",
    "save_mirrors": "outbox",
    "run_jobs": "jobs",
    "keep_up": "jobs",
    "nightly": "jobs",
}
SCHEDULE = {
    "sweep": 5.0,
    "save_mirrors": 15.0,
    "poll_connections": 120.0,
    "keep_up": 300.0,
    "nightly": crontab(hour=3, minute=0),
}
