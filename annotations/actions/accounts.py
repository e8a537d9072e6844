"""Accounts start without a password, and are first entered through a one-time link."""

import secrets

from django.contrib.auth.hashers import make_password
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from annotations.actions import Refused, note, require_admin
from annotations.models import ApiToken, User


class _SignInTokens(PasswordResetTokenGenerator):
    """These expire after three days, and at the account's next sign-in."""

    key_salt = "scalewright.sign-in"

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        return f"{user.pk}:{user.password}:{user.last_login}:{timestamp}"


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


def ensure_account(username: str, role: str | None = None) -> User:
    """Create an account or change its role, for the command line, which may do anything."""
    try:
        User._meta.get_field("username").clean(username, None)
    except ValidationError as error:
        raise Refused(" ".join(error.messages)) from error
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
    secret = f"sw_{secrets.token_urlsafe(32)}"
    actor.tokens.create(name=note(name, "name"), digest=ApiToken.digest_of(secret))
    return secret


def revoke_token(token_id: int, *, actor: User) -> None:
    actor.tokens.filter(pk=token_id).delete()
