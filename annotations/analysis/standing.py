"""Whose answers count. Builds, exports and the dashboard all go by this."""

from typing import Any

from annotations.models import Participant, Study

State = Participant.State

# All that `standing` reads of a person.
FACTS = ["state", "detail", "decision", "reason", "checks", "failed_checks"]


def fails_checks(study: Study, failed: int) -> bool:
    return failed > study.checks_allowed


def standing(study: Study, person: Any) -> tuple[str, str]:
    """Why someone is left out, and the particulars. Both are blank for someone who counts."""
    if person.state == State.WITHDRAWN:
        return "withdrew", "asks to be erased"
    if person.state == State.INELIGIBLE:
        return "turned away by an entry rule", person.detail
    if person.state == State.SCREENED_OUT:
        return "screened out", person.detail
    if person.decision == Participant.Decision.EXCLUDE:
        return "excluded by a researcher", person.reason
    if person.decision == Participant.Decision.INCLUDE:
        return "", ""
    if person.state == State.RETURNED:
        return "gave the study back", "or let it expire, before finishing"
    if fails_checks(study, person.failed_checks):
        return "failed attention checks", f"{person.failed_checks} of {person.checks} wrong"
    if person.state == State.DROPPED:
        return "dropped out", "they were away too long, and lost their place"
    return "", ""
