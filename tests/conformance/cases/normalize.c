/* What normalises a row: softmax, log_softmax, layer_norm and rms_norm. */
#include <conformance/moments.h>
#include <conformance/trial.h>

static const int64_t widths[] = {1,  2,  3,   4,   5,   15,  16,  17,  31,   32,   33,   63,
                                 64, 65, 127, 128, 129, 255, 256, 257, 1023, 1024, 1025, 5000};
static const int64_t long_widths[] = {70001, 1 << 18, (1 << 18) + 1, 600001};
static const keel_dtype other_floats[] = {KEEL_BF16, KEEL_F16, KEEL_F8_E5M2, KEEL_F64};

/* Within 16 epsilon, relatively, and as much again as subtracting the maximum can round away. The
 * logarithm has that error absolutely. */
static void softmax_row(array x, line row, bool logarithm, array y, array bounds) {
    const int64_t end = row.first + row.size * row.step;
    real top = -INFINITY, sum = 0;
    for (int64_t i = row.first; i < end; i += row.step) top = fmaxl(top, x.values[i]);
    for (int64_t i = row.first; i < end; i += row.step)
        sum += y.values[i] = expl(x.values[i] - top);
    const real log_sum = logl(sum);
    for (int64_t i = row.first; i < end; i += row.step) {
        y.values[i] = logarithm ? x.values[i] - top - log_sum : y.values[i] / sum;
        const real gap = isfinite(x.values[i]) ? top - x.values[i] : 0;
        bounds.values[i] =
            (16 + gap) * oracle_epsilon(x.dtype) * (logarithm ? 1 : y.values[i]) + FLT_MIN;
    }
}

static void check_softmax(trial *t, array x, layout how, int axis) {
    const array y = zero_array(t, x.dtype, x.shape), bounds = zero_array(t, x.dtype, x.shape);
    const keel_tensor *placed = place_as(t, x, how);
    for (int logarithm = 0; logarithm < 2; logarithm++) {
        given(t, "%ssoftmax of %s over axis %d", logarithm ? "log_" : "", array_text(x, how).text,
              axis);
        for (int64_t i = 0; i < line_count(x.shape, axis); i++)
            softmax_row(x, line_at(x.shape, axis, i), logarithm, y, bounds);
        expect_within(t, (logarithm ? keel_log_softmax : keel_softmax)(placed, axis), y, bounds,
                      0.5L);
    }
}

static array scores(trial *t, keel_dtype dtype, keel_shape shape) {
    return uniform_array(t, dtype, shape, -5, 5);
}

static void softmax_on_any_axis_and_layout(trial *t) {
    const array x = scores(t, KEEL_F32, KEEL_SHAPE(5, 18, 37));
    for (int axis = -1; axis < 2; axis++)
        for (layout how = 0; how < LAYOUT_COUNT; how++) check_softmax(t, x, how, axis);
}

static void softmax_of_each_width(trial *t) {
    for (int i = 0; i < COUNT(widths); i++)
        check_softmax(t, scores(t, KEEL_F32, KEEL_SHAPE(3, widths[i])), LAYOUT_PLAIN, -1);
    check_softmax(t, scores(t, KEEL_F32, KEEL_SHAPE(0, 3)), LAYOUT_PLAIN, -1);
    check_softmax(t, scores(t, KEEL_F32, KEEL_SHAPE(3, 0)), LAYOUT_PLAIN, -1);
    check_softmax(t, scores(t, KEEL_F32, KEEL_SHAPE(70001, 2)), LAYOUT_PLAIN, -1);
}

static void softmax_of_long_rows(trial *t) {
    for (int i = 0; i < COUNT(long_widths); i++) {
        check_softmax(t, scores(t, KEEL_F32, KEEL_SHAPE(1, long_widths[i])), LAYOUT_PLAIN, -1);
        tidy(t);
    }
    check_softmax(t, scores(t, KEEL_BF16, KEEL_SHAPE((1 << 18) + 1, 2)), LAYOUT_PLAIN, 0);
}

static void softmax_of_other_floats(trial *t) {
    for (int i = 0; i < COUNT(other_floats); i++)
        if (sampled(t))
            check_softmax(t, scores(t, other_floats[i], KEEL_SHAPE(3, 77)), LAYOUT_PLAIN, -1);
}

