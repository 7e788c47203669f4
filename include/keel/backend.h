/* The interface between Keel and a device. The CPU, Vulkan and OpenCL back ends register through it
 * as your own would.
 *
 * Keel checks every argument before it calls a slot, and never passes a size of zero. A slot that
 * fails returns keel_fail(status, ...). Calls on one context come one at a time, from any thread,
 * and take effect in that order; they may be queued.
 *
 * Slots run under Keel's locks. They may call keel_fail and the functions of dtypes, scalars and
 * shapes, but nothing that lists, opens or uses a device. */
#ifndef KEEL_BACKEND_H
#define KEEL_BACKEND_H

#include <keel/device.h>
#include <keel/launch.h>

#define KEEL_BACKEND_VERSION 1

/* Contiguous elements of a buffer. */
typedef struct keel_range {
    void *buffer; /* from alloc */
    keel_dtype dtype;
    size_t offset; /* in elements */
    size_t length; /* in elements */
} keel_range;

/* Append-only: a later version adds optional slots at the end. */
typedef struct keel_backend {
    uint32_t version; /* KEEL_BACKEND_VERSION */
    const char *name; /* for device specs: up to 31 lower-case letters, digits and underscores */

    /* A buffer is a host address, every call is finished when it returns, and slots may be called
     * from several threads at once. Keel then reads and writes buffers directly. */
    bool host_memory;

    bool traces_itself; /* false, but in the built-in GPU back ends */

    /* ---- Required ---- */

    /* Describes up to `capacity` devices in zeroed entries, all but their ids, and sets `count`.
     * With no device, it fails and says why. Keel calls it once, before any open, and
     * keeps the entries. */
    keel_status (*list)(keel_device_info *infos, int capacity, int *count);
    keel_status (*open)(int index, const keel_device_options *options, void **context);
    /* Every buffer has been freed, but work may still be queued. */
    void (*close)(void *context);

    /* `size` bytes with any content, aligned for every dtype; `buffer` is any handle but NULL. On
     * KEEL_ERROR_MEMORY from this or any other slot, Keel frees its cache and, but for a download
     * or a sync, calls again. */
    keel_status (*alloc)(void *context, size_t size, void **buffer);
    /* `size` is the one given to alloc. Queued work may still use the buffer. */
    void (*free)(void *context, void *buffer, size_t size);

    /* Both are done with the host's memory when they return. */
    keel_status (*upload)(void *context, keel_range to, const void *from);
    keel_status (*download)(void *context, void *to, keel_range from);

    /* Each element as keel_scalar_cast gives it. The lengths are equal, the buffers differ, and the
     * dtypes may be the same. */
    keel_status (*cast)(void *context, keel_range to, keel_range from, keel_cast_mode mode);
    /* `value` has the range's dtype. */
    keel_status (*fill)(void *context, keel_range to, keel_scalar value);

    /* Waits for all queued work. */
    keel_status (*sync)(void *context);

    /* ---- Optional ---- */

    /* Runs a primitive. KEEL_ERROR_UNSUPPORTED declines it, and Keel then stages it through the
     * CPU, as it does every primitive when this slot is NULL. */
    keel_status (*launch)(void *context, const keel_launch *launch);

    /* Starts queued work, and tells without waiting whether sync would return at once. When the
     * slot is NULL, Keel takes it that it would. */
    bool (*idle)(void *context);

    /* Sets `waits` and `compiles`, and `launches` if a primitive may take several kernels. */
    void (*report)(void *context, keel_device_stats *stats);
} keel_backend;

/* Adds a back end for the life of the process; `backend` must last as long. It fails on a wrong
 * version, a missing slot or a name that is taken. Thread-safe. */
KEEL_API keel_status keel_backend_register(const keel_backend *backend);

/* A plug-in is a shared library that defines this function, which returns its vtable. */
KEEL_API const keel_backend *keel_plugin(void);

/* Opens the plug-in at `path` and registers its back end, for the life of the process. Returns the
 * vtable, which the plug-in owns, or NULL; loading one twice returns it again. The plug-in's code
 * runs with all the rights of the program. Thread-safe. */
KEEL_API const keel_backend *keel_backend_load(const char *path);

#endif
