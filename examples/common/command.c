#include "command.h"

#include <errno.h>
#include <keel/backend.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { OPTION_DEVICE = 256, OPTION_THREADS, OPTION_STRICT, OPTION_PLUGIN };

static const struct argp_option device_options[] = {
    {"device", OPTION_DEVICE, "SPEC", 0,
     "cpu, vulkan[:N], opencl[:N], gpu, or a list of those (default: $KEEL_DEVICE, else the best "
     "GPU, else the CPU)",
     0},
    {"threads", OPTION_THREADS, "N", 0, "Threads for work on the CPU (default: one per core)", 0},
    {"strict", OPTION_STRICT, NULL, 0, "Fail rather than run on the CPU what the device declines",
     0},
    {"plugin", OPTION_PLUGIN, "PATH", 0, "Load a back end from this shared library, and use it", 0},
    {0}};

static error_t parse_device_option(int key, char *value, struct argp_state *state) {
    device_choice *choice = state->input;
    switch (key) {
    case OPTION_DEVICE: choice->spec = value; break;
    case OPTION_THREADS:
        choice->options.threads = command_number(state, "--threads", value, 1);
        break;
    case OPTION_STRICT: choice->options.strict = true; break;
    case OPTION_PLUGIN: {
        const keel_backend *backend = keel_backend_load(value);
        if (!backend) exit(command_finish(KEEL_ERROR_DEVICE));
        if (!choice->spec) choice->spec = backend->name;
        break;
    }
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

/* The root parser only gives each of its two children an input. */
static error_t share_inputs(int key, char *value, struct argp_state *state) {
    (void)value;
    if (key != ARGP_KEY_INIT) return ARGP_ERR_UNKNOWN;
    memcpy(state->child_inputs, state->input, 2 * sizeof(void *));
    return 0;
}

device_choice command_parse(const struct argp *syntax, int argc, char **argv, void *arguments) {
    const struct argp device_syntax = {.options = device_options, .parser = parse_device_option};
    const struct argp_child children[] = {{.argp = syntax}, {.argp = &device_syntax}, {0}};
    const struct argp root = {.parser = share_inputs, .children = children};
    device_choice choice = {0};
    argp_err_exit_status = 2;
    if (argp_parse(&root, argc, argv, 0, NULL, (void *[]){arguments, &choice}) != 0)
        exit(command_finish(keel_fail(KEEL_ERROR_MEMORY, "out of memory for the arguments")));
    return choice;
}

int command_number(struct argp_state *state, const char *option, const char *text, int least) {
    char *end;
    const long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < least || value > INT_MAX)
        argp_error(state, "%s takes a whole number from %d to %d", option, least, INT_MAX);
    return (int)value;
}

void command_show_device(const keel_device *device) {
    fprintf(stderr, "device: %s (%s)\n", keel_device_id(device), keel_device_name(device));
}

keel_status command_flush(void) {
    if (fflush(stdout) == 0 && !ferror(stdout)) return KEEL_OK;
    return keel_fail(KEEL_ERROR_IO, "cannot write the output: %s", strerror(errno));
}

int command_finish(keel_status status) {
    if (status == KEEL_OK) status = command_flush();
    if (status == KEEL_OK) return EXIT_SUCCESS;
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, keel_last_error());
    return EXIT_FAILURE;
}

double command_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
