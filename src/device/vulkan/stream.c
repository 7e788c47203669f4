/* The device's one ordered stream: commands are recorded into a batch, which is submitted when it
 * holds enough work or someone waits for it. */
#include "device/vulkan/context.h"

#define WORK_STAGES (VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT)
#define WORK_WRITES (VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT)
#define WORK_READS (VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT)

/* Arguments too large to push alternate between two slots: one is written while the previous
 * dispatch may still be reading the other. */
#define PARAMETER_SLOTS 2

keel_status vulkan_open_stream(vulkan_context *context) {
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                    .queueFamilyIndex = context->queue_family};
    TRY(VULKAN_CREATE(CreateCommandPool, context->device, &pool, &context->pool));
    VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                      .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphoreCreateInfo semaphore = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                       .pNext = &type};
    TRY(VULKAN_CREATE(CreateSemaphore, context->device, &semaphore, &context->timeline));
    TRY(vulkan_open_timestamps(context));
    return vulkan_create_region(context, (int64_t)PARAMETER_SLOTS * GPU_MAX_ARGUMENT_BYTES, false,
                                &context->parameters);
}

/* What was recorded and not submitted is dropped: nothing is left that could read its results. */
void vulkan_close_stream(vulkan_context *context) {
    (void)vk.QueueWaitIdle(context->queue);
    (void)vulkan_poll(context);
    vk.DestroyQueryPool(context->device, context->timestamps, NULL);
    vk.DestroyCommandPool(context->device, context->pool, NULL);
    vk.DestroySemaphore(context->device, context->timeline, NULL);
    vulkan_destroy_region(context, &context->parameters);
}

/* The only barrier: what follows it, in this batch or a later one, sees all that came before. */
static void order(VkCommandBuffer commands, VkPipelineStageFlags stages, VkAccessFlags access) {
    VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = WORK_WRITES,
                               .dstAccessMask = access};
    vk.CmdPipelineBarrier(commands, WORK_STAGES, stages, 0, 1, &barrier, 0, NULL, 0, NULL);
}

static keel_status check_alive(const vulkan_context *context) {
    return context->lost ? FAIL(KEEL_ERROR_DEVICE_LOST, "queued work could not be submitted")
                         : KEEL_OK;
}

static vulkan_batch *next_batch(vulkan_context *context) {
    return &context->batches[(context->submitted + 1) % VULKAN_BATCHES];
}

static keel_status send(vulkan_context *context, VkCommandBuffer commands, uint64_t number) {
    order(commands, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
    TRY(VULKAN_CALL(EndCommandBuffer, commands));
    VkTimelineSemaphoreSubmitInfo timeline = {.sType =
                                                  VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                              .signalSemaphoreValueCount = 1,
                                              .pSignalSemaphoreValues = &number};
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .pNext = &timeline,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &commands,
                         .signalSemaphoreCount = 1,
                         .pSignalSemaphores = &context->timeline};
    return VULKAN_CALL(QueueSubmit, context->queue, 1, &info, VK_NULL_HANDLE);
}

/* A batch that fails here holds work that was reported as queued, so the device cannot go on. */
keel_status vulkan_submit(void *opaque) {
    vulkan_context *context = opaque;
    TRY(check_alive(context));
    if (!context->recording) return KEEL_OK;
    vulkan_batch *batch = next_batch(context);
    context->recording = false;
    gpu_submitted(&context->gpu);
    if (send(context, batch->commands, context->submitted + 1) != KEEL_OK) {
        context->lost = true;
        return KEEL_ERROR_DEVICE_LOST;
    }
    batch->staging_end = context->staging_head;
    batch->last_command = context->commands;
    context->submitted++;
    return KEEL_OK;
}

static void note_finished(vulkan_context *context, int64_t batch) {
    context->finished = batch;
    vulkan_release_blocks(context, batch);
    vulkan_read_timestamps(context);
}

keel_status vulkan_poll(vulkan_context *context) {
    if (context->finished == context->submitted) return KEEL_OK;
    uint64_t finished;
    TRY(VULKAN_CALL(GetSemaphoreCounterValue, context->device, context->timeline, &finished));
    note_finished(context, least(gpu_reported(finished), context->submitted));
    return KEEL_OK;
}

keel_status vulkan_wait(vulkan_context *context, int64_t batch) {
    TRY(batch > context->submitted ? vulkan_submit(context) : check_alive(context));
    if (batch <= context->finished) return KEEL_OK;
    VkSemaphoreWaitInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                .semaphoreCount = 1,
                                .pSemaphores = &context->timeline,
                                .pValues = &(uint64_t){batch}};
    context->gpu.waits++;
    TRY(VULKAN_CALL(WaitSemaphores, context->device, &info, UINT64_MAX));
    note_finished(context, batch);
    return KEEL_OK;
}

