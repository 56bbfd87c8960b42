/* How a shader's constants are laid out in its registers, and how numbers are converted on their way there. Constant
 * tables and effects share this. */
#pragma once
#include "d3dx9/shader/named.h"
#include "bytecode/constant_table.h"

/* A constant, or one of its elements or members. */
typedef struct ConstantPart {
    NamedItem named;
    D3DXCONSTANT_DESC desc;
    /* For a top-level constant, the register count that the table states. For ints it exceeds desc.RegisterCount. */
    uint32_t stated_count;
    /* A shader may hold one variable in several register sets, such as bool and float. This is the variable's
     * ConstantPart for the next set, or null. */
    struct ConstantPart *other_set;
} ConstantPart;

/* The most elements and members, and the most registers, that a constant table may have. A larger table is refused. */
enum { MAX_CONSTANT_PARTS = 1 << 18, MAX_REGISTERS = 8192 };

/* Parses a CTAB comment into `table`, and expands each constant to a tree of ConstantPart. Returns null, or a message
 * that says what is wrong. The results point into `bytes`. If memory runs out, this jumps to `arena->escape`, which
 * must be set. */
const char *constant_parts_read(const void *bytes, size_t size, Arena *arena, ConstantTable *table, NamedList *parts);

/* Creates a texture shader's constant table. Its methods take a null device, and write to a buffer of registers that
 * the table owns. */
HRESULT constant_table_in_memory(const DWORD *code, ID3DXConstantTable **table, ID3DXBuffer **registers);

static inline uint32_t register_words(D3DXREGISTER_SET set) { return set == D3DXRS_BOOL ? 1 : 4; }

/* Converts the bits of a number among BOOL, INT and FLOAT. A float beyond the range of int gives INT_MIN, as on x86. */
static inline uint32_t convert_number(D3DXPARAMETER_TYPE to, D3DXPARAMETER_TYPE from, uint32_t word) {
    if (to == from) return word;
    if (to == D3DXPT_BOOL) return (from == D3DXPT_FLOAT ? word & 0x7fffffff : word) != 0;
    if (from == D3DXPT_BOOL) word = word != 0;
    if (to == D3DXPT_FLOAT) return bits_of_float((float)(int32_t)word);
    if (from != D3DXPT_FLOAT) return word;
    return (word & 0x7fffffff) < bits_of_float(0x1p31f) ? (uint32_t)(int32_t)float_of_bits(word) : 0x80000000;
}

/* A scalar, vector or matrix in memory. Element (r, c) is word r * row_step + c * column_step. */
typedef struct {
    const void *words;
    D3DXPARAMETER_TYPE type;
    uint32_t row_step, column_step;
} StridedNumbers;

/* Writes a scalar, vector or matrix to a constant's registers. `registers` points to the constant's first one. */
void registers_fill(const D3DXCONSTANT_DESC *constant, uint32_t *registers, const StridedNumbers *numbers);

/* Calls Set{Vertex,Pixel}ShaderConstant{F,I,B} on `object`, which is a device or an effect's state manager. */
#define SET_REGISTERS(object, pixel, set, first, words, count) \
    ((set) == D3DXRS_FLOAT4 \
         ? ((pixel) ? (object)->lpVtbl->SetPixelShaderConstantF \
                    : (object)->lpVtbl->SetVertexShaderConstantF)(object, first, (const float *)(words), count) \
     : (set) == D3DXRS_INT4 \
         ? ((pixel) ? (object)->lpVtbl->SetPixelShaderConstantI \
                    : (object)->lpVtbl->SetVertexShaderConstantI)(object, first, (const INT *)(words), count) \
         : ((pixel) ? (object)->lpVtbl->SetPixelShaderConstantB \
                    : (object)->lpVtbl->SetVertexShaderConstantB)(object, first, (const BOOL *)(words), count))

static inline bool is_vertex_or_pixel_version(DWORD version) { return version >> 16 >= D3DVS_VERSION(0, 0) >> 16; }
static inline bool is_pixel_version(DWORD version) { return version >> 16 == D3DPS_VERSION(0, 0) >> 16; }

/* Whether the shader's end token is among its first `count` tokens. CreateVertexShader and CreatePixelShader take no
 * size, so they would read past a shader that fails this test. */
bool d3dx_tokens_end_within(const uint32_t *code, size_t count);
