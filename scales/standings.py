"""Compare the systems on a published scale: its leaderboard, and family against family."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median
from typing import cast

from django.contrib.auth.models import AnonymousUser
from scipy.special import ndtr

from annotations.models import User
from scales.models import Publication
from scalewright.evaluation.growth import families_of
from scalewright.evaluation.ranking import ranks
from scalewright.evaluation.results import Families, rounded
from scalewright.irt.curves import chance_right
from scalewright.irt.scale import Scale
from scalewright.tasks.key import plain

MEDIAN_PERSON = "Median person"
MOST_COMPARED = 400


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A row of a leaderboard. The median person's has no `id`, `rank` or interval."""

    id: int | None = None
    rank: int | None = None
    tied: bool = False
    system: str
    owner: str | None = None
    had_key: bool = False  # a hidden one, by managing its study
    family: str | None = None
    training_size: float | None = None
    theta: float
    se: float | None = None
    theta_low: float | None = None
    theta_high: float | None = None
    percentile: float
    percentile_low: float | None = None
    percentile_high: float | None = None
    accuracy: float | None = None
    beyond: bool = False
    hellinger: float | None = None  # the mean, if every item had probabilities


def leaderboard(publication: Publication) -> list[Entry]:
    """From the highest ability down, with the median person in their place."""
    publication.require_served()
    listed = list(publication.submissions.filter(listed=True).for_listing().order_by("pk"))
    places = ranks(*([s.headline[name] for s in listed] for name in ("theta", "se")))
    sharing, entries = Counter(places), []
    for submission, rank in zip(listed, places, strict=True):
        figures = {k: v for k, v in submission.headline.items() if k in Entry.__annotations__}
        distance = figures.pop("hellinger")
        if distance and distance["items"] == submission.headline["answered"]:
            figures["hellinger"] = distance["mean"]
        entries.append(
            Entry(
                id=submission.pk,
                rank=rank,
                tied=sharing[rank] > 1,
                system=submission.name,
                owner=submission.owner.username,
                had_key=submission.had_key,
                family=submission.family or None,
                training_size=submission.training_size,
                **figures,
            )
        )
    return sorted([*_people(publication.load()), *entries], key=lambda entry: -entry.theta)


def _people(scale: Scale) -> Iterator[Entry]:
    if models := scale.subscales[0].crowd.thetas:
        accuracy = (
            round(median(scale.bank.leaderboard.accuracy.tolist()), 3) if scale.bank else None
        )
        yield Entry(
            system="Median model", theta=round(median(models), 2), percentile=50, accuracy=accuracy
        )
        return
    chances = chance_right(0.0, *scale.items[["a", "b", "c"]].to_numpy().T)
    yield Entry(system=MEDIAN_PERSON, theta=0, percentile=50, accuracy=round(chances.mean(), 3))
    # Systems are ranked by their weakest subscale, and few people reach the median on all of them.
    if (theta := scale.median_weakest) is not None:
        name = f"{MEDIAN_PERSON}, by their weakest subscale"
        yield Entry(system=name, theta=round(theta, 2), percentile=round(100 * ndtr(theta), 1))


def families(publication: Publication, user: User | AnonymousUser) -> Families | None:
    """The latest tagged systems that `user` may see. Two owners' families are never pooled."""
    publication.require_served()
    tagged = publication.submissions.visible_to(user).exclude(family="", training_size=None)
    submissions = list(tagged.select_related("owner")[:MOST_COMPARED])[::-1]
    owners = defaultdict(set)
    for submission in submissions:
        owners[plain(submission.family)].add(submission.owner_id)
    for submission in submissions:
        if submission.family and len(owners[plain(submission.family)]) > 1:
            submission.family += f" ({submission.owner})"
    found = families_of(publication.load(), (s.result_with_key() for s in submissions))
    return cast(Families, rounded(found)) if publication.hidden else found
