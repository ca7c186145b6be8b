"""The choices in the forms that other apps' pages include."""

from django import template

from topics import editing

register = template.Library()
register.simple_tag(editing.merge_targets)
register.simple_tag(editing.move_targets)
register.simple_tag(editing.offered_topics)
