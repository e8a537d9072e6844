"""A channel's settings, as the study that Prolific is asked to create."""

from collections.abc import Callable, Collection
from decimal import Decimal
from typing import Any

from django.db.models import Q
from django.utils.crypto import salted_hmac
from django.utils.html import linebreaks

from annotations.actions.recruiting.base import Outcome
from annotations.actions.recruiting.prolific_api import Client, ProlificError
from annotations.models import Prolific
from annotations.models.studies import country_code
from scalewright.errors import some_of

# Prolific fills these in, and would not recognise them if they were URL-encoded.
PARAMETERS = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


def cents(amount: Decimal) -> int:
    return int(100 * amount)


def internal_name(channel: Prolific) -> str:
    """Creating has no idempotency key, so a draft is found again by this."""
    digest = salted_hmac("name", channel.token, "name", algorithm="sha1").hexdigest()
    return f"Scalewright {channel.pk} {digest[:12]}"


def draft(channel: Prolific, client: Client) -> dict[str, Any]:
    address = channel.site_address.rstrip("/") + channel.get_entry_url()
    return {
        "name": channel.study.title,
        "internal_name": internal_name(channel),
        "description": linebreaks(channel.description, autoescape=True),
        "external_study_url": f"{address}?{PARAMETERS}",
        "prolific_id_option": "url_parameters",
        "total_available_places": channel.places,
        "estimated_completion_time": channel.minutes,
        "reward": cents(channel.reward),
        "completion_codes": _completion_codes(channel),
        "filters": _filters(channel, client),
    }


def terms_of(remote: dict[str, Any]) -> dict[str, Any]:
    """What a study there can cost, as a channel's fields."""
    codes = remote.get("completion_codes") or ()
    actions = (action for code in codes for action in code.get("actions") or ())
    screening: dict[str, int] = next(
        (a for a in actions if a["action"] == "FIXED_SCREEN_OUT_PAYMENT"), {}
    )
    return {
        "reward": Decimal(remote["reward"]) / 100,
        "places": remote["total_available_places"],
        "screen_out_reward": Decimal(screening.get("fixed_screen_out_reward", 0)) / 100,
        "screen_out_slots": screening.get("slots", 0),
    }


def _completion_codes(channel: Prolific) -> list[dict[str, Any]]:
    def sent_back(reason: str) -> dict[str, Any]:
        return {"action": "REQUEST_RETURN", "return_reason": reason}

    review = {"action": "MANUALLY_REVIEW"}
    screened_out = "SCREENED_OUT", sent_back("The first questions showed that this is no match.")
    if slots := channel.screen_out_slots:
        pay = {"fixed_screen_out_reward": cents(channel.screen_out_reward), "slots": slots}
        screened_out = "FIXED_SCREENOUT", {"action": "FIXED_SCREEN_OUT_PAYMENT", **pay}
    kinds = {
        Outcome.COMPLETED: ("COMPLETED", review),
        Outcome.FAILED_CHECKS: ("FAILED_ATTENTION_CHECK", review),
        Outcome.SCREENED_OUT: screened_out,
        Outcome.TURNED_AWAY: ("OTHER", sent_back("This study is looking for other people.")),
        Outcome.DECLINED: ("NO_CONSENT", sent_back("You did not consent to take part.")),
        Outcome.NO_PLACE: ("OTHER", sent_back("The study could not be finished.")),
    }
    return [
        {"code": channel.codes[outcome], "code_type": kind, "actions": [action]}
        for outcome, (kind, action) in kinds.items()
    ]


def _filters(channel: Prolific, client: Client) -> list[dict[str, Any]]:
    study, ranges, values = channel.study, {}, {}
    if channel.needed_rate:
        ranges["approval_rate"] = {"lower": channel.needed_rate, "upper": 100}
    if channel.min_approved:
        ranges["approval_numbers"] = {"lower": channel.min_approved}
    languages = [name.strip().lower() for name in channel.languages.split(",") if name.strip()]
    wanted = [
        ("current-country-of-residence", study.countries, country_code),
        ("fluent-languages", languages, str.lower),
    ]
    if study.countries or languages:
        offered = {f["filter_id"]: f.get("choices") for f in client.get("filters/")["results"]}
        for name, names, spelt in wanted:
            values[name] = _chosen(name, offered.get(name) or {}, names, spelt)
    earlier = Prolific.objects.filter(Q(study=study) | Q(study__in=study.not_after.all()))
    published = earlier.exclude(remote_status__in=["", "UNPUBLISHED"])
    values["previous_studies_blocklist"] = list(published.values_list("remote_id", flat=True))
    return [{"filter_id": name, "selected_range": bounds} for name, bounds in ranges.items()] + [
        {"filter_id": name, "selected_values": chosen} for name, chosen in values.items() if chosen
    ]


def _chosen(
    name: str, choices: dict[str, str], wanted: Collection[str], spelt: Callable[[str], str]
) -> list[str]:
    """Prolific numbers its choices in its own way. Dropping one would change who comes."""
    numbers = {spelt(label): number for number, label in choices.items()}
    if unknown := [each for each in wanted if each not in numbers]:
        raise ProlificError(f"Prolific's filter {name} does not offer {some_of(unknown)}.", 400)
    return [numbers[each] for each in wanted]
