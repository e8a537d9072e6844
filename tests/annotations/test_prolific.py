"""Recruiting on Prolific, against a fake server. The live service has not been tried."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.core import serializers
from django.test import Client
from django.utils import timezone

from annotations.actions import Refused, annotators, channels, paying, studies
from annotations.actions.accounts import create_token
from annotations.actions.recruiting import prolific, prolific_api
from annotations.analysis.pay import payout_file
from annotations.analysis.work import work_of
from annotations.models import Assignment, Job, Participant, Prolific, ProlificAccount, User
from annotations.tasks import sync
from tests.fake_prolific import TOKEN, FakeProlific, refusal
from tests.support import small_study, work

SETTINGS = {
    "description": "Label <b>texts</b>.",
    "places": 30,
    "reward": "1.50",
    "currency": "GBP",
    "minutes": 10,
    "site_address": "https://study.example.org/",
}
BUSY = 429, "Too many requests"


@pytest.fixture
def fake(settings, monkeypatch, researcher):
    server = FakeProlific()
    settings.PROLIFIC_API, settings.ALLOWED_HOSTS = server.url, ["*"]
    monkeypatch.setattr(prolific_api, "BACKOFF", 0.001)
    prolific.save_token(TOKEN, actor=researcher)
    yield server
    server.close()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(prolific_api, "TIMEOUT", 0.3)


@pytest.fixture
def study(researcher):
    return small_study(researcher, screening=2, countries=["GB", "US"], answers_per_item=500)


def synced(channel):
    """Do the worker's part, as its timer would."""
    prolific.sync_soon(channel)
    sync(Prolific.objects.get(pk=channel.pk).job_id)
    channel = Prolific.objects.get(pk=channel.pk)
    assert channel.job.state == "done", channel.job.error
    return channel


def make(study, **more):
    return channels.create_channel(study, "prolific", SETTINGS | more, actor=study.owner)


def move(channel, how, **more):
    channels.move_channel(channel, how, **more, actor=channel.study.owner)
    return synced(channel)


@pytest.fixture
def live(fake, study):
    return move(synced(make(study)), "start", confirmed=Decimal(60))


def joined(fake, submission):
    assert Client().post(fake.address(submission)).status_code == 302
    return Participant.objects.get(external_id=submission["participant"])


def submitted(fake, live):
    work(joined(fake, submission := fake.arrive()))
    submission |= {"status": "AWAITING REVIEW", "entered_code": live.codes["completed"]}
    synced(live)
    return submission, Assignment.objects.get(remote_id=submission["id"])


def test_the_draft_has_the_filters_and_codes_and_no_request_calls_prolific(fake, study):
    before = len(fake.calls)
    channel = make(study, languages="english", screen_out_reward="0.20")
    assert len(fake.calls) == before
    channel = synced(channel)
    (sent,) = fake.studies.values()
    assert (sent["reward"], sent["estimated_completion_time"], sent["status"]) == (
        150,
        10,
        "UNPUBLISHED",
    )
    assert sent["description"] == "<p>Label &lt;b&gt;texts&lt;/b&gt;.</p>"
    assert sent["external_study_url"].startswith(
        f"https://study.example.org/enter/{channel.token}/?"
    )
    assert "SESSION_ID={{%SESSION_ID%}}" in sent["external_study_url"]
    assert {f.pop("filter_id"): f for f in sent["filters"]} == {
        "approval_rate": {"selected_range": {"lower": 97, "upper": 100}},
        "approval_numbers": {"selected_range": {"lower": 10}},
        "current-country-of-residence": {"selected_values": ["0", "1"]},
        "fluent-languages": {"selected_values": ["19"]},
    }
    actions = {code["code_type"]: code["actions"][0] for code in sent["completion_codes"]}
    assert (
        actions["COMPLETED"] == actions["FAILED_ATTENTION_CHECK"] == {"action": "MANUALLY_REVIEW"}
    )
    assert actions["FIXED_SCREENOUT"]["fixed_screen_out_reward"] == 20
    assert prolific.expected_cost(channel) == Decimal("68.57")  # 60, and 30 × 0.20 × 1.428