static void softmax_of_extreme_scores(trial *t) {
    const array x = ARRAY(t, KEEL_F32, KEEL_SHAPE(7, 3), 1000, 1001, 999, /**/
                          -20000, -20001, -20002,                         /**/
                          -INFINITY, 0, 1,                                /**/
                          FLT_MAX, -FLT_MAX, 0,                           /**/
                          0, NAN, 1,                                      /**/
                          0, INFINITY, 1,                                 /**/
                          -INFINITY, -INFINITY, -INFINITY);
    check_softmax(t, x, LAYOUT_PLAIN, -1);
}

static void log_softmax_of_a_near_certainty_is_not_zero(trial *t) {
    const array x = ARRAY(t, KEEL_F32, KEEL_SHAPE(2, 3), 40, 0, 0, 5, 5, -INFINITY);
    const array y =
        ARRAY(t, KEEL_F32, x.shape, -2 * expl(-40), -40, -40, -logl(2), -logl(2), -INFINITY);
    expect_close(t, keel_log_softmax(place(t, x), -1), y, 0, 4);
}

/* An rms_norm is a layer_norm about a mean of zero, with no bias. */
enum { WEIGHT = 1, BIAS = 2, RMS = 4 };

static void check_norm(trial *t, array x, layout how, keel_dtype parameters, int parts) {
    given(t, "%s_norm of %s%s%s", parts & RMS ? "rms" : "layer", array_text(x, how).text,
          parts & WEIGHT ? ", a weight" : "", parts & BIAS ? ", a bias" : "");
    const double epsilon = 1e-3;
    const keel_shape row = KEEL_SHAPE(x.shape.dims[x.shape.rank - 1]);
    const array weight =
        parts & WEIGHT ? random_array(t, parameters, row) : filled_array(t, parameters, row, 1);
    const array bias =
        parts & BIAS ? random_array(t, parameters, row) : zero_array(t, parameters, row);
    const array y = zero_array(t, x.dtype, x.shape), bounds = zero_array(t, x.dtype, x.shape);
    for (int64_t first = 0; first < x.length; first += weight.length) {
        const moments m = moments_of(x.values + first, weight.length, !(parts & RMS));
        for (int64_t i = 0; i < weight.length; i++)
            y.values[first + i] =
                normalized(x.dtype, x.values[first + i], m, epsilon, weight.values[i],
                           bias.values[i], &bounds.values[first + i]);
    }
    const keel_tensor *input = place_as(t, x, how);
    const keel_tensor *scale = parts & WEIGHT ? place_as(t, weight, how) : NULL;
    const keel_tensor *shift = parts & BIAS ? place_as(t, bias, how) : NULL;
    expect_within(t,
                  parts & RMS ? keel_rms_norm(input, scale, epsilon)
                              : keel_layer_norm(input, scale, shift, epsilon),
                  y, bounds, 0.5L);
}

static void check_norms_of(trial *t, keel_dtype dtype, keel_shape shape) {
    const array x = uniform_array(t, dtype, shape, -1, 3);
    check_norm(t, x, LAYOUT_PLAIN, dtype, WEIGHT | BIAS);
    check_norm(t, x, LAYOUT_PLAIN, dtype, RMS | WEIGHT);
    tidy(t);
}

static void norms_in_any_layout_with_any_parts(trial *t) {
    const array x = uniform_array(t, KEEL_F32, KEEL_SHAPE(2, 3, 37), -1, 3);
    for (layout how = 0; how < LAYOUT_COUNT; how++)
        for (int parts = 0; parts <= (RMS | WEIGHT); parts++)
            if (sampled(t)) check_norm(t, x, how, KEEL_F32, parts);
}

static void norms_of_each_width(trial *t) {
    for (int i = 0; i < COUNT(widths); i++) check_norms_of(t, KEEL_F32, KEEL_SHAPE(3, widths[i]));
    check_norms_of(t, KEEL_F32, KEEL_SHAPE(0, 3));
    check_norms_of(t, KEEL_F32, KEEL_SHAPE(3, 0));
    check_norms_of(t, KEEL_F32, KEEL_SHAPE(7));
}

