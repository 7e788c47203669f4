/* Reads and writes a JSON object a member at a time. Jansson's tree takes up to a hundred times the
 * size of its text, so it is given one key or one value at once, never a whole header. */
#ifndef KEEL_IO_MEMBERS_H
#define KEEL_IO_MEMBERS_H

#include "base/compose.h"
#include <jansson.h>

typedef struct members {
    const char *text; /* with a NUL after it */
    size_t size;
    size_t position;
} members;

/* Reads the value of `key`, with members_value or members_each. */
typedef keel_status member_visitor(void *user, members *json, const char *key);

/* Visits each member of the object at the position; null counts as an empty one. */
keel_status members_each(members *json, member_visitor *visit, void *user);

/* The same, for an object that is the whole of `text`, which has a NUL after it. */
keel_status members_of_text(const char *text, size_t size, member_visitor *visit, void *user);

/* The value at the position, which the caller owns: a string, or anything else up to 1 MiB. */
keel_status members_value(members *json, json_t **value);

/* Passes white space, and returns the character after it. */
char members_peek(members *json);

/* Passes `character` if it is next. */
bool members_accept(members *json, char character);

/* Fails unless only white space is left. */
keel_status members_end(members *json);

/* ---- Writing. A function that returns a bool is false when memory runs out. ---- */

/* KEEL_ERROR_UNSUPPORTED for text that is not UTF-8, which JSON cannot hold. */
keel_status members_check_text(const char *text, size_t length);

bool members_write_string(FILE *stream, const char *text, size_t length);

/* Writes `"key":`, after a comma unless it is the `first`. */
bool members_write_key(FILE *stream, const char *key, bool first);

#endif
