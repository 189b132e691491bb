"""Draws speed-ups as an SVG bar chart."""

import math
from html import escape

WIDTH, LEFT, RIGHT, TOP, ROW = 720, 140, 60, 44, 20
GAIN, LOSS, INK, GRID = "#2b6cb0", "#c53030", "#1a202c", "#cbd5e0"


def speed_up_chart(title: str, speed_ups: dict[str, float]) -> str:
    """Bars start at 1 on a logarithmic axis, so that a loss is as long as the gain that makes up for it."""
    lowest = min(0, math.floor(math.log2(min(speed_ups.values()))))
    highest = max(1, math.ceil(math.log2(max(speed_ups.values()))))
    bottom = TOP + ROW * len(speed_ups)

    def x_of(ratio: float) -> float:
        return round(LEFT + (math.log2(ratio) - lowest) / (highest - lowest) * (WIDTH - LEFT - RIGHT), 1)

    def text(x: float, y: int, words: str, anchor: str) -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{INK}">{escape(words)}</text>'

    shapes = ['<rect width="100%" height="100%" fill="white"/>', text(WIDTH / 2, 24, title, "middle")]
    for tick in (2.0**power for power in range(lowest, highest + 1)):
        shapes.append(f'<path d="M{x_of(tick)} {TOP}V{bottom}" stroke="{INK if tick == 1 else GRID}"/>')
        shapes.append(text(x_of(tick), bottom + 16, f"{tick:g}x", "middle"))
    for row, (name, ratio) in enumerate(sorted(speed_ups.items(), key=lambda item: -item[1])):
        y = TOP + ROW * row
        start, end = sorted((x_of(1), x_of(ratio)))
        colour = GAIN if ratio >= 1 else LOSS
        shapes.append(f'<rect x="{start}" y="{y + 3}" width="{end - start:.1f}" height="{ROW - 6}" fill="{colour}"/>')
        shapes += [text(LEFT - 8, y + 14, name, "end"), text(end + 6, y + 14, f"{ratio:.2f}", "start")]
    size = f'width="{WIDTH}" height="{bottom + 28}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, *shapes, "</svg>\n"])
