/* Captures of Direct3D 9: the program's writes, the answers about pixels and meshes, and damaged files. */
#include "capture/chunks.h"
#include "replay/captured.h"
#include "support/d3d9.h"
#include <d3dcommon.h>
#include <stdlib.h>

typedef struct {
    float x, y, z, rhw;
    D3DCOLOR color;
} Vertex;

/* The fixture starts by clearing these two, which makes them the first resources. */
enum { SCREEN, DEPTH_BUFFER };
enum { FVF = D3DFVF_XYZRHW | D3DFVF_DIFFUSE };
static const D3DCOLOR red = 0xffff0000, green = 0xff00ff00, blue = 0xff0000ff;

static void begin(void) {
    captured_begin();
    fixture_set_up(NULL);
}

static Replay *end(void) {
    fixture_tear_down(NULL);
    return captured_open();
}

static D3DCOLOR *read_target(void) {
    IDirect3DSurface9 *target;
    OK(device, GetRenderTarget, 0, &target);
    D3DCOLOR *pixels = fixture_read_surface(target);
    RELEASE(target);
    return pixels;
}

static void fill_square(Vertex corners[4], float left, float top, D3DCOLOR color) {
    for (int i = 0; i < 4; i++) corners[i] = (Vertex){left + (i & 1 ? 8 : 0), top + (i & 2 ? 8 : 0), 0.5f, 1, color};
}

static void draw_triangle(float z, D3DCOLOR color, bool is_clockwise) {
    Vertex corners[] = {{0, 0, z, 1, color}, {40, 0, z, 1, color}, {0, 40, z, 1, color}};
    const uint16_t indices[] = {0, is_clockwise ? 1 : 2, is_clockwise ? 2 : 1};
    OK(device, SetFVF, FVF);
    OK(device, DrawIndexedPrimitiveUP, D3DPT_TRIANGLELIST, 0, 3, 1, indices, D3DFMT_INDEX16, corners, sizeof *corners);
}

static uint32_t seed;
static uint32_t below(uint32_t limit) { return (seed = seed * 1664525 + 1013904223) / 256 % limit; }

/* Draws a square from a buffer, which is locked in one of the ways that programs use. */
static void draw_from_buffer(IDirect3DVertexBuffer9 *buffer) {
    static const DWORD flags[] = {0, D3DLOCK_NOOVERWRITE, D3DLOCK_DISCARD};
    static uint32_t slot;
    Vertex *corners;
    uint32_t first = 4 * (slot++ % 256);
    bool stays_locked = !below(4);
    OK(buffer, Lock, first * sizeof *corners, 4 * sizeof *corners, (void **)&corners, flags[below(3)]);
    fill_square(corners, (float)below(56), (float)below(56), 0xff000000 | below(1 << 24));
    if (!stays_locked) OK(buffer, Unlock);

    OK(device, SetFVF, FVF);
    OK(device, SetTexture, 0, NULL);
    OK(device, SetStreamSource, 0, buffer, 0, sizeof *corners);
    OK(device, DrawPrimitive, D3DPT_TRIANGLESTRIP, first, 2);
    if (stays_locked) OK(buffer, Unlock);
}

static void draw_texture(IDirect3DTexture9 *texture) {
    LONG x = (LONG)below(24), y = (LONG)below(24);
    fixture_fill_level(texture, 0, &(RECT){x, y, x + 8, y + 8}, 0, below(2) ? 0 : 0x80000000 | below(1 << 24));
    OK(device, SetTexture, 0, (IDirect3DBaseTexture9 *)texture);
    OK(device, SetViewport, &(D3DVIEWPORT9){below(32), below(32), 32, 32, 0, 1});
    fixture_draw_quad(0xffffffff, 0.5f);
    OK(device, SetViewport, &(D3DVIEWPORT9){0, 0, FIXTURE_SIZE, FIXTURE_SIZE, 0, 1});
}

/* Draws to a surface, locks it to put back some of what it had, and copies it to the screen. */
static void draw_through_surface(IDirect3DSurface9 *surface) {
    IDirect3DSurface9 *screen;
    D3DLOCKED_RECT locked;
    LONG x = (LONG)below(48), y = (LONG)below(48);
    OK(device, ColorFill, surface, &(RECT){0, 0, 16, 8}, below(1 << 24));
    OK(surface, LockRect, &locked, NULL, 0);
    memset(locked.pBits, 0, 4 * (size_t)locked.Pitch);
    OK(surface, UnlockRect);
    OK(device, GetRenderTarget, 0, &screen);
    OK(device, StretchRect, surface, NULL, screen, &(RECT){x, y, x + 12, y + 12}, D3DTEXF_LINEAR);
    RELEASE(screen);
}

