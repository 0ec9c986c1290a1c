"""Random commits, rewinds, updates and forks of running jobs, against plain directories.

Usage: livemodel.py SEED OPERATIONS DIRECTORY, in an empty workspace. DIRECTORY takes the twins.

Each edit is made in a job and in its twin, which is a plain directory. The model divides the
workspace into units, which are fixed paths that may be a file, a tree or nothing. It follows which
units each transaction has changed, and which have changed behind it. From those it knows what a
command must leave in the workspace and in each job. Where both sides have changed a unit, it
predicts the outcome only for `text`, and otherwise aborts the transaction.

While a command runs, a writer in the first job appends each next number to busy/log and fills
busy/page with it. The command must take both files as they were at one instant.
"""
import copy
import errno
import os
import pickle
import random
import shutil
import stat
import subprocess
import sys
import threading

UNITS = ["a", "b", "c", "d/a", "d/b", "d/c", "d/e/a", "d/e/b"]
TEXT, BUSY, REST = "text", "busy", "rest"
EVERY_UNIT = {*UNITS, TEXT, BUSY, REST}
SCRATCH = "/tmp/scratch"
CONFLICT = 121


def read(path):
    with open(path, "rb") as file:
        return file.read()


def write(path, data, mode="wb"):
    with open(path, mode) as file:
        file.write(data)


def unit_of(path):
    return next((unit for unit in EVERY_UNIT if (path + "/").startswith(unit + "/")), None)


def read_tree(top, skipped=()):
    """Maps each path to its mode, its contents and all the names of its inode."""
    found, names = {}, {}

    def visit(directory):
        for name in os.listdir(f"{top}/{directory}"):
            path, full = directory + name, f"{top}/{directory}{name}"
            if path in skipped:
                continue
            status = os.lstat(full)
            mode = status.st_mode
            data = read(full) if stat.S_ISREG(mode) else os.readlink(full) if stat.S_ISLNK(mode) else None
            names.setdefault(status.st_ino, []).append(path)
            found[path] = mode, data, status.st_ino, 1 if stat.S_ISDIR(mode) else status.st_nlink
            if stat.S_ISDIR(mode):
                visit(path + "/")

    visit("")
    return {
        path: (mode, data, tuple(sorted(names[inode])), links) for path, (mode, data, inode, links) in found.items()
    }


def part_of(tree, units):
    return {path: entry for path, entry in tree.items() if unit_of(path) in units}


def overlay(tree, other, units):
    """Returns TREE with the UNITS of OTHER."""
    return {**{path: entry for path, entry in tree.items() if unit_of(path) not in units}, **part_of(other, units)}


def put_units(top, tree, units):
    for path in (f"{top}/{unit}" for unit in units):
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        elif os.path.lexists(path):
            os.unlink(path)
    for path, (mode, data, names, _) in sorted(part_of(tree, units).items()):
        full = f"{top}/{path}"
        if stat.S_ISLNK(mode):
            os.symlink(data, full)
            continue
        if stat.S_ISDIR(mode):
            os.mkdir(full)
        elif names[0] != path and unit_of(names[0]) in units:
            os.link(f"{top}/{names[0]}", full)
        else:
            write(full, data)
        os.chmod(full, stat.S_IMODE(mode))


def linked_units(units, *trees):
    """Adds to UNITS those that share an inode with them."""
    more = {unit_of(name) for tree in trees for entry in part_of(tree, units).values() for name in entry[2]}
    return units if more <= units else linked_units(units | more, *trees)


def assert_same(what, got, expected, ignored):
    def show(entry):
        return entry and (oct(entry[0]), entry[1] and (len(entry[1]), entry[1][:12], hash(entry[1])), *entry[2:])

    wrong = [
        f"{path}: {show(got.get(path))}, and not {show(expected.get(path))}"
        for path in sorted({*got, *expected})
        if unit_of(path) not in ignored and got.get(path) != expected.get(path)
    ]
    assert not wrong, "\n".join([f"{what} differs from the model:", *wrong])


