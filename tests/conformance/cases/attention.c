/* keel_attention. */
#include <conformance/trial.h>

/* By default `batch` and `heads` are 1, `groups` is `heads`, and `out` is `width`. */
typedef struct sizes {
    int64_t batch, heads, groups, queries, keys, width, out;
} sizes;

typedef struct problem {
    sizes n;
    array q, k, v;
    array mask; /* absent when it has no values */
    bool causal;
    double scale;
    layout how;
} problem;

static problem pose(trial *t, keel_dtype dtype, sizes n) {
    if (!n.batch) n.batch = 1;
    if (!n.heads) n.heads = 1;
    if (!n.groups) n.groups = n.heads;
    if (!n.out) n.out = n.width;
    problem p = {.n = n};
    p.q = uniform_array(t, dtype, KEEL_SHAPE(n.batch, n.heads, n.queries, n.width), -3, 3);
    p.k = random_array(t, dtype, KEEL_SHAPE(n.batch, n.groups, n.keys, n.width));
    p.v = random_array(t, dtype, KEEL_SHAPE(n.batch, n.groups, n.keys, n.out));
    return p;
}

/* `row` counts queries through the batch and the heads; `first_key` does the same for keys. */
static real score(const problem *p, int64_t row, int64_t first_key, int64_t key) {
    const sizes n = p->n;
    if (p->causal && key > row % n.queries + n.keys - n.queries) return -INFINITY;
    real added = 0, sum = 0;
    if (p->mask.values) {
        const keel_shape shape = {4, {n.batch, n.heads, n.queries, n.keys}};
        added = broadcast_at(p->mask, shape, row * n.keys + key);
        if (p->mask.dtype == KEEL_BOOL) added = added ? 0 : -INFINITY;
    }
    if (added == -INFINITY) return added;
    for (int64_t i = 0; i < n.width; i++)
        sum += p->q.values[row * n.width + i] * p->k.values[(first_key + key) * n.width + i];
    return sum * (p->scale != 0 ? p->scale : 1 / sqrtl((real)n.width)) + added;
}

static void attend(const problem *p, int64_t row, real *scores, real *result) {
    const sizes n = p->n;
    const int64_t first_key = row / n.queries / (n.heads / n.groups) * n.keys;
    real top = -INFINITY, total = 0;
    for (int64_t key = 0; key < n.keys; key++) {
        scores[key] = score(p, row, first_key, key);
        top = fmaxl(top, scores[key]);
    }
    for (int64_t key = 0; key < n.keys; key++) {
        if (scores[key] == -INFINITY) continue;
        const real weight = expl(scores[key] - top);
        total += weight;
        for (int64_t i = 0; i < n.out; i++)
            result[i] += weight * p->v.values[(first_key + key) * n.out + i];
    }
    for (int64_t i = 0; i < n.out && total != 0; i++) result[i] /= total;
}

/* The values lie between -1 and 1, and each result is within 16 epsilon. */
static void expect_attention(trial *t, const keel_tensor *result, problem p) {
    const sizes n = p.n;
    const array y = zero_array(t, oracle_promote(p.q.dtype, p.k.dtype),
                               KEEL_SHAPE(n.batch, n.heads, n.queries, n.out));
    real *scores = allocate(t, n.keys, sizeof *scores);
    for (int64_t row = 0; row < n.batch * n.heads * n.queries; row++)
        attend(&p, row, scores, y.values + row * n.out);
    expect_close(t, result, y, 16 * oracle_epsilon(y.dtype), 0.5L);
}

static void check(trial *t, problem p) {
    given(t, "q %s%s, v %s (%s), %s mask %s%s", keel_dtype_name(p.q.dtype),
          keel_shape_text(p.q.shape).text, keel_shape_text(p.v.shape).text, layout_name(p.how),
          p.mask.values ? keel_dtype_name(p.mask.dtype) : "no", keel_shape_text(p.mask.shape).text,
          p.causal ? ", causal" : "");
    const keel_attention_options options = {
        .causal = p.causal,
        .mask = p.mask.values ? place_as(t, p.mask, p.how) : NULL,
        .scale = p.scale,
    };
    const keel_tensor *q = place_as(t, p.q, p.how), *k = place_as(t, p.k, p.how);
    expect_attention(t, keel_attention(q, k, place_as(t, p.v, p.how), &options), p);
}

