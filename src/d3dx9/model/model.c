/* Turns a .x file's Mesh object into geometry and materials. A file may lay its templates out in any way, so every
 * read is checked. */
#include "d3dx9/model/model.h"
#include "d3dx9/xfile/xfile.h"

typedef struct {
    const uint8_t *at, *end;
    bool failed;
} Data;

static Data data_of(const XObject *object) { return (Data){object->data, object->data + object->size, false}; }

static const uint8_t *take(Data *data, uint64_t size) {
    data->failed |= size > (size_t)(data->end - data->at);
    if (data->failed) return NULL;
    data->at += size;
    return data->at - size;
}

static uint32_t take_word(Data *data) {
    uint32_t word = 0;
    const uint8_t *bytes = take(data, 4);
    if (bytes) memcpy(&word, bytes, 4);
    return word;
}

static char *take_string(Data *data) {
    return (char *)take(data, strnlen((const char *)data->at, (size_t)(data->end - data->at)) + 1);
}

static const XObject *child_of(const XObject *object, const char *template_name) {
    for (uint32_t i = 0; i < object->child_count; i++)
        if (xfile_is(object->children[i], template_name)) return object->children[i];
    return NULL;
}

/* Vectors, and polygons cut into fans of triangles: how both Mesh and MeshNormals are laid out. */
typedef struct {
    const uint8_t *vectors;
    uint32_t vector_count, polygon_count, face_count;
    DWORD *indices, *polygons; /* Of each face. */
} Polygons;

static HRESULT read_polygons(Polygons *list, Arena *arena, const XObject *object) {
    Data data = data_of(object);
    *list = (Polygons){.vector_count = take_word(&data)};
    list->vectors = take(&data, list->vector_count * 12ull);
    list->polygon_count = take_word(&data);
    size_t most = (size_t)(data.end - data.at) / 4;
    list->indices = arena_allocate_raw(arena, most * 12, 4), list->polygons = arena_allocate_raw(arena, most * 4, 4);
    for (uint32_t polygon = 0; polygon < list->polygon_count && !data.failed; polygon++)
        for (uint32_t count = take_word(&data), i = 0, first = 0, before = 0; i < count && !data.failed; i++) {
            uint32_t index = take_word(&data);
            if (index >= list->vector_count)
                return INVALID_DATA("%s %s has the index %u, but only %u vectors", object->type->name, object->name,
                                    index, list->vector_count);
            if (i >= 2 && !data.failed) {
                memcpy(list->indices + list->face_count * (size_t)3, (DWORD[]){first, before, index}, 12);
                list->polygons[list->face_count++] = polygon;
            }
            first = i ? first : index, before = index;
        }
    return data.failed ? INVALID_DATA("%s %s has too little data", object->type->name, object->name) : D3D_OK;
}

/* Each vertex of the result is a position with one normal. The file's own come first, and keep their numbers. */
typedef struct {
    DWORD *positions, *normals;
    uint32_t count;
} Splits;

static Splits split_by_normal(Arena *arena, Polygons *positions, const Polygons *normals) {
    enum { MOST_TRIES = 32 };
    size_t corners = positions->face_count * (size_t)3, most = positions->vector_count + (normals ? corners : 0);
    Splits splits = {ARENA_NEW(arena, DWORD, most), ARENA_NEW(arena, DWORD, most), positions->vector_count};
    DWORD *next = ARENA_NEW(arena, DWORD, most);
    for (DWORD v = 0; v < splits.count; v++) splits.positions[v] = v, splits.normals[v] = UNUSED32;
    for (size_t i = 0; normals && i < corners; i++) {
        DWORD position = positions->indices[i], vertex = position, normal = normals->indices[i];
        if (splits.normals[vertex] == UNUSED32) splits.normals[vertex] = normal;
        for (int tries = 0;
             splits.normals[vertex] != normal && memcmp(normals->vectors + splits.normals[vertex] * (size_t)12,
                                                        normals->vectors + normal * (size_t)12, 12) != 0;
             tries++) {
            vertex = next[vertex];
            if (vertex && tries < MOST_TRIES) continue;
            vertex = splits.count++;
            splits.positions[vertex] = position, splits.normals[vertex] = normal;
            next[vertex] = next[position], next[position] = vertex;
        }
        positions->indices[i] = vertex;
    }
    return splits;
}

/* Elements that the file gives for each of its positions. */
typedef struct {
    Layout layout;
    const uint8_t *bytes;
} Stream;

static Stream plain_stream(D3DDECLTYPE type, D3DDECLUSAGE usage, const void *bytes) {
    Stream stream = {EMPTY_LAYOUT, bytes};
    layout_add(&stream.layout, type, usage, 0);
    return stream;
}

