/* Reads the command line of `rhw fxc`, with its response files (@FILE), and prints the help. One table describes every
 * option. */
#include "cli/fxc.h"
#include "base/system/file.h"
#include "bytecode/shader.h"
#include "d3dcompiler/d3dcompiler.h"
#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

enum { MAX_RESPONSE_SIZE = 1 << 20, MAX_RESPONSE_FILES = 64 };

typedef struct {
    const char *name;
    enum { SET_BITS, SET_STRING, ADD_MACRO, ADD_FOLDER, IGNORE_VALUE, REFUSE } action;
    /* The offset in FxcOptions of the member that the option sets, and the bits that it sets there. */
    uint32_t offset, bits;
    const char *value; /* What the help calls the option's value. Null if the option takes none. */
    const char *help;  /* The help text. It is null for an alias, and for an option that is accepted but ignored. */
} FxcOption;

#define STRING(name, member, value, help) {name, SET_STRING, offsetof(FxcOptions, member), 0, value, help}
#define BITS(name, member, bits, help) {name, SET_BITS, offsetof(FxcOptions, member), bits, NULL, help}
#define ACCEPTED(name) BITS(name, modes, 0, NULL)
#define UNSUPPORTED(name, value) {name, REFUSE, 0, 0, value, NULL}

static const FxcOption option_table[] = {
    STRING("T", profile, "PROFILE", "The target, such as vs_3_0, ps_5_0 or fx_4_0"),
    STRING("E", entry, "NAME", "The entry point; main if not given"),
    {"D", ADD_MACRO, 0, 0, "NAME[=TEXT]", "Define a macro"},
    {"I", ADD_FOLDER, 0, 0, "FOLDER", "Look for includes there too"},
    STRING("Fo", object, "FILE", "Write the bytecode"),
    STRING("Fc", listing, "FILE", "Write the listing"),
    STRING("Fh", header, "FILE", "Write the bytecode as a C array"),
    STRING("Vn", variable, "NAME", "The name of that array"),
    STRING("Fe", errors, "FILE", "Write errors and warnings there too"),
    STRING("Fx", listing, "FILE", NULL),
    STRING("Fd", debug_info, "FILE", "Write the bytecode with the debug information of /Zi, before any stripping"),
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
    BITS("Gch", effect_flags, HLSL_EFFECT_CHILD, "Compile a child effect, whose shared variables lie in a pool"),
    BITS("Gdp", effect_flags, HLSL_EFFECT_SLOW_OPERATIONS, "Let an effect's state objects depend on variables"),
    BITS("Gis", flags, HLSL_IEEE_STRICT, "Keep infinities and NaNs in mind when optimising"),
    BITS("WX", flags, HLSL_WARNINGS_ARE_ERRORS, "Treat warnings as errors"),
    BITS("no_warnings", modes, FXC_NO_WARNINGS, "Do not print warnings"),
    BITS("Vi", modes, FXC_SHOW_INCLUDES, "Print the files that are included"),
    BITS("Ni", listing_flags, D3D_DISASM_ENABLE_INSTRUCTION_NUMBERING, "Number the listing's instructions"),
    BITS("No", listing_flags, D3D_DISASM_ENABLE_INSTRUCTION_OFFSET, "List each instruction's offset in bytes"),
    BITS("Lx", listing_flags, LIST_HEX_LITERALS, "List literals in hexadecimal"),
    BITS("Zi", flags, HLSL_DEBUG, "Add the source, and each instruction's line in it"),
    BITS("Vd", flags, D3DCOMPILE_SKIP_VALIDATION, "Do not validate the bytecode"),
    BITS("enable_unbounded_descriptor_tables", flags, HLSL_UNBOUNDED_ARRAYS, "Allow resource arrays without a length"),
    STRING("setprivate", set_private, "FILE", "Put the file into the bytecode as private data"),
    STRING("getprivate", get_private, "FILE", "Write the bytecode's private data"),
    STRING("setrootsignature", set_root_signature, "FILE", "Put the file's root signature into the bytecode"),
    STRING("extractrootsignature", get_root_signature, "FILE", "Write the bytecode's root signature"),
    BITS("Qstrip_reflect", strip_flags, D3DCOMPILER_STRIP_REFLECTION_DATA, "Leave reflection out of the bytecode"),
    BITS("Qstrip_debug", strip_flags, D3DCOMPILER_STRIP_DEBUG_INFO, "Leave debug information out"),
    BITS("Qstrip_priv", strip_flags, D3DCOMPILER_STRIP_PRIVATE_DATA, "Leave private data out"),
    BITS("Qstrip_rootsignature", strip_flags, D3DCOMPILER_STRIP_ROOT_SIGNATURE, "Leave a root signature out"),
    BITS("?", modes, FXC_HELP, "Print this"),
    BITS("help", modes, FXC_HELP, NULL),
    BITS("-help", modes, FXC_HELP, NULL),
    BITS("h", modes, FXC_HELP, NULL),
    BITS("LD", flags, HLSL_BACKWARDS_COMPATIBLE | HLSL_PS_1_X_RULES, NULL),
    BITS("O0", flags, D3DCOMPILE_OPTIMIZATION_LEVEL0, NULL),
    ACCEPTED("O1"),
    BITS("O2", flags, D3DCOMPILE_OPTIMIZATION_LEVEL2, NULL),
    BITS("O3", flags, D3DCOMPILE_OPTIMIZATION_LEVEL3, NULL),
    BITS("Op", flags, HLSL_NO_PRESHADER, NULL),
    BITS("Gpp", flags, D3DCOMPILE_PARTIAL_PRECISION, NULL),
    BITS("res_may_alias", flags, HLSL_RESOURCES_MAY_ALIAS, NULL),
    BITS("all_resources_bound", flags, HLSL_ALL_RESOURCES_BOUND, NULL),
    ACCEPTED("nologo"),
    ACCEPTED("Zss"),
    ACCEPTED("Zsb"),
    ACCEPTED("Cc"),
    {"force_rootsig_ver", IGNORE_VALUE, 0, 0, "VERSION", NULL},
    UNSUPPORTED("compress", NULL),
    UNSUPPORTED("decompress", NULL),
    UNSUPPORTED("matchUAVs", NULL),
    UNSUPPORTED("mergeUAVs", NULL),
    UNSUPPORTED("shtemplate", "FILE"),
    UNSUPPORTED("verifyrootsignature", "FILE"),
    UNSUPPORTED("Fl", "FILE"),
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
        if (!option->help && option->action != REFUSE &&
            (option->offset != offsetof(FxcOptions, modes) || !option->bits))
            printf(" /%s", option->name);
    puts("");
}

