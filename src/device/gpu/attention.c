/* Plans attention: tiles for many rows, and a vector form for a few. For those, the number of keys
 * is only ever an argument, so a decoding loop compiles nothing as its cache grows. */
#include "device/gpu/plan.h"

#define TILED_GROUP_SIZE 128
#define TILED_ROWS 16 /* with fewer, most of a tile would be padding */
#define STATE_PLANES 3
#define LEAST_SPLIT_ELEMENTS 131072 /* fewer cost a workgroup less than another launch would */

typedef struct task {
    const keel_launch *launch;
    int64_t groups; /* heads of keys */
    int64_t rows;   /* queries of all the heads that share one of those */
    int64_t keys, width, columns;
    bool is_tiled;
    /* A workgroup takes `block` rows and `strip` columns through `round` keys at a time. */
    int64_t group_size, block, strip, round;
    int64_t depth; /* that a tile stages at a time */
} task;

static int64_t lane_size(const task *t) { return dtype_size(dtype_lane(t->launch->output.dtype)); }

static int64_t group_count(const task *t) {
    return launch_rows(t->launch) * t->groups * divide_up(t->rows, t->block) *
           divide_up(t->columns, t->strip);
}

/* The most keys that one invocation's loops can cover. */
static int64_t longest_split(const gpu_device *gpu, const task *t) {
    return gpu->limits.loop_trips / (t->width / 4 + t->strip / 4 + 2 * t->round + 8) * t->round;
}

/* Its shared memory is three times four numbers for each invocation, at most. */
static task as_vector(const gpu_device *gpu, task t) {
    t.is_tiled = false;
    t.group_size = t.round = granted_group_size(gpu, LEAST_SHARED_BYTES / (16 * lane_size(&t)));
    t.block = least(power_of_two_above(t.rows), 4);
    t.strip = 4 * least(power_of_two_above(divide_up(t.columns, 4)), t.group_size);
    return t;
}

static task as_tiled(const gpu_device *gpu, task t) {
    t.is_tiled = true;
    t.group_size = TILED_GROUP_SIZE;
    t.strip = t.columns <= 32 ? 32 : t.columns <= 64 ? 64 : 128;
    t.round = least(t.strip, 64);
    t.block = 16 * t.group_size / t.round;
    t.depth = gpu->limits.shared_bytes >= 2 * LEAST_SHARED_BYTES ? 32 : 16;
    return t;
}

static task shape_task(const gpu_device *gpu, const keel_launch *launch) {
    const int64_t *result = launch->output.dims + launch->outer_rank;
    const int64_t *keys = launch->inputs[1].dims + launch->outer_rank;
    task t = {.launch = launch,
              .groups = keys[0],
              .rows = result[0] / keys[0] * result[1],
              .keys = keys[1],
              .width = keys[2],
              .columns = result[2]};
    task tiled = as_tiled(gpu, t);
    bool tiles = t.rows >= TILED_ROWS && result[1] > 1 && lane_size(&t) == 4 &&
                 gpu->plan_group_size >= TILED_GROUP_SIZE && t.keys <= longest_split(gpu, &tiled);
    return tiles ? tiled : as_vector(gpu, t);
}

/* `partials` is the length of the scratch memory, or 0 for a kernel that has no use for it. */
static void describe(kernel *k, gpu_device *gpu, const task *t, int64_t partials) {
    const keel_launch *launch = t->launch;
    const keel_view *mask = launch_input(launch, 3);
    int axis = launch->outer_rank;
    kernel_begin(k, gpu, launch,
                 t->is_tiled ? "kernels/attention_tiled.h" : "kernels/attention_vector.h",
                 launch->output.dtype, t->group_size);
    kernel_define(k, "ROWS", t->block);
    kernel_define(k, "STRIP", t->strip);
    kernel_define(k, "BOOL_MASK", mask->buffer && mask->dtype == KEEL_BOOL);
    kernel_view(k, "result", &launch->output);
    kernel_packed_view(k, "q", &launch->inputs[0], axis + 2);
    kernel_packed_view(k, "k", &launch->inputs[1], axis + 2);
    kernel_packed_view(k, "v", &launch->inputs[2], axis + 2);
    kernel_view(k, "mask", mask);
    if (partials) kernel_scratch(k, "partial", partials);
    kernel_index(k, "groups", t->groups);
    kernel_index(k, "heads_per_group", launch->output.dims[axis] / t->groups);
    kernel_index(k, "queries", launch->output.dims[axis + 1]);
    kernel_index(k, "rows", t->rows);
    kernel_index(k, "keys", t->keys);
    kernel_index(k, "width", t->width);
    kernel_index(k, "columns", t->columns);
    kernel_index(k, "result_length", view_length(&launch->output));
    kernel_index(k, "causal", launch->with.attention.causal);
    kernel_value(k, "scale", launch->with.attention.scale);
}

/* Merges that many earlier states, and then writes the result if it `finishes`. */
static keel_status run_pass(kernel *k, const task *t, axis_split split, int64_t start,
                            int64_t merged, bool finishes) {
    kernel_split(k, split, start);
    if (t->is_tiled) {
        kernel_define(k, "DEPTH", t->depth);
        kernel_use_subgroups(k);
    } else {
        kernel_index(k, "merged", merged);
        kernel_index(k, "finishes", finishes);
        kernel_reducing_teams(k, 1, t->group_size, true);
    }
    int64_t elements = (least(split.split_length, t->keys) + merged) * (t->width + t->strip);
    int64_t each = greatest(t->block, lane_size(t) * GPU_BYTE_COST);
    return kernel_run(k, group_count(t) * split.splits, elements * each);
}

keel_status plan_attention(gpu_device *gpu, const keel_launch *launch) {
    task t = shape_task(gpu, launch);
    int64_t longest = longest_split(gpu, &t);
    if (longest == 0) {
        return FAIL(KEEL_ERROR_UNSUPPORTED,
                    "this driver's loops are too short for attention over heads %" PRId64 " wide",
                    t.width);
    }
    int64_t unit = round_up(divide_up(LEAST_SPLIT_ELEMENTS / t.block, t.width + t.strip), t.round);
    axis_split split = split_axis(t.keys, gpu->tuning.busy_groups / group_count(&t),
                                  least(unit, longest), longest);
    bool direct = split.split_length >= t.keys;
    int64_t partials =
        direct ? !t.is_tiled : STATE_PLANES * split.splits * view_length(&launch->output);
    if (partials) TRY(scratch_reserve(gpu, partials * lane_size(&t)));

    kernel k;
    for (int64_t start = 0; start < t.keys; start += split_pass_length(split)) {
        describe(&k, gpu, &t, partials);
        TRY(run_pass(&k, &t, split, start, start > 0, direct));
    }
    if (direct) return KEEL_OK;
    t = as_vector(gpu, t);
    describe(&k, gpu, &t, partials);
    return run_pass(&k, &t, (axis_split){.splits = 1}, 0, split.splits, true);
}
