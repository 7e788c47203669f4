/* A planner describes one run of a kernel here: what it is specialised on, its views, and its
 * arguments. Describing builds no text, and cannot fail. Names are string literals, whose addresses
 * are part of the cache's key. */
#ifndef KEEL_GPU_KERNEL_H
#define KEEL_GPU_KERNEL_H

#include "device/gpu/device.h"

#include <inttypes.h>
#include <stdio.h>

#define KERNEL_MAX_TRAITS 64
#define KERNEL_MAX_VALUES (GPU_MAX_ARGUMENT_BYTES / 8)

typedef enum trait_kind {
    TRAIT_NUMBER,  /* #define name value */
    TRAIT_TEXT,    /* `name` is a line of source */
    TRAIT_VIEW,    /* its accessors; `value` is a view_trait */
    TRAIT_KEY,     /* something that generated code depends on */
    TRAIT_INDEX,   /* the arguments: an Index, */
    TRAIT_INDICES, /* an array of `value` of them, */
    TRAIT_BITS,    /* an array of `value` u64s, */
    TRAIT_VALUE    /* and a T */
} trait_kind;

typedef enum view_access {
    ACCESS_ELEMENTS,
    ACCESS_PACKS,    /* also a pack of elements at once */
    ACCESS_POSITIONS /* there is no buffer: an element is its own offset */
} view_access;

typedef struct view_trait {
    uint8_t dtype;
    uint8_t read_as; /* the dtype that an element is cast to on its way into the lane */
    uint8_t access;
    uint8_t strides; /* how many follow its offset among the arguments; 0 for a plain array */
} view_trait;

typedef struct kernel_trait {
    const char *name;
    trait_kind kind;
    union {
        uint32_t value;
        view_trait view;
    };
} kernel_trait;

/* All that a kernel's text depends on. It has no padding, so it is compared as bytes. */
typedef struct kernel_key {
    const char *file; /* a path under shaders/ */
    uint32_t group_size;
    uint32_t lanes;     /* a bit for each dtype that is computed in */
    keel_dtype operand; /* the dtype of the computation, whose lane is T; or KEEL_DTYPE_COUNT */
    uint32_t wide;      /* 1 if Index has 64 bits */
    uint32_t pack;      /* the elements in a pack */
    uint32_t needs;
    int outer_rank;
    int trait_count;
    kernel_trait traits[KERNEL_MAX_TRAITS];
} kernel_key;

typedef struct kernel {
    gpu_device *gpu;
    const keel_launch *launch;
    /* Writes source that comes before the kernel's file. Each thing that it reads must be a trait.
     */
    void (*generate)(FILE *source, const keel_launch *launch);
    kernel_key key;
    bool rounds_to_f16; /* a value on its way, and not only for storing it */
    bool overflowed;    /* a planner went past the limits above */
    int buffer_count;
    void *buffers[GPU_MAX_BUFFERS];
    int value_count;
    uint64_t values[KERNEL_MAX_VALUES];
} kernel;

/* Starts a description, with the launch's outer axes as the arguments outer_dims and outer_length.
 * `group_size` is a power of two; key.group_size says what the device grants. */
void kernel_begin(kernel *k, gpu_device *gpu, const keel_launch *launch, const char *file,
                  keel_dtype operand, int64_t group_size);

/* ---- Specialisation: each new combination is compiled ---- */

void kernel_define(kernel *k, const char *name, int64_t value);
void kernel_line(kernel *k, const char *line);
void kernel_depend(kernel *k, int64_t value);
void kernel_use_lane(kernel *k, keel_dtype dtype);

/* Gives the kernel SUBGROUP_SIZE, if the device has subgroups that fit its workgroup. Returns it.
 */
int64_t kernel_use_subgroups(kernel *k);

/* ---- Views, for shaders/kernels/view.h. One that is absent is skipped. ---- */

void kernel_view(kernel *k, const char *name, const keel_view *view);

/* Also moves key.pack neighbours along `axis` at once, if view_packs. A pack is four by default. */
void kernel_packed_view(kernel *k, const char *name, const keel_view *view, int axis);

/* The same for a view of one axis, whose last pack may be short. */
void kernel_ragged_view(kernel *k, const char *name, const keel_view *view);

/* For a kernel that needs only the bits, and so is shared by the dtypes of one size. */
void kernel_bits_view(kernel *k, const char *name, keel_view view);

/* A view with no buffer, whose elements are their offsets. */
void kernel_positions(kernel *k, const char *name, const keel_view *view);

/* The first `length` elements of the scratch memory, as an array of T. */
void kernel_scratch(kernel *k, const char *name, int64_t length);

/* ---- Arguments ---- */

void kernel_index(kernel *k, const char *name, int64_t value);
void kernel_indices(kernel *k, const char *name, const int64_t *values, int count);
void kernel_bits(kernel *k, const char *name, const uint64_t *values, int count);
void kernel_value(kernel *k, const char *name, double value);

/* Says that the kernel computes indices as large as `index`. Views and arguments do so themselves.
 */
void kernel_reach(kernel *k, int64_t index);

/* Arranges the workgroup for shaders/kernels/team.h, and returns the workgroups that `teams` need.
 * With `adjacent`, a team's members are neighbours; otherwise the teams are. */
int64_t kernel_teams(kernel *k, int64_t teams, int64_t size, bool adjacent);

/* The same for shaders/kernels/team_reduce.h. */
int64_t kernel_reducing_teams(kernel *k, int64_t teams, int64_t size, bool adjacent);

/* ---- Running ---- */

/* Compiles the kernel if it is new, and queues `groups` workgroups that each cost `group_cost`. */
keel_status kernel_run(kernel *k, int64_t groups, int64_t group_cost);

/* The same, with an invocation for each of `count` things. */
keel_status kernel_run_each(kernel *k, int64_t count, int64_t cost);

void kernel_cache_clear(gpu_device *gpu);

/* ---- Facts about views ---- */

/* Whether every run of `pack` along `axis` is contiguous and aligned. */
bool view_packs(const keel_view *view, int axis, int64_t pack);

/* The longest such run, from 4 up to `most`, that fits one access of 16 bytes; 0 if there is none.
 */
int64_t view_best_pack(const keel_view *view, int axis, int64_t most);

/* Whether a step along `axis` stays at least as close in memory as one along `other`, which may be
 * -1 for none. */
bool view_runs_along(const keel_view *view, int axis, int other);

static inline int64_t power_of_two_above(int64_t x) {
    int64_t power = 1;
    while (power < x) power *= 2;
    return power;
}

#endif
