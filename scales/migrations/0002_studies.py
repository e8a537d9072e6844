from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scales", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="build",
            name="items_left_out",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="build",
            name="people_left_out",
            field=models.JSONField(default=dict),
        ),
    ]
