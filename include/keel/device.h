/* Finding, opening and watching devices. Everything here is thread-safe. */
#ifndef KEEL_DEVICE_H
#define KEEL_DEVICE_H

#include <keel/error.h>

typedef struct keel_device keel_device;

/* In the order that "auto" prefers them. It never picks a software driver. */
typedef enum keel_device_type {
    KEEL_DEVICE_DISCRETE,
    KEEL_DEVICE_INTEGRATED,
    KEEL_DEVICE_CPU,
    KEEL_DEVICE_SOFTWARE /* a GPU interface that runs on the processor, such as lavapipe or PoCL */
} keel_device_type;

typedef struct keel_device_info {
    char id[48]; /* "cpu", "vulkan:0"; the back end's name alone when it has no device */
    char name[256];
    keel_device_type type;
    uint64_t memory;    /* bytes */
    char features[128]; /* words with a space between them, such as "f64 avx512" */
    char problem[256];  /* why it cannot be used; empty when it can */
} keel_device_info;

/* The zero value of each field is its default. */
typedef struct keel_device_options {
    size_t memory_limit; /* bytes for tensors, cached ones included; by default, none */
    int threads;         /* for work on the CPU; by default, the cores that the process may use */
    bool strict; /* an op that the device declines is an error, and does not run on the CPU */
} keel_device_options;

typedef struct keel_device_stats {
    size_t bytes_in_use;
    size_t bytes_cached; /* kept for reuse; given back before memory is reported as short */
    size_t peak_bytes_in_use;
    uint64_t allocations; /* those that the cache could not serve */
    uint64_t launches;    /* primitives, casts and fills; on a GPU, the kernels that they took */
    uint64_t waits;       /* times that the host waited for the device */
    uint64_t compiles;
    uint64_t copies_on_write;
    uint64_t fallbacks; /* launches that the device declined and the CPU ran */
} keel_device_stats;

/* Opens the first device that `spec` names and that can be had:
 *
 *   NULL or ""            $KEEL_DEVICE, else "auto"
 *   auto                  a discrete GPU, else an integrated one, else the CPU
 *   gpu                   the same, without the CPU
 *   cpu, vulkan, opencl   that back end's best device, a software driver too
 *   vulkan:1              by index
 *   vulkan:nvidia         by part of its name, in any letter case; "gpu:nvidia" tries each back end
 *   vulkan,opencl,cpu     a list, in order of preference
 *
 * Returns a reference that the caller owns, or NULL with a message that says why each candidate
 * failed. A device that is already open is returned again. */
KEEL_API keel_device *keel_device_open(const char *spec);

/* The same, with options (NULL for the defaults). An option that is set must agree with a device
 * that is already open. */
KEEL_API keel_device *keel_device_open_with(const char *spec, const keel_device_options *options);

/* Add and drop a reference; both take NULL. A device stays open as long as it has tensors. */
KEEL_API keel_device *keel_device_retain(keel_device *device);
KEEL_API void keel_device_release(keel_device *device);

/* Valid as long as the device. For NULL: "none", "none" and NULL. */
KEEL_API const char *keel_device_id(const keel_device *device);
KEEL_API const char *keel_device_name(const keel_device *device);
KEEL_API const keel_device_info *keel_device_get_info(const keel_device *device);

/* Memory use now, and counts since the device was opened. */
KEEL_API keel_device_stats keel_device_get_stats(keel_device *device);

/* Waits for all the work that was queued on the device. */
KEEL_API keel_status keel_device_sync(keel_device *device);

/* Gives the device's cached memory back to its driver. */
KEEL_API void keel_device_trim(keel_device *device);

/* Describes every device, and each back end that has none, without opening any. Writes at most
 * `capacity` entries, and returns how many there are. */
KEEL_API size_t keel_device_list(keel_device_info *infos, size_t capacity);

/* Describes the device that keel_device_open(spec) would try first. */
KEEL_API keel_status keel_device_find(const char *spec, keel_device_info *info);

/* "discrete", "integrated", "cpu" or "software", in static storage. */
KEEL_API const char *keel_device_type_name(keel_device_type type);

#endif
