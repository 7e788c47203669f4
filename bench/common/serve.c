#include "serve.h"

#include <stdlib.h>

keel_status serve(serve_callback *answer, void *user) {
    keel_status status = KEEL_OK;
    char *line = NULL;
    size_t capacity = 0;
    while (status == KEEL_OK && getline(&line, &capacity, stdin) > 0) {
        json_error_t error;
        json_t *request = json_loads(line, 0, &error);
        if (!request) keel_fail(KEEL_ERROR_FORMAT, "bad request: %s", error.text);
        json_t *reply = request ? answer(user, request) : NULL;
        status = reply ? KEEL_OK : KEEL_ERROR_ARGUMENT;
        if (reply) {
            json_dumpf(reply, stdout, JSON_COMPACT);
            putchar('\n');
            status = command_flush();
        }
        json_decref(request);
        json_decref(reply);
    }
    free(line);
    return status;
}

const char *serve_text(const json_t *request, const char *key) {
    const char *text = json_string_value(json_object_get(request, key));
    return text ? text : "";
}

int64_t serve_integer(const json_t *request, const char *key) {
    return json_integer_value(json_object_get(request, key));
}

keel_shape serve_shape(const json_t *request, const char *key) {
    const json_t *list = json_object_get(request, key);
    keel_shape shape = {.rank = (int)json_array_size(list)};
    for (int i = 0; i < shape.rank && i < KEEL_MAX_RANK; i++)
        shape.dims[i] = json_integer_value(json_array_get(list, i));
    return shape;
}

keel_dtype serve_dtype(const json_t *request) {
    keel_dtype dtype = KEEL_DTYPE_COUNT;
    keel_dtype_parse(serve_text(request, "dtype"), &dtype);
    return dtype;
}

static keel_status append_floats(void *list, const void *bytes, size_t size) {
    for (size_t i = 0; i < size / sizeof(float); i++)
        if (json_array_append_new(list, json_real(((const float *)bytes)[i])) != 0)
            return keel_fail(KEEL_ERROR_RANGE, "a value is not finite");
    return KEEL_OK;
}

json_t *serve_values(const keel_tensor *values, double seconds) {
    json_t *list = json_array();
    const keel_status status = keel_to_stream(values, append_floats, list);
    json_t *reply =
        status == KEEL_OK ? json_pack("{sfsO}", "seconds", seconds, "values", list) : NULL;
    json_decref(list);
    return reply;
}

static error_t parse_folder(int key, char *value, struct argp_state *state) {
    if (key == ARGP_KEY_NO_ARGS) argp_usage(state);
    if (key != ARGP_KEY_ARG || state->arg_num > 0) return ARGP_ERR_UNKNOWN;
    *(const char **)state->input = value;
    return 0;
}

device_choice serve_parse(int argc, char **argv, const char **folder) {
    return command_parse(&(struct argp){.parser = parse_folder, .args_doc = "DIR"}, argc, argv,
                         folder);
}
