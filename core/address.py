from django.conf import settings

from core import state

ADDRESS = "address"
DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000


def public_address() -> str:
    """Where people reach VoC, without a closing slash: `VOC_URL`, or else where `serve` last listened."""
    return str(settings.VOC_URL or state.get(ADDRESS) or f"http://{DEFAULT_HOST}:{DEFAULT_PORT}")
