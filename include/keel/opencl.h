/* Keel on a program's own OpenCL context and queue.
 *
 * The rule. The queue is in order, and Keel's work is in it: what the program enqueues after
 * keel_opencl_buffer follows the work that makes that tensor, and Keel's later ops follow what the
 * program has enqueued. Neither side needs an event or a wait.
 *
 * Otherwise, threads are as in tensor.h. */
#ifndef KEEL_OPENCL_H
#define KEEL_OPENCL_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

#include <CL/cl.h>
#include <keel/tensor.h>

/* Returns a new device on the queue's context and device, whose reference the caller owns, or NULL.
 * It retains the queue and the context. `options` may be NULL. Thread-safe. */
KEEL_API keel_device *keel_opencl_open(cl_command_queue queue, const keel_device_options *options);

typedef struct keel_opencl_range {
    cl_mem buffer;
    size_t offset, size; /* in bytes; the offset is 0 unless the tensor is a view */
} keel_opencl_range;

/* Where a contiguous tensor's elements are, on a device from keel_opencl_open. The buffer is
 * Keel's. An empty tensor fails.
 *
 * It enqueues the work that makes the tensor, and does not wait for it. Call it again before each
 * use, and keep the tensor until the commands that use it are enqueued. What they write shows in
 * the tensor and in those that share its storage. */
KEEL_API keel_status keel_opencl_buffer(const keel_tensor *tensor, keel_opencl_range *where);

#endif
