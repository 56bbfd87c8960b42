/* The kinds of object and the states of Direct3D 10's and 11's effects. */
#include "bytecode/effect4/format.h"
#include <d3d11.h>

uint32_t fx4_object_kind(D3D_SHADER_VARIABLE_TYPE type) {
    /* clang-format off */
    static const uint8_t kinds[] = {
        [D3D_SVT_STRING] = 1, [D3D_SVT_BLEND] = 2, [D3D_SVT_DEPTHSTENCIL] = 3, [D3D_SVT_RASTERIZER] = 4,
        [D3D_SVT_PIXELSHADER] = 5, [D3D_SVT_VERTEXSHADER] = 6, [D3D_SVT_GEOMETRYSHADER] = 7,
        [D3D_SVT_TEXTURE] = 9, [D3D_SVT_TEXTURE1D] = 10, [D3D_SVT_TEXTURE1DARRAY] = 11, [D3D_SVT_TEXTURE2D] = 12,
        [D3D_SVT_TEXTURE2DARRAY] = 13, [D3D_SVT_TEXTURE2DMS] = 14, [D3D_SVT_TEXTURE2DMSARRAY] = 15,
        [D3D_SVT_TEXTURE3D] = 16, [D3D_SVT_TEXTURECUBE] = 17,
        [D3D_SVT_RENDERTARGETVIEW] = 19, [D3D_SVT_DEPTHSTENCILVIEW] = 20,
        [D3D_SVT_SAMPLER ... D3D_SVT_SAMPLERCUBE] = 21, [D3D_SVT_BUFFER] = 22, [D3D_SVT_TEXTURECUBEARRAY] = 23,
        [D3D_SVT_COMPUTESHADER] = 28, [D3D_SVT_HULLSHADER] = 29, [D3D_SVT_DOMAINSHADER] = 30,
        [D3D_SVT_RWTEXTURE1D] = 31, [D3D_SVT_RWTEXTURE1DARRAY] = 32, [D3D_SVT_RWTEXTURE2D] = 33,
        [D3D_SVT_RWTEXTURE2DARRAY] = 34, [D3D_SVT_RWTEXTURE3D] = 35, [D3D_SVT_RWBUFFER] = 36,
        [D3D_SVT_BYTEADDRESS_BUFFER] = 37, [D3D_SVT_RWBYTEADDRESS_BUFFER] = 38, [D3D_SVT_STRUCTURED_BUFFER] = 39,
        [D3D_SVT_RWSTRUCTURED_BUFFER] = 40, [D3D_SVT_APPEND_STRUCTURED_BUFFER] = 43,
        [D3D_SVT_CONSUME_STRUCTURED_BUFFER] = 44,
    };
    /* clang-format on */
    return type < COUNT_OF(kinds) ? kinds[type] : 0;
}

D3D_SHADER_VARIABLE_TYPE fx4_object_type(uint32_t kind) {
    if (kind == FX4_GEOMETRY_SHADER_WITH_OUTPUT) return D3D_SVT_GEOMETRYSHADER;
    for (uint32_t type = D3D_SVT_STRING; kind && type <= D3D_SVT_TEXTURECUBEARRAY; type++)
        if (fx4_object_kind(type) == kind) return type;
    return D3D_SVT_VOID;
}

uint32_t fx4_shader_words(uint32_t kind) {
    if (kind >= FX4_PIXEL_SHADER_5 && kind <= fx4_object_kind(D3D_SVT_DOMAINSHADER))
        return sizeof(Fx4Shader) / sizeof(uint32_t);
    if (kind == FX4_GEOMETRY_SHADER_WITH_OUTPUT) return 2;
    return kind >= fx4_object_kind(D3D_SVT_PIXELSHADER) && kind <= fx4_object_kind(D3D_SVT_GEOMETRYSHADER);
}

/* clang-format off */
#define NAMED(prefix, name) {#name, D3D11_##prefix##_##name}

