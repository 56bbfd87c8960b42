/* Frames whose data is new every time: particles, text, dynamic buffers, uploads, read-back and Present. */
#include "scene.h"

enum { RING_BYTES = 1 << 20, BATCH = 100, TEXT_COLUMNS = 60, TEXT_ROWS = 24 };

static IDirect3DVertexBuffer9 *ring;

static void prepare_ring(void) {
    DEV(CreateVertexBuffer, RING_BYTES, D3DUSAGE_DYNAMIC | D3DUSAGE_WRITEONLY | D3DUSAGE_POINTS, 0, D3DPOOL_DEFAULT,
        &ring, NULL);
}

/* Appends to the ring buffer, discarding it when it is full, and binds what was appended. */
static void stream_vertices(const void *vertices, UINT bytes, UINT stride) {
    static UINT used;
    void *mapped;
    if (used + bytes > RING_BYTES) used = 0;
    CALL(ring, Lock, used, bytes, &mapped, used ? D3DLOCK_NOOVERWRITE : D3DLOCK_DISCARD);
    memcpy(mapped, vertices, bytes);
    CALL(ring, Unlock);
    DEV(SetStreamSource, 0, ring, used, stride);
    used += bytes;
}

static void prepare_overlay(IDirect3DBaseTexture9 *texture, D3DTEXTUREFILTERTYPE filter) {
    DEV(SetTexture, 0, texture);
    DEV(SetFVF, SCREEN_FVF);
    set_filter(0, filter, D3DTEXF_NONE);
    set_blend(D3DBLEND_SRCALPHA, D3DBLEND_INVSRCALPHA);
    STAGE(0, ALPHAOP, D3DTOP_MODULATE);
    STATE(ZENABLE, FALSE);
}

static void prepare_particles(void) {
    prepare_ring();
    prepare_overlay(make_texture(32, D3DFMT_A8R8G8B8), D3DTEXF_LINEAR);
    DEV(SetFVF, D3DFVF_XYZ | D3DFVF_DIFFUSE);
    set_blend(D3DBLEND_SRCALPHA, D3DBLEND_ONE);
    STATE(ZENABLE, TRUE);
    STATE(ZWRITEENABLE, FALSE);
    STATE(POINTSPRITEENABLE, TRUE);
    STATE(POINTSCALEENABLE, TRUE);
    STATE(POINTSIZE, float_bits(.12f));
    STATE(POINTSCALE_A, float_bits(0));
    STATE(POINTSCALE_C, float_bits(1));
}

static void draw_particles(float seconds) {
    struct {
        float x, y, z;
        DWORD color;
    } sparks[10 * BATCH];
    clear();
    set_camera(0, 2, -10);
    seed_random(1);
    for (int batch = 0; batch < 40; batch++) {
        for (size_t i = 0; i < ARRAYSIZE(sparks); i++) {
            float age = uniform(0, 1) + seconds;
            sparks[i].x = age * uniform(-9, 9);
            sparks[i].y = age * (uniform(12, 24) - 18 * age) - 3;
            sparks[i].z = age * uniform(-4, 4);
            sparks[i].color = random_color() & 0x3fffffff;
        }
        stream_vertices(sparks, sizeof sparks, sizeof *sparks);
        DEV(DrawPrimitive, D3DPT_POINTLIST, 0, ARRAYSIZE(sparks));
    }
}

static void prepare_smoke(void) { prepare_overlay(make_texture(128, D3DFMT_DXT5), D3DTEXF_LINEAR); }

static void draw_smoke(float seconds) {
    clear();
    seed_random(1);
    for (int puff = 0; puff < 40; puff++) {
        ScreenVertex quad[6];
        float x = uniform(0, width), y = uniform(0, height), radius = uniform(.1f, .4f) * height,
              angle = puff + seconds;
        make_quad(quad, 0, 0, 1, 1, random_color() & 0x7fffffff);
        for (int i = 0; i < 6; i++) {
            float u = radius * (2 * quad[i].u - 1), v = radius * (2 * quad[i].v - 1);
            quad[i].x = x + u * cosf(angle) - v * sinf(angle);
            quad[i].y = y + u * sinf(angle) + v * cosf(angle);
        }
        DEV(DrawPrimitiveUP, D3DPT_TRIANGLELIST, 2, quad, sizeof *quad);
    }
}

/* Makes a quad of a cell in an atlas of 16 by 16. */
static void make_atlas_quad(ScreenVertex quad[6], float x, float y, float w, float h, DWORD color) {
    DWORD cell = random_bits() >> 24;
    make_quad(quad, x, y, w, h, color);
    for (int i = 0; i < 6; i++) {
        quad[i].u = (quad[i].u + (cell & 15)) / 16;
        quad[i].v = (quad[i].v + (cell >> 4)) / 16;
    }
}

static IDirect3DBaseTexture9 *font;

static void prepare_text(void) {
    font = make_texture(256, D3DFMT_A8);
    prepare_overlay(font, D3DTEXF_LINEAR);
    STAGE(0, COLOROP, D3DTOP_SELECTARG2);
}

static void draw_panel(int x, int y) {
    ScreenVertex line[TEXT_COLUMNS][6];
    DEV(SetScissorRect, &(RECT){x, y, x + 520, y + 380});
    DEV(SetTexture, 0, NULL);
    make_quad(*line, x, y, 520, 380, 0xe0101018);
    DEV(DrawPrimitiveUP, D3DPT_TRIANGLELIST, 2, line, sizeof **line);
    DEV(SetTexture, 0, font);
    for (int row = 0; row < TEXT_ROWS; row++) {
        DWORD color = random_color() | 0xff000000;
        for (int column = 0; column < TEXT_COLUMNS; column++)
            make_atlas_quad(line[column], x + 4 + 9 * column, y + 4 + 16 * row, 8, 14, color);
        DEV(DrawPrimitiveUP, D3DPT_TRIANGLELIST, 2 * TEXT_COLUMNS, line, sizeof **line);
    }
}

