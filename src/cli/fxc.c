/* `rhw fxc`: the HLSL compiler, with the command line of Microsoft's fxc. This file runs the compiler and writes its
 * outputs; fxc_options.c reads the options. The outputs are built in memory first, so a source with an error leaves the
 * old files untouched. */
#include "cli/fxc.h"
#include "base/system/file.h"
#include "base/table.h"
#include "bytecode/dxbc/container.h"
#include "cli/commands.h"
#include "d3dcompiler/d3dcompiler.h"
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

/* The indices into FxcJob's `texts`. INCLUDED holds the included files' paths, each ending with a null character. */
enum { INPUT_PATH, INPUT_TEXT, INCLUDED, MESSAGES, CODE, STRIPPED, LISTING, HEADER, MAKE_RULE, TEXT_COUNT };

typedef struct {
    FxcOptions options;
    Text texts[TEXT_COUNT];
} FxcJob;

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    if (stat(a, &first) || stat(b, &second) || !S_ISREG(first.st_mode)) return false;
    /* On Windows, stat gives no inode numbers, so the paths are compared instead. */
    return first.st_ino ? first.st_ino == second.st_ino && first.st_dev == second.st_dev : !strcmp(a, b);
}

/* Appends the path that Windows would write to. Either kind of slash separates names, and the letter case of the
 * folders is ignored. */
static void add_output_path(Text *resolved, const char *path) {
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\') name--;

    Text folder = {0};
    text_add_bytes(&folder, path, (size_t)(name - path));
    for (char *at = folder.characters; at && (at = strchr(at, '\\'));) *at = '/';
    if (!folder.length || !file_find(folder.characters, resolved)) text_add(resolved, text_string(&folder));
    text_add(resolved, name);
    resolved->failed |= folder.failed;
    text_free(&folder);
}

/* Writes `contents` to an output file, and returns false on failure. Does nothing if `path` is null, which means that
 * the output was not asked for. */
static bool write_output(const FxcJob *job, const char *path, const Text *contents) {
    if (!path) return true;
    Text resolved = {0};
    add_output_path(&resolved, path);

    bool succeeded;
    if (contents->failed || resolved.failed)
        succeeded = fxc_fail("out of memory");
    else if (!(job->options.modes & FXC_DUMP) &&
             is_same_file(text_string(&resolved), text_string(&job->texts[INPUT_PATH])))
        succeeded = fxc_fail("%s is the source, and is not overwritten", path);
    else
        succeeded = file_write(text_string(&resolved), text_string(contents), contents->length) ||
                    fxc_fail("cannot write %s: %s", path, strerror(errno));
    text_free(&resolved);
    return succeeded;
}

static const char *entry_of(const FxcOptions *options) { return options->entry ? options->entry : "main"; }

/* Compiles, assembles or preprocesses the input into texts[CODE], and prints the messages. */
static bool run_compiler(FxcJob *job) {
    const FxcOptions *options = &job->options;
    Text *texts = job->texts;
    HlslSource source = {.text = texts[INPUT_TEXT].characters,
                         .size = texts[INPUT_TEXT].length,
                         .name = text_string(&texts[INPUT_PATH]),
                         .macros = options->macros.items,
                         .effect_flags = options->effect_flags,
                         .include_files = true,
                         .nearest_first = true,
                         .folders = options->folders.items,
                         .included = &texts[INCLUDED]};

    StatusCode status = options->preprocessed ? hlsl_preprocess(&source, &texts[CODE], &texts[MESSAGES])
                        : options->modes & FXC_ASSEMBLE
                            ? hlsl_assemble(&source, options->flags, &texts[CODE], &texts[MESSAGES])
                            : hlsl_compile(&source, entry_of(options), options->profile, options->flags, &texts[CODE],
                                           &texts[MESSAGES]);

    for (size_t at = 0; options->modes & FXC_SHOW_INCLUDES && at < texts[INCLUDED].length;
         at += strlen(texts[INCLUDED].characters + at) + 1)
        printf("Resolved to [%s]\n", texts[INCLUDED].characters + at);
    if (status != STATUS_OK || !(options->modes & FXC_NO_WARNINGS)) fputs(text_string(&texts[MESSAGES]), stderr);
    if (status != STATUS_OK) fputs("\ncompilation failed; no code produced\n", stderr);
    return write_output(job, options->errors, &texts[MESSAGES]) && status == STATUS_OK;
}

