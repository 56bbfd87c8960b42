/* Ready-made meshes, with their vertices and faces in the order that D3DX gives them. */
#include "d3dx9/mesh/mesh.h"

typedef struct {
    Geometry geometry;
    Arena *arena;
    float sizes[3];
    UINT slices, stacks;
} ShapeBuilder;

static HRESULT allocate_shape(ShapeBuilder *shape, uint64_t vertices, uint64_t faces) {
    if (vertices > UNUSED16) return INVALID_CALL("the shape would have more than 65535 vertices");

    Geometry *geometry = &shape->geometry;
    *geometry = (Geometry){.layout = EMPTY_LAYOUT, .vertex_count = vertices, .face_count = faces};
    layout_add(&geometry->layout, D3DDECLTYPE_FLOAT3, D3DDECLUSAGE_POSITION, 0);
    layout_add(&geometry->layout, D3DDECLTYPE_FLOAT3, D3DDECLUSAGE_NORMAL, 0);
    geometry_allocate(geometry, shape->arena);
    geometry->vertex_count = geometry->face_count = 0;
    return D3D_OK;
}

static DWORD add_vertex(ShapeBuilder *shape, Float4 position, Float4 normal) {
    D3DXVECTOR3 *vertex = (D3DXVECTOR3 *)geometry_vertex(&shape->geometry, shape->geometry.vertex_count);
    STORE(&vertex[0], position);
    STORE(&vertex[1], normal);
    return shape->geometry.vertex_count++;
}

static void add_face(ShapeBuilder *shape, DWORD a, DWORD b, DWORD c) {
    memcpy(shape->geometry.indices + geometry_corners(&shape->geometry), (DWORD[]){a, b, c}, 3 * sizeof(DWORD));
    shape->geometry.face_count++;
}

/* The point of the unit circle at an angle that is given in full turns. */
static Float4 unit_circle(float turns) { return (Float4){cosf(2 * D3DX_PI * turns), sinf(2 * D3DX_PI * turns)}; }
static const Float4 UP = {0, 0, 1};

static HRESULT make_box(ShapeBuilder *shape) {
    /* The four corners of each side of the box. In a corner's number, bit 0 is x, bit 1 is y and bit 2 is z. */
    static const uint8_t sides[6][4] = {{0, 4, 6, 2}, {2, 6, 7, 3}, {3, 7, 5, 1},
                                        {4, 0, 1, 5}, {4, 5, 7, 6}, {0, 2, 3, 1}};
    HRESULT result = allocate_shape(shape, 24, 12);
    if (FAILED(result)) return result;

    for (DWORD side = 0; side < 6; side++) {
        Float4 corners[4];
        for (int i = 0; i < 4; i++)
            corners[i] = (Float4){sides[side][i] & 1, sides[side][i] >> 1 & 1, sides[side][i] >> 2, 0.5f} - 0.5f;
        for (int i = 0; i < 4; i++) add_vertex(shape, corners[i] * LOAD(&shape->sizes), corners[0] + corners[2]);
        add_face(shape, side * 4, side * 4 + 1, side * 4 + 2);
        add_face(shape, side * 4 + 2, side * 4 + 3, side * 4);
    }
    return D3D_OK;
}

static HRESULT make_polygon(ShapeBuilder *shape) {
    UINT sides = shape->slices;
    if (sides < 3) return INVALID_CALL("a polygon needs at least 3 sides");
    HRESULT result = allocate_shape(shape, sides + 1ull, sides);
    if (FAILED(result)) return result;

    /* The arithmetic is in this order so that the vertices of a polygon of many sides round as on Windows. */
    float half_angle = D3DX_PI / (float)sides, radius = shape->sizes[0] / 2 / sinf(half_angle);
    add_vertex(shape, (Float4){0}, UP);
    for (UINT i = 0; i < sides; i++) {
        float angle = 2 * half_angle * (float)i;
        add_vertex(shape, (Float4){cosf(angle), sinf(angle)} * radius, UP);
        add_face(shape, 0, i + 1, (i + 1) % sides + 1);
    }
    return D3D_OK;
}

/* Adds a circle of vertices, clockwise from +y, and returns the first. `outward` and `upward` give their normal. */
static DWORD add_ring(ShapeBuilder *shape, float radius, float z, float outward, float upward) {
    for (UINT i = 0; i < shape->slices; i++) {
        Float4 direction = unit_circle(0.25f - (float)i / (float)shape->slices);
        add_vertex(shape, direction * radius + UP * z, normalise(direction * outward + UP * upward));
    }
    return shape->geometry.vertex_count - shape->slices;
}

