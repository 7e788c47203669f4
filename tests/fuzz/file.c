/* A file of the format that EXTENSION names. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const keel_load_options options = {.float_dtype = size % 3 ? 0 : KEEL_BF16};
    use_up(keel_load_memory("x." EXTENSION, data, size, small_cpu(), &options));
    return 0;
}
