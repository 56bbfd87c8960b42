/* What can be told from a shader's tokens, and from a device's capabilities. */
#include "d3dx9/shader/registers.h"
#include "bytecode/sm1/sm1.h"

/* How far it is to the next token that could be an instruction. The words of a comment or a literal may look like any.
 */
static size_t step(DWORD token) {
    DWORD opcode = token >> 31 ? D3DSIO_NOP : token & D3DSI_OPCODE_MASK;
    if (opcode == D3DSIO_COMMENT) return 1 + (token >> D3DSI_COMMENTSIZE_SHIFT);
    return opcode == D3DSIO_DEF || opcode == D3DSIO_DEFI ? 6 : opcode == D3DSIO_DEFB ? 3 : 1;
}

static size_t end_of(const uint32_t *code, size_t count) {
    size_t at = 1;
    while (at < count && code[at] != D3DSIO_END) at += step(code[at]);
    return at;
}

UINT WINAPI D3DXGetShaderSize(const DWORD *code) {
    return code ? (end_of((const uint32_t *)code, SIZE_MAX) + 1) * 4 : 0;
}

DWORD WINAPI D3DXGetShaderVersion(const DWORD *code) { return code ? *code : 0; }

HRESULT WINAPI D3DXFindShaderComment(const DWORD *code, DWORD tag, const void **data, UINT *size) {
    enum { EXPRESSION = 0x4658, TEXTURE_SHADER = 0x5458, FRAGMENT = 0x7ffe };
    if (data) *data = NULL;
    if (size) *size = 0;
    REQUIRE(code);
    DWORD kind = *code >> 16;
    if (kind != EXPRESSION && kind != TEXTURE_SHADER && (kind & FRAGMENT) != FRAGMENT)
        return INVALID_DATA("the tokens are no shader");
    for (const DWORD *token = code + 1; *token != D3DSIO_END; token += step(*token)) {
        if (*token >> 31 || (*token & D3DSI_OPCODE_MASK) != D3DSIO_COMMENT || step(*token) == 1 || token[1] != tag)
            continue;
        if (data) *data = token + 2;
        if (size) *size = (step(*token) - 2) * 4;
        return D3D_OK;
    }
    return S_FALSE;
}

bool d3dx_tokens_end_within(const uint32_t *code, size_t count) {
    size_t end = end_of(code, count);
    if (end >= count) return false;
    /* From model 2 on, a device goes by the length that each instruction states. */
    size_t at = (*code & 0xffff) < SM1_2_0 ? end : 1;
    while (at < end && code[at] != D3DSIO_END)
        at += (code[at] & D3DSI_OPCODE_MASK) == D3DSIO_COMMENT ? step(code[at] & INT32_MAX)
                                                               : 1 + (code[at] >> D3DSI_INSTLENGTH_SHIFT & 15);
    return at == end;
}

static HRESULT read_shader(const DWORD *code, Sm1Shader *shader) {
    Text error = {0};
    HRESULT result = status_is_ok(sm1_read((const uint32_t *)code, D3DXGetShaderSize(code) / 4, shader, &error))
                         ? D3D_OK
                         : INVALID_DATA("%s", text_string(&error));
    text_free(&error);
    return result;
}

typedef struct {
    D3DXSEMANTIC *items;
    UINT count;
} Semantics;

static void add_semantic(Semantics *list, UINT usage, UINT index) {
    if (list->items && list->count < MAXD3DDECLLENGTH) list->items[list->count] = (D3DXSEMANTIC){usage, index};
    list->count = MIN(list->count + 1, MAXD3DDECLLENGTH);
}

static void list_declared(const Sm1Shader *shader, bool outputs, Semantics *list) {
    bool by_register = shader->profile.pixel && shader->profile.version < SM1_3_0;
    for (const Sm1Instruction *i = shader->code.items; i && i < shader->code.items + shader->code.count; i++) {
        Sm1Register reg = i->destination.reg;
        if (i->opcode != D3DSIO_DCL ||
            !(outputs ? reg.type == D3DSPR_OUTPUT : reg.type == D3DSPR_INPUT || reg.type == D3DSPR_TEXTURE))
            continue;
        if (by_register)
            add_semantic(list, reg.type == D3DSPR_INPUT ? D3DDECLUSAGE_COLOR : D3DDECLUSAGE_TEXCOORD, reg.index);
        else
            add_semantic(list, i->usage, i->usage_index);
    }
}

