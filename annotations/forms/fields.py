import csv
from typing import Any

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from annotations.actions import MAX_NOTE


def within_limit(file: UploadedFile[bytes]) -> None:
    if (file.size or 0) > settings.MAX_UPLOAD_BYTES:
        limit = settings.MAX_UPLOAD_BYTES // 10**6
        raise forms.ValidationError(f"{file.name} is larger than the limit of {limit} MB.")


class TableField(forms.FileField):
    default_validators = [within_limit]

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"accept": ".csv,.tsv,.txt,.xlsx,.xls,.ods,.json,.jsonl,.gz"}


class ExportField(TableField):
    """A table, or what another tool exports."""

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"accept": super().widget_attrs(widget)["accept"] + ",.jsonlines,.zip"}


class NoteField(forms.CharField):
    """A few typed words, such as a reason."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(max_length=MAX_NOTE, widget=forms.Textarea({"rows": 2}), **arguments)


def split_list(text: str) -> list[str]:
    """A few words with commas between. One that has a comma of its own goes in quotation marks."""
    (words,) = csv.reader([" ".join(text[:100_000].split())], skipinitialspace=True)
    return [word.strip() for word in words if word.strip()]


def join_list(words: list[str]) -> str:
    return ", ".join('"' + w.replace('"', '""') + '"' if set(w) & set(',"') else w for w in words)


class ListField(forms.Field):
    def prepare_value(self, value: Any) -> Any:
        return join_list(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[str]:
        return split_list(
            forms.CharField(required=False, max_length=100_000).clean(self.prepare_value(value))
        )
