/* The last step of an op: from views to a call on the device. Failures name `op`. */
#ifndef KEEL_OPS_LOWER_H
#define KEEL_OPS_LOWER_H

#include "ops/check.h"

/* Merges and runs the launch, unless its output is empty. */
keel_status launch_run(const char *op, keel_device *device, keel_launch *launch);

/* The same, for a launch whose output is the new tensor `result`, which it returns. If `result` is
 * a failure, nothing runs. */
keel_tensor *launch_into(const char *op, keel_tensor *result, keel_launch *launch);

/* The same, for a primitive with one axis of its own. It sets the output, and moves `axis` last in
 * that and in every input, which all have the result's rank. */
keel_tensor *launch_along(const char *op, keel_tensor *result, int axis, keel_launch *launch);

/* Casts `from` into `to`, which has the same shape and another buffer. */
keel_status copy_view(const char *op, keel_device *device, const keel_view *to,
                      const keel_view *from, keel_cast_mode mode);

/* Sets every element to `value`, which has the view's dtype. */
keel_status fill_view(const char *op, keel_device *device, const keel_view *to, keel_scalar value);

/* A new row-major tensor that holds the cast elements of `from`. */
keel_tensor *copy_of_view(const char *op, keel_device *device, const keel_view *from,
                          keel_dtype dtype, keel_cast_mode mode);

/* A new row-major tensor, filled with `value`. */
keel_tensor *filled_tensor(const char *op, keel_device *device, keel_dtype dtype, keel_shape shape,
                           keel_scalar value);

/* The result of an op that has nothing to do: a clone or, of memory that another library may
 * change, a copy. */
keel_tensor *tensor_unchanged(const char *op, const keel_tensor *x);

#endif
