"""What other apps' pages show of notifications. Each tag takes one query."""

from django import template

from forge.accounts.models import User
from repos.notifications import watching
from repos.notifications.access import inbox_of
from repos.notifications.models import Notification

register = template.Library()

MOST_COUNTED = 99

register.simple_tag(watching.level_of)
register.simple_tag(watching.standing_in)


@register.simple_tag
def unread_count(user: User) -> int | str:
    unread = inbox_of(user).filter(state=Notification.State.UNREAD)
    count = len(unread.values_list("pk")[: MOST_COUNTED + 1])
    return f"{MOST_COUNTED}+" if count > MOST_COUNTED else count
