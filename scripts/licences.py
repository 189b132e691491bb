#!/usr/bin/env python3
"""Prints the licences of all that some crates of this workspace link. usage: licences.py CRATE..."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice|copyright).*", re.IGNORECASE)

# The system's static libraries, with the places where distributions keep their licences.
SYSTEM_LIBRARIES = {
    "LLVM": ["/usr/share/doc/llvm-22-dev/copyright", "/usr/share/licenses/llvm*/LICENSE*", "{llvm}/LICENSE*"],
    "zlib": ["/usr/share/doc/zlib1g-dev/copyright", "/usr/share/licenses/zlib*/*"],
    "Zstandard": ["/usr/share/doc/libzstd-dev/copyright", "/usr/share/licenses/*zstd*/*"],
    "libstdc++": ["/usr/share/doc/libstdc++6/copyright", "/usr/share/licenses/*gcc*/*"],
}


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def texts(paths: list[Path]) -> list[str]:
    return [path.read_text(errors="replace").strip() for path in sorted(paths) if path.is_file()]


def of_crates(roots: list[str]) -> Iterator[tuple[str, str]]:
    tree = ["cargo", "tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none"]
    linked = {tuple(line.split()[:2]) for line in output(*tree, *(f"--package={it}" for it in roots)).splitlines()}
    host = output("rustc", "--print=host-tuple")
    metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version=1", f"--filter-platform={host}"))
    for crate in metadata["packages"]:
        if crate["source"] and (crate["name"], "v" + crate["version"]) in linked:
            files = [it for it in Path(crate["manifest_path"]).parent.rglob("*") if LICENCE_FILE.fullmatch(it.name)]
            # Some crates name their licence and carry no text of it.
            named = f"Under {crate['license']}, by {', '.join(crate['authors']) or 'its authors'}."
            for text in texts(files) or [named]:
                yield f"{crate['name']} {crate['version']}", text


def of_system_libraries() -> Iterator[tuple[str, str]]:
    llvm = output("sh", "-c", 'PATH="$LLVM_SYS_221_PREFIX/bin:$PATH"; llvm-config-22 --prefix || llvm-config --prefix')
    for name, patterns in SYSTEM_LIBRARIES.items():
        candidates = (texts(list(Path("/").glob(pattern.format(llvm=llvm).lstrip("/")))) for pattern in patterns)
        found = next(filter(None, candidates), [])
        if not found and (name == "LLVM" or sys.platform == "linux"):
            sys.exit(f"the licence of {name} is in none of {', '.join(patterns)}")
        # Debian's files name the common licences, and do not hold them.
        common = {Path(it.rstrip(".")) for it in re.findall(r"/usr/share/common-licenses/[\w.-]+", "".join(found))}
        yield from ((name, text) for text in found + texts(list(common)))
    yield "The standard library of Rust", "Under MIT OR Apache-2.0, by the Rust Project Developers."


def main() -> None:
    users: dict[str, set[str]] = {}
    for name, text in [*of_system_libraries(), *of_crates(sys.argv[1:])]:
        users.setdefault(text, set()).add(name)
    print("abreast links the following software. Each licence stands once, under the names of those that have it.")
    for text, names in users.items():
        print(f"\n{'=' * 80}\n{', '.join(sorted(names))}\n{'=' * 80}\n\n{text}")


main()
