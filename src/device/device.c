#include "device/device.h"

#include "base/error.h"
#include "base/fork.h"
#include "base/trace.h"
#include "device/builtin.h"
#include "device/staging.h"
#include <stdio.h>
#include <stdlib.h>

keel_status device_create(const keel_backend *backend, void *context, const keel_device_info *info,
                          const keel_device_options *options, keel_device **device) {
    keel_device *self = calloc(1, sizeof *self);
    keel_status status = self ? KEEL_OK : FAIL_HOST_MEMORY();
    if (self && !backend->traces_itself) status = trace_open_track(info, &self->track);
    if (status != KEEL_OK) {
        backend->close(context);
        free(self);
        return status;
    }
    self->context = context;
    self->backend = backend;
    self->info = *info;
    self->options = *options;
    self->fork_generation = fork_generation();
    self->pool.backend = backend;
    self->pool.context = self->context;
    const char *exact = getenv("KEEL_EXACT_BUFFERS");
    self->pool.exact = exact && *exact == '1';
    self->pool.limit = options->memory_limit;
    atomic_init(&self->references, 1);
    pthread_mutex_init(&self->lock, NULL);
    *device = self;
    return KEEL_OK;
}

/* A forked child must not touch its parent's driver, nor a lock that may have been held. */
static bool is_inherited(const keel_device *device) {
    return !device->backend->host_memory && device->fork_generation != fork_generation();
}

