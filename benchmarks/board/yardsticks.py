"""The same calls through Inspect, or through the bare SDK: 100 KB prompts over 64 connections.

Usage: yardsticks.py inspect|openai CALLS FOLDER, where the folder holds a dataset of the board.
"""

import asyncio
import sys
from pathlib import Path

_CONNECTIONS = 64
_MODEL = "gpt-6-luna"


def through_inspect(prompts: list[str], folder: Path) -> None:
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import includes
    from inspect_ai.solver import generate

    task = Task([Sample(input=prompt, target="reads") for prompt in prompts], solver=generate(), scorer=includes())
    (log,) = eval(task, model=f"openai/{_MODEL}", max_connections=_CONNECTIONS, log_dir=str(folder), display="none")
    if log.status != "success" or log.results.completed_samples != len(prompts):
        sys.exit(f"Inspect did not finish: {log.error}")


async def through_openai(prompts: list[str]) -> None:
    import openai

    async def lane() -> None:
        while prompts:
            await client.responses.create(model=_MODEL, input=prompts.pop())

    async with openai.AsyncOpenAI(max_retries=0) as client:
        await asyncio.gather(*(lane() for _ in range(_CONNECTIONS)))


def main() -> None:
    kind, calls, folder = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])
    text = next(folder.glob("*/views/*.oracle.md")).read_text("utf-8")
    prompts = [f"{text}\n\nQuestion: What follows word {number}?" for number in range(calls)]
    if kind == "inspect":
        through_inspect(prompts, folder / "inspect")
    else:
        asyncio.run(through_openai(prompts))


if __name__ == "__main__":
    main()
