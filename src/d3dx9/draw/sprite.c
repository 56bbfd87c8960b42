/* ID3DXSprite. Draw collects quads. Flush sorts them if Begin's flags say so, and then draws together the consecutive
 * quads that share a texture. */
#include "d3dx9/draw/canvas.h"
#include "d3dx9/draw/sprite_order.h"

enum {
    DEPTH_SORTS = D3DXSPRITE_SORT_DEPTH_FRONTTOBACK | D3DXSPRITE_SORT_DEPTH_BACKTOFRONT,
    /* The flags that decide which states Begin sets. */
    STATE_FLAGS =
        D3DXSPRITE_DONOTMODIFY_RENDERSTATE | D3DXSPRITE_OBJECTSPACE | D3DXSPRITE_BILLBOARD | D3DXSPRITE_ALPHABLEND,
};

typedef struct {
    CanvasVertex at[4];
} QuadCorners;
typedef ARRAY_OF(QuadCorners) CornerArray;

typedef struct {
    ID3DXSprite iface;
    atomic_uint references;
    IDirect3DDevice9 *device;
    DeviceState filters[5];

    bool begun;
    DWORD flags;
    IDirect3DStateBlock9 *saved;
    DWORD saved_flags; /* The STATE_FLAGS with which `saved` was recorded. */

    D3DXMATRIX transform, world_view;
    float handedness; /* 1 if the view is left-handed, and -1 if it is right-handed. */

    ARRAY_OF(SpriteQuad) quads;
    CornerArray corners, sorted_corners;
    D3DSURFACE_DESC last_size; /* Describes the last quad's texture, which the next quad usually shares. */
} Sprite;

static void drop_quads(Sprite *sprite) {
    if (!(sprite->flags & D3DXSPRITE_DO_NOT_ADDREF_TEXTURE))
        for (size_t i = 0; i < sprite->quads.count; i++) RELEASE(sprite->quads.items[i].texture);
    sprite->quads.count = 0;
}

static HRESULT WINAPI on_device_change(ID3DXSprite *self) {
    Sprite *sprite = (Sprite *)self;
    drop_quads(sprite);
    RELEASE(sprite->saved);
    sprite->begun = false;
    return D3D_OK;
}

static void destroy(Sprite *sprite) {
    on_device_change(&sprite->iface);
    ARRAY_FREE(sprite->quads);
    ARRAY_FREE(sprite->corners);
    ARRAY_FREE(sprite->sorted_corners);
    RELEASE(sprite->device);
    memory_free(sprite);
}

DEFINE_UNKNOWN(sprite, ID3DXSprite, Sprite, destroy, &IID_ID3DXSprite)
DEFINE_GET_DEVICE(sprite, ID3DXSprite, Sprite)

static HRESULT WINAPI get_transform(ID3DXSprite *self, D3DXMATRIX *transform) {
    if (!transform) return INVALID_CALL("ID3DXSprite::GetTransform: the pointer for the matrix is null");
    *transform = ((Sprite *)self)->transform;
    return D3D_OK;
}

static HRESULT WINAPI set_transform(ID3DXSprite *self, const D3DXMATRIX *transform) {
    if (!transform) return INVALID_CALL("ID3DXSprite::SetTransform: the matrix is null");
    ((Sprite *)self)->transform = *transform;
    return D3D_OK;
}

static HRESULT set_world_view(Sprite *sprite, const D3DXMATRIX *world, const D3DXMATRIX *view, float handedness) {
    D3DXMATRIX identity;
    D3DXMatrixIdentity(&identity);
    D3DXMatrixMultiply(&sprite->world_view, world ? world : &identity, view ? view : &identity);
    sprite->handedness = handedness;
    return D3D_OK;
}

static HRESULT WINAPI set_left_handed(ID3DXSprite *self, const D3DXMATRIX *world, const D3DXMATRIX *view) {
    return set_world_view((Sprite *)self, world, view, 1);
}
static HRESULT WINAPI set_right_handed(ID3DXSprite *self, const D3DXMATRIX *world, const D3DXMATRIX *view) {
    return set_world_view((Sprite *)self, world, view, -1);
}

