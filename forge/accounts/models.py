import hashlib
from typing import ClassVar, Self, TypeVar, cast
from urllib.parse import quote, urlencode

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import connection, models
from django.db.models.functions import Lower
from django.utils import timezone

from forge.db.expiry import has_passed
from forge.errors import NotFound

MAX_LOGIN_LENGTH = 39
IMPORTED_MARK = "[imported]"
# Forge's own accounts. No other can have brackets in its name.
BUILT_IN_LOGINS = WORKFLOWS_LOGIN, DEPLOY_KEYS_LOGIN = "github-actions[bot]", "deploy-key[bot]"
GHOST = "ghost"  # As GitHub names whoever has deleted their account.
DELETED_MARK = "~"  # In the login of a deleted account, which nobody can type a way to.
SMALL_AVATAR_PIXELS = 96

# `name__lower=` uses the indexes on LOWER(name), which `name__iexact=` does not.
models.CharField.register_lookup(Lower)


class Owner(models.Model):
    """A user or an organisation. They share one table, and so one namespace."""

    class Kind(models.TextChoices):
        USER = "User"
        ORGANIZATION = "Organization", "Organisation"
        IMPORTED = "Imported", "Imported author"  # See imported_authors.py.
        DELETED = "Deleted"  # See deletion.py.

    login = models.CharField(max_length=MAX_LOGIN_LENGTH)
    kind = models.CharField(max_length=12, choices=Kind, editable=False)
    name = models.CharField("display name", max_length=255, blank=True)
    bio = models.CharField(max_length=255, blank=True, db_default="")
    location = models.CharField(max_length=255, blank=True, db_default="")
    website = models.URLField(max_length=255, blank=True, db_default="")
    # A digest of its avatar, if it has one. With this a page needs no query for the image's URL.
    avatar_key = models.CharField(max_length=16, blank=True, db_default="", editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(Lower("login"), name="owner_login_unique")]

    def __str__(self) -> str:
        return self.handle.replace(IMPORTED_MARK, " (imported)")

    def get_absolute_url(self) -> str:
        if self.is_imported or self.is_deleted or self.login in BUILT_IN_LOGINS:
            return "/search?" + urlencode({"q": f"involves:{self.handle}", "type": "issues"})
        return f"/{self.login}"

    @property
    def is_imported(self) -> bool:
        return self.kind == self.Kind.IMPORTED

    @property
    def is_deleted(self) -> bool:
        return self.kind == self.Kind.DELETED

    def avatar_path(self, pixels: int | None = None) -> str:
        """Empty if it has no avatar. The path changes with the image."""
        if not self.avatar_key:
            return ""
        query = f"?s={SMALL_AVATAR_PIXELS}" if pixels and 0 < pixels <= SMALL_AVATAR_PIXELS else ""
        return f"/avatars/{self.pk}/{self.avatar_key}{query}"

    @property
    def handle(self) -> str:
        """What the API and filters call it."""
        if self.is_deleted:
            return GHOST
        if not self.is_imported:
            return self.login
        return GHOST if self.name.lower() == GHOST else self.name + IMPORTED_MARK


class FormerLogin(models.Model):
    """A name that an owner had before a rename. It leads to them, and nobody else can take it."""

    login = models.CharField(max_length=MAX_LOGIN_LENGTH, unique=True, help_text="In lower case.")
    owner = models.ForeignKey(Owner, models.CASCADE, related_name="former_logins")

    def __str__(self) -> str:
        return self.login


class FreedLogin(models.Model):
    """One for each time that an account with this name was deleted.

    Only an administrator can give the name out again. See also placeholders.py.
    """

    digest = models.CharField(max_length=64, db_index=True)

    def __str__(self) -> str:
        return self.digest[:12]

    @staticmethod
    def digest_of(login: str) -> str:
        return hashlib.sha256(login.lower().encode(errors="replace")).hexdigest()


class Avatar(models.Model):
    """A square PNG that Forge has drawn from an upload, in two sizes."""

    owner = models.OneToOneField(Owner, models.CASCADE, primary_key=True, related_name="+")
    large = models.BinaryField()
    small = models.BinaryField()

    def __str__(self) -> str:
        return f"Avatar of {self.owner}"


class Erasure(models.Model):
    """What is yet to be taken out of the logs for a deleted account. The row then goes too."""

    owner = models.OneToOneField(Owner, models.PROTECT, primary_key=True, related_name="+")
    login = models.CharField(max_length=MAX_LOGIN_LENGTH)
    is_organization = models.BooleanField()
    names = models.JSONField()
    addresses = models.JSONField()
    unverified_addresses = models.JSONField()
    deleted_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Erasure of account {self.pk}"


class User(Owner, AbstractBaseUser):
    email = models.EmailField("e-mail address", unique=True)
    is_active = models.BooleanField(
        "active", default=True, help_text="Clear this to suspend: sign-ins and tokens end for good."
    )
    is_admin = models.BooleanField(
        "administrator", default=False, help_text="Opens the admin panel and every repository."
    )
    has_priority = models.BooleanField(
        "priority",
        default=False,
        help_text="May use the slot that the push and fetch lanes keep back, as for deployments.",
    )

    is_bot = models.BooleanField(
        "bot", default=False, editable=False, help_text="Holds tokens, and cannot sign in."
    )
    managed_by = models.ForeignKey(
        "Organization",
        models.PROTECT,
        null=True,
        editable=False,
        related_name="bots",
        help_text="The organisation whose owners make this bot's tokens.",
    )
    session_epoch = models.PositiveIntegerField(default=0, db_default=0, editable=False)

    USERNAME_FIELD = "login"

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    def get_session_auth_hash(self) -> str:
        """A session lasts while this stays the same, so raising the epoch ends them all."""
        digest = super().get_session_auth_hash()
        return f"{digest}:{self.session_epoch}" if self.session_epoch else digest

    # What Django's admin panel asks of a user.

    @property
    def is_staff(self) -> bool:
        return self.is_admin

    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_active and self.is_admin

    def has_module_perms(self, app_label: str) -> bool:
        return self.has_perm(app_label)


