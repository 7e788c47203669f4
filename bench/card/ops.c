/* Times the rows of plan.py, which it reads a line each from stdin, on random inputs. Calls are
 * queued, and waited for once. It prints the lines that report.awk describes. */
#include "operations/keel_ops.h"
#include "serve.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define TURN_SECONDS 0.02
#define TURNS 3

static keel_tensor *random_input(keel_device *device, const json_t *input, uint64_t seed) {
    const keel_shape shape = serve_shape(input, "shape");
    const int64_t below = serve_integer(input, "below");
    const keel_dtype dtype = serve_dtype(input);
    const keel_scope scope = keel_scope_begin();
    keel_tensor *x = below ? keel_mul(keel_rand(device, KEEL_F32, shape, seed), keel_const(below))
                           : keel_randn(device, KEEL_F32, shape, seed);
    if (below && keel_dtype_kind(dtype) != KEEL_KIND_FLOAT) x = keel_floor(x);
    return keel_scope_end(scope, keel_cast(x, dtype));
}

/* A result that leaves its scope is computed, and nothing waits for it. */
static keel_status time_calls(op_function *op, const operands *in, int64_t calls, double *each) {
    keel_status status = keel_device_sync(in->device);
    const double start = command_clock();
    for (int64_t i = 0; i < calls && status == KEEL_OK; i++) {
        const keel_scope outer = keel_scope_begin(), inner = keel_scope_begin();
        status = keel_tensor_status(keel_scope_end(inner, op(in)));
        keel_scope_end(outer, NULL);
    }
    if (status == KEEL_OK) status = keel_device_sync(in->device);
    *each = (command_clock() - start) / (double)calls;
    return status;
}

/* The best turn, after one call that compiles and one that says how many a turn needs. */
static keel_status time_op(op_function *op, const operands *in, double *best) {
    keel_status status = time_calls(op, in, 1, best);
    if (status == KEEL_OK) status = time_calls(op, in, 1, best);
    for (int turn = 0; turn < TURNS && status == KEEL_OK; turn++) {
        double each;
        status = time_calls(op, in, (int64_t)ceil(TURN_SECONDS / *best), &each);
        *best = fmin(*best, each);
    }
    return status;
}

static keel_status time_row(operands in, const json_t *row) {
    const char *name = serve_text(row, "name");
    op_function *op = find_op(serve_text(row, "op"));
    if (!op) return keel_fail(KEEL_ERROR_ARGUMENT, "\"%s\" has no op", name);
    const keel_scope scope = keel_scope_begin();
    const json_t *inputs = json_object_get(row, "inputs");
    keel_device *home = op == find_op("upload") ? in.host : in.device;
    for (size_t i = 0; i < json_array_size(inputs) && i < MAX_INPUTS; i++)
        in.x[i] = random_input(home, json_array_get(inputs, i), i);
    in.numbers = serve_shape(row, "numbers");
    in.dtype = serve_dtype(row);
    double seconds;
    const keel_status status = time_op(op, &in, &seconds);
    keel_scope_end(scope, NULL);
    keel_device_trim(in.device);
    if (status != KEEL_OK) return keel_fail(status, "%s: %s", name, keel_last_error());
    printf("%s\t%.9f\t%" PRId64 "\t%s\n", name, seconds, serve_integer(row, "work"),
           serve_text(row, "unit"));
    return command_flush();
}

/* A row that fails does not stop the others. */
int main(int argc, char **argv) {
    const device_choice choice = command_parse(&(struct argp){0}, argc, argv, NULL);
    const operands in = {.host = keel_device_open("cpu"),
                         .device = keel_device_open_with(choice.spec, &choice.options)};
    if (!in.device) return command_finish(KEEL_ERROR_DEVICE);
    int status = EXIT_SUCCESS;
    for (json_t *row; (row = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL)); json_decref(row))
        status |= command_finish(time_row(in, row));
    keel_device_release(in.device);
    keel_device_release(in.host);
    return status;
}