def page_of(number):
    return b"%07d\n" % number * 4096


class Editor:
    """Makes edits below TOP. There is one in each job, one for each twin and one for the workspace."""

    def __init__(self, top):
        self.top, self.handles = top, {}
        self.number, self.busy = 0, None

    def call(self, name, *arguments):
        try:
            return getattr(self, name)(*arguments)
        except OSError as error:
            return errno.errorcode[error.errno]

    def at(self, path):
        return os.path.join(self.top, path)

    def tree(self, skipped=()):
        return read_tree(self.top, skipped)

    def read(self, path):
        return read(self.at(path))

    def write(self, path, data):
        write(self.at(path), data)

    def append(self, path, data):
        write(self.at(path), data, "ab")

    def replace(self, path, data):
        write(self.at("new"), data)
        try:
            self.rename("new", path)
        except OSError:
            os.unlink(self.at("new"))
            raise

    def truncate(self, path, size):
        os.truncate(self.at(path), size)

    def chmod(self, path, mode):
        os.chmod(self.at(path), mode)

    def mkdir(self, path):
        os.mkdir(self.at(path))

    def symlink(self, path):
        os.symlink("no/where", self.at(path))

    def remove(self, path):
        (shutil.rmtree if os.path.isdir(self.at(path)) else os.unlink)(self.at(path))

    def rename(self, path, to):
        os.rename(self.at(path), self.at(to))

    def link(self, path, to):
        os.link(self.at(path), self.at(to))

    def open(self, handle, path):
        self.handles[handle] = os.open(self.at(path), os.O_RDWR)

    def close(self, handle):
        os.close(self.handles.pop(handle))

    def pwrite(self, handle, data, offset):
        os.pwrite(self.handles[handle], data, offset)

    def read_handles(self):
        return {handle: os.pread(fd, 1 << 20, 0) for handle, fd in self.handles.items()}

    def write_round(self):
        self.number += 1
        os.write(self.busy[0], b"%d\n" % self.number)
        os.pwrite(self.busy[1], page_of(self.number), 0)

    def keep_writing(self):
        try:
            while not self.halted.wait(0.001):
                self.write_round()
        except OSError as error:
            self.failure = error

    def start_writer(self):
        """Returns the first number that it has written. The two files stay open for good."""
        self.busy = self.busy or (os.open("busy/log", os.O_WRONLY | os.O_APPEND), os.open("busy/page", os.O_WRONLY))
        self.write_round()
        first, self.halted, self.failure = self.number, threading.Event(), None
        self.thread = threading.Thread(target=self.keep_writing, daemon=True)
        self.thread.start()
        return first

    def halt_writer(self):
        self.halted.set()
        self.thread.join()
        if self.failure:
            raise self.failure
        self.write_round()
        return self.number


