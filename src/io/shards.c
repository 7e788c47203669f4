#include "io/shards.h"

#include "base/error.h"
#include "io/diagnosis.h"
#include "io/members.h"
#include "io/safetensors.h"
#include <stdlib.h>
#include <string.h>

struct shard {
    input file;
    catalog contents; /* only while the index is read */
};

typedef struct index_state {
    keel_reader *reader;
    bool has_map;
    size_t shard_tensors; /* in all the shards so far, listed or not */
} index_state;

static bool leaves_folder(const char *name) {
    for (const char *part = name; *part; part += strcspn(part, "/"), part += *part == '/') {
        if (strcspn(part, "/") == 2 && strncmp(part, "..", 2) == 0) return true;
    }
    return name[0] == '/';
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each nested list */
static bool same_value(const keel_value *a, const keel_value *b) {
    if (a->kind != b->kind) return false;
    if (a->kind == KEEL_VALUE_SCALAR)
        return a->scalar.dtype == b->scalar.dtype && a->scalar.bits == b->scalar.bits;
    if (a->length != b->length) return false;
    if (a->kind == KEEL_VALUE_TEXT) return memcmp(a->text, b->text, a->length) == 0;
    for (size_t i = 0; i < a->length; i++) {
        if (!same_value(&a->items[i], &b->items[i])) return false;
    }
    return true;
}

/* Shards repeat their metadata. A value that disagrees with the first is kept as "key (origin)". */
static keel_status merge_value(catalog *to, const char *key, const keel_value *value,
                               const char *origin) {
    if (!table_find(&to->header->metadata, key)) return catalog_add_metadata(to, key, value);
    if (same_value(keel_dict_get_value(to->header, key), value)) return KEEL_OK;
    char *own_key = NULL;
    if (asprintf(&own_key, "%s (%s)", key, origin) < 0) return FAIL_HOST_MEMORY();
    keel_status status = catalog_add_metadata(to, own_key, value);
    free(own_key);
    return status;
}

static keel_status merge_metadata(catalog *to, const keel_dict *from, const char *origin) {
    for (size_t i = 0; i < keel_dict_key_count(from); i++) {
        const char *key = keel_dict_key_at(from, i);
        TRY(merge_value(to, key, keel_dict_get_value(from, key), origin));
    }
    return KEEL_OK;
}

static keel_status open_shard(index_state *state, const char *name, shard *part) {
    if (leaves_folder(name)) return FAIL(KEEL_ERROR_FORMAT, "it is outside the index's folder");
    const char *index = state->reader->path, *slash = strrchr(index, '/');
    char *path = NULL;
    if (asprintf(&path, "%.*s%s", slash ? (int)(slash - index) + 1 : 0, index, name) < 0) {
        return FAIL_HOST_MEMORY();
    }
    keel_status status = input_open(&part->file, path);
    free(path);
    TRY(status);
    TRY(catalog_init(&part->contents));
    TRY(diagnose(&part->file, name, safetensors_parse(&part->file, &part->contents)));
    state->shard_tensors += keel_dict_count(part->contents.header);
    TRY(check_limit(state->shard_tensors, KEEL_MAX_TENSORS, "tensors"));
    return merge_metadata(&state->reader->contents, part->contents.header, name);
}

static keel_status take_from_shard(index_state *state, const char *file, const char *name) {
    shard **part = table_add(&state->reader->shards, file);
    if (!part) return FAIL_HOST_MEMORY();
    if (!*part) {
        *part = malloc(sizeof **part);
        if (!*part) return FAIL_HOST_MEMORY();
        **part = (shard){.file.descriptor = -1};
        TRY(open_shard(state, file, *part));
    }
    const catalog *from = &(*part)->contents;
    size_t index = 0;
    TRY(keel_dict_find(from->header, name, &index));
    keel_entry entry = keel_dict_entry_at(from->header, index);
    return catalog_add(&state->reader->contents, &entry, from->places[index]);
}

static keel_status visit_weight(void *user, members *json, const char *name) {
    json_t *value = NULL;
    TRY(members_value(json, &value));
    const char *file = json_string_value(value);
    keel_status status = file && strlen(file) == json_string_length(value)
                             ? error_in(file, take_from_shard(user, file, name))
                             : FAIL(KEEL_ERROR_FORMAT, "the shard of \"%s\" is no file name", name);
    json_decref(value);
    return status;
}

/* The index's own metadata becomes text, but for its totals, which the tensors give again. */
static keel_status visit_metadata(void *user, members *json, const char *key) {
    const index_state *state = user;
    members_peek(json);
    size_t start = json->position;
    json_t *value = NULL;
    TRY(members_value(json, &value));
    keel_value text = {KEEL_VALUE_TEXT, json->position - start, .text = json->text + start};
    if (json_is_string(value))
        text = (keel_value){KEEL_VALUE_TEXT, json_string_length(value),
                            .text = json_string_value(value)};
    keel_status status = KEEL_OK;
    if (strcmp(key, "total_size") != 0 && strcmp(key, "total_parameters") != 0)
        status = merge_value(&state->reader->contents, key, &text, "index");
    json_decref(value);
    return status;
}

static keel_status visit_index(void *user, members *json, const char *key) {
    index_state *state = user;
    if (strcmp(key, "weight_map") == 0) {
        state->has_map = true;
        return members_each(json, visit_weight, state);
    }
    if (strcmp(key, "metadata") == 0 && members_peek(json) == '{')
        return members_each(json, visit_metadata, state);
    json_t *other = NULL;
    TRY(members_value(json, &other));
    json_decref(other);
    return KEEL_OK;
}

keel_status shards_read(keel_reader *reader) {
    if (reader->file.descriptor < 0) {
        return FAIL(KEEL_ERROR_UNSUPPORTED, "an index in memory has no folder for its shards");
    }
    index_state state = {.reader = reader};
    char *text = NULL;
    keel_status status = input_read_header(&reader->file, 0, reader->file.size, &text);
    if (status == KEEL_OK) {
        size_t mark = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
        status = members_of_text(text + mark, reader->file.size - mark, visit_index, &state);
    }
    free(text);
    TRY(status);
    if (!state.has_map) {
        return FAIL(KEEL_ERROR_FORMAT, "it has no \"weight_map\", so it is no checkpoint's index");
    }
    size_t unlisted = state.shard_tensors - keel_dict_count(reader->contents.header);
    if (unlisted) {
        log_message("%s: left out %zu tensors that the index does not place in their shard",
                    reader->path, unlisted);
    }
    for (size_t i = 0; i < reader->shards.count; i++) {
        catalog_clear(&(*(shard **)table_at(&reader->shards, i))->contents);
    }
    return KEEL_OK;
}

void shards_close(table *shards) {
    for (size_t i = 0; i < shards->count; i++) {
        shard *part = *(shard **)table_at(shards, i);
        if (!part) continue;
        catalog_clear(&part->contents);
        input_close(&part->file);
        free(part);
    }
    table_clear(shards);
}
