"""The sidebar in a browser, framed by a page of another site as each CRM frames it."""

import json

import httpx
import pytest
from playwright.sync_api import expect

from crm.vendors import vendor_of
from tests.crm.contract import app_files
from tests.crm.desk import CHARGED, Desk
from tests.crm.test_chatwoot import FakeChatwoot
from tests.crm.test_salesforce import FakeSalesforce
from tests.crm.test_zendesk import FakeZendesk

FRAME = 'name="app" style="width: 320px; height: 700px; border: 0"'
ZENDESK_SDK = "https://static.zdassets.com/zendesk_app_framework_sdk/2.0/zaf_sdk.min.js"


def host(crm, pages):
    """Have the CRM's server show these, by path. A function stands for its proxy."""

    def answer(call):
        if found := pages.get(call.path):
            kind = "text/javascript" if call.path.endswith(".js") else "text/html"
            return 200, (found(call) if callable(found) else found).encode(), {"Content-Type": kind}
        return None

    crm.trouble = answer


def in_chatwoot(desk, case, page):
    context = {
        "event": "appContext",
        "data": {"conversation": {"id": case.id}, "currentAgent": {"email": "ana@a.example"}},
    }
    ticket = f"""<iframe {FRAME} src="{vendor_of(desk.connection).sidebar_values()["Address"]}"></iframe><script>
        addEventListener("message", (event) => event.data === "chatwoot-dashboard-app:fetch-info"
          && event.source.postMessage(JSON.stringify({json.dumps(context)}), "*"))</script>"""
    host(desk.crm, {"/ticket": ticket})
    return page.frame_locator("iframe").frame_locator("iframe")


def in_salesforce(desk, case, page):
    address = vendor_of(desk.connection).sidebar_values()["Canvas address"]
    ticket = f"""<iframe {FRAME}></iframe><form method="post" target="app" action="{address}">
        <input type="hidden" name="signed_request" value="{desk.crm.signed_request(case)}"></form>
        <script>document.forms[0].submit()</script>"""
    host(desk.crm, {"/ticket": ticket})
    return page.frame_locator("iframe")


def in_zendesk(desk, case, page):
    key = vendor_of(desk.connection).sidebar_values()["Key"]

    def proxy(call):
        asked = call.json
        headers = {name: value.replace("{{setting.key}}", key) for name, value in asked["headers"].items()}
        return httpx.request(asked["type"], asked["url"], content=asked["data"], headers=headers).text

    sdk = f"""const ZAFClient = {{ init: () => ({{
        get: async () => ({{ "ticket.id": {case.id}, "currentUser.email": "ana@a.example" }}),
        request: async (asked) => (await fetch("/proxy", {{ method: "POST", body: JSON.stringify(asked) }})).json(),
        invoke() {{}} }}) }}"""
    app = app_files(desk)["assets/iframe.html"]
    assert ZENDESK_SDK in app
    pages = {"/ticket": f'<iframe {FRAME} src="/app"></iframe>', "/app": app.replace(ZENDESK_SDK, "/sdk.js")}
    host(desk.crm, {**pages, "/sdk.js": sdk, "/proxy": proxy})
    return page.frame_locator("iframe").frame_locator("iframe")


@pytest.mark.parametrize(
    ("fake", "framed"), [(FakeChatwoot, in_chatwoot), (FakeSalesforce, in_salesforce), (FakeZendesk, in_zendesk)]
)
def test_an_agent_corrects_a_topic_in_the_sidebar(trained, login, live_server, settings, page, fake, framed):
    settings.VOC_URL = live_server.url
    with fake() as crm:
        assert live_server.url.startswith("http://localhost")  # And the CRM is at 127.0.0.1, another site.
        desk = Desk(crm, login("admin"))
        case = crm.open(CHARGED)
        desk.settle()
        panel = framed(desk, case, page)

        page.goto(f"{crm.url}/ticket")
        expect(panel.get_by_role("link", name="Charged twice")).to_be_visible(timeout=30_000)
        panel.get_by_text("Correct topic").click()
        panel.get_by_label("billing").uncheck()
        panel.get_by_label("delivery").check()
        panel.locator("button[value=topic]").click()

        expect(panel.locator(".chip.sure", has_text="delivery")).to_contain_text("by a person", timeout=30_000)
        assert panel.locator("html").evaluate("page => page.scrollWidth") <= 320
        assert page.context.cookies() == []
        assert desk.messages.get().annotations.get().rater.startswith("ana@")
