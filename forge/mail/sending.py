"""Queueing mail. `forge.mail.consumers` hands it to the mail server."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from email.utils import formatdate, make_msgid, parseaddr

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend
from django.db import transaction

from forge.mail.consumers import deliver
from forge.mail.models import Message
from forge.outbox import lines
from forge.sealing import seal


def has_mail() -> bool:
    return bool(settings.FORGE_EMAIL_URL)


def send_mail(
    to: str, subject: str, body: str, *, headers: Mapping[str, str] | None = None, key: str = ""
) -> None:
    """Queue a plain-text mail in the caller's transaction, unless the site has no mail.

    A recipient who has been queued a mail with this `key` does not get a second.
    """
    if not has_mail():
        return
    # The id is made once, so that a mailbox can drop a mail that is delivered twice.
    domain = parseaddr(settings.FORGE_EMAIL_FROM)[1].rpartition("@")[2]
    headers = {
        "Date": formatdate(),
        "Message-ID": make_msgid(domain=domain),
        "Auto-Submitted": "auto-generated",
        **{name: _one_line(value) for name, value in (headers or {}).items()},
    }
    sealed = seal(json.dumps({"body": body, "headers": headers}).encode())
    line = hashlib.sha256(to.encode()).hexdigest()[:32]  # An address may not fit in a line's key.
    with transaction.atomic():
        lines.set_destination(lines.open_line(deliver, line), "mail")
        if key and Message.objects.filter(recipient=to, key=key).exists():
            return
        [delivery] = lines.enqueue(deliver, line, [None])
        Message.objects.create(
            delivery=delivery, recipient=to, subject=_one_line(subject), sealed=sealed, key=key
        )


class OutboxBackend(BaseEmailBackend):
    """Takes what Django and allauth send."""

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        for message in email_messages:
            for to in message.recipients():
                send_mail(
                    to, str(message.subject), str(message.body), headers=message.extra_headers
                )
        return len(email_messages)


def _one_line(text: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())
