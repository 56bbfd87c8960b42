/* ID3DXSprite. */
#include "d3dx9/draw/canvas.h"
#include <stdlib.h>

typedef struct {
    IDirect3DTexture9 *texture;
    float depth;     /* Signed so that the lowest is drawn first. */
    uintptr_t group; /* The texture, when sorting by it. */
    size_t order;
    CanvasVertex corners[4];
} Quad;

typedef struct {
    ID3DXSprite iface;
    atomic_uint references;
    IDirect3DDevice9 *device;
    Canvas canvas;
    DWORD flags;
    D3DXMATRIX transform, world_view, facing;
    float handedness;
    ARRAY_OF(Quad) quads;
    D3DSURFACE_DESC last_size; /* Of the last quad's texture. */
} Sprite;

#define SPRITE ((Sprite *)self)

static void drop_quads(Sprite *sprite) {
    for (size_t i = 0; !(sprite->flags & D3DXSPRITE_DO_NOT_ADDREF_TEXTURE) && i < sprite->quads.count; i++)
        RELEASE(sprite->quads.items[i].texture);
    sprite->quads.count = 0;
}

static HRESULT WINAPI forget(ID3DXSprite *self) {
    drop_quads(SPRITE);
    canvas_forget(&SPRITE->canvas);
    return D3D_OK;
}

static void destroy(Sprite *sprite) {
    forget(&sprite->iface);
    ARRAY_FREE(sprite->quads);
    RELEASE(sprite->device);
    memory_free(sprite);
}

DEFINE_UNKNOWN(sprite, ID3DXSprite, Sprite, destroy, &IID_ID3DXSprite)
DEFINE_GET_DEVICE(sprite, ID3DXSprite, Sprite)

static HRESULT WINAPI get_transform(ID3DXSprite *self, D3DXMATRIX *transform) {
    REQUIRE(transform);
    *transform = SPRITE->transform;
    return D3D_OK;
}

static HRESULT WINAPI set_transform(ID3DXSprite *self, const D3DXMATRIX *transform) {
    REQUIRE(transform);
    SPRITE->transform = *transform;
    return D3D_OK;
}

static HRESULT set_world_view(Sprite *sprite, const D3DXMATRIX *world, const D3DXMATRIX *view, float handedness) {
    D3DXMATRIX identity;
    D3DXMatrixIdentity(&identity);
    D3DXMatrixMultiply(&sprite->world_view, world ? world : &identity, view ? view : &identity);
    sprite->handedness = handedness;
    /* The camera's axes, in the sprites' space. */
    if (!D3DXMatrixInverse(&sprite->facing, NULL, &sprite->world_view)) sprite->facing = identity;
    for (int i = 0; i < 3; i++) STORE(&sprite->facing.m[i], normalise(load_floats(sprite->facing.m[i], 3)));
    return D3D_OK;
}

static HRESULT WINAPI set_left_handed(ID3DXSprite *self, const D3DXMATRIX *world, const D3DXMATRIX *view) {
    return set_world_view(SPRITE, world, view, 1);
}
static HRESULT WINAPI set_right_handed(ID3DXSprite *self, const D3DXMATRIX *world, const D3DXMATRIX *view) {
    return set_world_view(SPRITE, world, view, -1);
}

static HRESULT WINAPI begin(ID3DXSprite *self, DWORD flags) {
    REQUIRE(flags < D3DXSPRITE_DO_NOT_ADDREF_TEXTURE * 2);
    uint32_t wanted = CANVAS_SHIFTS | (flags & D3DXSPRITE_DONOTSAVESTATE ? CANVAS_DOES_NOT_SAVE : 0) |
                      (flags & D3DXSPRITE_DONOTMODIFY_RENDERSTATE ? CANVAS_KEEPS_STATES : 0) |
                      (flags & (D3DXSPRITE_OBJECTSPACE | D3DXSPRITE_BILLBOARD) ? CANVAS_KEEPS_TRANSFORMS : 0) |
                      (flags & D3DXSPRITE_ALPHABLEND ? CANVAS_BLENDS : 0);
    TRY(canvas_begin(&SPRITE->canvas, SPRITE->device, wanted));
    SPRITE->flags = flags;
    return D3D_OK;
}

static void place_corners(const Sprite *sprite, Quad *quad, RECT rect, Float4 centre, Float4 position) {
    Rows transform = load_rows(&sprite->transform), facing = load_rows(&sprite->facing),
         world_view = load_rows(&sprite->world_view);
    position[3] = 1;
    Float4 anchor = times_matrix(position, &transform);
    for (int i = 0; i < 4; i++) {
        float x = (float)(i == 1 || i == 2 ? rect.right : rect.left), y = (float)(i >= 2 ? rect.bottom : rect.top);
        Float4 offset = (Float4){fabsf(x - (float)rect.left), fabsf(y - (float)rect.top)} - centre;
        Float4 corner = times_matrix(position + offset, &transform);
        if (sprite->flags & D3DXSPRITE_BILLBOARD) corner = anchor + times_matrix(corner - anchor, &facing);
        STORE(&quad->corners[i].position, corner / corner[3]);
        quad->corners[i].u = x / (float)sprite->last_size.Width;
        quad->corners[i].v = y / (float)sprite->last_size.Height;
    }
    float depth = times_matrix(anchor, &world_view)[2] * sprite->handedness;
    if (isnan(depth)) depth = 0;
    quad->depth = sprite->flags & D3DXSPRITE_SORT_DEPTH_FRONTTOBACK   ? depth
                  : sprite->flags & D3DXSPRITE_SORT_DEPTH_BACKTOFRONT ? -depth
                                                                      : 0;
}

