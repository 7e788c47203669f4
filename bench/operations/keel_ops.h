/* Every op of rows.py, written with Keel's public interface. */
#ifndef BENCH_KEEL_OPS_H
#define BENCH_KEEL_OPS_H

#include <keel/keel.h>

enum { MAX_INPUTS = 3 };

typedef struct operands {
    keel_device *device;
    keel_device *host; /* for a download */
    keel_tensor *x[MAX_INPUTS];
    keel_shape numbers;
    keel_dtype dtype; /* of the result */
} operands;

typedef keel_tensor *op_function(const operands *in);

/* NULL if there is none of that name. */
op_function *find_op(const char *name);

#endif
