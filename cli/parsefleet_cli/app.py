"""The list of commands, in the groups that `--help` shows. Scripts depend on these names."""

import importlib
import keyword
from typing import Annotated, Any

import typer
from typer import Option
from typer.core import TyperGroup

import parsefleet

# Each name is a module of `commands`, which has a function of that name, or an `app` of subcommands.
GROUPS = {
    "First steps": ["demo", "rank", "review", "report", "ui"],
    "With Word redlines, labels or a public benchmark": ["forge", "plan", "run"],
    "Documents and parsers": ["arms", "suites", "validate", "parse", "score", "export"],
    "Decide, and catch regressions": ["compare", "gate", "baseline", "audit"],
    "Share results": ["publish", "verify", "import"],
    "Manage runs": ["runs", "watch", "cancel", "spend", "purge", "audit-log"],
    "In a cluster": ["submit", "whoami", "dataset", "serve"],
}
_NAME_WIDTH = max(len(name) for names in GROUPS.values() for name in names)


class _GroupedHelp(TyperGroup):
    """Lists the commands under their groups' titles, each with the first sentence of its help."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in GROUPS.items():
            rows = [(name.ljust(_NAME_WIDTH), self.commands[name].get_short_help_str(120)) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)


app = typer.Typer(
    cls=_GroupedHelp, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"parsefleet {parsefleet.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Ranks document parsers by accuracy, time and cost.

    Try `parsefleet demo`. Then start from what you have:

    \b
      A folder of documents, no labels   rank FOLDER, then review RUN
      Word files with tracked changes    forge FOLDER, then run
      Documents, a schema and answers    run --suite extraction
      A public benchmark                 run SPEC.yaml

    An arm is a system under test, and a board is a run's ranking of its arms.
    """


def _add_command(name: str) -> None:
    identifier = f"{name}_" if keyword.iskeyword(name) else name.replace("-", "_")
    module = importlib.import_module(f"parsefleet_cli.commands.{identifier}")
    if hasattr(module, "app"):
        app.add_typer(module.app, name=name)
    else:
        # `score --outputs A=a B=b` takes several values after one flag.
        app.command(name, context_settings={"allow_extra_args": name == "score"})(getattr(module, identifier))


for _names in GROUPS.values():
    for _name in _names:
        _add_command(_name)
