/* An entry is named after a hash of its key, and holds the code, then a checksum of code and key.
 */
#include "device/gpu/disk_cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define MAX_ENTRY_BYTES (16 << 20)

typedef struct entry {
    char path[PATH_MAX];
    uint64_t seed;
} entry;

/* A relative XDG_CACHE_HOME is ignored, as its specification asks. */
static bool locate(const char *toolchain, const char *source, entry *found) {
    const char *base = secure_getenv("XDG_CACHE_HOME");
    const char *below = "";
    if (!base || base[0] != '/') {
        base = secure_getenv("HOME");
        below = "/.cache";
    }
    if (!base || base[0] != '/') return false;
    XXH128_hash_t key =
        XXH3_128bits_withSeed(source, strlen(source), XXH3_64bits(toolchain, strlen(toolchain)));
    found->seed = key.low64;
    int length =
        snprintf(found->path, sizeof found->path, "%s%s/keel/kernels/%016" PRIx64 "%016" PRIx64,
                 base, below, key.high64, key.low64);
    return length > 0 && (size_t)length < sizeof found->path;
}

static bool read_entry(FILE *file, uint64_t seed, compiled_code *code) {
    struct stat status;
    uint64_t checksum;
    if (fstat(fileno(file), &status) != 0) return false;
    if (status.st_size <= (off_t)sizeof checksum || status.st_size > MAX_ENTRY_BYTES) return false;
    size_t size = (size_t)status.st_size - sizeof checksum;
    void *bytes = malloc(size);
    if (bytes && fread(bytes, size, 1, file) == 1 &&
        fread(&checksum, sizeof checksum, 1, file) == 1 &&
        checksum == XXH3_64bits_withSeed(bytes, size, seed)) {
        *code = (compiled_code){bytes, size};
        return true;
    }
    free(bytes);
    return false;
}

bool disk_cache_find(const char *toolchain, const char *source, compiled_code *code) {
    entry wanted;
    FILE *file = locate(toolchain, source, &wanted) ? fopen(wanted.path, "rbe") : NULL;
    if (!file) return false;
    bool found = read_entry(file, wanted.seed, code);
    (void)fclose(file);
    return found;
}

static void make_parents(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0700);
        *slash = '/';
    }
}

void disk_cache_store(const char *toolchain, const char *source, compiled_code code) {
    entry wanted;
    if (!locate(toolchain, source, &wanted)) return;
    make_parents(wanted.path);
    char temporary[PATH_MAX + sizeof ".XXXXXX"];
    (void)snprintf(temporary, sizeof temporary, "%s.XXXXXX", wanted.path);
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0) return;

    uint64_t checksum = XXH3_64bits_withSeed(code.bytes, code.size, wanted.seed);
    bool written = write(file, code.bytes, code.size) == (ssize_t)code.size &&
                   write(file, &checksum, sizeof checksum) == sizeof checksum;
    if (close(file) != 0 || !written || rename(temporary, wanted.path) != 0)
        (void)unlink(temporary);
}
