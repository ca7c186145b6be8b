from django.http import HttpResponsePermanentRedirect
from django.middleware import common


class RedirectKeepingBody(HttpResponsePermanentRedirect):
    status_code = 308


class CommonMiddleware(common.CommonMiddleware):
    """After a 301 to the address with its slash, a sender turns its POST into a GET, sees 200 and loses the message."""

    response_redirect_class = RedirectKeepingBody
