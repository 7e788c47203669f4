/* The form and the tiles that a matrix product is given: teams for a few rows, and tiles for many,
 * on matrix units where those take the dtype. */
#ifndef KEEL_GPU_PRODUCT_H
#define KEEL_GPU_PRODUCT_H

#include "device/gpu/plan.h"

#define LARGE_WEIGHT 65536
#define MATRIX_PACK 8

typedef enum product_form { FORM_VECTOR, FORM_TILED, FORM_MATRICES } product_form;

typedef struct product {
    const keel_launch *launch;
    const keel_launch *windows; /* of a convolution */
    const keel_view *a, *b;
    int64_t batch, rows, columns, depth;
    bool a_along_depth, b_along_depth;
    product_form form;
    int64_t group_size;
    /* The result that one workgroup takes, or in the vector form one team. */
    int64_t tile_rows, tile_columns;
    int64_t team, pack;  /* of the vector form; `pack` is 0 if b has none */
    int64_t block, step; /* of the others: as in gpu_tuning's blocks and depths */
    gpu_matrix matrix;
} product;

static inline int64_t result_length(const product *p) { return p->batch * p->rows * p->columns; }
static inline int64_t lane_size(const product *p) {
    return dtype_size(dtype_lane(p->launch->output.dtype));
}

static inline int64_t tile_count(const product *p) {
    return p->batch * divide_up(p->rows, p->tile_rows) * divide_up(p->columns, p->tile_columns);
}

/* The axis of a view that is closest in memory, of the two that follow the outer ones. */
static inline int fast_axis(const product *p, bool is_second) {
    return p->launch->outer_rank + is_second;
}

/* `windows` is a convolution's launch, or NULL. */
product shape_product(const gpu_device *gpu, const keel_launch *launch, const keel_launch *windows);

/* The inner axis is split when it is too long for one launch, or when the result is too small to
 * occupy the device. */
axis_split split_depth(const gpu_device *gpu, const product *p);

#endif
