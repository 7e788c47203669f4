/* Memory that is shared with the program: keel_wrap and DLPack. tests/oracle/test_dlpack.py passes
 * every dtype to NumPy and PyTorch, and back. */
#include "support/mock.h"
#include "support/test.h"

#include <dlpack/dlpack.h>
#include <keel/dlpack.h>

static void count_release(void *count) { ++*(int *)count; }

/* Long enough for a result to stay pending. */
enum { LENGTH = 5000 };

TEST_ON_CPU(wrapped_memory_is_read_at_each_call_and_released_once) {
    static float values[LENGTH] = {1, 2};
    int releases = 0;
    const keel_scope scope = keel_scope_begin();
    keel_tensor *x = keel_wrap(device, KEEL_F32, KEEL_SHAPE(LENGTH), values, sizeof values,
                               count_release, &releases);
    ck_assert_uint_eq(keel_device_get_stats(device).bytes_in_use, 0);
    keel_tensor *before = keel_neg(x);
    values[0] = 7;
    assert_values(keel_narrow(before, 0, 0, 2), -1, -2);
    keel_tensor *view = keel_scope_end(scope, keel_narrow(x, 0, 0, 2));
    assert_values(view, 7, 2);
    ck_assert_int_eq(releases, 0);
    keel_scope_drop(view);
    ck_assert_int_eq(releases, 1);
}

TEST_ON_CPU(an_op_with_nothing_to_do_does_not_share_wrapped_memory) {
    static float values[1] = {1};
    keel_tensor *x =
        keel_wrap(device, KEEL_F32, KEEL_SHAPE(1, 1), values, sizeof values, NULL, NULL);
    const keel_shape none = KEEL_SHAPE(0);
    const keel_tensor *results[] = {
        keel_cast(x, KEEL_F32),
        keel_to(x, device),
        keel_pad(x, none, none, NULL),
        keel_pad(x, none, none, &(keel_pad_options){.mode = KEEL_PAD_REPLICATE}),
        keel_repeat(x, KEEL_SHAPE(1)),
        keel_resize(x, 1, 1, KEEL_RESIZE_NEAREST),
        keel_resize(x, 1, 1, KEEL_RESIZE_BILINEAR),
        keel_concat(KEEL_TENSORS(x), 0),
        keel_stack(KEEL_TENSORS(x), 0),
        keel_sum(x, KEEL_AXES(0), true),
        keel_max(x, KEEL_AXES(0), true),
        keel_cumsum(x, 0),
        keel_sort(x, 0, false),
        keel_floor(x),
        keel_clamp(x, NULL, keel_const(9)),
        keel_max_pool1d(x, 1, NULL)};
    DLManagedTensor *exported = keel_to_dlpack(x);
    values[0] = 2;
    for (int i = 0; i < COUNT(results); i++)
        ck_assert_msg(keel_equal(keel_reshape(results[i], KEEL_SHAPE()),
                                 keel_ones(device, KEEL_F32, KEEL_SHAPE())),
                      "result %d changed", i);
    ck_assert_float_eq(*(float *)exported->dl_tensor.data, 1);
    exported->deleter(exported);
}

TEST_ON_CPU(a_write_never_reaches_wrapped_memory) {
    static const int32_t values[] = {1, 2}; /* in memory that cannot be written */
    int releases = 0;
    keel_tensor *x =
        keel_wrap(device, KEEL_I32, KEEL_SHAPE(2), values, sizeof values, count_release, &releases);
    assert_ok(keel_write(x, 0, 1, keel_const(5)));
    assert_values(x, 1, 5);
    ck_assert_int_eq(releases, 1);
}

