/* Plans reductions, as levels that each shorten the rows until one element is left of each. */
#include "base/formula.h"
#include "device/gpu/plan.h"

/* The most elements that one invocation combines in sequence, which bounds a sum's rounding error.
 */
#define RUN_LENGTH 64

static const struct {
    double identity; /* an infinity becomes an integer's extreme */
    const char *combine;
} reductions[] = {
    [KEEL_REDUCE_SUM] = {0, "#define COMBINE LANE(formula_add)"},
    [KEEL_REDUCE_MEAN] = {0, "#define COMBINE LANE(formula_add)"},
    [KEEL_REDUCE_PRODUCT] = {1, "#define COMBINE LANE(formula_mul)"},
    [KEEL_REDUCE_MIN] = {INFINITY, "#define COMBINE LANE(formula_minimum)"},
    [KEEL_REDUCE_MAX] = {-INFINITY, "#define COMBINE LANE(formula_maximum)"},
    [KEEL_REDUCE_ARGMIN] = {INFINITY, "#define GREATEST 0"},
    [KEEL_REDUCE_ARGMAX] = {-INFINITY, "#define GREATEST 1"},
};

typedef struct level {
    const keel_launch *launch;
    const keel_launch *windows; /* of a pooling */
    keel_dtype operand;
    bool is_first;
    bool adjacent;
    int64_t team;
    int64_t length; /* of a row */
    int64_t parts;  /* that are left of it */
} level;

static bool is_search(const keel_launch *launch) {
    return reduction_finds_position(launch->with.reduce.reduction);
}

static void shape_level(const gpu_device *gpu, level *shape, const keel_view *source) {
    int outer_rank = shape->launch->outer_rank;
    shape->adjacent = view_runs_along(source, source->rank - 1, outer_rank - 1);
    shape->length = view_count(source, outer_rank, source->rank);
    shape->team = team_size(gpu, shape->length, launch_rows(shape->launch),
                            shape->adjacent ? 1 : ROWS_ABREAST);
    shape->parts = divide_up(shape->length, shape->team * RUN_LENGTH);
}

/* A window with no tap inside gives the identity, so it must fit the dtype and not just its lane.
 */
static double identity_of(level shape) {
    double identity = reductions[shape.launch->with.reduce.reduction].identity;
    bool is_signed_int = format_encoding(dtype_format(shape.operand)) == ENCODING_SIGNED;
    if (identity >= 0 || !is_signed_int) return identity;
    return -ldexp(1, 8 * (int)dtype_size(shape.operand) - 1);
}

/* Only a search has positions, and its last level writes nothing else. */
static keel_status run_level(gpu_device *gpu, level shape, const placed_values *from,
                             const placed_values *to) {
    const keel_launch *launch = shape.launch;
    keel_reduction reduction = launch->with.reduce.reduction;
    const keel_view *whole = &launch->inputs[0];
    int inner_rank = from->values.rank - launch->outer_rank;
    bool search = is_search(launch);
    bool divides = reduction == KEEL_REDUCE_MEAN && shape.parts == 1;
    int64_t pack = shape.is_first && inner_rank == 1 ? row_pack(&from->values, 16) : 0;
    bool packed = pack > 0;

    kernel k;
    kernel_begin(&k, gpu, launch, "kernels/reduce.h", shape.operand, GPU_GROUP_SIZE);
    if (packed) k.key.pack = (uint32_t)pack;
    kernel_line(&k, reductions[reduction].combine);
    kernel_define(&k, "PACKED", packed);
    kernel_define(&k, "SEARCH", search);
    kernel_define(&k, "INNER_RANK", inner_rank);
    kernel_define(&k, "SKIPS_PADDING", shape.windows && shape.is_first);
    kernel_define(&k, "COUNTS_TAPS", shape.windows && divides);
    kernel_windows(&k, shape.is_first || divides ? shape.windows : NULL);
    kernel_packed_view(&k, "source", &from->values, packed ? launch->outer_rank : -1);
    kernel_view(&k, "origins", &from->positions);
    kernel_view(&k, "result", search ? &to->positions : &to->values);
    if (search) kernel_view(&k, "best", &to->values);
    kernel_indices(&k, "inner_dims", from->values.dims + launch->outer_rank, inner_rank);
    kernel_index(&k, "inner_length", shape.length);
    kernel_index(&k, "part_length", shape.team * RUN_LENGTH);
    int64_t whole_length = view_count(whole, launch->outer_rank, whole->rank);
    kernel_index(&k, "nowhere", whole_length);
    kernel_value(&k, "identity", identity_of(shape));
    kernel_value(&k, "divisor", divides ? (double)whole_length : 1);

    int64_t groups =
        kernel_reducing_teams(&k, launch_rows(launch) * shape.parts, shape.team, shape.adjacent);
    int64_t elements = k.key.group_size * least(RUN_LENGTH, divide_up(shape.length, shape.team));
    return kernel_run(&k, groups, elements * dtype_size(shape.operand) * GPU_BYTE_COST);
}

keel_status plan_window_reduce(gpu_device *gpu, const keel_launch *launch,
                               const keel_launch *windows) {
    bool search = is_search(launch);
    placed_values from = {.values = launch->inputs[0]};
    level shape = {.launch = launch,
                   .windows = windows,
                   .operand = search ? from.values.dtype : launch->output.dtype,
                   .is_first = true};
    shape_level(gpu, &shape, &from.values);
    keel_dtype lane = dtype_lane(shape.operand);

    /* Levels alternate between two halves, each with room for the first level's parts. */
    int64_t plane = scratch_plane(launch, lane, shape.parts);
    int64_t half = plane + (search ? scratch_plane(launch, KEEL_I64, shape.parts) : 0);
    if (shape.parts > 1) TRY(scratch_reserve(gpu, 2 * half));
    for (int64_t byte = 0; shape.parts > 1; byte = half - byte) {
        placed_values to = {.values = scratch_view(gpu, launch, lane, shape.parts, byte)};
        if (search) to.positions = scratch_view(gpu, launch, KEEL_I64, shape.parts, byte + plane);
        TRY(run_level(gpu, shape, &from, &to));
        from = to;
        shape.operand = lane;
        shape.is_first = false;
        shape_level(gpu, &shape, &from.values);
    }
    placed_values to = {0};
    *(search ? &to.positions : &to.values) = launch->output;
    return run_level(gpu, shape, &from, &to);
}

keel_status plan_reduce(gpu_device *gpu, const keel_launch *launch) {
    return plan_window_reduce(gpu, launch, NULL);
}
