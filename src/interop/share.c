#include "interop/share.h"

#include "base/shape.h"
#include "device/builtin.h"

/* Moves the buffer back to the lowest element. */
static keel_status rebase(keel_view *view) {
    int64_t width = (int64_t)dtype_size(view->dtype), reach = 0;
    for (int i = 0; i < view->rank; i++) {
        int64_t span;
        if (view->dims[i] == 1) view->strides[i] = 0;
        if (__builtin_mul_overflow(view->dims[i] - 1, view->strides[i], &span) ||
            span > INT64_MAX / 128 || span < -INT64_MAX / 128) {
            return FAIL(KEEL_ERROR_SHAPE, "its strides reach past any memory");
        }
        if (span < 0) reach -= span;
    }
    view->buffer = (char *)view->buffer - reach * width;
    view->offset = reach;
    return KEEL_OK;
}

static keel_status check_bools(const keel_view *view) {
    for (int64_t i = 0, length = view_length(view); i < length; i++) {
        int64_t at = view->offset;
        for (int64_t axis = view->rank - 1, rest = i; axis >= 0; rest /= view->dims[axis--])
            at += rest % view->dims[axis] * view->strides[axis];
        if (((const uint8_t *)view->buffer)[at] > 1)
            return FAIL(KEEL_ERROR_RANGE, "a bool is neither 0 nor 1; keel_from_bytes takes those");
    }
    return KEEL_OK;
}

static keel_status check_borrowed(const keel_device *device, keel_view *view) {
    if (!device || device->backend != &cpu_backend) {
        return FAIL(KEEL_ERROR_DEVICE, "the device is %s, but the host's memory is the CPU's",
                    keel_device_id(device));
    }
    TRY(shape_check_bytes(view_shape(view), view->dtype));
    if (view_length(view) == 0) return KEEL_OK;
    if (!view->buffer) return FAIL(KEEL_ERROR_ARGUMENT, "the bytes are NULL");
    if ((uintptr_t)view->buffer % dtype_size(view->dtype) != 0) {
        return FAIL(KEEL_ERROR_ARGUMENT,
                    "the bytes are not aligned for %s; keel_from_bytes copies them",
                    keel_dtype_name(view->dtype));
    }
    TRY(rebase(view));
    return view->dtype == KEEL_BOOL ? check_bools(view) : KEEL_OK;
}

keel_tensor *share_borrow(const char *op, keel_device *device, keel_view view,
                          keel_release_callback *release, void *user) {
    keel_status status = error_in(op, check_borrowed(device, &view));
    bool is_empty = status == KEEL_OK && view_length(&view) == 0;
    keel_tensor *tensor =
        status != KEEL_OK
            ? tensor_failure(status)
            : tensor_new(op, device, view.dtype, is_empty ? view_shape(&view) : KEEL_SHAPE(0));
    if (tensor->status != KEEL_OK || is_empty) {
        if (release) release(user);
        return tensor;
    }
    tensor->view = view;
    tensor->storage->give_back = release;
    tensor->storage->lender = user;
    tensor->storage->is_read_only = true;
    tensor->storage->is_shared = true;
    return tensor;
}

keel_tensor *keel_wrap(keel_device *device, keel_dtype dtype, keel_shape shape, const void *bytes,
                       size_t size, keel_release_callback *release, void *user) {
    keel_status status = check_bytes("wrap", dtype, shape, bytes, size);
    if (status == KEEL_OK)
        return share_borrow("wrap", device, view_dense((void *)bytes, dtype, shape), release, user);
    keel_tensor *failure = tensor_failure(status);
    if (release) release(user);
    return failure;
}

keel_status share_lend(const char *op, const keel_tensor *tensor) {
    TRY(check_tensor(op, tensor));
    tensor->storage->is_shared = true;
    scope_compute_readers(tensor->storage);
    return KEEL_OK;
}

keel_status share_lend_range(const char *op, const keel_tensor *tensor, const keel_backend *backend,
                             keel_range *range) {
    TRY(check_tensor(op, tensor));
    const keel_device *device = tensor->storage->device;
    if (device->backend != backend || !device->is_adopted) {
        return FAIL(KEEL_ERROR_DEVICE, "%s: the tensor is on %s, which is not from keel_%s_open",
                    op, device->info.id, backend->name);
    }
    if (!view_is_contiguous(&tensor->view) || view_length(&tensor->view) == 0) {
        return FAIL(KEEL_ERROR_SHAPE, "%s: %s is %s", op, tensor_text(tensor).text,
                    view_length(&tensor->view) ? "not contiguous; pass keel_contiguous of it"
                                               : "empty");
    }
    *range = view_range(&tensor->view);
    return share_lend(op, tensor);
}
