/* Tensors in the program's own memory. Ownership, failures and threads are as in tensor.h. */
#ifndef KEEL_WRAP_H
#define KEEL_WRAP_H

#include <keel/tensor.h>

/* It is called once, on the thread that lets go of the last tensor that uses the memory. */
typedef void keel_release_callback(void *user);

/* A tensor on `device`, which is the CPU, whose row-major elements are the `size` bytes at `bytes`.
 * They are aligned for the dtype, and each bool is 0 or 1.
 *
 * Keel never writes to them: keel_write copies first. The program may, between its calls of Keel,
 * and the tensor then has the new values. So has whatever shares its storage: a view, a clone, an
 * entry of a dict, or keel_contiguous of it. The result of any other op keeps the values that it
 * had.
 *
 * `release`, which may be NULL, is called when Keel is done with the memory: after a failure, at
 * once. */
KEEL_API keel_tensor *keel_wrap(keel_device *device, keel_dtype dtype, keel_shape shape,
                                const void *bytes, size_t size, keel_release_callback *release,
                                void *user);

#endif
