/* The planners, one file for each primitive, and what they share. A planner chooses kernels and
 * their shapes, describes each run (kernel.h) and queues it. */
#ifndef KEEL_GPU_PLAN_H
#define KEEL_GPU_PLAN_H

#include "device/gpu/kernel.h"
#include "device/gpu/scratch.h"

/* Trips that one invocation may make through all its loops, on any device. Lavapipe silently ends
 * them at 65,535. */
#define GPU_LOOP_LIMIT 40000

#define GPU_GROUP_SIZE 256

/* Rows that a workgroup takes together when they lie side by side: 128 bytes of f32. */
#define ROWS_ABREAST 32

keel_status plan_map(gpu_device *gpu, const keel_launch *launch);
keel_status plan_reduce(gpu_device *gpu, const keel_launch *launch);
keel_status plan_gather(gpu_device *gpu, const keel_launch *launch);
keel_status plan_matmul(gpu_device *gpu, const keel_launch *launch);
keel_status plan_normalize(gpu_device *gpu, const keel_launch *launch);
keel_status plan_attention(gpu_device *gpu, const keel_launch *launch);
keel_status plan_scan(gpu_device *gpu, const keel_launch *launch);
keel_status plan_sort(gpu_device *gpu, const keel_launch *launch);
keel_status plan_scatter(gpu_device *gpu, const keel_launch *launch);
keel_status plan_window(gpu_device *gpu, const keel_launch *launch);

/* ---- Plans that serve other primitives ---- */

/* Rows of values, and where each stood in its row. Either may be absent. */
typedef struct placed_values {
    keel_view values;
    keel_view positions;
} placed_values;

/* A SORT whose output gives only the shape: keys and positions are left in the scratch memory. An
 * unsigned element is its own ascending key. */
keel_status plan_sort_to_scratch(gpu_device *gpu, const keel_launch *launch, placed_values *sorted);

/* A MATMUL whose inputs[1] is [..., channels, height, width], and stands for the matrix that has a
 * column for each of the WINDOW launch's windows. */
keel_status plan_window_matmul(gpu_device *gpu, const keel_launch *launch,
                               const keel_launch *windows);

/* A REDUCE over the two axes of the WINDOW launch's windows, less the taps outside the image. */
keel_status plan_window_reduce(gpu_device *gpu, const keel_launch *launch,
                               const keel_launch *windows);

/* Gives a kernel the steps of its MAP launch, as the function `program`. */
void kernel_program(kernel *k, const keel_launch *launch);

/* Copies, fills and selections depend only on the sizes of their dtypes, and can share kernels. */
void program_forget_dtypes(keel_launch *launch);

/* Describes a WINDOW launch to shaders/kernels/window.h, unless it is NULL. */
void kernel_windows(kernel *k, const keel_launch *windows);

/* In the test mode recycled=0, overwrites a view, so that an element which a kernel forgets cannot
 * be right by chance. */
keel_status gpu_spoil(gpu_device *gpu, const keel_view *view);

/* ---- Sharing out a long axis ---- */

/* An axis that is summed over, cut into `splits` pieces that run side by side. If they do not cover
 * it, further passes follow, and each piece adds to what it left in the scratch memory. */
typedef struct axis_split {
    int64_t length;
    int64_t splits;
    int64_t split_length;
} axis_split;

/* Into about `wanted` pieces. A piece's length is a multiple of `unit`, and at most `longest`,
 * which is one too. */
axis_split split_axis(int64_t length, int64_t wanted, int64_t unit, int64_t longest);

static inline int64_t split_pass_length(axis_split split) {
    return split.splits * split.split_length;
}

/* Gives a kernel the arguments splits, split_length and pass_start. */
void kernel_split(kernel *k, axis_split split, int64_t pass_start);

/* How many invocations share a row of `length`. When `rows` lie side by side in memory instead of
 * running along it, a workgroup takes `abreast` of them, so that its reads stay coalesced. */
int64_t team_size(const gpu_device *gpu, int64_t length, int64_t rows, int64_t abreast);

static inline int64_t launch_rows(const keel_launch *launch) {
    return view_count(&launch->output, 0, launch->outer_rank);
}

/* From this many elements, an op is worth a kernel of its own that suits its layout. */
#define LARGE_LENGTH 4096

/* The pack, of at most `most`, that is worth moving along a view's last axis; 0 for none. */
static inline int64_t row_pack(const keel_view *view, int64_t most) {
    return view_length(view) >= LARGE_LENGTH ? view_best_pack(view, view->rank - 1, most) : 0;
}

/* What the device grants of `wanted` invocations in a workgroup. */
static inline int64_t granted_group_size(const gpu_device *gpu, int64_t wanted) {
    return least(wanted, gpu->plan_group_size);
}

/* An optional input, which has no buffer if it is absent. */
static inline const keel_view *launch_input(const keel_launch *launch, int number) {
    static const keel_view absent;
    return number < launch->input_count ? &launch->inputs[number] : &absent;
}

#endif
