"""The JSON API. Like a view, a route finds what this user may see and calls one action."""

from django.core.exceptions import ValidationError
from ninja import Schema, UploadedFile

from annotations.actions import Refused
from annotations.forms.fields import within_limit


class Done(Schema):
    done: str


def checked(file: UploadedFile) -> UploadedFile:
    try:
        within_limit(file)
    except ValidationError as error:
        raise Refused(error.messages[0]) from error
    return file
