// The CD3D11_ classes that fill in descriptions, where mingw-w64 lacks them or declares constructors without a body.
#pragma once

extern "C++" {
// Every such class can be left empty, or copied from the plain structure.
#define RHW_HELPER_BASICS(Base) \
    C##Base() {} \
    explicit C##Base(const Base &other) : Base(other) {}

struct CD3D11_RECT : D3D11_RECT {
    RHW_HELPER_BASICS(D3D11_RECT)
    explicit CD3D11_RECT(LONG left, LONG top, LONG right, LONG bottom) : D3D11_RECT{left, top, right, bottom} {}
};

struct CD3D11_BOX : D3D11_BOX {
    RHW_HELPER_BASICS(D3D11_BOX)
    explicit CD3D11_BOX(LONG left, LONG top, LONG front, LONG right, LONG bottom, LONG back)
        : D3D11_BOX{UINT(left), UINT(top), UINT(front), UINT(right), UINT(bottom), UINT(back)} {}
};

inline bool operator==(const D3D11_RECT &a, const D3D11_RECT &b) { return memcmp(&a, &b, sizeof a) == 0; }
inline bool operator!=(const D3D11_RECT &a, const D3D11_RECT &b) { return !(a == b); }
inline bool operator==(const D3D11_BOX &a, const D3D11_BOX &b) { return memcmp(&a, &b, sizeof a) == 0; }
inline bool operator!=(const D3D11_BOX &a, const D3D11_BOX &b) { return !(a == b); }
inline bool operator==(const D3D11_VIEWPORT &a, const D3D11_VIEWPORT &b) {
    return a.TopLeftX == b.TopLeftX && a.TopLeftY == b.TopLeftY && a.Width == b.Width && a.Height == b.Height &&
           a.MinDepth == b.MinDepth && a.MaxDepth == b.MaxDepth;
}
inline bool operator!=(const D3D11_VIEWPORT &a, const D3D11_VIEWPORT &b) { return !(a == b); }

struct CD3D11_COUNTER_DESC : D3D11_COUNTER_DESC {
    RHW_HELPER_BASICS(D3D11_COUNTER_DESC)
    explicit CD3D11_COUNTER_DESC(D3D11_COUNTER counter, UINT misc = 0) : D3D11_COUNTER_DESC{counter, misc} {}
};

struct CD3D11_TEXTURE1D_DESC : D3D11_TEXTURE1D_DESC {
    RHW_HELPER_BASICS(D3D11_TEXTURE1D_DESC)
    explicit CD3D11_TEXTURE1D_DESC(DXGI_FORMAT format, UINT width, UINT layers = 1, UINT levels = 0,
                                   UINT bind = D3D11_BIND_SHADER_RESOURCE, D3D11_USAGE usage = D3D11_USAGE_DEFAULT,
                                   UINT cpu_access = 0, UINT misc = 0)
        : D3D11_TEXTURE1D_DESC{width, levels, layers, format, usage, bind, cpu_access, misc} {}
};

struct CD3D11_TEXTURE3D_DESC : D3D11_TEXTURE3D_DESC {
    RHW_HELPER_BASICS(D3D11_TEXTURE3D_DESC)
    explicit CD3D11_TEXTURE3D_DESC(DXGI_FORMAT format, UINT width, UINT height, UINT depth, UINT levels = 0,
                                   UINT bind = D3D11_BIND_SHADER_RESOURCE, D3D11_USAGE usage = D3D11_USAGE_DEFAULT,
                                   UINT cpu_access = 0, UINT misc = 0)
        : D3D11_TEXTURE3D_DESC{width, height, depth, levels, format, usage, bind, cpu_access, misc} {}
};

// The rest asks textures to describe themselves, which takes the interfaces' C++ form.
#ifndef CINTERFACE
// A texture of any kind, for the arguments that a view's constructor takes from it. A volume's slices count as layers.
struct RhwTextureShape {
    DXGI_FORMAT own_format = DXGI_FORMAT_UNKNOWN;
    UINT width = 1, height = 1, level_count = 0, layer_count = 0;

    explicit RhwTextureShape(ID3D11Texture1D *texture) { layer_count = read<D3D11_TEXTURE1D_DESC>(texture).ArraySize; }
    explicit RhwTextureShape(ID3D11Texture2D *texture) {
        D3D11_TEXTURE2D_DESC desc = read<D3D11_TEXTURE2D_DESC>(texture);
        height = desc.Height;
        layer_count = desc.ArraySize;
    }
    explicit RhwTextureShape(ID3D11Texture3D *texture) {
        D3D11_TEXTURE3D_DESC desc = read<D3D11_TEXTURE3D_DESC>(texture);
        height = desc.Height;
        layer_count = desc.Depth;
    }

    // An unknown format stands for the texture's own, and a count of -1 for all from the first on.
    DXGI_FORMAT format(DXGI_FORMAT given) const { return given == DXGI_FORMAT_UNKNOWN ? own_format : given; }
    UINT levels(UINT first, UINT count) const { return count == ~0u ? level_count - first : count; }
    UINT layers(UINT first, UINT count, UINT group = 1) const {
        return count == ~0u ? (layer_count - first) / group : count;
    }

  private:
    template <class Desc, class Texture> Desc read(Texture *texture) {
        Desc desc = {};
        if (texture) texture->GetDesc(&desc);
        own_format = desc.Format;
        width = desc.Width;
        level_count = desc.MipLevels;
        return desc;
    }
};

inline CD3D11_SHADER_RESOURCE_VIEW_DESC::CD3D11_SHADER_RESOURCE_VIEW_DESC(ID3D11Buffer *, DXGI_FORMAT format,
                                                                          UINT first, UINT count, UINT flags)
    : CD3D11_SHADER_RESOURCE_VIEW_DESC(D3D11_SRV_DIMENSION_BUFFEREX, format, first, count, 0, 0, flags) {}

#define RHW_DEFINE_VIEWS_OF(Texture) \
    inline CD3D11_SHADER_RESOURCE_VIEW_DESC::CD3D11_SHADER_RESOURCE_VIEW_DESC( \
        Texture *texture, D3D11_SRV_DIMENSION dimension, DXGI_FORMAT format, UINT level, UINT levels, UINT layer, \
        UINT layers) { \
        RhwTextureShape shape(texture); \
        UINT group = dimension == D3D11_SRV_DIMENSION_TEXTURECUBEARRAY ? 6 : 1; \
        *this = CD3D11_SHADER_RESOURCE_VIEW_DESC(dimension, shape.format(format), level, shape.levels(level, levels), \
                                                 layer, shape.layers(layer, layers, group)); \
    } \
    inline CD3D11_RENDER_TARGET_VIEW_DESC::CD3D11_RENDER_TARGET_VIEW_DESC( \
        Texture *texture, D3D11_RTV_DIMENSION dimension, DXGI_FORMAT format, UINT level, UINT layer, UINT layers) { \
        RhwTextureShape shape(texture); \
        *this = CD3D11_RENDER_TARGET_VIEW_DESC(dimension, shape.format(format), level, layer, \
                                               shape.layers(layer, layers)); \
    }
RHW_DEFINE_VIEWS_OF(ID3D11Texture1D)
RHW_DEFINE_VIEWS_OF(ID3D11Texture2D)

inline CD3D11_SHADER_RESOURCE_VIEW_DESC::CD3D11_SHADER_RESOURCE_VIEW_DESC(ID3D11Texture3D *texture, DXGI_FORMAT format,
                                                                          UINT level, UINT levels) {
    RhwTextureShape shape(texture);
    *this = CD3D11_SHADER_RESOURCE_VIEW_DESC(D3D11_SRV_DIMENSION_TEXTURE3D, shape.format(format), level,
                                             shape.levels(level, levels));
}

inline CD3D11_RENDER_TARGET_VIEW_DESC::CD3D11_RENDER_TARGET_VIEW_DESC(ID3D11Texture3D *texture, DXGI_FORMAT format,
                                                                      UINT level, UINT slice, UINT slices) {
    RhwTextureShape shape(texture);
    *this = CD3D11_RENDER_TARGET_VIEW_DESC(D3D11_RTV_DIMENSION_TEXTURE3D, shape.format(format), level, slice,
                                           shape.layers(slice, slices));
}

struct CD3D11_DEPTH_STENCIL_VIEW_DESC : D3D11_DEPTH_STENCIL_VIEW_DESC {
    RHW_HELPER_BASICS(D3D11_DEPTH_STENCIL_VIEW_DESC)

    // Every kind of view but the multisampled array keeps its members where the 2D array does.
    explicit CD3D11_DEPTH_STENCIL_VIEW_DESC(D3D11_DSV_DIMENSION dimension, DXGI_FORMAT format = DXGI_FORMAT_UNKNOWN,
                                            UINT level = 0, UINT layer = 0, UINT layers = ~0u, UINT flags = 0)
        : D3D11_DEPTH_STENCIL_VIEW_DESC{format, dimension, flags, {}} {
        Texture2DArray = {level, layer, layers};
        if (dimension == D3D11_DSV_DIMENSION_TEXTURE2DMSARRAY) Texture2DMSArray = {layer, layers};
    }

    template <class Texture>
    explicit CD3D11_DEPTH_STENCIL_VIEW_DESC(Texture *texture, D3D11_DSV_DIMENSION dimension,
                                            DXGI_FORMAT format = DXGI_FORMAT_UNKNOWN, UINT level = 0, UINT layer = 0,
                                            UINT layers = ~0u, UINT flags = 0) {
        RhwTextureShape shape(texture);
        *this = CD3D11_DEPTH_STENCIL_VIEW_DESC(dimension, shape.format(format), level, layer,
                                               shape.layers(layer, layers), flags);
    }
};

struct CD3D11_UNORDERED_ACCESS_VIEW_DESC : D3D11_UNORDERED_ACCESS_VIEW_DESC {
    RHW_HELPER_BASICS(D3D11_UNORDERED_ACCESS_VIEW_DESC)

    // Every kind of view keeps its members where the 2D array does. A buffer's are its first element, count and flags.
    explicit CD3D11_UNORDERED_ACCESS_VIEW_DESC(D3D11_UAV_DIMENSION dimension, DXGI_FORMAT format = DXGI_FORMAT_UNKNOWN,
                                               UINT level = 0, UINT layer = 0, UINT layers = ~0u, UINT flags = 0)
        : D3D11_UNORDERED_ACCESS_VIEW_DESC{format, dimension, {}} {
        Texture2DArray = {level, layer, dimension == D3D11_UAV_DIMENSION_BUFFER ? flags : layers};
    }

    explicit CD3D11_UNORDERED_ACCESS_VIEW_DESC(ID3D11Buffer *, DXGI_FORMAT format, UINT first, UINT count,
                                               UINT flags = 0)
        : CD3D11_UNORDERED_ACCESS_VIEW_DESC(D3D11_UAV_DIMENSION_BUFFER, format, first, count, 0, flags) {}

    template <class Texture>
    explicit CD3D11_UNORDERED_ACCESS_VIEW_DESC(Texture *texture, D3D11_UAV_DIMENSION dimension,
                                               DXGI_FORMAT format = DXGI_FORMAT_UNKNOWN, UINT level = 0, UINT layer = 0,
                                               UINT layers = ~0u) {
        RhwTextureShape shape(texture);
        *this = CD3D11_UNORDERED_ACCESS_VIEW_DESC(dimension, shape.format(format), level, layer,
                                                  shape.layers(layer, layers));
    }

    explicit CD3D11_UNORDERED_ACCESS_VIEW_DESC(ID3D11Texture3D *texture, DXGI_FORMAT format = DXGI_FORMAT_UNKNOWN,
                                               UINT level = 0, UINT slice = 0, UINT slices = ~0u)
        : CD3D11_UNORDERED_ACCESS_VIEW_DESC(texture, D3D11_UAV_DIMENSION_TEXTURE3D, format, level, slice, slices) {}
};

struct CD3D11_VIEWPORT : D3D11_VIEWPORT {
    RHW_HELPER_BASICS(D3D11_VIEWPORT)
    explicit CD3D11_VIEWPORT(FLOAT x, FLOAT y, FLOAT width, FLOAT height, FLOAT min_depth = 0, FLOAT max_depth = 1)
        : D3D11_VIEWPORT{x, y, width, height, min_depth, max_depth} {}

    // These reach from x and y to the far edges of what the view shows.
    explicit CD3D11_VIEWPORT(ID3D11Buffer *, ID3D11RenderTargetView *view, FLOAT x = 0, FLOAT min_depth = 0,
                             FLOAT max_depth = 1)
        : D3D11_VIEWPORT{x, 0, FLOAT(describe(view).Buffer.NumElements) - x, 1, min_depth, max_depth} {}
    explicit CD3D11_VIEWPORT(ID3D11Texture1D *texture, ID3D11RenderTargetView *view, FLOAT x = 0, FLOAT min_depth = 0,
                             FLOAT max_depth = 1)
        : CD3D11_VIEWPORT(RhwTextureShape(texture), describe(view), x, 0, min_depth, max_depth) {}
    explicit CD3D11_VIEWPORT(ID3D11Texture2D *texture, ID3D11RenderTargetView *view, FLOAT x = 0, FLOAT y = 0,
                             FLOAT min_depth = 0, FLOAT max_depth = 1)
        : CD3D11_VIEWPORT(RhwTextureShape(texture), describe(view), x, y, min_depth, max_depth) {}
    explicit CD3D11_VIEWPORT(ID3D11Texture3D *texture, ID3D11RenderTargetView *view, FLOAT x = 0, FLOAT y = 0,
                             FLOAT min_depth = 0, FLOAT max_depth = 1)
        : CD3D11_VIEWPORT(RhwTextureShape(texture), describe(view), x, y, min_depth, max_depth) {}

  private:
    static D3D11_RENDER_TARGET_VIEW_DESC describe(ID3D11RenderTargetView *view) {
        D3D11_RENDER_TARGET_VIEW_DESC desc;
        view->GetDesc(&desc);
        return desc;
    }

    static FLOAT side_at_level(UINT side, const D3D11_RENDER_TARGET_VIEW_DESC &view) {
        bool has_levels = view.ViewDimension != D3D11_RTV_DIMENSION_TEXTURE2DMS &&
                          view.ViewDimension != D3D11_RTV_DIMENSION_TEXTURE2DMSARRAY;
        if (has_levels) side >>= view.Texture2D.MipSlice;
        return FLOAT(side ? side : 1);
    }

    CD3D11_VIEWPORT(const RhwTextureShape &shape, const D3D11_RENDER_TARGET_VIEW_DESC &view, FLOAT x, FLOAT y,
                    FLOAT min_depth, FLOAT max_depth)
        : D3D11_VIEWPORT{x,
                         y,
                         side_at_level(shape.width, view) - x,
                         side_at_level(shape.height, view) - y,
                         min_depth,
                         max_depth} {}
};
#endif
}
