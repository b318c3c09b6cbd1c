import uuid
from datetime import datetime, timedelta
from pathlib import Path

from django.db import models
from django.utils import timezone

from forge.accounts.models import User
from repos.git.layout import own_file
from repos.repositories.models import Repository

MAX_TITLE_LENGTH = 256
MAX_BODY_LENGTH = 65536
MAX_LABEL_LENGTH = 50
# Past this many, a comment's address also helps to find its page of the timeline.
COMMENTS_ON_FIRST_PAGE = 50
ATTACHMENT_FOLDER = "attachments"
# The link to a new attachment may be in a draft that only a browser holds.
UNUSED_ATTACHMENTS_STAY = timedelta(days=7)


class State(models.TextChoices):
    OPEN = "open"
    CLOSED = "closed"


class Reason(models.TextChoices):
    COMPLETED = "completed", "completed"
    NOT_PLANNED = "not_planned", "not planned"
    DUPLICATE = "duplicate", "a duplicate"
    REOPENED = "reopened", "reopened"


class LockReason(models.TextChoices):
    OFF_TOPIC = "off-topic", "off-topic"
    TOO_HEATED = "too heated", "too heated"
    RESOLVED = "resolved", "resolved"
    SPAM = "spam", "spam"


class HiddenAs(models.TextChoices):
    """GitHub's reasons for hiding a comment."""

    SPAM = "spam", "spam"
    ABUSE = "abuse", "abuse"
    OFF_TOPIC = "off-topic", "off-topic"
    OUTDATED = "outdated", "outdated"
    DUPLICATE = "duplicate", "a duplicate"
    RESOLVED = "resolved", "resolved"


class Label(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="labels")
    name = models.CharField(max_length=MAX_LABEL_LENGTH)
    # SQLite folds the case of ASCII letters only, so Python does it.
    key = models.TextField(editable=False)
    colour = models.CharField(max_length=6)
    description = models.CharField(max_length=100, blank=True)

    class Meta:
        ordering = ["key"]
        constraints = [models.UniqueConstraint(fields=["repository", "key"], name="label_unique")]

    def __str__(self) -> str:
        return self.name


class Milestone(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="milestones")
    number = models.IntegerField()
    title = models.CharField(max_length=MAX_TITLE_LENGTH)
    key = models.TextField(editable=False)
    description = models.TextField(blank=True)
    creator = models.ForeignKey(User, models.PROTECT, related_name="+")
    due_on = models.DateField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository", "number"], name="milestone_number"),
            models.UniqueConstraint(fields=["repository", "key"], name="milestone_unique"),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return f"{self.repository.get_absolute_url()}/milestone/{self.number}"

    @property
    def state(self) -> State:
        return State.CLOSED if self.closed_at else State.OPEN

    @property
    def is_overdue(self) -> bool:
        """It is not late on its last day, which ends in UTC."""
        return bool(self.due_on and not self.closed_at and self.due_on < timezone.now().date())


class Post(models.Model):
    """What an issue and a comment share: a text that people may edit."""

    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    body = models.TextField(blank=True)
    version = models.IntegerField(default=1, help_text="Each edit of the text raises it.")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Issue(Post):
    repository = models.ForeignKey(
        Repository, models.CASCADE, related_name="issues", db_index=False
    )
    number = models.IntegerField()
    is_pull = models.BooleanField("pull request", default=False)
    title = models.CharField(max_length=MAX_TITLE_LENGTH)
    state = models.CharField(max_length=6, choices=State, default=State.OPEN)
    reason = models.CharField(max_length=11, choices=Reason, blank=True)
    closed_at = models.DateTimeField(null=True)
    closed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    is_locked = models.BooleanField("locked", default=False)
    lock_reason = models.CharField(max_length=10, choices=LockReason, blank=True)
    comment_count = models.IntegerField(default=0)
    milestone = models.ForeignKey(Milestone, models.SET_NULL, null=True, related_name="issues")
    labels = models.ManyToManyField(Label, related_name="issues")
    assignees = models.ManyToManyField(User, related_name="assigned_issues")
    mentioned = models.ManyToManyField(User, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository", "number"], name="issue_number")
        ]
        indexes = [
            models.Index(
                fields=["repository", "state", order, "id", "is_pull"], name=f"issue_by_{order}"
            )
            for order in ("created_at", "updated_at", "comment_count", "author")
        ] + [models.Index(fields=["milestone", "state"], name="issue_by_milestone")]

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"

    def get_absolute_url(self) -> str:
        kind = "pull" if self.is_pull else "issues"
        return f"{self.repository.get_absolute_url()}/{kind}/{self.number}"

    @property
    def is_closed(self) -> bool:
        return self.state == State.CLOSED


