/* Reads the options of `rhw run`, and prepares the settings and the shared state with which the program starts. */
#include "cli/run.h"
#include "base/system/file.h"
#include "base/system/run_state.h"
#include "base/settings.h"
#include "base/system/thread.h"
#include "base/system/wide_path.h"
#include "cli/commands.h"
#include "window/frames.h"
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_CLOCK_RATE = 1000, LONGEST_TIMEOUT = 1000000 };

/* The options that this command carries out itself. The others become settings for the library. */
typedef struct {
    bool has_options;
    const char *folder;
    uint32_t clock_rate, timeout_milliseconds;
} LauncherOptions;

typedef enum { FLAG, WORD, PATH, FOLDER, CLOCK_RATE, TIMEOUT } OptionKind;

typedef struct {
    const char *name, *value;
    const char *variable; /* The environment variable that a FLAG, WORD or PATH option sets. */
    OptionKind kind;
    const char *help;
} Option;

static const Option options[] = {
    {"--cwd", " DIR", NULL, FOLDER, "Start the program in that folder"},
    {"--out", " DIR", "RHW_OUT", PATH, "Save each presented frame there, as frame-000000.png and so on"},
    {"--frames", " N|A-B", "RHW_FRAMES", WORD, "Stop after N frames; or save only frames A to B, and stop"},
    {"--expect", " DIR", "RHW_EXPECT", PATH, "Compare frames with those saved there, and fail if one differs"},
    {"--fixed-clock", "[=FPS]", NULL, CLOCK_RATE, "Advance the program's clocks by 1/60 s, or 1/FPS, at each frame"},
    {"--timeout", " SECONDS", NULL, TIMEOUT, "End the program after that long, save timeout.png, and fail"},
    {"--no-draw", "", "RHW_NO_DRAW", FLAG, "Keep the API working, and draw nothing"},
    {"--stats", "", "RHW_STATS", FLAG, "Print the frame time, and one frame's costliest draws"},
    {"--explain", " X,Y[,FRAME]", "RHW_EXPLAIN", WORD, "Say what each clear and primitive did to that pixel, and why"},
    {"--check", "", "RHW_CHECK", FLAG, "Name common mistakes, with their fixes"},
    {"--report", " FILE.html", "RHW_REPORT", PATH, "Describe one frame in one page, with the checks' findings"},
};

static int print_help(void) {
    enum { COLUMN = 22 };
    puts("usage: rhw run [OPTIONS] -- PROGRAM [ARGUMENTS]\n\n"
         "Runs a Direct3D program on rhw: one that is linked with librhw, or a 32- or 64-bit Windows one.\n"
         "It may be a launcher or a script: rhw follows it to the processes that it starts, and waits for them.\n");
    for (const Option *option = options; option < options + COUNT_OF(options); option++)
        printf("  %s%-*s %s\n", option->name, COLUMN - (int)strlen(option->name), option->value, option->help);
    puts("\nFrames count from 0. The frame that is explained, timed or described is the last of --frames, or else 0.");
    return 0;
}

static bool refuse(const char *problem, const char *option) {
    fprintf(stderr, "rhw run: %s%s. `rhw run --help` explains the options.\n", problem, option);
    return false;
}

/* Sets an environment variable to a path, which is made absolute since the program may change its folder. */
static bool set_path(const char *variable, const char *path) {
    Text absolute = {0};
    run_add_absolute(&absolute, path);
    bool is_set = !absolute.failed && run_set_variable(variable, text_string(&absolute));
    text_free(&absolute);
    return is_set || refuse("cannot set ", variable);
}

static bool read_clock_rate(const char *value, LauncherOptions *launcher) {
    char *end;
    long rate = strtol(value, &end, 10);
    launcher->clock_rate = (uint32_t)rate;
    return (!*end && rate >= 1 && rate <= MOST_CLOCK_RATE) ||
           refuse("--fixed-clock takes a whole number of frames a second from 1 to 1000, not ", value);
}

static bool read_timeout(const char *value, LauncherOptions *launcher) {
    char *end;
    double seconds = strtod(value, &end);
    bool is_valid = !*end && seconds >= 0.001 && seconds <= LONGEST_TIMEOUT;
    if (is_valid) launcher->timeout_milliseconds = (uint32_t)(seconds * 1000 + 0.5);
    return is_valid || refuse("--timeout takes a number of seconds above 0, up to a million, not ", value);
}

static void ignore_entry(void *context, const char *name) {
    (void)context;
    (void)name;
}

static bool read_folder(const char *value, LauncherOptions *launcher) {
    launcher->folder = value;
    if (file_list(value, ignore_entry, NULL)) return true;
    fprintf(stderr, "rhw run: cannot start in %s: %s\n", value, strerror(errno));
    return false;
}

static bool apply_option(const Option *option, const char *value, LauncherOptions *launcher) {
    switch (option->kind) {
    case FOLDER: return read_folder(value, launcher);
    case CLOCK_RATE: return read_clock_rate(value, launcher);
    case TIMEOUT: return read_timeout(value, launcher);
    case PATH: return set_path(option->variable, value);
    default: return run_set_variable(option->variable, value) || refuse("cannot set ", option->variable);
    }
}

static const Option *find_option(const char *word, size_t length) {
    for (const Option *option = options; option < options + COUNT_OF(options); option++)
        if (strlen(option->name) == length && !strncmp(option->name, word, length)) return option;
    return NULL;
}

