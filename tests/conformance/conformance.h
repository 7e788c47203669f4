/* The conformance suite: named cases that any device must pass. Everything here is thread-safe. */
#ifndef KEEL_CONFORMANCE_H
#define KEEL_CONFORMANCE_H

#include <keel/device.h>

typedef struct conformance_text {
    char text[1024];
} conformance_text;

/* A `one_in` that spares a GPU most of its compiling. */
enum { CONFORMANCE_QUICK = 8 };

typedef struct conformance_effort {
    int one_in; /* of the many dtypes and random shapes that a case may list: 1 checks them all */
    /* For a simulator: a case stops once its inputs and results pass this many elements. 0 is no
     * limit. */
    int64_t budget;
} conformance_effort;

int conformance_count(void);

/* "group/case", for an index below the count. */
conformance_text conformance_name(int index);

/* Whether the case passes. If not, `failure` names the device, the input and both values. */
bool conformance_run(int index, keel_device *device, conformance_effort effort,
                     conformance_text *failure);

#endif
