/* The checks that ops make of their arguments. Each failure's message starts with the op's name,
 * except that of an error tensor, which passes through as it is. */
#ifndef KEEL_OPS_CHECK_H
#define KEEL_OPS_CHECK_H

#include "base/dtype.h"
#include "tensor/tensor.h"

typedef struct operands {
    const keel_tensor *const *tensors;
    int count;
} operands;

#define OPERANDS(...)                                      \
    ((operands){(const keel_tensor *const[]){__VA_ARGS__}, \
                sizeof((const keel_tensor *const[]){__VA_ARGS__}) / sizeof(const keel_tensor *)})

/* Not NULL, and not a failure; it may be a constant. A pending tensor is computed. */
keel_status check_present(const char *op, const keel_tensor *x);

/* Nor a constant. */
keel_status check_tensor(const char *op, const keel_tensor *x);

/* `size` is that of a tensor of this dtype and shape, and there are `bytes` unless it is 0. */
keel_status check_bytes(const char *op, keel_dtype dtype, keel_shape shape, const void *bytes,
                        size_t size);

/* Tensors, all on one device. Those after the first `required` may be NULL. */
keel_status check_operands(const char *op, operands all, int required);

keel_status check_same_device(const char *op, const keel_tensor *a, const keel_tensor *b);

/* The dtype that the operands promote to. It passes over NULLs and constants. */
keel_status check_promotion(const char *op, operands all, keel_dtype *dtype);

keel_status check_float(const char *op, const keel_tensor *x);

/* Floats or integers. */
keel_status check_number(const char *op, const keel_tensor *x);

/* `source` is on the destination's device, and promotes to its dtype. */
keel_status check_source(const char *op, const keel_tensor *destination, const keel_tensor *source);

/* `vector`, unless it is NULL, has one element for each position along an axis of `x`. */
keel_status check_vector(const char *op, const char *role, const keel_tensor *vector,
                         const keel_tensor *x, int axis);

/* The axis exists; a negative one is replaced by its place from the start. */
keel_status check_axis(const char *op, const keel_tensor *x, int *axis);

/* The same for an axis that is to be added. */
keel_status check_new_axis(const char *op, const keel_tensor *x, int *axis);

/* The same for a list, which must name no axis twice. Bit i of `mask` is set for axis i. */
keel_status check_axes(const char *op, const keel_tensor *x, keel_axes *axes, unsigned *mask);

/* A constant's value in `dtype`, which must hold it exactly unless it is a float. */
keel_status check_constant(const char *op, const keel_tensor *constant, keel_dtype dtype,
                           keel_scalar *value);
keel_status check_scalar(const char *op, keel_scalar given, keel_dtype dtype, keel_scalar *value);

#endif
