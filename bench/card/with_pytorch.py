"""Times eager PyTorch on the rows and the models of plan.py, and prints what report.awk reads.

It needs no other package. PYTORCH_DEVICE names another device than "cuda".
"""

import json
import mmap
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

import torch
from operations.pytorch_ops import DTYPES, OPS, argument_lists
from operations.rows import Input, Row

from card.networks import FORWARD, Weights
from card.plan import LISTS, MODELS, Model, work

DEVICE = os.environ.get("PYTORCH_DEVICE", "cuda")
TURNS, TURN_SECONDS = 3, 0.02
PROMPT, STEPS = 128, 32


def clock() -> float:
    if DEVICE == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def seconds_each(function: Callable[[], Any], calls: int) -> float:
    start = clock()
    for _ in range(calls):
        function()
    return (clock() - start) / calls


def best_seconds(function: Callable[[], Any]) -> float:
    function()
    calls = ceil(TURN_SECONDS / seconds_each(function, 1))
    return min(seconds_each(function, calls) for _ in range(TURNS))


def random_input(spec: Input, device: str) -> Any:
    if not spec.below:
        return torch.randn(spec.shape, device=device).to(DTYPES[spec.dtype])
    values = torch.rand(spec.shape, device=device) * spec.below
    return (values if spec.dtype == "f32" else values.floor()).to(DTYPES[spec.dtype])


def time_row(row: Row) -> None:
    inputs = [random_input(x, "cpu" if row.op == "upload" else DEVICE) for x in row.inputs]
    op = {
        "upload": lambda x: x.to(DEVICE),
        "download": torch.Tensor.cpu,
        "fill": lambda *shape: torch.full(shape, 1.5, device=DEVICE),
    }.get(row.op) or OPS[row.op]
    seconds = min(best_seconds(partial(op, *x)) for x in argument_lists(row, inputs))
    print(row.name, seconds, *work(row), sep="\t")


def load(path: Path) -> Weights:
    """As the safetensors package does: the file is mapped, and each tensor copied from it."""
    with path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    start = 8 + int.from_bytes(content[:8], "little")
    weights = {}
    for name, entry in json.loads(content[8:start]).items():
        if name != "__metadata__":
            first, end = entry["data_offsets"]
            raw = torch.frombuffer(
                content, dtype=torch.uint8, count=end - first, offset=start + first
            )
            values = raw.view(DTYPES[entry["dtype"].lower()]).view(entry["shape"])
            weights[name] = values.to(DEVICE, copy=True)
    return weights


def time_model(name: str, model: Model, folder: Path) -> None:
    prompt = torch.arange(PROMPT, device=DEVICE)
    turns = []
    for _ in range(TURNS):
        start = clock()
        forward = partial(FORWARD[name], model.config, load(folder / "model.safetensors"))
        loaded = clock()
        cache: dict[int, Any] = {}
        first = logits = forward(cache, prompt, 0)
        logits.argmax().item()
        prompted = clock()
        for step in range(STEPS):
            logits = forward(cache, logits.argmax()[None], PROMPT + step)
            logits.argmax().item()
        turns.append((loaded - start, prompted - loaded, (clock() - prompted) / STEPS))
    names = ("load", f"prompt of {PROMPT} tokens", "decode, per token")
    for part, times in zip(names, zip(*turns, strict=True), strict=True):
        print(f"{model.name}: {part}", min(times), sep="\t")
    if (folder / "logits.safetensors").exists():
        keel = load(folder / "logits.safetensors")["logits"]
        gap = ((first.float() - keel).abs().max() / keel.std()).item()
        print(
            f"PyTorch's logits for {model.name} are {gap:.1e} deviations from Keel's at most.",
            file=sys.stderr,
        )


def main() -> int:
    if DEVICE == "cuda" and not torch.cuda.is_available():
        print(f"PyTorch {torch.__version__} finds no CUDA device.", file=sys.stderr)
        return 0
    print(f"PyTorch {torch.__version__} ran eagerly on {DEVICE}, without TF32.", file=sys.stderr)
    torch.set_grad_enabled(False)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    jobs = [partial(time_row, row) for row in (*LISTS["limits"], *LISTS["large"])]
    jobs += [partial(time_model, name, x, Path(sys.argv[1], name)) for name, x in MODELS.items()]
    jobs += [partial(time_row, row) for row in LISTS["small"]]
    status = 0
    for job in jobs:
        try:
            job()
        except (RuntimeError, OSError, TypeError, AttributeError) as error:
            print(error, file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
