/* Plans elementwise programs. */
#include "device/gpu/plan.h"

#include <stdlib.h>

#define TILE_SIDE 32 /* 128 bytes of f32 */
#define STEP_COST 32

static const char *const input_names[] = {"v0", "v1", "v2", "v3"};
_Static_assert(sizeof input_names / sizeof *input_names == KEEL_MAX_INPUTS, "name each input");

/* Gives the kernel the launch's views and program, and returns what an element costs. */
static int64_t describe(kernel *k, const keel_launch *launch, int packed_axis, bool ragged) {
    int64_t bytes = 0;
    for (int i = -1; i < launch->input_count; i++) {
        const keel_view *view = i < 0 ? &launch->output : &launch->inputs[i];
        const char *name = i < 0 ? "result" : input_names[i];
        if (!view->buffer) {
            kernel_positions(k, name, view);
        } else if (ragged) {
            kernel_ragged_view(k, name, view);
        } else {
            kernel_packed_view(k, name, view, packed_axis);
        }
        bytes += view->buffer ? dtype_size(view->dtype) : 0;
    }
    kernel_program(k, launch);
    return bytes * GPU_BYTE_COST + launch->with.map.step_count * STEP_COST;
}

/* The widest operand moves 16 bytes at once. A single axis may end in a short pack. */
static int64_t choose_pack(const keel_launch *launch) {
    keel_view whole = launch->output;
    int64_t widest = 1;
    for (int i = 0; i < launch->input_count; i++) {
        const keel_view *input = &launch->inputs[i];
        if (input->buffer) widest = greatest(widest, dtype_size(input->dtype));
    }
    if (whole.rank == 1 && whole.dims[0] >= LARGE_LENGTH)
        whole.dims[0] = round_up(whole.dims[0], 16);
    return row_pack(&whole, 16 / widest);
}

static keel_status run_plain(gpu_device *gpu, const keel_launch *launch) {
    int64_t length = launch_rows(launch);
    int64_t pack = choose_pack(launch);
    bool ragged = pack && length % pack != 0;
    kernel k;
    kernel_begin(&k, gpu, launch, "kernels/map.h", KEEL_DTYPE_COUNT, GPU_GROUP_SIZE);
    if (pack) k.key.pack = (uint32_t)pack;
    kernel_define(&k, "PACKED", pack > 0);
    kernel_define(&k, "TAIL", ragged);
    int64_t cost = describe(&k, launch, pack ? launch->outer_rank - 1 : -1, ragged);
    int64_t each = greatest(pack, 1);
    kernel_reach(&k, length + each * k.key.group_size);
    return kernel_run_each(&k, divide_up(length, each), cost * each);
}

/* ---- An input that runs across the result ---- */

/* The axis that an input runs along while the output runs along the last, or -1. */
static int crossing_axis(const keel_launch *launch, const keel_view *input) {
    int last = launch->outer_rank - 1;
    if (!input->buffer || view_length(input) < LARGE_LENGTH) return -1;
    if (input->dims[last] < TILE_SIDE / 2 || llabs(input->strides[last]) <= 1) return -1;
    for (int axis = 0; axis < last; axis++) {
        if (input->dims[axis] >= TILE_SIDE / 2 && llabs(input->strides[axis]) == 1) return axis;
    }
    return -1;
}

static void make_input_first(keel_launch *launch, uint8_t input) {
    keel_view first = launch->inputs[0];
    launch->inputs[0] = launch->inputs[input];
    launch->inputs[input] = first;
    for (int i = 0; i < launch->with.map.step_count; i++) {
        uint8_t *args = launch->with.map.steps[i].args;
        for (size_t j = 0; j < sizeof launch->with.map.steps[i].args; j++)
            args[j] = args[j] == input ? 0 : args[j] == 0 ? input : args[j];
    }
}

static keel_status run_tiled(gpu_device *gpu, keel_launch *launch, int crossing) {
    int axis = launch->outer_rank -= 2;
    view_swap_axes(&launch->output, crossing, axis);
    for (int i = 0; i < launch->input_count; i++)
        view_swap_axes(&launch->inputs[i], crossing, axis);
    const int64_t *size = launch->output.dims + axis;

    kernel k;
    kernel_begin(&k, gpu, launch, "kernels/map_tiled.h", KEEL_DTYPE_COUNT, GPU_GROUP_SIZE);
    kernel_define(&k, "SIDE", TILE_SIDE);
    kernel_define(&k, "KEPT_BITS", dtype_size(launch->inputs[0].dtype) == 8 ? 64 : 32);
    kernel_index(&k, "rows", size[0]);
    kernel_index(&k, "columns", size[1]);
    int64_t cost = describe(&k, launch, -1, false);
    int64_t tiles = divide_up(size[0], TILE_SIDE) * divide_up(size[1], TILE_SIDE);
    return kernel_run(&k, launch_rows(launch) * tiles, cost * TILE_SIDE * TILE_SIDE);
}

keel_status plan_map(gpu_device *gpu, const keel_launch *launch) {
    keel_launch plain = *launch;
    program_forget_dtypes(&plain);
    for (int i = 0; i < plain.input_count && gpu->plan_group_size >= TILE_SIDE; i++) {
        int crossing = crossing_axis(&plain, &plain.inputs[i]);
        if (crossing < 0) continue;
        make_input_first(&plain, (uint8_t)i);
        return run_tiled(gpu, &plain, crossing);
    }
    return run_plain(gpu, &plain);
}