static void set_states(Sprite *sprite) {
    static const DeviceState blending[] = {
        RENDER(ALPHABLENDENABLE, TRUE),
        RENDER(SRCBLEND, D3DBLEND_SRCALPHA),
        RENDER(DESTBLEND, D3DBLEND_INVSRCALPHA),
        RENDER(BLENDOP, D3DBLENDOP_ADD),
        RENDER(SEPARATEALPHABLENDENABLE, FALSE),
        RENDER(ALPHATESTENABLE, TRUE),
        RENDER(ALPHAFUNC, D3DCMP_GREATER),
        RENDER(ALPHAREF, 0),
        END_OF_STATES,
    };

    IDirect3DDevice9 *device = sprite->device;
    if (!(sprite->flags & D3DXSPRITE_DONOTMODIFY_RENDERSTATE)) {
        canvas_use_textured_quads(device);
        canvas_set_states(device, sprite->filters);
    }
    if (sprite->flags & D3DXSPRITE_ALPHABLEND) canvas_set_states(device, blending);

    /* Billboards are made in view space, so only the program's projection applies to them. */
    DWORD space = sprite->flags & (D3DXSPRITE_OBJECTSPACE | D3DXSPRITE_BILLBOARD);
    if (space != D3DXSPRITE_OBJECTSPACE) canvas_reset_world_and_view(device);
    if (!space) {
        /* The shift of half a pixel makes texels fall on pixels. */
        D3DVIEWPORT9 viewport;
        CALL(device, GetViewport, &viewport);
        canvas_project_pixels(device, &viewport, (float)viewport.X + 0.5f, (float)viewport.Y + 0.5f);
    }
}

/* Sets every state that End must restore. This runs only while a state block is recorded, so the values don't matter.
 */
static void set_saved_states(void *context) {
    Sprite *sprite = context;
    set_states(sprite);
    if (!(sprite->flags & D3DXSPRITE_DONOTMODIFY_RENDERSTATE)) canvas_unbind(sprite->device);
    if (sprite->flags & D3DXSPRITE_BILLBOARD) CALL(sprite->device, SetTransform, D3DTS_PROJECTION, &sprite->transform);
}

static HRESULT WINAPI begin(ID3DXSprite *self, DWORD flags) {
    Sprite *sprite = (Sprite *)self;
    if (flags >= D3DXSPRITE_DO_NOT_ADDREF_TEXTURE * 2)
        return INVALID_CALL("ID3DXSprite::Begin: the flags %#x are not all D3DXSPRITE flags", (unsigned)flags);
    if (sprite->begun) return INVALID_CALL("ID3DXSprite::Begin: the previous Begin has had no End");
    sprite->flags = flags;

    if (!(flags & D3DXSPRITE_DONOTSAVESTATE)) {
        if (sprite->saved_flags != (flags & STATE_FLAGS)) RELEASE(sprite->saved);
        sprite->saved_flags = flags & STATE_FLAGS;
        HRESULT result = canvas_save(sprite->device, &sprite->saved, set_saved_states, sprite);
        if (FAILED(result)) return result;
    }

    set_states(sprite);
    sprite->begun = true;
    return D3D_OK;
}

/* A quad in homogeneous coordinates: its first corner, and the two edges that leave it. */
typedef struct {
    Float4 corner, across, down;
} QuadEdges;

ALWAYS_INLINE Float4 divide_by_w(Float4 point) { return point[3] == 1 ? point : point / point[3]; }

/* Returns a billboard's quad in view space. The quad takes the matrices' scale, but not their rotation. */
ALWAYS_INLINE QuadEdges transform_billboard(const Sprite *sprite, Float4 size, Float4 centre, Float4 position) {
    D3DXMATRIX product;
    MatrixRows to_view = load_rows(D3DXMatrixMultiply(&product, &sprite->transform, &sprite->world_view));
    Float4 scale = {0};
    for (int i = 0; i < 3; i++) {
        Float4 axis = load_floats(&to_view.row[i], 3);
        scale[i] = sqrtf(dot(axis, axis));
    }

    Float4 anchor = times_matrix(position, &to_view);
    size *= scale;
    return (QuadEdges){divide_by_w(anchor) - centre * scale, {size[0]}, {0, size[1]}};
}

