/* The cache of freed buffers that sits above a back end's alloc. Its device's lock guards it. */
#ifndef KEEL_DEVICE_POOL_H
#define KEEL_DEVICE_POOL_H

#include <keel/backend.h>

typedef struct pool_block {
    void *buffer;
    size_t size;
    int size_class;
    struct pool_block *next; /* while cached */
} pool_block;

/* Sixteen sizes to each doubling, from 256 bytes up to 2^62: a block wastes at most a sixteenth. */
enum { POOL_STEPS = 16, POOL_CLASSES = POOL_STEPS * (62 - 8) + 1 };

typedef struct pool {
    const keel_backend *backend;
    void *context;
    bool exact;   /* each buffer has just the size asked for, and none is kept */
    size_t limit; /* 0 for none */
    size_t in_use, cached, peak;
    uint64_t allocations;
    pool_block *classes[POOL_CLASSES];
} pool;

/* A block of at least `size` bytes. The cache is given back before memory is reported as short. */
keel_status pool_take(pool *self, size_t size, pool_block **block);

void pool_give(pool *self, pool_block *block);

/* Frees cached blocks until at most `keep` bytes are left. Returns whether it freed any. */
bool pool_trim(pool *self, size_t keep);

#endif
