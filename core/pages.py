"""What every page outside the model admin needs: a rule for who may open it, and the admin's frame."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.contrib import admin
from django.contrib.auth.decorators import login_required, permission_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import never_cache

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


def needs(permission: str) -> Callable[[View], View]:
    """Send strangers to the login, and refuse people whose role lacks the permission."""

    def guard(view: View) -> View:
        return never_cache(login_required(permission_required(permission, raise_exception=True)(view)))

    return guard


def render_page(request: HttpRequest, template: str, *, title: str, **context: Any) -> HttpResponse:
    return render(request, template, {**admin.site.each_context(request), "title": title, **context})
