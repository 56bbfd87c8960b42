/* ConvertToBlendedMesh and ConvertToIndexedBlendedMesh. Once face_bones.c has chosen each face's palette, this
 * builds the new mesh and its table of bone combinations. */
#include "d3dx9/animation/conversion.h"

/* Groups the faces by bone palette, and starts the table of bone combinations. Within a palette the faces keep their
 * order, unless the options ask for a better one. */
static HRESULT order_faces(SkinConversion *job) {
    const Geometry *from = &job->from;
    job->old_faces = mesh_order_by_key(job->arena, from->attributes, from->face_count, job->palette_count);
    if (job->options & MESH_REORDERING) {
        const DWORD *twins = geometry_twins(from, job->arena, job->adjacency);
        if (!twins) return mesh_refuse_adjacency();
        geometry_order_faces(from, job->arena, twins, job->options & D3DXMESHOPT_STRIPREORDER, job->old_faces);
    }

    job->table = ARENA_NEW(job->arena, D3DXBONECOMBINATION, job->palette_count);
    for (DWORD face = 0; face < from->face_count; face++) job->table[from->attributes[face]].FaceCount++;
    for (DWORD i = 0, start = 0; i < job->palette_count; i++) {
        job->table[i].AttribId = job->palettes[i].attribute;
        job->table[i].FaceStart = start;
        start += job->table[i].FaceCount;
    }
    return D3D_OK;
}

/* Gives each subset its own copy of the vertices that it uses, in the order of their first use. */
static void number_vertices(SkinConversion *job) {
    Geometry *to = &job->to;
    to->face_count = job->from.face_count;
    to->indices = MESH_ARRAY(job->arena, DWORD, geometry_corners(to));
    to->attributes = MESH_ARRAY(job->arena, DWORD, to->face_count);
    job->old_vertices = MESH_ARRAY(job->arena, DWORD, geometry_corners(to));
    /* For each old vertex, the index of its latest copy, plus one. */
    DWORD *last_copy = ARENA_NEW(job->arena, DWORD, job->from.vertex_count);

    for (DWORD i = 0; i < job->palette_count; i++) {
        D3DXBONECOMBINATION *subset = &job->table[i];
        subset->VertexStart = to->vertex_count;
        for (size_t face = subset->FaceStart; face < subset->FaceStart + subset->FaceCount; face++) {
            to->attributes[face] = i;
            for (size_t k = 0; k < 3; k++) {
                DWORD vertex = job->from.indices[job->old_faces[face] * (size_t)3 + k];
                if (last_copy[vertex] <= subset->VertexStart) {
                    job->old_vertices[to->vertex_count] = vertex;
                    last_copy[vertex] = ++to->vertex_count;
                }
                to->indices[face * 3 + k] = last_copy[vertex] - 1;
            }
        }
        subset->VertexCount = to->vertex_count - subset->VertexStart;
    }
}

/* Chooses the new mesh's vertex layout. The blend weights and indices follow the position, as in an FVF. */
static HRESULT choose_layout(SkinConversion *job) {
    const D3DVERTEXELEMENT9 *position = layout_find(&job->from.layout, D3DDECLUSAGE_POSITION, 0);
    if (!position) return INVALID_CALL("the mesh's vertices have no position");
    if (D3DXGetDeclLength(job->from.layout.elements) + 2 > MAXD3DDECLLENGTH)
        return INVALID_CALL("the mesh's declaration has no room for blend weights and indices");

    MeshLayout *layout = &job->to.layout;
    *layout = EMPTY_LAYOUT;
    layout_add(layout, position->Type, D3DDECLUSAGE_POSITION, 0);
    if (job->weight_count > 1)
        layout_add(layout, D3DDECLTYPE_FLOAT1 + job->weight_count - 2, D3DDECLUSAGE_BLENDWEIGHT, 0);
    if (job->indexed) layout_add(layout, D3DDECLTYPE_UBYTE4, D3DDECLUSAGE_BLENDINDICES, 0);
    add_plain_elements(layout, &job->from.layout);
    return D3D_OK;
}

