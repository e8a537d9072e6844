from collections.abc import Iterator
from typing import Any

from django import forms

from annotations.actions.studies import rule_choices, settings_of
from annotations.analysis.exports import LAYOUTS
from annotations.forms.fields import ExportField, ListField, within_limit
from annotations.models import Study, User
from annotations.models.studies import ADJUSTABLE, SETTING_NAMES, SETTINGS, STUDY_RULES

_TEXTS = {name: forms.Textarea({"rows": 6}) for name in ("instructions", "consent")}
_TEXTS["writing_prompt"] = forms.Textarea({"rows": 2})


class NewStudyForm(forms.ModelForm[Study]):
    class Meta:
        model = Study
        fields = SETTINGS["Study"]
        widgets = _TEXTS


class SettingsForm(forms.ModelForm[Study]):
    countries = ListField(required=False, help_text=Study._meta.get_field("countries").help_text)

    class Meta:
        model = Study
        fields = SETTING_NAMES
        widgets = _TEXTS | dict.fromkeys(STUDY_RULES, forms.CheckboxSelectMultiple)

    def __init__(self, study: Study, actor: User, **arguments: Any) -> None:
        super().__init__(initial=settings_of(study), **arguments)
        others = rule_choices(study, actor)
        for name, field in list(self.fields.items()):
            field.disabled = study.state != Study.State.DRAFT and name not in ADJUSTABLE
            if isinstance(field, forms.ModelMultipleChoiceField):
                field.queryset = others
                if not others:
                    del self.fields[name]

    def sections(self) -> Iterator[tuple[str, list[forms.BoundField]]]:
        for title, names in SETTINGS.items():
            yield title, [self[name] for name in names if name in self.fields]

    def settings(self) -> dict[str, Any]:
        return {
            name: [study.pk for study in value] if name in STUDY_RULES else value
            for name, value in self.cleaned_data.items()
            if not self.fields[name].disabled
        }


class ImportForm(forms.Form):
    file = forms.FileField(
        label="Study file",
        validators=[within_limit],
        help_text="A .study.json file, from any study's Export page. It becomes a new draft.",
    )


def _choice(help_text: str) -> forms.CharField:
    return forms.CharField(required=False, max_length=200, help_text=help_text)


class ResponsesForm(forms.Form):
    file = ExportField(label="Responses file")
    coded = forms.NullBooleanField(
        label="Cells hold",
        required=False,
        widget=forms.Select(
            choices=[
                ("", "Work it out"),
                ("false", "Labels"),
                ("true", "1 for correct, 0 for wrong"),
            ]
        ),
    )
    question = _choice("Leave this and the rest blank, unless you are asked to choose.")
    item_column = _choice("What identifies an item, such as Input.pair_id.")
    respondent_column = _choice("What identifies a person, such as PROLIFIC_PID.")
    metric = _choice("For lm-evaluation-harness logs, such as acc_norm.")
    filter = _choice("For lm-evaluation-harness logs, such as flexible-extract.")


class ExportForm(forms.Form):
    layout = forms.ChoiceField(initial="long", widget=forms.RadioSelect)
    format = forms.ChoiceField(choices=[("csv", "CSV"), ("jsonl", "JSON Lines")], required=False)
    everything = forms.BooleanField(
        label="Include what is left out",
        required=False,
        help_text="Except the answers of people who withdrew. Extra columns say what is what.",
    )
    identify = forms.BooleanField(
        label="Include participant IDs",
        required=False,
        help_text="Otherwise people appear only under pseudonyms, such as P17.",
    )

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data)
        self.fields["layout"].choices = [  # type: ignore[attr-defined]
            (name, title)
            for name, (title, _) in LAYOUTS.items()
            if name != "spans" or study.item_kind.layout == "spans"
        ]

    def clean_format(self) -> str:
        return self.cleaned_data["format"] or "csv"
