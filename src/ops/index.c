/* Indices are checked before the launch, so no kernel meets a bad one. */
#include "ops/index.h"

#include "ops/lower.h"
#include "ops/reduce.h"
#include <keel/index.h>
#include <keel/view.h>

typedef struct bounds {
    const char *op;
    const keel_tensor *indexed;
    int axis;
    keel_dtype dtype; /* of the indices */
} bounds;

FN uint64_t bits_at(const char *bytes, size_t size) {
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    return bits;
}

FN uint64_t largest_of(const char *bytes, size_t size, size_t step) {
    uint64_t largest = 0;
    for (size_t at = 0; at < size; at += step) {
        uint64_t bits = bits_at(bytes + at, step);
        largest = bits > largest ? bits : largest;
    }
    return largest;
}

static uint64_t largest_bits(const void *bytes, size_t size, keel_dtype dtype) {
    switch (dtype_size(dtype)) {
    case 1: return largest_of(bytes, size, 1);
    case 2: return largest_of(bytes, size, 2);
    case 4: return largest_of(bytes, size, 4);
    default: return largest_of(bytes, size, 8);
    }
}

/* A negative number has the largest bits of all. */
static int64_t limit_above(keel_scalar largest) {
    uint64_t highest =
        format_mask(dtype_format(largest.dtype)) >> keel_dtype_is_signed(largest.dtype);
    return largest.bits <= highest && largest.bits < INT64_MAX ? (int64_t)largest.bits + 1 : 0;
}

int64_t index_limit(const void *bytes, size_t size, keel_dtype dtype) {
    return limit_above((keel_scalar){dtype, largest_bits(bytes, size, dtype)});
}

static keel_status check_largest(const bounds *self, uint64_t bits) {
    keel_scalar worst = {self->dtype, bits};
    int64_t limit = limit_above(worst);
    if (limit > 0 && limit <= self->indexed->view.dims[self->axis]) return KEEL_OK;
    return FAIL(KEEL_ERROR_RANGE, "%s: index %s is outside axis %d of %s", self->op,
                keel_scalar_text(worst).text, self->axis, tensor_text(self->indexed).text);
}

static keel_status check_piece(void *user, const void *bytes, size_t size) {
    const bounds *self = user;
    return check_largest(self, largest_bits(bytes, size, self->dtype));
}

/* Many indices stay on their device, and only the largest bits are read. */
static keel_status check_on_device(const bounds *self, const keel_tensor *indices) {
    keel_scope scope = keel_scope_begin();
    keel_tensor *bits = keel_bitcast(indices, dtype_of_bits(self->dtype));
    keel_scalar largest;
    keel_status status =
        keel_item(reduce(self->op, KEEL_REDUCE_MAX, bits, KEEL_ALL_AXES, false), &largest);
    keel_scope_end(scope, NULL);
    return status == KEEL_OK ? check_largest(self, largest.bits) : status;
}

/* An index that no element would be read for is still an error. */
static keel_status check_indices(const char *op, const keel_tensor *indices,
                                 const keel_tensor *indexed, int axis) {
    if (keel_tensor_kind(indices) != KEEL_KIND_INT) {
        return FAIL(KEEL_ERROR_DTYPE, "%s: indices are integers, not %s", op,
                    tensor_text(indices).text);
    }
    int64_t known = storage_index_limit(indices->storage);
    if (known > 0 && known <= indexed->view.dims[axis]) return KEEL_OK;
    enum { FEW = 512 };
    bounds limits = {op, indexed, axis, indices->view.dtype};
    if (view_length(&indices->view) > FEW) return check_on_device(&limits, indices);
    return keel_to_stream(indices, check_piece, &limits);
}

/* Gathers along `axis` of `x` by `positions`; `rest` is `x` without a say in that axis. Both views
 * broadcast to `shape`. */
static keel_tensor *gather(const char *op, const keel_tensor *x, int axis, keel_view rest,
                           keel_view positions, keel_shape shape) {
    keel_tensor *result = tensor_new(op, x->storage->device, x->view.dtype, shape);
    view_broadcast(&rest, shape);
    view_broadcast(&positions, shape);
    keel_launch launch = {
        .primitive = KEEL_PRIMITIVE_GATHER,
        .outer_rank = shape.rank,
        .input_count = 2,
        .output = result->view,
        .inputs = {rest, positions},
        .with.gather = {.stride = x->view.strides[axis], .limit = x->view.dims[axis]},
    };
    if (result->status == KEEL_OK) result->storage->index_limit = storage_index_limit(x->storage);
    return launch_into(op, result, &launch);
}

static keel_tensor *select_slices(const char *op, const keel_tensor *x, int axis,
                                  const keel_tensor *indices) {
    TRY_TENSOR(check_operands(op, OPERANDS(x, indices), 2));
    TRY_TENSOR(check_axis(op, x, &axis));
    if (x->view.rank - 1 + indices->view.rank > KEEL_MAX_RANK) {
        return keel_error_tensor(KEEL_ERROR_SHAPE, "%s: %s at %s would have more than %d axes", op,
                                 tensor_text(x).text, tensor_text(indices).text, KEEL_MAX_RANK);
    }
    TRY_TENSOR(check_indices(op, indices, x, axis));

    keel_view rest = x->view;
    keel_view positions = indices->view;
    view_remove_axis(&rest, axis);
    for (int i = axis; i < rest.rank; i++) view_insert_axis(&positions, positions.rank);
    for (int i = 0; i < indices->view.rank; i++) {
        view_insert_axis(&rest, axis + i);
        rest.dims[axis + i] = indices->view.dims[i];
    }
    return gather(op, x, axis, rest, positions, view_shape(&rest));
}

