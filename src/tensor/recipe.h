/* An elementwise result may stay pending: its storage keeps the recipe, so that a later map can do
 * that work as part of its own. It is computed once, when anything else needs its elements, and
 * never if nothing does. Everything here is thread-safe. */
#ifndef KEEL_TENSOR_RECIPE_H
#define KEEL_TENSOR_RECIPE_H

#include "tensor/storage.h"

/* Inputs can be added to a recipe after steps, so the steps' values are numbered from here. */
enum { RECIPE_FIRST_STEP = KEEL_MAX_INPUTS };

struct recipe {
    const char *op;
    keel_launch launch;                /* a map, whose axes are not yet merged */
    storage *sources[KEEL_MAX_INPUTS]; /* of its inputs; NULL for positions */
    bool was_lent;
};

/* Launches a recipe whose sources are not pending, and spends it. A plain cast goes to the cast
 * slot. */
keel_status recipe_run(keel_device *device, recipe *self);

/* Drops a reference to each source. */
void recipe_release(const recipe *self);

/* Leaves new storage pending, with a copy of the recipe; false if there is no memory for that. */
bool storage_defer(storage *self, const recipe *contents);

static inline bool storage_is_pending(const storage *self) {
    return self && atomic_load_explicit(&self->pending, memory_order_acquire);
}

/* Computes the storage if it is pending. After a failure it still is. Takes NULL. */
keel_status storage_compute(storage *self);

/* Copies and retains the recipe, if it has at most that many inputs and steps. It lends one only
 * once, so no work is done more than twice. */
bool storage_lend_recipe(storage *self, int inputs, int steps, recipe *copy);

/* Whether it is pending, and its recipe reads `source`. */
bool storage_waits_on(storage *self, const storage *source);

#endif
