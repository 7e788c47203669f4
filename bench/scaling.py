"""How Keel's time grows when there is ten times as much data."""

import argparse
import subprocess

from card.plan import line_of
from common.report import table
from common.turns import DRIVERS
from operations.markdown import duration
from operations.rows import Row, along, attention, conv, linear, row


def rows(n: int) -> list[Row]:
    """The smaller size is already past a core's caches."""
    shape = (4096 * n, 2048)
    return [
        row("add", "add", shape, shape),
        row("transpose", "transpose", shape),
        along("sum", shape, 0),
        along("softmax", shape, 1),
        along("cumsum", ((1 << 23) * n,), 0),
        along("sort", ((1 << 19) * n,), 0),
        linear(256 * n, 768, 768),
        attention("decoding", (1, 8, 1, 64), (1, 8, 8192 * n, 64)),
        conv((2 * n, 64, 56, 56), 64, 3),
    ]


def seconds(device: str, work: list[Row]) -> list[float]:
    command = [str(DRIVERS / "card_ops"), f"--device={device}"]
    output = subprocess.check_output(command, input="".join(map(line_of, work)), text=True)
    return [float(line.split("\t")[1]) for line in output.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_known_args()[0].device
    pairs = zip(rows(1), seconds(device, rows(1)), seconds(device, rows(10)), strict=True)
    lines = [[x.name, duration(a), duration(b), f"{b / a:.1f}×"] for x, a, b in pairs]
    print(table([f"Work on {device}", "Time", "At ten times", "Growth"], lines))


if __name__ == "__main__":
    main()
