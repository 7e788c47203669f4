#include "io/members.h"

#include "base/error.h"
#include "io/claims.h"
#include "io/json_guard.h"
#include <errno.h>
#include <string.h>

enum { LARGEST_VALUE = 1 << 20 };

static const char *skip_space(members *json) {
    json->position += strspn(json->text + json->position, " \t\r\n");
    return json->text + json->position;
}

static keel_status fail_syntax(const members *json, const char *problem) {
    size_t line = 1;
    for (size_t i = 0; i < json->position; i++) line += json->text[i] == '\n';
    return FAIL(KEEL_ERROR_FORMAT, "invalid JSON on line %zu, at byte %zu: %s", line,
                json->position, json->position < json->size ? problem : "it is cut off");
}

char members_peek(members *json) { return *skip_space(json); }

bool members_accept(members *json, char character) {
    bool next = members_peek(json) == character;
    json->position += next;
    return next;
}

keel_status members_value(members *json, json_t **value) {
    const char *start = skip_space(json);
    size_t left = json->size - json->position;
    size_t window = *start != '"' && left > LARGEST_VALUE ? LARGEST_VALUE : left;
    size_t flags =
        JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES;
    json_error_t error;
    TRY(json_guarded_load(start, window, flags, &error, value));
    json->position += (size_t)error.position;
    if (*value) return KEEL_OK;
    bool too_large = window < left && (size_t)error.position >= window;
    return fail_syntax(json, too_large ? "a value is past the limit of 1 MiB" : error.text);
}

static keel_status visit_member(members *json, const json_t *key, member_visitor *visit,
                                void *user) {
    const char *name = json_string_value(key);
    TRY(check_name(name, json_string_length(key)));
    return members_accept(json, ':') ? visit(user, json, name) : fail_syntax(json, "expected ':'");
}

keel_status members_each(members *json, member_visitor *visit, void *user) {
    if (strncmp(skip_space(json), "null", 4) == 0) {
        json->position += 4;
        return KEEL_OK;
    }
    if (!members_accept(json, '{')) return fail_syntax(json, "expected '{'");
    if (members_accept(json, '}')) return KEEL_OK;
    do {
        if (*skip_space(json) != '"') return fail_syntax(json, "expected a key in double quotes");
        json_t *key = NULL;
        TRY(members_value(json, &key));
        keel_status status = visit_member(json, key, visit, user);
        json_decref(key);
        TRY(status);
    } while (members_accept(json, ','));
    return members_accept(json, '}') ? KEEL_OK : fail_syntax(json, "expected ',' or '}'");
}

keel_status members_end(members *json) {
    skip_space(json);
    return json->position == json->size ? KEEL_OK : fail_syntax(json, "more follows the end");
}

keel_status members_of_text(const char *text, size_t size, member_visitor *visit, void *user) {
    members json = {text, size, 0};
    TRY(members_each(&json, visit, user));
    return members_end(&json);
}

keel_status members_check_text(const char *text, size_t length) {
    errno = 0;
    json_t *string = json_stringn(text, length);
    if (!string && errno == ENOMEM) return FAIL_HOST_MEMORY();
    if (!string) return FAIL(KEEL_ERROR_UNSUPPORTED, "its text is not UTF-8");
    json_decref(string);
    return KEEL_OK;
}

bool members_write_string(FILE *stream, const char *text, size_t length) {
    json_t *string = json_stringn(text, length);
    bool written = string && json_dumpf(string, stream, JSON_ENCODE_ANY) == 0;
    json_decref(string);
    return written;
}

bool members_write_key(FILE *stream, const char *key, bool first) {
    if (!first) fputc(',', stream);
    return members_write_string(stream, key, strlen(key)) && fputc(':', stream) != EOF;
}