class Comment(Post):
    issue = models.ForeignKey(Issue, models.CASCADE, related_name="comments")
    hidden_as = models.CharField(max_length=9, choices=HiddenAs, blank=True, db_default="")

    def __str__(self) -> str:
        return f"{self.author} on {self.issue}"

    def get_absolute_url(self) -> str:
        page = f"?comment={self.pk}" if self.issue.comment_count > COMMENTS_ON_FIRST_PAGE else ""
        return f"{self.issue.get_absolute_url()}{page}#issuecomment-{self.pk}"


class Revision(models.Model):
    """The text that an edit replaced: a comment's, or else the issue's own."""

    issue = models.ForeignKey(Issue, models.CASCADE, related_name="revisions")
    comment = models.ForeignKey(Comment, models.CASCADE, null=True, related_name="revisions")
    body = models.TextField(blank=True)
    editor = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"An edit by {self.editor}"


class TimelineEvent(models.Model):
    """An entry of an issue's timeline, other than a comment. `kind` is GitHub's name for it."""

    issue = models.ForeignKey(Issue, models.CASCADE, related_name="timeline_events")
    kind = models.CharField(max_length=32)
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    details = models.JSONField(default=dict)
    assignee = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    # Where a reference comes from. Only those who may read that repository see it.
    source_repository = models.ForeignKey(
        Repository, models.CASCADE, null=True, related_name="references"
    )
    source_issue = models.ForeignKey(Issue, models.CASCADE, null=True, related_name="+")
    commit_id = models.CharField(max_length=40, blank=True)
    once = models.CharField(max_length=64, blank=True, help_text="Keeps it from happening twice.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "issues_happening"
        constraints = [
            models.UniqueConstraint(
                fields=["issue", "once"], condition=~models.Q(once=""), name="happening_once"
            )
        ]

    def __str__(self) -> str:
        return self.kind


class PinnedIssue(models.Model):
    issue = models.OneToOneField(Issue, models.CASCADE, related_name="pin")
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="pinned_issues")
    pinned_by = models.ForeignKey(User, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return str(self.issue)


class SubIssue(models.Model):
    """The link from an issue to its parent, which may be in another repository."""

    issue = models.OneToOneField(Issue, models.CASCADE, related_name="parent_link")
    parent = models.ForeignKey(Issue, models.CASCADE, related_name="sub_issue_links")
    position = models.IntegerField()

    class Meta:
        verbose_name = "sub-issue"

    def __str__(self) -> str:
        return f"{self.issue} under {self.parent}"


class FormerNumber(models.Model):
    """A number whose issue has been transferred or deleted. It is never given out again."""

    repository = models.ForeignKey(
        Repository, models.CASCADE, related_name="former_numbers", db_index=False
    )
    number = models.IntegerField()
    issue = models.ForeignKey(Issue, models.SET_NULL, null=True, related_name="former_numbers")
    # Only those who may read this repository are told of the deletion.
    deleted_from = models.ForeignKey(
        Repository, models.SET_NULL, null=True, related_name="deleted_issues"
    )
    deleted_id = models.BigIntegerField(null=True, help_text="It names lines of the outbox.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository", "number"], name="former_number_unique")
        ]

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"


class Attachment(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="attachments")
    uploader = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    sha256 = models.CharField("SHA-256", max_length=64, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    unused_since = models.DateTimeField(
        null=True, help_text="When the sweep first found no text that links to it."
    )
    is_kept = models.BooleanField(
        "kept",
        default=False,
        db_default=False,
        help_text="It is older than the sweep, so pages elsewhere may rely on it.",
    )

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        """It names no repository, so a link in a text outlives a rename."""
        return f"/attachments/{self.pk}"

    @property
    def path(self) -> Path:
        """It is in its repository's directory, and so is backed up and purged with them."""
        return own_file(self.repository.git, ATTACHMENT_FOLDER) / self.pk.hex

    @property
    def expires_at(self) -> datetime | None:
        return self.unused_since and self.unused_since + UNUSED_ATTACHMENTS_STAY