def test_a_second_study_blocks_the_first_ones_people_and_an_unknown_filter_is_named(fake, live):
    synced(make(live.study))
    assert list(fake.studies.values())[1]["filters"][-1]["selected_values"] == [live.remote_id]
    failed = synced(make(live.study, languages="Klingon"))
    assert ("does not offer 'klingon'" in failed.refusal, failed.due_at) == (True, None)
    assert len(fake.studies) == 2


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"reward": "0.99"}, "6.00 GBP an hour"),
        ({"currency": "EUR"}, "GBP or USD"),
        ({"places": 0}, "places"),
    ],
)
def test_settings_that_prolific_would_refuse_are_refused_here(fake, study, more, message):
    with pytest.raises(Refused, match=message):
        make(study, **more)


def test_nothing_is_published_without_the_owner_of_the_token_confirming_the_cost(
    fake, study, admin
):
    channel = synced(make(study))
    for confirmed, actor in (None, study.owner), (Decimal(45), study.owner), (Decimal(60), admin):
        with pytest.raises(Refused, match=r"60\.00 GBP|only they"):
            channels.move_channel(channel, "start", confirmed=confirmed, actor=actor)
    fake.studies[channel.remote_id]["reward"] = 300  # edited on Prolific's own site
    channel = move(channel, "start", confirmed=Decimal(60))
    assert (channel.state, channel.cost, "Confirm its new cost" in channel.refusal) == (
        "draft",
        120,
        True,
    )
    assert not fake.count("POST .*transition/")
    assert move(channel, "start", confirmed=Decimal(120)).state == "live"


def test_pausing_resuming_and_stopping_reach_prolific_as_does_the_studys_own_state(fake, live):
    remote, owner = fake.studies[live.remote_id], live.study.owner
    assert [(move(live, how).state, remote["status"]) for how in ("pause", "start")] == [
        ("paused", "PAUSED"),
        ("live", "ACTIVE"),
    ]
    studies.pause_study(live.study, actor=owner)
    assert synced(live).remote_status == "PAUSED"
    studies.open_study(live.study, actor=owner)
    assert synced(live).remote_status == "PAUSED"  # spending again takes a decision
    studies.close_study(live.study, actor=owner)
    stopped = synced(live)
    assert (stopped.state, remote["status"], stopped.due_at) == ("stopped", "COMPLETED", None)


@pytest.mark.parametrize("fault", ["slow", (502, "<html>Bad gateway</html>"), "lost"])
def test_a_retry_never_creates_a_second_study(fake, study, impatient, fault):
    fake.studies |= {str(n): {"id": str(n), "internal_name": "other"} for n in range(150)}
    fake.fail("POST studies/", fault)
    channel = synced(make(study))
    assert channel.problem
    channel = synced(synced(channel))
    assert (fake.count("POST studies/"), bool(channel.remote_id)) == (1, fault == "slow")
    Prolific.objects.update(create_sent_at=timezone.now() - timedelta(minutes=16))
    channel = synced(channel)
    assert (len(fake.studies), channel.remote_status, channel.problem) == (151, "UNPUBLISHED", "")


def test_429s_are_waited_out_and_a_slow_publish_is_not_repeated(fake, study, impatient):
    fake.fail("POST studies/", *[BUSY] * 7)
    channel = synced(make(study))
    assert "busy" in channel.problem
    channel = synced(channel)
    assert (len(fake.studies), channel.problem) == (1, "")
    fake.fail("POST .*transition/", "slow")
    assert move(channel, "start", confirmed=Decimal(60)).requested == "PUBLISH"
    channel = synced(channel)
    assert (channel.state, channel.requested, fake.count("POST .*transition/")) == ("live", "", 1)


