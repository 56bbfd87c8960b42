/* Turns a .x file's Mesh object into geometry and a skin. */
#include "d3dx9/model/model.h"
#include "format/format.h"

const XObject *model_child(const XObject *object, const char *template_name) {
    for (uint32_t i = object->child_count; i--;)
        if (xfile_is(object->children[i], template_name)) return object->children[i];
    return NULL;
}

HRESULT model_check_references(const XObject *object) {
    for (uint32_t i = 0; i < object->child_count; i++)
        if (object->children[i]->is_missing)
            return INVALID_DATA("the .x file refers to %s before it has such an object", object->children[i]->name);
    return D3D_OK;
}

/* The data of a Mesh or a MeshNormals object: a list of vectors, and polygons that index it. The polygons have been
 * cut into fans of triangles. */
typedef struct {
    const uint8_t *vectors;
    uint32_t vector_count, face_count;
    DWORD *indices;
    DWORD *polygons; /* For each triangle, the index of its polygon in the file. */
} Polygons;

static HRESULT read_polygons(Polygons *list, Arena *arena, const XObject *object) {
    XReader data = data_of(object);
    *list = (Polygons){.vector_count = take_word(&data)};
    list->vectors = take(&data, list->vector_count * 12ull);
    uint32_t polygon_count = take_word(&data);

    size_t most = (size_t)(data.end - data.at) / 4;
    list->indices = arena_allocate_raw(arena, most * 12, 4);
    list->polygons = arena_allocate_raw(arena, most * 4, 4);
    for (uint32_t polygon = 0; polygon < polygon_count && !data.failed; polygon++) {
        uint32_t count = take_word(&data), first = 0, before = 0;
        for (uint32_t i = 0; i < count && !data.failed; i++) {
            uint32_t index = take_word(&data);
            if (index >= list->vector_count)
                return INVALID_DATA("%s %s has the index %u, but only %u vectors", object->type->name, object->name,
                                    index, list->vector_count);
            if (i >= 2 && !data.failed) {
                memcpy(list->indices + list->face_count * (size_t)3, (DWORD[]){first, before, index}, 12);
                list->polygons[list->face_count++] = polygon;
            }
            if (i == 0) first = index;
            before = index;
        }
    }
    return data.failed ? INVALID_DATA("%s %s has too little data", object->type->name, object->name) : D3D_OK;
}

/* A .x file indexes positions and normals separately, so a position that is used with several normals becomes
 * several vertices. The first vertices are the file's positions in order, and the copies follow. */
typedef struct {
    DWORD *positions, *normals;
    uint32_t count;
} SplitVertices;

static bool are_same_normal(const Polygons *normals, size_t a, size_t b) {
    if (a == b) return true;
    D3DXVECTOR3 u, v;
    memcpy(&u, normals->vectors + a * sizeof u, sizeof u);
    memcpy(&v, normals->vectors + b * sizeof v, sizeof v);
    return u.x == v.x && u.y == v.y && u.z == v.z;
}

static SplitVertices split_by_normal(Arena *arena, Polygons *positions, const Polygons *normals) {
    /* A vertex with more copies than this is searched no further, so that the work stays linear. */
    enum { MOST_TRIES = 256 };
    size_t corners = positions->face_count * (size_t)3, most = positions->vector_count + (normals ? corners : 0);
    SplitVertices splits = {arena_allocate_raw(arena, most * 4, 4), arena_allocate_raw(arena, most * 4, 4),
                            positions->vector_count};
    DWORD *next = arena_allocate_raw(arena, most * 4, 4); /* Links the copies of a position. */
    for (DWORD v = 0; v < splits.count; v++) {
        splits.positions[v] = v;
        splits.normals[v] = next[v] = UNUSED32;
    }

    for (size_t i = 0; normals && i < corners; i++) {
        DWORD position = positions->indices[i], vertex = position, normal = normals->indices[i];
        if (splits.normals[vertex] == UNUSED32) splits.normals[vertex] = normal;
        for (int tries = 0; !are_same_normal(normals, splits.normals[vertex], normal); tries++) {
            vertex = next[vertex];
            if (vertex != UNUSED32 && tries < MOST_TRIES) continue;
            vertex = splits.count++;
            splits.positions[vertex] = position;
            splits.normals[vertex] = normal;
            next[vertex] = next[position];
            next[position] = vertex;
        }
        positions->indices[i] = vertex;
    }
    return splits;
}

