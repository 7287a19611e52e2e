"""Results as a Markdown table, and as a chart."""

import itertools
import math
from collections.abc import Iterator
from html import escape

from bench.measure import Result

HEADER = (
    "| Work | Engine | Time | Peak memory | Over Bergy's time | Target | Notes |\n"
    "|---|---|--:|--:|--:|--:|---|"
)


def with_ratios(results: list[Result]) -> Iterator[tuple[Result, float | None]]:
    """Each result with its time over Bergy's, which comes first and has none."""
    for _, group in itertools.groupby(results, lambda result: result.title):
        ours, *others = group
        yield ours, None
        yield from ((other, other.seconds / ours.seconds) for other in others)


def duration(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def table_rows(results: list[Result]) -> Iterator[str]:
    for result, ratio in with_ratios(results):
        notes = [
            f"{round(v, 1):,g} {k}" for k, v in result.figures.items() if not k.startswith("Q")
        ]
        target = f"{result.target:.3g}" if result.target else ""
        if ratio and result.target and ratio < result.target:
            target = f"**missed** {target}"
        cells = [
            "" if ratio else result.title,
            result.name,
            duration(result.seconds),
            f"{result.peak_bytes / 1e6:,.0f} MB" if result.peak_bytes else "",
            f"{ratio:.3g}" if ratio else "",
            target,
            ", ".join(notes),
        ]
        yield f"| {' | '.join(cells)} |"


def chart(results: list[Result]) -> str:
    """A bar for each other engine's time over Bergy's, on a logarithmic scale."""
    bars = [(r, ratio) for r, ratio in with_ratios(results) if ratio and "Bergy" not in r.name]
    pitch, one, decade, width = 18, 560, 130, 900
    height = pitch * (len(bars) + 3)

    def at(ratio: float) -> float:
        return round(one + decade * math.log10(ratio), 1)

    parts = [f'<rect width="{width}" height="{height}" fill="white"/>']
    for tick in (1, 10, 100):
        parts.append(f'<path d="M{at(tick)} {pitch}V{height - 2 * pitch + 4}" stroke="#bbb"/>')
        parts.append(f'<text x="{at(tick)}" y="13" text-anchor="middle">{tick}x</text>')
    for row, (result, ratio) in enumerate(bars, 1):
        y, end = pitch * row + 4, at(ratio)
        colour = "#c4622d" if ratio < (result.target or 0) else "#2b6f9e"
        label = escape(f"{result.title}: {result.name}")
        parts += [
            f'<text x="460" y="{y + 11}" text-anchor="end">{label}</text>',
            f'<path d="M{one} {y + 7}H{end}" stroke="{colour}" stroke-width="12"/>',
            f'<text x="{max(end, one) + 4}" y="{y + 11}">{ratio:.3g}</text>',
        ]
    legend = "The other engine's time over Bergy's. Orange bars miss their target."
    parts.append(f'<text x="{width / 2}" y="{height - 10}" text-anchor="middle">{legend}</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"'
        ' font-family="sans-serif" font-size="12">\n' + "\n".join(parts) + "\n</svg>\n"
    )
