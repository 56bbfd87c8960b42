/* Reads Direct3D 8's vertex declarations: the tokens that the D3DVSD_ macros make. */
#include "d3d8/shader_code.h"
#include "format/d3d9.h"

typedef enum {
    TOKEN_NOP,
    TOKEN_STREAM,
    TOKEN_DATA,
    TOKEN_TESSELLATOR,
    TOKEN_CONSTANTS,
    TOKEN_EXTENSION,
    TOKEN_END = 7
} DeclarationToken;
enum { MOST_TOKENS = 1 << 16, REGISTER_NORMAL = 3 };

static uint32_t field(DWORD token, uint32_t shift, uint32_t bits) { return token >> shift & low_bits(bits); }
static DeclarationToken type_of(DWORD token) { return field(token, 29, 3); }
static uint32_t constant_count(DWORD token) { return field(token, 25, 4); }
static uint32_t first_constant(DWORD token) { return field(token, 0, 7); }

/* The length of a token, with the data that follows it. */
static size_t length_of(DWORD token) {
    if (type_of(token) == TOKEN_CONSTANTS) return 1 + 4 * constant_count(token);
    return type_of(token) == TOKEN_EXTENSION ? 1 + field(token, 24, 5) : 1;
}

D3DVERTEXELEMENT9 d3d8_element_of_register(uint32_t index) {
    static const uint8_t meanings[D3D8_INPUT_REGISTERS][2] = {
        {D3DDECLUSAGE_POSITION, 0}, {D3DDECLUSAGE_BLENDWEIGHT, 0}, {D3DDECLUSAGE_BLENDINDICES, 0},
        {D3DDECLUSAGE_NORMAL, 0},   {D3DDECLUSAGE_PSIZE, 0},       {D3DDECLUSAGE_COLOR, 0},
        {D3DDECLUSAGE_COLOR, 1},    {D3DDECLUSAGE_TEXCOORD, 0},    {D3DDECLUSAGE_TEXCOORD, 1},
        {D3DDECLUSAGE_TEXCOORD, 2}, {D3DDECLUSAGE_TEXCOORD, 3},    {D3DDECLUSAGE_TEXCOORD, 4},
        {D3DDECLUSAGE_TEXCOORD, 5}, {D3DDECLUSAGE_TEXCOORD, 6},    {D3DDECLUSAGE_TEXCOORD, 7},
        {D3DDECLUSAGE_POSITION, 1}, {D3DDECLUSAGE_NORMAL, 1},
    };
    return (D3DVERTEXELEMENT9){.Usage = meanings[index][0], .UsageIndex = meanings[index][1]};
}

typedef struct {
    D3d8Declaration *declaration;
    bool is_fixed_function, has_stream;
    uint32_t stream, offset;
} DeclarationReader;

/* Reads D3DVSD_REG or D3DVSD_SKIP. The D3DVSDT_ types have the values of the first D3DDECLTYPEs. */
static const char *read_data(DeclarationReader *reader, DWORD token) {
    D3d8Declaration *declaration = reader->declaration;
    if (!reader->has_stream) return "data comes before D3DVSD_STREAM";
    if (field(token, 28, 1)) {
        reader->offset += 4 * field(token, 16, 4);
        return NULL;
    }

    uint32_t index = field(token, 0, 5), type = field(token, 16, 4);
    if (index >= D3D8_INPUT_REGISTERS) return "there is no such register";
    if (type > D3DDECLTYPE_SHORT4) return "there is no such type";
    if (declaration->registers >> index & 1) return "a register is loaded twice";
    if (reader->offset > UINT16_MAX) return "a vertex is too large";
    if (reader->is_fixed_function && index == REGISTER_NORMAL && type != D3DDECLTYPE_FLOAT3)
        return "fixed function needs a normal of D3DVSDT_FLOAT3";

    D3DVERTEXELEMENT9 element = d3d8_element_of_register(index);
    element.Stream = (WORD)reader->stream;
    element.Offset = (WORD)reader->offset;
    element.Type = (BYTE)type;
    declaration->elements[__builtin_popcount(declaration->registers)] = element;
    declaration->registers |= 1u << index;
    reader->offset += format_info(format_from_declaration_type(type))->bytes;
    return NULL;
}

static const char *read_token(DeclarationReader *reader, DWORD token) {
    switch (type_of(token)) {
    case TOKEN_STREAM:
        reader->has_stream = true;
        reader->stream = field(token, 0, 4);
        reader->offset = 0;
        return NULL;
    case TOKEN_DATA: return read_data(reader, token);
    case TOKEN_CONSTANTS: reader->declaration->has_constants = true; return NULL;

    /* A tessellator's outputs matter only to patches, and extensions only to the driver that defines them. */
    case TOKEN_TESSELLATOR:
    case TOKEN_EXTENSION:
    case TOKEN_NOP: return NULL;
    default: return "there is no such token";
    }
}

const char *d3d8_read_declaration(const DWORD *tokens, bool is_fixed_function, D3d8Declaration *declaration) {
    DeclarationReader reader = {.declaration = declaration, .is_fixed_function = is_fixed_function};
    *declaration = (D3d8Declaration){0};

    size_t at = 0;
    for (; type_of(tokens[at]) != TOKEN_END; at += length_of(tokens[at])) {
        const char *problem = at < MOST_TOKENS ? read_token(&reader, tokens[at]) : "it has over 65,536 tokens";
        if (problem) return problem;
    }

    declaration->elements[__builtin_popcount(declaration->registers)] = (D3DVERTEXELEMENT9)D3DDECL_END();
    declaration->token_count = at + 1;
    return NULL;
}

HRESULT d3d8_load_constants(const DWORD *tokens, IDirect3DDevice9 *device) {
    HRESULT status = D3D_OK;
    for (; SUCCEEDED(status) && type_of(*tokens) != TOKEN_END; tokens += length_of(*tokens))
        if (type_of(*tokens) == TOKEN_CONSTANTS)
            status = CALL(device, SetVertexShaderConstantF, first_constant(*tokens), (const float *)(tokens + 1),
                          constant_count(*tokens));
    return status;
}
