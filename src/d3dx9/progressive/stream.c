/* Saves and loads progressive meshes in Windows' form: a binary .x file of one Mesh, which has all the vertices but
 * only the base's faces, with no gaps between its subsets. Its FaceAdjacency is the base's, and its PMInfo has the
 * subsets' spans and the splits. */
#include "d3dx9/model/model.h"
#include "d3dx9/progressive/progressive.h"
#include <objidl.h>

/* A mask for the low bits of a vertex split's code in the file, which say at which corner of its face the split starts.
 */
enum { CORNER_BITS = 3 };

static bool subset_differs(const VertexSplit *split, int side) {
    return split->code & SPLIT_LEFT_SUBSET_DIFFERS << side;
}

static XPacker pack_info(Arena *arena, const Progression *progression) {
    const VertexSplit *splits = progression->splits, *end = splits + progression->split_count;
    XPacker packed = packed_for(arena, 4 * (6 + progression->subset_count * 6ull + progression->split_count * 5ull));
    put_word(&packed, progression->subset_count);
    for (size_t i = 0; i < progression->subset_count; i++) {
        put(&packed, &progression->subsets[i].faces, sizeof(SubsetSpan));
        put(&packed, &progression->subsets[i].vertices, sizeof(SubsetSpan));
    }
    put_word(&packed, MAX_VALENCE);
    put_word(&packed, progression->base_point_count);
    put_word(&packed, progression->base_point_count + progression->split_count);

    DWORD listed_subsets = 0;
    put_word(&packed, progression->split_count);
    for (const VertexSplit *split = splits; split < end; split++) {
        put(&packed, (DWORD[]){split->corner / 3, split->moved_count, split->code | split->corner % 3}, 12);
        listed_subsets += subset_differs(split, LEFT) + subset_differs(split, RIGHT);
    }
    put_word(&packed, listed_subsets);
    for (const VertexSplit *split = splits; split < end; split++)
        for (int side = LEFT; side <= RIGHT; side++)
            if (subset_differs(split, side)) put_word(&packed, split->subsets[side]);
    return packed;
}

/* Writes the progressive mesh to `file` as an .x file. Creates its base mesh in container->MeshData.pMesh, which the
 * container's owner must release, even on failure. */
static HRESULT write_file(Arena *arena, const Progression *progression, IDirect3DDevice9 *device, XSaver *saver,
                          D3DXMESHCONTAINER *container, Text *file) {
    Geometry base;
    const DWORD *adjacency, *faces;
    HRESULT result = progression_level(&base, arena, progression, 0, &adjacency, &faces);
    if (FAILED(result)) return result;

    DWORD options = D3DXMESH_SYSTEMMEM | (base.vertex_count > UNUSED16 ? D3DXMESH_32BIT : 0);
    result = geometry_create_mesh(&base, options, false, device, &container->MeshData.pMesh);
    if (FAILED(result)) return result;

    XNode *mesh;
    result = model_add_mesh(arena, &saver->root, container, &mesh);
    if (FAILED(result)) return result;

    XPacker packed = packed_for(arena, 4 + geometry_corners(&base) * 4ull);
    put_word(&packed, geometry_corners(&base));
    put(&packed, adjacency, geometry_corners(&base) * sizeof *adjacency);
    result = add_packed(mesh, "FaceAdjacency", packed, NULL);
    if (SUCCEEDED(result)) result = add_packed(mesh, "PMInfo", pack_info(arena, progression), NULL);
    if (FAILED(result)) return result;
    return xfile_write(file, saver->format, NULL, &saver->root);
}

static HRESULT make_file(const Progression *progression, IDirect3DDevice9 *device, XSaver *saver,
                         D3DXMESHCONTAINER *container, Text *file) {
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, write_file(&scratch->arena, progression, device, saver, container, file));
}

HRESULT progression_save(const Progression *progression, IDirect3DDevice9 *device, IStream *stream,
                         const D3DXMATERIAL *materials, const D3DXEFFECTINSTANCE *effects, DWORD material_count) {
    if (!stream) return INVALID_CALL("the stream is null");

    XSaver saver = {.standard = xfile_standard_templates(), .format = D3DXF_FILEFORMAT_BINARY, .root.saver = &saver};
    if (!saver.standard) return E_OUTOFMEMORY;
    D3DXMESHCONTAINER container = {.MeshData.Type = D3DXMESHTYPE_MESH,
                                   .pMaterials = (D3DXMATERIAL *)materials,
                                   .pEffects = (D3DXEFFECTINSTANCE *)effects,
                                   .NumMaterials = material_count};
    Text file = {0};
    HRESULT result = make_file(progression, device, &saver, &container, &file);
    RELEASE(container.MeshData.pMesh);
    arena_free(&saver.arena);

    ULONG written = 0;
    if (SUCCEEDED(result)) result = CALL(stream, Write, file.characters, file.length, &written);
    if (SUCCEEDED(result) && written != file.length) result = STG_E_MEDIUMFULL;
    text_free(&file);
    return result;
}

