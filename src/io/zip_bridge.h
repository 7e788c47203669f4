/* Carries failures between libzip and the callbacks that Keel gives it. */
#ifndef KEEL_IO_ZIP_BRIDGE_H
#define KEEL_IO_ZIP_BRIDGE_H

#include "base/error.h"
#include <zip.h>

typedef struct zip_bridge {
    keel_status status; /* a callback's failure, whose message is in keel_last_error() */
} zip_bridge;

/* What a callback returns: `result`, or -1 if `status` is a failure. */
static inline zip_int64_t bridge_result(zip_bridge *bridge, keel_status status,
                                        zip_int64_t result) {
    if (status == KEEL_OK) return result;
    bridge->status = status;
    return -1;
}

/* Answers ZIP_SOURCE_ERROR. */
static inline zip_int64_t bridge_error(void *data, zip_uint64_t size) {
    return zip_error_to_data(&(zip_error_t){.zip_err = ZIP_ER_READ}, data, size);
}

/* Answers ZIP_SOURCE_STAT. */
static inline zip_int64_t bridge_stat(zip_stat_t *stat, uint64_t size) {
    zip_stat_init(stat);
    stat->valid = ZIP_STAT_SIZE;
    stat->size = size;
    return sizeof *stat;
}

/* Why a call of libzip failed: a callback's failure if there was one, and else its own. */
static inline keel_status bridge_failure(zip_bridge *bridge, zip_error_t *error) {
    keel_status status = bridge->status;
    bridge->status = KEEL_OK;
    if (status != KEEL_OK) return status;
    /* libzip sets no code after some failed allocations. */
    int code = zip_error_code_zip(error);
    bool zlib_is_short =
        code == ZIP_ER_ZLIB && zip_error_code_system(error) == -4; /* Z_MEM_ERROR */
    if (code == ZIP_ER_MEMORY || code == ZIP_ER_OK || zlib_is_short) return FAIL_HOST_MEMORY();
    return FAIL(KEEL_ERROR_FORMAT, "the zip archive is damaged or unusable: %s",
                zip_error_strerror(error));
}

#endif
