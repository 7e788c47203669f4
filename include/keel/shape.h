/* Shapes and lists of axes: plain values, passed and returned by copy. Thread-safe. */
#ifndef KEEL_SHAPE_H
#define KEEL_SHAPE_H

#include <keel/scalar.h>

#define KEEL_MAX_RANK 8

typedef struct keel_shape {
    int rank;
    int64_t dims[KEEL_MAX_RANK];
} keel_shape;

/* The shape with `rank` sizes. Past KEEL_MAX_RANK it is one that every call refuses. */
KEEL_API keel_shape keel_shape_of(const int64_t *dims, size_t rank);

/* KEEL_SHAPE(2, 3) has two rows of three; KEEL_SHAPE() has rank 0, and one element. */
#ifdef __cplusplus
extern "C++" template <typename... T> inline keel_shape keel_shape_of_sizes(T... sizes) {
    const int64_t dims[] = {0, int64_t(sizes)...};
    return keel_shape_of(dims + 1, sizeof...(sizes));
}
#define KEEL_SHAPE(...) keel_shape_of_sizes(__VA_ARGS__)
#else
#define KEEL_SHAPE(...)                                  \
    keel_shape_of((const int64_t[]){0, __VA_ARGS__} + 1, \
                  sizeof((const int64_t[]){0, __VA_ARGS__}) / sizeof(int64_t) - 1)
#endif

/* A list of axes, such as KEEL_AXES(0, -1). Wherever Keel takes an axis, -1 is the last. */
typedef keel_shape keel_axes;
#define KEEL_AXES KEEL_SHAPE
#define KEEL_ALL_AXES KEEL_AXES()

/* The number of elements; -1 for a bad rank, a negative size or an overflow. */
KEEL_API int64_t keel_shape_length(keel_shape shape);

KEEL_API bool keel_shape_equal(keel_shape a, keel_shape b);

/* "[2,3]" */
KEEL_API keel_text keel_shape_text(keel_shape shape);

#endif