/* Copies everything but the weights and indices, a DWORD at a time, since every element is a whole number of DWORDs. */
static void copy_vertices(SkinConversion *job) {
    const Geometry *from = &job->from;
    Geometry *to = &job->to;
    to->vertices = mesh_allocate(job->arena, to->vertex_count, to->layout.stride);

    uint16_t sources[4 * MAXD3DDECLLENGTH] = {0}; /* For each DWORD of a new vertex, its offset in an old one. */
    FOR_EACH_ELEMENT(element, to->layout.elements) {
        if (is_for_blending(element)) continue;
        WORD offset = layout_find(&from->layout, element->Usage, element->UsageIndex)->Offset;
        for (uint32_t at = 0; at < element_size(element->Type); at += 4)
            sources[(element->Offset + at) / 4] = offset + at;
    }

    size_t word_count = to->layout.stride / 4;
    for (size_t v = 0; v < to->vertex_count; v++) {
        const uint8_t *old = geometry_vertex(from, job->old_vertices[v]);
        uint8_t *new = geometry_vertex(to, v);
        for (size_t i = 0; i < word_count; i++) memcpy(new + 4 * i, old + sources[i], 4);
    }
}

static void write_weights(SkinConversion *job, DWORD bone_count) {
    uint8_t *slot_of_bone = ARENA_NEW(job->arena, uint8_t, bone_count);
    const D3DVERTEXELEMENT9 *weights_element = layout_find(&job->to.layout, D3DDECLUSAGE_BLENDWEIGHT, 0),
                            *indices_element = layout_find(&job->to.layout, D3DDECLUSAGE_BLENDINDICES, 0);
    for (DWORD i = 0; i < job->palette_count; i++) {
        for (DWORD k = 0; k < job->palettes[i].bone_count; k++) slot_of_bone[job->palettes[i].bones[k]] = k;

        const D3DXBONECOMBINATION *subset = &job->table[i];
        for (DWORD v = subset->VertexStart; v < subset->VertexStart + subset->VertexCount; v++) {
            const VertexBones *own = &job->vertices[job->old_vertices[v]];
            float weights[MOST_VERTEX_BONES] = {0};
            uint8_t slots[MOST_VERTEX_BONES] = {0};
            for (DWORD k = 0; k < own->count; k++) {
                slots[k] = slot_of_bone[own->influences[k].bone];
                weights[job->indexed ? k : slots[k]] = own->influences[k].weight;
            }

            uint8_t *vertex = geometry_vertex(&job->to, v);
            for (DWORD k = 0; k + 1 < job->weight_count; k++)
                memcpy(vertex + weights_element->Offset + k * sizeof(float), &weights[k], sizeof(float));
            if (indices_element) memcpy(vertex + indices_element->Offset, slots, sizeof slots);
        }
    }
}

/* Creates the buffer of D3DXBONECOMBINATIONs, which holds the table and then the lists of bones that it points to. */
static HRESULT write_combinations(const SkinConversion *job, ID3DXBuffer **buffer) {
    uint64_t size = job->palette_count * (sizeof *job->table + (uint64_t)job->palette_size * sizeof(DWORD));
    if (size > INT32_MAX) return E_OUTOFMEMORY;
    HRESULT result = D3DXCreateBuffer(size, buffer);
    if (FAILED(result)) return result;

    D3DXBONECOMBINATION *table = CALL(*buffer, GetBufferPointer);
    DWORD *bones = (DWORD *)(table + job->palette_count);
    for (DWORD i = 0; i < job->palette_count; i++, bones += job->palette_size) {
        table[i] = job->table[i];
        table[i].BoneId = bones;
        memset(bones, 0xff, job->palette_size * sizeof *bones);
        memcpy(bones, job->palettes[i].bones, job->palettes[i].bone_count * sizeof *bones);
    }
    return D3D_OK;
}

static DWORD *remap_adjacency(const SkinConversion *job) {
    DWORD *adjacency = MESH_ARRAY(job->arena, DWORD, geometry_corners(&job->to));
    mesh_renumber_adjacency(job->arena, job->old_faces, job->to.face_count, job->adjacency, adjacency);
    return adjacency;
}

static HRESULT create_mesh(const SkinConversion *job, ID3DXMesh **mesh) {
    DWORD old_options = CALL(job->mesh, GetOptions);
    DWORD options = job->options & (D3DXMESHOPT_DEVICEINDEPENDENT - 1);
    options = (options ? options : old_options) | (old_options & D3DXMESH_32BIT);
    if (job->to.vertex_count > UNUSED16) options |= D3DXMESH_32BIT;

    IDirect3DDevice9 *device;
    HRESULT result = CALL(job->mesh, GetDevice, &device);
    if (FAILED(result)) return result;

    result = geometry_create_mesh(&job->to, options & ~D3DXMESH_VB_SHARE, true, device, mesh);
    RELEASE(device);
    return result;
}

