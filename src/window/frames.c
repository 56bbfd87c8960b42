/* Counts presented frames, saves and compares them, and ends the process after the last. */
#include "window/frames.h"
#include "base/system/file.h"
#include "base/system/run_state.h"
#include "base/settings.h"
#include "base/stb/image.h"
#include "base/stb/write.h"
#include "base/system/thread.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_PNG = 1 << 30, MOST_SAVERS = sizeof(void *) == 4 ? 4 : 16 };

typedef struct {
    uint8_t *rgb;
    uint32_t width, height, number;
} RgbFrame;

uint32_t frames_presented(void) { return run_state()->frames; }
bool frames_is_last(uint32_t frame) { return settings()->stops && frame == settings()->last_frame; }

bool frames_are_counted(void) { return settings()->out || settings()->expect || settings()->stops; }
bool frames_are_wanted(void) {
    const RunState *run = run_state();
    return frames_are_counted() || settings_ask_to_inspect() || run->clock_rate || run->keeps_last_frame;
}

void frames_path(Text *path, const char *folder, const char *kind, uint32_t frame) {
    text_print(path, "%s/%s-%06u.png", folder, kind, frame);
}

void frames_note_failure(const char *format, ...) {
    Text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_print_list(&message, format, arguments);
    va_end(arguments);

    run_state()->failures++;
    log_error("%s", text_string(&message));
    text_free(&message);
}

/* Writes the picture as a PNG file. Returns 0, or the errno of a failure. */
static int write_png(const RgbFrame *picture, const char *folder, const char *kind) {
    Text png = {0}, path = {0};
    frames_path(&path, folder, kind, picture->number);

    errno = ENOMEM;
    bool is_written = !path.failed && stb_write_png(&png, picture->rgb, (int)picture->width, (int)picture->height, 3) &&
                      file_make_folder(folder) && file_write(path.characters, png.characters, png.length);
    int error = is_written ? 0 : errno ? errno : EIO;

    text_free(&png);
    text_free(&path);
    return error;
}

static void report_writing(int error, const char *folder, const char *kind, uint32_t frame) {
    if (!error) return;
    Text path = {0};
    frames_path(&path, folder, kind, frame);
    frames_note_failure("cannot write %s: %s", text_string(&path), strerror(error));
    text_free(&path);
}

/* Writes the picture as a PNG file, or reports a failure of the run. Returns false only if memory ran out. */
static bool save(const RgbFrame *picture, const char *folder, const char *kind) {
    int error = write_png(picture, folder, kind);
    report_writing(error, folder, kind, picture->number);
    return error != ENOMEM;
}

/* A frame that a thread of its own is saving. Encoding one takes far longer than drawing it, so several are under way
 * at once. */
typedef struct {
    RgbFrame picture; /* Its `rgb` is null if the saver is free. */
    Thread thread;
    int error;
    bool is_done;
} Saver;

static Mutex savers_mutex;
static Saver savers[MOST_SAVERS];

static void run_saver(void *argument) {
    Saver *saver = argument;
    saver->error = write_png(&saver->picture, settings()->out, "frame");
    saver->is_done = true;
    run_state()->finished_frames++;
}

static void finish_saver(Saver *saver) {
    if (!saver->picture.rgb) return;

    /* The thread may never have run, or may have been ended because the process is exiting. */
    thread_join(&saver->thread);
    if (!saver->is_done) run_saver(saver);
    report_writing(saver->error, settings()->out, "frame", saver->picture.number);
    memory_free(saver->picture.rgb);
    saver->picture.rgb = NULL;
}

/* This also runs when the process exits. */
__attribute__((destructor)) void frames_finish_saving(void) {
    if (thread_is_last_survivor()) memset(&savers_mutex, 0, sizeof savers_mutex);
    mutex_lock(&savers_mutex);
    for (uint32_t i = 0; i < MOST_SAVERS; i++) finish_saver(&savers[i]);
    mutex_unlock(&savers_mutex);
}

/* Hands the picture and its memory to a saver. Returns false if no thread can be started. */
static bool save_later(RgbFrame picture) {
    Saver *saver = &savers[picture.number % MIN(settings()->threads, MOST_SAVERS)];
    mutex_lock(&savers_mutex);
    finish_saver(saver);

    *saver = (Saver){.picture = picture};
    bool has_started = thread_start(&saver->thread, run_saver, saver);
    if (!has_started) saver->picture.rgb = NULL;
    mutex_unlock(&savers_mutex);
    return has_started;
}

