/* Plans matrix products. */
#include "device/gpu/product.h"

static void begin(kernel *k, gpu_device *gpu, const product *p, const char *file,
                  bool writes_result) {
    kernel_begin(k, gpu, p->launch, file, p->launch->output.dtype, p->group_size);
    kernel_index(k, "rows", p->rows);
    kernel_index(k, "columns", p->columns);
    kernel_index(k, "result_length", result_length(p));
    if (!writes_result) return;
    kernel_view(k, "result", &p->launch->output);
    kernel_view(k, "bias", launch_input(p->launch, 2));
}

static keel_status run_vector(kernel *k, const product *p, axis_split split) {
    bool packed_depth = p->pack && p->b_along_depth;
    if (p->pack) k->key.pack = (uint32_t)p->pack;
    kernel_define(k, "COLUMNS", p->tile_columns);
    kernel_define(k, "PACKED_DEPTH", packed_depth);
    kernel_define(k, "PACKED_COLUMNS", p->pack && !packed_depth);
    kernel_packed_view(k, "a", p->a, packed_depth ? fast_axis(p, true) : -1);
    kernel_packed_view(k, "b", p->b, p->pack ? fast_axis(p, !packed_depth) : -1);
    int64_t groups =
        kernel_reducing_teams(k, tile_count(p) * split.splits, p->team, p->b_along_depth);
    int64_t columns = p->tile_columns * (p->group_size / p->team);
    int64_t bytes = columns * least(split.split_length, p->depth) * dtype_size(p->b->dtype);
    return kernel_run(k, groups, bytes * GPU_BYTE_COST);
}

static void describe_matrices(kernel *k, const product *p) {
    k->key.pack = MATRIX_PACK;
    k->key.needs |= p->a->dtype == KEEL_F16 ? NEEDS_F16_MATRICES : NEEDS_BF16_MATRICES;
    kernel_use_subgroups(k);
    kernel_define(k, "MATRIX_ROWS", p->matrix.rows);
    kernel_define(k, "MATRIX_COLUMNS", p->matrix.columns);
    kernel_define(k, "MATRIX_DEPTH", p->matrix.depth);
}

static keel_status run_tiled(kernel *k, const product *p, axis_split split) {
    if (p->form == FORM_MATRICES) {
        describe_matrices(k, p);
    } else {
        kernel_define(k, "GROUP_ROWS", p->tile_rows / p->block);
    }
    int a_axis = fast_axis(p, p->a_along_depth);
    int b_axis = fast_axis(p, !p->b_along_depth);
    /* Small products share one kernel for each layout, whatever their alignment. */
    bool may_pack = p->rows * p->columns >= LARGE_WEIGHT / p->depth;
    bool a_packed = may_pack && view_packs(p->a, a_axis, k->key.pack);
    bool b_packed = may_pack && !p->windows && view_packs(p->b, b_axis, k->key.pack);
    kernel_define(k, "BLOCK", p->block);
    kernel_define(k, "DEPTH", p->step);
    kernel_define(k, "A_ALONG_DEPTH", p->a_along_depth);
    kernel_define(k, "B_ALONG_DEPTH", p->b_along_depth);
    kernel_define(k, "A_PACKED", a_packed);
    kernel_define(k, "B_PACKED", b_packed);
    kernel_packed_view(k, "a", p->a, a_packed ? a_axis : -1);
    kernel_packed_view(k, "b", p->b, b_packed ? b_axis : -1);
    /* Consumer cards run 64-bit arithmetic at a small fraction of their speed. */
    int64_t cost = p->tile_rows * p->tile_columns * least(split.split_length, p->depth);
    return kernel_run(k, tile_count(p) * split.splits, lane_size(p) == 8 ? 32 * cost : cost);
}

keel_status plan_window_matmul(gpu_device *gpu, const keel_launch *launch,
                               const keel_launch *windows) {
    static const char *const files[] = {[FORM_VECTOR] = "kernels/matmul_vector.h",
                                        [FORM_TILED] = "kernels/matmul_tiled.h",
                                        [FORM_MATRICES] = "kernels/matmul_matrices.h"};
    product p = shape_product(gpu, launch, windows);
    axis_split split = split_depth(gpu, &p);
    bool direct = split.split_length >= p.depth;
    int64_t partials = split.splits * result_length(&p);
    if (!direct) TRY(scratch_reserve(gpu, partials * lane_size(&p)));

    kernel k;
    for (int64_t start = 0; start < p.depth; start += split_pass_length(split)) {
        begin(&k, gpu, &p, files[p.form], direct);
        if (!direct) kernel_scratch(&k, "partial", partials);
        kernel_index(&k, "depth", p.depth);
        kernel_split(&k, split, start);
        kernel_windows(&k, windows);
        TRY(p.form == FORM_VECTOR ? run_vector(&k, &p, split) : run_tiled(&k, &p, split));
    }
    if (direct) return KEEL_OK;

    begin(&k, gpu, &p, "kernels/matmul_finish.h", true);
    kernel_scratch(&k, "partial", partials);
    kernel_split(&k, split, 0);
    return kernel_run_each(&k, result_length(&p), split.splits * lane_size(&p) * GPU_BYTE_COST);
}

keel_status plan_matmul(gpu_device *gpu, const keel_launch *launch) {
    return plan_window_matmul(gpu, launch, NULL);
}
