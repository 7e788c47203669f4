/* Plans the row normalisations. */
#include "device/gpu/plan.h"

#define PASSES 5         /* at most four over the row, and the loops around them */
#define KEPT_ELEMENTS 32 /* of a row, in each invocation's registers */

keel_status plan_normalize(gpu_device *gpu, const keel_launch *launch) {
    keel_normalization form = launch->with.normalize.normalization;
    const keel_view *source = &launch->inputs[0];
    int axis = launch->outer_rank;
    int64_t count = source->dims[axis];
    int64_t rows = view_count(source, 0, axis);
    int64_t pack = least(row_pack(source, 8), row_pack(&launch->output, 8));
    bool packed = pack > 0;

    kernel k;
    kernel_begin(&k, gpu, launch, "kernels/normalize.h", launch->output.dtype, GPU_GROUP_SIZE);
    if (packed) k.key.pack = (uint32_t)pack;
    kernel_define(&k, "SOFTMAX",
                  form == KEEL_NORMALIZE_SOFTMAX || form == KEEL_NORMALIZE_LOG_SOFTMAX);
    kernel_define(&k, "PACKED", packed);
    kernel_define(&k, "LOGARITHM", form == KEEL_NORMALIZE_LOG_SOFTMAX);
    kernel_define(&k, "CENTRED", form == KEEL_NORMALIZE_LAYER);
    kernel_packed_view(&k, "result", &launch->output, packed ? axis : -1);
    kernel_packed_view(&k, "source", source, packed ? axis : -1);
    kernel_packed_view(&k, "weight", launch_input(launch, 1), packed ? axis : -1);
    kernel_packed_view(&k, "bias", launch_input(launch, 2), packed ? axis : -1);
    kernel_index(&k, "count", count);
    kernel_value(&k, "count_value", (double)count);
    kernel_value(&k, "epsilon", launch->with.normalize.epsilon);

    /* Vulkan's smallest workgroup is enough to keep KEEL_MAX_ROW within the limit on loops. */
    bool adjacent = view_runs_along(source, axis, axis - 1);
    int64_t needed = power_of_two_above(divide_up(count * PASSES, GPU_LOOP_LIMIT));
    int64_t team = team_size(gpu, count, rows, adjacent ? 1 : ROWS_ABREAST);
    bool keeps = packed && count <= KEPT_ELEMENTS * k.key.group_size;
    if (keeps) needed = power_of_two_above(divide_up(count, KEPT_ELEMENTS));
    team = least(greatest(team, needed), k.key.group_size);
    kernel_define(&k, "KEPT", keeps ? KEPT_ELEMENTS / pack : 0);

    int64_t groups = kernel_reducing_teams(&k, rows, team, adjacent);
    int64_t bytes = k.key.group_size / team * count * PASSES * dtype_size(source->dtype);
    return kernel_run(&k, groups, bytes * GPU_BYTE_COST);
}
