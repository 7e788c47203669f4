#include "device/vulkan/loader.h"

#include <dlfcn.h>
#include <string.h>

vulkan_functions vk;

keel_status vulkan_check(VkResult result, const char *call) {
    switch (result) {
    case VK_SUCCESS:
    case VK_INCOMPLETE: return KEEL_OK;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
        return FAIL(KEEL_ERROR_MEMORY, "%s: out of host memory", call);
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
        return FAIL(KEEL_ERROR_MEMORY, "%s: out of device memory", call);
    case VK_ERROR_DEVICE_LOST: return FAIL(KEEL_ERROR_DEVICE_LOST, "%s: the device was lost", call);
    default: return FAIL(KEEL_ERROR_DEVICE, "%s failed with VkResult %d", call, (int)result);
    }
}

/* Every object but an instance, a device, a queue and a command buffer has a 64-bit handle. */
keel_status vulkan_check_created(VkResult result, const char *call, void *handle) {
    if (result != VK_SUCCESS) memset(handle, 0, sizeof(uint64_t));
    return vulkan_check(result, call);
}

/* The loader's own entry points serve every instance, a program's too. It is never released, and
 * nor is Keel's instance: drivers do not all survive being unloaded. */
keel_status vulkan_load(void) {
    if (vk.WaitSemaphores) return KEEL_OK;
    void *library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL(KEEL_ERROR_DEVICE, "no Vulkan loader (%s); install libvulkan1", dlerror());
    const char *missing = NULL;
    vulkan_functions found = {0};
#define X(name)                                            \
    found.name = (PFN_vk##name)dlsym(library, "vk" #name); \
    missing = found.name ? missing : "vk" #name;
    VULKAN_FUNCTIONS(X)
#undef X
    if (missing)
        return FAIL(KEEL_ERROR_DEVICE, "the Vulkan loader is older than 1.2: it has no %s",
                    missing);
    vk = found;
    return KEEL_OK;
}

keel_status vulkan_create_instance(void) {
    if (vk.instance) return KEEL_OK;
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pEngineName = "Keel",
                                     .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application};
    VkInstance instance;
    VkResult result = vk.CreateInstance(&info, NULL, &instance);
    if (result == VK_SUCCESS) vk.instance = instance;
    if (result != VK_ERROR_INCOMPATIBLE_DRIVER) return vulkan_check(result, "vkCreateInstance");
    return FAIL(KEEL_ERROR_DEVICE,
                "the Vulkan loader finds no driver; install your GPU's, or mesa-vulkan-drivers");
}
