/* The conformance suite on each device, and on each way that the CPU can run it.
 *
 * KEEL_CASES=a,b runs only the cases with one of those texts in their names, and !a,b the others.
 * KEEL_ONE_IN=N checks about one in N of the dtypes and random shapes; 1 checks them all on
 * software drivers too. KEEL_BUDGET=N stops each case at about N elements. */
#include "support/mock.h"
#include "support/test.h"

#include <conformance/conformance.h>
#include <stdlib.h>
#include <string.h>

/* A software driver spends nearly all of its time compiling kernels. */
static int sampling_for(const keel_device *device) {
    const char *asked = getenv("KEEL_ONE_IN");
    if (asked) return (int)strtol(asked, NULL, 10);
    return keel_device_get_info(device)->type == KEEL_DEVICE_SOFTWARE ? CONFORMANCE_QUICK : 1;
}

static bool is_wanted(const char *list, int index) {
    const bool negated = *list == '!';
    const conformance_text name = conformance_name(index);
    for (const char *text = list + negated; *text; text += *text == ',') {
        const size_t length = strcspn(text, ",");
        if (memmem(name.text, strlen(name.text), text, length)) return !negated;
        text += length;
    }
    return negated;
}

static void run_suite(keel_device *device) {
    const char *wanted = getenv("KEEL_CASES");
    const char *budget = getenv("KEEL_BUDGET");
    const conformance_effort effort = {sampling_for(device), budget ? strtol(budget, NULL, 10) : 0};
    ck_assert_int_ge(effort.one_in, 1);
    int runs = 0, failures = 0;
    for (int i = 0; i < conformance_count(); i++) {
        if (wanted && !is_wanted(wanted, i)) continue;
        printf("%s\n", conformance_name(i).text);
        fflush(stdout);
        conformance_text failure;
        if (!conformance_run(i, device, effort, &failure)) {
            printf("    FAILED %s\n", failure.text);
            failures++;
        }
        runs++;
        ck_assert_uint_eq(keel_device_get_stats(device).bytes_in_use, 0);
    }
    fflush(stdout);
    ck_assert_msg(runs > 0, "no case has \"%s\" in its name", wanted);
    ck_assert_msg(failures == 0, "%d cases failed on %s", failures, keel_device_id(device));
}

static void run_suite_on_cpu(const char *instruction_set, int threads) {
    setenv("KEEL_CPU_ISA", instruction_set, 1);
    keel_device *cpu = open_device_or_fail("cpu", &(keel_device_options){.threads = threads});
    if (strstr(keel_device_get_info(cpu)->features, instruction_set))
        run_suite(cpu);
    else
        printf("skipped on %s: this processor lacks it\n", instruction_set);
    keel_device_release(cpu);
}

TEST(cpu) { on_each_device("cpu", run_suite); }
TEST(vulkan) { on_each_device("vulkan", run_suite); }
TEST(opencl) { on_each_device("opencl", run_suite); }
TEST(avx2_with_3_threads) {
#ifdef __x86_64__
    run_suite_on_cpu("avx2", 3);
#else
    printf("skipped on avx2: this processor lacks it\n");
#endif
}

TEST(baseline_with_1_thread) { run_suite_on_cpu("baseline", 1); }

TEST(required_slots_only) {
    mock_device mock = {0};
    keel_device *device = mock_open(&mock, NULL);
    run_suite(device);
    ck_assert_uint_gt(keel_device_get_stats(device).fallbacks, 0);
    keel_device_release(device);
}

static keel_status fill_nothing(void *context, keel_range to, keel_scalar value) {
    (void)context, (void)to, (void)value;
    return KEEL_OK;
}

TEST(wrong_results_are_reported) {
    mock_device mock = {0};
    keel_backend *backend = mock_backend("broken", &mock, 1);
    backend->fill = fill_nothing;
    assert_ok(keel_backend_register(backend));
    keel_device *device = open_device_or_fail("broken", NULL);
    int index = 0;
    while (strcmp(conformance_name(index).text, "fill/integers_do_not_pass_through_a_double") != 0)
        ck_assert_int_lt(++index, conformance_count());
    conformance_text failure;
    ck_assert(!conformance_run(index, device, (conformance_effort){.one_in = 1}, &failure));
    assert_contains(failure.text, "broken:0", "element 0 of u64[2]", "is 11936128518282651045",
                    "expected 18446744073709551615");
    keel_device_release(device);
    ck_assert_int_eq(mock.closes, 1);
}
