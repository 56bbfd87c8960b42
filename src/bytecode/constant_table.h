/* The constant table of shader models 1 to 3: a comment tagged CTAB that holds the names, types and registers of a
 * shader's uniforms and samplers. */
#pragma once
#include "bytecode/shader.h"

#define CONSTANT_TABLE_TAG 0x42415443u /* "CTAB" */

/* The b, i, c and s registers. The numbers are those of D3DXREGISTER_SET. */
typedef enum { CONSTANT_BOOLS, CONSTANT_INTS, CONSTANT_FLOATS, CONSTANT_SAMPLERS, CONSTANT_SETS } ConstantSet;

/* The letter that the registers of a set have in assembly. */
static inline char constant_set_letter(ConstantSet set) { return "bics"[set]; }

typedef struct {
    const char *name;
    uint16_t set, first, count; /* Its ConstantSet, and its range of registers in that set. */
    bool is_annotated;          /* A `register` annotation chose its registers. */
    const ShaderType *type;     /* The table stores neither the type's name nor its members' offsets. */
    /* The default value, or null. It has one word for each b register, and four for any other. */
    const void *initial;
    /* After reading, this counts the bytes from `initial` to the table's end, which are enough for all registers. */
    uint32_t initial_size;
} Constant;

typedef struct {
    const char *creator, *target;
    uint32_t version; /* The shader's first token. */
    uint32_t flags;
    Constant *constants; /* Sorted by name. */
    uint32_t count;
} ConstantTable;

/* Reads a constant table from `bytes`, which starts after the CTAB comment's tag. The table's strings and initial
 * values point into those bytes. */
Status constant_table_read(const void *bytes, size_t size, Arena *arena, ConstantTable *table);
/* Writes a constant table as the contents of a CTAB comment, starting with the tag. */
void constant_table_write(const ConstantTable *table, Text *comment);
/* Adds the comments on parameters and registers with which fxc opens a listing. */
void constant_table_list(const ConstantTable *table, Text *text);
