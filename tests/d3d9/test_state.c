/* State, state blocks, declarations and queries. */
#include "d3d9/objects.h"

static const D3DMATRIX doubling = {.m = {{2, 0, 0, 0}, {0, 2, 0, 0}, {0, 0, 2, 0}, {0, 0, 0, 1}}};
static const D3DMATRIX moving = {.m = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {3, 0, 0, 1}}};

/* Sets some pixel state, vertex state and other state, all from one number. */
static void set_marks(DWORD mark) {
    OK(device, SetRenderState, D3DRS_ALPHAREF, mark);
    OK(device, SetSamplerState, D3DVERTEXTEXTURESAMPLER3, D3DSAMP_BORDERCOLOR, mark);
    OK(device, SetPixelShaderConstantF, 223, (float[4]){(float)mark}, 1);
    OK(device, SetRenderState, D3DRS_AMBIENT, mark);
    OK(device, SetVertexShaderConstantI, 15, (int[4]){(int)mark}, 1);
    OK(device, SetLight, 1000, &(D3DLIGHT9){.Type = D3DLIGHT_POINT, .Range = (float)mark});
    OK(device, SetTransform, D3DTS_WORLDMATRIX(255), &(D3DMATRIX){._23 = (float)mark});
    OK(device, SetMaterial, &(D3DMATERIAL9){.Power = (float)mark});
    OK(device, SetNPatchMode, (float)mark / 8);
    OK(device, SetCurrentTexturePalette, mark);
}

static void check_marks(DWORD pixel, DWORD vertex, DWORD other) {
    DWORD border;
    float floats[4];
    int integers[4];
    D3DLIGHT9 light;
    D3DMATRIX matrix;
    D3DMATERIAL9 material;
    OK(device, GetSamplerState, D3DVERTEXTEXTURESAMPLER3, D3DSAMP_BORDERCOLOR, &border);
    OK(device, GetPixelShaderConstantF, 223, floats, 1);
    OK(device, GetVertexShaderConstantI, 15, integers, 1);
    OK(device, GetLight, 1000, &light);
    OK(device, GetTransform, D3DTS_WORLDMATRIX(255), &matrix);
    OK(device, GetMaterial, &material);
    const DWORD found[] = {render_state(D3DRS_ALPHAREF),
                           border,
                           (DWORD)floats[0],
                           render_state(D3DRS_AMBIENT),
                           (DWORD)integers[0],
                           (DWORD)light.Range,
                           (DWORD)matrix._23,
                           (DWORD)material.Power};
    const DWORD expected[] = {pixel, pixel, pixel, vertex, vertex, vertex, other, other};
    assert_memory_equal(found, expected, sizeof found);

    UINT palette;
    OK(device, GetCurrentTexturePalette, &palette);
    assert_int_equal(palette, other);
    assert_int_equal((DWORD)(IDirect3DDevice9_GetNPatchMode(device) * 8), vertex);
}

TEST(created_blocks_hold_their_kind_of_state) {
    for (D3DSTATEBLOCKTYPE type = D3DSBT_ALL; type <= D3DSBT_VERTEXSTATE; type++) {
        IDirect3DStateBlock9 *block;
        set_marks(1);
        OK(device, CreateStateBlock, type, &block);
        set_marks(2);
        OK(block, Apply);
        check_marks(type == D3DSBT_VERTEXSTATE ? 2 : 1, type == D3DSBT_PIXELSTATE ? 2 : 1, type == D3DSBT_ALL ? 1 : 2);
        RELEASE(block);
    }
}

TEST(recording_changes_the_block_and_not_the_device) {
    IDirect3DStateBlock9 *block;
    set_marks(1);
    REFUSED(device, EndStateBlock, &block);
    OK(device, BeginStateBlock);
    REFUSED(device, BeginStateBlock);
    set_marks(2);
    set_marks(3);
    OK(device, EndStateBlock, &block);
    check_marks(1, 1, 1);
    OK(device, SetRenderState, D3DRS_FOGCOLOR, 5);
    OK(block, Apply);
    check_marks(3, 3, 3);
    set_marks(4);
    OK(block, Capture);
    set_marks(5);
    OK(device, SetRenderState, D3DRS_FOGCOLOR, 6);
    OK(block, Apply);
    check_marks(4, 4, 4);
    assert_int_equal(render_state(D3DRS_FOGCOLOR), 6);
    RELEASE(block);
}

