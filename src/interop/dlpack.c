#include "interop/share.h"

#include "base/shape.h"
#include "device/builtin.h"
#include "ops/lower.h"
#include <dlpack/dlpack.h>
#include <keel/dlpack.h>
#include <stdlib.h>

/* DLPack's codes that its older headers lack. */
enum { CODE_BOOL = 6, CODE_F8_E4M3 = 10, CODE_F8_E5M2 = 12 };

static DLDataType type_of(keel_dtype dtype) {
    DLDataType type = {keel_dtype_is_signed(dtype) ? kDLInt : kDLUInt, 8 * dtype_size(dtype), 1};
    if (dtype_is_float(dtype)) type.code = dtype == KEEL_BF16 ? kDLBfloat : kDLFloat;
    if (dtype == KEEL_BOOL) type.code = CODE_BOOL;
    if (dtype == KEEL_F8_E4M3) type.code = CODE_F8_E4M3;
    if (dtype == KEEL_F8_E5M2) type.code = CODE_F8_E5M2;
    return type;
}

static keel_status view_of(const DLTensor *from, keel_view *view) {
    if (from->device.device_type != kDLCPU && from->device.device_type != kDLCUDAHost) {
        return FAIL(KEEL_ERROR_DEVICE, "it is on a device of DLPack's type %d; move it to the CPU",
                    (int)from->device.device_type);
    }
    keel_dtype dtype = 0;
    while (dtype < KEEL_DTYPE_COUNT &&
           (type_of(dtype).code != from->dtype.code || type_of(dtype).bits != from->dtype.bits))
        dtype++;
    if (dtype == KEEL_DTYPE_COUNT || from->dtype.lanes != 1) {
        return FAIL(KEEL_ERROR_DTYPE, "no dtype has DLPack's code %d, %d bits and %d lanes",
                    from->dtype.code, from->dtype.bits, from->dtype.lanes);
    }
    if (from->ndim < 0 || from->ndim > KEEL_MAX_RANK || (from->ndim > 0 && !from->shape))
        return FAIL(KEEL_ERROR_SHAPE, "it has %d axes, or no shape; the most is %d", from->ndim,
                    KEEL_MAX_RANK);
    keel_shape shape = keel_shape_of(from->shape, (size_t)from->ndim);
    TRY(shape_check_bytes(shape, dtype));
    *view = view_dense(from->data ? (char *)from->data + from->byte_offset : NULL, dtype, shape);
    for (int i = 0; from->strides && i < view->rank; i++) view->strides[i] = from->strides[i];
    return KEEL_OK;
}

static void call_deleter(void *user) {
    DLManagedTensor *managed = user;
    if (managed && managed->deleter) managed->deleter(managed);
}

keel_tensor *keel_from_dlpack(keel_device *device, DLManagedTensor *managed) {
    keel_view view;
    keel_status status = managed ? view_of(&managed->dl_tensor, &view)
                                 : FAIL(KEEL_ERROR_ARGUMENT, "the managed tensor is NULL");
    if (status == KEEL_OK) return share_borrow("from_dlpack", device, view, call_deleter, managed);
    keel_tensor *failure = tensor_failure(error_in("from_dlpack", status));
    call_deleter(managed);
    return failure;
}

typedef struct exported {
    DLManagedTensor managed;
    keel_view view;
    storage *memory;
} exported;

static void delete_exported(DLManagedTensor *managed) {
    exported *self = managed->manager_ctx;
    storage_release(self->memory);
    free(self);
}

/* Any copy that this needs belongs to the innermost scope. */
static keel_status describe(const keel_tensor *tensor, exported *self) {
    const char *op = "to_dlpack";
    TRY(check_tensor(op, tensor));
    keel_device *device = tensor->storage->device;
    if (device->backend != &cpu_backend)
        return FAIL(KEEL_ERROR_DEVICE, "%s: the tensor is on %s; use keel_to for the CPU", op,
                    device->info.id);
    bool copies = tensor->storage->is_read_only;
    for (int i = 0; i < tensor->view.rank; i++) copies |= tensor->view.strides[i] < 0;
    if (copies)
        tensor = copy_of_view(op, device, &tensor->view, tensor->view.dtype, KEEL_CAST_DEFAULT);
    TRY(share_lend(op, tensor));

    keel_view *view = &self->view;
    *view = tensor->view;
    self->memory = storage_retain(tensor->storage);
    char *first =
        view_length(view) ? (char *)view->buffer + view->offset * dtype_size(view->dtype) : NULL;
    self->managed = (DLManagedTensor){
        {first, {kDLCPU, 0}, view->rank, type_of(view->dtype), view->dims, view->strides, 0},
        self,
        delete_exported};
    return KEEL_OK;
}

DLManagedTensor *keel_to_dlpack(const keel_tensor *tensor) {
    exported *self = malloc(sizeof *self);
    keel_scope scope = keel_scope_begin();
    keel_status status = self ? describe(tensor, self) : error_in("to_dlpack", FAIL_HOST_MEMORY());
    keel_scope_end(scope, NULL);
    if (status == KEEL_OK) return &self->managed;
    free(self);
    return NULL;
}