static void check_both_ways(trial *t, problem p) {
    check(t, p);
    p.causal = true;
    check(t, p);
}

static void lengths_around_each_tile(trial *t) {
    for (int64_t tile = 2; tile <= 256; tile *= 2)
        for (int64_t size = tile - 1; size <= tile + 1; size++) {
            check_both_ways(t, pose(t, KEEL_F32, (sizes){.queries = 1, .keys = size, .width = 16}));
            check_both_ways(t,
                            pose(t, KEEL_F32, (sizes){.queries = size, .keys = 40, .width = 16}));
            check_both_ways(t,
                            pose(t, KEEL_F32, (sizes){.queries = size, .keys = size, .width = 16}));
            tidy(t);
        }
}

static void odd_and_unequal_widths(trial *t) {
    static const int64_t widths[][2] = {{1, 1}, {7, 33}, {64, 64}, {129, 3}, {600, 1100}};
    for (int i = 0; i < COUNT(widths); i++)
        for (int64_t queries = 1; queries <= 19; queries += 18) {
            const sizes n = {
                .queries = queries, .keys = 23, .width = widths[i][0], .out = widths[i][1]};
            check(t, pose(t, KEEL_F32, n));
        }
}

static void prompts_of_each_width(trial *t) {
    static const int64_t widths[] = {32, 64, 136};
    for (int i = 0; i < COUNT(widths); i++)
        check_both_ways(t, pose(t, KEEL_F32, (sizes){1, 2, 1, 35, 67, widths[i], widths[i]}));
    check(t, pose(t, KEEL_F16, (sizes){.queries = 17, .keys = 67, .width = 64}));
    check_both_ways(t, pose(t, KEEL_F32, (sizes){.queries = 17, .keys = 1500, .width = 64}));
}

static void heads_share_their_group(trial *t) {
    for (int64_t groups = 1; groups <= 3; groups++)
        for (int64_t queries = 1; queries <= 9; queries += 8)
            check_both_ways(t, pose(t, KEEL_F32, (sizes){2, 6, groups, queries, 11, 16, 16}));
}

static void any_layout_and_scale(trial *t) {
    problem p = pose(t, KEEL_F32, (sizes){2, 4, 2, 18, 35, 16, 16});
    p.mask = random_array(t, KEEL_BOOL, KEEL_SHAPE(18, 35));
    for (p.how = 0; p.how < LAYOUT_COUNT; p.how++) {
        p.scale = p.how % 2 ? 0.1 : -0.3;
        check(t, p);
    }
}

static void masks_broadcast(trial *t) {
    const keel_shape shapes[] = {KEEL_SHAPE(2, 4, 9, 70), KEEL_SHAPE(2, 1, 1, 70),
                                 KEEL_SHAPE(4, 9, 1), KEEL_SHAPE(70)};
    problem p = pose(t, KEEL_F32, (sizes){2, 4, 2, 9, 70, 16, 16});
    for (int i = 0; i < COUNT(shapes); i++) {
        p.mask = random_array(t, KEEL_BOOL, shapes[i]);
        check_both_ways(t, p);
        p.mask = random_array(t, KEEL_F32, shapes[i]);
        for (int64_t j = 0; j < p.mask.length; j += 3) p.mask.values[j] = -INFINITY;
        check_both_ways(t, p);
    }
}

static void a_query_that_sees_no_key_gives_zeros(trial *t) {
    problem p = pose(t, KEEL_F32, (sizes){.queries = 1, .keys = 300, .width = 16});
    p.mask = zero_array(t, KEEL_BOOL, KEEL_SHAPE(300));
    check(t, p);
    const array hidden = filled_array(t, KEEL_F32, KEEL_SHAPE(300), -INFINITY);
    p.mask = hidden;
    check(t, p);
    hidden.values[299] = 0;
    check(t, p);
    check_both_ways(t, pose(t, KEEL_F32, (sizes){.queries = 2, .keys = 0, .width = 16}));
    check_both_ways(t, pose(t, KEEL_F32, (sizes){.queries = 0, .keys = 2, .width = 16}));
}

