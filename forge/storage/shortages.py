"""Warning administrators that the disk is short of room."""

from datetime import timedelta

import structlog
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils import timezone

from forge.accounts.models import User
from forge.db.prepared import any_among
from forge.http.authentication import user_of
from forge.mail.sending import Mail, send_mails
from forge.storage.ballast import make_headroom
from forge.storage.models import ONLY_ROW, Shortage
from forge.storage.room import Disk, glance

log = structlog.get_logger(__name__)

# A disk that hovers round its reserve is in one shortage, and sends one mail.
OVER_AFTER = timedelta(hours=1)
# For this long a full disk is given room for the workers to send that mail.
MAILING_TAKES = timedelta(seconds=30)

_is_lasting = any_among(lambda: Shortage.objects.filter(eased_at=None))


def note_room(now: Disk) -> None:
    """Every node calls this. Whichever first sees a change tells of it."""
    lasting = Shortage.objects.filter(eased_at=None)
    if now.is_full and lasting.filter(began_at__gt=timezone.now() - MAILING_TAKES).exists():
        make_headroom()
    if now.is_short == _is_lasting():
        return
    if now.is_short:
        log.error("free disk is below the reserve", free=now.free, reserve=now.reserve)
        make_headroom()
        _begin(now)
    elif lasting.update(eased_at=timezone.now()):
        log.info("free disk is above the reserve again", free=now.free, reserve=now.reserve)


@transaction.atomic
def _begin(now: Disk) -> None:
    shortage, is_news = Shortage.objects.select_for_update(no_key=True).get_or_create(pk=ONLY_ROW)
    if shortage.eased_at and timezone.now() - shortage.eased_at > OVER_AFTER:
        shortage.began_at, is_news = timezone.now(), True
    shortage.eased_at = None
    shortage.save()
    if is_news:
        subject = f"Forge at {settings.FORGE_HOST} is running out of disk space"
        body = render_to_string("storage/mail.txt", {"disk": now, "site": settings.FORGE_URL})
        administrators = User.objects.filter(is_admin=True, is_active=True).exclude(email="")
        send_mails([Mail(each.email, subject, body) for each in administrators])


def warning(request: HttpRequest) -> dict[str, object]:
    """A context processor: on every page, an administrator is told of a shortage."""

    def short_disk() -> Disk | None:
        user = user_of(request)
        now = glance() if user and user.is_admin else None
        return now if now and now.is_short else None

    return {"short_disk": short_disk}
