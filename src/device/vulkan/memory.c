/* Carves buffers from blocks of device-local memory, because a driver may allow only 4,096
 * allocations. The stream is ordered, and the host waits for a piece's last batch before it touches
 * it, so a freed piece can be handed out again at once; only an empty block has to outlast the work
 * that is queued. */
#include "device/vulkan/context.h"

#include <stdlib.h>

#define ALIGNMENT 256

/* Memory of a type with any other property is slow, or needs a feature. */
#define PLAIN_MEMORY                                                             \
    (VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | \
     VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT)

#define SHARED_MEMORY (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)

/* Whether tensors in memory of this type are mapped. */
static bool is_shared(const vulkan_context *context, VkMemoryPropertyFlags has) {
    return context->gpu.limits.unified && (has & SHARED_MEMORY) == SHARED_MEMORY;
}

/* Cached memory is the fastest to read back, and the largest heap is a card's own. 0 for a type
 * that does not fit. */
static int64_t type_merit(const vulkan_context *context, uint32_t index, bool for_staging) {
    VkMemoryType type = context->memory.memoryTypes[index];
    VkMemoryPropertyFlags has = type.propertyFlags;
    int64_t for_host = has & VK_MEMORY_PROPERTY_HOST_CACHED_BIT ? 2 : 1;
    if (has & ~(VkMemoryPropertyFlags)PLAIN_MEMORY) return 0;
    if (for_staging) return has & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT ? for_host : 0;
    if (!(has & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)) return 0;
    return gpu_reported(context->memory.memoryHeaps[type.heapIndex].size) / 2 +
           (is_shared(context, has) ? for_host : 0);
}

static keel_status back_region(vulkan_context *context, bool for_staging, vulkan_region *region) {
    VkMemoryRequirements needs;
    vk.GetBufferMemoryRequirements(context->device, region->buffer, &needs);
    VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 .pNext = for_staging ? NULL : &flags,
                                 .allocationSize = needs.size};
    int64_t best = 0;
    for (uint32_t i = 0; i < context->memory.memoryTypeCount; i++) {
        int64_t merit = needs.memoryTypeBits & (1u << i) ? type_merit(context, i, for_staging) : 0;
        if (merit > best) info.memoryTypeIndex = i;
        best = greatest(best, merit);
    }
    if (best == 0) return FAIL(KEEL_ERROR_DEVICE, "the driver offers no memory for a buffer");

    VkDeviceMemory memory;
    TRY(VULKAN_CALL(AllocateMemory, context->device, &info, NULL, &memory));
    region->memory = memory;
    TRY(VULKAN_CALL(BindBufferMemory, context->device, region->buffer, memory, 0));
    VkMemoryPropertyFlags has = context->memory.memoryTypes[info.memoryTypeIndex].propertyFlags;
    region->coherent = has & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT && context->gpu.limits.coherent;
    region->cached = has & VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    if (for_staging || (is_shared(context, has) && region->coherent)) {
        TRY(VULKAN_CALL(MapMemory, context->device, memory, 0, VK_WHOLE_SIZE, 0,
                        (void **)&region->mapped));
    }
    if (for_staging) return KEEL_OK;
    VkBufferDeviceAddressInfo which = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                       .buffer = region->buffer};
    region->address = vk.GetBufferDeviceAddress(context->device, &which);
    return KEEL_OK;
}

keel_status vulkan_create_region(vulkan_context *context, int64_t size, bool for_staging,
                                 vulkan_region *region) {
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = size,
                               .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    if (!for_staging)
        info.usage |=
            VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    VkBuffer buffer;
    TRY(VULKAN_CALL(CreateBuffer, context->device, &info, NULL, &buffer));
    *region = (vulkan_region){.buffer = buffer, .size = size};
    keel_status status = back_region(context, for_staging, region);
    if (status != KEEL_OK) vulkan_destroy_region(context, region);
    return status;
}

void vulkan_destroy_region(vulkan_context *context, vulkan_region *region) {
    vk.DestroyBuffer(context->device, region->buffer, NULL);
    vk.FreeMemory(context->device, region->memory, NULL);
    *region = (vulkan_region){0};
}

void vulkan_release_blocks(vulkan_context *context, int64_t finished) {
    for (vulkan_block **link = &context->empty_blocks; *link;) {
        vulkan_block *block = *link;
        if (block->last_batch > finished) {
            link = &block->next;
            continue;
        }
        *link = block->next;
        context->block_bytes -= block->region.size;
        vulkan_destroy_region(context, &block->region);
        free(block);
    }
}

/* ---- Pieces ---- */

static void mark_free(vulkan_context *context, vulkan_buffer *piece) {
    piece->is_free = true;
    piece->previous_free = NULL;
    piece->next_free = context->free_buffers;
    if (piece->next_free) piece->next_free->previous_free = piece;
    context->free_buffers = piece;
}