static const FxWord fills[] = {NAMED(FILL, WIREFRAME), NAMED(FILL, SOLID), {0}};
static const FxWord culls[] = {NAMED(CULL, NONE), NAMED(CULL, FRONT), NAMED(CULL, BACK), {0}};
static const FxWord write_masks[] = {NAMED(DEPTH_WRITE_MASK, ZERO), NAMED(DEPTH_WRITE_MASK, ALL), {0}};

#define C(name) NAMED(COMPARISON, name)
static const FxWord comparisons[] = {
    C(NEVER), C(LESS), C(EQUAL), C(LESS_EQUAL), C(GREATER), C(NOT_EQUAL), C(GREATER_EQUAL), C(ALWAYS), {0}};

#define S(name) NAMED(STENCIL_OP, name)
static const FxWord stencil_ops[] = {
    S(KEEP), S(ZERO), S(REPLACE), S(INCR_SAT), S(DECR_SAT), S(INVERT), S(INCR), S(DECR), {0}};

#define B(name) NAMED(BLEND, name)
static const FxWord blends[] = {
    B(ZERO), B(ONE), B(SRC_COLOR), B(INV_SRC_COLOR), B(SRC_ALPHA), B(INV_SRC_ALPHA), B(DEST_ALPHA), B(INV_DEST_ALPHA),
    B(DEST_COLOR), B(INV_DEST_COLOR), B(SRC_ALPHA_SAT), B(BLEND_FACTOR), B(INV_BLEND_FACTOR), B(SRC1_COLOR),
    B(INV_SRC1_COLOR), B(SRC1_ALPHA), B(INV_SRC1_ALPHA), {0}};

#define O(name) NAMED(BLEND_OP, name)
static const FxWord blend_ops[] = {O(ADD), O(SUBTRACT), O(REV_SUBTRACT),
    {"MIN", D3D11_BLEND_OP_MIN}, {"MAX", D3D11_BLEND_OP_MAX}, {0}};

#define A(name) NAMED(TEXTURE_ADDRESS, name)
static const FxWord addresses[] = {A(WRAP), A(MIRROR), A(CLAMP), A(BORDER), A(MIRROR_ONCE), {0}};

#define F(name) NAMED(FILTER, name), NAMED(FILTER, COMPARISON_##name)
static const FxWord filters[] = {
    F(MIN_MAG_MIP_POINT), F(MIN_MAG_POINT_MIP_LINEAR), F(MIN_POINT_MAG_LINEAR_MIP_POINT), F(MIN_POINT_MAG_MIP_LINEAR),
    F(MIN_LINEAR_MAG_MIP_POINT), F(MIN_LINEAR_MAG_POINT_MIP_LINEAR), F(MIN_MAG_LINEAR_MIP_POINT), F(MIN_MAG_MIP_LINEAR),
    F(ANISOTROPIC), {"TEXT_1BIT", 0x80000000}, {0}};

