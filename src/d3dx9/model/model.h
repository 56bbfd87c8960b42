/* Meshes and trees of frames, as .x files hold them. */
#pragma once
#include "d3dx9/mesh/mesh.h"

/* model.c: a Mesh object of a .x file. */
struct XObject;
typedef struct {
    Geometry geometry;
    D3DXMATERIAL *materials;
    D3DXEFFECTINSTANCE *effects;
    uint32_t material_count;
} Model;
HRESULT model_read(Model *model, Arena *arena, const struct XObject *object);
