/* Locks of buffers, surfaces and volumes. */
#include "d3d9/objects.h"
#include "format/d3d9.h"

typedef struct {
    float x, y, z, rhw;
    D3DCOLOR color;
} Point;

static void write_point(IDirect3DVertexBuffer9 *buffer, UINT index, DWORD flags, float x, D3DCOLOR color) {
    void *bytes;
    OK(buffer, Lock, index * sizeof(Point), sizeof(Point), &bytes, flags);
    *(Point *)bytes = (Point){x, 1, 0, 1, color};
    OK(buffer, Unlock);
}

TEST(no_lock_disturbs_earlier_draws) {
    static const struct {
        DWORD usage, flags;
        D3DPOOL pool;
    } cases[] = {
        {D3DUSAGE_DYNAMIC, D3DLOCK_DISCARD, D3DPOOL_DEFAULT},
        {D3DUSAGE_DYNAMIC, D3DLOCK_NOOVERWRITE, D3DPOOL_DEFAULT},
        {D3DUSAGE_DYNAMIC, D3DLOCK_DISCARD, D3DPOOL_SYSTEMMEM},
        {0, 0, D3DPOOL_DEFAULT},
        {0, D3DLOCK_DISCARD, D3DPOOL_MANAGED},
    };
    OK(device, SetFVF, D3DFVF_XYZRHW | D3DFVF_DIFFUSE);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        IDirect3DVertexBuffer9 *buffer = make_vertices(8 * sizeof(Point), cases[i].usage, cases[i].pool);
        OK(device, Clear, 0, NULL, D3DCLEAR_TARGET, 0, 0, 0);
        OK(device, SetStreamSource, 0, buffer, 0, sizeof(Point));
        for (UINT x = 0; x < 8; x++) {
            UINT index = cases[i].flags == D3DLOCK_NOOVERWRITE ? x : 0;
            write_point(buffer, index, cases[i].flags, (float)x, RED + x);
            OK(device, DrawPrimitive, D3DPT_POINTLIST, index, 1);
        }
        OK(device, SetStreamSource, 0, NULL, 0, 0);
        RELEASE(buffer);
        for (UINT x = 0; x < 8; x++) assert_color(fixture_pixel(x, 1), RED + x, 0);
    }
}

TEST(discarding_keeps_what_is_not_in_video_memory) {
    IDirect3DVertexBuffer9 *buffer = make_vertices(sizeof(Point), D3DUSAGE_DYNAMIC, D3DPOOL_SYSTEMMEM);
    void *bytes;
    write_point(buffer, 0, 0, 3, GREEN);
    OK(device, SetFVF, D3DFVF_XYZRHW | D3DFVF_DIFFUSE);
    OK(device, SetStreamSource, 0, buffer, 0, sizeof(Point));
    OK(device, DrawPrimitive, D3DPT_POINTLIST, 0, 1);
    OK(buffer, Lock, 0, 0, &bytes, D3DLOCK_DISCARD);
    assert_int_equal(((Point *)bytes)->color, GREEN);
    RELEASE(buffer);
}

TEST(a_buffer_outside_video_memory_stays_put_while_draws_copy_from_it) {
    enum { POINTS = 16, ROUNDS = 40 };
    IDirect3DVertexBuffer9 *vertices = make_vertices((POINTS + 1) * sizeof(Point), 0, D3DPOOL_MANAGED);
    IDirect3DIndexBuffer9 *indices;
    void *first = NULL, *points, *numbers;
    OK(device, CreateIndexBuffer, 8, 0, D3DFMT_INDEX16, D3DPOOL_SYSTEMMEM, &indices, NULL);
    OK(device, SetFVF, D3DFVF_XYZRHW | D3DFVF_DIFFUSE);
    OK(device, SetStreamSource, 0, vertices, sizeof(Point), sizeof(Point));
    OK(device, SetIndices, indices);
    for (UINT x = 0; x < ROUNDS; x++) {
        OK(vertices, Lock, sizeof(Point), 0, &points, 0);
        OK(indices, Lock, 0, 0, &numbers, 0);
        assert_ptr_equal(points, x ? first : (first = points));
        for (UINT y = 0; y < POINTS; y++) ((Point *)points)[y] = (Point){(float)x, (float)y, 0, 1, GREEN + x};
        memcpy(numbers, (uint16_t[]){0, 7, (uint16_t)(2 + x % 2), 0}, 8);
        OK(vertices, Unlock);
        OK(indices, Unlock);
        /* Now and then, draw often enough that draws stop copying from the buffers: see pinned.h. */
        for (UINT i = 0; i < (x % 8 ? 1 : 2000); i++) OK(device, DrawIndexedPrimitive, D3DPT_POINTLIST, 4, 0, 1, 1, 2);
        OK(device, DrawPrimitive, D3DPT_POINTLIST, POINTS - 1, 1);
    }
    for (UINT x = 0; x < ROUNDS; x++)
        for (UINT y = 1; y < POINTS; y++)
            assert_color(fixture_pixel(x, y), y == 11 || y == 6 + x % 2 || y == POINTS - 1 ? GREEN + x : 0, 0);
    RELEASE(vertices);
    RELEASE(indices);
}

