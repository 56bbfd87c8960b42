/* The display modes that programs may choose from. */
#include "window/system.h"

enum { DEFAULT_RATE = 60, MIN_WIDTH = 640, MIN_HEIGHT = 480 };

static const uint16_t common_sizes[][2] = {{640, 480},   {800, 600},   {1024, 768},  {1152, 864},  {1280, 720},
                                           {1280, 800},  {1280, 960},  {1280, 1024}, {1366, 768},  {1440, 900},
                                           {1600, 900},  {1600, 1200}, {1680, 1050}, {1920, 1080}, {1920, 1200},
                                           {2560, 1440}, {3840, 2160}};

/* Gives the mode a usable refresh rate. Virtual displays report 0 or 1 Hz, and programs divide by the rate. */
static WindowMode with_rate(WindowMode mode) {
    if (mode.refresh_rate <= 1) mode.refresh_rate = DEFAULT_RATE;
    return mode;
}

WindowMode window_current_mode(void) {
    WindowMode mode;
    return with_rate(window_system_current_mode(&mode) ? mode : (WindowMode){1920, 1080, 0});
}

static uint64_t rank(WindowMode mode) {
    return (uint64_t)mode.width << 40 | (uint64_t)mode.height << 20 | mode.refresh_rate;
}

/* Inserts the mode into the sorted list, unless the list has it or is full. Returns the new count. */
static uint32_t insert_mode(WindowMode *modes, uint32_t count, WindowMode mode) {
    uint32_t position = 0;
    while (position < count && rank(modes[position]) < rank(mode)) position++;
    if (count == WINDOW_MAX_MODES || (position < count && rank(modes[position]) == rank(mode))) return count;

    memmove(modes + position + 1, modes + position, (count - position) * sizeof *modes);
    modes[position] = mode;
    return count + 1;
}

uint32_t window_list_modes(WindowMode modes[WINDOW_MAX_MODES]) {
    WindowMode largest = window_current_mode(), mode;
    uint32_t count = insert_mode(modes, 0, largest);

    for (uint32_t index = 0; window_system_mode(index, &mode); index++) {
        if (mode.width < MIN_WIDTH || mode.height < MIN_HEIGHT) continue;
        count = insert_mode(modes, count, with_rate(mode));
        largest.width = MAX(largest.width, mode.width);
        largest.height = MAX(largest.height, mode.height);
    }

    for (size_t i = 0; i < COUNT_OF(common_sizes); i++) {
        mode = (WindowMode){common_sizes[i][0], common_sizes[i][1], DEFAULT_RATE};
        if (mode.width <= largest.width && mode.height <= largest.height) count = insert_mode(modes, count, mode);
    }
    return count;
}