class BotManager(BaseUserManager["Bot"]):
    def get_queryset(self) -> models.QuerySet["Bot"]:
        return super().get_queryset().filter(is_bot=True, kind=Owner.Kind.USER)


class Bot(User):
    """Gives bots a list of their own in the admin panel."""

    objects: ClassVar[BotManager] = BotManager()

    class Meta:
        proxy = True


class OrganizationManager(models.Manager["Organization"]):
    def get_queryset(self) -> models.QuerySet["Organization"]:
        return super().get_queryset().exclude(kind=Owner.Kind.DELETED)


class Organization(Owner):
    class Permission(models.TextChoices):
        NONE = "none", "None: only what teams and collaborators are given"
        READ = "read", "Read: see and clone every repository"
        WRITE = "write", "Write: also push to every repository"
        ADMIN = "admin", "Admin: also change every repository's settings"

    base_permission = models.CharField(max_length=5, choices=Permission, default=Permission.NONE)
    may_create_accounts = models.BooleanField(
        default=False,
        db_default=False,
        help_text="Lets its owners invite newcomers and make bots while sign-up is closed.",
    )
    members_can_create_repositories = models.BooleanField(default=False, db_default=False)
    members_can_fork_private_repositories = models.BooleanField(default=False, db_default=False)

    objects: ClassVar[OrganizationManager] = OrganizationManager()
    with_deleted: ClassVar[models.Manager["Organization"]] = models.Manager()

    class Meta:
        verbose_name = "organisation"


AnOwner = TypeVar("AnOwner", bound=Owner)


def lock_owner(owner: AnOwner) -> AnOwner:
    """Lock the row until the transaction ends, and return it as it now stands.

    Users are locked before organisations, and several of a kind in the order of their ids.
    """
    rows = owner.__class__._default_manager.select_for_update(no_key=True)
    locked = rows.filter(pk=owner.pk).first()
    if locked is None or locked.is_deleted:
        raise NotFound(f"{owner} has been deleted.")
    return cast(AnOwner, locked)


def hold_off_deletion(owner: Owner) -> None:
    """For a transaction that gives it something. This waits for no lock but a deletion's."""
    lock = " FOR KEY SHARE" if connection.features.has_select_for_update else ""
    with connection.cursor() as cursor:
        cursor.execute("SELECT kind FROM accounts_owner WHERE id = %s" + lock, [owner.pk])
        if cursor.fetchone()[0] == Owner.Kind.DELETED:
            raise NotFound("Its owner has been deleted.")


class Membership(models.Model):
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    is_owner = models.BooleanField(
        "owner",
        default=False,
        help_text="An owner administers the organisation and all its repositories.",
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["organization", "user"], name="membership_unique")
        ]

    def __str__(self) -> str:
        return f"{self.user} in {self.organization}"

    @property
    def role(self) -> str:
        return "owner" if self.is_owner else "member"


class Team(models.Model):
    """Members of an organisation who are given roles together."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=100)
    slug = models.CharField(max_length=100)
    description = models.CharField(max_length=255, blank=True)
    parent = models.ForeignKey(
        "self",
        models.CASCADE,
        null=True,
        blank=True,
        related_name="children",
        help_text="This team's members have the parent's roles too.",
    )
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "slug"], name="team_unique")]

    def __str__(self) -> str:
        return f"{self.organization}/{self.slug}"

    def get_absolute_url(self) -> str:
        return f"/orgs/{self.organization}/teams/{quote(self.slug)}"


class TeamMember(models.Model):
    """It refers to the membership, so whoever leaves an organisation leaves its teams."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="members")
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="team_members")
    is_maintainer = models.BooleanField(
        "maintainer", default=False, db_default=False, help_text="Manages the team and its members."
    )
    is_inherited = models.BooleanField(
        default=False,
        db_default=False,
        editable=False,
        help_text="They are in it only by being in a team below it.",
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["team", "membership"], name="team_member_unique")
        ]

    def __str__(self) -> str:
        return f"{self.membership.user} in {self.team}"


class Scope(models.TextChoices):
    READ = "read", "read: clone and read"
    STATUS = "status", "status: report commit statuses"
    WRITE = "write", "write: also push, and make repositories"
    ADMIN = "admin", "admin: also change settings"


class Token(models.Model):
    """Lets git and the API act as a user. Only a hash of the secret is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    scopes = models.JSONField()
    repository_id = models.BigIntegerField(
        null=True, blank=True, help_text="If set, its scopes hold in this repository alone."
    )
    permissions = models.JSONField(
        null=True, editable=False, help_text="Those of a workflow's job, if the token is a job's."
    )
    is_key = models.BooleanField(
        default=False, db_default=False, editable=False, help_text="An SSH key acts through it."
    )
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def noun(self) -> str:
        return "key" if self.is_key else "token"

    @property
    def is_expired(self) -> bool:
        return has_passed(self.expires_at)


class AuditEntry(models.Model):
    """A sign-in or a change of access. It holds names as they were, and outlives what it names."""

    action = models.CharField(max_length=64, db_index=True)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    subject = models.TextField(help_text="What was acted on.")
    details = models.JSONField(default=dict)
    address = models.GenericIPAddressField(null=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        verbose_name = "audit entry"
        verbose_name_plural = "audit log"

    def __str__(self) -> str:
        return f"{self.action}: {self.subject}"
