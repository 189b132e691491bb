#!/usr/bin/env python3
"""Times the language server from an edit of a long file to its diagnostics, and watches its memory.

usage: editor.py ABREAST [EDITS]
"""

import json
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

LINES = 4000
URI = "file:///long.ispc"


def long_file() -> str:
    """Copies of a ray tracer, each with names of its own."""
    one = (Path(__file__).parent / "kernels" / "ray_spheres.ispc").read_text()
    names = r"\b(Vec3|Sphere|vec3|sub|scale|dot3|intersect|ray_spheres)\b"
    return "\n" + "".join(re.sub(names, rf"\1_{copy}", one) for copy in range(LINES // one.count("\n") + 1))


def main() -> None:
    server = subprocess.Popen([sys.argv[1], "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(method: str, params: Any, **more: Any) -> None:
        assert server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        server.stdin.flush()

    def receive() -> Any:
        assert server.stdout
        length = int(server.stdout.readline().split()[1])
        return json.loads(server.stdout.read(length + 2))

    def resident_mebibytes() -> float:
        return int(Path(f"/proc/{server.pid}/statm").read_text().split()[1]) / 256

    send("initialize", {"capabilities": {}}, id=1)
    receive()
    send("initialized", {})
    text, edits = long_file(), int(sys.argv[2]) if sys.argv[2:] else 10_000
    send("textDocument/didOpen", {"textDocument": {"uri": URI, "languageId": "ispc", "version": 0, "text": text}})
    receive()
    times, memory = [], []
    for version in range(1, edits + 1):
        # Every other edit is wrong, and each has a name that no other had.
        line = f"uniform int edit_{version} = {'missing' if version % 2 else 1};"
        change = {"range": {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 99}}, "text": line}
        start = time.perf_counter()
        send("textDocument/didChange", {"textDocument": {"uri": URI, "version": version}, "contentChanges": [change]})
        if len(receive()["params"]["diagnostics"]) != version % 2:
            sys.exit(f"edit {version} got the wrong diagnostics")
        times.append((time.perf_counter() - start) * 1e3)
        memory.append(resident_mebibytes())
    server.kill()
    print(f"{len(text.splitlines())} lines: a median of {median(times):.1f} ms, and at most {max(times):.1f}")
    print(f"{memory[edits // 10]:.1f} MiB after a tenth of {edits} edits, and {memory[-1]:.1f} after all")


main()
