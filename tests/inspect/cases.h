/* What mistakes.c and innocents.c share: a list of named cases, and short ways to draw in them. */
#pragma once
#include "kit11.h"

enum { SIDE = 64 };

/* A case draws one frame: with Direct3D 11 if its name ends in _11, and otherwise with Direct3D 9. */
typedef struct {
    const char *name;
    void (*draw)(void);
} Case;
#define CASE(name) {#name, name}

/* Runs the case of this name, or lists the names if it is null. Gives the status to exit with. */
int run_case(const Case *cases, size_t count, const char *name);

/* Clockwise, and with the half-pixel shift. It shows the texture of use_texture at its own size. */
extern ScreenVertex screen_triangle[3];
void draw_on_screen(DWORD fvf);
void move_screen_triangle(float distance);

/* Either may be null, for fixed function. */
void use_shaders(const char *vertex_assembly, const char *pixel_assembly);
void use_texture(void);
/* Binds a depth buffer, and clears only the colour. */
void use_fresh_depth_buffer(void);
