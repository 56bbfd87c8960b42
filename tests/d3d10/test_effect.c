/* Direct3D 10's effects runtime. */
#include "fixture.h"
#include "use_effect.h"
#include <d3dcompiler.h>
#include <stdio.h>

#define INVALID_CALL ((HRESULT)0x8876086c)
#define OK(...) GIVES(S_OK, CALL(__VA_ARGS__))
#define VARIABLE(name, Kind) CALL(CALL(effect, GetVariableByName, name), As##Kind)
#define ASSERT_ITEMS(Type, found, ...) \
    assert_memory_equal(found, ((const Type[]){__VA_ARGS__}), sizeof((Type[]){__VA_ARGS__}))

#define COVER \
    "float4 cover(uint i : SV_VertexID) : SV_Position { return float4(i == 1 ? 3 : -1, i == 2 ? -3 : 1, 0, 1); }" \
    "VertexShader covering = CompileShader(vs_4_0, cover());"

static ID3D10Effect *effect;

static ID3D10Blob *compile(const char *source, const char *profile, UINT effect_flags) {
    ID3D10Blob *code, *messages;
    if (FAILED(D3DCompile(source, strlen(source), NULL, NULL, NULL, NULL, profile,
                          D3DCOMPILE_ENABLE_BACKWARDS_COMPATIBILITY, effect_flags | D3D10_EFFECT_COMPILE_ALLOW_SLOW_OPS,
                          &code, &messages)))
        fail_msg("%s", (char *)CALL(messages, GetBufferPointer));
    com_release(messages);
    return keep(code);
}

static HRESULT create(ID3D10Blob *code, ID3D10EffectPool *pool) {
    return D3D10CreateEffectFromMemory(BYTES(code), pool ? D3D10_EFFECT_COMPILE_CHILD_EFFECT : 0, (ID3D10Device *)gpu,
                                       pool, &effect);
}

static void load(const char *source) {
    GIVES(S_OK, create(compile(source, "fx_4_0", 0), NULL));
    keep(effect);
}

static ID3D10EffectPass *pass_at(UINT index) {
    return CALL(CALL(effect, GetTechniqueByIndex, 0), GetPassByIndex, index);
}

static ID3D10Texture2D *target;

