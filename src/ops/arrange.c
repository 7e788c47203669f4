/* Ops that copy elements into a new arrangement. */
#include "ops/lower.h"
#include "ops/map.h"
#include <inttypes.h>
#include <keel/arrange.h>
#include <keel/view.h>

/* The parts of a join, each with `axis`: a stack's parts gain it. */
typedef struct joining {
    const char *op;
    operands parts;
    int axis;
    bool adds_axis;
} joining;

static keel_view part_view(const joining *self, int part) {
    keel_view view = self->parts.tensors[part]->view;
    if (self->adds_axis) view_insert_axis(&view, self->axis);
    return view;
}

static keel_status joined_shape(joining *self, keel_shape *shape) {
    const keel_tensor *first = self->parts.tensors[0];
    TRY(self->adds_axis ? check_new_axis(self->op, first, &self->axis)
                        : check_axis(self->op, first, &self->axis));
    keel_view view = part_view(self, 0);
    *shape = view_shape(&view);
    for (int i = 1; i < self->parts.count; i++) {
        const keel_tensor *part = self->parts.tensors[i];
        bool matches = part->view.rank == first->view.rank;
        if (matches) view = part_view(self, i);
        int64_t size = view.dims[self->axis];
        view.dims[self->axis] = shape->dims[self->axis];
        if (!matches || !keel_shape_equal(view_shape(&view), *shape)) {
            return FAIL(KEEL_ERROR_SHAPE, "%s: %s and %s do not join along axis %d", self->op,
                        tensor_text(first).text, tensor_text(part).text, self->axis);
        }
        if (__builtin_add_overflow(size, shape->dims[self->axis], &shape->dims[self->axis])) {
            return FAIL(KEEL_ERROR_SHAPE, "%s: the joined axis is too long", self->op);
        }
    }
    return KEEL_OK;
}

static keel_tensor *join(joining self) {
    keel_dtype dtype = KEEL_DTYPE_COUNT;
    keel_shape shape;
    TRY_TENSOR(check_operands(self.op, self.parts, self.parts.count));
    TRY_TENSOR(check_promotion(self.op, self.parts, &dtype));
    TRY_TENSOR(joined_shape(&self, &shape));
    keel_device *device = self.parts.tensors[0]->storage->device;
    keel_tensor *result = tensor_new(self.op, device, dtype, shape);
    int64_t start = 0;
    for (int i = 0; i < self.parts.count && result->status == KEEL_OK; i++) {
        keel_view from = part_view(&self, i);
        keel_view to = result->view;
        view_slice(&to, self.axis, start, from.dims[self.axis], 1);
        start += from.dims[self.axis];
        tensor_settle(result, copy_view(self.op, device, &to, &from, KEEL_CAST_DEFAULT));
    }
    return result;
}

static keel_tensor *join_array(const char *op, keel_tensor *const *tensors, size_t count, int axis,
                               bool adds_axis) {
    if (!tensors || count == 0 || count > INT32_MAX) {
        return keel_error_tensor(KEEL_ERROR_ARGUMENT, "%s: takes 1 to 2^31 - 1 tensors, not %zu",
                                 op, tensors ? count : 0);
    }
    return join((joining){op, {(const keel_tensor *const *)tensors, (int)count}, axis, adds_axis});
}

keel_tensor *keel_concat(keel_tensor *const *tensors, size_t count, int axis) {
    return join_array("concat", tensors, count, axis, false);
}

keel_tensor *keel_stack(keel_tensor *const *tensors, size_t count, int axis) {
    return join_array("stack", tensors, count, axis, true);
}

/* The padding at one end of an axis, as a view of `x` or of the rank-0 `value`. */
static keel_tensor *margin(const keel_tensor *x, int axis, int64_t length, bool at_end,
                           keel_pad_mode mode, const keel_tensor *value) {
    int64_t size = keel_tensor_dim(x, axis);
    keel_shape shape = keel_tensor_shape(x);
    shape.dims[axis] = length;
    if (length == 0) return keel_narrow(x, axis, 0, 0);
    switch (mode) {
    case KEEL_PAD_REPLICATE:
        return keel_broadcast_to(keel_narrow(x, axis, at_end ? size - 1 : 0, 1), shape);
    case KEEL_PAD_REFLECT:
        return keel_flip(keel_narrow(x, axis, at_end ? size - 1 - length : 1, length),
                         KEEL_AXES(axis));
    case KEEL_PAD_CIRCULAR: return keel_narrow(x, axis, at_end ? 0 : size - length, length);
    default: return keel_broadcast_to(value, shape);
    }
}

static int64_t longest_margin(keel_pad_mode mode, int64_t size) {
    switch (mode) {
    case KEEL_PAD_REPLICATE: return size > 0 ? INT64_MAX : 0;
    case KEEL_PAD_REFLECT: return greatest(size - 1, 0);
    case KEEL_PAD_CIRCULAR: return size;
    default: return INT64_MAX;
    }
}