TEST(a_block_keeps_its_objects_alive_and_draws_see_them) {
    IDirect3DStateBlock9 *block;
    IDirect3DTexture9 *texture = fixture_create_texture(1, 1, &(D3DCOLOR){GREEN});
    OK(device, BeginStateBlock);
    OK(device, SetTexture, 0, BASE(texture));
    OK(device, EndStateBlock, &block);
    assert_int_equal(RELEASE(texture), 0);
    fixture_draw_quad(WHITE, 0);
    OK(block, Apply);
    RELEASE(block);
    fixture_draw_quad(WHITE, 0);
    assert_color(fixture_pixel(9, 9), GREEN, 0);
}

TEST(only_software_processing_has_more_constants) {
    const float value[8] = {0};
    OK(device, SetVertexShaderConstantF, 255, value, 1);
    REFUSED(device, SetVertexShaderConstantF, 255, value, 2);
    REFUSED(device, SetVertexShaderConstantF, UINT32_MAX, value, 2);
    REFUSED(device, SetPixelShaderConstantB, 16, &(BOOL){TRUE}, 1);
    REFUSED(device, SetSoftwareVertexProcessing, TRUE);
    IDirect3DDevice9 *mixed = fixture_create_device(D3DCREATE_MIXED_VERTEXPROCESSING, fixture_parameters());
    OK(mixed, SetVertexShaderConstantF, 8191, value, 1);
    OK(mixed, SetSoftwareVertexProcessing, TRUE);
    assert_true(CALL(mixed, GetSoftwareVertexProcessing));
    RELEASE(mixed);
}

TEST(multiplying_puts_the_new_matrix_first) {
    D3DMATRIX product;
    OK(device, SetTransform, D3DTS_VIEW, &doubling);
    OK(device, MultiplyTransform, D3DTS_VIEW, &moving);
    OK(device, GetTransform, D3DTS_VIEW, &product);
    assert_float_equal(product._41, 6, 0);
}

TEST(the_first_eight_enabled_lights_shine) {
    OK(device, SetRenderState, D3DRS_LIGHTING, TRUE);
    OK(device, SetMaterial, &(D3DMATERIAL9){.Ambient = {1, 1, 1, 1}});
    for (DWORD i = 0; i < 9; i++) {
        D3DLIGHT9 light = {.Type = D3DLIGHT_DIRECTIONAL, .Direction = {0, 0, 1}, .Ambient.b = (float)(i + 1) / 255};
        OK(device, LightEnable, 900 - 100 * i, TRUE);
        OK(device, SetLight, 900 - 100 * i, &light);
    }
    fixture_draw_quad(0, 0);
    assert_int_equal(fixture_pixel(9, 9), 36);
    OK(device, LightEnable, 700, FALSE);
    fixture_draw_quad(0, 0);
    assert_int_equal(fixture_pixel(9, 9), 33);
    BOOL enabled;
    REFUSED(device, GetLightEnable, 1, &enabled);
}

TEST(an_fvf_becomes_a_declaration_and_back) {
    static const D3DVERTEXELEMENT9 skinned[] = {{0, 0, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_POSITION, 0},
                                                {0, 12, D3DDECLTYPE_FLOAT2, 0, D3DDECLUSAGE_BLENDWEIGHT, 0},
                                                {0, 20, D3DDECLTYPE_UBYTE4, 0, D3DDECLUSAGE_BLENDINDICES, 0},
                                                {0, 24, D3DDECLTYPE_D3DCOLOR, 0, D3DDECLUSAGE_COLOR, 1},
                                                {0, 28, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_TEXCOORD, 0},
                                                D3DDECL_END()};
    IDirect3DVertexDeclaration9 *declaration;
    D3DVERTEXELEMENT9 elements[MAXD3DDECLLENGTH + 1];
    UINT count;
    OK(device, SetFVF, D3DFVF_XYZB3 | D3DFVF_LASTBETA_UBYTE4 | D3DFVF_SPECULAR | D3DFVF_TEX1 | D3DFVF_TEXCOORDSIZE3(0));
    OK(device, GetVertexDeclaration, &declaration);
    OK(declaration, GetDeclaration, elements, &count);
    assert_int_equal(count, COUNT_OF(skinned));
    assert_memory_equal(elements, skinned, sizeof skinned);
    RELEASE(declaration);

    DWORD fvf;
    elements[1] = (D3DVERTEXELEMENT9){0, 12, D3DDECLTYPE_FLOAT2, 0, D3DDECLUSAGE_TEXCOORD, 0};
    elements[2] = (D3DVERTEXELEMENT9)D3DDECL_END();
    OK(device, CreateVertexDeclaration, elements, &declaration);
    OK(device, SetVertexDeclaration, declaration);
    OK(device, GetFVF, &fvf);
    assert_int_equal(fvf, D3DFVF_XYZ | D3DFVF_TEX1);
    RELEASE(declaration);
    elements[1].Offset = 13;
    GIVES(E_FAIL, device, CreateVertexDeclaration, elements, &declaration);
}

