/* Where a tensor's run-time dtype meets the one that a program expects. */
#include "base/scalar.h"
#include "ops/lower.h"

static const keel_tensor *as_kind(const keel_tensor *tensor, keel_kind kind) {
    return keel_tensor_kind(tensor) == kind ? tensor : NULL;
}

const keel_tensor *keel_as_float(const keel_tensor *tensor) {
    return as_kind(tensor, KEEL_KIND_FLOAT);
}
const keel_tensor *keel_as_int(const keel_tensor *tensor) { return as_kind(tensor, KEEL_KIND_INT); }
const keel_tensor *keel_as_bool(const keel_tensor *tensor) {
    return as_kind(tensor, KEEL_KIND_BOOL);
}

static keel_tensor *into_kind(const char *op, const keel_tensor *tensor, keel_kind kind) {
    TRY_TENSOR(check_tensor(op, tensor));
    if (as_kind(tensor, kind)) return keel_clone(tensor);
    return keel_error_tensor(KEEL_ERROR_DTYPE, "%s: the tensor is %s; convert it with keel_cast",
                             op, tensor_text(tensor).text);
}

keel_tensor *keel_into_float(const keel_tensor *tensor) {
    return into_kind("into_float", tensor, KEEL_KIND_FLOAT);
}
keel_tensor *keel_into_int(const keel_tensor *tensor) {
    return into_kind("into_int", tensor, KEEL_KIND_INT);
}
keel_tensor *keel_into_bool(const keel_tensor *tensor) {
    return into_kind("into_bool", tensor, KEEL_KIND_BOOL);
}

keel_tensor *keel_bitcast(const keel_tensor *tensor, keel_dtype dtype) {
    const char *op = "bitcast";
    TRY_TENSOR(check_tensor(op, tensor));
    TRY_TENSOR(error_in(op, dtype_check_bitcast(tensor->view.dtype, dtype)));
    keel_view view = tensor->view;
    view.dtype = dtype;
    /* The storage may be known to hold valid indices, which must not turn negative unseen. */
    int64_t limit = storage_index_limit(tensor->storage);
    if (!dtype_is_float(dtype) && limit > 0 && (u64)limit - 1 > keel_dtype_max(dtype).bits) {
        return copy_of_view(op, tensor->storage->device, &view, dtype, KEEL_CAST_DEFAULT);
    }
    return tensor_share(tensor, &view, false);
}

keel_tensor *keel_from_scalar(keel_device *device, keel_scalar value) {
    if (!scalar_is_valid(value)) {
        return keel_error_tensor(KEEL_ERROR_ARGUMENT, "from_scalar: the scalar is invalid");
    }
    return filled_tensor("from_scalar", device, value.dtype, KEEL_SHAPE(), value);
}

static keel_status check_count(const char *op, keel_dtype dtype, keel_shape shape, size_t count) {
    TRY(error_in(op, shape_check_bytes(shape, dtype)));
    size_t length = (size_t)keel_shape_length(shape);
    if (count == length) return KEEL_OK;
    return FAIL(KEEL_ERROR_SHAPE, "%s: %s%s has %zu elements, but the array has %zu", op,
                keel_dtype_name(dtype), keel_shape_text(shape).text, length, count);
}

keel_tensor *keel_from_elements(keel_device *device, keel_dtype dtype, keel_shape shape,
                                const void *elements, size_t count) {
    TRY_TENSOR(check_count("from_array", dtype, shape, count));
    return keel_from_bytes(device, dtype, shape, elements, count * dtype_size(dtype));
}

keel_status keel_to_elements(const keel_tensor *tensor, keel_dtype dtype, void *elements,
                             size_t count) {
    const char *op = "to_array";
    TRY(check_tensor(op, tensor));
    if (dtype != tensor->view.dtype) {
        return FAIL(KEEL_ERROR_DTYPE,
                    "%s: the tensor is %s, but the array holds %s; convert it with keel_cast", op,
                    tensor_text(tensor).text, keel_dtype_name(dtype));
    }
    TRY(check_count(op, dtype, view_shape(&tensor->view), count));
    return keel_to_bytes(tensor, elements, count * dtype_size(dtype));
}
