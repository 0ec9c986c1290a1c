"""The cases of scenarios/api.sh. Usage: api_cases.py CASE"""
import base64
import json
import os
import pathlib
import subprocess
import sys

from client import SCHEMA, TEXT, Client

api = Client()
T = {"transaction": "t"}


def equal(got, expected):
    assert got == expected, f"{got!r:.1000} is not {expected!r:.1000}"


def on_host(path):
    return pathlib.Path(path).read_text()


def stage_and_commit():
    equal(api.call("schema")["schema"], json.loads(TEXT))
    api.call("events")
    equal(api.call("start", name="t", env=["COLOUR=red"], ask_timeout=60.5)["transaction"], "t")
    equal(api.call("write", **T, path="d/a", content="one\n")["size"], 4)
    api.call("savepoint", **T, label="one")
    api.await_notification(kind="savepoint", target="one")
    equal(api.sh("cat a -; echo $COLOUR $SIZE >>a", cwd="d", input="in", env=["SIZE=9"]), "one\nin")
    equal(api.call("read", **T, path="d/a")["content"], "one\nred 9\n")
    equal(api.call("list", **T, path="d")["entries"], [{"name": "a", "type": "file", "size": 10}])
    assert api.call("diff", range="t@one..")["files"][0]["patch"].endswith(" one\n+red 9\n")
    equal(api.call("diff", **T, patch=False)["files"][0]["patch"], None)
    api.call("fork", **T, name="f")
    api.call("rewind", **T, label="one")
    equal([each["label"] for each in api.call("savepoints", **T)["savepoints"]], ["one"])
    equal([each["path"] for each in api.call("status", **T)["changes"]], ["d/a"])
    assert not os.path.exists("d")
    equal(api.call("commit", **T, message="-m", check="grep one d/a")["outcome"], "committed")
    equal(api.call("update", transaction="f", ours=["d"])["conflicts"], [])
    equal(api.call("recover", id=api.call("abort", transaction="f")["dropped"], name="g")["transaction"], "g")
    equal([each["state"] for each in api.call("transactions")["transactions"]], ["open", "running"])
    equal(api.call("log", max_count=1)["revisions"][0]["message"], "-m")
    equal(on_host("d/a"), "one\n")
    equal(api.call("undo")["revision"], 2)
    assert not os.path.exists("d")


def ask_and_approve():
    for host, allows in ("yes.test", True), ("no.test", False):
        asking = api.send("exec", **T, command=["uxfs", "request", "connect", host])
        api.await_notification(kind="question", question=f"connect {host}")
        equal([each["target"] for each in api.call("questions")["questions"]], [host])
        equal(api.call("answer", **T, target=host, allow=allows)["allowed"], allows)
        equal(api.result(asking)["status"], 0 if allows else 120)
    api.call("allow", **T, action="connect", target="more.test")
    api.call("publish", **T, port=8080)
    api.sh("echo work >~/outside; echo 1 >b")
    held = api.call("commit", **T)
    equal(held["outcome"], "waiting")
    api.fails("answer", **T, target="nothing.test", allow=True)
    assert not os.path.exists("b")
    equal(api.call("approve", **T, digest=held["digest"])["outcome"], "committed")
    api.sh("echo 2 >b")
    pathlib.Path("b").write_text("mine")
    equal(api.call("commit", **T)["outcome"], "conflict")
    equal(api.call("cancel", request=0)["found"], False)
    equal(api.call("stop", **T)["stopped"], True)


def every_method():
    stage_and_commit()
    ask_and_approve()
    equal(api.answered, set(SCHEMA["methods"]))


def output():
    api.call("start", name="t")
    number = api.send("exec", **T, stream=True, command=r"printf 'a\303'; until [ -e go ]; do sleep .05; done; "
                      r"printf '\251'; echo e >/dev/stderr; exit 3")
    api.await_notification(request=number, data="a")
    api.sh("touch go")
    equal(api.result(number)["status"], 3)
    equal({(each["stream"], each["data"]) for each in api.notifications},
          {("stdout", "a"), ("stdout", "é"), ("stderr", "e\n")})

    cut = api.call("exec", **T, command="printf start; yes é | head -c 3000000; printf end", max_output=100)
    assert cut["stdout"].startswith("starté") and cut["stdout"].endswith("é\nend") and "stdout_base64" not in cut
    assert f"[{cut['cut']} bytes were cut here]" in cut["stdout"] and 2999908 <= cut["cut"] <= 2999910
    equal(api.call("exec", **T, command=r"printf '\377\0'")["stdout_base64"], "/wA=")
    equal(api.sh("wc -c", input="x" * 1000000), "1000000\n")
    api.sh("true", input="x" * 1000000)
    equal(api.call("exec", **T, command=["nothing"])["status"], 127)
    equal(api.call("exec", **T, command="sleep 99", timeout=0.1)["timed_out"], True)

    api.sh("(until [ -e more ]; do sleep .05; done; head -c 999999 /dev/zero && touch wrote) &")
    api.sh("touch more; until [ -e wrote ]; do sleep .05; done", timeout=20)
    number = api.send("exec", **T, command="echo begun; sleep 99", stream=True)
    api.await_notification(request=number)
    equal(api.call("cancel", request=number)["found"], True)
    equal(api.result(number)["status"], 137)
    numbers = [api.send("exec", **T, command=f"echo {i}") for i in range(150)]
    equal([api.result(number)["stdout"] for number in numbers], [f"{i}\n" for i in range(150)])
    numbers = [api.send("exec", **T, command="echo begun; exec sleep 999", stream=True) for _ in range(128)]
    for number in numbers:
        api.await_notification(request=number)
    api.call("stop", **T)