static void mark_taken(vulkan_context *context, vulkan_buffer *piece) {
    piece->is_free = false;
    *(piece->previous_free ? &piece->previous_free->next_free : &context->free_buffers) =
        piece->next_free;
    if (piece->next_free) piece->next_free->previous_free = piece->previous_free;
}

static vulkan_buffer *best_fit(const vulkan_context *context, int64_t size) {
    vulkan_buffer *best = NULL;
    for (vulkan_buffer *piece = context->free_buffers; piece; piece = piece->next_free) {
        if (piece->size == size) return piece;
        if (piece->size > size && (!best || piece->size < best->size)) best = piece;
    }
    return best;
}

/* Leaves `piece` with `size` bytes. Without host memory to describe the rest, it keeps them all. */
static void trim(vulkan_context *context, vulkan_buffer *piece, int64_t size) {
    vulkan_buffer *rest = piece->size > size ? malloc(sizeof *rest) : NULL;
    if (!rest) return;
    *rest = (vulkan_buffer){.block = piece->block,
                            .offset = piece->offset + size,
                            .size = piece->size - size,
                            .before = piece,
                            .after = piece->after};
    if (rest->after) rest->after->before = rest;
    piece->after = rest;
    piece->size = size;
    mark_free(context, rest);
}

static void absorb_next(vulkan_buffer *piece) {
    vulkan_buffer *next = piece->after;
    piece->size += next->size;
    piece->after = next->after;
    if (piece->after) piece->after->before = piece;
    free(next);
}

/* An empty block that is waiting for queued work serves as well as a new one. */
static keel_status take_block(vulkan_context *context, int64_t size, vulkan_block **block) {
    for (vulkan_block **link = &context->empty_blocks; *link; link = &(*link)->next) {
        if ((*link)->region.size != size) continue;
        *block = *link;
        *link = (*block)->next;
        return KEEL_OK;
    }
    TRY(gpu_check_room(&context->gpu, size, context->block_bytes));
    *block = calloc(1, sizeof **block);
    if (!*block) return FAIL_HOST_MEMORY();
    keel_status status = vulkan_create_region(context, size, false, &(*block)->region);
    if (status == KEEL_OK) {
        context->block_bytes += size;
    } else {
        free(*block);
    }
    return status;
}

/* Another block, as one piece. */
static keel_status add_block(vulkan_context *context, int64_t size, vulkan_buffer **whole) {
    vulkan_buffer *piece = calloc(1, sizeof *piece);
    if (!piece) return FAIL_HOST_MEMORY();
    piece->size = size;
    keel_status status = take_block(context, size, &piece->block);
    if (status == KEEL_OK) {
        *whole = piece;
    } else {
        free(piece);
    }
    return status;
}

/* A buffer that would take much of a block has one to itself, as does any when memory is short. */
static keel_status grow(vulkan_context *context, int64_t size, vulkan_buffer **whole) {
    int64_t shared = context->gpu.limits.block_bytes / ALIGNMENT * ALIGNMENT;
    if (size <= shared / 4 && add_block(context, shared, whole) == KEEL_OK) return KEEL_OK;
    keel_status status = add_block(context, size, whole);
    if (status != KEEL_ERROR_MEMORY || !context->empty_blocks) return status;
    TRY(vulkan_sync(context));
    return add_block(context, size, whole);
}

keel_status vulkan_alloc(void *opaque, size_t size, void **buffer) {
    vulkan_context *context = opaque;
    int64_t bytes = gpu_reported(size);
    TRY(gpu_check_room(&context->gpu, bytes, 0));
    int64_t padded = context->gpu.limits.block_bytes ? round_up(bytes, ALIGNMENT) : bytes;
    vulkan_buffer *piece = best_fit(context, padded);
    if (piece) {
        mark_taken(context, piece);
    } else {
        TRY(vulkan_poll(context));
        TRY(grow(context, padded, &piece));
    }
    trim(context, piece, padded);
    piece->last_batch = piece->block->last_batch;
    *buffer = piece;
    return KEEL_OK;
}

void vulkan_free(void *opaque, void *buffer, size_t size) {
    (void)size;
    vulkan_context *context = opaque;
    vulkan_buffer *piece = buffer;
    piece->block->last_batch = greatest(piece->block->last_batch, piece->last_batch);
    if (piece->after && piece->after->is_free) {
        mark_taken(context, piece->after);
        absorb_next(piece);
    }
    if (piece->before && piece->before->is_free) {
        piece = piece->before;
        mark_taken(context, piece);
        absorb_next(piece);
    }
    if (piece->before || piece->after) {
        mark_free(context, piece);
        return;
    }
    /* Commands of the program's own may use it, and only a later batch shows that those are done.
     */
    if (!context->owns_device) piece->block->last_batch = context->submitted + 1;
    piece->block->next = context->empty_blocks;
    context->empty_blocks = piece->block;
    free(piece);
    vulkan_release_blocks(context, context->finished);
}
