from dataclasses import asdict
from typing import Any

from django import forms

from annotations.forms.fields import NoteField
from annotations.models import Study
from scales.actions.reviewing import Decision
from scales.models import Build
from scalewright import Policy
from scalewright.irt.policy import THRESHOLDS


def splits_by_label(study: Study) -> bool:
    kind = study.item_kind
    return len(study.labels) > 1 and not (kind.has_own_labels or kind.form)


class PolicyForm(forms.Form):
    """How to split the items, and each threshold. One that is left blank takes its default."""

    by_label = forms.BooleanField(
        label="One subscale per gold label",
        required=False,
        help_text="Recognising one label is often a different ability from recognising another.",
    )

    benchmark = forms.BooleanField(
        label="The respondents are models on a benchmark",
        required=False,
        help_text="For uploaded answers of 50 models or more. It makes one scale of all the items, "
        "flags the flawed ones, and finds a short form.",
    )

    def __init__(
        self, policy: Policy, initial: dict[str, Any] | None = None, **arguments: Any
    ) -> None:
        super().__init__(initial=asdict(policy) | (initial or {}), **arguments)
        for name, (title, meaning, _, low, high) in THRESHOLDS.items():
            default = getattr(Policy, name)
            kind: Any = forms.IntegerField if isinstance(default, int) else forms.FloatField
            usual = "" if default is None else f" Default: {default}."
            self.fields[name] = kind(
                label=title,
                help_text=meaning + usual,
                required=False,
                min_value=low,
                max_value=high,
            )

    def thresholds(self) -> list[forms.BoundField]:
        return [self[name] for name in THRESHOLDS]

    def others(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in THRESHOLDS]

    def request(self) -> dict[str, Any]:
        given = {k: v for k in THRESHOLDS if (v := self.cleaned_data[k]) is not None}
        rest = {field.name: self.cleaned_data[field.name] for field in self.others()}
        policy = Policy(**given, benchmark=rest.pop("benchmark"))
        return rest | {"policy": policy, "by_label": rest["by_label"] and not policy.benchmark}


class BuildForm(PolicyForm):
    exclude = forms.CharField(
        label="Items to leave out",
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Optional: one item id per line.",
    )

    def clean_exclude(self) -> list[str]:
        return [line.strip() for line in self.cleaned_data["exclude"].splitlines() if line.strip()]


class RebuildForm(PolicyForm):
    fresh = forms.BooleanField(
        label="Use today's answers and key",
        required=False,
        help_text="Otherwise the new build has the same answers and key as this one.",
    )


class OverruleForm(forms.Form):
    """Offers only what would change something for this item."""

    action = forms.ChoiceField(label="Decision", widget=forms.RadioSelect)
    reason = NoteField(
        help_text="It goes in the audit log, and on the scale card if the key is public."
    )

    def __init__(self, build: Build, item: str, labels: dict[str, str], **arguments: Any) -> None:
        super().__init__(**arguments)
        self.item, self.labels = item, list(labels)
        removed = item in build.excluded or item in build.overruled("remove")
        kept = item in build.overruled("keep")
        choices = {
            "keep": not kept and "Keep it, whatever the tests say",
            "remove": not removed and "Remove it",
            "reset": (kept or removed) and "Let the tests decide",
            **{
                str(at): f"Correct its gold label to “{text}”"
                for at, text in enumerate(labels.values())
            },
        }
        self.fields["action"].choices = [(k, text) for k, text in choices.items() if text]  # type: ignore[attr-defined]

    def decision(self) -> Decision:
        action, reason = self.cleaned_data["action"], self.cleaned_data["reason"]
        if action.isdigit():
            return Decision(self.item, "relabel", reason, self.labels[int(action)])
        return Decision(self.item, action, reason)
