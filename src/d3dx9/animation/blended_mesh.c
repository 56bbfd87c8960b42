/* Turns a skin and its mesh into a mesh that the device can skin, and back.
 *
 * The new mesh has a subset for each palette, and a table of bone combinations lists each subset's material and bones.
 * In a blended mesh, a vertex has a weight for every bone of its palette. In an indexed one, it has up to four weights
 * and says which of the palette's bones they are for. Either way the last weight is left out, since they sum to 1. */
#include "d3dx9/animation/skin.h"

/* A vertex's blend indices are bytes. */
enum { MOST_PALETTE_BONES = 256, LARGEST_PALETTE = 1 << 16 };

/* With the strongest first. */
typedef struct {
    DWORD count;
    Influence influences[MOST_VERTEX_BONES];
} VertexBones;

typedef struct {
    /* What the program gave, and where it wants the results. */
    ID3DXMesh *mesh;
    DWORD options;
    bool indexed;
    DWORD palette_size;
    const DWORD *adjacency;
    DWORD *new_adjacency, *face_remap, *most_influences, *combination_count;
    ID3DXBuffer **vertex_remap, **combinations;
    ID3DXMesh **result;

    Arena *arena;
    Geometry from, to;
    VertexBones *vertices;
    DWORD weight_count; /* Of a vertex, with the one that is left out. */
    Palette *palettes;
    DWORD palette_count;
    DWORD *old_faces, *old_vertices;
    D3DXBONECOMBINATION *table;
} Conversion;

/* Scales the weights so that they have this sum again, after some were dropped. */
static void restore_sum(VertexBones *vertex, float sum) {
    float left = 0;
    for (DWORD i = 0; i < vertex->count; i++) left += vertex->influences[i].weight;
    for (DWORD i = 0; left != 0 && i < vertex->count; i++) vertex->influences[i].weight *= sum / left;
}

static VertexBones strongest_bones(const Influence *influence, const Influence *end) {
    VertexBones vertex = {0};
    float sum = 0;
    DWORD seen = 0;
    for (; influence < end; seen++) {
        Influence merged = *influence++;
        for (; influence < end && influence->bone == merged.bone; influence++) merged.weight += influence->weight;
        sum += merged.weight;

        DWORD place = vertex.count;
        for (; place && vertex.influences[place - 1].weight < merged.weight; place--)
            if (place < MOST_VERTEX_BONES) vertex.influences[place] = vertex.influences[place - 1];
        if (place < MOST_VERTEX_BONES) vertex.influences[place] = merged;
        vertex.count = MIN(vertex.count + 1, MOST_VERTEX_BONES);
    }
    if (seen > vertex.count) restore_sum(&vertex, sum);
    return vertex;
}

static HRESULT find_vertex_bones(Conversion *job, const Skin *skin) {
    job->vertices = ARENA_NEW(job->arena, VertexBones, job->from.vertex_count);
    InfluencesByVertex *sorted = skin_sort_by_vertex(skin, -INFINITY);
    if (!sorted) return E_OUTOFMEMORY;

    for (DWORD v = 0; v < MIN(job->from.vertex_count, skin->vertex_count); v++)
        job->vertices[v] =
            strongest_bones(sorted->influences + sorted->first[v], sorted->influences + sorted->first[v + 1]);
    memory_free(sorted);
    return D3D_OK;
}

/* The bones come out in ascending order, and the rest of the list is zero, so equal needs have equal bytes. */
static FaceNeeds needs_of_face(const Conversion *job, size_t face) {
    FaceNeeds needs = {.attribute = job->from.attributes[face]};
    for (size_t corner = face * 3; corner < face * 3 + 3; corner++) {
        const VertexBones *vertex = &job->vertices[job->from.indices[corner]];
        for (DWORD i = 0; i < vertex->count; i++) {
            DWORD bone = vertex->influences[i].bone, place = 0;
            while (place < needs.bone_count && needs.bones[place] < bone) place++;
            if (place < needs.bone_count && needs.bones[place] == bone) continue;
            for (needs.bone_count++; place < needs.bone_count; place++) {
                DWORD displaced = needs.bones[place];
                needs.bones[place] = bone;
                bone = displaced;
            }
        }
    }
    return needs;
}

