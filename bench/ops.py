"""Every family of ops on the CPU: Keel beside its peers and the machine's limits, in one run."""

import argparse
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from common.forms import fastest_turn
from common.report import hardware
from common.turns import Worker, argument_parser, take_turns
from operations.chart import ratio_chart
from operations.markdown import rate, results_table, summary
from operations.measure import measure_rows
from operations.peer import serve_peer
from operations.rows import ROWS, add_row_option
from operations.sides import KEEL, LIMIT, PEERS, start_keel, start_limits, start_peer

MACHINE_LIMITS = {
    "reading memory": {"read": 1 << 29},
    "copying (bytes read and written)": {"read": 1 << 28, "write": 1 << 28},
    "f32 multiply-adds": {"flops": 1 << 30},
    "bf16 dot products (f32 where there are none)": {"flops": 1 << 30, "bf16": True},
}
METHOD = (
    "Each time is for one call. Keel is called from C, with a scope and a new result for each "
    "call. Every result is checked against NumPy's before it is timed. A row's limit takes turns "
    "with the others: it is a bare loop that moves as many bytes, from the same level of memory, "
    "or that does as many multiply-adds. A dash marks an op that a peer lacks, or work too small "
    "to have a limit."
)


def parse_arguments() -> argparse.Namespace:
    parser = argument_parser(__doc__)
    add_row_option(parser)
    parser.add_argument(
        "--peers",
        nargs="+",
        choices=[*PEERS, "none"],
        help="if not all; with --isa, if not all that can be held to it",
    )
    parser.add_argument("--isa", choices=["avx2"], help="the most that any side may use")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw the ratios in this file")
    parser.add_argument("--serve", choices=PEERS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.isa and "avx2" not in Path("/proc/cpuinfo").read_text().split():
        parser.error("this processor has no AVX2")
    usual = [name for name, peer in PEERS.items() if peer.to_avx2 or not arguments.isa]
    arguments.peers = [name for name in PEERS if name in (arguments.peers or usual)]
    if arguments.chart and not (arguments.peers and arguments.chart.parent.is_dir()):
        parser.error("--chart needs a peer, and a folder that exists")
    return arguments


def machine_limits(limits: Worker, threads: int, rounds: int) -> str:
    rates = []
    for name, work in MACHINE_LIMITS.items():
        turn = fastest_turn(limits, limits.ask(work | {"threads": threads})["forms"])
        rates.append(f"{name}, {rate(work, take_turns([turn], rounds)[0])}")
    return f"The machine's limits: {'; '.join(rates)}."


def avx2_note(peers: list[str]) -> str:
    held = ", ".join([KEEL, *(PEERS[name].title for name in peers if PEERS[name].to_avx2)])
    free = [
        f"{peer.title} cannot be, and {'runs at full width' if name in peers else 'is left out'}."
        for name, peer in PEERS.items()
        if not peer.to_avx2
    ]
    return " ".join([f"{held} and the limits are held to AVX2.", *free])


def compare(arguments: argparse.Namespace) -> None:
    peers, threads, rounds = arguments.peers, arguments.threads, arguments.rounds
    avx2 = arguments.isa == "avx2"
    heading = f"{threads} threads, medians of {rounds} turns, on {hardware()}."
    paragraphs = [f"{heading} {avx2_note(peers)}" if avx2 else heading]
    with ExitStack() as stack:
        sides = {KEEL: stack.enter_context(start_keel(threads, avx2))}
        for name in peers:
            sides[PEERS[name].title] = stack.enter_context(start_peer(name, threads, avx2))
        sides[LIMIT] = stack.enter_context(start_limits(avx2))
        results = measure_rows(arguments.rows or ROWS, sides, threads, rounds)
        paragraphs += [results_table(results, [PEERS[name].title for name in peers])]
        paragraphs += summary(results)
        if not arguments.rows:
            paragraphs += [machine_limits(sides[LIMIT], threads, rounds), METHOD]
            paragraphs += ["\n".join(f"- {PEERS[name].describe()}" for name in peers)]
    print("\n\n".join(paragraphs).rstrip())
    if arguments.chart:
        ratios = {result.row.name: ratio for result in results if (ratio := result.ratio())}
        title = "Keel's speed over that of each row's best peer" + ", with AVX2" * avx2
        arguments.chart.write_text(ratio_chart(title, ratios), "utf-8")


def main() -> None:
    arguments = parse_arguments()
    if arguments.serve:
        serve_peer(import_module(f"operations.with_{arguments.serve}").prepare, arguments.threads)
    else:
        compare(arguments)


if __name__ == "__main__":
    main()
