/* Describing a run of a kernel. */
#include "device/gpu/kernel.h"

#include "math/cast.h"
#include <stdlib.h>

static void add_trait(kernel *k, kernel_trait trait) {
    if (k->key.trait_count < KERNEL_MAX_TRAITS) {
        k->key.traits[k->key.trait_count++] = trait;
    } else {
        k->overflowed = true;
    }
}

static void add_value(kernel *k, uint64_t value) {
    if (k->value_count < KERNEL_MAX_VALUES) {
        k->values[k->value_count++] = value;
    } else {
        k->overflowed = true;
    }
}

static void add_index(kernel *k, int64_t value) {
    kernel_reach(k, value);
    add_value(k, value);
}

void kernel_begin(kernel *k, gpu_device *gpu, const keel_launch *launch, const char *file,
                  keel_dtype operand, int64_t group_size) {
    /* A launch with no outer axis is given one of size 1, and shares the kernel of those with one.
     */
    int rank = launch->outer_rank > 0 ? launch->outer_rank : 1;
    *k = (kernel){.gpu = gpu,
                  .launch = launch,
                  .key = {.file = file,
                          .group_size = (uint32_t)least(group_size, gpu->plan_group_size),
                          .operand = operand,
                          .pack = 4,
                          .outer_rank = rank}};
    if (dtype_is_valid(operand)) kernel_use_lane(k, operand);
    kernel_index(k, "first_group", 0); /* kernel_run sets it for each dispatch */
    kernel_index(k, "outer_length", view_count(&launch->output, 0, launch->outer_rank));
    kernel_indices(k, "outer_dims", launch->outer_rank > 0 ? launch->output.dims : (int64_t[]){1},
                   rank);
}

void kernel_define(kernel *k, const char *name, int64_t value) {
    add_trait(k, (kernel_trait){name, TRAIT_NUMBER, {(uint32_t)value}});
}

void kernel_line(kernel *k, const char *line) {
    add_trait(k, (kernel_trait){line, TRAIT_TEXT, {0}});
}

void kernel_depend(kernel *k, int64_t value) {
    add_trait(k, (kernel_trait){NULL, TRAIT_KEY, {(uint32_t)value}});
}

void kernel_use_lane(kernel *k, keel_dtype dtype) {
    k->key.lanes |= 1u << dtype_lane(dtype);
    if (dtype == KEEL_F64) k->key.needs |= NEEDS_F64;
}

int64_t kernel_use_subgroups(kernel *k) {
    const gpu_limits *limits = &k->gpu->limits;
    if (!limits->subgroups || limits->subgroup_size > k->key.group_size) return 0;
    k->key.needs |= NEEDS_SUBGROUPS;
    return limits->subgroup_size;
}

static void add_buffer(kernel *k, const char *name, void *buffer, view_trait view) {
    add_trait(k, (kernel_trait){name, TRAIT_VIEW, {.view = view}});
    if (view.dtype == KEEL_F16 && k->gpu->limits.f16) k->key.needs |= NEEDS_F16_CONVERSIONS;
    k->rounds_to_f16 |= view.read_as == KEEL_F16 && view.dtype != KEEL_F16;
    if (view.access == ACCESS_POSITIONS) return;
    if (k->buffer_count < GPU_MAX_BUFFERS) {
        k->buffers[k->buffer_count++] = buffer;
    } else {
        k->overflowed = true;
    }
}

static void add_view(kernel *k, const char *name, const keel_view *view, keel_dtype read_as,
                     view_access access) {
    int padding = k->key.outer_rank - k->launch->outer_rank;
    add_buffer(k, name, view->buffer,
               (view_trait){view->dtype, read_as, access, view->rank + padding});
    add_index(k, view->offset);
    if (padding) add_index(k, 0);
    int64_t ends[2] = {view->offset, view->offset};
    for (int i = 0; i < view->rank; i++) {
        int64_t stride = view->dims[i] > 1 ? view->strides[i] : 0;
        add_index(k, stride);
        if (!k->key.wide) ends[stride > 0] += (view->dims[i] - 1) * stride;
    }
    kernel_reach(k, ends[0]);
    kernel_reach(k, ends[1]);
}

