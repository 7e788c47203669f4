/* Ops that copy elements into a new arrangement. */
#include <conformance/trial.h>

/* ---- concat and stack ---- */

static array joined(trial *t, const array *parts, int count, int axis) {
    keel_dtype dtype = parts[0].dtype;
    keel_shape shape = parts[0].shape;
    for (int i = 1; i < count; i++) {
        dtype = oracle_promote(dtype, parts[i].dtype);
        shape.dims[axis] += parts[i].shape.dims[axis];
    }
    const array y = zero_array(t, dtype, shape);
    int64_t start = 0;
    for (const array *part = parts; part < parts + count; start += part++->shape.dims[axis])
        for (int64_t i = 0; i < part->length; i++) {
            keel_shape position = position_in(part->shape, i);
            position.dims[axis] += start;
            *element_at(y, position) = part->values[i];
        }
    return y;
}

static keel_tensor **place_each(trial *t, const array *parts, int count, int axis) {
    given(t, "%d parts along axis %d, the first %s", count, axis,
          keel_shape_text(parts[0].shape).text);
    keel_tensor **tensors = allocate(t, count, sizeof(keel_tensor *));
    for (int i = 0; i < count; i++) tensors[i] = place_as(t, parts[i], random_layout(t, parts[i]));
    return tensors;
}

static void check_concat(trial *t, const array *parts, int count, int axis) {
    const keel_tensor *y = keel_concat(place_each(t, parts, count, axis), (size_t)count, axis);
    expect_equal(t, y, joined(t, parts, count, axis < 0 ? axis + parts[0].shape.rank : axis));
}

static void check_stack(trial *t, array *parts, int count, int axis) {
    const keel_tensor *y = keel_stack(place_each(t, parts, count, axis), (size_t)count, axis);
    keel_shape shape = parts[0].shape;
    if (axis < 0) axis += shape.rank + 1;
    for (int later = shape.rank++; later > axis; later--) shape.dims[later] = shape.dims[later - 1];
    shape.dims[axis] = 1;
    for (int i = 0; i < count; i++) parts[i].shape = shape;
    expect_equal(t, y, joined(t, parts, count, axis));
}

static void concat_of_random_parts(trial *t) {
    for (int round = 0; round < 60; round++) {
        const int rank = (int)random_between(t, 1, 4), count = (int)random_between(t, 1, 4);
        const int axis = (int)random_below(t, rank);
        keel_shape shape = random_shape(t, rank, round % 10 != 9, 5);
        array parts[4] = {0};
        for (int i = 0; i < count; i++) {
            shape.dims[axis] = random_below(t, 6);
            parts[i] = random_array(t, KEEL_F32, shape);
        }
        check_concat(t, parts, count, round % 2 ? axis : axis - rank);
    }
}

static void stack_of_random_parts(trial *t) {
    for (int round = 0; round < 60; round++) {
        const int rank = (int)random_below(t, 4), count = (int)random_between(t, 1, 4);
        const keel_shape shape = random_shape(t, rank, round % 10 != 9, 5);
        array parts[4] = {0};
        for (int i = 0; i < count; i++) parts[i] = random_array(t, KEEL_F32, shape);
        check_stack(t, parts, count, (int)random_between(t, -rank - 1, rank));
    }
}

static void parts_promote(trial *t) {
    static const keel_dtype lists[][3] = {{KEEL_F16, KEEL_BF16, KEEL_F8_E4M3},
                                          {KEEL_F32, KEEL_F32, KEEL_F64},
                                          {KEEL_U8, KEEL_I8, KEEL_U16}};
    for (int i = 0; i < COUNT(lists); i++) {
        array parts[3];
        for (int j = 0; j < 3; j++) parts[j] = special_array(t, lists[i][j], KEEL_SHAPE(11));
        check_concat(t, parts, 3, 0);
        check_stack(t, parts, 3, 0);
    }
}

static void many_parts_and_long_ones(trial *t) {
    enum { MANY = 300 };
    spend(t, 128 * MANY); /* a workgroup for each */
    array *parts = allocate(t, MANY, sizeof *parts);
    for (int i = 0; i < MANY; i++) parts[i] = random_array(t, KEEL_U8, KEEL_SHAPE(2, 3));
    check_concat(t, parts, MANY, 1);
    check_stack(t, parts, MANY, -1);
    for (int i = 0; i < 3; i++) parts[i] = random_array(t, KEEL_U8, KEEL_SHAPE(2, 35001 + i));
    check_concat(t, parts, 3, 1);
}

