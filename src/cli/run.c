/* Reads the options of `rhw run`, and prepares the settings and the shared state with which the program starts. */
#include "cli/run.h"
#include "base/system/file.h"
#include "base/system/run_state.h"
#include "base/settings.h"
#include "base/system/thread.h"
#include "base/system/wide_path.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "window/frames.h"
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_CLOCK_RATE = 1000, LONGEST_TIMEOUT = 1000000 };

/* The options that this command carries out itself. The others become settings for the library. */
typedef struct {
    const char *folder;
    uint32_t clock_rate, timeout_milliseconds;
} LauncherOptions;

static const Option options[] = {
    {"--cwd", " DIR", NULL, "Start the program in that folder"},
    {"--out", " DIR", "RHW_OUT", "Save each presented frame there, as frame-000000.png and so on"},
    {"--frames", " N|A-B", "RHW_FRAMES", "Stop after N frames; or save only frames A to B, and stop"},
    {"--expect", " DIR", "RHW_EXPECT", "Compare frames with those saved there, and fail if one differs"},
    {"--capture", " FILE", "RHW_CAPTURE",
     "Capture the frames of --frames, or frame 0, for `rhw view` and `rhw replay`"},
    {"--fixed-clock", "[=FPS]", NULL, "Advance the program's clocks by 1/60 s, or 1/FPS, at each frame"},
    {"--timeout", " SECONDS", NULL, "End the program after that long, save timeout.png, and fail"},
    {"--no-draw", "", "RHW_NO_DRAW", "Keep the API working, and draw nothing"},
    {"--stats", "", "RHW_STATS", "Print the frame time, and one frame's costliest commands"},
    {"--explain", " X,Y[,FRAME]", "RHW_EXPLAIN", "Say what decided that pixel, and what else reached it"},
    {"--check", "", "RHW_CHECK", "Name common mistakes, with their fixes"},
    {"--report", " FILE.html", "RHW_REPORT", "Describe one frame in one page, with the checks' findings"},
};

static int print_help(const OptionSet *set) {
    puts("usage: rhw run [OPTIONS] -- PROGRAM [ARGUMENTS]\n\n"
         "Runs a Direct3D program on rhw: one that is linked with librhw, or a 32- or 64-bit Windows one.\n"
         "It may be a launcher or a script: rhw follows it to the processes that it starts, and waits for them.\n");
    options_print_help(set);
    puts("\nFrames count from 0. The frame that is explained, timed or described is the last of --frames, or else 0.");
    return 0;
}

static bool refuse(const char *problem, const char *word) { return options_refuse("run", problem, word); }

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

static bool apply_option(void *launcher, const Option *option, const char *value) {
    if (!strcmp(option->name, "--cwd")) return read_folder(value, launcher);
    if (!strcmp(option->name, "--timeout")) return read_timeout(value, launcher);
    return read_clock_rate(value ? value : "60", launcher);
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

static bool check_settings(void) {
    if (settings()->has_faults) return false;
    if (settings()->expect && !settings()->stops) {
        if (!expect_saved_frames(settings()->expect)) return false;
        settings_reload();
    }
    return options_check_settings("run");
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
    LauncherOptions launcher = {0};
    const OptionSet set = {"run", options, COUNT_OF(options), apply_option, &launcher};
    if (argc == 2 && !strcmp(argv[1], "--help")) return print_help(&set);
#ifdef _WIN32
    if (argc == 3 && !strcmp(argv[1], "--inject")) return run_inject(argv[2]);
#endif
    char **program = options_read(&set, argv + 1);
    if (!program || (!*program && !refuse("name a program to run", ""))) return EXIT_USAGE;
    bool has_options = program != argv + 1 && strcmp(argv[1], "--") != 0;
    if (!has_options && is_inside_another_run()) return run_program(program, NULL);
    if (!options_set_path("run", "RHW_START_FOLDER", ".") || !check_settings()) return EXIT_USAGE;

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
