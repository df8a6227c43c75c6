"""Draw the README's chart from the rows that `compare.py --json` wrote.

python benchmarks/chart.py rows.json docs/speed.svg
"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt


def main(rows_file, output):
    rows = json.loads(Path(rows_file).read_text())
    names = list(dict.fromkeys(row["name"] for row in rows))
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "s2sad", "font.size": 9}
    figure, axes = plt.subplots(figsize=(7, 4.6), layout="constrained")
    for size, marker, colour in (("small", "o", "#e08214"), ("large", "s", "#2166ac")):
        ratios = {row["name"]: row["ratio"] for row in rows if row["size"] == size}
        axes.plot(
            [ratios[name] for name in names], names, marker, color=colour, label=f"{size} input"
        )
    axes.axvline(1, color="black", linewidth=1)
    ticks = [1, 2, 5, 10, 20, 50, 100]
    axes.set(
        xscale="log",
        xlabel="speed of s2sad relative to the fastest of JAX, PyTorch and torch.compile",
    )
    axes.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    axes.legend(loc="upper right")
    figure.savefig(output, metadata={"Date": None} if output.endswith(".svg") else None)


if __name__ == "__main__":
    main(*sys.argv[1:])
