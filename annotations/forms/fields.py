from typing import Any

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile


def within_limit(file: "UploadedFile[bytes]") -> None:
    if (file.size or 0) > settings.MAX_UPLOAD_BYTES:
        limit = settings.MAX_UPLOAD_BYTES // 10**6
        raise forms.ValidationError(f"{file.name} is larger than the limit of {limit} MB.")


class TableField(forms.FileField):
    default_validators = [within_limit]

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"accept": ".csv,.tsv,.txt,.xlsx,.xls,.ods,.jsonl,.gz"}


class ListField(forms.Field):
    """A few words, with commas between."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[str]:
        text = forms.CharField(required=False).clean(self.prepare_value(value))
        return [word.strip() for word in text.split(",") if word.strip()]
