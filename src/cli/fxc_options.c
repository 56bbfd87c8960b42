/* Reads the command line of `rhw fxc`, with its response files (@FILE), and prints the help. One table describes every
 * option. */
#include "cli/fxc.h"
#include "base/system/file.h"
#include "d3dcompiler/d3dcompiler.h"
#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

enum { MAX_RESPONSE_SIZE = 1 << 20, MAX_RESPONSE_FILES = 64 };

typedef struct {
    const char *name;
    enum { SET_BITS, SET_STRING, ADD_MACRO, ADD_FOLDER, IGNORE_VALUE } action;
    /* The offset in FxcOptions of the member that the option sets, and the bits that it sets there. */
    uint32_t offset, bits;
    const char *value; /* What the help calls the option's value. Null if the option takes none. */
    const char *help;  /* The help text. It is null for an alias, and for an option that is accepted but ignored. */
} FxcOption;

#define STRING(name, member, value, help) {name, SET_STRING, offsetof(FxcOptions, member), 0, value, help}
#define BITS(name, member, bits, help) {name, SET_BITS, offsetof(FxcOptions, member), bits, NULL, help}
#define ACCEPTED(name) BITS(name, modes, 0, NULL)

static const FxcOption option_table[] = {
    STRING("T", profile, "PROFILE", "The target, such as vs_3_0, ps_5_0 or fx_2_0"),
    STRING("E", entry, "NAME", "The entry point; main if not given"),
    {"D", ADD_MACRO, 0, 0, "NAME[=TEXT]", "Define a macro"},
    {"I", ADD_FOLDER, 0, 0, "FOLDER", "Look for includes there too"},
    STRING("Fo", object, "FILE", "Write the bytecode"),
    STRING("Fc", listing, "FILE", "Write the listing"),
    STRING("Fh", header, "FILE", "Write the bytecode as a C array"),
    STRING("Vn", variable, "NAME", "The name of that array"),
    STRING("Fe", errors, "FILE", "Write errors and warnings there too"),
    STRING("MF", depfile, "FILE", "Write the included files as a rule for Make or Ninja"),
    STRING("P", preprocessed, "FILE", "Only preprocess, into the file"),
    BITS("dumpbin", modes, FXC_DUMP, "The input is bytecode"),
    BITS("assemble", modes, FXC_ASSEMBLE, "The input is assembly of shader model 1 to 3"),
    BITS("Zpr", flags, HLSL_ROW_MAJOR, "Pack matrices by rows"),
    BITS("Zpc", flags, HLSL_COLUMN_MAJOR, "Pack matrices by columns, which is the default"),
    BITS("Od", flags, HLSL_SKIP_OPTIMIZATION, "Optimise as little as the profile allows"),
    BITS("Gfa", flags, HLSL_AVOID_FLOW_CONTROL, "Avoid flow control"),
    BITS("Gfp", flags, HLSL_PREFER_FLOW_CONTROL, "Prefer flow control"),
    BITS("Gec", flags, HLSL_BACKWARDS_COMPATIBLE, "Take the language as Direct3D 9 did"),
    BITS("Ges", flags, HLSL_STRICT, "Refuse Direct3D 9's sampling functions from shader model 4 on"),
    BITS("Gis", flags, HLSL_IEEE_STRICT, "Keep infinities and NaNs in mind when optimising"),
    BITS("WX", flags, HLSL_WARNINGS_ARE_ERRORS, "Treat warnings as errors"),
    BITS("no_warnings", modes, FXC_NO_WARNINGS, "Do not print warnings"),
    BITS("Vi", modes, FXC_SHOW_INCLUDES, "Print the files that are included"),
    BITS("Ni", listing_flags, D3D_DISASM_ENABLE_INSTRUCTION_NUMBERING, "Number the listing's instructions"),
    BITS("Qstrip_reflect", strip_flags, D3DCOMPILER_STRIP_REFLECTION_DATA, "Leave reflection out of the bytecode"),
    BITS("Qstrip_debug", strip_flags, D3DCOMPILER_STRIP_DEBUG_INFO, "Leave debug information out"),
    BITS("Qstrip_priv", strip_flags, D3DCOMPILER_STRIP_PRIVATE_DATA, "Leave private data out"),
    BITS("Qstrip_rootsignature", strip_flags, D3DCOMPILER_STRIP_ROOT_SIGNATURE, "Leave a root signature out"),
    BITS("?", modes, FXC_HELP, "Print this"),
    BITS("help", modes, FXC_HELP, NULL),
    BITS("-help", modes, FXC_HELP, NULL),
    BITS("h", modes, FXC_HELP, NULL),
    BITS("LD", flags, HLSL_BACKWARDS_COMPATIBLE, NULL),
    BITS("Zi", flags, HLSL_DEBUG, NULL),
    STRING("Fx", listing, "FILE", NULL),
    {"Fd", IGNORE_VALUE, 0, 0, "FILE", NULL},
    ACCEPTED("nologo"),
    ACCEPTED("O0"),
    ACCEPTED("O1"),
    ACCEPTED("O2"),
    ACCEPTED("O3"),
    ACCEPTED("Op"),
    ACCEPTED("Vd"),
    ACCEPTED("Gpp"),
    ACCEPTED("Gdp"),
    ACCEPTED("Zss"),
    ACCEPTED("Zsb"),
    ACCEPTED("Cc"),
    ACCEPTED("No"),
    ACCEPTED("Lx"),
    ACCEPTED("all_resources_bound"),
};