/* One object's vertex data, with an entry for each of the file's positions or normals. */
typedef struct {
    MeshLayout layout;
    const uint8_t *bytes;
} VertexArray;

static VertexArray plain_array(D3DDECLTYPE type, D3DDECLUSAGE usage, const void *bytes) {
    VertexArray array = {EMPTY_LAYOUT, bytes};
    layout_add(&array.layout, type, usage, 0);
    return array;
}

/* Converts four floats, in the order RGBA, to a D3DCOLOR. As on Windows, the product with 255 is rounded to a float
 * before it is rounded to a byte, so 0.7 gives 179. */
static D3DCOLOR colour_of(const uint8_t *floats) {
    float rgba[4];
    memcpy(rgba, floats, sizeof rgba);
    DWORD bytes[4];
    for (int i = 0; i < 4; i++) bytes[i] = format_byte_from_float(rgba[i]);
    return D3DCOLOR_RGBA(bytes[0], bytes[1], bytes[2], bytes[3]);
}

/* Reads the data of a MeshVertexColors object. A vertex that it leaves out is white and transparent. */
static VertexArray read_colours(Arena *arena, XReader *data, uint32_t count) {
    D3DCOLOR *colours = ARENA_NEW(arena, D3DCOLOR, count);
    for (uint32_t v = 0; v < count; v++) colours[v] = 0x00ffffff;

    for (uint32_t given = take_word(data); given && !data->failed; given--) {
        uint32_t index = take_word(data);
        const uint8_t *floats = take(data, 16);
        data->failed |= index >= count;
        if (!data->failed) colours[index] = colour_of(floats);
    }
    return plain_array(D3DDECLTYPE_D3DCOLOR, D3DDECLUSAGE_COLOR, colours);
}

/* Points the array at the vertex data of an FVFData or a DeclData, and sets its stride, which may be more than the
 * elements need. */
static void take_vertex_data(VertexArray *array, XReader *data, uint32_t count) {
    uint64_t size = take_word(data) * 4ull;
    data->failed |= size < (uint64_t)count * array->layout.stride;
    array->bytes = take(data, size);
    if (count) array->layout.stride = MIN(size, X_MAX_SIZE) / 4 / count * 4;
}

/* Reads an FVFData object. Its FVF may name a position, but its data has none. Its texture coordinates are numbered
 * from `first_texture` on. */
static VertexArray read_fvf_data(XReader *data, uint32_t count, uint32_t first_texture) {
    VertexArray array = {EMPTY_LAYOUT, NULL};
    D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE] = {D3DDECL_END()};
    data->failed |= FAILED(D3DXDeclaratorFromFVF(take_word(data), elements));
    FOR_EACH_ELEMENT(element, elements) {
        if (element->Usage == D3DDECLUSAGE_POSITION || element->Usage == D3DDECLUSAGE_POSITIONT) continue;
        uint32_t index = element->UsageIndex + (element->Usage == D3DDECLUSAGE_TEXCOORD ? first_texture : 0);
        layout_add(&array.layout, element->Type, element->Usage, index);
    }
    take_vertex_data(&array, data, count);
    return array;
}

static VertexArray read_decl_data(XReader *data, uint32_t count) {
    VertexArray array = {EMPTY_LAYOUT, NULL};
    for (uint32_t left = take_word(data); left && !data->failed; left--) {
        uint32_t type = take_word(data);
        take_word(data); /* The method matters only to a tessellator. */
        uint32_t usage = take_word(data), index = take_word(data), stride = array.layout.stride;
        data->failed |= type >= D3DDECLTYPE_UNUSED || usage > D3DDECLUSAGE_SAMPLE || index > 15;
        if (!data->failed) layout_add(&array.layout, type, usage, index);
        data->failed |= array.layout.stride == stride; /* The element is there twice, or is one too many. */
    }
    take_vertex_data(&array, data, count);
    return array;
}

enum { POSITIONS, NORMALS, COLOURS, COORDINATES, BY_FVF, DECLARED, ARRAY_KINDS };

