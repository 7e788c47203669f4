/* The same values again: in another tensor, layout or dtype, or inside another tensor. */
#include "ops/lower.h"
#include "ops/map.h"
#include <inttypes.h>
#include <keel/view.h>

keel_tensor *keel_clone(const keel_tensor *tensor) {
    TRY_TENSOR(check_present("clone", tensor));
    if (tensor->storage) return tensor_share(tensor, &tensor->view, false);
    return keel_constant((keel_scalar){tensor->view.dtype, tensor->constant});
}

keel_tensor *tensor_unchanged(const char *op, const keel_tensor *x) {
    if (!x->storage->is_shared) return keel_clone(x);
    return copy_of_view(op, x->storage->device, &x->view, x->view.dtype, KEEL_CAST_DEFAULT);
}

keel_tensor *keel_contiguous(const keel_tensor *x) {
    TRY_TENSOR(check_tensor("contiguous", x));
    if (view_is_contiguous(&x->view)) return keel_clone(x);
    return copy_of_view("contiguous", x->storage->device, &x->view, x->view.dtype,
                        KEEL_CAST_DEFAULT);
}

/* As a map, a cast joins the work before it and, on the host, the work after it. */
static bool may_fuse(const keel_tensor *tensor) {
    if (!tensor->storage) return false;
    const keel_device *device = tensor->storage->device;
    bool has_host_maps = device->backend->host_memory && device->backend->launch;
    return storage_is_pending(tensor->storage) ||
           (has_host_maps && map_may_wait(device, view_length(&tensor->view)));
}

keel_tensor *keel_cast_with(const keel_tensor *tensor, keel_dtype dtype, keel_cast_mode mode) {
    if (!tensor) return tensor_failure(check_present("cast", tensor));
    if (mode == KEEL_CAST_DEFAULT && dtype_is_valid(dtype) && dtype != tensor->view.dtype &&
        may_fuse(tensor)) {
        map program;
        map_begin(&program, "cast", OPERANDS(tensor));
        map_read(&program, tensor, dtype);
        return map_run(&program);
    }
    TRY_TENSOR(check_tensor("cast", tensor));
    if ((unsigned)mode > KEEL_CAST_SATURATE) {
        return keel_error_tensor(KEEL_ERROR_ARGUMENT, "cast: %d is not a cast mode", (int)mode);
    }
    if (!cast_changes_bits(tensor->view.dtype, dtype, mode))
        return tensor_unchanged("cast", tensor);
    return copy_of_view("cast", tensor->storage->device, &tensor->view, dtype, mode);
}

keel_tensor *keel_cast(const keel_tensor *tensor, keel_dtype dtype) {
    return keel_cast_with(tensor, dtype, KEEL_CAST_DEFAULT);
}

/* Gives the tensor storage of its own, with one element for each position. */
static keel_status make_exclusive(keel_tensor *tensor) {
    if (atomic_load(&tensor->storage->references) > 1) scope_compute_readers(tensor->storage);
    if (atomic_load(&tensor->storage->references) == 1 && !tensor->storage->is_read_only &&
        !view_repeats(&tensor->view))
        return KEEL_OK;
    keel_device *device = tensor->storage->device;
    keel_scope scope = keel_scope_begin();
    keel_tensor *copy =
        copy_of_view("write", device, &tensor->view, tensor->view.dtype, KEEL_CAST_DEFAULT);
    keel_status status = keel_tensor_status(copy);
    if (status == KEEL_OK) {
        storage_release(tensor->storage);
        tensor->storage = storage_retain(copy->storage);
        tensor->view = copy->view;
        device->copies_on_write++;
    }
    keel_scope_end(scope, NULL);
    return status;
}

/* Broadcasts `from` to the part of the destination that it replaces. */
static keel_status fit_source(const keel_tensor *destination, int axis, int64_t start,
                              keel_view *from) {
    keel_shape part = view_shape(&destination->view);
    int64_t size = part.dims[axis];
    int source_axis = axis - (part.rank - from->rank);
    part.dims[axis] = source_axis >= 0 && source_axis < from->rank ? from->dims[source_axis] : 1;
    if (!view_broadcast(from, part)) {
        return FAIL(KEEL_ERROR_SHAPE,
                    "write: %s does not fit %s along axis %d: the other sizes differ",
                    view_text(from).text, tensor_text(destination).text, axis);
    }
    if (start < 0 || start > size - part.dims[axis]) {
        return FAIL(KEEL_ERROR_RANGE,
                    "write: %s from position %" PRId64 " is outside axis %d of %s",
                    view_text(from).text, start, axis, tensor_text(destination).text);
    }
    return KEEL_OK;
}

static keel_status write_part(keel_tensor *destination, int axis, int64_t start,
                              const keel_tensor *source) {
    TRY(check_tensor("write", destination));
    if (!source) return check_present("write", source);
    if (!source->storage) TRY(check_present("write", source));
    if (destination->is_view) {
        return FAIL(KEEL_ERROR_ARGUMENT,
                    "write: %s is a slice, a transpose or a broadcast, and a write would not reach "
                    "the tensor that it views; write to that tensor, or to keel_contiguous of this",
                    tensor_text(destination).text);
    }
    TRY(check_axis("write", destination, &axis));
    keel_scalar value = {0};
    TRY(source->storage ? check_source("write", destination, source)
                        : check_constant("write", source, destination->view.dtype, &value));
    keel_view from = source->view;
    if (!source->storage) from.dtype = destination->view.dtype;
    TRY(fit_source(destination, axis, start, &from));
    if (source == destination || view_length(&from) == 0) return KEEL_OK;

    TRY(make_exclusive(destination));
    destination->storage->index_limit = 0;
    keel_view to = destination->view;
    view_slice(&to, axis, start, from.dims[axis], 1);
    keel_device *device = destination->storage->device;
    if (!source->storage) return fill_view("write", device, &to, value);
    if (!storage_is_pending(source->storage))
        return copy_view("write", device, &to, &from, KEEL_CAST_DEFAULT);
    /* A pending source is computed straight into its place. */
    map program;
    map_over(&program, "write", device, view_shape(&to));
    map_read(&program, source, to.dtype);
    return map_run_into(&program, &to);
}

keel_status keel_write(keel_tensor *destination, int axis, int64_t start,
                       const keel_tensor *source) {
    keel_status status = write_part(destination, axis, start, source);
    if (destination) tensor_settle(destination, status);
    return status;
}
