"""Make a build's scale public."""

import hashlib
import json
import random

from django.core.exceptions import PermissionDenied
from django.core.files.base import ContentFile
from django.db import transaction

from annotations.actions import Refused, audit, lock_study
from annotations.actions.studies import close_study
from annotations.models import User
from scales.models import Build, Publication
from scalewright.formats.scales import dumps
from scalewright.irt.scale import Scale


def publishable_scale(build: Build) -> Scale:
    if build.outcome is None:
        raise Refused("This build has not finished.")
    if (scale := build.outcome.scale) is None:
        raise Refused(f"There is no scale to publish: the verdict is “{build.verdict}”.")
    if scale.can_be_gamed:
        raise Refused(
            "This scale cannot be published: every item has the same gold label, so a system "
            "that always gives it would score full marks."
        )
    return scale


@transaction.atomic
def publish(build: Build, *, actor: User) -> Publication:
    """Publish the scale and close its study, since the file gives the gold labels away."""
    if not actor.is_admin:
        raise PermissionDenied
    study = lock_study(build.study, actor)
    if already := Publication.objects.filter(build=build).first():
        return already
    scale = publishable_scale(build)
    close_study(study, actor=actor)

    content, texts = dumps(scale).encode(), build.texts()
    checksum = hashlib.sha256(content).hexdigest()
    # Researchers often list their items label by label, and the order must not give that away.
    asked = random.Random(checksum).sample(scale.asked, len(scale.asked))
    lines = [json.dumps({"item": i, **texts.get(str(i), {})}, ensure_ascii=False) for i in asked]
    # Saving writes both files before the row, so a failure leaves nothing visible.
    publication = Publication.objects.create(
        build=build,
        title=scale.name,
        version=Publication.objects.filter(build__study=study).count() + 1,
        scale_file=ContentFile(content, f"scales/{checksum}.scale.json"),
        items_file=ContentFile(("\n".join(lines) + "\n").encode(), f"scales/{checksum}.jsonl"),
        sha256=checksum,
        summary={
            "items": len(scale.items),
            "subscales": [subscale.name for subscale in scale.subscales],
            "respondents": build.n_respondents,
            "population": scale.population,
        },
        published_by=actor,
    )
    audit(
        study,
        actor,
        "scale.published",
        f"published build {build.pk} as version {publication.version}",
    )
    return publication
