/* A counted block of a device's memory, which keeps that device open. */
#ifndef KEEL_TENSOR_STORAGE_H
#define KEEL_TENSOR_STORAGE_H

#include "device/device.h"

typedef struct recipe recipe;

typedef struct storage {
    atomic_size_t references;
    /* For memory that is not the device's own, such as a mapped file's: called at the end. */
    void (*give_back)(void *lender);
    void *lender;
    bool is_read_only;
    /* Another library may change it between calls, so no op may put off reading it. */
    atomic_bool is_shared;
    keel_device *device;
    pool_block *block; /* NULL for no bytes */

    /* When positive, every element is an integer from 0 up to below this, so that it can serve as
     * an index with no wait for the device. */
    int64_t index_limit;

    recipe *_Atomic pending; /* see recipe.h */
    pthread_mutex_t lock;    /* guards that recipe */
} storage;

static inline int64_t storage_index_limit(const storage *self) {
    return self->is_shared ? 0 : self->index_limit;
}

/* `size` bytes with any content, and one reference. */
keel_status storage_create(keel_device *device, size_t size, storage **result);

/* Both take NULL. */
storage *storage_retain(storage *self);
void storage_release(storage *self);

#endif
