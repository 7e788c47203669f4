/* A device spec, in a build whose only device is the CPU. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *spec = strndup((const char *)data, size);
    keel_device_info info;
    if (keel_device_find(spec, &info) == KEEL_OK) {
        require(strcmp(info.id, "cpu") == 0);
    } else {
        require_message();
    }
    free(spec);
    return 0;
}
