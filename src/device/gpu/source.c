/* Puts a kernel's text together, in the order that shaders/kernels/common.h gives. */
#include "device/gpu/source.h"

#include "base/compose.h"

#define INCLUDE "\n#include \""
#define DIGITS "0123456789"

static const char *find_file(const char *path, size_t length) {
    for (const shader_file *file = shader_files; file->path; file++) {
        if (strncmp(file->path, path, length) == 0 && !file->path[length]) return file->text;
    }
    return "#error a file is not embedded\n";
}

/* Writes the text up to `end`, with `suffix` on each literal that has a point and no suffix of its
 * own. GLSL's preprocessor cannot paste one on. */
static void write_with_suffix(FILE *out, const char *text, const char *end, const char *suffix) {
    for (const char *point; *suffix && (point = memchr(text, '.', (size_t)(end - text)));) {
        size_t digits = strspn(point + 1, DIGITS);
        const char *next = point + 1 + digits;
        if (digits && *next == 'e') next += 1 + strspn(next + 1, "+-" DIGITS);
        fprintf(out, "%.*s%s", (int)(next - text), text, digits && *next != 'f' ? suffix : "");
        text = next;
    }
    fprintf(out, "%.*s\n", (int)(end - text), text);
}

/* The same for a whole text, with the embedded files that it includes. */
static void expand(FILE *out, const char *text, const char *suffix) {
    for (const char *line; (line = strstr(text, INCLUDE));) {
        const char *name = line + strlen(INCLUDE);
        size_t length = strcspn(name, "\"");
        write_with_suffix(out, text, line, suffix);
        expand(out, find_file(name, length), suffix);
        text = name + length + 1;
    }
    write_with_suffix(out, text, text + strlen(text), suffix);
}

static void include_with_suffix(FILE *out, const char *path, const char *suffix) {
    expand(out, find_file(path, strlen(path)), suffix);
}

static void include(FILE *out, const char *path) { include_with_suffix(out, path, ""); }

static void write_arguments(FILE *out, const kernel_key *key) {
    fputs("#define ARGUMENTS", out);
    for (int i = 0; i < key->trait_count; i++) {
        const kernel_trait *trait = &key->traits[i];
        switch (trait->kind) {
        case TRAIT_INDEX: fprintf(out, " Index %s;", trait->name); break;
        case TRAIT_INDICES: fprintf(out, " Index %s[%u];", trait->name, trait->value); break;
        case TRAIT_BITS: fprintf(out, " u64 %s[%u];", trait->name, trait->value); break;
        case TRAIT_VALUE:
            fprintf(out, " %s %s;", keel_dtype_name(dtype_lane(key->operand)), trait->name);
            break;
        case TRAIT_VIEW:
            if (!trait->view.strides) break;
            fprintf(out, " Index offset_%s; Index strides_%s[%d];", trait->name, trait->name,
                    trait->view.strides);
            break;
        default: break;
        }
    }
    fputs("\n", out);
}

static void write_lane(FILE *out, const gpu_driver *driver, keel_dtype lane) {
    const char *suffix = lane == KEEL_F64 ? driver->f64_suffix : "";
    const char *name = keel_dtype_name(lane);
    fputs("#undef T\n#undef LANE\n#undef LANE_BITS\n#undef LANE_FLOAT\n#undef LANE_SIGNED\n", out);
    fprintf(out, "#define T %s\n#define LANE(name) name##_%s\n", name, name);
    fprintf(out, "#define LANE_BITS %zu\n#define LANE_FLOAT %d\n#define LANE_SIGNED %d\n",
            8 * dtype_size(lane), dtype_is_float(lane), keel_dtype_is_signed(lane));
    include_with_suffix(out, "math/lane.h", suffix);
    include(out, "kernels/lane.h");
}