/* Counts the pixels that differ, and turns `expected` into a difference picture: dimmed, with those pixels magenta. */
static size_t mark_differences(uint8_t *expected, const RgbFrame *picture) {
    static const uint8_t magenta[3] = {255, 0, 255};
    size_t count = 0;
    for (size_t at = 0; at < (size_t)picture->width * picture->height * 3; at += 3) {
        bool differs = memcmp(expected + at, picture->rgb + at, 3) != 0;
        for (size_t i = 0; i < 3; i++) expected[at + i] = differs ? magenta[i] : expected[at + i] / 4;
        count += differs;
    }
    return count;
}

static void compare(const RgbFrame *picture, const char *folder) {
    Text path = {0}, file = {0};
    int width = 0, height = 0, channels;
    frames_path(&path, folder, "frame", picture->number);
    bool is_read = file_read(text_string(&path), LARGEST_PNG, &file);
    uint8_t *expected = is_read ? stbi_load_from_memory((const uint8_t *)file.characters, (int)file.length, &width,
                                                        &height, &channels, 3)
                                : NULL;

    size_t count;
    if (!expected) {
        frames_note_failure("cannot read %s: %s", text_string(&path), is_read ? "it is no picture" : strerror(errno));
    } else if ((uint32_t)width != picture->width || (uint32_t)height != picture->height) {
        frames_note_failure("frame %u is %ux%u, but %s is %dx%d", picture->number, picture->width, picture->height,
                            path.characters, width, height);
    } else if ((count = mark_differences(expected, picture))) {
        const char *out = settings()->out ? settings()->out : settings()->start_folder;
        frames_note_failure("frame %u differs from %s in %u pixels: see %s/difference-%06u.png", picture->number,
                            path.characters, (unsigned)count, out, picture->number);
        save(&(RgbFrame){expected, picture->width, picture->height, picture->number}, out, "difference");
    }

    stbi_image_free(expected);
    text_free(&file);
    text_free(&path);
}

/* Returns false when memory runs out. Sets `is_later` if a saver has taken the frame over. */
static bool save_and_compare(const WindowFrame *frame, WindowRect area, uint32_t number, bool *is_later) {
    RgbFrame picture = {NULL, (uint32_t)(area.right - area.left), (uint32_t)(area.bottom - area.top), number};
    uint8_t *to = picture.rgb = memory_allocate((size_t)picture.width * picture.height * 3);
    if (!to) return false;

    for (int32_t y = area.top; y < area.bottom; y++) {
        const uint32_t *from = (const uint32_t *)((const char *)frame->pixels + (size_t)y * frame->pitch);
        for (int32_t x = area.left; x < area.right; x++)
            for (int shift = 16; shift >= 0; shift -= 8) *to++ = (uint8_t)(from[x] >> shift);
    }

    /* Compare before saving, since --expect and --out may name the same folder. */
    if (settings()->expect) compare(&picture, settings()->expect);
    *is_later = settings()->out && frame->is_steady && save_later(picture);
    if (*is_later) return true;

    bool has_memory = !settings()->out || save(&picture, settings()->out, "frame");
    memory_free(picture.rgb);
    return has_memory;
}

/* Ends the process after the last frame. The program is in the middle of Present, so its exit handlers must not run. */
static _Noreturn void end_process(void) {
    enum { MOST_WAITS = 3000, WAIT_NANOSECONDS = 10000000 };
    RunState *run = run_state();
    frames_finish_saving();
    fflush(NULL);

    /* Another thread or process may still be saving an earlier frame. */
    for (int i = 0; i < MOST_WAITS && run->finished_frames <= settings()->last_frame; i++)
        thread_sleep(WAIT_NANOSECONDS);
    run_state_end(ENDING_LAST_FRAME);
    _Exit(run->failures ? EXIT_FAILURE : EXIT_SUCCESS);
}

bool frames_add(const WindowFrame *frame, WindowRect area) {
    const Settings *wanted = settings();
    RunState *run = run_state();

    run->presenting_thread = run_state_thread();
    uint32_t number = run->frames++;
    if (wanted->stops && number > wanted->last_frame) end_process();

    if (run->keeps_last_frame)
        run_state_keep_frame((const char *)frame->pixels + area.top * frame->pitch + area.left * sizeof(uint32_t),
                             (uint32_t)(area.right - area.left), (uint32_t)(area.bottom - area.top), frame->pitch);

    bool is_later = false;
    bool is_kept = !(wanted->out || wanted->expect) || number < wanted->first_frame ||
                   save_and_compare(frame, area, number, &is_later);
    if (!is_kept) run->failures++;

    if (!is_later) run->finished_frames++;
    if (frames_is_last(number)) end_process();
    return is_kept;
}
