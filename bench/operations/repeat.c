/* Calls ggml from a loop in C, so that a small op's time is not that of Python's foreign calls. */
#include <stdint.h>

typedef int compute_function(void *first, void *second);

__attribute__((visibility("default"))) int repeat(compute_function *compute, void *first,
                                                  void *second, int64_t calls);

/* Returns the first status that is not 0. */
int repeat(compute_function *compute, void *first, void *second, int64_t calls) {
    int status = 0;
    for (int64_t i = 0; i < calls && status == 0; i++) status = compute(first, second);
    return status;
}
