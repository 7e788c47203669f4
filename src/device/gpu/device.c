/* The slots that both GPU back ends share. */
#include "device/gpu/plan.h"

#include <math.h>
#include <stdlib.h>

/* The device starts on this much work while the host records more. */
#define SUBMIT_COST (INT64_C(1) << 32)
#define SUBMIT_COUNT 64

/* From this size on, the driver's own copy is no slower than a kernel. */
#define DRIVER_COPY_BYTES MIB

/* Watchdogs allow about two seconds, and a dispatch takes a fraction of that on a slow device of
 * each class. On a processor barriers are dear, so teams are small, and matrix units are emulated.
 */
static const gpu_tuning tunings[] = {
    [KEEL_DEVICE_DISCRETE] = {INT64_C(1) << 37, 128, 8, 16, 8, 16, 4, 32},
    [KEEL_DEVICE_INTEGRATED] = {INT64_C(1) << 34, 32, 8, 16, 4, 16, 2, 32},
    [KEEL_DEVICE_SOFTWARE] = {INT64_C(1) << 34, 16, 64, 16, 8, 8, 0, 32},
};

gpu_limits gpu_default_limits(keel_device_type type) {
    return (gpu_limits){
        .kernel_group_size = INT64_MAX,
        .group_count = 1 << 22, /* so that a dispatch has at most 2^30 invocations */
        .loop_trips = type == KEEL_DEVICE_SOFTWARE ? GPU_LOOP_LIMIT : INT32_MAX,
        .inline_bytes = INT64_MAX,
        .narrow_index = INT64_C(1) << 30, /* leaves room to step past the end */
        .block_bytes = 64 * MIB,
        .staging_bytes = 16 * MIB,
        .unified = type != KEEL_DEVICE_DISCRETE,
        .prompt = 1,
        .recycled = 1,
        .coherent = 1,
        .software = 1,
    };
}

void gpu_describe(const gpu_limits *limits, keel_device_info *info) {
    char words[sizeof info->features];
    snprintf(words, sizeof words, "%s%s%s%s%s", limits->f64 ? " f64" : "",
             limits->subgroups ? " subgroups" : "", limits->f16_matrix.rows ? " f16_matrices" : "",
             limits->bf16_matrix.rows ? " bf16_matrices" : "", limits->unified ? " unified" : "");
    snprintf(info->features, sizeof info->features, "%s", words + (*words == ' '));
}

keel_status gpu_init(gpu_device *gpu, const gpu_driver *driver, const keel_device_info *info,
                     gpu_limits limits) {
    gpu->driver = driver;
    TRY(gpu_apply_test_mode(&limits));
    limits.group_size = power_of_two_above(limits.group_size + 1) / 2;
    limits.matrices &= limits.subgroups;
    bool as_card = info->type == KEEL_DEVICE_SOFTWARE && !limits.software;
    gpu->limits = limits;
    gpu->tuning = tunings[as_card ? KEEL_DEVICE_DISCRETE : info->type];
    TRY(gpu_apply_tiles(&gpu->tuning));

    int track;
    TRY(trace_open_track(info, &track));
    if (!track) return KEEL_OK;
    gpu->trace = calloc(1, sizeof *gpu->trace);
    if (!gpu->trace) return FAIL_HOST_MEMORY();
    gpu->trace->track = track;
    gpu->trace->origin = NAN;
    return KEEL_OK;
}

void gpu_destroy(gpu_device *gpu) {
    kernel_cache_clear(gpu);
    scratch_trim(gpu, 0);
    free(gpu->trace);
}

bool gpu_queued(gpu_device *gpu, int64_t cost) {
    if (!gpu->limits.prompt) return false;
    gpu->unsubmitted_cost += cost;
    gpu->unsubmitted_count++;
    return gpu->unsubmitted_cost >= SUBMIT_COST || gpu->unsubmitted_count >= SUBMIT_COUNT;
}

void gpu_submitted(gpu_device *gpu) {
    gpu->unsubmitted_cost = 0;
    gpu->unsubmitted_count = 0;
}

