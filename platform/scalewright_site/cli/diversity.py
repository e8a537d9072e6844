"""`scalewright diversity`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import scalewright
from scalewright_site.cli.reading import AsJson
lazy from scalewright.evaluation import diversity as radio
lazy from scalewright.evaluation.diversity.profiles import Profile
lazy from scalewright.evaluation.diversity.results import Result
lazy from scalewright.formats.files import write_whole
lazy from scalewright.report import diversity_words as words
lazy from scalewright.report.diversity import page
lazy from scalewright.report.words import figure
lazy from scalewright_site.cli.output import print_json, print_table, progress, say

Pairs = list[str] | None


def diversity(
    news: Annotated[Path, Option(help="MIND's news.tsv, or a table of articles.")],
    behaviors: Annotated[Path, Option(help="MIND's behaviors.tsv, or a table of impressions.")],
    predictions: Annotated[list[Path], Option(metavar="FILE", help="A file for each recommender.")],
    # An option takes one value, so the files after the first arrive as arguments.
    more: Annotated[list[Path] | None, Argument(hidden=True, metavar="FILE")] = None,
    features: Annotated[Path | None, Option(help="A table of more columns, by article.")] = None,
    labels: Annotated[
        Pairs, Option(metavar="FEATURE=FILE", help="A crowd's answers, with articles as the items.")
    ] = None,
    meaning: Annotated[
        Pairs, Option(metavar="FEATURE:TEXT", help="What a feature's labels stand for.")
    ] = None,
    profile: Annotated[
        str, Option(metavar="NAME", help="liberal, participatory, deliberative or critical.")
    ] = "participatory",
    goal: Annotated[
        Pairs, Option(metavar="METRIC=GOAL", help="Edit the profile, as in activation=less.")
    ] = None,
    also: Annotated[
        Pairs,
        Option(metavar="COLUMN=CONTEXT", help="Your own metric, against history, pool or others."),
    ] = None,
    divergence: Annotated[str, Option(metavar="NAME", help="js, kl or hellinger.")] = "js",
    discount: Annotated[
        str, Option(metavar="NAME", help="reciprocal, log or none.")
    ] = "reciprocal",
    propensities: Annotated[
        Path | None, Option(help="Discount by these instead: by position, or a log of clicks.")
    ] = None,
    cutoff: Annotated[int | None, Option(help="Count only the top of each list.")] = None,
    smoothing: Annotated[float, Option(help="How much each mix borrows from the other.")] = 0.001,
    bins: Annotated[int, Option(help="For features that are numbers.")] = 5,
    seed: Annotated[int, Option(help="For intervals, baselines and pairs of users.")] = 0,
    sensitivity: Annotated[
        bool, Option("--sensitivity", help="Also try other cut-offs, discounts and divergences.")
    ] = False,
    report: Annotated[Path | None, Option(help="Also write an HTML report for editors.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure the diversity of news recommenders, with RADio.

    The features are topic, complexity, story, activation, standpoint and voices. To say
    what labels stand for: --meaning 'activation: calm, tense, heated' or --meaning
    'voices: migrant=minority, official=majority, nobody=none'.
    """
    weights = radio.read_propensities(propensities) if propensities else discount
    settings = radio.Settings(divergence, weights, cutoff, smoothing, bins, seed)
    wanted = radio.Profile.named(profile).edited(dict(_pairs("goal", goal)))
    own = {f"{name}_vs_{to}": radio.Metric(name, to) for name, to in _pairs("also", also)}
    votes = {}
    for feature, path in _pairs("labels", labels):
        votes[feature] = scalewright.import_responses(path, coded=False).votes()
        votes[feature].attrs["source"] = f"the labels in {Path(path).name}"
    with progress() as step:
        step("Reading the files")
        result = radio.Recommendations.read(
            *(news, behaviors, [*predictions, *(more or ())]),
            features=features,
            votes=votes,
            meanings=dict(_pairs("meaning", meaning, ":")),
        ).compare(settings, own=own, sensitivity=sensitivity or bool(report), report=step)
        for note in result.notes * as_json:
            step(note)
    if report:
        report.parent.mkdir(parents=True, exist_ok=True)
        write_whole(report, page(result, wanted))
    if as_json:
        print_json(result.as_json(wanted))
        return
    _print_result(result, wanted)
    if sensitivity:
        _print_sensitivity(result)


def _pairs(option: str, given: Pairs, between: str = "=") -> list[tuple[str, str]]:
    parts = [text.partition(between) for text in given or ()]
    for name, _, value in parts:
        if not (name.strip() and value.strip()):
            raise scalewright.InputError(f"--{option} needs a name, '{between}' and a value.")
    pairs = [(name.strip(), value.strip()) for name, _, value in parts]
    if option != "also" and len(dict(pairs)) < len(pairs):
        raise scalewright.InputError(f"--{option} is given twice for one name.")
    return pairs


def _print_result(result: Result, profile: Profile) -> None:
    metrics = [*words.wordings(result), "ndcg"]
    shown = [metric for metric in metrics if not words.not_computed(result, metric)]
    # Short enough for the six metrics to fit in 80 columns.
    heads = {"calibration_complexity": "Compl", "fragmentation": "Frag", "activation": "Activ"}
    heads |= {"representation": "Repr", "alternative_voices": "Voices"}
    print_table(
        ["Recommender"],
        [heads.get(metric, words.title(metric)) for metric in shown],
        ((name, *(figure(own[m].mean, 3) for m in shown)) for name, own in result.scores.items()),
    )
    for metric in metrics:
        if metric not in shown:
            say(f"{words.title(metric)}: not computed. {words.not_computed(result, metric)}")
            continue
        about = result.metrics.get(metric)
        source = f", from {result.features[about.feature].source}" if about else ""
        say(f"{words.title(metric)}{source}: {words.unscored(result, metric)}".strip())
        for name, own in result.scores.items():
            lean = words.direction(own[metric], about.context) if about else ""
            parts = figure(own[metric].mean, 3), words.interval(own[metric]), lean
            say(f"  {name}: {' '.join(filter(None, parts))}")
    order = ", ".join(f"{each.rank}. {each.recommender}" for each in profile.rank(result.places))
    without = ", ".join(words.left_out(profile, result)).lower()
    say("")
    say(f"The {profile.name} model{without and f' (without {without})'}: {order or 'no ranking'}.")
    for line in (*result.notes, words.method(result.settings)):
        say(line)


def _print_sensitivity(result: Result) -> None:
    say(f"Under other settings, on {result.sampled:,} of the impressions:")
    for metric in words.wordings(result):
        rows = [
            (name, *(figure(own[metric], 3) for own in variant.means.values()))
            for name, variant in result.sensitivity.items()
        ]
        if not words.not_computed(result, metric):
            print_table([words.title(metric)], list(result.scores), rows)
