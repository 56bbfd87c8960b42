/* The calls that inspect a shader's tokens for their size, version, comments and semantics, and those that name the
 * best profile for a device. */
#include "d3dx9/shader/registers.h"
#include "bytecode/sm1/sm1.h"

/* Operand tokens have their top bit set, and instruction tokens don't. */
static bool is_operand(DWORD token) { return token >> 31; }

/* Returns the distance from this token to the next that could be an instruction. The data of a comment or of a `def` is
 * skipped whole, since any of its words could look like an instruction or the end token. */
static size_t token_length(DWORD token) {
    enum { DEF_LENGTH = 6, DEFB_LENGTH = 3 };
    if (is_operand(token)) return 1;

    switch (token & D3DSI_OPCODE_MASK) {
    case D3DSIO_COMMENT: return 1 + (token >> D3DSI_COMMENTSIZE_SHIFT);
    case D3DSIO_DEF:
    case D3DSIO_DEFI: return DEF_LENGTH;
    case D3DSIO_DEFB: return DEFB_LENGTH;
    default: return 1;
    }
}

static size_t find_end(const uint32_t *code, size_t count) {
    size_t at = 1;
    while (at < count && code[at] != D3DSIO_END) at += token_length(code[at]);
    return at;
}

UINT WINAPI D3DXGetShaderSize(const DWORD *code) {
    return code ? (find_end((const uint32_t *)code, SIZE_MAX) + 1) * 4 : 0;
}

DWORD WINAPI D3DXGetShaderVersion(const DWORD *code) { return code ? *code : 0; }

HRESULT WINAPI D3DXFindShaderComment(const DWORD *code, DWORD tag, const void **data, UINT *size) {
    NAME_CALL("D3DXFindShaderComment");
    if (data) *data = NULL;
    if (size) *size = 0;
    if (!code) return INVALID_CALL("the shader is null");

    /* The upper halves of version tokens. All the bits of FRAGMENT are also set for a vertex or a pixel shader. */
    enum { EXPRESSION = 0x4658, TEXTURE_SHADER = 0x5458, FRAGMENT = 0x7ffe };
    DWORD kind = *code >> 16;
    if (kind != EXPRESSION && kind != TEXTURE_SHADER && (kind & FRAGMENT) != FRAGMENT)
        return INVALID_DATA("the data does not start with a shader's version token");

    for (const DWORD *token = code + 1; *token != D3DSIO_END; token += token_length(*token)) {
        bool is_comment = !is_operand(*token) && (*token & D3DSI_OPCODE_MASK) == D3DSIO_COMMENT;
        if (!is_comment || token_length(*token) == 1 || token[1] != tag) continue;

        if (data) *data = token + 2;
        if (size) *size = (token_length(*token) - 2) * 4;
        return D3D_OK;
    }
    return S_FALSE;
}

bool d3dx_tokens_end_within(const uint32_t *code, size_t count) {
    size_t end = find_end(code, count);
    if (end >= count) return false;

    /* From shader model 2 on, a device steps by the length that each instruction states, which must lead to the same
     * end token. */
    size_t at = (*code & 0xffff) < SM1_2_0 ? end : 1;
    while (at < end && code[at] != D3DSIO_END)
        at += (code[at] & D3DSI_OPCODE_MASK) == D3DSIO_COMMENT ? token_length(code[at] & INT32_MAX)
                                                               : 1 + (code[at] >> D3DSI_INSTLENGTH_SHIFT & 15);
    return at == end;
}

static HRESULT read_shader(const DWORD *code, Sm1Shader *shader) {
    Text error = {0};
    Status status = sm1_read((const uint32_t *)code, D3DXGetShaderSize(code) / 4, shader, &error);
    HRESULT result = status_is_ok(status) ? D3D_OK : INVALID_DATA("%s", text_string(&error));
    text_free(&error);
    return result;
}

typedef struct {
    D3DXSEMANTIC *items;
    UINT count;
} SemanticList;

static void add_semantic(SemanticList *list, UINT usage, UINT index) {
    if (list->items && list->count < MAXD3DDECLLENGTH) list->items[list->count] = (D3DXSEMANTIC){usage, index};
    list->count = MIN(list->count + 1, MAXD3DDECLLENGTH);
}

static void list_declared(const Sm1Shader *shader, bool outputs, SemanticList *list) {
    /* Before ps_3_0, a pixel shader's `dcl` has no usage, and the kind of register implies one. */
    bool by_register = shader->profile.pixel && shader->profile.version < SM1_3_0;
    for (const Sm1Instruction *i = shader->code.items; i && i < shader->code.items + shader->code.count; i++) {
        Sm1Register reg = i->destination.reg;
        bool is_wanted = outputs ? reg.type == D3DSPR_OUTPUT : reg.type == D3DSPR_INPUT || reg.type == D3DSPR_TEXTURE;
        if (i->opcode != D3DSIO_DCL || !is_wanted) continue;

        if (by_register)
            add_semantic(list, reg.type == D3DSPR_INPUT ? D3DDECLUSAGE_COLOR : D3DDECLUSAGE_TEXCOORD, reg.index);
        else
            add_semantic(list, i->usage, i->usage_index);
    }
}

/* Lists the semantics that follow from the registers that a shader uses, for profiles that don't declare their inputs
 * or outputs. */
