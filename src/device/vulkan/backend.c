/* The Vulkan back end's table, and a device's opening and closing. */
#include "device/builtin.h"
#include "device/vulkan/context.h"

#include <stdlib.h>

static const gpu_driver driver = {
    .backend = &vulkan_backend,
    .header = "#version 460\n",
    .prelude = "prelude/glsl.h",
    .f64_suffix = "lf",
    .compile = vulkan_compile,
    .discard = vulkan_discard,
    .dispatch = vulkan_dispatch,
    .copy = vulkan_copy,
};

static void close_device(void *opaque) {
    vulkan_context *context = opaque;
    if (context->device) {
        vulkan_close_stream(context);
        gpu_destroy(&context->gpu);
        vulkan_close_compiler(context);
        vulkan_release_blocks(context, INT64_MAX);
        vulkan_destroy_region(context, &context->staging);
        if (context->owns_device) vk.DestroyDevice(context->device, NULL);
    } else {
        gpu_destroy(&context->gpu);
    }
    free(context);
}

/* `status` is that of getting the context its device. */
static keel_status finish_opening(vulkan_context *context, keel_status status, void **opened) {
    if (status == KEEL_OK) status = vulkan_open_compiler(context);
    if (status == KEEL_OK) status = vulkan_open_stream(context);
    if (status == KEEL_OK) {
        *opened = context;
    } else {
        close_device(context);
    }
    return status;
}

static keel_status open_device(int index, const keel_device_options *options, void **opened) {
    (void)options;
    vulkan_context *context = calloc(1, sizeof *context);
    if (!context) return FAIL_HOST_MEMORY();
    return finish_opening(context, vulkan_create_device(context, index, &driver), opened);
}

keel_status vulkan_adopt(const void *handles, keel_device_info *info, void **opened) {
    vulkan_context *context = calloc(1, sizeof *context);
    if (!context) return FAIL_HOST_MEMORY();
    return finish_opening(context, vulkan_use_device(context, handles, info, &driver), opened);
}

const keel_backend vulkan_backend = {
    .name = "vulkan",
    .list = vulkan_list,
    .open = open_device,
    .close = close_device,
    .alloc = vulkan_alloc,
    .free = vulkan_free,
    .upload = vulkan_upload,
    .download = vulkan_download,
    .sync = vulkan_sync,
    .idle = vulkan_idle,
    GPU_SHARED_SLOTS,
};
