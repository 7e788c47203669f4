/* What the examples' command lines share. Exit status: 0 fine, 1 a failure, 2 wrong usage. */
#ifndef EXAMPLES_COMMAND_H
#define EXAMPLES_COMMAND_H

#include <argp.h>
#include <keel/keel.h>

/* What --device, --threads, --strict and --plugin ask for: the arguments of keel_device_open_with.
 */
typedef struct device_choice {
    const char *spec;
    keel_device_options options;
} device_choice;

/* Parses a program's own `syntax` into `arguments`, and the device options into the result. It
 * exits after --help, and on wrong usage. */
device_choice command_parse(const struct argp *syntax, int argc, char **argv, void *arguments);

/* For a parser: the value of `option`, a whole number from `least` up, or else a usage error. */
int command_number(struct argp_state *state, const char *option, const char *text, int least);

/* Names the device on stderr. */
void command_show_device(const keel_device *device);

/* Flushes stdout, and fails if any write to it did. */
keel_status command_flush(void);

/* The exit status for `status`, after printing the message of a failure. */
int command_finish(keel_status status);

/* Seconds on a clock that never goes back. */
double command_clock(void);

#endif