def files():
    api.call("start", name="t", policy=os.environ["T"] + "/p")
    every = bytes(range(256))
    api.call("write", **T, path="bytes", content_base64=base64.b64encode(every).decode())
    api.call("write", **T, path="bytes", content="\0é", append=True)
    equal(base64.b64decode(api.call("read", **T, path="bytes")["content_base64"]), every + "\0é".encode())
    api.call("write", **T, path="-text", content="aé password=hunter2hunter2")
    equal(api.call("read", **T, path="-text", length=2), {"content": "a", "size": 27, "next_offset": 1})
    equal(api.call("read", **T, path="-text", offset=1)["content"], "é password=hunter2hunter2")
    api.call("write", **T, path="?", path_base64="/w==", content="odd")
    equal(api.call("list", **T)["entries"][-1]["name_base64"], "/w==")
    equal(api.call("list", **T, length=1)["next_offset"], 1)
    equal(api.call("commit", **T)["outcome"], "committed")
    subprocess.run(["mkfifo", "fifo"], check=True)
    os.symlink(os.path.expanduser("~/private"), "link")
    for path, code in ("fifo", "ENODEV"), (".", "EISDIR"), ("link", "ENOENT"), ("secret", "EACCES"):
        equal(api.fails("read", **T, path=path), code)
    equal(api.fails("write", **T, path="secret", content=""), "EACCES")
    equal(api.call("commit", **T)["outcome"], "refused")
    equal(on_host("secret"), "hidden\n")


def bad_requests():
    for line, expected in ((b"{", (-32700, "usage")), (b"\xff", (-32700, "usage")), (b"[" * 99999, (-32700, "usage")),
                           (b"[]", (-32600, "usage")), (b"7", (-32600, "usage")),
                           (b'{"jsonrpc": "2.0", "id": [], "method": "log"}', (-32600, "usage")),
                           (b'"' + b"x" * (40 << 20) + b'"', (-32600, "too-large"))):
        api.write(line + b"\r\n\r\n")
        equal(api.error(None), expected)
    api.write(b'{"jsonrpc": "2.0", "method": "unknown"}\n{"jsonrpc": "2.0", "id": "a", "method": "log", "params": [1]}\n')
    equal(api.error("a"), (-32602, "usage"))
    api.write(rb'{"jsonrpc": "2.0", "id": "b", "method": "start", "params": {"name": "\ud83d"}}' + b"\n")
    equal(api.error("b")[1], "usage")
    equal(api.fails("start", command=["nothing"]), "ENOENT")
    equal(api.error(api.send("unknown")), (-32601, "no-method"))
    equal(api.fails("exec", **T, command="true"), "no-job")
    api.call("start", name="t", command=None)
    api.sh("touch a")
    for method, params in (("exec", T), ("exec", T | {"command": []}), ("exec", T | {"command": [1]}),
                           ("exec", T | {"command": "a\0b"}), ("exec", T | {"command": "true", "timeout": -1}),
                           ("commit", T | {"paths": []}), ("commit", T | {"path": "b"}), ("diff", {"range": "--a..b"}),
                           ("write", T | {"path": "a"}), ("write", T | {"path": "a", "content_base64": "a b"}),
                           ("start", {"memory": "much"}), ("events", {"kinds": ["savpoint"]}), ("cancel", {})):
        equal((method, params, api.error(api.send(method, **params))), (method, params, (-32602, "usage")))
    equal(api.fails("commit", transaction="--merge"), "EINVAL")
    equal(api.fails("status", transaction="none"), "no-transaction")
    equal(api.fails("rewind", **T, label="none"), "no-savepoint")
    equal(api.fails("undo", revision=9), "no-revision")
    equal(api.fails("start", name="t"), "EBUSY")
    equal(os.listdir(), [])


def leave_work():
    api.call("start", name="t")
    api.call("start", name="lasting", persist=True)
    api.sh("echo work >a")
    api.await_notification(request=api.send("exec", **T, command="echo more >b; echo begun; sleep 99", stream=True))


def client_dies():
    leave_work()
    os._exit(0)


def server_is_killed():
    leave_work()
    api.server.kill()
    os._exit(0)


globals()[sys.argv[1]]()
api.end()
