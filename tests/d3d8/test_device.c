/* Direct3D 8: what its layer adds to the Direct3D 9 device, and what it refuses. */
#include "rig.h"
#include "base/memory.h"

#define STATE(name, value) OK(device8, SetRenderState, D3DRS_##name, value)
#define ASSERT_FULL(object) assert_full((const void *const *)(object)->lpVtbl, sizeof *(object)->lpVtbl)

static const DWORD position_only[] = {D3DVSD_STREAM(0), D3DVSD_REG(0, D3DVSDT_FLOAT3), D3DVSD_END()};
static const float triangle[3][3] = {{-1, 1, 0}, {3, 1, 0}, {-1, -3, 0}};

static void assert_full(const void *const *slots, size_t size) {
    for (size_t i = 0; i < size / sizeof *slots; i++) assert_non_null(slots[i]);
}

static DWORD render_state(D3DRENDERSTATETYPE type) {
    DWORD value;
    OK(device8, GetRenderState, type, &value);
    return value;
}

/* Creates a vertex shader if there is a declaration, and else a pixel shader. */
static HRESULT create_shader(const DWORD *declaration, const char *source, DWORD *handle) {
    ID3DXBuffer *code;
    assert_int_equal(D3DXAssembleShader(source, (UINT)strlen(source), 0, NULL, &code, NULL), D3D_OK);
    const DWORD *tokens = CALL(code, GetBufferPointer);
    HRESULT status = declaration ? CALL(device8, CreateVertexShader, declaration, tokens, handle, 0)
                                 : CALL(device8, CreatePixelShader, tokens, handle);
    RELEASE(code);
    return status;
}

static DWORD make_shader(const DWORD *declaration, const char *source) {
    DWORD handle;
    assert_int_equal(create_shader(declaration, source, &handle), D3D_OK);
    return handle;
}

static void use_stream(UINT index, const void *bytes, UINT size, UINT stride) {
    IDirect3DVertexBuffer8 *buffer;
    BYTE *mapped;
    OK(device8, CreateVertexBuffer, size, 0, 0, D3DPOOL_MANAGED, &buffer);
    OK(buffer, Lock, 0, 0, &mapped, 0);
    memcpy(mapped, bytes, size);
    OK(buffer, Unlock);
    OK(device8, SetStreamSource, index, buffer, stride);
    RELEASE(buffer);
}

TEST(every_interface_has_all_its_methods_and_keeps_its_identity) {
    IDirect3D8 *direct3d;
    IDirect3DSwapChain8 *chain;
    IDirect3DTexture8 *texture;
    IDirect3DCubeTexture8 *cube;
    IDirect3DVolumeTexture8 *solid;
    IDirect3DSurface8 *surface;
    IDirect3DVolume8 *volume;
    IDirect3DVertexBuffer8 *vertices;
    IDirect3DIndexBuffer8 *indices;
    D3DPRESENT_PARAMETERS parameters = rig_parameters();
    OK(device8, GetDirect3D, &direct3d);
    OK(device8, CreateAdditionalSwapChain, &parameters, &chain);
    OK(device8, CreateTexture, 8, 8, 0, 0, D3DFMT_DXT1, D3DPOOL_MANAGED, &texture);
    OK(device8, CreateCubeTexture, 4, 0, 0, D3DFMT_P8, D3DPOOL_MANAGED, &cube);
    OK(device8, CreateVolumeTexture, 4, 4, 4, 0, 0, D3DFMT_R5G6B5, D3DPOOL_MANAGED, &solid);
    OK(device8, CreateVertexBuffer, 4, 0, 0, D3DPOOL_DEFAULT, &vertices);
    OK(device8, CreateIndexBuffer, 4, 0, D3DFMT_INDEX16, D3DPOOL_DEFAULT, &indices);
    OK(texture, GetSurfaceLevel, 0, &surface);
    OK(solid, GetVolumeLevel, 1, &volume);

    D3DSURFACE_DESC desc;
    D3DVOLUME_DESC volume_desc;
    OK(texture, GetLevelDesc, 0, &desc);
    OK(volume, GetDesc, &volume_desc);
    assert_true(desc.Size == 32 && desc.Height == 8 && volume_desc.Size == 16 && volume_desc.Depth == 2);

    IUnknown *found;
    OK(surface, GetContainer, &IID_IDirect3DBaseTexture8, (void **)&found);
    assert_ptr_equal(found, texture);
    assert_int_equal(RELEASE(found), 2);
    GIVES(E_NOINTERFACE, surface, QueryInterface, &IID_IDirect3DResource8, (void **)&found);
    IDirect3DSurface8 *back;
    OK(chain, GetBackBuffer, 0, D3DBACKBUFFER_TYPE_MONO, &back);
    OK(back, GetContainer, &IID_IDirect3DDevice8, (void **)&found);
    RELEASE(found), RELEASE(back);
    OK(indices, GetDevice, (IDirect3DDevice8 **)&found);
    assert_ptr_equal(found, device8);
    RELEASE(found);
    OK(device8, SetTexture, 1, (IDirect3DBaseTexture8 *)cube);
    OK(device8, GetTexture, 1, (IDirect3DBaseTexture8 **)&found);
    assert_ptr_equal(found, cube);
    RELEASE(found);

#define FINISH(object) (ASSERT_FULL(object), RELEASE(object))
    ASSERT_FULL(device8);
    FINISH(direct3d), FINISH(chain), FINISH(texture), FINISH(cube), FINISH(solid);
    FINISH(surface), FINISH(volume), FINISH(vertices), FINISH(indices);
}

