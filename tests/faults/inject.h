/* Makes one call of a kind fail, or that call and all after it. Each kind has a file that stands
 * between the library and what it calls. */
#ifndef KEEL_TESTS_INJECT_H
#define KEEL_TESTS_INJECT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum fault_kind { FAULT_ALLOCATION, FAULT_FILE, FAULT_DRIVER, FAULT_KINDS } fault_kind;

typedef struct fault_plan {
    atomic_bool armed;
    fault_kind kind;
    bool persists;
    atomic_long calls_left;     /* before the fault; below zero once it has struck */
    const char *_Atomic victim; /* the first call that failed */
    bool struck_libzip;
} fault_plan;

extern fault_plan plan;

static inline bool fault_strikes(fault_kind kind, const char *call) {
    if (!plan.armed || kind != plan.kind) return false;
    const long left = plan.calls_left--;
    if (left == 0) plan.victim = call;
    return left == 0 || (left < 0 && plan.persists);
}

/* All the calls in question take at most ten integers and pointers, and return one. Keel's two
 * processors pass those alike, so one signature serves for all. */
typedef uintptr_t word;
#define WORDS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j
#define PASS_WORDS a, b, c, d, e, f, g, h, i, j
typedef word any_function(WORDS);

/* Set on the test's thread, but not while it is inside a driver, whose allocations are its own. */
extern _Thread_local bool in_library;

/* Blocks that the library has allocated, and objects that drivers have made for it, less those
 * that it has given back. Under ASan, which looks for leaks itself, the first is always 0. */
long live_blocks(void);
extern long live_driver_objects;

void watch_driver(const char *backend);

#endif