void kernel_packed_view(kernel *k, const char *name, const keel_view *view, int axis) {
    if (!view->buffer) return;
    bool packed = axis >= 0 && view_packs(view, axis, k->key.pack);
    /* What waits in the scratch memory is not rounded to the operand's dtype on its way back. */
    keel_dtype read_as = view->buffer == k->gpu->scratch ? view->dtype : k->key.operand;
    add_view(k, name, view, read_as, packed ? ACCESS_PACKS : ACCESS_ELEMENTS);
}

void kernel_ragged_view(kernel *k, const char *name, const keel_view *view) {
    keel_view whole = *view;
    whole.dims[0] = round_up(whole.dims[0], k->key.pack);
    kernel_packed_view(k, name, &whole, 0);
}

void kernel_view(kernel *k, const char *name, const keel_view *view) {
    kernel_packed_view(k, name, view, -1);
}

void kernel_bits_view(kernel *k, const char *name, keel_view view) {
    view.dtype = dtype_of_bits(view.dtype);
    kernel_view(k, name, &view);
}

void kernel_positions(kernel *k, const char *name, const keel_view *view) {
    add_view(k, name, view, k->key.operand, ACCESS_POSITIONS);
}

void kernel_scratch(kernel *k, const char *name, int64_t length) {
    keel_dtype lane = dtype_lane(k->key.operand);
    add_buffer(k, name, k->gpu->scratch, (view_trait){lane, lane, ACCESS_ELEMENTS, 0});
    kernel_reach(k, length);
}

void kernel_index(kernel *k, const char *name, int64_t value) {
    add_trait(k, (kernel_trait){name, TRAIT_INDEX, {0}});
    add_index(k, value);
}

void kernel_indices(kernel *k, const char *name, const int64_t *values, int count) {
    add_trait(k, (kernel_trait){name, TRAIT_INDICES, {(uint32_t)count}});
    for (int i = 0; i < count; i++) add_index(k, values[i]);
}

void kernel_bits(kernel *k, const char *name, const uint64_t *values, int count) {
    add_trait(k, (kernel_trait){name, TRAIT_BITS, {(uint32_t)count}});
    for (int i = 0; i < count; i++) add_value(k, values[i]);
}

void kernel_value(kernel *k, const char *name, double value) {
    add_trait(k, (kernel_trait){name, TRAIT_VALUE, {0}});
    u32 lane = dtype_format(dtype_lane(k->key.operand));
    add_value(k, cast_bits(f64_bits(value), FORMAT_F64, lane, CAST_DEFAULT));
}

void kernel_reach(kernel *k, int64_t index) {
    int64_t limit = k->gpu->limits.narrow_index;
    if (index >= limit || index <= -limit) k->key.wide = 1;
}

int64_t kernel_teams(kernel *k, int64_t teams, int64_t size, bool adjacent) {
    int64_t in_group = k->key.group_size / size;
    kernel_index(k, "team_size", size);
    kernel_index(k, "team_step", adjacent ? 1 : in_group);
    return divide_up(teams * size, k->key.group_size);
}

int64_t kernel_reducing_teams(kernel *k, int64_t teams, int64_t size, bool adjacent) {
    int64_t groups = kernel_teams(k, teams, size, adjacent);
    int64_t together = size > 1 ? kernel_use_subgroups(k) : 0;
    kernel_define(k, "SPREAD", size > 1 && (adjacent ? size : k->key.group_size) > together);
    return groups;
}

bool view_packs(const keel_view *view, int axis, int64_t pack) {
    for (int i = 0; i < view->rank; i++) {
        if (i != axis && view->dims[i] > 1 && view->strides[i] % pack != 0) return false;
    }
    return view->strides[axis] == 1 && view->dims[axis] % pack == 0 && view->offset % pack == 0;
}

int64_t view_best_pack(const keel_view *view, int axis, int64_t most) {
    int64_t pack = greatest(least(16 / (int64_t)dtype_size(view->dtype), most), 4);
    while (pack >= 4 && !view_packs(view, axis, pack)) pack /= 2;
    return pack >= 4 ? pack : 0;
}

bool view_runs_along(const keel_view *view, int axis, int other) {
    if (other < 0 || view->dims[other] == 1 || view->strides[other] == 0) return true;
    return view->dims[axis] > 1 && llabs(view->strides[axis]) <= llabs(view->strides[other]);
}
