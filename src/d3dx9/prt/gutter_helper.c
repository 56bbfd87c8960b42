/* ID3DXTextureGutterHelper: fills a texture's gutters from the texels beside them, and moves a texture from one set of
 * texture coordinates to another. A program may overwrite the helper's per-texel arrays with SetFaceMap, SetBaryMap,
 * SetTexelMap and SetGutterMap, so nothing here trusts their values. */
#include "d3dx9/mesh/mesh.h"
#include "d3dx9/prt/gutter.h"
#include "d3dx9/prt/prt.h"

enum { MAX_SIDE = 16384 };

typedef struct {
    ID3DXTextureGutterHelper iface;
    atomic_uint references;
    GutterMap map;
} GutterHelper;

static void destroy(GutterHelper *helper) {
    memory_free(helper->map.classes);
    memory_free(helper->map.faces);
    memory_free(helper->map.barycentrics);
    memory_free(helper->map.positions);
    memory_free(helper);
}

DEFINE_UNKNOWN(helper, ID3DXTextureGutterHelper, GutterHelper, destroy, &IID_ID3DXTextureGutterHelper)

static GutterMap *map_of(ID3DXTextureGutterHelper *self) { return &((GutterHelper *)self)->map; }
static UINT WINAPI get_width(ID3DXTextureGutterHelper *self) { return map_of(self)->width; }
static UINT WINAPI get_height(ID3DXTextureGutterHelper *self) { return map_of(self)->height; }

static HRESULT check_size(const GutterMap *map, UINT width, UINT height) {
    if (width == map->width && height == map->height) return D3D_OK;
    return INVALID_CALL("the gutter helper is for %u x %u texels, not %u x %u", map->width, map->height, width, height);
}

/* The four texels that bilinear filtering reads, and their weights. */
typedef struct {
    size_t texels[4];
    float weights[4];
} TexelFootprint;

/* Returns the texels and weights of a bilinear sample at (x, y). A position past an edge, or a NaN, is taken for one on
 * the edge. */
ALWAYS_INLINE TexelFootprint footprint_at(float x, float y, uint32_t width, uint32_t height) {
    x = CLAMP(x, 0, (float)(width - 1));
    y = CLAMP(y, 0, (float)(height - 1));
    uint32_t left = (uint32_t)x, right = MIN(left + 1, width - 1);
    size_t top = (uint32_t)y, bottom = MIN(top + 1, height - 1);
    float across = x - (float)left, down = y - (float)top;
    return (TexelFootprint){{top * width + left, top * width + right, bottom * width + left, bottom * width + right},
                            {(1 - across) * (1 - down), across * (1 - down), (1 - across) * down, across * down}};
}

/* Sets a gutter texel to the bilinear sample at its nearest point on the mesh. Only texels with values of their own are
 * sampled, and if the footprint has none, the gutter texel is left alone. Each texel has `count` values. */
ALWAYS_INLINE void fill_gutter_texel(const GutterMap *map, size_t texel, float *values, size_t count) {
    TexelFootprint footprint = footprint_at(map->positions[texel].x, map->positions[texel].y, map->width, map->height);
    float total = 0;
    size_t source = 0;
    for (size_t i = 0; i < 4; i++) {
        BYTE class = map->classes[footprint.texels[i]];
        if (class != TEXEL_INSIDE && class != TEXEL_COMPUTED) footprint.weights[i] = 0;
        if (footprint.weights[i] > 0) source = footprint.texels[i];
        total += footprint.weights[i];
    }
    if (total == 0) return;

    /* A texel without weight may hold anything, even a NaN, so a texel with weight is read instead. */
    const float *from[4];
    for (size_t i = 0; i < 4; i++) from[i] = values + (footprint.weights[i] > 0 ? footprint.texels[i] : source) * count;
    Float4 weights = load_floats(footprint.weights, 4) / total;
    float *restrict to = values + texel * count;
    for (size_t k = 0; k < count; k++)
        to[k] = weights[0] * from[0][k] + weights[1] * from[1][k] + weights[2] * from[2][k] + weights[3] * from[3][k];
}

