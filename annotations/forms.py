from typing import Any

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from annotations.models import Study, User
from scalewright.tasks.key import plain


def within_limit(file: "UploadedFile[bytes]") -> None:
    if (file.size or 0) > settings.MAX_UPLOAD_BYTES:
        limit = settings.MAX_UPLOAD_BYTES // 10**6
        raise forms.ValidationError(f"{file.name} is larger than the limit of {limit} MB.")


class TableField(forms.FileField):
    default_validators = [within_limit]

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"accept": ".csv,.tsv,.txt,.xlsx,.xls,.ods,.jsonl,.gz"}


class StudyForm(forms.ModelForm[Study]):
    class Meta:
        model = Study
        fields = ["title", "kind", "instructions"]
        labels = {"kind": "Kind of item"}
        help_texts = {"instructions": "Annotators read these before they start."}
        widgets = {"instructions": forms.Textarea({"rows": 6})}


class ItemsForm(forms.Form):
    file = TableField(label="Items file")
    labels = forms.CharField(
        required=False,
        help_text="Optional: what annotators choose from, in order, with commas between. "
        "By default, the gold labels in the file.",
    )

    def clean_labels(self) -> list[str]:
        labels = [text.strip() for text in self.cleaned_data["labels"].split(",") if text.strip()]
        if len(set(map(plain, labels))) < len(labels):
            raise forms.ValidationError("List each label once.")
        return labels


class ResponsesForm(forms.Form):
    file = TableField(label="Responses file")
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


class InviteForm(forms.Form):
    username = forms.CharField(max_length=150)
    role = forms.ChoiceField(choices=User.Role.choices, initial=User.Role.RESEARCHER)
