"""The menu. Each person sees the entries that their role may open."""

from typing import Any, NamedTuple

from django.http import HttpRequest
from django.urls import reverse


class Entry(NamedTuple):
    title: str
    icon: str
    url_name: str
    permission: str


def _stored(title: str, icon: str, app: str, model: str) -> Entry:
    return Entry(title, icon, f"admin:{app}_{model}_changelist", f"{app}.view_{model}")


MENU = {
    "": [
        Entry("Overview", "monitoring", "overview", "topics.view_subtopic"),
        Entry("Explorer", "account_tree", "explorer", "topics.view_subtopic"),
        Entry("Search", "search", "messages", "topics.view_subtopic"),
        Entry("Alerts", "notifications", "alerts", "insights.view_alert"),
        Entry("Content gaps", "help_center", "gaps", "topics.view_subtopic"),
        Entry("Agent view", "support_agent", "agent", "feedback.view_message"),
    ],
    "Feedback": [
        _stored("Imports", "upload_file", "feedback", "import"),
        _stored("CRM connections", "hub", "crm", "connection"),
        _stored("Sources", "webhook", "feedback", "source"),
        _stored("Exclusion rules", "block", "feedback", "exclusionrule"),
    ],
    "Labels": [
        Entry("Annotate", "keyboard", "annotate", "intents.annotate"),
        Entry("Label sets and models", "label", "label-sets", "intents.view_labelset"),
    ],
    "Library": [
        _stored("Articles", "article", "crawler", "article"),
        _stored("Help sites", "travel_explore", "crawler", "helpsite"),
    ],
    "System": [
        Entry("Get started", "flag", "start", "feedback.add_source"),
        _stored("Jobs", "pending_actions", "core", "job"),
        _stored("Outbox", "outbox", "core", "outboxentry"),
        _stored("People", "group", "auth", "user"),
        Entry("Erase a customer", "person_remove", "erase-customer", "feedback.delete_message"),
        _stored("Audit log", "history", "core", "auditentry"),
        Entry("API", "api", "api-docs", "feedback.view_source"),
        Entry("Everything stored", "database", "admin:index", "core.view_job"),
    ],
}


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    sections = [
        {"title": title, "items": [_item(e, request) for e in entries if request.user.has_perm(e.permission)]}
        for title, entries in MENU.items()
    ]
    return [section for section in sections if section["items"]]


def first_page(request: HttpRequest) -> str:
    links = (item["link"] for section in sidebar(request) for item in section["items"])
    return next(links, reverse("admin:index"))


def _item(entry: Entry, request: HttpRequest) -> dict[str, Any]:
    link = reverse(entry.url_name)
    active = request.path == link or (request.path.startswith(link) and entry.url_name != "admin:index")
    return {"title": entry.title, "icon": entry.icon, "link": link, "active": active}
