/* Presents frames in which pixel 10,10 meets every verdict. `story COUNT [ENDING]` presents that many, and then
 * crashes, waits for ever, or exits with that status. It prints its arguments. */
#include "kit.h"

#include <stdio.h>

enum { SIDE = 64 };

/* Clockwise, unless it is mirrored. Pixel 10,10 is a quarter of the way along each short side. */
static void draw_triangle(DWORD color, float z, BOOL is_mirrored) {
    ScreenVertex vertices[3] = {{2, 2, z, 1, color, 0, 0}, {2, 2, z, 1, color, 0, 0}, {2, 2, z, 1, color, 0, 0}};
    vertices[is_mirrored ? 2 : 1].x = vertices[is_mirrored ? 1 : 2].y = 34;
    vertices[1].rhw = 2;
    DEV(SetFVF, SCREEN_FVF);
    DEV(DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, vertices, sizeof *vertices);
}

static void draw_with(D3DRENDERSTATETYPE test, DWORD color) {
    DEV(SetRenderState, test, TRUE);
    draw_triangle(color, .25f, FALSE);
    DEV(SetRenderState, test, FALSE);
}

static void draw_frame(int frame) {
    DEV(Clear, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER | D3DCLEAR_STENCIL, 0xff000000 | frame * 16, 1, 0);
    DEV(BeginScene);
    draw_triangle(0xffff0000, .5f, FALSE);
    draw_triangle(0xff00ff00, .5f, TRUE);
    draw_triangle(0xff00ff00, .75f, FALSE);
    draw_triangle(0xff00ff00, 2, FALSE);
    draw_with(D3DRS_SCISSORTESTENABLE, 0xff00ff00);
    draw_with(D3DRS_ALPHATESTENABLE, 0x1000ff00);
    draw_with(D3DRS_STENCILENABLE, 0xff00ff00);
    draw_with(D3DRS_ALPHABLENDENABLE, 0xff0000ff);
    DEV(EndScene);
}

static void set_up(void) {
    IDirect3DSurface9 *back_buffer;
    open_device(SIDE, SIDE);
    DEV(GetBackBuffer, 0, 0, D3DBACKBUFFER_TYPE_MONO, &back_buffer);
    DEV(SetRenderTarget, 0, back_buffer);
    RELEASE(back_buffer);
    DEV(SetScissorRect, &(RECT){20, 0, SIDE, SIDE});
    STATE(CULLMODE, D3DCULL_CCW);
    STATE(ALPHAFUNC, D3DCMP_GREATER);
    STATE(ALPHAREF, 128);
    STATE(STENCILFUNC, D3DCMP_EQUAL);
    STATE(STENCILREF, 3);
    STATE(DESTBLEND, D3DBLEND_ONE);
}

/* The compiler's complaint quotes this text, and so does the report. */
static void fail_with_markup(void) {
    static const char source[] = "#error <script>document.title='run'</script>\n";
    ID3DXBuffer *code;
    D3DXCompileShader(source, sizeof source - 1, NULL, NULL, "main", "ps_2_0", 0, &code, NULL, NULL);
}

int main(int argc, char **argv) {
    const char *ending = argc > 2 ? argv[2] : "0";
    for (int i = 1; i < argc; i++) printf("[%s]", argv[i]);
    set_up();
    if (!strcmp(ending, "markup")) fail_with_markup();
    for (long frame = 0, count = argc > 1 ? strtol(argv[1], NULL, 10) : 1; frame < count || !strcmp(ending, "endless");
         frame++) {
        draw_frame((int)(frame % 16));
        DEV(Present, NULL, NULL, NULL, NULL);
    }
    if (!strcmp(ending, "crash")) __builtin_trap();
    close_device();
    return (int)strtol(ending, NULL, 10);
}
