/* Emits the IR of a vertex variant: the vertex shader or the fixed-function transform, lighting, fog and texture
 * coordinates, followed by the user clip planes. */
#include "d3d9/draw/variants.h"
#include <stdio.h>

#define VERTEX_WORD(member) WORD_OF(VertexConstants, member)

typedef struct {
    IrValue at[4][4];
} IrMatrix;

static void read_element(IrBuilder *builder, uint32_t usage, uint32_t index, uint32_t count, IrValue *values) {
    for (uint32_t i = 0; i < count; i++) values[i] = sm1_input(builder, SM1_SEMANTIC(usage, index), i);
}

/* Reads a matrix from a constant buffer. If `offset` is not 0, it is a run-time number of rows to skip first. */
static IrMatrix read_matrix(IrBuilder *builder, uint32_t buffer, uint32_t word, uint32_t rows, IrValue offset) {
    IrMatrix matrix = {0};
    for (uint32_t i = 0; i < 4 * rows; i++)
        matrix.at[i / 4][i % 4] =
            offset ? ir_uniform_at(builder, buffer, word + i, offset) : ir_uniform(builder, buffer, word + i);
    return matrix;
}

static void observe_matrix(IrBuilder *builder, const char *name, const IrMatrix *matrix) {
    for (uint32_t row = 0; UNLIKELY(builder->observer) && row < 4; row++) {
        char row_name[64];
        snprintf(row_name, sizeof row_name, "row %u of %s", row + 1, name);
        IR_OBSERVE(builder, reads, row_name, matrix->at[row], 4);
    }
}

/* Emits vector * matrix. A last component that is the constant 1 becomes a plain addition of the last row. */
static void transform(IrBuilder *builder, const IrValue *vector, uint32_t length, const IrMatrix *matrix,
                      uint32_t count, IrValue *result) {
    for (uint32_t column = 0; column < count; column++) {
        IrValue factors[4];
        for (uint32_t row = 0; row < length; row++) factors[row] = matrix->at[row][column];
        bool adds_last = vector[length - 1] == ir_float(builder, 1) && length > 1;
        result[column] = ir_dot(builder, vector, factors, length - adds_last);
        if (adds_last) result[column] = IR(builder, ADD, result[column], factors[length - 1]);
    }
}

void draw_emit_normalize(IrBuilder *builder, IrValue vector[3]) {
    IrValue scale =
        IR(builder, RSQ, IR(builder, MAX, ir_dot(builder, vector, vector, 3), ir_float(builder, 0x1p-126f)));
    for (uint32_t i = 0; i < 3; i++) vector[i] = IR(builder, MUL, vector[i], scale);
}

/* Emits the cofactors of a matrix's upper left 3 by 3. Divided by the determinant, they are the inverse transpose that
 * normals need. */
static IrMatrix cofactors(IrBuilder *builder, const IrMatrix *matrix) {
    IrMatrix result = {0};
    for (uint32_t row = 0; row < 3; row++) {
        const IrValue *a = matrix->at[(row + 1) % 3], *b = matrix->at[(row + 2) % 3];
        for (uint32_t column = 0; column < 3; column++) {
            uint32_t next = (column + 1) % 3, last = (column + 2) % 3;
            IrValue product = IR(builder, MUL, a[next], b[last]);
            result.at[row][column] = IR(builder, SUB, product, IR(builder, MUL, a[last], b[next]));
        }
    }
    return result;
}

/* Vertex blending: transforms the position and normal to world space by a weighted sum of world matrices. The last
 * weight is 1 minus the others. */
