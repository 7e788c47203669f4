/* Writing safetensors. The header keeps the dict's order. The data has the widest types first,
 * which aligns every tensor without the padding that the format forbids. */
#include "base/error.h"
#include "io/members.h"
#include "io/safetensors.h"
#include "io/typed_metadata.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTHS = 4, PREFIX = 8 };

keel_status safetensors_check_entry(const keel_entry *entry) {
    const safetensors_type *type = safetensors_type_of(entry);
    if (!type) return FAIL(KEEL_ERROR_UNSUPPORTED, "safetensors has no type %s", entry->stored_as);
    if (strcmp(entry->name, SAFETENSORS_METADATA) == 0) {
        return FAIL(KEEL_ERROR_UNSUPPORTED, "safetensors keeps that name for itself");
    }
    TRY(members_check_text(entry->name, strlen(entry->name)));
    return safetensors_check_size(type, entry->shape, entry->size);
}

keel_status safetensors_check_metadata(const char *key, const keel_value *value) {
    TRY(members_check_text(key, strlen(key)));
    if (strcmp(key, TYPES_KEY) != 0) return typed_metadata_check(value);
    return FAIL(KEEL_ERROR_UNSUPPORTED, "Keel keeps that key for the types of the others");
}

/* 0 for elements of eight bytes, down to 3 for those of one byte or less. */
static int width_rank(const keel_entry *entry) {
    unsigned bits = safetensors_type_of(entry)->bits;
    return (bits <= 32) + (bits <= 16) + (bits <= 8);
}

static bool write_header(FILE *json, const void *user) {
    const keel_dict *header = user;
    uint64_t next[WIDTHS] = {0};
    for (size_t i = 0; i < keel_dict_count(header); i++) {
        keel_entry entry = keel_dict_entry_at(header, i);
        for (int later = width_rank(&entry) + 1; later < WIDTHS; later++) next[later] += entry.size;
    }
    fputc('{', json);
    bool has_metadata = keel_dict_key_count(header) > 0;
    bool written = !has_metadata || (members_write_key(json, SAFETENSORS_METADATA, true) &&
                                     typed_metadata_write(json, header));
    for (size_t i = 0; i < keel_dict_count(header); i++) {
        keel_entry entry = keel_dict_entry_at(header, i);
        uint64_t *offset = &next[width_rank(&entry)];
        written &= members_write_key(json, entry.name, i == 0 && !has_metadata);
        fprintf(json, "{\"dtype\":\"%s\",\"shape\":%s,\"data_offsets\":[%" PRIu64 ",%" PRIu64 "]}",
                safetensors_type_of(&entry)->name, keel_shape_text(entry.shape).text, *offset,
                *offset + entry.size);
        *offset += entry.size;
    }
    fputc('}', json);
    return written;
}

/* Spaces after it align the data. */
static keel_status put_header(output *file, const char *text, size_t size) {
    size_t padding = -size % PREFIX;
    TRY(check_header_size(size + padding));
    uint8_t prefix[PREFIX];
    store_little_endian(prefix, size + padding, sizeof prefix);
    TRY(output_write(file, prefix, sizeof prefix));
    TRY(output_write(file, text, size));
    return output_write(file, "       ", padding);
}

keel_status safetensors_write(saving *job) {
    char *text = NULL;
    size_t size = 0;
    keel_status status = compose_text(write_header, job->header, &text, &size);
    if (status == KEEL_OK) status = put_header(job->file, text, size);
    free(text);
    TRY(status);

    for (int rank = 0; rank < WIDTHS; rank++) {
        for (size_t i = 0; i < keel_dict_count(job->header); i++) {
            keel_entry entry = keel_dict_entry_at(job->header, i);
            if (width_rank(&entry) == rank) TRY(saving_write_tensor(job, i));
        }
    }
    return KEEL_OK;
}
