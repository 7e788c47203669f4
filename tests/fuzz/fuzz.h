/* What the libFuzzer targets share. ./dev fuzz runs them. */
#ifndef KEEL_TESTS_FUZZ_H
#define KEEL_TESTS_FUZZ_H

#include <keel/keel.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition) ((condition) ? (void)0 : report_finding(#condition))

static inline void report_finding(const char *condition) {
    fprintf(stderr, "%s is false; the last error is \"%s\"\n", condition, keel_last_error());
    abort();
}

/* A refusal is one line that says something. */
static inline void require_message(void) {
    require(keel_last_error()[0] && !strpbrk(keel_last_error(), "\n\r\x1B"));
}

/* The limit turns a file that unpacks to gigabytes into a refusal. */
static inline keel_device *small_cpu(void) {
    static keel_device *cpu;
    if (!cpu)
        cpu = keel_device_open_with("cpu",
                                    &(keel_device_options){.memory_limit = 1 << 20, .threads = 1});
    return cpu;
}

/* Reads every value, releases the dict, and checks that nothing is left. NULL is a refusal. */
static inline void use_up(keel_dict *dict) {
    if (!dict) require_message();
    for (size_t i = 0; i < keel_dict_count(dict); i++) {
        uint64_t hash;
        const bool has_values = keel_dict_entry_at(dict, i).dtype != KEEL_DTYPE_COUNT;
        require((keel_hash(keel_dict_tensor_at(dict, i), &hash) == KEEL_OK) == has_values);
    }
    for (size_t i = 0; i < keel_dict_key_count(dict); i++)
        require(keel_dict_get_value(dict, keel_dict_key_at(dict, i)));
    keel_dict_release(dict);
    require(keel_device_get_stats(small_cpu()).bytes_in_use == 0);
}

#endif
