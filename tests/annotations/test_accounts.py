import re
from datetime import datetime, timedelta
from unittest.mock import Mock

from django.test import Client
from django.utils import timezone

from annotations.actions import accounts, jobs, throttling
from annotations.models import Job, Try, User
from annotations.tasks import mail_link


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


def sign_in(client, name, password, address="10.0.0.1"):
    form = {"username": name, "password": password}
    return client.post("/sign-in/", form, REMOTE_ADDR=address)


def test_wrong_passwords_lock_a_name_at_one_address_for_a_while(client, db):
    User.objects.create_user("ann", password="right")
    for _ in range(8):  # signing in well is not counted
        assert sign_in(client, "ann", "right").status_code == 302
    for name in "ann", "ANN", "Ann", "ann", "ann":
        assert "too many" not in sign_in(client, name, "wrong").text
    assert "too many tries" in sign_in(client, "ann", "right").text
    assert sign_in(client, "ann", "right", "10.0.0.2").status_code == 302
    Try.objects.update(at=timezone.now() - throttling.WINDOW)
    assert sign_in(client, "ann", "right").status_code == 302


def test_a_new_password_ends_the_lock(client, db):
    user = User.objects.create_user("ann", password="forgotten")
    for _ in range(5):
        sign_in(client, "ann", "wrong", "127.0.0.1")
    client.get(accounts.sign_in_path(user))
    client.post("/password/", dict.fromkeys(("new_password1", "new_password2"), "a new phrase"))
    client.logout()
    assert sign_in(client, "ann", "a new phrase", "127.0.0.1").status_code == 302


def test_mail_is_sent_again_if_its_server_was_down(db, monkeypatch, mailoutbox):
    User.objects.create_user("ann", "ann@example.org")
    accounts.ask_for_link("ann", "10.0.0.1")
    with monkeypatch.context() as patch:
        patch.setattr(User, "email_user", Mock(side_effect=ConnectionRefusedError))
        mail_link(Job.objects.get().pk)
    Job.objects.update(heartbeat=timezone.now() - jobs.LOST_AFTER)
    monkeypatch.setattr(jobs, "_send", lambda job: mail_link(job.pk))
    jobs.resend_lost_jobs()
    assert [mail.to for mail in mailoutbox] == [["ann@example.org"]]


def test_a_forgotten_password_is_reset_by_a_mailed_link(client, db, settings, mailoutbox):
    assert "sends no e-mail" in client.get("/password/forgotten/").text
    settings.SENDS_MAIL, settings.SITE_URL = True, "https://scales.example.org"
    client.force_login(User.objects.create_user("ann", password="old"))
    for password, saved in ("guess", ""), ("old", "ann@example.org"):
        client.post("/password/", {"address": "", "email": "ann@example.org", "password": password})
        assert User.objects.get().email == saved
    client.logout()

    replies = [
        client.post("/password/forgotten/", {"who": who}) for who in ("ANN@example.org", "bo")
    ]
    assert replies[0].url == replies[1].url
    mail_link(Job.objects.get().pk)
    (mail,) = mailoutbox
    (link,) = re.findall(r"https://scales\.example\.org(\S+)", mail.body)
    assert (mail.to, client.post(link).url) == (["ann@example.org"], "/password/")
    client.post("/password/", dict.fromkeys(["new_password1", "new_password2"], "a new long one"))
    client.logout()
    assert client.post(link).url == "/sign-in/"
    assert sign_in(client, "ann", "a new long one").status_code == 302
    pages = [client.post("/password/forgotten/", {"who": "bo"}).text for _ in range(3)]
    assert ["too many" in page for page in pages] == [False, False, True]
