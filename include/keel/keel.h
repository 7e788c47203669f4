/* Keel: tensors on the CPU, on Vulkan and on OpenCL. Programs include this header alone; the
 * headers that it lists are the reference manual. Back ends include <keel/backend.h>, and
 * <keel/dlpack.h>, <keel/vulkan.h> and <keel/opencl.h> share tensors with other libraries. */
#ifndef KEEL_KEEL_H
#define KEEL_KEEL_H

#include <keel/arrange.h>
#include <keel/device.h>
#include <keel/dict.h>
#include <keel/dispatch.h>
#include <keel/dtype.h>
#include <keel/elementwise.h>
#include <keel/error.h>
#include <keel/file.h>
#include <keel/image.h>
#include <keel/index.h>
#include <keel/make.h>
#include <keel/network.h>
#include <keel/random.h>
#include <keel/reduce.h>
#include <keel/scalar.h>
#include <keel/scope.h>
#include <keel/shape.h>
#include <keel/stream.h>
#include <keel/tensor.h>
#include <keel/view.h>
#include <keel/wrap.h>

#endif