bool fxc_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("rhw fxc: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}

void fxc_print_help(void) {
    puts("usage: rhw fxc OPTIONS FILE\n\nCompiles HLSL. With no output named, it prints the listing. Options start "
         "with / or -.\n");
    for (const FxcOption *option = option_table; option < option_table + COUNT_OF(option_table); option++)
        if (option->help)
            printf("  /%s %-*s %s\n", option->name, 20 - (int)strlen(option->name), option->value ? option->value : "",
                   option->help);

    printf("  %-22s Read more options from the file\n\nAlso accepted:", "@FILE");
    for (const FxcOption *option = option_table; option < option_table + COUNT_OF(option_table); option++)
        if (!option->help && (option->offset != offsetof(FxcOptions, modes) || !option->bits))
            printf(" /%s", option->name);
    puts("");
}

static bool out_of_memory(void) { return fxc_fail("out of memory"); }

/* Copies the next word of a response file to `word`, and returns where the word ends. Quotes keep spaces inside a word,
 * and # starts a comment. */
static const char *read_word(const char *at, Text *word) {
    for (at += strspn(at, " \t\r\n"); *at == '#'; at += strspn(at, " \t\r\n")) at += strcspn(at, "\n");

    word->length = 0;
    for (bool quoted = false; *at && (quoted || !strchr(" \t\r\n", *at)); at++) {
        quoted ^= *at == '"';
        if (*at != '"') text_add_bytes(word, at, 1);
    }
    return at;
}

/* Adds one argument, or for @FILE every word in that file. `files` counts the response files read so far. */
static bool add_argument(FxcOptions *options, const char *argument, uint32_t *files) {
    if (*argument != '@') return ARRAY_PUSH(options->arguments, argument) || out_of_memory();
    if (++*files > MAX_RESPONSE_FILES)
        return fxc_fail("more than %d response files: does %s name itself?", MAX_RESPONSE_FILES, argument + 1);

    Text contents = {0}, word = {0};
    bool succeeded = file_read(argument + 1, MAX_RESPONSE_SIZE, &contents) ||
                     fxc_fail("cannot read %s: %s", argument + 1, strerror(errno));
    const char *at = text_string(&contents);
    if (succeeded && strlen(at) != contents.length)
        succeeded = fxc_fail("%s is UTF-16 or not text: save it as UTF-8", argument + 1);
    if (!strncmp(at, "\xef\xbb\xbf", 3)) at += 3; /* Skips a UTF-8 byte-order mark. */

    while (succeeded && *at) {
        at = read_word(at, &word);
        const char *copy = word.failed ? NULL : arena_string(&options->arena, text_string(&word), word.length);
        succeeded = copy ? !*copy || add_argument(options, copy, files) : out_of_memory();
    }

    text_free(&contents);
    text_free(&word);
    return succeeded;
}

/* Returns the option that `text` names, or null. A whole name matches in any letter case. Failing that, the text may be
 * a name with its value joined on, as in /Tps_5_0. */
static const FxcOption *find_option(const char *text) {
    for (size_t i = 0; i < COUNT_OF(option_table); i++)
        if (!strcasecmp(option_table[i].name, text)) return &option_table[i];
    for (size_t i = 0; i < COUNT_OF(option_table); i++)
        if (option_table[i].value && !strncmp(option_table[i].name, text, strlen(option_table[i].name)))
            return &option_table[i];
    return NULL;
}

static bool apply_option(FxcOptions *options, const FxcOption *option, const char *value) {
    void *member = (char *)options + option->offset;
    if (option->action == SET_BITS) *(uint32_t *)member |= option->bits;
    if (option->action == SET_STRING) *(const char **)member = value;
    if (option->action == ADD_FOLDER) return ARRAY_PUSH(options->folders, value) || out_of_memory();
    if (option->action != ADD_MACRO) return true;

    size_t length = strcspn(value, "=");
    HlslMacro macro = {arena_string(&options->arena, value, length), value[length] ? value + length + 1 : "1"};
    return (macro.name && ARRAY_PUSH(options->macros, macro)) || out_of_memory();
}

static bool is_file(const char *path) {
    struct stat status;
    return !stat(path, &status) && !S_ISDIR(status.st_mode);
}

/* Reads the input's path, or an option with its value, and advances the index. An argument that starts with / may be
 * either. */
static bool read_argument(FxcOptions *options, size_t *index) {
    const char *argument = options->arguments.items[(*index)++];
    bool may_be_option = *argument == '-' || (*argument == '/' && !is_file(argument));
    const FxcOption *option = may_be_option ? find_option(argument + 1) : NULL;
    if (!option) {
        if (may_be_option && (*argument == '-' || !strpbrk(argument + 1, "/.")))
            return fxc_fail("unknown option '%s'. `rhw fxc /?` lists the options.", argument);
        if (options->input) return fxc_fail("both '%s' and '%s' are given as the input", options->input, argument);
        options->input = argument;
        return true;
    }

    const char *value = argument + 1 + strlen(option->name);
    if (option->value && !*value) {
        if (*index == options->arguments.count) return fxc_fail("'%s' needs a %s", argument, option->value);
        value = options->arguments.items[(*index)++];
    }
    return apply_option(options, option, value);
}

bool fxc_read_options(int argc, char **argv, FxcOptions *options) {
    uint32_t files = 0;
    for (int i = 1; i < argc; i++)
        if (!add_argument(options, argv[i], &files)) return false;

    for (size_t i = 0; i < options->arguments.count;)
        if (!read_argument(options, &i)) return false;
    if (!ARRAY_PUSH(options->macros, (HlslMacro){0}) || !ARRAY_PUSH(options->folders, NULL)) return out_of_memory();

    if (options->modes & FXC_HELP) return true;
    if (!options->input) return fxc_fail("no file is given. `rhw fxc /?` lists the options.");
    if (options->flags & HLSL_ROW_MAJOR && options->flags & HLSL_COLUMN_MAJOR)
        return fxc_fail("/Zpr and /Zpc contradict each other");
    if (!options->profile && !options->preprocessed && !(options->modes & (FXC_DUMP | FXC_ASSEMBLE)))
        return fxc_fail("no target is given: add one such as /T ps_5_0");
    if (options->depfile && !options->object && !options->header && !options->listing && !options->preprocessed)
        return fxc_fail("/MF needs an output file to write its rule for");
    return true;
}

void fxc_free_options(FxcOptions *options) {
    ARRAY_FREE(options->macros);
    ARRAY_FREE(options->folders);
    ARRAY_FREE(options->arguments);
    arena_free(&options->arena);
}
