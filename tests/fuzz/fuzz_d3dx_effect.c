/* The fx_2_0 reader. Every pass of an effect that loads is applied. */
#include "quiet_device.h"

static void run(ID3DXEffect *effect) {
    D3DXHANDLE technique;
    for (UINT t = 0, passes; t < 8 && (technique = CALL(effect, GetTechnique, t)); t++) {
        OK(effect, SetTechnique, technique);
        CALL(effect, ValidateTechnique, technique);
        OK(effect, Begin, &passes, t % 2 ? D3DXFX_DONOTSAVESTATE : 0);
        for (UINT p = 0; p < MIN(passes, 8); p++) {
            CALL(effect, BeginPass, p);
            D3DXHANDLE parameter;
            for (UINT i = 0; i < 64 && (parameter = CALL(effect, GetParameter, NULL, i)); i++) {
                CALL(effect, SetIntArray, parameter, (INT[]){1, -3, 2, 70000}, 4);
                CALL(effect, GetMatrixTranspose, parameter, &(D3DXMATRIX){0});
                CALL(effect, IsParameterUsed, parameter, technique);
            }
            CALL(effect, CommitChanges);
            CALL(effect, EndPass);
        }
        OK(effect, End);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size < 4 || memcmp(bytes, "\x01\x09\xff\xfe", 4) != 0) return -1;
    open_quiet_device();
    ID3DXEffectPool *pool;
    ID3DXEffect *effect, *clone;
    if (FAILED(D3DXCreateEffectPool(&pool))) return 0;
    if (SUCCEEDED(D3DXCreateEffect(device, bytes, size, NULL, NULL, 0, pool, &effect, NULL))) {
        run(effect);
        ID3DXBuffer *listing;
        if (SUCCEEDED(D3DXDisassembleEffect(effect, size % 2, &listing))) RELEASE(listing);
        if (SUCCEEDED(CALL(effect, CloneEffect, device, &clone))) RELEASE(clone);
        RELEASE(effect);
    }
    RELEASE(pool);
    return 0;
}
