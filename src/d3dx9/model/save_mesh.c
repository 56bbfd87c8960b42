/* Builds the Mesh object of a .x file, with its vertex data, materials and skin. */
#include "d3dx9/model/model.h"

typedef struct {
    Arena *arena;
    Geometry geometry;
    MeshLayout rest; /* The elements that have not been written yet. */
    XNode *node;
} MeshSaver;

/* Returns the element of this usage and type, and takes it off the list of those still to be written. Returns null
 * if the mesh has no such element. */
static const D3DVERTEXELEMENT9 *claim_element(MeshSaver *saver, D3DDECLUSAGE usage, D3DDECLTYPE type) {
    const D3DVERTEXELEMENT9 *found = layout_find(&saver->geometry.layout, usage, 0);
    if (!found || found->Type != type) return NULL;

    MeshLayout rest = EMPTY_LAYOUT;
    FOR_EACH_ELEMENT(element, saver->rest.elements) {
        if (element->Usage != usage || element->UsageIndex != 0)
            layout_add(&rest, element->Type, element->Usage, element->UsageIndex);
    }
    saver->rest = rest;
    return found;
}

/* Packs one vector for each vertex and then the faces, which is the data of a Mesh or of a MeshNormals object. */
static XPacker pack_vectors_and_faces(const MeshSaver *saver, const D3DVERTEXELEMENT9 *element) {
    const Geometry *geometry = &saver->geometry;
    XPacker packed = packed_for(saver->arena, 8 + geometry->vertex_count * 12ull + geometry->face_count * 16ull);
    put_word(&packed, geometry->vertex_count);
    element_convert(D3DDECLTYPE_FLOAT3, packed.at, 12, element->Type, geometry->vertices + element->Offset,
                    geometry->layout.stride, geometry->vertex_count);
    packed.at += geometry->vertex_count * (size_t)12;

    put_word(&packed, geometry->face_count);
    for (size_t face = 0; face < geometry->face_count; face++) {
        put_word(&packed, 3);
        put(&packed, geometry->indices + face * 3, 12);
    }
    return packed;
}

static HRESULT add_coordinates(const MeshSaver *saver, const D3DVERTEXELEMENT9 *element) {
    const Geometry *geometry = &saver->geometry;
    XPacker packed = packed_for(saver->arena, 4 + geometry->vertex_count * 8ull);
    put_word(&packed, geometry->vertex_count);
    for (size_t v = 0; v < geometry->vertex_count; v++) put(&packed, geometry_vertex(geometry, v) + element->Offset, 8);
    return add_packed(saver->node, "MeshTextureCoords", packed, NULL);
}

static HRESULT add_colours(const MeshSaver *saver, const D3DVERTEXELEMENT9 *element) {
    const Geometry *geometry = &saver->geometry;
    XPacker packed = packed_for(saver->arena, 4 + geometry->vertex_count * 20ull);
    put_word(&packed, geometry->vertex_count);
    element_convert(D3DDECLTYPE_FLOAT4, packed.at + 4, 20, D3DDECLTYPE_D3DCOLOR, geometry->vertices + element->Offset,
                    geometry->layout.stride, geometry->vertex_count);
    for (DWORD v = 0; v < geometry->vertex_count; v++) {
        put_word(&packed, v);
        packed.at += 16;
    }
    return add_packed(saver->node, "MeshVertexColors", packed, NULL);
}

/* Returns the FVF for an FVFData that holds the elements not yet written, or 0 if they should go in a DeclData. The
 * loader puts a DeclData's elements last, so only an FVFData brings a specular colour back before the texture
 * coordinates. */