static void every_event_replays_to_the_same_bits_in_any_order(void **state) {
    (void)state;
    enum { STEPS = 60 };
    static const D3DCOLOR zeros[32 * 32];
    D3DCOLOR *pictures[STEPS];
    IDirect3DVertexBuffer9 *buffer;
    IDirect3DSurface9 *surface;
    begin();
    OK(device, CreateVertexBuffer, 1024 * sizeof(Vertex), D3DUSAGE_DYNAMIC, 0, D3DPOOL_DEFAULT, &buffer, NULL);
    OK(device, CreateRenderTarget, 16, 16, D3DFMT_A8R8G8B8, 0, 0, TRUE, &surface, NULL);
    IDirect3DTexture9 *texture = fixture_create_texture(32, 32, zeros);
    OK(texture, SetPrivateData, &WKPDID_D3DDebugObjectName, "tiles", 5, 0);

    for (uint32_t step = 0; step < STEPS; step++) {
        uint32_t choice = below(4);
        if (choice < 2) draw_from_buffer(buffer);
        if (choice == 2) draw_texture(texture);
        if (choice == 3) draw_through_surface(surface);
        D3DPERF_SetMarker(0, L"step");
        pictures[step] = read_target();
    }
    RELEASE(buffer);
    RELEASE(surface);
    RELEASE(texture);

    Replay *replay = end();
    RenderSurface screen = {.image = replay->capture.resources.items[SCREEN].image};
    for (uint32_t i = 0; i < STEPS; i++) {
        uint32_t step = i * 37 % STEPS;
        replay_seek(replay, captured_event(replay, COMMAND_MARKER, step));
        assert_memory_equal(render_image_map(screen, RENDER_MAP_READ).bytes, pictures[step],
                            sizeof(D3DCOLOR[FIXTURE_SIZE][FIXTURE_SIZE]));
        render_image_unmap(screen);
        free(pictures[step]);
    }
    assert_int_equal(replay->capture.resources.items[captured_resource(replay, "tiles")].api_format, D3DFMT_A8R8G8B8);
    replay_close(replay);
}

static Replay *capture_story(void) {
    begin();
    OK(device, SetRenderState, D3DRS_CULLMODE, D3DCULL_CCW);
    D3DPERF_BeginEvent(0, L"outer \u4e16");
    draw_triangle(0.5f, red, true);
    D3DPERF_BeginEvent(0, L"\"inner\"");
    draw_triangle(0.25f, green, false);
    D3DPERF_EndEvent();
    draw_triangle(0.75f, green, true);
    D3DPERF_EndEvent();
    OK(device, SetRenderState, D3DRS_ALPHABLENDENABLE, TRUE);
    OK(device, SetRenderState, D3DRS_DESTBLEND, D3DBLEND_ONE);
    draw_triangle(0.25f, blue, true);
    OK(device, Present, NULL, NULL, NULL, NULL);
    return end();
}

static uint32_t picture_pixel(const Text *picture, uint32_t x, uint32_t y) {
    uint32_t width, pixel;
    memcpy(&width, picture->characters, sizeof width);
    memcpy(&pixel, picture->characters + 8 + 4 * ((size_t)y * width + x), sizeof pixel);
    return __builtin_bswap32(pixel) >> 8;
}

static void queries_tell_the_frame(void **state) {
    (void)state;
    Replay *replay = capture_story();
    uint32_t draws[4];
    for (uint32_t i = 0; i < COUNT_OF(draws); i++) draws[i] = captured_event(replay, COMMAND_DRAW, i);

    assert_says(captured_ask(replay, "capture", "%s", ""), "Direct3D 9", "\"begin\",\"text\":\"outer \xe4\xb8\x96\"",
                "draw 0: 1 triangle to 64x64 D3DFMT_A8R8G8B8\",\"frame\":0,\"parent\":1,", "\\u0022inner\\u0022",
                "draw 1:", "\"parent\":3,", "draw 2:", "\"parent\":1,", "draw 3:", "\"frame\":0,\"draw\":3",
                "\"id\":\"all-culled\"", "\"event\":4}");
    assert_says(captured_ask(replay, "history", "image=%u x=5 y=5", SCREEN), "\"cleared\"", "\"decides\":false",
                "\"written\"", "\"decides\":true", "\"output\":[1,0,0,1]", "culled: D3DRS_CULLMODE = D3DCULL_CCW",
                "\"passed\":false", "failed the depth test, with 0.75 against 0.5", "\"blended\"",
                "\"decides\":true,\"after\":{\"color\":[1,0,1,1],\"depth\":0.25");
    assert_null(strstr(captured_ask(replay, "history", "image=%u x=50 y=50", SCREEN)->characters, "primitive"));
    assert_int_equal(
        replay_find_last_draw(replay, 0, draws[3], &(PixelPlace){replay_final_surface(replay, 0, draws[3]), 5, 5}),
        draws[0]);

    assert_says(captured_ask(replay, "texel", "event=%u image=%u x=5 y=5", draws[2], SCREEN), "[1,0,0,1]");
    assert_says(captured_ask(replay, "range", "event=%u image=%u", draws[2], DEPTH_BUFFER), "\"low\":0.5",
                "\"high\":1}");
    assert_int_equal(picture_pixel(captured_ask(replay, "picture", "event=%u image=%u", draws[3], SCREEN), 5, 5),
                     0xff00ff);
    assert_int_equal(
        picture_pixel(captured_ask(replay, "picture", "event=%u image=%u channels=b high=2", draws[3], SCREEN), 5, 5),
        0x808080);

    /* The draw's overlay is green where it passes and red where it fails, and overdraw counts what is not culled. */
    assert_int_equal(
        picture_pixel(captured_ask(replay, "picture", "event=%u image=%u overlay=draw", draws[0], SCREEN), 5, 5) >> 8 &
            0xff,
        170);
    assert_int_equal(
        picture_pixel(captured_ask(replay, "picture", "event=%u image=%u overlay=draw", draws[2], SCREEN), 5, 5) >> 8,
        0xff1a);
    const Text *edges = captured_ask(replay, "picture", "event=%u image=%u overlay=wireframe", draws[1], SCREEN);
    assert_int_equal(picture_pixel(edges, 20, 20), 0xffe600);
    assert_int_equal(picture_pixel(edges, 5, 5), 0xff0000);
    assert_int_equal(
        picture_pixel(captured_ask(replay, "picture", "event=%u image=%u overlay=overdraw", draws[3], SCREEN), 5, 5),
        0x00be82);

    assert_says(captured_ask(replay, "vertices", "event=%u count=9", draws[1]), "\"total\":3",
                "[\"POSITION0\",\"COLOR0\"", "\"vertex\":0", "\"vertex\":2,\"inputs\":[[0,40,0.25,1],[0,1,0,1]",
                "\"vertex\":1");
    const Text *mesh = captured_ask(replay, "mesh", "event=%u", draws[0]);
    assert_int_equal(mesh->length, 12 + 3 * 32);
    assert_memory_equal(mesh->characters + 12 + 32, ((const float[]){40, 0, 0.5f, 1, 0.25f, 1, 0.5f, 1}), 32);
    replay_close(replay);
}

