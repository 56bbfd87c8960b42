/* The rhw command: picks a command from the table and runs it. */
#include "cli/commands.h"

#include "base/system/wide_path.h"
#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"run", "Run a Direct3D program on rhw, save its frames, or explain a pixel", cli_run},
    {"replay", "Draw a capture again, explain a pixel, or trace its shader", cli_replay},
    {"view", "Open a capture in the browser, and debug it there", cli_view},
    {"fxc", "Compile HLSL, with the options of fxc", cli_fxc},
    {"info", "Show the version, instruction set and thread count in use", cli_info},
};

static int print_help(FILE *stream) {
    fputs("rhw: Direct3D on the CPU\n\nusage: rhw COMMAND [ARGUMENTS]\n\n", stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-8s%s\n", commands[i].name, commands[i].summary);
    fputs("\n`rhw COMMAND --help` explains a command, and `rhw --version` prints the version.\n", stream);
    return stream == stderr ? EXIT_USAGE : 0;
}

static int dispatch(int argc, char **argv) {
    if (argc < 1) return print_help(stderr);
    if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help")) return print_help(stdout);
    if (!strcmp(argv[0], "--version")) return puts("rhw " RHW_VERSION) < 0;
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (!strcmp(argv[0], commands[i].name)) return commands[i].run(argc, argv);
    fprintf(stderr, "rhw: there is no command '%s'. `rhw --help` lists them.\n", argv[0]);
    return EXIT_USAGE;
}

#ifdef _WIN32
int __wgetmainargs(int *count, wchar_t ***words, wchar_t ***environment, int expands_wildcards, void *startup);

/* The C runtime's argv has lost any character that the code page lacks, so this replaces the arguments with ones read
 * from the wide command line. They are never freed. */
static void respell_arguments(int argc, char **argv) {
    int count = 0, startup = 0;
    wchar_t **words, **environment;
    __wgetmainargs(&count, &words, &environment, 0, &startup);
    for (int i = 0; count == argc && i < argc; i++) {
        Text word = {0};
        path_from_wide(&word, words[i]);
        if (word.length && !word.failed) argv[i] = word.characters;
    }
}
#endif

int main(int argc, char **argv) {
#ifdef _WIN32
    respell_arguments(argc, argv);
#endif
    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    perror("rhw: cannot write to standard output");
    return 1;
}