#define STATE(block_type, text, state_type, ...) {.name = text, .block = block_type, .type = state_type, __VA_ARGS__}
#define PASS(name, type, ...) STATE(D3D_SVT_VOID, #name, D3D_SVT_##type, __VA_ARGS__)
#define NUMBER(block, Description, field, name, type, ...) \
    STATE(D3D_SVT_##block, #name, D3D_SVT_##type, .offset = offsetof(Description, field), __VA_ARGS__)
#define PASS_NUMBER(name, ...) NUMBER(VOID, Fx4PassNumbers, name, name, __VA_ARGS__)
#define RASTER(name, ...) NUMBER(RASTERIZER, D3D11_RASTERIZER_DESC, name, name, __VA_ARGS__)
#define DEPTH(name, ...) NUMBER(DEPTHSTENCIL, D3D11_DEPTH_STENCIL_DESC, name, name, __VA_ARGS__)
#define SAMPLER(name, ...) NUMBER(SAMPLER, D3D11_SAMPLER_DESC, name, name, __VA_ARGS__)
#define TARGET(name, type, ...) NUMBER(BLEND, D3D11_BLEND_DESC, RenderTarget[0].name, name, type, .indices = 8, __VA_ARGS__)
#define EQUATION(name, list) TARGET(name, UINT, .words = list, .is_single_in_4_0 = true)
#define STENCIL(face, field, name, list) \
    NUMBER(DEPTHSTENCIL, D3D11_DEPTH_STENCIL_DESC, face.field, face##name, UINT, .words = list)
#define FACE(face) \
    STENCIL(face, StencilFailOp, StencilFail, stencil_ops), STENCIL(face, StencilDepthFailOp, StencilDepthFail, stencil_ops), \
    STENCIL(face, StencilPassOp, StencilPass, stencil_ops), STENCIL(face, StencilFunc, StencilFunc, comparisons)

const Fx4State fx4_states[FX4_STATE_COUNT] = {
    PASS(RasterizerState, RASTERIZER), PASS(DepthStencilState, DEPTHSTENCIL), PASS(BlendState, BLEND),
    PASS(RenderTargetView, RENDERTARGETVIEW, .indices = 8), PASS(DepthStencilView, DEPTHSTENCILVIEW),
    {.name = ""}, /* No compiler takes this one, GenerateMips. */
    PASS(VertexShader, VERTEXSHADER), PASS(PixelShader, PIXELSHADER), PASS(GeometryShader, GEOMETRYSHADER),
    PASS_NUMBER(DS_StencilRef, UINT), PASS_NUMBER(AB_BlendFactor, FLOAT, .columns = 4), PASS_NUMBER(AB_SampleMask, UINT),

    RASTER(FillMode, UINT, .words = fills), RASTER(CullMode, UINT, .words = culls), RASTER(FrontCounterClockwise, BOOL),
    RASTER(DepthBias, UINT), RASTER(DepthBiasClamp, FLOAT), RASTER(SlopeScaledDepthBias, FLOAT),
    RASTER(DepthClipEnable, BOOL), RASTER(ScissorEnable, BOOL), RASTER(MultisampleEnable, BOOL),
    RASTER(AntialiasedLineEnable, BOOL),

    DEPTH(DepthEnable, BOOL), DEPTH(DepthWriteMask, UINT, .words = write_masks),
    DEPTH(DepthFunc, UINT, .words = comparisons), DEPTH(StencilEnable, BOOL), DEPTH(StencilReadMask, UINT8),
    DEPTH(StencilWriteMask, UINT8), FACE(FrontFace), FACE(BackFace),

    NUMBER(BLEND, D3D11_BLEND_DESC, AlphaToCoverageEnable, AlphaToCoverageEnable, BOOL),
    TARGET(BlendEnable, BOOL), EQUATION(SrcBlend, blends),
    EQUATION(DestBlend, blends), EQUATION(BlendOp, blend_ops), EQUATION(SrcBlendAlpha, blends),
    EQUATION(DestBlendAlpha, blends), EQUATION(BlendOpAlpha, blend_ops), TARGET(RenderTargetWriteMask, UINT8),

    SAMPLER(Filter, UINT, .words = filters), SAMPLER(AddressU, UINT, .words = addresses),
    SAMPLER(AddressV, UINT, .words = addresses), SAMPLER(AddressW, UINT, .words = addresses), SAMPLER(MipLODBias, FLOAT),
    SAMPLER(MaxAnisotropy, UINT), SAMPLER(ComparisonFunc, UINT, .words = comparisons),
    SAMPLER(BorderColor, FLOAT, .columns = 4), SAMPLER(MinLOD, FLOAT), SAMPLER(MaxLOD, FLOAT),
    STATE(D3D_SVT_SAMPLER, "Texture", D3D_SVT_TEXTURE),

    PASS(HullShader, HULLSHADER, .is_new_in_5_0 = true), PASS(DomainShader, DOMAINSHADER, .is_new_in_5_0 = true),
    PASS(ComputeShader, COMPUTESHADER, .is_new_in_5_0 = true),
};
/* clang-format on */
