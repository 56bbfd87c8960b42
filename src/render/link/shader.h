/* A shader, as the renderer keeps it: its optimized IR, and what linking and recording need to know about that. */
#pragma once
#include "render/link/access_order.h"
#include "render/renderer.h"

struct RenderShader {
    Renderer *renderer;
    IrProgram program, patch_program; /* Only a hull shader has a patch_program. */
    IrLayout layout;
    uint32_t references; /* One for the front end, and one for each pipeline. */
    bool is_released;
    bool has_side_effects; /* The shader writes to a UAV or to group-shared memory. */
    uint64_t uavs;         /* A bit for each UAV that it uses in any way. */
    AccessOrder order;
    bool reads_primitive_id;
    bool chooses_destination;     /* The shader writes SV_RenderTargetArrayIndex or SV_ViewportArrayIndex. */
    bool needs_geometry_pipeline; /* For a vertex shader: it does that, or uses a UAV. */
    /* A bit for each input slot of a pixel shader whose value matters outside the primitive, because the shader takes
     * its derivatives or evaluates it away from the pixel's centre. */
    uint32_t extrapolated_inputs;
    uint32_t textures;                     /* A bit for each of the first 32 texture slots that it samples. */
    uint32_t slot_count, patch_slot_count; /* One more than the last output slot that each program writes. */
    RenderShader *pass_through_shaders[IR_MAX_STREAMS]; /* See geometry/pass_through.c. */
    uint8_t written_components[IR_MAX_SLOTS];           /* A mask for each output slot. */
    /* The value of each output component, or 0 if it is last written inside an IF or a LOOP. */
    IrValue outputs[IR_MAX_SLOTS][4];
    RenderNotes notes;
};

void shader_drop_reference(RenderShader *shader);
/* Returns the slot of the written output that has the semantic, or -1. `shader` may be null. */
int shader_find_output(const RenderShader *shader, uint32_t semantic);
/* Returns the first output component with the role, as four times its slot plus its component, or -1. */
int shader_find_role(const RenderShader *shader, uint32_t stream, IrRole role);

/* Whether a geometry shader marks the sides of the view volume that each vertex lies beyond (see geometry_stage.c). The
 * sides are moved outwards by VIEW_MARGIN of the distance from the middle. */
static inline bool shader_marks_sides(const RenderShader *shader) {
    return shader->chooses_destination && shader->layout.output_primitive >= IR_GIVES_CLOCKWISE &&
           shader_find_role(shader, 0, IR_ROLE_POSITION) >= 0;
}
#define VIEW_MARGIN (1.0f / 32)
enum { MARK_FIRST_SIDE = 16, MARK_SIDES = 15 * MARK_FIRST_SIDE };

/* Returns the number of threads in a compute shader's group. */
static inline uint32_t layout_threads(const IrLayout *layout) {
    return layout->threads[0] * layout->threads[1] * layout->threads[2];
}

/* Returns how many of a compute shader's groups run side by side in one batch. */
static inline uint32_t layout_groups_in_batch(const IrLayout *layout) {
    return CLAMP(BATCH / layout_threads(layout), 1, WORKER_SHARED_BYTES / MAX(ALIGN_UP(layout->shared_bytes, 4), 1));
}
