"""Watching for incidents."""


def keep_up() -> None:
    """Runs every five minutes in the jobs worker."""
