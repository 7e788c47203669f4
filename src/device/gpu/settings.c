/* The environment's settings, which docs/devices.md lists. $KEEL_GPU_TEST makes a device less
 * capable than it is, so that a software driver runs the code that other hardware would.
 * $KEEL_GPU_TILES replaces the tiles of its class. */
#include "device/gpu/plan.h"

#include <stdlib.h>

/* A limit can only be lowered, and a tile's size is a power of two up to `highest`. */
typedef struct setting {
    const char *name;
    size_t offset;
    int64_t lowest, highest;
} setting;

#define LIMIT(name, lowest) \
    { #name, offsetof(gpu_limits, name), lowest, 0 }
#define TILE(name, lowest, highest) \
    { #name, offsetof(gpu_tuning, name), lowest, highest }

static const setting limit_settings[] = {
    LIMIT(group_size, 1),   LIMIT(kernel_group_size, 1),
    LIMIT(group_count, 1),  LIMIT(shared_bytes, LEAST_SHARED_BYTES),
    LIMIT(inline_bytes, 0), LIMIT(narrow_index, 0),
    LIMIT(heap_bytes, 0),   LIMIT(buffer_bytes, 0),
    LIMIT(block_bytes, 0),  LIMIT(staging_bytes, 4096),
    LIMIT(f64, 0),          LIMIT(f16, 0),
    LIMIT(subgroups, 0),    LIMIT(matrices, 0),
    LIMIT(unified, 0),      LIMIT(prompt, 0),
    LIMIT(coherent, 0),     LIMIT(recycled, 0),
    LIMIT(software, 0),     {0},
};

static const setting tile_settings[] = {
    TILE(tile_side, 4, 16),   TILE(tile_block, 4, 8),     TILE(tile_depth, 4, 32),
    TILE(matrix_block, 0, 4), TILE(matrix_depth, 16, 64), {0},
};

static bool set(const setting *which, int64_t *field, int64_t value) {
    if (!which->highest) {
        *field = least(*field, greatest(value, which->lowest));
        return true;
    }
    *field = value;
    return value >= which->lowest && value <= which->highest && (value & (value - 1)) == 0;
}

/* Applies the NAME=NUMBER at `text`, and returns what follows it, or NULL if it is none. */
static const char *apply_one(const setting *settings, char *fields, const char *text) {
    size_t length = strcspn(text, "=");
    if (text[length] != '=' || text[length + 1] < '0' || text[length + 1] > '9') return NULL;
    char *end;
    int64_t value = strtoll(text + length + 1, &end, 10);
    if (*end != ',' && *end != '\0') return NULL;
    for (const setting *which = settings; which->name; which++) {
        if (strlen(which->name) != length || strncmp(which->name, text, length) != 0) continue;
        if (!set(which, (int64_t *)(fields + which->offset), value)) return NULL;
        return *end ? end + 1 : end;
    }
    return NULL;
}

static keel_status apply(const char *variable, const setting *settings, void *fields,
                         const char *example) {
    for (const char *text = getenv(variable), *rest; text && *text; text = rest) {
        rest = apply_one(settings, fields, text);
        if (!rest) {
            return FAIL(KEEL_ERROR_ARGUMENT, "%s: cannot use \"%.40s\"; it takes a list such as %s",
                        variable, text, example);
        }
    }
    return KEEL_OK;
}

keel_status gpu_apply_test_mode(gpu_limits *limits) {
    return apply("KEEL_GPU_TEST", limit_settings, limits, "group_size=128,f64=0");
}

keel_status gpu_apply_tiles(gpu_tuning *tuning) {
    return apply("KEEL_GPU_TILES", tile_settings, tuning, "tile_block=8,tile_depth=16");
}
