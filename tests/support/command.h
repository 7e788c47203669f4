/* Running other programs. */
#ifndef KEEL_TESTS_COMMAND_H
#define KEEL_TESTS_COMMAND_H

typedef struct command_result {
    int status;         /* the exit status, or 128 plus the signal */
    const char *output; /* stdout and stderr together; valid until the next command */
} command_result;

/* Runs a program, which is looked for in PATH, with no shell between. */
#define run_command(...) run_arguments((const char *const[]){__VA_ARGS__, NULL})
command_result run_arguments(const char *const *arguments);

/* The output, which is shown if the exit status is not `expected`. */
const char *output_of(command_result result, int expected);

/* Compiles a locale whose numbers have one, since few systems have any, and sets it. */
void use_a_decimal_comma(void);

#endif
