/* An open OpenCL device, and what the driver's files offer each other. */
#ifndef KEEL_OPENCL_CONTEXT_H
#define KEEL_OPENCL_CONTEXT_H

#include "device/gpu/device.h"
#include "device/opencl/loader.h"

#define OPENCL_EVENTS GPU_TRACED_COMMANDS
#define OPENCL_SEGMENTS 4

typedef struct opencl_context {
    gpu_device gpu;
    cl_device_id device;
    cl_context handle;
    cl_command_queue queue; /* in order */
    bool rounds_division;
    char toolchain[3 * 256]; /* the device, and its driver's versions */

    /* memory.c */
    int64_t buffer_bytes;

    /* stream.c. Commands are numbered from 1. */
    int64_t queued, finished;
    cl_event events[OPENCL_EVENTS];
    cl_event gate;             /* that holds commands back, in the test mode prompt=0 */
    cl_ulong first_nanosecond; /* on the device's clock, in a trace */

    /* transfer.c */
    cl_mem staging;
    unsigned char *mapped;
    int64_t segment_readers[OPENCL_SEGMENTS]; /* the last command to use each part of the ring */
    int segment;
    size_t segment_used;
} opencl_context;

/* ---- backend.c ---- */

/* A device_adopter, for a cl_command_queue. */
keel_status opencl_adopt(const void *queue, keel_device_info *info, void **opened);

/* ---- devices.c ---- */

keel_status opencl_list(keel_device_info *infos, int capacity, int *count);

/* Each sets the fields above memory.c's. */
keel_status opencl_create_device(opencl_context *context, int index, const gpu_driver *driver);
keel_status opencl_use_queue(opencl_context *context, cl_command_queue queue,
                             keel_device_info *info, const gpu_driver *driver);

/* ---- memory.c ---- */

keel_status opencl_alloc(void *opaque, size_t size, void **buffer);
void opencl_free(void *opaque, void *buffer, size_t size);

/* ---- compile.c ---- */

keel_status opencl_compile(gpu_device *gpu, const gpu_source *source, void **program);
void opencl_discard(gpu_device *gpu, void *program);

/* ---- stream.c ---- */

/* Queues a command with one of the clEnqueue calls, given its arguments after the queue and before
 * the events. The two functions come before it and after it. */
#define OPENCL_QUEUE(context, cost, name, ...)                                                     \
    (opencl_hold(context), opencl_queued(context,                                                  \
                                         OPENCL_CALL(name, (context)->queue, __VA_ARGS__, 0, NULL, \
                                                     opencl_next_event(context)),                  \
                                         cost))
void opencl_hold(opencl_context *context);
keel_status opencl_queued(opencl_context *context, keel_status status, int64_t cost);

static inline cl_event *opencl_next_event(opencl_context *context) {
    return &context->events[(context->queued + 1) % OPENCL_EVENTS];
}

keel_status opencl_dispatch(gpu_device *gpu, const gpu_dispatch *dispatch);

/* Starts what has been queued. */
keel_status opencl_flush(void *opaque);

/* Learns, without waiting, which commands have finished. */
keel_status opencl_poll(opencl_context *context);

/* Both return once a command has finished. The second asks first, and mostly has no need to wait.
 */
keel_status opencl_wait(opencl_context *context, int64_t command);
keel_status opencl_pass(opencl_context *context, int64_t command);
void opencl_close_stream(opencl_context *context);
keel_status opencl_sync(void *opaque);
bool opencl_idle(void *opaque);

/* ---- transfer.c ---- */

keel_status opencl_open_ring(opencl_context *context);
void opencl_close_ring(opencl_context *context);
keel_status opencl_copy(gpu_device *gpu, keel_range to, keel_range from);
keel_status opencl_upload(void *opaque, keel_range to, const void *from);
keel_status opencl_download(void *opaque, void *to, keel_range from);

#endif
