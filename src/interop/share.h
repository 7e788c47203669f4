/* Memory that Keel and another library can both reach. */
#ifndef KEEL_INTEROP_SHARE_H
#define KEEL_INTEROP_SHARE_H

#include "ops/check.h"
#include <keel/wrap.h>

/* A tensor on the host's memory. The view's buffer is its first element, and its offset is 0. */
keel_tensor *share_borrow(const char *op, keel_device *device, keel_view view,
                          keel_release_callback *release, void *user);

/* Computes a tensor and whatever waits to read it, so that another library may write to it. */
keel_status share_lend(const char *op, const keel_tensor *tensor);

/* The same, for the bytes of a contiguous tensor on a device that the program gave to `backend`. */
keel_status share_lend_range(const char *op, const keel_tensor *tensor, const keel_backend *backend,
                             keel_range *range);

#endif
