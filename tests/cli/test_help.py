import pkgutil
import subprocess
import sys

from typer.testing import CliRunner

from parsefleet_cli import commands, reference
from parsefleet_cli.app import GROUPS, app
from tests.support.needs import ROOT


def test_the_reference_of_commands_is_current():
    assert (ROOT / "docs/reference/commands.md").read_text("utf-8") == reference.as_markdown(), "run `make docs`"


def test_help_lists_every_command_with_the_first_steps_on_top():
    modules = {module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__)}
    assert modules == {name.replace("-", "_") for names in GROUPS.values() for name in names}
    text = CliRunner().invoke(app, ["--help"]).output
    assert text.index("First steps:") < text.index("\n  demo ") < text.index("In a cluster:") < text.index("\n  serve ")


def test_help_imports_nothing_slow():
    script = "import sys, parsefleet_cli.main; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not imported & {"asyncio", "google.protobuf", "grpc", "pydantic", "rich", "yaml"}


def test_a_flag_that_does_not_apply_is_hidden_but_accepted():
    assert "--min-score" not in CliRunner().invoke(app, ["plan", "--help"]).output
    assert "--min-score" in CliRunner().invoke(app, ["run", "--help"]).output
    assert "--min-score" in str(CliRunner().invoke(app, ["plan", "--min-score", "2"]).exception)
