"""`forge --questions`: has a model word the questions of a dataset that was just forged, under a cap."""

import asyncio
import contextlib
import json
import math
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from parsefleet import settings
from parsefleet.datasets import open_dataset
from parsefleet.datasets.destinations import read_destinations
from parsefleet.errors import CapReachedError, InputError, ParsefleetError
from parsefleet.model.ledger import CappedCalls, Ledger
from parsefleet.model.models import Models, Role, worst_usd
from parsefleet.model.wire import Prompt, Shared
from parsefleet.money.cost import dollars, is_free, usage_usd
from parsefleet.money.teams import CEILING, TEAMS, read_limits
from parsefleet.progress import Progress, Silent
from parsefleet.store.folder import FolderStore
from parsefleet.text.phrases import count, listed
from parsefleet.text.quoted_questions import LITERAL_READER
from parsefleet.v1.catalog_pb2 import Model
from parsefleet.v1.records_pb2 import Usage
from parsefleet_api.runs import same_kind
from parsefleet_jobs.driver.budget import settle_seconds
from parsefleet_jobs.planning.spec import Spec
from parsefleet_reader.model_reader import reader_prompt
from parsefleet_reader.service import ROLE as READER
from parsefleet_suites.redline.dataset import FORGE_LOG_PATH, ROWS_PATH, QuestionRow, view_path
from parsefleet_suites.redline.forge.wording import HOW_TO_ANSWER, MAX_QUESTION_CHARS, Callers, Contract, Outcome

LEDGER_PATH = ".model-calls.jsonl"
"""Hidden, so that it stays when forge replaces the dataset."""

_ROLE = Role("model", READER.stage, None, "", {}, READER.default_output_tokens, service=READER.name)
_CONTRACTS_AT_ONCE = 8
_BYTES_PER_TOKEN, _REPLY_TOKENS = 4, 200

_Ask = Callable[[Model, Prompt], Awaitable[str | None]]
_Results = dict[str, tuple[Outcome, QuestionRow]]


@dataclass(frozen=True)
class WordingLog:
    """What forge.json holds under `wording`."""

    model: str
    reader: str
    host: str
    outcomes: dict[str, int]
    rule_made: dict[str, str]
    """The id of each question that was not reworded, with the reason."""
    spent_usd: float
    assumed_usd: float
    max_cost_usd: float | None
    approval_id: str | None