@pytest.mark.parametrize(
    "body", [refusal(400, "No funds.")[1], {"detail": {"balance": ["No funds."]}}]
)
def test_a_refusal_in_the_background_reaches_the_researcher(fake, study, client, body):
    fake.fail("POST .*transition/", (400, body))
    channel = synced(move(synced(make(study)), "start", confirmed=Decimal(60)))
    assert (channel.state, fake.count("POST .*transition/")) == ("draft", 1)
    client.force_login(study.owner)
    assert "No funds." in client.get(channel.get_absolute_url()).text
    assert "needs a look" in client.get(study.get_absolute_url()).text


@pytest.mark.parametrize("status", ["UNPUBLISHED", "AWAITING REVIEW", "COMPLETED", "PUBLISHING"])
def test_a_stop_holds_if_the_study_starts_recruiting_afterwards(fake, live, status):
    remote = fake.studies[live.remote_id]
    remote["status"] = status
    stopped = move(live, "stop")
    assert (stopped.state == "stopped", bool(stopped.due_at)) == (status != "PUBLISHING", True)
    remote["status"] = "ACTIVE"
    assert (synced(live).state, remote["status"]) == ("stopped", "COMPLETED")


def test_dearer_screen_outs_need_confirming_again_however_many_runs_it_takes(fake, study):
    channel = synced(make(study, screen_out_reward="0.20"))
    channels.move_channel(channel, "start", confirmed=Decimal("68.57"), actor=study.owner)
    fake.studies[channel.remote_id]["completion_codes"][2]["actions"][0]["slots"] = 1000
    Prolific.objects.update(screen_out_slots=1000)  # as if a run had read that, and then died
    assert (synced(channel).state, fake.count("POST .*transition/")) == ("draft", 0)


def test_meeting_the_quota_pauses_prolific_and_a_deleted_draft_ends_the_channel(fake, live):
    work(joined(fake, fake.arrive()))
    studies.edit_study(live.study, answers_per_item=1, actor=live.study.owner)
    paused = synced(live)
    assert (paused.remote_status, "quota is met" in paused.refusal) == ("PAUSED", True)
    del fake.studies[(draft := synced(make(live.study))).remote_id]
    assert (synced(draft).state, synced(draft).due_at) == ("stopped", None)
    with pytest.raises(Refused, match="That takes the token"):
        prolific.save_token("", actor=live.study.owner)


def test_nulls_and_one_failing_approval_hold_nothing_else_up(fake, live):
    (stuck, first), (_, second) = submitted(fake, live), submitted(fake, live)
    unknown = fake.arrive()
    unknown["participant"] = None
    fake.fail(f"POST submissions/{stuck['id']}/transition/", (500, ""))
    paying.decide(live, [first.pk, second.pk], "approve", actor=live.study.owner)
    rows = work_of(synced(live))
    assert [(row.status, row.requested) for row in rows] == [
        ("accepted", ""),
        ("approved", ""),
        ("submitted", "approve"),
    ]
    with pytest.raises(Refused, match="still in progress"):
        paying.decide(live, [rows[0].id], "approve", actor=live.study.owner)
    fake.fail("GET submissions/", (200, {"results": [], "_links": {"next": None}}))
    assert synced(live).problem == ""


def test_the_token_is_checked_encrypted_and_never_shown(fake, live, client, caplog, settings):
    owner = live.study.owner
    client.force_login(owner)
    wrong = client.post("/prolific/", {"token": "another-secret-123"}).text
    assert ("HTTP 401" in wrong, "another-secret" in wrong) == (True, False)
    bearer = {"Authorization": f"Bearer {create_token('t', actor=owner)}"}
    fake.fail("GET studies/.*", (403, {"detail": f"{TOKEN} is suspended"}))
    assert "is suspended" in synced(live).problem
    seen = [client.get(page).text for page in ("/prolific/", live.get_absolute_url())]
    seen.append(client.get(f"/api/studies/{live.study_id}/channels", headers=bearer).text)
    rows = [*ProlificAccount.objects.all(), *Prolific.objects.all(), *Job.objects.all()]
    assert TOKEN not in "".join([*seen, caplog.text, serializers.serialize("json", rows)])
    settings.SECRET_KEY = "changed"
    assert "Enter it again" in synced(live).problem


