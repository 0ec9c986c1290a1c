"""A stand-in for the APIs of Anthropic, OpenAI and Google, on port 443. Its key is `dummy-key`.

Usage: models.py CERTIFICATE KEY

Each request that offers tools is answered by the next line of /mnt/notes/script:

    $ COMMAND          has the agent run COMMAND with its own tool
    @ TOOL ARGUMENTS   calls a tool, such as mcp__SERVER__NAME; the arguments are JSON
    TEXT               says TEXT, which ends the turn

With no line left, it has the agent run COMMAND below, and then says that it is done. Each request
is added to /mnt/notes/requests.
"""
import http.server
import json
import pathlib
import re
import ssl
import sys

COMMAND = "sed -i s/helo/hello/ greeting.txt; test -e calls-out && curl -s https://other.test; true"
SCRIPT = pathlib.Path("/mnt/notes/script")
lines_used = 0


def next_line(has_tools, has_called):
    global lines_used
    lines = SCRIPT.read_text().splitlines() if SCRIPT.exists() else []
    if has_tools and lines_used < len(lines):
        lines_used += 1
        return lines[lines_used - 1]
    return f"$ {COMMAND}" if has_tools and not has_called and not lines else "Mended."


def parse_call(line, shell, key):
    """The tool and the arguments that LINE calls for, or None. SHELL runs the command in KEY."""
    if line.startswith("$ "):
        return shell, json.dumps({key: line[2:]})
    if line.startswith("@ "):
        return line[2:].split(" ", 1)
    return None


def messages(request):
    """Anthropic's Messages API, as a stream of events."""
    names = [tool.get("name", "") for tool in request.get("tools", [])]
    line = next_line("Bash" in names, '"tool_result"' in json.dumps(request["messages"]))
    calls = parse_call(line, "Bash", "command")
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m{lines_used}", "type": "message", "role": "assistant", "content": [], "usage": usage}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": line}
    if calls:
        block = {"type": "tool_use", "id": f"toolu_{lines_used}", "name": calls[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": calls[1]}
    return [
        ("message_start", {"message": message | {"model": request["model"]}}),
        ("content_block_start", {"index": 0, "content_block": block}),
        ("content_block_delta", {"index": 0, "delta": delta}),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage}),
        ("message_stop", {}),
    ]


def responses(request):
    """OpenAI's Responses API. A request with a format asks for the conversation's title."""
    line = next_line("format" not in request.get("text", {}), "function_call_output" in json.dumps(request["input"]))
    calls = parse_call(line, "exec_command", "cmd")
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": line}]}
    if calls:
        namespace, _, name = calls[0].rpartition("__")
        item = {"type": "function_call", "call_id": f"c{lines_used}", "name": name, "arguments": calls[1]}
        item |= {"namespace": namespace} if namespace else {}
    return [
        ("response.created", {"response": {"id": "r"}}),
        ("response.output_item.done", {"item": item}),
        ("response.completed", {"response": {"id": "r"}}),
    ]


def contents(request):
    """The Gemini API. A request with a schema asks which model should do the work."""
    names = [each["name"] for tool in request.get("tools", []) for each in tool.get("functionDeclarations", [])]
    line = next_line(bool(names), '"functionResponse"' in json.dumps(request["contents"]))
    calls = parse_call(line, "bash" if "bash" in names else "run_shell_command", "command")
    part = {"functionCall": {"name": calls[0], "args": json.loads(calls[1])}} if calls else {"text": line}
    if "responseJsonSchema" in request.get("generationConfig", {}):
        part = {"text": json.dumps({"complexity_reasoning": "It is easy.", "complexity_score": 1})}
    return {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


class Models(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self, status, text=""):
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", len(text))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        self.answer(426 if self.headers.get("Upgrade") else 200 if "hello" in self.path else 404)

    def do_HEAD(self):
        self.answer(200)

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        method = re.split("[/:]", self.path.partition("?")[0])[-1]
        api = {"messages": messages, "responses": responses,
               "generateContent": contents, "streamGenerateContent": contents}.get(method)
        if not api or "dummy-key" not in str(self.headers):
            return self.answer(401 if api else 404)
        with open("/mnt/notes/requests", "ab") as log:
            log.write(body + b"\n")
        if api is contents:
            reply = json.dumps(contents(json.loads(body)))
            return self.answer(200, reply if method == "generateContent" else f"data: {reply}\n\n")
        events = ((name, json.dumps({"type": name} | rest)) for name, rest in api(json.loads(body)))
        self.answer(200, "".join(f"event: {name}\ndata: {data}\n\n" for name, data in events))


server = http.server.ThreadingHTTPServer(("", 443), Models)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(*sys.argv[1:])
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
