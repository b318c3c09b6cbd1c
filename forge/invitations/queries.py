import hashlib

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from forge.accounts.actions import user_with_email
from forge.accounts.models import Membership, Organization, User
from forge.errors import NotFound
from forge.invitations.models import Invitation

GONE = "This invitation has expired, or has been used or revoked. Ask for a new one."


def pending() -> QuerySet[Invitation]:
    """An invitation holds only while its inviter could still make it."""
    ownership = Membership.objects.filter(
        organization=OuterRef("organization"), user=OuterRef("inviter"), is_owner=True
    )
    return Invitation.objects.filter(
        Q(inviter__is_admin=True) | Exists(ownership),
        inviter__is_active=True,
        expires_at__gt=timezone.now(),
    ).select_related("organization", "inviter", "invitee")


def pending_in(organization: Organization) -> QuerySet[Invitation]:
    return pending().filter(organization=organization).prefetch_related("teams").order_by("-pk")


def find_invitation(organization: Organization, invitation_id: int) -> Invitation:
    if invitation := pending_in(organization).filter(pk=invitation_id).first():
        return invitation
    raise NotFound


def invitation_with_key(key: str) -> Invitation:
    if invitation := pending().filter(digest=digest_of(key)).first():
        return invitation
    raise NotFound(GONE)


def account_invited(invitation: Invitation) -> User | None:
    """The one account that may accept it, if there is such an account."""
    return invitation.invitee or user_with_email(invitation.email)


def digest_of(key: str) -> str:
    return hashlib.sha256(key.strip().lower().encode(errors="replace")).hexdigest()
