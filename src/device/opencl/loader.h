/* The OpenCL ICD loader, opened at run time. */
#ifndef KEEL_OPENCL_LOADER_H
#define KEEL_OPENCL_LOADER_H

#include "base/error.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

/* clang-format off */
#define OPENCL_FUNCTIONS(X) \
    X(BuildProgram) X(CreateBuffer) X(CreateCommandQueue) X(CreateContext) X(CreateKernel) \
    X(CreateProgramWithBinary) X(CreateProgramWithSource) X(CreateUserEvent) \
    X(EnqueueBarrierWithWaitList) X(EnqueueCopyBuffer) X(EnqueueMapBuffer) \
    X(EnqueueNDRangeKernel) X(EnqueueReadBuffer) X(EnqueueUnmapMemObject) X(EnqueueWriteBuffer) \
    X(Finish) X(Flush) X(GetCommandQueueInfo) X(GetDeviceIDs) X(GetDeviceInfo) X(GetEventInfo) \
    X(GetEventProfilingInfo) X(GetKernelWorkGroupInfo) X(GetPlatformIDs) X(GetProgramBuildInfo) \
    X(GetProgramInfo) X(ReleaseCommandQueue) X(ReleaseContext) X(ReleaseEvent) X(ReleaseKernel) \
    X(ReleaseMemObject) X(ReleaseProgram) X(RetainCommandQueue) X(RetainContext) X(SetKernelArg) \
    X(SetUserEventStatus) X(WaitForEvents)
/* clang-format on */

typedef struct opencl_functions {
#define X(name) __typeof__(cl##name) *name;
    OPENCL_FUNCTIONS(X)
#undef X
} opencl_functions;

/* Set by opencl_load, and constant after it. */
extern opencl_functions cl;

/* It does nothing once it has succeeded. Keel lists and opens one device at a time. */
keel_status opencl_load(void);

/* A result as a status, with a message that names `call`. */
keel_status opencl_check(cl_int result, const char *call);

#define OPENCL_CALL(name, ...) opencl_check(cl.name(__VA_ARGS__), "cl" #name)

#endif
