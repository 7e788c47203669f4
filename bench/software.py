"""The GPU back ends on software drivers: beside ggml on lavapipe, and beside CLBlast on PoCL."""

import argparse
import subprocess
import sys
from collections.abc import Sequence
from importlib import import_module
from statistics import median

from common.report import hardware, table
from common.turns import DRIVERS, Worker, argument_parser
from operations.markdown import duration, results_table, summary
from operations.measure import measure_rows
from operations.peer import serve_peer
from operations.rows import ROWS, Row, add_row_option
from operations.sides import KEEL

# For each back end: the driver, the peer's title and its module.
CONTESTS = {"vulkan": ("lavapipe", "ggml", "ggml"), "opencl": ("PoCL", "CLBlast", "clblast")}
# On lavapipe, ggml is fastest without its matrix and f16 kernels, which also narrow f32 operands.
GGML_SETTINGS = ["GGML_VK_VISIBLE_DEVICES=0"]
GGML_SETTINGS += [f"GGML_VK_DISABLE_{part}=1" for part in ("COOPMAT", "COOPMAT2", "F16")]


def start_seconds(side: str, backend: str) -> float:
    return float(subprocess.check_output([DRIVERS / "start", side, backend]))


def start_table(backends: list[str], rounds: int) -> str:
    lines = []
    for backend in backends:
        start_seconds("keel", backend)  # warms the caches
        pairs = [[start_seconds(side, backend) for side in ("keel", "bare")] for _ in range(rounds)]
        keel, bare = map(median, zip(*pairs, strict=True))
        lines.append([CONTESTS[backend][0], duration(keel), duration(bare), f"{keel / bare:.2f}×"])
    return table(["Start-up", "Keel's first result", "The bare driver", "Ratio"], lines)


def contest(backend: str, rows: Sequence[Row], threads: int, rounds: int) -> list[str]:
    driver, title, module = CONTESTS[backend]
    if backend == "opencl":
        rows = [row for row in rows if row.op == "matmul" and row.dtype == "f32"]
    held = ("env", f"LP_NUM_THREADS={threads}", f"POCL_MAX_PTHREAD_COUNT={threads}")
    with (
        Worker(*held, DRIVERS / "ops", f"--device={backend}") as keel,
        Worker(*held, *GGML_SETTINGS, sys.executable, __file__, "--serve", module) as peer,
    ):
        results = measure_rows(rows, {KEEL: keel, title: peer}, threads, rounds)
    return [f"On {driver}:", results_table(results, [title]), *summary(results)] if rows else []


def main() -> None:
    parser = argument_parser(__doc__)
    add_row_option(parser)
    parser.add_argument("--backends", nargs="+", choices=CONTESTS, default=[*CONTESTS])
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    threads, rounds = arguments.threads, arguments.rounds
    if arguments.serve:
        serve_peer(import_module(f"operations.with_{arguments.serve}").prepare, threads)
        return
    paragraphs = [
        f"Software drivers, not a GPU: {threads} threads, medians of {rounds} turns, "
        f"on {hardware()}.",
        start_table(arguments.backends, rounds),
    ]
    for backend in arguments.backends:
        paragraphs += contest(backend, arguments.rows or ROWS, threads, rounds)
    print("\n\n".join(paragraphs))


if __name__ == "__main__":
    main()