/* Where nothing is declared, the registers that are named tell. */
static void list_named(const Sm1Shader *shader, bool outputs, Semantics *list) {
    uint32_t named[32] = {0};
    for (const Sm1Instruction *i = shader->code.items; i && i < shader->code.items + shader->code.count; i++) {
        const Sm1Op *op = sm1_op(shader->profile, i->opcode);
        if (op->traits & SM1_HAS_DESTINATION)
            named[i->destination.reg.type % 32] |= 1u << i->destination.reg.index % 32;
        for (uint32_t s = 0; s < op->source_count; s++)
            named[i->sources[s].reg.type % 32] |= 1u << i->sources[s].reg.index % 32;
    }
    bool old_pixel = shader->profile.pixel && shader->profile.version < SM1_2_0;
    FOR_EACH_BIT (index, outputs ? named[D3DSPR_TEXCRDOUT] : named[D3DSPR_TEXTURE])
        add_semantic(list, D3DDECLUSAGE_TEXCOORD, index);
    FOR_EACH_BIT (index, outputs ? named[D3DSPR_ATTROUT] | named[D3DSPR_COLOROUT] | old_pixel : named[D3DSPR_INPUT])
        add_semantic(list, D3DDECLUSAGE_COLOR, index);
    static const UINT raster[] = {D3DDECLUSAGE_POSITION, D3DDECLUSAGE_FOG, D3DDECLUSAGE_PSIZE};
    FOR_EACH_BIT (index, outputs ? named[D3DSPR_RASTOUT] & 7 : 0) add_semantic(list, raster[index], 0);
    if (outputs && named[D3DSPR_DEPTHOUT]) add_semantic(list, D3DDECLUSAGE_DEPTH, 0);
}

static HRESULT get_semantics(const DWORD *code, bool outputs, D3DXSEMANTIC *semantics, UINT *count) {
    REQUIRE(code);
    if (*code >> 16 < D3DVS_VERSION(0, 0) >> 16) return INVALID_DATA("the tokens are no shader");
    Semantics list = {semantics, 0};
    Sm1Shader shader = {0};
    HRESULT result = code[1] == D3DSIO_END ? D3D_OK : read_shader(code, &shader);
    Sm1Profile profile = shader.profile;
    bool declares =
        outputs ? !profile.pixel && profile.version >= SM1_3_0 : !profile.pixel || profile.version >= SM1_2_0;
    if (SUCCEEDED(result)) (declares ? list_declared : list_named)(&shader, outputs, &list);
    if (count) *count = list.count;
    sm1_free(&shader);
    return result;
}

HRESULT WINAPI D3DXGetShaderInputSemantics(const DWORD *code, D3DXSEMANTIC *semantics, UINT *count) {
    return get_semantics(code, false, semantics, count);
}
HRESULT WINAPI D3DXGetShaderOutputSemantics(const DWORD *code, D3DXSEMANTIC *semantics, UINT *count) {
    return get_semantics(code, true, semantics, count);
}

const char *WINAPI D3DXGetVertexShaderProfile(IDirect3DDevice9 *device) {
    D3DCAPS9 caps;
    if (!device || FAILED(CALL(device, GetDeviceCaps, &caps))) return NULL;
    const D3DVSHADERCAPS2_0 *extras = &caps.VS20Caps;
    bool extended =
        extras->NumTemps >= 13 && extras->DynamicFlowControlDepth == 24 && extras->Caps & D3DVS20CAPS_PREDICATION;
    WORD version = caps.VertexShaderVersion;
    return version >= SM1_3_0   ? "vs_3_0"
           : version >= SM1_2_0 ? extended ? "vs_2_a" : "vs_2_0"
           : version >= SM1_1_1 ? "vs_1_1"
                                : NULL;
}

const char *WINAPI D3DXGetPixelShaderProfile(IDirect3DDevice9 *device) {
    static const char *const oldest[] = {NULL, "ps_1_1", "ps_1_2", "ps_1_3", "ps_1_4"};
    const DWORD all_of_a = D3DPS20CAPS_ARBITRARYSWIZZLE | D3DPS20CAPS_GRADIENTINSTRUCTIONS | D3DPS20CAPS_PREDICATION |
                           D3DPS20CAPS_NODEPENDENTREADLIMIT | D3DPS20CAPS_NOTEXINSTRUCTIONLIMIT;
    D3DCAPS9 caps;
    if (!device || FAILED(CALL(device, GetDeviceCaps, &caps))) return NULL;
    WORD version = caps.PixelShaderVersion;
    if (version >= SM1_3_0) return "ps_3_0";
    if (version < SM1_2_0) return oldest[CLAMP(version, SM1_1_0, SM1_1_4) - SM1_1_0];
    if (caps.PS20Caps.NumTemps >= 22 && (caps.PS20Caps.Caps & all_of_a) == all_of_a) return "ps_2_a";
    return caps.PS20Caps.NumTemps >= 32 && caps.PS20Caps.Caps & D3DPS20CAPS_NOTEXINSTRUCTIONLIMIT ? "ps_2_b" : "ps_2_0";
}