/* A GPU keeps aligned rows of up to 8,192 in registers. */
static void aligned_rows_around_what_registers_hold(trial *t) {
    static const int64_t shapes[][2] = {{171, 24}, {5, 1032}, {2, 8192}, {2, 8200}};
    for (int i = 0; i < COUNT(shapes); i++) {
        const keel_shape shape = KEEL_SHAPE(shapes[i][0], shapes[i][1]);
        const keel_dtype dtype = i % 2 ? KEEL_F16 : KEEL_F32;
        check_softmax(t, scores(t, dtype, shape), LAYOUT_PLAIN, -1);
        check_norm(t, uniform_array(t, dtype, shape, -1, 3), LAYOUT_PLAIN, dtype, WEIGHT | BIAS);
    }
}

static void norms_of_long_rows(trial *t) {
    for (int i = 0; i < COUNT(long_widths); i++)
        check_norms_of(t, KEEL_F32, KEEL_SHAPE(1, long_widths[i]));
    check_norms_of(t, KEEL_F16, KEEL_SHAPE(2, (1 << 18) + 1));
}

static void norms_of_other_floats(trial *t) {
    for (int i = 0; i < COUNT(other_floats); i++)
        if (sampled(t)) check_norms_of(t, other_floats[i], KEEL_SHAPE(3, 77));
    check_norm(t, random_array(t, KEEL_F32, KEEL_SHAPE(3, 77)), LAYOUT_PLAIN, KEEL_BF16,
               WEIGHT | BIAS);
}

static void squares_of_narrow_floats_do_not_overflow(trial *t) {
    const array x = uniform_array(t, KEEL_F16, KEEL_SHAPE(3, 77), -60000, 60000);
    check_norm(t, x, LAYOUT_PLAIN, KEEL_F16, WEIGHT | BIAS);
    check_norm(t, x, LAYOUT_PLAIN, KEEL_F16, RMS | WEIGHT);
}

static void special_values_stay_in_their_rows(trial *t) {
    const array x = ARRAY(t, KEEL_F32, KEEL_SHAPE(4, 3), 1, NAN, 2, /**/
                          0, 0, 0,                                  /**/
                          1, -INFINITY, 2,                          /**/
                          1, 2, 4);
    check_norm(t, x, LAYOUT_PLAIN, KEEL_F32, WEIGHT | BIAS);
    check_norm(t, x, LAYOUT_PLAIN, KEEL_F32, RMS | WEIGHT);
}

static void random_shapes_and_layouts(trial *t) {
    for (int round = 0; round < 40; round++) {
        if (!sampled(t)) continue;
        const int rank = (int)random_between(t, 1, 3);
        const array x = scores(t, KEEL_F32, random_shape(t, rank, 1, 9));
        const layout how = random_layout(t, x);
        check_softmax(t, x, how, (int)random_between(t, -rank, rank - 1));
        check_norm(t, x, how, KEEL_F32, round % 2 ? WEIGHT | BIAS : RMS | WEIGHT);
    }
}

static void variance_does_not_cancel(trial *t) {
    const array x = ARRAY(t, KEEL_F32, KEEL_SHAPE(2, 3), 10000, 10001, 10002, 5, 5, 5);
    expect_close(t, keel_layer_norm(place(t, x), NULL, NULL, 1e-5),
                 ARRAY(t, KEEL_F32, x.shape, -1.22474L, 0, 1.22474L, 0, 0, 0), 1e-5L, 0);
}

GROUP(normalize, CASE(softmax_on_any_axis_and_layout), CASE(softmax_of_each_width),
      CASE(softmax_of_long_rows), CASE(softmax_of_other_floats), CASE(softmax_of_extreme_scores),
      CASE(log_softmax_of_a_near_certainty_is_not_zero), CASE(norms_in_any_layout_with_any_parts),
      CASE(norms_of_each_width), CASE(aligned_rows_around_what_registers_hold),
      CASE(norms_of_long_rows), CASE(norms_of_other_floats),
      CASE(squares_of_narrow_floats_do_not_overflow), CASE(special_values_stay_in_their_rows),
      CASE(random_shapes_and_layouts), CASE(variance_does_not_cancel));
