"""Compare the systems on a published scale: its leaderboard, and family against family."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import cast

from django.contrib.auth.models import AnonymousUser

from annotations.models import User
from scales.models import Publication
from scalewright.evaluation.growth import families_of
from scalewright.evaluation.ranking import ranks
from scalewright.evaluation.results import Families, rounded
from scalewright.irt.curves import chance_right

MOST_COMPARED = 400


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A row of a leaderboard. The median person's has no `id`, `rank` or interval."""

    id: int | None = None
    rank: int | None = None
    tied: bool = False
    system: str
    owner: str | None = None
    family: str | None = None
    training_size: float | None = None
    theta: float
    se: float | None = None
    theta_low: float | None = None
    theta_high: float | None = None
    percentile: float
    percentile_low: float | None = None
    percentile_high: float | None = None
    accuracy: float
    beyond: bool = False
    hellinger: float | None = None  # the mean


def leaderboard(publication: Publication) -> list[Entry]:
    """From the highest ability down, with the median person in their place."""
    publication.require_served()
    listed = list(publication.submissions.filter(listed=True).for_listing().order_by("pk"))
    places = ranks(*([s.headline[name] for s in listed] for name in ("theta", "se")))
    sharing, entries = Counter(places), []
    for submission, rank in zip(listed, places, strict=True):
        figures = {k: v for k, v in submission.headline.items() if k in Entry.__annotations__}
        figures["hellinger"] = figures["hellinger"] and figures["hellinger"]["mean"]
        entries.append(
            Entry(
                id=submission.pk,
                rank=rank,
                tied=sharing[rank] > 1,
                system=submission.name,
                owner=submission.owner.username,
                family=submission.family or None,
                training_size=submission.training_size,
                **figures,
            )
        )
    chances = chance_right(0.0, *publication.load().items[["a", "b", "c"]].to_numpy().T)
    median = Entry(
        system="Median person", theta=0, percentile=50, accuracy=round(float(chances.mean()), 3)
    )
    return sorted([median, *entries], key=lambda entry: -entry.theta)


def families(publication: Publication, user: User | AnonymousUser) -> Families | None:
    """The latest tagged systems that `user` may see. Two owners' families are never pooled."""
    publication.require_served()
    tagged = publication.submissions.visible_to(user).exclude(family="").exclude(training_size=None)
    submissions = list(tagged.select_related("owner")[:MOST_COMPARED])[::-1]
    owners = defaultdict(set)
    for submission in submissions:
        owners[submission.family.casefold()].add(submission.owner_id)
    for submission in submissions:
        if len(owners[submission.family.casefold()]) > 1:
            submission.family += f" ({submission.owner})"
    found = families_of(publication.load(), (s.result_with_key() for s in submissions))
    return cast(Families, rounded(found)) if publication.hidden else found
