/* Fails the first call of a kind, then the second, and so on until a run meets no fault: once, and
 * then for good. A run opens a device, loads a layer, applies it, saves the result and closes. */
#include "inject.h"
#include "support/files.h"
#include "support/workload.h"

#include <dlpack/dlpack.h>
#include <fcntl.h>
#include <glob.h>
#include <keel/dlpack.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

fault_plan plan;

static void arm(fault_kind kind, bool persists, long calls) {
    plan.kind = kind;
    plan.persists = persists;
    plan.calls_left = calls;
    plan.victim = NULL;
    plan.struck_libzip = false;
    plan.armed = true;
}

static bool has_struck(void) { return plan.victim != NULL; }

#define require(condition)                                                         \
    ((condition)                                                                   \
         ? (void)0                                                                 \
         : (in_library = false,                                                    \
            ck_abort_msg("after %s failed: %s is false; the last error is \"%s\"", \
                         plan.victim ? plan.victim : "nothing", #condition, keel_last_error())))

/* Long enough for the JSON scanner to grow its buffer. */
#define NAME "a.layer.with.a.name.of.some.length.weight"

enum { TEXT_LENGTH = 20000 };

typedef struct job {
    const char *spec, *input, *output;
    keel_load_options loading;
    keel_save_options saving;
} job;

static const char *write_weights(const char *name) {
    keel_device *cpu = open_device_or_fail("cpu", NULL);
    const keel_scope scope = keel_scope_begin();
    keel_dict *dict = keel_dict_new();
    assert_ok(keel_dict_set(dict, NAME, TENSOR(cpu, KEEL_F32, KEEL_SHAPE(2, 2), 1, 2, -3, 1)));
    const keel_value items[] = {{KEEL_VALUE_SCALAR, .scalar = keel_f64(0.1234567890123456)}};
    assert_ok(keel_dict_set_value(dict, "list", &(keel_value){KEEL_VALUE_LIST, 1, .items = items}));
    static char long_text[TEXT_LENGTH + 1]; /* so that the header outgrows any first buffer */
    assert_ok(keel_dict_set_text(dict, "text", memset(long_text, 'a', TEXT_LENGTH)));
    const keel_save_options options = {.drop_metadata = true,
                                       .compress = strstr(name, "npz") != NULL};
    assert_ok(keel_save(temporary_path(name), dict, &options));
    keel_dict_release(dict);
    keel_scope_end(scope, NULL);
    keel_device_release(cpu);
    return temporary_path(name);
}

static const char *write_sharded(void) {
    static const char index[] =
        "{\"metadata\": {\"n\": [1]}, \"weight_map\": {\"" NAME "\": \"in/1.safetensors\"}}";
    ck_assert_int_eq(mkdir(temporary_path("in"), 0700), 0);
    write_weights("in/1.safetensors");
    write_file("model.safetensors.index.json", index, sizeof index - 1);
    return temporary_path(".");
}

static const char *write_gguf(void) {
    blob file = {0};
    put_literal(&file, "GGUF\3\0\0\0\1\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0");
    put_literal(&file, "\1\0\0\0\0\0\0\0k\x09\0\0\0\x08\0\0\0\1\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0a");
    put_number(&file, strlen(NAME), 8);
    put_literal(&file, NAME "\2\0\0\0\2\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0");
    while (file.size % 32) put_number(&file, 0, 1);
    put(&file, (const float[]){1, 2, -3, 1}, 16);
    return write_blob("in.gguf", &file);
}

static bool work(const job *self, keel_device *device) {
    keel_dict *weights = keel_load(self->input, device, &self->loading);
    if (!weights) return false;
    const keel_scope scope = keel_scope_begin();
    const keel_tensor *x =
        keel_from_bytes(device, KEEL_F32, KEEL_SHAPE(2), (const float[]){1, 2}, 8);
    const keel_tensor *y = keel_relu(keel_linear(x, keel_dict_get(weights, NAME), NULL));
    const bool saved = keel_dict_set(weights, NAME, y) == KEEL_OK &&
                       keel_save(self->output, weights, &self->saving) == KEEL_OK;
    keel_scope_end(scope, NULL);
    keel_dict_release(weights);
    return saved;
}

/* The output is the right result if it was `saved`, and else what it was before. */
static void check_output(const job *self, bool saved) {
    struct stat status;
    require(stat(self->output, &status) == 0 && (status.st_size > 0) == saved);
    if (!saved) return;
    keel_device *cpu = keel_device_open("cpu");
    keel_dict *dict = keel_load(self->output, cpu, NULL);
    float y[2] = {0};
    require(keel_to_bytes(keel_dict_tensor_at(dict, 0), y, sizeof y) == KEEL_OK && y[0] == 5 &&
            y[1] == 0);
    const keel_value *list = keel_dict_get_value(dict, "list");
    require(!list || keel_scalar_equal(list->items[0].scalar, keel_f64(0.1234567890123456)));
    require(!list || strlen(keel_dict_get_text(dict, "text")) == TEXT_LENGTH);
    keel_dict_release(dict);
    keel_device_release(cpu);
    require(truncate(self->output, 0) == 0);
}

static void check_message(void) {
    static const char *const causes[] = {"memory", "Input/output error", "lost"};
    bool names_cause = false;
    for (int i = 0; i < COUNT(causes); i++)
        names_cause |= strcasestr(keel_last_error(), causes[i]) != NULL;
    require(has_struck() && names_cause);
}

static void run(const job *self) {
    in_library = true;
    keel_fail(KEEL_OK, "%s", "");
    keel_device *device = keel_device_open(self->spec);
    const bool saved = device && work(self, device);
    if (saved) keel_device_release(device);
    plan.armed = false;
    if (!saved) check_message();
    check_output(self, saved);
    if (device && !saved) {
        require(work(self, device) || keel_device_sync(device) == KEEL_ERROR_DEVICE_LOST);
        if (keel_device_sync(device) == KEEL_OK) check_output(self, true);
        require(keel_device_get_stats(device).bytes_in_use == 0);
        keel_device_release(device);
    }
    in_library = false;
}

static size_t count_files(const char *pattern) {
    glob_t found = {0};
    glob(pattern, GLOB_PERIOD, NULL, &found);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* Returns the number of calls in a run. The first run takes what a process takes only once. */
static long fail_each_call(const job *self, fault_kind kind, bool persists) {
    const char *folder = temporary_path("*");
    run(self);
    long blocks = live_blocks();
    const long objects = live_driver_objects;
    const size_t descriptors = count_files("/proc/self/fd/*"), files = count_files(folder);
    long calls = 0;
    do {
        arm(kind, persists, calls++);
        run(self);
        /* libzip 1.7 loses one block of its own when some of its own allocations fail. */
        blocks += plan.struck_libzip && live_blocks() == blocks + 1;
        require(live_blocks() == blocks && live_driver_objects == objects);
        require(count_files("/proc/self/fd/*") == descriptors && count_files(folder) == files);
    } while (has_struck());
    return calls;
}

static job job_for(const char *spec, const char *input, const char *output) {
    return (job){spec, input, write_file(output, "", 0), .saving.drop_metadata = true};
}

static bool can_inject(fault_kind kind) {
#ifdef __SANITIZE_ADDRESS__
    return kind != FAULT_ALLOCATION; /* malloc is ASan's own */
#else
    return kind < FAULT_KINDS;
#endif
}

TEST_LOOP(any_allocation_or_file_call_may_fail_in_each_format, 2 * 2) {
    const fault_kind kind = _i / 2 ? FAULT_FILE : FAULT_ALLOCATION;
    if (!can_inject(kind)) return;
    job jobs[] = {job_for("cpu", write_weights("in.safetensors"), "out.safetensors"),
                  job_for("cpu", write_sharded(), "out.npz"),
                  job_for("cpu", write_weights("in.npz"), "out.npz"),
                  job_for("cpu", write_weights(NAME ".npy"), "out.npy"),
                  job_for("cpu", write_gguf(), "out.safetensors")};
    jobs[0].loading.map = jobs[2].saving.compress = true;
    for (int i = 0; i < COUNT(jobs); i++)
        ck_assert_int_gt(fail_each_call(&jobs[i], kind, _i % 2), 10);
}

static void fail_each_call_on(const char *backend, int variant) {
    const fault_kind kind = variant / 2;
    if (!can_inject(kind)) return;
    /* What goes wrong for good does so on a card; what goes wrong once, in unified memory. */
    setenv("KEEL_GPU_TEST",
           variant % 2 ? "unified=0,staging_bytes=4096,block_bytes=65536"
                       : "block_bytes=65536,staging_bytes=4096",
           1);
    watch_driver(backend);
    long calls = 0;
    bool found;
    do {
        in_library = true;
        arm(kind, variant % 2, calls++);
        found = keel_device_find(backend, &(keel_device_info){0}) == KEEL_OK;
        plan.armed = in_library = false;
    } while (!found && has_struck());
    if (!backend_available(backend)) return;
    const job self = job_for(backend, write_weights("in.safetensors"), "out.safetensors");
    ck_assert_int_gt(fail_each_call(&self, kind, variant % 2), 10);
}

TEST_LOOP(any_call_may_fail_on_vulkan, 2 * FAULT_KINDS) { fail_each_call_on("vulkan", _i); }
TEST_LOOP(any_call_may_fail_on_opencl, 2 * FAULT_KINDS) { fail_each_call_on("opencl", _i); }

static void count_release(void *count) { ++*(int *)count; }

TEST_LOOP(shared_memory_is_given_back_once_whatever_fails, 2) {
    if (!can_inject(FAULT_ALLOCATION)) return;
    keel_device *cpu = open_device_or_fail("cpu", NULL);
    long calls = 0;
    do {
        int releases = 0;
        float value = 0;
        arm(FAULT_ALLOCATION, _i, calls++);
        in_library = true;
        const keel_scope scope = keel_scope_begin();
        keel_tensor *x =
            keel_wrap(cpu, KEEL_F32, KEEL_SHAPE(), &(const float){3}, 4, count_release, &releases);
        DLManagedTensor *managed = keel_to_dlpack(x);
        const bool came =
            managed && keel_to_bytes(keel_from_dlpack(cpu, managed), &value, 4) == KEEL_OK;
        keel_scope_end(scope, NULL);
        plan.armed = in_library = false;
        if (!came) check_message();
        require(releases == 1 && value == 3 * came && keel_device_get_stats(cpu).bytes_in_use == 0);
    } while (has_struck());
    ck_assert_int_gt(calls, 5);
    keel_device_release(cpu);
}

TEST_LOOP(every_op_gives_its_result_or_says_that_memory_is_short, 2) {
    if (!can_inject(FAULT_ALLOCATION)) return;
    keel_device *device = open_device_or_fail("cpu", NULL);
    run_every_op(device, KEEL_OK);
    long calls = 0;
    do {
        keel_device_trim(device);
        arm(FAULT_ALLOCATION, _i, calls++);
        in_library = true;
        run_every_op(device, KEEL_ERROR_MEMORY);
        plan.armed = in_library = false;
        require(keel_device_get_stats(device).bytes_in_use == 0);
    } while (has_struck());
    ck_assert_int_gt(calls, 300);
    keel_device_release(device);
}
