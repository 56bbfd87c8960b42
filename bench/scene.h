/* A benchmark scene, and the meshes, textures and cameras that scenes are made of. */
#pragma once

#include "kit.h"

#include <math.h>

typedef struct {
    const char *name, *description;
    void (*prepare)(void);
    void (*draw)(float seconds);
} Scene;

/* Each list ends with a null name. */
extern const Scene basic_scenes[], texture_scenes[], pass_scenes[], shader_scenes[], streaming_scenes[],
    direct3d8_scenes[], direct3d11_scenes[], stage_scenes[], effect_scenes[], asset_scenes[], load_scenes[],
    load11_scenes[];

typedef struct {
    D3DXVECTOR3 position, normal;
    float u, v;
} MeshVertex;
#define MESH_FVF (D3DFVF_XYZ | D3DFVF_NORMAL | D3DFVF_TEX1)

typedef struct {
    IDirect3DVertexBuffer9 *vertices;
    IDirect3DIndexBuffer9 *indices;
    UINT vertex_count, triangle_count;
} Mesh;

typedef struct {
    IDirect3DBaseTexture9 *texture;
    IDirect3DSurface9 *surface;
} RenderTexture;

DWORD random_color(void);
/* Smooth, tiling waves in every channel, so that right renderers agree closely. */
DWORD wave_texel(float u, float v, float phase);
/* A cell is a texel, or a block of a compressed format. */
void store_cell(void *row, UINT x, D3DFORMAT format, DWORD color);
/* With all mip levels. The formats are those that store_cell takes. */
IDirect3DBaseTexture9 *make_texture(UINT size, D3DFORMAT format);
IDirect3DBaseTexture9 *make_cube_texture(UINT size);
IDirect3DBaseTexture9 *make_volume_texture(UINT size);
RenderTexture make_render_texture(UINT texture_width, UINT texture_height, D3DFORMAT format);
void set_address(int sampler, D3DTEXTUREADDRESS mode);

IDirect3DVertexBuffer9 *make_vertices(const void *data, UINT bytes);
IDirect3DIndexBuffer9 *make_indices(const WORD *data, UINT count);
/* A surface as triangles in memory, for either API. */
typedef struct {
    MeshVertex *vertices;
    WORD *indices;
    UINT vertex_count, index_count;
} Grid;
Grid lay_out_grid(int rows, int columns, MeshVertex (*surface)(float u, float v));
void free_grid(Grid grid);
MeshVertex torus_point(float u, float v);
MeshVertex hill_point(float u, float v);

Mesh make_grid(int rows, int columns, MeshVertex (*surface)(float u, float v));
Mesh make_torus(int rings, int sides);
Mesh make_hills(int cells);
void make_quad(ScreenVertex out[6], float x, float y, float w, float h, DWORD color);
void bind_mesh(const Mesh *mesh);
void draw_bound_mesh(const Mesh *mesh);
void draw_mesh(const Mesh *mesh);
/* Covers the viewport. */
void draw_fullscreen(void);

#define CLEAR_COLOR 0xff203040
#define AMBIENT_COLOR 0x303030
extern const D3DLIGHT9 sun;
extern const D3DMATERIAL9 clay;

void clear(void);
void set_light(void);
/* Makes the view of the origin and the projection, and returns their product. */
D3DXMATRIX aim(D3DXMATRIX *view, D3DXMATRIX *projection, D3DXVECTOR3 eye);
/* The view of the origin, times the projection. */
D3DXMATRIX look_from(float x, float y, float z);
/* Sets the fixed-function view and projection, and their transposed product in c4 to c7, which it returns as it is. */
D3DXMATRIX set_camera(float x, float y, float z);
void set_transposed(UINT first_register, const D3DXMATRIX *matrix);
void set_pixel_constant(UINT index, float x, float y, float z, float w);
/* Where the i-th of columns * columns tumbling objects stands. */
D3DXMATRIX grid_cell(int i, int columns, float spacing, float seconds);

/* The landscape is 64 tori over hills that reach the horizon. Each object's matrix goes to the fixed-function world
 * transform, and to c0 to c3 for shaders that start with LANDSCAPE_TRANSFORM. */
void prepare_landscape(void);
void draw_landscape_objects(float seconds);
/* Clears, sets the camera and draws the objects. */
void draw_landscape(float seconds);
#define LANDSCAPE_EYE 1, 4, -10
/* Leaves the position in the world in r0 and the normal in r1. */
#define LANDSCAPE_TRANSFORM(position) \
    "dcl_position v0\n dcl_normal v1\n dcl_texcoord v2\n m4x4 r0, v0, c0\n m4x4 " position \
    ", r0, c4\n m3x3 r1.xyz, v1, c0\n"
