/* The start of a program, for software.py: `start keel|bare vulkan|opencl` prints the seconds that
 * it takes Keel to give its first result, or the bare driver to give a queue. */
#include "common/command.h"

#include <dlfcn.h>
#include <string.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <vulkan/vulkan_core.h>

/* Loading a loader is part of what is timed, so this program is not linked to one. */
#define CALL(name, ...) ((__typeof__(name) *)dlsym(loader, #name))(__VA_ARGS__)

static bool open_vulkan(void) {
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo about = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                        .pApplicationInfo = &application};
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo wanted = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                       .queueCreateInfoCount = 1,
                                       .pQueueCreateInfos = &queue};
    VkInstance instance;
    VkPhysicalDevice first = NULL;
    VkDevice device;
    return loader && CALL(vkCreateInstance, &about, NULL, &instance) == VK_SUCCESS &&
           CALL(vkEnumeratePhysicalDevices, instance, &(uint32_t){1}, &first) >= 0 && first &&
           CALL(vkCreateDevice, first, &wanted, NULL, &device) == VK_SUCCESS;
}

static bool open_opencl(void) {
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    cl_platform_id platform;
    cl_device_id device;
    if (!loader || CALL(clGetPlatformIDs, 1, &platform, NULL) != CL_SUCCESS ||
        CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS)
        return false;
    cl_context context = CALL(clCreateContext, NULL, 1, &device, NULL, NULL, NULL);
    return context && CALL(clCreateCommandQueue, context, device, 0, NULL);
}

/* Opens the device, uploads, runs one kernel and reads its result. */
static bool compute(const char *backend) {
    keel_device *device = keel_device_open(backend);
    float values[2] = {1, 2};
    keel_scope_begin();
    keel_tensor *x = keel_from_bytes(device, KEEL_F32, KEEL_SHAPE(2), values, sizeof values);
    return keel_to_bytes(keel_add(x, x), values, sizeof values) == KEEL_OK && values[1] == 4;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const double start = command_clock();
    const bool started = strcmp(argv[1], "keel") == 0     ? compute(argv[2])
                         : strcmp(argv[2], "vulkan") == 0 ? open_vulkan()
                                                          : open_opencl();
    if (started)
        printf("%.9f\n", command_clock() - start);
    else
        fprintf(stderr, "start: %s did not start. %s\n", argv[2], keel_last_error());
    return !started;
}
