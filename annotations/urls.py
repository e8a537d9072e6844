from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from annotations.actions.studies import close_study, open_study
from annotations.views import accounts, annotating, studies

sign_in = LoginView.as_view(template_name="annotations/sign_in.html")

study = [
    path("", studies.detail, name="study"),
    path("edit/", studies.edit, name="edit-study"),
    path("items/", studies.upload_items, name="upload-items"),
    path("responses/", studies.upload_responses, name="upload-responses"),
    path("responses/<int:upload_id>/remove/", studies.remove_upload, name="remove-upload"),
    path("open/", studies.change_state, {"action": open_study}, name="open-study"),
    path("close/", studies.change_state, {"action": close_study}, name="close-study"),
]

urlpatterns = [
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-in/<int:user_id>/<slug:token>/", accounts.sign_in_by_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", accounts.password, name="password"),
    path("people/", accounts.people, name="people"),
    path("studies/", studies.index, name="studies"),
    path("studies/new/", studies.create, name="new-study"),
    path("studies/<int:study_id>/", include(study)),
    path("join/<slug:token>/", annotating.join, name="join"),
    path("annotate/<slug:token>/", annotating.annotate, name="annotate"),
]
