/* An array's way to a device, in any layout, and back. */
#include "trial.h"

#include <string.h>

const char *layout_name(layout how) {
    static const char *const names[] = {"plain",    "offset",  "transposed",
                                        "reversed", "stepped", "broadcast"};
    return names[how];
}

keel_text array_text(array a, layout how) {
    keel_text text;
    snprintf(text.text, sizeof text.text, "%s%.128s (%s)", keel_dtype_name(a.dtype),
             keel_shape_text(a.shape).text, layout_name(how));
    return text;
}

layout random_layout(trial *t, array a) {
    const layout how = (layout)random_below(t, LAYOUT_BROADCAST + 1);
    if (how != LAYOUT_BROADCAST || a.shape.rank == 0) return how;
    const int axis = (int)random_below(t, a.shape.rank);
    for (int64_t i = 0; i < line_count(a.shape, axis); i++) {
        const line l = line_at(a.shape, axis, i);
        for (int64_t j = 1; j < l.size; j++) a.values[l.first + j * l.step] = a.values[l.first];
    }
    return how;
}

static bool repeats_along(array a, int axis) {
    for (int64_t i = 0; i < line_count(a.shape, axis); i++) {
        const line l = line_at(a.shape, axis, i);
        const real first = a.values[l.first];
        for (int64_t j = 1; j < l.size; j++) {
            const real value = a.values[l.first + j * l.step];
            if (value != first || !signbit(value) != !signbit(first)) return false;
        }
    }
    return a.length > 0;
}

static keel_tensor *place_broadcast(trial *t, array a) {
    keel_shape shape = a.shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (repeats_along(a, axis)) shape.dims[axis] = 1;
    const array once = zero_array(t, a.dtype, shape);
    for (int64_t i = 0; i < once.length; i++)
        once.values[i] = *element_at(a, position_in(shape, i));
    return keel_broadcast_to(place(t, once), a.shape);
}

enum { OFFSET = 3 };

static keel_shape storage_shape(array a, layout how) {
    if (how == LAYOUT_OFFSET) return KEEL_SHAPE(OFFSET + a.length + 1);
    keel_shape shape = a.shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (how == LAYOUT_TRANSPOSED) shape.dims[axis] = a.shape.dims[shape.rank - 1 - axis];
        if (how == LAYOUT_STEPPED && axis >= shape.rank - 2)
            shape.dims[axis] = 2 * a.shape.dims[axis] + 1;
    }
    return shape;
}

static int64_t storage_position(array a, layout how, int64_t index) {
    if (how == LAYOUT_PLAIN) return index;
    if (how == LAYOUT_OFFSET) return OFFSET + index;
    if (how == LAYOUT_REVERSED) return a.length - 1 - index;
    int64_t position = 0, stride = 1;
    for (int axis = a.shape.rank - 1; axis >= 0; axis--) {
        const int64_t size = a.shape.dims[axis], at = index % size;
        const bool stepped = axis >= a.shape.rank - 2;
        index /= size;
        if (how == LAYOUT_TRANSPOSED) {
            position = position * size + at;
        } else {
            position += (stepped ? 2 * at + 1 : at) * stride;
            stride *= stepped ? 2 * size + 1 : size;
        }
    }
    return position;
}

static keel_tensor *view_of_storage(keel_tensor *x, array a, layout how) {
    if (how == LAYOUT_OFFSET) return keel_reshape(keel_narrow(x, 0, OFFSET, a.length), a.shape);
    const int rank = a.shape.rank;
    for (int axis = 0; axis < rank; axis++) {
        if (how == LAYOUT_TRANSPOSED && axis < rank / 2) x = keel_transpose(x, axis, -1 - axis);
        if (how == LAYOUT_REVERSED) x = keel_slice(x, axis, -1, INT64_MIN, -1);
        if (how == LAYOUT_STEPPED && axis >= rank - 2) x = keel_slice(x, axis, 1, INT64_MAX, 2);
    }
    return x;
}

keel_tensor *place_as(trial *t, array a, layout how) {
    spend(t, a.length);
    if (how == LAYOUT_BROADCAST) return place_broadcast(t, a);
    const keel_shape shape = storage_shape(a, how);
    const size_t size = (size_t)(length_of(shape) * oracle_width(a.dtype) / 8);
    void *bytes = memset(allocate(t, 1, size), 0xFF, size);
    for (int64_t i = 0; i < a.length; i++)
        oracle_store(a.dtype, bytes, storage_position(a, how, i),
                     oracle_encode(a.dtype, a.values[i], KEEL_CAST_DEFAULT));
    return view_of_storage(keel_from_bytes(t->device, a.dtype, shape, bytes, size), a, how);
}

keel_tensor *place(trial *t, array a) { return place_as(t, a, LAYOUT_PLAIN); }

/* A result of any size has cost a workgroup. One that is fetched is always checked. */
enum { LEAST_COST = 128 };

void *fetch_bytes(trial *t, const keel_tensor *tensor) {
    spend(t, 0);
    const size_t size = keel_tensor_byte_size(tensor);
    void *bytes = allocate(t, 1, size);
    expect_ok(t, keel_to_bytes(tensor, bytes, size));
    t->spent += keel_tensor_length(tensor) + LEAST_COST;
    return bytes;
}

array fetch(trial *t, const keel_tensor *tensor) {
    const void *bytes = fetch_bytes(t, tensor);
    const array a = zero_array(t, keel_tensor_dtype(tensor), keel_tensor_shape(tensor));
    for (int64_t i = 0; i < a.length; i++)
        a.values[i] = oracle_decode(a.dtype, oracle_load(a.dtype, bytes, i));
    return a;
}
