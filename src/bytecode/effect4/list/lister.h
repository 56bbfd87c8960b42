/* The state that the files of the effect lister share. It prints each part as it reads it, in the order of format.h. A
 * fault in the effect jumps straight back to fx4_list. */
#pragma once
#include "bytecode/effect4/expression.h"
#include "bytecode/effect4/format.h"
#include "bytecode/effect4/binary.h"

typedef struct {
    Fx4Header header;
    Fx4Binary binary; /* Its budget counts the bytes that are printed, too. */
    uint32_t flags;
    Text *text, assembly;
    Arena arena;
} Fx4Lister;

void lister_print(Fx4Lister *lister, const char *format, ...) PRINTF_LIKE(2, 3);
/* Starts a line with four spaces for each level. */
void lister_indent(Fx4Lister *lister, uint32_t level);
/* These read the data at an offset. A block is its size and then its bytes. */
const uint8_t *lister_bytes(Fx4Lister *lister, uint64_t offset, uint32_t size);
uint32_t lister_word(Fx4Lister *lister, uint64_t offset);
const char *lister_string(Fx4Lister *lister, uint32_t offset);
ChunkReader lister_block(Fx4Lister *lister, uint32_t offset);

void lister_number(Fx4Lister *lister, Fx4Scalar scalar, uint32_t bits);
/* Lists the name of a class instance and its index, which lie at `offset`. */
void lister_instance(Fx4Lister *lister, uint64_t offset);
/* Lists a shader, from the first `count` words of its Fx4Shader. */
void lister_shader(Fx4Lister *lister, const void *words, uint32_t count, uint32_t level);
/* Reads so many assignments from the parts, and lists them. */
void lister_states(Fx4Lister *lister, uint32_t count, uint32_t level);
