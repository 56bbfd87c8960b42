/* The CTAB comment of shader models 1 to 3: the names, types and registers of a shader's constants. */
#pragma once
#include "bytecode/shader.h"

#define CONSTANT_TABLE_TAG 0x42415443u /* "CTAB" */

/* As D3DXREGISTER_SET. */
typedef enum { CONSTANT_BOOLS, CONSTANT_INTS, CONSTANT_FLOATS, CONSTANT_SAMPLERS, CONSTANT_SETS } ConstantSet;

/* The letter that the registers of a set have in assembly. */
static inline char constant_set_letter(ConstantSet set) { return "bics"[set]; }

typedef struct {
    const char *name;
    uint16_t set, first, count; /* Registers. */
    bool placed;                /* By `register`. */
    const ShaderType *type;     /* Without a name or its members' offsets. A type that is no array has 0 elements. */
    const void *initial;        /* Null, or what the registers start with: one word for a bool, four for the others. */
    uint32_t initial_size;      /* Once read: the bytes up to the table's end, at least enough for `count`. */
} Constant;

typedef struct {
    const char *creator, *target;
    uint32_t version; /* The shader's first token. */
    uint32_t flags;
    Constant *constants; /* By name. */
    uint32_t count;
} ConstantTable;

/* From what follows the tag. Strings and initial values point into `bytes`. */
Status constant_table_read(const void *bytes, size_t size, Arena *arena, ConstantTable *table);
/* Starts with the tag. */
void constant_table_write(const ConstantTable *table, Text *comment);
/* The comments with which fxc opens a listing. */
void constant_table_list(const ConstantTable *table, Text *text);
