from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from django import forms

from annotations.actions.items import Reading
from annotations.forms.fields import ListField, TableField
from annotations.models import Study
from scalewright.formats.items import fields_of, guess_columns
from scalewright.formats.tables import Table
from scalewright.tasks.items import Role

ROLES = [
    (Role.TEST.value, "Test item"),
    (Role.PRACTICE.value, "Practice item"),
    (Role.SCREENING.value, "Screening item"),
    (Role.CHECK.value, "Attention check"),
    (Role.SPARE.value, "Spare, shown to nobody"),
]


class FileForm(forms.Form):
    file = TableField(label="File")


class ReadingForm(forms.Form):
    """Which column holds what. Until it is sent, it shows the guess."""

    labels = ListField(
        required=False,
        help_text="What annotators choose from, in order, with commas between. Blank for the gold "
        "labels in the file.",
    )
    default_role = forms.ChoiceField(label="Rows without a role are", choices=ROLES)
    add = forms.BooleanField(
        label="Add to the present items, instead of replacing them", required=False
    )
    skip_bad_rows = forms.BooleanField(label="Leave out the rows that have errors", required=False)

    def __init__(self, study: Study, table: Table, data: Mapping[str, Any] | None) -> None:
        self.kind = study.item_kind
        guess = guess_columns(table, self.kind)
        start = {
            f.name: guess[f.name] if f.pattern else "".join(guess[f.name]) for f in self._fields
        }
        super().__init__(data or start | {"default_role": Role.TEST.value})
        headers = [(header, header) for header in table.header if header]
        for field in self._fields:
            self.fields[field.name] = (
                forms.MultipleChoiceField(choices=headers, widget=forms.CheckboxSelectMultiple)
                if field.pattern
                else forms.ChoiceField(choices=[("", "–"), *headers])
            )
            self.fields[field.name].required = False
        if self.kind.has_own_labels:
            del self.fields["labels"]
        if not study.items.exists():
            del self.fields["add"]

    @property
    def _fields(self) -> Any:
        return fields_of(self.kind)

    def mapping(self) -> list[forms.BoundField]:
        return [self[field.name] for field in self._fields]

    def extras(self) -> list[forms.BoundField]:
        return [self[name] for name in ("labels", "default_role", "add") if name in self.fields]

    def reading(self) -> Reading:
        data = self.cleaned_data
        return Reading(
            {
                f.name: data[f.name] if f.pattern else [data[f.name]] * bool(data[f.name])
                for f in self._fields
            },
            data.get("labels", ()),
            Role(data["default_role"]),
            data.get("add", False),
            data["skip_bad_rows"],
        )


class SampleForm(forms.Form):
    size = forms.IntegerField(label="Items from each group", min_value=1, initial=30)
    seed = forms.IntegerField(initial=1, help_text="The same seed draws the same items.")
    sets_by = forms.ChoiceField(
        label="Make a set for each",
        required=False,
        help_text="Each annotator then answers one set.",
    )

    def __init__(self, pool: Mapping[str, Mapping[str, str]], **arguments: Any) -> None:
        super().__init__(**arguments)
        values: dict[str, Counter[str]] = defaultdict(Counter)
        for tags in pool.values():
            for column, value in tags.items():
                values[column][value] += 1
        self.columns = sorted(values, key=lambda name: (name != "gold", name != "agreement", name))
        for at, column in enumerate(self.columns):
            self.fields[f"by_{at}"] = forms.MultipleChoiceField(
                label=f"By {column}",
                required=False,
                choices=[
                    (value, f"{value} ({n:,})") for value, n in sorted(values[column].items())
                ],
                initial=list(values[column]) if column == "gold" else [],
                widget=forms.CheckboxSelectMultiple,
            )
        self.fields["sets_by"].choices = [("", "–"), *((c, c) for c in self.columns)]  # type: ignore[attr-defined]
        self.order_fields([f"by_{at}" for at in range(len(self.columns))])

    def sample(self) -> dict[str, Any]:
        data = self.cleaned_data
        strata = {c: data[f"by_{at}"] for at, c in enumerate(self.columns) if data[f"by_{at}"]}
        return {"strata": strata} | {name: data[name] for name in ("size", "seed", "sets_by")}


class ItemForm(forms.Form):
    gold = forms.ChoiceField(label="Gold label", required=False)
    role = forms.ChoiceField(choices=ROLES)
    set = forms.CharField(required=False, help_text="Optional: the set that it belongs to.")
    feedback = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="For a practice item: why the gold label is right, in Markdown.",
    )
    excluded = forms.CharField(
        label="Reason to exclude it",
        required=False,
        help_text="While there is one, the item is given to nobody new and left out of builds and "
        "exports.",
    )

    def __init__(self, study: Study, choices: Mapping[str, str], **arguments: Any) -> None:
        super().__init__(**arguments)
        blank = [] if self.initial["gold"] else [("", "–")]
        self.fields["gold"].choices = [*blank, *choices.items()]  # type: ignore[attr-defined]
        if form := study.item_kind.form:
            self.fields["gold"] = forms.CharField(
                label="Gold answer",
                required=bool(self.initial["gold"]),
                error_messages={"required": "Change the gold answer, or exclude the item."},
                widget=forms.Textarea({"rows": 2}),
                help_text=f"Write {form.hint}.",
            )
        for name in ("role", "set", "feedback"):
            self.fields[name].disabled = study.state != Study.State.DRAFT
