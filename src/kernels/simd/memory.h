/* What the stages that read and write resources without a sampler share. Their imm: the unit, IrSpace, IrDimension. */
#pragma once
#include "kernels/simd/stage.h"

/* Lanes of different workers may race for a view's words, as Direct3D allows, and reads take in their neighbours. */
#define MAY_RACE __attribute__((no_sanitize("thread")))

/* Where each lane's texel or words lie. Outside the resource, both are 0. */
typedef struct {
    VUint offsets[VECTORS];
    VUint room[VECTORS]; /* The bytes that belong to the address. */
} Addresses;

ALWAYS_INLINE const TextureUnit *unit_of(const Stage *stage, const Machine *machine) {
    return stage->imm[1] == IR_GROUP_SHARED ? &machine->scratch->buffers[stage->imm[0]]
                                            : &machine->bound->units[stage->imm[0]];
}

ALWAYS_INLINE bool has_format(const Stage *stage) { return stage->imm[2] < IR_RAW_BUFFER; }

/* Whether each quad's four words lie side by side. */
ALWAYS_INLINE bool fills_quads(VUint offsets) {
    return !v_any(offsets - V_SPREAD(offsets, 0) != ((VUint)V_LANE_NUMBERS & 3) * 4);
}

void PER_ISA(find_addresses)(Addresses *addresses, const Stage *stage, const Machine *machine, const TextureUnit *unit);
