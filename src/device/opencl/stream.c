/* The device's one in-order queue, which is flushed when it holds enough work. Every command keeps
 * its event until its outcome is known: a driver may fail one, and go on with those after it. */
#include "device/opencl/context.h"

/* Of a command that has not finished. */
static cl_event *event_of(opencl_context *context, int64_t command) {
    return &context->events[command % OPENCL_EVENTS];
}

/* Work that fails after it was reported as queued leaves results that nothing may trust. */
static keel_status lost_unless_ok(keel_status status) {
    return status == KEEL_OK ? KEEL_OK : KEEL_ERROR_DEVICE_LOST;
}

static void trace_command(opencl_context *context, int64_t command) {
    cl_event event = *event_of(context, command);
    cl_ulong start, end;
    if (cl.GetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL) ||
        cl.GetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL))
        return;
    if (!context->first_nanosecond) context->first_nanosecond = start;
    gpu_trace_finished(&context->gpu, command, (double)(start - context->first_nanosecond) * 1e-9,
                       (double)(end - start) * 1e-9);
}

keel_status opencl_poll(opencl_context *context) {
    while (context->finished < context->queued) {
        cl_event event = *event_of(context, context->finished + 1);
        cl_int state;
        TRY(lost_unless_ok(OPENCL_CALL(GetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                       sizeof state, &state, NULL)));
        if (state > CL_COMPLETE) break;
        TRY(lost_unless_ok(opencl_check(state, "a queued command")));
        if (context->gpu.trace) trace_command(context, context->finished + 1);
        (void)cl.ReleaseEvent(event);
        context->finished++;
    }
    return KEEL_OK;
}

void opencl_hold(opencl_context *context) {
    if (context->gpu.limits.prompt || context->gate) return;
    context->gate = cl.CreateUserEvent(context->handle, NULL);
    if (context->gate) (void)cl.EnqueueBarrierWithWaitList(context->queue, 1, &context->gate, NULL);
}

keel_status opencl_flush(void *opaque) {
    opencl_context *context = opaque;
    if (context->gate) {
        (void)cl.SetUserEventStatus(context->gate, CL_COMPLETE);
        (void)cl.ReleaseEvent(context->gate);
        context->gate = NULL;
    }
    gpu_submitted(&context->gpu);
    return lost_unless_ok(OPENCL_CALL(Flush, context->queue));
}

keel_status opencl_wait(opencl_context *context, int64_t command) {
    if (command <= context->finished) return KEEL_OK;
    TRY(opencl_flush(context));
    context->gpu.waits++;
    keel_status status = OPENCL_CALL(WaitForEvents, 1, event_of(context, command));
    TRY(opencl_poll(context)); /* it knows the cause */
    return lost_unless_ok(status);
}

keel_status opencl_pass(opencl_context *context, int64_t command) {
    if (command > context->finished) TRY(opencl_poll(context));
    return opencl_wait(context, command);
}

keel_status opencl_sync(void *opaque) {
    opencl_context *context = opaque;
    return opencl_wait(context, context->queued);
}

/* After a failure, sync returns at once too. */
bool opencl_idle(void *opaque) {
    opencl_context *context = opaque;
    if (opencl_flush(context) != KEEL_OK || opencl_poll(context) != KEEL_OK) return true;
    return context->finished == context->queued;
}

void opencl_close_stream(opencl_context *context) {
    (void)opencl_flush(context);
    (void)cl.Finish(context->queue);
    (void)opencl_poll(context);
    while (context->finished < context->queued)
        (void)cl.ReleaseEvent(*event_of(context, ++context->finished));
}

keel_status opencl_queued(opencl_context *context, keel_status status, int64_t cost) {
    /* Released buffers come back only when the queue has drained, and the caller will try again. */
    if (status == KEEL_ERROR_MEMORY) TRY(opencl_sync(context));
    TRY(status);
    gpu_trace_queued(&context->gpu, ++context->queued);
    if (gpu_queued(&context->gpu, cost)) TRY(opencl_flush(context));
    return opencl_pass(context, context->queued + 1 - OPENCL_EVENTS); /* the next needs a place */
}

keel_status opencl_dispatch(gpu_device *gpu, const gpu_dispatch *dispatch) {
    opencl_context *context = (opencl_context *)gpu;
    cl_kernel kernel = dispatch->program;
    for (int i = 0; i < GPU_MAX_BUFFERS; i++) {
        cl_mem buffer = i < dispatch->buffer_count ? dispatch->buffers[i] : NULL;
        TRY(OPENCL_CALL(SetKernelArg, kernel, (cl_uint)i, sizeof(cl_mem), &buffer));
    }
    TRY(OPENCL_CALL(SetKernelArg, kernel, GPU_MAX_BUFFERS, dispatch->argument_bytes,
                    dispatch->arguments));

    size_t local = dispatch->group_size;
    size_t global = local * dispatch->group_count;
    return OPENCL_QUEUE(context, dispatch->cost, EnqueueNDRangeKernel, kernel, 1, NULL, &global,
                        &local);
}
