import json
import random
import re
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.utils import timezone

from annotations.actions import (
    Refused,
    accounts,
    annotating,
    annotators,
    channels,
    leaving,
    paying,
    studies,
)
from annotations.actions.entering import NoEntry
from annotations.actions.recruiting import board as boards
from annotations.analysis.pay import earnings, pace, payout_file
from annotations.analysis.tally import Tally
from annotations.models import Assignment, LedgerEntry, Participant, User
from annotations.models.pay import ledger, total
from scales.actions import systems
from tests.support import accept, at_once, file, on_the_board, predictions, small_study, work

PASSWORD = "plum-orchard-7"
SIGN_UP = {
    "username": "wren",
    "password1": PASSWORD,
    "password2": PASSWORD,
    "country": "GB",
    "pay_to": "w@example.org",
}


def worker(name=None, **more):
    name = name or f"w{User.objects.count()}"
    return User.objects.create_user(name, **{"country": "GB", "is_invited": False} | more)


@pytest.fixture
def board(researcher):
    return on_the_board(small_study(researcher, screening=2), screen_out_reward="0.10")


def done(board, who=None, **how):
    return Assignment.objects.get(participant=work(accept(board, who or worker()), **how))


def decide(assignment, decision, **more):
    paying.decide(
        assignment.channel, [assignment.pk], decision, **more, actor=assignment.channel.study.owner
    )
    assignment.refresh_from_db()


def test_signing_up_is_open_only_while_there_is_work(client, researcher):
    assert "only while" in client.post("/sign-up/", SIGN_UP).text
    assert not User.objects.filter(username="wren").exists()
    on_the_board(small_study(researcher))
    assert "1.10 USD" in client.post("/sign-up/", SIGN_UP, follow=True).text
    client.post("/board/work/", {"country": "US", "pay_to": "new"})
    assert User.objects.values_list("country", "pay_to").get(username="wren") == ("GB", "new")


def test_a_self_made_account_gets_no_tries_at_a_hidden_key_and_no_promotion(client, hidden):
    client.force_login(anyone := worker())
    with pytest.raises(PermissionDenied):
        systems.submit(
            hidden, file(predictions(hidden.load()).to_csv()), systems.Tags(), actor=anyone
        )
    assert client.get("/tokens/").status_code == 403
    with pytest.raises(Refused, match="Anyone could have"):
        accounts.ensure_account(anyone.username, "admin")


def test_a_preview_reserves_nothing_and_shows_no_screening_item(client, board):
    assert client.get(board.get_entry_url()).url.startswith("/sign-in/")
    client.force_login(worker())
    page = client.get(board.get_entry_url()).text
    assert ("It pays 1.10 USD" in page, "Text t0." in page, "Text s" in page) == (True, True, False)
    assert Participant.objects.count() == Assignment.objects.count() == 0


@pytest.mark.parametrize(
    ("approved", "rejected", "newcomers", "admitted"),
    [
        *[
            (97, 3, False, True),
            (96, 3, True, False),
            (10, 1, True, True),
            (10, 1, False, False),
            (10, 0, False, True),
        ],
        *[(9, 0, False, False), (0, 0, True, True), (2, 1, True, True), (9, 2, True, False)],
    ],
)
def test_the_approval_rule(board, approved, rejected, newcomers, admitted):
    board.admits_newcomers = newcomers
    assert boards.Record(approved, rejected).meets(board) == admitted


