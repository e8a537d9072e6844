from django import forms


class TuningForm(forms.Form):
    target_precision = forms.FloatField(
        required=False,
        min_value=0.5,
        max_value=0.999,
        help_text="Such as 0.95, to answer as often as it can while that share is right. Blank for "
        "the best F0.5, which weighs a wrong answer twice as heavily as none.",
    )
    per_language = forms.BooleanField(label="A threshold for each language", required=False)
