import gc
import io
from collections.abc import Iterable
from importlib import import_module
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application

django_application = get_wsgi_application()
import_module(settings.ROOT_URLCONF)  # Now, and not while the first sender waits.
gc.freeze()  # Or each full collection walks through all that has been imported, for 50 ms.


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    # Some webhook senders stream their body, which Django would read as empty for want of a length.
    if environ.get("HTTP_TRANSFER_ENCODING", "").lower() == "chunked":
        body = environ["wsgi.input"].read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        environ.update({"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))})
    return django_application(environ, start_response)
