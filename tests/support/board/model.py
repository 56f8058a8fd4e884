"""A reader and a judge that cost next to no CPU. No figure from it is any model's.

Usage: python -m tests.support.board.model PORT SECONDS, where each reply takes that long. No two of its answers are
the same, which is the most work for a judge.
"""

import asyncio
import itertools
import json
import re
import sys

_numbers = itertools.count()


def _answer(body):
    asked = re.search(rb"Clause [\d.]+:", body[body.rfind(b"Question: ") :])
    start = body.find(asked[0]) if asked else 0
    clause = re.sub(r"[^\w~<>/ ]", "", body[start : start + 110].decode(errors="ignore"))
    return f"The clause reads: {clause} ({next(_numbers)})."


def _verdicts(request):
    items = json.loads(request["input"][1]["content"].rpartition("Answers:\n")[2])
    buckets = ("correct" if re.search("~~|<", item["answer"]) else "stale" for item in items)
    why = "It follows the wording that the clause has after the change."
    return json.dumps({"verdicts": [{"id": one["id"], "bucket": next(buckets), "why": why} for one in items]})


def _reply(path, body):
    text = _verdicts(json.loads(body)) if b"You grade answers" in body[:500] else _answer(body)
    sent, received = len(body) // 4 + 1, len(text) // 4
    about = {"id": "r", "created_at": 0, "created": 0, "model": "stand-in"}
    if path.endswith(b"/chat/completions"):
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        usage = {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received}
        return about | {"object": "chat.completion", "choices": [choice], "usage": usage}
    content = [{"type": "output_text", "text": text, "annotations": []}]
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}
    usage = {"input_tokens": sent, "output_tokens": received, "total_tokens": sent + received}
    return about | {"object": "response", "status": "completed", "output": [message], "usage": usage}


async def _serve(reader, writer, seconds):
    try:
        while True:
            head = await reader.readuntil(b"\r\n\r\n")
            length = re.search(rb"(?i)content-length: *(\d+)", head)
            body = await reader.readexactly(int(length[1]) if length else 0)
            content = json.dumps(_reply(head.split()[1], body)).encode()
            if seconds:
                await asyncio.sleep(seconds)
            writer.write(
                b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n" % len(content)
                + content
            )
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def _main(port, seconds):
    server = await asyncio.start_server(
        lambda *pair: _serve(*pair, seconds), "127.0.0.1", port, limit=2**20, backlog=512
    )
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_main(int(sys.argv[1]), float(sys.argv[2])))