#define FOR_EACH_SLICE(shape, i, next) \
    for (UINT i = 0, next = 1; i < (shape)->slices; i++, next = (i + 1) % (shape)->slices)

static HRESULT make_sphere(ShapeBuilder *shape) {
    uint64_t slices = shape->slices, stacks = shape->stacks;
    float radius = shape->sizes[0];
    if (slices < 2 || stacks < 2) return INVALID_CALL("a sphere needs at least 2 slices and 2 stacks");

    HRESULT result = allocate_shape(shape, slices * (stacks - 1) + 2, 2 * slices * (stacks - 1));
    if (FAILED(result)) return result;

    DWORD above = add_vertex(shape, UP * radius, UP);
    for (UINT stack = 1; stack < stacks; stack++) {
        Float4 angle = unit_circle((float)stack / (float)stacks / 2);
        DWORD ring = add_ring(shape, radius * angle[1], radius * angle[0], angle[1], angle[0]);
        FOR_EACH_SLICE(shape, i, next) {
            if (stack > 1) add_face(shape, above + i, above + next, ring + i);
            add_face(shape, stack > 1 ? above + next : above, ring + next, ring + i);
        }
        above = ring;
    }

    DWORD pole = add_vertex(shape, -UP * radius, -UP);
    FOR_EACH_SLICE(shape, i, next) add_face(shape, above + i, above + next, pole);
    return D3D_OK;
}

static HRESULT make_cylinder(ShapeBuilder *shape) {
    uint64_t slices = shape->slices, stacks = shape->stacks;
    float first = shape->sizes[0], last = shape->sizes[1], length = shape->sizes[2];
    if (slices < 2 || stacks < 1 || stacks > UNUSED16)
        return INVALID_CALL("a cylinder needs at least 2 slices, and from 1 to 65535 stacks");

    HRESULT result = allocate_shape(shape, slices * (stacks + 3) + 2, 2 * slices * (stacks + 1));
    if (FAILED(result)) return result;
    DWORD centre = add_vertex(shape, UP * -length / 2, -UP), below = add_ring(shape, first, -length / 2, 0, -1);
    FOR_EACH_SLICE(shape, i, next) add_face(shape, centre, below + i, below + next);

    for (UINT stack = 0; stack <= stacks; stack++) {
        float along = (float)stack / (float)stacks;
        DWORD ring = add_ring(shape, first + (last - first) * along, length * (along - 0.5f),
                              length > 0 || first != last ? length : 1, first - last);
        if (stack) {
            FOR_EACH_SLICE(shape, i, next) {
                add_face(shape, below + i, ring + i, below + next);
                add_face(shape, below + next, ring + i, ring + next);
            }
        }
        below = ring;
    }

    DWORD top = add_ring(shape, last, length / 2, 0, 1);
    centre = add_vertex(shape, UP * length / 2, UP);
    FOR_EACH_SLICE(shape, i, next) add_face(shape, top + i, centre, top + next);
    return D3D_OK;
}

static HRESULT make_torus(ShapeBuilder *shape) {
    uint64_t sides = shape->slices, rings = shape->stacks;
    if (sides < 3 || rings < 3) return INVALID_CALL("a torus needs at least 3 sides and 3 rings");

    HRESULT result = allocate_shape(shape, sides * rings, 2 * sides * rings);
    if (FAILED(result)) return result;

    for (UINT ring = 0; ring < rings; ring++) {
        Float4 outward = unit_circle(-(float)ring / (float)rings);
        DWORD own = ring * sides, following = (ring + 1) % rings * sides;
        FOR_EACH_SLICE(shape, i, next) {
            Float4 angle = unit_circle((float)i / (float)sides), normal = outward * angle[0] + UP * angle[1];
            add_vertex(shape, outward * shape->sizes[1] + normal * shape->sizes[0], normal);
            add_face(shape, own + i, own + next, following + i);
            add_face(shape, following + i, own + next, following + next);
        }
    }
    return D3D_OK;
}

/* Martin Newell's teapot as bicubic patches, with y up. Rim, body, lid and bottom are outlines of radius and height
 * that are turned about y. Handle and spout are given by their two edges in the plane z = 0, and their half width. */
