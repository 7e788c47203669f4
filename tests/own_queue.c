/* Devices on a program's own handles. examples/interop has the plain use of each, which CTest runs.
 */
#include "support/test.h"
#include "support/workload.h"

#include <keel/opencl.h>
#include <keel/vulkan.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static cl_command_queue create_queue(cl_command_queue_properties properties) {
    cl_platform_id platform;
    cl_device_id card;
    ck_assert_int_eq(clGetPlatformIDs(1, &platform, NULL), CL_SUCCESS);
    ck_assert_int_eq(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &card, NULL), CL_SUCCESS);
    cl_context context = clCreateContext(NULL, 1, &card, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, card, properties, NULL);
    clReleaseContext(context);
    return queue;
}

TEST(an_adopted_device_runs_every_primitive_and_lends_only_what_is_contiguous) {
    if (!backend_available("opencl")) return;
    cl_command_queue queue = create_queue(0);
    keel_device *device = keel_opencl_open(queue, NULL);
    ck_assert_msg(device, "%s", keel_last_error());
    clReleaseCommandQueue(queue); /* the device has a reference of its own */
    float result = 0;
    assert_ok(run_every_primitive(device, 3, &result));
    ck_assert_float_eq(result, 3);

    const keel_scope scope = keel_scope_begin();
    keel_tensor *x = keel_ones(device, KEEL_I16, KEEL_SHAPE(2, 2));
    keel_tensor *before = keel_neg(x);
    keel_opencl_range where;
    assert_ok(keel_opencl_buffer(keel_select(x, 0, 1), &where));
    ck_assert_int_eq(clEnqueueFillBuffer(queue, where.buffer, &(int16_t){7}, 2, where.offset,
                                         where.size, 0, NULL, NULL),
                     CL_SUCCESS);
    assert_values(x, 1, 1, 7, 7);
    assert_values(before, -1, -1, -1, -1);
    assert_fails(keel_opencl_buffer(keel_transpose(x, 0, 1), &where), KEEL_ERROR_SHAPE,
                 "keel_contiguous");
    assert_fails(keel_opencl_buffer(keel_narrow(x, 0, 0, 0), &where), KEEL_ERROR_SHAPE, "empty");
    assert_fails(keel_vulkan_buffer(x, &(VkDescriptorBufferInfo){0}), KEEL_ERROR_DEVICE,
                 "opencl:own0", "keel_vulkan_open");
    keel_scope_end(scope, NULL);
    keel_device_release(device);
}

TEST(a_child_is_refused_a_driver_that_its_parent_adopted) {
    const pid_t asker = fork();
    if (asker == 0) _exit(keel_device_find("opencl", &(keel_device_info){0}) != KEEL_OK);
    int status;
    waitpid(asker, &status, 0);
    if (status != 0 && !backend_available("opencl")) return;
    cl_command_queue queue = create_queue(0);
    keel_device *device = keel_opencl_open(queue, NULL);
    if (fork() == 0) {
        alarm(60);
        _exit(keel_device_open("opencl") || keel_opencl_open(queue, NULL) ||
              !strstr(keel_last_error(), "before a fork"));
    }
    wait(&status);
    ck_assert_int_eq(status, 0);
    keel_device_release(device);
    clReleaseCommandQueue(queue);
}

static void refuse_to_lend(keel_device *device) {
    assert_fails(keel_opencl_buffer(floats(2), &(keel_opencl_range){0}), KEEL_ERROR_DEVICE,
                 "keel_opencl_open");
}

TEST(wrong_handles_are_refused) {
    ck_assert_ptr_null(keel_vulkan_open(&(keel_vulkan_handles){0}, NULL));
    assert_contains(keel_last_error(), "a handle is NULL");
    ck_assert_ptr_null(keel_opencl_open(NULL, NULL));
    if (!backend_available("opencl")) return;
    on_each_device("opencl", refuse_to_lend);
    cl_command_queue queue = create_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    if (!queue) return; /* not every driver has such queues */
    ck_assert_ptr_null(keel_opencl_open(queue, NULL));
    assert_contains(keel_last_error(), "out of order");
    clReleaseCommandQueue(queue);
}
