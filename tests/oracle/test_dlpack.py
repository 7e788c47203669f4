"""DLPack, both ways, with NumPy and PyTorch."""

import ctypes
import gc
import weakref

import numpy as np
import pytest
import torch
from binding import DTYPES, Keel, KeelError, Tensor, ffi

PYTHON = ctypes.PyDLL(None)
PYTHON.PyCapsule_New.restype = ctypes.py_object
PYTHON.PyCapsule_New.argtypes = (ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
PYTHON.PyCapsule_GetPointer.restype = ctypes.c_void_p
PYTHON.PyCapsule_GetPointer.argtypes = (ctypes.py_object, ctypes.c_char_p)
PYTHON.PyCapsule_SetName.argtypes = (ctypes.py_object, ctypes.c_char_p)
FRESH, USED = b"dltensor", b"used_dltensor"

NUMPY_DTYPES = [name for name in DTYPES if name not in ("bf16", "f8_e4m3", "f8_e5m2")]
TORCH_NAMES = {"f8_e4m3": "float8_e4m3fn", "f8_e5m2": "float8_e5m2"}
VIEWS = {
    "whole": lambda x: x,
    "transposed": lambda x: x.T,
    "stepped": lambda x: x[1:, ::2],
    "scalar": lambda x: x[1, 2, ...],
    "empty": lambda x: x[:0],
}


@pytest.fixture(scope="module")
def cpu(build):
    return Keel(build, "cpu")


def address(pointer):
    return int(ffi.cast("uintptr_t", pointer))


def interop(build):
    library = ctypes.PyDLL(build / "libkeel.so")
    library.keel_from_dlpack.restype = library.keel_to_dlpack.restype = ctypes.c_void_p
    library.keel_from_dlpack.argtypes = (ctypes.c_void_p, ctypes.c_void_p)
    library.keel_to_dlpack.argtypes = (ctypes.c_void_p,)
    return library


def imported(build, cpu, array):
    capsule = array.__dlpack__()
    managed = PYTHON.PyCapsule_GetPointer(capsule, FRESH)
    PYTHON.PyCapsule_SetName(capsule, USED)
    handle = interop(build).keel_from_dlpack(address(cpu.device), managed)
    return Tensor(cpu, ffi.cast("keel_tensor *", handle))


class Exported:
    def __init__(self, build, tensor):
        self.managed = interop(build).keel_to_dlpack(address(tensor.handle))

    def __dlpack__(self, **_):
        return PYTHON.PyCapsule_New(self.managed, FRESH, None)

    def __dlpack_device__(self):
        return 1, 0


def sample(name):
    return (np.arange(12).reshape(3, 4) % 5).astype(np.float32).astype(DTYPES[name])


@pytest.mark.parametrize("view", [*VIEWS, "reversed"])
@pytest.mark.parametrize("name", NUMPY_DTYPES)
def test_numpy_both_ways(build, cpu, name, view):
    array = VIEWS.get(view, lambda x: x[::-1, ::-2])(sample(name))
    tensor = imported(build, cpu, array)
    np.testing.assert_array_equal(np.asarray(tensor), array, strict=True)
    own = cpu.clone(np.array(array))
    back = np.from_dlpack(Exported(build, own))
    np.testing.assert_array_equal(back, array, strict=True)
    np.testing.assert_array_equal(np.from_dlpack(Exported(build, tensor)), array, strict=True)
    assert view == "empty" or np.shares_memory(back, np.from_dlpack(Exported(build, own)))
    array[...] = 1
    assert (np.asarray(tensor) == 1).all()


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("name", DTYPES)
def test_pytorch_both_ways(build, cpu, name, view):
    dtype = getattr(torch, TORCH_NAMES.get(name, DTYPES[name].name))
    original = VIEWS[view](torch.from_numpy(sample(name).astype(np.float32)).to(dtype))
    tensor = imported(build, cpu, original)
    expected = VIEWS[view](sample(name))
    assert (tensor.dtype, tensor.shape) == (expected.dtype, expected.shape)
    assert np.asarray(tensor).tobytes() == expected.tobytes()
    back = torch.from_dlpack(Exported(build, tensor))
    assert back.dtype == dtype
    assert torch.equal(back.float(), original.float())
    original.copy_(torch.ones(()))
    assert (np.asarray(tensor).astype(np.float32) == 1).all()


def test_pytorch_writes_to_a_view_that_keel_exports(build, cpu):
    whole = cpu.neg(sample("f32"))
    torch.from_dlpack(Exported(build, cpu.transpose(whole, 0, 1)))[3, 0] = 9
    assert np.asarray(whole)[0].tolist() == [0, -1, -2, 9]


def test_pytorch_gets_a_flipped_result_of_keel(build, cpu):
    flipped = cpu.flip(cpu.neg(sample("f32")), [1])
    assert (
        torch.from_dlpack(Exported(build, flipped)).tolist() == (-sample("f32"))[:, ::-1].tolist()
    )


def test_an_import_keeps_the_array_alive_and_then_lets_go(build, cpu):
    array = sample("f32")
    watched = weakref.ref(array)
    tensor = imported(build, cpu, array)
    del array
    gc.collect()
    assert watched() is not None
    assert np.asarray(tensor)[1, 0] == 4
    del tensor
    gc.collect()
    assert watched() is None


def test_a_complex_array_is_refused(build, cpu):
    with pytest.raises(KeelError, match="code 5"):
        imported(build, cpu, np.zeros(2, np.complex64))
