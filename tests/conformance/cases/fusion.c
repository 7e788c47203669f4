/* Chains of elementwise ops, which run as one map. */
#include <conformance/trial.h>
#include <string.h>

/* Long enough to stay pending on every device. */
#define SHAPE KEEL_SHAPE(67, 131)

typedef keel_tensor *unary(const keel_tensor *x);
typedef keel_tensor *binary(const keel_tensor *a, const keel_tensor *b);

static uint64_t launches(trial *t) { return keel_device_get_stats(t->device).launches; }

/* Each op takes the last result, and perhaps an earlier one or a constant. */
static keel_tensor *run_chain(trial *t, uint64_t seed, keel_tensor *const inputs[3], bool singly) {
    enum { INPUTS = 3, OPS = 7 };
    static unary *const unaries[] = {keel_exp, keel_tanh, keel_neg, keel_gelu, keel_floor};
    static binary *const binaries[] = {keel_add, keel_mul, keel_sub, keel_div, keel_maximum};
    keel_tensor *values[INPUTS + OPS] = {inputs[0], inputs[1], inputs[2]};
    t->random = seed;
    for (int i = INPUTS; i < INPUTS + OPS; i++) {
        const keel_tensor *last = values[i - 1];
        binary *pair = binaries[random_below(t, COUNT(binaries))];
        switch (random_below(t, 6)) {
        case 0: values[i] = unaries[random_below(t, COUNT(unaries))](last); break;
        case 1: values[i] = pair(last, keel_const(0.3)); break;
        case 2: values[i] = keel_cast(last, i % 2 ? KEEL_F16 : KEEL_F32); break;
        default: values[i] = pair(last, values[random_below(t, i)]); break;
        }
        if (singly) expect_ok(t, keel_eval(values[i]));
    }
    return values[INPUTS + OPS - 1];
}

static void changes_no_bit(trial *t) {
    for (uint64_t seed = 1; seed <= 6; seed++) {
        const keel_dtype dtype = seed % 3 ? KEEL_F32 : KEEL_BF16;
        given(t, "the chain of seed %d, on %s", (int)seed, keel_dtype_name(dtype));
        keel_tensor *const inputs[] = {
            place(t, random_array(t, dtype, KEEL_SHAPE(131))),
            place_as(t, random_array(t, dtype, SHAPE), LAYOUT_TRANSPOSED),
            place(t, random_array(t, dtype, SHAPE)),
        };
        const array apart = fetch(t, run_chain(t, seed, inputs, true));
        expect_equal(t, run_chain(t, seed, inputs, false), apart);
    }
}

/* A GPU turns one such operand round in shared memory, and reads the others in packs whose last is
 * short. */
static void any_operand_may_be_transposed(trial *t) {
    static const keel_dtype dtypes[] = {KEEL_U8, KEEL_I16, KEEL_I64};
    for (int i = 0; i < COUNT(dtypes); i++) {
        const array a = random_array(t, dtypes[i], SHAPE), b = random_array(t, dtypes[i], SHAPE);
        const array difference = zero_array(t, dtypes[i], SHAPE);
        for (int64_t j = 0; j < a.length; j++) {
            difference.values[j] =
                oracle_wrap(dtypes[i], oracle_low_bits(a.values[j]) - oracle_low_bits(b.values[j]));
        }
        given(t, "%s", keel_dtype_name(dtypes[i]));
        const keel_tensor *x = place(t, a);
        expect_equal(t, keel_sub(x, place_as(t, b, LAYOUT_TRANSPOSED)), difference);
        expect_equal(t, keel_sub(x, place(t, b)), difference);
    }
}

static void a_product_is_rounded_before_it_is_added(trial *t) {
    const keel_tensor *x = place(t, filled_array(t, KEEL_F32, SHAPE, 1 + 0x1p-12));
    const keel_tensor *y = keel_sub(keel_mul(x, x), keel_const(1 + 0x1p-11));
    expect_equal(t, y, zero_array(t, KEEL_F32, SHAPE));
}

