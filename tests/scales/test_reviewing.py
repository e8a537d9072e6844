import base64
import re
from xml.etree import ElementTree

import pytest
from django.core.exceptions import PermissionDenied

import scalewright
from annotations.actions.responses import upload_responses
from annotations.models import Report
from annotations.models.items import current_key
from scales.actions.builds import rebuild
from scales.actions.reviewing import Decision, decline, overrule
from scales.models import Build
from scalewright import InputError, Policy
from scalewright.report.builds import BuildReport
from tests.support import at_once, carried_out, file, labelled_crowd, publish

ANSWERS, KEY = labelled_crowd(300)


def decide(build, actor, *decisions):
    made = [Decision(item, action, "My reason", *label) for item, action, *label in decisions]
    return carried_out(overrule(build, made, actor=actor))


def add_people(study, actor, answers=ANSWERS):
    upload_responses(study, file(answers.rename(index="new-{}".format).to_csv()), actor=actor)


def test_an_overrule_builds_again_from_the_same_answers_and_leaves_the_old_build(build, admin):
    add_people(build.study, admin)
    new = decide(build, admin, ("q0", "remove"))
    assert (new.parent, new.n_respondents, new.outcome.fates["q0"].status) == (
        build,
        300,
        "removed",
    )
    assert Build.objects.get(pk=build.pk).result == build.result
    entry = build.study.history.first()
    assert (entry.actor, entry.text) == (admin, f"removed 'q0' for build {new.pk}: My reason")


def test_decisions_add_up_and_can_be_undone(build, admin, finish):
    strict = finish(build.study, exclude=["q1"], policy=Policy(min_slope=1.25, min_items=4))
    flat = strict.outcome.removed.query("reason == 'discrimination'").index[0]
    second = decide(decide(strict, admin, (flat, "keep")), admin, ("q1", "keep"), ("q2", "remove"))
    assert [second.outcome.fates[i].status for i in (flat, "q1", "q2")] == [
        "kept",
        "kept",
        "removed",
    ]
    third = decide(second, admin, (flat, "reset"))
    assert third.outcome.fates[flat].status == "removed"
    assert [overrule.item for overrule in third.overrules] == ["q1", "q2"]


def test_a_corrected_gold_label_regrades_the_snapshot_and_goes_into_the_key(build, admin):
    build.study.participants.all().delete()
    new = decide(build, admin, ("q0", "relabel", "N"))
    expected = scalewright.build(ANSWERS, key=KEY | {"q0": "neutral"}, by="label")
    assert new.outcome.fates["q0"].record.a == pytest.approx(
        expected.fates["q0"].record.a, abs=1e-4
    )
    assert current_key(build.study).gold["q0"] == new.overrules[0].label == "neutral"
    assert build.corrected_key().gold["q0"] == "contradiction"
    undone = decide(new, admin, ("q0", "relabel", "contradiction"))
    assert (undone.overrules, undone.result) == ([], build.result)


def test_labels_and_graded_answers_together_regrade_only_where_they_can(build, admin, finish):
    add_people(build.study, admin, (list(KEY.values()) == ANSWERS).astype(int).drop(columns="q0"))
    mixed = finish(build.study)
    share = (
        decide(mixed, admin, ("q0", "relabel", "neutral")).outcome.fates["q0"].record.share_right
    )
    assert share == pytest.approx((ANSWERS["q0"] == "neutral").mean())
    with pytest.raises(InputError, match="only right and wrong for 'q1'"):
        decide(mixed, admin, ("q1", "relabel", "neutral"))


@pytest.mark.parametrize(
    ("decision", "message"),
    [
        (Decision("typo", "keep", "Why"), "no item 'typo'"),
        (Decision("q1", "reset", "Why"), "nothing to undo"),
        (Decision("q1", "keep", " "), "Give a reason"),
        (Decision("q1", "relabel", "Why"), "Give a new gold label"),
        (Decision("q1", "relabel", "Why", "maybe"), "'maybe' is not one of"),
        (Decision("q1", "relabel", "Why", "entailment"), "already the gold label"),
    ],
)
def test_a_bad_decision_changes_nothing(build, admin, decision, message):
    with pytest.raises(InputError, match=message):
        overrule(build, [Decision("q0", "relabel", "Why", "neutral"), decision], actor=admin)
    assert (Build.objects.count(), current_key(build.study).gold["q0"]) == (1, "contradiction")


