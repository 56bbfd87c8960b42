/* The order in which ID3DXSprite and ID3DX10Sprite draw their quads. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    void *texture;
    uintptr_t group; /* The key for sorting by texture. */
    float depth;     /* The key for sorting by depth. Its sign is such that the lowest is drawn first. */
    uint32_t order;  /* How many quads came before this one. It is also the index of the quad's corners. */
} SpriteQuad;

/* Sorts the quads by depth, then by texture, and then by their order. Returns false if that was not needed. */
bool sprite_sort(SpriteQuad *quads, size_t count, bool by_texture, bool by_depth);
