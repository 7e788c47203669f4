/* The devices that are open: one for each id, for as long as anything refers to it. */
#include "base/error.h"
#include "device/device.h"
#include "device/select.h"
#include <stdio.h>
#include <string.h>

enum { MAX_THREADS = 1024 };

static keel_device *open_devices; /* under the registry's lock */

/* A child may go on with the CPU, so no other thread may hold its lock at the moment of a fork. */
static void before_fork(void) {
    registry_lock();
    for (keel_device *device = open_devices; device; device = device->next) {
        if (device->backend->host_memory) pthread_mutex_lock(&device->lock);
    }
}

static void after_fork(void) {
    for (keel_device *device = open_devices; device; device = device->next) {
        if (device->backend->host_memory) pthread_mutex_unlock(&device->lock);
    }
    registry_unlock();
}

static void watch_forks(void) { pthread_atfork(before_fork, after_fork, after_fork); }

/* It takes no lock that is held: the driver itself may be what has called exit. */
static void finish_software_devices(void *unused) {
    (void)unused;
    if (!registry_try_lock()) return;
    for (keel_device *device = open_devices; device; device = device->next) {
        /* The queue of an adopted device may be in another thread's hands. */
        if (device->info.type != KEEL_DEVICE_SOFTWARE || device->is_adopted ||
            device_check(device) != KEEL_OK)
            continue;
        if (pthread_mutex_trylock(&device->lock) != 0) continue;
        (void)device->backend->sync(device->context);
        pthread_mutex_unlock(&device->lock);
    }
    registry_unlock();
}

/* glibc's hook for thread-local destructors, which run before all else that exit runs. A handler
 * from atexit would follow the destructors of whatever the driver sets up later. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library)
    __attribute__((weak));

void devices_finish_at_exit(void) {
    static _Thread_local bool arranged;
    if (arranged || !__cxa_thread_atexit_impl) return;
    arranged = __cxa_thread_atexit_impl(finish_software_devices, NULL, &open_devices) == 0;
}

/* The option that is set in `wanted` and that the open device does not have, or NULL. */
static const char *conflict(const keel_device_options *wanted, const keel_device_options *actual) {
    if (wanted->threads && wanted->threads != actual->threads) return "threads";
    if (wanted->memory_limit && wanted->memory_limit != actual->memory_limit) return "memory_limit";
    return wanted->strict && !actual->strict ? "strict" : NULL;
}

typedef struct request {
    keel_device_options options;
    keel_device *device;
} request;

static keel_status add_device(request *self, const keel_backend *backend, void *context,
                              const keel_device_info *info) {
    TRY(device_create(backend, context, info, &self->options, &self->device));
    self->device->next = open_devices;
    open_devices = self->device;
    return KEEL_OK;
}

static keel_status open_candidate(void *user, const registry_entry *entry, int index) {
    request *self = user;
    const keel_device_info *info = &entry->infos[index];
    for (keel_device *device = open_devices; device; device = device->next) {
        /* A lost device stays until its handles are released, but a new one can replace it. */
        if (strcmp(device->info.id, info->id) != 0 || atomic_load(&device->lost)) continue;
        const char *option = conflict(&self->options, &device->options);
        if (option) {
            return FAIL(KEEL_ERROR_ARGUMENT,
                        "%s is already open with another value of the option %s; release it first",
                        info->id, option);
        }
        self->device = keel_device_retain(device);
        return KEEL_OK;
    }
    void *context = NULL;
    TRY(entry->backend->open(index, &self->options, &context));
    return add_device(self, entry->backend, context, info);
}

static keel_status begin_request(const keel_device_options *options, request *self) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    *self = (request){.options = options ? *options : (keel_device_options){0}};
    if (self->options.threads >= 0 && self->options.threads <= MAX_THREADS) return KEEL_OK;
    return FAIL(KEEL_ERROR_ARGUMENT, "device_open: %d threads is outside 0 to %d",
                self->options.threads, MAX_THREADS);
}

keel_device *keel_device_open_with(const char *spec, const keel_device_options *options) {
    request self;
    if (begin_request(options, &self) != KEEL_OK) return NULL;
    return select_device(spec, open_candidate, &self) == KEEL_OK ? self.device : NULL;
}

keel_device *device_adopt(const keel_backend *backend, device_adopter *adopt, const void *handles,
                          const keel_device_options *options) {
    static unsigned adopted; /* under the registry's lock */
    request self;
    if (begin_request(options, &self) != KEEL_OK) return NULL;
    keel_device_info info = {0};
    void *context = NULL;
    registry_entry *entry = registry_lock();
    while (entry->backend != backend) entry = entry->next;
    snprintf(info.id, sizeof info.id, "%s:own%u", backend->name, adopted++);
    keel_status status = registry_claim(entry);
    if (status == KEEL_OK) status = adopt(handles, &info, &context);
    if (status == KEEL_OK) status = add_device(&self, backend, context, &info);
    if (status == KEEL_OK) self.device->is_adopted = true;
    registry_unlock();
    return error_in(info.id, status) == KEEL_OK ? self.device : NULL;
}

keel_device *keel_device_open(const char *spec) { return keel_device_open_with(spec, NULL); }

keel_device *keel_device_retain(keel_device *device) {
    if (device) atomic_fetch_add_explicit(&device->references, 1, memory_order_relaxed);
    return device;
}

void keel_device_release(keel_device *device) {
    if (!device) return;
    size_t count = atomic_load(&device->references);
    while (count > 1) {
        if (atomic_compare_exchange_weak(&device->references, &count, count - 1)) return;
    }
    /* The last reference goes under the lock, so that no open can find a dying device. */
    registry_lock();
    if (atomic_fetch_sub(&device->references, 1) == 1) {
        keel_device **link = &open_devices;
        while (*link != device) link = &(*link)->next;
        *link = device->next;
        device_destroy(device);
    }
    registry_unlock();
}
