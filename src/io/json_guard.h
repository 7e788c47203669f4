/* Jansson's scanner ignores a failed allocation, and then aborts or reads past its buffer. */
#ifndef KEEL_IO_JSON_GUARD_H
#define KEEL_IO_JSON_GUARD_H

#include <jansson.h>
#include <keel/error.h>

/* json_loadb, where no allocation returns NULL to the scanner. It fails only when memory is short;
 * for wrong syntax, `value` is NULL. */
keel_status json_guarded_load(const char *text, size_t size, size_t flags, json_error_t *error,
                              json_t **value);

#endif
