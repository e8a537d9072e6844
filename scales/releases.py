"""What goes into the files of a published scale."""

import json
import secrets
from dataclasses import dataclass

from django.utils import timezone

from scales.models import Build
from scalewright.irt.records import Overrule, Release
from scalewright.irt.scale import Scale


@dataclass(frozen=True, kw_only=True)
class Terms:
    """What an admin decides in publishing."""

    licence: str
    hidden: bool  # whether the key stays on the server
    citation: str = ""
    population: str = ""
    accept_losses: bool = False


def release(build: Build, scale: Scale, terms: Terms, version: int) -> Release:
    """The scale's licence and citation, and what its card needs."""
    today, people = timezone.localdate(), f"{build.n_respondents:,} {scale.population}"
    left_out = [Overrule(item, "remove", "Left out by the researchers.") for item in build.excluded]
    pool = set(map(str, scale.pool))
    return Release(
        version=version,
        date=today.isoformat(),
        licence=terms.licence,
        citation=terms.citation
        or f"{scale.name}, version {version} ({today.year}). Scalewright scale.",
        population=f"{people}. {terms.population}".strip(),
        screening=build.screening,
        items_built_from=len(pool),
        overrules=[overrule for overrule in left_out + build.overrules if overrule.item in pool],
    )


def disguised(
    scale: Scale, texts: dict[str, dict[str, str]]
) -> tuple[Scale, dict[str, dict[str, str]]]:
    """Replace the ids, which can spell a label as SNLI's do, and the order, which can follow one.

    Items without text have nothing but their ids to be known by, and keep them.
    """
    if not any(texts.values()):
        return scale.renamed({item: str(item) for item in sorted(scale.asked, key=str)}), texts
    shuffled = secrets.SystemRandom().sample(scale.asked, len(scale.asked))
    # Another version numbers its items differently, and its ids must not pass for these.
    prefix, digits = secrets.token_hex(2), len(str(len(shuffled)))
    names = {item: f"i{prefix}-{at:0{digits}}" for at, item in enumerate(shuffled, start=1)}
    return scale.renamed(names), {name: texts[str(item)] for item, name in names.items()}


def items_file(scale: Scale, texts: dict[str, dict[str, str]]) -> str:
    # Researchers often list their items label by label.
    asked = secrets.SystemRandom().sample(scale.asked, len(scale.asked))
    lines = [json.dumps({"item": item, **texts[str(item)]}, ensure_ascii=False) for item in asked]
    return "\n".join(lines) + "\n"
