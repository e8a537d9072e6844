from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from annotations.actions import accounts, throttling
from annotations.forms.accounts import AddressForm, ForgottenForm, InviteForm, TokenForm, address_of
from annotations.models import User
from annotations.views import AuthenticatedRequest, bound, errors_to, require


@login_not_required
@require_http_methods(["GET", "POST"])
def sign_in_by_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    if request.method == "GET" and "ask" in request.GET:
        context = {"form": Form(), "title": "Welcome to Scalewright", "submit": "Sign me in"}
        return render(request, "form.html", context)
    if user := accounts.redeem(user_id, token):
        login(request, user)
        request.session["by_link"] = True
        if "reset" in request.GET:
            return redirect("password")
    elif request.user.pk != user_id:
        messages.error(request, "That sign-in link has been used, or has expired.")
        return redirect("sign-in")
    return redirect("home")


def password(request: AuthenticatedRequest) -> HttpResponse:
    # A link is how someone who has no password, or has forgotten it, gets in.
    user, by_link = request.user, bool(request.session.get("by_link"))
    sent = bound(request)
    for_address, for_password = (sent, {}) if "address" in request.POST else ({}, sent)
    form = (SetPasswordForm if by_link else PasswordChangeForm)(user, **for_password)
    address_form = AddressForm(user, is_proven=by_link, **for_address)
    if address_form.is_valid():
        accounts.set_address(address_form.cleaned_data["email"], actor=user)
        messages.success(request, "Your address is saved.")
        return redirect("password")
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session.pop("by_link", None)
        throttling.forget(accounts.password_limits(user.username, address_of(request)))
        messages.success(request, "Your password is set.")
        return redirect("home")
    context = {"form": form, "address_form": settings.SENDS_MAIL and address_form}
    return render(request, "annotations/account.html", context)


@login_not_required
def forgotten(request: HttpRequest) -> HttpResponse:
    form = ForgottenForm(**bound(request)) if settings.SENDS_MAIL else None
    if form and form.is_valid():
        with errors_to(form):
            accounts.ask_for_link(form.cleaned_data["who"], address_of(request))
            messages.success(request, "If that account has an address, a link is on its way.")
            return redirect("sign-in")
    context = {"form": form, "title": "Forgotten your password?", "submit": "Send a link"}
    return render(request, "annotations/forgotten.html", context)


def people(request: AuthenticatedRequest) -> HttpResponse:
    require(request.user.is_admin)
    form, link = InviteForm(**bound(request)), None
    if form.is_valid():
        with errors_to(form):
            invited = accounts.invite(**form.cleaned_data, actor=request.user)
            form, link = (
                InviteForm(),
                request.build_absolute_uri(accounts.sign_in_path(invited, to_send=True)),
            )
    context = {
        "form": form,
        "link": link,
        "people": User.objects.filter(is_invited=True).order_by("username"),
    }
    return render(request, "annotations/people.html", context)


def tokens(request: AuthenticatedRequest) -> HttpResponse:
    require(request.user.is_invited)
    form, secret = TokenForm(**bound(request)), None
    if form.is_valid():
        form, secret = TokenForm(), accounts.create_token(**form.cleaned_data, actor=request.user)
    context = {"form": form, "secret": secret, "tokens": request.user.tokens.order_by("pk")}
    return render(request, "annotations/tokens.html", context)


@require_POST
def revoke_token(request: AuthenticatedRequest, token_id: int) -> HttpResponse:
    accounts.revoke_token(token_id, actor=request.user)
    return redirect("tokens")
