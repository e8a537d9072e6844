"""A build for its reader: as parts of the site's pages, as `report.html`, and as JSON."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from markupsafe import Markup

from scalewright.irt.building import Build
from scalewright.irt.dimensionality import Dimensionality
from scalewright.irt.outlook import Outlook
from scalewright.irt.records import CLOSE, Fate, Quality, Removal, Subset, Verdict
from scalewright.irt.responses import ItemId
from scalewright.report import html

# In each set of items. The most urgent get a card, more get a page in a report, and more are named.
MOST_CARDS, MOST_PAGES, MOST_NAMED = 120, 500, 2000


@dataclass(frozen=True)
class BuildReport:
    build: Build
    texts: html.Texts = field(default_factory=dict)
    badges: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by item
    # The address of an item's own page. Without it, items are anchors in one document.
    link: Callable[[str], str] | None = None

    @cached_property
    def _anchors(self) -> dict[str, str]:
        subsets = self.build.subsets.values()
        paged = {str(f.id) for subset in subsets for f in self.by_urgency(subset)[:MOST_PAGES]}
        return {name: f"#item-{at}" for at, name in enumerate(self.build.fates) if name in paged}

    def _render(self, template: str, **context: object) -> Markup:
        return html.render(
            template,
            build=self.build,
            report=self,
            link=self.link or self._anchors.get,
            who="models" if self.build.policy.benchmark else "people",
            close=CLOSE,
            **context,
        )

    def overview(self) -> Markup:
        return self._render("overview.html")

    def details(self) -> Markup:
        return self._render("details.html", most=MOST_CARDS, most_named=MOST_NAMED)

    def item(self, name: str) -> Markup:
        return self._render("items.html", fates=[self.build.fates[name]], in_one_page=False)

    def page(self) -> str:
        fates = [self.build.fates[name] for name in self._anchors]
        items = self._render("items.html", fates=fates, in_one_page=True)
        return html.page(self.build.name, "Build report", self.overview(), self.details(), items)

    def by_urgency(self, subset: Subset) -> list[Fate]:
        """Removed items with a curve, then the rest and any with a badge, then close calls."""

        def urgency(fate: Fate) -> tuple[bool, float]:
            nearness = fate.record.nearness if fate.record else 0
            return (
                (True, 2 + bool(fate.record))
                if fate.removal
                else (bool(self.badges.get(str(fate.id))), nearness)
            )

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
    dimensionality: Dimensionality | None  # before pruning
    outlook: Outlook | None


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
            s.dimensionality_before,
            s.outlook,
        )
        for s in build.subsets.values()
    ]
