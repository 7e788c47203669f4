/* Every call of Vulkan and OpenCL. One that may fail does so as its specification allows. */
#include "device/opencl/loader.h"
#include "device/vulkan/loader.h"
#include "inject.h"

#include <string.h>

long live_driver_objects;

static bool starts(const char *name, const char *with) {
    return strncmp(name, with, strlen(with)) == 0;
}

static word call_driver(any_function *function, const word *x) {
    const bool was = in_library;
    in_library = false;
    const word result = function(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9]);
    in_library = was;
    return result;
}

/* A wait that fails has still waited, since the work on a lost device has ended too. */
static bool waits(const char *name) { return strstr(name, "Wait") || starts(name, "Finish"); }

static word call_vulkan(const char *name, any_function *function, const word *x) {
    const bool gives = starts(name, "Destroy") || starts(name, "Free");
    const bool makes = starts(name, "Create") || starts(name, "AllocateMemory");
    const bool sees_loss =
        starts(name, "Queue") || strstr(name, "Semaphores") || strstr(name, "Counter");
    const bool returns_result =
        !gives && !starts(name, "Cmd") && (!starts(name, "Get") || sees_loss);
    if (returns_result && fault_strikes(FAULT_DRIVER, name)) {
        if (waits(name)) call_driver(function, x);
        if (makes && !strstr(name, "Pipelines") && !strstr(name, "Instance"))
            *(word *)x[3] = 0xBAD; /* NOLINT(performance-no-int-to-ptr) */
        return (word)(sees_loss && plan.persists ? VK_ERROR_DEVICE_LOST
                                                 : VK_ERROR_OUT_OF_HOST_MEMORY);
    }
    live_driver_objects += makes - (gives && x[!starts(name, "DestroyDevice")]);
    return call_driver(function, x);
}

/* Where a call's last argument is, if that receives its error or its event. */
static int last_argument(const char *name) {
    static const struct {
        const char *name;
        int last;
    } calls[] = {
        {"CreateBuffer", 4},         {"CreateCommandQueue", 3},      {"CreateContext", 5},
        {"CreateKernel", 2},         {"CreateProgramWithBinary", 6}, {"CreateProgramWithSource", 4},
        {"CreateUserEvent", 1},      {"EnqueueMapBuffer", 9},        {"EnqueueCopyBuffer", 8},
        {"EnqueueNDRangeKernel", 8}, {"EnqueueReadBuffer", 8},       {"EnqueueWriteBuffer", 8}};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (strcmp(name, calls[i].name) == 0) return calls[i].last;
    return 0;
}

static word call_opencl(const char *name, any_function *function, const word *x) {
    const bool gives = starts(name, "Release");
    const bool returns_object = starts(name, "Create") || starts(name, "EnqueueMap");
    const word last = last_argument(name) ? x[last_argument(name)] : 0;
    if (!gives && fault_strikes(FAULT_DRIVER, name)) {
        const cl_int error = plan.persists ? CL_OUT_OF_RESOURCES : CL_OUT_OF_HOST_MEMORY;
        if (waits(name)) call_driver(function, x);
        if (returns_object && last) *(cl_int *)last = error; /* NOLINT(performance-no-int-to-ptr) */
        return returns_object ? 0 : (word)error;
    }
    const word result = call_driver(function, x);
    const bool made_event = !returns_object && last && (cl_int)result == CL_SUCCESS;
    live_driver_objects += (starts(name, "Create") && result) + made_event - gives;
    return result;
}

#define STAND_IN(table, call, name)                                         \
    static any_function *real_##table##name;                                \
    static word table##name##_stand_in(WORDS) {                             \
        return call(#name, real_##table##name, (const word[]){PASS_WORDS}); \
    }
#define VULKAN_STAND_IN(name) STAND_IN(vk, call_vulkan, name)
#define OPENCL_STAND_IN(name) STAND_IN(cl, call_opencl, name)
VULKAN_FUNCTIONS(VULKAN_STAND_IN)
OPENCL_FUNCTIONS(OPENCL_STAND_IN)

typedef void no_signature(void);
#define REPLACE(table, name)                                         \
    real_##table##name = (any_function *)(no_signature *)table.name; \
    table.name = (__typeof__(table.name))(no_signature *)table##name##_stand_in;
#define REPLACE_VULKAN(name) REPLACE(vk, name)
#define REPLACE_OPENCL(name) REPLACE(cl, name)

void watch_driver(const char *backend) {
    if (strcmp(backend, "vulkan") == 0 && vulkan_load() == KEEL_OK) {
        VULKAN_FUNCTIONS(REPLACE_VULKAN)
    }
    if (strcmp(backend, "opencl") == 0 && opencl_load() == KEEL_OK) {
        OPENCL_FUNCTIONS(REPLACE_OPENCL)
    }
}
