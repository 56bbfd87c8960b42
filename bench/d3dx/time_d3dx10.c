/* Times what D3DX 10 does not share with D3DX 9 or 11. A size is a number of lines, sprites, faces or vertices. */
#include "measure.h"
#include <d3dx10.h>
#include <stdlib.h>

enum { MOST_SIDE = 150, BONES = 32 };

static ID3D10Device *device10;
static ID3DX10Sprite *sprite;
static ID3DX10Font *font;
static ID3DX10Mesh *mesh;
static ID3DX10SkinInfo *skin;
static UINT count, side;

static D3DX10_SPRITE sprites[1200];
static D3DXVECTOR3 vertices[MOST_SIDE * MOST_SIDE][2], skinned[MOST_SIDE * MOST_SIDE][2];
static UINT indices[MOST_SIDE * MOST_SIDE * 6], attributes[MOST_SIDE * MOST_SIDE * 2];
static const D3D10_INPUT_ELEMENT_DESC elements[] = {
    {"POSITION", 0, DXGI_FORMAT_R32G32B32_FLOAT, .AlignedByteOffset = 0},
    {"NORMAL", 0, DXGI_FORMAT_R32G32B32_FLOAT, .AlignedByteOffset = 12},
};

static void create_sprite(void) {
    ID3DX10Sprite *made;
    check(D3DX10CreateSprite(device10, count * 10, &made), "D3DX10CreateSprite");
    RELEASE(made);
}

static void draw_sprites(void) {
    CALL(sprite, Begin, D3DX10_SPRITE_SAVE_STATE);
    CALL(sprite, DrawSpritesBuffered, sprites, count * 10);
    CALL(sprite, End);
}

static void draw_lines(ID3DX10Sprite *batch) {
    for (LONG i = 0; i < (LONG)count; i++) {
        RECT rect = {i / 40 * 400, i % 40 * 16, 1280, 720};
        INT drawn = font->lpVtbl->DrawTextA(font, batch, "Rotate camera: Right mouse button", -1, &rect, DT_NOCLIP,
                                            (D3DXCOLOR){1, 1, 0, 1});
        check(drawn > 0 ? S_OK : E_FAIL, "DrawText");
    }
}

static void draw_alone(void) { draw_lines(NULL); }

static void draw_with_sprite(void) {
    CALL(sprite, Begin, D3DX10_SPRITE_SORT_TEXTURE);
    draw_lines(sprite);
    CALL(sprite, End);
}

static void create_mesh(void) {
    if (mesh) RELEASE(mesh);
    check(D3DX10CreateMesh(device10, elements, 2, "POSITION", side * side, count, D3DX10_MESH_32_BIT, &mesh),
          "D3DX10CreateMesh");
    CALL(mesh, SetVertexData, 0, vertices);
    CALL(mesh, SetIndexData, indices, count * 3);
    CALL(mesh, SetAttributeData, attributes);
}

static void find_adjacency(void) { CALL(mesh, GenerateAdjacencyAndPointReps, 1e-6f); }

/* No vertices are split, since Microsoft's D3DX 10 often crashes after that. */
static void optimize(void) {
    create_mesh();
    find_adjacency();
    CALL(mesh, Optimize, D3DX10_MESHOPT_VERTEX_CACHE | D3DX10_MESHOPT_DO_NOT_SPLIT, NULL, NULL);
}

static void clone_mesh(void) {
    ID3DX10Mesh *made;
    CALL(mesh, CloneMesh, D3DX10_MESH_32_BIT, "POSITION", elements, 2, &made);
    RELEASE(made);
}

static void intersect(void) {
    UINT hits, face;
    float u, v, distance;
    ID3D10Blob *all = NULL;
    CALL(mesh, Intersect, &(D3DXVECTOR3){3.3f, 4.4f, -1}, &(D3DXVECTOR3){0, 0, 1}, &hits, &face, &u, &v, &distance,
         &all);
    check(all ? S_OK : E_FAIL, "Intersect");
    RELEASE(all);
}

