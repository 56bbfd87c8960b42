/* Prints the progress line of `rhw run` while the program runs, and afterwards the outcome, or the likely reason why no
 * frame came. */
#include "base/system/file.h"
#include "base/system/run_state.h"
#include "base/settings.h"
#include "base/stb/write.h"
#include "base/system/thread.h"
#include "cli/run.h"
#include "window/frames.h"
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* When the run began, or 0 if no progress is to be shown. */
static uint64_t start_time;
/* The length of the line of progress that is on the terminal. */
static int shown_length;

void run_start_progress(void) {
    if (isatty(STDERR_FILENO)) start_time = clock_nanoseconds();
}

/* Replaces the progress line on the terminal. The cursor goes back to the line's start, so that other output overwrites
 * it. */
static void show_line(const char *line) {
    if (*line || shown_length) fprintf(stderr, "%-*s\r", shown_length, line);
    shown_length = (int)strlen(line);
}

void run_show_progress(const char *activity) {
    static char last_line[80];
    const RunState *run = run_state();
    unsigned seconds = start_time ? (unsigned)((clock_nanoseconds() - start_time) / 1000000000) : 0;
    /* Show no progress for an interactive run, in which the user watches the program and has asked for no frames. */
    if (!seconds || !(activity || frames_are_wanted() || run->is_unattended)) return;

    char line[sizeof last_line];
    if (activity || !run->frames)
        snprintf(line, sizeof line, "rhw: %s, %u s", activity ? activity : "waiting for the first frame", seconds);
    else if (settings()->stops)
        snprintf(line, sizeof line, "rhw: frame %u of %u, %u s", run->frames, settings()->last_frame + 1, seconds);
    else
        snprintf(line, sizeof line, "rhw: frame %u, %u s", run->frames, seconds);
    if (strcmp(line, last_line) != 0) show_line(line);
    memcpy(last_line, line, sizeof line);
}

/* Removes the temporary file that a program leaves if it is ended while it saves a frame. */
static void remove_if_unfinished(void *context, const char *name) {
    (void)context;
    const char *extension = strrchr(name, '.');
    if (strncmp(name, "frame-", 6) != 0 || !strstr(name, ".png.") || strcmp(extension, ".part") != 0) return;
    Text path = {0};
    text_print(&path, "%s/%s", settings()->out, name);
    file_remove(text_string(&path));
    text_free(&path);
}

/* Encodes as PNG the screenshot that follows the RunState in its file. Returns false if there is none. */
static bool encode_screenshot(Text *png, const char *state_path) {
    enum { LARGEST_STATE = 1 << 30 };
    const RunState *run = run_state();
    size_t count = (size_t)run->last_frame_width * run->last_frame_height;
    Text file = {0};
    bool exists = count && file_read(state_path, LARGEST_STATE, &file) && file.length >= sizeof *run + 4 * count;
    if (exists) {
        const char *from = file.characters + sizeof *run;
        for (size_t i = 0; i < count; i++)
            for (size_t channel = 0; channel < 3; channel++)
                file.characters[3 * i + channel] = from[4 * i + 2 - channel];
        exists = stb_write_png(png, file.characters, (int)run->last_frame_width, (int)run->last_frame_height, 3);
    }
    text_free(&file);
    return exists;
}

static void tell_timeout(const char *state_path) {
    Text png = {0}, path = {0};
    text_print(&path, "%s/timeout.png", settings()->out ? settings()->out : settings()->start_folder);
    fprintf(stderr, "rhw: the program timed out after %g seconds, and was ended. ",
            run_state()->timeout_milliseconds / 1000.0);
    if (!encode_screenshot(&png, state_path))
        fputs("It had shown nothing, so there is no screenshot\n", stderr);
    else if (file_write(text_string(&path), png.characters, png.length))
        fprintf(stderr, "A screenshot is in %s\n", text_string(&path));
    else
        fprintf(stderr, "Its screenshot cannot be written to %s: %s\n", text_string(&path), strerror(errno));
    text_free(&png);
    text_free(&path);
}

