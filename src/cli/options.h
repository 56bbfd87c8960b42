/* Reads the options of `rhw run`, `rhw replay` and `rhw view`. Most of them set one of the library's environment
 * variables.
 */
#pragma once
#include "base/macros.h"

typedef struct {
    const char *name;
    /* How the help shows its value. That is " NAME" for a value that must follow, "[=NAME]" for one that may, and ""
     * for none. The value of " DIR" or " FILE..." is a path. */
    const char *value;
    const char *variable; /* The environment variable that it sets, or null if the command carries it out itself. */
    const char *help;
} Option;

typedef struct {
    const char *command;
    const Option *options;
    size_t count;
    /* Carries out an option that has no variable. `value` is null if it has none. It prints any problem. */
    bool (*apply)(void *context, const Option *option, const char *value);
    void *context;
} OptionSet;

/* Reads options up to the first word that is none, or to "--", and returns the words that follow. Returns null after it
 * has printed what is wrong. */
char **options_read(const OptionSet *set, char **words);
/* Reads the options on both sides of a capture's path, and returns that. Returns null after it has printed what is
 * wrong. */
const char *options_read_around_capture(const OptionSet *set, char **words);
void options_print_help(const OptionSet *set);

/* Prints a problem, followed by `word`, and returns false. */
bool options_refuse(const char *command, const char *problem, const char *word);
/* Sets an environment variable to a path, which is made absolute since a program may change its folder. */
bool options_set_path(const char *command, const char *variable, const char *path);
/* Checks the settings and the paths that they write to, so that a mistake doesn't show only after
 * a long run. */
bool options_check_settings(const char *command);
