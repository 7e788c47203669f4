/* Arithmetic on strided views. Nothing here touches a buffer. */
#ifndef KEEL_BASE_VIEW_H
#define KEEL_BASE_VIEW_H

#include "base/dtype.h"
#include "base/shape.h"
#include <keel/backend.h>
#include <string.h>

/* The row-major view of `shape`, from the start of `buffer`. */
static inline void view_make_dense(keel_view *view, void *buffer, keel_dtype dtype,
                                   const keel_shape *shape) {
    view->buffer = buffer;
    view->dtype = dtype;
    view->rank = shape->rank;
    view->offset = 0;
    memcpy(view->dims, shape->dims, sizeof view->dims);
    memset(view->strides, 0, sizeof view->strides);
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        view->strides[axis] = stride;
        stride *= shape->dims[axis];
    }
}

static inline keel_view view_dense(void *buffer, keel_dtype dtype, keel_shape shape) {
    keel_view view;
    view_make_dense(&view, buffer, dtype, &shape);
    return view;
}

/* A map's input that counts 0, 1, 2 and so on through `shape`. Other strides count otherwise. */
static inline keel_view view_positions(keel_shape shape) {
    return view_dense(NULL, KEEL_I64, shape);
}

static inline keel_shape view_shape(const keel_view *view) {
    keel_shape shape;
    shape.rank = view->rank;
    memcpy(shape.dims, view->dims, sizeof shape.dims);
    return shape;
}

static inline bool view_has_shape(const keel_view *view, const keel_shape *shape) {
    bool equal = view->rank == shape->rank;
    for (int axis = 0; equal && axis < shape->rank; axis++)
        equal = view->dims[axis] == shape->dims[axis];
    return equal;
}

/* The product of the sizes from axis `first` up to, but not including, `end`. */
static inline int64_t view_count(const keel_view *view, int first, int end) {
    int64_t count = 1;
    for (int axis = first; axis < end; axis++) count *= view->dims[axis];
    return count;
}

static inline int64_t view_length(const keel_view *view) { return view_count(view, 0, view->rank); }

/* The buffer offset of position `index`, counted in row-major order over the first `rank` axes. */
static inline int64_t view_locate(const keel_view *view, int rank, int64_t index) {
    int64_t offset = view->offset;
    for (int axis = rank - 1; axis > 0; axis--) {
        offset += index % view->dims[axis] * view->strides[axis];
        index /= view->dims[axis];
    }
    return rank > 0 ? offset + index * view->strides[0] : offset;
}

bool view_is_contiguous(const keel_view *view);

bool view_equal(const keel_view *a, const keel_view *b);

/* Whether two positions are one element, as after a broadcast. */
bool view_repeats(const keel_view *view);

/* The shortest range that holds every element: exactly them, if the view is contiguous. */
keel_range view_range(const keel_view *view);

static inline size_t range_start(keel_range range) {
    return range.offset * dtype_size(range.dtype);
}
static inline size_t range_bytes(keel_range range) {
    return range.length * dtype_size(range.dtype);
}

static inline keel_view view_of_range(keel_range range) {
    return (keel_view){range.buffer, range.dtype, 1, range.offset, {range.length}, {1}};
}

/* Repeats the view to `shape`, or returns false and leaves it alone. */
bool view_broadcast(keel_view *view, keel_shape shape);

/* Gives the view `shape`, of the same length, or returns false if no strides can. */
bool view_reshape(keel_view *view, keel_shape shape);

/* Keeps `length` positions of an axis, from `start`, `step` apart. */
void view_slice(keel_view *view, int axis, int64_t start, int64_t length, int64_t step);

void view_swap_axes(keel_view *view, int a, int b);

/* Makes `axis` the last, and keeps the order of the others. */
void view_move_axis_last(keel_view *view, int axis);

/* The new axis has size 1. The rank must be below KEEL_MAX_RANK. */
void view_insert_axis(keel_view *view, int axis);
void view_remove_axis(keel_view *view, int axis);

/* Drops the axes of size 1 from `first` up to `end`, and joins neighbours there that every view
 * steps through evenly. The views share those sizes. Returns how many of the axes are left. */
int views_merge_axes(keel_view *const *views, int count, int first, int end);

/* Merges the outer axes of every view of the launch. */
void launch_merge(keel_launch *launch);

/* "f32[2,3]" */
keel_text view_text(const keel_view *view);

#endif
