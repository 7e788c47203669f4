/* From OpenCL C to a kernel, by way of the disk cache: some drivers have none of their own, and
 * others parse the source to look in theirs. */
#include "device/gpu/disk_cache.h"
#include "device/opencl/context.h"

#include <stdlib.h>

/* Some drivers print the number of warnings unless there are none. */
#define OPTIONS "-cl-std=CL1.2 -w"

static keel_status report_build_log(const opencl_context *context, cl_program program) {
    size_t size = 0;
    (void)cl.GetProgramBuildInfo(program, context->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log) return FAIL_HOST_MEMORY();
    (void)cl.GetProgramBuildInfo(program, context->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    keel_status status = FAIL(KEEL_ERROR_DEVICE, "the driver's compiler failed: %s", log);
    free(log);
    return status;
}

static keel_status build(const opencl_context *context, cl_program program, cl_kernel *kernel) {
    const char *options =
        context->rounds_division ? OPTIONS " -cl-fp32-correctly-rounded-divide-sqrt" : OPTIONS;
    cl_int result = cl.BuildProgram(program, 1, &context->device, options, NULL, NULL);
    if (result == CL_BUILD_PROGRAM_FAILURE) return report_build_log(context, program);
    TRY(opencl_check(result, "clBuildProgram"));
    *kernel = cl.CreateKernel(program, "entry", &result);
    return opencl_check(result, "clCreateKernel");
}

/* NULL if there is no entry, or the driver will not take it. */
static cl_kernel build_from_cache(const opencl_context *context, const char *text) {
    compiled_code code;
    if (!disk_cache_find(context->toolchain, text, &code)) return NULL;
    const unsigned char *bytes = code.bytes;
    cl_program program = cl.CreateProgramWithBinary(context->handle, 1, &context->device,
                                                    &code.size, &bytes, NULL, NULL);
    free(code.bytes);
    if (!program) return NULL;
    cl_kernel kernel = NULL;
    (void)build(context, program, &kernel);
    (void)cl.ReleaseProgram(program); /* the kernel holds it */
    return kernel;
}

static void store_in_cache(const opencl_context *context, const char *text, cl_program program) {
    compiled_code code = {0};
    (void)cl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof code.size, &code.size, NULL);
    code.bytes = code.size ? malloc(code.size) : NULL;
    if (code.bytes && cl.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof code.bytes,
                                        &code.bytes, NULL) == CL_SUCCESS)
        disk_cache_store(context->toolchain, text, code);
    free(code.bytes);
}

static keel_status build_from_source(const opencl_context *context, const char *text,
                                     cl_kernel *kernel) {
    cl_int result;
    cl_program program = cl.CreateProgramWithSource(context->handle, 1, &text, NULL, &result);
    TRY(opencl_check(result, "clCreateProgramWithSource"));
    keel_status status = build(context, program, kernel);
    if (status == KEEL_OK) store_in_cache(context, text, program);
    (void)cl.ReleaseProgram(program);
    return status;
}

keel_status opencl_compile(gpu_device *gpu, const gpu_source *source, void **program) {
    opencl_context *context = (opencl_context *)gpu;
    cl_kernel kernel = build_from_cache(context, source->text);
    if (!kernel) TRY(build_from_source(context, source->text, &kernel));

    size_t largest = 0;
    keel_status status = OPENCL_CALL(GetKernelWorkGroupInfo, kernel, context->device,
                                     CL_KERNEL_WORK_GROUP_SIZE, sizeof largest, &largest, NULL);
    bool fits = least(largest, gpu->limits.kernel_group_size) >= source->group_size;
    if (!fits) opencl_discard(gpu, kernel);
    *program = fits ? kernel : NULL;
    return status;
}

void opencl_discard(gpu_device *gpu, void *program) {
    (void)gpu;
    (void)cl.ReleaseKernel(program);
}