/* ---- pad ---- */

/* The position that a mode reads for one that may be outside the axis; -1 for the constant. */
static int64_t padded_source(keel_pad_mode mode, int64_t at, int64_t size) {
    if (at >= 0 && at < size) return at;
    switch (mode) {
    case KEEL_PAD_REPLICATE: return at < 0 ? 0 : size - 1;
    case KEEL_PAD_REFLECT: return at < 0 ? -at : 2 * (size - 1) - at;
    case KEEL_PAD_CIRCULAR: return at < 0 ? at + size : at - size;
    default: return -1;
    }
}

static void check_pad(trial *t, array x, layout how, keel_shape before, keel_shape after,
                      keel_pad_mode mode, real value) {
    given(t, "pad of %s by %s and %s in mode %d", array_text(x, how).text,
          keel_shape_text(before).text, keel_shape_text(after).text, mode);
    const int first = x.shape.rank - before.rank;
    keel_shape shape = x.shape;
    for (int i = 0; i < before.rank; i++) shape.dims[first + i] += before.dims[i] + after.dims[i];
    const array y = zero_array(t, x.dtype, shape);
    for (int64_t i = 0; i < y.length; i++) {
        keel_shape position = position_in(shape, i);
        bool is_constant = false;
        for (int axis = first; axis < shape.rank; axis++) {
            const int64_t at = position.dims[axis] - before.dims[axis - first];
            position.dims[axis] = padded_source(mode, at, x.shape.dims[axis]);
            is_constant |= position.dims[axis] < 0;
        }
        y.values[i] = is_constant ? value : *element_at(x, position);
    }
    const keel_pad_options options = {mode,
                                      {x.dtype, oracle_encode(x.dtype, value, KEEL_CAST_DEFAULT)}};
    expect_equal(t, keel_pad(place_as(t, x, how), before, after, &options), y);
}

static void pad_modes_are_as_described(trial *t) {
    const keel_tensor *x = place(t, ARRAY(t, KEEL_F32, KEEL_SHAPE(4), 1, 2, 3, 4));
    static const real expected[][7] = {[KEEL_PAD_CONSTANT] = {0, 0, 1, 2, 3, 4, 0},
                                       [KEEL_PAD_REPLICATE] = {1, 1, 1, 2, 3, 4, 4},
                                       [KEEL_PAD_REFLECT] = {3, 2, 1, 2, 3, 4, 3},
                                       [KEEL_PAD_CIRCULAR] = {3, 4, 1, 2, 3, 4, 1}};
    for (int mode = 0; mode < COUNT(expected); mode++) {
        given(t, "mode %d", mode);
        const keel_pad_options options = {.mode = (keel_pad_mode)mode};
        expect_equal(t, keel_pad(x, KEEL_SHAPE(2), KEEL_SHAPE(1), mode ? &options : NULL),
                     array_of(t, KEEL_F32, KEEL_SHAPE(7), expected[mode], 7));
    }
}

static void pad_by_random_amounts(trial *t) {
    for (int round = 0; round < 160; round++) {
        const keel_pad_mode mode = (keel_pad_mode)(round % 4);
        const int rank = (int)random_below(t, 5);
        const bool may_be_empty = mode == KEEL_PAD_CONSTANT && round % 3 == 0;
        const array x = random_array(t, KEEL_F32, random_shape(t, rank, !may_be_empty, 4));
        keel_shape ends[2] = {{.rank = (int)random_between(t, rank > 0, rank)}};
        ends[1].rank = ends[0].rank;
        for (int i = 0; i < ends[0].rank; i++) {
            const int64_t size = x.shape.dims[rank - ends[0].rank + i];
            const int64_t most[] = {3, 5, size - 1, size};
            for (int end = 0; end < 2; end++) ends[end].dims[i] = random_between(t, 0, most[mode]);
        }
        check_pad(t, x, random_layout(t, x), ends[0], ends[1], mode, round % 8 ? -INFINITY : 0);
    }
}

/* ---- repeat ---- */

