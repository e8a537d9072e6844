from django.urls import include, path

from scales.views import builds, diversity, forecasts, publications, reviewing, systems, textcat
from scales.views.publications import scale_page

build = [
    path("", builds.detail, name="build"),
    path("progress/", builds.progress, name="build-progress"),
    path("report/", builds.report, name="build-report"),
    path("download/", builds.scale_file, name="build-scale"),
    path("again/", builds.again, name="rebuild"),
    path("compare/", builds.comparison, name="compare"),
    path("item/", reviewing.item, name="build-item"),
    path("decline/", reviewing.decline, name="decline"),
    path("publish/", reviewing.publish, name="publish"),
]
scale = [
    path("", publications.detail, name="scale"),
    path("score/", publications.score, name="score"),
    path("families/", publications.families, name="families"),
    path("download/", scale_page(publications.scale_file), name="download-scale"),
    path("items/", scale_page(publications.items_file), name="download-items"),
    path("parameters/<slug:layout>/", scale_page(publications.parameters), name="parameters"),
    path("retire/", reviewing.retire, name="retire"),
]
system = [
    path("", systems.detail, name="system"),
    path("answers/", systems.answers, name="system-answers"),
    path("edit/", systems.edit, name="edit-system"),
    path("delete/", systems.delete, name="delete-system"),
]
comparison = [
    path("", diversity.detail, name="diversity"),
    path("report/", diversity.report, name="diversity-report"),
    path("delete/", diversity.delete, name="delete-diversity"),
]

urlpatterns = [
    path("studies/<int:study_id>/build/", builds.start, name="start-build"),
    path("studies/<int:study_id>/forecast/", forecasts.forecast, name="forecast"),
    path("studies/<int:study_id>/textcat/", textcat.page, name="textcat"),
    path(
        "studies/<int:study_id>/textcat/<int:tuning_id>/", textcat.profile, name="textcat-profile"
    ),
    path("builds/", reviewing.queue, name="review"),
    path("builds/<int:build_id>/", include(build)),
    path("scales/", publications.index, name="scales"),
    path("scales/<int:scale_id>/", include(scale)),
    path("systems/", systems.index, name="systems"),
    path("systems/<int:system_id>/", include(system)),
    path("diversity/", diversity.index, name="diversity-list"),
    path("diversity/new/", diversity.start, name="start-diversity"),
    path("diversity/<int:comparison_id>/", include(comparison)),
]
