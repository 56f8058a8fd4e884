"""The review page, and the JSON that its script asks for and sends. assets/review/data.d.ts describes that."""

import base64
import functools
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from parsefleet.errors import InputError, NotFoundError, UnavailableError
from parsefleet.limits import MAX_NOTE_CHARACTERS
from parsefleet.logs import log_problem
from parsefleet.records.runs import UNLABELLED
from parsefleet.v1.review_pb2 import REPLY_NO, REPLY_UNSURE, REPLY_YES, Correction
from parsefleet.v1.run_pb2 import RUN_STATUS_PURGED, RUN_STATUS_RUNNING
from parsefleet.v1.scorer_pb2 import AnswerItemRequest
from parsefleet_web.pages.run import status_page
from parsefleet_web.rendering import message_page, page
from parsefleet_web.scorer import Scorer

_MAX_BODY_BYTES = 64_000
_MOST_ITEMS = 60
_REPLIES = {"yes": REPLY_YES, "no": REPLY_NO, "unsure": REPLY_UNSURE}
# What the page is sent is named here, so that a field which the scorer gains stays out.
_ITEM_FIELDS = ("id", "document", "page", "kind", "question", "text", "first", "second", "direction")
_STATUS_FIELDS = ("next_step", "progress", "answers", "headline", "detail", "command")
_NO_ROLE = "Your role may not see what is in the documents. Ask whoever runs this app for the role reviewer."

_Id = Annotated[str, Field(pattern=r"^[0-9a-f]{1,64}$")]
_Words = Annotated[str, Field(max_length=MAX_NOTE_CHARACTERS)]


class _FromTab(BaseModel):
    """A request's body. It cannot say whose it is: that comes from the session."""

    model_config = ConfigDict(extra="forbid", strict=True)

    tab: _Id


class _Wanted(_FromTab):
    count: int = Field(ge=0, le=_MOST_ITEMS)
    """With 0, the tab gives up the items that it holds."""


class _Write(_FromTab):
    id: _Id
    verdict: Literal["yes", "no", "unsure"] | None
    """None takes the answer back."""
    note: _Words = ""
    text: _Words = ""
    first: _Words = ""
    second: _Words = ""
    leave_out: bool = False


_Body = TypeVar("_Body", bound=_FromTab)


async def review_page(request: Request) -> Response:
    """Serves the page, which has no item in it. Until the run has stopped, this is its status instead."""
    run = await Scorer(request).find_run(request.path_params["run_id"])
    if not run:
        return status_page(request, run)
    back = ("See the run", f"/runs/{run.run_id}/")
    if run.suite != UNLABELLED:
        text = "A review is for a folder without labels, as `parsefleet rank` takes."
        return message_page(request, 404, f"{run.run_id} needs no review", text, back)
    if not request.state.user.may_review:
        await Scorer(request).record_refusal(run.run_id, "review")
        return message_page(request, 403, "You may not review", _NO_ROLE, back)
    if run.state.status in (RUN_STATUS_RUNNING, RUN_STATUS_PURGED):
        return status_page(request, run)
    if len(run.arms) < 2:
        return message_page(request, 200, "There is nothing to review", "A second parser is needed.", back)
    return page(request, "review.html", {"run": run, "max_chars": MAX_NOTE_CHARACTERS})


def _for_reviewers(
    answer: Callable[[Request, Scorer, str], Awaitable[dict[str, Any]]],
) -> Callable[[Request], Awaitable[Response]]:
    """Makes a route of a function of the request, the scorer and the run's id. Its errors are JSON too."""

    @functools.wraps(answer)
    async def route(request: Request) -> Response:
        scorer = Scorer(request)
        if not request.state.user.may_review:
            await scorer.record_refusal(request.path_params["run_id"], "review")
            return JSONResponse({"error": _NO_ROLE}, 403)
        try:
            return JSONResponse(await answer(request, scorer, request.path_params["run_id"]))
        except HTTPException as error:
            return JSONResponse({"error": error.detail}, error.status_code)
        except NotFoundError as error:
            return JSONResponse({"error": scorer.explain(error, "It is gone, and may have been purged.")}, 404)
        except InputError as error:
            return JSONResponse({"error": scorer.explain(error, "The scorer refuses. An analyst is shown why.")}, 422)
        except UnavailableError as error:
            log_problem("scorer_unavailable", str(error))
            return JSONResponse({"error": "The scorer is not available."}, 503)

    return route


@_for_reviewers
async def status(request: Request, scorer: Scorer, run_id: str) -> dict[str, Any]:
    return {"status": await _status(scorer, run_id)}


@_for_reviewers
async def items(request: Request, scorer: Scorer, run_id: str) -> dict[str, Any]:
    """Gives a tab its next items, and the status. It is a POST, since others are then not given them."""
    wanted = await _body(request, _Wanted)
    found = await scorer.next_items(run_id, wanted.count, wanted.tab)
    return {"items": [_fields(item, _ITEM_FIELDS) for item in found], "status": await _status(scorer, run_id)}


@_for_reviewers
async def picture(request: Request, scorer: Scorer, run_id: str) -> dict[str, Any]:
    """Gives an item's crop or, with `?whole`, its page."""
    drawn = await scorer.draw_item(run_id, request.path_params["item_id"], "whole" in request.query_params)
    url = f"data:{drawn.media_type};base64,{base64.b64encode(drawn.content).decode()}"
    return {"url": url, "note": drawn.note, "spot": list(drawn.spot)}


@_for_reviewers
async def answers(request: Request, scorer: Scorer, run_id: str) -> dict[str, Any]:
    """Stores an answer, or takes one back. The same request twice does no harm."""
    write = await _body(request, _Write)
    if write.verdict is None:
        await scorer.undo_answer(run_id, write.id, write.tab)
        return {}
    correction = Correction(text=write.text, first=write.first, second=write.second)
    await scorer.answer_item(
        AnswerItemRequest(
            run_id=run_id,
            item_id=write.id,
            reply=_REPLIES[write.verdict],
            note=write.note,
            correction=correction if correction.ListFields() else None,
            leave_out=write.leave_out,
        )
    )
    return {}


async def _status(scorer: Scorer, run_id: str) -> dict[str, Any]:
    return _fields(await scorer.review_status(run_id), _STATUS_FIELDS)


def _fields(message: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(message, name) for name in names}


async def _body(request: Request, shape: type[_Body]) -> _Body:
    """Reads a request's JSON. No form of another site can send that type, even from a browser that names no origin."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "Send JSON, as application/json.")
    data = b""
    async for piece in request.stream():
        data += piece
        if len(data) > _MAX_BODY_BYTES:
            raise HTTPException(413, f"A request may have {_MAX_BODY_BYTES:,} bytes.")
    try:
        return shape.model_validate_json(data)
    except ValidationError as error:
        problem = error.errors()[0]
        raise HTTPException(400, f"{'.'.join(map(str, problem['loc'])) or 'The body'}: {problem['msg']}.") from None
