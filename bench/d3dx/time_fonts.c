/* Times fonts, text meshes, sprites and lines. A size is a number of lines of text, characters, sprites or segments. */
#include "measure.h"
#include <stdio.h>
#include <string.h>

enum { MOST_LINES = 120 };

static const char *const hud[] = {
    "D3D9 59.94 fps Vsync off (1280x720), X8R8G8B8 (D24X8)",
    "HAL (pure hw vp): Software renderer",
    "Number of lights: 3, shadows: on",
    "Press F1 for help",
    "Rotate model: Left mouse button",
    "Rotate camera: Right mouse button",
    "Zoom camera: Mouse wheel scroll",
    "Toggle full screen",
    "Change device (F2)",
    "Health 100/100   Ammo 27 | 180",
    "Quest: bring the jade box to Vizier Kwan!",
    "Quit: ESC",
};
enum { HUD_LINES = sizeof hud / sizeof *hud };

static UINT count, frame;
static ID3DXFont *font;
static ID3DXSprite *sprite;
static ID3DXLine *line;
static IDirect3DTexture9 *texture;
static char paragraph[MOST_LINES * 64];
static D3DXVECTOR2 points[MOST_LINES * 10];

static ID3DXFont *make_font(INT font_height, UINT levels) {
    ID3DXFont *made;
    check(D3DXCreateFontA(device, font_height, 0, FW_BOLD, levels, FALSE, DEFAULT_CHARSET, OUT_DEFAULT_PRECIS,
                          DEFAULT_QUALITY, DEFAULT_PITCH, "Arial", &made),
          "D3DXCreateFont");
    return made;
}

static void draw_text(ID3DXFont *with, ID3DXSprite *batch, const char *text, RECT rect, DWORD format) {
    check(with->lpVtbl->DrawTextA(with, batch, text, -1, &rect, format, 0xffffff00) > 0 ? D3D_OK : E_FAIL, "DrawText");
}

static void draw_lines(ID3DXFont *with, ID3DXSprite *batch, DWORD format) {
    for (UINT i = 0; i < count; i++) {
        RECT rect = {(LONG)(i / 40 * 400), (LONG)(i % 40 * 16), width, height};
        draw_text(with, batch, hud[i % HUD_LINES], rect, format);
    }
}

static void begin_sprite(void) { CALL(sprite, Begin, D3DXSPRITE_ALPHABLEND | D3DXSPRITE_SORT_TEXTURE); }

static void create(void) {
    for (UINT i = 0; i < count / HUD_LINES; i++) {
        ID3DXFont *made = make_font(15 + (INT)i, 1);
        RELEASE(made);
    }
}

static void create_and_draw(UINT levels) {
    ID3DXFont *made = make_font(15, levels);
    begin_sprite();
    draw_lines(made, sprite, DT_NOCLIP);
    CALL(sprite, End);
    RELEASE(made);
}

static void draw_first(void) { create_and_draw(1); }
static void draw_first_with_levels(void) { create_and_draw(0); }

static void draw_with_sprite(void) {
    begin_sprite();
    draw_lines(font, sprite, DT_NOCLIP);
    CALL(sprite, End);
}

static void draw_alone(void) { draw_lines(font, NULL, 0); }

/* No number comes twice, so nothing that a font remembers of words helps. */
static void draw_numbers(void) {
    begin_sprite();
    for (UINT i = 0; i < count; i++) {
        char text[32];
        snprintf(text, sizeof text, "Score: %u", frame++);
        draw_text(font, sprite, text, (RECT){0, (LONG)(i % 40 * 16), width, height}, DT_NOCLIP);
    }
    CALL(sprite, End);
}

static void calculate(void) { draw_lines(font, NULL, DT_CALCRECT); }

static void wrap(void) {
    begin_sprite();
    draw_text(font, sprite, paragraph, (RECT){0, 0, 600, height}, DT_WORDBREAK | DT_CENTER | DT_NOCLIP);
    CALL(sprite, End);
}

static void create_mesh(void) {
    char text[MOST_LINES + 1] = "";
    memcpy(text, paragraph, count);
    ID3DXMesh *mesh;
    ID3DXBuffer *adjacency;
    check(D3DXCreateTextA(device, font->lpVtbl->GetDC(font), text, 0.001f, 0.4f, &mesh, &adjacency, NULL), "text");
    RELEASE(mesh);
    RELEASE(adjacency);
}

static void draw_sprites(void) {
    begin_sprite();
    for (UINT i = 0; i < count * 10; i++)
        CALL(sprite, Draw, texture, NULL, NULL, &(D3DXVECTOR3){points[i].x, points[i].y, 0}, 0xffffffff);
    CALL(sprite, End);
}

static void draw_segments(void) { CALL(line, Draw, points, count * 10, 0xffffffff); }

int main(void) {
    open_device(1280, 720);
    font = make_font(15, 1);
    check(D3DXCreateSprite(device, &sprite), "D3DXCreateSprite");
    check(D3DXCreateLine(device, &line), "D3DXCreateLine");
    CALL(line, SetWidth, 2);
    DEV(CreateTexture, 8, 8, 1, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &texture, NULL);
    for (size_t i = 0; i < sizeof points / sizeof *points; i++) points[i] = (D3DXVECTOR2){(float)i, uniform(100, 110)};

    /* The pixels are the device's work, and the same under either D3DX, so they are cut away. */
    STATE(SCISSORTESTENABLE, TRUE);
    DEV(SetScissorRect, &(RECT){0, 0, 1, 1});
    DEV(BeginScene);

    for (count = HUD_LINES; count <= MOST_LINES; count *= 10) {
        size_t length = 0;
        for (UINT i = 0; i < count; i++)
            length += snprintf(paragraph + length, sizeof paragraph - length, "%s. ", hud[i % HUD_LINES]);

        measure("create fonts", count / HUD_LINES, create);
        measure("create a font and draw", count, draw_first);
        measure("the same with mip levels", count, draw_first_with_levels);
        measure("draw text with a sprite", count, draw_with_sprite);
        measure("draw text without one", count, draw_alone);
        measure("draw new numbers", count, draw_numbers);
        measure("DT_CALCRECT", count, calculate);
        measure("DT_WORDBREAK", count, wrap);
        measure("D3DXCreateText", count, create_mesh);
        measure("draw sprites", count * 10, draw_sprites);
        measure("draw a wide line", count * 10, draw_segments);
    }

    DEV(EndScene);
    RELEASE(texture);
    RELEASE(line);
    RELEASE(sprite);
    RELEASE(font);
    close_device();
    return 0;
}
