/* The files of src/viewer/page/, which cmake/embed_page.cmake puts into the command. */
#pragma once
#include <stddef.h>

typedef struct {
    const char *name, *media_type;
    size_t size;
    const char *bytes;
} PageFile;

/* The last entry has no name. */
extern const PageFile page_files[];