static HRESULT WINAPI apply_to_floats(ID3DXTextureGutterHelper *self, float *values, UINT count, UINT width,
                                      UINT height) {
    NAME_CALL("ID3DXTextureGutterHelper::ApplyGuttersFloat");
    const GutterMap *map = map_of(self);
    if (!values) return INVALID_CALL("the data is null");
    HRESULT result = check_size(map, width, height);
    if (FAILED(result)) return result;

    for (size_t texel = 0, end = gutter_map_texels(map); texel < end; texel++) {
        if (map->classes[texel] != TEXEL_GUTTER) continue;
        /* Textures have four values to a texel, for which the compiler can use one vector. */
        if (count == 4)
            fill_gutter_texel(map, texel, values, 4);
        else
            fill_gutter_texel(map, texel, values, count);
    }
    return D3D_OK;
}

static HRESULT WINAPI apply_to_texture(ID3DXTextureGutterHelper *self, IDirect3DTexture9 *texture) {
    NAME_CALL("ID3DXTextureGutterHelper::ApplyGuttersTex");
    FloatTexels texels;
    HRESULT result = texels_read(&texels, texture);
    if (SUCCEEDED(result)) result = apply_to_floats(self, (float *)texels.colours, 4, texels.width, texels.height);
    if (SUCCEEDED(result)) result = texels_write(&texels, texture);
    memory_free(texels.colours);
    return result;
}

static HRESULT WINAPI apply_to_buffer(ID3DXTextureGutterHelper *self, ID3DXPRTBuffer *prt_buffer) {
    NAME_CALL("ID3DXTextureGutterHelper::ApplyGuttersPRT");
    const PrtBuffer *buffer = (const PrtBuffer *)prt_buffer;
    if (!buffer) return INVALID_CALL("the buffer is null");
    if (!buffer->shape.is_texture || buffer->shape.samples < gutter_map_texels(map_of(self)))
        return INVALID_CALL("the buffer must have one sample for each texel of the gutter helper");

    const PrtShape *shape = &buffer->shape;
    return apply_to_floats(self, buffer->values, prt_dimensions(shape), shape->width, shape->height);
}

static HRESULT resample_texels(Arena *arena, const GutterMap *map, const FloatTexels *from, ID3DXMesh *mesh,
                               D3DDECLUSAGE usage, UINT index, const FloatTexels *to) {
    Geometry geometry;
    HRESULT result = geometry_read(&geometry, arena, mesh);
    if (FAILED(result)) return result;
    const Float4 *coordinates = geometry_floats(&geometry, arena, usage, index);
    if (!coordinates) return INVALID_CALL("the mesh has no element of usage %d with index %u", usage, index);

    for (size_t texel = 0; texel < gutter_map_texels(map); texel++) {
        if (map->classes[texel] == TEXEL_UNUSED) continue;
        if (map->faces[texel] >= geometry.face_count) return INVALID_CALL("the gutter helper is for a larger mesh");

        const DWORD *corners = geometry.indices + (size_t)map->faces[texel] * 3;
        D3DXVECTOR2 weights = map->barycentrics[texel];
        Float4 uv = coordinates[corners[0]] * weights.x + coordinates[corners[1]] * weights.y +
                    coordinates[corners[2]] * (1 - weights.x - weights.y);
        TexelFootprint footprint = footprint_at(uv[0] * (float)from->width - 0.5f, uv[1] * (float)from->height - 0.5f,
                                                from->width, from->height);

        Float4 colour = {0};
        for (size_t i = 0; i < 4; i++) colour += LOAD(&from->colours[footprint.texels[i]]) * footprint.weights[i];
        STORE(&to->colours[texel], colour);
    }
    return D3D_OK;
}

static HRESULT resample_in_arena(const GutterMap *map, const FloatTexels *from, ID3DXMesh *mesh, D3DDECLUSAGE usage,
                                 UINT index, const FloatTexels *to) {
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, resample_texels(&scratch->arena, map, from, mesh, usage, index, to));
}

