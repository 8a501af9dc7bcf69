"""The benchmark's results as a Markdown table and a chart."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

PEERS = ("ONNX Runtime", "OpenVINO")


@dataclass
class Result:
    name: str
    macs: int
    peak: float  # Multiply-adds a second, measured in the same rounds.
    seconds: dict[str, float]  # For ingot, and for each peer that runs the model.
    remarks: list[str]

    def ratio(self, *peers: str) -> float:
        return min(self.seconds.get(peer, math.inf) for peer in peers) / self.seconds["ingot"]


HEADER = (
    "| Model | ingot (us) | ONNX Runtime (us) | OpenVINO (us) | Against ONNX Runtime "
    "| Against the faster | Share of FMA peak | Remarks |\n| --- |" + " --: |" * 6 + " --- |"
)


def row(result: Result) -> str:
    times = [result.seconds.get(engine) for engine in ("ingot", *PEERS)]
    cells = [
        result.name,
        *("" if t is None else f"{t * 1e6:,.{0 if t > 1e-4 else 1}f}" for t in times),
        f"{result.ratio(PEERS[0]):.2f}",
        f"{result.ratio(*PEERS):.2f}",
        f"{result.macs / result.seconds['ingot'] / result.peak:.0%}",
        "; ".join(result.remarks),
    ]
    return f"| {' | '.join(cells)} |"


def summary(results: Sequence[Result]) -> str:
    lines = [f"FMA peak: {statistics.median(r.peak for r in results) / 1e9:.1f} GMAC/s."]
    for title, peers in ((PEERS[0], PEERS[:1]), ("the faster peer", PEERS)):
        ratios = [result.ratio(*peers) for result in results]
        mean = statistics.geometric_mean(ratios)
        lines.append(f"Against {title}: geometric mean {mean:.2f}, least {min(ratios):.2f}.")
    return "\n".join(lines)


def chart(results: Sequence[Result]) -> str:
    """An SVG with a bar for each model, on a log scale that starts from the faster peer."""
    origin, per_doubling, pitch = 290, 80, 18
    height = pitch * (len(results) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}" '
        'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>',
        f'<text x="{origin}" y="14">Times as fast as the faster peer (log scale)</text>',
    ]
    for line, result in enumerate(sorted(results, key=lambda r: -r.ratio(*PEERS))):
        ratio, y = result.ratio(*PEERS), pitch * (line + 2)
        end = origin + per_doubling * math.log2(ratio)
        parts += [
            f'<text x="8" y="{y}">{escape(result.name)}</text>',
            f'<rect x="{min(origin, end):.0f}" y="{y - 11}" width="{abs(end - origin):.0f}" '
            f'height="13" fill="{"#2a6f97" if ratio >= 1 else "#c1442e"}"/>',
            f'<text x="{max(origin, end) + 5:.0f}" y="{y}">{ratio:.2f}</text>',
        ]
    return "\n".join([*parts, f'<path d="M{origin} 20V{height}" stroke="black"/></svg>\n'])
