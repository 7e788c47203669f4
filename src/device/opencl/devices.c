/* Finding the devices of every platform, judging them, and creating a context on one. */
#include "device/opencl/context.h"

#include <stdio.h>

#define MAX_PLATFORMS 16
#define MAX_DIMENSIONS 16
#define PLATFORM_NOT_FOUND (-1001) /* CL_PLATFORM_NOT_FOUND_KHR */

typedef struct candidate {
    cl_platform_id platform;
    cl_device_id handle;
    const keel_device_info *info;
    gpu_limits limits;
} candidate;

static candidate candidates[GPU_MAX_DEVICES];

/* The latest of the failures that say nothing of the device. Keel lists and opens one at a time. */
static cl_int shortage;

static bool succeeded(cl_int result) {
    if (result == CL_OUT_OF_HOST_MEMORY || result == CL_OUT_OF_RESOURCES) shortage = result;
    return result == CL_SUCCESS;
}

static keel_status take_shortage(void) {
    cl_int result = shortage;
    shortage = CL_SUCCESS;
    return opencl_check(result, "a query of the devices");
}

/* An integer of any size, on a little-endian host; 0 if the driver does not say. */
static int64_t query(cl_device_id device, cl_device_info name) {
    uint64_t value = 0;
    return succeeded(cl.GetDeviceInfo(device, name, sizeof value, &value, NULL))
               ? gpu_reported(value)
               : 0;
}

static void query_text(cl_device_id device, cl_device_info name, char *text, size_t size) {
    if (!succeeded(cl.GetDeviceInfo(device, name, size, text, NULL)))
        (void)snprintf(text, size, "unknown");
}

/* A simulator claims every type, the CPU's among them. */
static keel_device_type type_of(cl_device_id device) {
    if (query(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) return KEEL_DEVICE_SOFTWARE;
    return query(device, CL_DEVICE_HOST_UNIFIED_MEMORY) ? KEEL_DEVICE_INTEGRATED
                                                        : KEEL_DEVICE_DISCRETE;
}

/* What a device lacks, or NULL. The full profile brings 64-bit integers and the limits that kernels
 * need. */
static const char *find_missing(cl_device_id device) {
    char text[256];
    query_text(device, CL_DEVICE_OPENCL_C_VERSION, text, sizeof text);
    size_t length = strlen("OpenCL C 1.2");
    if (strncmp(text, "OpenCL C 1.0", length) == 0 || strncmp(text, "OpenCL C 1.1", length) == 0)
        return "OpenCL C 1.2";
    query_text(device, CL_DEVICE_PROFILE, text, sizeof text);
    if (strcmp(text, "FULL_PROFILE") != 0) return "the full profile";
    if (!query(device, CL_DEVICE_AVAILABLE)) return "access to the device";
    if (!query(device, CL_DEVICE_COMPILER_AVAILABLE)) return "a compiler";
    if (query(device, CL_DEVICE_LOCAL_MEM_SIZE) < LEAST_SHARED_BYTES) return "local memory";
    if (!query(device, CL_DEVICE_ENDIAN_LITTLE)) return "little-endian memory";
    return NULL;
}

static gpu_limits read_limits(cl_device_id device, keel_device_type type) {
    size_t sizes[MAX_DIMENSIONS] = {1};
    succeeded(cl.GetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, sizes, NULL));
    gpu_limits limits = gpu_default_limits(type);
    limits.group_size = greatest(least(query(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), sizes[0]), 1);
    limits.shared_bytes = query(device, CL_DEVICE_LOCAL_MEM_SIZE);
    limits.f16 = 1;
    limits.heap_bytes = query(device, CL_DEVICE_GLOBAL_MEM_SIZE);
    limits.buffer_bytes = query(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    limits.f64 = query(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
    return limits;
}

static void describe(candidate *device, keel_device_info *info) {
    query_text(device->handle, CL_DEVICE_NAME, info->name, sizeof info->name);
    info->type = type_of(device->handle);
    device->info = info;
    device->limits = read_limits(device->handle, info->type);
    info->memory = device->limits.heap_bytes;
    const char *missing = find_missing(device->handle);
    if (missing) snprintf(info->problem, sizeof info->problem, "its driver lacks %s", missing);
    gpu_describe(&device->limits, info);
}

keel_status opencl_list(keel_device_info *infos, int capacity, int *count) {
    TRY(opencl_load());
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    cl_int result = cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count);
    if (result != PLATFORM_NOT_FOUND) TRY(opencl_check(result, "clGetPlatformIDs"));
    if (platform_count == 0) {
        return FAIL(KEEL_ERROR_DEVICE,
                    "the OpenCL loader finds no driver; install your GPU's, or pocl-opencl-icd");
    }

    int64_t room = least(capacity, GPU_MAX_DEVICES);
    int64_t total = 0;
    for (cl_uint p = 0; p < least(platform_count, MAX_PLATFORMS); p++) {
        cl_device_id handles[GPU_MAX_DEVICES];
        cl_uint found;
        if (!succeeded(cl.GetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, GPU_MAX_DEVICES, handles,
                                       &found)))
            continue;
        for (cl_uint i = 0; i < found && total < room; i++, total++) {
            candidates[total] = (candidate){.platform = platforms[p], .handle = handles[i]};
            describe(&candidates[total], &infos[total]);
        }
    }
    TRY(take_shortage());
    *count = (int)total;
    return total ? KEEL_OK : FAIL(KEEL_ERROR_DEVICE, "the installed OpenCL drivers find no device");
}

