/* Compiled kernels in $XDG_CACHE_HOME/keel/kernels, keyed by the toolchain and the source.
 * Processes may share the folder, and any fault is a miss. */
#ifndef KEEL_GPU_DISK_CACHE_H
#define KEEL_GPU_DISK_CACHE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct compiled_code {
    void *bytes; /* from malloc */
    size_t size;
} compiled_code;

bool disk_cache_find(const char *toolchain, const char *source, compiled_code *code);
void disk_cache_store(const char *toolchain, const char *source, compiled_code code);

#endif