TEST(the_adapter_offers_only_what_direct3d_8_has) {
    IDirect3D8 *direct3d;
    D3DCAPS8 caps;
    D3DDISPLAYMODE first, last;
    OK(device8, GetDirect3D, &direct3d);
    OK(direct3d, GetDeviceCaps, 0, D3DDEVTYPE_HAL, &caps);
    assert_true(caps.VertexShaderVersion == D3DVS_VERSION(1, 1) && caps.PixelShaderVersion == D3DPS_VERSION(1, 4));
    assert_true(caps.RasterCaps & D3DPRASTERCAPS_ZBIAS && caps.Caps2 & D3DCAPS2_CANRENDERWINDOWED);

    UINT count = CALL(direct3d, GetAdapterModeCount, 0);
    OK(direct3d, EnumAdapterModes, 0, 0, &first);
    OK(direct3d, EnumAdapterModes, 0, count - 1, &last);
    assert_true(first.Format == D3DFMT_R5G6B5 && last.Format == D3DFMT_X8R8G8B8);
    REFUSED(direct3d, EnumAdapterModes, 0, count, &last);

    const D3DFORMAT r32f = 114;
    IDirect3DTexture8 *texture;
    GIVES(D3DERR_NOTAVAILABLE, direct3d, CheckDeviceFormat, 0, D3DDEVTYPE_HAL, last.Format, 0, D3DRTYPE_TEXTURE, r32f);
    GIVES(D3DERR_NOTAVAILABLE, direct3d, CheckDeviceType, 0, D3DDEVTYPE_HAL, last.Format, first.Format, TRUE);
    REFUSED(device8, CreateTexture, 1, 1, 1, 0, r32f, D3DPOOL_MANAGED, &texture);
    RELEASE(direct3d);

    IDirect3DSurface8 *surface;
    D3DSURFACE_DESC desc;
    GIVES(D3DERR_NOTAVAILABLE, device8, CreateRenderTarget, 4, 4, last.Format, 15, FALSE, &surface);
    OK(device8, CreateImageSurface, 4, 4, MAKEFOURCC('A', 'T', 'I', '2'), &surface);
    OK(surface, GetDesc, &desc);
    assert_int_equal(desc.Pool, D3DPOOL_SYSTEMMEM);
    RELEASE(surface);

    DWORD passes = 0;
    OK(device8, SetTextureStageState, 0, D3DTSS_MINFILTER, D3DTEXF_NONE);
    OK(device8, ValidateDevice, &passes);
    assert_int_equal(passes, 1);
}

