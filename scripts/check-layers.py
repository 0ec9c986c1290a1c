#!/usr/bin/env python3
"""Fails the build if the source breaks the project's structure. Meson runs it in the build directory.

Usage: check-layers.py SOURCE-ROOT [--module FOLDER [PUBLIC-HEADER...] | --next-layer]...

1. A folder includes and calls only folders in lower layers.
2. It includes only those of their headers that they list as public.
3. The files of a folder do not call one another in a circle.
4. A global symbol starts with its folder's name or with the name of a file there, and no two folders
   share such a prefix. Only what include/ux/ declares starts with ux_.
"""

import graphlib
import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


@dataclass
class Module:
    layer: int
    public: set[str]


@dataclass
class Symbols:
    defined: dict[str, Path]  # the source file of each global symbol
    used: dict[Path, set[str]]


def parse_modules(words: list[str]) -> dict[Path, Module]:
    modules: dict[Path, Module] = {}
    layer = 0
    public: set[str] = set()
    for previous, word in zip(["", *words], words):
        if word == "--next-layer":
            layer += 1
        elif previous == "--module":
            public = set()
            modules[Path(word)] = Module(layer, public)
        elif word != "--module":
            public.add(word)
    return modules


def read_symbols(root: Path, modules: dict[Path, Module]) -> Symbols:
    sources: dict[str, Path] = {}
    for entry in json.loads(Path("compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if source.is_relative_to(root) and source.relative_to(root).parent in modules:
            sources[entry["output"]] = source.relative_to(root)
    listing = subprocess.check_output(["nm", "-APg", *sources], text=True)
    symbols = Symbols({}, defaultdict(set))
    for line in listing.splitlines():
        output, name, kind = line.split()[:3]
        if kind == "U":
            symbols.used[sources[output[:-1]]].add(name)
        elif name != "main" and not name.startswith("_"):  # those are the compiler's
            symbols.defined[name] = sources[output[:-1]]
    return symbols


def check_includes(root: Path, modules: dict[Path, Module]) -> Iterator[str]:
    for folder, module in modules.items():
        for file in sorted((root / folder).glob("*.[ch]")):
            for name in INCLUDE.findall(file.read_text()):
                header = Path(folder.parts[0], name)
                where = f"{folder / file.name}: includes {name}"
                if name.startswith("ux/"):
                    continue
                if header.parent == folder:
                    if file.name in module.public and header.name not in module.public:
                        yield f"{where}, which is private, though it is public itself"
                elif header.parent not in modules or modules[header.parent].layer >= module.layer:
                    yield f"{where}, which is not in a lower layer"
                elif header.name not in modules[header.parent].public:
                    yield f"{where}, which is private to its folder"


def check_calls(modules: dict[Path, Module], symbols: Symbols) -> Iterator[str]:
    calls: dict[Path, dict[Path, set[Path]]] = defaultdict(lambda: defaultdict(set))
    for file, names in sorted(symbols.used.items()):
        for name in sorted(names & symbols.defined.keys()):
            other = symbols.defined[name]
            if other.parent == file.parent:
                calls[file.parent][file].add(other)
            elif modules[other.parent].layer >= modules[file.parent].layer:
                yield f"{file}: uses {name} of {other}, which is not in a lower layer"
    for folder, graph in calls.items():
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            circle = " -> ".join(file.name for file in reversed(error.args[1]))
            yield f"{folder}: its files call one another in a circle: {circle}"


def check_prefixes(root: Path, modules: dict[Path, Module], symbols: Symbols) -> Iterator[str]:
    contracts = {word for header in root.glob("include/ux/*.h")
                 for word in re.findall(r"\bux_\w+", header.read_text())}
    stems = {folder: {file.stem for file in (root / folder).glob("*.[ch]")} for folder in modules}
    owners = {folder.parts[1]: Path(*folder.parts[:2]) for folder in modules}
    for name, file in sorted(symbols.defined.items()):
        if name in contracts or name.startswith(tuple(f"{part}_" for part in file.parent.parts[1:])):
            continue
        prefix = max((stem for stem in stems[file.parent] if name.startswith(f"{stem}_")),
                     key=len, default=None)
        if prefix is None:
            yield f"{file}: {name} starts with neither its folder's name nor that of a file there"
        elif owners.setdefault(prefix, file.parent) != file.parent:
            yield f"{file}: {name} has the prefix {prefix}_, which {owners[prefix]} has too"


def main() -> int:
    root = Path(sys.argv[1]).resolve()
    modules = parse_modules(sys.argv[2:])
    symbols = read_symbols(root, modules)
    faults = [*check_includes(root, modules), *check_calls(modules, symbols),
              *check_prefixes(root, modules, symbols)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
