/* A map of where each texel of a texture lies on a mesh. A gutter is the band of texels just outside the mesh's faces,
 * which bilinear filtering still reads. */
#pragma once
#include "d3dx9/d3dx.h"

/* The values of GetGutterMap. Only a program or a simulator sets TEXEL_COMPUTED: a gutter texel with a value of its
 * own. */
typedef enum { TEXEL_UNUSED = 0, TEXEL_INSIDE = 1, TEXEL_GUTTER = 2, TEXEL_COMPUTED = 4 } TexelClass;

/* Where each texel of a texture lies on a mesh. Each array has one entry for each texel, row after row. A gutter texel
 * stands for the nearest point of any face. */
typedef struct {
    uint32_t width, height;
    BYTE *classes;
    UINT *faces;
    D3DXVECTOR2 *barycentrics; /* The weights of the face's first two vertices. */
    D3DXVECTOR2 *positions;    /* Where the texel's point is in the texture. Texels' centres are at whole numbers. */
} GutterMap;

static inline size_t gutter_map_texels(const GutterMap *map) { return (size_t)map->width * map->height; }

/* Fills in a map whose arrays are zeros, from the mesh's first texture coordinates. */
HRESULT gutter_map_draw(GutterMap *map, ID3DXMesh *mesh, float gutter_size);
