"""Runs the comparisons, and checks that they and docs/ops.md cover every public op."""

import functools
import re
import zlib

import manual
import numpy as np
import pytest
from binding import DTYPES, HEADERS, NAMES, Keel, KeelError
from comparisons.formats import F32, F64, GROUPS
from comparisons.trial import COMPARISONS, Trial

# These make tensors too, but move or own them rather than compute. So does most of tensor.h.
NO_OPS = {"dict.h", "file.h", "scope.h", "stream.h", "wrap.h"}
TENSOR_OPS = ["cast", "cast_with", "bitcast", "write"]


def public_ops():
    """Each op's header. Every function counts, in any header that can make a tensor."""
    ops = dict.fromkeys(TENSOR_OPS, "tensor.h")
    for header, text in HEADERS.items():
        if re.search(r"keel_tensor \*keel_\w+\(", text) and header not in {*NO_OPS, "tensor.h"}:
            ops |= dict.fromkeys(re.findall(r"\bkeel_(\w+)\(", text), header)
    return ops


@functools.cache
def documented_ops():
    """Each op's header, the dtypes that it takes, and its family of errors."""
    ops, header = {}, None
    for first, names, takes, family in manual.table("Header"):
        header = first.strip("`") or header
        for name in re.findall(r"`(\w+)`", names):
            ops["arange_scalars" if name == "arange" else name] = header, takes, family
    return ops


def sampled(op, dtypes, device):
    """The GPU back ends share each kernel's source, so one takes f32 and one another dtype."""
    if F32 in dtypes and zlib.crc32(op.encode()) % 2 == (device == "vulkan"):
        return F32
    others = [dtype for dtype in dtypes if dtype != F32]
    return others[zlib.crc32(f"{op} {device}".encode()) % len(others)]


def run(keel, op, dtype, is_thorough):
    trial = Trial(keel, op, dtype, is_thorough)
    try:
        with np.errstate(all="ignore"):
            COMPARISONS[op].run(trial)
    except Exception as error:
        error.add_note(f"with {NAMES[dtype]}")
        raise
    assert trial.calls > 0
    assert trial.checks > 0
    return trial.errors


@pytest.mark.parametrize("op", COMPARISONS)
def test_op_matches_its_reference(keel, device, op, request, record_property):
    asked = request.config.getoption("--dtypes")
    is_thorough = keel.is_cpu or bool(asked)
    dtypes = [dtype for dtype in GROUPS[COMPARISONS[op].takes] if keel.has_f64 or dtype != F64]
    dtypes = [dtype for dtype in dtypes if not asked or {"all", NAMES[dtype]} & set(asked)]
    if not dtypes:
        pytest.skip("the op takes none of those dtypes")
    for dtype in dtypes if is_thorough else [sampled(op, dtypes, device)]:
        for family, size, share in run(keel, op, dtype, is_thorough):
            assert family == documented_ops()[op][2]
            if dtype != F64:  # where the reference errs as much as the op
                record_property("error", (family, device, size, share))


def test_every_public_op_has_a_comparison():
    assert set(COMPARISONS) == set(public_ops())


def test_the_manual_gives_each_op_its_header_and_dtypes():
    expected = {op: (header, COMPARISONS[op].takes) for op, header in public_ops().items()}
    assert {op: row[:2] for op, row in documented_ops().items()} == expected


def test_ops_refuse_the_dtypes_that_they_do_not_take(build):
    keel = Keel(build, "cpu")
    for op, (takes, _) in COMPARISONS.items():
        for dtype in DTYPES.values() if op != "random_bits" else ():  # which is given no dtype
            if dtype not in GROUPS[takes]:
                with pytest.raises(KeelError) as refusal:
                    run(keel, op, dtype, is_thorough=False)
                assert refusal.value.status == "KEEL_ERROR_DTYPE", f"{op} of {NAMES[dtype]}"


@pytest.mark.parametrize("wrong", [1 + 2.0**-20, np.nan, np.inf])
def test_an_error_past_the_bound_is_caught(wrong):
    trial = Trial(None, "none", F32, is_thorough=False)
    trial.near(np.array([1 + 2.0**-21], F32), np.ones(1), "sums", 8, 1)
    with pytest.raises(AssertionError, match="should be within"):
        trial.near(np.array([wrong], F32), np.ones(1), "sums", 8, 1)
