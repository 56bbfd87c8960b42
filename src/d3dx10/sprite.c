/* ID3DX10Sprite. DrawSpritesBuffered collects sprites. Flush sorts them if Begin's flags say so, takes their corners to
 * clip space, and draws together the consecutive ones that share a texture. */
#include "d3dx9/math/lanes.h"
#include "d3dx10/sprite_pipeline.h"
#include "d3dx9/draw/sprite_order.h"

enum {
    MOST_IN_A_DRAW = 4096,
    DEPTH_SORTS = D3DX10_SPRITE_SORT_DEPTH_BACK_TO_FRONT | D3DX10_SPRITE_SORT_DEPTH_FRONT_TO_BACK,
};

typedef struct {
    ID3DX10Sprite iface;
    atomic_uint references;
    SpritePipeline pipeline;
    D3DXMATRIX view, projection;

    bool begun;
    UINT flags;
    ID3D10StateBlock *saved;

    ARRAY_OF(D3DX10_SPRITE) waiting;
    ARRAY_OF(SpriteQuad) order;
    ARRAY_OF(SpriteCorners) corners;
} Sprite;

static void drop_waiting(Sprite *sprite) {
    if (sprite->flags & D3DX10_SPRITE_ADDREF_TEXTURES)
        for (size_t i = 0; i < sprite->waiting.count; i++) RELEASE(sprite->waiting.items[i].pTexture);
    sprite->waiting.count = 0;
}

static void destroy(Sprite *sprite) {
    drop_waiting(sprite);
    ARRAY_FREE(sprite->waiting);
    ARRAY_FREE(sprite->order);
    ARRAY_FREE(sprite->corners);
    RELEASE(sprite->saved);
    sprite_pipeline_close(&sprite->pipeline);
    RELEASE(sprite->pipeline.device);
    memory_free(sprite);
}

DEFINE_UNKNOWN(sprite, ID3DX10Sprite, Sprite, destroy, &IID_ID3DX10Sprite)

static HRESULT WINAPI get_device(Sprite *sprite, ID3D10Device **device) {
    if (!device) return FAILURE("ID3DX10Sprite::GetDevice: the pointer for the device is null");
    *device = com_retain(sprite->pipeline.device);
    return S_OK;
}

static HRESULT copy_matrix(D3DXMATRIX *to, const D3DXMATRIX *from) {
    if (!to || !from) return FAILURE("ID3DX10Sprite: the pointer to a transform is null");
    *to = *from;
    return S_OK;
}

static HRESULT WINAPI get_view(Sprite *sprite, D3DXMATRIX *view) { return copy_matrix(view, &sprite->view); }
static HRESULT WINAPI set_view(Sprite *sprite, D3DXMATRIX *view) { return copy_matrix(&sprite->view, view); }
static HRESULT WINAPI get_projection(Sprite *sprite, D3DXMATRIX *to) { return copy_matrix(to, &sprite->projection); }
static HRESULT WINAPI set_projection(Sprite *sprite, D3DXMATRIX *from) {
    return copy_matrix(&sprite->projection, from);
}

static HRESULT WINAPI begin(Sprite *sprite, UINT flags) {
    if (sprite->begun) return FAILURE("ID3DX10Sprite::Begin: the previous Begin has had no End");
    if (flags >= D3DX10_SPRITE_ADDREF_TEXTURES * 2)
        return WRONG_ARGUMENT("ID3DX10Sprite::Begin: the flags %#x are not all D3DX10_SPRITE flags", flags);
    if (flags & D3DX10_SPRITE_SAVE_STATE) {
        HRESULT result = sprite->saved ? S_OK : sprite_pipeline_create_block(&sprite->pipeline, &sprite->saved);
        if (SUCCEEDED(result)) result = CALL(sprite->saved, Capture);
        if (FAILED(result)) return result;
    }

    sprite->flags = flags;
    sprite->begun = true;
    return S_OK;
}

ALWAYS_INLINE void set_corner(SpriteVertex *corner, Float4 position, const D3DX10_SPRITE *from, float u, float v) {
    *corner = (SpriteVertex){.uv = {u, v, (float)from->TextureIndex}, .colour = from->ColorModulate};
    STORE(&corner->position, position);
}

static void find_corners(SpriteCorners *corners, const D3DX10_SPRITE *from, const MatrixRows *to_clip) {
    MatrixRows world = load_rows(&from->matWorld);
    Float4 middle = world.row[3], right = world.row[0] / 2, up = world.row[1] / 2;
    float u = from->TexCoord.x, v = from->TexCoord.y, far_u = u + from->TexSize.x, far_v = v + from->TexSize.y;
    set_corner(&corners->at[0], times_matrix(up - right + middle, to_clip), from, u, v);
    set_corner(&corners->at[1], times_matrix(-up - right + middle, to_clip), from, u, far_v);
    set_corner(&corners->at[2], times_matrix(up + right + middle, to_clip), from, far_u, v);
    set_corner(&corners->at[3], times_matrix(right - up + middle, to_clip), from, far_u, far_v);
}

static float sorting_depth(const Sprite *sprite, const D3DX10_SPRITE *from, const MatrixRows *to_clip) {
    float depth = times_matrix(load_rows(&from->matWorld).row[3], to_clip)[2];
    return isnan(depth) ? 0 : sprite->flags & D3DX10_SPRITE_SORT_DEPTH_BACK_TO_FRONT ? -depth : depth;
}