static Stream read_colours(Arena *arena, Data *data, uint32_t count) {
    D3DCOLOR *colours = memset(ARENA_NEW(arena, D3DCOLOR, count), 0xff, count * sizeof(D3DCOLOR));
    for (uint32_t given = take_word(data); given && !data->failed; given--) {
        uint32_t index = take_word(data);
        const uint8_t *floats = take(data, 16);
        data->failed |= index >= count;
        if (!data->failed) element_convert(D3DDECLTYPE_D3DCOLOR, &colours[index], 0, D3DDECLTYPE_FLOAT4, floats, 0, 1);
    }
    return plain_stream(D3DDECLTYPE_D3DCOLOR, D3DDECLUSAGE_COLOR, colours);
}

static Stream read_declared(Data *data, uint32_t count, bool by_fvf) {
    Stream stream = {EMPTY_LAYOUT, NULL};
    uint32_t first = take_word(data);
    if (by_fvf) data->failed |= FAILED(D3DXDeclaratorFromFVF(first, stream.layout.elements));
    stream.layout.stride = D3DXGetDeclVertexSize(stream.layout.elements, 0);
    for (uint32_t i = 0; !by_fvf && i < first && !data->failed; i++) {
        uint32_t type = take_word(data), usage = (take_word(data), take_word(data)), index = take_word(data);
        data->failed |= type >= D3DDECLTYPE_UNUSED || usage > D3DDECLUSAGE_SAMPLE || index > 15;
        if (!data->failed) layout_add(&stream.layout, type, usage, index);
    }
    take_word(data);
    stream.bytes = take(data, (uint64_t)count * stream.layout.stride);
    return stream;
}

enum { POSITIONS, NORMALS, COLOURS, COORDINATES, BY_FVF, DECLARED, STREAMS };

static HRESULT read_streams(Stream streams[STREAMS], Arena *arena, const XObject *mesh, uint32_t count) {
    static const char *const names[] = {[COLOURS] = "MeshVertexColors", "MeshTextureCoords", "FVFData", "DeclData"};
    for (int kind = COLOURS; kind < STREAMS; kind++) {
        const XObject *object = child_of(mesh, names[kind]);
        if (!object) continue;
        Data data = data_of(object);
        if (kind == COORDINATES) take_word(&data);
        streams[kind] = kind == COLOURS ? read_colours(arena, &data, count)
                        : kind == COORDINATES
                            ? plain_stream(D3DDECLTYPE_FLOAT2, D3DDECLUSAGE_TEXCOORD, take(&data, count * 8ull))
                            : read_declared(&data, count, kind == BY_FVF);
        if (data.failed)
            return INVALID_DATA("the %s of mesh %s does not fit its %u vertices", names[kind], mesh->name, count);
    }
    return D3D_OK;
}

static void interleave(Geometry *geometry, Arena *arena, const Stream streams[STREAMS], Splits splits) {
    geometry->layout = EMPTY_LAYOUT;
    struct {
        const uint8_t *bytes;
        uint32_t stride;
        const DWORD *indices;
    } sources[MAX_FVF_DECL_SIZE];
    for (int kind = 0; kind < STREAMS; kind++) {
        if (!streams[kind].bytes) continue;
        FOR_EACH_ELEMENT(element, streams[kind].layout.elements) {
            UINT place = D3DXGetDeclLength(geometry->layout.elements);
            sources[place].bytes = streams[kind].bytes + element->Offset,
            sources[place].stride = streams[kind].layout.stride;
            sources[place].indices = kind == NORMALS ? splits.normals : splits.positions;
            /* An FVF numbers its coordinates from 0, though they come after those of MeshTextureCoords. */
            bool follows = kind == BY_FVF && element->Usage == D3DDECLUSAGE_TEXCOORD && streams[COORDINATES].bytes;
            layout_add(&geometry->layout, element->Type, element->Usage, element->UsageIndex + follows);
        }
    }
    geometry->vertex_count = splits.count;
    geometry->vertices = arena_zeroed(arena, splits.count, geometry->layout.stride);
    FOR_EACH_ELEMENT(element, geometry->layout.elements) {
        size_t place = element - geometry->layout.elements,
               size = (element[1].Stream ? geometry->layout.stride : element[1].Offset) - element->Offset;
        for (size_t v = 0; v < splits.count; v++)
            for (size_t at = 0, index = sources[place].indices[v]; index != UNUSED32 && at < size; at += 4)
                memcpy(geometry_vertex(geometry, v) + element->Offset + at,
                       sources[place].bytes + index * sources[place].stride + at, 4);
    }
}

static bool read_default(D3DXEFFECTDEFAULT *value, const XObject *object) {
    Data data = data_of(object);
    value->pParamName = take_string(&data);
    value->Type = xfile_is(object, "EffectParamFloats")   ? D3DXEDT_FLOATS
                  : xfile_is(object, "EffectParamString") ? D3DXEDT_STRING
                                                          : D3DXEDT_DWORD;
    if (value->Type == D3DXEDT_FLOATS) take_word(&data);
    value->pValue = (void *)data.at, value->NumBytes = data.end - data.at;
    return !data.failed && (value->Type != D3DXEDT_DWORD || xfile_is(object, "EffectParamDWord"));
}

