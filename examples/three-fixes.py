#!/usr/bin/env python3
"""Tries fixes side by side, each in a fork of its own, and commits the first whose tests pass.

Usage, in the project: three-fixes.py SET-UP TESTS FIX...

Each argument is a shell command. A fix could as well be an agent, such as `claude -p ...`.
"""
import itertools
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any


class Uncaged:
    """A client of `uxfs serve`, which any number of threads may call."""

    def __init__(self) -> None:
        self.server = subprocess.Popen(["uxfs", "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.replies: dict[int, Future[Any]] = {}
        self.numbers = itertools.count()
        self.lock = threading.Lock()
        threading.Thread(target=self.receive, daemon=True).start()

    def receive(self) -> None:
        assert self.server.stdout
        for message in map(json.loads, self.server.stdout):
            self.replies.pop(message["id"]).set_result(message)
        for reply in list(self.replies.values()):
            reply.set_result({"error": {"message": "uxfs serve has ended"}})

    def call(self, method: str, **params: Any) -> Any:
        assert self.server.stdin
        with self.lock:
            number = next(self.numbers)
            reply = self.replies[number] = Future()
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            self.server.stdin.write(json.dumps(request).encode() + b"\n")
            self.server.stdin.flush()
        if "error" in reply.result():
            sys.exit(reply.result()["error"]["message"])
        return reply.result()["result"]

    def close(self) -> None:
        assert self.server.stdin
        self.server.stdin.close()
        self.server.wait()


def main(set_up: str, tests: str, *fixes: str) -> int:
    uncaged = Uncaged()
    base = uncaged.call("start", name=f"fixes-{os.getpid()}", new=True)["transaction"]
    forks = [f"{base}-{number}" for number, _ in enumerate(fixes, 1)]

    def passes(fork: str, fix: str) -> bool:
        uncaged.call("fork", transaction=base, name=fork)
        uncaged.call("start", name=fork)
        has_passed = all(uncaged.call("exec", transaction=fork, command=command, timeout=600)["status"] == 0
                         for command in (fix, tests))
        uncaged.call("stop", transaction=fork)
        return has_passed

    prepared = uncaged.call("exec", transaction=base, command=set_up)
    if prepared["status"] != 0:
        sys.exit(f"the set-up failed, and stays staged as {base}:\n{prepared['stderr']}")
    uncaged.call("stop", transaction=base)
    with ThreadPoolExecutor(len(fixes)) as pool:
        verdicts = list(pool.map(passes, forks, fixes))

    winner, outcome = None, "none passed"
    for fork, fix, has_passed in zip(forks, fixes, verdicts):
        print("passes:" if has_passed else "fails: ", fix)
        if has_passed and not winner:
            winner, outcome = fork, uncaged.call("commit", transaction=fork, message=fix)["outcome"]
    for loser in {base, *forks} - {winner}:
        uncaged.call("abort", transaction=loser)  # the trash keeps it for a week
    uncaged.close()
    print(outcome)
    return 0 if outcome == "committed" else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 3 else __doc__)
