"""Lets a study's page list its builds, though `annotations` knows nothing of them."""

from collections.abc import Iterable

from django import template

from annotations.models import Study
from scales.models import Build

register = template.Library()


@register.simple_tag
def builds_of(study: Study) -> Iterable[Build]:
    return Build.objects.filter(study=study).for_listing()
