from typing import Any

from django.db import migrations


def fill(apps: Any, schema_editor: Any) -> None:
    builds = apps.get_model("scales", "Build").objects
    for pk, n in builds.filter(failed_checks__gt=0).values_list("pk", "failed_checks"):
        builds.filter(pk=pk).update(people_left_out={"failed attention checks": ["unnamed"] * n})


class Migration(migrations.Migration):
    dependencies = [("scales", "0002_studies")]
    atomic = False  # PostgreSQL cannot alter a table in the transaction that changed its rows
    operations = [
        migrations.RunPython(fill, atomic=True),
        migrations.RemoveField("build", "failed_checks"),
    ]
