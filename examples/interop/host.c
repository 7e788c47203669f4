/* Computes on a buffer of the program's own, and hands the result on through DLPack. Nothing is
 * copied on the way in or out. */
#include <dlpack/dlpack.h>
#include <keel/dlpack.h>
#include <keel/keel.h>
#include <stdlib.h>

int main(void) {
    float *samples = malloc(4 * sizeof *samples);
    if (!samples) return 1;
    for (int i = 0; i < 4; i++) samples[i] = (float)i;

    keel_device *cpu = keel_device_open("cpu");
    keel_scope scope = keel_scope_begin();
    keel_tensor *x =
        keel_wrap(cpu, KEEL_F32, KEEL_SHAPE(4), samples, 4 * sizeof *samples, free, samples);
    DLManagedTensor *squares = keel_to_dlpack(keel_mul(x, x));
    keel_scope_end(scope, NULL); /* which frees the samples */
    keel_device_release(cpu);
    if (!squares) return fprintf(stderr, "%s\n", keel_last_error()), 1;

    const float *values = squares->dl_tensor.data;
    printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
    squares->deleter(squares);
    return 0;
}
