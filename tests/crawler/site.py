"""A help site on loopback, for tests that crawl."""

import threading
import time
from dataclasses import dataclass, field
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Visit:
    path: str
    status: int
    at: float


class LoopbackSite:
    """Serves `pages`, by path with or without its query, with ETags; anything else is a 404.

    A page is HTML, a `Reply`, or a function of the requested path that returns either.
    """

    def __init__(self, pages=None):
        self.pages = dict(pages or {})
        self.visits = []
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                site.answer(self)

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.server.shutdown()
        self.server.server_close()

    @property
    def requested(self):
        return [visit.path for visit in self.visits]

    def answer(self, request):
        page = self.pages.get(request.path, self.pages.get(request.path.partition("?")[0], Reply(status=404)))
        page = page(request.path) if callable(page) else page
        reply = page if isinstance(page, Reply) else Reply(page)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        status, etag = reply.status, f'"{sha256(body).hexdigest()[:16]}"'
        if status == 200 and request.headers["If-None-Match"] == etag:
            status, body = 304, b""
        self.visits.append(Visit(request.path, status, time.monotonic()))
        request.send_response(status)
        headers = {"Content-Type": "text/html; charset=utf-8", "ETag": etag, "Content-Length": str(len(body))}
        for name, value in (headers | reply.headers).items():
            request.send_header(name, value)
        request.end_headers()
        try:
            request.wfile.write(body)
        except ConnectionError:
            return  # The crawler hangs up on a page that is too large.


def redirect(location, status=302):
    return Reply(status=status, headers={"Location": location})


def article(title, text, *, links=(), head=""):
    menu = "".join(f'<a href="{link}">More</a>' for link in links)
    return (
        f"<html><head><title>{title} | Acme Help</title>{head}</head><body><nav>{menu}</nav>"
        f"<main><h1>{title}</h1><p>{text}</p></main><footer>© Acme</footer></body></html>"
    )


def listing(*links):
    items = "".join(f'<li><a href="{link}">Read about {link}</a></li>' for link in links)
    return f"<html><head><title>Acme Help</title></head><body><main><h1>Help</h1><ul>{items}</ul></main></body></html>"


def sitemap(*urls, index=False):
    outer, inner = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    entries = "".join(f"<{inner}><loc>{url}</loc></{inner}>" for url in urls)
    return f'<?xml version="1.0"?><{outer} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{outer}>'
