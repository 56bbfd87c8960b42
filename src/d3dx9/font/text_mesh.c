/* D3DXCreateText. A glyph's mesh has its sides first, then its back at z = 0, and then its front at z = -extrusion.
 * Each character's mesh is made once, and copied wherever the text has that character. */
#include "base/table.h"
#include "d3dx9/font/contours.h"
#include "d3dx9/mesh/mesh.h"

enum { MOST_VERTICES = UINT16_MAX, MOST_FACES = UINT16_MAX };

typedef struct {
    D3DXVECTOR3 position, normal;
} TextVertex;

/* The mesh of one character, whose pen position is the origin. */
typedef struct {
    GLYPHMETRICSFLOAT metrics;
    TextVertex *vertices;
    DWORD *indices;
    uint32_t vertex_count, face_count;
} GlyphMesh;

/* The arguments and the working state of one call of D3DXCreateText. */
typedef struct {
    Characters characters;
    float deviation, extrusion;
    Typeface *typeface;
    float em;
    Outline outline;
    Contours contours;
    Table glyph_meshes; /* Maps a character to its GlyphMesh. */
} TextJob;

static void add_vertex(GlyphMesh *glyph, D3DXVECTOR2 at, float z, D3DXVECTOR3 normal) {
    glyph->vertices[glyph->vertex_count++] = (TextVertex){{at.x, at.y, z}, normal};
}

static void add_face(GlyphMesh *glyph, DWORD a, DWORD b, DWORD c) {
    memcpy(glyph->indices + (size_t)glyph->face_count++ * 3, (DWORD[]){a, b, c}, 3 * sizeof(DWORD));
}

/* Adds a vertex at each end of the extrusion. Their normal is perpendicular to `direction`, in which the side runs. */
static void add_pair(GlyphMesh *glyph, D3DXVECTOR2 at, D3DXVECTOR2 direction, float first_z, float second_z) {
    D3DXVECTOR3 normal = {-direction.y, direction.x, 0};
    add_vertex(glyph, at, first_z, normal);
    add_vertex(glyph, at, second_z, normal);
}

/* Returns the tangent from which the normal at `points[index]` is made, for the edge that starts at `points[edge]`.
 * Where a curve meets a line, the tangent is the line's, so that the line is shaded flat. */
static D3DXVECTOR2 direction_at(const ContourPoint *points, uint32_t count, uint32_t index, uint32_t edge) {
    uint32_t before = (index + count - 1) % count, after = (index + 1) % count;
    switch (points[index].joint) {
    case STARTS_CURVE: return direction_between(points[before].at, points[index].at);
    case ENDS_CURVE: return direction_between(points[index].at, points[after].at);
    case ON_CURVE: return direction_between(points[before].at, points[after].at);
    default: return direction_between(points[edge].at, points[(edge + 1) % count].at);
    }
}

static void add_sides(GlyphMesh *glyph, const ContourPoint *points, uint32_t count, float front) {
    for (uint32_t edge = 0; edge < count; edge++) {
        uint32_t next = (edge + 1) % count, first = glyph->vertex_count;
        D3DXVECTOR2 direction = direction_at(points, count, edge, edge);
        add_pair(glyph, points[edge].at, direction, 0, front);

        bool is_flat = points[edge].joint != ON_CURVE && !(points[next].joint & ENDS_CURVE);
        if (is_flat) {
            add_pair(glyph, points[next].at, direction, front, 0);
            add_face(glyph, first, first + 2, first + 1);
            add_face(glyph, first, first + 3, first + 2);
            continue;
        }

        /* Within a curve, an edge ends at the two vertices that the next edge starts with. */
        if (points[next].joint != ON_CURVE || !next)
            add_pair(glyph, points[next].at, direction_at(points, count, next, edge), 0, front);
        add_face(glyph, first, first + 3, first + 1);
        add_face(glyph, first, first + 2, first + 3);
    }
}

