#!/usr/bin/env python3
"""A stand-in for a model, on loopback: model.py PORT FOLDER

It asks the agent's shell tool to run the command in FOLDER/command, appends the tool's result to
FOLDER/results, and ends the turn. NUL bytes divide that file into several commands, which it asks for
three at a time. FOLDER/requests gets all that it is sent. It opens no connection of its own.
"""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from uuid import uuid4

Json = dict[str, Any]

FAREWELL = "TURN-OVER"
AT_ONCE = 3
# Each agent's shell tool, and the argument that takes the command.
SHELL_TOOLS = {"exec_command": "cmd"} | dict.fromkeys(
    ["shell_command", "bash", "Bash", "run_shell_command"], "command"
)


@dataclass
class Call:
    tool: str
    arguments: str
    id: str


def objects(value: object) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
        yield from objects(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from objects(item)


def decide(request: Json, folder: Path) -> list[Call]:
    """The calls to ask for; none if all have been answered or there is no shell to ask."""
    answers = [
        part
        for part in objects([request.get("input"), request.get("messages"), request.get("contents")])
        if {str(part.get("role")), str(part.get("type")), *part}
        & {"tool", "tool_result", "function_call_output", "functionResponse"}
    ]
    shells = [name for tool in objects(request.get("tools")) if (name := str(tool.get("name"))) in SHELL_TOOLS]
    commands = (folder / "command").read_text().split("\0") if shells or answers else []
    if len(answers) >= len(commands):
        with (folder / "results").open("a") as results:
            for part in answers:
                print(part.get("output", part.get("content", part)), file=results)
    return [
        Call(name, json.dumps({SHELL_TOOLS[name]: command}), f"call_{number}")
        for name in shells[:1]
        for number, command in list(enumerate(commands))[len(answers) :][:AT_ONCE]
    ]


def openai_responses(calls: list[Call]) -> Iterator[Json]:
    farewell = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": FAREWELL}]}
    items: list[Json] = [
        {"type": "function_call", "call_id": call.id, "name": call.tool, "arguments": call.arguments} for call in calls
    ]
    yield {"type": "response.created", "response": {"id": "1"}}
    for item in items or [farewell]:
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": "1"}}


def openai_chat(calls: list[Call]) -> Iterator[Json]:
    choice: Json = {"index": 0, "delta": {"content": FAREWELL}, "finish_reason": "stop"}
    asked = [
        {"index": index, "id": call.id, "type": "function", "function": {"name": call.tool, "arguments": call.arguments}}
        for index, call in enumerate(calls)
    ]
    if asked:
        choice.update(delta={"tool_calls": asked}, finish_reason="tool_calls")
    yield {"id": "1", "choices": [choice]}


def anthropic_messages(calls: list[Call]) -> Iterator[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": uuid4().hex, "type": "message", "role": "assistant", "model": "stand-in"}
    blocks: list[tuple[Json, Json]] = [
        (
            {"type": "tool_use", "id": call.id, "name": call.tool, "input": {}},
            {"type": "input_json_delta", "partial_json": call.arguments},
        )
        for call in calls
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": FAREWELL})]
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if calls else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def google_content(calls: list[Call]) -> Iterator[Json]:
    parts: list[Json] = [{"functionCall": {"name": call.tool, "args": json.loads(call.arguments)}} for call in calls]
    content = {"role": "model", "parts": parts or [{"text": FAREWELL}]}
    yield {"candidates": [{"content": content, "finishReason": "STOP"}]}


PROTOCOLS: dict[str, Callable[[list[Call]], Iterator[Json]]] = {
    "/v1/responses": openai_responses,
    "/v1/chat/completions": openai_chat,
    "/v1/messages": anthropic_messages,
    "/v1beta/models/stand-in:streamGenerateContent": google_content,
}


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", "0")))
        with Path(sys.argv[2], "requests").open("ab") as requests:
            requests.write(self.path.encode() + b" " + body + b"\n")
        protocol = PROTOCOLS.get(self.path.partition("?")[0])
        if not protocol:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in protocol(decide(json.loads(body), Path(sys.argv[2]))):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Model).serve_forever()
