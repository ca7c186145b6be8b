"""Every URL, as each role and as nobody. One without a rule here fails."""

import re

import schemathesis
from django.contrib import admin
from django.test import Client
from django.urls import get_resolver
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.strategies import just, one_of
from schemathesis.checks import not_a_server_error

from feedback.sources import ensure_source, issue_token
from tests.helpers import add_articles, ingest, run, topics_file

ADMINS = {"admin"}
LEADS = ADMINS | {"analyst"}
READERS = LEADS | {"agent"}
EVERYONE = READERS | {"annotator"}
ANYBODY = EVERYONE | {None}

RULES = {
    # A CRM signs its calls.
    "healthz|api/v1/|admin/log(in|out)/|crm/N/(events|sidebar|panel)/|crm/generic/N/": ANYBODY,
    "|sample-help/N": EVERYONE,
    "admin/(|search/|password_change/(done/)?|jsi18n/|N|r/N/N/)": EVERYONE,
    "annotate/(N/(step/)?)?": LEADS | {"annotator"},
    "agent/(N/)?|api/v1/(feedback/(N/)?|analyze/|schema/|docs/)": READERS,
    "(overview|explorer(/N)?|subtopics/(N|N/edit|adopt)|agent/N/move|messages|gaps|alerts(/N(/dismiss)?)?)/": LEADS,
    "api/v1/(overview|explorer|subtopics/N|messages|alerts(/N)?)/": LEADS,
    "labels/(new/|N/(N/(merge/|retire/|restore/)?|(settings|delete|add|review|mistakes|train|compare)/)?)?": LEADS,
    "labels/N/(agreement(/|.json)|model/(choose/|unpin/|N/(pin/|messages/)?)?)|jobs/N/cancel/": LEADS,
    "start/(sample/)?|erase/|metrics|crm/N/(app.zip)?": ADMINS,
    "admin/autocomplete/": set(),  # It answers only for a field that the request names.
}
# Who may see a model's rows in the admin. Nobody else may open any page under it.
STORED = {
    "feedback/message|crawler/article": READERS,
    "core/job|feedback/(import|exclusionrule)|crawler/(helpsite|crawl)|(intents|topics|assist)/[a-z]+": LEADS,
    "auth/user|core/(auditentry|outboxentry)|feedback/source|insights/destination|crm/[a-z]+": ADMINS,
}


def routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + re.sub(r"<[\w:]+>$|<[\w:]+>(?=/)|\^?\(\?P<.*\)/?\$", "N", str(pattern.pattern))
        yield from routes(pattern.url_patterns, route) if hasattr(pattern, "url_patterns") else [route]


def rule_for(text, rules):
    found = [roles for pattern, roles in rules.items() if re.fullmatch(pattern, text)]
    assert len(found) == 1, f"{text} needs exactly one rule."
    return found[0]


def is_refused(client, path, method):
    answer = getattr(client, method)(path)
    assert answer.status_code < 500, path
    refusals = (401, 403, 405) if method == "post" else (401, 403)
    return answer.status_code in refusals or answer.headers.get("Location", "").startswith("/admin/login/")


def fill():
    add_articles()
    ingest(topics_file(), label_set="topic")
    run("train", "topic")
    run("cluster")


def test_each_url_lets_in_its_roles_and_no_others(login):
    fill()
    clients = {role: login(role) for role in EVERYONE} | {None: Client()}
    rows = {f"{m._meta.app_label}/{m._meta.model_name}": m._default_manager.first() for m in admin.site._registry}
    wrong = []
    for route in routes(get_resolver().url_patterns):
        model = re.match(r"admin/(\w+/\w+)/(.*)", route)
        if model and model[1] in rows:
            allowed, row = rule_for(model[1], STORED), rows[model[1]]
            path = "/" + route.replace("N", str(row.pk if row else 0))
            for role, client in clients.items():
                shown = [client.get(path, follow=True), client.post(path, follow=True)] if role not in allowed else []
                if any(
                    page.status_code == 200 and page.request["PATH_INFO"] not in ("/admin/", "/admin/login/")
                    for page in shown
                ):
                    wrong.append((route, role))
            wrong += [(route, role) for role in allowed if not model[2] and is_refused(clients[role], path, "get")]
        else:
            allowed, path = rule_for(route, RULES), "/" + route.replace("N", "0")
            for role, client in clients.items():
                methods = ["get"] if role in allowed else ["get", "post"]
                if any(is_refused(client, path, method) == (role in allowed) for method in methods):
                    wrong.append((route, role))
    assert wrong == []


def test_no_request_that_the_schema_suggests_is_a_server_error(login, live_server):
    fill()
    admin_client = login("admin")
    schema = schemathesis.openapi.from_dict(admin_client.get("/api/v1/schema/", {"format": "json"}).json())
    as_source = {"headers": {"Authorization": f"Bearer {issue_token(ensure_source('shop'))}"}}
    as_person = {"cookies": {"sessionid": admin_client.cookies["sessionid"].value}}
    statuses = set()

    for operation in (result.ok() for result in schema.get_all_operations()):
        caller = as_source if operation.method == "post" else as_person
        strategies = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

        @settings(max_examples=20, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(one_of(strategies), just(caller))
        def call(case, caller):
            answer = case.call(base_url=live_server.url, **caller)
            case.validate_response(answer, checks=[not_a_server_error])
            statuses.add(answer.status_code)

        call()
    assert statuses >= {200, 400}
