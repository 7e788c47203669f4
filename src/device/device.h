/* An open device: the only caller of a back end's slots. It adds the lock, the pool, the counts,
 * the fallback to the CPU, and the memory of having been lost. Every call is thread-safe, and does
 * nothing with an empty range. */
#ifndef KEEL_DEVICE_DEVICE_H
#define KEEL_DEVICE_DEVICE_H

#include "device/pool.h"
#include <pthread.h>
#include <stdatomic.h>

struct keel_device {
    const keel_backend *backend;
    void *context;
    keel_device_info info;
    keel_device_options options;
    bool is_adopted; /* it works on handles of the program's own */
    unsigned fork_generation;
    int track; /* in the trace, unless there is none or the back end keeps its own */

    atomic_size_t references;
    keel_device *next; /* among the open devices */

    pthread_mutex_t lock; /* guards the pool and, without host_memory, every call on the context */
    pool pool;
    void *cpu_context; /* for fallbacks; opened by the first */

    atomic_bool lost;
    char loss[256]; /* the driver's message, set before `lost` */

    atomic_uint_least64_t launches, copies_on_write, fallbacks;
};

/* A device with one reference, on a context of `backend`, which it closes even if it fails. */
keel_status device_create(const keel_backend *backend, void *context, const keel_device_info *info,
                          const keel_device_options *options, keel_device **device);
void device_destroy(keel_device *device);

/* Opens a context on a program's own handles, and describes its device in all but the id. */
typedef keel_status device_adopter(const void *handles, keel_device_info *info, void **context);

/* Returns a new device, as keel_device_open_with does. */
keel_device *device_adopt(const keel_backend *backend, device_adopter *adopt, const void *handles,
                          const keel_device_options *options);

/* Calls a function of the back end as if it were a slot. */
keel_status device_call(keel_device *device, keel_status (*function)(void *context));

/* Fails if the device is lost, or belongs to the process that this one was forked from. */
keel_status device_check(const keel_device *device);

keel_status device_allocate(keel_device *device, size_t size, pool_block **block);
void device_free(keel_device *device, pool_block *block);

keel_status device_upload(keel_device *device, keel_range to, const void *from);
keel_status device_download(keel_device *device, void *to, keel_range from);
keel_status device_cast(keel_device *device, keel_range to, keel_range from, keel_cast_mode mode);
keel_status device_fill(keel_device *device, keel_range to, keel_scalar value);
keel_status device_launch(keel_device *device, const keel_launch *launch);

/* Has this thread wait for the software devices when it ends, or ends the process. Such a driver
 * compiles queued kernels on its own threads, which crash if exit destroys its compiler first. */
void devices_finish_at_exit(void);

/* Whether keel_device_sync would return at once. */
bool device_is_idle(keel_device *device);

#endif
