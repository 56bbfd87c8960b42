/* Meshes, cameras and lights for the scenes. */
#include "scene.h"

IDirect3DVertexBuffer9 *make_vertices(const void *data, UINT bytes) {
    IDirect3DVertexBuffer9 *buffer;
    void *mapped;
    DEV(CreateVertexBuffer, bytes, D3DUSAGE_WRITEONLY, 0, D3DPOOL_DEFAULT, &buffer, NULL);
    CALL(buffer, Lock, 0, 0, &mapped, 0);
    memcpy(mapped, data, bytes);
    CALL(buffer, Unlock);
    return buffer;
}

IDirect3DIndexBuffer9 *make_indices(const WORD *data, UINT count) {
    IDirect3DIndexBuffer9 *buffer;
    void *mapped;
    DEV(CreateIndexBuffer, count * sizeof *data, D3DUSAGE_WRITEONLY, D3DFMT_INDEX16, D3DPOOL_DEFAULT, &buffer, NULL);
    CALL(buffer, Lock, 0, 0, &mapped, 0);
    memcpy(mapped, data, count * sizeof *data);
    CALL(buffer, Unlock);
    return buffer;
}

Grid lay_out_grid(int rows, int columns, MeshVertex (*surface)(float u, float v)) {
    Grid grid = {.vertex_count = (rows + 1) * (columns + 1), .index_count = 6 * rows * columns};
    MeshVertex *vertex = grid.vertices = allocate(grid.vertex_count, sizeof *vertex);
    for (int row = 0; row <= rows; row++)
        for (int column = 0; column <= columns; column++)
            *vertex++ = surface((float)row / rows, (float)column / columns);

    grid.indices = allocate(grid.index_count, sizeof *grid.indices);
    for (int cell = 0; cell < rows * columns; cell++) {
        WORD a = cell + cell / columns, b = a + columns + 1;
        memcpy(&grid.indices[6 * cell], (WORD[]){a, a + 1, b, b, a + 1, b + 1}, 6 * sizeof *grid.indices);
    }
    return grid;
}

void free_grid(Grid grid) {
    free(grid.vertices);
    free(grid.indices);
}

Mesh make_grid(int rows, int columns, MeshVertex (*surface)(float u, float v)) {
    Grid grid = lay_out_grid(rows, columns, surface);
    Mesh mesh = {make_vertices(grid.vertices, grid.vertex_count * sizeof *grid.vertices),
                 make_indices(grid.indices, grid.index_count), grid.vertex_count, grid.index_count / 3};
    free_grid(grid);
    return mesh;
}

MeshVertex torus_point(float u, float v) {
    float a = 2 * D3DX_PI * u, b = 2 * D3DX_PI * v, radius = 1 + .45f * cosf(b);
    return (MeshVertex){{radius * cosf(a), .45f * sinf(b), radius * sinf(a)},
                        {cosf(b) * cosf(a), sinf(b), cosf(b) * sinf(a)},
                        4 * u,
                        2 * v};
}

MeshVertex hill_point(float u, float v) {
    return (MeshVertex){{120 * u - 60, sinf(40 * u) * cosf(34 * v) - 2, 120 * v - 60}, {0, 1, 0}, 24 * u, 24 * v};
}

Mesh make_torus(int rings, int sides) { return make_grid(rings, sides, torus_point); }
Mesh make_hills(int cells) { return make_grid(cells, cells, hill_point); }

void make_quad(ScreenVertex out[6], float x, float y, float w, float h, DWORD color) {
    static const float corners[6][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}};
    for (int i = 0; i < 6; i++) {
        float u = corners[i][0], v = corners[i][1];
        out[i] = (ScreenVertex){x + u * w - .5f, y + v * h - .5f, .5f, 1, color, u, v};
    }
}

void bind_mesh(const Mesh *mesh) {
    DEV(SetFVF, MESH_FVF);
    DEV(SetStreamSource, 0, mesh->vertices, 0, sizeof(MeshVertex));
    DEV(SetIndices, mesh->indices);
}

void draw_bound_mesh(const Mesh *mesh) {
    DEV(DrawIndexedPrimitive, D3DPT_TRIANGLELIST, 0, 0, mesh->vertex_count, 0, mesh->triangle_count);
}

