/* Reads an effect's binary, whose format is in bytecode/effect4/format.h. Nothing in it is trusted. Whatever is wrong
 * ends the reading at once, through reader_fail, so the functions here return no errors. */
#pragma once
#include "bytecode/effect4/binary.h"
#include "d3d10/effect/effect.h"

typedef struct {
    Effect *effect;
    Fx4Header header;
    Fx4Binary binary;
    Table types;   /* By their offset in the data. */
    Arena scratch; /* It has no escape, since the reader of a shader's definitions has memory of its own to free. */
    EffectVariable *null_shaders[STAGE_COUNT];
    char reason[300]; /* Holds the problem that reader_fail reports. */
} EffectReader;

/* read.c */
_Noreturn void reader_fail(EffectReader *reader, const char *format, ...) PRINTF_LIKE(2, 3);
#define READER_NEW(reader, Type, count) ARENA_NEW(&(reader)->effect->arena, Type, count)
#define READER_PUSH(reader, array, ...) ARENA_PUSH(&(reader)->effect->arena, array, __VA_ARGS__)

/* Returns a count of parts, after checking that the binary has a word for each. */
uint32_t reader_count(EffectReader *reader, uint32_t count);
/* These read the data at an offset. A name is null if its offset is 0, and a block is a size and that many bytes. */
const char *reader_string(EffectReader *reader, uint32_t offset);
const char *reader_name(EffectReader *reader, uint32_t offset);
const uint8_t *reader_block(EffectReader *reader, uint32_t offset, uint32_t *size);
void reader_add_name(EffectReader *reader, const void *list, EffectKey key, const char *name, void *item);
/* Returns the variable of this name, in the effect or its pool. */
EffectVariable *reader_variable(EffectReader *reader, const char *name);

/* read_types.c */
D3D_SHADER_VARIABLE_TYPE reader_scalar_type(EffectReader *reader, uint32_t scalar);
EffectType *reader_type(EffectReader *reader, uint32_t offset);
/* Makes a type that is no array, and that has no size and no members yet. */
EffectType *reader_object_type(EffectReader *reader, const char *name, D3D_SHADER_VARIABLE_TYPE base);
void reader_add_member(EffectReader *reader, EffectType *type, EffectMember member);
/* Copies a value that lies at `offset` without padding into the layout of a constant buffer. */
void reader_unpack(EffectReader *reader, const EffectType *type, uint32_t offset, uint8_t *numbers);

/* read_variables.c */
void reader_read_variables(EffectReader *reader);
EffectAnnotations reader_read_annotations(EffectReader *reader);

/* read_states.c. These read the assignments of a state object and of a pass. */
void reader_read_state(EffectReader *reader, EffectState *state, D3D_SHADER_VARIABLE_TYPE type);
void reader_read_pass(EffectReader *reader, EffectPass *pass);

/* read_shaders.c */
/* Adds the next of the effect's shaders. `code` and `stream_output` are offsets, and the second may be 0. */
EffectShader *reader_add_shader(EffectReader *reader, D3D_SHADER_VARIABLE_TYPE type, uint32_t code,
                                uint32_t stream_output);
/* These return the variables without a name that stand for a pass's own shader, and for NULL. */
EffectVariable *reader_inline_shader(EffectReader *reader, D3D_SHADER_VARIABLE_TYPE type, uint32_t offset);
EffectVariable *reader_null_shader(EffectReader *reader, D3D_SHADER_VARIABLE_TYPE type);
/* Reads a shader's signatures, and finds the buffers and variables for its slots. */
void reader_bind_shader(EffectReader *reader, EffectShader *shader);