keel_tensor *keel_index_select(const keel_tensor *x, int axis, const keel_tensor *indices) {
    return select_slices("index_select", x, axis, indices);
}

keel_tensor *keel_embedding(const keel_tensor *table, const keel_tensor *indices) {
    TRY_TENSOR(check_operands("embedding", OPERANDS(table, indices), 2));
    if (table->view.rank == 2) return select_slices("embedding", table, 0, indices);
    return keel_error_tensor(KEEL_ERROR_SHAPE,
                             "embedding: takes a table of rank 2, then indices, not %s and %s",
                             tensor_text(table).text, tensor_text(indices).text);
}

/* Cuts `view`, which is that of `x`, to the shape of `indices` along every axis but `except`. */
static keel_status cut_to_indices(const char *op, const keel_tensor *x, const keel_tensor *indices,
                                  int except, keel_view *view) {
    *view = x->view;
    bool fits = view->rank == indices->view.rank;
    for (int axis = 0; fits && axis < view->rank; axis++) {
        if (axis == except) continue;
        fits = indices->view.dims[axis] <= view->dims[axis];
        view->dims[axis] = indices->view.dims[axis];
    }
    if (fits) return KEEL_OK;
    return FAIL(KEEL_ERROR_SHAPE, "%s: the indices %s must have the rank of %s, and be no larger%s",
                op, tensor_text(indices).text, tensor_text(x).text,
                except < 0 ? "" : " along the other axes");
}

static keel_status check_elementwise(const char *op, const keel_tensor *x, int *axis,
                                     const keel_tensor *indices, keel_view *view) {
    TRY(check_operands(op, OPERANDS(x, indices), 2));
    TRY(check_axis(op, x, axis));
    TRY(cut_to_indices(op, x, indices, *axis, view));
    return check_indices(op, indices, x, *axis);
}

keel_tensor *keel_gather(const keel_tensor *x, int axis, const keel_tensor *indices) {
    keel_view rest;
    TRY_TENSOR(check_elementwise("gather", x, &axis, indices, &rest));
    rest.dims[axis] = 1;
    return gather("gather", x, axis, rest, indices->view, view_shape(&indices->view));
}

/* The elements to scatter, in `dtype` and in the shape of the indices. */
static keel_tensor *elements_of(const char *op, const keel_tensor *source, const keel_tensor *x,
                                const keel_tensor *indices, keel_dtype dtype) {
    TRY_TENSOR(check_present(op, source));
    if (tensor_is_constant(source)) {
        keel_scalar value;
        TRY_TENSOR(check_constant(op, source, x->view.dtype, &value));
        keel_tensor *one = filled_tensor(op, x->storage->device, dtype, KEEL_SHAPE(), value);
        return keel_broadcast_to(one, view_shape(&indices->view));
    }
    keel_view view;
    TRY_TENSOR(check_source(op, x, source));
    TRY_TENSOR(cut_to_indices(op, source, indices, -1, &view));
    return keel_cast(tensor_share(source, &view, true), dtype);
}

/* Its tensors belong to the innermost scope. */
static keel_tensor *scatter(const char *op, const keel_tensor *x, int axis,
                            const keel_tensor *indices, const keel_tensor *source, bool adds) {
    keel_view part;
    TRY_TENSOR(check_elementwise(op, x, &axis, indices, &part));
    keel_dtype dtype = adds ? dtype_lane(x->view.dtype) : x->view.dtype;
    keel_tensor *elements = elements_of(op, source, x, indices, dtype);
    TRY_TENSOR(keel_tensor_status(elements));
    keel_tensor *result = copy_of_view(op, x->storage->device, &x->view, dtype, KEEL_CAST_DEFAULT);
    if (result->status == KEEL_OK && view_length(&indices->view) > 0) {
        keel_launch launch = {
            .primitive = KEEL_PRIMITIVE_SCATTER,
            .outer_rank = part.rank - 1,
            .input_count = 2,
            .output = result->view,
            .inputs = {elements->view, indices->view},
            .with.scatter = {adds},
        };
        memcpy(launch.output.dims, part.dims, sizeof part.dims);
        view_move_axis_last(&launch.output, axis);
        for (int i = 0; i < launch.input_count; i++) view_move_axis_last(&launch.inputs[i], axis);
        launch_into(op, result, &launch);
    }
    return keel_cast(result, x->view.dtype);
}

keel_tensor *keel_scatter(const keel_tensor *x, int axis, const keel_tensor *indices,
                          const keel_tensor *source) {
    keel_scope scope = keel_scope_begin();
    return keel_scope_end(scope, scatter("scatter", x, axis, indices, source, false));
}

keel_tensor *keel_scatter_add(const keel_tensor *x, int axis, const keel_tensor *indices,
                              const keel_tensor *source) {
    keel_scope scope = keel_scope_begin();
    return keel_scope_end(scope, scatter("scatter_add", x, axis, indices, source, true));
}
