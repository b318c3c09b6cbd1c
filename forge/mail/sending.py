"""Queueing mail. `forge.mail.consumers` hands it to the mail server."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from email.utils import formatdate, make_msgid, parseaddr

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend
from django.db import transaction

from forge.encryption import encrypt
from forge.mail.conditions import Condition
from forge.mail.consumers import deliver
from forge.mail.models import Message
from forge.outbox import lines
from forge.outbox.models import Delivery, Line


@dataclass(frozen=True)
class Mail:
    to: str
    subject: str
    body: str
    headers: Mapping[str, str] = field(default_factory=dict)
    key: str = ""
    only_if: Condition | None = None


def mail_domain() -> str:
    return parseaddr(settings.FORGE_EMAIL_FROM)[1].rpartition("@")[2]


def has_mail() -> bool:
    return bool(settings.FORGE_EMAIL_URL)


def send_mail(
    to: str, subject: str, body: str, *, headers: Mapping[str, str] | None = None, key: str = ""
) -> None:
    """Queue a plain-text mail in the caller's transaction, unless the site has no mail.

    A recipient who has been queued a mail with this `key` does not get a second.
    """
    send_mails([Mail(to, subject, body, headers or {}, key)])


def send_mails(mails: Sequence[Mail]) -> None:
    """As `send_mail` for each, in one query for each recipient and a few for them all."""
    if not (mails and has_mail()):
        return
    with transaction.atomic():
        # An address may not fit in a line's key. Each line is locked, so all go in one order.
        line_of = {
            to: lines.open_line(deliver, hashlib.sha256(to.encode()).hexdigest()[:32])
            for to in sorted({mail.to for mail in mails})
        }
        Line.objects.filter(pk__in=line_of.values()).update(destination="mail")
        keys = {mail.key for mail in mails if mail.key}
        queued = Message.objects.filter(recipient__in=line_of, key__in=keys).exclude(key="")
        known = set(queued.values_list("recipient", "key"))
        new = [mail for mail in mails if (mail.to, mail.key) not in known]
        deliveries = Delivery.objects.bulk_create(Delivery(line_id=line_of[m.to]) for m in new)
        Message.objects.bulk_create(map(_message, new, deliveries))


class OutboxBackend(BaseEmailBackend):
    """Takes what Django and allauth send."""

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        for message in email_messages:
            for to in message.recipients():
                send_mail(
                    to, str(message.subject), str(message.body), headers=message.extra_headers
                )
        return len(email_messages)


def _message(mail: Mail, delivery: Delivery) -> Message:
    headers = {
        "Date": formatdate(),
        # The id is made once, so that a mailbox can drop a mail that is delivered twice.
        "Message-ID": make_msgid(domain=mail_domain()),
        "Auto-Submitted": "auto-generated",
        **{name: _one_line(value) for name, value in mail.headers.items()},
    }
    return Message(
        delivery=delivery,
        recipient=mail.to,
        subject=_one_line(mail.subject),
        encrypted_content=encrypt(json.dumps({"body": mail.body, "headers": headers}).encode()),
        key=mail.key,
        only_if=mail.only_if,
    )


def _one_line(text: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())
