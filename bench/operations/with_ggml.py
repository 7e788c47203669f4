"""Every op that ggml can express, as one graph or as several that do the same."""

from collections.abc import Callable
from math import prod

import numpy as np

from operations.arrays import Array
from operations.ggml import ON_VULKAN, TYPES, BuiltGraph, Graph, PlannedGraph
from operations.peer import Form
from operations.rows import EPSILON, FILL_VALUE, Row, Shape

ASCENDING, DESCENDING = 0, 1
POOL_MAX, BILINEAR = 0, 1
# ggml starts every thread for any op, so below this many elements it is also tried with one.
FEW_ELEMENTS = 1 << 19


class RowGraph(Graph):
    def __init__(self, row: Row) -> None:
        super().__init__()
        self.row = row
        self.shape = row.inputs[0].shape if row.inputs else row.numbers

    def flip(self, x: int) -> int:
        """A copy with the last two axes swapped."""
        return self.cont(self.transpose(x))

    def to_last(self, x: int, axis: int) -> int:
        """ggml works along the last axis; the rows use that one, or the one before it."""
        return x if axis == len(self.shape) - 1 else self.flip(x)

    def take(self, x: int, indices: int, width: int, count: int) -> int:
        """`count` of the `width` elements of each row."""
        rows = self.shape[0]
        taken = self.get_rows(self.reshape_3d(x, 1, width, rows), indices)
        return self.reshape_2d(taken, count, rows)

    def sort(self, x: int, width: int, order: int) -> int:
        return self.take(x, self.argsort(x, order), width, width)

    def add_channels(self, x: int, bias: int) -> int:
        return self.add(x, self.reshape_3d(bias, 1, 1, self.row.inputs[2].shape[0]))

    def activations(self, first_input: int) -> int:
        """The Vulkan back end aborts on a bf16 vector, so it is given f32, as llama.cpp does."""
        return self.input(self.arrays[0]) if ON_VULKAN else first_input

    def causal_mask(self, dtype: str) -> int:
        return self.input(np.triu(np.full([self.shape[2]] * 2, -np.inf), 1), dtype)


