/* Calls what can be called on an effect, whatever it holds. The test of damaged binaries and the fuzzer share it. */
#pragma once
#include "base/com.h"
#include <d3d10_1.h>

enum { MOST_USED = 24 };

static inline void use_variable(ID3D10EffectVariable *variable, uint32_t depth) {
    float numbers[64] = {1, -3, 2, 7e9f};
    const char *string;
    void *object = NULL;
    CALL(variable, IsValid);
    CALL(variable, GetDesc, &(D3D10_EFFECT_VARIABLE_DESC){0});
    CALL(variable, SetRawValue, numbers, 4, 12);
    CALL(CALL(variable, AsScalar), SetFloatArray, numbers, 0, 4);
    CALL(CALL(variable, AsVector), SetFloatVectorArray, numbers, 1, 4);
    CALL(CALL(variable, AsMatrix), SetMatrixArray, numbers, 0, 4);
    CALL(CALL(variable, AsMatrix), GetMatrixTranspose, numbers);
    CALL(CALL(variable, AsString), GetString, &string);
    CALL(CALL(variable, AsShaderResource), SetResource, NULL);
    CALL(CALL(variable, AsBlend), GetBackingStore, 1, &(D3D10_BLEND_DESC){0});
    CALL(CALL(variable, AsShader), GetInputSignatureElementDesc, 1, 0, &(D3D10_SIGNATURE_PARAMETER_DESC){0});
    CALL(CALL(variable, AsSampler), GetSampler, 0, (void *)&object);
    com_release(object);
    if (!depth) return;

    use_variable(CALL(variable, GetElement, 1), depth - 1);
    use_variable(CALL(variable, GetMemberByIndex, 1), depth - 1);
    use_variable(CALL(variable, GetAnnotationByIndex, 0), 0);
}

static inline void use_passes(ID3D10Effect *effect) {
    for (UINT t = 0; t < MOST_USED; t++) {
        ID3D10EffectTechnique *technique = CALL(effect, GetTechniqueByIndex, t);
        D3D10_TECHNIQUE_DESC desc;
        if (FAILED(CALL(technique, GetDesc, &desc))) return;
        CALL(technique, IsValid);
        CALL(technique, ComputeStateBlockMask, &(D3D10_STATE_BLOCK_MASK){0});
        for (UINT p = 0; p < MIN(desc.Passes, MOST_USED); p++) {
            CALL(CALL(technique, GetPassByIndex, p), GetDesc, &(D3D10_PASS_DESC){0});
            CALL(CALL(technique, GetPassByIndex, p), Apply, 0);
        }
    }
}

static inline void use_effect(ID3D10Effect *effect, bool lists) {
    D3D10_EFFECT_DESC desc;
    ID3D10Blob *listing;
    CALL(effect, GetDesc, &desc);
    for (UINT i = 0; i < MIN(desc.GlobalVariables, MOST_USED); i++)
        use_variable(CALL(effect, GetVariableByIndex, i), 2);
    use_passes(effect);
    if (lists && SUCCEEDED(D3D10DisassembleEffect(effect, FALSE, &listing))) com_release(listing);

    CALL(effect, Optimize);
    use_variable((ID3D10EffectVariable *)CALL(effect, GetConstantBufferByIndex, 0), 2);
    use_passes(effect);
}