static void drop_bone(VertexBones *vertex, DWORD bone) {
    float sum = 0;
    DWORD kept = 0;
    for (DWORD i = 0; i < vertex->count; i++) {
        sum += vertex->influences[i].weight;
        if (vertex->influences[i].bone != bone) vertex->influences[kept++] = vertex->influences[i];
    }
    vertex->count = kept;
    restore_sum(vertex, sum);
}

/* A bone's weight summed over a face, or infinity if it is the strongest bone of one of its vertices. */
static float importance_in_face(const Conversion *job, size_t face, DWORD bone) {
    float sum = 0;
    for (size_t corner = face * 3; corner < face * 3 + 3; corner++) {
        const VertexBones *vertex = &job->vertices[job->from.indices[corner]];
        if (vertex->count && vertex->influences[0].bone == bone) return INFINITY;
        for (DWORD i = 1; i < vertex->count; i++)
            if (vertex->influences[i].bone == bone) sum += vertex->influences[i].weight;
    }
    return isfinite(sum) ? sum : 0;
}

/* Without indices, a whole face can have only four bones. A weaker one is dropped from the vertices themselves, not
 * just for this face, so that no crack opens between it and its neighbours. */
static void limit_face_bones(Conversion *job, size_t face) {
    for (FaceNeeds needs; (needs = needs_of_face(job, face)).bone_count > MOST_VERTEX_BONES;) {
        DWORD weakest = needs.bones[0];
        for (DWORD i = 1; i < needs.bone_count; i++)
            if (importance_in_face(job, face, needs.bones[i]) < importance_in_face(job, face, weakest))
                weakest = needs.bones[i];
        for (size_t corner = face * 3; corner < face * 3 + 3; corner++)
            drop_bone(&job->vertices[job->from.indices[corner]], weakest);
    }
}

static DWORD most_bones_of_a_vertex(const Conversion *job) {
    DWORD most = 1;
    for (DWORD v = 0; v < job->from.vertex_count; v++) most = MAX(most, job->vertices[v].count);
    return most;
}

/* Lists the different needs that the faces have, and returns their number. */
static DWORD classify_faces(const Conversion *job, FaceNeeds *list, DWORD *need_of_face) {
    size_t slot_count = 16;
    while (slot_count < job->from.face_count * (size_t)2) slot_count *= 2;
    DWORD *slots = ARENA_NEW(job->arena, DWORD, slot_count); /* A hash table of indices into the list, plus one. */

    DWORD count = 0;
    for (size_t face = 0; face < job->from.face_count; face++) {
        FaceNeeds needs = needs_of_face(job, face);
        uint64_t hash = needs.attribute;
        for (DWORD i = 0; i <= needs.bone_count; i++)
            hash = (hash + (i < needs.bone_count ? needs.bones[i] : 1)) * 0x9e3779b97f4a7c15u;

        size_t slot = (hash >> 32) & (slot_count - 1);
        while (slots[slot] && memcmp(&list[slots[slot] - 1], &needs, sizeof needs) != 0)
            slot = (slot + 1) & (slot_count - 1);
        if (!slots[slot]) {
            list[count] = needs;
            slots[slot] = ++count;
        }
        need_of_face[face] = slots[slot] - 1;
    }
    return count;
}

