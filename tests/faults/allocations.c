#include "inject.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stddef.h>
#include <string.h>

_Thread_local bool in_library;

#ifdef __SANITIZE_ADDRESS__
long live_blocks(void) { return 0; }
#else

#define EXPORTED __attribute__((visibility("default")))

/* glibc's own names for its allocator. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *memory);

enum { MOST_BLOCKS = 4096 };
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks[MOST_BLOCKS];
static long block_count;

long live_blocks(void) { return block_count; }

static void *note(void *memory) {
    if (!memory || !in_library) return memory;
    pthread_mutex_lock(&lock);
    if (block_count < MOST_BLOCKS) blocks[block_count++] = memory;
    pthread_mutex_unlock(&lock);
    return memory;
}

static void forget(void *memory) {
    pthread_mutex_lock(&lock);
    for (long i = block_count - 1; memory && i >= 0; i--) {
        if (blocks[i] == memory) blocks[i] = blocks[--block_count];
    }
    pthread_mutex_unlock(&lock);
}

#define fails(call) fails_for(call, __builtin_return_address(0))

static bool fails_for(const char *call, void *caller) {
    if (!in_library || !fault_strikes(FAULT_ALLOCATION, call)) return false;
    Dl_info from;
    if (dladdr(caller, &from) && strstr(from.dli_fname, "libzip")) plan.struck_libzip = true;
    errno = ENOMEM;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
#include <stdlib.h>

EXPORTED void *malloc(size_t size) { return fails("malloc") ? NULL : note(__libc_malloc(size)); }

EXPORTED void *calloc(size_t count, size_t size) {
    return fails("calloc") ? NULL : note(__libc_calloc(count, size));
}

EXPORTED void *realloc(void *memory, size_t size) {
    if (fails("realloc")) return NULL;
    forget(memory);
    return note(__libc_realloc(memory, size));
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
    return fails("aligned_alloc") ? NULL : note(__libc_memalign(alignment, size));
}

EXPORTED int posix_memalign(void **memory, size_t alignment, size_t size) {
    *memory = aligned_alloc(alignment, size);
    return *memory ? 0 : ENOMEM;
}

EXPORTED void free(void *memory) {
    forget(memory);
    __libc_free(memory);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* C++'s operator new. The shader compiler is the only C++ here, and it counts as a driver. */
EXPORTED void *_Znwm(size_t size);
EXPORTED void *_Znam(size_t size);
void *_Znwm(size_t size) { return __libc_malloc(size); }
void *_Znam(size_t size) { return __libc_malloc(size); }

#endif