static bool is_identifier(const char *name) {
    for (const char *at = name; *at; at++)
        if (*at != '_' && !isalnum((unsigned char)*at)) return false;
    return *name && !isdigit((unsigned char)*name);
}

/* Appends the array name that fxc uses without /Vn: g_main, or below shader model 4 a name such as g_ps20_main. */
static void add_array_name(const FxcOptions *options, Text *header) {
    const char *profile = options->profile;
    text_add(header, "g_");
    if (profile && strlen(profile) >= 6 && profile[3] < '4')
        text_print(header, "%.2s%c%c_", profile, profile[3], profile[5] == 'a' || profile[5] == 'b' ? '1' : profile[5]);
    for (const char *at = entry_of(options); *at; at++)
        text_add_bytes(header, isalnum((unsigned char)*at) ? at : "_", 1);
}

static void build_c_header(FxcJob *job, const Text *code) {
    enum { BYTES_IN_LINE = 6 };
    Text *header = &job->texts[HEADER];
    if (job->texts[LISTING].length) text_print(header, "#if 0\n%s#endif\n\n", text_string(&job->texts[LISTING]));

    text_add(header, "const BYTE ");
    if (job->options.variable)
        text_add(header, job->options.variable);
    else
        add_array_name(&job->options, header);

    text_add(header, "[] =\n{");
    for (size_t i = 0; i < code->length; i++)
        text_print(header, "%s%s%3u", i ? ", " : "", i % BYTES_IN_LINE ? "" : "\n    ", (uint8_t)code->characters[i]);
    text_add(header, "\n};\n");
}

/* Appends a path with Make's special characters escaped, and then the text `after`. */
static void add_rule_path(Text *rule, const char *path, const char *after) {
    for (; *path; path++) {
        if (*path == ' ' || *path == '#' || *path == '$') text_add(rule, *path == '$' ? "$" : "\\");
        text_add_bytes(rule, path, 1);
    }
    text_add(rule, after);
}

/* Builds the /MF file: a rule by which the outputs depend on the source and its includes. */
static void build_make_rule(FxcJob *job) {
    const FxcOptions *options = &job->options;
    Text *rule = &job->texts[MAKE_RULE], *included = &job->texts[INCLUDED];
    const char *targets[] = {options->preprocessed, options->object, options->header, options->listing};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (!targets[i]) continue;
        Text target = {0};
        add_output_path(&target, targets[i]);
        if (rule->length) text_add(rule, " ");
        add_rule_path(rule, text_string(&target), "");
        rule->failed |= target.failed;
        text_free(&target);
    }

    text_add(rule, ": ");
    add_rule_path(rule, text_string(&job->texts[INPUT_PATH]), "");
    for (size_t at = 0; at < included->length; at += strlen(included->characters + at) + 1) {
        text_add(rule, " \\\n  ");
        add_rule_path(rule, included->characters + at, "");
    }
    text_add(rule, "\n");

    /* Each include also gets an empty rule, so that Make does not stop when the file has been deleted. */
    for (size_t at = 0; at < included->length; at += strlen(included->characters + at) + 1)
        add_rule_path(rule, included->characters + at, ":\n");
    rule->failed |= included->failed;
}

/* Puts a file into the bytecode as one of its parts, unless `path` is null. */
static bool set_part(const char *path, D3D_BLOB_PART part, Text *code) {
    if (!path) return true;
    Text found = {0}, contents = {0};
    ID3DBlob *changed = NULL;
    bool succeeded = fxc_read_file(path, COMPILER_MAX_FILE_SIZE, &found, &contents) &&
                     (SUCCEEDED(D3DSetBlobPart(text_string(code), code->length, part, 0, text_string(&contents),
                                               contents.length, &changed)) ||
                      fxc_fail("%s cannot be put into this bytecode", path));
    if (changed) {
        code->length = 0;
        text_add_bytes(code, changed->lpVtbl->GetBufferPointer(changed), changed->lpVtbl->GetBufferSize(changed));
        changed->lpVtbl->Release(changed);
    }
    text_free(&found);
    text_free(&contents);
    return succeeded;
}

