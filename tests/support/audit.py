from forge.accounts.models import AuditEntry


def audited(subject):
    """The actions that the audit log holds for this subject, oldest first."""
    entries = AuditEntry.objects.filter(subject=str(subject)).order_by("pk")
    return list(entries.values_list("action", flat=True))
