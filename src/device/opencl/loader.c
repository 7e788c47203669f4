#include "device/opencl/loader.h"

#include <dlfcn.h>

opencl_functions cl;

/* Drivers may put off an allocation until a command first uses the buffer, so any call can run out.
 */
keel_status opencl_check(cl_int result, const char *call) {
    switch (result) {
    case CL_SUCCESS: return KEEL_OK;
    case CL_OUT_OF_HOST_MEMORY: return FAIL(KEEL_ERROR_MEMORY, "%s: out of host memory", call);
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_RESOURCES:
    case CL_INVALID_BUFFER_SIZE:
        return FAIL(KEEL_ERROR_MEMORY, "%s: out of device memory (error %d)", call, result);
    default: return FAIL(KEEL_ERROR_DEVICE, "%s failed with error %d", call, result);
    }
}

/* The library is never released: drivers do not all survive being unloaded. */
keel_status opencl_load(void) {
    if (cl.WaitForEvents) return KEEL_OK;
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return FAIL(KEEL_ERROR_DEVICE, "no OpenCL loader (%s); install ocl-icd-libopencl1",
                    dlerror());
    }
    const char *missing = NULL;
    opencl_functions found;
#define X(name)                                                   \
    found.name = (__typeof__(cl.name))dlsym(library, "cl" #name); \
    missing = found.name ? missing : "cl" #name;
    OPENCL_FUNCTIONS(X)
#undef X
    if (missing) return FAIL(KEEL_ERROR_DEVICE, "the OpenCL loader has no %s", missing);
    cl = found;
    return KEEL_OK;
}
