/* Running a described kernel: find or compile it, lay its arguments out, and cut it into
 * dispatches. */
#include "device/gpu/source.h"

#include <stdlib.h>
#include <xxhash.h>

struct cached_kernel {
    struct cached_kernel *next;
    void *program; /* NULL if the driver refused its workgroup size */
    size_t key_bytes;
    unsigned char key[];
};

typedef struct packed_arguments {
    int64_t size;
    unsigned char bytes[GPU_MAX_ARGUMENT_BYTES];
} packed_arguments;

/* Fields are aligned to their size in both shading languages. Devices are little-endian. */
static void pack_field(packed_arguments *packed, uint64_t value, size_t size) {
    packed->size = round_up(packed->size, size);
    memcpy(packed->bytes + packed->size, &value, size);
    packed->size += size;
}

static size_t index_size(const kernel_key *key) { return key->wide ? 8 : 4; }

static void pack_arguments(const kernel *k, packed_arguments *packed) {
    const uint64_t *value = k->values;
    size_t widest = 4;
    for (int i = 0; i < k->key.trait_count; i++) {
        const kernel_trait *trait = &k->key.traits[i];
        size_t size = index_size(&k->key);
        uint32_t count = 1;
        switch (trait->kind) {
        case TRAIT_INDEX: break;
        case TRAIT_INDICES: count = trait->value; break;
        case TRAIT_VIEW: count = trait->view.strides ? trait->view.strides + 1u : 0; break;
        case TRAIT_BITS:
            count = trait->value;
            size = 8;
            break;
        case TRAIT_VALUE: size = dtype_size(dtype_lane(k->key.operand)); break;
        default: count = 0;
        }
        for (uint32_t j = 0; j < count; j++) pack_field(packed, *value++, size);
        widest = greatest(widest, size);
    }
    packed->size = round_up(packed->size, widest);
}

static keel_status compile(const kernel *k, bool arguments_inline, void **program) {
    char *text;
    keel_status status = source_build(k, arguments_inline, &text);
    gpu_source source = {text, k->key.group_size, k->key.needs};
    if (status == KEEL_OK) status = k->gpu->driver->compile(k->gpu, &source, program);
    free(text);
    if (status != KEEL_OK) return FAIL(status, "compiling %s: %s", k->key.file, keel_last_error());
    k->gpu->compiles++;
    return KEEL_OK;
}

static keel_status find_program(const kernel *k, bool arguments_inline, void **program) {
    size_t bytes = offsetof(kernel_key, traits) + (size_t)k->key.trait_count * sizeof(kernel_trait);
    size_t buckets = sizeof k->gpu->kernels / sizeof(void *);
    struct cached_kernel **bucket = &k->gpu->kernels[XXH3_64bits(&k->key, bytes) % buckets];
    for (const struct cached_kernel *entry = *bucket; entry; entry = entry->next) {
        *program = entry->program;
        if (entry->key_bytes == bytes && memcmp(entry->key, &k->key, bytes) == 0) return KEEL_OK;
    }

    struct cached_kernel *entry = malloc(sizeof *entry + bytes);
    if (!entry) return FAIL_HOST_MEMORY();
    keel_status status = compile(k, arguments_inline, program);
    if (status != KEEL_OK) {
        free(entry);
        return status;
    }
    *entry = (struct cached_kernel){*bucket, *program, bytes};
    memcpy(entry->key, &k->key, bytes);
    *bucket = entry;
    return KEEL_OK;
}

void kernel_cache_clear(gpu_device *gpu) {
    for (size_t i = 0; i < sizeof gpu->kernels / sizeof(void *); i++) {
        while (gpu->kernels[i]) {
            struct cached_kernel *entry = gpu->kernels[i];
            gpu->kernels[i] = entry->next;
            if (entry->program) gpu->driver->discard(gpu, entry->program);
            free(entry);
        }
    }
}

keel_status kernel_run(kernel *k, int64_t groups, int64_t group_cost) {
    gpu_device *gpu = k->gpu;
    if (k->overflowed)
        return FAIL(KEEL_ERROR_UNSUPPORTED, "%s has too many arguments", k->key.file);
    if (k->key.needs & NEEDS_F64 && !gpu->limits.f64) {
        return FAIL(KEEL_ERROR_UNSUPPORTED, "the device has no f64 arithmetic; cast to f32?");
    }
    /* Some devices give f16 and f64 one mode for subnormals, and f64 has only the default. Some
     * compilers drop a conversion to f16 and back. */
    if (k->key.needs & NEEDS_F64 || k->rounds_to_f16)
        k->key.needs &= ~(uint32_t)NEEDS_F16_CONVERSIONS;
    kernel_reach(k, groups * k->key.group_size);

    packed_arguments packed = {0};
    pack_arguments(k, &packed);
    gpu_dispatch dispatch = {
        .buffers = k->buffers,
        .buffer_count = k->buffer_count,
        .arguments = packed.bytes,
        .argument_bytes = packed.size,
        .arguments_inline = 8 * k->buffer_count + packed.size <= gpu->limits.inline_bytes,
        .group_size = k->key.group_size,
    };
    TRY(find_program(k, dispatch.arguments_inline, &dispatch.program));
    if (!dispatch.program) {
        gpu->refused_size = k->key.group_size;
        return FAIL(KEEL_ERROR_UNSUPPORTED, "the driver cannot run %s in workgroups of %u",
                    k->key.file, k->key.group_size);
    }

    if (gpu->trace) gpu->trace->next.kernel = k->key.file;
    gpu->launches++;
    int64_t most = least(gpu->limits.group_count,
                         divide_up(gpu->tuning.dispatch_cost, greatest(group_cost, 1)));
    for (int64_t first = 0; first < groups; first += most) {
        memcpy(packed.bytes, &first, index_size(&k->key));
        dispatch.group_count = (uint32_t)least(most, groups - first);
        dispatch.cost = dispatch.group_count * group_cost;
        TRY(gpu->driver->dispatch(gpu, &dispatch));
        gpu->dispatches++;
    }
    return KEEL_OK;
}

keel_status kernel_run_each(kernel *k, int64_t count, int64_t cost) {
    return kernel_run(k, divide_up(count, k->key.group_size), cost * k->key.group_size);
}