keel_status gpu_check_room(const gpu_device *gpu, int64_t size, int64_t used) {
    if (size > gpu->limits.buffer_bytes) {
        return FAIL(KEEL_ERROR_MEMORY,
                    "the driver allows %" PRId64 " bytes in one buffer, not %" PRId64
                    "; split the tensor",
                    gpu->limits.buffer_bytes, size);
    }
    if (size > gpu->limits.heap_bytes - used) {
        return FAIL(KEEL_ERROR_MEMORY,
                    "%" PRId64 " more bytes do not fit: %" PRId64 " of the device's %" PRId64
                    " are taken",
                    size, used, gpu->limits.heap_bytes);
    }
    return KEEL_OK;
}

static keel_status plan(gpu_device *gpu, const keel_launch *launch) {
    if (launch->primitive != KEEL_PRIMITIVE_SCATTER) TRY(gpu_spoil(gpu, &launch->output));
    switch (launch->primitive) {
    case KEEL_PRIMITIVE_MAP: return plan_map(gpu, launch);
    case KEEL_PRIMITIVE_REDUCE: return plan_reduce(gpu, launch);
    case KEEL_PRIMITIVE_GATHER: return plan_gather(gpu, launch);
    case KEEL_PRIMITIVE_MATMUL: return plan_matmul(gpu, launch);
    case KEEL_PRIMITIVE_NORMALIZE: return plan_normalize(gpu, launch);
    case KEEL_PRIMITIVE_ATTENTION: return plan_attention(gpu, launch);
    case KEEL_PRIMITIVE_SCAN: return plan_scan(gpu, launch);
    case KEEL_PRIMITIVE_SORT: return plan_sort(gpu, launch);
    case KEEL_PRIMITIVE_SCATTER: return plan_scatter(gpu, launch);
    case KEEL_PRIMITIVE_WINDOW: return plan_window(gpu, launch);
    }
    return FAIL(KEEL_ERROR_UNSUPPORTED, "no GPU kernel for primitive %d", (int)launch->primitive);
}

/* A kernel's own limit on its workgroups is known only once it is compiled, so a plan may have to
 * start again with smaller ones. That is safe because a plan that adds to its output does so with
 * one kernel, its last. */
keel_status gpu_launch(void *context, const keel_launch *launch) {
    gpu_device *gpu = context;
    keel_status status;
    gpu->plan_group_size = (uint32_t)gpu->limits.group_size;
    if (gpu->trace) gpu->trace->next = trace_label_of(launch);
    do {
        gpu->refused_size = 0;
        status = plan(gpu, launch);
        gpu->plan_group_size = gpu->refused_size / 2;
    } while (gpu->plan_group_size > 0);
    scratch_trim(gpu, gpu->limits.block_bytes ? KEPT_SCRATCH : 0);
    return status;
}

static keel_launch map_onto(keel_range to, keel_step step) {
    return (keel_launch){.primitive = KEEL_PRIMITIVE_MAP,
                         .outer_rank = 1,
                         .output = view_of_range(to),
                         .with.map = {1, {step}}};
}

keel_status gpu_cast(void *context, keel_range to, keel_range from, keel_cast_mode mode) {
    gpu_device *gpu = context;
    if (!cast_changes_bits(from.dtype, to.dtype, mode) && range_bytes(to) >= DRIVER_COPY_BYTES) {
        gpu_trace_transfer(gpu, "copy", to);
        gpu->launches++;
        return gpu->driver->copy(gpu, to, from);
    }
    keel_launch launch = map_onto(to, (keel_step){KEEL_OP_CAST, to.dtype, {0}, mode});
    launch.input_count = 1;
    launch.inputs[0] = view_of_range(from);
    return gpu_launch(context, &launch);
}

keel_status gpu_fill(void *context, keel_range to, keel_scalar value) {
    keel_launch launch = map_onto(to, (keel_step){KEEL_OP_CONSTANT, to.dtype, {0}, value.bits});
    return gpu_launch(context, &launch);
}

void gpu_report(void *context, keel_device_stats *stats) {
    const gpu_device *gpu = context;
    stats->launches = gpu->launches;
    stats->waits = gpu->waits;
    stats->compiles = gpu->compiles;
}
