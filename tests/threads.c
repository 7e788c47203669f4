/* Threads that share a device, and forked children. */
#include "support/mock.h"
#include "support/test.h"
#include "support/workload.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 8, ROUNDS = 20, SIZE = 256 };

typedef struct worker {
    pthread_t thread;
    const char *spec;
    keel_tensor *shared;
    int number;
    char failure[512];
} worker;

static pthread_barrier_t start;

static void run_workers(void *(*work)(void *), const char *spec, keel_tensor *shared) {
    worker workers[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){.spec = spec, .shared = shared, .number = i + 1};
        ck_assert_int_eq(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(workers[i].thread, NULL);
    pthread_barrier_destroy(&start);
    for (int i = 0; i < THREADS; i++) ck_assert_str_eq(workers[i].failure, "");
}

static void note(worker *self, keel_status status, float found, float expected) {
    if (status != KEEL_OK || found != expected)
        snprintf(self->failure, sizeof self->failure, "%s: got %g, expected %g (%.400s)",
                 self->spec, found, expected, keel_last_error());
}

static void *open_and_compute(void *argument) {
    worker *self = argument;
    pthread_barrier_wait(&start);
    keel_device *device = keel_device_open(self->spec);
    for (int round = 0; round < ROUNDS; round++) {
        const float value = (float)(self->number * ROUNDS + round);
        float result = 0;
        const keel_status status = run_every_primitive(device, value, &result);
        note(self, status, result, value);
    }
    keel_device_release(device);
    return NULL;
}

TEST_LOOP(threads_that_make_their_first_call_at_once_get_their_own_answers, 4) {
    static const char *const specs[] = {"cpu", "vulkan", "opencl", "mock"};
    mock_device mock = {0};
    assert_ok(keel_backend_register(mock_backend("mock", &mock, 1)));
    /* Asked in a child, so that the threads are the first here to load the driver. */
    const pid_t child = fork();
    if (child == 0) _exit(keel_device_find(specs[_i], &(keel_device_info){0}) != KEEL_OK);
    int missing = 0;
    waitpid(child, &missing, 0);
    if (!missing || backend_available(specs[_i])) run_workers(open_and_compute, specs[_i], NULL);
}

/* The last element of `factor` times `ones` squared, which is large enough to use every thread. */
static keel_status square(const keel_tensor *ones, int factor, float *corner) {
    const keel_scope scope = keel_scope_begin();
    const keel_tensor *product = keel_matmul(keel_mul(ones, keel_const(factor)), ones);
    const keel_status status =
        keel_to_bytes(keel_select(keel_select(product, 0, -1), 0, -1), corner, sizeof *corner);
    keel_scope_end(scope, NULL);
    return status;
}

static void *read_shared(void *argument) {
    worker *self = argument;
    pthread_barrier_wait(&start);
    for (int round = 0; round < 3; round++) {
        float corner = 0;
        const keel_status status = square(keel_retain(self->shared), self->number, &corner);
        keel_release(self->shared);
        note(self, status, corner, (float)(self->number * SIZE));
    }
    return NULL;
}

TEST_ON_DEVICES(threads_read_the_same_tensor) {
    keel_tensor *ones = keel_ones(device, KEEL_F32, KEEL_SHAPE(SIZE, SIZE));
    run_workers(read_shared, keel_device_id(device), ones);
    ck_assert_uint_eq(keel_device_get_stats(device).bytes_in_use, keel_tensor_byte_size(ones));
}

/* Every thread copies the weights to a device of its own choice, which others are using too. */
static void *use_any_device(void *argument) {
    static const char *const specs[] = {"cpu", "vulkan,cpu", "opencl,cpu"};
    worker *self = argument;
    pthread_barrier_wait(&start);
    keel_device *device = keel_device_open(specs[self->number % COUNT(specs)]);
    for (int round = 0; round < 3; round++) {
        float corner = 0;
        keel_tensor *copy = keel_to(self->shared, device);
        const keel_status status = square(copy, self->number, &corner);
        note(self, status, corner, (float)(self->number * SIZE));
        keel_release(copy);
    }
    keel_device_release(device);
    return NULL;
}

/* The weights are still pending, so the threads also race to compute them. */
TEST_ON_CPU(threads_share_weights_across_devices) {
    keel_tensor *ones = keel_neg(keel_full(device, KEEL_F32, KEEL_SHAPE(SIZE, SIZE), keel_f32(-1)));
    run_workers(use_any_device, "any", ones);
}

/* The last to let go frees the tensors, their storage and the device, whichever thread that is. */
static void *release_share(void *argument) {
    worker *self = argument;
    keel_tensor *view = keel_select(self->shared, 0, self->number);
    pthread_barrier_wait(&start);
    keel_release(self->shared);
    float value = 0;
    const keel_status status = keel_to_bytes(view, &value, sizeof value);
    note(self, status, value, 1);
    keel_release(view);
    return NULL;
}

TEST_LOOP(threads_release_the_last_handles_in_any_order, 3) {
    if (!backend_available(test_backends[_i])) return;
    for (int round = 0; round < 5; round++) {
        keel_device *device = open_device_or_fail(test_backends[_i], NULL);
        keel_tensor *ones = keel_ones(device, KEEL_F32, KEEL_SHAPE(THREADS + 1));
        keel_device_release(device);
        for (int i = 1; i < THREADS; i++) keel_retain(ones);
        run_workers(release_share, test_backends[_i], ones);
    }
}

static void *fail_with_own_message(void *argument) {
    worker *self = argument;
    keel_fail(KEEL_ERROR_IO, "%d", self->number);
    pthread_barrier_wait(&start);
    note(self, KEEL_OK, (float)(keel_last_error()[0] - '0'), (float)self->number);
    return NULL;
}

/* A tiny bf16 number and a few last columns each take a path of their own. */
static void multiply_with_threads(int threads, keel_dtype dtype, void *result, size_t size) {
    keel_device *device = open_device_or_fail("cpu", &(keel_device_options){.threads = threads});
    keel_scope scope = keel_scope_begin();
    keel_tensor *a = keel_randn(device, dtype, KEEL_SHAPE(200, 1024), 1);
    keel_tensor *b = keel_randn(device, dtype, KEEL_SHAPE(1024, 196), 2);
    assert_ok(keel_write(a, 0, 9, keel_const(1e-20)));
    assert_ok(keel_write(b, 1, 100, keel_const(1e-20)));
    keel_tensor *bias = keel_zeros(device, KEEL_F32, KEEL_SHAPE(196)); /* it makes the result f32 */
    assert_ok(keel_to_bytes(keel_linear(a, keel_transpose(b, 0, 1), bias), result, size));
    keel_scope_end(scope, NULL);
    keel_device_release(device);
}

TEST_LOOP(a_product_has_the_same_bits_with_any_number_of_threads, 2) {
    static float alone[200 * 196], shared[200 * 196];
    const keel_dtype dtype = _i ? KEEL_BF16 : KEEL_F32;
    multiply_with_threads(1, dtype, alone, sizeof alone);
    for (int threads = 2; threads <= 7; threads++) {
        multiply_with_threads(threads, dtype, shared, sizeof shared);
        for (int i = 0; i < COUNT(alone); i++) {
            if (alone[i] != shared[i])
                ck_abort_msg("element %d is %a with %d threads, not %a", i, shared[i], threads,
                             alone[i]);
        }
    }
}

TEST(each_thread_has_its_own_last_error) {
    run_workers(fail_with_own_message, "no device", NULL);
    ck_assert_str_eq(keel_last_error(), "");
}

/* A child's exit status is that of its op on the parent's tensor, once the CPU has served it. */
static keel_status square_in_child(keel_tensor *ones) {
    const pid_t child = fork();
    if (child == 0) {
        float corner = 0;
        keel_status status = square(ones, 1, &corner);
        if (status == KEEL_OK && corner != SIZE) status = KEEL_ERROR_RANGE;
        keel_scope_drop(ones);
        keel_device *cpu = keel_device_open("cpu");
        const keel_status on_cpu =
            square(keel_ones(cpu, KEEL_F32, KEEL_SHAPE(SIZE, SIZE)), 2, &corner);
        _exit(on_cpu == KEEL_OK && corner == 2 * SIZE ? (int)status : 99);
    }
    int status = 0;
    waitpid(child, &status, 0);
    ck_assert_msg(WIFEXITED(status), "the child ended with signal %d", WTERMSIG(status));
    return (keel_status)WEXITSTATUS(status);
}

TEST_ON_DEVICES(a_forked_child_keeps_the_cpu_and_loses_a_gpu) {
#ifdef EMULATED
    puts("skipped on an emulator: QEMU 7 cannot start a thread in a forked child");
    return;
#endif
    keel_tensor *ones = keel_ones(device, KEEL_F32, KEEL_SHAPE(SIZE, SIZE));
    const bool is_cpu = strcmp(keel_device_id(device), "cpu") == 0;
    for (int round = 0; round < 2; round++) {
        float corner = 0;
        assert_ok(square(ones, 1, &corner));
        ck_assert_float_eq(corner, SIZE);
        ck_assert_int_eq(square_in_child(ones), is_cpu ? KEEL_OK : KEEL_ERROR_DEVICE_LOST);
    }
}