def serve():
    editor = Editor(".")
    while sys.stdin.buffer.peek(1):
        pickle.dump(editor.call(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
        sys.stdout.buffer.flush()


def uxfs(*arguments, expected=(0,)):
    print("uxfs", *arguments)
    done = subprocess.run(["uxfs", *arguments], capture_output=True, text=True)
    assert done.returncode in expected, f"status {done.returncode}, and not {expected}: {done.stderr}"
    return done


class Log:
    """What busy/log may be: the KNOWN numbers, and then any start of the UNSURE ones."""

    def __init__(self, known=(), unsure=()):
        self.known, self.unsure = list(known), list(unsure)

    def settle(self, what, tree, later=()):
        """Checks TREE, whose log goes on with some end of LATER, and returns the log that it has."""
        numbers = [int(line) for line in tree["busy/log"][1].splitlines()]
        rest = numbers[len(self.known) :]
        end = [number for number in rest if number in later]
        start = rest[: len(rest) - len(end)]
        assert numbers[: len(self.known)] == self.known, f"{what} has the log {numbers}, without {self.known}"
        assert start == self.unsure[: len(start)], f"{what} has {rest} in its log, and no start of {self.unsure}"
        assert not later or end == list(later[-len(end) :]), f"{what} has {rest} in its log, and no end of {later}"
        assert tree["busy/page"][1] in map(page_of, numbers[-2:]), f"{what} has a page and a log of two instants"
        return Log(numbers)


class State:
    """What a savepoint or a fork takes of a transaction."""

    def __init__(self, tree):
        self.tree, self.log = tree, Log([0])
        self.groups = []  # the changed units, in sets that must commit together
        self.ancestor = None  # of `text`, while that is changed
        self.scratch = b""

    def changed(self):
        return set().union(*self.groups)

    def coupled(self, units):
        return units.union(*(group for group in self.groups if group & units))

    def forget(self, units):
        self.groups = [group - units for group in self.groups if group - units]


class Transaction:
    def __init__(self, name, directory, state, base, base_log):
        self.name, self.state, self.base, self.base_log = name, state, base, base_log
        self.stale = set()  # the units that others have changed since the last update
        self.blurred = set()  # those of them that the job may see in either version, or not at all
        self.savepoints, self.job = [], None
        self.twin = Editor(f"{directory}/twin-{name}")
        os.makedirs(self.twin.at("d/e"))
        put_units(self.twin.top, state.tree, EVERY_UNIT)

    def ask(self, *request):
        """The job starts on first use, so a fork may stay unfilled while its parent goes on."""
        if not self.job:
            print("start", self.name)
            here = os.path.abspath(__file__)
            command = ["uxrun", "--detach", "--name", self.name, "--read", os.path.dirname(here)]
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            command = ["uxfs", "exec", self.name, "--", sys.executable, "-S", here]
            self.job = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        pickle.dump(request, self.job.stdin)
        self.job.stdin.flush()
        return pickle.load(self.job.stdout)

    def stop(self):
        if self.job:
            self.job.communicate()
            self.job = None
            uxfs("stop", self.name)
        for handle in list(self.twin.handles):
            self.twin.close(handle)

    def do(self, *request):
        expected, got = self.twin.call(*request), self.ask(*request)
        print(self.name, *(f"<{len(word)}>" if isinstance(word, bytes) else word for word in request), expected or "")
        assert got == expected, f"that gave {got}"
        self.state.tree = self.twin.tree()
        return expected is None

    def path_of(self, handle):
        """Returns None if the name by which the file was opened is gone."""
        path = os.path.relpath(os.readlink(f"/proc/self/fd/{self.twin.handles[handle]}"), self.twin.top)
        return path if path in self.state.tree else None

    def orphans(self):
        return {handle for handle, fd in self.twin.handles.items() if os.fstat(fd).st_nlink == 0}

    def take(self, tree, units, kept=()):
        """Gives the twin the UNITS of TREE. Of the files open in them, only the KEPT stay so."""
        for handle in list(self.twin.handles):
            path = self.path_of(handle)
            if handle not in {*kept, *self.orphans()} and (not path or unit_of(path) in units):
                self.do("close", handle)
        put_units(self.twin.top, tree, units)
        self.state.tree = self.twin.tree()
        for handle in kept:
            self.twin.close(handle)
            self.twin.open(handle, kept[handle])

    def check(self, later=()):
        tree = self.ask("tree", self.blurred - {BUSY})
        assert isinstance(tree, dict), f"{self.name} cannot be read: {tree}"
        for path, entry in part_of(self.state.tree, self.stale).items():
            if path in tree:  # a live base shows the link count that the workspace has
                tree[path] = *tree[path][:3], entry[3]
        assert_same(self.name, tree, self.state.tree, self.blurred | {BUSY})
        self.state.log = self.state.log.settle(self.name, tree, later)
        assert self.ask("read_handles") == self.twin.read_handles(), f"an open file of {self.name} differs"
        assert self.ask("read", SCRATCH) == (self.state.scratch or "ENOENT"), f"the scratch of {self.name} differs"


class Model:
    def __init__(self, seed, directory):
        self.random, self.directory, self.count = random.Random(seed), directory, 0
        self.has_snapshots = os.stat(".").st_ino == 256  # the top of a Btrfs subvolume
        for path in "d", "d/e", "d/a", "c", BUSY:
            os.mkdir(path)
        for path in "a", "c/x", "d/a/x", "d/a/y", "d/b", "d/e/a":
            write(path, self.data())
        write(TEXT, b"".join(b"line %d\n" % number for number in range(20)))
        write("busy/log", b"0\n")
        write("busy/page", page_of(0))
        self.tree, self.log = read_tree("."), Log([0])
        self.first = Transaction("t", directory, State(self.tree), self.tree, self.log)
        self.all = [self.first]

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def data(self):
        return self.fresh("\0").encode() * self.random.choice([1, 1, 1, 300, 30000])

    def path(self, tree, must_exist):
        paths = [path for path in sorted(tree) if unit_of(path) in UNITS]
        directories = [path for path in paths if stat.S_ISDIR(tree[path][0])]
        if paths and must_exist:
            return self.random.choice(paths)
        return self.random.choice(UNITS + [f"{path}/{name}" for path in directories for name in "xy"])

    def choose_edit(self, tree):
        """Returns a request for an Editor, and the units that it may change."""
        old, new = self.path(tree, True), self.path(tree, False)
        request = self.random.choice(
            [
                ("write", new, self.data()),
                ("append", old, self.data()),
                ("replace", new, self.data()),
                ("truncate", old, self.random.choice([0, 2, 70000])),
                ("chmod", old, self.random.choice([0o700, 0o750, 0o755])),
                ("mkdir", new),
                ("mkdir", new),
                ("symlink", new),
                ("remove", old),
                ("rename", old, new),
                ("rename", old, new),
                ("link", old, new) if old in tree and stat.S_ISREG(tree[old][0]) else ("mkdir", new),
            ]
        )
        return request, {unit_of(word) for word in request[1:] if isinstance(word, str)}

    def is_unheard(self, request):
        """inotify does not tell the first job that a file of its live base has got a further name."""
        return request[0] == "link" and not self.has_snapshots

    def edit_text(self, tree, lines):
        text = tree[TEXT][1].splitlines(True)
        text[self.random.choice(lines)] = self.fresh("edit ").encode() + b"\n"
        return "write", TEXT, b"".join(text)

    def change(self, txn, request, units):
        state = txn.state
        units = linked_units(units, state.tree, txn.base)
        if units & (txn.stale | txn.blurred) or not txn.do(*request):
            return
        for handle in list(txn.twin.handles):
            if not os.path.isdir(os.path.dirname(os.readlink(f"/proc/self/fd/{txn.twin.handles[handle]}"))):
                txn.do("close", handle)  # a directory that is in use when it is removed cannot be rewound
        if TEXT in units - state.changed():
            state.ancestor = txn.base[TEXT][1]
        joined = [group for group in state.groups if group & units]
        state.groups = [group for group in state.groups if group not in joined] + [units.union(*joined)]

    def edit(self, txn):
        for _ in range(self.random.randint(1, 5)):
            request, units = self.choose_edit(txn.state.tree)
            if txn is self.first or not self.is_unheard(request):
                self.change(txn, request, units)
        if self.random.random() < 0.3:
            self.change(txn, self.edit_text(txn.state.tree, [1, 5, 9]), {TEXT})
        if self.random.random() < 0.2:
            txn.state.scratch += b"more\n"
            assert txn.ask("append", SCRATCH, b"more\n") is None

    def use_open_files(self, txn):
        path = self.path(txn.state.tree, True)
        if len(txn.twin.handles) > 2:
            txn.do("close", next(iter(txn.twin.handles)))
        if not linked_units({unit_of(path)}, txn.state.tree, txn.base) & (txn.stale | txn.blurred):
            txn.do("open", self.fresh("handle"), path)
        for handle in txn.twin.handles:
            request = "pwrite", handle, self.data(), self.random.choice([0, 3, 5000])
            if handle in txn.orphans():
                txn.do(*request)
            elif txn.path_of(handle):
                self.change(txn, request, {unit_of(txn.path_of(handle))})

    def changed_behind(self, author, units):
        """AUTHOR is the transaction that has committed UNITS, or None for an outside edit."""
        for txn in self.all:
            if txn is author:
                continue
            txn.stale |= units
            if not self.has_snapshots and (not author or txn is self.first):
                seen = txn.state.coupled(linked_units(units, txn.state.tree, txn.base))
                txn.blurred |= seen - (txn.state.changed() & {TEXT})
                txn.take(txn.state.tree, txn.blurred)

    def edit_outside(self, _):
        request, units = self.choose_edit(self.tree)
        units = linked_units(units, self.tree)
        if self.is_unheard(request) or units & self.first.state.changed() or self.random.random() < 0.3:
            request, units = self.edit_text(self.tree, [9, 13, 17]), {TEXT}
        print("outside", *request[:2], *(word for word in request[2:] if not isinstance(word, bytes)))
        if Editor(".").call(*request) is None:
            self.tree = read_tree(".")
            self.changed_behind(None, units)

    def run(self, txn, *arguments, expected=(0,), may_write=True):
        """Runs uxfs, mostly under the writer. Returns the outcome, the log that it may have taken,
        and the numbers that were written meanwhile."""
        if txn is not self.first or not may_write or self.random.random() < 0.3:
            return uxfs(*arguments, expected=expected), txn.state.log, ()
        print("under the writer:")
        first = txn.ask("start_writer")
        done = uxfs(*arguments, expected=expected)
        last = txn.ask("halt_writer")
        assert isinstance(first, int) and isinstance(last, int), f"the writer got {first} and {last}"
        known = txn.state.log.known
        txn.state.log = Log([*known, *range(first, last + 1)])
        txn.state.forget({BUSY})
        txn.state.groups.append({BUSY})
        return done, Log([*known, first], range(first + 1, last)), range(first + 1, last + 1)

    def renew(self, txn):
        """The transaction now stands on the workspace as it is."""
        changed = txn.state.changed()
        txn.take(self.tree, (txn.stale | txn.blurred) - changed)
        txn.blurred = txn.state.coupled((txn.stale | txn.blurred) & changed) - {TEXT}
        txn.take(txn.state.tree, txn.blurred)
        txn.base, txn.base_log = self.tree, self.log
        if BUSY not in changed:
            txn.state.log = self.log
        for savepoint in txn.savepoints:
            savepoint.has_same_base = False

    def committed(self, txn, units, log):
        self.tree = overlay(self.tree, txn.state.tree, units)
        if BUSY in units:
            self.log = log
        self.check_workspace()
        txn.state.forget(units)
        if BUSY in units and txn.state.log.known != self.log.known:
            txn.state.groups.append({BUSY})
        self.changed_behind(txn, units)
        self.renew(txn)

    def text_is_behind(self, txn):
        return TEXT in txn.state.changed() and txn.state.ancestor != self.tree[TEXT][1]

    def is_predictable(self, txn):
        return not (txn.state.changed() & txn.stale) - {TEXT}

    def commit(self, txn):
        if not self.is_predictable(txn):
            return self.abort(txn)
        if txn is not self.first and BUSY in txn.state.changed():
            return self.commit_part(txn)
        txn.check()
        if self.text_is_behind(txn):
            if txn.state.tree[TEXT] != self.tree[TEXT]:
                self.run(txn, "commit", txn.name, expected=[CONFLICT])
            return
        _, log, _ = self.run(txn, "commit", txn.name)
        for savepoint in txn.savepoints:
            savepoint.state.forget(EVERY_UNIT)
            savepoint.committed |= EVERY_UNIT
        self.committed(txn, txn.state.changed(), log)

    def commit_part(self, txn, group=None):
        state = txn.state
        barred = txn.stale | txn.blurred | {REST} | ({TEXT} if self.text_is_behind(txn) else set())
        groups = [each for each in state.groups if not each & barred and (txn is self.first or BUSY not in each)]
        if not groups or REST in txn.stale:
            return
        group = group or self.random.choice(groups)
        self.change(txn, ("append", REST, self.data()), {REST})  # so that it is no whole commit

        # A path must have a change of its own to be named.
        is_plain = group == {BUSY} or len(group) == 1 and part_of(state.tree, group) != part_of(txn.base, group)
        command = "commit", txn.name, "--", *sorted(group)
        may_write = group != {BUSY} or self.random.random() < 0.6
        done, log, _ = self.run(txn, *command, expected=[0] if is_plain else [0, 1], may_write=may_write)
        if done.returncode:
            assert "has no change at" in done.stderr, done.stderr
            return
        for savepoint in txn.savepoints:
            savepoint.state.forget(group)
            savepoint.committed |= group
        self.committed(txn, group, log)

    def update(self, txn):
        state = txn.state
        if not self.is_predictable(txn):
            return self.abort(txn)
        if self.text_is_behind(txn):
            sides = state.ancestor, state.tree[TEXT][1], self.tree[TEXT][1]
            lines = list(zip(*(side.splitlines(True) for side in sides)))
            if any(len(set(line)) == 3 for line in lines):
                self.run(txn, "update", txn.name, expected=[CONFLICT])
                txn.check()
                self.run(txn, "update", txn.name, "--theirs", TEXT)
                merged = self.tree[TEXT][1]
            else:
                self.run(txn, "update", txn.name)
                merged = b"".join(theirs if ours == old else ours for old, ours, theirs in lines)
            txn.twin.write(TEXT, merged)
            state.tree, state.ancestor = txn.twin.tree(), self.tree[TEXT][1]
            if merged == state.ancestor:
                state.forget({TEXT})
        else:
            self.run(txn, "update", txn.name)
        self.renew(txn)
        txn.stale, txn.blurred = set(), set()

    def savepoint(self, txn):
        label = self.fresh("s")
        _, log, _ = self.run(txn, "savepoint", txn.name, "--label", label)
        txn.savepoints.append(Savepoint(label, txn, log))

    def rewind(self, txn):
        if not txn.savepoints:
            return
        txn.check()
        del txn.savepoints[self.random.randrange(len(txn.savepoints)) + 1 :]
        savepoint = txn.savepoints[-1]
        _, _, later = self.run(txn, "rewind", txn.name, "--label", savepoint.label)
        then, state = savepoint.state, txn.state
        units = (state.changed() | then.changed()) - {BUSY}
        kept = {
            handle: path
            for handle, path in savepoint.handles.items()
            if handle in txn.twin.handles
            and txn.path_of(handle)
            and unit_of(path) not in savepoint.committed | txn.stale
        }
        for handle in sorted(txn.orphans() - savepoint.orphans):
            txn.do("close", handle)  # the file may have its name back
        txn.take(overlay(txn.base, then.tree, then.changed()), units, kept)
        if TEXT in then.changed():
            txn.blurred.discard(TEXT)
        elif TEXT in txn.stale and not self.has_snapshots:
            txn.blurred.add(TEXT)
        state.groups, state.ancestor = copy.deepcopy(then.groups), then.ancestor
        state.log = then.log if BUSY in then.changed() else txn.base_log
        self.go_on_writing(txn, later)

    def go_on_writing(self, txn, later):
        if later:
            txn.state.forget({BUSY})
            txn.state.groups.append({BUSY})
        txn.check(later)

    def abort(self, txn):
        if txn is not self.first and self.random.random() < 0.6:
            return self.drop(txn)
        txn.check()
        _, _, later = self.run(txn, "abort", txn.name)
        for handle in sorted(txn.orphans()):
            txn.do("close", handle)
        txn.stale |= txn.state.changed()
        txn.state.groups, txn.savepoints = [], []
        self.renew(txn)
        txn.stale = set()
        self.go_on_writing(txn, later)

    def drop(self, txn):
        txn.check()
        txn.stop()
        uxfs("abort", txn.name)
        self.all.remove(txn)

    def fork(self, txn):
        if len(self.all) > 2:
            return self.drop(self.all[1])
        name = self.fresh("f")
        savepoints = [each for each in txn.savepoints if each.has_same_base]
        if savepoints and self.random.random() < 0.5:
            savepoint = self.random.choice(savepoints)
            self.run(txn, "fork", f"{txn.name}@{savepoint.label}", "--name", name)
            state = copy.deepcopy(savepoint.state)
        else:
            # A fork that has none of the writer's work can later be updated and committed whole.
            is_quiet = txn is self.first and self.random.random() < 0.5
            if is_quiet and BUSY in txn.state.changed():
                self.commit_part(txn, {BUSY})
            _, log, _ = self.run(txn, "fork", txn.name, "--name", name, may_write=not is_quiet)
            state = copy.deepcopy(txn.state)
            state.log = log
        fork = Transaction(name, self.directory, state, txn.base, txn.base_log)
        fork.stale, fork.blurred = set(txn.stale), set(txn.blurred)
        if TEXT in fork.stale - state.changed() and not self.has_snapshots:
            fork.blurred.add(TEXT)
        self.all.append(fork)

    def restart(self, txn):
        if txn is not self.first:
            txn.stop()

    def check_workspace(self):
        tree = read_tree(".")
        assert_same("the workspace", tree, self.tree, {BUSY})
        self.log = self.log.settle("the workspace", tree)

    def step(self):
        weights = {
            self.edit: 10,
            self.use_open_files: 4,
            self.edit_outside: 3,
            self.commit: 2,
            self.commit_part: 4,
            self.savepoint: 4,
            self.rewind: 4,
            self.update: 4,
            self.fork: 2,
            self.abort: 0.5,
            self.restart: 1,
        }
        txn = self.first if self.random.random() < 0.5 else self.random.choice(self.all)
        self.random.choices(list(weights), list(weights.values()))[0](txn)
        self.check_workspace()

        # Reading fills the kernel's caches, so a command must sometimes meet files that were not read.
        for txn in self.all:
            if self.random.random() < 0.6 and txn.job:
                txn.check()

    def finish(self):
        for txn in self.all[1:]:
            self.drop(txn)
        self.update(self.first)
        self.first.check()
        self.first.stop()
        uxfs("commit", "t")
        self.tree, self.log = self.first.state.tree, self.first.state.log
        self.check_workspace()
        uxfs("fsck")


class Savepoint:
    def __init__(self, label, txn, log):
        self.label, self.state = label, copy.deepcopy(txn.state)
        self.state.log = log
        self.handles = {handle: txn.path_of(handle) for handle in txn.twin.handles if txn.path_of(handle)}
        self.orphans, self.committed, self.has_same_base = txn.orphans(), set(), True


def main(seed, operations, directory):
    model = Model(int(seed), directory)
    try:
        model.first.check()
        for _ in range(int(operations)):
            model.step()
        model.finish()
    finally:
        for txn in model.all:
            if txn.job:
                subprocess.run(["uxfs", "stop", txn.name], capture_output=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else serve()
