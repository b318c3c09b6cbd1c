from allauth.account.models import EmailAddress


class Address(EmailAddress):  # type: ignore[misc]
    """Gives allauth's addresses a list in the admin panel, under Forge's name for them."""

    class Meta:
        proxy = True
        verbose_name = "e-mail address"
        verbose_name_plural = "e-mail addresses"
