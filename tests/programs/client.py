"""A client of `uxfs serve` that checks every message against the schema.

The check is stricter than the schema is for others: no object may have a field that is not listed.
"""
import json
import subprocess

import jsonschema


def close(schema):
    if isinstance(schema, dict) and schema.get("type") == "object" and "properties" in schema:
        schema.setdefault("required", list(schema["properties"]))
        schema.setdefault("additionalProperties", False)
        schema["patternProperties"] = {"_base64$": {"type": "string"}}
    for value in schema.values() if isinstance(schema, dict) else ():
        close(value)


with open("/mnt/source/tools/api/schema.json") as file:
    TEXT = file.read()
SCHEMA = json.loads(TEXT)
close(SCHEMA)


def check(value, schema):
    jsonschema.Draft202012Validator(schema | {"$defs": SCHEMA["$defs"]}).validate(value)


class Client:
    def __init__(self):
        self.server = subprocess.Popen(["uxfs", "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.methods, self.replies, self.notifications, self.answered = {}, {}, [], set()

    def write(self, data):
        self.server.stdin.write(data)
        self.server.stdin.flush()

    def send(self, method, **params):
        number = len(self.methods) + 1
        self.methods[number] = method
        self.write(json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).encode() + b"\n")
        return number

    def receive(self):
        message = json.loads(self.server.stdout.readline())
        assert message.pop("jsonrpc") == "2.0"
        if "method" in message:
            check(message["params"], SCHEMA["notifications"][message["method"]])
            self.notifications.append(message["params"])
            return
        if "error" in message:
            check(message["error"], SCHEMA["error"])
        else:
            check(message["result"], SCHEMA["methods"][self.methods[message["id"]]]["result"])
            self.answered.add(self.methods[message["id"]])
        self.replies[message["id"]] = message

    def reply(self, number):
        while number not in self.replies:
            self.receive()
        return self.replies.pop(number)

    def result(self, number):
        reply = self.reply(number)
        assert "result" in reply, reply
        return reply["result"]

    def call(self, method, **params):
        return self.result(self.send(method, **params))

    def error(self, number):
        error = self.reply(number)["error"]
        return error["code"], error["data"]["code"]

    def fails(self, method, **params):
        return self.error(self.send(method, **params))[1]

    def sh(self, command, transaction="t", **params):
        result = self.call("exec", transaction=transaction, command=command, **params)
        assert result["status"] == 0, result
        return result["stdout"]

    def await_notification(self, **fields):
        while not (found := [each for each in self.notifications if fields.items() <= each.items()]):
            self.receive()
        return found[0]

    def end(self):
        self.server.stdin.close()
        assert self.server.wait() == 0