class Wording:
    """The wording of one dataset's questions. `spec` has the cap and its approval.

    Make it before forging: it refuses at once a model with no price, a host that is not allowed, and a cap that is not.
    """

    def __init__(self, model: str, reader: str | None, spec: Spec, out: Path, sources: Sequence[Path]) -> None:
        self._out, self._spec = out, spec
        self._models = Models(_ROLE)
        self._ledger: Ledger | None = None
        self._writer, self._reader = (self._resolve(name, [out, *sources]) for name in (model, reader or model))
        self._names = listed(list(dict.fromkeys([self._writer.name, self._reader.name])))
        self._is_paid = not (is_free(self._writer.price) and is_free(self._reader.price))
        if self._is_paid and spec.max_cost_usd is not None:
            _require_policy(spec.max_cost_usd, spec.approval_id)

    @contextlib.contextmanager
    def holding_ledger(self) -> Iterator[bool]:
        """Keeps a second command from replacing the dataset or buying the same calls. Forge and `run` within it.

        Yields whether the folder has a dataset whose wording was left unfinished, which forge may then replace.
        """
        try:
            if (self._out / LEDGER_PATH).is_file():
                self._open_ledger()
            yield self._was_left_unfinished()
        finally:
            if self._ledger:
                self._ledger.close()

    async def run(self, progress: Progress) -> tuple[WordingLog, ParsefleetError | None]:
        """Rewrites the dataset's questions. Returns what became of them, and why some are unfinished, if any are."""
        ledger = self._ledger or self._open_ledger()
        rows = [QuestionRow.model_validate_json(line) for line in (self._out / ROWS_PATH).read_bytes().splitlines()]

        async def stored(model: Model, prompt: Prompt) -> str | None:
            return ledger.reply_to(model, prompt)

        results = await self._word_all(rows, stored, Silent())
        log = self._save(rows, results, ledger)
        if not (left := [row for outcome, row in results.values() if outcome is Outcome.UNFINISHED]):
            return log, None
        progress.notice(self._forecast(left, ledger))
        calls = CappedCalls(self._models, ledger, self._spec.max_cost_usd or 0)
        try:
            if obstacle := await self._obstacle():
                return log, with_advice(InputError(obstacle))
            results = await self._word_all(rows, calls.ask, progress)
        except asyncio.CancelledError:
            await calls.close(settle_seconds())
            self._save(rows, await self._word_all(rows, stored, Silent()), ledger)
            raise
        finally:
            await calls.close(settle_seconds())
            await self._models.close()
        log = self._save(rows, results, ledger)
        return log, with_advice(calls.problem) if calls.problem and log.outcomes[Outcome.UNFINISHED] else None

    def _resolve(self, name: str, places: Sequence[Path]) -> Model:
        if name.strip() in ("", LITERAL_READER):
            raise InputError(f"Only a model can word a question, or answer it then, and {name!r} is none. Name one.")
        model = self._models.describe(name.strip())
        for folder in dict.fromkeys(place.parent if place.is_file() else place for place in places):
            allowed = read_destinations(open_dataset(str(folder))) if folder.is_dir() else None
            self._models.resolve(model.name, model.fingerprint, allowed)
        return model

    def _open_ledger(self) -> Ledger:
        try:
            self._ledger = Ledger(self._out / LEDGER_PATH)
        except OSError as error:
            raise InputError(f"{error.filename} cannot be used: {error.strerror}. Check its permissions.") from error
        return self._ledger

    def _was_left_unfinished(self) -> bool:
        try:
            return bool(
                json.loads((self._out / FORGE_LOG_PATH).read_bytes())["wording"]["outcomes"][Outcome.UNFINISHED]
            )
        except (OSError, ValueError, LookupError, TypeError):  # Forge itself says what is wrong with the folder.
            return False

    async def _obstacle(self) -> str:
        if self._is_paid and self._spec.max_cost_usd is None:
            return f"Calls to {self._names} cost money. Give --max-cost-usd: the most to spend on this dataset."
        return await self._models.why_unavailable(self._writer)

    def _contracts(self, rows: Sequence[QuestionRow]) -> Iterator[tuple[Contract, list[QuestionRow]]]:
        by_document = defaultdict(list)
        for row in rows:
            by_document[row.documents[-1]].append(row)
        for document, own in by_document.items():
            yield Contract((self._out / view_path(document, "oracle")).read_text("utf-8")), own

    async def _word_all(self, rows: Sequence[QuestionRow], ask: _Ask, progress: Progress) -> _Results:
        """Takes several contracts at once, and each one's questions in turn, so that they find it cached."""
        callers = Callers(
            write=lambda prompt: ask(self._writer, prompt),
            read=lambda text, question: ask(self._reader, _reading_prompt(text, question)),
        )
        results: _Results = {}
        contracts, unfinished = self._contracts(rows), 0

        async def work() -> None:
            nonlocal unfinished
            for contract, own in contracts:
                for row in own:
                    results[row.id] = await contract.word(row, self._writer.name, callers)
                    unfinished += results[row.id][0] is Outcome.UNFINISHED
                    progress.update("word", len(results) - unfinished, len(rows), unfinished)

        await asyncio.gather(*(work() for _ in range(_CONTRACTS_AT_ONCE)))
        return results

    def _forecast(self, left: Sequence[QuestionRow], ledger: Ledger) -> str:
        """Says what is about to be bought, and where it goes."""
        longest = "?" * MAX_QUESTION_CHARS + HOW_TO_ANSWER
        expected, worst, contracts = [], [], 0
        for contract, own in self._contracts(left):
            contracts += 1
            reading = (self._reader, _reading_prompt(contract.true_text, longest))  # The old text is about as long.
            for writing in filter(None, map(contract.writing_prompt, own)):
                for model, prompt in ((self._writer, writing), reading, reading):
                    reply_tokens = min(_REPLY_TOKENS, model.max_output_tokens)
                    usage = Usage(input_tokens=prompt.size_bytes // _BYTES_PER_TOKEN, output_tokens=reply_tokens)
                    expected.append(usage_usd(model.price, usage))
                    worst.append(worst_usd(model, prompt))
        earlier = f" The cap also covers {dollars(ledger.spent_usd)} of earlier calls." if ledger.spent_usd else ""
        return (
            f"To word {count(len(left), 'question')}, the whole text of {count(contracts, 'contract')} would go to "
            f"{self._names} at {self._writer.host}, in up to {count(len(worst), 'call')}. That is expected to cost "
            f"{dollars(math.fsum(expected))}, and {dollars(math.fsum(worst))} at worst.{earlier}"
        )

    def _save(self, rows: Sequence[QuestionRow], results: _Results, ledger: Ledger) -> WordingLog:
        """Writes the questions, and then the log that says whether they are finished."""
        outcomes = {row.id: results[row.id][0] for row in rows}
        counts = Counter(outcomes.values())
        log = WordingLog(
            model=self._writer.name,
            reader=self._reader.name,
            host=self._writer.host,
            outcomes={outcome.value: counts[outcome] for outcome in Outcome},
            rule_made={id_: outcome.value for id_, outcome in outcomes.items() if outcome is not Outcome.MODEL_WRITTEN},
            spent_usd=ledger.spent_usd,
            assumed_usd=ledger.assumed_usd,
            max_cost_usd=self._spec.max_cost_usd,
            approval_id=self._spec.approval_id,
        )
        folder = FolderStore(self._out)  # Its writes are atomic.
        folder.put(ROWS_PATH, "".join(f"{results[row.id][1].model_dump_json()}\n" for row in rows).encode())
        forged = json.loads(folder.get(FORGE_LOG_PATH)) | {"wording": asdict(log)}
        folder.put(FORGE_LOG_PATH, f"{json.dumps(forged, indent=2)}\n".encode())
        return log


def with_advice(problem: ParsefleetError) -> ParsefleetError:
    """Adds how to go on to the reason why the wording is unfinished."""
    how = "again with a higher --max-cost-usd" if isinstance(problem, CapReachedError) else "again"
    return same_kind(
        problem,
        f"{problem}\nThe dataset can be used, and its unfinished questions are rule-made. "
        f"To word them, give the command {how}. No reply is bought twice.",
    )


def _reading_prompt(text: Shared | str, question: str) -> Prompt:
    """The prompt that a run's reader gets. A text that is read once is not cached, since that costs extra."""
    if isinstance(text, Shared):
        return reader_prompt(text, question)
    prompt = reader_prompt(Shared("", ""), question)
    return replace(prompt, shared=None, own=text + prompt.own)


def _require_policy(cap_usd: float, approval_id: str | None) -> None:
    """Applies the operator's limits on spending."""
    threshold = settings.usd("PARSEFLEET_APPROVAL_OVER_USD")
    if threshold is not None and cap_usd > threshold and not approval_id:
        raise InputError(f"A cap over {dollars(threshold)} needs an approval. Give --approval-id, or a lower cap.")
    month = read_limits()
    if month.ceiling_usd is not None or month.has_budgets:
        setting = TEAMS if month.ceiling_usd is None else CEILING
        raise InputError(
            f"{setting} counts only a store's runs, so it could not hold for these calls. "
            "Use a model whose price is 0, or have the operator unset it for this command."
        )
