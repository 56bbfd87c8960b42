/* Compiles stb's image writer, once for all of rhw. The writer aborts if an allocation fails, so it allocates from an
 * arena, which jumps back to the calling function here instead. */
#include "base/stb/write.h"
#include "base/arena.h"

static _Thread_local Arena scratch;

static void *resize(const void *old, size_t old_size, size_t size) {
    void *block = arena_allocate_raw(&scratch, size, _Alignof(void *));
    return old ? memcpy(block, old, MIN(old_size, size)) : block;
}

#define STBIW_MALLOC(size) resize(NULL, 0, size)
#define STBIW_REALLOC_SIZED resize
#define STBIW_FREE(block) ((void)(block))
#define STBI_WRITE_NO_STDIO
#define STB_IMAGE_WRITE_IMPLEMENTATION
#ifdef __clang__ // Its JPEG writer shifts bits out of the top of an int.
#pragma clang attribute push(__attribute__((no_sanitize("shift"))), apply_to = function)
#endif
#include <stb/stb_image_write.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

static void add_to_text(void *text, void *bytes, int size) { text_add_bytes(text, bytes, (size_t)size); }

static bool finish(bool succeeded) {
    arena_free(&scratch);
    scratch = (Arena){0};
    return succeeded;
}

bool stb_write_png(Text *to, const void *pixels, int width, int height, int channels) {
    jmp_buf escape;
    scratch.escape = &escape;
    if (setjmp(escape)) return finish(false);

    return finish(stbi_write_png_to_func(add_to_text, to, width, height, channels, pixels, 0) && !to->failed);
}

/* stb's JPEG writer allocates nothing, so it needs no arena. */
bool stb_write_jpeg(Text *to, const void *rgb, int width, int height, int quality) {
    return stbi_write_jpg_to_func(add_to_text, to, width, height, 3, rgb, quality) && !to->failed;
}

bool stb_write_zlib(Text *to, const void *bytes, int size) {
    jmp_buf escape;
    scratch.escape = &escape;
    if (setjmp(escape)) return finish(false);

    int packed_size;
    unsigned char *packed =
        stbi_zlib_compress((unsigned char *)bytes, size, &packed_size, stbi_write_png_compression_level);
    add_to_text(to, packed, packed_size);
    return finish(!to->failed);
}
