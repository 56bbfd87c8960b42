/* The coverage of an antialiased line: the share of a pixel's square that lies in a rectangle, one pixel wide, around
 * the line. So a line's pixels add up to its area at any angle, and segments that meet add up to one line. */
#include "render/link/linker.h"

/* Seen along the line or across it, a pixel's area is spread like the sum of two even spreads, whose widths are the
 * larger and the smaller component of the line's direction. */
typedef struct {
    IrBuilder *builder;
    IrValue larger, smaller;
} PixelProfile;

/* Returns the integral, up to x, of a ramp that rises from 0 at 0 to 1 at the profile's smaller width. */
static IrValue integrate_ramp(PixelProfile profile, IrValue x) {
    IrBuilder *builder = profile.builder;
    IrValue height = IR(builder, SAT, IR(builder, DIV, x, profile.smaller));
    IrValue half_width = IR(builder, MUL, profile.smaller, ir_float(builder, 0.5f));
    IrValue beyond = IR(builder, MAX, IR(builder, SUB, x, profile.smaller), ir_float(builder, 0));
    return IR(builder, MAD, IR(builder, MUL, height, height), half_width, beyond);
}

/* Returns the share of the pixel that lies less than `distance` beyond its centre. */
static IrValue share_before(PixelProfile profile, IrValue distance) {
    IrBuilder *builder = profile.builder;
    IrValue width = IR(builder, ADD, profile.larger, profile.smaller);
    IrValue x = IR(builder, MIN, IR(builder, MAD, width, ir_float(builder, 0.5f), distance), width);
    IrValue area =
        IR(builder, SUB, integrate_ramp(profile, x), integrate_ramp(profile, IR(builder, SUB, x, profile.larger)));
    return IR(builder, DIV, area, profile.larger);
}

/* Returns the share of the pixel within a band, whose one side lies `distance` from the pixel's centre. */
static IrValue share_in_band(PixelProfile profile, IrValue distance, IrValue width) {
    IrBuilder *builder = profile.builder;
    return IR(builder, SUB, share_before(profile, distance), share_before(profile, IR(builder, SUB, distance, width)));
}

void link_line_coverage(const PipelineKey *key, const Inliner *inliner) {
    IrBuilder *builder = inliner->builder;
    int color = shader_find_output(key->state.shaders[IR_PIXEL], IR_SEMANTIC(IR_TARGET, 0));
    if (color < 0 || (key->targets[0].format && format_is_integer(key->targets[0].format))) return;

    IrValue from_start[2], direction[2], half = ir_float(builder, 0.5f);
    for (uint32_t axis = 0; axis < 2; axis++) {
        IrValue position = ir_system(builder, IR_PIXEL_POSITION, axis);
        if (!key->state.whole_centers) position = IR(builder, SUB, position, half);
        from_start[axis] = IR(builder, SUB, position, link_corner_word(builder, 0, FIRST_VARYING_WORD + axis));
        direction[axis] = link_corner_word(builder, 0, FIRST_VARYING_WORD + offsetof(LineSegment, to_end_x) / 4 + axis);
    }
    IrValue length =
        IR(builder, SQRT, IR(builder, MAD, direction[0], direction[0], IR(builder, MUL, direction[1], direction[1])));
    IrValue x = IR(builder, DIV, direction[0], length), y = IR(builder, DIV, direction[1], length);

    IrValue size_x = IR(builder, ABS, x), size_y = IR(builder, ABS, y), least_width = ir_float(builder, 0x1p-16f);
    PixelProfile profile = {builder, IR(builder, MAX, size_x, size_y),
                            IR(builder, MAX, IR(builder, MIN, size_x, size_y), least_width)};
    IrValue along = IR(builder, MAD, from_start[0], x, IR(builder, MUL, from_start[1], y));
    IrValue across = IR(builder, SUB, IR(builder, MAD, from_start[0], y, half), IR(builder, MUL, from_start[1], x));
    IrValue coverage =
        IR(builder, MUL, share_in_band(profile, along, length), share_in_band(profile, across, ir_float(builder, 1)));

    IrValue alpha = IR(builder, MUL, link_output(inliner, color, 3), IR(builder, SAT, coverage));
    ir_store(builder, inliner->outputs + 4 * (uint32_t)color + 3, alpha);
}
