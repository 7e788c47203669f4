/* A dtype's number in one byte, and then a scalar's text. What is read must print and read back. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    const keel_dtype dtype = data[0] % KEEL_DTYPE_COUNT;
    char *text = strndup((const char *)data + 1, size - 1);
    keel_scalar value, again;
    if (keel_scalar_parse(text, dtype, &value) == KEEL_OK) {
        require(keel_scalar_parse(keel_scalar_text(value).text, dtype, &again) == KEEL_OK);
        require(value.dtype == dtype && keel_scalar_equal(value, again));
    } else {
        require_message();
    }
    free(text);
    return 0;
}