static void emit_vertex_blending(IrBuilder *builder, const FixedVertexKey *key, IrValue position[4],
                                 IrValue normal[3]) {
    IrValue zero = ir_float(builder, 0), rest = ir_float(builder, 1),
            sums[2][3] = {{zero, zero, zero}, {zero, zero, zero}};
    for (uint32_t i = 0; i < key->blended_matrices; i++) {
        IR_OBSERVE(builder, stage, "Vertex blending, matrix %u", i);
        IR_OBSERVE(builder, reads, "position", position, 3);
        IrValue weight = i + 1 < key->blended_matrices
                             ? sm1_input(builder, SM1_SEMANTIC(D3DDECLUSAGE_BLENDWEIGHT, 0), i)
                             : rest,
                offset = 0;
        rest = IR(builder, SUB, rest, weight);

        if (key->indexed) {
            /* Indices declared as D3DCOLOR still mean four bytes in memory order, so undo the swizzle and the
             * scaling. */
            IrValue index = sm1_input(builder, SM1_SEMANTIC(D3DDECLUSAGE_BLENDINDICES, 0),
                                      key->indices_are_color && i < 3 ? 2 - i : i);
            if (key->indices_are_color)
                index = IR(builder, MAD, index, ir_float(builder, 255), ir_float(builder, 0.5f));
            IR_OBSERVE(builder, reads, "index", (const IrValue[]){IR(builder, TRUNC, index)}, 1);
            offset = IR(builder, SHL, IR(builder, FTOI, index), ir_bits(builder, 2));
        }

        IrMatrix world = read_matrix(builder, WORLD_BUFFER, key->indexed ? 0 : 16 * i, 4, offset),
                 inverse_transpose = cofactors(builder, &world);
        IrValue world_position[3], world_normal[3],
            determinant = ir_dot(builder, world.at[0], inverse_transpose.at[0], 3);
        IrValue quotient = IR(builder, DIV, weight, determinant);
        IrValue normal_weight = IR(builder, SELECT, IR(builder, NE, determinant, zero), quotient, zero);

        transform(builder, position, 4, &world, 3, world_position);
        transform(builder, normal, 3, &inverse_transpose, 3, world_normal);
        for (uint32_t axis = 0; axis < 3; axis++) {
            sums[0][axis] = IR(builder, MAD, world_position[axis], weight, sums[0][axis]);
            sums[1][axis] = IR(builder, MAD, world_normal[axis], normal_weight, sums[1][axis]);
        }
        IR_OBSERVE(builder, reads, "weight", &weight, 1);
        observe_matrix(builder, "world", &world);
        IR_OBSERVE(builder, writes, "world position so far", sums[0], 3);
    }
    memcpy(position, sums[0], sizeof sums[0]);
    memcpy(normal, sums[1], sizeof sums[1]);
}

static void read_tweened(IrBuilder *builder, const FixedVertexKey *key, uint32_t usage, IrValue vector[3]) {
    read_element(builder, usage, 0, 3, vector);
    for (uint32_t i = 0; key->tweens && i < 3; i++) {
        IrValue second = sm1_input(builder, SM1_SEMANTIC(usage, 1), i);
        vector[i] = IR(builder, LERP, vector[i], second, own_constant(builder, VERTEX_WORD(tween)));
    }
}

/* Emits the transforms to clip and view space. The position's w is taken as 1, even if the vertex has one. */
static void emit_transforms(IrBuilder *builder, const FixedVertexKey *key, IrValue position[4], IrValue clip[4],
                            ViewVertex *view) {
    IrValue zero = ir_float(builder, 0), normal[3] = {zero, zero, zero};
    read_tweened(builder, key, D3DDECLUSAGE_POSITION, position);
    position[3] = ir_float(builder, 1);
    if (key->has_normal) read_tweened(builder, key, D3DDECLUSAGE_NORMAL, normal);
    if (key->blended_matrices) emit_vertex_blending(builder, key, position, normal);

    IrMatrix to_clip = read_matrix(builder, OWN_BUFFER, VERTEX_WORD(to_clip), 4, 0);
    IrMatrix to_view = read_matrix(builder, OWN_BUFFER, VERTEX_WORD(to_view), 4, 0);
    IrMatrix normal_to_view = read_matrix(builder, OWN_BUFFER, VERTEX_WORD(normal_to_view), 3, 0);

    transform(builder, position, 4, &to_clip, 4, clip);
    transform(builder, position, 4, &to_view, 3, view->position);
    transform(builder, normal, 3, &normal_to_view, 3, view->normal);
    if (key->normalizes) draw_emit_normalize(builder, view->normal);

    IR_OBSERVE(builder, stage, "Transform");
    IR_OBSERVE(builder, reads, "position", position, 3);
    IR_OBSERVE(builder, reads, "normal", normal, key->has_normal ? 3 : 0);
    observe_matrix(builder, key->blended_matrices ? "view * projection" : "world * view * projection", &to_clip);
    IR_OBSERVE(builder, writes, "clip position", clip, 4);
    IR_OBSERVE(builder, writes, "view position", view->position, 3);
    IR_OBSERVE(builder, writes, "view normal", view->normal, key->has_normal ? 3 : 0);

    for (uint32_t i = 0; i < 3; i++)
        view->from_viewer[i] = key->local_viewer ? view->position[i] : ir_float(builder, i == 2 ? 1 : 0);
    draw_emit_normalize(builder, view->from_viewer);
}

