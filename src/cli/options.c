/* Reads the options of `rhw run`, `rhw replay` and `rhw view`. */
#include "cli/options.h"
#include "base/settings.h"
#include "base/system/file.h"
#include "base/system/thread.h"
#include "cli/run.h"
#include <errno.h>

void options_print_help(const OptionSet *set) {
    enum { COLUMN = 22 };
    for (const Option *option = set->options; option < set->options + set->count; option++)
        printf("  %s%-*s %s\n", option->name, COLUMN - (int)strlen(option->name), option->value, option->help);
}

bool options_refuse(const char *command, const char *problem, const char *word) {
    fprintf(stderr, "rhw %s: %s%s. `rhw %s --help` explains the options.\n", command, problem, word, command);
    return false;
}

bool options_set_path(const char *command, const char *variable, const char *path) {
    Text absolute = {0};
    run_add_absolute(&absolute, path);
    bool is_set = !absolute.failed && run_set_variable(variable, text_string(&absolute));
    text_free(&absolute);
    return is_set || options_refuse(command, "cannot set ", variable);
}

static bool apply(const OptionSet *set, const Option *option, const char *value) {
    if (!option->variable) return set->apply(set->context, option, value);
    if (!strcmp(option->value, " DIR") || !strncmp(option->value, " FILE", strlen(" FILE")))
        return options_set_path(set->command, option->variable, value);
    return run_set_variable(option->variable, value ? value : "1") ||
           options_refuse(set->command, "cannot set ", option->variable);
}

static const Option *find_option(const OptionSet *set, const char *word, size_t length) {
    for (const Option *option = set->options; option < set->options + set->count; option++)
        if (strlen(option->name) == length && !strncmp(option->name, word, length)) return option;
    return NULL;
}

char **options_read(const OptionSet *set, char **words) {
    while (*words && **words == '-') {
        const char *word = *words++;
        if (!strcmp(word, "--")) break;
        size_t length = strcspn(word, "=");
        const Option *option = find_option(set, word, length);
        if (!option) {
            options_refuse(set->command, "there is no option ", word);
            return NULL;
        }

        const char *value = word[length] ? word + length + 1 : NULL;
        if (!value && *option->value == ' ') value = *words ? *words++ : "";
        if (value && !*value ? !options_refuse(set->command, "a value must follow ", word) : !apply(set, option, value))
            return NULL;
    }
    return words;
}

const char *options_read_around_capture(const OptionSet *set, char **words) {
    words = options_read(set, words);
    char **rest = words && *words ? options_read(set, words + 1) : words;
    if (!rest) return NULL;
    return (*words && !*rest) || options_refuse(set->command, "name one capture", "") ? *words : NULL;
}

/* Tries a file whose path starts with `start`. `named` is what the user gave. */
static bool can_write(const char *command, const char *start, const char *separator, const char *named) {
    Text path = {0};
    text_print(&path, "%s%s.rhw-%llx", start, separator, (unsigned long long)clock_nanoseconds());
    bool is_written = (!*separator || file_make_folder(start)) && file_write(text_string(&path), "", 0);
    if (is_written)
        file_remove(text_string(&path));
    else
        fprintf(stderr, "rhw %s: cannot write to %s: %s\n", command, named, strerror(errno));
    text_free(&path);
    return is_written;
}

bool options_check_settings(const char *command) {
    const Settings *wanted = settings();
    return !wanted->has_faults && (!wanted->out || can_write(command, wanted->out, "/", wanted->out)) &&
           (!wanted->inspect.capture || can_write(command, wanted->inspect.capture, "", wanted->inspect.capture));
}
