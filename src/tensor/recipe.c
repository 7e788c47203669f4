#include "tensor/recipe.h"

#include "base/error.h"
#include "base/view.h"
#include <stdlib.h>

static bool is_plain_cast(const keel_launch *launch) {
    return launch->with.map.step_count == 1 && launch->with.map.steps[0].opcode == KEEL_OP_CAST &&
           launch->input_count == 1 && launch->inputs[0].buffer &&
           view_is_contiguous(&launch->output) && view_is_contiguous(&launch->inputs[0]);
}

keel_status recipe_run(keel_device *device, recipe *self) {
    keel_launch *launch = &self->launch;
    if (view_length(&launch->output) == 0) return KEEL_OK;
    for (int i = 0; i < launch->with.map.step_count; i++) {
        uint8_t *args = launch->with.map.steps[i].args;
        for (size_t j = 0; j < sizeof launch->with.map.steps[i].args; j++) {
            if (args[j] >= RECIPE_FIRST_STEP) args[j] -= RECIPE_FIRST_STEP - launch->input_count;
        }
    }
    if (is_plain_cast(launch)) {
        return error_in(self->op, device_cast(device, view_range(&launch->output),
                                              view_range(&launch->inputs[0]),
                                              (keel_cast_mode)launch->with.map.steps[0].bits));
    }
    launch_merge(launch);
    return error_in(self->op, device_launch(device, launch));
}

static void recipe_retain(const recipe *self) {
    for (int i = 0; i < self->launch.input_count; i++) storage_retain(self->sources[i]);
}

void recipe_release(const recipe *self) {
    for (int i = 0; i < self->launch.input_count; i++) storage_release(self->sources[i]);
}

bool storage_defer(storage *self, const recipe *contents) {
    recipe *copy = malloc(sizeof *copy);
    if (!copy) return false;
    *copy = *contents;
    recipe_retain(copy);
    atomic_store_explicit(&self->pending, copy, memory_order_release);
    return true;
}

static keel_status compute_locked(storage *self) {
    recipe *pending = self->pending;
    if (!pending) return KEEL_OK;
    recipe attempt = *pending;
    TRY(recipe_run(self->device, &attempt));
    self->pending = NULL;
    recipe_release(pending);
    free(pending);
    return KEEL_OK;
}

keel_status storage_compute(storage *self) {
    if (!storage_is_pending(self)) return KEEL_OK;
    pthread_mutex_lock(&self->lock);
    keel_status status = compute_locked(self);
    pthread_mutex_unlock(&self->lock);
    return status;
}

bool storage_lend_recipe(storage *self, int inputs, int steps, recipe *copy) {
    if (!storage_is_pending(self)) return false;
    pthread_mutex_lock(&self->lock);
    recipe *pending = self->pending;
    bool lends = pending && !pending->was_lent && pending->launch.input_count <= inputs &&
                 pending->launch.with.map.step_count <= steps;
    if (lends) {
        pending->was_lent = true;
        *copy = *pending;
        recipe_retain(copy);
    }
    pthread_mutex_unlock(&self->lock);
    return lends;
}

bool storage_waits_on(storage *self, const storage *source) {
    if (!storage_is_pending(self)) return false;
    pthread_mutex_lock(&self->lock);
    const recipe *pending = self->pending;
    bool reads = false;
    for (int i = 0; pending && i < pending->launch.input_count; i++)
        reads |= pending->sources[i] == source;
    pthread_mutex_unlock(&self->lock);
    return reads;
}
