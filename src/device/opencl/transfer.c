/* Uploads and downloads, through a ring of pinned memory, or directly where memory is unified. A
 * blocking write would wait for every kernel before it, while an upload through the ring waits only
 * when that is full. */
#include "device/opencl/context.h"

#define ALIGNMENT 64
#define DIRECT_BYTES 65536 /* fewer are copied sooner than a blocking call returns */

static size_t segment_bytes(const opencl_context *context) {
    return round_up(context->gpu.limits.staging_bytes / OPENCL_SEGMENTS, ALIGNMENT);
}

keel_status opencl_open_ring(opencl_context *context) {
    size_t size = OPENCL_SEGMENTS * segment_bytes(context);
    cl_int result;
    context->staging = cl.CreateBuffer(context->handle, CL_MEM_ALLOC_HOST_PTR, size, NULL, &result);
    TRY(opencl_check(result, "clCreateBuffer"));
    context->mapped =
        cl.EnqueueMapBuffer(context->queue, context->staging, CL_TRUE,
                            CL_MAP_WRITE_INVALIDATE_REGION, 0, size, 0, NULL, NULL, &result);
    return opencl_check(result, "clEnqueueMapBuffer");
}

void opencl_close_ring(opencl_context *context) {
    if (context->mapped)
        (void)cl.EnqueueUnmapMemObject(context->queue, context->staging, context->mapped, 0, NULL,
                                       NULL);
    if (context->staging) (void)cl.ReleaseMemObject(context->staging);
}

/* Finds room for up to a segment. */
static keel_status reserve(opencl_context *context, size_t size, unsigned char **bytes) {
    if (context->segment_used + size > segment_bytes(context)) {
        int next = (context->segment + 1) % OPENCL_SEGMENTS;
        /* A command that the driver refused has left a number that is not yet taken. */
        TRY(opencl_pass(context, least(context->segment_readers[next], context->queued)));
        context->segment = next;
        context->segment_used = 0;
    }
    *bytes =
        context->mapped + (size_t)context->segment * segment_bytes(context) + context->segment_used;
    context->segment_used += round_up(size, ALIGNMENT);
    return KEEL_OK;
}

keel_status opencl_copy(gpu_device *gpu, keel_range to, keel_range from) {
    opencl_context *context = (opencl_context *)gpu;
    return OPENCL_QUEUE(context, 2 * GPU_BYTE_COST * range_bytes(to), EnqueueCopyBuffer,
                        from.buffer, to.buffer, range_start(from), range_start(to),
                        range_bytes(to));
}

/* A transfer of the caller's own memory blocks, so that the driver is done with that even when it
 * fails. The commands before it show whether the bytes can be trusted, and whose a failure was. */
static keel_status transfer_directly(opencl_context *context, keel_range range, const void *from,
                                     void *to) {
    TRY(opencl_flush(context));
    cl_event *event = opencl_next_event(context);
    keel_status status =
        from ? OPENCL_CALL(EnqueueWriteBuffer, context->queue, range.buffer, CL_TRUE,
                           range_start(range), range_bytes(range), from, 0, NULL, event)
             : OPENCL_CALL(EnqueueReadBuffer, context->queue, range.buffer, CL_TRUE,
                           range_start(range), range_bytes(range), to, 0, NULL, event);
    if (status == KEEL_OK) TRY(opencl_queued(context, status, 0));
    TRY(opencl_pass(context, context->queued));
    return status;
}

keel_status opencl_upload(void *opaque, keel_range to, const void *from) {
    opencl_context *context = opaque;
    gpu_trace_transfer(&context->gpu, "upload", to);
    if (context->gpu.limits.unified && range_bytes(to) >= DIRECT_BYTES) {
        TRY(opencl_poll(context));
        if (context->finished == context->queued) return transfer_directly(context, to, from, NULL);
    }
    for (size_t done = 0; done < range_bytes(to);) {
        size_t size = least(range_bytes(to) - done, segment_bytes(context));
        unsigned char *bytes;
        TRY(reserve(context, size, &bytes));
        memcpy(bytes, (const char *)from + done, size);
        context->segment_readers[context->segment] = context->queued + 1;
        TRY(OPENCL_QUEUE(context, size * GPU_TRANSFER_COST, EnqueueWriteBuffer, to.buffer, CL_FALSE,
                         range_start(to) + done, size, bytes));
        done += size;
    }
    return KEEL_OK;
}

/* A piece on its way to the ring. */
typedef struct arrival {
    unsigned char *bytes;
    size_t size;
    int64_t command;
} arrival;

static keel_status send_for(opencl_context *context, keel_range from, size_t done, arrival *piece) {
    piece->size = least(range_bytes(from) - done, segment_bytes(context));
    if (piece->size == 0) return KEEL_OK;
    TRY(reserve(context, piece->size, &piece->bytes));
    piece->command = context->segment_readers[context->segment] = context->queued + 1;
    return OPENCL_QUEUE(context, 0, EnqueueReadBuffer, from.buffer, CL_FALSE,
                        range_start(from) + done, piece->size, piece->bytes);
}

/* Each piece crosses the bus while the one before it is copied out of the ring. */
keel_status opencl_download(void *opaque, void *to, keel_range from) {
    opencl_context *context = opaque;
    gpu_trace_transfer(&context->gpu, "download", from);
    if (context->gpu.limits.unified) {
        context->gpu.waits++;
        return transfer_directly(context, from, NULL, to);
    }
    arrival next = {0};
    TRY(send_for(context, from, 0, &next));
    for (size_t done = 0; next.size > 0;) {
        arrival piece = next;
        TRY(send_for(context, from, done + piece.size, &next));
        TRY(opencl_wait(context, piece.command));
        memcpy((char *)to + done, piece.bytes, piece.size);
        done += piece.size;
    }
    return KEEL_OK;
}
