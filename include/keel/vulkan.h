/* Keel on a program's own Vulkan device.
 *
 * The rule. Keel records its work into command buffers of its own, and may submit them to the queue
 * during any call that involves the device or its tensors, so no other thread may use the queue
 * during such a call. Every command of Keel's waits for the compute and transfer commands that were
 * submitted to the queue before it, and sees their writes. The program's commands need a barrier of
 * their own: from the compute and transfer stages, with their writes.
 *
 * Otherwise, threads are as in tensor.h. */
#ifndef KEEL_VULKAN_H
#define KEEL_VULKAN_H

#include <keel/tensor.h>
#include <vulkan/vulkan_core.h>

/* The instance is for Vulkan 1.2 or later. The device has shaderInt64, storageBuffer8BitAccess,
 * storageBuffer16BitAccess, bufferDeviceAddress and timelineSemaphore enabled. Keel uses no
 * optional feature of it but the one below. */
typedef struct keel_vulkan_handles {
    VkPhysicalDevice physical_device;
    VkDevice device;
    uint32_t queue_family; /* one that can compute */
    VkQueue queue;
    bool f64; /* shaderFloat64 is enabled too */
} keel_vulkan_handles;

/* Returns a new device, whose reference the caller owns, or NULL. The handles stay the program's,
 * and must outlive it and its tensors. `options` may be NULL. Thread-safe. */
KEEL_API keel_device *keel_vulkan_open(const keel_vulkan_handles *handles,
                                       const keel_device_options *options);

/* Where a contiguous tensor's elements are, on a device from keel_vulkan_open. The buffer is
 * Keel's, has storage, transfer and device-address usage, and holds other tensors too. The offset
 * is aligned for the dtype, and to 256 bytes unless the tensor is a view. An empty tensor fails.
 *
 * It submits the work that makes the tensor, and does not wait for it. Call it again before each
 * use, and keep the tensor until the commands that use it are submitted and, unless they compute or
 * transfer, have finished. What they write shows in the tensor and in those that share its storage.
 */
KEEL_API keel_status keel_vulkan_buffer(const keel_tensor *tensor, VkDescriptorBufferInfo *where);

#endif
