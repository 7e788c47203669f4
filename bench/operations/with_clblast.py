"""CLBlast's f32 matrix product, on the first OpenCL device."""

import ctypes
from ctypes import byref, c_float, c_int64, c_void_p
from math import prod
from typing import Any

from operations.arrays import Array, aligned_empty
from operations.peer import Form
from operations.rows import Row, Shape

OPENCL, CLBLAST = ctypes.CDLL("libOpenCL.so.1"), ctypes.CDLL("libclblast.so.1")
ALL_DEVICES, READ_WRITE, COPY_HOST_MEMORY = 0xFFFFFFFF, 1, 32
ROW_MAJOR, AS_IT_IS = 101, 111


def call(function: Any, *arguments: Any) -> int:
    """Whole numbers and pointers are passed alike, in 64 bits."""
    function.restype = c_int64
    return int(function(*(c_int64(x) if isinstance(x, int) else x for x in arguments)))


PLATFORM, DEVICE = c_void_p(), c_void_p()
call(OPENCL.clGetPlatformIDs, 1, byref(PLATFORM), 0)
call(OPENCL.clGetDeviceIDs, PLATFORM, ALL_DEVICES, 1, byref(DEVICE), 0)
CONTEXT = call(OPENCL.clCreateContext, 0, 1, byref(DEVICE), 0, 0, 0)
QUEUE = c_void_p(call(OPENCL.clCreateCommandQueue, CONTEXT, DEVICE, 0, 0))


def upload(array: Array) -> int:
    flags = READ_WRITE | COPY_HOST_MEMORY
    return call(OPENCL.clCreateBuffer, CONTEXT, flags, array.nbytes, array.ctypes.data, 0)


def prepare(row: Row, inputs: list[Array], shape: Shape, _threads: int) -> list[Form]:
    if row.op != "matmul" or row.dtype != "f32":
        return []
    result = aligned_empty(shape, "f32")
    result[...] = 0
    a, b, c = map(upload, (*inputs, result))
    (m, k), n, batch = inputs[0].shape[-2:], shape[-1], prod(shape[:-2])
    head = (ROW_MAJOR, AS_IT_IS, AS_IT_IS, m, n, k, c_float(1))
    plain = (*head, a, 0, k, b, 0, n, c_float(0), c, 0, n)
    batched = (*head, a, 0, k, m * k, b, 0, n, k * n, c_float(0), c, 0, n, m * n, batch)

    def multiply(function: Any, *arguments: Any) -> None:
        call(function, *arguments, byref(QUEUE), 0)
        call(OPENCL.clFinish, QUEUE)

    def download(_: None) -> Array:
        call(OPENCL.clEnqueueReadBuffer, QUEUE, c, 1, 0, result.nbytes, result.ctypes.data, 0, 0, 0)
        return result

    if batch > 1:
        return [Form(multiply, (CLBLAST.CLBlastSgemmStridedBatched, *batched), download)]
    return [Form(multiply, (CLBLAST.CLBlastSgemm, *plain), download)]
