#include "ops/map.h"

#include "ops/fuse.h"

/* On the host, shorter results stay in the first cache, and fusing them costs more than it saves.
 */
enum { SHORTEST_PENDING_ON_HOST = 4096 };

/* Finds the operands' device, and the shape that they broadcast to. */
static keel_status meet(const char *op, operands all, keel_device **device, keel_shape *shape) {
    for (int i = 0; i < all.count; i++) {
        const keel_tensor *x = all.tensors[i];
        if (!x || !x->storage) TRY(check_present(op, x));
    }
    const keel_tensor *previous = NULL;
    for (int i = 0; i < all.count; i++) {
        const keel_tensor *x = all.tensors[i];
        if (!x || !x->storage) continue; /* a constant */
        if (previous) TRY(check_same_device(op, previous, x));
        if (!previous) {
            *shape = view_shape(&x->view);
        } else if (!view_has_shape(&x->view, shape) &&
                   !shape_broadcast(shape, view_shape(&x->view))) {
            return FAIL(KEEL_ERROR_SHAPE, "%s: shapes do not broadcast: %s%s and %s", op,
                        keel_dtype_name(keel_tensor_dtype(previous)), keel_shape_text(*shape).text,
                        tensor_text(x).text);
        }
        *device = x->storage->device;
        previous = x;
    }
    return KEEL_OK;
}

/* Clearing the whole launch would be a fifth of a small op's time. */
static void start_recipe(recipe *self, const char *op) {
    self->op = op;
    self->was_lent = false;
    self->launch.primitive = KEEL_PRIMITIVE_MAP;
    self->launch.input_count = 0;
    self->launch.inputs[0].dtype = KEEL_DTYPE_COUNT;
    self->launch.with.map.step_count = 0;
}

void map_begin(map *self, const char *op, operands all) {
    self->device = NULL;
    self->shape = (keel_shape){0};
    self->status = meet(op, all, &self->device, &self->shape);
    start_recipe(&self->recipe, op);
}

void map_over(map *self, const char *op, keel_device *device, keel_shape shape) {
    self->device = device;
    self->shape = shape;
    self->status = error_in(op, shape_check(shape));
    start_recipe(&self->recipe, op);
}

keel_dtype map_promote(map *self, operands some) {
    keel_dtype dtype = KEEL_DTYPE_COUNT;
    if (self->status == KEEL_OK) self->status = check_promotion(self->recipe.op, some, &dtype);
    return dtype;
}

static int append(map *self, keel_step step) {
    int *count = &self->recipe.launch.with.map.step_count;
    if (self->status == KEEL_OK && *count == KEEL_MAX_STEPS) {
        self->status =
            FAIL(KEEL_ERROR_UNSUPPORTED, "%s: too many steps for one map", self->recipe.op);
    }
    if (self->status != KEEL_OK) return 0;
    self->recipe.launch.with.map.steps[*count] = step;
    return RECIPE_FIRST_STEP + (*count)++;
}

int map_constant(map *self, keel_scalar value) {
    return append(
        self, (keel_step){.opcode = KEEL_OP_CONSTANT, .dtype = value.dtype, .bits = value.bits});
}

int map_step(map *self, keel_opcode opcode, keel_dtype dtype, int first, int second, int third) {
    return append(self,
                  (keel_step){opcode, dtype, {(uint8_t)first, (uint8_t)second, (uint8_t)third}, 0});
}

static keel_dtype dtype_of(const map *self, int value) {
    return value < RECIPE_FIRST_STEP
               ? self->recipe.launch.inputs[value].dtype
               : self->recipe.launch.with.map.steps[value - RECIPE_FIRST_STEP].dtype;
}

int map_cast(map *self, int value, keel_dtype dtype) {
    if (dtype_of(self, value) == dtype) return value;
    return map_step(self, KEEL_OP_CAST, dtype, value, 0, 0);
}

static int add_input(map *self, const keel_view *view, storage *source) {
    int input = self->recipe.launch.input_count++;
    self->recipe.sources[input] = source;
    self->recipe.launch.inputs[input] = *view;
    if (!view_has_shape(view, &self->shape))
        view_broadcast(&self->recipe.launch.inputs[input], self->shape);
    return input;
}

int map_read(map *self, const keel_tensor *x, keel_dtype dtype) {
    if (self->status != KEEL_OK) return 0;
    if (!tensor_is_constant(x)) return map_cast(self, add_input(self, &x->view, x->storage), dtype);
    keel_scalar value;
    self->status = check_constant(self->recipe.op, x, dtype, &value);
    return map_constant(self, value);
}

int map_positions(map *self, keel_view positions) {
    return self->status == KEEL_OK ? add_input(self, &positions, NULL) : 0;
}

/* Runs a recipe, unless `result` is there to keep it. */
static keel_status run_or_defer(keel_device *device, recipe *contents, storage *result) {
    return result && storage_defer(result, contents) ? KEEL_OK : recipe_run(device, contents);
}

static keel_status finish(map *self, const keel_view *output, storage *result) {
    recipe *given = &self->recipe;
    given->launch.outer_rank = self->shape.rank;
    given->launch.output = *output;
    bool can_fuse = false;
    for (int i = 0; i < given->launch.input_count; i++)
        can_fuse |= storage_is_pending(given->sources[i]);
    if (!can_fuse) return run_or_defer(self->device, given, result);

    recipe fused;
    keel_status status = fuse(given, &fused);
    if (status == KEEL_OK) status = run_or_defer(self->device, &fused, result);
    recipe_release(&fused);
    return status;
}

keel_status map_run_into(map *self, const keel_view *output) {
    TRY(self->status);
    return finish(self, output, NULL);
}

bool map_may_wait(const keel_device *device, int64_t length) {
    return length >= (device->backend->host_memory ? SHORTEST_PENDING_ON_HOST : 1) &&
           scope_is_open();
}

keel_tensor *map_run(map *self) {
    TRY_TENSOR(self->status);
    int steps = self->recipe.launch.with.map.step_count;
    keel_dtype dtype = dtype_of(self, steps ? RECIPE_FIRST_STEP + steps - 1 : 0);
    keel_tensor *result = tensor_new(self->recipe.op, self->device, dtype, self->shape);
    if (result->status != KEEL_OK) return result;
    bool may_wait = map_may_wait(self->device, view_length(&result->view));
    for (int i = 0; may_wait && i < self->recipe.launch.input_count; i++)
        may_wait = !self->recipe.sources[i] || !self->recipe.sources[i]->is_shared;
    return tensor_settle(result, finish(self, &result->view, may_wait ? result->storage : NULL));
}