/* After a failure, sync returns at once too. */
bool vulkan_idle(void *opaque) {
    vulkan_context *context = opaque;
    if (vulkan_submit(context) != KEEL_OK || vulkan_poll(context) != KEEL_OK) return true;
    return context->finished == context->submitted;
}

/* The command buffer to record into. */
static keel_status record(vulkan_context *context, VkCommandBuffer *commands) {
    TRY(check_alive(context));
    vulkan_batch *batch = next_batch(context);
    if (!context->recording) {
        /* One slot is spared, so that the last batch to finish can still be looked up. */
        int64_t oldest = context->submitted + 2 - least(context->submitted + 2, VULKAN_BATCHES);
        if (oldest > context->finished) TRY(vulkan_poll(context));
        TRY(vulkan_wait(context, oldest));
        VkCommandBufferAllocateInfo one = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = context->pool,
                                           .commandBufferCount = 1};
        if (!batch->commands)
            TRY(VULKAN_CALL(AllocateCommandBuffers, context->device, &one, &batch->commands));
        VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                          .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
        TRY(VULKAN_CALL(BeginCommandBuffer, batch->commands, &begin));
        context->recording = true;
    }
    *commands = batch->commands;
    return KEEL_OK;
}

/* An empty block may be waiting for a batch that has yet to be begun. */
keel_status vulkan_sync(void *opaque) {
    vulkan_context *context = opaque;
    VkCommandBuffer commands;
    if (context->empty_blocks && context->empty_blocks->last_batch > context->submitted)
        TRY(record(context, &commands));
    return vulkan_wait(context, vulkan_latest(context));
}

/* These two go around each command. */
static void begin_command(vulkan_context *context, VkCommandBuffer commands) {
    order(commands, WORK_STAGES, WORK_READS | WORK_WRITES);
    gpu_trace_queued(&context->gpu, ++context->commands);
    vulkan_stamp(context, commands, false);
}

static keel_status end_command(vulkan_context *context, VkCommandBuffer commands, int64_t cost) {
    vulkan_stamp(context, commands, true);
    if (context->gpu.trace && context->commands - context->commands_traced >= GPU_TRACED_COMMANDS)
        return vulkan_sync(context); /* the next needs a place */
    return gpu_queued(&context->gpu, cost) ? vulkan_submit(context) : KEEL_OK;
}

/* Turns an offset in a buffer that the command will use into one in its block. */
static VkBuffer use(vulkan_context *context, vulkan_buffer *buffer, VkDeviceSize *offset) {
    if (!buffer) return context->staging.buffer;
    buffer->last_batch = vulkan_latest(context);
    *offset += buffer->offset;
    return buffer->block->region.buffer;
}

keel_status vulkan_queue_copy(vulkan_context *context, vulkan_buffer *to, vulkan_buffer *from,
                              VkBufferCopy copy) {
    VkCommandBuffer commands;
    TRY(record(context, &commands));
    VkBuffer source = use(context, from, &copy.srcOffset);
    VkBuffer target = use(context, to, &copy.dstOffset);
    begin_command(context, commands);
    vk.CmdCopyBuffer(commands, source, target, 1, &copy);
    return end_command(context, commands,
                       copy.size * (to && from ? 2 * GPU_BYTE_COST : GPU_TRANSFER_COST));
}

/* The push constants are the buffers' addresses, then the arguments or their address. */
keel_status vulkan_dispatch(gpu_device *gpu, const gpu_dispatch *dispatch) {
    vulkan_context *context = (vulkan_context *)gpu;
    VkCommandBuffer commands;
    TRY(record(context, &commands));

    uint64_t push[GPU_MAX_BUFFERS + GPU_MAX_ARGUMENT_BYTES / 8];
    int count = dispatch->buffer_count;
    for (int i = 0; i < count; i++) {
        vulkan_buffer *buffer = dispatch->buffers[i];
        push[i] = buffer->block->region.address;
        use(context, buffer, &push[i]);
    }
    size_t tail = dispatch->arguments_inline ? dispatch->argument_bytes : sizeof *push;
    if (dispatch->arguments_inline) {
        memcpy(push + count, dispatch->arguments, tail);
    } else {
        int64_t slot = context->parameter_uses++ % PARAMETER_SLOTS * GPU_MAX_ARGUMENT_BYTES;
        vk.CmdUpdateBuffer(commands, context->parameters.buffer, slot, dispatch->argument_bytes,
                           dispatch->arguments);
        push[count] = context->parameters.address + slot;
    }

    begin_command(context, commands);
    vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, *(VkPipeline *)dispatch->program);
    vk.CmdPushConstants(commands, context->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                        (uint32_t)((size_t)count * sizeof *push + tail), push);
    vk.CmdDispatch(commands, dispatch->group_count, 1, 1);
    return end_command(context, commands, dispatch->cost);
}
