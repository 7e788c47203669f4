/* Finding physical devices, judging them, and creating a logical one. */
#include "device/vulkan/context.h"
#include "device/vulkan/features.h"

#include <stdio.h>

#define MAX_QUEUE_FAMILIES 16

typedef struct candidate {
    VkPhysicalDevice handle;
    const keel_device_info *info;
    uint32_t queue_family, clock_bits;
    double tick_seconds;
    gpu_limits limits;
} candidate;

static candidate candidates[GPU_MAX_DEVICES];

static keel_device_type type_of(VkPhysicalDeviceType type) {
    if (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return KEEL_DEVICE_DISCRETE;
    return type == VK_PHYSICAL_DEVICE_TYPE_CPU ? KEEL_DEVICE_SOFTWARE : KEEL_DEVICE_INTEGRATED;
}

static int64_t largest_local_heap(VkPhysicalDevice device) {
    VkPhysicalDeviceMemoryProperties memory;
    vk.GetPhysicalDeviceMemoryProperties(device, &memory);
    int64_t largest = 0;
    for (uint32_t i = 0; i < memory.memoryHeapCount; i++) {
        VkMemoryHeap heap = memory.memoryHeaps[i];
        if (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
            largest = greatest(largest, gpu_reported(heap.size));
    }
    return largest;
}

/* The first from device->queue_family on. */
static bool find_compute_queue(candidate *device) {
    VkQueueFamilyProperties families[MAX_QUEUE_FAMILIES];
    uint32_t count = MAX_QUEUE_FAMILIES;
    vk.GetPhysicalDeviceQueueFamilyProperties(device->handle, &count, families);
    for (; device->queue_family < count; device->queue_family++) {
        device->clock_bits = families[device->queue_family].timestampValidBits;
        if (families[device->queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT) return true;
    }
    return false;
}

static keel_status describe(candidate *device, VkInstance instance, keel_device_info *info) {
    VkPhysicalDeviceProperties properties;
    vk.GetPhysicalDeviceProperties(device->handle, &properties);
    snprintf(info->name, sizeof info->name, "%s", properties.deviceName);
    info->type = type_of(properties.deviceType);
    device->info = info;
    device->tick_seconds = properties.limits.timestampPeriod * 1e-9;
    device->limits = gpu_default_limits(info->type);
    info->memory = device->limits.heap_bytes = largest_local_heap(device->handle);

    const char *missing = "Vulkan 1.2";
    if (properties.apiVersion >= VK_API_VERSION_1_2)
        TRY(vulkan_examine(instance, device->handle, &device->limits, &missing));
    if (!find_compute_queue(device)) missing = "a compute queue";
    if (missing) {
        snprintf(info->problem, sizeof info->problem,
                 "its driver lacks %s; a newer one may have it", missing);
    }
    gpu_describe(&device->limits, info);
    return KEEL_OK;
}

keel_status vulkan_list(keel_device_info *infos, int capacity, int *count) {
    TRY(vulkan_load());
    TRY(vulkan_create_instance());
    VkPhysicalDevice handles[GPU_MAX_DEVICES];
    uint32_t found = (uint32_t)least(capacity, GPU_MAX_DEVICES);
    VkResult result = vk.EnumeratePhysicalDevices(vk.instance, &found, handles);
    /* Some loaders report a failure when no driver has a device. */
    if (result == VK_ERROR_INITIALIZATION_FAILED || found == 0) {
        return FAIL(KEEL_ERROR_DEVICE, "the installed Vulkan drivers find no device");
    }
    TRY(vulkan_check(result, "vkEnumeratePhysicalDevices"));
    for (uint32_t i = 0; i < found; i++) {
        candidates[i] = (candidate){.handle = handles[i]};
        TRY(describe(&candidates[i], vk.instance, &infos[i]));
    }
    *count = (int)found;
    return KEEL_OK;
}

static keel_status prepare(vulkan_context *context, const candidate *chosen,
                           const gpu_driver *driver) {
    context->clock_bits = chosen->clock_bits;
    context->tick_seconds = chosen->tick_seconds;
    context->queue_family = chosen->queue_family;
    vk.GetPhysicalDeviceMemoryProperties(chosen->handle, &context->memory);
    return gpu_init(&context->gpu, driver, chosen->info, chosen->limits);
}

keel_status vulkan_create_device(vulkan_context *context, int index, const gpu_driver *driver) {
    const candidate *chosen = &candidates[index];
    TRY(prepare(context, chosen, driver));
    VkDevice device;
    TRY(vulkan_create_with_features(chosen->handle, chosen->queue_family, &context->gpu.limits,
                                    &device));
    context->device = device;
    context->owns_device = true;
    vk.GetDeviceQueue(device, chosen->queue_family, 0, &context->queue);
    return KEEL_OK;
}

keel_status vulkan_use_device(vulkan_context *context, const keel_vulkan_handles *own,
                              keel_device_info *info, const gpu_driver *driver) {
    TRY(vulkan_load());
    candidate chosen = {.handle = own->physical_device, .queue_family = own->queue_family};
    TRY(describe(&chosen, NULL, info));
    if (chosen.queue_family != own->queue_family || own->queue_family >= MAX_QUEUE_FAMILIES)
        return FAIL(KEEL_ERROR_ARGUMENT, "queue family %u cannot compute", own->queue_family);
    if (info->problem[0]) return FAIL(KEEL_ERROR_DEVICE, "%s", info->problem);
    /* Nothing tells which features are enabled, nor which memory the program's commands still use.
     */
    chosen.limits.f64 &= own->f64;
    chosen.limits.f16 = chosen.limits.subgroups = chosen.limits.unified = 0;
    gpu_describe(&chosen.limits, info);
    TRY(prepare(context, &chosen, driver));
    context->device = own->device;
    context->queue = own->queue;
    return KEEL_OK;
}
