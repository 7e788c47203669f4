/* The OpenCL back end's table, and a device's opening and closing. */
#include "device/builtin.h"
#include "device/opencl/context.h"

#include <stdlib.h>

static const gpu_driver driver = {
    .backend = &opencl_backend,
    .header = "",
    .prelude = "prelude/opencl.h",
    .f64_suffix = "",
    .compile = opencl_compile,
    .discard = opencl_discard,
    .dispatch = opencl_dispatch,
    .copy = opencl_copy,
};

static void close_device(void *opaque) {
    opencl_context *context = opaque;
    if (context->queue) {
        opencl_close_ring(context);
        opencl_close_stream(context);
        (void)cl.ReleaseCommandQueue(context->queue);
    }
    gpu_destroy(&context->gpu);
    if (context->handle) (void)cl.ReleaseContext(context->handle);
    free(context);
}

/* `status` is that of getting the context its queue. */
static keel_status finish_opening(opencl_context *context, keel_status status, void **opened) {
    if (status == KEEL_OK) status = opencl_open_ring(context);
    if (status == KEEL_OK) {
        *opened = context;
    } else {
        close_device(context);
    }
    return status;
}

static keel_status open_device(int index, const keel_device_options *options, void **opened) {
    (void)options;
    opencl_context *context = calloc(1, sizeof *context);
    if (!context) return FAIL_HOST_MEMORY();
    return finish_opening(context, opencl_create_device(context, index, &driver), opened);
}

keel_status opencl_adopt(const void *queue, keel_device_info *info, void **opened) {
    opencl_context *context = calloc(1, sizeof *context);
    if (!context) return FAIL_HOST_MEMORY();
    return finish_opening(
        context, opencl_use_queue(context, (cl_command_queue)queue, info, &driver), opened);
}

const keel_backend opencl_backend = {
    .name = "opencl",
    .list = opencl_list,
    .open = open_device,
    .close = close_device,
    .alloc = opencl_alloc,
    .free = opencl_free,
    .upload = opencl_upload,
    .download = opencl_download,
    .sync = opencl_sync,
    .idle = opencl_idle,
    GPU_SHARED_SLOTS,
};