TEST(cube_faces_follow_each_other_on_16_byte_boundaries) {
    IDirect3DCubeTexture9 *cube;
    D3DLOCKED_RECT first, second;
    OK(device, CreateCubeTexture, 3, 0, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &cube, NULL);
    OK(cube, LockRect, D3DCUBEMAP_FACE_POSITIVE_X, 0, &first, NULL, 0);
    OK(cube, LockRect, D3DCUBEMAP_FACE_NEGATIVE_X, 1, &second, NULL, 0);
    assert_int_equal((char *)second.pBits - (char *)first.pBits, 48 + 36);
    RELEASE(cube);
}

TEST(pitches_and_offsets_follow_the_format) {
    static const struct {
        D3DFORMAT format;
        INT pitch, offset; /* The pitch of 20 pixels, and the offset of the pixel (4, 8). */
    } cases[] = {{D3DFMT_A8R8G8B8, 80, 656}, {D3DFMT_R8G8B8, 60, 492}, {D3DFMT_DXT1, 40, 88},
                 {D3DFMT_DXT5, 80, 176},     {D3DFMT_YUY2, 40, 328},   {D3DFMT_ATI2, 20, 164}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        IDirect3DSurface9 *surface = make_plain(20, cases[i].format, D3DPOOL_SCRATCH);
        D3DLOCKED_RECT whole, part;
        OK(surface, LockRect, &whole, NULL, 0);
        REFUSED(surface, LockRect, &part, NULL, 0);
        OK(surface, UnlockRect);
        REFUSED(surface, UnlockRect);
        OK(surface, LockRect, &part, &(RECT){4, 8, 8, 12}, 0);
        assert_int_equal(part.Pitch, cases[i].pitch);
        assert_int_equal((char *)part.pBits - (char *)whole.pBits, cases[i].offset);
        RELEASE(surface);
    }
}

TEST(the_default_pool_locks_only_what_asked_for_it) {
    D3DLOCKED_RECT locked;
    IDirect3DTexture9 *fixed = make_texture(8, 1, 0, D3DPOOL_DEFAULT), *dynamic;
    REFUSED(fixed, LockRect, 0, &locked, NULL, 0);
    REFUSED(back_buffer(0), LockRect, &locked, NULL, 0);
    OK(device, CreateTexture, 8, 8, 1, D3DUSAGE_DYNAMIC, D3DFMT_DXT1, D3DPOOL_DEFAULT, &dynamic, NULL);
    REFUSED(dynamic, LockRect, 0, &locked, &(RECT){2, 0, 4, 4}, 0);
    REFUSED(dynamic, LockRect, 0, &locked, &(RECT){4, 4, 12, 8}, 0);
    REFUSED(dynamic, LockRect, 1, &locked, NULL, 0);
    OK(dynamic, LockRect, 0, &locked, &(RECT){4, 4, 8, 8}, 0);
    RELEASE(fixed);
    RELEASE(dynamic);
}

TEST(a_rewritten_dynamic_texture_leaves_earlier_draws_alone) {
    IDirect3DTexture9 *texture = make_texture(4, 1, D3DUSAGE_DYNAMIC, D3DPOOL_DEFAULT);
    for (DWORD x = 0; x < 4; x++) {
        fixture_fill_level(texture, 0, NULL, x & 1 ? D3DLOCK_DISCARD : 0, GREEN + x);
        OK(device, SetViewport, &(D3DVIEWPORT9){4 * x, 0, 4, 4, 0, 1});
        show_level(texture, 0);
    }
    for (DWORD x = 0; x < 4; x++) assert_color(fixture_pixel(4 * x + 1, 1), GREEN + x, 0);
    RELEASE(texture);
}