TEST(reset_has_its_own_rules_and_keeps_handles) {
    DWORD shader = make_shader(NULL, "ps.1.1\n mov r0, v0");
    D3DPRESENT_PARAMETERS good = rig_parameters(), bad[] = {good, good};
    bad[0].BackBufferFormat = D3DFMT_UNKNOWN;
    bad[1].FullScreen_PresentationInterval = D3DPRESENT_INTERVAL_ONE;
    for (int i = 0; i < 2; i++) REFUSED(device8, Reset, &bad[i]);

    IDirect3DSurface8 *target;
    OK(device8, GetRenderTarget, &target);
    GIVES(D3DERR_DEVICELOST, device8, Reset, &good);
    RELEASE(target);

    STATE(ZBIAS, 3);
    good.SwapEffect = D3DSWAPEFFECT_COPY_VSYNC;
    OK(device8, Reset, &good);
    assert_int_equal(good.BackBufferCount, 1);
    assert_int_equal(render_state(D3DRS_ZBIAS), 0);
    assert_int_equal(render_state(D3DRS_POINTSIZE_MIN), 0);
    OK(device8, SetPixelShader, shader);
}

TEST(a_declaration_feeds_fixed_function_from_several_streams) {
    static const DWORD declaration[] = {
        D3DVSD_NOP(),     D3DVSD_STREAM(0), D3DVSD_REG(D3DVSDE_POSITION, D3DVSDT_FLOAT3),
        D3DVSD_STREAM(3), D3DVSD_SKIP(1),   D3DVSD_REG(D3DVSDE_DIFFUSE, D3DVSDT_D3DCOLOR),
        D3DVSD_END()};
    DWORD handle, copy[COUNT_OF(declaration)], size = sizeof copy;
    OK(device8, CreateVertexShader, declaration, NULL, &handle, 0);
    OK(device8, GetVertexShaderDeclaration, handle, copy, &size);
    assert_memory_equal(copy, declaration, sizeof copy);
    OK(device8, GetVertexShaderFunction, handle, NULL, &size);
    assert_int_equal(size, 0);

    use_stream(0, triangle, sizeof triangle, sizeof *triangle);
    use_stream(3, (D3DCOLOR[]){RED, GREEN, RED, GREEN, RED, GREEN}, 24, 8);
    OK(device8, SetVertexShader, handle);
    OK(device8, DrawPrimitive, D3DPT_TRIANGLELIST, 0, 1);
    assert_int_equal(rig_center(), GREEN);
}

TEST(malformed_declarations_and_later_shaders_are_refused) {
    static const DWORD bad[][4] = {
        {D3DVSD_REG(0, D3DVSDT_FLOAT3), D3DVSD_END()},
        {D3DVSD_STREAM(0), D3DVSD_REG(17, D3DVSDT_FLOAT3), D3DVSD_END()},
        {D3DVSD_STREAM(0), D3DVSD_REG(0, 8), D3DVSD_END()},
        {D3DVSD_STREAM(0), D3DVSD_REG(0, D3DVSDT_FLOAT3), D3DVSD_REG(0, D3DVSDT_FLOAT3), D3DVSD_END()},
        {D3DVSD_STREAM(0), D3DVSD_REG(D3DVSDE_NORMAL, D3DVSDT_FLOAT2), D3DVSD_END()},
        {6u << D3DVSD_TOKENTYPESHIFT, D3DVSD_END()},
    };
    DWORD handle;
    for (size_t i = 0; i < COUNT_OF(bad); i++) REFUSED(device8, CreateVertexShader, bad[i], NULL, &handle, 0);
    assert_int_equal(create_shader(position_only, "vs_2_0\n mov oPos, c0", &handle), D3DERR_INVALIDCALL);
    assert_int_equal(create_shader(position_only, "ps.1.1\n mov r0, v0", &handle), D3DERR_INVALIDCALL);
    assert_int_equal(create_shader(NULL, "ps_2_0\n mov oC0, c0", &handle), D3DERR_INVALIDCALL);
    assert_int_equal(create_shader(position_only, "vs.1.1\n mov oPos, v1", &handle), D3DERR_INVALIDCALL);
    REFUSED(device8, CreateVertexShader, NULL, NULL, &handle, 0);
    REFUSED(device8, SetVertexShaderConstant, 255, triangle, 2);
}

