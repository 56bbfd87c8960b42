/* Reference counts, private data, Reset, and how Direct3D 9Ex differs. */
#include "d3d9/objects.h"
#include <stdlib.h>

TEST(objects_reference_the_device_and_bindings_reference_nothing) {
    IDirect3DTexture9 *texture = make_texture(4, 0, 0, D3DPOOL_MANAGED);
    IDirect3DBaseTexture9 *bound;
    assert_int_equal(REFERENCES(device), 2);
    fixture_fill_level(texture, 0, NULL, 0, GREEN);
    OK(device, SetTexture, 0, BASE(texture));
    assert_int_equal(RELEASE(texture), 0);
    assert_int_equal(REFERENCES(device), 1);
    fixture_draw_quad(WHITE, 0);
    assert_color(fixture_pixel(1, 1), GREEN, 0);
    OK(device, GetTexture, 0, &bound);
    assert_ptr_equal(bound, texture);
    assert_int_equal(REFERENCES(device), 2);
    assert_int_equal(RELEASE(bound), 0);
}

TEST(levels_share_the_count_of_their_texture) {
    IDirect3DTexture9 *texture = make_texture(4, 0, 0, D3DPOOL_DEFAULT);
    IDirect3DSurface9 *level;
    void *container;
    OK(texture, GetSurfaceLevel, 2, &level);
    assert_int_equal(RELEASE(texture), 1);
    GIVES(E_NOINTERFACE, level, GetContainer, &IID_IDirect3DCubeTexture9, &container);
    OK(level, GetContainer, &IID_IDirect3DBaseTexture9, &container);
    assert_ptr_equal(container, texture);
    assert_int_equal(RELEASE(level), 1);
    assert_int_equal(RELEASE(level), 0);
}

TEST(the_back_buffer_survives_extra_releases) {
    IDirect3DSurface9 *buffer = back_buffer(0);
    assert_int_equal(RELEASE(buffer), 0);
    OK(device, ColorFill, buffer, NULL, BLUE);
    assert_color(fixture_pixel(0, 0), BLUE, 0);
}

TEST(a_back_buffer_outlives_its_swap_chain) {
    D3DPRESENT_PARAMETERS parameters = fixture_parameters();
    IDirect3DSwapChain9 *chain;
    IDirect3DSurface9 *buffer;
    OK(device, CreateAdditionalSwapChain, &parameters, &chain);
    OK(chain, GetBackBuffer, 0, D3DBACKBUFFER_TYPE_MONO, &buffer);
    OK(device, SetRenderTarget, 0, buffer);
    OK(chain, Present, NULL, NULL, NULL, NULL, 0);
    RELEASE(buffer);
    assert_int_equal(RELEASE(chain), 0);
    fixture_draw_quad(RED, 0);
    assert_color(fixture_pixel(5, 5), RED, 0);
}

TEST(private_data_is_copied_and_interfaces_are_referenced) {
    IDirect3DSurface9 *surface = make_plain(4, D3DFMT_L8, D3DPOOL_SCRATCH);
    IDirect3DVertexBuffer9 *guest = make_vertices(16, 0, D3DPOOL_MANAGED), *found;
    char text[8] = "";
    DWORD size = 2;
    GIVES(D3DERR_NOTFOUND, surface, GetPrivateData, &IID_IUnknown, text, &size);
    OK(surface, SetPrivateData, &IID_IUnknown, "name", 5, 0);
    GIVES(D3DERR_MOREDATA, surface, GetPrivateData, &IID_IUnknown, text, &size);
    OK(surface, GetPrivateData, &IID_IUnknown, text, &size);
    assert_string_equal(text, "name");

    REFUSED(surface, SetPrivateData, &IID_IUnknown, guest, 1, D3DSPD_IUNKNOWN);
    OK(surface, SetPrivateData, &IID_IUnknown, guest, sizeof guest, D3DSPD_IUNKNOWN);
    size = sizeof found;
    OK(surface, GetPrivateData, &IID_IUnknown, &found, &size);
    assert_ptr_equal(found, guest);
    assert_int_equal(RELEASE(found), 2);
    RELEASE(surface);
    assert_int_equal(RELEASE(guest), 0);
}

