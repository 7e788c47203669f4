/* Jansson has one pair of allocation functions for the process. Those set here pass every call on
 * to the pair before them, but on a thread that is inside json_guarded_load. There the memory is
 * that call's own, so a failure can jump out of Jansson and leave nothing behind. */
#include "io/json_guard.h"

#include "base/error.h"
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>

typedef struct block {
    struct block *next;
    max_align_t content[];
} block;

typedef struct parse {
    jmp_buf short_of_memory;
    block *blocks;
    size_t used;            /* of `first` */
    max_align_t first[128]; /* enough for a tensor's entry */
} parse;

static _Thread_local parse *current;
static json_malloc_t others_malloc;
static json_free_t others_free;

static void *guarded_malloc(size_t size) {
    parse *self = current;
    if (!self) return others_malloc(size);
    size_t units = size / sizeof(max_align_t) + 1;
    if (units <= sizeof self->first / sizeof *self->first - self->used) {
        self->used += units;
        return &self->first[self->used - units];
    }
    block *added = malloc(sizeof *added + size);
    if (!added) longjmp(self->short_of_memory, 1);
    added->next = self->blocks;
    self->blocks = added;
    return added->content;
}

static void guarded_free(void *memory) {
    if (!current) others_free(memory);
}

static void install(void) {
    json_object_seed(0); /* so that no jump can leave that half done */
    json_get_alloc_funcs(&others_malloc, &others_free);
    json_set_alloc_funcs(guarded_malloc, guarded_free);
}

/* Apart from its caller, because a longjmp leaves the locals of setjmp's caller indeterminate. */
static bool load(const char *text, size_t size, size_t flags, json_error_t *error, json_t **value) {
    if (setjmp(current->short_of_memory)) return false;
    *value = json_loadb(text, size, flags, error);
    return true;
}

keel_status json_guarded_load(const char *text, size_t size, size_t flags, json_error_t *error,
                              json_t **value) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
    parse self;
    self.blocks = NULL;
    self.used = 0;
    json_t *scanned = NULL;
    current = &self;
    bool has_memory = load(text, size, flags, error, &scanned);
    current = NULL;
    *value = scanned ? json_deep_copy(scanned) : NULL;

    /* This frees something only if the program has since set functions of its own. */
    current = &self;
    json_decref(scanned);
    current = NULL;
    for (block *next; self.blocks; self.blocks = next) {
        next = self.blocks->next;
        free(self.blocks);
    }
    return has_memory && (*value || !scanned) ? KEEL_OK : FAIL_HOST_MEMORY();
}