static DWORD fvf_of_rest(const MeshSaver *saver, bool has_coordinates) {
    if (!layout_find(&saver->rest, D3DDECLUSAGE_COLOR, 1)) return 0;
    MeshLayout layout = EMPTY_LAYOUT;
    layout_add(&layout, D3DDECLTYPE_FLOAT3, D3DDECLUSAGE_POSITION, 0);
    FOR_EACH_ELEMENT(element, saver->rest.elements) {
        bool is_coordinates = element->Usage == D3DDECLUSAGE_TEXCOORD;
        if (!is_coordinates && element->Usage != D3DDECLUSAGE_COLOR) return 0;
        layout_add(&layout, element->Type, element->Usage, element->UsageIndex - (is_coordinates && has_coordinates));
    }
    return layout_to_fvf(&layout);
}

static HRESULT add_other_elements(const MeshSaver *saver, bool has_coordinates) {
    const Geometry *geometry = &saver->geometry;
    UINT count = D3DXGetDeclLength(saver->rest.elements);
    uint64_t size = (uint64_t)geometry->vertex_count * saver->rest.stride;
    XPacker packed = packed_for(saver->arena, 8 + count * 16 + size);

    DWORD fvf = fvf_of_rest(saver, has_coordinates);
    put_word(&packed, fvf ? fvf : count);
    for (UINT i = 0; !fvf && i < count; i++) {
        const D3DVERTEXELEMENT9 *element = &saver->rest.elements[i];
        put(&packed, (DWORD[]){element->Type, element->Method, element->Usage, element->UsageIndex}, 16);
    }
    put_word(&packed, size / 4);
    layout_convert(&saver->rest, packed.at, &geometry->layout, geometry->vertices, geometry->vertex_count);
    packed.at += size;
    return add_packed(saver->node, fvf ? "FVFData" : "DeclData", packed, NULL);
}

static HRESULT add_vertex_data(MeshSaver *saver) {
    const D3DVERTEXELEMENT9 *normal = claim_element(saver, D3DDECLUSAGE_NORMAL, D3DDECLTYPE_FLOAT3),
                            *coordinates = claim_element(saver, D3DDECLUSAGE_TEXCOORD, D3DDECLTYPE_FLOAT2),
                            *colour = claim_element(saver, D3DDECLUSAGE_COLOR, D3DDECLTYPE_D3DCOLOR);
    HRESULT result =
        normal ? add_packed(saver->node, "MeshNormals", pack_vectors_and_faces(saver, normal), NULL) : D3D_OK;
    if (SUCCEEDED(result) && coordinates) result = add_coordinates(saver, coordinates);
    if (SUCCEEDED(result) && colour) result = add_colours(saver, colour);
    if (FAILED(result)) return result;
    return saver->rest.stride ? add_other_elements(saver, coordinates) : D3D_OK;
}

static HRESULT add_string_object(XNode *parent, const char *template_name, const char *string, XNode **child) {
    return model_add_object(parent, template_name, NULL, string, strlen(string) + 1, child);
}

static HRESULT add_parameter(Arena *arena, XNode *effect, const D3DXEFFECTDEFAULT *value) {
    if (!value->pValue && value->NumBytes) return INVALID_CALL("an effect default has a size, but its pValue is null");

    const char *name = value->pParamName ? value->pParamName : "";
    XPacker packed = packed_for(arena, strlen(name) + 8ull + value->NumBytes);
    put(&packed, name, strlen(name) + 1);

    switch (value->Type) {
    case D3DXEDT_FLOATS:
        put_word(&packed, value->NumBytes / 4);
        put(&packed, value->pValue, value->NumBytes / 4 * 4);
        return add_packed(effect, "EffectParamFloats", packed, NULL);
    case D3DXEDT_STRING:
        put(&packed, value->pValue, value->NumBytes ? strnlen(value->pValue, value->NumBytes) : 0);
        put(&packed, "", 1);
        return add_packed(effect, "EffectParamString", packed, NULL);
    default:
        if (value->Type != D3DXEDT_DWORD || value->NumBytes < sizeof(DWORD))
            return INVALID_CALL("an effect default must be floats, a string or a whole DWORD");
        put(&packed, value->pValue, sizeof(DWORD));
        return add_packed(effect, "EffectParamDWord", packed, NULL);
    }
}

