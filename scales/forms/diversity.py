from typing import Any

from django import forms

from annotations.forms.fields import ExportField, TableField
from annotations.models import Study, User
from scales.actions.diversity import has_one_list
from scales.models import Comparison
from scalewright.errors import some_of
from scalewright.evaluation.diversity import PROFILES, Settings, read_propensities
from scalewright.evaluation.diversity.profiles import GOALS, IGNORE
from scalewright.report import diversity_words as words

_PROFILES = [(name, name.capitalize()) for name in PROFILES]
# What a study may say of the articles, and how to say what its labels stand for.
FEATURES = {
    "activation": (
        "How emotive it is",
        "The labels from calmest to most emotive: calm, tense, heated. Or a number for each: "
        "negative=1, neutral=0, positive=1.",
    ),
    "standpoint": (
        "Its political standpoint",
        "Blank if each label is a standpoint. Otherwise: far left=left, unclear=none.",
    ),
    "voices": (
        "Whose voice is heard",
        "A group for each label: migrants=minority, officials=majority, nobody=none.",
    ),
    "topic": ("Its topic", "Blank if each label is a topic. Otherwise: golf=sport, other=none."),
    "complexity": ("How hard it is", "The labels from easiest to hardest: easy, fair, hard."),
}


class _Several(forms.FileInput):
    allow_multiple_selected = True


class SeveralFiles(ExportField):
    widget = _Several

    def clean(self, data: Any, initial: Any = None) -> Any:
        return [ExportField.clean(self, each) for each in data or [None]]


class ComparisonForm(forms.Form):
    title = forms.CharField(max_length=200, required=False, help_text="Blank for the files' names.")
    news = TableField(
        label="Articles",
        help_text="MIND's news.tsv, or a table with article, and any of topic, title and body.",
    )
    behaviors = TableField(
        label="Impressions",
        help_text="MIND's behaviors.tsv, or a table with impression, user, history and candidates.",
    )
    predictions = SeveralFiles(
        label="Rankings",
        help_text="A file for each recommender, named after it: MIND's prediction.txt, or a table "
        "with impression, article and rank.",
    )
    profile = forms.ChoiceField(
        label="Model of democracy",
        choices=_PROFILES,
        initial="participatory",
        help_text="It decides which recommender comes first. You can change or edit it later.",
    )
    features = TableField(
        label="More about the articles",
        required=False,
        help_text="A table with article, and any of story, activation, standpoint and voices.",
    )
    cutoff = forms.IntegerField(
        label="Cut-off", min_value=1, required=False, help_text="Blank for the whole of each list."
    )
    discount = forms.ChoiceField(label="An article weighs", choices=words.DISCOUNTS.items())
    propensities = TableField(
        label="Or its position's click propensity",
        required=False,
        help_text="A table with position, and either propensity, or article and clicked.",
    )
    divergence = forms.ChoiceField(choices=words.DIVERGENCES.items())
    smoothing = forms.FloatField(initial=Settings.smoothing)
    bins = forms.IntegerField(initial=Settings.bins, help_text="For features that are numbers.")

    def __init__(self, user: User, **arguments: Any) -> None:
        super().__init__(**arguments)
        mine = Study.objects.managed_by(user).order_by("-pk")
        self.studies = {study.pk: study for study in mine if has_one_list(study)}
        choices = [(pk, f"{s}: {some_of(s.labels)}") for pk, s in self.studies.items()]
        for feature, (label, example) in FEATURES.items():
            self.fields[feature] = forms.TypedChoiceField(
                label=label, choices=[("", "No study"), *choices], coerce=int, required=False
            )
            self.fields[f"{feature}_meaning"] = forms.CharField(
                label="What its labels stand for", required=False, help_text=example
            )

    def groups(self) -> dict[str, Any]:
        def pick(*names: str) -> list[forms.BoundField]:
            return [self[name] for name in names]

        pairs = [pick(feature, f"{feature}_meaning") for feature in FEATURES]
        method = pick("cutoff", "discount", "propensities", "divergence", "smoothing", "bins")
        main = pick("title", "news", "behaviors", "predictions", "profile")
        return {"main": main, "studies": pairs[:3], "rarer": pairs[3:], "method": method}

    def request(self) -> dict[str, Any]:
        sent = self.cleaned_data
        given = {
            name: sent[name] for name in ("divergence", "discount", "cutoff", "smoothing", "bins")
        }
        if sent["propensities"]:
            given["discount"] = read_propensities(sent["propensities"])
        return {field.name: sent[field.name] for field in self.groups()["main"]} | {
            "features": sent["features"],
            "studies": {name: self.studies[sent[name]] for name in FEATURES if sent[name]},
            "meanings": {name: text for name in FEATURES if (text := sent[f"{name}_meaning"])},
            "settings": Settings(**given),
        }


class ProfileForm(forms.Form):
    profile = forms.ChoiceField(label="Model of democracy", choices=_PROFILES)

    def __init__(self, comparison: Comparison, **arguments: Any) -> None:
        super().__init__(initial={"profile": comparison.profile} | comparison.goals, **arguments)
        for metric, goals in GOALS.items():
            choices = [("", "as the model says"), *((g, words.goal(metric, g)) for g in goals)]
            self.fields[metric] = forms.ChoiceField(
                label=words.title(metric), choices=[*choices, (IGNORE, "no goal")], required=False
            )

    def goals(self) -> dict[str, str]:
        return {metric: goal for metric in GOALS if (goal := self.cleaned_data[metric])}
