"""What the fake CRMs share: tickets, a loopback server, and ways to misbehave. Each vendor's file adds its protocol."""

import hmac
import itertools
import json
import re
import threading
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

SECRET = "the CRM's secret"
HANG_UP = "hang up"


def now():
    return datetime.now(UTC).replace(microsecond=0)


def signature(secret, signed):
    return b64encode(hmac.digest(secret.encode(), signed, "sha256")).decode()


@dataclass
class Post:
    id: int
    author: str  # "customer", "agent" or "bot"
    text: str
    private: bool
    at: datetime


@dataclass
class Case:
    id: str
    created_at: datetime
    updated_at: datetime
    subject: str = ""
    group: str = "1"
    organisation: str = ""
    posts: list[Post] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)
    solved_at: datetime | None = None
    satisfied: bool = False
    deleted: bool = False

    @property
    def notes(self):
        return [post.text for post in self.posts if post.private]


class Call(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))


class Delivery(NamedTuple):
    url: str
    body: bytes
    headers: dict
    content_type: str = "application/json"


class Loopback:
    """Answers with `answer(call)`: a status, a body, and perhaps headers."""

    def __init__(self):
        owner = self
        self.calls = []
        self.lock = threading.RLock()

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                call = Call(self.command, url.path, dict(parse_qsl(url.query)), headers, body)
                with owner.lock:
                    owner.calls.append(call)
                    answer = owner.answer(call)
                if answer == HANG_UP:
                    self.rfile.read()  # Until the caller gives up.
                    return
                status, content, *more = answer
                content = content if isinstance(content, bytes) else json.dumps(content).encode()
                with suppress(ConnectionError):
                    self.send_response(status)
                    for name, value in {"Content-Length": len(content), **(more[0] if more else {})}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(content)

            do_GET = do_POST = do_PUT = do_PATCH = respond

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()


class Receiver(Loopback):
    """Gives the answers that it has been handed, and then 200."""

    def __init__(self):
        super().__init__()
        self.answers = []

    def answer(self, call):
        return self.answers.pop(0) if self.answers else (200, b"")


def route(method, pattern):
    def mark(function):
        function.route = (method, re.compile(pattern))
        return function

    return mark


class FakeCrm(Loopback):
    name: str
    settings: dict  # What an admin enters.
    topic_field = "voc_topic"
    category_field = "category"
    good_rating: float
    throttled = (429, {})

    def __init__(self):
        super().__init__()
        self.cases = {}
        self.events = []  # Bodies of the webhooks that are due.
        self.numbers = itertools.count(101)
        self.tokens = set()
        self.writes = 0
        self.trouble: Callable | None = None  # Takes a call, and may return the answer in place of the CRM's.
        self.before_write: Callable | None = None
        self.lose_write_answers = False

    # What customers, agents and bots do.

    def open(self, *posts, age=timedelta(), **facts):
        """A post is a customer's text, or an author and a text."""
        case = Case(self.new_id(), now() - age, now() - age, **facts)
        for post in posts:
            author, text = ("customer", post) if isinstance(post, str) else post
            case.posts.append(Post(next(self.numbers), author, text, False, case.created_at))
        with self.lock:
            self.cases[case.id] = case
            self.events += self.events_for(case, "created")
        return case

    def post(self, case, author, text, *, private=False):
        self._touch(case)
        case.posts.append(Post(next(self.numbers), author, text, private, case.updated_at))
        self.events += self.events_for(case, "posted")

    def edit(self, case, **changes):
        self._touch(case)
        vars(case).update(changes)
        self.events += self.events_for(case, "deleted" if case.deleted else "changed")

    def _touch(self, case):
        case.updated_at = max(now(), case.updated_at + timedelta(seconds=1))

    def new_id(self):
        return str(next(self.numbers))

    def living(self, case_id):
        case = self.cases.get(case_id)
        return None if case is None or case.deleted else case

    def issue_token(self):
        self.tokens.add(token := f"token-{next(self.numbers)}")
        return token

    def answer(self, call):
        if self.trouble and (answer := self.trouble(call)):
            return answer
        for member in vars(type(self)).values():
            method, pattern = getattr(member, "route", (None, None))
            if method == call.method and (match := pattern.fullmatch(call.path)):
                return self.refusal(call) or self._handle(member, call, match.groups())
        return 404, {"error": "no such address"}

    def _handle(self, member, call, arguments):
        is_write = member.__name__.startswith("write_")
        if is_write and self.before_write:
            interfere, self.before_write = self.before_write, None
            interfere()
        answer = member(self, call, *arguments)
        if is_write and answer[0] < 300:
            self.writes += 1
            if self.lose_write_answers:
                return HANG_UP
        return answer