static void draw_text(float seconds) {
    STATE(SCISSORTESTENABLE, FALSE);
    clear();
    STATE(SCISSORTESTENABLE, TRUE);
    seed_random(1);
    for (int panel = 0; panel < 12; panel++)
        draw_panel(panel % 4 * width / 4 + (int)(50 * seconds), panel / 4 * height / 3);
}

static void prepare_tiles(void) {
    prepare_ring();
    prepare_overlay(make_texture(512, D3DFMT_A8R8G8B8), D3DTEXF_POINT);
}

/* A ground layer and two sparser blended ones, of tiles at their own size. */
static void draw_tiles(float seconds) {
    ScreenVertex batch[BATCH][6];
    int scroll = 100 * seconds;
    seed_random(1);
    for (int layer = 0; layer < 3; layer++) {
        STATE(ALPHABLENDENABLE, layer > 0);
        for (int y = 0; y < height; y += 32) {
            for (int x = -scroll; x < width;) {
                int count = 0;
                for (; x < width && count < BATCH; x += 32 * (layer + 1))
                    make_atlas_quad(batch[count++], x, y, 32, 32, 0xffffffff);
                stream_vertices(batch, count * sizeof *batch, sizeof **batch);
                DEV(DrawPrimitive, D3DPT_TRIANGLELIST, 0, 2 * count);
            }
        }
    }
}

enum { VIDEO_WIDTH = 1280, VIDEO_HEIGHT = 720 };
static IDirect3DTexture9 *video;
static DWORD video_frame[VIDEO_HEIGHT][VIDEO_WIDTH];

static void prepare_upload(void) {
    for (int y = 0; y < VIDEO_HEIGHT; y++)
        for (int x = 0; x < VIDEO_WIDTH; x++)
            video_frame[y][x] = wave_texel((float)x / VIDEO_WIDTH, (float)y / VIDEO_HEIGHT, 1);
    DEV(CreateTexture, VIDEO_WIDTH, VIDEO_HEIGHT, 1, D3DUSAGE_DYNAMIC, D3DFMT_X8R8G8B8, D3DPOOL_DEFAULT, &video, NULL);
    prepare_overlay((IDirect3DBaseTexture9 *)video, D3DTEXF_LINEAR);
    set_blend(D3DBLEND_ONE, D3DBLEND_ZERO);
}

static void draw_upload(float seconds) {
    D3DLOCKED_RECT lock;
    CALL(video, LockRect, 0, &lock, NULL, D3DLOCK_DISCARD);
    for (int y = 0; y < VIDEO_HEIGHT; y++)
        memcpy((char *)lock.pBits + y * lock.Pitch, video_frame[(y + (int)(100 * seconds)) % VIDEO_HEIGHT],
               sizeof *video_frame);
    CALL(video, UnlockRect, 0);
    draw_fullscreen();
}

static IDirect3DSurface9 *copy;

static void prepare_read_back(void) {
    prepare_landscape();
    set_light();
    DEV(CreateOffscreenPlainSurface, width, height, D3DFMT_A8R8G8B8, D3DPOOL_SYSTEMMEM, &copy, NULL);
}

static void draw_read_back(float seconds) {
    D3DLOCKED_RECT lock;
    draw_landscape(seconds);
    DEV(GetRenderTargetData, target, copy);
    CALL(copy, LockRect, &lock, NULL, D3DLOCK_READONLY);
    CALL(copy, UnlockRect);
}

static IDirect3DSwapChain9 *swap_chain;

static void prepare_present(void) {
    D3DPRESENT_PARAMETERS present = {.BackBufferWidth = width,
                                     .BackBufferHeight = height,
                                     .BackBufferFormat = D3DFMT_A8R8G8B8,
                                     .SwapEffect = D3DSWAPEFFECT_COPY,
                                     .hDeviceWindow = open_window(width, height, TRUE),
                                     .Windowed = TRUE,
                                     .PresentationInterval = D3DPRESENT_INTERVAL_IMMEDIATE};
    prepare_landscape();
    set_light();
    DEV(CreateAdditionalSwapChain, &present, &swap_chain);
    CALL(swap_chain, GetBackBuffer, 0, D3DBACKBUFFER_TYPE_MONO, &target);
    DEV(SetRenderTarget, 0, target);
}

static void draw_present(float seconds) {
    draw_landscape(seconds);
    DEV(EndScene);
    CALL(swap_chain, Present, NULL, NULL, NULL, NULL, 0);
#ifdef _WIN32
    for (MSG message; PeekMessageA(&message, NULL, 0, 0, PM_REMOVE);) DispatchMessageA(&message);
#endif
    DEV(BeginScene);
}

const Scene streaming_scenes[] = {
    {"particles", "40,000 added point sprites through a ring buffer", prepare_particles, draw_particles},
    {"smoke", "40 huge, turned, blended quads", prepare_smoke, draw_smoke},
    {"text", "17,000 glyphs in scissored panels, by DrawPrimitiveUP", prepare_text, draw_text},
    {"tiles", "Three layers of unscaled tiles through a ring buffer", prepare_tiles, draw_tiles},
    {"upload", "A new 1280 by 720 video frame, stretched", prepare_upload, draw_upload},
    {"readback", "An untextured landscape, copied to system memory", prepare_read_back, draw_read_back},
    {"present", "The same, presented to a window (natively, to none)", prepare_present, draw_present},
    {0},
};
