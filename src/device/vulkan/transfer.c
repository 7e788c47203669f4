/* Uploads and downloads, through a ring of host-visible memory, or directly where memory is
 * unified. An upload waits only when the ring is full of bytes that the device has yet to take. */
#include "device/vulkan/context.h"

/* The largest nonCoherentAtomSize, so no two pieces share an atom. */
#define ALIGNMENT 256

static keel_status prepare_ring(vulkan_context *context) {
    if (context->staging.buffer) return KEEL_OK;
    int64_t size = round_up(context->gpu.limits.staging_bytes, INT64_C(4) * ALIGNMENT);
    return vulkan_create_region(context, size, true, &context->staging);
}

/* Where the bytes that the device may still use begin. */
static int64_t ring_tail(const vulkan_context *context) {
    return context->batches[context->finished % VULKAN_BATCHES].staging_end;
}

/* Finds room for up to a quarter of the ring, which leaves the piece before it alone. */
static keel_status reserve(vulkan_context *context, int64_t size, VkDeviceSize *offset) {
    int64_t capacity = context->staging.size;
    int64_t start = context->staging_head;
    size = round_up(size, ALIGNMENT);
    if (start % capacity + size > capacity) start = round_up(start, capacity);

    if (start + size - ring_tail(context) > capacity) TRY(vulkan_poll(context));
    while (start + size - ring_tail(context) > capacity &&
           context->finished < vulkan_latest(context)) {
        TRY(vulkan_wait(context, context->finished + 1));
    }
    context->staging_head = start + size;
    *offset = start % capacity;
    return KEEL_OK;
}

static VkMappedMemoryRange mapped_range(const vulkan_context *context, int64_t offset,
                                        int64_t size) {
    return (VkMappedMemoryRange){.sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE,
                                 .memory = context->staging.memory,
                                 .offset = offset,
                                 .size = round_up(size, ALIGNMENT)};
}

/* Where the host sees a range, or NULL. */
static unsigned char *mapped_bytes(keel_range range) {
    const vulkan_buffer *buffer = range.buffer;
    unsigned char *block = buffer->block->region.mapped;
    return block ? block + buffer->offset + range_start(range) : NULL;
}

keel_status vulkan_copy(gpu_device *gpu, keel_range to, keel_range from) {
    VkBufferCopy copy = {range_start(from), range_start(to), range_bytes(to)};
    return vulkan_queue_copy((vulkan_context *)gpu, to.buffer, from.buffer, copy);
}

/* Queued work may still use the buffer's last content, and then the ring spares a wait. */
keel_status vulkan_upload(void *opaque, keel_range to, const void *from) {
    vulkan_context *context = opaque;
    vulkan_buffer *buffer = to.buffer;
    if (mapped_bytes(to) && buffer->last_batch > context->finished) TRY(vulkan_poll(context));
    if (mapped_bytes(to) && buffer->last_batch <= context->finished) {
        memcpy(mapped_bytes(to), from, range_bytes(to));
        return KEEL_OK;
    }
    TRY(prepare_ring(context));
    gpu_trace_transfer(&context->gpu, "upload", to);
    for (size_t done = 0; done < range_bytes(to);) {
        VkBufferCopy copy = {.dstOffset = range_start(to) + done,
                             .size = least(range_bytes(to) - done, context->staging.size / 4)};
        TRY(reserve(context, copy.size, &copy.srcOffset));
        memcpy(context->staging.mapped + copy.srcOffset, (const char *)from + done, copy.size);
        VkMappedMemoryRange range = mapped_range(context, copy.srcOffset, copy.size);
        if (!context->staging.coherent)
            TRY(VULKAN_CALL(FlushMappedMemoryRanges, context->device, 1, &range));
        TRY(vulkan_queue_copy(context, buffer, NULL, copy));
        done += copy.size;
    }
    return KEEL_OK;
}

/* A piece on its way to the ring. */
typedef struct arrival {
    VkBufferCopy copy;
    int64_t batch;
} arrival;

static keel_status send_for(vulkan_context *context, keel_range from, size_t done, arrival *piece) {
    piece->copy =
        (VkBufferCopy){.srcOffset = range_start(from) + done,
                       .size = least(range_bytes(from) - done, context->staging.size / 4)};
    if (piece->copy.size == 0) return KEEL_OK;
    TRY(reserve(context, piece->copy.size, &piece->copy.dstOffset));
    TRY(vulkan_queue_copy(context, NULL, from.buffer, piece->copy));
    piece->batch = vulkan_latest(context);
    return vulkan_submit(context);
}

static keel_status receive(vulkan_context *context, void *to, arrival piece) {
    TRY(vulkan_wait(context, piece.batch));
    VkMappedMemoryRange range = mapped_range(context, piece.copy.dstOffset, piece.copy.size);
    if (!context->staging.coherent)
        TRY(VULKAN_CALL(InvalidateMappedMemoryRanges, context->device, 1, &range));
    memcpy(to, context->staging.mapped + piece.copy.dstOffset, piece.copy.size);
    return KEEL_OK;
}

/* The host reads uncached memory so slowly that only a few bytes are worth taking from it. */
#define UNCACHED_BYTES 4096

/* Each piece crosses the bus while the one before it is copied out of the ring. */
keel_status vulkan_download(void *opaque, void *to, keel_range from) {
    vulkan_context *context = opaque;
    const vulkan_buffer *buffer = from.buffer;
    if (mapped_bytes(from) &&
        (buffer->block->region.cached || range_bytes(from) <= UNCACHED_BYTES)) {
        TRY(vulkan_wait(context, buffer->last_batch));
        memcpy(to, mapped_bytes(from), range_bytes(from));
        return KEEL_OK;
    }
    TRY(prepare_ring(context));
    gpu_trace_transfer(&context->gpu, "download", from);
    arrival next;
    TRY(send_for(context, from, 0, &next));
    for (size_t done = 0; done < range_bytes(from);) {
        arrival piece = next;
        TRY(send_for(context, from, done + piece.copy.size, &next));
        TRY(receive(context, (char *)to + done, piece));
        done += piece.copy.size;
    }
    return KEEL_OK;
}
