import re
from datetime import datetime, timedelta

from django.test import Client

from annotations.actions import accounts
from annotations.models import User


def signs_in(link):
    client = Client()
    client.get(link)
    return "_auth_user_id" in client.session


def test_a_sign_in_link_works_once_and_for_one_account(researcher, admin):
    link = accounts.sign_in_path(researcher)
    assert not signs_in(link.replace(f"/{researcher.pk}/", f"/{admin.pk}/"))
    assert signs_in(link)
    assert not signs_in(link)


def test_a_sign_in_link_expires(researcher, monkeypatch):
    link = accounts.sign_in_path(researcher)
    monkeypatch.setattr(
        accounts._SignInTokens, "_now", lambda _: datetime.now() + timedelta(days=4)
    )
    assert not signs_in(link)


def test_an_invited_researcher_sets_a_password_and_signs_in_with_it(client, admin):
    client.force_login(admin)
    html = client.post("/people/", {"username": "new", "role": "researcher"}).text
    assert not User.objects.get(username="new").has_usable_password()
    invited, password = Client(), "a long phrase to test"
    link = re.search(r"/sign-in/\d+/[^<]+", html)[0]
    assert not signs_in(link)  # as when a chat fetches its preview
    invited.post(link)
    again = client.post("/people/", {"username": "New", "role": "admin"})
    assert "already an account" in again.text
    invited.post("/password/", {"new_password1": password, "new_password2": password})
    assert "old_password" in invited.get("/password/").text
    response = Client().post("/sign-in/", {"username": "new", "password": password}, follow=True)
    assert response.request["PATH_INFO"] == "/studies/"


def test_a_first_admin_is_offered_only_until_one_has_signed_in(db):
    first = accounts.first_admin()
    assert first.is_admin
    assert not first.has_usable_password()
    assert accounts.first_admin() == first
    assert signs_in(accounts.sign_in_path(first))
    assert accounts.first_admin() is None
