/* Keel on the program's own OpenCL queue: the program writes a tensor, Keel squares it, and the
 * program reads the result. The queue is in order, so only the last read waits. */
#include <keel/keel.h>
#include <keel/opencl.h>

static keel_status square(keel_device *device, cl_command_queue queue, float values[4]) {
    keel_opencl_range in, out;
    keel_tensor *x = keel_zeros(device, KEEL_F32, KEEL_SHAPE(4));
    keel_status status = keel_opencl_buffer(x, &in);
    if (status != KEEL_OK) return status;
    if (clEnqueueWriteBuffer(queue, in.buffer, CL_FALSE, in.offset, in.size, values, 0, NULL, NULL))
        return keel_fail(KEEL_ERROR_DEVICE, "the write failed");

    status = keel_opencl_buffer(keel_mul(x, x), &out);
    if (status != KEEL_OK) return status;
    if (clEnqueueReadBuffer(queue, out.buffer, CL_TRUE, out.offset, out.size, values, 0, NULL,
                            NULL))
        return keel_fail(KEEL_ERROR_DEVICE, "the read failed");
    return KEEL_OK;
}

int main(void) {
    cl_platform_id platform;
    cl_device_id card;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &card, NULL))
        return fputs("there is no OpenCL device\n", stderr), 1;
    cl_context context = clCreateContext(NULL, 1, &card, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, card, 0, NULL);

    float values[4] = {0, 1, 2, 3};
    keel_device *device = keel_opencl_open(queue, NULL);
    keel_scope scope = keel_scope_begin();
    const keel_status status = device ? square(device, queue, values) : KEEL_ERROR_DEVICE;
    if (status == KEEL_OK)
        printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
    else
        fprintf(stderr, "%s\n", keel_last_error());
    keel_scope_end(scope, NULL);
    keel_device_release(device);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return status != KEEL_OK;
}