/* The kernel's own lane comes last, and stays defined. */
static void write_lanes(FILE *out, const gpu_driver *driver, const kernel_key *key) {
    keel_dtype own = dtype_is_valid(key->operand) ? dtype_lane(key->operand) : KEEL_DTYPE_COUNT;
    for (keel_dtype lane = 0; lane < KEEL_DTYPE_COUNT; lane++) {
        if (lane != own && key->lanes & (1u << lane)) write_lane(out, driver, lane);
    }
    if (own == KEEL_DTYPE_COUNT) {
        fputs("#undef T\n", out);
        return;
    }
    write_lane(out, driver, own);
    fprintf(out, "#define LANE_FORMAT %u\n#define Vector %sx4\n", dtype_format(own),
            keel_dtype_name(own));
}

/* `buffers` counts those that earlier views have taken. */
static void write_view(FILE *out, const char *name, view_trait view, int *buffers) {
    size_t bits = 8 * dtype_size(view.dtype);
    fprintf(out, "#define HAS_%s\n#define VIEW(name) name##_%s\n", name, name);
    fprintf(out, "#define VIEW_ONE(name) name##_one%zu\n", bits);
    if (view.access != ACCESS_POSITIONS) fprintf(out, "#define VIEW_NUMBER %d\n", (*buffers)++);
    fprintf(out, "#define VIEW_BITS %zu\n", bits);
    fprintf(out, "#define VIEW_FORMAT %u\n#define VIEW_READ_FORMAT %u\n", dtype_format(view.dtype),
            dtype_format(view.read_as));
    fprintf(out, "#define VIEW_PACKED %d\n#define VIEW_STRIDED %d\n", view.access == ACCESS_PACKS,
            view.strides > 0);
    include(out, "kernels/view.h");
}

static void write_traits(FILE *out, const kernel_key *key) {
    int buffers = 0;
    for (int i = 0; i < key->trait_count; i++) {
        const kernel_trait *trait = &key->traits[i];
        if (trait->kind == TRAIT_VIEW) write_view(out, trait->name, trait->view, &buffers);
        if (trait->kind == TRAIT_NUMBER) fprintf(out, "#define %s %u\n", trait->name, trait->value);
        if (trait->kind == TRAIT_TEXT) fprintf(out, "%s\n", trait->name);
    }
}

static void write_needs(FILE *out, uint32_t needs, const gpu_limits *limits) {
    fprintf(out, "#define HAS_F64 %d\n", !!(needs & NEEDS_F64));
    fprintf(out, "#define CONVERTS_F16 %d\n", !!(needs & NEEDS_F16_CONVERSIONS));
    fprintf(out, "#define MATRICES_F16 %d\n", !!(needs & NEEDS_F16_MATRICES));
    fprintf(out, "#define MATRICES_BF16 %d\n", !!(needs & NEEDS_BF16_MATRICES));
    fprintf(out, "#define SUBGROUP_SIZE %" PRId64 "\n",
            needs & NEEDS_SUBGROUPS ? limits->subgroup_size : 0);
}

typedef struct request {
    const kernel *kernel;
    bool arguments_inline;
} request;

static bool write_source(FILE *out, const void *user) {
    const request *wanted = user;
    const kernel *k = wanted->kernel;
    const kernel_key *key = &k->key;
    fputs(k->gpu->driver->header, out);
    fprintf(out, "#define GROUP_SIZE %u\n#define OUTER_RANK %d\n", key->group_size,
            key->outer_rank);
    fprintf(out, "#define Index %s\n#define PACK %u\n", key->wide ? "u64" : "u32", key->pack);
    write_needs(out, key->needs, &k->gpu->limits);
    fprintf(out, "#define BUFFER_COUNT %d\n#define ARGUMENTS_INLINE %d\n", k->buffer_count,
            wanted->arguments_inline);
    write_arguments(out, key);
    include(out, k->gpu->driver->prelude);
    include(out, "math/format.h");
    include(out, "math/cast.h");
    write_lanes(out, k->gpu->driver, key);
    include(out, "kernels/common.h");
    write_traits(out, key);
    if (k->generate) k->generate(out, k->launch);
    include(out, key->file);
    return true;
}

keel_status source_build(const kernel *k, bool arguments_inline, char **text) {
    size_t length;
    return compose_text(write_source, &(request){k, arguments_inline}, text, &length);
}