static HRESULT WINAPI draw(ID3DXSprite *self, IDirect3DTexture9 *texture, const RECT *rect, const D3DXVECTOR3 *centre,
                           const D3DXVECTOR3 *position, D3DCOLOR colour) {
    Sprite *sprite = SPRITE;
    REQUIRE(texture && sprite->canvas.begun);
    size_t count = sprite->quads.count;
    if (!ARRAY_RESERVE(sprite->quads, count + 1)) return E_OUTOFMEMORY;
    Quad *quad = &sprite->quads.items[count];
    if (!count || quad[-1].texture != texture) TRY(CALL(texture, GetLevelDesc, 0, &sprite->last_size));
    *quad = (Quad){
        .texture = texture, .group = sprite->flags & D3DXSPRITE_SORT_TEXTURE ? (uintptr_t)texture : 0, .order = count};
    for (int i = 0; i < 4; i++) quad->corners[i].colour = colour;
    place_corners(sprite, quad, rect ? *rect : (RECT){0, 0, sprite->last_size.Width, sprite->last_size.Height},
                  centre ? LOAD(centre) : (Float4){0}, position ? LOAD(position) : (Float4){0});
    if (!(sprite->flags & D3DXSPRITE_DO_NOT_ADDREF_TEXTURE)) RETAIN(texture);
    sprite->quads.count++;
    return D3D_OK;
}

static int compare_by_texture(const void *left, const void *right) {
    const Quad *a = left, *b = right;
    return a->group != b->group ? (a->group < b->group ? -1 : 1) : a->order < b->order ? -1 : 1;
}

static int compare_by_depth(const void *left, const void *right) {
    const Quad *a = left, *b = right;
    return a->depth != b->depth ? (a->depth < b->depth ? -1 : 1) : compare_by_texture(a, b);
}

static void sort(Sprite *sprite) {
    Quad *quads = sprite->quads.items;
    size_t count = sprite->quads.count;
    if (sprite->flags & D3DXSPRITE_SORT_TEXTURE) {
        /* Textures go in the order of their first use, since their addresses differ from run to run. */
        qsort(quads, count, sizeof *quads, compare_by_texture);
        for (size_t i = 0; i < count; i++)
            quads[i].group = i && quads[i].texture == quads[i - 1].texture ? quads[i - 1].group : quads[i].order;
    }
    qsort(quads, count, sizeof *quads, compare_by_depth);
}

static HRESULT WINAPI flush(ID3DXSprite *self) {
    Sprite *sprite = SPRITE;
    REQUIRE(sprite->canvas.begun);
    if (!sprite->quads.count) return D3D_OK;
    if (sprite->flags &
        (D3DXSPRITE_SORT_TEXTURE | D3DXSPRITE_SORT_DEPTH_FRONTTOBACK | D3DXSPRITE_SORT_DEPTH_BACKTOFRONT))
        sort(sprite);
    CanvasVertex vertices[CANVAS_MOST_QUADS][4];
    for (const Quad *quad = sprite->quads.items, *end = quad + sprite->quads.count; quad < end;) {
        IDirect3DTexture9 *texture = quad->texture;
        uint32_t count = 0;
        for (; quad < end && quad->texture == texture && count < CANVAS_MOST_QUADS; quad++)
            memcpy(vertices[count++], quad->corners, sizeof *vertices);
        CALL(sprite->device, SetTexture, 0, (IDirect3DBaseTexture9 *)texture);
        canvas_draw_quads(sprite->device, *vertices, count);
    }
    drop_quads(sprite);
    return D3D_OK;
}

static HRESULT WINAPI end(ID3DXSprite *self) {
    TRY(flush(self));
    canvas_end(&SPRITE->canvas);
    return D3D_OK;
}

static const ID3DXSpriteVtbl methods = {
    UNKNOWN_METHODS(sprite),
    .GetDevice = sprite_get_device,
    .GetTransform = get_transform,
    .SetTransform = set_transform,
    .SetWorldViewRH = set_right_handed,
    .SetWorldViewLH = set_left_handed,
    .Begin = begin,
    .Draw = draw,
    .Flush = flush,
    .End = end,
    .OnLostDevice = forget,
    .OnResetDevice = forget,
};

HRESULT WINAPI D3DXCreateSprite(IDirect3DDevice9 *device, ID3DXSprite **result) {
    REQUIRE(device && result);
    Sprite *sprite =
        memory_duplicate(&(Sprite){.iface = {&methods}, .references = 1, .device = device}, sizeof *sprite);
    *result = (ID3DXSprite *)sprite;
    if (!sprite) return E_OUTOFMEMORY;
    RETAIN(device);
    D3DXMatrixIdentity(&sprite->transform);
    return set_world_view(sprite, NULL, NULL, 1);
}