static HRESULT read_arrays(VertexArray arrays[ARRAY_KINDS], Arena *arena, const XObject *mesh, uint32_t count) {
    static const char *const names[] = {[COLOURS] = "MeshVertexColors", "MeshTextureCoords", "FVFData", "DeclData"};
    for (int kind = COLOURS; kind < ARRAY_KINDS; kind++) {
        const XObject *object = model_child(mesh, names[kind]);
        if (!object) continue;

        XReader data = data_of(object);
        switch (kind) {
        case COLOURS: arrays[kind] = read_colours(arena, &data, count); break;
        case COORDINATES:
            take_word(&data);
            arrays[kind] = plain_array(D3DDECLTYPE_FLOAT2, D3DDECLUSAGE_TEXCOORD, take(&data, count * 8ull));
            break;
        case BY_FVF: arrays[kind] = read_fvf_data(&data, count, arrays[COORDINATES].bytes != NULL); break;
        default: arrays[kind] = read_decl_data(&data, count);
        }
        if (data.failed)
            return INVALID_DATA("the %s of mesh %s does not fit its %u vertices", names[kind], mesh->name, count);
    }
    return D3D_OK;
}

void model_use_fvf_order(MeshLayout *layout) {
    static const D3DDECLUSAGE usages[] = {D3DDECLUSAGE_POSITION, D3DDECLUSAGE_BLENDWEIGHT, D3DDECLUSAGE_BLENDINDICES,
                                          D3DDECLUSAGE_NORMAL,   D3DDECLUSAGE_PSIZE,       D3DDECLUSAGE_COLOR,
                                          D3DDECLUSAGE_TEXCOORD};
    MeshLayout sorted = EMPTY_LAYOUT;
    for (size_t i = 0; i < COUNT_OF(usages); i++) {
        const D3DVERTEXELEMENT9 *element;
        for (uint32_t index = 0; (element = layout_find(layout, usages[i], index)) || index == 0; index++)
            if (element) layout_add(&sorted, element->Type, usages[i], index);
    }
    if (sorted.stride == layout->stride) *layout = sorted;
}

static void add_elements(MeshLayout *layout, const VertexArray *array) {
    if (!array->bytes) return;
    FOR_EACH_ELEMENT(element, array->layout.elements) {
        layout_add(layout, element->Type, element->Usage, element->UsageIndex);
    }
}

static void copy_element(Geometry *geometry, const VertexArray *array, const D3DVERTEXELEMENT9 *element,
                         const DWORD *indices) {
    const D3DVERTEXELEMENT9 *target = layout_find(&geometry->layout, element->Usage, element->UsageIndex);
    if (!target || target->Type != element->Type) return;
    size_t size = element_size(target->Type);

    for (size_t v = 0; v < geometry->vertex_count; v++) {
        if (indices[v] == UNUSED32) continue;
        uint8_t *to = geometry_vertex(geometry, v) + target->Offset;
        const uint8_t *from = array->bytes + (size_t)indices[v] * array->layout.stride + element->Offset;
        memcpy(to, from, 4);
        if (size >= 8) memcpy(to + 4, from + 4, 4);
        if (size >= 12) memcpy(to + 8, from + 8, 4);
        if (size >= 16) memcpy(to + 12, from + 12, 4);
    }
}

/* Builds the geometry's layout and vertices from the separate arrays. The elements are in the order of an FVF, and
 * those of DeclData follow. */
static void interleave(Geometry *geometry, Arena *arena, const VertexArray arrays[ARRAY_KINDS], SplitVertices splits) {
    geometry->layout = EMPTY_LAYOUT;
    for (int kind = 0; kind < DECLARED; kind++) add_elements(&geometry->layout, &arrays[kind]);
    model_use_fvf_order(&geometry->layout);
    add_elements(&geometry->layout, &arrays[DECLARED]);

    /* Where two arrays have the same element, the earlier array is copied last, and so wins. */
    geometry->vertex_count = splits.count;
    geometry->vertices = arena_zeroed(arena, splits.count, geometry->layout.stride);
    for (int kind = ARRAY_KINDS - 1; kind >= 0; kind--) {
        if (!arrays[kind].bytes) continue;
        FOR_EACH_ELEMENT(element, arrays[kind].layout.elements) {
            copy_element(geometry, &arrays[kind], element, kind == NORMALS ? splits.normals : splits.positions);
        }
    }
}

