/* What a GPU driver gives the shared layer, and the slots that it gets in return. A driver knows
 * buffers and compiled kernels; the algorithms are all here. */
#ifndef KEEL_GPU_DEVICE_H
#define KEEL_GPU_DEVICE_H

#include "base/dtype.h"
#include "base/error.h"
#include "base/trace.h"
#include "base/view.h"

#define MIB (INT64_C(1) << 20)

#define GPU_MAX_DEVICES 32
#define GPU_MAX_BUFFERS 6
#define GPU_MAX_ARGUMENT_BYTES 768 /* OpenCL allows 1,024 with the buffers */

/* Work is estimated in multiply-adds. A byte costs about this many in the device's memory, and
 * across the bus. */
#define GPU_BYTE_COST 8
#define GPU_TRANSFER_COST 1024

typedef struct gpu_device gpu_device;

/* A product that a subgroup's matrix unit takes, with sums in f32. Without one, all are 0. */
typedef struct gpu_matrix {
    int64_t rows, columns, depth;
} gpu_matrix;

/* What the device allows. A driver sets each field, and gpu_init lowers them in test mode. */
typedef struct gpu_limits {
    int64_t group_size;        /* invocations in a workgroup */
    int64_t kernel_group_size; /* the same, as an OpenCL driver says of a compiled kernel */
    int64_t group_count;       /* workgroups in a dispatch */
    int64_t shared_bytes;      /* of a workgroup's memory; at least LEAST_SHARED_BYTES */
    int64_t loop_trips;        /* that one invocation may make through all its loops */
    int64_t inline_bytes; /* of buffer addresses and arguments that a dispatch can carry itself */
    int64_t narrow_index; /* indices below it are computed in 32 bits */
    int64_t heap_bytes;
    int64_t buffer_bytes;  /* in one allocation */
    int64_t block_bytes;   /* that small buffers are carved from; 0 gives each its own */
    int64_t staging_bytes; /* in the ring that transfers go through */
    int64_t f64;           /* 1 with f64 arithmetic */
    int64_t f16;           /* 1 if conversions to and from f16 are exact in hardware */
    int64_t subgroups;     /* 1 if kernels can have full subgroups, of `subgroup_size` */
    int64_t matrices;      /* 1 if those have a matrix unit */
    int64_t unified;       /* 1 if the device's memory is the host's */
    int64_t prompt;        /* 0 holds all work back until the host waits */
    int64_t recycled;      /* 0 spoils what outputs and scratch memory hold before a launch */
    int64_t coherent;      /* 0 flushes mapped memory even where there is no need */
    int64_t software;      /* 0 shapes work for a discrete card even on a software driver */
    int64_t subgroup_size;
    gpu_matrix f16_matrix, bf16_matrix;
} gpu_limits;

#define LEAST_SHARED_BYTES 16384

/* How work is shaped for a class of device. No result depends on it but for a sum's rounding. */
typedef struct gpu_tuning {
    int64_t dispatch_cost; /* the most in one dispatch, which keeps it clear of the watchdog */
    int64_t busy_groups;   /* fewer workgroups leave part of the device idle */
    int64_t member_length; /* with fewer elements each, a team's members cost more than they save */
    /* A large product's workgroup has tile_side squared invocations, each with tile_block squared
     * sums, and takes tile_depth of the inner axis at a time. */
    int64_t tile_side, tile_block, tile_depth;
    /* The same on matrix units, where a subgroup has matrix_block squared matrices of sums. With 0,
     * they are not used. */
    int64_t matrix_block, matrix_depth;
} gpu_tuning;

/* What a kernel may need that not every device has. */
enum {
    NEEDS_F64 = 1,
    NEEDS_F16_CONVERSIONS = 2,
    NEEDS_SUBGROUPS = 4,
    NEEDS_F16_MATRICES = 8,
    NEEDS_BF16_MATRICES = 16
};

typedef struct gpu_source {
    const char *text;
    uint32_t group_size;
    uint32_t needs;
} gpu_source;

typedef struct gpu_dispatch {
    void *program;
    void *const *buffers;
    int buffer_count;
    const void *arguments;
    size_t argument_bytes; /* the size of the kernel's structure */
    bool arguments_inline;
    uint32_t group_size;
    uint32_t group_count;
    int64_t cost;
} gpu_dispatch;