def test_only_arrivals_that_prolific_confirms_get_in(fake, live, impatient):
    real, client = fake.arrive(), Client()
    forged = [real | {"participant": "someone"}, real | {"id": "0" * 24}, fake.arrive("RETURNED")]
    addresses = [*map(fake.address, forged), fake.studies[live.remote_id]["external_study_url"]]
    addresses.append(fake.address(fake.arrive(study="another") | {"study_id": live.remote_id}))
    for address in addresses:
        assert "You cannot start now" in client.post(address).text
    fake.fail("GET submissions/.*", "lost", "lost")
    assert "Reload in a moment" in client.post(fake.address(real)).text
    assert not Participant.objects.exists()
    assert "Where do you live" not in client.get(fake.address(real)).text
    person = work(joined(fake, real))
    assert Client().get(fake.address(real)).url == person.get_absolute_url()


def test_each_ending_has_its_own_code_and_none_comes_early(fake, live, client):
    def last_page(**how):
        return client.get(work(joined(fake, fake.arrive()), **how).get_absolute_url()).text

    pages = {
        "completed": last_page(wrong=[f"test{n}" for n in range(6)]),
        "failed_checks": last_page(wrong=["check0"]),
        "screened_out": last_page(wrong=["screening0"]),
        "declined": client.post(fake.address(fake.arrive()), {"decline": ""}).text,
        "unfinished": last_page(most=9),
    }
    for outcome, page in pages.items():
        shown = [name for name, code in live.codes.items() if f"complete?cc={code}" in page]
        assert shown == [outcome] * (outcome != "unfinished")


@pytest.mark.parametrize(("n", "pages"), [(0, 1), (21, 1), (100, 1), (101, 2), (200, 2)])
def test_every_submission_is_read_with_no_request_past_the_last_page(fake, live, n, pages):
    for _ in range(n):
        fake.arrive("RETURNED")
    fake.calls.clear()
    assert (synced(live).problem, live.assignments.count(), fake.count("GET submissions/")) == (
        "",
        n,
        pages,
    )


@pytest.mark.parametrize(("status", "state"), [("RETURNED", "returned"), ("TIMED-OUT", "dropped")])
def test_a_dropouts_place_is_released(fake, live, status, state):
    person = work(joined(fake, submission := fake.arrive()), most=4)
    submission["status"] = status
    synced(live)
    person.refresh_from_db()
    assert (person.state, person.holds_place) == (state, False)
    assert joined(fake, fake.arrive()).place == person.place


def test_every_status_that_disagrees_is_listed(fake, live):
    statuses = ["RESERVED", "ACTIVE", "AWAITING REVIEW", "APPROVED", "REJECTED", "RETURNED"]
    statuses += ["TIMED-OUT", "SCREENED OUT", "PARTIALLY APPROVED", "UNKNOWN", "NEW", "unlisted"]
    odd = {"PARTIALLY APPROVED", "UNKNOWN", "NEW", "unlisted"}
    claimed = {"AWAITING REVIEW", "APPROVED"}
    local = {
        "absent": (None, odd | claimed | {"SCREENED OUT"}),
        "working": ({"most": 3}, odd | claimed | {"SCREENED OUT"}),
        "screened out": ({"wrong": ["screening0"]}, odd | claimed),
        "finished": ({}, set(statuses) - claimed),
    }
    made = {(here, there): fake.arrive() for here in local for there in statuses}
    for (here, _), submission in made.items():
        if (how := local[here][0]) is not None:
            work(joined(fake, submission), **how)
    synced(live)
    Participant.objects.exclude(finished_at=None).update(
        finished_at=timezone.now() - timedelta(hours=1)
    )
    for (_, there), submission in made.items():
        submission |= {"status": there, "entered_code": live.codes["completed"]}
        if there == "unlisted":
            del fake.submissions[submission["id"]]
    listed = {row.worker for row in work_of(synced(live)) if row.problems}
    assert {case for case, s in made.items() if s["participant"] in listed} == {
        (here, there) for here, (_, expected) in local.items() for there in expected
    }


