/* Sharing CPU tensors with NumPy, PyTorch and others, through DLPack's DLManagedTensor: what a
 * Python capsule named "dltensor" holds. Threads are as in tensor.h. */
#ifndef KEEL_DLPACK_H
#define KEEL_DLPACK_H

#include <keel/tensor.h>

struct DLManagedTensor; /* from <dlpack/dlpack.h> */

/* A tensor on `device`, which is the CPU, that uses the memory of `managed` as keel_wrap would,
 * with any strides. It takes `managed` over, and calls its deleter: after a failure, at once. */
KEEL_API keel_tensor *keel_from_dlpack(keel_device *device, struct DLManagedTensor *managed);

/* Describes a CPU tensor, and keeps its memory until the caller calls the result's deleter, from
 * any thread. Returns NULL on failure.
 *
 * What the other library writes there shows in `tensor` and its views. A later keel_write does not
 * reach the other library: it copies first. Two kinds of tensor are copied instead of shared: one
 * in memory that Keel has only wrapped or imported, which may be read-only, and a view with a
 * negative stride, since PyTorch takes none. */
KEEL_API struct DLManagedTensor *keel_to_dlpack(const keel_tensor *tensor);

#endif
