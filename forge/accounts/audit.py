"""The audit log: who signed in, and who changed what others may do."""

from contextvars import ContextVar

from forge.accounts.models import AuditEntry, User

# Where the request that is being served comes from. A command or a worker has no address.
client_address: ContextVar[str | None] = ContextVar("client_address", default=None)


def record(action: str, subject: object, *, actor: User | None, **details: object) -> None:
    """Call this in the action's transaction. `action` is NOUN.VERB, such as team.add_member."""
    AuditEntry.objects.create(
        action=action,
        actor=actor,
        subject=str(subject),
        details={name: str(value) for name, value in details.items()},
        address=client_address.get(),
    )