static void add_cap(GlyphMesh *glyph, const Contours *contours, const DWORD *corners, uint32_t triangles, float z) {
    /* With no extrusion, the glyph's front faces backwards, as its back does. */
    bool faces_front = z < 0;
    DWORD first = glyph->vertex_count;
    for (size_t i = 0; i < contours->points.count; i++)
        add_vertex(glyph, contours->points.items[i].at, z, (D3DXVECTOR3){0, 0, faces_front ? -1.0f : 1});
    for (uint32_t i = 0; i < triangles; i++, corners += 3)
        add_face(glyph, first + corners[0], first + corners[faces_front ? 2 : 1], first + corners[faces_front ? 1 : 2]);
}

static HRESULT make_glyph_mesh(TextJob *job, Arena *arena, uint32_t character, GlyphMesh *glyph) {
    const Contours *contours = &job->contours;
    HRESULT result = typeface_outline(job->typeface, character, &job->outline);
    if (SUCCEEDED(result)) result = contours_from_outline(&job->contours, &job->outline, job->em, job->deviation);
    if (FAILED(result)) return result;

    GLYPHMETRICSFLOAT units = job->outline.metrics;
    float em = job->em;
    glyph->metrics = (GLYPHMETRICSFLOAT){units.gmfBlackBoxX / em,
                                         units.gmfBlackBoxY / em,
                                         {units.gmfptGlyphOrigin.x / em, units.gmfptGlyphOrigin.y / em},
                                         units.gmfCellIncX / em,
                                         units.gmfCellIncY / em};
    size_t points = contours->points.count;
    if (!points) return D3D_OK;

    DWORD *corners;
    uint32_t triangles = contours_triangulate(contours, arena, &corners);
    glyph->vertices = ARENA_NEW(arena, TextVertex, points * 6);
    glyph->indices = ARENA_NEW(arena, DWORD, (points + triangles) * 6);
    for (size_t i = 0; i < contours->contours.count; i++) {
        Contour contour = contours->contours.items[i];
        add_sides(glyph, contours->points.items + contour.first, contour.count, -job->extrusion);
    }
    add_cap(glyph, contours, corners, triangles, 0);
    add_cap(glyph, contours, corners, triangles, -job->extrusion);
    return D3D_OK;
}

static const GlyphMesh *glyph_mesh_at(const TextJob *job, size_t index) {
    return table_find(&job->glyph_meshes, &job->characters.items[index], sizeof(uint32_t));
}

/* Makes a mesh for each distinct character, and adds up the vertices and faces of the whole text in `geometry`. */
static HRESULT make_glyph_meshes(TextJob *job, Arena *arena, Geometry *geometry) {
    for (size_t i = 0; i < job->characters.count; i++) {
        uint32_t character = job->characters.items[i];
        if (!glyph_mesh_at(job, i)) {
            GlyphMesh *made = ARENA_NEW(arena, GlyphMesh, 1);
            HRESULT result = make_glyph_mesh(job, arena, character, made);
            if (FAILED(result)) return result;
            if (!table_set(&job->glyph_meshes, &character, sizeof character, made)) return E_OUTOFMEMORY;
        }

        const GlyphMesh *glyph = glyph_mesh_at(job, i);
        geometry->vertex_count += glyph->vertex_count;
        geometry->face_count += glyph->face_count;
        if (geometry->vertex_count > MOST_VERTICES || geometry->face_count > MOST_FACES)
            return INVALID_CALL("the text needs more than %d vertices or faces: shorten it, or allow more deviation",
                                MOST_VERTICES);
    }
    return geometry->face_count ? D3D_OK : INVALID_CALL("the text has no character that can be seen");
}

static void concatenate_glyphs(const TextJob *job, Geometry *geometry) {
    TextVertex *vertices = (TextVertex *)geometry->vertices;
    DWORD *index = geometry->indices, first = 0;
    float pen = 0;
    for (size_t i = 0; i < job->characters.count; i++) {
        const GlyphMesh *glyph = glyph_mesh_at(job, i);
        for (uint32_t j = 0; j < glyph->vertex_count; j++) {
            vertices[first + j] = glyph->vertices[j];
            vertices[first + j].position.x += pen;
        }
        for (uint32_t j = 0; j < glyph->face_count * 3; j++) *index++ = first + glyph->indices[j];
        first += glyph->vertex_count;
        pen += glyph->metrics.gmfCellIncX;
    }
}

