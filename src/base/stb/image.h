/* stb's image reader, and what it does not tell by itself. */
#pragma once
#include "base/macros.h"
#define STBI_NO_STDIO
#include <stb/stb_image.h>

/* Whether one of its allocations has failed on this thread since the last call. */
bool stb_take_ran_out(void);
/* How many bytes it asks for when it reads ahead. */
extern const int stb_buffer_size;
