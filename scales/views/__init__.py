"""Look-ups that pages and API routes share. What a user may not see is a 404."""

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from annotations.views import AuthenticatedRequest
from scales.models import Build, Publication, Submission


def find_build(request: AuthenticatedRequest, build_id: int) -> Build:
    mine = Build.objects.managed_by(request.user).select_related("job", "study").defer("snapshot")
    return get_object_or_404(mine, pk=build_id)


def find_scale(scale_id: int) -> Publication:
    return get_object_or_404(Publication, pk=scale_id)


def find_system(request: HttpRequest, system_id: int) -> Submission:
    visible = Submission.objects.visible_to(request.user).select_related("owner", "publication")
    return get_object_or_404(visible, pk=system_id)
