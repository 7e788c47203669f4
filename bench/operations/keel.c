/* Keel's worker for ops.py. peer.py describes the requests. */
#include "common/command.h"
#include "keel_ops.h"
#include "serve.h"

typedef struct row {
    op_function *op;
    operands in;
} row;

static keel_status read_bytes(void *file, void *bytes, size_t size) {
    if (fread(bytes, 1, size, file) == size) return KEEL_OK;
    return keel_fail(KEEL_ERROR_IO, "an input's file is too short");
}

static keel_status write_bytes(void *file, const void *bytes, size_t size) {
    if (fwrite(bytes, 1, size, file) == size && fflush(file) == 0) return KEEL_OK;
    return keel_fail(KEEL_ERROR_IO, "cannot write the result");
}

static keel_tensor *read_input(keel_device *device, const json_t *input) {
    FILE *file = fopen(serve_text(input, "path"), "rb");
    if (!file) return keel_error_tensor(KEEL_ERROR_IO, "cannot open %s", serve_text(input, "path"));
    const keel_shape shape = serve_shape(input, "shape");
    keel_tensor *tensor = keel_from_stream(device, serve_dtype(input), shape, read_bytes, file);
    fclose(file);
    return tensor;
}

static void release_inputs(operands *in) {
    for (size_t i = 0; i < MAX_INPUTS; i++) keel_release(in->x[i]);
    *in = (operands){.device = in->device};
}

static keel_status prepare(row *work, const json_t *request) {
    release_inputs(&work->in);
    keel_device_trim(work->in.device);
    const json_t *inputs = json_object_get(request, "inputs");
    for (size_t i = 0; i < json_array_size(inputs) && i < MAX_INPUTS; i++)
        work->in.x[i] = read_input(work->in.device, json_array_get(inputs, i));
    work->in.numbers = serve_shape(request, "numbers");
    work->op = find_op(serve_text(request, "op"));
    return keel_dtype_parse(serve_text(request, "dtype"), &work->in.dtype);
}

static keel_status save(const row *work, const char *path) {
    FILE *file = fopen(path, "wb");
    if (!file) return keel_fail(KEEL_ERROR_IO, "cannot create %s", path);
    keel_scope scope = keel_scope_begin();
    keel_tensor *result = work->op(&work->in);
    keel_status status = keel_eval(result);
    if (status == KEEL_OK) status = keel_to_stream(keel_cast(result, KEEL_F32), write_bytes, file);
    keel_scope_end(scope, NULL);
    fclose(file);
    return status;
}

static keel_status run(const row *work, int64_t calls) {
    keel_status status = KEEL_OK;
    for (int64_t i = 0; i < calls && status == KEEL_OK; i++) {
        keel_scope scope = keel_scope_begin();
        status = keel_eval(work->op(&work->in));
        keel_scope_end(scope, NULL);
    }
    return status;
}

static json_t *answer(void *user, const json_t *request) {
    row *work = user;
    if (json_object_get(request, "row"))
        return prepare(work, request) == KEEL_OK ? json_pack("{si}", "forms", 1) : NULL;
    if (!work->op) {
        keel_fail(KEEL_ERROR_ARGUMENT, "keel_ops.c lacks this row's op");
        return NULL;
    }
    if (json_object_get(request, "save"))
        return save(work, serve_text(request, "save")) == KEEL_OK ? json_object() : NULL;
    const int64_t calls = serve_integer(request, "calls");
    if (run(work, calls > 1) != KEEL_OK)
        return NULL; /* wakes the threads, and refills the caches */
    const double start = command_clock();
    if (run(work, calls) != KEEL_OK) return NULL;
    return json_pack("{sf}", "seconds", (command_clock() - start) / (double)calls);
}

int main(int argc, char **argv) {
    const struct argp syntax = {0};
    const device_choice device = command_parse(&syntax, argc, argv, NULL);
    row work = {.in.device = keel_device_open_with(device.spec, &device.options)};
    const int status = command_finish(work.in.device ? serve(answer, &work) : KEEL_ERROR_DEVICE);
    release_inputs(&work.in);
    keel_device_release(work.in.device);
    return status;
}