typedef struct {
    ID3DXMesh **mesh;
    ID3DXBuffer **adjacency;
    GLYPHMETRICSFLOAT *metrics;
} TextMeshOutputs;

static HRESULT build(TextJob *job, Arena *arena, IDirect3DDevice9 *device, TextMeshOutputs results) {
    Geometry geometry = {.layout = EMPTY_LAYOUT};
    layout_add(&geometry.layout, D3DDECLTYPE_FLOAT3, D3DDECLUSAGE_POSITION, 0);
    layout_add(&geometry.layout, D3DDECLTYPE_FLOAT3, D3DDECLUSAGE_NORMAL, 0);
    HRESULT result = make_glyph_meshes(job, arena, &geometry);
    if (FAILED(result)) return result;

    geometry_allocate(&geometry, arena);
    concatenate_glyphs(job, &geometry);

    result = geometry_adjacency_buffer(&geometry, arena, results.adjacency);
    if (FAILED(result)) return result;
    result = geometry_create_mesh(&geometry, D3DXMESH_MANAGED, false, device, results.mesh);
    if (FAILED(result)) {
        if (results.adjacency) RELEASE(*results.adjacency);
        return result;
    }

    for (size_t i = 0; results.metrics && i < job->characters.count; i++)
        results.metrics[i] = glyph_mesh_at(job, i)->metrics;
    return D3D_OK;
}

static HRESULT create_text(TextJob *job, IDirect3DDevice9 *device, HDC dc, TextMeshOutputs results) {
    if (!device || !dc || !results.mesh)
        return INVALID_CALL("the device, the device context or the pointer for the mesh is null");
    if (!(job->deviation >= 0 && job->extrusion >= 0))
        return INVALID_CALL("the deviation and the extrusion must be 0 or more");

    HRESULT result = typeface_open_for_outlines(dc, &job->typeface, &job->em);
    if (FAILED(result)) return result;
    if (job->deviation == 0) job->deviation = 1 / job->em;

    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, build(job, &scratch->arena, device, results));
}

static void free_job(TextJob *job) {
    ARRAY_FREE(job->characters);
    typeface_close(job->typeface);
    ARRAY_FREE(job->outline.steps);
    ARRAY_FREE(job->contours.points);
    ARRAY_FREE(job->contours.contours);
    table_free(&job->glyph_meshes, NULL);
}

HRESULT WINAPI D3DXCreateTextA(IDirect3DDevice9 *device, HDC dc, const char *text, float deviation, float extrusion,
                               ID3DXMesh **mesh, ID3DXBuffer **adjacency, GLYPHMETRICSFLOAT *metrics) {
    NAME_CALL("D3DXCreateTextA");
    if (!text) return INVALID_CALL("the text is null");

    TextJob job = {.deviation = deviation, .extrusion = extrusion};
    HRESULT result = characters_from_narrow(&job.characters, text, -1, DEFAULT_CHARSET);
    if (SUCCEEDED(result)) result = create_text(&job, device, dc, (TextMeshOutputs){mesh, adjacency, metrics});
    free_job(&job);
    return result;
}

HRESULT WINAPI D3DXCreateTextW(IDirect3DDevice9 *device, HDC dc, const WCHAR *text, float deviation, float extrusion,
                               ID3DXMesh **mesh, ID3DXBuffer **adjacency, GLYPHMETRICSFLOAT *metrics) {
    NAME_CALL("D3DXCreateTextW");
    if (!text) return INVALID_CALL("the text is null");

    TextJob job = {.deviation = deviation, .extrusion = extrusion};
    HRESULT result = characters_from_wide(&job.characters, text, -1);
    if (SUCCEEDED(result)) result = create_text(&job, device, dc, (TextMeshOutputs){mesh, adjacency, metrics});
    free_job(&job);
    return result;
}
