from django.urls import path

from scales.views import builds, publications

SCALE = {"field": "scale_file", "suffix": ".scale.json"}
ITEMS = {"field": "items_file", "suffix": ".items.jsonl"}

urlpatterns = [
    path("studies/<int:study_id>/build/", builds.start, name="start-build"),
    path("builds/", builds.review, name="review"),
    path("builds/<int:build_id>/", builds.detail, name="build"),
    path("builds/<int:build_id>/progress/", builds.progress, name="build-progress"),
    path("builds/<int:build_id>/report/", builds.report, name="build-report"),
    path("builds/<int:build_id>/publish/", builds.publish, name="publish"),
    path("scales/", publications.index, name="scales"),
    path("scales/<int:scale_id>/", publications.detail, name="scale"),
    path("scales/<int:scale_id>/download/", publications.download, SCALE, name="download-scale"),
    path("scales/<int:scale_id>/items/", publications.download, ITEMS, name="download-items"),
]
