"""What the lines of a program cost, as text and for a notebook."""

import html
import re
import sys

_NOTE = re.compile(r"^ *(\d+) \| .*\n +=(.*)\n", re.MULTILINE)


class Explanation:
    """The text of `abreast explain`."""

    def __init__(self, text: str, name: str, source: bytes) -> None:
        self._text, self._name, self._source = text, name, source

    def __repr__(self) -> str:
        return self._text

    def show(self) -> None:
        ipython = sys.modules.get("IPython")
        (ipython.display.display if ipython and ipython.get_ipython() else print)(self)

    def _repr_html_(self) -> str:
        own = re.search(rf"^{re.escape(self._name)}\n((?:.+\n)*)", self._text, re.MULTILINE)
        if self._name.endswith(".spv") or not own:
            return f"<pre>{html.escape(self._text)}</pre>"
        notes = {int(number): note for number, note in _NOTE.findall(own[1])}
        listing = ""
        for number, line in enumerate(self._source.splitlines(), 1):
            note = f"  <mark>{html.escape(notes[number].strip())}</mark>" if number in notes else ""
            listing += f"{number:4} {html.escape(line.decode(errors='replace'))}{note}\n"
        return f"<pre>{html.escape(self._text[: own.start()])}{listing}{html.escape(self._text[own.end() :])}</pre>"