TEST_ON_CPU(what_cannot_be_wrapped_is_named_and_released) {
    static const _Alignas(8) uint8_t bytes[9] = {0, 2};
    int releases = 0;
#define WRAP(device, dtype, length, from, size) \
    keel_wrap(device, dtype, KEEL_SHAPE(length), from, size, count_release, &releases)
    assert_error(WRAP(device, KEEL_F32, 2, bytes, 9), KEEL_ERROR_SHAPE, "8 bytes", "9 were given");
    assert_error(WRAP(device, KEEL_F32, 2, bytes + 1, 8), KEEL_ERROR_ARGUMENT,
                 "not aligned for f32");
    assert_error(WRAP(device, KEEL_BOOL, 2, bytes, 2), KEEL_ERROR_RANGE, "neither 0 nor 1");
    assert_error(WRAP(device, KEEL_U8, 2, NULL, 2), KEEL_ERROR_ARGUMENT, "NULL");
    assert_error(WRAP(NULL, KEEL_U8, 2, bytes, 2), KEEL_ERROR_DEVICE, "none");
    assert_ok(keel_eval(WRAP(device, KEEL_U8, 0, NULL, 0)));
    ck_assert_int_eq(releases, 6);
}

static void count_deletion(DLManagedTensor *self) { count_release(self->manager_ctx); }

TEST_ON_CPU(an_import_takes_any_strides_and_an_offset) {
    int16_t values[] = {0, 1, 2, 3, 4, 5};
    int deletions = 0;
    DLManagedTensor managed = {
        {values, {kDLCPU, 0}, 2, {kDLInt, 16, 1}, (int64_t[]){2, 2}, NULL, 4},
        &deletions,
        count_deletion};
    const keel_scope scope = keel_scope_begin();
    assert_values(keel_from_dlpack(device, &managed), 2, 3, 4, 5);
    managed.dl_tensor.strides = (int64_t[]){-2, 3};
    assert_values(keel_from_dlpack(device, &managed), 2, 5, 0, 3);
    ck_assert_int_eq(deletions, 0);
    keel_scope_end(scope, NULL);

    DLManagedTensor wrong = managed;
    wrong.dl_tensor.strides = (int64_t[]){INT64_MIN, 1};
    assert_error(keel_from_dlpack(device, &wrong), KEEL_ERROR_SHAPE, "strides");
    wrong.dl_tensor.ndim = 9;
    assert_error(keel_from_dlpack(device, &wrong), KEEL_ERROR_SHAPE, "9 axes");
    wrong.dl_tensor.dtype = (DLDataType){8, 8, 1}; /* the f8_e4m3 that has infinities */
    assert_error(keel_from_dlpack(device, &wrong), KEEL_ERROR_DTYPE, "code 8");
    wrong.dl_tensor.device.device_type = kDLCUDA;
    assert_error(keel_from_dlpack(device, &wrong), KEEL_ERROR_DEVICE, "move it to the CPU");
    assert_error(keel_from_dlpack(device, NULL), KEEL_ERROR_ARGUMENT, "NULL");
    ck_assert_int_eq(deletions, 6);
}

TEST_ON_CPU(an_export_is_shared_but_changes_no_earlier_result) {
    keel_tensor *indices = keel_arange(device, KEEL_I32, 0, LENGTH, 1);
    keel_tensor *before = keel_neg(indices);
    DLManagedTensor *managed = keel_to_dlpack(indices);
    ck_assert_ptr_nonnull(managed);
    int32_t *values = managed->dl_tensor.data;
    values[1] = LENGTH;
    assert_values(keel_narrow(before, 0, 0, 2), 0, -1);
    assert_error(keel_index_select(before, 0, indices), KEEL_ERROR_RANGE, "5000");
    assert_ok(keel_write(indices, 0, 0, keel_const(9)));
    ck_assert_int_eq(values[0], 0);
    managed->deleter(managed);
}

TEST(only_a_tensor_on_the_cpu_is_exported) {
    mock_device mock = {0};
    keel_device *device = mock_open(&mock, NULL);
    keel_tensor *x = keel_ones(device, KEEL_F32, KEEL_SHAPE(1));
    ck_assert_ptr_null(keel_to_dlpack(x));
    assert_contains(keel_last_error(), "mock:0", "keel_to");
    ck_assert_ptr_null(keel_to_dlpack(NULL));
    keel_release(x);
    keel_device_release(device);
}
