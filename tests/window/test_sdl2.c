/* Frames shown in a real SDL2 window, on SDL's driver that needs no display. */
#include "window/window.h"

#include <setjmp.h>

#include <SDL2/SDL.h>
#include <cmocka.h>

static const uint32_t pixels[] = {0x00ff0000, 0x8000ff00, 0xdead, 0xff0000ff, 0x00808080, 0xdead};
static const WindowFrame whole = {.pixels = pixels, .width = 2, .height = 2, .pitch = 12};
static WindowOutput output;

/* SDL starts libdbus, which never frees its tables. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) { return "leak:libdbus"; }

static int open_window(void **window) {
    SDL_setenv("SDL_VIDEODRIVER", "dummy", 1);
    SDL_setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:", 1);
    return SDL_Init(SDL_INIT_VIDEO) || !(*window = SDL_CreateWindow("", 0, 0, 40, 20, 0));
}

static int close_window(void **window) {
    window_output_release(&output);
    SDL_DestroyWindow(*window);
    SDL_Quit();
    return 0;
}

static uint32_t shown(SDL_Window *window, int x, int y) {
    const SDL_Surface *surface = SDL_GetWindowSurface(window);
    return ((const uint32_t *)surface->pixels)[y * surface->pitch / 4 + x] & 0xffffff;
}

static void the_frame_is_stretched_over_the_window(void **window) {
    assert_true(window_wants_frames(*window));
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
    SDL_DisplayMode display;
    WindowMode mode = window_current_mode();
    uint32_t width, height;
    assert_int_equal(SDL_GetCurrentDisplayMode(0, &display), 0);
    assert_int_equal(mode.width, display.w);
    window_enter_fullscreen(&output, *window, mode);
    assert_true(SDL_GetWindowFlags(*window) & SDL_WINDOW_FULLSCREEN);
    window_leave_fullscreen(&output);
    assert_false(SDL_GetWindowFlags(*window) & SDL_WINDOW_FULLSCREEN);
    assert_true(window_client_size(*window, &width, &height));
    assert_int_equal(width, 40);
    assert_int_equal(height, 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_frame_is_stretched_over_the_window, open_window, close_window),
        cmocka_unit_test_setup_teardown(rectangles_choose_what_goes_where, open_window, close_window),
        cmocka_unit_test_setup_teardown(full_screen_is_undone, open_window, close_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
