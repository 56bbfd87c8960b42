/* The names in a captured shader: its constants, textures, samplers and semantics, from CTAB or RDEF, and its debug
 * information. A shader that lacks those, or whose tables are damaged, simply has no names. */
#pragma once
#include "bytecode/constant_table.h"
#include "bytecode/debug_info.h"
#include "bytecode/dxbc/definitions.h"
#include "replay/number.h"
#include "replay/query.h"
#include "replay/shader_code.h"

/* A scalar, a vector or a matrix. Each member of a struct, and each element of an array, is one of its own. */
typedef struct {
    const char *name; /* Such as "lights[2].colour". */
    const ShaderType *type;
    NumberType number; /* As it is stored. A c register holds even an int as a float. */
    uint32_t buffer, word;
    uint32_t row_stride, column_stride; /* In words. */
    uint32_t end;                       /* Models 1 to 3 give no registers to the words from here on. */
    bool is_used;
} NamedConstant;

typedef enum { SLOT_TEXTURE, SLOT_SAMPLER, SLOT_UAV, SLOT_KINDS } SlotKind;

/* What a shader of model 1 to 3 does with a c register. */
enum { FLOAT_IS_READ = 1, FLOAT_IS_DEFINED = 2 };

typedef struct {
    ShaderCode code;
    DebugInfo debug;
    ConstantTable table;
    DxbcDefinitions definitions;
    bool has_names;
    ARRAY_OF(NamedConstant) constants;
    const char *slots[SLOT_KINDS][RENDER_MAX_TEXTURES]; /* Null where a slot has no name. */
    uint8_t float_uses[STATE_SOFTWARE_FLOATS];          /* An indexed read does not count here. */
    uint32_t first_indexed_float;                       /* The least base of such a read, or UINT32_MAX. */
    uint32_t sampled;                                   /* A bit for each s register. */
    Arena arena;
} ReflectedShader;

/* The caller frees the shader even after a failure. */
Status reflection_read(uint32_t version, const ShaderOrigin *origin, ReflectedShader *shader);
void reflection_free(ReflectedShader *shader);

/* Returns the edit of one of the capture's shaders, or else reads that into `own`, which must be zeroed. The caller
 * frees `own`. After a failure, the query has been refused and the result is null. */
const ReflectedShader *asking_open_shader(Asking *asking, uint32_t index, ReflectedShader *own);

static inline uint32_t constant_word(const NamedConstant *constant, uint32_t row, uint32_t column) {
    return constant->word + row * constant->row_stride + column * constant->column_stride;
}

/* Reads a word as the shader does. Direct3D 9's i and b registers are part of a variant's key. */
uint32_t reflection_read_word(const ReflectedShader *shader, const RenderBindings *bindings, uint32_t buffer,
                              uint32_t word);
/* Whether the shader declares or reads a slot. */
bool reflection_has_slot(const ReflectedShader *shader, SlotKind kind, uint32_t slot);
/* Returns the element of a DXBC signature that has a component of a register, or null. */
const DxbcElement *reflection_find_element(const ReflectedShader *shader, DxbcSignatureKind kind, uint32_t index,
                                           uint32_t component);
/* Adds the semantic of an IrSlot, such as "TEXCOORD1". */
void reflection_name_semantic(const ReflectedShader *shader, DxbcSignatureKind kind, uint32_t semantic, Text *text);
/* Adds the shader's profile, such as "ps_4_0", or "fixed function". */
void reflection_name_profile(const ReflectedShader *shader, Text *text);