void device_destroy(keel_device *device) {
    if (is_inherited(device)) return;
    pool_trim(&device->pool, 0);
    device->backend->close(device->context);
    if (device->cpu_context) cpu_backend.close(device->cpu_context);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

keel_status device_check(const keel_device *device) {
    if (is_inherited(device)) {
        return FAIL(KEEL_ERROR_DEVICE_LOST,
                    "%s was opened before a fork; only the parent can use it", device->info.id);
    }
    if (atomic_load(&device->lost)) {
        return FAIL(KEEL_ERROR_DEVICE_LOST, "%s is lost: %s", device->info.id, device->loss);
    }
    return KEEL_OK;
}

/* With the lock held: remembers a loss, and names the device in a failure's message. */
static keel_status note(keel_device *device, keel_status status) {
    if (status != KEEL_ERROR_DEVICE_LOST) return error_in(device->info.id, status);
    if (!atomic_load(&device->lost)) {
        (void)snprintf(device->loss, sizeof device->loss, "%s", keel_last_error());
        atomic_store(&device->lost, true);
    }
    return device_check(device);
}

keel_status device_allocate(keel_device *device, size_t size, pool_block **block) {
    TRY(device_check(device));
    pthread_mutex_lock(&device->lock);
    keel_status status = pool_take(&device->pool, size, block);
    if (status == KEEL_ERROR_MEMORY) {
        keel_fail(status, "out of memory: %zu bytes asked for, %zu in use (%s)", size,
                  device->pool.in_use, keel_last_error());
    }
    status = note(device, status);
    pthread_mutex_unlock(&device->lock);
    return status;
}

void device_free(keel_device *device, pool_block *block) {
    if (is_inherited(device)) return;
    pthread_mutex_lock(&device->lock);
    pool_give(&device->pool, block);
    pthread_mutex_unlock(&device->lock);
}

/* One call of a slot, written `while (attempt(&call)) call.status = slot(...);`. */
typedef struct slot_call {
    keel_device *device;
    bool may_retry; /* not a read: the shortage may be that of queued work, whose result is gone */
    bool started;
    double start; /* if the device has a track */
    keel_status status;
} slot_call;

/* Takes the lock and says yes; says yes again if memory was short and the cache had some. */
static bool attempt(slot_call *call) {
    keel_device *device = call->device;
    bool locks = !device->backend->host_memory;
    if (!call->started) {
        call->started = true;
        if (device->track) call->start = trace_clock();
        if (device->info.type == KEEL_DEVICE_SOFTWARE) devices_finish_at_exit();
        call->status = device_check(device);
        if (call->status == KEEL_OK && locks) pthread_mutex_lock(&device->lock);
        return call->status == KEEL_OK;
    }
    if (call->status == KEEL_OK && !locks) return false;

    if (!locks) pthread_mutex_lock(&device->lock);
    bool again =
        call->status == KEEL_ERROR_MEMORY && pool_trim(&device->pool, 0) && call->may_retry;
    call->may_retry = false;
    if (!again) call->status = note(device, call->status);
    if (!again || !locks) pthread_mutex_unlock(&device->lock);
    return again;
}

static void trace_call(const slot_call *call, trace_label label) {
    trace_event(call->device->track, &label, call->start, trace_clock() - call->start);
}

static keel_status traced(const slot_call *call, const char *name, keel_range range) {
    if (call->device->track) trace_call(call, trace_label_of_range(name, range));
    return call->status;
}

keel_status device_upload(keel_device *device, keel_range to, const void *from) {
    if (to.length == 0) return KEEL_OK;
    slot_call call = {.device = device, .may_retry = true};
    while (attempt(&call)) call.status = device->backend->upload(device->context, to, from);
    return traced(&call, "upload", to);
}

keel_status device_download(keel_device *device, void *to, keel_range from) {
    if (from.length == 0) return KEEL_OK;
    slot_call call = {.device = device};
    while (attempt(&call)) call.status = device->backend->download(device->context, to, from);
    return traced(&call, "download", from);
}

keel_status device_cast(keel_device *device, keel_range to, keel_range from, keel_cast_mode mode) {
    if (to.length == 0) return KEEL_OK;
    device->launches++;
    slot_call call = {.device = device, .may_retry = true};
    while (attempt(&call)) call.status = device->backend->cast(device->context, to, from, mode);
    return traced(&call, "cast", to);
}

keel_status device_fill(keel_device *device, keel_range to, keel_scalar value) {
    if (to.length == 0) return KEEL_OK;
    device->launches++;
    slot_call call = {.device = device, .may_retry = true};
    while (attempt(&call)) call.status = device->backend->fill(device->context, to, value);
    return traced(&call, "fill", to);
}

/* Runs on the CPU what the device has just declined, for the reason in keel_last_error(). */
static keel_status fall_back(keel_device *device, const keel_launch *launch) {
    if (device->options.strict) {
        return FAIL(KEEL_ERROR_UNSUPPORTED, "%s; strict mode forbids the fallback to the CPU",
                    keel_last_error());
    }
    if (device->fallbacks++ == 0) {
        log_message("%s; this op, and any other that it declines, runs on the CPU",
                    keel_last_error());
    }
    keel_status status = KEEL_OK;
    pthread_mutex_lock(&device->lock);
    if (!device->cpu_context) status = cpu_backend.open(0, &device->options, &device->cpu_context);
    pthread_mutex_unlock(&device->lock);
    return status == KEEL_OK ? stage_through_cpu(device, launch) : status;
}

keel_status device_launch(keel_device *device, const keel_launch *launch) {
    const keel_backend *backend = device->backend;
    slot_call call = {.device = device, .may_retry = true};
    while (attempt(&call)) {
        call.status = backend->launch
                          ? backend->launch(device->context, launch)
                          : FAIL(KEEL_ERROR_UNSUPPORTED, "its back end has no launch slot");
    }
    if (call.status == KEEL_ERROR_UNSUPPORTED) return fall_back(device, launch);
    device->launches++;
    if (device->track) trace_call(&call, trace_label_of(launch));
    return call.status;
}

keel_status device_call(keel_device *device, keel_status (*function)(void *context)) {
    slot_call call = {.device = device};
    while (attempt(&call)) call.status = function(device->context);
    return call.status;
}

keel_status keel_device_sync(keel_device *device) {
    if (!device) return FAIL(KEEL_ERROR_ARGUMENT, "device_sync: the device is NULL");
    return device_call(device, device->backend->sync);
}

bool device_is_idle(keel_device *device) {
    if (!device->backend->idle || device_check(device) != KEEL_OK) return true;
    if (pthread_mutex_trylock(&device->lock) != 0) return false;
    bool idle = device->backend->idle(device->context);
    pthread_mutex_unlock(&device->lock);
    return idle;
}

void keel_device_trim(keel_device *device) {
    if (!device || is_inherited(device)) return;
    pthread_mutex_lock(&device->lock);
    pool_trim(&device->pool, 0);
    pthread_mutex_unlock(&device->lock);
}

keel_device_stats keel_device_get_stats(keel_device *device) {
    if (!device || is_inherited(device)) return (keel_device_stats){0};
    pthread_mutex_lock(&device->lock);
    keel_device_stats stats = {
        .bytes_in_use = device->pool.in_use,
        .bytes_cached = device->pool.cached,
        .peak_bytes_in_use = device->pool.peak,
        .allocations = device->pool.allocations,
        .launches = device->launches,
        .copies_on_write = device->copies_on_write,
        .fallbacks = device->fallbacks,
    };
    if (device->backend->report) device->backend->report(device->context, &stats);
    pthread_mutex_unlock(&device->lock);
    return stats;
}

const char *keel_device_id(const keel_device *device) { return device ? device->info.id : "none"; }

const char *keel_device_name(const keel_device *device) {
    return device ? device->info.name : "none";
}

const keel_device_info *keel_device_get_info(const keel_device *device) {
    return device ? &device->info : NULL;
}