/* Sets each face's attribute from a MeshMaterialList. Polygons past the end of the list get the first material. */
static HRESULT read_attributes(Model *model, const XObject *list, const Polygons *polygons) {
    XReader data = data_of(list);
    take_word(&data);
    uint32_t count = take_word(&data);
    const uint8_t *numbers = take(&data, count * 4ull);
    if (!numbers) return INVALID_DATA("a mesh's material list has too little data");

    for (size_t face = 0; face < polygons->face_count && polygons->polygons[face] < count; face++) {
        DWORD *attribute = &model->geometry.attributes[face];
        memcpy(attribute, numbers + polygons->polygons[face] * (size_t)4, 4);
        if (*attribute >= MAX(model->material_count, 1))
            return INVALID_DATA("a face has material %u of %u", (unsigned)*attribute, model->material_count);
    }
    return D3D_OK;
}

/* Returns the point representatives that the mesh's VertexDuplicationIndices give, or null if those are missing or
 * don't fit. */
static DWORD *read_representatives(const Model *model, Arena *arena, const XObject *mesh) {
    const XObject *object = model_child(mesh, "VertexDuplicationIndices");
    if (!object) return NULL;
    XReader data = data_of(object);
    uint32_t count = take_word(&data);
    take_word(&data);
    const uint8_t *numbers = take(&data, count * 4ull);
    if (!numbers || count != model->file_vertex_count) return NULL;

    DWORD *representatives = ARENA_NEW(arena, DWORD, model->geometry.vertex_count);
    for (size_t v = 0; v < model->geometry.vertex_count; v++) {
        memcpy(&representatives[v], numbers + model->file_vertices[v] * (size_t)4, 4);
        if (representatives[v] >= count) return NULL;
    }
    return representatives;
}

/* Sets the model's adjacency from the file's FaceAdjacency, or else from its VertexDuplicationIndices, or else by
 * matching equal positions. */
static void find_adjacency(Model *model, Arena *arena, const XObject *mesh) {
    const Geometry *geometry = &model->geometry;
    size_t corners = geometry_corners(geometry);
    const XObject *stated = model_child(mesh, "FaceAdjacency");
    if (stated && stated->size == (corners + 1) * sizeof(DWORD)) {
        model->adjacency = arena_duplicate(arena, stated->data + sizeof(DWORD), corners * sizeof(DWORD));
        return;
    }

    const DWORD *representatives = read_representatives(model, arena, mesh);
    if (!representatives) representatives = geometry_representatives_by_position(geometry, arena, 0);
    model->adjacency = ARENA_NEW(arena, DWORD, corners);
    geometry_adjacency(geometry, arena, representatives, model->adjacency);
}

static bool is_degenerate(const Geometry *geometry, size_t face) {
    const DWORD *corner = geometry->indices + face * 3;
    return corner[0] == corner[1] || corner[1] == corner[2] || corner[2] == corner[0];
}

/* Sorts the faces by material, and drops those that use a vertex twice. */
static void sort_faces(Model *model, Arena *arena) {
    Geometry old = model->geometry, *sorted = &model->geometry;
    DWORD *next_index = ARENA_NEW(arena, DWORD, model->material_count + (size_t)2);
    bool changes = false;
    for (size_t face = 0; face < old.face_count; face++) {
        bool stays = !is_degenerate(&old, face);
        next_index[old.attributes[face] + 1] += stays;
        changes |= !stays || (face && old.attributes[face] < old.attributes[face - 1]);
    }
    if (!changes) return;

    for (size_t i = 0; i <= model->material_count; i++) next_index[i + 1] += next_index[i];
    sorted->face_count = next_index[model->material_count + 1];
    DWORD *new_indices = ARENA_NEW(arena, DWORD, old.face_count);
    for (size_t face = 0; face < old.face_count; face++)
        new_indices[face] = is_degenerate(&old, face) ? UNUSED32 : next_index[old.attributes[face]]++;

    const DWORD *old_adjacency = model->adjacency;
    sorted->indices = ARENA_NEW(arena, DWORD, geometry_corners(sorted));
    sorted->attributes = ARENA_NEW(arena, DWORD, sorted->face_count);
    if (old_adjacency) model->adjacency = ARENA_NEW(arena, DWORD, geometry_corners(sorted));
    for (size_t face = 0; face < old.face_count; face++) {
        if (new_indices[face] == UNUSED32) continue;
        size_t new_face = new_indices[face];
        sorted->attributes[new_face] = old.attributes[face];
        memcpy(sorted->indices + new_face * 3, old.indices + face * 3, 3 * sizeof(DWORD));
        for (size_t k = 0; old_adjacency && k < 3; k++) {
            DWORD neighbour = old_adjacency[face * 3 + k];
            model->adjacency[new_face * 3 + k] = neighbour < old.face_count ? new_indices[neighbour] : UNUSED32;
        }
    }
}

