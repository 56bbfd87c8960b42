/* A game's worth of compressed textures: far more than one frame shows, and some that change in every frame. The
 * textures' sides follow the screen's, and the sizes that the descriptions give are for 1920 by 1080. */
#include "kit11.h"
#include "scene.h"

#include <stdlib.h>

enum { MOST_LEVELS = 15, TEXTURES = 52, ATLAS_PAGES = 32, PAGES_A_FRAME = 16, PAGE_KINDS = 8 };

/* Covers the viewport. `view` is where the texture coordinates start, and how far they go. */
#define TEXTURED_QUAD \
    "cbuffer Quad { float4 view; }; Texture2D colors; SamplerState trilinear;\n" \
    "void vs(uint i : SV_VertexID, out float2 uv : TEXCOORD, out float4 at : SV_Position) {\n" \
    "    float2 corner = float2(i == 2 ? 2 : 0, i == 1 ? -1 : 1);\n" \
    "    uv = view.xy + corner * view.zw;\n" \
    "    at = float4(corner * float2(2, -2) + float2(-1, 1), 0, 1);\n" \
    "}\n" \
    "float4 ps(float2 uv : TEXCOORD) : SV_Target { return colors.Sample(trilinear, uv); }"

static ID3D11Buffer *quad_constants;

static void prepare_quads(void) {
    Program program = make_program(TEXTURED_QUAD, NULL, 0);
    ID3D11SamplerState *sampler = make_sampler(D3D11_FILTER_MIN_MAG_MIP_LINEAR, D3D11_TEXTURE_ADDRESS_WRAP);
    set_program(&program);
    DO(PSSetSamplers, 0, 1, &sampler);
    set_targets(1, &screen, NULL);
    quad_constants = make_constants(0, 4 * sizeof(float));
}

static void draw_quad(ID3D11ShaderResourceView *texture, const float view[4]) {
    fill_buffer(quad_constants, view, 4 * sizeof *view);
    DO(PSSetShaderResources, 0, 1, &texture);
    DO(Draw, 3, 0);
}

/* Shrinks a texture's side for a screen less than 1920 wide, and steeply, so that small trial runs take no time. */
static UINT scaled_side(UINT side) {
    for (int covered = 1920; covered >= 2 * width && side >= 16; covered /= 2) side /= 4;
    return side;
}

/* A block of BC7's mode 6, whose two endpoints are a colour and a slightly darker one. */
static void store_bc7_block(UINT64 *block, DWORD color) {
    block[0] = 1 << 6;
    for (int i = 0; i < 8; i++) block[0] |= (UINT64)((BYTE)(color >> i / 2 * 8) / 2 - i % 2 * 8) << (7 + 7 * i);
    block[1] = (UINT64)random_bits() << 32 | random_bits();
}

/* Makes a square of waves, in BC1, BC3 or BC7. The caller frees the memory. */
static D3D11_SUBRESOURCE_DATA make_blocks(UINT side, DXGI_FORMAT format, float phase) {
    UINT count = (side + 3) / 4, words = format == DXGI_FORMAT_BC1_UNORM ? 1 : 2;
    UINT64 *blocks = allocate((size_t)count * count * words, sizeof *blocks);
    for (UINT i = 0; i < count * count; i++) {
        UINT x = i % count, y = i / count;
        DWORD color = wave_texel((x + .5f) / count, (y + .5f) / count, phase);
        if (format == DXGI_FORMAT_BC7_UNORM)
            store_bc7_block(blocks + 2 * (size_t)i, color);
        else
            store_cell(blocks, i, words == 1 ? D3DFMT_DXT1 : D3DFMT_DXT5, color);
    }
    return (D3D11_SUBRESOURCE_DATA){blocks, count * words * sizeof *blocks, 0};
}

/* The texture lives as long as its view. */
static ID3D11ShaderResourceView *make_view(UINT side, UINT levels, DXGI_FORMAT format,
                                           const D3D11_SUBRESOURCE_DATA *data) {
    D3D11_TEXTURE2D_DESC desc = {side, side, levels, 1, format, {1, 0}, D3D11_USAGE_DEFAULT, D3D11_BIND_SHADER_RESOURCE,
                                 0,    0};
    ID3D11Texture2D *texture;
    ID3D11ShaderResourceView *view;
    CALL(device11, CreateTexture2D, &desc, data, &texture);
    CALL(device11, CreateShaderResourceView, (ID3D11Resource *)texture, NULL, &view);
    RELEASE(texture);
    return view;
}

static ID3D11ShaderResourceView *gallery[10 * TEXTURES];
static int gallery_count;

