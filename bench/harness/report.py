"""Turns the benchmark's times into a table, its targets and a chart."""

from dataclasses import dataclass, field
from statistics import geometric_mean
from typing import Any

Workload = dict[str, Any]


@dataclass
class Results:
    workloads: list[Workload]
    ms: dict[str, dict[str, float]]
    """By runner, and then by workload."""
    subject: str = "weft"
    figures: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    """Whatever else was measured, by its name and then as `ms` is."""

    @staticmethod
    def joined(parts: list["Results"]) -> "Results":
        ms: dict[str, dict[str, float]] = {"weft": {}}
        for part in parts:
            for runner, times in part.ms.items():
                ms.setdefault(runner, {}).update(times)
        return Results([workload for part in parts for workload in part.workloads], ms)

    def names(self, *groups: str) -> list[str]:
        timed = self.ms[self.subject]
        return [w["name"] for w in self.workloads if w["group"] in groups and w["name"] in timed]

    def ratio(self, runner: str, name: str) -> float | None:
        """How many times longer than Weft a runner takes. "best" is the fastest peer."""
        peers = self.ms.keys() - {self.subject, "floor"} if runner == "best" else {runner}
        times = [self.ms[peer][name] for peer in peers if name in self.ms.get(peer, {})]
        return min(times) / self.ms[self.subject][name] if times else None

    def mean(self, runner: str, *groups: str) -> float | None:
        ratios = [r for name in self.names(*groups) if (r := self.ratio(runner, name))]
        return geometric_mean(ratios) if ratios else None


def markdown(rows: list[list[str]]) -> str:
    widths = [max(len(row[i]) for row in rows) for i in range(len(rows[0]))]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)


def figure(value: float | None) -> str:
    return "" if value is None else f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def table(results: Results, extras: dict[str, dict[str, float]] | None = None, unit: str = "ms") -> str:
    """`extras` are further columns, by heading and then by workload."""
    extras = extras or {}
    runners = [runner for runner in results.ms if runner != results.subject]
    runners += ["best"] if len(runners) > 1 else []
    rows = [["workload", f"{results.subject}, {unit}", *extras, *runners]]
    for group in dict.fromkeys(w["group"] for w in results.workloads):
        names = results.names(group)
        for name in names:
            own = [column[name] for column in (results.ms[results.subject], *extras.values())]
            rows.append([name, *map(figure, own + [results.ratio(r, name) for r in runners])])
        if len(names) > 1 and runners:
            means = [figure(results.mean(runner, group)) for runner in runners]
            rows.append([f"**{group}**", *[""] * (1 + len(extras)), *means])
    return markdown(rows)


@dataclass
class Target:
    what: str
    measured: float | None
    bound: float
    at_most: bool = False

    def row(self) -> list[str]:
        wanted = f"{'at most' if self.at_most else 'at least'} {self.bound}"
        if self.measured is None:
            return [self.what, wanted, "", "not measured"]
        met = self.measured <= self.bound if self.at_most else self.measured >= self.bound
        return [self.what, wanted, figure(self.measured), "met" if met else "MISSED"]


def targets(rows: list[Target]) -> str:
    return markdown([["figure", "target", "measured", ""], *(row.row() for row in rows)])


def chart(results: Results, *groups: str) -> str:
    """An SVG of bars: how many times faster than its best peer Weft is on each workload."""
    names = results.names(*groups)
    bars = [(name, r) for name in names if (r := results.ratio("best", name))]
    left, top, step = 120, 34, 17
    scale = 470 / max([1.0, *(ratio for _, ratio in bars)])
    height = top + step * len(bars) + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 {height}" width="640" '
        'font-family="sans-serif" font-size="12">',
        f'<rect width="640" height="{height}" fill="white"/>',
        f'<text x="{left}" y="20" font-weight="bold">Speed against the fastest peer on each '
        "workload (the line is a tie)</text>",
    ]
    colours = dict(zip(groups, ("#3a6ea5", "#c8553d", "#8d99ae")))
    fills = {w["name"]: colours.get(w["group"]) for w in results.workloads}
    for i, (name, ratio) in enumerate(bars):
        y, width = top + i * step, ratio * scale
        parts += [
            f'<text x="{left - 6}" y="{y + 11}" text-anchor="end">{name}</text>',
            f'<rect x="{left}" y="{y}" width="{width:.1f}" height="13" '
            f'fill="{fills[name]}"/>',
            f'<text x="{left + max(width, scale) + 4:.1f}" y="{y + 11}">{ratio:.{1 if ratio >= 2 else 2}f}×</text>',
        ]
    parts.append(f'<path d="M{left + scale:.1f} {top - 4}V{height - 8}" stroke="black"/></svg>')
    return "\n".join(parts) + "\n"
