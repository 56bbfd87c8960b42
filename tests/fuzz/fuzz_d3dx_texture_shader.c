/* The reader of tx_1_0 tokens. A shader that loads is listed, and fills a texture. */
#include "quiet_device.h"

static void run(ID3DXTextureShader *shader) {
    D3DXHANDLE constant;
    for (UINT i = 0; i < 16 && (constant = CALL(shader, GetConstant, NULL, i)); i++)
        CALL(shader, SetIntArray, constant, (INT[]){1, -3, 2, 70000}, 4);

    IDirect3DTexture9 *texture = fixture_create_texture(2, 2, (D3DCOLOR[4]){0});
    D3DXFillTextureTX(texture, shader);
    RELEASE(texture);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    /* D3DX is told no size, so the longest comment must still end at an end token. */
    enum { MOST_WORDS = 2048, LONGEST_COMMENT = 0x8000 };
    static DWORD code[MOST_WORDS + LONGEST_COMMENT + 8];
    if (size > MOST_WORDS * sizeof *code) return -1;
    for (size_t i = 0; i < COUNT_OF(code); i++) code[i] = D3DSIO_END;
    memcpy(code, bytes, size);
    open_quiet_device();

    ID3DXTextureShader *shader;
    if (SUCCEEDED(D3DXCreateTextureShader(code, &shader))) {
        run(shader);
        RELEASE(shader);
    }
    ID3DXBuffer *listing;
    if (SUCCEEDED(D3DXDisassembleShader(code, size % 2, NULL, &listing))) RELEASE(listing);
    return 0;
}