def test_only_those_who_qualify_see_or_enter_a_study(client, researcher):
    test, earlier = (
        on_the_board(small_study(researcher, screening=2)),
        on_the_board(small_study(researcher)),
    )
    rules = {"countries": ["GB"], "only_after": [test.study_id], "not_after": [earlier.study_id]}
    board = on_the_board(
        small_study(researcher, title="Wanted", **rules), min_approved=1, admits_newcomers=False
    )
    people = {
        name: worker(name) for name in ("fit", "blocked", "repeat", "failed", "untested", "new")
    }
    people["abroad"] = worker("abroad", country="FR")
    for name in ("fit", "blocked", "repeat", "abroad"):
        decide(done(test, people[name]), "approve")
    (
        done(test, people["new"]),
        done(test, people["failed"], wrong=["screening0"]),
        accept(earlier, people["repeat"]),
    )
    paying.set_blocked(test.study, ["Blocked"], blocked=True, actor=researcher)
    for name, person in people.items():
        client.force_login(person)
        assert ("Wanted" in client.get("/board/").text) == (name == "fit")
        assert (client.post(board.get_entry_url()).status_code == 302) == (name == "fit")
    researcher.country = "GB"
    with pytest.raises(NoEntry, match="You manage"):
        accept(earlier, researcher)


def test_finishing_twice_is_one_submission_and_approving_twice_one_payment(board):
    assignment = done(board)
    seat = annotating.find_seat(assignment.participant.token)
    assert not annotating.answer(seat, seat.position - 1, "yes")
    assert (assignment.status, earnings(assignment.worker)["USD"].pending) == (
        "submitted",
        Decimal("1.10"),
    )
    decide(assignment, "approve"), decide(assignment, "approve")
    assert [entry.amount for entry in ledger(board)] == [Decimal("1.10")]
    with pytest.raises(Refused, match="it is approved"):
        decide(assignment, "reject", reason="Oops.", ground="effort")


def test_pay_and_data_are_separate_and_accuracy_rejects_nobody(board):
    weak, careless = (
        done(board, wrong=[f"test{n}" for n in range(6)]),
        done(board, wrong=["check0"]),
    )
    for ground, message in ("", "Low accuracy is none"), ("checks", "did not fail"):
        with pytest.raises(Refused, match=message):
            decide(weak, "reject", reason="Mostly wrong.", ground=ground)
    annotators.decide(
        board.study, [weak.participant_id], include=False, reason="r", actor=board.study.owner
    )
    Assignment.objects.update(approve_at=timezone.now())
    rejected = done(board)
    decide(rejected, "reject", reason="You used a model.", ground="rules")
    waiting = done(board)
    channels.tend(), channels.tend()
    statuses = dict(Assignment.objects.values_list("pk", "status"))
    assert [statuses[a.pk] for a in (weak, careless, rejected, waiting)] == [
        "approved",
        "approved",
        "rejected",
        "submitted",
    ]
    assert set(Tally(board.study).counted_people.index) == {
        rejected.participant_id,
        waiting.participant_id,
    }
    assert boards.Record.of(rejected.worker) == (0, 1)
    decide(rejected, "approve")
    assert (boards.Record.of(rejected.worker), total(ledger(board))) == ((1, 0), Decimal("3.30"))


def test_screening_out_is_paid_once_and_harms_no_record(board):
    assignment = done(board, wrong=["screening0"])
    assert (assignment.status, total(ledger(board))) == ("screened_out", Decimal("0.10"))
    assert boards.Record.of(assignment.worker) == (0, 0)


@pytest.mark.parametrize("way", ["returned", "expired"])
def test_returning_or_abandoning_frees_the_place_and_the_budget(client, researcher, way):
    board = on_the_board(small_study(researcher, answers_per_item=1), budget="1.10")
    assignment, second = done(board, most=2), worker()
    leaving.withdraw(assignment.participant)
    assert not boards.is_open_to(board, second)
    if way == "returned":
        client.force_login(assignment.worker)
        client.post(f"/board/work/{assignment.pk}/return/")
    else:
        Participant.objects.update(seen_at=timezone.now() - timedelta(hours=3))
        channels.tend()
    leaving.undo_withdrawal(assignment.participant)
    assignment.refresh_from_db()
    assert (assignment.status, annotating.find_seat(assignment.participant.token).can_answer) == (
        way,
        False,
    )
    assert list(Tally(board.study).counted_people.index) == []
    assert done(board, second).status == "submitted"


