/* The back ends that the process knows, and the devices that they list. */
#ifndef KEEL_DEVICE_REGISTRY_H
#define KEEL_DEVICE_REGISTRY_H

#include <keel/backend.h>

enum { REGISTRY_MAX_DEVICES = 32 };

typedef struct registry_entry {
    const keel_backend *backend;
    struct registry_entry *next;

    /* Filled by registry_survey. A back end with no device has one info, which holds the problem.
     */
    int count;
    keel_device_info *infos;
    bool is_loaded; /* its driver, in this generation */
    unsigned fork_generation;
} registry_entry;

/* Takes the lock that the calls below need, and returns the first back end, which is the CPU. */
registry_entry *registry_lock(void);
bool registry_try_lock(void);
void registry_unlock(void);

/* Lists the entry's devices, once: that loads its drivers, so it waits until someone asks. */
keel_status registry_survey(registry_entry *entry);

/* With the lock held, before a driver is used: fails if it was loaded before a fork. */
keel_status registry_claim(registry_entry *entry);

/* Takes the lock itself. With `may_repeat`, a vtable that is already there is no failure. */
keel_status registry_add(const keel_backend *backend, bool may_repeat);

#endif