static HRESULT WINAPI resample(ID3DXTextureGutterHelper *self, IDirect3DTexture9 *source, ID3DXMesh *mesh,
                               D3DDECLUSAGE usage, UINT index, IDirect3DTexture9 *target) {
    NAME_CALL("ID3DXTextureGutterHelper::ResampleTex");
    if (!mesh) return INVALID_CALL("the mesh is null");

    FloatTexels from = {0}, to;
    HRESULT result = texels_allocate(&to, target);
    if (SUCCEEDED(result)) result = check_size(map_of(self), to.width, to.height);
    if (SUCCEEDED(result)) result = texels_read(&from, source);
    if (SUCCEEDED(result)) result = resample_in_arena(map_of(self), &from, mesh, usage, index, &to);
    if (SUCCEEDED(result)) result = texels_write(&to, target);

    memory_free(from.colours);
    memory_free(to.colours);
    return result;
}

/* Defines the methods that copy one of the map's arrays out and in. */
#define DEFINE_MAP_METHODS(array, Name, Type) \
    static HRESULT WINAPI get_##array(ID3DXTextureGutterHelper *self, Type *array) { \
        if (!array) return INVALID_CALL("ID3DXTextureGutterHelper::Get" #Name ": the array is null"); \
        memcpy(array, map_of(self)->array, gutter_map_texels(map_of(self)) * sizeof(Type)); \
        return D3D_OK; \
    } \
    static HRESULT WINAPI set_##array(ID3DXTextureGutterHelper *self, Type *array) { \
        if (!array) return INVALID_CALL("ID3DXTextureGutterHelper::Set" #Name ": the array is null"); \
        memcpy(map_of(self)->array, array, gutter_map_texels(map_of(self)) * sizeof(Type)); \
        return D3D_OK; \
    }
DEFINE_MAP_METHODS(classes, GutterMap, BYTE)
DEFINE_MAP_METHODS(faces, FaceMap, UINT)
DEFINE_MAP_METHODS(barycentrics, BaryMap, D3DXVECTOR2)
DEFINE_MAP_METHODS(positions, TexelMap, D3DXVECTOR2)

static const ID3DXTextureGutterHelperVtbl methods = {
    UNKNOWN_METHODS(helper),
    .GetWidth = get_width,
    .GetHeight = get_height,
    .ApplyGuttersFloat = apply_to_floats,
    .ApplyGuttersTex = apply_to_texture,
    .ApplyGuttersPRT = apply_to_buffer,
    .ResampleTex = resample,
    .GetFaceMap = get_faces,
    .GetBaryMap = get_barycentrics,
    .GetTexelMap = get_positions,
    .GetGutterMap = get_classes,
    .SetFaceMap = set_faces,
    .SetBaryMap = set_barycentrics,
    .SetTexelMap = set_positions,
    .SetGutterMap = set_classes,
};

HRESULT WINAPI D3DXCreateTextureGutterHelper(UINT width, UINT height, ID3DXMesh *mesh, float gutter_size,
                                             ID3DXTextureGutterHelper **result) {
    NAME_CALL("D3DXCreateTextureGutterHelper");
    if (result) *result = NULL;
    if (!mesh || !result) return INVALID_CALL("the mesh or the pointer for the helper is null");
    if (!(gutter_size >= 0)) return INVALID_CALL("the gutter's size must be 0 or more");
    if (!width || width > MAX_SIDE || !height || height > MAX_SIDE)
        return INVALID_CALL("the width and the height must be from 1 to %d", MAX_SIDE);

    GutterHelper *helper = memory_duplicate(&(GutterHelper){.iface = {&methods}, .references = 1}, sizeof *helper);
    if (!helper) return E_OUTOFMEMORY;

    size_t texels = (size_t)width * height;
    GutterMap *map = &helper->map;
    *map = (GutterMap){.width = width,
                       .height = height,
                       .classes = memory_zeroed(texels, sizeof *map->classes),
                       .faces = memory_zeroed(texels, sizeof *map->faces),
                       .barycentrics = memory_zeroed(texels, sizeof *map->barycentrics),
                       .positions = memory_zeroed(texels, sizeof *map->positions)};
    bool has_memory = map->classes && map->faces && map->barycentrics && map->positions;
    HRESULT status = has_memory ? gutter_map_draw(map, mesh, gutter_size) : E_OUTOFMEMORY;

    *result = &helper->iface;
    if (FAILED(status)) RELEASE(*result);
    return status;
}
