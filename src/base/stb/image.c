/* The one copy of stb's image reader. */
#include "base/memory.h"

static _Thread_local bool ran_out;

static void *watched_resize(void *block, size_t size) {
    block = memory_resize(block, MAX(size, 1));
    ran_out |= !block;
    return block;
}

#define STBI_MALLOC(size) watched_resize(NULL, size)
#define STBI_REALLOC watched_resize
#define STBI_FREE memory_free
#define STBI_ASSERT(condition) ((void)0)
#define STBI_FAILURE_USERMSG
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#define STB_IMAGE_IMPLEMENTATION
#include "base/stb/image.h"

const int stb_buffer_size = sizeof((stbi__context *)0)->buffer_start;

bool stb_take_ran_out(void) {
    bool did = ran_out;
    ran_out = false;
    return did;
}
