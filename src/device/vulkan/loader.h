/* The Vulkan loader, opened at run time, and the process's one instance. */
#ifndef KEEL_VULKAN_LOADER_H
#define KEEL_VULKAN_LOADER_H

#include "base/error.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

/* clang-format off */
#define VULKAN_FUNCTIONS(X) \
    X(AllocateCommandBuffers) X(AllocateMemory) X(BeginCommandBuffer) X(BindBufferMemory) \
    X(CmdBindPipeline) X(CmdCopyBuffer) X(CmdDispatch) X(CmdPipelineBarrier) X(CmdPushConstants) \
    X(CmdResetQueryPool) X(CmdUpdateBuffer) X(CmdWriteTimestamp) X(CreateBuffer) \
    X(CreateCommandPool) X(CreateComputePipelines) X(CreateDevice) X(CreateInstance) \
    X(CreatePipelineLayout) \
    X(CreateQueryPool) X(CreateSemaphore) X(CreateShaderModule) X(DestroyBuffer) \
    X(DestroyCommandPool) X(DestroyDevice) X(DestroyPipeline) X(DestroyPipelineLayout) \
    X(DestroyQueryPool) X(DestroySemaphore) X(DestroyShaderModule) X(EndCommandBuffer) \
    X(EnumerateDeviceExtensionProperties) X(EnumeratePhysicalDevices) X(FlushMappedMemoryRanges) \
    X(FreeMemory) X(GetBufferDeviceAddress) X(GetBufferMemoryRequirements) X(GetDeviceQueue) \
    X(GetInstanceProcAddr) X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceMemoryProperties) \
    X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) \
    X(GetPhysicalDeviceQueueFamilyProperties) X(GetQueryPoolResults) X(GetSemaphoreCounterValue) \
    X(InvalidateMappedMemoryRanges) X(MapMemory) X(QueueSubmit) X(QueueWaitIdle) X(WaitSemaphores)
/* clang-format on */

typedef struct vulkan_functions {
    VkInstance instance;
#define X(name) PFN_vk##name name;
    VULKAN_FUNCTIONS(X)
#undef X
} vulkan_functions;

/* Set by the two functions below, and constant after them. */
extern vulkan_functions vk;

/* Both do nothing once they have succeeded. Keel lists and opens one device at a time. */
keel_status vulkan_load(void);
keel_status vulkan_create_instance(void);

/* A result as a status, with a message that names `call`. */
keel_status vulkan_check(VkResult result, const char *call);

#define VULKAN_CALL(name, ...) vulkan_check(vk.name(__VA_ARGS__), "vk" #name)

/* A call that fails may leave anything in its result, so this clears that. */
keel_status vulkan_check_created(VkResult result, const char *call, void *handle);

#define VULKAN_CREATE(name, device, info, handle) \
    vulkan_check_created(vk.name(device, info, NULL, handle), "vk" #name, handle)

#endif
