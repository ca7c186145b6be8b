import hashlib
import os
import pickle
import shutil
from uuid import uuid4

import psycopg
import pytest
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.core.management.color import no_style
from django.db import connection
from django.test import Client
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

from assist.analysis import current_analyzer
from benchmarks.installs import Install
from core.models import State
from feedback.sources import ensure_source, issue_token
from intents.models import Label, LabelSet, TrainedModel
from voc_site.installation import create_defaults

SHIPPED = (LabelSet, Label, TrainedModel, State)

admin.autodiscover()  # Tests go through its models, perhaps before any URL is asked for.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
expect.set_options(timeout=60_000)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.parent.name != "system")  # The slowest first, so that the cores end together.
    if os.environ.get("TEST_ON_POSTGRES"):
        items[:] = [item for item in items if "voc" in item.fixturenames and "page" not in item.fixturenames]


def require(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs {what}.")
    return found


@pytest.fixture(scope="session")
def shipped_models(pytestconfig):
    """A file for the shipped models' rows. They take seconds to train, so it is kept until what makes them changes."""
    folders = ["learn/classifier", "learn/encoder", "intents/examples", "intents/migrations", "learn/models"]
    files = sorted(path for folder in folders for path in (pytestconfig.rootpath / folder).glob("*.*"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    return pytestconfig.cache.mkdir("shipped-models") / digest


@pytest.fixture
def voc(transactional_db, shipped_models):
    """A new install in this process, with real commits."""
    if shipped_models.exists():
        for model, rows in pickle.loads(shipped_models.read_bytes()).items():
            model.objects.bulk_create(rows)
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), SHIPPED):
                cursor.execute(statement)
    create_defaults()
    if not shipped_models.exists():
        current_analyzer()
        draft = shipped_models.with_name(uuid4().hex)  # Another test process may be about to read it.
        draft.write_bytes(pickle.dumps({model: list(model.objects.all()) for model in SHIPPED}))
        draft.rename(shipped_models)


@pytest.fixture
def login(voc):
    """`login("agent")` is a client that is logged in with that role."""

    def logged_in(role, name=None):
        user, _ = User.objects.get_or_create(username=name or role)
        user.groups.add(Group.objects.get(name=role))
        client = Client()
        client.force_login(user)
        return client

    return logged_in


@pytest.fixture
def api(voc):
    """A client with the token of the source "shop"."""
    return Client(headers={"Authorization": f"Bearer {issue_token(ensure_source('shop'))}"})


@pytest.fixture
def page(monkeypatch):
    """A page in Chromium. A script error on it fails the test."""
    chromium = require(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium on the PATH")
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright keeps an event loop on the test's thread.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error.message))
        yield page
        browser.close()
    assert not errors


@pytest.fixture
def browse(page, live_server, login):
    """`browse("agent", "/agent/")` opens a page of the in-process install with that role."""

    def opened(role, path, name=None):
        session = login(role, name).cookies["sessionid"].value
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        page.goto(live_server.url + path)
        return page

    return opened


@pytest.fixture(scope="session")
def prepared_folder(tmp_path_factory):
    install = Install(tmp_path_factory.mktemp("prepared"))
    install.run("prepare")
    return install.data_dir


@pytest.fixture
def install(tmp_path, prepared_folder):
    """An install of its own, used through real commands and a real `serve`."""
    return Install.copied(prepared_folder, tmp_path)


@pytest.fixture
def postgres_install(tmp_path):
    server = require(os.environ.get("TEST_DATABASE_URL"), "PostgreSQL at TEST_DATABASE_URL")
    redis = require(os.environ.get("TEST_REDIS_URL"), "Redis at TEST_REDIS_URL")
    name = f"voc_{uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as postgres:
        postgres.execute(f"CREATE DATABASE {name}")
        yield Install(tmp_path, DATABASE_URL=f"{server.rpartition('/')[0]}/{name}", REDIS_URL=redis)
        postgres.execute(f"DROP DATABASE {name} WITH (FORCE)")