static HRESULT choose_palettes(Conversion *job, DWORD bone_count, DWORD *palette_of_face) {
    DWORD face_count = job->from.face_count;
    for (size_t face = 0; !job->indexed && face < face_count; face++) limit_face_bones(job, face);

    /* Few of the needs differ, so most of this memory is never touched. */
    uint64_t size = (uint64_t)face_count * sizeof(FaceNeeds);
    FaceNeeds *needs = arena_allocate_raw(job->arena, MIN(size, SIZE_MAX), sizeof(DWORD));
    DWORD need_count = classify_faces(job, needs, palette_of_face), largest = 1;
    for (DWORD i = 0; i < need_count; i++) largest = MAX(largest, needs[i].bone_count);

    if (!job->indexed) job->palette_size = largest;
    job->weight_count = job->indexed ? most_bones_of_a_vertex(job) : largest;
    if (largest > job->palette_size) {
        log_warning("a face has %u bones, but the palette holds only %u", (unsigned)largest,
                    (unsigned)job->palette_size);
        return E_FAIL;
    }

    job->palette_count = palettes_choose(job->arena, needs, need_count, bone_count,
                                         MIN(job->palette_size, MOST_PALETTE_BONES), &job->palettes);
    for (size_t face = 0; face < face_count; face++) palette_of_face[face] = needs[palette_of_face[face]].palette;
    return D3D_OK;
}

/* Groups the faces by palette. Within one they keep their order, or get a better one if the options ask for that. */
static HRESULT order_faces(Conversion *job, const DWORD *palette_of_face) {
    DWORD face_count = job->from.face_count, *order = NULL;
    DWORD reordering = job->options & (D3DXMESHOPT_VERTEXCACHE | D3DXMESHOPT_STRIPREORDER);
    if (reordering) {
        Geometry trial = job->from;
        trial.indices = arena_duplicate(job->arena, trial.indices, geometry_corners(&trial) * sizeof(DWORD));
        trial.attributes = arena_duplicate(job->arena, palette_of_face, face_count * sizeof(DWORD));
        order = ARENA_NEW(job->arena, DWORD, face_count);
        TRY(geometry_optimize(&trial, job->arena, reordering | D3DXMESHOPT_IGNOREVERTS,
                              (Remaps){.adjacency = job->adjacency, .face_remap = order}));
    }

    job->table = ARENA_NEW(job->arena, D3DXBONECOMBINATION, job->palette_count);
    for (DWORD face = 0; face < face_count; face++) job->table[palette_of_face[face]].FaceCount++;
    for (DWORD i = 0, start = 0; i < job->palette_count; i++) {
        DWORD count = job->table[i].FaceCount;
        job->table[i] = (D3DXBONECOMBINATION){.AttribId = job->palettes[i].attribute, .FaceStart = start};
        start += count;
    }

    job->old_faces = ARENA_NEW(job->arena, DWORD, face_count);
    for (DWORD i = 0; i < face_count; i++) {
        DWORD face = order ? order[i] : i;
        D3DXBONECOMBINATION *subset = &job->table[palette_of_face[face]];
        job->old_faces[subset->FaceStart + subset->FaceCount++] = face;
    }
    return D3D_OK;
}