void draw_mesh(const Mesh *mesh) {
    bind_mesh(mesh);
    draw_bound_mesh(mesh);
}

void draw_fullscreen(void) {
    D3DVIEWPORT9 viewport;
    ScreenVertex quad[6];
    DEV(GetViewport, &viewport);
    make_quad(quad, 0, 0, viewport.Width, viewport.Height, 0xffffffff);
    DEV(SetFVF, SCREEN_FVF);
    DEV(DrawPrimitiveUP, D3DPT_TRIANGLELIST, 2, quad, sizeof *quad);
}

void clear(void) { DEV(Clear, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER | D3DCLEAR_STENCIL, CLEAR_COLOR, 1, 0); }

const D3DLIGHT9 sun = {
    .Type = D3DLIGHT_DIRECTIONAL, .Diffuse = {1, 1, .9f, 1}, .Specular = {1, 1, 1, 1}, .Direction = {.3f, -.8f, .5f}};
const D3DMATERIAL9 clay = {
    .Diffuse = {.9f, .8f, .7f, 1}, .Ambient = {1, 1, 1, 1}, .Specular = {.5f, .5f, .5f, 1}, .Power = 16};

void set_light(void) {
    DEV(SetLight, 0, &sun);
    DEV(LightEnable, 0, TRUE);
    DEV(SetMaterial, &clay);
    STATE(AMBIENT, AMBIENT_COLOR);
    STATE(LIGHTING, TRUE);
}

D3DXMATRIX aim(D3DXMATRIX *view, D3DXMATRIX *projection, D3DXVECTOR3 eye) {
    D3DXMATRIX both;
    D3DXMatrixLookAtLH(view, &eye, &(D3DXVECTOR3){0, 0, 0}, &(D3DXVECTOR3){0, 1, 0});
    D3DXMatrixPerspectiveFovLH(projection, 1, (float)width / height, .25f, 200);
    return *D3DXMatrixMultiply(&both, view, projection);
}

D3DXMATRIX look_from(float x, float y, float z) {
    D3DXMATRIX view, projection;
    return aim(&view, &projection, (D3DXVECTOR3){x, y, z});
}

D3DXMATRIX set_camera(float x, float y, float z) {
    D3DXMATRIX view, projection, both = aim(&view, &projection, (D3DXVECTOR3){x, y, z});
    DEV(SetTransform, D3DTS_VIEW, &view);
    DEV(SetTransform, D3DTS_PROJECTION, &projection);
    set_transposed(4, &both);
    return both;
}

void set_transposed(UINT first_register, const D3DXMATRIX *matrix) {
    D3DXMATRIX transposed;
    DEV(SetVertexShaderConstantF, first_register, (float *)D3DXMatrixTranspose(&transposed, matrix), 4);
}

void set_pixel_constant(UINT index, float x, float y, float z, float w) {
    DEV(SetPixelShaderConstantF, index, (float[]){x, y, z, w}, 1);
}

D3DXMATRIX grid_cell(int i, int columns, float spacing, float seconds) {
    D3DXMATRIX world;
    int row = i / columns, column = i % columns;
    D3DXMatrixRotationYawPitchRoll(&world, i + seconds, .7f * i, 0);
    world._41 = spacing * (column - (columns - 1) / 2.f);
    world._43 = spacing * (row - (columns - 1) / 2.f);
    return world;
}

static Mesh torus, hills;

void prepare_landscape(void) {
    torus = make_torus(32, 16);
    hills = make_hills(64);
}

static void draw_object(const Mesh *mesh, const D3DXMATRIX *world) {
    DEV(SetTransform, D3DTS_WORLD, world);
    set_transposed(0, world);
    draw_mesh(mesh);
}

void draw_landscape_objects(float seconds) {
    D3DXMATRIX world;
    draw_object(&hills, D3DXMatrixIdentity(&world));
    for (int i = 0; i < 64; i++) {
        world = grid_cell(i, 8, 2.5f, seconds);
        draw_object(&torus, &world);
    }
}

void draw_landscape(float seconds) {
    clear();
    set_camera(LANDSCAPE_EYE);
    draw_landscape_objects(seconds);
}