static const float outlines[6][4][2] = {
    {{1.4f, 2.4f}, {1.3375f, 2.53125f}, {1.4375f, 2.53125f}, {1.5f, 2.4f}},
    {{1.5f, 2.4f}, {1.75f, 1.875f}, {2, 1.35f}, {2, 0.9f}},
    {{2, 0.9f}, {2, 0.45f}, {1.5f, 0.225f}, {1.5f, 0.15f}},
    {{1.5f, 0.15f}, {1.5f, 0.075f}, {1.425f, 0}, {0, 0}},
    {{0, 3.15f}, {0.8f, 3.15f}, {0, 2.85f}, {0.2f, 2.7f}},
    {{0.2f, 2.7f}, {0.4f, 2.55f}, {1.3f, 2.55f}, {1.3f, 2.4f}},
};
static const float tubes[4][4][5] = {
    {{-1.6f, 2.025f, -1.5f, 2.25f, 0.3f},
     {-2.3f, 2.025f, -2.5f, 2.25f, 0.3f},
     {-2.7f, 2.025f, -3, 2.25f, 0.3f},
     {-2.7f, 1.8f, -3, 1.8f, 0.3f}},
    {{-2.7f, 1.8f, -3, 1.8f, 0.3f},
     {-2.7f, 1.575f, -3, 1.35f, 0.3f},
     {-2.5f, 1.125f, -2.65f, 0.9375f, 0.3f},
     {-2, 0.9f, -1.9f, 0.6f, 0.3f}},
    {{1.7f, 1.425f, 1.7f, 0.6f, 0.66f},
     {2.6f, 1.425f, 3.1f, 0.825f, 0.66f},
     {2.3f, 2.1f, 2.4f, 2.025f, 0.25f},
     {2.7f, 2.4f, 3.3f, 2.4f, 0.25f}},
    {{2.7f, 2.4f, 3.3f, 2.4f, 0.25f},
     {2.8f, 2.475f, 3.525f, 2.49375f, 0.25f},
     {2.9f, 2.475f, 3.45f, 2.5125f, 0.15f},
     {2.8f, 2.4f, 3.2f, 2.4f, 0.15f}},
};
enum { PATCH_STEPS = 6, TURNED_PATCHES = 24, PATCHES = 32 };

static Float4 control_point(uint32_t patch, uint32_t row, uint32_t column) {
    if (patch < TURNED_PATCHES) {
        static const float quarter[4][2] = {{1, 0}, {1, 0.56f}, {0.56f, 1}, {0, 1}};
        const float *outline = outlines[patch / 4][row];
        Float4 point = {quarter[column][0] * outline[0], outline[1], quarter[column][1] * outline[0]};
        for (uint32_t turn = 0; turn < patch % 4; turn++) point = (Float4){-point[2], point[1], point[0]};
        return point;
    }

    const float *tube = tubes[(patch - TURNED_PATCHES) / 2][row], *edge = tube + (column / 2 ^ patch % 2) * 2;
    return (Float4){edge[0], edge[1], column % 3 ? patch % 2 ? -tube[4] : tube[4] : 0};
}

static Float4 patch_point(uint32_t patch, float s, float t) {
    Float4 point = {0},
           by_row = {(1 - s) * (1 - s) * (1 - s), 3 * s * (1 - s) * (1 - s), 3 * s * s * (1 - s), s * s * s};
    Float4 by_column = {(1 - t) * (1 - t) * (1 - t), 3 * t * (1 - t) * (1 - t), 3 * t * t * (1 - t), t * t * t};
    for (uint32_t i = 0; i < 16; i++) point += control_point(patch, i / 4, i % 4) * (by_row[i / 4] * by_column[i % 4]);
    return (point - (Float4){0, 1.575f}) / 2;
}

