/* Elements between the host and a device, and between two devices. */
#include "ops/index.h"
#include "ops/lower.h"
#include <inttypes.h>
#include <keel/view.h>
#include <stdlib.h>

/* Streams to and from a GPU go through a host buffer of this size. */
enum { PIECE_BYTES = 4 << 20 };

/* Past this many, looking at the integers that go to a GPU costs more than it is likely to save. */
enum { MAX_SCANNED_INDICES = 1 << 16 };

/* Removes up to `bytes` from the start of `rest`, and returns them. */
static keel_range take_piece(keel_range *rest, size_t bytes) {
    keel_range piece = *rest;
    if (bytes < range_bytes(piece)) piece.length = bytes / dtype_size(piece.dtype);
    rest->offset += piece.length;
    rest->length -= piece.length;
    return piece;
}

static void *host_address(keel_range range) { return (char *)range.buffer + range_start(range); }

static keel_status read_piece(keel_read_callback *read, void *user, void *bytes, keel_range piece) {
    TRY(read(user, bytes, range_bytes(piece)));
    uint8_t *bools = bytes;
    for (size_t i = 0; piece.dtype == KEEL_BOOL && i < piece.length; i++) bools[i] = bools[i] != 0;
    return KEEL_OK;
}

static keel_status stream_in(const char *op, keel_tensor *tensor, keel_read_callback *read,
                             void *user) {
    keel_device *device = tensor->storage->device;
    keel_range rest = view_range(&tensor->view);
    if (rest.length == 0) return KEEL_OK;
    if (device->backend->host_memory) return read_piece(read, user, host_address(rest), rest);

    void *buffer = malloc((size_t)least((int64_t)range_bytes(rest), PIECE_BYTES));
    keel_status status = buffer ? KEEL_OK : error_in(op, FAIL_HOST_MEMORY());
    while (status == KEEL_OK && rest.length > 0) {
        keel_range piece = take_piece(&rest, PIECE_BYTES);
        status = read_piece(read, user, buffer, piece);
        if (status == KEEL_OK) status = error_in(op, device_upload(device, piece, buffer));
    }
    free(buffer);
    return status;
}

static keel_tensor *from_stream(const char *op, keel_device *device, keel_dtype dtype,
                                keel_shape shape, keel_read_callback *read, void *user) {
    keel_tensor *result = tensor_new(op, device, dtype, shape);
    if (result->status != KEEL_OK) return result;
    return tensor_settle(result, stream_in(op, result, read, user));
}

keel_tensor *keel_from_stream(keel_device *device, keel_dtype dtype, keel_shape shape,
                              keel_read_callback *read, void *user) {
    if (!read) return keel_error_tensor(KEEL_ERROR_ARGUMENT, "from_stream: the callback is NULL");
    return from_stream("from_stream", device, dtype, shape, read, user);
}

static keel_status read_memory(void *cursor, void *bytes, size_t size) {
    const char **next = cursor;
    memcpy(bytes, *next, size);
    *next += size;
    return KEEL_OK;
}

static keel_tensor *from_host(const char *op, keel_device *device, keel_dtype dtype,
                              keel_shape shape, const void *bytes) {
    keel_tensor *result = tensor_new(op, device, dtype, shape);
    if (result->status != KEEL_OK) return result;
    keel_range range = view_range(&result->view);
    if (!device->backend->host_memory && keel_dtype_kind(dtype) == KEEL_KIND_INT &&
        range.length <= MAX_SCANNED_INDICES) {
        result->storage->index_limit = index_limit(bytes, range_bytes(range), dtype);
    }
    return tensor_settle(result, error_in(op, device_upload(device, range, bytes)));
}

keel_tensor *keel_from_bytes(keel_device *device, keel_dtype dtype, keel_shape shape,
                             const void *bytes, size_t size) {
    const char *op = "from_bytes";
    TRY_TENSOR(check_bytes(op, dtype, shape, bytes, size));
    if (dtype != KEEL_BOOL) return from_host(op, device, dtype, shape, bytes);
    return from_stream(op, device, dtype, shape, read_memory, (void *)&bytes);
}

/* A tensor's elements in row-major order, to be downloaded from the start. */
typedef struct source {
    const char *op;
    keel_device *device;
    keel_range rest;
} source;