static void generate_coordinates(IrBuilder *builder, uint32_t generation, const ViewVertex *view, IrValue values[3]) {
    if (generation == D3DTSS_TCI_CAMERASPACENORMAL || generation == D3DTSS_TCI_CAMERASPACEPOSITION) {
        memcpy(values, generation == D3DTSS_TCI_CAMERASPACENORMAL ? view->normal : view->position, sizeof view->normal);
        return;
    }

    IrValue scale = IR(builder, MUL, ir_dot(builder, view->from_viewer, view->normal, 3), ir_float(builder, -2));
    for (uint32_t i = 0; i < 3; i++) values[i] = IR(builder, MAD, view->normal[i], scale, view->from_viewer[i]);

    if (generation != D3DTSS_TCI_SPHEREMAP) return;
    values[2] = IR(builder, SUB, values[2], ir_float(builder, 1));
    draw_emit_normalize(builder, values);
    IrValue half = ir_float(builder, 0.5f);
    for (uint32_t i = 0; i < 2; i++) values[i] = IR(builder, MAD, values[i], half, half);
    values[2] = ir_float(builder, 0);
}

/* Emits one stage's texture coordinates. The texture matrix sees a 1 after the last input component. With projection,
 * the divisor is moved to w. */
static void emit_coordinates(IrBuilder *builder, CoordinateKey key, uint32_t stage, const ViewVertex *view,
                             IrValue result[4]) {
    IrValue values[4];
    for (uint32_t i = 0; i < 4; i++) result[i] = values[i] = ir_float(builder, 0);
    if (key.generation)
        generate_coordinates(builder, (uint32_t)key.generation << 16, view, values);
    else
        read_element(builder, D3DDECLUSAGE_TEXCOORD, key.index, key.size, values);
    IR_OBSERVE(builder, reads, key.generation ? "generated coordinates" : "coordinates", values, key.size);

    if (key.transformed) {
        IrMatrix matrix = read_matrix(builder, TEXTURE_MATRIX_BUFFER, 16 * stage, 4, 0);
        uint32_t size = key.size ? key.size : 2;
        if (size < 4) values[size++] = ir_float(builder, 1);
        observe_matrix(builder, "texture matrix", &matrix);
        transform(builder, values, size, &matrix, key.transformed, result);
    } else {
        memcpy(result, values, sizeof values);
    }

    if (key.projected) result[3] = result[(key.transformed ? key.transformed : key.size) - 1];
}

static IrValue emit_point_size(IrBuilder *builder, const FixedVertexKey *key, const ViewVertex *view) {
    IrValue size = key->has_point_size ? sm1_input(builder, SM1_SEMANTIC(D3DDECLUSAGE_PSIZE, 0), 0)
                                       : own_constant(builder, VERTEX_WORD(point_size));
    if (!key->scales_points) return size;

    IrValue square = ir_dot(builder, view->position, view->position, 3),
            powers[2] = {IR(builder, SQRT, square), square};
    IrValue sum = own_constant(builder, VERTEX_WORD(point_scale));
    for (uint32_t i = 0; i < 2; i++)
        sum = IR(builder, MAD, powers[i], own_constant(builder, VERTEX_WORD(point_scale) + 1 + i), sum);

    size = IR(builder, MUL, size, own_constant(builder, VERTEX_WORD(viewport_height)));
    return IR(builder, MUL, size, IR(builder, RSQ, sum));
}

/* Emits the vertex fog factor. With no vertex fog mode, the factor is the alpha of the specular colour. */
static IrValue emit_fog(IrBuilder *builder, const FixedVertexKey *key, const ViewVertex *view) {
    if (!key->fog_mode) return key->has_specular ? IR(builder, SAT, view->colors[1][3]) : ir_float(builder, 1);
    IR_OBSERVE(builder, stage, "Vertex fog");
    IrValue distance = key->range_fog ? IR(builder, SQRT, ir_dot(builder, view->position, view->position, 3))
                                      : IR(builder, ABS, view->position[2]);
    IrValue factor = draw_emit_fog_factor(builder, key->fog_mode, VERTEX_WORD(fog), distance);
    IR_OBSERVE(builder, writes, "fog factor", &factor, 1);
    return factor;
}

