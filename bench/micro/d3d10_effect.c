/* What the commonest calls of a Direct3D 10 effect cost the program's thread. */
#include "base/com.h"
#include "time_calls.h"
#include <d3d10.h>

static char source[] =
    "cbuffer Frame { float4x4 camera; float3 light; } cbuffer Object { float4x4 world; float4 tint; float gloss; }"
    "float4x4 bones[64]; Texture2D skin, bumps; SamplerState smooth { Filter = MIN_MAG_MIP_LINEAR; };"
    "BlendState opaque {}; DepthStencilState tested {}; RasterizerState solid {};"
    "float4 vs(float4 at : Position) : SV_Position { return mul(mul(at, world), camera); }"
    "float4 ps(float4 at : SV_Position) : SV_Target {"
    "    return tint * skin.Sample(smooth, at.xy) + gloss * dot(light, bumps.Sample(smooth, at.xy).xyz); }"
    "technique10 Lit { pass { SetVertexShader(CompileShader(vs_4_0, vs())); SetGeometryShader(NULL);"
    "    SetPixelShader(CompileShader(ps_4_0, ps())); SetBlendState(opaque, float4(0, 0, 0, 0), 0xffffffff);"
    "    SetDepthStencilState(tested, 0); SetRasterizerState(solid); } }";

static void time_effect(ID3D10Effect *effect) {
    static float numbers[64 * 16];
    ID3D10EffectScalarVariable *gloss = CALL(CALL(effect, GetVariableByName, "gloss"), AsScalar);
    ID3D10EffectVectorVariable *tint = CALL(CALL(effect, GetVariableByName, "tint"), AsVector);
    ID3D10EffectMatrixVariable *world = CALL(CALL(effect, GetVariableByName, "world"), AsMatrix);
    ID3D10EffectMatrixVariable *bones = CALL(CALL(effect, GetVariableByName, "bones"), AsMatrix);
    ID3D10EffectPass *pass = CALL(CALL(effect, GetTechniqueByIndex, 0), GetPassByIndex, 0);

    TIME("GetVariableByName", CALLS, CALL(effect, GetVariableByName, "camera"));
    TIME("SetFloat", CALLS, CALL(gloss, SetFloat, (float)i));
    TIME("SetFloatVector", CALLS, CALL(tint, SetFloatVector, numbers));
    TIME("SetMatrix", CALLS, CALL(world, SetMatrix, numbers));
    TIME("SetMatrixArray, 64", 10000, CALL(bones, SetMatrixArray, numbers, 0, 64));
    TIME("Apply, unchanged", 100000, CALL(pass, Apply, 0));
    TIME("SetMatrix and Apply", 100000, (CALL(world, SetMatrix, numbers), CALL(pass, Apply, 0)));
}

int main(void) {
    ID3D10Device *device;
    ID3D10Blob *code;
    ID3D10Effect *effect;
    if (FAILED(D3D10CreateDevice(NULL, D3D10_DRIVER_TYPE_HARDWARE, NULL, 0, D3D10_SDK_VERSION, &device)) ||
        FAILED(D3D10CompileEffectFromMemory(source, sizeof source - 1, NULL, NULL, NULL, 0, 0, &code, NULL)) ||
        FAILED(D3D10CreateEffectFromMemory(CALL(code, GetBufferPointer), CALL(code, GetBufferSize), 0, device, NULL,
                                           &effect)))
        return 1;
    time_effect(effect);
    com_release(effect);
    com_release(code);
    com_release(device);
    return 0;
}
