/* The rhw command's own options, and rhw info. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include <cmocka.h>

static void expect_run(const char *settings, const char *arguments, int status, const char *said) {
    char command[1024], output[4096] = "";
    snprintf(command, sizeof command, "%s '%s' 2>&1 %s", settings, RHW_COMMAND, arguments);
    FILE *pipe = popen(command, "r");
    assert_non_null(pipe);
    assert_true(fread(output, 1, sizeof output - 1, pipe) > 0);
    int result = pclose(pipe);
    assert_int_equal(WEXITSTATUS(result), status);
    if (!strstr(output, said)) fail_msg("`rhw %s` said: %s", arguments, output);
}

static void info_shows_the_settings_in_use(void **state) {
    (void)state;
    expect_run("", "info", 0, "version: " RHW_VERSION "\ninstruction set: ");
    expect_run("RHW_THREADS=5", "info", 0, "threads: 5\n");
    expect_run("RHW_THREADS=many", "info", 0, "RHW_THREADS=many is ignored");
}

static void help_lists_the_commands(void **state) {
    (void)state;
    expect_run("", "--help", 0, "  info ");
    expect_run("", "info --help", 0, "usage: rhw info");
    expect_run("", "--version", 0, "rhw " RHW_VERSION);
}

static void mistakes_are_named(void **state) {
    (void)state;
    expect_run("", "", 2, "usage: rhw COMMAND");
    expect_run("", "inof", 2, "no command 'inof'");
    expect_run("", "info now", 2, "no arguments");
    expect_run("", "info >/dev/full", 1, "cannot write");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(info_shows_the_settings_in_use),
                                       cmocka_unit_test(help_lists_the_commands), cmocka_unit_test(mistakes_are_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
