"""The work that is timed. Each driver maps a row's `op` to its own library's calls."""

import argparse
import re
from dataclasses import dataclass
from math import prod

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Input:
    shape: Shape
    dtype: str = "f32"
    below: int = 0  # if set, values are uniform from 0 up to this; otherwise normal
    weight: bool = False  # the same in every call, so a library may pack it beforehand


@dataclass(frozen=True)
class Row:
    name: str
    op: str
    inputs: tuple[Input, ...]
    numbers: tuple[int, ...] = ()  # the op's arguments that are not tensors
    dtype: str = "f32"  # of the result
    flops: int = 0  # set where arithmetic is the limit; elsewhere memory is
    reads: int = 0  # bytes, where the op does not read all of its inputs


def dims(shape: Shape) -> str:
    return "×".join(map(str, shape))


def row(name: str, op: str, *inputs: Shape | Input, numbers: Shape = (), dtype: str = "f32") -> Row:
    """`dtype` is that of the result, and of the inputs that are given as shapes."""
    full = tuple(x if isinstance(x, Input) else Input(x, dtype) for x in inputs)
    return Row(f"{name}, {dims(full[0].shape)}", op, full, numbers, dtype)


def weight(*shape: int, dtype: str = "f32") -> Input:
    return Input(shape, dtype, weight=True)


def along(op: str, shape: Shape, axis: int) -> Row:
    return row(f"{op} along axis {axis}", op, shape, numbers=(axis,))


def matmul(m: int, k: int, n: int, dtype: str = "f32", batch: Shape = ()) -> Row:
    inputs = (Input((*batch, m, k), dtype), Input((*batch, k, n), dtype))
    sizes = (*batch, m, k, n)
    return Row(f"matmul {dtype}, {dims(sizes)}", "matmul", inputs, (), dtype, 2 * prod(sizes))


def linear(m: int, k: int, n: int, dtype: str = "f32") -> Row:
    inputs = (Input((m, k), dtype), weight(n, k, dtype=dtype), weight(n, dtype=dtype))
    if m == 1:
        return Row(f"matrix-vector {dtype}, {n}×{k}", "linear", inputs, (), dtype)
    return Row(f"linear {dtype}, {m}×{k}×{n}", "linear", inputs, (), dtype, 2 * m * k * n)


def attention(kind: str, queries: Shape, keys: Shape, causal: bool = False) -> Row:
    """Shapes are [batch, heads, positions, width]. A causal mask spares half of the work."""
    flops = 0 if queries[2] == 1 else (2 if causal else 4) * prod(queries) * keys[2]
    inputs = (Input(queries), Input(keys), Input(keys))
    return Row(f"attention, {kind}, {dims(keys)}", "attention", inputs, (causal,), flops=flops)