HRESULT model_read(Model *model, Arena *arena, const XObject *object, bool with_adjacency) {
    Polygons positions, normals;
    const XObject *has_normals = model_child(object, "MeshNormals");
    HRESULT result = model_check_references(object);
    if (SUCCEEDED(result)) result = read_polygons(&positions, arena, object);
    if (SUCCEEDED(result) && has_normals) result = read_polygons(&normals, arena, has_normals);
    if (FAILED(result)) return result;
    if (has_normals && normals.face_count != positions.face_count)
        return INVALID_DATA("the normals of mesh %s are for other faces than it has", object->name);

    VertexArray arrays[ARRAY_KINDS] = {
        [POSITIONS] = plain_array(D3DDECLTYPE_FLOAT3, D3DDECLUSAGE_POSITION, positions.vectors),
        [NORMALS] = plain_array(D3DDECLTYPE_FLOAT3, D3DDECLUSAGE_NORMAL, has_normals ? normals.vectors : NULL)};
    result = read_arrays(arrays, arena, object, positions.vector_count);
    if (FAILED(result)) return result;

    SplitVertices splits = split_by_normal(arena, &positions, has_normals ? &normals : NULL);
    *model = (Model){.geometry = {.face_count = positions.face_count,
                                  .indices = positions.indices,
                                  .attributes = ARENA_NEW(arena, DWORD, positions.face_count)},
                     .file_vertices = splits.positions,
                     .file_vertex_count = positions.vector_count};
    interleave(&model->geometry, arena, arrays, splits);

    const XObject *materials = model_child(object, "MeshMaterialList");
    if (materials) {
        result = model_read_materials(model, arena, materials);
        if (SUCCEEDED(result)) result = read_attributes(model, materials, &positions);
        if (FAILED(result)) return result;
    }
    if (with_adjacency) find_adjacency(model, arena, object);
    sort_faces(model, arena);
    return D3D_OK;
}

static HRESULT read_bone(Bone *bone, Arena *arena, const XObject *object) {
    XReader data = data_of(object);
    bone->name = take_string(&data);
    bone->count = take_word(&data);
    const uint8_t *vertices = take(&data, bone->count * 4ull), *weights = take(&data, bone->count * 4ull),
                  *offset = take(&data, sizeof bone->offset);
    if (data.failed) return INVALID_DATA("a mesh's SkinWeights have too little data");

    bone->vertices = arena_duplicate(arena, vertices, bone->count * sizeof(DWORD));
    bone->weights = arena_duplicate(arena, weights, bone->count * sizeof(float));
    memcpy(&bone->offset, offset, sizeof bone->offset);
    return D3D_OK;
}

HRESULT model_read_skin(const Model *model, Arena *arena, const XObject *object, ID3DXSkinInfo **skin) {
    Bone *bones = ARENA_NEW(arena, Bone, object->child_count);
    DWORD count = 0;
    bool is_skinned = model_child(object, "XSkinMeshHeader");
    for (uint32_t i = 0; is_skinned && i < object->child_count; i++) {
        if (!xfile_is(object->children[i], "SkinWeights")) continue;
        HRESULT result = read_bone(&bones[count++], arena, object->children[i]);
        if (FAILED(result)) return result;
    }
    HRESULT result = skin_create(model->file_vertex_count, &model->geometry.layout, bones, count, skin);
    if (FAILED(result)) return result;
    if (model->geometry.vertex_count == model->file_vertex_count) return D3D_OK;

    /* A vertex that was copied for another normal moves with its original. */
    result = CALL(*skin, Remap, model->geometry.vertex_count, (DWORD *)model->file_vertices);
    if (FAILED(result)) RELEASE(*skin);
    return result;
}