ALWAYS_INLINE QuadEdges transform_quad(const Sprite *sprite, Float4 size, Float4 centre, Float4 position) {
    position[3] = 1;
    if (sprite->flags & D3DXSPRITE_BILLBOARD) return transform_billboard(sprite, size, centre, position);
    MatrixRows transform = load_rows(&sprite->transform);
    return (QuadEdges){times_matrix(position - centre, &transform), transform.row[0] * size[0],
                       transform.row[1] * size[1]};
}

ALWAYS_INLINE float sorting_depth(const Sprite *sprite, QuadEdges edges) {
    Float4 middle = divide_by_w(edges.corner + (edges.across + edges.down) / 2);
    if (!(sprite->flags & D3DXSPRITE_BILLBOARD)) {
        MatrixRows world_view = load_rows(&sprite->world_view);
        middle = times_matrix(middle, &world_view);
    }

    float depth = isnan(middle[2]) ? 0 : middle[2] * sprite->handedness;
    return sprite->flags & D3DXSPRITE_SORT_DEPTH_FRONTTOBACK ? depth : -depth;
}

static HRESULT WINAPI draw(ID3DXSprite *self, IDirect3DTexture9 *texture, const RECT *rect, const D3DXVECTOR3 *centre,
                           const D3DXVECTOR3 *position, D3DCOLOR colour) {
    Sprite *sprite = (Sprite *)self;
    if (UNLIKELY(!texture)) return INVALID_CALL("ID3DXSprite::Draw: the texture is null");
    if (UNLIKELY(!sprite->begun)) return INVALID_CALL("ID3DXSprite::Draw: Begin has not been called");

    size_t count = sprite->quads.count;
    if (!ARRAY_RESERVE(sprite->quads, count + 1) || !ARRAY_RESERVE(sprite->corners, count + 1)) return E_OUTOFMEMORY;
    SpriteQuad *quad = &sprite->quads.items[count];
    if (!count || quad[-1].texture != texture) {
        HRESULT result = CALL(texture, GetLevelDesc, 0, &sprite->last_size);
        if (FAILED(result)) return result;
    }

    /* The source rectangle's left, top, right and bottom: first in texels, and then as texture coordinates. */
    float width = (float)sprite->last_size.Width, height = (float)sprite->last_size.Height;
    Float4 texels = rect ? (Float4){(float)rect->left, (float)rect->top, (float)rect->right, (float)rect->bottom}
                         : (Float4){0, 0, width, height};
    Float4 uv = texels / (Float4){width, height, width, height};

    QuadEdges edges = transform_quad(sprite, (Float4){texels[2] - texels[0], texels[3] - texels[1]},
                                     centre ? LOAD(centre) : (Float4){0}, position ? LOAD(position) : (Float4){0});
    Float4 top_left = edges.corner, bottom_left = top_left + edges.down;
    Float4 top_right = top_left + edges.across, bottom_right = top_right + edges.down;
    CanvasVertex *corners = sprite->corners.items[count].at;
    canvas_set_vertex(&corners[0], divide_by_w(top_left), colour, uv[0], uv[1]);
    canvas_set_vertex(&corners[1], divide_by_w(bottom_left), colour, uv[0], uv[3]);
    canvas_set_vertex(&corners[2], divide_by_w(top_right), colour, uv[2], uv[1]);
    canvas_set_vertex(&corners[3], divide_by_w(bottom_right), colour, uv[2], uv[3]);

    *quad = (SpriteQuad){.texture = texture, .order = (uint32_t)count};
    if (sprite->flags & DEPTH_SORTS) quad->depth = sorting_depth(sprite, edges);
    if (!(sprite->flags & D3DXSPRITE_DO_NOT_ADDREF_TEXTURE)) RETAIN(texture);
    sprite->quads.count++;
    return D3D_OK;
}

