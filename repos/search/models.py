from django.db import models

from repos.repositories.models import Repository


class CodeIndex(models.Model):
    """How far the index of a repository's default branch has come."""

    repository = models.OneToOneField(
        Repository, models.CASCADE, primary_key=True, related_name="code_index"
    )
    commit = models.CharField(max_length=40, blank=True, help_text="The last that it reached.")
    target = models.CharField(
        max_length=40, blank=True, help_text="The commit that it is on its way to, if any."
    )
    is_cut_short = models.BooleanField(
        "cut short", default=False, help_text="The branch holds more than an index may."
    )
    wants_rebuild = models.BooleanField("to be rebuilt", default=False)
    indexed_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "code indexes"

    def __str__(self) -> str:
        return str(self.repository)


class IndexedFile(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="+", db_index=False)
    path = models.BinaryField()
    path_hash = models.CharField(max_length=40, help_text="A path may be too long for a key.")
    name = models.TextField(help_text="A slash and the path, folded.")
    blob = models.CharField(max_length=40, help_text="Empty while some of its pieces are missing.")
    commit = models.CharField(max_length=40, help_text="One that has this blob at this path.")
    size = models.IntegerField(help_text="In bytes; 0 if it is too large to be read.")
    language = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository", "path_hash"], name="indexed_file_unique")
        ]

    def __str__(self) -> str:
        return self.name


class Piece(models.Model):
    """A stretch of a file's folded text, small enough to be written while pushes wait."""

    file = models.ForeignKey(IndexedFile, models.CASCADE, related_name="pieces")
    # Lets a search pass over other repositories' pieces without reading them.
    repository = models.ForeignKey(
        Repository, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    text = models.TextField()

    def __str__(self) -> str:
        return f"a piece of file {self.file_id}"
