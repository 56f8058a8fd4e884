"""The chart's scheduled purge."""

from tests.chart.test_chart import SCHEDULE, helm_template, pods, render, settings


def test_retention_is_a_purge_by_an_admin_with_no_store_key_and_the_scorer_knows_what_schedules_use():
    rendered = pods(render({"retention": {"enabled": True, "olderThan": "30d"}, "schedules": [SCHEDULE]}))
    own = settings(rendered["retention"])
    assert rendered["retention"]["containers"][0]["args"] == ["purge", "--before=30d"]
    assert (own["PARSEFLEET_CALLER"], "PARSEFLEET_TOKEN" in own) == ("retention", True)
    assert "PARSEFLEET_S3_SECRET_KEY" not in own
    assert settings(rendered["scorer"])["PARSEFLEET_RETAIN"] == f"{SCHEDULE['name']} store://ours"


def test_retention_is_off_by_default_and_refuses_an_age_that_would_take_everything():
    assert ("CronJob", "retention") not in render({})
    assert "olderThan" in helm_template({"retention": {"enabled": True, "olderThan": "0d"}}).stderr
