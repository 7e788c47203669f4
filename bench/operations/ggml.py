"""As much of ggml's C interface as it takes to build a graph, and to run it again and again."""

import ctypes
import os
from collections.abc import Callable
from ctypes import c_bool, c_float, c_int, c_int64, c_size_t, c_uint32, c_void_p
from importlib.metadata import distribution
from typing import Any

from common.turns import DRIVERS

from operations.arrays import DTYPES, Array, aligned_empty
from operations.peer import Form
from operations.rows import Shape

TYPES = {"f32": 0, "f16": 1, "i32": 26, "bf16": 30, "f8_e4m3": 43}
CONTEXT_BYTES = 1 << 20  # for the descriptions of tensors, not their elements

ON_VULKAN = "GGML_VK_VISIBLE_DEVICES" in os.environ
LIBRARY = ctypes.CDLL(
    "libggml-vulkan.so"
    if ON_VULKAN
    else str(distribution("llama_cpp_python").locate_file("llama_cpp/lib/libggml-cpu.so"))
)
REPEAT = ctypes.CDLL(str(DRIVERS / "librepeat.so")).repeat


class ContextOptions(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("memory", c_void_p), ("no_alloc", c_bool))


class PoolOptions(ctypes.Structure):
    _fields_ = (
        ("cores", c_bool * 512),
        ("threads", c_int),
        ("priority", c_int),
        ("poll", c_uint32),
        ("strict", c_bool),
        ("paused", c_bool),
    )


class Plan(ctypes.Structure):
    _fields_ = (
        ("work_size", c_size_t),
        ("work", c_void_p),
        ("threads", c_int),
        ("pool", c_void_p),
        ("abort", c_void_p * 2),
        ("use_reference", c_bool),
    )


def call(name: str, *arguments: Any, returns: Any = c_int64) -> Any:
    """Whole numbers and pointers are passed alike, in 64 bits."""
    function = getattr(LIBRARY, f"ggml_{name}")
    function.restype = returns
    scalars: dict[type, Any] = {int: c_int64, float: c_float}
    return function(*(scalars[type(x)](x) if type(x) in scalars else x for x in arguments))


VULKAN = call("backend_vk_init", 0) if ON_VULKAN else None
MEMORY = call("backend_vk_buffer_type", 0) if ON_VULKAN else call("backend_cpu_buffer_type")


class Graph:
    """graph.add(a, b) calls ggml_add. ggml lists sizes from the last axis to the first."""

    def __init__(self) -> None:
        self.context = call("init", ContextOptions(CONTEXT_BYTES, None, True))
        self.allocator = call("gallocr_new", MEMORY)
        self.arrays: list[Array] = []
        self.buffers: list[int] = []

    def __del__(self) -> None:
        for buffer in self.buffers:
            call("backend_buffer_free", buffer)
        call("gallocr_free", self.allocator)
        call("free", self.context)

    def __getattr__(self, op: str) -> Callable[..., int]:
        return lambda *arguments: int(call(op, self.context, *arguments))

    def input(self, array: Array, dtype: str = "f32") -> int:
        copy = aligned_empty(array.shape, dtype)
        copy[...] = array
        tensor = self.new_tensor(TYPES[dtype], copy.ndim, (c_int64 * 4)(*reversed(copy.shape)))
        if ON_VULKAN:
            buffer = call("backend_buft_alloc_buffer", MEMORY, copy.nbytes)
            call("backend_tensor_alloc", buffer, tensor, call("backend_buffer_get_base", buffer))
            call("backend_tensor_set", tensor, copy.ctypes.data, 0, copy.nbytes)
        else:
            buffer = call("backend_cpu_buffer_from_ptr", copy.ctypes.data, copy.nbytes)
            call("backend_tensor_alloc", buffer, tensor, copy.ctypes.data)
        self.arrays.append(copy)
        self.buffers.append(buffer)
        return tensor


class BuiltGraph(Form):
    """A graph whose memory is made once, for the Vulkan back end. A loop in C repeats it."""

    def __init__(self, builder: Graph, result: int, shape: Shape) -> None:
        self.builder, self.graph = builder, builder.new_graph()
        call("build_forward_expand", self.graph, result)
        if not call("gallocr_alloc_graph", builder.allocator, self.graph, returns=c_bool):
            raise MemoryError
        self.computation = (LIBRARY.ggml_backend_graph_compute, VULKAN, self.graph)
        super().__init__(lambda: None, (), lambda _: self.compute(result, shape))

    def is_supported(self) -> bool:
        count = call("graph_n_nodes", self.graph, returns=c_int)
        nodes = (call("graph_node", self.graph, i) for i in range(count))
        return all(call("backend_supports_op", VULKAN, node, returns=c_bool) for node in nodes)

    def run(self, calls: int) -> None:
        function, *arguments = self.computation
        if REPEAT(function, *map(c_void_p, arguments), c_int64(calls)) != 0:
            raise RuntimeError("ggml failed to compute a graph")

    def compute(self, result: int, shape: Shape) -> Array:
        self.run(1)
        code = c_int.from_address(result).value  # a tensor begins with its type
        array = aligned_empty(shape, next(name for name in DTYPES if TYPES.get(name) == code))
        call("backend_tensor_get", result, array.ctypes.data, 0, array.nbytes)
        return array


class PlannedGraph(BuiltGraph):
    """The same for the CPU, where the plan and the threads are made once too."""

    def __init__(self, builder: Graph, result: int, shape: Shape, threads: int) -> None:
        super().__init__(builder, result, shape)
        options = call("threadpool_params_default", threads, returns=PoolOptions)
        self.pool = call("threadpool_new", ctypes.byref(options))
        self.plan = call("graph_plan", self.graph, threads, self.pool, returns=Plan)
        self.work = aligned_empty((self.plan.work_size + 1,), "bool")
        self.plan.work = self.work.ctypes.data
        self.computation = (LIBRARY.ggml_graph_compute, self.graph, ctypes.addressof(self.plan))

    def __del__(self) -> None:
        call("threadpool_free", self.pool)
