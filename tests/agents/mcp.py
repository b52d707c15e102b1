#!/usr/bin/env python3
"""An MCP server on standard input and output, with one tool that only has a name."""

import json
import sys

TOOL = {"name": "host_tool", "description": "Looks things up", "inputSchema": {"type": "object"}}

for line in sys.stdin:
    request = json.loads(line)
    result: dict[str, object] = {}
    if request.get("method") == "initialize":
        result = {
            "protocolVersion": request["params"]["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "host", "version": "1"},
        }
    elif request.get("method") == "tools/list":
        result = {"tools": [TOOL]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
