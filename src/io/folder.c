#include "io/folder.h"

#include "base/error.h"
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* In order of preference. The last two can only be refused, but their refusals say why. */
static const char *const PATTERNS[] = {
    "model.safetensors",
    "model.safetensors.index.json",
    "*.safetensors.index*.json",
    "*-of-[0-9]*.safetensors",
    "*.safetensors",
    "*.gguf",
    "pytorch_model*.bin",
    "*.pt*",
};
enum { PATTERN_COUNT = sizeof PATTERNS / sizeof *PATTERNS, LONE_SHARD = 3 };

typedef struct candidates {
    int rank; /* of the best pattern that matched */
    char first[NAME_MAX + 1], second[NAME_MAX + 1];
} candidates;

static void consider(candidates *best, const char *name) {
    int rank = 0;
    while (rank < PATTERN_COUNT && fnmatch(PATTERNS[rank], name, FNM_CASEFOLD | FNM_PERIOD) != 0)
        rank++;
    if (rank < best->rank) *best = (candidates){.rank = rank};
    if (rank != best->rank) return;
    snprintf(best->first[0] ? best->second : best->first, NAME_MAX + 1, "%s", name);
}

static keel_status choose(DIR *folder, candidates *best) {
    *best = (candidates){.rank = PATTERN_COUNT};
    for (struct dirent *item; errno = 0, (item = readdir(folder));) consider(best, item->d_name);
    if (errno) return FAIL(KEEL_ERROR_IO, "%s", strerror(errno));
    if (best->rank == PATTERN_COUNT) {
        return FAIL(KEEL_ERROR_NOT_FOUND, "the folder holds no checkpoint: no model.safetensors, "
                                          "and no model.safetensors.index.json");
    }
    if (best->rank == LONE_SHARD) {
        return FAIL(KEEL_ERROR_NOT_FOUND,
                    "the folder holds shards, such as %s, but no model.safetensors.index.json",
                    best->first);
    }
    if (!best->second[0] || best->rank >= PATTERN_COUNT - 2) return KEEL_OK;
    return FAIL(KEEL_ERROR_ARGUMENT, "the folder holds both %s and %s; name the one to read",
                best->first, best->second);
}

keel_status folder_resolve(const char *path, char **file) {
    DIR *folder = opendir(path);
    if (!folder) {
        if (errno != ENOTDIR) return FAIL(KEEL_ERROR_IO, "%s", strerror(errno));
        *file = strdup(path);
        return *file ? KEEL_OK : FAIL_HOST_MEMORY();
    }
    candidates best;
    keel_status status = choose(folder, &best);
    closedir(folder);
    TRY(status);
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    if (asprintf(file, "%s%s%s", path, slash, best.first) >= 0) return KEEL_OK;
    *file = NULL;
    return FAIL_HOST_MEMORY();
}