static void create_skin(void) {
    if (skin) RELEASE(skin);
    check(D3DX10CreateSkinInfo(&skin), "D3DX10CreateSkinInfo");
    CALL(skin, AddVertices, side * side);
    CALL(skin, AddBones, BONES);
    for (UINT v = 0; v < side * side; v++)
        for (UINT i = 0; i < 2; i++) CALL(skin, AddBoneInfluences, (v / side + i) % BONES, 1, &v, &(float){0.5f});
}

static void move_vertices(void) {
    D3DXMATRIX bones[BONES];
    for (int i = 0; i < BONES; i++) D3DXMatrixTranslation(&bones[i], (float)i, 0, 0);
    D3DX10_SKINNING_CHANNEL channels[] = {{0, 0, FALSE}, {12, 12, TRUE}};
    CALL(skin, DoSoftwareSkinning, 0, side * side, vertices, sizeof *vertices, skinned, sizeof *skinned, bones, bones,
         channels, 2);
}

static void make_grid(void) {
    count = 0;
    for (UINT y = 0, v = 0; y < side; y++)
        for (UINT x = 0; x < side; x++, v++) {
            vertices[v][0] = (D3DXVECTOR3){(float)x, (float)y, 0};
            if (x + 1 == side || y + 1 == side) continue;

            const UINT square[] = {v, v + side, v + 1, v + 1, v + side, v + side + 1};
            for (UINT i = 0; i < 6; i++) indices[count * 3 + i] = square[i];
            for (UINT i = 0; i < 2; i++) attributes[count++] = x * 4 / side;
        }
}

int main(void) {
    check(D3DX10CreateDevice(NULL, D3D10_DRIVER_TYPE_HARDWARE, NULL, 0, &device10), "D3DX10CreateDevice");
    check(D3DX10CreateSprite(device10, 0, &sprite), "D3DX10CreateSprite");
    check(D3DX10CreateFontA(device10, 15, 0, FW_BOLD, 1, FALSE, DEFAULT_CHARSET, 0, 0, 0, "Arial", &font),
          "D3DX10CreateFont");

    /* The pixels are the device's work, and the same under either D3DX, so the target has only one. */
    ID3D10Texture2D *texture;
    ID3D10RenderTargetView *target;
    ID3D10ShaderResourceView *glyphs;
    D3D10_TEXTURE2D_DESC desc = {1, 1, 1, 1, DXGI_FORMAT_R8G8B8A8_UNORM, {1, 0}, .BindFlags = D3D10_BIND_RENDER_TARGET};
    CALL(device10, CreateTexture2D, &desc, NULL, &texture);
    CALL(device10, CreateRenderTargetView, (ID3D10Resource *)texture, NULL, &target);
    CALL(font, GetGlyphData, 40, &glyphs, NULL, NULL);
    device10->lpVtbl->OMSetRenderTargets(device10, 1, &target, NULL);
    device10->lpVtbl->RSSetViewports(device10, 1, &(D3D10_VIEWPORT){0, 0, 1280, 720, 0, 1});
    for (size_t i = 0; i < sizeof sprites / sizeof *sprites; i++) {
        sprites[i] = (D3DX10_SPRITE){.TexSize = {1, 1}, .ColorModulate = {1, 1, 1, 1}, .pTexture = glyphs};
        D3DXMatrixTranslation(&sprites[i].matWorld, uniform(0, 1280), uniform(0, 720), 0.5f);
    }

    for (count = 12; count <= 120; count *= 10) {
        measure("create a sprite", count * 10, create_sprite);
        measure("draw text with a sprite", count, draw_with_sprite);
        measure("draw text without one", count, draw_alone);
        measure("draw sprites", count * 10, draw_sprites);
    }

    for (side = 48; side <= MOST_SIDE; side += MOST_SIDE - 48) {
        make_grid();
        measure("create a mesh", count, create_mesh);
        measure("find its adjacency", count, find_adjacency);
        measure("both, and optimize", count, optimize);
        measure("CloneMesh", count, clone_mesh);
        measure("Intersect", count, intersect);
        measure("create a skin", side * side, create_skin);
        measure("DoSoftwareSkinning", side * side, move_vertices);
    }

    RELEASE(skin);
    RELEASE(mesh);
    RELEASE(glyphs);
    RELEASE(target);
    RELEASE(texture);
    RELEASE(font);
    RELEASE(sprite);
    RELEASE(device10);
    return 0;
}