def conv(image: Shape, out: int, size: int, stride: int = 1, groups: int = 1) -> Row:
    kernel = (out, image[1] // groups, size, size)
    flops = 0 if groups > 1 else 2 * prod(kernel) * image[0] * prod(image[2:]) // stride**2
    kind = "depthwise" if groups > 1 else f"stride {stride}, to {out}"
    inputs = (Input(image), weight(*kernel), weight(out))
    name = f"conv {size}×{size}, {kind}, {dims(image)}"
    return Row(name, "conv", inputs, (stride, size // 2, groups), flops=flops)


TINY = (16,)
CACHED = (512, 512)
ODD = (1001, 1003)
LARGE = (4096, 4096)
HUGE = (8192, 4096)
HIDDEN = (128, 3072)

ROWS = (
    row("cast f32 to f16", "cast", Input(HUGE), dtype="f16"),
    row("cast f32 to f16 into a tensor", "cast_into", Input(HUGE), HUGE, dtype="f16"),
    row("cast f8 to bf16", "cast", Input(HUGE, "f8_e4m3"), dtype="bf16"),
    row("cast bf16 to f32", "cast", Input(CACHED, "bf16")),
    row("cast f32 to i32", "cast", Input(ODD, below=1000), dtype="i32"),
    Row(f"fill, {dims(CACHED)}", "fill", (), CACHED),
    Row(f"fill, {dims(LARGE)}", "fill", (), LARGE),
    row("transpose", "transpose", ODD),
    row("transpose", "transpose", LARGE),
    row("swap heads and positions", "swap_heads", (8, 128, 12, 64)),
    row("copy every second column", "even_columns", LARGE),
    row("concat along axis 1", "concat", (4096, 2048), (4096, 2048), numbers=(1,)),
    row("exp", "exp", TINY),
    row("exp", "exp", CACHED),
    row("tanh", "tanh", ODD),
    row("relu", "relu", LARGE),
    row("gelu", "gelu", HIDDEN),
    row("gelu", "gelu", LARGE),
    row("add", "add", TINY, TINY),
    row("add", "add", CACHED, CACHED),
    row("add", "add", LARGE, LARGE),
    row("add bf16", "add", HIDDEN, HIDDEN, dtype="bf16"),
    row("add a row", "add", HIDDEN, HIDDEN[1:]),
    row("multiply by a column", "mul", ODD, (ODD[0], 1)),
    row("add a transpose", "add_transposed", (2048, 2048), (2048, 2048)),
    row("where", "where", Input(ODD, "bool", below=2), ODD, ODD),
    row("chain silu(a) b", "swiglu", (128, 1536), (128, 1536)),
    row("chain relu(2x + 1) x", "chain", LARGE),
    row("sum", "sum_all", Input(TINY, below=1)),
    row("sum", "sum_all", Input(LARGE, below=1)),
    along("sum", LARGE, 0),
    along("sum", LARGE, 1),
    along("mean", (32, 128, 384), 1),
    along("max", ODD, 1),
    row("argmax", "argmax", Input((1, 50257)), dtype="i64"),
    along("cumsum", CACHED, 1),
    along("sort", (256, 1024), 1),
    row("topk 50", "topk", (8, 50257), numbers=(50,)),
    Row(
        "embedding, 1024 of 30522×384",
        "embedding",
        (weight(30522, 384), Input((1024,), "i64", below=30522)),
        reads=1024 * 384 * 4,
    ),
    row("gather along axis 1", "gather", CACHED, Input(CACHED, "i64", below=512)),
    row("scatter_add along axis 1", "scatter_add", CACHED, Input(CACHED, "i64", below=512), CACHED),
    along("softmax", TINY, 0),
    along("softmax", (12, 128, 128), 2),
    along("softmax", ODD, 0),
    along("softmax", LARGE, 1),
    row("layer_norm", "layer_norm", (128, 768), weight(768), weight(768)),
    row("layer_norm", "layer_norm", LARGE, weight(4096), weight(4096)),
    row("rms_norm", "rms_norm", (1, 576), weight(576)),
    matmul(4, 4, 4),
    matmul(64, 64, 64),
    matmul(513, 1001, 257),
    matmul(1024, 1024, 1024),
    matmul(128, 64, 128, batch=(12,)),
    matmul(1024, 1024, 1024, "bf16"),
    linear(16, 384, 1536),
    linear(128, 768, 3072),
    linear(128, 576, 1536, "bf16"),
    linear(1, 768, 768),
    linear(1, 4096, 8192),
    linear(1, 4096, 16384, "bf16"),
    attention("causal prompt", (1, 12, 512, 64), (1, 12, 512, 64), causal=True),
    attention("encoder", (8, 12, 128, 32), (8, 12, 128, 32)),
    attention("decoding", (1, 12, 1, 64), (1, 12, 512, 64)),
    attention("decoding, 32 heads", (1, 32, 1, 128), (1, 8, 4096, 128)),
    conv((1, 3, 224, 224), 64, 7, stride=2),
    conv((1, 64, 56, 56), 64, 3),
    conv((1, 512, 7, 7), 512, 3),
    conv((1, 144, 56, 56), 144, 3, groups=144),
    row("max_pool 3×3, stride 2", "max_pool", (1, 64, 112, 112), numbers=(3, 2, 1)),
    row("resize bilinear to 128×128", "resize", (1, 64, 64, 64), numbers=(128, 128)),
)

# Ops whose result has one right value. The others may round differently in each library.
EXACT_OPS = {"cast", "cast_into", "fill", "transpose", "swap_heads", "even_columns", "concat"}
EXACT_OPS |= {"relu", "where", "max", "argmax", "sort", "topk", "embedding", "gather", "max_pool"}
EPSILON = 1e-5  # of the norms
FILL_VALUE = 1.5


def matching(pattern: str) -> list[Row]:
    try:
        rows = [row for row in ROWS if re.search(pattern, row.name)]
    except re.error as error:
        raise argparse.ArgumentTypeError(f"no regular expression: {error}") from error
    if not rows:
        names = "\n".join(row.name for row in ROWS)
        raise argparse.ArgumentTypeError(f"it matches none of these:\n{names}")
    return rows


def add_row_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--only",
        dest="rows",
        type=matching,
        metavar="PATTERN",
        help="a regular expression for rows",
    )
