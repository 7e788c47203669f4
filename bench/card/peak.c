/* The rate of f32 multiply-adds on a bare OpenCL device, a GPU if there is one, as a line that
 * report.awk describes. */
#include "common/command.h"

#include <math.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

enum { TRIPS = 1024, EACH_TRIP = 4 * 16 * 2, GROUP = 256, GROUPS_PER_UNIT = 64, PLATFORMS = 8 };

static const char *source =
    "kernel void peak(global float16 *out, int trips, float x) {\n"
    "    float16 a = (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);\n"
    "    a += (float)get_local_id(0);\n"
    "    float16 b = a + 16, c = a + 32, d = a + 48;\n"
    "    for (int i = 0; i < trips; i++)\n"
    "        a = a * x + x, b = b * x + x, c = c * x + x, d = d * x + x;\n"
    "    out[get_global_id(0)] = a + b + c + d;\n"
    "}\n";

static cl_device_id find_device(cl_device_type type) {
    cl_platform_id platforms[PLATFORMS];
    cl_uint count = 0;
    cl_device_id device;
    clGetPlatformIDs(PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < PLATFORMS; i++)
        if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS) return device;
    return NULL;
}

/* A call that fails gives NULL, which the next refuses, so only the launch is checked. */
int main(void) {
    cl_device_id device = find_device(CL_DEVICE_TYPE_GPU);
    if (!device) device = find_device(CL_DEVICE_TYPE_ALL);
    cl_uint units = 1;
    clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    const size_t group = GROUP, items = group * units * GROUPS_PER_UNIT;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, items * sizeof(cl_float16), NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, "-w", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "peak", NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &out);
    clSetKernelArg(kernel, 1, sizeof(cl_int), &(cl_int){TRIPS});
    clSetKernelArg(kernel, 2, sizeof(float), &(float){0.5f});

    double best = INFINITY;
    for (int turn = 0; turn < 5; turn++) {
        const double start = command_clock();
        cl_int result =
            clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL);
        if (result == CL_SUCCESS) result = clFinish(queue);
        if (result != CL_SUCCESS)
            return command_finish(keel_fail(KEEL_ERROR_DEVICE, "OpenCL failed with %d", result));
        best = fmin(best, command_clock() - start);
    }
    printf("limit: f32 multiply-adds\t%.9f\t%zu\tFLOP\n", best, items * TRIPS * EACH_TRIP);
    return command_finish(KEEL_OK);
}