TEST(shaders_read_numbered_registers_and_the_declaration_s_constants) {
    enum { ONE = 0x3f800000 };
    static const DWORD declaration[] = {
        D3DVSD_CONST(7, 1), 0, 0, ONE, ONE, D3DVSD_STREAM(0), D3DVSD_REG(12, D3DVSDT_FLOAT3), D3DVSD_END()};
    OK(device8, SetVertexShader, make_shader(declaration, "vs.1.0\n mov oPos, v12\n mov oD0, c7"));
    OK(device8, DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, triangle, sizeof *triangle);
    assert_int_equal(rig_center(), BLUE);

    OK(device8, SetPixelShader, make_shader(NULL, "ps.1.0\n add r0, v0, c1"));
    OK(device8, SetPixelShaderConstant, 1, (float[]){1, 0, 0, 0}, 1);
    OK(device8, DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, triangle, sizeof *triangle);
    assert_int_equal(rig_center(), 0xffff00ff);
}

/* Games ship such shaders, which Direct3D 9 would refuse. */
TEST(shaders_have_fewer_rules) {
    static const struct {
        const char *code;
        D3DCOLOR expected;
    } cases[] = {
        {"mov oPos.xyw, v0\n mov oD0.y, c0.w", 0x00ff00},
        {"mov oPos, v0\n add oD0, r3, c0.xyww", 0x0000ff},
        {"mov oPos, v0\n rcp oD0, c1", 0x404040},
        {"mov oPos, v0\n mov r0, c0.w\n m4x4 r0, r0, c0\n mov oD0, r0", 0xffff00},
        {"mov oPos, v0\n mov oFog, c0\n mov oPts, c0\n mov oD0, c0.w", 0xffffff},
    };
    OK(device8, SetVertexShaderConstant, 0, (float[]){0, 0, 0, 1, 1, 1, 1, 4}, 2);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char source[128] = "vs.1.1\n";
        OK(device8, SetVertexShader, make_shader(position_only, strncat(source, cases[i].code, 100)));
        OK(device8, DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, triangle, sizeof *triangle);
        D3DCOLOR found = rig_center() & (i ? 0xffffff : 0x00ff00);
        if (found != cases[i].expected) fail_msg("case %zu gives %06x", i, found);
    }

    OK(device8, SetPixelShader, make_shader(NULL, "ps.1.1\n mov r0, 1-c0"));
    assert_int_equal(rig_draw(RED, 0), WHITE);
}

TEST(handles_are_checked_and_used_again) {
    DWORD handles[3], current;
    for (int i = 0; i < 3; i++) OK(device8, CreateVertexShader, position_only, NULL, &handles[i], 0);
    OK(device8, SetVertexShader, handles[1]);
    OK(device8, DeleteVertexShader, handles[0]);
    OK(device8, GetVertexShader, &current);
    assert_int_equal(current, handles[1]);

    OK(device8, DeleteVertexShader, handles[1]);
    OK(device8, GetVertexShader, &current);
    assert_int_equal(current, 0);
    REFUSED(device8, DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, triangle, sizeof *triangle);
    REFUSED(device8, DeleteVertexShader, handles[1]);
    REFUSED(device8, SetVertexShader, handles[1]);
    REFUSED(device8, SetVertexShader, 1);
    REFUSED(device8, SetVertexShader, UINT32_MAX);
    REFUSED(device8, SetPixelShader, handles[2]);

    for (int i = 0; i < 3; i++) {
        OK(device8, CreateVertexShader, position_only, NULL, &current, 0);
        assert_true(i < 2 ? current == handles[1 - i] : current > handles[2]);
    }
}