/* Creates the mesh and the buffers that the program asked for. Its arrays and pointers change only once nothing can
 * fail. */
static HRESULT return_results(const SkinConversion *job) {
    const DWORD *adjacency = job->new_adjacency ? remap_adjacency(job) : NULL;
    ID3DXBuffer *combinations = NULL, *vertex_remap = NULL;
    ID3DXMesh *mesh;
    HRESULT result = write_combinations(job, &combinations);
    if (SUCCEEDED(result) && job->vertex_remap)
        result = d3dx_buffer_of(job->old_vertices, job->to.vertex_count * sizeof(DWORD), &vertex_remap);
    if (SUCCEEDED(result)) result = create_mesh(job, &mesh);
    if (FAILED(result)) {
        RELEASE(combinations);
        RELEASE(vertex_remap);
        return result;
    }

    *job->result = mesh;
    *job->combinations = combinations;
    if (job->vertex_remap) *job->vertex_remap = vertex_remap;
    if (job->combination_count) *job->combination_count = job->palette_count;
    if (job->most_influences) *job->most_influences = job->weight_count;
    if (job->face_remap) memcpy(job->face_remap, job->old_faces, job->to.face_count * sizeof(DWORD));
    if (adjacency) memcpy(job->new_adjacency, adjacency, geometry_corners(&job->to) * sizeof(DWORD));
    return D3D_OK;
}

static HRESULT build_blended_mesh(Arena *arena, const Skin *skin, SkinConversion *job) {
    if (!job->mesh || !job->adjacency) return INVALID_CALL("the mesh or its adjacency is null");
    if (!job->combinations || !job->result)
        return INVALID_CALL("the pointer for the bone combinations or for the new mesh is null");

    job->arena = arena;
    HRESULT result = geometry_read(&job->from, arena, job->mesh);
    if (SUCCEEDED(result)) result = conversion_find_vertex_bones(job, skin);
    if (SUCCEEDED(result)) result = conversion_choose_palettes(job, skin->bone_count);
    if (SUCCEEDED(result)) result = order_faces(job);
    if (SUCCEEDED(result)) result = choose_layout(job);
    if (FAILED(result)) return result;

    number_vertices(job);
    copy_vertices(job);
    write_weights(job, skin->bone_count);
    return return_results(job);
}

static HRESULT convert_with_scratch(const Skin *skin, SkinConversion *job) {
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, build_blended_mesh(&scratch->arena, skin, job));
}

static HRESULT convert(const Skin *skin, SkinConversion *job) {
    HRESULT result = convert_with_scratch(skin, job);
    conversion_free_needs(&job->needs);
    return result;
}

HRESULT WINAPI skin_to_blended_mesh(ID3DXSkinInfo *self, ID3DXMesh *mesh, DWORD options, const DWORD *adjacency,
                                    DWORD *new_adjacency, DWORD *face_remap, ID3DXBuffer **vertex_remap,
                                    DWORD *most_influences, DWORD *combination_count, ID3DXBuffer **combinations,
                                    ID3DXMesh **result) {
    NAME_CALL("ConvertToBlendedMesh");
    return convert(SKIN,
                   &(SkinConversion){mesh, options, false, 0, adjacency, new_adjacency, face_remap, most_influences,
                                     combination_count, vertex_remap, combinations, .result = result});
}

HRESULT WINAPI skin_to_indexed_mesh(ID3DXSkinInfo *self, ID3DXMesh *mesh, DWORD options, DWORD palette_size,
                                    const DWORD *adjacency, DWORD *new_adjacency, DWORD *face_remap,
                                    ID3DXBuffer **vertex_remap, DWORD *most_influences, DWORD *combination_count,
                                    ID3DXBuffer **combinations, ID3DXMesh **result) {
    NAME_CALL("ConvertToIndexedBlendedMesh");
    if (!palette_size || palette_size > LARGEST_PALETTE)
        return INVALID_CALL("the palette must hold from 1 to %d bones", LARGEST_PALETTE);

    return convert(SKIN,
                   &(SkinConversion){mesh, options, true, palette_size, adjacency, new_adjacency, face_remap,
                                     most_influences, combination_count, vertex_remap, combinations, .result = result});
}
