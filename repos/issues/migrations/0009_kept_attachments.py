"""Attachments were stored for good until now, so the sweep leaves those that there are."""

from django.db import migrations, models
from django.db.migrations.state import StateApps


def keep_all(apps: StateApps, schema_editor: object) -> None:
    apps.get_model("issues", "Attachment").objects.update(is_kept=True, unused_since=None)


class Migration(migrations.Migration):
    dependencies = [("issues", "0008_pins_sub_issues_former_numbers")]

    operations = [
        migrations.AddField(
            "attachment",
            "is_kept",
            models.BooleanField(
                "kept",
                db_default=False,
                default=False,
                help_text="It is older than the sweep, so pages elsewhere may rely on it.",
            ),
        ),
        migrations.RunPython(keep_all, migrations.RunPython.noop),
    ]
