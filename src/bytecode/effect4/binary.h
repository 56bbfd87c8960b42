/* Checked reads of an effect's binary, for the runtime and the lister. A fault in the binary jumps to `escape`. */
#pragma once
#include "bytecode/chunk.h"
#include <setjmp.h>

typedef struct {
    ChunkReader data, parts;
    uint64_t next;   /* The offset of the next word in `parts`. */
    uint64_t budget; /* See fx4_spend. */
    jmp_buf escape;
    const char *problem; /* If it is null after a jump to `escape`, memory has run out. */
} Fx4Binary;

_Noreturn void fx4_fail(Fx4Binary *binary, const char *problem);
/* Counts about `bytes` of work. Any number of parts may share their data, so without a budget a small binary could take
 * hours to read, or have a huge listing. */
void fx4_spend(Fx4Binary *binary, uint64_t bytes);
/* Reads the next word of the parts. */
uint32_t fx4_next(Fx4Binary *binary);
/* These read the data at an offset. */
const uint8_t *fx4_bytes(Fx4Binary *binary, uint64_t offset, uint32_t size);
uint32_t fx4_word(Fx4Binary *binary, uint64_t offset);