/* Adds a Material object, with its texture name and its effect instance. An instance without an effect file is left
 * out, since the loader makes that again from the material. */
static HRESULT add_material(Arena *arena, XNode *list, const D3DXMATERIAL *material, const D3DXEFFECTINSTANCE *effect) {
    const D3DMATERIAL9 *colours = &material->MatD3D;
    XPacker packed = packed_for(arena, 11 * sizeof(float));
    put(&packed, &colours->Diffuse, 4 * sizeof(float));
    put(&packed, &colours->Power, sizeof(float));
    put(&packed, &colours->Specular, 3 * sizeof(float));
    put(&packed, &colours->Emissive, 3 * sizeof(float));

    XNode *node;
    HRESULT result = add_packed(list, "Material", packed, &node);
    if (SUCCEEDED(result) && material->pTextureFilename)
        result = add_string_object(node, "TextureFilename", material->pTextureFilename, NULL);
    if (FAILED(result)) return result;
    if (!effect || !effect->pEffectFilename) return D3D_OK;

    if (!effect->pDefaults && effect->NumDefaults)
        return INVALID_CALL("an effect instance has defaults, but its pDefaults is null");

    result = add_string_object(node, "EffectInstance", effect->pEffectFilename, &node);
    for (DWORD i = 0; SUCCEEDED(result) && i < effect->NumDefaults; i++)
        result = add_parameter(arena, node, &effect->pDefaults[i]);
    return result;
}

/* Adds the mesh's MeshMaterialList. A file in which a face has no material would not load, so any attributes past the
 * last material get blank ones. */
static HRESULT add_materials(const MeshSaver *saver, const D3DXMESHCONTAINER *container) {
    enum { MOST_BLANK_MATERIALS = 1 << 16 };
    const Geometry *geometry = &saver->geometry;
    uint64_t count = container->NumMaterials;
    for (DWORD face = 0; face < geometry->face_count; face++) count = MAX(count, geometry->attributes[face] + 1ull);
    if (count - container->NumMaterials > MOST_BLANK_MATERIALS)
        return INVALID_CALL("a face has the attribute %u, which is far beyond the materials", (unsigned)(count - 1));

    XPacker packed = packed_for(saver->arena, 8 + geometry->face_count * 4ull);
    put_word(&packed, count);
    put_word(&packed, geometry->face_count);
    put(&packed, geometry->attributes, geometry->face_count * sizeof(DWORD));
    XNode *list;
    HRESULT result = add_packed(saver->node, "MeshMaterialList", packed, &list);
    if (FAILED(result)) return result;

    static const D3DXMATERIAL blank = {.MatD3D.Diffuse = {0.5f, 0.5f, 0.5f, 1}};
    for (DWORD i = 0; i < count; i++) {
        bool is_given = i < container->NumMaterials;
        result =
            add_material(saver->arena, list, is_given && container->pMaterials ? &container->pMaterials[i] : &blank,
                         is_given && container->pEffects ? &container->pEffects[i] : NULL);
        if (FAILED(result)) return result;
    }
    return D3D_OK;
}

/* Adds VertexDuplicationIndices, which say which vertices share a point. A loader rebuilds the adjacency from them. */
static HRESULT add_duplicates(const MeshSaver *saver, const DWORD *adjacency) {
    DWORD count = saver->geometry.vertex_count, originals = 0;
    const DWORD *representatives = geometry_representatives(&saver->geometry, saver->arena, adjacency);
    if (!representatives) return mesh_refuse_adjacency();
    for (DWORD v = 0; v < count; v++) originals += representatives[v] == v;

    XPacker packed = packed_for(saver->arena, 8 + count * 4ull);
    put_word(&packed, count);
    put_word(&packed, originals);
    put(&packed, representatives, count * sizeof(DWORD));
    return add_packed(saver->node, "VertexDuplicationIndices", packed, NULL);
}