static keel_status check_padding(const keel_tensor *x, keel_shape before, keel_shape after,
                                 keel_pad_mode mode) {
    TRY(check_tensor("pad", x));
    if ((unsigned)mode > KEEL_PAD_CIRCULAR) {
        return FAIL(KEEL_ERROR_ARGUMENT, "pad: %d is not a mode", (int)mode);
    }
    if (before.rank != after.rank || before.rank < 0 || before.rank > x->view.rank) {
        return FAIL(KEEL_ERROR_SHAPE, "pad: %d sizes before and %d after do not fit %s",
                    before.rank, after.rank, tensor_text(x).text);
    }
    keel_shape padded = view_shape(&x->view);
    for (int i = 0; i < before.rank; i++) {
        int axis = x->view.rank - before.rank + i;
        if (least(before.dims[i], after.dims[i]) < 0) {
            return FAIL(KEEL_ERROR_SHAPE, "pad: a size is negative; crop with keel_narrow");
        }
        int64_t longest = greatest(before.dims[i], after.dims[i]);
        if (longest > longest_margin(mode, x->view.dims[axis])) {
            return FAIL(KEEL_ERROR_SHAPE,
                        "pad: axis %d of %s is too short to give %" PRId64 " elements in this mode",
                        axis, tensor_text(x).text, longest);
        }
        if (after.dims[i] > INT64_MAX - padded.dims[axis] - before.dims[i]) {
            return FAIL(KEEL_ERROR_SHAPE, "pad: the padded axis %d is too long", axis);
        }
        padded.dims[axis] += before.dims[i] + after.dims[i];
    }
    return error_in("pad", shape_check_bytes(padded, x->view.dtype));
}

keel_tensor *keel_pad(const keel_tensor *x, keel_shape before, keel_shape after,
                      const keel_pad_options *options) {
    keel_pad_options chosen = options ? *options : (keel_pad_options){0};
    TRY_TENSOR(check_padding(x, before, after, chosen.mode));
    TRY_TENSOR(check_scalar("pad", chosen.value, x->view.dtype, &chosen.value));
    keel_scope scope = keel_scope_begin();
    keel_tensor *value = NULL;
    if (chosen.mode == KEEL_PAD_CONSTANT) {
        value = filled_tensor("pad", x->storage->device, x->view.dtype, KEEL_SHAPE(), chosen.value);
    }
    keel_tensor *result = keel_clone(x);
    for (int i = 0; i < before.rank && result->status == KEEL_OK; i++) {
        if (before.dims[i] == 0 && after.dims[i] == 0) continue;
        int axis = x->view.rank - before.rank + i;
        keel_tensor *head = margin(result, axis, before.dims[i], false, chosen.mode, value);
        keel_tensor *tail = margin(result, axis, after.dims[i], true, chosen.mode, value);
        result = join((joining){"pad", OPERANDS(head, result, tail), axis, false});
    }
    if (result->storage == x->storage) result = tensor_unchanged("pad", result);
    return keel_scope_end(scope, result);
}

/* Tiles one axis: each run of that axis and those after it is broadcast, then copied. */
static keel_tensor *repeat_axis(const keel_tensor *x, int axis, int64_t count) {
    keel_shape shape = view_shape(&x->view);
    shape.dims[axis] *= count;
    int64_t runs = view_count(&x->view, 0, axis);
    int64_t length = view_count(&x->view, axis, x->view.rank);
    keel_tensor *once = keel_reshape(x, KEEL_SHAPE(runs, 1, length));
    keel_tensor *tiles = keel_contiguous(keel_broadcast_to(once, KEEL_SHAPE(runs, count, length)));
    return keel_reshape(tiles, shape);
}

keel_tensor *keel_repeat(const keel_tensor *x, keel_shape counts) {
    const char *op = "repeat";
    TRY_TENSOR(check_tensor(op, x));
    TRY_TENSOR(error_in(op, shape_check(counts)));
    keel_view view = x->view;
    while (view.rank < counts.rank) view_insert_axis(&view, 0);
    int first = view.rank - counts.rank;
    keel_shape shape = view_shape(&view);
    for (int i = 0; i < counts.rank; i++) {
        if (!__builtin_mul_overflow(view.dims[first + i], counts.dims[i], &shape.dims[first + i]))
            continue;
        return keel_error_tensor(KEEL_ERROR_SHAPE, "%s: %s times %s is too large", op,
                                 tensor_text(x).text, keel_shape_text(counts).text);
    }
    TRY_TENSOR(error_in(op, shape_check_bytes(shape, view.dtype)));
    if (keel_shape_length(shape) == 0) return tensor_new(op, x->storage->device, view.dtype, shape);

    keel_scope scope = keel_scope_begin();
    keel_tensor *result = tensor_share(x, &view, false);
    for (int i = counts.rank - 1; i >= 0 && result->status == KEEL_OK; i--) {
        if (counts.dims[i] > 1) result = repeat_axis(result, first + i, counts.dims[i]);
    }
    if (result->storage == x->storage) result = tensor_unchanged(op, result);
    return keel_scope_end(scope, result);
}

/* Keeps the elements whose column - row passes `test` against the diagonal. */
static keel_tensor *triangle(const char *op, const keel_tensor *x, keel_opcode test,
                             int64_t diagonal) {
    TRY_TENSOR(check_tensor(op, x));
    if (x->view.rank < 2) {
        return keel_error_tensor(KEEL_ERROR_SHAPE, "%s: takes matrices, not %s", op,
                                 tensor_text(x).text);
    }
    keel_view diagonals =
        view_positions(KEEL_SHAPE(keel_tensor_dim(x, -2), keel_tensor_dim(x, -1)));
    diagonals.strides[0] = -1;
    keel_dtype dtype = x->view.dtype;
    map program;
    map_begin(&program, op, OPERANDS(x));
    int value = map_read(&program, x, dtype);
    int edge = map_constant(&program, keel_i64(diagonal));
    int kept = map_step(&program, test, KEEL_BOOL, map_positions(&program, diagonals), edge, 0);
    map_step(&program, KEEL_OP_WHERE, dtype, kept, value,
             map_constant(&program, (keel_scalar){dtype, 0}));
    return map_run(&program);
}

keel_tensor *keel_tril(const keel_tensor *x, int64_t diagonal) {
    return triangle("tril", x, KEEL_OP_LE, diagonal);
}

keel_tensor *keel_triu(const keel_tensor *x, int64_t diagonal) {
    return triangle("triu", x, KEEL_OP_GE, diagonal);
}
