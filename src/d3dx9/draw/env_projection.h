/* How the faces of a cube map are laid onto the flat kinds of environment map. In all of them +x is to the right and
 * +y is up, and the directions fill the circle that touches the map's edges. */
#pragma once
#include "d3dx9/draw/canvas.h"

typedef enum {
    PROJECTION_SPHERE,     /* What a mirrored ball shows to a viewer who looks along +z. */
    PROJECTION_HEMISPHERE, /* Half of the directions, projected straight along z. */
    PROJECTION_PARABOLIC,  /* Half of the directions, as a paraboloid mirrors them. Alpha is 0 outside the circle. */
} EnvMapProjection;

/* The most quads that one face needs. The +z face of a sphere map has 9 rings, with 16 quads along each of 4 edges. */
enum { MOST_FACE_QUADS = 4 * 16 * 9 };

/* Writes the quads that put a face onto a map, and gives their number. Their positions run from -1 to 1, and their
 * texture coordinates are the face's. For a map that shows half of the directions, `side` is the z of the direction
 * at the map's middle: 1 or -1. */
size_t env_project_face(EnvMapProjection projection, float side, D3DCUBEMAP_FACES face, CanvasVertex quads[][4]);