/* Returns the program's name and arguments, or prints what is wrong with an option and returns null. */
static char **read_options(char **words, LauncherOptions *launcher) {
    while (*words && **words == '-') {
        const char *word = *words++;
        if (!strcmp(word, "--")) break;
        size_t length = strcspn(word, "=");
        const Option *option = find_option(word, length);
        if (!option) {
            refuse("there is no option ", word);
            return NULL;
        }

        const char *value = "";
        if (word[length])
            value = word + length + 1;
        else if (option->kind == FLAG)
            value = "1";
        else if (option->kind == CLOCK_RATE)
            value = "60";
        else if (*words)
            value = *words++;
        bool is_applied = *value ? apply_option(option, value, launcher) : refuse("a value must follow ", word);
        if (!is_applied) return NULL;
        launcher->has_options = true;
    }
    if (!*words) refuse("name a program to run", "");
    return *words ? words : NULL;
}

static bool has_frame(const char *folder, uint32_t frame) {
    Text path = {0};
    frames_path(&path, folder, "frame", frame);
    bool exists = file_exists(text_string(&path));
    text_free(&path);
    return exists;
}

static void note_lowest_frame(void *context, const char *name) {
    uint32_t *lowest = context;
    if (strncmp(name, "frame-", 6) != 0) return;
    uint32_t number = (uint32_t)strtoul(name + 6, NULL, 10);
    if (number < *lowest && has_frame(settings()->expect, number)) *lowest = number;
}

/* Sets RHW_FRAMES to the first unbroken series of numbered frames in the folder. This serves --expect without --frames.
 */
static bool expect_saved_frames(const char *folder) {
    uint32_t first = UINT32_MAX;
    file_list(folder, note_lowest_frame, &first);
    if (first == UINT32_MAX) return refuse("there are no saved frames in ", folder);

    uint32_t last = first;
    while (has_frame(folder, last + 1)) last++;
    char range[32];
    snprintf(range, sizeof range, "%u-%u", first, last);
    return run_set_variable("RHW_FRAMES", range);
}

static bool can_write_to(const char *folder) {
    Text path = {0};
    text_print(&path, "%s/.rhw-%llx", folder, (unsigned long long)clock_nanoseconds());
    bool can_write = file_make_folder(folder) && file_write(text_string(&path), "", 0);
    if (can_write)
        file_remove(text_string(&path));
    else
        fprintf(stderr, "rhw run: cannot write to %s: %s\n", folder, strerror(errno));
    text_free(&path);
    return can_write;
}

/* Checks the settings and the output paths now, so that a mistake doesn't show only after a long run. */
static bool check_settings(void) {
    if (settings()->has_faults) return false;
    if (settings()->expect && !settings()->stops) {
        if (!expect_saved_frames(settings()->expect)) return false;
        settings_reload();
    }
    return !settings()->out || can_write_to(settings()->out);
}

static bool make_state(Text *path, const LauncherOptions *launcher) {
    RunState state = {.clock_rate = launcher->clock_rate, .timeout_milliseconds = launcher->timeout_milliseconds};
    if (!run_make_temporary_file(path)) return false;
    return file_write(path->characters, &state, sizeof state) &&
           run_set_variable(RUN_STATE_VARIABLE, path->characters) && run_state_is_shared();
}

static bool is_inside_another_run(void) {
    Text path = {0};
    bool exists = path_from_variable(&path, RUN_STATE_VARIABLE) && file_exists(path.characters);
    text_free(&path);
    return exists;
}

int cli_run(int argc, char **argv) {
    if (argc == 2 && !strcmp(argv[1], "--help")) return print_help();
#ifdef _WIN32
    if (argc == 3 && !strcmp(argv[1], "--inject")) return run_inject(argv[2]);
#endif
    LauncherOptions launcher = {0};
    char **program = read_options(argv + 1, &launcher);
    if (!program) return EXIT_USAGE;
    if (!launcher.has_options && is_inside_another_run()) return run_program(program, NULL);
    if (!set_path("RHW_START_FOLDER", ".") || !check_settings()) return EXIT_USAGE;

    Text path = {0};
    int status = EXIT_CANNOT_RUN;
    if (make_state(&path, &launcher)) {
        run_start_progress();
        status = run_report_outcome(run_program(program, launcher.folder), path.characters);
    } else {
        fprintf(stderr, "rhw run: cannot make the temporary file %s: %s\n", text_string(&path), strerror(errno));
    }
    file_remove(text_string(&path));
    text_free(&path);
    return status;
}

int run_windows_bits(const char *path) {
    enum { HEADER_POINTER = 0x3c, I386 = 0x14c, AMD64 = 0x8664 };
    FILE *file = file_open(path, "rb");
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

bool run_is_batch_file(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && (!strcasecmp(extension, ".bat") || !strcasecmp(extension, ".cmd"));
}

bool run_find_program(Text *path, const char *program, const char *folder) {
    Text inside = {0};
    if (folder) text_print(&inside, "%s/%s", folder, program);
    const char *found = file_exists(program) ? program : file_exists(text_string(&inside)) ? inside.characters : NULL;
    if (found) run_add_absolute(path, found);
    text_free(&inside);
    return found && !path->failed;
}

bool run_is_unattended(bool guess) {
    const char *wish = getenv("RHW_UNATTENDED"), *ci = getenv("CI");
    if (wish && *wish) return strcmp(wish, "0") != 0;
    return guess || (ci && *ci && strcmp(ci, "0") != 0 && strcasecmp(ci, "false") != 0);
}

bool run_is_overdue(uint64_t start, uint32_t grace) {
    uint64_t timeout = run_state()->timeout_milliseconds;
    return timeout && (clock_nanoseconds() - start) / 1000000 >= timeout + grace * UINT64_C(1000);
}
