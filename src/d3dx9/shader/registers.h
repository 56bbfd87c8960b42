/* How a shader's constants lie in its registers. */
#pragma once
#include "d3dx9/shader/named.h"
#include "bytecode/constant_table.h"

/* A constant, or one of its elements or members. */
typedef struct ConstantPart {
    Named named;
    D3DXCONSTANT_DESC desc;
    uint32_t stated_count; /* Of a whole constant: its registers as the table has them, which for ints is too many. */
    struct ConstantPart *namesake; /* The same variable in another set of registers. */
} ConstantPart;

/* Above this many elements and members in all, a table is refused. */
enum { MAX_CONSTANT_PARTS = 1 << 18, MAX_REGISTERS = 8192 };

/* Reads a CTAB comment that will outlive the arena, whose escape must be set. Null, or what is wrong. */
const char *constant_parts_read(const void *bytes, size_t size, Arena *arena, ConstantTable *table, NamedList *parts);

/* A constant table whose methods take a null device, and set registers in a buffer that the table owns. */
HRESULT constant_table_in_memory(const DWORD *code, ID3DXConstantTable **table, ID3DXBuffer **registers);

static inline uint32_t register_words(D3DXREGISTER_SET set) { return set == D3DXRS_BOOL ? 1 : 4; }

/* A number as another of BOOL, INT and FLOAT. One that keeps its type keeps its bits. */
static inline uint32_t convert_number(D3DXPARAMETER_TYPE to, D3DXPARAMETER_TYPE from, uint32_t word) {
    if (to == from) return word;
    if (to == D3DXPT_BOOL) return (from == D3DXPT_FLOAT ? word << 1 : word) != 0;
    if (from == D3DXPT_BOOL) word = word != 0;
    if (to == D3DXPT_FLOAT) return bits_of_float((float)(int32_t)word);
    if (from != D3DXPT_FLOAT) return word;
    return (word & 0x7fffffff) < bits_of_float(0x1p31f) ? (uint32_t)(int32_t)float_of_bits(word) : 0x80000000;
}

/* A scalar, vector or matrix in memory. The steps count words. */
typedef struct {
    const void *words;
    D3DXPARAMETER_TYPE type;
    uint32_t row_step, column_step;
} Numbers;

/* Fills the registers of a scalar, vector or matrix; `registers` is the first of them. */
void registers_fill(const D3DXCONSTANT_DESC *constant, uint32_t *registers, const Numbers *numbers);

/* Calls the device's or the state manager's method for one set of registers. */
#define SET_REGISTERS(object, pixel, set, first, words, count) \
    ((set) == D3DXRS_FLOAT4 \
         ? ((pixel) ? (object)->lpVtbl->SetPixelShaderConstantF \
                    : (object)->lpVtbl->SetVertexShaderConstantF)(object, first, (const float *)(words), count) \
     : (set) == D3DXRS_INT4 \
         ? ((pixel) ? (object)->lpVtbl->SetPixelShaderConstantI \
                    : (object)->lpVtbl->SetVertexShaderConstantI)(object, first, (const INT *)(words), count) \
         : ((pixel) ? (object)->lpVtbl->SetPixelShaderConstantB \
                    : (object)->lpVtbl->SetVertexShaderConstantB)(object, first, (const BOOL *)(words), count))

static inline bool is_pixel_version(DWORD version) { return version >> 16 == D3DPS_VERSION(0, 0) >> 16; }
/* Whether the end token comes before `count` tokens are used up. A device is told no size, so it would read on. */
bool d3dx_tokens_end_within(const uint32_t *code, size_t count);
