/* keel check */
#include "command.h"
#include "terminal.h"

#include <conformance/conformance.h>
#include <keel/backend.h>
#include <string.h>

typedef struct tally {
    int passed, failed;
} tally;

static bool is_wanted(const invocation *call, int index) {
    for (const char *const *text = call->arguments; *text; text++) {
        if (strstr(conformance_name(index).text, *text)) return true;
    }
    return !call->arguments[0];
}

/* The first of the arguments that is in no case's name, or NULL. */
static const char *unmatched_argument(const invocation *call) {
    for (const char *const *text = call->arguments; *text; text++) {
        int index = 0;
        while (index < conformance_count() && !strstr(conformance_name(index).text, *text)) index++;
        if (index == conformance_count()) return *text;
    }
    return NULL;
}

/* The name comes first, so that it is on the screen if a driver crashes or hangs. */
static bool run_case(keel_device *device, int index, int one_in) {
    printf("%s ... ", conformance_name(index).text);
    fflush(stdout);
    conformance_text failure;
    bool passed = conformance_run(index, device, (conformance_effort){.one_in = one_in}, &failure);
    if (passed) {
        puts("ok");
    } else {
        fputs("FAILED\n    ", stdout);
        print_escaped(stdout, failure.text, strlen(failure.text));
        putchar('\n');
    }
    return passed;
}

static tally run_cases(const invocation *call, keel_device *device) {
    int total = 0, one_in = option_given(call, "quick") ? CONFORMANCE_QUICK : 1;
    for (int i = 0; i < conformance_count(); i++) total += is_wanted(call, i);
    int digits = snprintf(NULL, 0, "%d", total);
    tally cases = {0};
    for (int i = 0; i < conformance_count(); i++) {
        if (!is_wanted(call, i)) continue;
        printf("[%*d/%d] ", digits, cases.passed + cases.failed + 1, total);
        *(run_case(device, i, one_in) ? &cases.passed : &cases.failed) += 1;
    }
    return cases;
}

static void print_summary(keel_device *device, tally cases) {
    const char *name = keel_device_name(device);
    printf("\n%d of %s passed on %s (", cases.passed,
           count_text((uint64_t)cases.passed + (uint64_t)cases.failed, "case").text,
           keel_device_id(device));
    print_escaped(stdout, name, strlen(name));
    putchar(')');
    if (cases.failed) printf(", and %d FAILED", cases.failed);
    putchar('\n');
    uint64_t fallbacks = keel_device_get_stats(device).fallbacks;
    if (fallbacks) printf("The CPU ran %s that it declined\n", count_text(fallbacks, "step").text);
}

static int run(const invocation *call) {
    const char *unmatched = unmatched_argument(call);
    if (unmatched) return usage_error(call, "no case has \"%s\" in its name", unmatched);

    if (option_given(call, "list")) {
        for (int i = 0; i < conformance_count(); i++) {
            if (is_wanted(call, i)) puts(conformance_name(i).text);
        }
        return EXIT_FINE;
    }
    const char *plugin = option_value(call, "plugin"), *spec = option_value(call, "device");
    if (plugin) {
        const keel_backend *backend = keel_backend_load(plugin);
        if (!backend) return exit_status(KEEL_ERROR_DEVICE);
        if (!spec) spec = backend->name;
    }

    keel_device_options options = {.strict = option_given(call, "strict")};
    keel_device *device = keel_device_open_with(spec, &options);
    if (!device) return exit_status(KEEL_ERROR_DEVICE);
    /* The summary counts the fallbacks, whose note would land in the middle of a line. */
    keel_set_log_callback(NULL, NULL);
    tally cases = run_cases(call, device);
    print_summary(device, cases);
    keel_device_release(device);
    return cases.failed ? EXIT_FAILED : EXIT_FINE;
}

const command check_command = {
    .name = "check",
    .summary = "Run the conformance suite on a device, to see whether its driver can be trusted",
    .arguments = "[TEXT...]",
    .most_arguments = ANY_NUMBER,
    .options = {{"quick", NULL,
                 "sample the dtypes and the random shapes, to compile fewer kernels"},
                {"strict", NULL, "fail where the device would leave an op to the CPU"},
                {"list", NULL, "name the cases, and run none"},
                {"plugin", "PATH", "load a back end from this shared library, and check that one"},
                {"device", "SPEC", "the device to check; by default, $KEEL_DEVICE or the best"}},
    .details = "Every op is compared with a reference that shares no code with the library.\n"
               "With a TEXT, only the cases that have it in their names run, as in:\n"
               "  keel check matmul/ attention/ --device vulkan\n",
    .run = run,
};