typedef struct gpu_driver {
    const keel_backend *backend; /* whose alloc and free give scratch memory */
    const char *header;          /* what must start every source */
    const char *prelude;         /* a path under shaders/ */
    const char *f64_suffix;      /* of a literal */

    /* `program` is NULL, with KEEL_OK, if the kernel cannot run in groups that large. */
    keel_status (*compile)(gpu_device *gpu, const gpu_source *source, void **program);
    /* No queued work uses it. */
    void (*discard)(gpu_device *gpu, void *program);
    /* Queues it to run after everything before it. */
    keel_status (*dispatch)(gpu_device *gpu, const gpu_dispatch *dispatch);
    /* The same for a copy between ranges of one dtype. */
    keel_status (*copy)(gpu_device *gpu, keel_range to, keel_range from);
} gpu_driver;

/* Drivers number their commands, and have fewer than this many unfinished while they are traced. */
#define GPU_TRACED_COMMANDS 4096

/* What $KEEL_TRACE is told of each command once it has finished. */
typedef struct gpu_trace {
    int track;
    double origin; /* the trace's clock less the device's, in seconds; NAN until it is known */
    double first_queued;
    trace_label next; /* of the command that is about to be queued */
    trace_label labels[GPU_TRACED_COMMANDS];
} gpu_trace;

/* The first member of each driver's context. */
struct gpu_device {
    const gpu_driver *driver;
    gpu_limits limits;
    gpu_tuning tuning;
    int64_t waits; /* counted by the driver */
    int64_t compiles;
    int64_t dispatches;
    int64_t launches; /* kernels that have run, in one dispatch or several, and copies */
    gpu_trace *trace; /* NULL unless one is asked for */

    int64_t unsubmitted_cost;
    uint32_t unsubmitted_count;

    uint32_t plan_group_size; /* the largest that the plan in progress may use */
    uint32_t refused_size;    /* set when the driver turns that plan's kernel down */
    struct cached_kernel *kernels[256];
    void *scratch;
    int64_t scratch_bytes;
};

/* A size that a driver reports, which may be UINT64_MAX for "no limit". */
static inline int64_t gpu_reported(uint64_t size) {
    return size > INT64_MAX ? INT64_MAX : (int64_t)size;
}

/* Limits that suit any device of that type, for the driver to change. */
gpu_limits gpu_default_limits(keel_device_type type);

/* Lists the optional features in `info`. */
void gpu_describe(const gpu_limits *limits, keel_device_info *info);

/* Sets up a zeroed device. It fails if $KEEL_GPU_TEST or $KEEL_GPU_TILES is malformed, or if the
 * file of $KEEL_TRACE cannot be made. */
keel_status gpu_init(gpu_device *gpu, const gpu_driver *driver, const keel_device_info *info,
                     gpu_limits limits);

/* Frees all that it holds, once the device is idle. */
void gpu_destroy(gpu_device *gpu);

/* Counts a queued command, and tells whether it is time to submit. Submitting calls gpu_submitted.
 */
bool gpu_queued(gpu_device *gpu, int64_t cost);
void gpu_submitted(gpu_device *gpu);

/* Fails with KEEL_ERROR_MEMORY unless an allocation of `size` fits beside `used` bytes. */
keel_status gpu_check_room(const gpu_device *gpu, int64_t size, int64_t used);

/* Lowers limits as $KEEL_GPU_TEST asks, and chooses tiles as $KEEL_GPU_TILES does. */
keel_status gpu_apply_test_mode(gpu_limits *limits);
keel_status gpu_apply_tiles(gpu_tuning *tuning);

/* These do nothing without a trace. A transfer is named before it is queued, as kernels are. */
void gpu_trace_transfer(gpu_device *gpu, const char *name, keel_range range);
void gpu_trace_queued(gpu_device *gpu, int64_t command);
void gpu_trace_finished(gpu_device *gpu, int64_t command, double device_start, double seconds);

/* Slots of keel_backend, for a context that starts with a gpu_device. */
keel_status gpu_cast(void *context, keel_range to, keel_range from, keel_cast_mode mode);
keel_status gpu_fill(void *context, keel_range to, keel_scalar value);
keel_status gpu_launch(void *context, const keel_launch *launch);
void gpu_report(void *context, keel_device_stats *stats);

#define GPU_SHARED_SLOTS                                                                        \
    .version = KEEL_BACKEND_VERSION, .traces_itself = true, .cast = gpu_cast, .fill = gpu_fill, \
    .launch = gpu_launch, .report = gpu_report

#endif