static void bad_queries_are_refused(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"nothing", "", "no such query"},        {"texel", "x=64", "x must be a whole number from 0 to 63"},
        {"texel", "x=-1", "x must be"},          {"picture", "event=99", "event must be"},
        {"picture", "level=1", "level must be"}, {"picture", "low=nan", "low must be a finite number"},
        {"picture", "overlay=x", "overlay"},     {"range", "channels=xyz", "letters rgba"},
        {"buffer", "", "is no buffer"},          {"mesh", "event=0", "event 0 is no draw"},
        {"history", "image=9", "image must be"}, {"vertices", "event=2 instance=1", "instance must be"}};
    Replay *replay = capture_story();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Answer answer;
        Status status = replay_ask(replay, cases[i][0], cases[i][1], NULL, &answer);
        assert_int_equal(status.code, STATUS_REFUSED);
        assert_non_null(strstr(status.message, cases[i][2]));
        text_free(&answer.json.text);
    }
    replay_close(replay);
}

static const char *refusal_of(const void *bytes, size_t size, uint64_t limit) {
    Replay *replay;
    Status status = replay_open(bytes, size, limit, &replay);
    replay_close(replay);
    return status.message ? status.message : "";
}

static void damaged_files_are_refused(void **state) {
    (void)state;
    replay_close(capture_story());
    size_t size = captured_file()->length;
    char *bytes = memory_duplicate(captured_file()->characters, size);

    assert_string_equal(refusal_of(bytes, size, 20000), "it needs more memory than the limit");
    assert_string_equal(refusal_of("\x89PNG", 4, 1 << 30), "it is not a capture");
    for (size_t cut = sizeof(CaptureHeader); cut < size; cut += 41)
        assert_string_equal(refusal_of(bytes, cut, 1 << 30), "it is cut short");
    for (size_t at = sizeof(CaptureHeader); at < size; at += 7) {
        bytes[at] = (char)~bytes[at];
        assert_true(*refusal_of(bytes, size, 1 << 30));
        bytes[at] = (char)~bytes[at];
    }
    bytes[offsetof(CaptureHeader, format)]++;
    assert_non_null(strstr(refusal_of(bytes, size, 1 << 30), "a newer rhw"));
    memory_free(bytes);
}

static void opening_survives_a_lack_of_memory(void **state) {
    (void)state;
    replay_close(capture_story());
    fixture_set_up(NULL); /* It keeps the log quiet. */
    for (size_t nth = 1, left = 0; !left; nth += 3) {
        memory_fail_nth(nth);
        const char *refusal = refusal_of(captured_file()->characters, captured_file()->length, 1 << 30);
        left = memory_fail_nth(0);
        assert_true(!left || !*refusal);
        assert_null(strstr(refusal, "damaged"));
    }
    fixture_tear_down(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_event_replays_to_the_same_bits_in_any_order), cmocka_unit_test(queries_tell_the_frame),
        cmocka_unit_test(bad_queries_are_refused), cmocka_unit_test(damaged_files_are_refused),
        cmocka_unit_test(opening_survives_a_lack_of_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
