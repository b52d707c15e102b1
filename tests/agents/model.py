#!/usr/bin/env python3
"""A stand-in for a model, on loopback: model.py PORT FOLDER

It asks the agent's shell tool to run the command in FOLDER/command, appends the tool's result to
FOLDER/results, and ends the turn. FOLDER/requests gets all that it is sent. It opens no connection of its own.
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
# Each agent's shell tool, and the argument that takes the command.
SHELL_TOOLS = {"exec_command": "cmd"} | dict.fromkeys(
    ["shell_command", "bash", "Bash", "run_shell_command"], "command"
)


@dataclass
class Call:
    tool: str
    arguments: str


def objects(value: object) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
        yield from objects(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from objects(item)


def decide(request: Json, folder: Path) -> Call | None:
    """The call to ask for; None if it has been answered or there is no shell to ask."""
    for part in objects([request.get("input"), request.get("messages"), request.get("contents")]):
        kinds = {str(part.get("role")), str(part.get("type")), *part}
        if kinds & {"tool", "tool_result", "function_call_output", "functionResponse"}:
            with (folder / "results").open("a") as results:
                print(part.get("output", part.get("content", part)), file=results)
            return None
    for tool in objects(request.get("tools")):
        name = str(tool.get("name"))
        if name in SHELL_TOOLS:
            return Call(name, json.dumps({SHELL_TOOLS[name]: (folder / "command").read_text()}))
    return None


def openai_responses(call: Call | None) -> Iterator[Json]:
    item: Json = {"type": "message", "role": "assistant"}
    item["content"] = [{"type": "output_text", "text": FAREWELL}]
    if call:
        item = {"type": "function_call", "call_id": "1", "name": call.tool, "arguments": call.arguments}
    yield {"type": "response.created", "response": {"id": "1"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": "1"}}


def openai_chat(call: Call | None) -> Iterator[Json]:
    choice: Json = {"index": 0, "delta": {"content": FAREWELL}, "finish_reason": "stop"}
    if call:
        function = {"name": call.tool, "arguments": call.arguments}
        calls = [{"index": 0, "id": "1", "type": "function", "function": function}]
        choice.update(delta={"tool_calls": calls}, finish_reason="tool_calls")
    yield {"id": "1", "choices": [choice]}


def anthropic_messages(call: Call | None) -> Iterator[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": uuid4().hex, "type": "message", "role": "assistant", "model": "stand-in"}
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": FAREWELL}
    if call:
        block = {"type": "tool_use", "id": "toolu_1", "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": call.arguments}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    reason = "tool_use" if call else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def google_content(call: Call | None) -> Iterator[Json]:
    part: Json = {"text": FAREWELL}
    if call:
        part = {"functionCall": {"name": call.tool, "args": json.loads(call.arguments)}}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


PROTOCOLS: dict[str, Callable[[Call | None], Iterator[Json]]] = {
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
