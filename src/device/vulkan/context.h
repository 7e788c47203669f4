/* An open Vulkan device, and what the driver's files offer each other. */
#ifndef KEEL_VULKAN_CONTEXT_H
#define KEEL_VULKAN_CONTEXT_H

#include "device/gpu/device.h"
#include "device/vulkan/loader.h"
#include <keel/vulkan.h>

#define VULKAN_BATCHES 256

/* Memory of its own, with a buffer over all of it. */
typedef struct vulkan_region {
    VkBuffer buffer;
    VkDeviceMemory memory;
    VkDeviceAddress address; /* of a region on the device */
    unsigned char *mapped;   /* of a region for staging, and of any in unified memory */
    bool coherent, cached;
    int64_t size;
} vulkan_region;

/* A piece of a block, in use or not. The handle that alloc gives is one. */
typedef struct vulkan_buffer {
    struct vulkan_block *block;
    int64_t offset, size;
    int64_t last_batch; /* that can use it */
    bool is_free;
    struct vulkan_buffer *before, *after;            /* in the block */
    struct vulkan_buffer *previous_free, *next_free; /* in the device */
} vulkan_buffer;

typedef struct vulkan_block {
    vulkan_region region;
    int64_t last_batch;        /* that can use a piece that has been freed */
    struct vulkan_block *next; /* among the empty ones */
} vulkan_block;

/* Commands that are submitted together. Batches are numbered from 1, and the timeline semaphore
 * holds the number of the last that finished. */
typedef struct vulkan_batch {
    VkCommandBuffer commands;
    int64_t staging_end; /* the ring's head when it was submitted */
    int64_t last_command;
} vulkan_batch;

typedef struct vulkan_context {
    gpu_device gpu;
    VkDevice device;
    bool owns_device;
    VkQueue queue;
    uint32_t queue_family;
    VkPhysicalDeviceMemoryProperties memory;
    uint32_t clock_bits;
    double tick_seconds;

    /* memory.c */
    vulkan_buffer *free_buffers;
    vulkan_block *empty_blocks;
    int64_t block_bytes;

    /* compile.c */
    VkPipelineLayout layout;
    struct shaderc_compiler *compiler;

    /* stream.c */
    VkCommandPool pool;
    VkSemaphore timeline;
    vulkan_batch batches[VULKAN_BATCHES];
    int64_t submitted, finished;
    int64_t commands; /* that have been recorded */
    bool recording;
    bool lost;
    vulkan_region parameters;
    int64_t parameter_uses;

    /* timestamps.c */
    VkQueryPool timestamps;
    int64_t commands_traced;
    uint64_t last_tick;
    double clock; /* at that tick, in seconds */

    /* transfer.c. Positions in the ring only grow, and are taken modulo its size. */
    vulkan_region staging;
    int64_t staging_head;
} vulkan_context;

/* ---- backend.c ---- */

/* A device_adopter, for keel_vulkan_handles. */
keel_status vulkan_adopt(const void *handles, keel_device_info *info, void **opened);

/* ---- devices.c ---- */

keel_status vulkan_list(keel_device_info *infos, int capacity, int *count);

/* Each sets the fields above memory.c's. */
keel_status vulkan_create_device(vulkan_context *context, int index, const gpu_driver *driver);
keel_status vulkan_use_device(vulkan_context *context, const keel_vulkan_handles *own,
                              keel_device_info *info, const gpu_driver *driver);

/* ---- memory.c ---- */

keel_status vulkan_create_region(vulkan_context *context, int64_t size, bool for_staging,
                                 vulkan_region *region);
void vulkan_destroy_region(vulkan_context *context, vulkan_region *region);
keel_status vulkan_alloc(void *opaque, size_t size, void **buffer);
void vulkan_free(void *opaque, void *buffer, size_t size);

/* Gives back the empty blocks that no batch after `finished` can use. */
void vulkan_release_blocks(vulkan_context *context, int64_t finished);

/* ---- compile.c ---- */

keel_status vulkan_open_compiler(vulkan_context *context);
void vulkan_close_compiler(vulkan_context *context);
keel_status vulkan_compile(gpu_device *gpu, const gpu_source *source, void **program);
void vulkan_discard(gpu_device *gpu, void *program);

/* ---- stream.c ---- */

keel_status vulkan_open_stream(vulkan_context *context);
void vulkan_close_stream(vulkan_context *context);
keel_status vulkan_dispatch(gpu_device *gpu, const gpu_dispatch *dispatch);

/* Offsets count from the start of a buffer; NULL stands for the staging ring. */
keel_status vulkan_queue_copy(vulkan_context *context, vulkan_buffer *to, vulkan_buffer *from,
                              VkBufferCopy copy);

/* Starts what has been recorded. */
keel_status vulkan_submit(void *opaque);

/* Waits for a batch, and submits it first if it is the one being recorded. */
keel_status vulkan_wait(vulkan_context *context, int64_t batch);

/* Learns, without waiting, which batches have finished. */
keel_status vulkan_poll(vulkan_context *context);
keel_status vulkan_sync(void *opaque);
bool vulkan_idle(void *opaque);

/* The batch that holds the latest command. */
static inline int64_t vulkan_latest(const vulkan_context *context) {
    return context->submitted + context->recording;
}

/* ---- timestamps.c: each does nothing without a trace ---- */

keel_status vulkan_open_timestamps(vulkan_context *context);

/* Records the time at which the latest command starts, or ends. */
void vulkan_stamp(vulkan_context *context, VkCommandBuffer commands, bool is_end);

/* Gives the trace the commands of the batches that have finished. */
void vulkan_read_timestamps(vulkan_context *context);

/* ---- transfer.c ---- */

keel_status vulkan_copy(gpu_device *gpu, keel_range to, keel_range from);
keel_status vulkan_upload(void *opaque, keel_range to, const void *from);
keel_status vulkan_download(void *opaque, void *to, keel_range from);

#endif
