#include "io/typed_metadata.h"

#include "base/error.h"
#include "base/scalar.h"
#include "io/arena.h"
#include "io/dict.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define VERSION 1
#define LIST "list"
#define BITS "bits:0x"

/* ---- Writing ---- */

/* NOLINTNEXTLINE(misc-no-recursion): at most KEEL_MAX_NESTING deep */
keel_status typed_metadata_check(const keel_value *value) {
    if (value->kind == KEEL_VALUE_TEXT) return members_check_text(value->text, value->length);
    for (size_t i = 0; value->kind == KEEL_VALUE_LIST && i < value->length; i++) {
        TRY(typed_metadata_check(&value->items[i]));
    }
    return KEEL_OK;
}

/* "nan" stands for only one of the NaNs, so the others are written as their bits. */
static keel_text exact_text(keel_scalar scalar) {
    keel_text text = keel_scalar_text(scalar);
    keel_scalar read = {0};
    if (keel_scalar_parse(text.text, scalar.dtype, &read) != KEEL_OK || read.bits != scalar.bits) {
        snprintf(text.text, sizeof text.text, BITS "%" PRIx64, scalar.bits);
    }
    return text;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most KEEL_MAX_NESTING deep */
static bool write_item(FILE *json, const void *user) {
    const keel_value *item = user;
    if (item->kind == KEEL_VALUE_TEXT) return members_write_string(json, item->text, item->length);
    if (item->kind == KEEL_VALUE_SCALAR) {
        return fprintf(json, "{\"%s\":\"%s\"}", keel_dtype_name(item->scalar.dtype),
                       exact_text(item->scalar).text) > 0;
    }
    bool written = true;
    fputc('[', json);
    for (size_t i = 0; i < item->length && written; i++) {
        if (i > 0) fputc(',', json);
        written = write_item(json, &item->items[i]);
    }
    fputc(']', json);
    return written;
}

static bool write_types(FILE *json, const void *header) {
    bool written = true, first = true;
    fprintf(json, "{\"version\":%d,\"types\":{", VERSION);
    for (size_t i = 0; i < keel_dict_key_count(header); i++) {
        const char *key = keel_dict_key_at(header, i);
        const keel_value *value = keel_dict_get_value(header, key);
        if (value->kind == KEEL_VALUE_TEXT) continue;
        written &= members_write_key(json, key, first);
        fprintf(json, "\"%s\"",
                value->kind == KEEL_VALUE_LIST ? LIST : keel_dtype_name(value->scalar.dtype));
        first = false;
    }
    fputs("}}", json);
    return written;
}

/* Writes JSON inside a JSON string. */
static bool write_quoted(FILE *json, text_writer *write, const void *user) {
    char *text = NULL;
    size_t size = 0;
    bool written = compose_text(write, user, &text, &size) == KEEL_OK &&
                   members_write_string(json, text, size);
    free(text);
    return written;
}

bool typed_metadata_write(FILE *json, const keel_dict *header) {
    bool written = true, typed = false;
    fputc('{', json);
    for (size_t i = 0; i < keel_dict_key_count(header); i++) {
        const char *key = keel_dict_key_at(header, i);
        const keel_value *value = keel_dict_get_value(header, key);
        written &= members_write_key(json, key, i == 0);
        switch (value->kind) {
        case KEEL_VALUE_TEXT: written &= write_item(json, value); break;
        case KEEL_VALUE_SCALAR: fprintf(json, "\"%s\"", exact_text(value->scalar).text); break;
        case KEEL_VALUE_LIST: written &= write_quoted(json, write_item, value); break;
        }
        typed |= value->kind != KEEL_VALUE_TEXT;
    }
    if (typed) {
        written &=
            members_write_key(json, TYPES_KEY, false) && write_quoted(json, write_types, header);
    }
    fputc('}', json);
    return written;
}

/* ---- Reading ---- */

typedef struct restoring {
    keel_dict *header;
    arena memory;
    bool has_version;
} restoring;

static keel_status parse_scalar(const char *type, const char *text, size_t length,
                                keel_value *value) {
    *value = (keel_value){.kind = KEEL_VALUE_SCALAR};
    keel_scalar *scalar = &value->scalar;
    if (!text || strlen(text) != length) return FAIL(KEEL_ERROR_FORMAT, "it is no number's text");
    if (keel_dtype_parse(type, &scalar->dtype) != KEEL_OK) return KEEL_ERROR_FORMAT;
    if (strncmp(text, BITS, strlen(BITS)) != 0) {
        return keel_scalar_parse(text, scalar->dtype, scalar) == KEEL_OK ? KEEL_OK
                                                                         : KEEL_ERROR_FORMAT;
    }
    const char *digits = text + strlen(BITS);
    size_t count = strspn(digits, "0123456789abcdef");
    scalar->bits = strtoull(digits, NULL, 16);
    if (count >= 1 && count <= 16 && !digits[count] && scalar_is_valid(*scalar)) return KEEL_OK;
    return FAIL(KEEL_ERROR_FORMAT, "\"%s\" is not the bits of a %s", text, type);
}

/* A string, or a scalar as {"dtype":"text"}. */
static keel_status parse_leaf(arena *memory, json_t *leaf, keel_value *value) {
    if (json_object_size(leaf) == 1) {
        void *member = json_object_iter(leaf);
        const json_t *text = json_object_iter_value(member);
        return parse_scalar(json_object_iter_key(member), json_string_value(text),
                            json_string_length(text), value);
    }
    if (!json_is_string(leaf)) return FAIL(KEEL_ERROR_FORMAT, "an item is no text, scalar or list");
    size_t length = json_string_length(leaf);
    void *text = NULL;
    TRY(arena_take(memory, length, &text));
    *value = (keel_value){KEEL_VALUE_TEXT, (uint32_t)length,
                          .text = memcpy(text, json_string_value(leaf), length)};
    return KEEL_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most KEEL_MAX_NESTING deep */
static keel_status parse_item(arena *memory, members *json, int depth, keel_value *value) {
    if (!members_accept(json, '[')) {
        json_t *leaf = NULL;
        TRY(members_value(json, &leaf));
        keel_status status = parse_leaf(memory, leaf, value);
        json_decref(leaf);
        return status;
    }
    TRY(arena_count_items(memory, 0, depth));
    *value = (keel_value){KEEL_VALUE_LIST, .items = NULL};
    if (members_accept(json, ']')) return KEEL_OK;
    keel_value *items = NULL;
    size_t count = 0, capacity = 0;
    do {
        TRY(arena_count_items(memory, 1, depth));
        if (count == capacity) {
            void *grown = NULL;
            capacity = 2 * capacity + 1;
            TRY(arena_take(memory, capacity * sizeof *items, &grown));
            items = count ? memcpy(grown, items, count * sizeof *items) : grown;
        }
        TRY(parse_item(memory, json, depth + 1, &items[count++]));
    } while (members_accept(json, ','));
    *value = (keel_value){KEEL_VALUE_LIST, (uint32_t)count, .items = items};
    return members_accept(json, ']') ? KEEL_OK : FAIL(KEEL_ERROR_FORMAT, "a list is not closed");
}

static keel_status restore_value(restoring *job, const char *key, const char *type) {
    if (!type) return FAIL(KEEL_ERROR_FORMAT, "its type is not a string");
    /* A program that knows nothing of the types may have removed the key. */
    keel_value **stored = table_find(&job->header->metadata, key);
    if (!stored) return KEEL_OK;
    if ((*stored)->kind != KEEL_VALUE_TEXT) return FAIL(KEEL_ERROR_FORMAT, "it has two types");

    members json = {(*stored)->text, (*stored)->length, 0};
    keel_value value = {0};
    if (strcmp(type, LIST) != 0) {
        TRY(parse_scalar(type, json.text, json.size, &value));
    } else {
        TRY(parse_item(&job->memory, &json, 0, &value));
        TRY(members_end(&json));
        if (value.kind != KEEL_VALUE_LIST) return FAIL(KEEL_ERROR_FORMAT, "it is not a list");
    }
    return keel_dict_set_value(job->header, key, &value);
}

static keel_status visit_type(void *user, members *json, const char *key) {
    restoring *job = user;
    json_t *type = NULL;
    TRY(members_value(json, &type));
    keel_status status = restore_value(job, key, json_string_value(type));
    json_decref(type);
    arena_reset(&job->memory);
    return error_in_metadata(key, status);
}

static keel_status visit_description(void *user, members *json, const char *key) {
    restoring *job = user;
    if (job->has_version && strcmp(key, "types") == 0) return members_each(json, visit_type, job);
    json_t *value = NULL;
    TRY(members_value(json, &value));
    json_int_t version = strcmp(key, "version") == 0 ? json_integer_value(value) : 0;
    json_decref(value);
    if (job->has_version) return KEEL_OK;
    job->has_version = version == VERSION;
    if (job->has_version) return KEEL_OK;
    if (version < VERSION) return FAIL(KEEL_ERROR_FORMAT, "it does not begin with its version");
    return FAIL(KEEL_ERROR_UNSUPPORTED,
                "its version is %lld, and this Keel reads up to %d; update Keel",
                (long long)version, VERSION);
}

keel_status typed_metadata_restore(keel_dict *header, const json_t *types) {
    restoring job = {.header = header};
    return error_in(TYPES_KEY, members_of_text(json_string_value(types), json_string_length(types),
                                               visit_description, &job));
}
