/* The file that KEEL_TRACE names. */
#include "support/mock.h"
#include "support/test.h"

#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

static const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static json_t *read_trace(void) {
    json_error_t error;
    json_t *events = json_load_file(getenv("KEEL_TRACE"), 0, &error);
    ck_assert_msg(events, "%s", error.text);
    return events;
}

/* More commands than a driver keeps labels for. */
enum { CASTS = 4200 };

static void trace_some_work(keel_device *device) {
    keel_tensor *x = keel_ones(device, KEEL_F32, KEEL_SHAPE(96, 64));
    keel_tensor *y = keel_relu(keel_neg(keel_linear(x, x, NULL)));
    keel_tensor *corner = keel_narrow(x, 0, 0, 1);
    assert_ok(keel_eval(y));
    for (int i = 0; i < CASTS; i++) keel_scope_drop(keel_cast(corner, KEEL_I8));
    assert_ok(keel_device_sync(device));

    json_t *events = read_trace(), *event;
    assert_contains(text_at(json_object_get(json_array_get(events, 0), "args"), "name"),
                    keel_device_id(device), keel_device_name(device));
    int products = 0, chains = 0, casts = 0;
    double last_end = -1;
    size_t i;
    json_array_foreach (events, i, event) {
        if (i == 0) continue;
        const double start = json_number_value(json_object_get(event, "ts"));
        const double length = json_number_value(json_object_get(event, "dur"));
        ck_assert_str_eq(text_at(event, "ph"), "X");
        ck_assert_msg(length >= 0 && start + 0.01 >= last_end, "event %zu overlaps the last", i);
        last_end = start + length;
        chains += strcmp(text_at(event, "name"), "neg relu") == 0;
        casts += strcmp(text_at(event, "name"), "cast") == 0;
        if (strcmp(text_at(event, "name"), "matmul") != 0) continue;
        products++;
        ck_assert_double_gt(length, 0);
        ck_assert_str_eq(text_at(json_object_get(event, "args"), "operands"),
                         "f32[96,64], f32[64,96] -> f32[96,96]");
    }
    ck_assert_int_eq(products, 1);
    ck_assert_int_eq(chains, 1);
    ck_assert_int_eq(casts, CASTS);
    json_decref(events);
}

TEST_LOOP(each_kernel_has_a_slice_with_its_name_and_time, 3) {
    setenv("KEEL_TRACE", temporary_path("trace.json"), 1);
    if (!backend_available(test_backends[_i])) return;
    keel_device *device = open_device_or_fail(test_backends[_i], NULL);
    const keel_scope scope = keel_scope_begin();
    trace_some_work(device);
    keel_scope_end(scope, NULL);
    keel_device_release(device);
}

TEST(a_back_end_of_your_own_is_traced_too) {
    setenv("KEEL_TRACE", temporary_path("trace.json"), 1);
    mock_device mock = {0};
    keel_device *device = mock_open(&mock, NULL);
    keel_release(keel_ones(device, KEEL_F32, KEEL_SHAPE(2)));
    json_t *events = read_trace();
    ck_assert_str_eq(text_at(json_array_get(events, 1), "name"), "fill");
    json_decref(events);
    keel_device_release(device);
}

TEST(a_pipe_is_refused) {
    int ends[2];
    char path[64];
    ck_assert_int_eq(pipe(ends), 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", ends[1]);
    setenv("KEEL_TRACE", path, 1);
    ck_assert_ptr_null(keel_device_open("cpu"));
    assert_contains(keel_last_error(), "name a file");
}

TEST_LOOP(a_trace_that_cannot_be_written_is_an_error, 3) {
    setenv("KEEL_TRACE", temporary_path("missing/trace.json"), 1);
    if (!backend_available(test_backends[_i])) return;
    ck_assert_ptr_null(keel_device_open(test_backends[_i]));
    assert_contains(keel_last_error(), "KEEL_TRACE", "missing/trace.json");
}