static void a_chain_is_one_launch_and_an_unread_result_none(trial *t) {
    const keel_tensor *x = place(t, filled_array(t, KEEL_F32, SHAPE, 3));
    const uint64_t before = launches(t);
    keel_scope scope = keel_scope_begin();
    keel_exp(x);
    keel_tensor *y = keel_relu(keel_add(keel_mul(keel_neg(x), x), keel_const(10)));
    y = keel_scope_end(scope, y);
    expect(t, launches(t) - before <= 1);
    expect_equal(t, y, filled_array(t, KEEL_F32, SHAPE, 1));
    expect(t, launches(t) - before <= 1);
}

static void a_long_chain_is_cut_into_several(trial *t) {
    keel_tensor *sum = place(t, zero_array(t, KEEL_I32, SHAPE));
    for (int i = 1; i <= 20; i++) {
        sum = keel_add(sum, i > 12 ? place(t, filled_array(t, KEEL_I32, SHAPE, i)) : keel_const(i));
    }
    expect_equal(t, sum, filled_array(t, KEEL_I32, SHAPE, 210));
}

static void a_pending_reader_causes_no_copy_on_write(trial *t) {
    keel_tensor *x = place(t, filled_array(t, KEEL_F32, SHAPE, 3));
    const keel_tensor *doubled = keel_add(x, x);
    const uint64_t copies = keel_device_get_stats(t->device).copies_on_write;
    expect_ok(t, keel_write(x, 0, 0, keel_neg(x)));
    expect(t, keel_device_get_stats(t->device).copies_on_write == copies);
    expect_equal(t, doubled, filled_array(t, KEEL_F32, SHAPE, 6));
    expect_equal(t, x, filled_array(t, KEEL_F32, SHAPE, -3));
}

static void a_pending_source_is_written_in_one_launch(trial *t) {
    const array values = random_array(t, KEEL_F16, SHAPE);
    const keel_tensor *x = keel_cast(place(t, values), KEEL_F32);
    expect_ok(t, keel_eval(x));
    keel_tensor *wider = keel_concat(KEEL_TENSORS(place(t, values), place(t, values)), -1);
    expect_ok(t, keel_write(wider, -1, 1, keel_const(9)));
    const uint64_t before = launches(t);
    const keel_tensor *narrow = keel_cast(x, KEEL_F16);
    expect_ok(t, keel_write(wider, -1, 1, narrow));
    if (strcmp(keel_device_id(t->device), "cpu") == 0) expect(t, launches(t) - before == 1);
    expect_equal(t, keel_narrow(wider, -1, 1, keel_tensor_dim(x, -1)), values);
    expect_equal(t, narrow, values);
}

static void a_large_scatter_casts_its_source(trial *t) {
    const array ones = filled_array(t, KEEL_F16, SHAPE, 1);
    const keel_tensor *indices = place(t, zero_array(t, KEEL_I32, KEEL_SHAPE(1, ones.length)));
    const keel_tensor *row = keel_reshape(place(t, ones), KEEL_SHAPE(1, -1));
    expect_equal(t, keel_reshape(keel_scatter_add(row, 0, indices, row), SHAPE),
                 filled_array(t, KEEL_F16, SHAPE, 2));
}

static void a_result_that_outlives_its_scope_frees_its_operands(trial *t) {
    const array threes = filled_array(t, KEEL_F32, SHAPE, 3);
    const size_t before = keel_device_get_stats(t->device).bytes_in_use;
    place(t, threes);
    const size_t each = keel_device_get_stats(t->device).bytes_in_use - before;

    keel_scope scope = keel_scope_begin();
    keel_tensor *retained = keel_retain(keel_neg(place(t, threes)));
    keel_scope_keep(keel_neg(place(t, threes)));
    keel_scope_end(scope, keel_neg(place(t, threes)));
    const size_t after = keel_device_get_stats(t->device).bytes_in_use;
    const keel_tensor *copy = keel_clone(retained);
    keel_release(retained);
    expect(t, after - before == 4 * each);
    expect_equal(t, copy, filled_array(t, KEEL_F32, SHAPE, -3));
}

GROUP(fusion, CASE(changes_no_bit), CASE(any_operand_may_be_transposed),
      CASE(a_product_is_rounded_before_it_is_added),
      CASE(a_chain_is_one_launch_and_an_unread_result_none), CASE(a_long_chain_is_cut_into_several),
      CASE(a_pending_reader_causes_no_copy_on_write),
      CASE(a_pending_source_is_written_in_one_launch), CASE(a_large_scatter_casts_its_source),
      CASE(a_result_that_outlives_its_scope_frees_its_operands));