def test_closing_submits_work_under_way_and_leaves_its_answers_counted(board):
    begun, idle = done(board, most=5), done(board, most=0)
    studies.close_study(board.study, actor=board.study.owner)
    Participant.objects.update(seen_at=timezone.now() - timedelta(hours=3))
    channels.tend()
    assert dict(Assignment.objects.values_list("pk", "status")) == {
        begun.pk: "submitted",
        idle.pk: "expired",
    }
    assert begun.participant_id in Tally(board.study).counted_people.index


def test_terms_that_change_during_a_preview_are_shown_again(client, board):
    client.force_login(worker())
    seal = re.search(r'name="terms" value="(\w+)"', client.get(board.get_entry_url()).text)[1]
    channels.edit_channel(board, {"reward": Decimal("0.50")}, actor=board.study.owner)
    page = client.post(board.get_entry_url(), {"terms": seal}).text
    assert ("just changed" in page, "It pays 0.50" in page, Assignment.objects.count()) == (
        True,
        True,
        0,
    )


def test_an_erasure_gives_no_second_turn(board):
    annotators.erase((first := done(board)).participant, actor=board.study.owner)
    with pytest.raises(NoEntry, match="already taken"):
        accept(on_the_board(board.study), first.worker)


def test_accepted_work_keeps_its_terms_and_the_budget_cannot_fall_below_it(board):
    person, owner = accept(board, worker()), board.study.owner
    channels.edit_channel(board, {"reward": Decimal("0.50"), "approve_after_days": 30}, actor=owner)
    with pytest.raises(Refused, match=r"1\.10 USD is already"):
        channels.edit_channel(board, {"budget": Decimal(1)}, actor=owner)
    channels.move_channel(board, "stop", actor=owner)
    assignment = Assignment.objects.get(participant=work(person))
    assert (assignment.reward, (assignment.approve_at - timezone.now()).days) == (
        Decimal("1.10"),
        2,
    )
    with pytest.raises(NoEntry):
        accept(board, worker())


@pytest.mark.django_db(transaction=True)
def test_a_rush_cannot_overspend_or_pay_twice(researcher):
    board = on_the_board(small_study(researcher), budget="3.30")
    waiting = [worker() for _ in range(6)]

    def try_to_accept():
        with suppress(NoEntry):
            return accept(board, waiting.pop())

    people = [work(person) for person in at_once(try_to_accept) if person]
    ids = [person.assignment.pk for person in people]
    at_once(lambda: paying.decide(board, ids, "approve", actor=researcher))
    assert (len(people), total(ledger(board))) == (3, Decimal("3.30"))


@pytest.mark.parametrize("seed", range(3))
def test_whatever_happens_the_books_balance_to_the_cent(researcher, seed):
    rng, owed, paid = random.Random(seed), Decimal(0), Decimal(0)
    board = on_the_board(small_study(researcher, tests=1, checks=1), reward="0.10", budget="2.05")
    made = [done(board)]
    for step in range(60):
        one, amount = rng.choice(made), Decimal(rng.randint(1, 19)) / 100
        with suppress(Refused):
            match rng.choice(["accept", "approve", "reject", "bonus", "payout"]):
                case "accept":
                    made.append(done(board))
                case "bonus":
                    paying.add_bonus(
                        board, [one.pk], amount, reason="r", reference=str(step), actor=researcher
                    )
                    owed += amount
                case "payout":
                    lines = "".join(
                        payout_file(paying.make_payout(board, actor=researcher))
                    ).splitlines()
                    paid += sum(Decimal(line.split(",")[2]) for line in lines[1:])
                case decision:
                    decide(one, decision, reason="r", ground="effort")
        assert boards.committed(board) <= board.budget
    owed += Decimal("0.10") * board.assignments.filter(status="approved").count()
    assert total(ledger(board)) == owed >= paid == total(board.payouts.all()) > 0
    assert sum(earnings(each.worker)["USD"].in_payouts for each in made) == paid


