#include "cases.h"

#include <stdio.h>

ScreenVertex screen_triangle[3] = {
    {7.5f, 7.5f, .5f, 1, ~0u, 0, 0}, {39.5f, 7.5f, .5f, 1, ~0u, 1, 0}, {7.5f, 39.5f, .5f, 1, ~0u, 0, 1}};

void draw_on_screen(DWORD fvf) {
    DEV(SetFVF, fvf);
    DEV(DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, screen_triangle, sizeof *screen_triangle);
}

void move_screen_triangle(float distance) {
    for (int i = 0; i < 3; i++) {
        screen_triangle[i].x += distance;
        screen_triangle[i].y += distance;
    }
}

void use_shaders(const char *vertex_assembly, const char *pixel_assembly) {
    Shaders shaders = make_shaders(vertex_assembly, pixel_assembly);
    set_shaders(shaders);
    if (shaders.vertex) RELEASE(shaders.vertex);
    if (shaders.pixel) RELEASE(shaders.pixel);
}

void use_texture(void) {
    IDirect3DTexture9 *texture;
    DEV(CreateTexture, 32, 32, 1, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &texture, NULL);
    DEV(SetTexture, 0, (IDirect3DBaseTexture9 *)texture);
    set_filter(0, D3DTEXF_LINEAR, D3DTEXF_NONE);
    RELEASE(texture);
}

void use_fresh_depth_buffer(void) {
    IDirect3DSurface9 *fresh;
    DEV(CreateDepthStencilSurface, SIDE, SIDE, D3DFMT_D24S8, D3DMULTISAMPLE_NONE, 0, FALSE, &fresh, NULL);
    DEV(SetDepthStencilSurface, fresh);
    DEV(Clear, 0, NULL, D3DCLEAR_TARGET, 0, 1, 0);
    RELEASE(fresh);
}

static void run(const char *name, void (*draw)(void)) {
    if (strstr(name, "_11")) {
        open_device11(SIDE, SIDE);
        draw();
        close_device11();
        return;
    }
    open_device(SIDE, SIDE);
    DEV(Clear, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER, 0, 1, 0);
    DEV(BeginScene);
    draw();
    DEV(EndScene);
    close_device();
}

int run_case(const Case *cases, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (!name) {
            puts(cases[i].name);
        } else if (!strcmp(name, cases[i].name)) {
            run(name, cases[i].draw);
            return 0;
        }
    }
    return name != NULL;
}
