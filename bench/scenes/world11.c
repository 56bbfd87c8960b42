/* See world11.h. */
#include "world11.h"

#define PER_INSTANCE(row) {"WORLD", row, DXGI_FORMAT_R32G32B32A32_FLOAT, 1, 16 * row, D3D11_INPUT_PER_INSTANCE_DATA, 1}
const D3D11_INPUT_ELEMENT_DESC elements[] = {
    {"POSITION", 0, DXGI_FORMAT_R32G32B32_FLOAT, 0, 0, D3D11_INPUT_PER_VERTEX_DATA, 0},
    {"NORMAL", 0, DXGI_FORMAT_R32G32B32_FLOAT, 0, 12, D3D11_INPUT_PER_VERTEX_DATA, 0},
    {"TEXCOORD", 0, DXGI_FORMAT_R32G32_FLOAT, 0, 24, D3D11_INPUT_PER_VERTEX_DATA, 0},
    PER_INSTANCE(0),
    PER_INSTANCE(1),
    PER_INSTANCE(2),
    PER_INSTANCE(3)};

Model torus, hills;
ID3D11Buffer *object_constants;
static ID3D11Buffer *frame_constants;

Model make_model(int rows, int columns, MeshVertex (*surface)(float u, float v)) {
    Grid grid = lay_out_grid(rows, columns, surface);
    Model model = {make_buffer(D3D11_BIND_VERTEX_BUFFER, grid.vertices, grid.vertex_count * sizeof(MeshVertex)),
                   make_buffer(D3D11_BIND_INDEX_BUFFER, grid.indices, grid.index_count * sizeof(WORD)),
                   grid.index_count};
    free_grid(grid);
    return model;
}

void bind_model(const Model *model) {
    DO(IASetVertexBuffers, 0, 1, &model->vertices, &(UINT){sizeof(MeshVertex)}, &(UINT){0});
    DO(IASetIndexBuffer, model->indices, DXGI_FORMAT_R16_UINT, 0);
}

void set_sampler(UINT slot, D3D11_FILTER filter, D3D11_TEXTURE_ADDRESS_MODE address) {
    ID3D11SamplerState *sampler = make_sampler(filter, address);
    DO(PSSetSamplers, slot, 1, &sampler);
}

void prepare_world(void) {
    enum { SIDE = 512 };
    DWORD *texels = allocate(SIDE * SIDE, sizeof *texels);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) texels[y * SIDE + x] = wave_texel((float)x / SIDE, (float)y / SIDE, 0);
    Image albedo = make_image(SIDE, SIDE, DXGI_FORMAT_R8G8B8A8_UNORM, D3D11_BIND_SHADER_RESOURCE, 1, texels);
    free(texels);
    DO(PSSetShaderResources, 0, 1, &albedo.view);
    set_sampler(0, D3D11_FILTER_MIN_MAG_MIP_LINEAR, D3D11_TEXTURE_ADDRESS_WRAP);
    torus = make_model(32, 16, torus_point);
    hills = make_model(64, 64, hill_point);
    frame_constants = make_constants(0, 9 * sizeof(D3DXVECTOR4));
    object_constants = make_constants(1, sizeof(D3DXMATRIX));
}

void set_frame(float x, float y, float z) {
    struct {
        D3DXMATRIX matrices[2];
        D3DXVECTOR4 eye;
    } frame = {.matrices[0] = look_from(x, y, z), .eye = {x, y, z, 1}};
    D3DXMATRIX view, projection;
    D3DXMatrixLookAtLH(&view, &(D3DXVECTOR3){-9, 24, -15}, &(D3DXVECTOR3){0, 0, 0}, &(D3DXVECTOR3){0, 1, 0});
    D3DXMatrixMultiply(&frame.matrices[1], &view, D3DXMatrixOrthoLH(&projection, 36, 36, 1, 64));
    for (int i = 0; i < 2; i++) D3DXMatrixTranspose(&frame.matrices[i], &frame.matrices[i]);
    fill_buffer(frame_constants, &frame, sizeof frame);
}

void begin_pass(const Program *program, UINT count, const Image *colors, const Image *depth_buffer) {
    set_program(program);
    set_targets(count, colors, depth_buffer);
    for (UINT i = 0; i < count; i++) DO(ClearRenderTargetView, colors[i].target, (float[]){.125f, .19f, .25f, 1});
    if (depth_buffer) DO(ClearDepthStencilView, depth_buffer->depth, D3D11_CLEAR_DEPTH | D3D11_CLEAR_STENCIL, 1, 0);
}

void draw_model(const Model *model, D3DXMATRIX world) {
    fill_buffer(object_constants, D3DXMatrixTranspose(&world, &world), sizeof world);
    bind_model(model);
    DO(DrawIndexed, model->index_count, 0, 0);
}

void draw_world(float seconds) {
    D3DXMATRIX identity;
    draw_model(&hills, *D3DXMatrixIdentity(&identity));
    for (int i = 0; i < 64; i++) draw_model(&torus, grid_cell(i, 8, 2.5f, seconds));
}
