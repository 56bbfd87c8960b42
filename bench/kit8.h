/* The benchmark's calls to Direct3D 8. Its headers clash with those of Direct3D 9, which the scenes' meshes and cameras
 * use, so this header names no type of either. The structs behind the pointers are the same in both. */
#pragma once

#include <windows.h>

extern struct IDirect3DDevice8 *device8;

/* These do what open_device and read_target do. */
void open_device8(int target_width, int target_height);
void read_target8(DWORD *pixels);
/* Draws a frame, and reads one pixel of it back. */
void run_frame8(void (*draw)(float seconds), float seconds);

typedef struct {
    struct IDirect3DVertexBuffer8 *vertices;
    struct IDirect3DIndexBuffer8 *indices;
    DWORD fvf;
    UINT stride, vertex_count, triangle_count;
} Mesh8;

/* Gives the mesh its buffers. The caller has filled in the rest. */
void fill_mesh8(Mesh8 *mesh, const void *vertices, const WORD *indices);
/* An A8R8G8B8 texture with all mip levels, whose texels come from `texel`. */
void *make_texture8(UINT size, DWORD (*texel)(float u, float v, float phase), float phase);
/* Turns on lighting, and bilinear filtering from the nearest mip level. */
void set_light_and_filter8(const void *light, const void *material, DWORD ambient);

void clear8(DWORD color);
void set_camera8(const void *view, const void *projection);
void draw_mesh8(const Mesh8 *mesh, const void *world, void *texture);