def test_only_an_admin_overrules_or_declines(client, build, researcher):
    client.force_login(researcher)
    page = f"{build.get_absolute_url()}item/?id=q0"
    assert "Overrule" not in client.get(page).text
    assert client.post(page, {"action": "remove", "reason": "Mine"}).status_code == 403
    with pytest.raises(PermissionDenied):
        decline(build, "No", actor=researcher)


@pytest.mark.django_db(transaction=True)
def test_a_double_click_overrules_once(build, admin):
    decisions = [Decision("q0", "relabel", "Why", "neutral")]
    assert len(set(at_once(lambda: overrule(build, decisions, actor=admin)))) == 1
    assert build.study.history.filter(verb__in=["item.relabel", "key.corrected"]).count() == 2


def test_building_again_gives_the_same_scale(client, build, researcher):
    add_people(build.study, researcher)
    client.force_login(researcher)
    client.post(f"{build.get_absolute_url()}again/", {"by_label": "on"})
    again = carried_out(Build.objects.latest("pk"))
    assert (again.parent, again.result) == (build, build.result)
    assert again.software.startswith(f"scalewright {scalewright.__version__}, numpy ")
    assert "The two scales are the same" in client.get(f"{again.get_absolute_url()}compare/").text


def test_todays_answers_keep_the_admins_decisions(build, admin, researcher):
    decided = decide(build, admin, ("q3", "remove"), ("q0", "relabel", "neutral"))
    add_people(build.study, researcher)
    fresh = carried_out(rebuild(decided, fresh=True, actor=researcher))
    assert (fresh.n_respondents, fresh.overrules) == (600, decided.overrules)
    assert fresh.outcome.fates["q3"].removal.reason == "excluded"


def test_a_researcher_edits_the_thresholds_and_compares(client, build, researcher):
    client.force_login(researcher)
    form = f"{build.get_absolute_url()}again/"
    assert 'name="min_slope" value="0.715"' in client.get(form).text
    assert "less than or equal to 1" in client.post(form, {"alpha": 5}).text
    client.post(form, {"by_label": "on", "min_slope": 1.3, "min_items": 4})
    new = carried_out(Build.objects.latest("pk"))
    assert new.outcome.policy == Policy(min_slope=1.3, min_items=4)
    assert "min_slope 0.715 → 1.3" in client.get(f"{build.study.get_absolute_url()}history/").text
    html = client.get(f"{new.get_absolute_url()}compare/?with={build.pk}").text
    assert html.count("kept → removed (discrimination)") == len(new.outcome.removed) > 0
    assert "Lowest slope: 0.715 → 1.3" in html


def test_the_queue_holds_what_still_needs_an_admin(build, admin, finish):
    def waiting():
        return set(Build.objects.awaiting_review())

    unusable = carried_out(rebuild(build, by_label=False, actor=admin))
    assert waiting() == {build, unusable}
    decline(unusable, "Split it by label", actor=admin)
    new = decide(build, admin, ("q0", "remove"))
    assert waiting() == {new}
    publish(new, admin)
    assert waiting() == set()


def test_an_items_page_and_its_charts_keep_text_as_text(client, build, admin):
    item = build.study.items.get(name="q0")
    Report.objects.create(item=item, participant=build.study.annotators.first(), text="<b>Odd</b>")
    client.force_login(admin)
    html = client.get(f"{build.get_absolute_url()}item/?id=q0").text
    record = build.outcome.fates["q0"].record
    for part in (
        "Premise 0.",
        "&lt;b&gt;Odd",
        f"{record.a:.2f} ± {record.a_se:.2f}",
        "at least 0.715",
        "contradiction (gold)",
    ):
        assert part in html
    assert "1 report" in client.get(build.get_absolute_url()).text


def test_every_chart_downloads_as_svg_whatever_the_ids_hold():
    odd = '<i>&"\x01{}'.format
    key = {odd(item): gold for item, gold in KEY.items()}
    html = BuildReport(scalewright.build(ANSWERS.rename(columns=odd), key=key, by="label")).page()
    charts = re.findall(r'svg\+xml;base64,([^"]*)"', html)
    assert len(charts) == 2 + 3 * 3 + 36 * 2
    assert {ElementTree.fromstring(base64.b64decode(chart)).tag for chart in charts} == {
        "{http://www.w3.org/2000/svg}svg"
    }
    assert "<i>" not in html
