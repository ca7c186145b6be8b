"""A connection under a real `serve`, with its own outbox process."""

import httpx

from benchmarks.installs import wait_for
from tests.crm.desk import CHARGED
from tests.crm.test_zendesk import FakeZendesk
from tests.helpers import articles_file, topics_file


def submit(admin, path, form):
    return admin.post(path, data={**form, "csrfmiddlewaretoken": admin.cookies["csrftoken"]})


def test_tickets_that_arrive_in_an_outage_get_their_topic_and_one_note_after_a_restart(install):
    (install.folder / "topics.csv").write_bytes(topics_file())
    (install.folder / "articles.csv").write_bytes(articles_file())
    install.run("ingest", "topics.csv", "--label-set", "topic")
    install.run("train", "topic")
    install.run("articles", "articles.csv")

    with FakeZendesk() as crm, httpx.Client(timeout=60) as admin:
        crm.trouble = lambda call: (503, b"") if call.method == "PUT" else None
        with install.serve() as server:
            admin.base_url = server.url
            admin.get("/admin/login/")
            submit(admin, "/admin/login/", {"username": "admin", "password": server.password})
            form = {"name": "Support", "address": crm.url, "calls_per_minute": 1000, "writes_note": "on"}
            form.update(crm.settings, topic_field=crm.topic_field)
            page = submit(admin, "/admin/crm/connection/add/?vendor=zendesk", form).headers["Location"]
            submit(admin, page, {"action": "write"})
            cases = [crm.open(CHARGED) for _ in range(3)]
            for body in crm.events:
                delivery = crm.signed(f"{page}events/", body)
                assert crm.accepts(admin.post(delivery.url, content=delivery.body, headers=delivery.headers))
            wait_for(lambda: "HTTP 503" in admin.get(page).text, pause=0.5)
        assert CHARGED not in server.log.read_text()

        crm.trouble = None
        with install.serve():
            wait_for(lambda: all(case.notes for case in cases), seconds=180)

    assert [(case.fields, len(case.notes)) for case in cases] == [({crm.topic_field: "billing"}, 1)] * 3
