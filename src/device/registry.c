#include "device/registry.h"

#include "base/error.h"
#include "base/fork.h"
#include "device/builtin.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static registry_entry *first;

static keel_status check_backend(const keel_backend *backend) {
    if (!backend) return FAIL(KEEL_ERROR_ARGUMENT, "the back end is NULL");
    if (backend->version != KEEL_BACKEND_VERSION) {
        return FAIL(KEEL_ERROR_UNSUPPORTED,
                    "the vtable has version %u, and this library takes version %d; rebuild it",
                    (unsigned)backend->version, KEEL_BACKEND_VERSION);
    }
    const char *name = backend->name ? backend->name : "";
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (length == 0 || length > 31 || name[length]) {
        return FAIL(KEEL_ERROR_ARGUMENT,
                    "the name \"%s\" is not 1 to 31 lower-case letters, digits and underscores",
                    name);
    }
#define REQUIRE(slot) \
    if (!backend->slot) return FAIL(KEEL_ERROR_ARGUMENT, "%s lacks the required slot " #slot, name)
    REQUIRE(list);
    REQUIRE(open);
    REQUIRE(close);
    REQUIRE(alloc);
    REQUIRE(free);
    REQUIRE(upload);
    REQUIRE(download);
    REQUIRE(cast);
    REQUIRE(fill);
    REQUIRE(sync);
#undef REQUIRE
    return KEEL_OK;
}

static keel_status add(registry_entry *entry, const keel_backend *backend) {
    TRY(check_backend(backend));
    bool taken = strcmp(backend->name, "auto") == 0 || strcmp(backend->name, "gpu") == 0;
    registry_entry **end = &first;
    for (; *end; end = &(*end)->next) taken |= strcmp((*end)->backend->name, backend->name) == 0;
    if (taken) return FAIL(KEEL_ERROR_ARGUMENT, "the name \"%s\" is taken", backend->name);
    entry->backend = backend;
    *end = entry;
    return KEEL_OK;
}

#if !KEEL_VULKAN || !KEEL_OPENCL
static keel_status list_nothing(keel_device_info *infos, int capacity, int *count) {
    (void)infos, (void)capacity, (void)count;
    return FAIL(KEEL_ERROR_DEVICE, "this build of Keel leaves it out");
}

/* A back end that is left out keeps its name, so that "vulkan,cpu" works with every build. It has
 * no device, so its other slots are never called. */
static const keel_backend *left_out(keel_backend *backend, const char *name) {
    *backend = cpu_backend;
    backend->name = name;
    backend->list = list_nothing;
    return backend;
}
#endif

static void add_builtin_backends(void) {
    static registry_entry entries[3];
    add(&entries[0], &cpu_backend);
#if KEEL_VULKAN
    add(&entries[1], &vulkan_backend);
#else
    static keel_backend no_vulkan;
    add(&entries[1], left_out(&no_vulkan, "vulkan"));
#endif
#if KEEL_OPENCL
    add(&entries[2], &opencl_backend);
#else
    static keel_backend no_opencl;
    add(&entries[2], left_out(&no_opencl, "opencl"));
#endif
}

registry_entry *registry_lock(void) {
    pthread_mutex_lock(&lock);
    if (!first) add_builtin_backends();
    return first;
}

bool registry_try_lock(void) { return pthread_mutex_trylock(&lock) == 0; }

void registry_unlock(void) { pthread_mutex_unlock(&lock); }

keel_status registry_add(const keel_backend *backend, bool may_repeat) {
    registry_entry *entry = calloc(1, sizeof *entry);
    if (!entry) return FAIL_HOST_MEMORY();
    const registry_entry *same = registry_lock();
    while (same && same->backend != backend) same = same->next;
    keel_status status = same && may_repeat ? KEEL_OK : add(entry, backend);
    registry_unlock();
    if (!entry->backend) free(entry);
    return status;
}

keel_status keel_backend_register(const keel_backend *backend) {
    return error_in("backend_register", registry_add(backend, false));
}

static void set_problem(registry_entry *entry, const char *problem) {
    keel_device_info *info = &entry->infos[0];
    *info = (keel_device_info){.type = KEEL_DEVICE_SOFTWARE};
    (void)snprintf(info->id, sizeof info->id, "%s", entry->backend->name);
    (void)snprintf(info->problem, sizeof info->problem, "%s", problem);
    entry->count = 1;
}

static keel_status list_devices(registry_entry *entry) {
    const keel_backend *backend = entry->backend;
    keel_device_info *infos = calloc(REGISTRY_MAX_DEVICES, sizeof *infos);
    if (!infos) return FAIL_HOST_MEMORY();
    int count = 0;
    keel_status status = registry_claim(entry);
    if (status == KEEL_OK) status = backend->list(infos, REGISTRY_MAX_DEVICES, &count);
    if (status == KEEL_ERROR_MEMORY) { /* it may pass, so the next survey asks again */
        free(infos);
        return status;
    }

    entry->infos = infos;
    entry->count = count < REGISTRY_MAX_DEVICES ? count : REGISTRY_MAX_DEVICES;
    for (int i = 0; i < entry->count; i++) {
        const char *format = backend == &cpu_backend ? "%s" : "%s:%d";
        (void)snprintf(infos[i].id, sizeof infos[i].id, format, backend->name, i);
    }
    if (status != KEEL_OK) {
        set_problem(entry, keel_last_error());
    } else if (count <= 0) {
        set_problem(entry, "it has no device");
    }
    return KEEL_OK;
}

keel_status registry_claim(registry_entry *entry) {
    if (entry->backend->host_memory) return KEEL_OK;
    if (!entry->is_loaded) entry->fork_generation = fork_generation();
    entry->is_loaded = true;
    if (entry->fork_generation == fork_generation()) return KEEL_OK;
    return FAIL(KEEL_ERROR_DEVICE,
                "its driver was loaded before a fork; only the parent can use it");
}

keel_status registry_survey(registry_entry *entry) {
    if (!entry->infos) return list_devices(entry);
    if (registry_claim(entry) != KEEL_OK) set_problem(entry, keel_last_error());
    return KEEL_OK;
}

size_t keel_device_list(keel_device_info *infos, size_t capacity) {
    size_t total = 0;
    for (registry_entry *entry = registry_lock(); entry; entry = entry->next) {
        if (registry_survey(entry) != KEEL_OK) continue;
        for (int i = 0; i < entry->count; i++, total++) {
            if (infos && total < capacity) infos[total] = entry->infos[i];
        }
    }
    registry_unlock();
    return total;
}

const char *keel_device_type_name(keel_device_type type) {
    switch (type) {
    case KEEL_DEVICE_DISCRETE: return "discrete";
    case KEEL_DEVICE_INTEGRATED: return "integrated";
    case KEEL_DEVICE_CPU: return "cpu";
    case KEEL_DEVICE_SOFTWARE: return "software";
    }
    return "invalid";
}
