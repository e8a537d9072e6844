from django.contrib.auth.views import LoginView, LogoutView
from django.urls import URLPattern, URLResolver, include, path

from annotations.actions.studies import MOVES
from annotations.forms.accounts import SignInForm
from annotations.views import (
    accounts,
    annotating,
    annotators,
    board,
    channels,
    entering,
    exports,
    items,
    paying,
    studies,
    uploads,
)

sign_in = LoginView.as_view(template_name="annotations/sign_in.html", form_class=SignInForm)
annotate = path("annotate/<slug:token>/", annotating.annotate, name="annotate")

channel = [
    path("", channels.detail, name="channel"),
    path("edit/", channels.edit, name="edit-channel"),
    path("move/", channels.move, name="move-channel"),
    path("links/", channels.personal_links, name="personal-links"),
    path("decide/", paying.decide, name="decide-pay"),
    path("payouts/", paying.make_payout, name="make-payout"),
    path("payouts/<int:payout_id>/", paying.payout, name="payout"),
]
study: list[URLPattern | URLResolver] = [
    path("", studies.detail, name="study"),
    path("live/", studies.live, name="dashboard"),
    path("history/", studies.history, name="history"),
    path("settings/", studies.settings, name="edit-study"),
    path("collaborators/", studies.collaborators, name="collaborators"),
    path("copy/", studies.copy, name="copy-study"),
    path("delete/", studies.delete, name="delete-study"),
    *(path(f"{move}/", studies.change_state, {"move": move}, f"{move}-study") for move in MOVES),
    path("preview/", entering.preview, name="preview"),
    path("items/", items.index, name="items"),
    path("items/<int:item_id>/", items.detail, name="item"),
    path("items/upload/", uploads.choose, name="upload-items"),
    path("items/upload/<int:file_id>/", uploads.preview, name="preview-items"),
    path("items/sample/", items.sample, name="sample"),
    path("gold/", items.correct_gold, name="correct-gold"),
    path("gold/by-crowd/", items.key_by_crowd, name="key-by-crowd"),
    path("annotators/", annotators.index, name="annotators"),
    path("annotators/<int:person_id>/", annotators.detail, name="annotator"),
    path("annotators/<int:person_id>/erase/", annotators.erase, name="erase"),
    path("recruit/", channels.index, name="recruit"),
    path("recruit/<int:channel_id>/", include(channel)),
    path("recruit/new/<slug:kind>/", channels.create, name="new-channel"),
    path("recruit/blocks/", paying.blocks, name="blocks"),
    path("responses/", studies.upload_responses, name="upload-responses"),
    path("responses/<int:upload_id>/remove/", studies.remove_upload, name="remove-upload"),
    path("export/", exports.export, name="export"),
    path("file/", exports.study_file, name="study-file"),
]

urlpatterns = [
    annotate,
    path("join/<slug:token>/", entering.join, name="join"),
    path("enter/<slug:token>/", entering.enter, name="enter"),
    path("board/", board.index, name="board"),
    path("board/work/", board.work, name="work"),
    path("board/work/<int:assignment_id>/return/", board.give_back, name="give-back"),
    path("prolific/", channels.prolific_token, name="prolific-token"),
    path("sign-up/", board.sign_up, name="sign-up"),
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-in/<int:user_id>/<slug:token>/", accounts.sign_in_by_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", accounts.password, name="password"),
    path("password/forgotten/", accounts.forgotten, name="forgotten"),
    path("people/", accounts.people, name="people"),
    path("tokens/", accounts.tokens, name="tokens"),
    path("tokens/<int:token_id>/revoke/", accounts.revoke_token, name="revoke-token"),
    path("studies/", studies.index, name="studies"),
    path("studies/new/", studies.create, name="new-study"),
    path("studies/import/", studies.import_file, name="import-study"),
    path("studies/<int:study_id>/", include(study)),
]
