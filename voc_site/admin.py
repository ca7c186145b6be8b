from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group, User
from unfold.admin import ModelAdmin
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm

ROLES_HELP = (
    "An agent reads messages and corrects labels. An annotator labels in the queue. "
    "An analyst also imports, trains and sees the insights. An admin can do everything."
)

admin.site.unregister([User, Group])  # The roles are fixed, so there are no groups to edit.


def roles_field() -> forms.Field:
    return forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"), label="Roles", help_text=ROLES_HELP, widget=forms.CheckboxSelectMultiple
    )


class NewPersonForm(UserCreationForm):
    groups = roles_field()


class PersonForm(UserChangeForm):
    groups = roles_field()


@admin.register(User)
class PersonAdmin(UserAdmin[User], ModelAdmin):
    form = PersonForm
    add_form = NewPersonForm
    change_password_form = AdminPasswordChangeForm
    add_fieldsets = [(None, {"fields": ["username", "email", "groups", "password1", "password2"]})]
    fieldsets = [(None, {"fields": ["username", "email", "groups", "is_active", "password"]})]
    list_display = ["username", "email", "roles", "is_active", "last_login"]
    list_filter = ["groups", "is_active"]
    filter_horizontal = []

    def roles(self, user: User) -> str:
        return ", ".join(user.groups.values_list("name", flat=True))
