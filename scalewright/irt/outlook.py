"""How many more respondents would make the items' difficulties precise enough?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scalewright.errors import count
from scalewright.irt.estimation import Estimate
from scalewright.irt.responses import Floats, Responses
from scalewright.irt.standard_errors import errors_without_priors

PRECISIONS = (0.3, 0.2, 0.15, 0.1, 0.05)
MIN_ANSWERS = 20  # to the median item; with fewer, a forecast can be wrong many times over
# A forecast's 95% range is a factor of exp(DOUBT / √m) either way, where the median item has m of
# its rarer outcome. This was set on subsamples of the paper's crowd.
DOUBT = 2.8


@dataclass(frozen=True)
class Need:
    precision: float  # the standard error of the median item's difficulty
    more: int  # respondents, each answering as many items as those so far
    fewest: int
    most: int


@dataclass(frozen=True)
class Outlook:
    respondents: int
    items: int
    answers_per_item: float  # the median
    more_for_a_scale: int  # until nine items in ten have the answers that a build asks for
    precision: float | None  # today's; None if it is too early to say
    needs: list[Need]
    priors: str = ""  # why the fit behind it had weak priors, if it had


def outlook(
    responses: Responses, fit: Estimate | None, min_answers: int, precisions: Sequence[float]
) -> Outlook:
    """`fit` is of the items in `responses` that vary. Its variances fall as 1 / answers."""
    answers, people = responses.answers_per_item, np.count_nonzero(responses.answers_per_respondent)
    share = answers.mean() / people if people else 1.0  # of the items, that each newcomer answers

    def more(wanted: Floats | int, of_items: float) -> float:
        short = np.quantile(wanted - answers, of_items, method="higher")
        return max(float(short) / share, 0) if share else 0

    so_far = int(people), responses.n_items, float(np.median(answers))
    for_a_scale = math.ceil(more(min_answers, 0.9) - 1e-9)
    errors = np.full(responses.n_items, np.inf)  # as they are for an item that does not vary
    if fit is not None:
        found = np.nan_to_num(errors_without_priors(fit)[:, 1], nan=np.inf)
        errors[responses.items.get_indexer(fit.responses.items)] = found
    today = float(np.quantile(errors, 0.5, method="higher"))
    if fit is None or math.isinf(today):
        return Outlook(*so_far, for_a_scale, None, [])
    doubt = math.exp(DOUBT / math.sqrt(np.median(responses.rarer_outcomes)))
    needs = []
    for precision in precisions:
        wanted = np.maximum(answers, 1) * (errors / precision) ** 2
        counts = (math.ceil(more(wanted * factor, 0.5)) for factor in (1, 1 / doubt, doubt))
        needs.append(Need(precision, *counts))
    return Outlook(*so_far, for_a_scale, today, needs, fit.constraints.priors)


def what_is_needed(found: Outlook, min_answers: int, min_items: int) -> str:
    """For answers that are too few to build on."""
    each = found.answers_per_item
    words = (
        f"The median item has {count(round(each), 'answer')}. At this rate it would take "
        f"{found.more_for_a_scale:,} more respondents"
    )
    if found.items <= 6 * min_items or each > found.respondents / 2:
        return f"{words}."
    return (
        f"{words}. It is far cheaper to choose about {3 * min_items} items, and have "
        f"{math.ceil(min_answers - each):,} more respondents answer all of those."
    )
