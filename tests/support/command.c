#include "command.h"

#include "test.h"

#include <locale.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

command_result run_arguments(const char *const *arguments) {
    static char output[1 << 18];
    FILE *capture = tmpfile();
    ck_assert_ptr_nonnull(capture);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(capture), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(capture), STDERR_FILENO);
    pid_t child = 0;
    const int error =
        posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    ck_assert_msg(error == 0, "cannot run %s: %s", arguments[0], strerror(error));

    int status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    rewind(capture);
    const size_t length = fread(output, 1, sizeof output, capture);
    ck_assert_uint_lt(length, sizeof output);
    output[length] = '\0';
    fclose(capture);
    return (command_result){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                            output};
}

const char *output_of(command_result result, int expected) {
    ck_assert_msg(result.status == expected, "the exit status is %d, expected %d:\n%.3000s",
                  result.status, expected, result.output);
    return result.output;
}

void use_a_decimal_comma(void) {
    const char *characters = temporary_path("characters"), *source = temporary_path("source");
    FILE *file = fopen(characters, "w");
    ck_assert_ptr_nonnull(file);
    fputs("<code_set_name> ASCII\n<escape_char> /\nCHARMAP\n", file);
    for (int c = 0; c < 128; c++) fprintf(file, "<U%04X> /x%02x\n", c, c);
    fputs("END CHARMAP\n", file);
    fclose(file);
    file = fopen(source, "w");
    ck_assert_ptr_nonnull(file);
    fputs("LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n",
          file);
    fclose(file);
    /* Its status is a warning, about the categories that are left out. */
    run_command("localedef", "-c", "-f", characters, "-i", source, temporary_path("comma"));
    setenv("LOCPATH", temporary_path("."), 1);
    ck_assert_ptr_nonnull(setlocale(LC_NUMERIC, "comma"));
    ck_assert_str_eq(localeconv()->decimal_point, ",");
}
