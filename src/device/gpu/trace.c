/* Keeps each queued command's label until the driver knows how long it took. */
#include "device/gpu/device.h"

#include <math.h>

void gpu_trace_transfer(gpu_device *gpu, const char *name, keel_range range) {
    if (gpu->trace) gpu->trace->next = trace_label_of_range(name, range);
}

void gpu_trace_queued(gpu_device *gpu, int64_t command) {
    gpu_trace *trace = gpu->trace;
    if (!trace) return;
    if (trace->first_queued == 0) trace->first_queued = trace_clock();
    trace->labels[command % GPU_TRACED_COMMANDS] = trace->next;
}

/* The device's clock has an origin of its own, so its first command is shown where it was queued.
 */
void gpu_trace_finished(gpu_device *gpu, int64_t command, double device_start, double seconds) {
    gpu_trace *trace = gpu->trace;
    if (!trace) return;
    if (isnan(trace->origin)) trace->origin = trace->first_queued - device_start;
    trace_event(trace->track, &trace->labels[command % GPU_TRACED_COMMANDS],
                trace->origin + device_start, seconds);
}
