/* What the programs that time D3DX share. Each of them runs once on rhw's DLLs and once on a peer's. */
#pragma once
#include "kit.h"

typedef struct {
    char *bytes;
    UINT size;
} Input;

/* Prints the name, the size and the microseconds that `run` takes: the best of five batches of at least 5 ms each. */
void measure(const char *name, UINT size, void (*run)(void));

/* Replaces `input` with a file's bytes. The first run in a folder calls `save` to make the file, so that a later run on
 * other DLLs reads the very same bytes. */
void read_input(Input *input, const char *extension, UINT size, void (*save)(const char *path));
