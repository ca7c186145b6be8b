from collections.abc import Sequence


def announce(message_ids: Sequence[int]) -> None:
    """Called in the transaction that stores these messages' results."""
