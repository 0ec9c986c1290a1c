#!/usr/bin/env python3
"""Random git and file operations in three transactions and in the workspace, with random commits,
undos and restores. After each of those it checks G1 and G2 of docs/git.md, and that no edit is lost.

Usage: gitmodel.py SEED OPERATIONS DIRECTORY. It starts a new repository there every 250 operations.
"""

import collections
import hashlib
import json
import os
import random
import shlex
import shutil
import subprocess
import sys

ROUND = 250
NAMES = ["x", "y", "z"]
BRANCHES = ["main", "main", "dev", "topic/a", "topic/b", "topic"]

STATUS = "git --no-optional-locks status --porcelain -uall --no-renames"

# `git prune` leaves a commit graph that names what it removed, of which `git fsck` complains.
PRUNE = "git reflog expire --expire=now --all; git prune; rm -f .git/objects/info/commit-graph"

# In place of the uncommitted paths, if the user's `git prune` took the commit that a job is on.
BROKEN = "unknown"

# Each part of a state ends with a line of its own.
OBSERVE = f"""
git for-each-ref --format='%(refname) %(objectname)'; git symbolic-ref -q HEAD || git rev-parse HEAD
git stash list --format=%H; echo END
git ls-files -s; echo END
{STATUS} || echo '!! {BROKEN}'; echo END
git rev-list --objects --all $(git stash list --format=%H); echo END
find . -name .git -prune -o -type f -exec grep -H '' {{}} +; echo END
"""


class State:
    def __init__(self, text):
        refs, index, dirty, objects, files = (part.splitlines() for part in text.split("END\n")[:5])
        self.refs = refs
        self.index = collections.defaultdict(list)
        for line in index:
            self.index[line.split("\t")[1]].append(line.split()[1])
        self.dirty = {line[3:] for line in dirty}
        self.staged = {line[3:] for line in dirty if line[0] in "AM"}
        self.objects = {line[:40] for line in objects}
        self.commits = {line for line in objects if len(line) == 40}
        self.files = collections.defaultdict(str)
        for line in files:
            path, _, text = line[2:].partition(":")
            self.files[path] += text + "\n"
        self.index, self.files = dict(self.index), dict(self.files)

    def blobs(self):
        return self.objects.union(*self.index.values())

    def visible(self):
        """All that an undo must bring back. A push stays, and so does a commit that was kept."""
        own = [ref for ref in self.refs if not ref.startswith(("refs/remotes/", "refs/uxfs/"))]
        index = [(path, *ids) for path, ids in self.index.items()]
        return {*own, *index, *self.files.items()}


def blob_of(text):
    return hashlib.sha1(b"blob %d\0%s" % (len(text), text.encode())).hexdigest()