TEST(volume_boxes_are_checked) {
    IDirect3DVolumeTexture9 *volume;
    D3DLOCKED_BOX whole, part;
    OK(device, CreateVolumeTexture, 4, 2, 8, 0, 0, D3DFMT_R5G6B5, D3DPOOL_MANAGED, &volume, NULL);
    assert_int_equal(CALL(volume, GetLevelCount), 4);
    REFUSED(volume, LockBox, 1, &part, &(D3DBOX){0, 0, 2, 1, 0, 5}, 0);
    OK(volume, LockBox, 0, &whole, NULL, 0);
    OK(volume, UnlockBox, 0);
    OK(volume, LockBox, 0, &part, &(D3DBOX){1, 1, 2, 2, 3, 4}, 0);
    assert_int_equal((char *)part.pBits - (char *)whole.pBits, 3 * 16 + 8 + 2);
    RELEASE(volume);
}

TEST(vendor_blocks_follow_each_other_whatever_the_pitch) {
    IDirect3DTexture9 *texture;
    D3DLOCKED_RECT locked;
    OK(device, CreateTexture, 8, 8, 0, 0, D3DFMT_ATI1, D3DPOOL_MANAGED, &texture, NULL);
    OK(texture, LockRect, 0, &locked, NULL, 0);
    memset(locked.pBits, 0, (size_t)locked.Pitch * 8);
    ((uint8_t *)locked.pBits)[3 * 8] = 200; /* The first end point of the fourth block. */
    OK(texture, UnlockRect, 0);
    OK(texture, LockRect, 3, &locked, NULL, 0);
    memset(locked.pBits, 0, 8);
    OK(texture, UnlockRect, 3);
    show_level(texture, 0);
    assert_int_equal(fixture_pixel(48, 48) >> 16 & 0xff, 200);
    assert_int_equal(fixture_pixel(16, 48) >> 16 & 0xff, 0);
    RELEASE(texture);
}

TEST(planar_video_is_converted) {
    enum { SIZE = 8, BRIGHTNESS = 0x51, BLUENESS = 0x5a, REDNESS = 0xf0 };
    for (int interleaved = 0; interleaved < 2; interleaved++) {
        D3DFORMAT format = interleaved ? MAKEFOURCC('N', 'V', '1', '2') : MAKEFOURCC('Y', 'V', '1', '2');
        IDirect3DSurface9 *video = make_plain(SIZE, format, D3DPOOL_DEFAULT);
        D3DLOCKED_RECT locked;
        OK(video, LockRect, &locked, NULL, 0);
        size_t plane = (size_t)locked.Pitch * SIZE;
        uint8_t *colors = (uint8_t *)memset(locked.pBits, BRIGHTNESS, plane) + plane;
        for (size_t i = 0; i < plane / 2; i++) colors[i] = (interleaved ? i & 1 : i < plane / 4) ? REDNESS : BLUENESS;
        OK(video, UnlockRect);
        OK(device, Clear, 0, NULL, D3DCLEAR_TARGET, 0, 0, 0);
        OK(device, StretchRect, video, NULL, back_buffer(0), NULL, D3DTEXF_POINT);
        assert_color(fixture_pixel(60, 60), RED, 2);
        RELEASE(video);
    }
}

TEST(lockable_depth_shows_what_was_drawn) {
    IDirect3DSurface9 *depth;
    D3DLOCKED_RECT locked;
    OK(device, CreateDepthStencilSurface, FIXTURE_SIZE, FIXTURE_SIZE, D3DFMT_D32F_LOCKABLE, 0, 0, FALSE, &depth, NULL);
    OK(device, SetDepthStencilSurface, depth);
    OK(device, Clear, 0, NULL, D3DCLEAR_ZBUFFER, 0, 1, 0);
    fixture_draw_quad(WHITE, 0.25f);
    OK(depth, LockRect, &locked, &(RECT){9, 9, 10, 10}, D3DLOCK_READONLY);
    assert_float_equal(*(float *)locked.pBits, 0.25f, 0);
    OK(depth, UnlockRect);
    RELEASE(depth);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(no_lock_disturbs_earlier_draws),
        DEVICE_TEST(discarding_keeps_what_is_not_in_video_memory),
        DEVICE_TEST(a_buffer_outside_video_memory_stays_put_while_draws_copy_from_it),
        DEVICE_TEST(cube_faces_follow_each_other_on_16_byte_boundaries),
        DEVICE_TEST(pitches_and_offsets_follow_the_format),
        DEVICE_TEST(the_default_pool_locks_only_what_asked_for_it),
        DEVICE_TEST(a_rewritten_dynamic_texture_leaves_earlier_draws_alone),
        DEVICE_TEST(volume_boxes_are_checked),
        DEVICE_TEST(vendor_blocks_follow_each_other_whatever_the_pitch),
        DEVICE_TEST(planar_video_is_converted),
        DEVICE_TEST(lockable_depth_shows_what_was_drawn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