static keel_status prepare(opencl_context *context, const candidate *chosen,
                           const gpu_driver *driver) {
    TRY(gpu_init(&context->gpu, driver, chosen->info, chosen->limits));
    context->device = chosen->handle;
    char versions[2][250];
    query_text(chosen->handle, CL_DEVICE_VERSION, versions[0], sizeof versions[0]);
    query_text(chosen->handle, CL_DRIVER_VERSION, versions[1], sizeof versions[1]);
    snprintf(context->toolchain, sizeof context->toolchain, "%s, %s, %s", chosen->info->name,
             versions[0], versions[1]);
    context->rounds_division =
        query(chosen->handle, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    return take_shortage();
}

keel_status opencl_create_device(opencl_context *context, int index, const gpu_driver *driver) {
    const candidate *chosen = &candidates[index];
    TRY(prepare(context, chosen, driver));
    cl_int result;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)chosen->platform, 0};
    context->handle = cl.CreateContext(properties, 1, &context->device, NULL, NULL, &result);
    TRY(opencl_check(result, "clCreateContext"));
    cl_command_queue_properties timed = context->gpu.trace ? CL_QUEUE_PROFILING_ENABLE : 0;
    context->queue = cl.CreateCommandQueue(context->handle, context->device, timed, &result);
    return opencl_check(result, "clCreateCommandQueue");
}

#define QUEUE_INFO(queue, name, result) \
    OPENCL_CALL(GetCommandQueueInfo, queue, name, sizeof(uint64_t), result, NULL)

keel_status opencl_use_queue(opencl_context *context, cl_command_queue queue,
                             keel_device_info *info, const gpu_driver *driver) {
    TRY(opencl_load());
    candidate chosen = {0};
    cl_context handle;
    cl_command_queue_properties properties;
    TRY(QUEUE_INFO(queue, CL_QUEUE_DEVICE, &chosen.handle));
    TRY(QUEUE_INFO(queue, CL_QUEUE_CONTEXT, &handle));
    TRY(QUEUE_INFO(queue, CL_QUEUE_PROPERTIES, &properties));
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return FAIL(KEEL_ERROR_ARGUMENT,
                    "the queue runs out of order; give Keel one that does not");
    describe(&chosen, info);
    TRY(take_shortage());
    if (info->problem[0]) return FAIL(KEEL_ERROR_DEVICE, "%s", info->problem);
    TRY(prepare(context, &chosen, driver));
    if (context->gpu.trace && !(properties & CL_QUEUE_PROFILING_ENABLE))
        return FAIL(KEEL_ERROR_ARGUMENT, "KEEL_TRACE needs a queue with CL_QUEUE_PROFILING_ENABLE");
    TRY(OPENCL_CALL(RetainContext, handle));
    context->handle = handle;
    TRY(OPENCL_CALL(RetainCommandQueue, queue));
    context->queue = queue;
    return KEEL_OK;
}
