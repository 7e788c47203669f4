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

static keel_status create_instance(PFN_vkGetInstanceProcAddr find) {
    PFN_vkEnumerateInstanceVersion get_version =
        (PFN_vkEnumerateInstanceVersion)find(NULL, "vkEnumerateInstanceVersion");
    PFN_vkCreateInstance create = (PFN_vkCreateInstance)find(NULL, "vkCreateInstance");
    uint32_t version = 0;
    if (!create || !get_version || get_version(&version) != VK_SUCCESS ||
        version < VK_API_VERSION_1_2) {
        return FAIL(KEEL_ERROR_DEVICE, "the Vulkan loader is older than 1.2");
    }
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pEngineName = "Keel",
                                     .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application};
    VkInstance instance;
    VkResult result = create(&info, NULL, &instance);
    if (result == VK_SUCCESS) vk.instance = instance;
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) {
        return FAIL(
            KEEL_ERROR_DEVICE,
            "the Vulkan loader finds no driver; install your GPU's, or mesa-vulkan-drivers");
    }
    return vulkan_check(result, "vkCreateInstance");
}

/* The library and the instance are never released: drivers do not all survive being unloaded. */
keel_status vulkan_load(void) {
    if (vk.instance) return KEEL_OK;
    void *library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL(KEEL_ERROR_DEVICE, "no Vulkan loader (%s); install libvulkan1", dlerror());
    PFN_vkGetInstanceProcAddr find =
        (PFN_vkGetInstanceProcAddr)dlsym(library, "vkGetInstanceProcAddr");
    if (!find) return FAIL(KEEL_ERROR_DEVICE, "libvulkan.so.1 is not a Vulkan loader");
    TRY(create_instance(find));

    const char *missing = NULL;
#define X(name)                                            \
    vk.name = (PFN_vk##name)find(vk.instance, "vk" #name); \
    missing = vk.name ? missing : "vk" #name;
    VULKAN_FUNCTIONS(X)
#undef X
    return missing ? FAIL(KEEL_ERROR_DEVICE, "the Vulkan loader has no %s", missing) : KEEL_OK;
}