def test_the_ledger_is_append_only_and_outlives_an_erasure(board):
    decide(assignment := done(board), "approve")
    entry = LedgerEntry.objects.get()
    for change in (
        entry.delete,
        LedgerEntry.objects.all().delete,
        lambda: assignment.entries.update(amount=9),
    ):
        with pytest.raises(TypeError, match="append-only"):
            change()
    with pytest.raises(IntegrityError), transaction.atomic():
        entry.save()
    annotators.erase(assignment.participant, actor=board.study.owner)
    assert earnings(assignment.worker)["USD"].earned == Decimal("1.10")


@pytest.mark.parametrize("amount", ["0", "-1", "0.001", "1e9", "NaN", "99"])
def test_a_bonus_that_is_impossible_or_over_budget_adds_nothing(board, amount):
    with pytest.raises(Refused, match=r"A bonus is|budget has 98\.90"):
        paying.add_bonus(
            board,
            [done(board).pk],
            Decimal(amount),
            reason="r",
            reference="a",
            actor=board.study.owner,
        )
    assert not LedgerEntry.objects.exists()


def test_a_bulk_decision_is_all_or_nothing_and_a_payout_file_is_inert(client, board):
    first, unfinished = done(board, worker(pay_to="=cmd()")), done(board, most=1)
    client.force_login(board.study.owner)
    at = board.get_absolute_url()
    sent = {"decision": "approve", "assignment": [first.pk, unfinished.pk]}
    assert "it is in progress" in client.post(f"{at}decide/", sent, follow=True).text
    assert not LedgerEntry.objects.exists()
    client.post(f"{at}decide/", sent | {"assignment": first.pk})
    client.post(f"{at}payouts/"), client.post(f"{at}payouts/")
    User.objects.update(pay_to="moved")
    address = f"{at}payouts/{board.payouts.get().pk}/"
    assert json.loads(client.get(f"{address}?format=jsonl").text)["pay_to"] == "=cmd()"
    lines = client.get(address).text.splitlines()
    assert lines == ["account,pay_to,amount,currency", f"{first.worker},'=cmd(),1.10,USD"]


def test_the_hourly_rate_comes_from_the_median_time(board):
    assert (pace(board).hourly, pace(board).finishers) == (Decimal("6.60"), 0)
    for minutes in (4, 6, 90):
        person = done(board).participant
        Participant.objects.filter(pk=person.pk).update(
            created_at=person.finished_at - timedelta(minutes=minutes)
        )
    assert (pace(board).minutes, pace(board).hourly) == (6, Decimal("11.00"))


def test_the_api_runs_a_board(client, researcher):
    study = small_study(researcher, opened=False)
    headers = {"Authorization": f"Bearer {accounts.create_token('t', actor=researcher)}"}

    def call(path, status=200, method="post", **sent):
        reply = getattr(client, method)(
            f"/api/studies/{study.pk}/channels{path}",
            sent,
            content_type="application/json",
            headers=headers,
        )
        assert reply.status_code == status, reply.text
        return reply.json()

    (
        call("", 400, board={"reward": "1.234", "budget": 5}),
        call("", 422, board={"rewrd": 1}),
        call("", 400),
    )
    at = f"/{call('', 201, board={'reward': 0.1, 'budget': '5'})['id']}"
    assert "Open the study" in call(f"{at}/move", 400, move="start")["detail"]
    studies.open_study(study, actor=researcher)
    call(f"{at}/move", move="start"), call(at, method="patch", board={"budget": 6})
    done(study.channels.get().specific)
    (row,) = call(f"{at}/assignments", method="get")
    call(f"{at}/decide", assignments=[row["id"]], decision="approve")
    call(f"{at}/bonus", assignments=[row["id"]], amount=0.2, reason="Thanks", reference="x")
    assert (call(f"{at}/payouts", 201)["amount"], call(at, method="get")["budget_left"]) == (
        "0.30",
        "5.70",
    )
