"""Base classes for the admin's pages."""

from typing import Any

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from unfold.admin import ModelAdmin


class Admin(ModelAdmin):
    list_per_page = 50
    show_full_result_count = False
    deletion_warning = ""

    def get_deleted_objects(
        self, objects: QuerySet[Any] | list[Model], request: HttpRequest
    ) -> tuple[list[str], dict[str, int], set[str], list[str]]:
        """Django would load and list every derived row, and want a permission for each kind."""
        listed = [str(item) for item in objects[: self.list_per_page]]
        return (
            list(filter(None, [*listed, self.deletion_warning])),
            {self.opts.verbose_name_plural: len(objects)},
            set(),
            [],
        )


class ReadOnlyAdmin(Admin):
    """For what VoC derives or records itself."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False
