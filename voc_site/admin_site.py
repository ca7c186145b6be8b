from typing import Any

from django.contrib.auth.base_user import AbstractBaseUser
from django.http import HttpRequest
from unfold.forms import AuthenticationForm
from unfold.sites import UnfoldAdminSite


class LoginForm(AuthenticationForm):
    error_messages = {"invalid_login": "That username and password do not match an active account."}

    def confirm_login_allowed(self, user: AbstractBaseUser) -> None:
        """The backend has refused inactive people already, and there is no staff flag to ask for."""


class AdminSite(UnfoldAdminSite):
    """Everyone works inside this frame; what they may open follows from their role alone."""

    login_form = LoginForm
    index_title = "Everything stored"

    def has_permission(self, request: HttpRequest) -> Any:
        return request.user.is_active