bool fxc_read_file(const char *path, size_t limit, Text *found, Text *contents) {
    return (file_find(path, found) && file_read(text_string(found), limit, contents)) ||
           fxc_fail("cannot read %s: %s", path, strerror(errno));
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
    bool succeeded = fxc_read_file(argument + 1, MAX_RESPONSE_SIZE, &word, &contents);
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
 * a name with its value joined on, as in /Tps_5_0 or /T:ps_5_0. */
static const FxcOption *find_option(const char *text) {
    const FxcOption *end = option_table + COUNT_OF(option_table);
    for (const FxcOption *option = option_table; option < end; option++) {
        size_t length = strlen(option->name);
        if (!strncasecmp(option->name, text, length) && (!text[length] || (option->value && text[length] == ':')))
            return option;
    }
    for (const FxcOption *option = option_table; option < end; option++)
        if (option->value && !strncmp(option->name, text, strlen(option->name))) return option;
    return NULL;
}

static bool apply_option(FxcOptions *options, const FxcOption *option, const char *value) {
    void *member = (char *)options + option->offset;
    if (option->action == REFUSE) return fxc_fail("/%s is not supported", option->name);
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
    value += *value == ':';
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
    if (options->flags & HLSL_STRICT && options->flags & HLSL_BACKWARDS_COMPATIBLE)
        return fxc_fail("/Ges and /Gec contradict each other");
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
