#include "device/opencl/context.h"

#include "device/builtin.h"
#include "interop/share.h"
#include <keel/opencl.h>

keel_device *keel_opencl_open(cl_command_queue queue, const keel_device_options *options) {
    if (queue) return device_adopt(&opencl_backend, opencl_adopt, queue, options);
    keel_fail(KEEL_ERROR_ARGUMENT, "opencl_open: the queue is NULL");
    return NULL;
}

keel_status keel_opencl_buffer(const keel_tensor *tensor, keel_opencl_range *where) {
    keel_range range;
    if (!where) return FAIL(KEEL_ERROR_ARGUMENT, "opencl_buffer: the result is NULL");
    TRY(share_lend_range("opencl_buffer", tensor, &opencl_backend, &range));
    *where = (keel_opencl_range){range.buffer, range_start(range), range_bytes(range)};
    return device_call(tensor->storage->device, opencl_flush);
}
