#include "support/saved_frames.h"
#include "base/settings.h"
#include "base/stb/image.h"
#include "base/system/file.h"
#include "window/frames.h"
#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>
#include <cmocka.h>

void saved_frames_begin(void) {
    char folder[] = "/tmp/rhw-frames-XXXXXX";
    assert_non_null(mkdtemp(folder));
    setenv("RHW_OUT", folder, 1);
    settings_reload();
}

uint32_t saved_frames_take_pixel(void) {
    Text path = {0}, png = {0};
    frames_path(&path, settings()->out, "frame", frames_presented() - 1);
    assert_true(file_read(text_string(&path), 1 << 20, &png));
    unlink(text_string(&path));

    int width, height;
    uint8_t *rgb = stbi_load_from_memory((uint8_t *)png.characters, (int)png.length, &width, &height, NULL, 3);
    assert_non_null(rgb);
    const uint8_t *last = rgb + 3 * ((size_t)width * height - 1);
    uint32_t pixel = (uint32_t)last[0] << 16 | (uint32_t)last[1] << 8 | last[2];

    stbi_image_free(rgb);
    text_free(&png);
    text_free(&path);
    return pixel;
}

void saved_frames_end(void) {
    assert_int_equal(rmdir(settings()->out), 0);
    unsetenv("RHW_OUT");
    settings_reload();
}
