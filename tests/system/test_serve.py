"""`serve`, with real workers, on both deployments."""

import re
import subprocess
from pathlib import Path

import httpx
import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.installs import wait_for
from tests.helpers import articles_file

README = Path(__file__).parents[2] / "README.md"


def test_a_newcomer_goes_from_the_readmes_curl_to_the_agents_page(install, page):
    with install.serve() as server:
        page.goto(server.url)
        page.fill("[name=username]", "admin")
        page.fill("[name=password]", server.password)
        page.keyboard.press("Enter")
        for step in ("Load the sample company", "Upload a file", "Connect a CRM"):
            expect(page.get_by_role("heading", name=step)).to_be_visible()
        page.get_by_role("button", name="Load the sample company").click()
        expect(page.get_by_role("button", name="Remove the sample")).to_be_visible(timeout=180_000)

        curl = re.search(r"^curl .*?[^\\]$", README.read_text(), re.MULTILINE | re.DOTALL)[0]
        script = f"TOKEN={install.run('token', 'shop')}\n{curl.replace('http://127.0.0.1:8000', server.url)}"
        message_id = int(re.search(r"\d+", subprocess.check_output(["sh", "-c", script], text=True))[0])

        page.goto(f"{server.url}/agent/{message_id}/")
        panel = page.locator("#panel")
        expect(panel.locator(".chip.sure", has_text="seeking help")).to_be_visible()
        expect(panel.locator(".chip.sure", has_text="battery and charging")).to_be_visible()
        expect(panel.locator("a[href^='/subtopics/']").first).to_contain_text(re.compile("batter|charg", re.I))
        expect(panel.locator("blockquote")).to_have_count(3)
        panel.get_by_role("button", name="Copy link").first.click()
        expect(panel.get_by_role("button", name="Copied")).to_be_visible()
        link = page.evaluate("navigator.clipboard.readText()")
        assert link == f"{server.url}/sample-help/battery-not-charging.html"
        assert page.goto(link).ok
    assert "Traceback" not in server.log.read_text()
    assert "ERROR" not in server.log.read_text()


@pytest.mark.parametrize("deployment", ["install", "postgres_install"])
def test_messages_are_processed_through_a_workers_death_and_sigterm_stops_everything(deployment, request):
    install = request.getfixturevalue(deployment)
    (install.folder / "help.csv").write_bytes(articles_file())
    with install.serve() as server:
        api = server.client(install.run("token", "shop"))
        assert httpx.get(f"{server.url}/healthz").status_code == 200
        assert httpx.get(f"{server.url}/healthz", headers={"Host": "elsewhere.example"}).status_code == 400
        install.run("articles", "help.csv")  # Another process changes the library under the running workers.

        def finished(count):
            results = api.get("feedback/", params={"status": "done", "limit": 1000}).json()["results"]
            return results if len(results) == count else None

        api.post(
            "feedback/",
            content=iter([b'{"text": ', b'"I was charged twice"}']),
            headers={"Content-Type": "application/json"},
        )
        assert wait_for(lambda: finished(1))[0]["suggestions"][0]["article_id"] == "double-charge"

        family = psutil.Process(server.process.pid).children(recursive=True)
        next(process for process in family if "messages" in process.cmdline()).kill()
        api.post("feedback/", json=[{"id": n, "text": f"Where is parcel number {n}?"} for n in range(200)])
        wait_for(lambda: finished(201))

        taken = install.attempt("serve", "--port", server.url.rpartition(":")[2])
        assert (taken.returncode, b"another --host or --port" in taken.stderr) == (1, True)
        family = psutil.Process(server.process.pid).children(recursive=True)
    assert server.process.returncode == 0
    assert not [p for p in psutil.wait_procs(family, timeout=5)[1] if p.status() != psutil.STATUS_ZOMBIE]
    assert "charged" not in server.log.read_text()