/* Writes one part of the bytecode to a file, unless `path` is null. */
static bool write_part(const FxcJob *job, const char *path, D3D_BLOB_PART part, const Text *code) {
    ID3DBlob *blob;
    if (!path) return true;
    if (FAILED(D3DGetBlobPart(text_string(code), code->length, part, 0, &blob)))
        return fxc_fail("the bytecode has no such part to write to %s", path);

    Text contents = {.characters = blob->lpVtbl->GetBufferPointer(blob), .length = blob->lpVtbl->GetBufferSize(blob)};
    bool succeeded = write_output(job, path, &contents);
    blob->lpVtbl->Release(blob);
    return succeeded;
}

/* Writes the /Fd file. If its path ends in a slash, it goes in that folder and is named after a hash of the code. */
static bool write_debug_info(const FxcJob *job, const Text *code) {
    const char *path = job->options.debug_info;
    if (!path || !*path || !strchr("/\\", path[strlen(path) - 1])) return write_output(job, path, code);

    Text named = {0};
    text_print(&named, "%s%016" PRIx64 ".pdb", path, hash_bytes(text_string(code), code->length));
    bool succeeded = named.failed ? fxc_fail("out of memory") : write_output(job, named.characters, code);
    text_free(&named);
    return succeeded;
}

/* Writes the bytecode, the listing and the C header. If none of them was asked for, prints the listing. */
static bool write_code(FxcJob *job) {
    const FxcOptions *options = &job->options;
    Text *texts = job->texts, *code = &texts[options->modes & FXC_DUMP ? INPUT_TEXT : CODE];
    bool prints = !options->object && !options->listing && !options->header && !options->get_private &&
                  !options->get_root_signature;
    const Text *whole = code;
    const char *problem = NULL;
    if (!set_part(options->set_private, D3D_BLOB_PRIVATE_DATA, code) ||
        !set_part(options->set_root_signature, BLOB_ROOT_SIGNATURE, code))
        return false;

    if (prints || options->listing || options->header)
        problem = bytecode_list(text_string(code), code->length, options->listing_flags, &texts[LISTING]);
    if (problem && (prints || options->listing)) return fxc_fail("%s cannot be listed: %s", options->input, problem);

    if (options->strip_flags && (dxbc_is_container(text_string(code), code->length) || options->modes & FXC_DUMP)) {
        if ((problem = bytecode_strip(text_string(code), code->length, options->strip_flags, &texts[STRIPPED])))
            return fxc_fail("%s cannot be stripped: %s", options->input, problem);
        code = &texts[STRIPPED];
    }

    if (options->header) build_c_header(job, code);
    if (prints) fputs(text_string(&texts[LISTING]), stdout);
    return write_part(job, options->get_private, D3D_BLOB_PRIVATE_DATA, whole) &&
           write_part(job, options->get_root_signature, BLOB_ROOT_SIGNATURE, whole) && write_debug_info(job, whole) &&
           write_output(job, options->object, code) && write_output(job, options->listing, &texts[LISTING]) &&
           write_output(job, options->header, &texts[HEADER]);
}

static bool run_job(FxcJob *job) {
    const FxcOptions *options = &job->options;
    Text *texts = job->texts;
    if (options->variable && !is_identifier(options->variable))
        return fxc_fail("'%s' is not a name in C", options->variable);
    if (!fxc_read_file(options->input, HLSL_MAX_FILE_SIZE, &texts[INPUT_PATH], &texts[INPUT_TEXT])) return false;

    if (!(options->modes & FXC_DUMP) && !run_compiler(job)) return false;
    if (options->depfile) build_make_rule(job);
    return (options->preprocessed ? write_output(job, options->preprocessed, &texts[CODE]) : write_code(job)) &&
           write_output(job, options->depfile, &texts[MAKE_RULE]);
}

int cli_fxc(int argc, char **argv) {
    FxcJob job = {0};
    int status = fxc_read_options(argc, argv, &job.options) ? 0 : EXIT_USAGE;
    if (!status && job.options.modes & FXC_HELP)
        fxc_print_help();
    else if (!status)
        status = !run_job(&job);

    for (size_t i = 0; i < TEXT_COUNT; i++) text_free(&job.texts[i]);
    fxc_free_options(&job.options);
    return status;
}
