from typing import Any

from django.db import migrations
from django.db.models import Count, F, OuterRef, Subquery


def fill(apps: Any, schema_editor: Any) -> None:
    items, people = (apps.get_model("annotations", m).objects for m in ("Item", "Participant"))
    items.filter(is_check=True).update(role="check")
    items.filter(is_check=False).exclude(study__state="draft").update(is_dealt=True)
    people.exclude(finished_at=None).update(state="finished")
    answered = people.filter(pk=OuterRef("pk")).annotate(n=Count("answers")).values("n")
    people.filter(source="link").update(position=Subquery(answered), seen_at=F("created_at"))
    for study in people.filter(source="link").values_list("study", flat=True).distinct():
        ids = people.filter(source="link", study=study).order_by("pk").values_list("pk", flat=True)
        for place, pk in enumerate(ids):
            people.filter(pk=pk).update(place=place, needs_place=True, holds_place=True)


class Migration(migrations.Migration):
    dependencies = [("annotations", "0002_studies")]
    atomic = False  # PostgreSQL cannot alter a table in the transaction that changed its rows
    operations = [
        migrations.RunPython(fill, atomic=True),
        migrations.RemoveField("item", "is_check"),
    ]