static HRESULT add_bone(const MeshSaver *saver, ID3DXSkinInfo *skin, DWORD bone) {
    const char *name = CALL(skin, GetBoneName, bone);
    if (!name) name = "";
    /* A text file alters some frames' names, and the bone's name must still match its frame's. */
    if (saver->node->saver->format & D3DXF_FILEFORMAT_TEXT) name = xfile_name_for_text(saver->arena, name);

    DWORD count = CALL(skin, GetNumBoneInfluences, bone);
    DWORD *vertices = ARENA_NEW(saver->arena, DWORD, count);
    float *weights = ARENA_NEW(saver->arena, float, count);
    HRESULT result = CALL(skin, GetBoneInfluence, bone, vertices, weights);
    if (FAILED(result)) return result;

    XPacker packed = packed_for(saver->arena, strlen(name) + 5 + count * 8ull + sizeof(D3DXMATRIX));
    put(&packed, name, strlen(name) + 1);
    put_word(&packed, count);
    put(&packed, vertices, count * sizeof *vertices);
    put(&packed, weights, count * sizeof *weights);
    put(&packed, CALL(skin, GetBoneOffsetMatrix, bone), sizeof(D3DXMATRIX));
    return add_packed(saver->node, "SkinWeights", packed, NULL);
}

static HRESULT add_skin(const MeshSaver *saver, ID3DXSkinInfo *skin, ID3DXMesh *mesh) {
    DWORD bone_count = CALL(skin, GetNumBones), per_vertex, per_face;
    if (bone_count > UINT16_MAX) return INVALID_CALL("a .x file holds at most 65535 bones for a mesh");

    HRESULT result = CALL(skin, GetMaxVertexInfluences, &per_vertex);
    if (FAILED(result)) return result;

    IDirect3DIndexBuffer9 *indices;
    result = CALL(mesh, GetIndexBuffer, &indices);
    if (FAILED(result)) return result;

    result = CALL(skin, GetMaxFaceInfluences, indices, saver->geometry.face_count, &per_face);
    RELEASE(indices);
    if (FAILED(result)) return result;

    XPacker packed = packed_for(saver->arena, 3 * sizeof(WORD));
    put(&packed, (WORD[]){per_vertex, per_face, bone_count}, 3 * sizeof(WORD));
    result = add_packed(saver->node, "XSkinMeshHeader", packed, NULL);
    for (DWORD bone = 0; SUCCEEDED(result) && bone < bone_count; bone++) result = add_bone(saver, skin, bone);
    return result;
}

HRESULT model_add_mesh(Arena *arena, XNode *parent, const D3DXMESHCONTAINER *container, XNode **node) {
    if (container->MeshData.Type == D3DXMESHTYPE_PATCHMESH) return NOT_IMPLEMENTED("saving a patch mesh");
    MeshSaver saver = {.arena = arena};
    HRESULT result = geometry_read(&saver.geometry, arena, container->MeshData.pMesh);
    if (FAILED(result)) return result;
    saver.rest = saver.geometry.layout;

    const D3DVERTEXELEMENT9 *position = layout_find(&saver.geometry.layout, D3DDECLUSAGE_POSITION, 0);
    if (!position) return INVALID_CALL("a mesh without positions cannot be saved");

    claim_element(&saver, D3DDECLUSAGE_POSITION, position->Type);
    XPacker packed = pack_vectors_and_faces(&saver, position);
    result = model_add_object(parent, "Mesh", container->Name, packed.start, packed.at - packed.start, node);
    if (FAILED(result)) return result;
    saver.node = *node;

    result = add_vertex_data(&saver);
    if (SUCCEEDED(result) && container->NumMaterials) result = add_materials(&saver, container);
    if (SUCCEEDED(result) && container->pAdjacency) result = add_duplicates(&saver, container->pAdjacency);
    if (FAILED(result)) return result;
    return container->pSkinInfo ? add_skin(&saver, container->pSkinInfo, container->MeshData.pMesh) : D3D_OK;
}