TEST(occlusion_counts_between_the_last_begin_and_the_end) {
    IDirect3DQuery9 *query;
    DWORD pixels;
    GIVES(D3DERR_NOTAVAILABLE, device, CreateQuery, D3DQUERYTYPE_PIXELTIMINGS, NULL);
    OK(device, CreateQuery, D3DQUERYTYPE_OCCLUSION, &query);
    OK(query, Issue, D3DISSUE_BEGIN);
    fixture_draw_quad(RED, 0.5f);
    OK(query, Issue, D3DISSUE_BEGIN);
    GIVES(S_FALSE, query, GetData, &pixels, sizeof pixels, D3DGETDATA_FLUSH);
    fixture_draw_quad(RED, 0.75f);
    OK(device, SetViewport, &(D3DVIEWPORT9){0, 0, 10, 7, 0, 1});
    fixture_draw_quad(RED, 0.25f);
    OK(query, Issue, D3DISSUE_END);
    fixture_draw_quad(RED, 0);
    while (CALL(query, GetData, NULL, 0, 0) == S_FALSE) continue;
    OK(query, GetData, &pixels, sizeof pixels, 0);
    assert_int_equal(pixels, 70);
    OK(query, Issue, D3DISSUE_BEGIN);
    RELEASE(query);
}

TEST(events_and_timestamps_answer) {
    IDirect3DQuery9 *event, *stamp;
    UINT64 times[2];
    BOOL done = FALSE;
    OK(device, CreateQuery, D3DQUERYTYPE_EVENT, &event);
    OK(device, CreateQuery, D3DQUERYTYPE_TIMESTAMP, &stamp);
    for (int i = 0; i < 2; i++) {
        fixture_draw_quad(RED, 0);
        OK(stamp, Issue, D3DISSUE_END);
        while (CALL(stamp, GetData, NULL, 0, 0) == S_FALSE) continue;
        OK(stamp, GetData, &times[i], sizeof *times, 0);
    }
    assert_true(times[1] > times[0]);
    OK(event, Issue, D3DISSUE_END);
    while (CALL(event, GetData, NULL, 0, 0) == S_FALSE) continue;
    OK(event, GetData, &done, sizeof done, D3DGETDATA_FLUSH);
    assert_int_equal(done, TRUE);
    RELEASE(event);
    RELEASE(stamp);
}

TEST(palettes_are_given_back) {
    PALETTEENTRY set[256], read[256];
    for (int i = 0; i < 256; i++) set[i] = (PALETTEENTRY){(BYTE)i, 0, 0, 0xff};
    REFUSED(device, GetPaletteEntries, 7, read);
    OK(device, SetPaletteEntries, 7, set);
    OK(device, GetPaletteEntries, 7, read);
    assert_memory_equal(read, set, sizeof set);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(created_blocks_hold_their_kind_of_state),
        DEVICE_TEST(recording_changes_the_block_and_not_the_device),
        DEVICE_TEST(a_block_keeps_its_objects_alive_and_draws_see_them),
        DEVICE_TEST(only_software_processing_has_more_constants),
        DEVICE_TEST(multiplying_puts_the_new_matrix_first),
        DEVICE_TEST(the_first_eight_enabled_lights_shine),
        DEVICE_TEST(an_fvf_becomes_a_declaration_and_back),
        DEVICE_TEST(occlusion_counts_between_the_last_begin_and_the_end),
        DEVICE_TEST(events_and_timestamps_answer),
        DEVICE_TEST(palettes_are_given_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