static void check_repeat(trial *t, array x, layout how, keel_shape counts) {
    given(t, "repeat of %s by %s", array_text(x, how).text, keel_shape_text(counts).text);
    keel_shape shape = {.rank = counts.rank > x.shape.rank ? counts.rank : x.shape.rank};
    array tile = x;
    tile.shape.rank = shape.rank;
    for (int back = 1; back <= shape.rank; back++) {
        const int64_t size = back <= x.shape.rank ? x.shape.dims[x.shape.rank - back] : 1;
        const int64_t count = back <= counts.rank ? counts.dims[counts.rank - back] : 1;
        tile.shape.dims[shape.rank - back] = size;
        shape.dims[shape.rank - back] = size * count;
    }
    const array y = zero_array(t, x.dtype, shape);
    for (int64_t i = 0; i < y.length; i++) {
        keel_shape position = position_in(shape, i);
        for (int axis = 0; axis < shape.rank; axis++) position.dims[axis] %= tile.shape.dims[axis];
        y.values[i] = *element_at(tile, position);
    }
    expect_equal(t, keel_repeat(place_as(t, x, how), counts), y);
}

static void repeat_by_random_counts(trial *t) {
    for (int round = 0; round < 80; round++) {
        const keel_shape shape = random_shape(t, (int)random_below(t, 4), round % 10 != 8, 4);
        const keel_shape counts = random_shape(t, (int)random_below(t, 5), round % 10 != 9, 3);
        const array x = random_array(t, KEEL_F32, shape);
        check_repeat(t, x, random_layout(t, x), counts);
    }
}

static void repeat_along_eight_axes(trial *t) {
    const keel_shape twos = KEEL_SHAPE(2, 2, 2, 2, 2, 2, 2, 2);
    check_repeat(t, counting_array(t, KEEL_F32, twos), LAYOUT_TRANSPOSED, twos);
}

/* ---- tril and triu ---- */

static void check_triangles(trial *t, array x, layout how, int64_t diagonal) {
    given(t, "the triangles of %s at %lld", array_text(x, how).text, (long long)diagonal);
    const array lower = zero_array(t, x.dtype, x.shape), upper = zero_array(t, x.dtype, x.shape);
    for (int64_t i = 0; i < x.length; i++) {
        const keel_shape at = position_in(x.shape, i);
        const int64_t above = at.dims[at.rank - 1] - at.dims[at.rank - 2];
        if (above <= diagonal) lower.values[i] = x.values[i];
        if (above >= diagonal) upper.values[i] = x.values[i];
    }
    expect_equal(t, keel_tril(place_as(t, x, how), diagonal), lower);
    expect_equal(t, keel_triu(place_as(t, x, how), diagonal), upper);
}

static void triangles_at_any_diagonal(trial *t) {
    static const int64_t diagonals[] = {INT64_MIN, -5, -2, -1, 0, 1, 3, 6, INT64_MAX};
    for (int round = 0; round < 90; round++) {
        const keel_shape shape = random_shape(t, 2 + round % 2, round % 10 != 9, 6);
        const array x = special_array(t, KEEL_F32, shape);
        check_triangles(t, x, random_layout(t, x), diagonals[round % COUNT(diagonals)]);
    }
    check_triangles(t, random_array(t, KEEL_F32, KEEL_SHAPE(259, 300)), LAYOUT_PLAIN, 7);
}

static void every_dtype_keeps_its_special_values(trial *t) {
    for (keel_dtype dtype = 0; dtype < KEEL_DTYPE_COUNT; dtype++) {
        if (!sampled(t)) continue;
        const array x = special_array(t, dtype, KEEL_SHAPE(5, 7));
        array parts[] = {special_array(t, dtype, x.shape), special_array(t, dtype, x.shape)};
        check_concat(t, parts, 2, 1);
        check_stack(t, parts, 2, 1);
        for (keel_pad_mode mode = 0; mode <= KEEL_PAD_CIRCULAR; mode++)
            check_pad(t, x, LAYOUT_PLAIN, KEEL_SHAPE(3), KEEL_SHAPE(2), mode,
                      oracle_highest(dtype));
        check_repeat(t, x, LAYOUT_PLAIN, KEEL_SHAPE(3));
        check_triangles(t, x, LAYOUT_PLAIN, 1);
    }
}

GROUP(arrange, CASE(concat_of_random_parts), CASE(stack_of_random_parts), CASE(parts_promote),
      CASE(many_parts_and_long_ones), CASE(pad_modes_are_as_described), CASE(pad_by_random_amounts),
      CASE(repeat_by_random_counts), CASE(repeat_along_eight_axes), CASE(triangles_at_any_diagonal),
      CASE(every_dtype_keeps_its_special_values));
