/* Frames shown in real windows of SDL2 and SDL3, on their driver that needs no display. The test loads SDL late and
 * privately, as a language binding does. It is also built linked with SDL2. */
#include "window/x11.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static const uint32_t pixels[] = {0x00ff0000, 0x8000ff00, 0xdead, 0xff0000ff, 0x00808080, 0xdead};
static const WindowFrame whole = {.pixels = pixels, .width = 2, .height = 2, .pitch = 12};
static WindowOutput output;

/* SDL starts libdbus, which never frees its tables. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) { return "leak:libdbus"; }

static void *sdl;
static bool is_version_3;

/* Calls a function of SDL, given its result's type and, in brackets, its parameters. */
#define SDL(name, Result, parameters, ...) ((Result(*) parameters)dlsym(sdl, "SDL_" #name))(__VA_ARGS__)

static int open_window(void **window) {
    enum { SDL_INIT_VIDEO = 0x20 };
    SDL(Init, void, (uint32_t), SDL_INIT_VIDEO);
    *window = is_version_3
                  ? SDL(CreateWindow, void *, (const char *, int, int, uint64_t), "", 40, 20, 0)
                  : SDL(CreateWindow, void *, (const char *, int, int, int, int, uint32_t), "", 0, 0, 40, 20, 0);
    return !*window;
}

static int close_window(void **window) {
    window_output_release(&output);
    SDL(DestroyWindow, void, (void *), *window);
    SDL(Quit, void, (void));
    return 0;
}

static uint32_t shown(void *window, int x, int y) {
    void *surface = SDL(GetWindowSurface, void *, (void *), window);
    if (!is_version_3) {
        const struct {
            uint32_t flags;
            void *format;
            int width, height, pitch;
            uint32_t *pixels;
        } *fields = surface;
        return fields->pixels[y * fields->pitch / 4 + x] & 0xffffff;
    }

    uint8_t red, green, blue;
    SDL(ReadSurfacePixel, void, (void *, int, int, uint8_t *, uint8_t *, uint8_t *, uint8_t *), surface, x, y, &red,
        &green, &blue, NULL);
    return (uint32_t)(red << 16 | green << 8 | blue);
}

static bool is_fullscreen(void *window) { return SDL(GetWindowFlags, uint32_t, (void *), window) & 1; }

static void the_frame_is_stretched_over_the_window(void **window) {
    assert_true(window_wants_frames(*window));
    assert_false(window_prepare_for_later(&output, *window, &whole));
    assert_true(window_present(&output, *window, &whole));
    assert_int_equal(shown(*window, 19, 9), 0xff0000);
    assert_int_equal(shown(*window, 20, 9), 0x00ff00);
    assert_int_equal(shown(*window, 0, 19), 0x0000ff);
    assert_int_equal(shown(*window, 39, 19), 0x808080);
}

static void rectangles_choose_what_goes_where(void **window) {
    WindowFrame part = whole;
    part.source = &(WindowRect){0, 1, 1, 2};
    part.destination = &(WindowRect){-4, 2, 5, 6};
    assert_true(window_present(&output, *window, &whole));
    assert_true(window_present(&output, *window, &part));
    assert_int_equal(shown(*window, 4, 5), 0x0000ff);
    assert_int_equal(shown(*window, 5, 5), 0xff0000);
    assert_int_equal(shown(*window, 4, 1), 0xff0000);
}

static void full_screen_is_undone(void **window) {
    WindowMode mode = window_current_mode();
    uint32_t width, height;
    assert_int_equal(mode.width, 1024); /* The SDL driver's width, not rhw's default. */
    window_enter_fullscreen(&output, *window, mode);
    assert_true(is_fullscreen(*window));
    window_leave_fullscreen(&output);
    assert_false(is_fullscreen(*window));
    assert_true(window_client_size(*window, &width, &height));
    assert_int_equal(width, 40);
    assert_int_equal(height, 20);
}

/* Reads a pixel of the whole X display, through a connection of the test's own. */
static uint32_t on_display(int x, int y) {
    enum { Z_PIXMAP = 2 };
    void *xlib = dlopen("libX11.so.6", RTLD_NOW);
#define XLIB(name, Result, parameters, ...) ((Result(*) parameters)dlsym(xlib, "X" #name))(__VA_ARGS__)
    void *display = XLIB(OpenDisplay, void *, (const char *), NULL);
    void *image = XLIB(GetImage, void *, (void *, long, int, int, int, int, long, int), display,
                       XLIB(DefaultRootWindow, long, (void *), display), x, y, 1, 1, -1, Z_PIXMAP);
    uint32_t pixel = (uint32_t)XLIB(GetPixel, long, (void *, int, int), image, 0, 0);
    XLIB(DestroyImage, void, (void *), image);
    XLIB(CloseDisplay, void, (void *), display);
    return pixel & 0xffffff;
}

static void an_x11_window_takes_unstretched_frames_later(void **window) {
    int left, top;
    SDL(GetWindowPosition, void, (void *, int *, int *), *window, &left, &top);
    WindowFrame part = whole;
    part.source = &(WindowRect){1, 0, 2, 2};
    part.destination = &(WindowRect){3, 15, 4, 17};
    assert_true(window_present(&output, *window, &whole));
    assert_false(window_prepare_for_later(&output, *window, &whole));
    assert_true(window_prepare_for_later(&output, *window, &part));
    assert_true(window_present_later(&output, *window, &part));
    x11_wait(output.x11);
    assert_int_equal(on_display(left + 3, top + 15), 0x00ff00);
    assert_int_equal(on_display(left + 3, top + 16), 0x808080);
    assert_int_equal(on_display(left + 4, top + 16), 0x0000ff);

    /* A program may destroy its window before a worker gets to the frame. */
    part.source = NULL;
    part.destination = &(WindowRect){0, 0, 2, 2};
    assert_true(window_prepare_for_later(&output, *window, &part));
    SDL(DestroyWindow, void, (void *), *window);
    assert_int_equal(open_window(window), 0);
    assert_true(window_present_later(&output, NULL, &part));
    assert_true(window_prepare_for_later(&output, *window, &part));
    assert_true(window_present_later(&output, *window, &part));
    x11_wait(output.x11);
    assert_int_equal(on_display(left + 1, top + 1), 0x808080);
}

/* With an argument, the test is of SDL3. With TEST_X11 set, it needs an X display of its own. */
int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_frame_is_stretched_over_the_window, open_window, close_window),
        cmocka_unit_test_setup_teardown(rectangles_choose_what_goes_where, open_window, close_window),
        cmocka_unit_test_setup_teardown(full_screen_is_undone, open_window, close_window),
    };

    const struct CMUnitTest on_x11[] = {
        cmocka_unit_test_setup_teardown(an_x11_window_takes_unstretched_frames_later, open_window, close_window),
    };

    enum { SKIPPED = 77 };
    is_version_3 = argc > 1;
    setenv("SDL_VIDEODRIVER", getenv("TEST_X11") ? "x11" : "dummy", 1);
    setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:", 1);
    sdl = dlopen(is_version_3 ? argv[1] : "libSDL2-2.0.so.0", RTLD_NOW | RTLD_LOCAL);
    if (!sdl) {
        puts(dlerror());
        return is_version_3 ? SKIPPED : 1;
    }
    return getenv("TEST_X11") ? cmocka_run_group_tests(on_x11, NULL, NULL) : cmocka_run_group_tests(tests, NULL, NULL);
}
