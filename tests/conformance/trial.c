/* One run of one case: its memory, its random numbers and its way out. */
#include "trial.h"

#include <stdarg.h>
#include <stdlib.h>

enum { FAILED = 1, OVER_BUDGET };

struct block {
    struct block *next;
    max_align_t content[];
};

static void release_all(trial *t) {
    keel_scope_end(t->scope, NULL);
    while (t->blocks) {
        struct block *next = t->blocks->next;
        free(t->blocks);
        t->blocks = next;
    }
}

/* Apart from trial_run, because a longjmp leaves the locals of setjmp's caller indeterminate. */
static bool reaches_end(trial *t, void (*run)(trial *t)) {
    switch (setjmp(t->exit)) {
    case 0: run(t); return true;
    case OVER_BUDGET: return true;
    default: return false;
    }
}

static uint64_t mix_in(uint64_t seed, const char *text) {
    for (; *text; text++) seed = seed * 31 + (uint8_t)*text;
    return seed;
}

bool trial_run(named_case which, keel_device *device, conformance_effort effort,
               conformance_text *failure) {
    trial t = {.device = device, .effort = effort, .scope = keel_scope_begin(), .failure = failure};
    t.sampler = mix_in(mix_in(0, keel_device_id(device)), which.name);
    const bool passed = reaches_end(&t, which.run);
    release_all(&t);
    return passed;
}

void given(trial *t, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(t->input, sizeof t->input, format, arguments);
    va_end(arguments);
}

void fail_trial(trial *t, const char *format, ...) {
    char *text = t->failure->text;
    const size_t size = sizeof t->failure->text;
    const int used = snprintf(text, size, "on %s%s%s: ", keel_device_id(t->device),
                              t->input[0] ? ", given " : "", t->input);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, size - (size_t)used, format, arguments);
    va_end(arguments);
    longjmp(t->exit, FAILED);
}

void spend(trial *t, int64_t elements) {
    t->spent += elements;
    if (t->effort.budget && t->spent > t->effort.budget) longjmp(t->exit, OVER_BUDGET);
}

void *allocate(trial *t, int64_t count, size_t size) {
    if (t->effort.budget && count > 8 * t->effort.budget) spend(t, count);
    struct block *block = calloc(1, sizeof *block + (size_t)count * size);
    if (!block) fail_trial(t, "the host has no memory for %lld items", (long long)count);
    block->next = t->blocks;
    t->blocks = block;
    return block->content;
}

void tidy(trial *t) {
    release_all(t);
    t->scope = keel_scope_begin();
}

/* SplitMix64. */
static uint64_t next_bits(uint64_t *state) {
    uint64_t bits = *state += 0x9E3779B97F4A7C15u;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
    return bits ^ bits >> 31;
}

uint64_t random_bits(trial *t) { return next_bits(&t->random); }

int64_t random_below(trial *t, int64_t limit) {
    return (int64_t)(random_bits(t) % (uint64_t)limit);
}

int64_t random_between(trial *t, int64_t lowest, int64_t highest) {
    return lowest + random_below(t, highest - lowest + 1);
}

keel_shape random_shape(trial *t, int rank, int64_t smallest, int64_t largest) {
    keel_shape shape = {.rank = rank};
    for (int axis = 0; axis < rank; axis++) shape.dims[axis] = random_between(t, smallest, largest);
    return shape;
}

bool sampled(trial *t) {
    const bool is_first = !t->has_sampled;
    t->has_sampled = true;
    return next_bits(&t->sampler) % (uint64_t)t->effort.one_in == 0 || is_first;
}
