"""Jobs and schedule of the CRM connections."""

from core.jobs import Work


def keep_up() -> None:
    """Runs every five minutes in the jobs worker."""


WORK: dict[str, Work] = {}
