/* Prints the largest error of each float op on a device, as docs/accuracy.md records it.
 *
 *     measure_accuracy DEVICE [MILLIONS [OP]]
 */
#include <conformance/accuracy.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 250000 };

static long millions = 1;
static const char *only;
static bool within_bounds = true;

static void measure(trial *t, const float_op *op, keel_dtype dtype) {
    float_error worst = {0};
    for (long i = 0; i < (oracle_width(dtype) < 32 ? 1 : millions * 1000000 / BATCH); i++) {
        const float_error error = measure_error(t, op, dtype, BATCH);
        if (error.ulps > worst.ulps) worst = error;
    }
    const real bound = error_bound(op, dtype, t->device);
    within_bounds &= worst.ulps <= bound;
    printf("%-13s%-5s%6.2Lf of %5.2Lf ulp, at %a", op->name, keel_dtype_name(dtype), worst.ulps,
           bound, (double)worst.a);
    if (op->binary) printf(", %a", (double)worst.b);
    puts(worst.ulps <= bound ? "" : "  OVER");
}

static void measure_all(trial *t) {
    for (int i = 0; i < float_op_count; i++) {
        if (only && strcmp(only, float_ops[i].name) != 0) continue;
        for (keel_dtype dtype = KEEL_F16; dtype <= KEEL_F64; dtype++)
            measure(t, &float_ops[i], dtype);
    }
}

int main(int argc, char **argv) {
    if (argc > 2) millions = strtol(argv[2], NULL, 10);
    if (argc > 3) only = argv[3];
    if (argc < 2 || argc > 4 || millions < 1 || millions > 1000) {
        fputs("usage: measure_accuracy DEVICE [MILLIONS [OP]], with 1 to 1000 million samples\n",
              stderr);
        return 2;
    }
    keel_device *device = keel_device_open(argv[1]);
    conformance_text failure;
    const bool ran = device && trial_run((named_case)CASE(measure_all), device,
                                         (conformance_effort){.one_in = 1}, &failure);
    if (!ran) fprintf(stderr, "%s\n", device ? failure.text : keel_last_error());
    keel_device_release(device);
    return !(ran && within_bounds);
}
