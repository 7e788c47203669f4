/* Keel on the program's own Vulkan device: the program's command writes a tensor, and Keel squares
 * it. For brevity, a Vulkan call that fails ends the program. */
#include <keel/keel.h>
#include <keel/vulkan.h>
#include <stdlib.h>

#define MUST(call) ((call) >= VK_SUCCESS ? (void)0 : (fputs(#call " failed\n", stderr), exit(1)))

/* The first queue family computes on nearly every device; keel_vulkan_open says if it does not. */
static keel_vulkan_handles create_device(VkInstance instance) {
    keel_vulkan_handles own = {.queue_family = 0};
    MUST(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &own.physical_device));
    VkPhysicalDeviceVulkan12Features features12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .storageBuffer8BitAccess = VK_TRUE,
        .timelineSemaphore = VK_TRUE,
        .bufferDeviceAddress = VK_TRUE};
    const VkPhysicalDeviceVulkan11Features features11 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
        .pNext = &features12,
        .storageBuffer16BitAccess = VK_TRUE};
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .pNext = &features11,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .pEnabledFeatures =
                                         &(VkPhysicalDeviceFeatures){.shaderInt64 = VK_TRUE}};
    MUST(vkCreateDevice(own.physical_device, &info, NULL, &own.device));
    vkGetDeviceQueue(own.device, own.queue_family, 0, &own.queue);
    return own;
}

/* The barrier is the program's half of the rule in <keel/vulkan.h>. */
static void write_values(keel_vulkan_handles own, VkCommandPool pool, VkDescriptorBufferInfo to) {
    const VkCommandBufferAllocateInfo one = {.sType =
                                                 VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                             .commandPool = pool,
                                             .commandBufferCount = 1};
    VkCommandBuffer commands;
    MUST(vkAllocateCommandBuffers(own.device, &one, &commands));
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    MUST(vkBeginCommandBuffer(commands, &begin));
    const VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask =
                                         VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT};
    vkCmdPipelineBarrier(commands,
                         VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                         VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
    vkCmdUpdateBuffer(commands, to.buffer, to.offset, to.range, (const float[]){0, 1, 2, 3});
    MUST(vkEndCommandBuffer(commands));
    const VkSubmitInfo work = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = 1,
                               .pCommandBuffers = &commands};
    MUST(vkQueueSubmit(own.queue, 1, &work, VK_NULL_HANDLE));
}

static keel_status square(keel_vulkan_handles own, VkCommandPool pool, float values[4]) {
    keel_device *device = keel_vulkan_open(&own, NULL);
    if (!device) return KEEL_ERROR_DEVICE;
    keel_scope scope = keel_scope_begin();
    keel_tensor *x = keel_zeros(device, KEEL_F32, KEEL_SHAPE(4));
    VkDescriptorBufferInfo where;
    keel_status status = keel_vulkan_buffer(x, &where);
    if (status == KEEL_OK) write_values(own, pool, where);
    if (status == KEEL_OK) status = keel_to_array(keel_mul(x, x), values, 4);
    keel_scope_end(scope, NULL);
    keel_device_release(device);
    return status;
}

int main(void) {
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo about = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                        .pApplicationInfo = &application};
    VkInstance instance;
    if (vkCreateInstance(&about, NULL, &instance) != VK_SUCCESS)
        return fputs("there is no Vulkan device\n", stderr), 1;
    const keel_vulkan_handles own = create_device(instance);
    const VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    VkCommandPool pool;
    MUST(vkCreateCommandPool(own.device, &pool_info, NULL, &pool));

    float values[4];
    const keel_status status = square(own, pool, values);
    if (status == KEEL_OK)
        printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
    else
        fprintf(stderr, "%s\n", keel_last_error());
    vkDestroyCommandPool(own.device, pool, NULL);
    vkDestroyDevice(own.device, NULL);
    vkDestroyInstance(instance, NULL);
    return status != KEEL_OK;
}