TEST(state_blocks_hold_what_only_direct3d_8_has) {
    DWORD shader = make_shader(NULL, "ps.1.1\n mov r0, v0"), recorded, all, value;
    IDirect3DIndexBuffer8 *indices;
    UINT base;
    OK(device8, CreateStateBlock, D3DSBT_ALL, &all);
    OK(device8, BeginStateBlock);
    STATE(ZBIAS, 5);
    STATE(SOFTWAREVERTEXPROCESSING, TRUE);
    OK(device8, SetPixelShader, shader);
    OK(device8, SetIndices, NULL, 9);
    OK(device8, SetTextureStageState, 2, D3DTSS_ADDRESSW, D3DTADDRESS_CLAMP);
    REFUSED(device8, DeleteStateBlock, all);
    OK(device8, EndStateBlock, &recorded);

    for (DWORD round = 0; round < 3; round++) {
        DWORD is_set = round == 1;
        D3DCAPS8 caps;
        if (round) OK(device8, ApplyStateBlock, is_set ? recorded : all);
        assert_int_equal(render_state(D3DRS_ZBIAS), 5 * is_set);
        OK(device8, GetPixelShader, &value);
        assert_int_equal(value, shader * is_set);
        OK(device8, GetIndices, &indices, &base);
        assert_int_equal(base, 9 * is_set);
        OK(device8, GetTextureStageState, 2, D3DTSS_ADDRESSW, &value);
        assert_int_equal(value, is_set ? D3DTADDRESS_CLAMP : D3DTADDRESS_WRAP);
        OK(device8, GetDeviceCaps, &caps);
        assert_int_equal(caps.MaxVertexBlendMatrixIndex, is_set ? 255 : 8);
    }

    OK(device8, DeleteStateBlock, recorded);
    OK(device8, ApplyStateBlock, recorded);
    assert_int_equal(render_state(D3DRS_ZBIAS), 0);
}

TEST(a_higher_z_bias_wins_in_one_plane) {
    STATE(ZFUNC, D3DCMP_LESS);
    assert_int_equal(rig_draw(RED, 0.5f), RED);
    STATE(ZBIAS, 2);
    assert_int_equal(rig_draw(GREEN, 0.5f), GREEN);
    STATE(ZBIAS, 1);
    assert_int_equal(rig_draw(BLUE, 0.5f), GREEN);
    STATE(ZBIAS, 16);
    assert_int_equal(rig_draw(BLUE, 0.501f), GREEN);
}

TEST(the_base_vertex_comes_with_the_indices) {
    float vertices[5][3] = {{0}};
    memcpy(vertices[2], triangle, sizeof triangle);
    use_stream(0, vertices, sizeof vertices, sizeof *vertices);

    IDirect3DIndexBuffer8 *indices;
    BYTE *mapped;
    OK(device8, CreateIndexBuffer, 6, D3DUSAGE_DYNAMIC, D3DFMT_INDEX16, D3DPOOL_DEFAULT, &indices);
    OK(indices, Lock, 0, 0, &mapped, 0);
    memcpy(mapped, (WORD[]){0, 1, 2}, 6);
    OK(indices, Unlock);
    OK(device8, SetIndices, indices, 2);
    OK(device8, SetVertexShader, D3DFVF_XYZ);
    OK(device8, DrawIndexedPrimitive, D3DPT_TRIANGLELIST, 0, 3, 0, 1);

    /* A buffer that can be read keeps its contents, even if it is discarded while in use. */
    OK(indices, Lock, 0, 0, &mapped, D3DLOCK_DISCARD);
    assert_int_equal(((WORD *)mapped)[2], 2);
    RELEASE(indices);
    assert_int_equal(rig_center(), WHITE);
}