static ID3D10RenderTargetView *bind_target(void) {
    ID3D10RenderTargetView *view;
    target = make_texture(DXGI_FORMAT_R32G32B32A32_FLOAT, D3D10_BIND_RENDER_TARGET, 0);
    MAKE(RenderTargetView, &view, (ID3D10Resource *)target, NULL);
    DO(OMSetRenderTargets, 1, &view, NULL);
    DO(RSSetViewports, 1, &(D3D10_VIEWPORT){0, 0, SIDE, SIDE, 0, 1});
    DO(IASetPrimitiveTopology, D3D10_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
    return view;
}

/* Draws with a pass, and returns the target's first pixel. */
static const float *draw(UINT pass) {
    static float pixel[4];
    ID3D10Texture2D *copy = make_texture(DXGI_FORMAT_R32G32B32A32_FLOAT, 0, 0);
    D3D10_MAPPED_TEXTURE2D mapped;
    OK(pass_at(pass), Apply, 0);
    DO(Draw, 3, 0);
    DO(CopyResource, (ID3D10Resource *)copy, (ID3D10Resource *)target);
    OK(copy, Map, 0, D3D10_MAP_READ, 0, &mapped);
    memcpy(pixel, mapped.pData, sizeof pixel);
    CALL(copy, Unmap, 0);
    return pixel;
}

static ID3D10ShaderResourceView *texture_of(float value) {
    ID3D10Texture2D *texture;
    ID3D10ShaderResourceView *view;
    D3D10_TEXTURE2D_DESC desc = {1, 1, 1, 1, DXGI_FORMAT_R32_FLOAT, {1, 0}, .BindFlags = D3D10_BIND_SHADER_RESOURCE};
    MAKE(Texture2D, &texture, &desc, (&(D3D10_SUBRESOURCE_DATA){&value, sizeof value, 0}));
    MAKE(ShaderResourceView, &view, (ID3D10Resource *)texture, NULL);
    return view;
}

static void variables_are_found_and_described(IGNORED void **state) {
    load("struct Light { float3 at : Position; float power[2]; };"
         "cbuffer Scene : register(b3) < int version = 7; > { float first; Light lights[3] : Lamps; }"
         "Texture2D skins[4] < string files[2] = {\"a.dds\", \"b.dds\"}; >;"
         "technique10 T < float2 size = {3, 4}; > { pass A {} pass B < bool last = true; > {} }");
    ID3D10EffectVariable *lights = CALL(effect, GetVariableBySemantic, "LAMPS");
    ID3D10EffectConstantBuffer *scene = CALL(effect, GetConstantBufferByName, "Scene");
    assert_ptr_equal(lights, CALL(effect, GetVariableByIndex, 1));
    assert_ptr_equal(lights, CALL(scene, GetMemberByName, "lights"));

    ID3D10EffectVariable *power = CALL(CALL(CALL(lights, GetElement, 2), GetMemberByName, "power"), GetElement, 1);
    D3D10_EFFECT_VARIABLE_DESC desc;
    D3D10_EFFECT_TYPE_DESC type;
    OK(power, GetDesc, &desc);
    assert_true(!strcmp(desc.Name, "power") && desc.BufferOffset == 16 + 2 * 48 + 32);
    assert_ptr_equal(CALL(power, GetParentConstantBuffer), scene);
    OK(CALL(lights, GetType), GetDesc, &type);
    assert_string_equal(type.TypeName, "Light");
    ASSERT_ITEMS(UINT, &type.Class, D3D_SVC_STRUCT, D3D_SVT_VOID, 3, 2, 0, 0, 60, 132, 48);
    assert_string_equal(CALL(CALL(lights, GetType), GetMemberSemantic, 0), "Position");
    OK(scene, GetDesc, &desc);
    assert_true(desc.Flags == D3D10_EFFECT_VARIABLE_EXPLICIT_BIND_POINT && desc.ExplicitBindPoint == 3);

    int number;
    float size[2];
    const char *file;
    ID3D10EffectTechnique *technique = CALL(effect, GetTechniqueByName, "T");
    ID3D10EffectScalarVariable *version = CALL(CALL(scene, GetAnnotationByName, "version"), AsScalar);
    GIVES(INVALID_CALL, CALL(version, SetInt, 8));
    OK(version, GetInt, &number);
    OK(CALL(CALL(technique, GetAnnotationByIndex, 0), AsVector), GetFloatVector, size);
    OK(CALL(CALL(VARIABLE("skins", ShaderResource), GetAnnotationByName, "files"), AsString), GetStringArray, &file, 1,
       1);
    assert_true(number == 7 && size[1] == 4 && !strcmp(file, "b.dds"));
    assert_true(CALL(CALL(CALL(technique, GetPassByName, "B"), GetAnnotationByName, "last"), IsValid));
    assert_false(CALL(CALL(CALL(technique, GetPassByName, "A"), GetAnnotationByName, "last"), IsValid));
}

static void a_failed_lookup_gives_a_null_object(IGNORED void **state) {
    load("float4 tint; Texture2D skin; technique10 { pass {} }");
    ID3D10EffectVariable *nothing = CALL(effect, GetVariableByName, "Tint");
    assert_ptr_equal(nothing, CALL(effect, GetVariableByName, NULL));
    assert_ptr_equal(nothing, CALL(VARIABLE("tint", Vector), GetElement, 0));
    assert_false(CALL(nothing, IsValid) || CALL(CALL(nothing, GetType), IsValid));
    GIVES(E_FAIL, CALL(VARIABLE("tint", Scalar), SetFloat, 1));
    GIVES(E_FAIL, CALL(CALL(CALL(effect, GetTechniqueByIndex, 1), GetPassByName, "A"), Apply, 0));
    GIVES(E_INVALIDARG, CALL(VARIABLE("tint", Vector), SetFloatVector, NULL));
    GIVES(E_INVALIDARG, CALL(VARIABLE("tint", Vector), SetRawValue, &(float){0}, 16, 4));
    GIVES(E_INVALIDARG,
          CALL(VARIABLE("skin", ShaderResource), SetResourceArray, &(ID3D10ShaderResourceView *){0}, 1, 1));
    use_variable(nothing, 1);

#define FILLED(object) {object, sizeof *(object)->lpVtbl / sizeof(void *)}
#define AS(Kind) FILLED(CALL(nothing, As##Kind))
    const struct {
        void *object;
        size_t methods;
    } all[] = {FILLED(effect),
               FILLED(nothing),
               FILLED(pass_at(0)),
               FILLED(CALL(nothing, GetType)),
               AS(Scalar),
               AS(Vector),
               AS(Matrix),
               AS(String),
               AS(Shader),
               AS(RenderTargetView),
               AS(DepthStencilView),
               AS(ShaderResource),
               AS(Blend),
               AS(DepthStencil),
               AS(Rasterizer),
               AS(ConstantBuffer),
               AS(Sampler),
               FILLED(CALL(effect, GetTechniqueByIndex, 0))};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        for (size_t method = 0; method < all[i].methods; method++) assert_non_null((*(void ***)all[i].object)[method]);
}

static void numbers_are_converted_and_laid_out(IGNORED void **state) {
    load("int whole = -2; bool flags[2]; float3 points[2]; float2x3 columns = {1, 2, 3, 4, 5, 6};"
         "row_major float2x3 rows; float4x4 square; float last[2];");
    float numbers[32], counting[32];
    int words[12];
    for (int i = 0; i < 32; i++) counting[i] = (float)i;

    OK(VARIABLE("whole", Scalar), GetFloat, numbers);
    OK(VARIABLE("whole", Scalar), SetFloat, -3.9f);
    OK(VARIABLE("whole", Scalar), GetInt, words);
    assert_true(numbers[0] == -2 && words[0] == -3);
    OK(VARIABLE("flags", Scalar), SetFloatArray, counting, 0, 2);
    OK(VARIABLE("flags", Scalar), GetRawValue, words, 0, 20);
    ASSERT_ITEMS(int, words, 0, 0, 0, 0, -1);
    OK(VARIABLE("points", Vector), SetFloatVectorArray, counting, 0, 2);
    OK(VARIABLE("points", Vector), GetIntVectorArray, words, 1, 1);
    ASSERT_ITEMS(int, words, 3, 4, 5);

    OK(VARIABLE("columns", Matrix), GetRawValue, numbers, 0, 40);
    ASSERT_ITEMS(float, numbers, 1, 4, 0, 0, 2, 5, 0, 0, 3, 6);
    OK(VARIABLE("columns", Matrix), SetMatrixTranspose, counting);
    OK(VARIABLE("columns", Matrix), GetRawValue, numbers, 0, 40);
    ASSERT_ITEMS(float, numbers, 0, 1, 0, 0, 4, 5, 0, 0, 8, 9);
    OK(VARIABLE("rows", Matrix), SetMatrix, counting);
    memset(numbers, 0, sizeof numbers);
    OK(VARIABLE("rows", Matrix), GetMatrixTranspose, numbers);
    ASSERT_ITEMS(float, numbers, 0, 4, 0, 0, 1, 5, 0, 0, 2, 6, 0, 0, 0);
    OK(VARIABLE("square", Matrix), SetMatrix, counting);
    OK(VARIABLE("square", Matrix), GetRawValue, numbers, 16, 16);
    ASSERT_ITEMS(float, numbers, 1, 5, 9, 13);

    /* What lies past the buffer's end is left out. */
    OK(VARIABLE("last", Scalar), SetFloatArray, counting + 1, 0, 20);
    OK(VARIABLE("points", Vector), SetFloatVectorArray, counting, UINT32_MAX, 2);
    memset(numbers, 0, sizeof numbers);
    OK(VARIABLE("last", Scalar), GetFloatArray, numbers, 0, 20);
    ASSERT_ITEMS(float, numbers, 1, 2, 0);
}

static void a_pass_binds_all_that_its_shaders_read(IGNORED void **state) {
    load(COVER "cbuffer Own : register(b2) { float red = 5; } tbuffer Table { float greens[3]; }"
               "Texture2D blues[2] : register(t4); Texture2D old_texture; SamplerState plain {};"
               "sampler2D old_sampler = sampler_state { Texture = <old_texture>; };"
               "float4 ps() : SV_Target {"
               "    return float4(red, greens[2], blues[1].Sample(plain, 0).r, tex2D(old_sampler, 0).r); }"
               "technique10 { pass { SetVertexShader(covering); SetPixelShader(CompileShader(ps_4_0, ps())); } }");
    bind_target();
    ASSERT_ITEMS(float, draw(0), 5, 0, 0, 0);
    OK(VARIABLE("red", Scalar), SetInt, 1);
    OK(CALL(CALL(VARIABLE("greens", Scalar), GetElement, 2), AsScalar), SetFloat, 2);
    OK(CALL(CALL(VARIABLE("blues", ShaderResource), GetElement, 1), AsShaderResource), SetResource, texture_of(3));
    OK(VARIABLE("old_texture", ShaderResource), SetResource, texture_of(4));
    ASSERT_ITEMS(float, draw(0), 1, 2, 3, 4);

    D3D10_STATE_BLOCK_MASK mask = {0};
    OK(pass_at(0), ComputeStateBlockMask, &mask);
    assert_true(mask.VS && mask.PS && !mask.GS && !mask.OMBlendState);
    assert_true(mask.PSConstantBuffers[0] == 1 << 2 && mask.PSSamplers[0] == 3 && mask.PSShaderResources[0] & 1 << 5);

    ID3D10EffectConstantBuffer *own = CALL(effect, GetConstantBufferByName, "Own");
    ID3D10Buffer *first, *other = make_buffer(D3D10_USAGE_DEFAULT, D3D10_BIND_CONSTANT_BUFFER, 0);
    DO(UpdateSubresource, (ID3D10Resource *)other, 0, NULL, (float[16]){9}, 0, 0);
    OK(own, GetConstantBuffer, &first);
    OK(own, SetConstantBuffer, other);
    OK(VARIABLE("red", Scalar), SetInt, 6);
    assert_true(draw(0)[0] == 9);
    OK(own, SetConstantBuffer, keep(first));

    /* Variables that were looked up before keep working without their names. */
    OK(effect, Optimize);
    assert_false(CALL(VARIABLE("red", Scalar), IsValid));
    assert_true(draw(0)[0] == 6);

    OK(CALL(CALL(own, GetMemberByIndex, 0), AsScalar), SetFloat, 7);
    OK(pass_at(0), Apply, 0);
    memory_fail_nth(1);
    OK(pass_at(0), Apply, 0);
    assert_int_equal(memory_fail_nth(0), 1);
}

static void states_follow_the_variables(IGNORED void **state) {
    load(COVER "uint choice; int offset; float4 factor; bool culls; RenderTargetView canvas;"
               "BlendState scaled { BlendEnable[0] = true; SrcBlend = BLEND_FACTOR; DestBlend = ZERO; };"
               "RasterizerState raster { CullMode = culls ? 2 : 1; DepthBias = -4; };"
               "float4 ps(uniform float k) : SV_Target { return k; }"
               "PixelShader all[2] = {CompileShader(ps_4_0, ps(1)), CompileShader(ps_4_0, ps(2))};"
               "technique10 {"
               "    pass { SetVertexShader(covering); SetPixelShader(all[choice]); SetRasterizerState(raster);"
               "           SetRenderTargets(canvas, NULL); }"
               "    pass { SetPixelShader(all[offset + 3]); SetBlendState(scaled, factor, 0xffffffff); } }");
    OK(VARIABLE("canvas", RenderTargetView), SetRenderTarget, bind_target());
    DO(OMSetRenderTargets, 0, NULL, NULL);
    assert_true(draw(0)[0] == 1);
    OK(VARIABLE("choice", Scalar), SetInt, 1);
    assert_true(draw(0)[0] == 2);

    D3D10_RASTERIZER_DESC raster;
    OK(VARIABLE("choice", Scalar), SetInt, 2); /* Past the end, it chooses the first. */
    OK(VARIABLE("culls", Scalar), SetBool, TRUE);
    assert_true(draw(0)[0] == 2);
    OK(VARIABLE("raster", Rasterizer), GetBackingStore, 0, &raster);
    assert_true(raster.CullMode == D3D10_CULL_FRONT && raster.DepthBias == -4 && raster.DepthClipEnable);
    OK(VARIABLE("culls", Scalar), SetBool, FALSE);
    assert_true(draw(0)[0] == 1);

    OK(VARIABLE("offset", Scalar), SetInt, -2);
    OK(VARIABLE("factor", Vector), SetFloatVector, (float[]){0.25f, 0.5f, 1, 1});
    ASSERT_ITEMS(float, draw(1), 0.5f, 1, 2);
}

static void expressions_compute_what_shaders_do(IGNORED void **state) {
    static const struct {
        const char *text;
        float expected[4];
    } rows[] = {
        {"f.wzyx * 2 - 1", {7, 0, -6, 2}},
        {"float4(floor(f.y), ceil(f.y), sqrt(f.w), f.x / f.z)", {-3, -2, 2, 3}},
        {"float4(i.x / i.y, i.x % i.y, (int)f.y, max(i.x, i.y))", {-3, -1, -2, 2}},
        {"float4(u.x >> 1, u.x ^ u.y, u.x / u.y, i.x >> 1)", {4, 11, 4, -4}},
        {"float4(f.x < f.y, i.x != i.y, u.x >= u.y ? 5 : 6, dot(f.xy, f.zw))", {0, 1, 5, -9.25f}},
        {"vectors[1]", {5, 6, 7, 8}},
        {"vectors[u.y - 1]", {5, 6, 7, 8}},
        {"table[u.y] + exp2(f.w)", {19, 19, 19, 19}},
    };
    char source[2000] = "float4 f = {1.5, -2.5, 0.5, 4}; int2 i = {-7, 2}; uint2 u = {9, 2};"
                        "float table[3] = {1, 2, 3}; float4 vectors[2] = {1, 2, 3, 4, 5, 6, 7, 8}; technique10 {";
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        snprintf(source + strlen(source), sizeof source - strlen(source), "pass { SetBlendState(NULL, %s, 0); }%s",
                 rows[i].text, i + 1 < COUNT_OF(rows) ? "" : "}");
    load(source);

    for (UINT i = 0; i < COUNT_OF(rows); i++) {
        D3D10_PASS_DESC desc;
        OK(pass_at(i), GetDesc, &desc);
        for (int c = 0; c < 4; c++)
            if (desc.BlendFactor[c] != rows[i].expected[c])
                fail_msg("component %d of %s is %g", c, rows[i].text, desc.BlendFactor[c]);
    }
}

static void stream_output_follows_its_declaration(IGNORED void **state) {
    load("struct V { float4 at : Place; float2 uv : Texcoord1; };"
         "V vs(uint i : SV_VertexID) { V v = {1, 2, 3, 4, 5, 6 + i}; return v; }"
         "VertexShader plain = CompileShader(vs_4_0, vs());"
         "technique10 { pass { SetVertexShader(plain);"
         "                     SetGeometryShader(ConstructGSWithSO(plain, \"Place.gb; $SKIP.x ;TEXCOORD1.y;\")); }"
         "              pass { SetGeometryShader(ConstructGSWithSO(plain, \"Place.xz\")); } }");
    assert_true(CALL(pass_at(0), IsValid));
    assert_false(CALL(pass_at(1), IsValid) || CALL(CALL(effect, GetTechniqueByIndex, 0), IsValid));

    ID3D10Buffer *stream = make_buffer(D3D10_USAGE_DEFAULT, D3D10_BIND_STREAM_OUTPUT, 0);
    ID3D10Buffer *copy = make_buffer(D3D10_USAGE_STAGING, 0, D3D10_CPU_ACCESS_READ);
    void *numbers;
    DO(SOSetTargets, 1, &stream, &(UINT){0});
    DO(IASetPrimitiveTopology, D3D10_PRIMITIVE_TOPOLOGY_POINTLIST);
    OK(pass_at(0), Apply, 0);
    DO(Draw, 2, 0);
    DO(CopyResource, (ID3D10Resource *)copy, (ID3D10Resource *)stream);
    OK(copy, Map, D3D10_MAP_READ, 0, &numbers);
    ASSERT_ITEMS(float, numbers, 2, 3, 0, 6, 2, 3, 0, 7);
    CALL(copy, Unmap);

    D3D10_PASS_SHADER_DESC shader;
    D3D10_EFFECT_SHADER_DESC desc;
    D3D10_SIGNATURE_PARAMETER_DESC element;
    OK(pass_at(0), GetGeometryShaderDesc, &shader);
    OK(shader.pShaderVariable, GetShaderDesc, shader.ShaderIndex, &desc);
    assert_true(desc.IsInline && desc.pInputSignature && desc.NumOutputSignatureEntries == 2 && *desc.SODecl == 'P');
    OK(VARIABLE("plain", Shader), GetOutputSignatureElementDesc, 0, 1, &element);
    assert_true(!strcmp(element.SemanticName, "Texcoord") && element.SemanticIndex == 1 && element.Mask == 3);
}

static void children_share_their_pool(IGNORED void **state) {
#define CHILD(shared) \
    COVER shared "float own = 2; float4 ps() : SV_Target { return float4(time, own, skin.Load(0).r, 0); }" \
                 "technique10 { pass { SetVertexShader(covering); SetPixelShader(CompileShader(ps_4_0, ps())); } }"
    static const char shared[] = "shared cbuffer Frame { float time; } shared Texture2D skin;";
    static const char *const misfits[] = {CHILD("shared cbuffer Frame { int time; } shared Texture2D skin;"),
                                          CHILD("shared cbuffer Other { float time; } shared Texture2D skin;"),
                                          CHILD("shared cbuffer Frame { float time; } shared Texture2D skin, hair;")};
    ID3D10EffectPool *pool;
    ID3D10Blob *code = compile(shared, "fx_4_0", 0);
    GIVES(S_OK, D3D10CreateEffectPoolFromMemory(BYTES(code), 0, (ID3D10Device *)gpu, &pool));
    for (size_t i = 0; i < COUNT_OF(misfits); i++)
        GIVES(E_FAIL, create(compile(misfits[i], "fx_4_0", D3D10_EFFECT_COMPILE_CHILD_EFFECT), pool));

    code = compile(CHILD("shared cbuffer Frame { float time; } shared Texture2D skin;"), "fx_4_0",
                   D3D10_EFFECT_COMPILE_CHILD_EFFECT);
    GIVES(E_FAIL, create(code, NULL));
    GIVES(S_OK, create(code, pool));
    OK(VARIABLE("time", Scalar), SetFloat, 1);
    OK(VARIABLE("skin", ShaderResource), SetResource, texture_of(3));
    com_release(effect);
    GIVES(S_OK, create(code, pool));
    keep(effect);
    assert_ptr_equal(CALL(effect, GetVariableByIndex, 2), CALL(CALL(pool, AsEffect), GetVariableByName, "time"));
    assert_int_equal(CALL(pool, Release), 1);
    bind_target();
    ASSERT_ITEMS(float, draw(0), 1, 2, 3);
}

static void only_fx_4_1_has_an_equation_for_each_target(IGNORED void **state) {
    static char source[] =
        "BlendState two { BlendEnable[0] = true; BlendEnable[1] = true; SrcBlend[0] = DEST_COLOR; };";
    ID3D10Blob *code;
    GIVES(E_FAIL, D3D10CompileEffectFromMemory(source, strlen(source), NULL, NULL, NULL, 0, 0, &code, NULL));
    GIVES(S_OK, create(compile(source, "fx_4_1", 0), NULL));
    keep(effect);

    ID3D10BlendState *blend;
    D3D10_BLEND_DESC1 desc;
    OK(VARIABLE("two", Blend), GetBlendState, 0, &blend);
    ID3D10BlendState1 *newer = query(keep(blend), &IID_ID3D10BlendState1);
    CALL(newer, GetDesc1, &desc);
    assert_true(desc.RenderTarget[0].SrcBlend == D3D10_BLEND_DEST_COLOR &&
                desc.RenderTarget[1].SrcBlend == D3D10_BLEND_ONE);
}

static void the_oldest_compiler_keeps_empty_buffers(IGNORED void **state) {
    static char source[] = "cbuffer Empty {} cbuffer Full { float x; }";
    ID3D10Blob *code;
    D3D10_EFFECT_VARIABLE_DESC desc;
    GIVES(S_OK, D3D10CompileEffectFromMemory(source, strlen(source), NULL, NULL, NULL, 0, 0, &code, NULL));
    GIVES(S_OK, create(keep(code), NULL));
    keep(effect);
    OK(CALL(effect, GetConstantBufferByIndex, 2), GetDesc, &desc);
    assert_string_equal(desc.Name, "Full");
}

static const char everything[] =
    "struct S { float2x3 m; int n[2]; }; cbuffer C < string s = \"x\"; > { S s[2] = (S[2])1; uint k; }"
    "Texture2D t[2]; SamplerState a { Texture = t[k]; MaxLOD = k * 0.5; }; BlendState b[2] { {}, { BlendOp = MIN; } };"
    "float4 ps() : SV_Target { return t[1].Sample(a, k); }"
    "technique10 T { pass P { SetBlendState(b[k + 1], s[1].n[0], k); SetVertexShader(NULL);"
    "                         SetPixelShader(CompileShader(ps_4_0, ps())); } }";

static void the_listing_shows_variables_states_and_shaders(IGNORED void **state) {
    static const char *const lines[] = {"// Offset:  148, size:    4\n", "        BlendOp[0] = uint(MIN /* 4 */);\n",
                                        "    ps_4_0\n", "BlendState = b[eval(iadd ", "        VertexShader = NULL;\n"};
    ID3D10Blob *listing;
    load(everything);
    GIVES(S_OK, D3D10DisassembleEffect(effect, FALSE, &listing));
    keep(listing);
    const char *text = CALL(listing, GetBufferPointer);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (!strstr(text, lines[i])) fail_msg("\"%s\" is not in:\n%s", lines[i], text);

    GIVES(S_OK, D3DDisassemble10Effect(effect, 0, &listing));
    keep(listing);
    assert_string_equal(text, CALL(listing, GetBufferPointer));
    GIVES(S_OK, CALL(effect, Optimize));
    assert_true(FAILED(D3DDisassemble10Effect(effect, 0, &listing)));
}

static void damage_and_want_of_memory_are_survived(IGNORED void **state) {
    ID3D10Blob *code = compile(everything, "fx_4_0", 0);
    for (size_t nth = 1, left = 0; !left; nth++) {
        memory_fail_nth(nth);
        HRESULT result = create(code, NULL);
        left = memory_fail_nth(0);
        assert_true(result == S_OK ? effect != NULL : result == E_OUTOFMEMORY && !effect && !left);
        com_release(effect);
    }

    uint32_t *words = CALL(code, GetBufferPointer), refused = 0;
    for (size_t i = 0; i < CALL(code, GetBufferSize) / sizeof *words; i++) {
        const uint32_t good = words[i], bad[] = {good + 1, 0xfffffffc};
        for (size_t j = 0; j < COUNT_OF(bad); j++) {
            words[i] = bad[j];
            refused += FAILED(create(code, NULL));
            if (effect) use_effect(effect, false);
            com_release(effect);
        }
        words[i] = good;
    }
    assert_true(refused > 200);
    GIVES(E_FAIL, create(compile("float x;", "fx_5_0", 0), NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(variables_are_found_and_described),
                                       TEST(a_failed_lookup_gives_a_null_object),
                                       TEST(numbers_are_converted_and_laid_out),
                                       TEST(a_pass_binds_all_that_its_shaders_read),
                                       TEST(states_follow_the_variables),
                                       TEST(expressions_compute_what_shaders_do),
                                       TEST(stream_output_follows_its_declaration),
                                       TEST(children_share_their_pool),
                                       TEST(only_fx_4_1_has_an_equation_for_each_target),
                                       TEST(the_oldest_compiler_keeps_empty_buffers),
                                       TEST(the_listing_shows_variables_states_and_shaders),
                                       TEST(damage_and_want_of_memory_are_survived)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
