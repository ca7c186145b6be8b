"""The four roles, as Django groups."""

from fnmatch import fnmatch

from django.contrib.auth.models import Group, Permission
from django.http import HttpRequest

ADMIN = "admin"

# Annotators see neither messages nor labels outside their queue, which keeps them blind to each other.
ANNOTATOR = ["intents.annotate"]
AGENT = ["feedback.view_message", "crawler.view_article", "intents.correct"]
ANALYST = [
    *ANNOTATOR,
    *AGENT,
    "core.view_job",
    "feedback.*_import",
    "feedback.*_exclusionrule",
    "crawler.*_article",
    "crawler.view_*",
    "intents.*",
    "topics.*",
    "assist.*",
    "insights.view_*",
    "insights.change_alert",
]
PERMISSIONS = {ADMIN: ["*"], "analyst": ANALYST, "annotator": ANNOTATOR, "agent": AGENT}


def is_admin(request: HttpRequest) -> bool:
    """By a permission that no other role has, so that a superuser counts too."""
    return request.user.has_perm("core.add_job")


def create_roles() -> None:
    permissions = {
        f"{permission.content_type.app_label}.{permission.codename}": permission
        for permission in Permission.objects.select_related("content_type")
    }
    for role, patterns in PERMISSIONS.items():
        group, _ = Group.objects.get_or_create(name=role)
        group.permissions.set(
            permission for name, permission in permissions.items() if any(fnmatch(name, p) for p in patterns)
        )
