#include "device/gpu/product.h"

#define VECTOR_ROWS 4   /* up to here, reading b once for each row beats padding a tile */
#define TEAMS_ABREAST 8 /* of 16 bytes each: a line of the cache */
#define SPLIT_UNIT 256
#define LONGEST_SPLIT 16384 /* a tile takes under two loop trips for each element */

static int64_t group_count(const product *p) {
    return divide_up(tile_count(p), p->form == FORM_VECTOR ? p->group_size / p->team : 1);
}

static void shape_teams(const gpu_device *gpu, product *p) {
    p->form = FORM_VECTOR;
    p->pack = p->windows ? 0 : view_best_pack(p->b, fast_axis(p, !p->b_along_depth), 8);
    p->tile_rows = 1;
    p->tile_columns = p->pack && !p->b_along_depth ? p->pack : 4;
    /* Narrower strips of a small matrix make more workgroups. */
    int64_t abreast = p->b_along_depth ? 1 : TEAMS_ABREAST;
    while (abreast > 2 && 2 * tile_count(p) < abreast * gpu->tuning.busy_groups) abreast /= 2;
    p->team = team_size(gpu, divide_up(p->depth, 4), tile_count(p), abreast);
}

static bool is_too_large(const gpu_device *gpu, const product *p) {
    return p->rows < p->tile_rows || p->columns < p->tile_columns ||
           tile_count(p) < gpu->tuning.busy_groups;
}

static void set_block(product *p, int64_t block, int64_t rows, int64_t columns) {
    p->block = block;
    p->tile_rows = block * rows;
    p->tile_columns = block * columns;
}

static void shape_tiles(const gpu_device *gpu, product *p) {
    p->form = FORM_TILED;
    p->group_size = least(p->group_size, gpu->tuning.tile_side * gpu->tuning.tile_side);
    int64_t down = 1;
    while (4 * down * down <= p->group_size) down *= 2;
    int64_t across = p->group_size / down;
    set_block(p, gpu->tuning.tile_block, down, across);
    if (lane_size(p) == 8 || is_too_large(gpu, p)) set_block(p, 4, down, across);

    /* A short prompt through a large weight would mostly multiply the tile's padding. */
    if (4 * p->rows <= p->tile_rows && p->columns * p->depth >= LARGE_WEIGHT && down >= 4) {
        p->tile_rows /= 4;
        p->group_size /= 4;
    }
    /* Half the sums leave room for twice the depth. A line of each tile has four more elements. */
    p->step = least(gpu->tuning.tile_depth * gpu->tuning.tile_block / p->block, 32);
    while (p->step * (p->tile_rows + p->tile_columns + 8) * lane_size(p) > gpu->limits.shared_bytes)
        p->step /= 2;
}

/* At most what shaders/kernels/matmul_matrices.h declares, however its operands lie. */
static int64_t matrix_memory(const product *p) {
    int64_t lines = p->tile_rows + p->tile_columns;
    return 2 * (lines * p->step + MATRIX_PACK * (lines + 2 * p->step)) +
           4 * p->matrix.rows * p->matrix.columns * (int64_t)sizeof(float);
}

/* Leaves `p` as it is unless the device has a unit for it. */
static bool shape_matrices(const gpu_device *gpu, product *p) {
    keel_dtype dtype = p->launch->output.dtype;
    const gpu_limits *limits = &gpu->limits;
    if (!limits->matrices || !gpu->tuning.matrix_block || p->windows) return false;
    if ((dtype != KEEL_F16 && dtype != KEEL_BF16) || p->a->dtype != dtype || p->b->dtype != dtype)
        return false;
    product q = *p;
    q.form = FORM_MATRICES;
    q.matrix = dtype == KEEL_F16 ? limits->f16_matrix : limits->bf16_matrix;
    q.group_size = 4 * limits->subgroup_size;
    if (!q.matrix.rows || q.group_size > gpu->plan_group_size) return false;
    q.step = greatest(gpu->tuning.matrix_depth, q.matrix.depth);
    set_block(&q, gpu->tuning.matrix_block, 2 * q.matrix.rows, 2 * q.matrix.columns);
    if (q.block > 2 && (is_too_large(gpu, &q) || matrix_memory(&q) > limits->shared_bytes))
        set_block(&q, 2, 2 * q.matrix.rows, 2 * q.matrix.columns);
    if (matrix_memory(&q) > limits->shared_bytes) q.step = q.matrix.depth;
    if (matrix_memory(&q) > limits->shared_bytes) return false;
    *p = q;
    return true;
}

product shape_product(const gpu_device *gpu, const keel_launch *launch,
                      const keel_launch *windows) {
    int axis = launch->outer_rank;
    product p = {.launch = launch,
                 .windows = windows,
                 .a = &launch->inputs[0],
                 .b = &launch->inputs[1],
                 .batch = view_count(&launch->output, 0, axis),
                 .rows = launch->output.dims[axis],
                 .columns = launch->output.dims[axis + 1],
                 .depth = launch->inputs[0].dims[axis + 1],
                 .a_along_depth = view_runs_along(&launch->inputs[0], axis + 1, axis),
                 .b_along_depth = !windows && view_runs_along(&launch->inputs[1], axis, axis + 1),
                 .group_size = granted_group_size(gpu, GPU_GROUP_SIZE)};
    if (p.rows <= VECTOR_ROWS || p.columns <= 4) {
        shape_teams(gpu, &p);
    } else if (!shape_matrices(gpu, &p)) {
        shape_tiles(gpu, &p);
    }
    return p;
}

axis_split split_depth(const gpu_device *gpu, const product *p) {
    int64_t wanted = gpu->tuning.busy_groups / group_count(p);
    if (p->form != FORM_VECTOR) return split_axis(p->depth, wanted, SPLIT_UNIT, LONGEST_SPLIT);
    /* The vector form waits for memory, which takes more workgroups to hide. */
    int64_t few_trips = 4 * gpu->tuning.member_length; /* cost less than another launch would */
    int64_t unit = greatest(few_trips * p->team * (p->b_along_depth ? p->pack : 1), SPLIT_UNIT);
    return split_axis(p->depth, 2 * wanted, unit, greatest(unit, LONGEST_SPLIT));
}
