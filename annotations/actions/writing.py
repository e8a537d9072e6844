"""The first step of screening: a few sentences, which must be in the study's language."""

from django.db import transaction
from django.utils import timezone

from annotations.actions import Refused, audit, lock, lock_study, note
from annotations.actions.places import RELEASED
from annotations.actions.recruiting import recruiter_of
from annotations.models import Participant, Study, User
from annotations.models.items import language_name
from scalewright import language

State, Check = Participant.State, Participant.WritingCheck

TRIES = 3
# In UTF-8, since a script that takes more bytes for a character needs fewer of them.
FIRST_BYTES, MORE_BYTES = 60, 30
RUN = 16  # characters in a row that are copied, rather than a common phrase


def write(participant: Participant, text: str, tries: int) -> None:
    """Add to what they wrote, and judge all of it. `tries` makes a repeated request harmless."""
    study, text = participant.study, note(text, "text", required=False)
    due = Participant.objects.filter(
        pk=participant.pk, state=State.WORKING, writing_check=Check.DUE, writing_tries=tries
    )
    if (earlier := due.values_list("writing", flat=True).first()) is None:
        return
    if len(text.encode()) < (MORE_BYTES if earlier else FIRST_BYTES):
        raise Refused("That is too short to tell. Please write a little more.")
    if _is_copied(text, [earlier, study.writing_prompt, study.instructions, study.consent]):
        raise Refused("Please write something new, in your own words.")
    whole = f"{earlier}\n{text}".strip()
    found = language.check_language([whole, text], study.language)
    if (found["verdict"] == "match").any():
        check = Check.PASSED
    elif found["verdict"][0] == "mismatch":
        check = Check.FAILED
    else:
        check = Check.DUE if tries + 1 < TRIES else Check.UNSURE
    changes = {"writing": whole, "writing_check": check, "writing_tries": tries + 1}
    if check == Check.FAILED:
        changes |= {"detail": f"wrote in {language_name(found['best'][0])}"}
        changes |= {"state": State.SCREENED_OUT, **RELEASED}
    with transaction.atomic():
        lock(study.pk)
        if due.update(seen_at=timezone.now(), **changes) and check == Check.FAILED:
            participant.refresh_from_db()
            if participant.channel:
                recruiter_of(participant.channel).concluded(participant)


def _is_copied(text: str, sources: list[str]) -> bool:
    text, seen = (" ".join(each.casefold().split()) for each in (text, " ".join(sources)))
    runs = [text[at : at + RUN] for at in range(max(len(text) - RUN, 0) + 1)]
    return 2 * sum(run in seen for run in runs) > len(runs)


@transaction.atomic
def accept_writing(study: Study, participant_id: int, *, actor: User) -> str:
    """Pass a text that TextCat did not. Someone it screened out can then reload, and carry on."""
    study = lock_study(study, actor)
    row = study.annotators.filter(pk=participant_id, writing_check__in=[Check.UNSURE, Check.FAILED])
    if (person := row.first()) is None:
        raise Refused("That annotator's writing is not in doubt.")
    row.update(writing_check=Check.ACCEPTED)
    audit(study, actor, "writing.accepted", done := f"accepted the writing of {person}")
    return done