static SubsetSpan take_span(XReader *data) {
    SubsetSpan span;
    span.first = take_word(data);
    span.fewest = take_word(data);
    span.most = take_word(data);
    return span;
}

/* Whether a span starts at `*total`, where the previous spans end. Adds the span to the total. */
static bool span_follows(SubsetSpan span, uint64_t *total) {
    bool follows = span.first == *total && span.fewest <= span.most;
    *total += span.most;
    return follows;
}

static HRESULT read_info(Progression *progression, Arena *arena, const XObject *info) {
    XReader data = data_of(info);
    progression->subset_count = take_word(&data);
    XReader spans = data;
    take(&data, progression->subset_count * 2ull * sizeof(SubsetSpan));
    take_word(&data); /* The file's largest valence, which is ignored in favour of MAX_VALENCE. */
    progression->base_point_count = take_word(&data);
    take_word(&data);
    progression->split_count = take_word(&data);
    XReader splits = data;
    take(&data, progression->split_count * 12ull);
    take_word(&data);
    if (data.failed) return INVALID_DATA("the progressive mesh's PMInfo has too little data");

    progression->subsets = ARENA_NEW(arena, PMeshSubset, progression->subset_count);
    for (size_t i = 0; i < progression->subset_count; i++) {
        progression->subsets[i].faces = take_span(&spans);
        progression->subsets[i].vertices = take_span(&spans);
    }
    progression->splits = ARENA_NEW(arena, VertexSplit, progression->split_count);
    for (VertexSplit *split = progression->splits; split < progression->splits + progression->split_count; split++) {
        uint64_t face = take_word(&splits);
        split->moved_count = take_word(&splits);
        DWORD code = take_word(&splits);
        split->code = code & ~CORNER_BITS;
        split->corner = MIN(face * 3 + (code & CORNER_BITS), UNUSED32);
        for (int side = LEFT; side <= RIGHT; side++)
            if (subset_differs(split, side)) split->subsets[side] = take_word(&data);
    }
    return data.failed ? INVALID_DATA("the progressive mesh's PMInfo lists too few subsets") : D3D_OK;
}

/* Returns the number of faces at the finest level of detail, or 0 if the subsets' ranges don't fit the base mesh and
 * the splits. */
static uint32_t check_spans(const Progression *progression, const Geometry *base) {
    uint64_t faces = 0, vertices = 0, base_faces = 0;
    for (size_t i = 0; i < progression->subset_count; i++) {
        PMeshSubset subset = progression->subsets[i];
        if (!span_follows(subset.faces, &faces) || !span_follows(subset.vertices, &vertices)) return 0;
        base_faces += subset.faces.fewest;
    }
    bool fits = vertices == base->vertex_count && base_faces == base->face_count &&
                faces <= base_faces + progression->split_count * 2ull;
    return fits && base_faces ? faces : 0;
}

/* Builds the progression's geometry from the loaded base mesh, leaving room after each subset's faces for those that
 * splits add. */
static HRESULT spread_base(Progression *progression, Arena *arena, const Model *model) {
    const Geometry *base = &model->geometry;
    Geometry *geometry = &progression->geometry;
    *geometry = *base;
    geometry->face_count = check_spans(progression, base);
    const DWORD *twins = geometry_twins(base, arena, model->adjacency);
    if (!geometry->face_count || !twins)
        return INVALID_DATA("the progressive mesh's PMInfo does not fit its base mesh");
    geometry->indices = ARENA_NEW(arena, DWORD, geometry_corners(geometry));
    geometry->attributes = MESH_ARRAY(arena, DWORD, geometry->face_count);

    DWORD *new_corners = MESH_ARRAY(arena, DWORD, geometry_corners(base)), corner = 0;
    for (DWORD i = 0; i < progression->subset_count; i++) {
        PMeshSubset *subset = &progression->subsets[i];
        /* A file without materials has no attribute IDs, so a subset's index is its ID, as on Windows. */
        subset->attribute = model->material_count && subset->faces.fewest ? base->attributes[corner / 3] : i;
        for (size_t k = 0; k < subset->faces.most; k++)
            geometry->attributes[subset->faces.first + k] = subset->attribute;
        for (DWORD k = 0; k < subset->faces.fewest * 3; k++) new_corners[corner++] = subset->faces.first * 3 + k;
    }

    progression->twins = mesh_unused_numbers(arena, geometry_corners(geometry));
    for (corner = 0; corner < geometry_corners(base); corner++) {
        geometry->indices[new_corners[corner]] = base->indices[corner];
        if (twins[corner] != UNUSED32) progression->twins[new_corners[corner]] = new_corners[twins[corner]];
    }
    return D3D_OK;
}

