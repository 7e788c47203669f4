#include "device/pool.h"

#include "base/error.h"
#include <stdlib.h>

enum { SMALLEST_BITS = 8, STEP_BITS = 4 };

/* How much may stay cached when a request misses: this, or the most that was ever in use. */
static const size_t CACHE_FLOOR = (size_t)32 << 20;

static size_t class_size(int size_class) {
    size_t steps = POOL_STEPS + (size_t)(size_class % POOL_STEPS);
    return steps << (size_class / POOL_STEPS + SMALLEST_BITS - STEP_BITS);
}

/* The smallest class that holds `size`. */
static int class_of(size_t size) {
    if (size <= class_size(0)) return 0;
    int highest = 63 - __builtin_clzll(size - 1);
    int steps = (int)((size - 1) >> (highest - STEP_BITS));
    return (highest - SMALLEST_BITS) * POOL_STEPS + steps - POOL_STEPS + 1;
}

static pool_block *pop(pool *self, int size_class) {
    pool_block *block = self->classes[size_class];
    if (!block) return NULL;
    self->classes[size_class] = block->next;
    self->cached -= block->size;
    return block;
}

bool pool_trim(pool *self, size_t keep) {
    size_t before = self->cached;
    for (int size_class = POOL_CLASSES - 1; size_class >= 0 && self->cached > keep;) {
        pool_block *block = pop(self, size_class);
        if (!block) {
            size_class--;
            continue;
        }
        self->backend->free(self->context, block->buffer, block->size);
        free(block);
    }
    return self->cached < before;
}

static keel_status allocate(pool *self, int size_class, size_t size, pool_block **result) {
    if (self->limit) {
        if (size > self->limit - self->in_use) {
            pool_trim(self, 0);
            return FAIL(KEEL_ERROR_MEMORY, "the memory limit is %zu bytes", self->limit);
        }
        pool_trim(self, self->limit - self->in_use - size);
    }
    pool_trim(self, self->peak > CACHE_FLOOR ? self->peak : CACHE_FLOOR);

    pool_block *block = malloc(sizeof *block);
    if (!block) return FAIL_HOST_MEMORY();
    *block = (pool_block){.size = size, .size_class = size_class};
    keel_status status = self->backend->alloc(self->context, size, &block->buffer);
    if (status == KEEL_ERROR_MEMORY && pool_trim(self, 0)) {
        status = self->backend->alloc(self->context, size, &block->buffer);
    }
    if (status != KEEL_OK) {
        free(block);
        return status;
    }
    self->allocations++;
    *result = block;
    return KEEL_OK;
}

keel_status pool_take(pool *self, size_t size, pool_block **block) {
    if (size > class_size(POOL_CLASSES - 1))
        return FAIL(KEEL_ERROR_MEMORY, "no device has so much");
    int size_class = class_of(size);
    *block = pop(self, size_class);
    size = self->exact && size > 0 ? size : class_size(size_class);
    if (!*block) TRY(allocate(self, size_class, size, block));
    self->in_use += (*block)->size;
    if (self->in_use > self->peak) self->peak = self->in_use;
    return KEEL_OK;
}

void pool_give(pool *self, pool_block *block) {
    block->next = self->classes[block->size_class];
    self->classes[block->size_class] = block;
    self->in_use -= block->size;
    self->cached += block->size;
    if (self->exact) pool_trim(self, 0);
}
