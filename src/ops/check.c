#include "ops/check.h"

#include "base/scalar.h"
#include <inttypes.h>

keel_status check_present(const char *op, const keel_tensor *x) {
    return x ? keel_tensor_status(x) : FAIL(KEEL_ERROR_ARGUMENT, "%s: a tensor is NULL", op);
}

keel_status check_tensor(const char *op, const keel_tensor *x) {
    TRY(check_present(op, x));
    if (x->storage) return error_in(op, device_check(x->storage->device));
    return FAIL(KEEL_ERROR_ARGUMENT,
                "%s: a keel_const has no device, and serves only beside a tensor in an elementwise "
                "op; use keel_full",
                op);
}

keel_status check_same_device(const char *op, const keel_tensor *a, const keel_tensor *b) {
    if (a->storage->device == b->storage->device) return KEEL_OK;
    return FAIL(KEEL_ERROR_DEVICE,
                "%s: devices differ: %s on %s and %s on %s; move one with keel_to", op,
                tensor_text(a).text, a->storage->device->info.id, tensor_text(b).text,
                b->storage->device->info.id);
}

keel_status check_operands(const char *op, operands all, int required) {
    TRY(check_tensor(op, all.tensors[0]));
    for (int i = 1; i < all.count; i++) {
        if (all.tensors[i] || i < required) TRY(check_tensor(op, all.tensors[i]));
    }
    for (int i = 1; i < all.count; i++) {
        if (all.tensors[i]) TRY(check_same_device(op, all.tensors[0], all.tensors[i]));
    }
    return KEEL_OK;
}

keel_status check_promotion(const char *op, operands all, keel_dtype *dtype) {
    const keel_tensor *widest = NULL;
    for (int i = 0; i < all.count; i++) {
        const keel_tensor *x = all.tensors[i];
        if (!x || tensor_is_constant(x)) continue;
        keel_dtype both = widest ? dtype_promote(*dtype, x->view.dtype) : x->view.dtype;
        if (widest && both == KEEL_DTYPE_COUNT) {
            bool same_kind = keel_tensor_kind(widest) == keel_tensor_kind(x);
            return FAIL(KEEL_ERROR_DTYPE, "%s: %s: %s and %s; convert one with keel_cast", op,
                        same_kind ? "no dtype holds both" : "kinds differ",
                        tensor_text(widest).text, tensor_text(x).text);
        }
        if (!widest || both != *dtype) widest = x;
        *dtype = both;
    }
    if (widest) return KEEL_OK;
    return FAIL(KEEL_ERROR_ARGUMENT,
                "%s: a keel_const takes its dtype from a tensor, and here is none; use keel_full",
                op);
}

keel_status check_float(const char *op, const keel_tensor *x) {
    if (dtype_is_float(x->view.dtype)) return KEEL_OK;
    return FAIL(KEEL_ERROR_DTYPE, "%s: takes floats, not %s; convert it with keel_cast", op,
                tensor_text(x).text);
}

keel_status check_number(const char *op, const keel_tensor *x) {
    if (x->view.dtype != KEEL_BOOL) return KEEL_OK;
    return FAIL(KEEL_ERROR_DTYPE, "%s: takes numbers, not %s; convert it with keel_cast", op,
                tensor_text(x).text);
}

keel_status check_source(const char *op, const keel_tensor *destination,
                         const keel_tensor *source) {
    TRY(check_same_device(op, destination, source));
    keel_dtype dtype = destination->view.dtype;
    if (dtype_promote(dtype, source->view.dtype) == dtype) return KEEL_OK;
    return FAIL(KEEL_ERROR_DTYPE, "%s: %s cannot hold %s; convert it with keel_cast", op,
                tensor_text(destination).text, tensor_text(source).text);
}

keel_status check_vector(const char *op, const char *role, const keel_tensor *vector,
                         const keel_tensor *x, int axis) {
    if (!vector || (vector->view.rank == 1 && vector->view.dims[0] == x->view.dims[axis])) {
        return KEEL_OK;
    }
    return FAIL(KEEL_ERROR_SHAPE, "%s: the %s %s does not match axis %d of %s", op, role,
                tensor_text(vector).text, axis, tensor_text(x).text);
}

