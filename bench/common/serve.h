/* The C side of turns.py: a worker reads a JSON request a line, and answers each on a line. */
#ifndef BENCH_SERVE_H
#define BENCH_SERVE_H

#include "common/command.h"

#include <jansson.h>

/* Returns a new reference, or NULL after keel_fail. */
typedef json_t *serve_callback(void *user, const json_t *request);

/* Answers requests until stdin ends or one fails. */
keel_status serve(serve_callback *answer, void *user);

/* The string at `key`, or "". */
const char *serve_text(const json_t *request, const char *key);

/* The whole number at `key`, or 0. */
int64_t serve_integer(const json_t *request, const char *key);

/* The list of whole numbers at `key`. */
keel_shape serve_shape(const json_t *request, const char *key);

/* The one that "dtype" names, or else a value that every op refuses. */
keel_dtype serve_dtype(const json_t *request);

/* The reply {"seconds", "values"}, for f32 `values`; NULL if they are an error tensor. */
json_t *serve_values(const keel_tensor *values, double seconds);

/* Parses the command line of a worker that takes a model's folder. */
device_choice serve_parse(int argc, char **argv, const char **folder);

#endif
