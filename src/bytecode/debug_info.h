/* The debug information that /Zi adds to a shader of any model: the source files, the place in them of each
 * instruction, and where variables have their values. It is an RDBG chunk in DXBC, and RDBG comments below shader model
 * 4. docs/internals/debug-information.md describes the format.
 *
 * Instructions are numbered from 0 as dxbc_read and sm1_read list them, declarations included. An IR program that is
 * lowered from DXBC has those numbers as its locations. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "base/text.h"

typedef struct {
    const char *name;
    const char *text; /* Not null-terminated. It is empty for a file that only a #line directive names. */
    uint32_t size;
} DebugFile;

typedef struct {
    uint32_t file;         /* An index into the files. */
    uint32_t line, column; /* Both count from 1. The line is 0 if the instruction stands for nothing in the source. */
} DebugPosition;

/* The type of register of a DebugValue that is a constant. Its `index` is then the constant's bits. */
enum { DEBUG_CONSTANT = 0xff };

/* An assignment to one scalar of a variable. When control reaches `instruction`, and before that runs, the scalar takes
 * the value that a temporary register has then. A debugger copies it, since the register may soon hold another. */
typedef struct {
    uint32_t instruction;
    const char *name;       /* Such as "light.colour.x". */
    DebugPosition position; /* Of the variable's declaration, which tells variables of the same name apart. */
    uint8_t type;           /* D3D_SHADER_VARIABLE_TYPE */
    uint8_t register_type;  /* DXBC_TEMP or DEBUG_CONSTANT. */
    uint8_t component;
    uint32_t index;
} DebugValue;

typedef struct {
    const char *entry;
    DebugFile *files;
    DebugPosition *positions; /* By instruction. */
    DebugValue *values;       /* In the order of their instructions. */
    uint32_t file_count, instruction_count, value_count;
    /* What it takes to compile the shader again. Version 1 of the format lacks these, and the strings are then null. */
    const char *source;  /* One text, with the macros as #define lines and each included file in its place. */
    const char *profile; /* Empty in an effect, whose `source` ends in a declaration of the shader. */
    uint32_t flags;      /* D3DCOMPILE_* */
} DebugInfo;

/* Appends a copy of the shader that has this debug information. */
void debug_info_attach(const DebugInfo *info, const void *bytecode, size_t size, Text *out);
/* Reads a shader's debug information into the arena. If the shader has none, the result is empty. */
Status debug_info_read(const void *bytecode, size_t size, Arena *arena, DebugInfo *info);
/* Returns an instruction's position, or null if it has none. */
const DebugPosition *debug_info_position(const DebugInfo *info, size_t instruction);
/* Returns the text of a position's line without its ending, and sets `length`. That is 0 if the text is not known. */
const char *debug_info_line(const DebugInfo *info, const DebugPosition *position, size_t *length);
/* For listings: adds a #line directive if the instruction is on another line than `previous`, and updates that. */
void debug_info_list_line(const DebugInfo *info, size_t instruction, const DebugPosition **previous, Text *text);
