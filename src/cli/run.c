#include "cli/run.h"
#include "base/file.h"
#include "base/settings.h"
#include "cli/commands.h"
#include "window/frames.h"
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef enum { FLAG, WORD, PATH } OptionKind;

static const struct {
    const char *name, *value, *variable;
    OptionKind kind;
    const char *help;
} options[] = {
    {"--out", "DIR", "RHW_OUT", PATH, "Save each presented frame there, as frame-000000.png and so on"},
    {"--frames", "N|A-B", "RHW_FRAMES", WORD, "Stop after N frames; or save only frames A to B, and stop"},
    {"--expect", "DIR", "RHW_EXPECT", PATH, "Compare frames with those saved there, and fail if one differs"},
    {"--no-draw", "", "RHW_NO_DRAW", FLAG, "Keep the API working, and draw nothing"},
    {"--stats", "", "RHW_STATS", FLAG, "Print the frame time, and one frame's costliest draws"},
    {"--explain", "X,Y[,FRAME]", "RHW_EXPLAIN", WORD, "Say what each clear and primitive did to that pixel, and why"},
    {"--check", "", "RHW_CHECK", FLAG, "Name common mistakes, with their fixes"},
    {"--report", "FILE.html", "RHW_REPORT", PATH, "Describe one frame in one page, with the checks' findings"},
};

static int print_help(void) {
    puts("usage: rhw run [OPTIONS] -- PROGRAM [ARGUMENTS]\n\n"
         "Runs a Direct3D program on rhw: one that is linked with librhw, or a 32- or 64-bit Windows one.\n");
    for (size_t i = 0; i < COUNT_OF(options); i++)
        printf("  %-9s %-12s %s\n", options[i].name, options[i].value, options[i].help);
    puts("\nFrames count from 0. The frame that is explained, timed or described is the last of --frames, or else 0.");
    return 0;
}

static bool refuse(const char *problem, const char *option) {
    fprintf(stderr, "rhw run: %s%s. `rhw run --help` explains the options.\n", problem, option);
    return false;
}

/* Paths are made absolute, since the program may change its folder. */
static bool set_option(size_t index, const char *value) {
    Text text = {0};
    if (options[index].kind == PATH)
        run_add_absolute(&text, value);
    else
        text_add(&text, value);
    bool is_set = !text.failed && run_set_variable(options[index].variable, text_string(&text));
    text_free(&text);
    return is_set || refuse("cannot set ", options[index].variable);
}

/* Leaves `next` at the program. */
static bool read_options(char ***next) {
    for (char *word; (word = **next) && word[0] == '-';) {
        ++*next;
        if (!strcmp(word, "--")) break;
        size_t length = strcspn(word, "="), i = 0;
        while (i < COUNT_OF(options) && (strncmp(options[i].name, word, length) != 0 || options[i].name[length])) i++;
        if (i == COUNT_OF(options)) return refuse("there is no option ", word);
        const char *value = word[length] ? word + length + 1 : options[i].kind == FLAG ? "1" : **next ? *(*next)++ : "";
        if (!*value) return refuse("a value must follow ", word);
        if (!set_option(i, value)) return false;
    }
    return **next || refuse("name a program to run", "");
}

static bool has_frame(const char *folder, uint32_t frame) {
    Text path = {0};
    frames_path(&path, folder, "frame", frame);
    bool exists = !access(text_string(&path), F_OK);
    text_free(&path);
    return exists;
}

/* Without --frames, a comparison covers the saved frames from the lowest on, for as long as they follow each other. */
static bool expect_saved_frames(const char *path) {
    DIR *folder = opendir(path);
    unsigned first = UINT32_MAX, last, number;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (!strncmp(entry->d_name, "frame-", 6) &&
            has_frame(path, number = (unsigned)strtoul(entry->d_name + 6, NULL, 10)))
            first = MIN(first, number);
    if (folder) closedir(folder);
    if (first == UINT32_MAX) return refuse("there are no saved frames in ", path);
    for (last = first; has_frame(path, last + 1);) last++;
    char range[32];
    snprintf(range, sizeof range, "%u-%u", first, last);
    return run_set_variable("RHW_FRAMES", range);
}

/* What would fail after a long run fails now. */
static bool check_settings(void) {
    if (settings()->has_faults) return false;
    if (settings()->expect && !settings()->stops) {
        if (!expect_saved_frames(settings()->expect)) return false;
        settings_reload();
    }
    const char *out = settings()->out;
    if (!out || (file_make_folder(out) && !access(out, W_OK))) return true;
    fprintf(stderr, "rhw run: cannot write to %s: %s\n", out, strerror(errno));
    return false;
}

typedef struct {
    uint32_t frames, failures;
} Progress;

static Progress read_progress(const char *path) {
    Text text = {0};
    char *rest;
    file_read(path, 64, &text);
    Progress progress = {.frames = (uint32_t)strtoul(text_string(&text), &rest, 10)};
    progress.failures = (uint32_t)strtoul(rest, NULL, 10);
    text_free(&text);
    return progress;
}

static bool shows_progress(void) { return (settings()->out || settings()->expect) && isatty(STDERR_FILENO); }