static HRESULT sort(Sprite *sprite) {
    SpriteQuad *quads = sprite->quads.items;
    size_t count = sprite->quads.count;
    if (!sprite_sort(quads, count, sprite->flags & D3DXSPRITE_SORT_TEXTURE, sprite->flags & DEPTH_SORTS)) return D3D_OK;
    if (!ARRAY_RESERVE(sprite->sorted_corners, count)) return E_OUTOFMEMORY;

    CornerArray sorted = sprite->sorted_corners;
    for (size_t i = 0; i < count; i++) sorted.items[i] = sprite->corners.items[quads[i].order];
    sprite->sorted_corners = sprite->corners;
    sprite->corners = sorted;
    return D3D_OK;
}

static void draw_quads(const Sprite *sprite) {
    const SpriteQuad *quads = sprite->quads.items;
    CALL(sprite->device, SetFVF, CANVAS_FVF);
    for (size_t first = 0, end = 0; first < sprite->quads.count; first = end) {
        while (end < sprite->quads.count && quads[end].texture == quads[first].texture) end++;
        CALL(sprite->device, SetTexture, 0, (IDirect3DBaseTexture9 *)quads[first].texture);
        canvas_draw_quads(sprite->device, sprite->corners.items[first].at, end - first);
    }
}

static HRESULT WINAPI flush(ID3DXSprite *self) {
    Sprite *sprite = (Sprite *)self;
    if (!sprite->begun) return INVALID_CALL("ID3DXSprite::Flush: Begin has not been called");
    if (!sprite->quads.count) return D3D_OK;

    HRESULT result = sort(sprite);
    if (SUCCEEDED(result)) draw_quads(sprite);
    drop_quads(sprite);
    return result;
}

static HRESULT WINAPI end(ID3DXSprite *self) {
    Sprite *sprite = (Sprite *)self;
    if (!sprite->begun) return INVALID_CALL("ID3DXSprite::End: Begin has not been called");

    HRESULT result = flush(self);
    if (!(sprite->flags & D3DXSPRITE_DONOTSAVESTATE)) CALL(sprite->saved, Apply);
    sprite->begun = false;
    return result;
}

/* Sets the sprite's `filters` to the best texture filters that the device has. */
static void choose_filters(Sprite *sprite) {
    D3DCAPS9 caps = {0};
    CALL(sprite->device, GetDeviceCaps, &caps);
    DWORD has = caps.TextureFilterCaps;
    const DeviceState filters[COUNT_OF(sprite->filters)] = {
        SAMPLER(MAGFILTER, has & D3DPTFILTERCAPS_MAGFANISOTROPIC ? D3DTEXF_ANISOTROPIC : D3DTEXF_LINEAR),
        SAMPLER(MINFILTER, has & D3DPTFILTERCAPS_MINFANISOTROPIC ? D3DTEXF_ANISOTROPIC : D3DTEXF_LINEAR),
        SAMPLER(MIPFILTER, has & D3DPTFILTERCAPS_MIPFLINEAR ? D3DTEXF_LINEAR : D3DTEXF_POINT),
        SAMPLER(MAXANISOTROPY, caps.MaxAnisotropy),
        END_OF_STATES,
    };
    memcpy(sprite->filters, filters, sizeof filters);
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
    .OnLostDevice = on_device_change,
    .OnResetDevice = on_device_change,
};

HRESULT WINAPI D3DXCreateSprite(IDirect3DDevice9 *device, ID3DXSprite **result) {
    if (!device || !result) return INVALID_CALL("D3DXCreateSprite: the device or the pointer for the result is null");

    Sprite *sprite =
        memory_duplicate(&(Sprite){.iface = {&methods}, .references = 1, .device = device}, sizeof *sprite);
    *result = (ID3DXSprite *)sprite;
    if (!sprite) return E_OUTOFMEMORY;

    RETAIN(device);
    choose_filters(sprite);
    D3DXMatrixIdentity(&sprite->transform);

    /* Until the program gives a view, Windows sorts as for a right-handed one. */
    return set_world_view(sprite, NULL, NULL, -1);
}
