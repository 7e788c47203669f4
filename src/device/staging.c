#include "device/staging.h"

#include "base/dtype.h"
#include "base/error.h"
#include "base/view.h"
#include "device/builtin.h"
#include "device/device.h"
#include <stdlib.h>

/* All that the launch may read of an input. Indices reach past the view of what they index. */
static keel_range input_range(const keel_launch *launch, int input) {
    keel_range range = view_range(&launch->inputs[input]);
    if (launch->primitive == KEEL_PRIMITIVE_GATHER && input == 0) {
        int64_t reach = (launch->with.gather.limit - 1) * launch->with.gather.stride;
        if (reach < 0) range.offset -= (size_t)-reach;
        range.length += (size_t)llabs(reach);
    }
    return range;
}

/* Points `view` at a new host buffer that stands for `range`. */
static keel_status move_to_host(keel_view *view, keel_range range, void **buffer) {
    *buffer = malloc(range_bytes(range));
    if (!*buffer) return FAIL_HOST_MEMORY();
    view->buffer = *buffer;
    view->offset -= (int64_t)range.offset;
    return KEEL_OK;
}

static keel_status stage(keel_device *device, const keel_launch *launch, void **buffers) {
    keel_launch staged = *launch;
    for (int i = 0; i < launch->input_count; i++) {
        if (!launch->inputs[i].buffer) continue;
        keel_range range = input_range(launch, i);
        TRY(move_to_host(&staged.inputs[i], range, &buffers[i + 1]));
        TRY(device_download(device, buffers[i + 1], range));
    }
    keel_range output = view_range(&launch->output);
    TRY(move_to_host(&staged.output, output, &buffers[0]));
    bool has_gaps = output.length != (size_t)view_length(&launch->output);
    if (has_gaps || launch->primitive == KEEL_PRIMITIVE_SCATTER) {
        TRY(device_download(device, buffers[0], output));
    }

    TRY(cpu_backend.launch(device->cpu_context, &staged));
    return device_upload(device, output, buffers[0]);
}

keel_status stage_through_cpu(keel_device *device, const keel_launch *launch) {
    void *buffers[1 + KEEL_MAX_INPUTS] = {0};
    keel_status status = stage(device, launch, buffers);
    for (int i = 0; i <= KEEL_MAX_INPUTS; i++) free(buffers[i]);
    return status;
}