static HRESULT make_teapot(ShapeBuilder *shape) {
    enum { SIDE = PATCH_STEPS + 1, BOTTOM = 3, KNOB = 4 };
    HRESULT result = allocate_shape(shape, PATCHES * SIDE * SIDE, PATCHES * PATCH_STEPS * PATCH_STEPS * 2);
    if (FAILED(result)) return result;

    for (uint32_t patch = 0; patch < PATCHES; patch++)
        for (uint32_t row = 0; row < SIDE; row++)
            for (uint32_t column = 0; column < SIDE; column++) {
                float s = (float)row / PATCH_STEPS, t = (float)column / PATCH_STEPS, inside = CLAMP(s, 0.01f, 0.99f),
                      step = 0.005f;
                Float4 down = patch_point(patch, inside + step, t) - patch_point(patch, inside - step, t);
                Float4 across = patch_point(patch, inside, t + step) - patch_point(patch, inside, t - step);
                DWORD own = add_vertex(shape, patch_point(patch, s, t), normalise(cross(across, down)));

                if (!row || !column) continue;
                /* Each cell of the grid has two faces. At the tip of the knob and the centre of the bottom, one has no
                 * area and is left out. */
                if (patch / 4 != KNOB || row > 1) add_face(shape, own - SIDE - 1, own - SIDE, own);
                if (patch / 4 != BOTTOM || row < PATCH_STEPS) add_face(shape, own - SIDE - 1, own, own - 1);
            }
    return D3D_OK;
}

static HRESULT build(Arena *arena, HRESULT (*make)(ShapeBuilder *), ShapeBuilder shape, IDirect3DDevice9 *device,
                     ID3DXMesh **mesh, ID3DXBuffer **adjacency) {
    if (!device || !mesh) return INVALID_CALL("the device or the pointer for the mesh is null");
    if (!(shape.sizes[0] >= 0 && shape.sizes[1] >= 0 && shape.sizes[2] >= 0))
        return INVALID_CALL("a size is negative, or is not a number");

    shape.arena = arena;
    HRESULT result = make(&shape);
    if (SUCCEEDED(result)) result = geometry_adjacency_buffer(&shape.geometry, arena, adjacency);
    if (FAILED(result)) return result;

    result = geometry_create_mesh(&shape.geometry, D3DXMESH_MANAGED, true, device, mesh);
    if (FAILED(result) && adjacency) RELEASE(*adjacency);
    return result;
}

static HRESULT create_shape(const char *function, HRESULT (*make)(ShapeBuilder *), ShapeBuilder shape,
                            IDirect3DDevice9 *device, ID3DXMesh **mesh, ID3DXBuffer **adjacency) {
    NAME_CALL(function);
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, build(&scratch->arena, make, shape, device, mesh, adjacency));
}

HRESULT WINAPI D3DXCreateBox(IDirect3DDevice9 *device, float width, float height, float depth, ID3DXMesh **mesh,
                             ID3DXBuffer **adjacency) {
    ShapeBuilder shape = {.sizes = {width, height, depth}};
    return create_shape("D3DXCreateBox", make_box, shape, device, mesh, adjacency);
}

HRESULT WINAPI D3DXCreatePolygon(IDirect3DDevice9 *device, float length, UINT sides, ID3DXMesh **mesh,
                                 ID3DXBuffer **adjacency) {
    ShapeBuilder shape = {.sizes = {length}, .slices = sides};
    return create_shape("D3DXCreatePolygon", make_polygon, shape, device, mesh, adjacency);
}

HRESULT WINAPI D3DXCreateSphere(IDirect3DDevice9 *device, float radius, UINT slices, UINT stacks, ID3DXMesh **mesh,
                                ID3DXBuffer **adjacency) {
    ShapeBuilder shape = {.sizes = {radius}, .slices = slices, .stacks = stacks};
    return create_shape("D3DXCreateSphere", make_sphere, shape, device, mesh, adjacency);
}

HRESULT WINAPI D3DXCreateCylinder(IDirect3DDevice9 *device, float first_radius, float last_radius, float length,
                                  UINT slices, UINT stacks, ID3DXMesh **mesh, ID3DXBuffer **adjacency) {
    ShapeBuilder shape = {.sizes = {first_radius, last_radius, length}, .slices = slices, .stacks = stacks};
    return create_shape("D3DXCreateCylinder", make_cylinder, shape, device, mesh, adjacency);
}

HRESULT WINAPI D3DXCreateTorus(IDirect3DDevice9 *device, float inner_radius, float outer_radius, UINT sides, UINT rings,
                               ID3DXMesh **mesh, ID3DXBuffer **adjacency) {
    ShapeBuilder shape = {.sizes = {inner_radius, outer_radius}, .slices = sides, .stacks = rings};
    return create_shape("D3DXCreateTorus", make_torus, shape, device, mesh, adjacency);
}

HRESULT WINAPI D3DXCreateTeapot(IDirect3DDevice9 *device, ID3DXMesh **mesh, ID3DXBuffer **adjacency) {
    return create_shape("D3DXCreateTeapot", make_teapot, (ShapeBuilder){0}, device, mesh, adjacency);
}