/* Copies every vertex's normal from the mesh's MeshNormals. model_read finds normals through the faces, and so misses
 * the vertices that only splits use. */
static HRESULT read_all_normals(const Geometry *geometry, const XObject *mesh) {
    const XObject *object = model_child(mesh, "MeshNormals");
    if (!object) return D3D_OK;
    XReader data = data_of(object);
    if (take_word(&data) != geometry->vertex_count)
        return INVALID_DATA("the progressive mesh does not have one normal for each vertex");

    const D3DVERTEXELEMENT9 *element = layout_find(&geometry->layout, D3DDECLUSAGE_NORMAL, 0);
    element_convert(element->Type, geometry->vertices + element->Offset, geometry->layout.stride, D3DDECLTYPE_FLOAT3,
                    data.at, sizeof(D3DXVECTOR3), geometry->vertex_count);
    return D3D_OK;
}

#define RESULTS ID3DXBuffer **materials, ID3DXBuffer **effects, DWORD *material_count, ID3DXPMesh **mesh

static HRESULT read_pmesh(Arena *arena, const XDocument *document, DWORD options, IDirect3DDevice9 *device, RESULTS) {
    const XObject *object = model_child(&document->root, "Mesh"), *info = object ? model_child(object, "PMInfo") : NULL;
    if (!info) return INVALID_DATA("the stream holds no progressive mesh");
    model_limit_memory(arena, document);

    Model model;
    Progression progression = {0};
    HRESULT result = model_check_size(&document->root);
    if (SUCCEEDED(result)) result = model_read(&model, arena, object, true);
    if (SUCCEEDED(result)) result = read_all_normals(&model.geometry, object);
    if (SUCCEEDED(result)) result = read_info(&progression, arena, info);
    if (SUCCEEDED(result)) result = spread_base(&progression, arena, &model);
    if (FAILED(result)) return result;

    if (model.geometry.vertex_count > UNUSED16) options |= D3DXMESH_32BIT;
    result = pmesh_create(arena, &progression, options, device, mesh);
    if (SUCCEEDED(result)) result = model_materials_buffer(&model, materials);
    if (SUCCEEDED(result)) result = model_effects_buffer(&model, effects);
    if (SUCCEEDED(result) && material_count) *material_count = model.material_count;
    return result;
}

static HRESULT load(const XDocument *document, DWORD options, IDirect3DDevice9 *device, RESULTS) {
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(
        scratch, read_pmesh(&scratch->arena, document, options, device, materials, effects, material_count, mesh));
}

static HRESULT read_to_end(IStream *stream, Text *file) {
    char chunk[16384];
    for (ULONG size = 1; size;) {
        size = 0;
        HRESULT result = CALL(stream, Read, chunk, sizeof chunk, &size);
        if (FAILED(result)) return result;

        text_add_bytes(file, chunk, MIN(size, sizeof chunk));
        if (file->failed) return E_OUTOFMEMORY;
        if (file->length > X_MAX_SIZE) return INVALID_DATA("a progressive mesh's stream may be at most 1 GiB long");
    }
    return D3D_OK;
}

HRESULT WINAPI D3DXCreatePMeshFromStream(IStream *stream, DWORD options, IDirect3DDevice9 *device, RESULTS) {
    NAME_CALL("D3DXCreatePMeshFromStream");
    if (!stream || !device || !mesh) return INVALID_CALL("the stream, the device or the pointer for the mesh is null");

    if (materials) *materials = NULL;
    if (effects) *effects = NULL;
    *mesh = NULL;

    Text file = {0};
    XDocument *document = NULL;
    HRESULT result = read_to_end(stream, &file);
    if (SUCCEEDED(result)) result = xfile_open_model(text_string(&file), file.length, &document);
    if (SUCCEEDED(result)) result = load(document, options, device, materials, effects, material_count, mesh);
    if (document) CALL(&document->iface, Release);
    text_free(&file);

    if (FAILED(result) && materials) RELEASE(*materials);
    if (FAILED(result)) RELEASE(*mesh);
    return result;
}
