from django import forms

from annotations.forms.fields import ExportField
from scales.actions.systems import MAX_NAME


class TagsForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME)
    family = forms.CharField(
        max_length=MAX_NAME, required=False, help_text="Optional, such as LSTM."
    )
    training_size = forms.CharField(
        max_length=40, required=False, help_text="Optional, such as 50k."
    )


class PredictionsForm(TagsForm):
    name = forms.CharField(max_length=MAX_NAME, required=False, help_text="Blank for the file's.")
    file = ExportField(label="Predictions file")