def even_columns(g: RowGraph, x: int) -> int:
    rows, columns = g.shape
    return g.cont_2d(g.view_3d(x, 1, columns // 2, rows, 8, 4 * columns, 0), columns // 2, rows)


def softmax(g: RowGraph, x: int, axis: int) -> int:
    return g.to_last(g.soft_max(g.to_last(x, axis)), axis)


def topk(g: RowGraph, x: int, k: int) -> int:
    return g.sort(g.take(x, g.top_k(x, k), g.shape[1], k), k, DESCENDING)


def flash_attention(g: RowGraph, q: int, k: int, v: int, causal: int) -> int:
    mask = g.causal_mask("f16") if causal else 0
    heads = g.flash_attn_ext(q, k, v, mask, g.shape[3] ** -0.5, 0.0, 0.0)
    return g.cont(g.permute(heads, 0, 2, 1, 3))


def plain_attention(g: RowGraph, q: int, k: int, _v: int, causal: int) -> int:
    """The values are stored transposed, as llama.cpp keeps them for this form."""
    values = g.input(g.arrays[2].mT)
    mask = g.causal_mask("f32") if causal else 0
    return g.mul_mat(values, g.soft_max_ext(g.mul_mat(k, q), mask, g.shape[3] ** -0.5, 0.0))


def conv(g: RowGraph, x: int, w: int, b: int, stride: int, pad: int, groups: int) -> int:
    op = g.conv_2d_dw_direct if groups > 1 else g.conv_2d_direct
    return g.add_channels(op(w, x, stride, stride, pad, pad, 1, 1), b)


# Each takes a graph, a row's inputs, and then its numbers.
OPS: dict[str, Callable[..., int]] = {
    "cast": lambda g, x: g.cast(x, TYPES[g.row.dtype]),
    "cast_into": lambda g, x, destination: g.cpy(x, destination),
    "fill": lambda g, *shape: g.fill_inplace(g.input(np.zeros(shape)), FILL_VALUE),
    "transpose": RowGraph.flip,
    "swap_heads": lambda g, x: g.cont(g.permute(x, 0, 2, 1, 3)),
    "even_columns": even_columns,
    "concat": lambda g, a, b, axis: g.concat(a, b, len(g.shape) - 1 - axis),
    "exp": lambda g, x: g.exp(x),
    "tanh": lambda g, x: g.tanh(x),
    "relu": lambda g, x: g.relu(x),
    "gelu": lambda g, x: g.gelu_erf(x),
    "add": lambda g, a, b: g.add(a, b),
    "mul": lambda g, a, b: g.mul(a, b),
    "add_transposed": lambda g, a, b: g.add(a, g.transpose(b)),
    "swiglu": lambda g, a, b: g.swiglu_split(a, b),
    "chain": lambda g, x: g.mul(g.relu(g.scale_bias(x, 2.0, 1.0)), x),
    "sum_all": lambda g, x: g.sum(x),
    "sum": lambda g, x, axis: g.sum_rows(g.to_last(x, axis)),
    "mean": lambda g, x, axis: g.mean(g.to_last(x, axis)),
    "max": lambda g, x, axis: g.pool_1d(g.to_last(x, axis), POOL_MAX, *[g.shape[axis]] * 2, 0),
    "argmax": lambda g, x: g.argmax(x),
    "cumsum": lambda g, x, axis: g.to_last(g.cumsum(g.to_last(x, axis)), axis),
    "sort": lambda g, x, axis: g.sort(x, g.shape[axis], ASCENDING),
    "topk": topk,
    "embedding": lambda g, table, indices: g.get_rows(table, indices),
    "gather": lambda g, x, indices: g.take(x, indices, g.shape[1], g.shape[1]),
    "softmax": softmax,
    "layer_norm": lambda g, x, w, b: g.add(g.mul(g.norm(x, EPSILON), w), b),
    "rms_norm": lambda g, x, w: g.mul(g.rms_norm(x, EPSILON), w),
    "matmul": lambda g, a, _: g.mul_mat(g.input(g.arrays[1].mT, g.row.dtype), g.activations(a)),
    "linear": lambda g, x, w, _: g.add(g.mul_mat(w, g.activations(x)), g.input(g.arrays[2])),
    "attention": flash_attention,
    "conv": conv,
    "max_pool": lambda g, x, size, stride, pad: g.pool_2d(
        x, POOL_MAX, size, size, stride, stride, float(pad), float(pad)
    ),
    "resize": lambda g, x, height, width: g.interpolate(
        x, width, height, g.shape[1], g.shape[0], BILINEAR
    ),
}
OTHER_FORMS: dict[str, list[Callable[..., int]]] = {"attention": [plain_attention]}


def prepare(row: Row, inputs: list[Array], shape: Shape, threads: int) -> list[Form]:
    if row.op not in OPS or any(spec.dtype == "f8_e4m3" for spec in row.inputs):
        return []
    few = not ON_VULKAN and max(prod(x) for x in (shape, *(x.shape for x in inputs))) < FEW_ELEMENTS
    forms: list[Form] = []
    for build in (OPS[row.op], *OTHER_FORMS.get(row.op, [])):
        for count in {1, threads} if few else {threads}:
            graph = RowGraph(row)
            tensors = [
                graph.input(array, "i32" if spec.dtype == "i64" else spec.dtype)
                for array, spec in zip(inputs, row.inputs, strict=True)
            ]
            result = build(graph, *tensors, *row.numbers)
            if not ON_VULKAN:
                forms.append(PlannedGraph(graph, result, shape, count))
            elif (form := BuiltGraph(graph, result, shape)).is_supported():
                forms.append(form)
    return forms
