#include "device/gpu/plan.h"

void scratch_trim(gpu_device *gpu, int64_t kept) {
    if (gpu->scratch_bytes <= kept) return;
    gpu->driver->backend->free(gpu, gpu->scratch, gpu->scratch_bytes);
    gpu->scratch = NULL;
    gpu->scratch_bytes = 0;
}

static keel_status grow(gpu_device *gpu, int64_t bytes) {
    scratch_trim(gpu, 0);
    /* Without blocks, buffers are exact so that tools can see an overrun. */
    if (gpu->limits.block_bytes) bytes = greatest(bytes, KEPT_SCRATCH);
    TRY(gpu->driver->backend->alloc(gpu, bytes, &gpu->scratch));
    gpu->scratch_bytes = bytes;
    return KEEL_OK;
}

keel_status scratch_reserve(gpu_device *gpu, int64_t bytes) {
    if (bytes == 0) return KEEL_OK;
    if (bytes > gpu->scratch_bytes) TRY(grow(gpu, bytes));
    keel_view all = view_dense(gpu->scratch, KEEL_U32, KEEL_SHAPE(bytes / 4));
    return gpu_spoil(gpu, &all);
}

/* A broadcast operand can ask for more than any number holds; no device has this much. */
#define LARGEST_PLANE (INT64_C(1) << 56)

int64_t scratch_plane(const keel_launch *launch, keel_dtype dtype, int64_t length) {
    int64_t elements = view_count(&launch->output, 0, launch->outer_rank) * length;
    return round_up(least(elements, LARGEST_PLANE) * (int64_t)dtype_size(dtype), sizeof(uint64_t));
}

keel_view scratch_view(const gpu_device *gpu, const keel_launch *launch, keel_dtype dtype,
                       int64_t length, int64_t byte) {
    keel_shape shape = view_shape(&launch->output);
    shape.rank = launch->outer_rank + 1;
    shape.dims[launch->outer_rank] = length;
    keel_view view = view_dense(gpu->scratch, dtype, shape);
    view.offset = byte / (int64_t)keel_dtype_size(dtype);
    return view;
}

/* These bits are a large number in every dtype. */
#define SPOILED UINT64_C(0x7A7A7A7A7A7A7A7A)

keel_status gpu_spoil(gpu_device *gpu, const keel_view *view) {
    if (gpu->limits.recycled) return KEEL_OK;
    keel_launch fill = {.primitive = KEEL_PRIMITIVE_MAP,
                        .output = *view,
                        .with.map = {1, {{KEEL_OP_CONSTANT, view->dtype, {0}, SPOILED}}}};
    fill.outer_rank = views_merge_axes((keel_view *[]){&fill.output}, 1, 0, view->rank);
    int64_t launches = gpu->launches;
    keel_status status = plan_map(gpu, &fill);
    gpu->launches = launches;
    return status;
}