static void a_masked_key_may_hold_anything(trial *t) {
    for (int64_t queries = 1; queries <= 19; queries += 18) {
        problem p = pose(t, KEEL_F32, (sizes){.queries = queries, .keys = 19, .width = 16});
        p.k.values[p.k.length - 1] = p.v.values[p.v.length - 1] = NAN;
        p.causal = true;
        check(t, p);
        const array mask = filled_array(t, KEEL_BOOL, KEEL_SHAPE(19), 1);
        mask.values[18] = 0;
        p.mask = mask;
        p.causal = false;
        check(t, p);
    }
}

static void very_low_scores_are_not_a_mask(trial *t) {
    problem p = pose(t, KEEL_F32, (sizes){.queries = 1, .keys = 3, .width = 1});
    p.q = ARRAY(t, KEEL_F32, p.q.shape, 1);
    p.k = ARRAY(t, KEEL_F32, p.k.shape, -20000, -20001, -20002);
    check_both_ways(t, p);
}

static void other_floats(trial *t) {
    const sizes n = {1, 2, 1, 5, 37, 16, 16};
    check(t, pose(t, KEEL_BF16, n));
    check(t, pose(t, KEEL_F64, n));
    problem narrow_cache = pose(t, KEEL_F16, n);
    narrow_cache.q = random_array(t, KEEL_F32, narrow_cache.q.shape);
    check(t, narrow_cache);
}

static void rank_2_operands_are_one_head(trial *t) {
    const problem p = pose(t, KEEL_F32, (sizes){.queries = 3, .keys = 5, .width = 16});
    const keel_tensor *q = keel_reshape(place(t, p.q), KEEL_SHAPE(3, 16));
    const keel_tensor *k = keel_reshape(place(t, p.k), KEEL_SHAPE(5, 16));
    const keel_tensor *v = keel_reshape(place(t, p.v), KEEL_SHAPE(5, 16));
    const keel_tensor *result = keel_attention(q, k, v, NULL);
    expect_form(t, result, KEEL_F32, KEEL_SHAPE(3, 16));
    expect_attention(t, keel_reshape(result, p.q.shape), p);
}

/* The first positions of a longer cache, whose other positions hold NaN. */
static keel_tensor *in_cache(trial *t, array a) {
    keel_shape shape = a.shape;
    shape.dims[2] += 13;
    keel_tensor *cache = keel_full(t->device, a.dtype, shape, keel_f64(NAN));
    expect_ok(t, keel_write(cache, 2, 0, place(t, a)));
    return keel_narrow(cache, 2, 0, a.shape.dims[2]);
}

static void part_of_a_cache(trial *t) {
    problem p = pose(t, KEEL_F32, (sizes){1, 4, 2, 3, 1500, 64, 64});
    p.causal = true;
    const keel_tensor *q = place(t, p.q), *k = in_cache(t, p.k), *v = in_cache(t, p.v);
    expect_attention(t, keel_attention(q, k, v, &(keel_attention_options){.causal = true}), p);
}

static void over_70000_keys(trial *t) {
    for (int64_t queries = 1; queries <= 9; queries += 8) {
        problem p = pose(t, KEEL_F32, (sizes){.queries = queries, .keys = 70001, .width = 16});
        /* The last key weighs as much as all the others, so losing it shows. */
        const array mask = zero_array(t, KEEL_F32, KEEL_SHAPE(70001));
        mask.values[70000] = 11;
        p.mask = mask;
        check(t, p);
        tidy(t);
    }
}

GROUP(attention, CASE(lengths_around_each_tile), CASE(odd_and_unequal_widths),
      CASE(prompts_of_each_width), CASE(heads_share_their_group), CASE(any_layout_and_scale),
      CASE(masks_broadcast), CASE(a_query_that_sees_no_key_gives_zeros),
      CASE(a_masked_key_may_hold_anything), CASE(very_low_scores_are_not_a_mask),
      CASE(other_floats), CASE(rank_2_operands_are_one_head), CASE(part_of_a_cache),
      CASE(over_70000_keys));
