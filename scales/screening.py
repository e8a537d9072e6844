"""How a build's respondents were screened, in words for the scale card."""

from collections.abc import Mapping, Sized

from annotations.models import Board, Participant, Prolific, Study
from annotations.models.studies import STUDY_RULES
from scalewright.errors import count
from scalewright.tasks.items import Role

Source = Participant.Source


def screening(study: Study, sources: Mapping[str, int], left_out: Mapping[str, Sized]) -> list[str]:
    """Rules and counts alone: nothing here names a person or a check."""
    lines = []
    if n := sources.get(Source.LINK):
        lines += [f"{n:,} answered on this site.", *_recruiting(study), *_rules(study)]
    if n := sources.get(Source.UPLOAD):
        lines.append(f"{n:,} answered elsewhere, under screening that this site did not see.")
    if n := sources.get(Source.SIMULATED):
        lines.append(f"{n:,} are simulated, and not people.")
    return lines + [f"Left out: {len(names):,} ({why})." for why, names in left_out.items()]


def _recruiting(study: Study) -> list[str]:
    lines = []
    for model, name in (Board, "its task board"), (Prolific, "Prolific"):
        for paid in model.objects.filter(study=study).exclude(participants=None):
            newcomers = ", or at most one rejection" * (
                isinstance(paid, Board) and paid.admits_newcomers
            )
            lines.append(
                f"To come from {name} took an approval rate there of {paid.needed_rate}% or more, "
                f"with {paid.min_approved:,} approved{newcomers}."
            )
    return list(dict.fromkeys(lines))


def _rules(study: Study) -> list[str]:
    lines = []
    if study.countries:
        lines.append(f"Country, as they declared it: {', '.join(study.countries)}.")
    if study.min_approval_rate:
        lines.append(f"Approval rate, as they declared it: {study.min_approval_rate}% or more.")
    if study.has_study_rules:
        lines.append("Entry depended on which other studies they had taken part in.")
    first = study.annotators.filter(source=Source.LINK).earliest("pk").created_at
    edits = study.history.filter(verb__in=["study.edited", "channel.edited"], created_at__gt=first)
    if edits.filter(text__regex="|".join(["countries", "min_approv", "newcomers", *STUDY_RULES])):
        lines.append("The entry rules were changed after people had joined, so some met others.")
    if study.asks_writing:
        lines.append(
            "They wrote a few sentences, and were screened out if TextCat was sure that those were "
            f"not in {study.get_language_display()}."
        )
    if study.items.in_use(Role.SCREENING).exists():
        needed = (
            count(study.screening_pass, "right answer") if study.screening_pass else "full marks"
        )
        lines.append(f"They took a screening test, which needed {needed}.")
    if study.checks_each != 0 and study.items.in_use(Role.CHECK).exists():
        lines.append(f"They met attention checks, and could fail {study.checks_allowed or 'none'}.")
    return lines