static void prepare_gallery_of(int count) {
    static const DXGI_FORMAT formats[] = {DXGI_FORMAT_BC1_UNORM, DXGI_FORMAT_BC3_UNORM, DXGI_FORMAT_BC1_UNORM,
                                          DXGI_FORMAT_BC7_UNORM};
    UINT side = scaled_side(2048);
    for (int kind = 0; kind < (int)ARRAYSIZE(formats); kind++) {
        D3D11_SUBRESOURCE_DATA data[MOST_LEVELS];
        UINT levels = 0;
        for (; side >> levels; levels++) data[levels] = make_blocks(side >> levels, formats[kind], kind);
        for (int i = kind; i < count; i += ARRAYSIZE(formats))
            gallery[i] = make_view(side, levels, formats[kind], data);
        while (levels) free((void *)data[--levels].pSysMem);
    }
    gallery_count = count;
    prepare_quads();
}

static void prepare_gallery(void) { prepare_gallery_of(TEXTURES); }
static void prepare_gallery10(void) { prepare_gallery_of(10 * TEXTURES); }

/* Each texture has a cell of the screen, and shows a part of itself that differs in each frame. */
static void draw_gallery(float seconds) {
    int rows = gallery_count == TEXTURES ? 4 : 20, columns = gallery_count / rows;
    for (int i = 0; i < gallery_count; i++) {
        int left = i % columns * width / columns, right = (i % columns + 1) * width / columns;
        int top = i / columns * height / rows, bottom = (i / columns + 1) * height / rows;
        float scale = (.7f + i % 5 * .6f) / scaled_side(2048);
        DO(RSSetViewports, 1, &(D3D11_VIEWPORT){left, top, right - left, bottom - top, 0, 1});
        draw_quad(gallery[i], (float[]){i * .13f + 9 * seconds, i * .29f + 7 * seconds, scale * (right - left),
                                        scale * (bottom - top)});
    }
}

static struct {
    ID3D11ShaderResourceView *view;
    ID3D11Resource *texture;
    D3D11_SUBRESOURCE_DATA pages[PAGE_KINDS];
    UINT page_side, pages_across, pages_a_frame;
} atlas;

static void upload_page(UINT column, UINT row, UINT kind) {
    UINT side = atlas.page_side;
    DO(UpdateSubresource, atlas.texture, 0,
       &(D3D11_BOX){column * side, row * side, 0, (column + 1) * side, (row + 1) * side, 1}, atlas.pages[kind].pSysMem,
       atlas.pages[kind].SysMemPitch, 0);
}

static void prepare_atlas_of(UINT pages_across, UINT pages_a_frame) {
    atlas.page_side = scaled_side(128);
    atlas.pages_across = pages_across;
    atlas.pages_a_frame = pages_a_frame;
    atlas.view = make_view(pages_across * atlas.page_side, 1, DXGI_FORMAT_BC3_UNORM, NULL);
    atlas.view->lpVtbl->GetResource(atlas.view, &atlas.texture);
    for (int i = 0; i < PAGE_KINDS; i++) atlas.pages[i] = make_blocks(atlas.page_side, DXGI_FORMAT_BC3_UNORM, i);
    for (UINT i = 0; i < pages_across * pages_across; i++) upload_page(i % pages_across, i / pages_across, i % 7);
    prepare_quads();
}

static void prepare_atlas(void) { prepare_atlas_of(ATLAS_PAGES, PAGES_A_FRAME); }
static void prepare_atlas10(void) { prepare_atlas_of(ATLAS_PAGES * 316 / 100, 10 * PAGES_A_FRAME); }

/* The screen is drawn in four bands, and new pages arrive before each. */
static void draw_atlas(float seconds) {
    float scale = .9f / (atlas.pages_across * scaled_side(128));
    for (int band = 0; band < 4; band++) {
        for (UINT i = 0; i < atlas.pages_a_frame / 4; i++) {
            UINT column = random_bits() % atlas.pages_across, row = random_bits() % atlas.pages_across;
            upload_page(column, row, random_bits() % PAGE_KINDS);
        }
        int top = band * height / 4, rows = (band + 1) * height / 4 - top;
        DO(RSSetViewports, 1, &(D3D11_VIEWPORT){0, top, width, rows, 0, 1});
        draw_quad(atlas.view, (float[]){5 * seconds, .25f * band + seconds, scale * width, scale * rows});
    }
}

const Scene asset_scenes[] = {
    {"gallery", "52 textures of BC1, BC3 and BC7, 208 MiB in all", prepare_gallery, draw_gallery},
    {"gallery10", "520 such textures, 2 GiB in all", prepare_gallery10, draw_gallery},
    {"atlas", "16 pages a frame streamed into 16 MiB of BC3", prepare_atlas, draw_atlas},
    {"atlas10", "160 pages a frame streamed into 160 MiB of BC3", prepare_atlas10, draw_atlas},
    {0},
};
