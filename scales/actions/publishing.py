"""Make a build's scale public, and later supersede or withdraw it."""

import hashlib
import logging
from dataclasses import replace

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
lazy from boto3.exceptions import Boto3Error
lazy from botocore.exceptions import BotoCoreError, ClientError

from annotations.actions import Refused, audit, lock_study, note, require_admin
from annotations.actions.studies import close_study
from annotations.models import User
from annotations.models.items import current_key
from scales import releases
from scales.actions.reviewing import finished
from scales.models import Build, Publication
from scales.releases import Terms
from scalewright.errors import some_of
from scalewright.formats.scales import dumps
from scalewright.irt.scale import Scale
from scalewright.tasks.items import Role

logger = logging.getLogger(__name__)


def publishable_scale(build: Build) -> Scale:
    """A scale holds only subscales whose last fit converged."""
    if (scale := finished(build).scale) is None:
        raise Refused(f"There is no scale to publish: the verdict is “{build.verdict}”.")
    if scale.can_be_gamed:
        raise Refused(
            "This scale cannot be published: every item has the same gold label, so a system "
            "that always gives it would score full marks."
        )
    # Publishing is for good, so what the study has since set right must not go out as it was.
    in_use = set(build.study.items.in_use(Role.TEST).values_list("name", flat=True))
    cure = "Build again, with today's answers and key."
    if gone := [item for item in scale.asked if item not in in_use]:
        raise Refused(f"Since this build, the study has dropped {some_of(gone)}. {cure}")
    today, then = current_key(build.study).gold, scale.key.gold if scale.key else {}
    if changed := [item for item, label in then.items() if today.get(item) != label]:
        raise Refused(f"Since this build, the gold label of {some_of(changed)} has changed. {cure}")
    return scale


def why_not_hidden(build: Build) -> str | None:
    if finished(build).key is None:
        return "This scale has no gold labels, so the server has nothing to grade by."
    if public := Publication.objects.filter(build__study=build.study, hidden=False).last():
        return f"Version {public.version} has already made this study's key public."
    return None


def publish(build: Build, terms: Terms, *, actor: User) -> Publication:
    """Publish the study's next version, which supersedes its earlier ones.

    The files come before the row, so a failure leaves nothing visible. They also come before the
    lock, or slow storage would hold up the study's annotators.
    """
    require_admin(actor)
    scale, terms = publishable_scale(build), _checked(build, terms)
    earlier = Publication.objects.filter(build__study=build.study)
    version, texts = earlier.count() + 1, build.texts()
    if already := earlier.filter(build=build).first():
        was = already.load().release
        asked = releases.release(build, scale, terms, already.version)
        if already.withdrawn_at or already.hidden != terms.hidden or was != asked:
            raise Refused(f"{build} is already published, and a version never changes.")
        return already  # a double click
    scale = replace(scale, release=releases.release(build, scale, terms, version))
    if terms.hidden:
        if reason := why_not_hidden(build):
            raise Refused(f"The key cannot be hidden. {reason}")
        scale, texts = releases.disguised(scale, texts)

    scale_file, sha256 = _store(dumps(scale), ".scale.json")
    items_file, items_sha256 = _store(releases.items_file(scale, texts), ".jsonl")
    publication = Publication(
        build_id=build.pk,  # or the build would look published, even if this is never saved
        title=scale.name,
        version=version,
        hidden=terms.hidden,
        scale_file=scale_file,
        sha256=sha256,
        items_file=items_file,
        items_sha256=items_sha256,
        summary={
            "items": len(scale.items),
            "subscales": [subscale.name for subscale in scale.subscales],
            "respondents": build.n_respondents,
            "population": scale.population,
        },
        published_by=actor,
    )
    # If another version got there first, these files have the wrong number.
    return publication if _record(publication, build, terms) else publish(build, terms, actor=actor)


@transaction.atomic
def _record(publication: Publication, build: Build, terms: Terms) -> bool:
    version, actor = publication.version, publication.published_by
    study = lock_study(build.study, actor)
    earlier = Publication.objects.filter(build__study=study)
    if earlier.count() >= version:
        return False
    publishable_scale(build)  # the key may have changed while the files were stored
    if not terms.hidden:
        close_study(study, actor=actor)  # annotators could now look the answers up
    publication.build = build
    publication.save()
    lacks_a_successor = Q(superseded_by=None) | Q(superseded_by__withdrawn_at__isnull=False)
    earlier.filter(lacks_a_successor, version__lt=version).update(superseded_by=publication)
    done = f"published build {build.pk} as version {version}, under {terms.licence}, with a "
    done += "hidden key" if terms.hidden else "public key"
    if finished(build).lost_many:
        done += ", acknowledging that it lost over a third of its items"
    audit(study, actor, "scale.published", done)
    return True


def _checked(build: Build, terms: Terms) -> Terms:
    if (outcome := finished(build)).lost_many and not terms.accept_losses:
        raise Refused(
            f"This build lost {outcome.n_items - outcome.n_kept:,} of its {outcome.n_items:,} "
            "items, which is over a third. Acknowledge that to publish it."
        )
    return replace(
        terms,
        licence=note(terms.licence, "licence"),
        citation=note(terms.citation, "citation", required=False),
        population=note(terms.population, "description of the population", required=False),
    )


def _store(text: str, suffix: str) -> tuple[str, str]:
    """A file is named by its checksum, so none is ever written over with other content."""
    checksum = hashlib.sha256(content := text.encode()).hexdigest()
    try:
        return default_storage.save(f"scales/{checksum}{suffix}", ContentFile(content)), checksum
    except (OSError, Boto3Error, BotoCoreError, ClientError) as error:
        logger.exception("Could not store a published file.")
        raise Refused(
            f"Nothing was published, because a file could not be stored: {error}"
        ) from error


@transaction.atomic
def supersede(publication: Publication, by: Publication, *, actor: User) -> None:
    """Point to another scale as the one to use. This one stays available, for those who cite it."""
    require_admin(actor)
    study = lock_study(publication.build.study, actor)
    if by == publication or not Publication.objects.current().contains(by):
        raise Refused("A scale is superseded by another, which is itself current.")
    if not Publication.objects.current().filter(pk=publication.pk).update(superseded_by=by):
        raise Refused(f"{publication} is already superseded or withdrawn.")
    audit(study, actor, "scale.superseded", f"superseded version {publication.version} by {by}")


@transaction.atomic
def withdraw(publication: Publication, reason: str, *, actor: User) -> None:
    """Stop serving and scoring it, for good. Its page remains, and gives the reason."""
    require_admin(actor)
    study, reason = lock_study(publication.build.study, actor), note(reason, "reason")
    standing = Publication.objects.filter(pk=publication.pk, withdrawn_at=None)
    if standing.update(withdrawn_at=timezone.now(), withdrawal_reason=reason):
        audit(study, actor, "scale.withdrawn", f"withdrew version {publication.version}: {reason}")
