#include "device/vulkan/context.h"

#include "device/builtin.h"
#include "interop/share.h"

keel_device *keel_vulkan_open(const keel_vulkan_handles *handles,
                              const keel_device_options *options) {
    if (handles && handles->physical_device && handles->device && handles->queue)
        return device_adopt(&vulkan_backend, vulkan_adopt, handles, options);
    keel_fail(KEEL_ERROR_ARGUMENT, "vulkan_open: a handle is NULL");
    return NULL;
}

keel_status keel_vulkan_buffer(const keel_tensor *tensor, VkDescriptorBufferInfo *where) {
    keel_range range;
    if (!where) return FAIL(KEEL_ERROR_ARGUMENT, "vulkan_buffer: the result is NULL");
    TRY(share_lend_range("vulkan_buffer", tensor, &vulkan_backend, &range));
    const vulkan_buffer *piece = range.buffer;
    *where = (VkDescriptorBufferInfo){piece->block->region.buffer,
                                      piece->offset + range_start(range), range_bytes(range)};
    return device_call(tensor->storage->device, vulkan_submit);
}