/* Any copy that this needs belongs to the innermost scope. */
static keel_status open_source(const char *op, const keel_tensor *x, source *self) {
    keel_device *device = x->storage->device;
    if (!view_is_contiguous(&x->view)) {
        x = copy_of_view(op, device, &x->view, x->view.dtype, KEEL_CAST_DEFAULT);
    }
    *self = (source){op, device, view_range(&x->view)};
    return keel_tensor_status(x);
}

static keel_status read_source(void *user, void *bytes, size_t size) {
    source *self = user;
    return error_in(self->op, device_download(self->device, bytes, take_piece(&self->rest, size)));
}

keel_status keel_to_bytes(const keel_tensor *tensor, void *bytes, size_t size) {
    const char *op = "to_bytes";
    TRY(check_tensor(op, tensor));
    TRY(check_bytes(op, tensor->view.dtype, view_shape(&tensor->view), bytes, size));
    keel_scope scope = keel_scope_begin();
    source from;
    keel_status status = open_source(op, tensor, &from);
    if (status == KEEL_OK) status = read_source(&from, bytes, size);
    keel_scope_end(scope, NULL);
    return status;
}

static keel_status stream_out(source *from, keel_write_callback *write, void *user) {
    size_t left = range_bytes(from->rest);
    if (left == 0) return KEEL_OK;
    if (from->device->backend->host_memory) return write(user, host_address(from->rest), left);

    void *buffer = malloc((size_t)least((int64_t)left, PIECE_BYTES));
    keel_status status = buffer ? KEEL_OK : error_in(from->op, FAIL_HOST_MEMORY());
    while (status == KEEL_OK && from->rest.length > 0) {
        size_t size = (size_t)least((int64_t)range_bytes(from->rest), PIECE_BYTES);
        status = read_source(from, buffer, size);
        if (status == KEEL_OK) status = write(user, buffer, size);
    }
    free(buffer);
    return status;
}

keel_status keel_to_stream(const keel_tensor *tensor, keel_write_callback *write, void *user) {
    TRY(check_tensor("to_stream", tensor));
    if (!write) return FAIL(KEEL_ERROR_ARGUMENT, "to_stream: the callback is NULL");
    keel_scope scope = keel_scope_begin();
    source from;
    keel_status status = open_source("to_stream", tensor, &from);
    if (status == KEEL_OK) status = stream_out(&from, write, user);
    keel_scope_end(scope, NULL);
    return status;
}

keel_tensor *keel_to(const keel_tensor *tensor, keel_device *device) {
    TRY_TENSOR(check_tensor("to", tensor));
    if (device == tensor->storage->device) return tensor_unchanged("to", tensor);
    keel_scope scope = keel_scope_begin();
    source from;
    keel_status status = open_source("to", tensor, &from);
    if (status != KEEL_OK) return keel_scope_end(scope, tensor_failure(status));
    keel_dtype dtype = tensor->view.dtype;
    keel_shape shape = view_shape(&tensor->view);
    if (!from.device->backend->host_memory || from.rest.length == 0)
        return keel_scope_end(scope, from_stream("to", device, dtype, shape, read_source, &from));
    return keel_scope_end(scope, from_host("to", device, dtype, shape, host_address(from.rest)));
}

keel_status keel_item(const keel_tensor *tensor, keel_scalar *value) {
    TRY(check_tensor("item", tensor));
    if (!value) return FAIL(KEEL_ERROR_ARGUMENT, "item: the result is NULL");
    if (view_length(&tensor->view) != 1) {
        return FAIL(KEEL_ERROR_SHAPE, "item: %s has %" PRId64 " elements, not one",
                    tensor_text(tensor).text, view_length(&tensor->view));
    }
    *value = (keel_scalar){.dtype = tensor->view.dtype};
    return error_in(
        "item", device_download(tensor->storage->device, &value->bits, view_range(&tensor->view)));
}

keel_status keel_eval(const keel_tensor *tensor) {
    TRY(check_present("eval", tensor));
    return tensor->storage ? error_in("eval", keel_device_sync(tensor->storage->device)) : KEEL_OK;
}

bool keel_ready(const keel_tensor *tensor) {
    if (!tensor || !tensor->storage || storage_compute(tensor->storage) != KEEL_OK) return true;
    return device_is_idle(tensor->storage->device);
}
