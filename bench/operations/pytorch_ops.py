"""Every op in eager PyTorch. It needs no other package."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from operations.rows import EPSILON, FILL_VALUE, Row

DTYPES = {
    "bool": torch.bool,
    "i32": torch.int32,
    "i64": torch.int64,
    "f8_e4m3": torch.float8_e4m3fn,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
}

# Each takes a row's inputs, and then its numbers.
OPS: dict[str, Callable[..., Any]] = {
    "cast": torch.Tensor.to,
    "cast_into": lambda x, destination: destination.copy_(x),
    "fill": lambda *shape: torch.full(shape, FILL_VALUE),
    "transpose": lambda x: x.T.contiguous(),
    "swap_heads": lambda x: x.transpose(1, 2).contiguous(),
    "even_columns": lambda x: x[:, ::2].contiguous(),
    "concat": lambda a, b, axis: torch.cat((a, b), axis),
    "exp": torch.exp,
    "tanh": torch.tanh,
    "relu": torch.relu,
    "gelu": functional.gelu,
    "add": torch.add,
    "mul": torch.mul,
    "add_transposed": lambda a, b: a + b.T,
    "where": torch.where,
    "swiglu": lambda a, b: functional.silu(a) * b,
    "chain": lambda x: torch.relu(x * 2 + 1) * x,
    "sum_all": torch.sum,
    "sum": torch.sum,
    "mean": torch.mean,
    "max": torch.amax,
    "argmax": lambda x: x.argmax(-1),
    "cumsum": torch.cumsum,
    "sort": lambda x, axis: x.sort(axis).values,
    "topk": lambda x, k: x.topk(k).values,
    "embedding": lambda table, indices: functional.embedding(indices, table),
    "gather": lambda x, indices: x.gather(1, indices),
    "scatter_add": lambda x, indices, source: x.scatter_add(1, indices, source),
    "softmax": torch.softmax,
    "layer_norm": lambda x, w, b: functional.layer_norm(x, w.shape, w, b, EPSILON),
    "rms_norm": lambda x, w: functional.rms_norm(x, w.shape, w, EPSILON),
    "matmul": torch.matmul,
    "linear": functional.linear,
    "attention": lambda q, k, v, causal: functional.scaled_dot_product_attention(
        q, k, v, is_causal=bool(causal), enable_gqa=q.shape[1] != k.shape[1]
    ),
    "conv": lambda x, w, b, stride, pad, groups: torch.conv2d(x, w, b, stride, pad, 1, groups),
    "max_pool": functional.max_pool2d,
    "resize": lambda x, *size: functional.interpolate(x, size, mode="bilinear"),
}


def argument_lists(row: Row, tensors: list[Any]) -> list[tuple[Any, ...]]:
    """What to call the row's op with, for each memory format that is worth trying."""
    numbers = (DTYPES[row.dtype],) if row.op == "cast" else row.numbers
    layouts = [tensors]
    if row.op in ("conv", "max_pool", "resize"):
        last = torch.channels_last
        layouts.append([x.contiguous(memory_format=last) if x.ndim == 4 else x for x in tensors])
    return [(*x, *numbers) for x in layouts]