/* The cursor goes back to the line's start, so that other output overwrites it. */
void run_show_progress(const char *progress) {
    if (!shows_progress()) return;
    fprintf(stderr, "rhw: frame %u", read_progress(progress).frames);
    if (settings()->stops) fprintf(stderr, " of %u", settings()->last_frame + 1);
    fputs("\r", stderr);
}

/* A program that is killed while a file is being written leaves that under a name of its own. */
static void remove_unfinished_files(const char *path, const char *prefix, const char *middle) {
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *ending = strrchr(entry->d_name, '.');
        if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0 || !strstr(entry->d_name, middle) ||
            strcmp(ending, ".part") != 0)
            continue;
        Text file = {0};
        text_print(&file, "%s/%s", path, entry->d_name);
        remove(text_string(&file));
        text_free(&file);
    }
    if (folder) closedir(folder);
}

/* Cuts `path` short. */
static void remove_progress(char *path) {
    char *name = path + strlen(path);
    remove(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\') name--;
    if (name == path) return;
    name[-1] = 0;
    remove_unfinished_files(path, name, ".");
}

static int sum_up(Progress progress, int status) {
    const Settings *wanted = settings();
    uint32_t kept = progress.frames - MIN(progress.frames, wanted->first_frame);
    bool is_short = wanted->stops && progress.frames <= wanted->last_frame;
    if (shows_progress()) fprintf(stderr, "%40s\r", "");
    if (wanted->out) remove_unfinished_files(wanted->out, "frame-", ".png.");
    if (!progress.frames && (wanted->stops || wanted->out) && status < EXIT_CANNOT_RUN)
        fputs("rhw: the program presented no frame through rhw\n", stderr);
    else if (is_short && progress.frames)
        fprintf(stderr, "rhw: the program ended after %u of %u frames\n", progress.frames, wanted->last_frame + 1);
    if (kept && !progress.failures && wanted->out)
        fprintf(stderr, "rhw: %u frame%s saved in %s\n", kept, kept == 1 ? " is" : "s are", wanted->out);
    if (kept && !progress.failures && wanted->expect)
        fprintf(stderr, "rhw: %u frame%s as expected\n", kept, kept == 1 ? " is" : "s are");
    return status ? status : progress.failures || (is_short && wanted->expect);
}

int cli_run(int argc, char **argv) {
    char **program = argv + 1;
    if (argc == 2 && !strcmp(argv[1], "--help")) return print_help();
    if (!read_options(&program)) return EXIT_USAGE;
    /* Under Wine this runs a second time, as rhw.exe, and leaves the summing up to the first. */
    if (settings()->progress) return run_program(program, NULL);
    if (!check_settings()) return EXIT_USAGE;
    Text progress = {0};
    bool is_watched = settings()->out || settings()->stops || settings()->inspect.report;
    if (!run_make_temporary_file(&progress) || (is_watched && !run_set_variable("RHW_PROGRESS", progress.characters))) {
        perror("rhw run: cannot make a temporary file");
        return EXIT_CANNOT_RUN;
    }
    int status = run_program(program, progress.characters);
    status = sum_up(read_progress(progress.characters), status);
    remove_progress(progress.characters);
    text_free(&progress);
    return status;
}

int run_windows_bits(const char *path) {
    enum { HEADER_POINTER = 0x3c, I386 = 0x14c, AMD64 = 0x8664 };
    FILE *file = fopen(path, "rb");
    if (!file) return -1;
    uint8_t start[HEADER_POINTER + 4], header[6] = {0};
    uint32_t offset = 0;
    if (fread(start, sizeof start, 1, file) && !memcmp(start, "MZ", 2))
        memcpy(&offset, start + HEADER_POINTER, sizeof offset);
    bool is_windows = offset && offset <= INT32_MAX && !fseek(file, (long)offset, SEEK_SET) &&
                      fread(header, sizeof header, 1, file) && !memcmp(header, "PE\0\0", 4);
    fclose(file);
    uint32_t machine = is_windows ? header[4] | (uint32_t)header[5] << 8 : 0;
    return machine == I386 ? 32 : machine == AMD64 ? 64 : 0;
}

bool run_find_dlls(Text *folder, int bits) {
    /* In a build tree, in an installed prefix, and beside the other word size's. */
    static const char *const places[] = {"", "/../lib/rhw", "/.."};
    Text own = {0}, path = {0};
    bool is_found = false;
    for (size_t i = 0; !is_found && i < COUNT_OF(places) && (i || run_add_own_folder(&own)); i++) {
        path.length = 0;
        text_print(&path, "%s%s/win%d/rhw.exe", text_string(&own), places[i], bits);
        if ((is_found = !access(text_string(&path), R_OK)))
            text_add_bytes(folder, path.characters, path.length - strlen("/rhw.exe"));
    }
    if (!is_found)
        fprintf(stderr,
                "rhw run: the %d-bit DLLs are not in %s/win%d. Build them with `make windows`, before installing.\n",
                bits, text_string(&own), bits);
    text_free(&own);
    text_free(&path);
    return is_found;
}