static keel_status resolve_axis(const char *op, const keel_tensor *x, int64_t *axis) {
    int rank = x->view.rank;
    if (*axis < -rank || *axis >= rank) {
        return FAIL(KEEL_ERROR_SHAPE, "%s: %s has no axis %" PRId64, op, tensor_text(x).text,
                    *axis);
    }
    if (*axis < 0) *axis += rank;
    return KEEL_OK;
}

keel_status check_axis(const char *op, const keel_tensor *x, int *axis) {
    int64_t wide = *axis;
    TRY(resolve_axis(op, x, &wide));
    *axis = (int)wide;
    return KEEL_OK;
}

keel_status check_new_axis(const char *op, const keel_tensor *x, int *axis) {
    int rank = x->view.rank + 1;
    if (rank > KEEL_MAX_RANK) {
        return FAIL(KEEL_ERROR_SHAPE, "%s: %s already has the most axes, %d", op,
                    tensor_text(x).text, KEEL_MAX_RANK);
    }
    if (*axis < -rank || *axis >= rank) {
        return FAIL(KEEL_ERROR_SHAPE, "%s: a new axis of %s is from %d to %d, not %d", op,
                    tensor_text(x).text, -rank, rank - 1, *axis);
    }
    if (*axis < 0) *axis += rank;
    return KEEL_OK;
}

keel_status check_axes(const char *op, const keel_tensor *x, keel_axes *axes, unsigned *mask) {
    if (!shape_has_valid_rank(*axes)) {
        return FAIL(KEEL_ERROR_SHAPE, "%s: %d axes is outside 0 to %d", op, axes->rank,
                    KEEL_MAX_RANK);
    }
    *mask = 0;
    for (int i = 0; i < axes->rank; i++) {
        TRY(resolve_axis(op, x, &axes->dims[i]));
        unsigned bit = 1U << axes->dims[i];
        if (*mask & bit) {
            return FAIL(KEEL_ERROR_SHAPE, "%s: axis %" PRId64 " of %s is named twice", op,
                        axes->dims[i], tensor_text(x).text);
        }
        *mask |= bit;
    }
    return KEEL_OK;
}

keel_status check_constant(const char *op, const keel_tensor *constant, keel_dtype dtype,
                           keel_scalar *value) {
    return check_scalar(op, (keel_scalar){constant->view.dtype, constant->constant}, dtype, value);
}

keel_status check_scalar(const char *op, keel_scalar given, keel_dtype dtype, keel_scalar *value) {
    if (!scalar_is_valid(given)) return FAIL(KEEL_ERROR_DTYPE, "%s: a scalar is not valid", op);
    *value = keel_scalar_cast(given, dtype, KEEL_CAST_DEFAULT);
    if (dtype_is_float(dtype)) return KEEL_OK;

    /* Wrapping and clamping agree only in range, and the way back then shows a lost fraction. */
    bool in_range = keel_scalar_cast(given, dtype, KEEL_CAST_WRAP).bits ==
                    keel_scalar_cast(given, dtype, KEEL_CAST_SATURATE).bits;
    bool is_zero = !keel_scalar_cast(given, KEEL_BOOL, KEEL_CAST_DEFAULT).bits;
    bool comes_back = keel_scalar_cast(*value, given.dtype, KEEL_CAST_SATURATE).bits == given.bits;
    if (is_zero || (in_range && comes_back)) return KEEL_OK;
    return FAIL(KEEL_ERROR_RANGE,
                "%s: the constant %s does not fit %s; convert the tensor with keel_cast", op,
                keel_scalar_text(given).text, keel_dtype_name(dtype));
}

keel_status check_bytes(const char *op, keel_dtype dtype, keel_shape shape, const void *bytes,
                        size_t size) {
    TRY(error_in(op, shape_check_bytes(shape, dtype)));
    size_t needed = (size_t)keel_shape_length(shape) * dtype_size(dtype);
    if (size != needed) {
        return FAIL(KEEL_ERROR_SHAPE, "%s: %s%s is %zu bytes, but %zu were given", op,
                    keel_dtype_name(dtype), keel_shape_text(shape).text, needed, size);
    }
    return bytes || size == 0 ? KEEL_OK : FAIL(KEEL_ERROR_ARGUMENT, "%s: the bytes are NULL", op);
}
