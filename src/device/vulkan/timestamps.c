/* The device's own time for each command, as a pair of queries. */
#include "device/vulkan/context.h"

keel_status vulkan_open_timestamps(vulkan_context *context) {
    if (!context->gpu.trace) return KEEL_OK;
    if (context->clock_bits == 0)
        return FAIL(KEEL_ERROR_UNSUPPORTED, "KEEL_TRACE: the driver has no timestamps");
    VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                  .queryCount = 2 * GPU_TRACED_COMMANDS};
    return VULKAN_CREATE(CreateQueryPool, context->device, &info, &context->timestamps);
}

static uint32_t first_query(int64_t command) {
    return 2 * (uint32_t)(command % GPU_TRACED_COMMANDS);
}

void vulkan_stamp(vulkan_context *context, VkCommandBuffer commands, bool is_end) {
    if (!context->gpu.trace) return;
    uint32_t first = first_query(context->commands);
    if (!is_end) vk.CmdResetQueryPool(commands, context->timestamps, first, 2);
    vk.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, context->timestamps,
                         first + is_end);
}

/* The device's counter may wrap round. */
static double seconds_at(vulkan_context *context, uint64_t tick) {
    uint64_t passed = (tick - context->last_tick) & UINT64_MAX >> (64 - context->clock_bits);
    if (context->last_tick) context->clock += (double)passed * context->tick_seconds;
    context->last_tick = tick;
    return context->clock;
}

void vulkan_read_timestamps(vulkan_context *context) {
    int64_t last = context->batches[context->finished % VULKAN_BATCHES].last_command;
    while (context->gpu.trace && context->commands_traced < last) {
        int64_t command = ++context->commands_traced;
        uint64_t ticks[2];
        if (vk.GetQueryPoolResults(context->device, context->timestamps, first_query(command), 2,
                                   sizeof ticks, ticks, sizeof *ticks,
                                   VK_QUERY_RESULT_64_BIT) != VK_SUCCESS)
            continue;
        double start = seconds_at(context, ticks[0]);
        gpu_trace_finished(&context->gpu, command, start, seconds_at(context, ticks[1]) - start);
    }
}
