/* Running a test on both GPU back ends, under a setting of KEEL_GPU_TEST. */
#ifndef KEEL_TESTS_GPU_H
#define KEEL_TESTS_GPU_H

#include "test.h"

#include <math.h>
#include <stdlib.h>

#define GPU_BACKENDS 2

static const char *const backends[GPU_BACKENDS] = {"vulkan", "opencl"};

/* The back end's best device under KEEL_GPU_TEST=mode, with no fallback to the CPU. */
static inline keel_device *open_in_mode(const char *backend, const char *mode) {
    setenv("KEEL_GPU_TEST", mode, 1);
    keel_device *device = keel_device_open_with(backend, &(keel_device_options){.strict = true});
    ck_assert_msg(device, "%s", keel_last_error());
    return device;
}

static inline void run_in_mode(const char *backend, const char *mode, void (*body)(keel_device *)) {
    if (!backend_available(backend)) return;
    keel_device *device = open_in_mode(backend, mode);
    keel_scope scope = keel_scope_begin();
    body(device);
    keel_scope_end(scope, NULL);
    keel_device_release(device);
}

#define TEST_IN_MODE(name, mode)                                                  \
    static void name##_on(keel_device *device);                                   \
    TEST_LOOP(name, GPU_BACKENDS) { run_in_mode(backends[_i], mode, name##_on); } \
    static void name##_on(keel_device *device)

/* Values from -1 to 1 that depend only on the shape. */
static inline keel_tensor *waves(keel_device *device, keel_shape shape) {
    int64_t length = keel_shape_length(shape);
    float *values = malloc((size_t)length * sizeof *values);
    for (int64_t i = 0; i < length; i++) values[i] = (float)sin((double)(i * i % 1009 + length));
    keel_tensor *tensor =
        keel_from_bytes(device, KEEL_F32, shape, values, (size_t)length * sizeof *values);
    free(values);
    return tensor;
}

#endif
