#!/usr/bin/env python3
"""Draw docs/rates.png from the tables of docs/performance.md. It needs matplotlib."""

import re
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[2] / "docs"
COLOURS = {"motion_lm": "tab:orange", "motion": "tab:blue"}


def main() -> None:
    page = (DOCS / "performance.md").read_text()
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained", sharey=True)
    for panel, data in zip(panels, ("CMU", "Bandai"), strict=True):
        title, _, table = page.partition(f"### {data}")[2].partition("\n#")[0].partition("\n")
        curves = defaultdict(list)
        for name, rate, error in re.findall(r"^\| (.+?) \| ([\d.]+) \| ([\d.]+) \|", table, re.MULTILINE):
            curves[name.replace("`", "")].append((float(rate), float(error)))
        markers = iter("s^Dv")
        for name, points in curves.items():
            style = "o-" if name in COLOURS else next(markers) + ":"
            panel.loglog(*zip(*points, strict=True), style, label=name, color=COLOURS.get(name, "dimgrey"))
        panel.set(title=data + title, xlabel="tokens a second")
        for axis, ticks in ((panel.xaxis, [5, 10, 30, 75, 150]), (panel.yaxis, [2, 5, 10, 20, 50, 100])):
            axis.set_ticks(ticks, map(str, ticks))
            axis.set_ticks([], minor=True)
        panel.grid(alpha=0.3)
        panel.legend(fontsize=8)
    panels[0].set_ylabel("local mean joint error, mm")
    figure.savefig(DOCS / "rates.png", dpi=100)


if __name__ == "__main__":
    main()