/* Emits fixed-function vertex processing. `clipped` receives the position that user clip planes are tested against. */
static void emit_fixed_vertex(IrBuilder *builder, const FixedVertexKey *key, Sm1Outputs *outputs, IrValue clipped[4]) {
    ViewVertex view = {0};
    IrValue *position = sm1_output(outputs, IR_SEMANTIC(IR_POSITION, 0));
    if (key->pretransformed) {
        read_element(builder, D3DDECLUSAGE_POSITION, 0, 4, position);
        IR_OBSERVE(builder, stage, "Pre-transformed position");
        IR_OBSERVE(builder, reads, "position", position, 4);
    } else {
        emit_transforms(builder, key, clipped, position, &view);
    }

    if (key->has_diffuse) read_element(builder, D3DDECLUSAGE_COLOR, 0, 4, view.colors[0]);
    if (key->has_specular) read_element(builder, D3DDECLUSAGE_COLOR, 1, 4, view.colors[1]);
    *sm1_output(outputs, FOG_SEMANTIC) = emit_fog(builder, key, &view);
    if (key->lighting.enabled) draw_emit_lighting(builder, &key->lighting, &view);

    for (uint32_t index = 0; index < 2; index++)
        for (uint32_t i = 0; i < 4; i++)
            if (view.colors[index][i])
                sm1_output(outputs, SM1_SEMANTIC(D3DDECLUSAGE_COLOR, index))[i] =
                    IR(builder, SAT, view.colors[index][i]);

    for (uint32_t stage = 0; stage < STATE_STAGES; stage++) {
        CoordinateKey coordinates = key->coordinates[stage];
        if (!coordinates.size && !coordinates.transformed) continue;
        IrValue *result = sm1_output(outputs, SM1_SEMANTIC(D3DDECLUSAGE_TEXCOORD, stage));
        IR_OBSERVE(builder, stage, "Texture coordinates of stage %u", stage);
        if (key->pretransformed)
            read_element(builder, D3DDECLUSAGE_TEXCOORD, coordinates.index, coordinates.size, result);
        else
            emit_coordinates(builder, coordinates, stage, &view, result);
        uint32_t count = coordinates.transformed ? coordinates.transformed : coordinates.size;
        IR_OBSERVE(builder, writes, "coordinates", result, coordinates.projected ? 4 : count);
    }

    if (key->has_point_size || key->scales_points)
        *sm1_output(outputs, IR_SEMANTIC(IR_POINT_SIZE, 0)) = emit_point_size(builder, key, &view);
    for (uint32_t usage = 0; usage < USAGE_COUNT; usage++)
        FOR_EACH_BIT (index, key->passed[usage])
            read_element(builder, usage, index, 4, sm1_output(outputs, SM1_SEMANTIC(usage, index)));
}

static void emit_vertex_shader(IrBuilder *builder, const Sm1Shader *shader, const VertexKey *key, Sm1Outputs *outputs,
                               IrValue clipped[4]) {
    draw_emit_shader(builder, shader, &key->flow, &(SamplerKinds){key->samplers, VERTEX_WORD(half_texels)}, NULL,
                     outputs);
    for (Sm1Output *output = outputs->items; output < outputs->items + outputs->count; output++) {
        if (output->semantic == SM1_SEMANTIC(D3DDECLUSAGE_POSITION, 0)) output->semantic = IR_SEMANTIC(IR_POSITION, 0);
        if (output->semantic == SM1_SEMANTIC(D3DDECLUSAGE_PSIZE, 0)) output->semantic = IR_SEMANTIC(IR_POINT_SIZE, 0);
    }

    IrValue *position = sm1_output(outputs, IR_SEMANTIC(IR_POSITION, 0));
    for (uint32_t i = 0; i < 4; i++)
        clipped[i] = position[i] = position[i] ? position[i] : ir_float(builder, i == 3 ? 1 : 0);

    IrValue *fog = sm1_output(outputs, FOG_SEMANTIC);
    if (!*fog && shader->profile.version < SM1_3_0) *fog = sm1_output(outputs, SM1_SEMANTIC(D3DDECLUSAGE_COLOR, 1))[3];
}

void draw_emit_vertex_variant(IrBuilder *builder, const Sm1Shader *shader, const void *vertex_key,
                              Sm1Outputs *outputs) {
    const VertexKey *key = vertex_key;
    IrValue clipped[4] = {0};
    if (shader)
        emit_vertex_shader(builder, shader, key, outputs, clipped);
    else
        emit_fixed_vertex(builder, &key->fixed, outputs, clipped);

    IrValue *fog = sm1_output(outputs, FOG_SEMANTIC);
    if (!fog[1]) fog[1] = sm1_output(outputs, IR_SEMANTIC(IR_POSITION, 0))[2];

    FOR_EACH_BIT (index, key->clip_planes) {
        IrValue plane[4];
        for (uint32_t i = 0; i < 4; i++) plane[i] = own_constant(builder, VERTEX_WORD(clip_planes) + 4 * index + i);
        sm1_output(outputs, IR_SEMANTIC(IR_CLIP_DISTANCE, index / 4))[index % 4] = ir_dot(builder, clipped, plane, 4);
    }
}