/* Draws sprites that are `stride` bytes apart, sorted as `flags` say. */
static HRESULT draw(Sprite *sprite, const void *first, size_t count, size_t stride, UINT flags) {
    if (!count) return S_OK;
    if (!ARRAY_RESERVE(sprite->order, count) || !ARRAY_RESERVE(sprite->corners, MIN(count, MOST_IN_A_DRAW)))
        return E_OUTOFMEMORY;
#define SPRITE_AT(index) ((const D3DX10_SPRITE *)((const char *)first + (index) * stride))

    D3DXMATRIX product;
    MatrixRows to_clip = load_rows(D3DXMatrixMultiply(&product, &sprite->view, &sprite->projection));
    SpriteQuad *quads = sprite->order.items;
    for (size_t i = 0; i < count; i++) {
        quads[i] = (SpriteQuad){.texture = SPRITE_AT(i)->pTexture, .order = (uint32_t)i};
        if (flags & DEPTH_SORTS) quads[i].depth = sorting_depth(sprite, SPRITE_AT(i), &to_clip);
    }
    sprite_sort(quads, count, flags & D3DX10_SPRITE_SORT_TEXTURE, flags & DEPTH_SORTS);

    sprite_pipeline_bind(&sprite->pipeline);

    HRESULT result = S_OK;
    for (size_t start = 0, end = 0; SUCCEEDED(result) && start < count; start = end) {
        for (; end < MIN(count, start + MOST_IN_A_DRAW) && quads[end].texture == quads[start].texture; end++)
            find_corners(&sprite->corners.items[end - start], SPRITE_AT(quads[end].order), &to_clip);
        result = sprite_pipeline_draw(&sprite->pipeline, quads[start].texture, sprite->corners.items, end - start);
    }
    sprite_pipeline_unbind(&sprite->pipeline);
    return result;
}

static HRESULT WINAPI draw_buffered(Sprite *sprite, D3DX10_SPRITE *sprites, UINT count) {
    if (UNLIKELY(!sprite->begun)) return FAILURE("ID3DX10Sprite::DrawSpritesBuffered: Begin has not been called");
    if (UNLIKELY(!sprites)) return FAILURE("ID3DX10Sprite::DrawSpritesBuffered: the sprites are null");
    if (count > UINT32_MAX - sprite->waiting.count || !ARRAY_RESERVE(sprite->waiting, sprite->waiting.count + count))
        return E_OUTOFMEMORY;

    for (UINT i = 0; i < count; i++) {
        sprite->waiting.items[sprite->waiting.count++] = sprites[i];
        if (sprite->flags & D3DX10_SPRITE_ADDREF_TEXTURES) RETAIN(sprites[i].pTexture);
    }
    return S_OK;
}

static HRESULT WINAPI flush(Sprite *sprite) {
    if (!sprite->begun) return FAILURE("ID3DX10Sprite::Flush: Begin has not been called");
    HRESULT result = draw(sprite, sprite->waiting.items, sprite->waiting.count, sizeof(D3DX10_SPRITE), sprite->flags);
    drop_waiting(sprite);
    return result;
}

/* As on Windows, this needs no Begin, sorts nothing, and comes before the sprites that wait. */
static HRESULT WINAPI draw_immediate(Sprite *sprite, D3DX10_SPRITE *sprites, UINT count, UINT stride,
                                     IGNORED UINT flags) {
    if (!sprites) return FAILURE("ID3DX10Sprite::DrawSpritesImmediate: the sprites are null");
    return draw(sprite, sprites, count, stride ? stride : sizeof *sprites, 0);
}

static HRESULT WINAPI end(Sprite *sprite) {
    if (!sprite->begun) return FAILURE("ID3DX10Sprite::End: Begin has not been called");

    HRESULT result = flush(sprite);
    if (sprite->flags & D3DX10_SPRITE_SAVE_STATE) {
        CALL(sprite->saved, Apply);
        CALL(sprite->saved, ReleaseAllDeviceObjects);
    }
    sprite->begun = false;
    return result;
}

HRESULT WINAPI D3DX10CreateSprite(ID3D10Device *device, UINT batch, ID3DX10Sprite **result) {
    NAME_CALL("D3DX10CreateSprite");
    static const ID3DX10SpriteVtbl methods = {
        UNKNOWN_METHODS(sprite),
        METHOD(ID3DX10Sprite, Begin, begin),
        METHOD(ID3DX10Sprite, DrawSpritesBuffered, draw_buffered),
        METHOD(ID3DX10Sprite, Flush, flush),
        METHOD(ID3DX10Sprite, DrawSpritesImmediate, draw_immediate),
        METHOD(ID3DX10Sprite, End, end),
        METHOD(ID3DX10Sprite, GetViewTransform, get_view),
        METHOD(ID3DX10Sprite, SetViewTransform, set_view),
        METHOD(ID3DX10Sprite, GetProjectionTransform, get_projection),
        METHOD(ID3DX10Sprite, SetProjectionTransform, set_projection),
        METHOD(ID3DX10Sprite, GetDevice, get_device),
    };
    if (!device || !result) return INVALID_CALL("the device or the pointer for the result is null");
    *result = NULL;

    Sprite *sprite = memory_duplicate(&(Sprite){.iface = {&methods}, .references = 1}, sizeof *sprite);
    if (!sprite) return E_OUTOFMEMORY;
    D3DXMatrixIdentity(&sprite->view);
    D3DXMatrixIdentity(&sprite->projection);
    sprite->pipeline.device = com_retain(device);
    sprite->pipeline.capacity = batch ? MIN(batch, MOST_IN_A_DRAW) : MOST_IN_A_DRAW;

    HRESULT status = sprite_pipeline_open(&sprite->pipeline);
    if (FAILED(status))
        destroy(sprite);
    else
        *result = &sprite->iface;
    return status;
}
