/* UpdateSkinnedMesh: skinning on the CPU. For each vertex it blends the bones' matrices, with one SIMD vector for
 * each row, and then transforms the vertex once. */
#include "d3dx9/animation/skin.h"

/* The offsets in a vertex of the elements that are transformed in one way. */
typedef struct {
    uint32_t count;
    uint16_t offsets[MAXD3DDECLLENGTH];
} ElementOffsets;

typedef struct {
    ElementOffsets positions, normals, directions; /* Directions are tangents and binormals. */
    const InfluencesByVertex *sorted;
    const D3DXMATRIX *bones, *normal_bones;
    const uint8_t *source;
    uint8_t *target;
    size_t stride;
} SkinningJob;

static HRESULT find_moving_elements(SkinningJob *job, const MeshLayout *layout) {
    FOR_EACH_ELEMENT(element, layout->elements) {
        ElementOffsets *list;
        switch (element->Usage) {
        case D3DDECLUSAGE_POSITION: list = &job->positions; break;
        case D3DDECLUSAGE_NORMAL: list = &job->normals; break;
        case D3DDECLUSAGE_TANGENT:
        case D3DDECLUSAGE_BINORMAL: list = &job->directions; break;
        default: continue;
        }
        if (element->Type != D3DDECLTYPE_FLOAT3 && element->Type != D3DDECLTYPE_FLOAT4)
            return INVALID_CALL("only positions, normals, tangents and binormals of 3 or 4 floats can be skinned");
        list->offsets[list->count++] = element->Offset;
    }
    return job->positions.count ? D3D_OK : INVALID_CALL("the skin's vertices have no position");
}

/* Several threads may skin with one object, so whichever is first to finish sorting publishes its result. */
const InfluencesByVertex *skin_sorted_influences(Skin *skin) {
    InfluencesByVertex *known = skin->for_skinning;
    if (known) return known;

    InfluencesByVertex *sorted = skin_sort_by_vertex(skin, skin->least_weight);
    if (atomic_compare_exchange_strong(&skin->for_skinning, &known, sorted)) return sorted;
    memory_free(sorted);
    return known;
}

static void skin_any_vertices(const SkinningJob *job, size_t first, size_t end, bool projects) {
    for (size_t v = first; v < end; v++) {
        const uint8_t *source = job->source + v * job->stride;
        uint8_t *target = job->target + v * job->stride;
        MatrixRows matrix = blend_bones(job->bones, job->sorted, v);
        for (uint32_t i = 0; i < job->positions.count; i++) {
            const uint8_t *element = source + job->positions.offsets[i];
            store_vector(target + job->positions.offsets[i], projects
                                                                 ? project_position(job->bones, job->sorted, v, element)
                                                                 : rotate(element, &matrix) + matrix.row[3]);
        }
        for (uint32_t i = 0; i < job->directions.count; i++)
            store_vector(target + job->directions.offsets[i], rotate(source + job->directions.offsets[i], &matrix));

        if (job->normal_bones) matrix = blend_bones(job->normal_bones, job->sorted, v);
        for (uint32_t i = 0; i < job->normals.count; i++)
            store_vector(target + job->normals.offsets[i], rotate(source + job->normals.offsets[i], &matrix));
    }
}

/* Skins vertices in the usual case: one position and one normal, which take the same matrices. */
static void skin_plain_vertices(const SkinningJob *job, size_t first, size_t end) {
    const InfluencesByVertex *sorted = job->sorted;
    const D3DXMATRIX *bones = job->bones;
    size_t stride = job->stride, position = job->positions.offsets[0], normal = job->normals.offsets[0];
    const uint8_t *source = job->source + first * stride;
    uint8_t *target = job->target + first * stride;
    for (size_t v = first; v < end; v++, source += stride, target += stride) {
        MatrixRows matrix = blend_bones(bones, sorted, v);
        store_vector(target + position, rotate(source + position, &matrix) + matrix.row[3]);
        store_vector(target + normal, rotate(source + normal, &matrix));
    }
}

HRESULT WINAPI skin_update_vertices(ID3DXSkinInfo *self, const D3DXMATRIX *bones, const D3DXMATRIX *normal_bones,
                                    const void *source, void *target) {
    NAME_CALL("UpdateSkinnedMesh");
    enum { BATCH_BYTES = 8192 };
    Skin *skin = SKIN;
    if (!bones || !source || !target)
        return INVALID_CALL("the bone matrices, the source vertices or the target vertices are null");

    SkinningJob job = {.bones = bones, .normal_bones = normal_bones, .source = source, .target = target};
    HRESULT result = find_moving_elements(&job, &skin->layout);
    if (FAILED(result)) return result;

    job.stride = skin->layout.stride;
    job.sorted = skin_sorted_influences(skin);
    if (!job.sorted) return E_OUTOFMEMORY;

    bool projects = any_projects(bones, skin->bone_count);
    bool is_plain =
        job.positions.count == 1 && job.normals.count == 1 && !job.directions.count && !normal_bones && !projects;

    /* The vertices are copied a batch at a time, for the sake of the elements that don't move. Each batch is then
     * skinned while it is in the cache. */
    size_t batch = BATCH_BYTES / job.stride + 1;
    for (size_t first = 0; first < skin->vertex_count; first += batch) {
        size_t end = MIN(first + batch, skin->vertex_count);
        if (target != source)
            memmove(job.target + first * job.stride, job.source + first * job.stride, (end - first) * job.stride);
        if (is_plain)
            skin_plain_vertices(&job, first, end);
        else
            skin_any_vertices(&job, first, end, projects);
    }
    return D3D_OK;
}
