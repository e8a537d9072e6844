"""Plain links, for platforms with no API here, and for people invited by name."""

from collections.abc import Mapping
from urllib.parse import quote

from annotations.actions.entering import Arrival, NoEntry, sound_id
from annotations.actions.recruiting.base import Outcome, Recruiter, WayOut
from annotations.models import Channel, Link, User

# Settings to start from, and what the platform is told to put after the link.
PRESETS: dict[str, dict[str, object]] = {
    "connect": {"name": "CloudResearch Connect", "id_parameter": "participantId"},
    "sona": {"name": "SONA", "id_parameter": "survey_code"},
    "prolific": {"name": "Prolific, by link", "id_parameter": "PROLIFIC_PID"},
    "personal": {"name": "Personal links", "is_personal": True},
}
PLACEHOLDERS = {"survey_code": "%SURVEY_CODE%", "PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}


class LinkRecruiter(Recruiter[Link]):
    gives_second_chances = True

    def prepare(self, actor: User) -> None:
        if self.channel.pk is None:
            self.channel.state = Channel.State.LIVE  # nobody has it yet, so there is no draft

    def recognise(self, query: Mapping[str, object], user: User | None) -> Arrival:
        if not self.channel.is_personal:
            given = sound_id(query.get(self.channel.id_parameter))
            return Arrival(external_id=given, channel=self.channel)
        if not (own := self.channel.invitations.filter(key=sound_id(query.get("key"))).first()):
            raise NoEntry("This study is by invitation. Use the whole link that you were sent.")
        return Arrival(external_id=own.name, channel=self.channel, is_verified=True)

    def way_out(self, outcome: Outcome, external_id: str) -> WayOut | None:
        link = self.channel
        completed = link.completed_code, link.completed_url
        failed = link.failed_checks_code, link.failed_checks_url
        screened_out = link.screened_out_code, link.screened_out_url
        code, url = {
            Outcome.COMPLETED: completed,
            Outcome.FAILED_CHECKS: failed if any(failed) else completed,
            Outcome.SCREENED_OUT: screened_out,
            Outcome.TURNED_AWAY: screened_out,
        }.get(outcome, ("", ""))
        url = url.replace("{id}", quote(external_id, safe=""))
        return WayOut(code=code, url=url, is_automatic=not code) if code or url else None