static void list_used(const Sm1Shader *shader, bool outputs, SemanticList *list) {
    uint32_t used[32] = {0}; /* For each type of register, one bit for each index. */
    for (const Sm1Instruction *i = shader->code.items; i && i < shader->code.items + shader->code.count; i++) {
        const Sm1Op *op = sm1_op(shader->profile, i->opcode);
        if (op->traits & SM1_HAS_DESTINATION) used[i->destination.reg.type % 32] |= 1u << i->destination.reg.index % 32;
        for (uint32_t s = 0; s < op->source_count; s++)
            used[i->sources[s].reg.type % 32] |= 1u << i->sources[s].reg.index % 32;
    }

    if (!outputs) {
        FOR_EACH_BIT (index, used[D3DSPR_TEXTURE]) add_semantic(list, D3DDECLUSAGE_TEXCOORD, index);
        FOR_EACH_BIT (index, used[D3DSPR_INPUT]) add_semantic(list, D3DDECLUSAGE_COLOR, index);
        return;
    }

    /* A ps_1_x shader has no output register: it leaves its colour in r0. */
    uint32_t colours = used[D3DSPR_ATTROUT] | used[D3DSPR_COLOROUT];
    if (shader->profile.pixel && shader->profile.version < SM1_2_0) colours |= 1;

    static const UINT raster_usages[] = {D3DDECLUSAGE_POSITION, D3DDECLUSAGE_FOG, D3DDECLUSAGE_PSIZE};
    FOR_EACH_BIT (index, used[D3DSPR_TEXCRDOUT]) add_semantic(list, D3DDECLUSAGE_TEXCOORD, index);
    FOR_EACH_BIT (index, colours) add_semantic(list, D3DDECLUSAGE_COLOR, index);
    FOR_EACH_BIT (index, used[D3DSPR_RASTOUT] & 7) add_semantic(list, raster_usages[index], 0);
    if (used[D3DSPR_DEPTHOUT]) add_semantic(list, D3DDECLUSAGE_DEPTH, 0);
}

static HRESULT get_semantics(const DWORD *code, bool outputs, D3DXSEMANTIC *semantics, UINT *count) {
    if (!code) return INVALID_CALL("the shader is null");
    if (!is_vertex_or_pixel_version(*code)) return INVALID_DATA("the data is not a vertex or pixel shader");

    Sm1Shader shader = {0};
    HRESULT result = code[1] == D3DSIO_END ? D3D_OK : read_shader(code, &shader);

    SemanticList list = {semantics, 0};
    Sm1Profile profile = shader.profile;
    bool declares =
        outputs ? !profile.pixel && profile.version >= SM1_3_0 : !profile.pixel || profile.version >= SM1_2_0;
    if (SUCCEEDED(result) && declares) list_declared(&shader, outputs, &list);
    if (SUCCEEDED(result) && !declares) list_used(&shader, outputs, &list);

    if (count) *count = list.count;
    sm1_free(&shader);
    return result;
}

HRESULT WINAPI D3DXGetShaderInputSemantics(const DWORD *code, D3DXSEMANTIC *semantics, UINT *count) {
    NAME_CALL("D3DXGetShaderInputSemantics");
    return get_semantics(code, false, semantics, count);
}

HRESULT WINAPI D3DXGetShaderOutputSemantics(const DWORD *code, D3DXSEMANTIC *semantics, UINT *count) {
    NAME_CALL("D3DXGetShaderOutputSemantics");
    return get_semantics(code, true, semantics, count);
}

const char *WINAPI D3DXGetVertexShaderProfile(IDirect3DDevice9 *device) {
    D3DCAPS9 caps;
    if (!device || FAILED(CALL(device, GetDeviceCaps, &caps))) return NULL;

    WORD version = caps.VertexShaderVersion;
    if (version >= SM1_3_0) return "vs_3_0";
    if (version < SM1_2_0) return version >= SM1_1_1 ? "vs_1_1" : NULL;

    const D3DVSHADERCAPS2_0 *extras = &caps.VS20Caps;
    bool has_2_a =
        extras->NumTemps >= 13 && extras->DynamicFlowControlDepth == 24 && extras->Caps & D3DVS20CAPS_PREDICATION;
    return has_2_a ? "vs_2_a" : "vs_2_0";
}

const char *WINAPI D3DXGetPixelShaderProfile(IDirect3DDevice9 *device) {
    static const char *const model_1[] = {NULL, "ps_1_1", "ps_1_2", "ps_1_3", "ps_1_4"};
    const DWORD caps_of_2_a = D3DPS20CAPS_ARBITRARYSWIZZLE | D3DPS20CAPS_GRADIENTINSTRUCTIONS |
                              D3DPS20CAPS_PREDICATION | D3DPS20CAPS_NODEPENDENTREADLIMIT |
                              D3DPS20CAPS_NOTEXINSTRUCTIONLIMIT;
    D3DCAPS9 caps;
    if (!device || FAILED(CALL(device, GetDeviceCaps, &caps))) return NULL;

    WORD version = caps.PixelShaderVersion;
    if (version >= SM1_3_0) return "ps_3_0";
    if (version < SM1_2_0) return model_1[CLAMP(version, SM1_1_0, SM1_1_4) - SM1_1_0];
    if (caps.PS20Caps.NumTemps >= 22 && (caps.PS20Caps.Caps & caps_of_2_a) == caps_of_2_a) return "ps_2_a";
    return caps.PS20Caps.NumTemps >= 32 && caps.PS20Caps.Caps & D3DPS20CAPS_NOTEXINSTRUCTIONLIMIT ? "ps_2_b" : "ps_2_0";
}