TEST(copy_rects_copies_between_any_pools) {
    IDirect3DSurface8 *back, *level, *other, *depth;
    IDirect3DTexture8 *texture;
    OK(device8, GetBackBuffer, 0, D3DBACKBUFFER_TYPE_MONO, &back);
    OK(device8, CreateTexture, RIG_SIZE, RIG_SIZE, 1, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &texture);
    OK(texture, GetSurfaceLevel, 0, &level);
    rig_draw(GREEN, 1);

    static const RECT rects[] = {{0, 0, 2, 2}, {7, 7, 10, 10}};
    OK(device8, CopyRects, back, rects, 2, level, NULL);
    assert_int_equal(rig_surface_pixel(level, 1, 1), GREEN);
    assert_int_equal(rig_surface_pixel(level, 2, 2), 0);
    OK(device8, SetTexture, 0, (IDirect3DBaseTexture8 *)texture);
    assert_int_equal(rig_draw(0xff808080, 1), 0xff008000);

    REFUSED(device8, CopyRects, back, rects, 1, level, &(POINT){RIG_SIZE - 1, 0});
    REFUSED(device8, CopyRects, back, NULL, 0, back, NULL);
    REFUSED(device8, CopyRects, NULL, NULL, 0, back, NULL);
    OK(device8, CreateImageSurface, RIG_SIZE, RIG_SIZE, D3DFMT_R5G6B5, &other);
    REFUSED(device8, CopyRects, back, NULL, 0, other, NULL);
    REFUSED(other, LockRect, &(D3DLOCKED_RECT){0}, &(RECT){0, 0, RIG_SIZE + 1, 1}, 0);
    RELEASE(other);

    /* A multisampled source is resolved. */
    OK(device8, CreateRenderTarget, RIG_SIZE, RIG_SIZE, D3DFMT_A8R8G8B8, D3DMULTISAMPLE_4_SAMPLES, FALSE, &other);
    OK(device8, GetDepthStencilSurface, &depth);
    REFUSED(device8, SetRenderTarget, other, depth);
    OK(device8, SetRenderTarget, other, NULL);
    OK(device8, Clear, 0, NULL, D3DCLEAR_TARGET, BLUE, 0, 0);
    assert_int_equal(rig_center(), BLUE);
    RELEASE(other), RELEASE(depth), RELEASE(level), RELEASE(texture), RELEASE(back);
}

TEST(targets_and_viewports_must_fit) {
    IDirect3DSurface8 *small, *found;
    D3DVIEWPORT8 viewport = {1, 0, RIG_SIZE, RIG_SIZE, 0, 1};
    REFUSED(device8, SetViewport, &viewport);
    OK(device8, CreateDepthStencilSurface, 4, 4, D3DFMT_D16, D3DMULTISAMPLE_NONE, &small);
    REFUSED(device8, SetRenderTarget, NULL, small);
    RELEASE(small);

    /* Without a new render target, only the depth buffer changes. */
    viewport.Width = 4;
    OK(device8, SetViewport, &viewport);
    OK(device8, SetRenderTarget, NULL, NULL);
    GIVES(D3DERR_NOTFOUND, device8, GetDepthStencilSurface, &found);
    OK(device8, GetViewport, &viewport);
    assert_int_equal(viewport.Width, 4);
}

TEST(a_failed_allocation_spoils_only_its_own_call) {
    static const DWORD code[] = {D3DVS_VERSION(1, 1), D3DSIO_MOV, 0xc00f0000, 0x90e40000, D3DVS_END()};
    DWORD handle;
    HRESULT status = E_OUTOFMEMORY;
    for (size_t nth = 1; status == E_OUTOFMEMORY; nth++) {
        memory_fail_nth(nth);
        status = CALL(device8, CreateVertexShader, position_only, code, &handle, 0);
        memory_fail_nth(0);
    }
    assert_int_equal(status, D3D_OK);
    OK(device8, SetVertexShader, handle);
    OK(device8, DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, triangle, sizeof *triangle);
    assert_int_equal(rig_center(), WHITE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(every_interface_has_all_its_methods_and_keeps_its_identity),
        DEVICE_TEST(the_adapter_offers_only_what_direct3d_8_has),
        DEVICE_TEST(reset_has_its_own_rules_and_keeps_handles),
        DEVICE_TEST(a_declaration_feeds_fixed_function_from_several_streams),
        DEVICE_TEST(malformed_declarations_and_later_shaders_are_refused),
        DEVICE_TEST(shaders_read_numbered_registers_and_the_declaration_s_constants),
        DEVICE_TEST(shaders_have_fewer_rules),
        DEVICE_TEST(handles_are_checked_and_used_again),
        DEVICE_TEST(state_blocks_hold_what_only_direct3d_8_has),
        DEVICE_TEST(a_higher_z_bias_wins_in_one_plane),
        DEVICE_TEST(the_base_vertex_comes_with_the_indices),
        DEVICE_TEST(copy_rects_copies_between_any_pools),
        DEVICE_TEST(targets_and_viewports_must_fit),
        DEVICE_TEST(a_failed_allocation_spoils_only_its_own_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
