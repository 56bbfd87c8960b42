/* Long runs, and several devices at once. TEST_FRAMES=N makes the runs longer. */
#include "base/system/thread.h"
#include "support/d3d9.h"
#include <d3dx9.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

static size_t allocated_bytes(void) {
    if (__sanitizer_get_current_allocated_bytes) return __sanitizer_get_current_allocated_bytes();
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* No two frames share a shader, a texture, a buffer or a target. Returns whether the frame has the right colour. */
static bool draw_with_new_objects(IDirect3DDevice9 *owner, uint32_t frame) {
    static const float corners[3][4] = {{-1, -1, 0, 1}, {99, -1, 0, 1}, {-1, 99, 0, 1}};
    uint32_t side = 4 + frame % 29 * 4;
    char source[160];
    ID3DXBuffer *code;
    IDirect3DPixelShader9 *shader;
    IDirect3DTexture9 *texture;
    IDirect3DVertexBuffer9 *buffer;
    IDirect3DSurface9 *target;
    D3DLOCKED_RECT locked;
    void *vertices;
    snprintf(source, sizeof source,
             "ps_2_0\ndef c0, %u, %u, 0.00392157, 0\ndcl t0.xy\ndcl_2d s0\ntexld r0, t0, s0\n"
             "mad r0.x, r0.y, c0.y, c0.x\nmul r0, r0.x, c0.z\nmov oC0, r0\n",
             frame % 256, frame);
    if (FAILED(D3DXAssembleShader(source, strlen(source), NULL, NULL, 0, &code, NULL)) ||
        FAILED(CALL(owner, CreatePixelShader, code->lpVtbl->GetBufferPointer(code), &shader)) ||
        FAILED(CALL(owner, CreateTexture, side, side, 1, 0, frame % 2 ? D3DFMT_DXT1 : D3DFMT_A8R8G8B8, D3DPOOL_MANAGED,
                    &texture, NULL)) ||
        FAILED(CALL(owner, CreateVertexBuffer, sizeof corners + side, 0, 0, D3DPOOL_MANAGED, &buffer, NULL)) ||
        FAILED(
            CALL(owner, CreateRenderTarget, side, 8, D3DFMT_A8R8G8B8, D3DMULTISAMPLE_NONE, 0, TRUE, &target, NULL)) ||
        FAILED(CALL(buffer, Lock, 0, 0, &vertices, 0)))
        return false;
    memcpy(vertices, corners, sizeof corners);
    CALL(buffer, Unlock);
    CALL(owner, SetRenderTarget, 0, target);
    CALL(owner, SetPixelShader, shader);
    CALL(owner, SetTexture, 0, (IDirect3DBaseTexture9 *)texture);
    CALL(owner, SetStreamSource, 0, buffer, 0, sizeof *corners);
    CALL(owner, SetFVF, D3DFVF_XYZRHW);
    CALL(owner, SetRenderState, D3DRS_ZENABLE, FALSE);
    CALL(owner, DrawPrimitive, D3DPT_TRIANGLELIST, 0, 1);
    RELEASE(code), RELEASE(shader), RELEASE(texture), RELEASE(buffer);
    CALL(owner, Present, NULL, NULL, NULL, NULL);
    if (FAILED(CALL(target, LockRect, &locked, NULL, D3DLOCK_READONLY))) return false;
    bool is_right = *(const uint8_t *)locked.pBits == frame % 256;
    CALL(target, UnlockRect);
    RELEASE(target);
    return is_right;
}

static void memory_stops_growing(void **state) {
    (void)state;
    enum { WARMING_FRAMES = 1000, SLACK = 64 << 10 };
    const char *asked = getenv("TEST_FRAMES");
    uint32_t frames = asked ? (uint32_t)strtoul(asked, NULL, 10) : 3 * WARMING_FRAMES;
    size_t most = 0;
    for (uint32_t frame = 0; frame < frames; frame++) {
        assert_true(draw_with_new_objects(device, frame));
        if (frame < WARMING_FRAMES)
            most = MAX(most, allocated_bytes());
        else
            assert_in_range(allocated_bytes(), 1, most + SLACK);
    }
}

typedef struct {
    Thread thread;
    IDirect3DDevice9 *device;
    uint32_t right_frames;
} Player;

enum { PLAYED_FRAMES = 200 };

static void play(void *argument) {
    Player *player = argument;
    for (uint32_t frame = 0; frame < PLAYED_FRAMES; frame++)
        player->right_frames += draw_with_new_objects(player->device, frame);
}

static void devices_on_several_threads_keep_apart(void **state) {
    (void)state;
    Player players[4] = {0};
    for (Player *player = players; player < players + COUNT_OF(players); player++) {
        player->device = fixture_create_device(D3DCREATE_HARDWARE_VERTEXPROCESSING, fixture_parameters());
        assert_true(thread_start(&player->thread, play, player));
    }
    for (Player *player = players; player < players + COUNT_OF(players); player++) {
        thread_join(&player->thread);
        assert_int_equal(player->right_frames, PLAYED_FRAMES);
        assert_int_equal(RELEASE(player->device), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {DEVICE_TEST(memory_stops_growing),
                                       DEVICE_TEST(devices_on_several_threads_keep_apart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