/* A material that names no effect gets one whose values are its own. */
static D3DXEFFECTINSTANCE read_effect(Arena *arena, D3DXMATERIAL *material, const XObject *object) {
    if (object) {
        Data data = data_of(object);
        D3DXEFFECTINSTANCE effect = {take_string(&data), 0, ARENA_NEW(arena, D3DXEFFECTDEFAULT, object->child_count)};
        for (uint32_t i = 0; i < object->child_count; i++)
            effect.NumDefaults += read_default(&effect.pDefaults[effect.NumDefaults], object->children[i]);
        return effect;
    }
    D3DMATERIAL9 *own = &material->MatD3D;
    char *texture = material->pTextureFilename;
    D3DXEFFECTDEFAULT values[] = {
        {"Diffuse", D3DXEDT_FLOATS, 16, &own->Diffuse},
        {"Power", D3DXEDT_FLOATS, 4, &own->Power},
        {"Specular", D3DXEDT_FLOATS, 16, &own->Specular},
        {"Emissive", D3DXEDT_FLOATS, 16, &own->Emissive},
        {"Ambient", D3DXEDT_FLOATS, 16, &own->Ambient},
        {"Texture0@Name", D3DXEDT_STRING, texture ? strlen(texture) + 1 : 0, texture},
    };
    return (D3DXEFFECTINSTANCE){NULL, COUNT_OF(values) - !texture, arena_duplicate(arena, values, sizeof values)};
}

static HRESULT add_material(Model *model, Arena *arena, const XObject *object) {
    Data data = data_of(object);
    float f[11];
    const uint8_t *bytes = take(&data, sizeof f);
    if (!bytes) return INVALID_DATA("material %s has too little data", object->name);
    memcpy(f, bytes, sizeof f);
    D3DXMATERIAL *material = &model->materials[model->material_count];
    material->MatD3D = (D3DMATERIAL9){.Diffuse = {f[0], f[1], f[2], f[3]},
                                      .Ambient.a = 1,
                                      .Power = f[4],
                                      .Specular = {f[5], f[6], f[7], 1},
                                      .Emissive = {f[8], f[9], f[10], 1}};
    const XObject *texture = child_of(object, "TextureFilename");
    if (texture) data = data_of(texture), material->pTextureFilename = take_string(&data);
    model->effects[model->material_count++] = read_effect(arena, material, child_of(object, "EffectInstance"));
    return D3D_OK;
}

static HRESULT read_materials(Model *model, Arena *arena, const XObject *list, const Polygons *polygons) {
    model->materials = ARENA_NEW(arena, D3DXMATERIAL, list ? list->child_count + 1 : 1);
    model->effects = ARENA_NEW(arena, D3DXEFFECTINSTANCE, list ? list->child_count + 1 : 1);
    if (!list) return D3D_OK;
    for (uint32_t i = 0; i < list->child_count; i++)
        if (xfile_is(list->children[i], "Material")) TRY(add_material(model, arena, list->children[i]));
    Data data = data_of(list);
    uint32_t stated = take_word(&data), count = take_word(&data);
    const uint8_t *numbers = take(&data, count * 4ull);
    if (!numbers || stated > model->material_count)
        return INVALID_DATA("a mesh has %u of its %u materials", model->material_count, stated);
    /* The last number holds for any faces that are left. */
    for (size_t face = 0; count && face < polygons->face_count; face++) {
        DWORD *attribute = memcpy(&model->geometry.attributes[face],
                                  numbers + MIN(polygons->polygons[face], count - 1) * (size_t)4, 4);
        if (*attribute >= MAX(model->material_count, 1))
            return INVALID_DATA("a face has material %u of %u", (unsigned)*attribute, model->material_count);
    }
    return D3D_OK;
}

HRESULT model_read(Model *model, Arena *arena, const XObject *object) {
    Polygons positions, normals;
    TRY(read_polygons(&positions, arena, object));
    const XObject *has_normals = child_of(object, "MeshNormals");
    if (has_normals) TRY(read_polygons(&normals, arena, has_normals));
    if (has_normals && normals.face_count != positions.face_count)
        return INVALID_DATA("the normals of mesh %s are for other faces than it has", object->name);
    Stream streams[STREAMS] = {
        [POSITIONS] = plain_stream(D3DDECLTYPE_FLOAT3, D3DDECLUSAGE_POSITION, positions.vectors),
        [NORMALS] = plain_stream(D3DDECLTYPE_FLOAT3, D3DDECLUSAGE_NORMAL, has_normals ? normals.vectors : NULL)};
    TRY(read_streams(streams, arena, object, positions.vector_count));
    *model = (Model){.geometry = {.face_count = positions.face_count,
                                  .indices = positions.indices,
                                  .attributes = ARENA_NEW(arena, DWORD, positions.face_count)}};
    interleave(&model->geometry, arena, streams, split_by_normal(arena, &positions, has_normals ? &normals : NULL));
    return read_materials(model, arena, child_of(object, "MeshMaterialList"), &positions);
}
