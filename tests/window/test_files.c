/* Frames saved as PNG files, and the modes of a machine with no display. */
#include "base/system/file.h"
#include "base/settings.h"
#include "base/stb/write.h"
#include "window/frames.h"

#include <glob.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

/* Two rows of two pixels, and one of padding. */
static const uint32_t pixels[] = {0x00102030, 0xff405060, 0xdead, 0x80708090, 0x00a0b0c0, 0xdead};
static const WindowFrame whole = {.pixels = pixels, .width = 2, .height = 2, .pitch = 12};

static char root[32], folder[64];
static WindowOutput output;

static void save_to(const char *path) {
    setenv("RHW_OUT", path, 1);
    settings_reload();
}

static int set_up(void **state) {
    (void)state;
    if (!mkdtemp(strcpy(root, "/tmp/rhw-frames-XXXXXX"))) return 1;
    snprintf(folder, sizeof folder, "%s/new folder", root);
    save_to(folder);
    return 0;
}

/* Fails if a file was left that the test didn't take. */
static int tear_down(void **state) {
    (void)state;
    window_output_release(&output);
    rmdir(folder);
    return rmdir(root);
}

/* Compares the first file in the folder with these pixels, and removes it. */
static void take_picture(const char *rgb, int width, int height) {
    char pattern[96];
    glob_t found;
    Text saved = {0}, wanted = {0};
    snprintf(pattern, sizeof pattern, "%s/frame-??????.png", folder);
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    assert_true(file_read(found.gl_pathv[0], 4096, &saved));
    assert_true(stb_write_png(&wanted, rgb, width, height, 3));
    assert_int_equal(saved.length, wanted.length);
    assert_memory_equal(saved.characters, wanted.characters, wanted.length);
    remove(found.gl_pathv[0]);
    globfree(&found);
    text_free(&saved);
    text_free(&wanted);
}

static void frames_are_saved_in_order_and_cropped(void **state) {
    (void)state;
    WindowFrame corner = whole;
    corner.source = &(WindowRect){1, 1, 99, 99};
    assert_true(window_wants_frames(NULL));
    assert_true(window_present(&output, NULL, &whole));
    assert_true(window_present(&output, NULL, &corner));
    take_picture("\x10\x20\x30\x40\x50\x60\x70\x80\x90\xa0\xb0\xc0", 2, 2);
    take_picture("\xa0\xb0\xc0", 1, 1);
}

static void steady_frames_are_all_saved_in_the_end(void **state) {
    (void)state;
    uint32_t pixel;
    WindowFrame frame = {.pixels = &pixel, .width = 1, .height = 1, .pitch = 4, .is_steady = true};
    for (pixel = 0; pixel < 40; pixel++) assert_true(window_present(&output, NULL, &frame));
    frames_finish_saving();
    for (char blue = 0; blue < 40; blue++) take_picture((char[]){0, 0, blue}, 1, 1);
}

static void an_empty_source_saves_nothing(void **state) {
    (void)state;
    WindowFrame frame = whole;
    frame.source = &(WindowRect){INT32_MAX, 0, INT32_MIN, 2};
    assert_true(window_present(&output, NULL, &frame));
    assert_int_equal(access(folder, F_OK), -1);
}

static void gamma_applies_even_after_failed_allocations(void **state) {
    (void)state;
    WindowGamma gamma;
    for (int i = 0; i < 256; i++) {
        gamma.red[i] = (255 - i) * 257;
        gamma.green[i] = i * 257;
        gamma.blue[i] = i * 128;
    }
    WindowFrame frame = whole;
    frame.gamma = &gamma;
    frame.source = &(WindowRect){0, 1, 2, 2};
    for (size_t nth = 1; nth <= 3; nth++) {
        memory_fail_nth(nth);
        assert_false(window_present(&output, NULL, &frame));
        window_output_release(&output);
    }
    assert_true(window_present(&output, NULL, &frame));
    take_picture("\x8f\x80\x48\x5f\xb0\x60", 2, 1);
}

static void keep_message(void *text, LogLevel level, const char *message) {
    assert_int_equal(level, LOG_ERROR);
    text_add(text, message);
}

static void a_folder_that_cannot_be_made_is_reported(void **state) {
    (void)state;
    Text said = {0};
    save_to(RHW_SOURCE_DIR "/LICENSE/frames");
    log_listen(keep_message, &said);
    assert_true(window_present(&output, NULL, &whole));
    log_listen(NULL, NULL);
    assert_non_null(strstr(text_string(&said), "/LICENSE/frames/frame-"));
    text_free(&said);
}

static void with_no_display_there_are_modes_but_no_windows(void **state) {
    (void)state;
    WindowMode modes[WINDOW_MAX_MODES], current = window_current_mode();
    uint32_t count = window_list_modes(modes);
    assert_memory_equal(&current, (&(WindowMode){1920, 1080, 60}), sizeof current);
    assert_memory_equal(&modes[0], (&(WindowMode){640, 480, 60}), sizeof current);
    assert_memory_equal(&modes[count - 1], &current, sizeof current);
    for (uint32_t i = 1; i < count; i++)
        assert_true(modes[i].width * 10000 + modes[i].height > modes[i - 1].width * 10000 + modes[i - 1].height);
    save_to("");
    assert_false(window_wants_frames(&output));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(frames_are_saved_in_order_and_cropped, set_up, tear_down),
        cmocka_unit_test_setup_teardown(steady_frames_are_all_saved_in_the_end, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_empty_source_saves_nothing, set_up, tear_down),
        cmocka_unit_test_setup_teardown(gamma_applies_even_after_failed_allocations, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_folder_that_cannot_be_made_is_reported, set_up, tear_down),
        cmocka_unit_test(with_no_display_there_are_modes_but_no_windows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
