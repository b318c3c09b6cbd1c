from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("refs", "0006_imports"),
    ]

    operations = [
        migrations.AddField(
            model_name="reflogentry",
            name="is_limited",
            field=models.BooleanField(
                db_default=False, default=False, verbose_name="by a limited token"
            ),
        ),
    ]
