/* Writes a few valid inputs for each target into seeds/TARGET/, and the files that index.c reads.
 */
#include "fuzz.h"

#include <sys/stat.h>

static const char *seed_path(const char *target, const char *extension) {
    static char path[256];
    static int count;
    mkdir("seeds", 0777);
    snprintf(path, sizeof path, "seeds/%s", target);
    mkdir(path, 0777);
    snprintf(path, sizeof path, "seeds/%s/%d%s", target, count++, extension);
    return path;
}

static void write_seed(const char *target, const void *bytes, size_t size) {
    FILE *file = fopen(seed_path(target, ""), "wb");
    require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

#define SEED(target, literal) write_seed(target, literal, sizeof(literal) - 1)

static void save_one(const char *path, const char *name, keel_dtype dtype) {
    keel_dict *dict = keel_dict_new();
    keel_dict_set(dict, name, keel_ones(small_cpu(), dtype, KEEL_SHAPE(2, 3)));
    require(keel_save(path, dict, NULL) == KEEL_OK);
    keel_dict_release(dict);
}

static void save_dicts(void) {
    keel_dict *dict = keel_dict_new();
    keel_dict_set(dict, "empty", keel_ones(small_cpu(), KEEL_F16, KEEL_SHAPE(0, 3)));
    keel_dict_set(dict, "flag", keel_ones(small_cpu(), KEEL_BOOL, KEEL_SHAPE()));
    keel_dict_set(dict, "w\xC3\xA9", keel_ones(small_cpu(), KEEL_F64, KEEL_SHAPE(3, 1, 2)));
    for (int compress = 0; compress < 2; compress++)
        require(
            !keel_save(seed_path("npz", ".npz"), dict, &(keel_save_options){.compress = compress}));
    const keel_value items[] = {{KEEL_VALUE_SCALAR, .scalar = keel_f32(0.5f)},
                                {KEEL_VALUE_TEXT, 2, .text = "a\n"},
                                {KEEL_VALUE_LIST, .items = NULL}};
    keel_dict_set_value(dict, "list", &(keel_value){KEEL_VALUE_LIST, 3, .items = items});
    keel_dict_set_scalar(dict, "nan", (keel_scalar){KEEL_F16, 0xFE01});
    keel_dict_set_text(dict, "format", "pt");
    require(keel_save(seed_path("safetensors", ".safetensors"), dict, NULL) == KEEL_OK);
    require(keel_save("shards/b.safetensors", dict, NULL) == KEEL_OK);
    keel_dict_release(dict);
}

/* One tensor of 256 zeros in a type, after an alignment and a list of texts. */
static void write_gguf(uint8_t type) {
    static const char start[] =
        "GGUF\3\0\0\0\1\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0"
        "\x11\0\0\0\0\0\0\0general.alignment\4\0\0\0\x40\0\0\0"
        "\1\0\0\0\0\0\0\0k\x09\0\0\0\x08\0\0\0\1\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0a"
        "\1\0\0\0\0\0\0\0w\1\0\0\0\0\1\0\0\0\0\0\0";
    char file[128 + 512] = {0};
    memcpy(file, start, sizeof start - 1);
    file[sizeof start - 1] = (char)type;
    write_seed("gguf", file, sizeof file);
}

int main(void) {
    const keel_scope scope = keel_scope_begin();
    mkdir("shards", 0777);
    save_dicts();
    save_one("shards/a.safetensors", "x", KEEL_BF16);
    save_one("outside.safetensors", "outside", KEEL_U8);
    save_one(seed_path("npy", ".npy"), "x", KEEL_F32);
    SEED("npy", "\x93NUMPY\2\0\x3C\0\0\0{'descr': '>i2', 'fortran_order': True, 'shape': (2, 2), } "
                "\n01234567");
    for (uint8_t type = 1; type <= 14; type++) write_gguf(type);
    SEED("index", "{\"metadata\": {\"total_size\": 9, \"format\": [1]}, \"weight_map\": "
                  "{\"x\": \"a.safetensors\", \"flag\": \"./b.safetensors\"}}");
    SEED("index", "{\"weight_map\": {\"outside\": \"../outside.safetensors\"}}");
    SEED("device_spec", "vulkan:1, gpu:nvidia ,opencl,CPU:0");
    SEED("device_spec", "auto");
    for (int dtype = 0; dtype < KEEL_DTYPE_COUNT; dtype++) {
        char text[64];
        const keel_scalar value = keel_scalar_cast(keel_f64(-1234.5e-3), dtype, KEEL_CAST_DEFAULT);
        write_seed("scalar_text", text,
                   snprintf(text, sizeof text, "%c%s", dtype, keel_scalar_text(value).text));
    }
    keel_scope_end(scope, NULL);
    return 0;
}
