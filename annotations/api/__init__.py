"""The JSON API. Like a view, a route finds what this user may see and calls one action."""

from django.core.exceptions import ValidationError
from django.http import HttpRequest
from ninja import Schema, UploadedFile

from annotations.actions import Refused
from annotations.forms.fields import within_limit
from scalewright.errors import some_of


class Done(Schema):
    done: str


def only_fields(request: HttpRequest, schema: type[Schema]) -> None:
    """A form's misspelt field is an error, as it is in JSON."""
    if unknown := request.POST.keys() - schema.model_fields.keys():
        raise Refused(f"There is no field {some_of(unknown)}.")


def checked(file: UploadedFile) -> UploadedFile:
    try:
        within_limit(file)
    except ValidationError as error:
        raise Refused(error.messages[0]) from error
    return file
