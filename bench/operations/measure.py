"""Checks and times one row, on every side."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common.forms import fastest_turn
from common.turns import Message, Worker, take_turns
from threadpoolctl import threadpool_limits

from operations.arrays import Array, random_array
from operations.rows import EXACT_OPS, ROWS, Row
from operations.sides import KEEL, LIMIT
from operations.with_numpy import reference

# An element may be off by this share of its own size plus that of a typical element.
TOLERANCES = {"f32": 1e-4, "bf16": 2**-6}
# Under this many bytes or operations, the cost is the call's, and no limit of the hardware applies.
LEAST_WORK = 1 << 16
CHECK_ELEMENTS = 1 << 16  # at a time, which keeps the arithmetic in the cache


@dataclass(frozen=True)
class Result:
    row: Row
    work: Message  # what the limit was asked to do
    seconds: dict[str, float]  # for each side that has the op

    def peers(self) -> dict[str, float]:
        return {side: time for side, time in self.seconds.items() if side not in (KEEL, LIMIT)}

    def ratio(self) -> float | None:
        """How many times as fast as the best peer Keel is."""
        return min(self.peers().values()) / self.seconds[KEEL] if self.peers() else None


def check(row: Row, side: str, path: Path, expected: Array) -> None:
    """Stops the run unless the file holds the expected result, which is flat and f32."""
    result = np.memmap(path, np.float32, "r")
    if result.size != expected.size:
        sys.exit(f"{row.name}: {side} gives {result.size} elements, not {expected.size}")
    tolerance = 0 if row.op in EXACT_OPS else TOLERANCES[row.dtype]
    typical = abs(expected[:CHECK_ELEMENTS]).mean()
    for start in range(0, expected.size, CHECK_ELEMENTS):
        got, wanted = (x[start : start + CHECK_ELEMENTS] for x in (np.asarray(result), expected))
        right = abs(got - wanted) <= tolerance * (abs(wanted) + typical)
        if not right.all():
            i = right.argmin()
            sys.exit(f"{row.name}: {side} gives {got[i]} at element {start + i}, not {wanted[i]}")


def least_work(row: Row, inputs: list[Array], result: Array) -> Message:
    if row.flops:
        return {"flops": row.flops, "bf16": row.dtype == "bf16"}
    read = inputs[:1] if row.op == "cast_into" else inputs
    return {"read": row.reads or sum(x.nbytes for x in read), "write": result.nbytes}


def measure(row: Row, sides: dict[str, Worker], folder: Path, threads: int, rounds: int) -> Result:
    inputs = [random_array(spec) for spec in row.inputs]
    files = []
    for index, (array, spec) in enumerate(zip(inputs, row.inputs, strict=True)):
        array.tofile(folder / str(index))
        files.append({"path": str(folder / str(index)), "dtype": spec.dtype, "shape": spec.shape})
    result = reference(row, inputs)
    expected = result.astype(np.float32, copy=False).ravel()
    request = {"row": ROWS.index(row), "op": row.op, "inputs": files, "dtype": row.dtype}
    request |= {"numbers": [*map(int, row.numbers)], "shape": result.shape}

    turns, saved = {}, folder / "result"
    for side, worker in sides.items():
        forms = 0 if side == LIMIT else worker.ask(request)["forms"]
        for form in range(forms):
            worker.ask({"form": form, "save": str(saved)})
            check(row, side, saved, expected)
            saved.unlink()
        if forms:
            turns[side] = fastest_turn(worker, forms)
    for file in folder.iterdir():
        file.unlink()  # before the system spends time on writing it to a disk

    work = least_work(row, inputs, result)
    if LIMIT in sides and sum(work.values()) >= LEAST_WORK:
        forms = sides[LIMIT].ask(work | {"threads": threads})["forms"]
        turns[LIMIT] = fastest_turn(sides[LIMIT], forms)
    return Result(row, work, dict(zip(turns, take_turns([*turns.values()], rounds), strict=True)))


def measure_rows(
    rows: Sequence[Row], sides: dict[str, Worker], threads: int, rounds: int
) -> list[Result]:
    results = []
    # The reference gets one thread, since idle ones would spin in the others' turns.
    with TemporaryDirectory() as folder, threadpool_limits(1):
        for index, row in enumerate(rows):
            if sys.stderr.isatty():
                print(f"\r\033[K{index + 1}/{len(rows)} {row.name}\r", end="", file=sys.stderr)
            results.append(measure(row, sides, Path(folder), threads, rounds))
    return results
