"""The scale card: what someone should know before trusting a score."""

from collections import Counter
from dataclasses import dataclass

from scalewright.irt.policy import ThresholdChange
from scalewright.irt.records import Overrule
from scalewright.irt.scale import Scale
from scalewright.irt.subscale import Subscale


@dataclass(frozen=True)
class SubscaleCard:
    name: str
    items: int
    respondents: int
    reliability: float
    perfect_scores: float
    rmsea: float | None
    srmsr: float | None
    eigenvalue_ratio_before: float | None
    eigenvalue_ratio_after: float | None
    measured_range: tuple[float, float] | None


@dataclass(frozen=True)
class Card:
    population: str
    screening: list[str]
    items_built_from: int
    items_scored: int
    subscales: list[SubscaleCard]
    changed_thresholds: list[ThresholdChange]
    overruled: dict[str, int]  # items, by action
    overrules: list[Overrule]  # empty if the key is hidden, since a reason can give a label away
    notes: list[str]
    software: str


def scale_card(scale: Scale, *, hidden: bool = False) -> Card:
    release = scale.release
    overrules = release.overrules if release else []
    return Card(
        population=release.population if release else scale.population,
        screening=release.screening if release else [],
        items_built_from=release.items_built_from if release else len(scale.pool),
        items_scored=len(scale.items),
        subscales=[_subscale_card(subscale) for subscale in scale.subscales],
        changed_thresholds=scale.policy.changes(),
        overruled=dict(Counter(overrule.action for overrule in overrules)),
        overrules=[] if hidden else overrules,
        notes=scale.all_notes,
        software=scale.software,
    )


def _subscale_card(subscale: Subscale) -> SubscaleCard:
    fit = subscale.quality.overall_fit
    before, after = subscale.dimensionality_before, subscale.dimensionality_after
    return SubscaleCard(
        name=subscale.name,
        items=len(subscale.items),
        respondents=subscale.crowd.respondents,
        reliability=subscale.quality.reliability,
        perfect_scores=subscale.crowd.score_shares[-1],
        rmsea=fit.rmsea if fit else None,
        srmsr=fit.srmsr if fit else None,
        eigenvalue_ratio_before=before.ratio if before else None,
        eigenvalue_ratio_after=after.ratio if after else None,
        measured_range=subscale.measured_range,
    )