/* Prints the likeliest reason why no frame came, trying the most reliable clues first. */
static void print_likely_cause(int status) {
    static const char *const sentences[NOTE_COUNT] = {
        [NOTE_MISSING_IMPORT] = "it needs a DLL that is missing: ",
        [NOTE_MESSAGE_BOX] = "a message box said: ",
        [NOTE_CRASH] = "",
        [NOTE_ERROR] = "a call failed: ",
        [NOTE_REFUSED_CALL] = "a call was refused: ",
        [NOTE_OTHER_API] = "it made no Direct3D device, and uses an API that rhw lacks: ",
        [NOTE_FAILED_LOAD] = "it made no Direct3D device, and could not load ",
    };
    const RunState *run = run_state();
    RunNote note = 0, end = run->has_device ? NOTE_OTHER_API : NOTE_COUNT;
    while (note < end && !*run->notes[note]) note++;

    fputs("rhw: the likely cause: ", stderr);
    if (note < end)
        fprintf(stderr, "%s%s\n", sentences[note], run->notes[note]);
    else if (run->has_device)
        fprintf(stderr, "it made a device, but %s before it called Present\n",
                run->ending == ENDING_TIMEOUT ? "ran out of time" : "ended");
    else if (run->waiter.process)
        fputs("it made no Direct3D device. If it looks for its files in its own folder, give --cwd\n", stderr);
    else
        fputs("it made no Direct3D device through rhw. Is it linked with librhw?\n", stderr);
    if (status && !run->ending) fprintf(stderr, "rhw: the program's own exit status was %d\n", status);
}

/* Returns a description of what the user asked for and did not get, or null. A program may draw, and so be checked,
 * without ever presenting. */
static const char *find_what_is_missing(void) {
    const Settings *wanted = settings();
    const RunState *run = run_state();
    if (frames_are_counted() && run->frames <= wanted->first_frame)
        return run->frames ? "none of the frames that were asked for" : "no frame through rhw";
    if (wanted->inspect.capture && !run->has_capture) return "no frame to capture";
    if (wanted->inspect.report && !run->has_chosen_frame) return "no frame for the report";
    if (wanted->inspect.explains && !run->has_chosen_frame) return "no frame to explain";
    bool inspects = wanted->inspect.prints_findings || wanted->inspect.has_stats;
    return inspects && !run->frames && !run->has_inspected ? "no frame, and drew nothing to check" : NULL;
}

void run_report_kept_frames(uint32_t count) {
    const Settings *wanted = settings();
    if (wanted->out) fprintf(stderr, "rhw: %u frame%s saved in %s\n", count, count == 1 ? " is" : "s are", wanted->out);
    if (wanted->expect) fprintf(stderr, "rhw: %u frame%s as expected\n", count, count == 1 ? " is" : "s are");
}

/* Reports on the saved and compared frames, and returns whether all was well. */
static bool report_frames(void) {
    const Settings *wanted = settings();
    const RunState *run = run_state();
    uint32_t finished = run->finished_frames, kept = finished - MIN(finished, wanted->first_frame);
    bool is_short = wanted->stops && finished <= wanted->last_frame;
    if (is_short && finished)
        fprintf(stderr, "rhw: the program ended after %u of %u frames\n", finished, wanted->last_frame + 1);
    if (kept && !run->failures) run_report_kept_frames(kept);
    return !run->failures && !(is_short && wanted->expect);
}

int run_report_outcome(int status, const char *state_path) {
    const RunState *run = run_state();
    show_line("");
    if (!run->has_started) return status;
    if (settings()->out) file_list(settings()->out, remove_if_unfinished, NULL);

    if (run->ending == ENDING_TIMEOUT) tell_timeout(state_path);
    if (run->ending == ENDING_MESSAGE_BOXES)
        fputs("rhw: the program kept showing message boxes, and was ended\n", stderr);
    bool are_frames_right = report_frames();
    if (run->ending == ENDING_SIGNAL) return status;

    const char *missing = find_what_is_missing();
    if (missing) {
        fprintf(stderr, "rhw: the program presented %s\n", missing);
        if (!run->frames) print_likely_cause(status);
        return EXIT_FAILURE;
    }
    switch (run->ending) {
    case ENDING_TIMEOUT: return EXIT_TIMED_OUT;
    case ENDING_MESSAGE_BOXES: return EXIT_FAILURE;
    case ENDING_LAST_FRAME: return !are_frames_right;
    default: return status ? status : !are_frames_right;
    }
}
