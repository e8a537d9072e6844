from django import forms

from annotations.forms.fields import TableField


class BuildForm(forms.Form):
    by_label = forms.BooleanField(
        label="One subscale per gold label",
        required=False,
        help_text="Recognising one label is often a different ability from recognising another.",
    )
    exclude = forms.CharField(
        label="Items to leave out",
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Optional: one item id per line.",
    )

    def clean_exclude(self) -> list[str]:
        return [line.strip() for line in self.cleaned_data["exclude"].splitlines() if line.strip()]


class PredictionsForm(forms.Form):
    file = TableField(label="Predictions file")
