"""A build for its reader: as parts of the site's pages, as `report.html`, and as JSON."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from markupsafe import Markup

from scalewright.irt.building import Build
from scalewright.irt.policy import THRESHOLDS
from scalewright.irt.records import CLOSE, Fate, ItemId, Quality, Removal, Subset, Verdict
from scalewright.report import html

MOST_CARDS = 120  # in each set of items; the rest are only named


@dataclass(frozen=True)
class BuildReport:
    build: Build
    texts: html.Texts = field(default_factory=dict)
    badges: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by item
    # The address of an item's own page. Without it, items are anchors in one document.
    link: Callable[[str], str] | None = None

    def _render(self, template: str, **context: object) -> Markup:
        anchors = {name: f"#item-{at}" for at, name in enumerate(self.build.fates)}
        return html.render(
            template,
            build=self.build,
            report=self,
            link=self.link or anchors.get,
            close=CLOSE,
            **context,
        )

    def overview(self) -> Markup:
        return self._render("overview.html")

    def details(self) -> Markup:
        return self._render("details.html", most=MOST_CARDS, thresholds=THRESHOLDS)

    def item(self, name: str) -> Markup:
        return self._render("items.html", fates=[self.build.fates[name]], in_one_page=False)

    def page(self) -> str:
        items = self._render("items.html", fates=self.build.fates.values(), in_one_page=True)
        return html.page(self.build.name, "Build report", self.overview(), self.details(), items)

    def by_urgency(self, subset: Subset) -> list[Fate]:
        """Removed items, then those with a badge, then the nearest to a threshold."""

        def urgency(fate: Fate) -> tuple[bool, float]:
            nearness = fate.record.nearness if fate.record else 0
            return (True, 2) if fate.removal else (bool(self.badges.get(str(fate.id))), nearness)

        return sorted(subset.fates(), key=urgency, reverse=True)


@dataclass(frozen=True)
class SubsetSummary:
    name: str
    verdict: Verdict
    explanation: str
    notes: list[str]
    respondents: int
    kept: list[ItemId]
    removed: list[Removal]
    quality: Quality | None


def summaries(build: Build) -> list[SubsetSummary]:
    return [
        SubsetSummary(
            s.name,
            s.verdict,
            s.explanation,
            s.notes,
            s.n_respondents,
            [i.id for i in s.kept],
            s.removals,
            s.quality,
        )
        for s in build.subsets.values()
    ]