class World:
    def __init__(self, chance, top, tally):
        self.chance, self.top, self.tally = chance, top, tally
        self.work = f"{top}/work"
        self.is_mounted = chance.random() < 0.5
        self.history = []
        self.serial = self.revisions = self.done = 0
        self.open = {}  # a transaction's name -> the blobs that it wrote
        self.known, self.outside = set(), set()
        self.views = set()
        self.places = {}  # the directory in which each of those blobs was written
        self.drafts = collections.defaultdict(set)  # what was uncommitted outside, since each began
        os.makedirs(self.work)
        if subprocess.check_output(["stat", "-fc%T", top], text=True) == "btrfs\n":
            self.uxfs("init", ".")
        split = "git config core.splitIndex true" if chance.random() < 0.2 else ":"
        version = f"git config index.version {chance.choice([2, 2, 4])}"
        self.shell(f"""set -e; git init -qb main; {split}; {version}; git config gc.auto 0
            git config maintenance.auto false; git config core.editor true
            for f in host x y z all; do mkdir $f; echo $f >$f/0; done; git add .; git commit -qm base
            git clone -q . ../up; git -C ../up config receive.denyCurrentBranch ignore
            git remote add origin {top}/up; git fetch -q""", check=True)

    def call(self, words, directory=None, check=False):
        done = subprocess.run(words, cwd=directory or self.work, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, errors="replace")
        self.expect(not check or done.returncode == 0, f"{words}: {done.stdout}{done.stderr}")
        return done

    def shell(self, script, name=None, check=False):
        if not name:
            return self.call(["sh", "-c", script], check=check).stdout
        self.open.setdefault(name, set())
        if not self.is_mounted:
            job = ["uxrun", "--keep", "--name", name, "--scratch", self.top, "--"]
            return self.call([*job, "sh", "-c", script + "\n:"], check=True).stdout
        if name not in self.views:
            os.mkdir(f"{self.top}/{name}")
            self.uxfs("mount", ".", f"{self.top}/{name}", "--name", name, check=True)
            self.views.add(name)
        return self.call(["sh", "-c", script], f"{self.top}/{name}").stdout

    def uxfs(self, *words, check=False):
        done = self.call(["uxfs", *words], check=check)
        self.history.append(f"uxfs {shlex.join(words)}  # {done.returncode}")
        self.history += [line for line in done.stderr.splitlines() if "was read" not in line]
        return done

    def expect(self, holds, complaint):
        if not holds:
            raise AssertionError("\n".join([*self.history, f"in {self.top}: {complaint}"]))

    def observe(self, name=None):
        return State(self.shell(OBSERVE, name))

    def close(self):
        for name in self.views:
            self.uxfs("unmount", f"{self.top}/{name}", check=True)
        if self.revisions:
            self.uxfs("fsck", check=True)
        for name in self.open:
            self.uxfs("abort", name, "--discard")

    def choose_operation(self, name):
        """A line of shell. Each edit has bytes of its own, mostly in a directory of its own."""
        pick = self.chance.choice
        self.serial += 1
        mark = f"{name or 'host'}{self.serial}"
        path = f"{name or 'host' if self.chance.random() < 0.9 else 'all'}/{pick('0123')}"
        write = f"mkdir -p {os.path.dirname(path)}; echo {mark} >{path}"
        branch = pick(BRANCHES)
        if name:
            self.open.setdefault(name, set()).add(blob_of(mark + "\n"))
            self.places[blob_of(mark + "\n")] = os.path.dirname(path)
        upstream = f"git -C {self.top}/up"
        return self.chance.choices(*zip(
            (write, 10),
            (f"{write}; git add {path}", 8),
            (f"{write}; git add {path}; git commit -qm {mark}", 30),
            (f"{write}; git add -A; git commit -qm {mark}", 6),
            (f"rm -f {path}", 2),
            (f"git rm -qf {path}; git commit -qm {mark}", 2),
            (f"git mv {path} {path}m", 1),
            (f"git commit -q --amend -m {mark}", 1),
            ("git status -s", 4),
            ("git reset -q", 1),
            (f"git reset -q {pick(['--soft', '--hard'])} HEAD~", 1),
            (f"git branch {branch}", 2),
            (f"git branch -D {branch}", 1),
            (f"git switch -qc {mark}", 1),
            (f"git switch -q {branch}", 2),
            ("git switch -q --detach", 0.3),
            (f"git tag {pick(['', '-am note'])} {pick([mark, mark, 'v1'])}", 2),
            (f"{write}; git stash -qum {mark}", 3),
            (f"git stash {pick(['pop', 'drop'])} -q", 2),
            (f"git merge -q {pick([branch, 'origin/main'])} || git merge --abort", 2),
            (f"git rebase -q {branch} || git rebase --abort", 0.7),
            (f"git merge -q --no-ff --no-commit {branch}", 0.3),
            ("git merge --abort", 0.5),
            (f"git config advice.{pick([mark, 'shared'])} {mark}", 1),
            ("git fetch -q", 2),
            ("git fetch -q" if name else f"{upstream} commit -q --allow-empty -m {mark}", 2),
            ("git pack-refs --all", 1.5),
            (f"git gc -q {pick(['', '--prune=now'])}", 1),
            ("git repack -qd" if name else PRUNE, 0.5),
        ))[0]

    def operate(self, name):
        lines = [self.choose_operation(name) for _ in range(self.chance.randint(1, 4))]
        self.history += [f"{name or 'host'}: {line}" for line in lines]
        self.done += len(lines)
        if name:
            self.shell("\n".join(lines), name)
        else:
            status = self.shell("{ %s\n} >&2; %s" % ("\n".join(lines), STATUS))
            self.note_dirty({line[3:] for line in status.splitlines()})

    def note_dirty(self, paths):
        """A job may commit the user's draft, which shows as a change if the user then drops it."""
        for name in NAMES:
            self.drafts[name] = self.drafts[name] | paths

    def change(self, *words):
        """Runs a command of uxfs's, and checks what holds for all. Gives what came before and after."""
        before = self.observe()
        self.outside = (self.outside & before.commits) | (before.commits - self.known)
        done = self.uxfs(*words)
        after = self.observe()
        self.known |= before.commits | after.commits
        self.note_dirty(after.dirty)
        self.done += 1
        self.tally[f"{words[0]} {done.returncode}"] += 1
        for phrase in "replayed", "merge commit", "a revert", "moved back", "is kept under":
            self.tally[phrase] += done.returncode == 0 and phrase in done.stderr
        fsck = self.call(["git", "fsck", "--strict", "--no-dangling"])
        self.expect(BROKEN not in after.dirty, "git status fails")
        self.expect(fsck.returncode == 0 and "error" not in fsck.stderr, f"G1: {fsck}")
        lost = (before.commits & self.outside) - after.commits
        self.expect(not lost, f"G2: {lost}")
        is_pruned = "--branch" in words and "git has pruned" in done.stderr
        self.expect(done.returncode in (0, 121) or is_pruned, "it failed")
        if done.returncode or words[0] in ("abort", "rewind"):
            self.expect((before.refs, before.visible()) == (after.refs, after.visible()),
                        "it changed the workspace")
            self.expect(".git" not in done.stderr or done.returncode == 0, "it named git's files")
        self.revisions += "committed r" in done.stderr
        return before, done, after

    def check_landing(self, own, paths, moves, before, after, written, drafts):
        for path in before.files.keys() | after.files.keys() | paths:
            old, ours, new = (state.files.get(path) for state in (before, own, after))
            is_written = blob_of(ours or "") in written
            right = [old] if path not in paths else [ours] if is_written else [old, ours]
            if path in moves and not is_written:  # what the user did to the file moves with it
                right.append(before.files.get(moves[path], ours))
            self.expect(new in right, f"{path} was {old!r}, and {ours!r} in the view, and is {new!r}")
        lost = (own.blobs() & written) - after.blobs()
        self.expect(not lost, f"the transaction's blobs are lost: {lost}")
        for path in before.staged - paths:
            self.expect(before.index[path][0] in after.blobs() or path in own.dirty
                        or own.index.get(path) != before.index[path], f"{path} was staged")
        dirty = before.dirty | own.dirty | drafts
        strange = after.dirty - dirty - {path for path in moves if moves[path] in dirty}
        self.expect(not strange or BROKEN in own.dirty,
                    f"neither side had left these uncommitted: {strange}")

    def commit(self, name):
        own, written = self.observe(name), self.open[name]
        changes = json.loads(self.call(["uxfs", "status", name, "--json"], check=True).stdout)
        paths = {change[key] for change in changes["changes"] for key in ("path", "from")
                 if change[key] and not change[key].startswith(".git/") and change["type"] == "file"}
        moves = {change["path"]: change["from"] for change in changes["changes"] if change["from"]}
        if paths and self.chance.random() < 0.15:
            part = self.chance.choice(sorted(paths)).split("/")[0]
            if self.call(["uxfs", "commit", "--dry-run", name, "--", part]).returncode in (0, 121):
                if self.change("commit", name, "--", part)[1].returncode == 0:
                    written -= {blob for blob in written if self.places[blob] == part}
                self.forget_ended()
            return
        drafts = self.drafts[name]
        before, done, after = self.change("commit", name)
        if done.returncode == 0:
            self.check_landing(own, paths, moves, before, after, written, drafts)
            self.open[name], self.drafts[name] = set(), after.dirty
            if "committed r" in done.stderr and self.chance.random() < 0.3:
                self.undo_at_once(before, after)
        elif self.chance.random() < 0.85:
            self.settle(name, own, written)
        self.forget_ended()

    def forget_ended(self):
        listed = json.loads(self.call(["uxfs", "list", "--json"], check=True).stdout)
        self.open = {each["name"]: self.open[each["name"]] for each in listed}

    def settle(self, name, own, written):
        how = self.chance.choice(["--ours", "--theirs", "--branch"])
        before, done, after = self.change("commit", name, how,
                                          f"landed{self.serial}{name}" if how == "--branch" else ".")
        if how != "--ours":
            self.expect(done.returncode == 0 or how == "--branch", "--theirs did not settle it")
        if how == "--branch" and done.returncode == 0:
            self.expect((before.index, before.files, before.dirty)
                        == (after.index, after.files, after.dirty), "the checkout changed")
            lost = ({blob_of(text) for text in own.files.values()} & written) - after.blobs()
            self.expect(not lost, f"the branch lacks {lost}")
        if done.returncode != 0:
            self.change("abort", name)
        self.open[name], self.drafts[name] = set(), after.dirty

    def undo_at_once(self, before, after):
        _, done, undone = self.change("undo")
        self.expect(done.returncode == 0 and undone.visible() == before.visible(),
                    f"the undo differs: {undone.visible() ^ before.visible()}")
        if self.chance.random() < 0.7:
            _, done, redone = self.change("undo")
            self.expect(done.returncode == 0 and redone.visible() == after.visible(),
                        f"the redo differs: {redone.visible() ^ after.visible()}")

    def go_back(self):
        revision = self.chance.randint(max(self.revisions - 4, 1), self.revisions)
        if self.chance.random() < 0.75:
            self.change("undo", f"r{revision}")
            return
        before, done, after = self.change("restore", f"r{revision - 1}")
        self.expect(done.returncode == 0, "a restore has no conflicts")
        if "committed r" in done.stderr:
            _, done, undone = self.change("undo")
            self.expect(done.returncode == 0 and undone.files == before.files,
                        f"an edit is lost: {undone.files.items() ^ before.files.items()}")

    def rewind(self, name):
        self.uxfs("savepoint", name, "--label", "here", check=True)
        written = set(self.open[name])
        self.operate(name)
        self.change("rewind", name, "--label", "here")
        self.open[name] = written

    def step(self):
        name, roll = self.chance.choice(NAMES), self.chance.random()
        if roll < 0.3:
            self.operate(None)
        elif roll < 0.7 or not self.open.get(name):
            self.operate(name)
        elif roll < 0.92:
            self.commit(name)
        elif roll < 0.94:
            self.rewind(name)
        elif self.revisions:
            self.go_back()


def main():
    seed, operations, directory = int(sys.argv[1]), int(sys.argv[2]), os.path.abspath(sys.argv[3])
    tally = collections.Counter()
    done = 0
    while done < operations:
        top = f"{directory}/seed-{seed}"
        os.environ["UXFS_STORE"] = f"{top}/stores"
        world = World(random.Random(seed), top, tally)
        while world.done < min(ROUND, operations - done):
            world.step()
        world.close()
        shutil.rmtree(top, ignore_errors=True)
        done, seed = done + world.done, seed + 1
    print(f"{done} operations:", ", ".join(f"{key}: {n}" for key, n in sorted(tally.items())))


if __name__ == "__main__":
    main()