TEST(reset_waits_for_the_default_pool_and_starts_afresh) {
    D3DPRESENT_PARAMETERS parameters = fixture_parameters();
    parameters.BackBufferWidth = 100;
    IDirect3DTexture9 *managed = fixture_create_texture(1, 1, &(D3DCOLOR){GREEN});
    IDirect3DVertexBuffer9 *buffer = make_vertices(16, 0, D3DPOOL_DEFAULT);
    OK(device, SetStreamSource, 0, buffer, 0, 4);
    REFUSED(device, Reset, &parameters);
    GIVES(D3DERR_DEVICENOTRESET, device, TestCooperativeLevel);
    GIVES(D3DERR_DEVICELOST, device, Present, NULL, NULL, NULL, NULL);
    RELEASE(buffer);
    OK(device, BeginScene);
    OK(device, Reset, &parameters);
    OK(device, TestCooperativeLevel);
    REFUSED(device, EndScene);
    assert_true(render_state(D3DRS_LIGHTING));

    OK(device, SetRenderState, D3DRS_LIGHTING, FALSE);
    OK(device, Clear, 0, NULL, D3DCLEAR_ZBUFFER, 0, 1, 0);
    show_level(managed, 0);
    assert_color(fixture_pixel(99, 1), GREEN, 0);
    RELEASE(managed);
}

TEST(the_default_pool_takes_video_memory) {
    UINT before = CALL(device, GetAvailableTextureMem);
    IDirect3DTexture9 *texture = make_texture(1024, 1, 0, D3DPOOL_DEFAULT);
    assert_int_equal(before - CALL(device, GetAvailableTextureMem), 4 << 20);
    RELEASE(texture);
    assert_int_equal(CALL(device, GetAvailableTextureMem), before);
}

TEST(objects_of_another_device_are_refused) {
    IDirect3DDevice9 *other = fixture_create_device(D3DCREATE_SOFTWARE_VERTEXPROCESSING, fixture_parameters());
    IDirect3DTexture9 *texture = make_texture(4, 1, D3DUSAGE_RENDERTARGET, D3DPOOL_DEFAULT);
    REFUSED(other, SetTexture, 0, BASE(texture));
    REFUSED(other, SetRenderTarget, 0, level_of(texture, 0));
    REFUSED(other, ColorFill, level_of(texture, 0), NULL, 0);
    RELEASE(texture);
    assert_int_equal(RELEASE(other), 0);
}

TEST(ex_keeps_state_and_resources_through_reset) {
    void *interface_pointer;
    GIVES(E_NOINTERFACE, device, QueryInterface, &IID_IDirect3DDevice9Ex, &interface_pointer);
    IDirect3DDevice9Ex *ex = switch_to_ex();
    OK(device, QueryInterface, &IID_IDirect3DDevice9Ex, &interface_pointer);
    RELEASE(ex);
    IDirect3DTexture9 *texture;
    REFUSED(ex, CreateTexture, 4, 4, 1, 0, D3DFMT_L8, D3DPOOL_MANAGED, &texture, NULL);

    D3DPRESENT_PARAMETERS parameters = fixture_parameters();
    IDirect3DSurface9 *target = make_target(8, D3DFMT_A8R8G8B8, 0);
    OK(ex, ColorFill, target, NULL, RED);
    OK(ex, SetRenderState, D3DRS_FOGCOLOR, 7);
    OK(ex, ResetEx, &parameters, NULL);
    assert_int_equal(render_state(D3DRS_FOGCOLOR), 7);
    assert_color(fixture_surface_pixel(target, 7, 7), RED, 0);
    OK(ex, CheckDeviceState, NULL);
    RELEASE(target);
}

TEST(ex_reads_back_into_the_programs_own_memory) {
    D3DCOLOR *pixels = calloc((size_t)FIXTURE_SIZE * FIXTURE_SIZE, sizeof *pixels);
    HANDLE memory = pixels;
    IDirect3DSurface9 *surface;
    GIVES(E_NOTIMPL, device, CreateOffscreenPlainSurface, 4, 4, D3DFMT_A8R8G8B8, D3DPOOL_SYSTEMMEM, &surface, &memory);
    switch_to_ex();
    OK(device, CreateOffscreenPlainSurface, FIXTURE_SIZE, FIXTURE_SIZE, D3DFMT_A8R8G8B8, D3DPOOL_SYSTEMMEM, &surface,
       &memory);
    OK(device, Clear, 0, NULL, D3DCLEAR_TARGET, BLUE, 0, 0);
    OK(device, GetRenderTargetData, back_buffer(0), surface);
    assert_color(pixels[FIXTURE_SIZE * FIXTURE_SIZE - 1], BLUE, 0);
    RELEASE(surface);
    free(pixels);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(objects_reference_the_device_and_bindings_reference_nothing),
        DEVICE_TEST(levels_share_the_count_of_their_texture),
        DEVICE_TEST(the_back_buffer_survives_extra_releases),
        DEVICE_TEST(a_back_buffer_outlives_its_swap_chain),
        DEVICE_TEST(private_data_is_copied_and_interfaces_are_referenced),
        DEVICE_TEST(reset_waits_for_the_default_pool_and_starts_afresh),
        DEVICE_TEST(the_default_pool_takes_video_memory),
        DEVICE_TEST(objects_of_another_device_are_refused),
        DEVICE_TEST(ex_keeps_state_and_resources_through_reset),
        DEVICE_TEST(ex_reads_back_into_the_programs_own_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
