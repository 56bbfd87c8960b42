/* Makes the grids of textured quads that warp a cube's faces to a sphere, hemisphere or parabolic map. */
#include "d3dx9/draw/env_projection.h"

/* A cube's face is cut into CELLS x CELLS quads, and its warp onto the map is taken as linear within each. */
enum { CELLS = 16 };

/* A distance from the map's middle that lies outside even its corners, which are √2 away. */
#define BEYOND_CORNERS 2.0f

/* Returns the unit direction of a point on a cube's face. `s` and `t` run from -1 to 1, rightwards and downwards. */
static Float4 direction_of(D3DCUBEMAP_FACES face, float s, float t) {
    const Float4 directions[] = {{1, -t, -s}, {-1, -t, s}, {s, 1, t}, {s, -1, -t}, {s, -t, 1}, {-s, -t, -1}};
    return normalise(directions[face]);
}

static CanvasVertex vertex_at(Float4 position, float s, float t) {
    return (CanvasVertex){{position[0], position[1], 0}, 0xffffffff, (s + 1) / 2, (t + 1) / 2};
}

static Float4 on_sphere_map(Float4 direction) { return normalise(direction - (Float4){0, 0, 1}); }

/* Returns a vertex of the +z face on a sphere map. The map spreads that face's middle around its whole rim, so the face
 * is cut into square rings about its middle. Ring 0 is the rim, and ring -1 carries the rim's colour out to the map's
 * corners. */
static CanvasVertex ring_vertex(int ring, int edge, int step) {
    float along = (float)step * 2 / CELLS - 1;
    const float on_border[4][2] = {{along, -1}, {1, along}, {-along, 1}, {-1, -along}};
    float s = on_border[edge][0], t = on_border[edge][1];
    if (ring <= 0) return vertex_at(normalise((Float4){s, -t}) * (ring ? BEYOND_CORNERS : 1), 0, 0);

    s *= (float)ring * 2 / CELLS;
    t *= (float)ring * 2 / CELLS;
    return vertex_at(on_sphere_map(direction_of(D3DCUBEMAP_FACE_POSITIVE_Z, s, t)), s, t);
}

static size_t project_rings(CanvasVertex quads[][4]) {
    size_t count = 0;
    for (int ring = -1; ring < CELLS / 2; ring++)
        for (int edge = 0; edge < 4; edge++)
            for (int step = 0; step < CELLS; step++, count++)
                for (int i = 0; i < 4; i++) quads[count][i] = ring_vertex(ring + i / 2, edge, step + i % 2);
    return count;
}

/* Returns the vertex on the map for the point (s, t) of a face. `height` is the direction's component towards the map's
 * middle, so it is negative for the half of the directions that a hemisphere or parabolic map leaves out. */
static CanvasVertex grid_vertex(EnvMapProjection projection, Float4 direction, float height, float s, float t) {
    if (projection == PROJECTION_SPHERE) return vertex_at(on_sphere_map(direction), s, t);
    if (projection == PROJECTION_HEMISPHERE) return vertex_at(direction * (height < 0 ? BEYOND_CORNERS : 1), s, t);

    CanvasVertex vertex = vertex_at(direction / (1 + height), s, t);
    if (height < 0) vertex.colour &= 0x00ffffff;
    return vertex;
}

size_t env_project_face(EnvMapProjection projection, float side, D3DCUBEMAP_FACES face, CanvasVertex quads[][4]) {
    if (projection == PROJECTION_SPHERE && face == D3DCUBEMAP_FACE_POSITIVE_Z) return project_rings(quads);

    /* A cell is drawn if one of its corners is at least this high. A parabolic map's corners lie outside its circle, so
     * that map also takes some cells of the opposite hemisphere. */
    const float least_heights[] = {
        [PROJECTION_SPHERE] = -1, [PROJECTION_HEMISPHERE] = 0, [PROJECTION_PARABOLIC] = -0.4f};
    size_t count = 0;
    for (int cell = 0; cell < CELLS * CELLS; cell++) {
        bool shows = false;
        for (int i = 0; i < 4; i++) {
            int column = cell % CELLS + i % 2, row = cell / CELLS + i / 2;
            float s = (float)column * 2 / CELLS - 1, t = (float)row * 2 / CELLS - 1;
            Float4 direction = direction_of(face, s, t);
            float height = direction[2] * side;
            shows |= height >= least_heights[projection];
            quads[count][i] = grid_vertex(projection, direction, MAX(height, -0.9f), s, t);
        }
        count += shows;
    }
    return count;
}
