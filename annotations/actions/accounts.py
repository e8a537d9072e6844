"""Accounts start without a password, and are first entered through a one-time link."""

import secrets
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from annotations.actions import Refused, jobs, note, require_admin, throttling
from annotations.actions.recruiting.board import live_boards
from annotations.models import ApiToken, User


class _SignInTokens(PasswordResetTokenGenerator):
    """These expire after three days, and at the account's next sign-in."""

    key_salt = "scalewright.sign-in"

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        return f"{user.pk}:{user.password}:{user.email}:{user.last_login}:{timestamp}"


def sign_in_path(user: User, *, to_send: bool = False) -> str:
    """A link that is sent asks for a click first, or a chat's preview of it would use it up."""
    user.refresh_from_db()
    path = reverse("sign-in-link", args=[user.pk, _SignInTokens().make_token(user)])
    return f"{path}?ask=1" if to_send else path


def redeem(user_id: int, token: str) -> User | None:
    """Use up a sign-in link, and return its account if it was still good."""
    account = User.objects.filter(pk=user_id, is_active=True)
    user = account.first()
    if user is None or not _SignInTokens().check_token(user, token):
        return None
    first = account.filter(last_login=user.last_login).update(last_login=timezone.now())
    return user if first else None


def password_limits(username: str, address: str) -> dict[str, int]:
    """The limit on a name alone is loose, so that it takes many addresses to lock one out."""
    name = username.casefold()
    return {f"sign-in {name} at {address}": 5, f"sign-in {name}": 50}


def ask_for_link(who: str, address: str) -> None:
    """Mail a sign-in link. A job sends it, so the reply hardly shows who has an account."""
    name = who.casefold()
    throttling.spend({f"mail to {name}": 3, f"mail from {address}": 20})
    known = User.objects.filter(Q(username__iexact=who) | Q(email__iexact=who), is_active=True)
    for user_id in known.exclude(email="").order_by("pk").values_list("pk", flat=True)[:3]:
        with transaction.atomic():
            job = jobs.enqueue("annotations.tasks.mail_link")
            User.objects.filter(pk=user_id).update(mail_job=job)


def mail_link(job_id: int, run: jobs.Run) -> None:
    for user in User.objects.filter(mail_job=job_id).exclude(email=""):
        link = settings.SITE_URL + sign_in_path(user, to_send=True) + "&reset=1"
        text = (
            f"Someone asked for a way into the account '{user.username}'. This link signs you in "
            f"once, within three days, and lets you set a new password:\n\n{link}\n\n"
            "If it was not you, do nothing. Your password stays as it is.\n"
        )
        try:
            user.email_user("Your Scalewright password", text)
        except OSError as error:
            raise jobs.TryAgain from error


def set_address(email: str, *, actor: User) -> None:
    actor.email = email
    actor.save(update_fields=["email"])


def ensure_account(username: str, role: str | None = None) -> User:
    """Create an account or change its role, for the command line, which may do anything."""
    try:
        User._meta.get_field("username").clean(username, None)
    except ValidationError as error:
        raise Refused(" ".join(error.messages)) from error
    if role and User.objects.filter(username__iexact=username, is_invited=False).exists():
        raise Refused(f"Anyone could have signed up as '{username}'. Invite another name.")
    user, _ = User.objects.update_or_create(
        username__iexact=username,
        defaults={"role": role} if role else {},
        create_defaults={
            "username": username,
            "role": role or User.Role.RESEARCHER,
            "password": make_password(None),
        },
    )
    return user


def invite(username: str, role: str, *, actor: User) -> User:
    """Inviting again renews an unused invitation. It is no way into an account that is in use."""
    require_admin(actor)
    if User.objects.filter(username__iexact=username).exclude(last_login=None).exists():
        raise Refused(f"There is already an account named '{username}'.")
    return ensure_account(username, role)


def sign_up(username: str, password: str, country: str, pay_to: str, email: str = "") -> User:
    """Make an account for the task board."""
    if not live_boards():
        raise Refused("Signing up is open only while the task board has a study.")
    profile: dict[str, Any] = {"country": country, "pay_to": pay_to, "is_invited": False}
    try:
        with transaction.atomic():
            return User.objects.create_user(username, email, password, **profile)
    except IntegrityError as error:
        raise Refused("That name has just been taken.") from error


def set_profile(country: str, pay_to: str, *, actor: User) -> None:
    """The first country declared stands, or people would try one after another."""
    actor.country, actor.pay_to = actor.country or country, pay_to
    actor.save(update_fields=["country", "pay_to"])


def first_admin() -> User | None:
    """An admin to offer a link to, as long as no admin has signed in yet."""
    admins = User.objects.filter(Q(role=User.Role.ADMIN) | Q(is_superuser=True))
    if admins.exclude(last_login=None).exists():
        return None
    if not admins.exists() and not User.objects.filter(username__iexact="admin").exists():
        ensure_account("admin", User.Role.ADMIN)
    return admins.first()


def create_token(name: str, *, actor: User) -> str:
    """Make an API token that acts as `actor`. The secret returned cannot be had again."""
    if not actor.is_invited:
        raise PermissionDenied
    secret = f"sw_{secrets.token_urlsafe(32)}"
    actor.tokens.create(name=note(name, "name"), digest=ApiToken.digest_of(secret))
    return secret


def revoke_token(token_id: int, *, actor: User) -> None:
    actor.tokens.filter(pk=token_id).delete()
