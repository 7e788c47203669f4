"""PyTorch on the CPU."""

import numpy as np
import torch

from operations.arrays import Array
from operations.peer import Form
from operations.pytorch_ops import DTYPES, OPS, argument_lists
from operations.rows import Row, Shape


def prepare(row: Row, inputs: list[Array], _shape: Shape, threads: int) -> list[Form]:
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    tensors = [
        torch.from_numpy(array.view(np.uint8)).view(DTYPES[spec.dtype])
        for array, spec in zip(inputs, row.inputs, strict=True)
    ]
    return [Form(OPS[row.op], x, lambda y: y.float().numpy()) for x in argument_lists(row, tensors)]