/* Gives each subset its own copy of the vertices that it uses, in the order of their first use. */
static void number_vertices(Conversion *job) {
    Geometry *to = &job->to;
    to->face_count = job->from.face_count;
    to->indices = ARENA_NEW(job->arena, DWORD, geometry_corners(to));
    to->attributes = ARENA_NEW(job->arena, DWORD, to->face_count);
    job->old_vertices = ARENA_NEW(job->arena, DWORD, geometry_corners(to));
    DWORD *last_copy = ARENA_NEW(job->arena, DWORD, job->from.vertex_count); /* Its new index, plus one. */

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

static bool is_for_blending(const D3DVERTEXELEMENT9 *element) {
    return (element->Usage == D3DDECLUSAGE_BLENDWEIGHT || element->Usage == D3DDECLUSAGE_BLENDINDICES) &&
           element->UsageIndex == 0;
}

/* Adds the other layout's elements, but not its weights and indices. */
static void add_plain_elements(Layout *layout, const Layout *other) {
    FOR_EACH_ELEMENT(element, other->elements) {
        if (!is_for_blending(element)) layout_add(layout, element->Type, element->Usage, element->UsageIndex);
    }
}

/* The weights and indices follow the position, as in an FVF. */
static HRESULT choose_layout(Conversion *job) {
    const D3DVERTEXELEMENT9 *position = layout_find(&job->from.layout, D3DDECLUSAGE_POSITION, 0);
    REQUIRE(position && D3DXGetDeclLength(job->from.layout.elements) + 2 <= MAXD3DDECLLENGTH);

    Layout *layout = &job->to.layout;
    *layout = EMPTY_LAYOUT;
    layout_add(layout, position->Type, D3DDECLUSAGE_POSITION, 0);
    if (job->weight_count > 1)
        layout_add(layout, D3DDECLTYPE_FLOAT1 + job->weight_count - 2, D3DDECLUSAGE_BLENDWEIGHT, 0);
    if (job->indexed) layout_add(layout, D3DDECLTYPE_UBYTE4, D3DDECLUSAGE_BLENDINDICES, 0);
    add_plain_elements(layout, &job->from.layout);
    return D3D_OK;
}

static void copy_vertices(Conversion *job) {
    size_t stride = job->from.layout.stride;
    uint8_t *gathered = arena_zeroed(job->arena, job->to.vertex_count, stride);
    for (size_t v = 0; v < job->to.vertex_count; v++)
        memcpy(gathered + v * stride, geometry_vertex(&job->from, job->old_vertices[v]), stride);

    job->to.vertices = arena_zeroed(job->arena, job->to.vertex_count, job->to.layout.stride);
    layout_convert(&job->to.layout, job->to.vertices, &job->from.layout, gathered, job->to.vertex_count);
}

static void write_weights(Conversion *job, DWORD bone_count) {
    uint8_t *place_of_bone = ARENA_NEW(job->arena, uint8_t, bone_count);
    const D3DVERTEXELEMENT9 *weights_element = layout_find(&job->to.layout, D3DDECLUSAGE_BLENDWEIGHT, 0),
                            *indices_element = layout_find(&job->to.layout, D3DDECLUSAGE_BLENDINDICES, 0);
    for (DWORD i = 0; i < job->palette_count; i++) {
        for (DWORD k = 0; k < job->palettes[i].bone_count; k++) place_of_bone[job->palettes[i].bones[k]] = k;

        const D3DXBONECOMBINATION *subset = &job->table[i];
        for (DWORD v = subset->VertexStart; v < subset->VertexStart + subset->VertexCount; v++) {
            const VertexBones *own = &job->vertices[job->old_vertices[v]];
            float weights[MOST_VERTEX_BONES] = {0};
            uint8_t places[MOST_VERTEX_BONES] = {0};
            for (DWORD k = 0; k < own->count; k++) {
                places[k] = place_of_bone[own->influences[k].bone];
                weights[job->indexed ? k : places[k]] = own->influences[k].weight;
            }

            uint8_t *vertex = geometry_vertex(&job->to, v);
            for (DWORD k = 0; k + 1 < job->weight_count; k++)
                memcpy(vertex + weights_element->Offset + k * sizeof(float), &weights[k], sizeof(float));
            if (indices_element) memcpy(vertex + indices_element->Offset, places, sizeof places);
        }
    }
}

/* The buffer holds the table, and then the lists of bones that it points to. */
static HRESULT write_combinations(const Conversion *job, ID3DXBuffer **buffer) {
    uint64_t size = job->palette_count * (sizeof *job->table + (uint64_t)job->palette_size * sizeof(DWORD));
    if (size > INT32_MAX) return E_OUTOFMEMORY;
    TRY(D3DXCreateBuffer(size, buffer));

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

static DWORD *remap_adjacency(const Conversion *job) {
    DWORD face_count = job->to.face_count, *new_faces = ARENA_NEW(job->arena, DWORD, face_count);
    for (DWORD face = 0; face < face_count; face++) new_faces[job->old_faces[face]] = face;

    DWORD *adjacency = ARENA_NEW(job->arena, DWORD, geometry_corners(&job->to));
    for (size_t face = 0; face < face_count; face++) {
        for (size_t k = 0; k < 3; k++) {
            DWORD neighbour = job->adjacency[job->old_faces[face] * (size_t)3 + k];
            adjacency[face * 3 + k] = neighbour < face_count ? new_faces[neighbour] : UNUSED32;
        }
    }
    return adjacency;
}

static HRESULT create_mesh(const Conversion *job, ID3DXMesh **mesh) {
    DWORD old_options = CALL(job->mesh, GetOptions);
    DWORD options = job->options & (D3DXMESHOPT_DEVICEINDEPENDENT - 1);
    options = (options ? options : old_options) | (old_options & D3DXMESH_32BIT);
    if (job->to.vertex_count > UNUSED16) options |= D3DXMESH_32BIT;

    IDirect3DDevice9 *device;
    TRY(CALL(job->mesh, GetDevice, &device));
    HRESULT result = geometry_create_mesh(&job->to, options & ~D3DXMESH_VB_SHARE, true, device, mesh);
    RELEASE(device);
    return result;
}

/* The program's arrays and pointers change only once nothing can fail. */
static HRESULT deliver(const Conversion *job) {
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

static HRESULT convert_in(Arena *arena, const Skin *skin, Conversion *job) {
    REQUIRE(job->mesh && job->adjacency && job->combinations && job->result);
    job->arena = arena;
    TRY(geometry_read(&job->from, arena, job->mesh));
    TRY(find_vertex_bones(job, skin));

    DWORD *palette_of_face = ARENA_NEW(arena, DWORD, job->from.face_count);
    TRY(choose_palettes(job, skin->bone_count, palette_of_face));
    TRY(order_faces(job, palette_of_face));
    number_vertices(job);

    TRY(choose_layout(job));
    copy_vertices(job);
    write_weights(job, skin->bone_count);
    return deliver(job);
}

static HRESULT convert(const Skin *skin, Conversion *job) { WITH_ARENA(arena, convert_in(arena, skin, job)); }

HRESULT WINAPI skin_to_blended_mesh(ID3DXSkinInfo *self, ID3DXMesh *mesh, DWORD options, const DWORD *adjacency,
                                    DWORD *new_adjacency, DWORD *face_remap, ID3DXBuffer **vertex_remap,
                                    DWORD *most_influences, DWORD *combination_count, ID3DXBuffer **combinations,
                                    ID3DXMesh **result) {
    return convert(SKIN, &(Conversion){mesh, options, false, 0, adjacency, new_adjacency, face_remap, most_influences,
                                       combination_count, vertex_remap, combinations, .result = result});
}

HRESULT WINAPI skin_to_indexed_mesh(ID3DXSkinInfo *self, ID3DXMesh *mesh, DWORD options, DWORD palette_size,
                                    const DWORD *adjacency, DWORD *new_adjacency, DWORD *face_remap,
                                    ID3DXBuffer **vertex_remap, DWORD *most_influences, DWORD *combination_count,
                                    ID3DXBuffer **combinations, ID3DXMesh **result) {
    REQUIRE(palette_size && palette_size <= LARGEST_PALETTE);
    return convert(SKIN,
                   &(Conversion){mesh, options, true, palette_size, adjacency, new_adjacency, face_remap,
                                 most_influences, combination_count, vertex_remap, combinations, .result = result});
}

/* The rest goes the other way. */

/* Reads the influences of a vertex whose subset has these bones. */
static VertexBones read_vertex_bones(const Geometry *geometry, DWORD index, const DWORD *palette) {
    const D3DVERTEXELEMENT9 *weights_element = layout_find(&geometry->layout, D3DDECLUSAGE_BLENDWEIGHT, 0),
                            *indices_element = layout_find(&geometry->layout, D3DDECLUSAGE_BLENDINDICES, 0);
    const uint8_t *vertex = geometry_vertex(geometry, index);
    uint8_t places[MOST_VERTEX_BONES] = {0, 1, 2, 3};
    if (indices_element) memcpy(places, vertex + indices_element->Offset, sizeof places);

    DWORD stored = weights_element ? weights_element->Type - D3DDECLTYPE_FLOAT1 + 1 : 0;
    float weights[MOST_VERTEX_BONES] = {0};
    if (stored) memcpy(weights, vertex + weights_element->Offset, stored * sizeof(float));
    weights[stored] = 1 - (weights[0] + weights[1] + weights[2]);

    /* What is left for the last weight may be nothing but rounding. */
    VertexBones bones = {0};
    for (DWORD k = 0; k <= stored; k++)
        if (fabsf(weights[k]) > (k == stored ? 1e-6f : 0))
            bones.influences[bones.count++] = (Influence){palette[places[k]], weights[k]};
    return bones;
}

static HRESULT recover_skin(Arena *arena, ID3DXBaseMesh *mesh, DWORD bone_count, const D3DXBONECOMBINATION *table,
                            ID3DXSkinInfo **result) {
    REQUIRE(mesh && table && result);
    Geometry geometry;
    TRY(geometry_read(&geometry, arena, mesh));
    const D3DVERTEXELEMENT9 *weights_element = layout_find(&geometry.layout, D3DDECLUSAGE_BLENDWEIGHT, 0);
    REQUIRE(!weights_element || weights_element->Type <= D3DDECLTYPE_FLOAT3);

    const DWORD **palettes = ARENA_NEW(arena, const DWORD *, geometry.vertex_count);
    for (size_t corner = 0; corner < geometry_corners(&geometry); corner++)
        palettes[geometry.indices[corner]] = table[geometry.attributes[corner / 3]].BoneId;

    VertexBones *vertices = ARENA_NEW(arena, VertexBones, geometry.vertex_count);
    Bone *bones = ARENA_NEW(arena, Bone, bone_count);
    for (DWORD v = 0; v < geometry.vertex_count; v++) {
        if (palettes[v]) vertices[v] = read_vertex_bones(&geometry, v, palettes[v]);
        for (DWORD k = 0; k < vertices[v].count; k++) {
            DWORD bone = vertices[v].influences[k].bone;
            REQUIRE(bone < bone_count || bone == UNUSED32);
            if (bone != UNUSED32) bones[bone].count++;
        }
    }

    for (Bone *bone = bones; bone < bones + bone_count; bone++)
        *bone =
            (Bone){.vertices = ARENA_NEW(arena, DWORD, bone->count), .weights = ARENA_NEW(arena, float, bone->count)};
    for (DWORD v = 0; v < geometry.vertex_count; v++) {
        for (DWORD k = 0; k < vertices[v].count; k++) {
            if (vertices[v].influences[k].bone == UNUSED32) continue;
            Bone *bone = &bones[vertices[v].influences[k].bone];
            bone->vertices[bone->count] = v;
            bone->weights[bone->count++] = vertices[v].influences[k].weight;
        }
    }

    Layout layout = EMPTY_LAYOUT;
    add_plain_elements(&layout, &geometry.layout);
    return skin_create(geometry.vertex_count, &layout, bones, bone_count, result);
}

HRESULT WINAPI D3DXCreateSkinInfoFromBlendedMesh(ID3DXBaseMesh *mesh, DWORD bone_count,
                                                 const D3DXBONECOMBINATION *table, ID3DXSkinInfo **result) {
    WITH_ARENA(arena, recover_skin(arena, mesh, bone_count, table, result));
}