def test_a_wrong_code_is_listed_and_an_erasure_is_not(fake, live):
    (submission, _), (_, erased) = submitted(fake, live), submitted(fake, live)
    submission["entered_code"] = "NOCODE"
    annotators.erase(erased.participant, actor=live.study.owner)
    assert [len(row.problems) for row in work_of(synced(live))] == [0, 1]


def test_work_is_approved_only_on_prolifics_word(fake, live, impatient):
    (fine, first), (late, second), (slow, third) = (submitted(fake, live) for _ in range(3))
    early = work(joined(fake, still_active := fake.arrive())).assignment
    late["status"] = "TIMED-OUT"
    fake.fail(f"POST submissions/{fine['id']}/transition/", BUSY, BUSY)
    fake.fail(f"POST submissions/{slow['id']}/transition/", "slow")
    paying.decide(
        live, [a.pk for a in (first, second, third, early)], "approve", actor=live.study.owner
    )
    assert not Assignment.objects.filter(status="approved").exists()
    rows = work_of(synced(synced(live)))[::-1]
    assert [(row.status, row.requested) for row in rows] == [
        ("approved", ""),
        ("expired", ""),
        ("approved", ""),
        ("accepted", "approve"),
    ]
    assert rows[1].problems[0] == "Not approved. Prolific has it as TIMED-OUT."
    still_active["status"] = "AWAITING REVIEW"
    assert work_of(synced(live))[0].status == "approved"


def test_a_return_is_requested_once_even_if_the_reply_is_lost(fake, live, impatient):
    submission, assignment = submitted(fake, live)
    fake.fail("POST .*request-return/", "slow")
    paying.decide(live, [assignment.pk], "return", reason="Wrong device.", actor=live.study.owner)
    (row,) = work_of(synced(synced(live)))
    assert (submission["reasons"], fake.count("POST .*request-return/")) == (["Wrong device."], 1)
    assert (row.status, "may not have been sent" in row.problems[0]) == ("submitted", True)
    with pytest.raises(Refused, match="return is requested"):
        paying.decide(
            live, [row.id], "reject", reason="No.", ground="effort", actor=live.study.owner
        )


def test_bonuses_go_into_a_bulk_list_and_never_through_the_api(fake, live):
    (submission, assignment), owner = submitted(fake, live), live.study.owner
    for reference in "aab":
        paying.add_bonus(
            live,
            [assignment.pk],
            Decimal("0.75"),
            reason="Thanks.",
            reference=reference,
            actor=owner,
        )
    synced(live)
    assert (
        "".join(payout_file(paying.make_payout(live, actor=owner)))
        == f"{submission['participant']},1.50\n"
    )
    assert not fake.count(".*bonus.*")


def test_the_timer_queues_one_job_when_a_look_is_due(fake, live):
    channels.tend()
    assert not Job.objects.filter(state="queued").exists()
    Prolific.objects.update(due_at=timezone.now())
    channels.tend(), channels.tend()
    assert list(Job.objects.values_list("state", flat=True)) == ["queued"]


def test_only_researchers_with_a_token_can_set_it_up(fake, study, client):
    study.collaborators.add(other := User.objects.create_user("other", role="researcher"))
    with pytest.raises(Refused, match="token first"):
        channels.create_channel(study, "prolific", SETTINGS, actor=other)
