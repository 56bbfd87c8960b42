/* Direct3D 8. Its layer can cost time only in calls, so the scene is the one with the most of those. */
#include "kit8.h"
#include "scene.h"

static Mesh8 mesh;
static void *textures[8];

static void prepare_calls(void) {
    Grid grid = lay_out_grid(6, 4, torus_point);
    mesh = (Mesh8){.fvf = MESH_FVF,
                   .stride = sizeof(MeshVertex),
                   .vertex_count = grid.vertex_count,
                   .triangle_count = grid.index_count / 3};
    fill_mesh8(&mesh, grid.vertices, grid.indices);
    free_grid(grid);

    for (int i = 0; i < 8; i++) textures[i] = make_texture8(32, wave_texel, uniform(0, 6));
    set_light_and_filter8(&sun, &clay, AMBIENT_COLOR);
}

static void draw_calls(float seconds) {
    D3DXMATRIX view, projection;
    aim(&view, &projection, (D3DXVECTOR3){0, 110, -70});
    clear8(CLEAR_COLOR);
    set_camera8(&view, &projection);
    for (int i = 0; i < 70 * 70; i++) {
        D3DXMATRIX world = grid_cell(i, 70, 2.2f, seconds);
        draw_mesh8(&mesh, &world, textures[i % 8]);
    }
}

const Scene direct3d8_scenes[] = {
    {"calls8", "The scene `calls`, through Direct3D 8", prepare_calls, draw_calls},
    {0},
};
