/* Assertions about Keel's results, and the devices that tests run on. */
#include "test.h"

#include <conformance/oracle.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEVICES 64

/* A failure is reported at the line of the test that asked. */
#define fail_at(file, line, ...) _ck_assert_failed(file, line, "Failed", __VA_ARGS__)

const char *const test_backends[3] = {"cpu", "vulkan", "opencl"};

static void check_parts(const char *file, int line, const char *text, va_list parts) {
    for (const char *part; (part = va_arg(parts, const char *));)
        if (!strstr(text, part)) fail_at(file, line, "\"%s\" is not in \"%.2000s\"", part, text);
}

void assert_status_at(const char *file, int line, keel_status status, keel_status expected, ...) {
    if (status != expected)
        fail_at(file, line, "status is %d, expected %d; the last error is \"%s\"", status, expected,
                keel_last_error());
    va_list parts;
    va_start(parts, expected);
    check_parts(file, line, keel_last_error(), parts);
    va_end(parts);
}

void assert_contains_at(const char *file, int line, const char *text, ...) {
    va_list parts;
    va_start(parts, text);
    check_parts(file, line, text, parts);
    va_end(parts);
}

void assert_values_at(const char *file, int line, const keel_tensor *tensor, const double *expected,
                      int count) {
    assert_status_at(file, line, keel_eval(tensor), KEEL_OK, NULL);
    const char *device = keel_device_id(keel_tensor_device(tensor));
    if (keel_tensor_length(tensor) != count)
        fail_at(file, line, "%s: the shape is %s, expected %d elements", device,
                keel_shape_text(keel_tensor_shape(tensor)).text, count);
    const keel_dtype dtype = keel_tensor_dtype(tensor);
    void *bytes = malloc(keel_tensor_byte_size(tensor));
    assert_status_at(file, line, keel_to_bytes(tensor, bytes, keel_tensor_byte_size(tensor)),
                     KEEL_OK, NULL);
    for (int i = 0; i < count; i++) {
        const double value = (double)oracle_decode(dtype, oracle_load(dtype, bytes, i));
        if (value != expected[i] && !(isnan(value) && isnan(expected[i])))
            fail_at(file, line, "%s: element %d is %.17g, expected %.17g", device, i, value,
                    expected[i]);
    }
    free(bytes);
}

bool backend_available(const char *backend) {
    keel_device_info info;
    if (keel_device_find(backend, &info) == KEEL_OK) return true;
    const char *required = getenv("KEEL_REQUIRE_DEVICES");
    ck_assert_msg(!required || strcmp(required, "1") != 0, "KEEL_REQUIRE_DEVICES=1, but: %s",
                  keel_last_error());
    printf("skipped on %s: %s\n", backend, keel_last_error());
    return false;
}

keel_device *open_device_or_fail(const char *spec, const keel_device_options *options) {
    keel_device *device = keel_device_open_with(spec, options);
    ck_assert_msg(device, "%s", keel_last_error());
    return device;
}

void hide_drivers(void) {
    const char *empty = temporary_path("");
    setenv("VK_ICD_FILENAMES", empty, 1);
    setenv("VK_DRIVER_FILES", empty, 1);
    setenv("OCL_ICD_VENDORS", empty, 1);
    unsetenv("OCL_ICD_FILENAMES");
    unsetenv("KEEL_DEVICE");
}

void on_each_device(const char *backend, void (*body)(keel_device *device)) {
    if (!backend_available(backend)) return;
    /* Listing loads every driver, which a test on the CPU alone has no use for. */
    keel_device_info infos[MAX_DEVICES] = {{.id = "cpu", .features = "f64"}};
    const size_t count = strcmp(backend, "cpu") == 0 ? 1 : keel_device_list(infos, MAX_DEVICES);
    for (size_t i = 0; i < count && i < MAX_DEVICES; i++) {
        if (strncmp(infos[i].id, backend, strlen(backend)) != 0 || infos[i].problem[0]) continue;
        /* Only f64 arithmetic may leave a built-in device, and only one that lacks it. */
        const char *mode = getenv("KEEL_GPU_TEST");
        const keel_device_options options = {.strict = strstr(infos[i].features, "f64") &&
                                                       !(mode && strstr(mode, "f64=0"))};
        keel_device *device = open_device_or_fail(infos[i].id, &options);
        const keel_scope scope = keel_scope_begin();
        body(device);
        keel_scope_end(scope, NULL);
        keel_device_release(device);
    }
}
