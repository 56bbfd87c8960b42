/* Finds matrices that a vertex shader applies transposed.
 *
 * Any four consecutive constant registers may be a matrix, and a shader may read the registers as its rows or as its
 * columns. matrix_shape.h says whether one of those two readings would be a mistake. Whether the shader uses that
 * reading is found by experiment: each number is changed in turn, and one vertex is shaded again. That works for any
 * code, be it dot products, sums of rows, products of matrices or an indexed palette. */
#include "bytecode/dxbc/code.h"
#include "bytecode/sm1/lower.h"
#include "inspect/inspector.h"
#include "ir/renderer_ops.h"
#include "inspect/matrix_shape.h"
#include <math.h>

/* The most suspect matrices to test in one constant buffer. It is enough for all of Direct3D 9's 256 registers. */
enum { MOST_TRIED_IN_BUFFER = 64 };
enum { W = 3 };

/* How far a vertex moved in clip space. */
typedef struct {
    double at[4];
} Movement;

typedef struct {
    const InspectedDraw *subject;
    uint32_t vertex;
    float position[4];         /* The vertex's position with the unchanged constants. */
    float *words;              /* The matrix's 16 numbers, within the copy of its buffer that the shader reads. */
    bool has_column_registers; /* Whether the test takes the registers as the matrix's columns, or as its rows. */
    float step;
} Experiment;

static double dot(Movement a, Movement b) {
    double sum = 0;
    for (int i = 0; i < 4; i++) sum += a.at[i] * b.at[i];
    return sum;
}

static bool is_zero(Movement movement) { return !(dot(movement, movement) > 0); }

static bool are_parallel(Movement a, Movement b) { return dot(a, b) * dot(a, b) > (1 - 1e-9) * dot(a, a) * dot(b, b); }

/* Increases the matrix element [input][output] by one step, and returns how that moves the vertex. */
static Movement nudge(const Experiment *experiment, int input, int output) {
    float *word = &experiment->words[experiment->has_column_registers ? 4 * output + input : 4 * input + output];
    float original = *word, moved[4];
    *word += experiment->step;
    subject_shade_position(experiment->subject, 0, experiment->vertex, moved);
    *word = original;

    Movement movement;
    for (int i = 0; i < 4; i++) movement.at[i] = (double)moved[i] - experiment->position[i];
    return movement;
}

/* Finds the direction in which each output of the matrix moves the vertex, by changing its translation row. Returns
 * false if two directions are parallel, as they are when the shader takes rows for columns, or if an output has no
 * effect. Only z may have none, as in a sky shader. */
static bool find_axes(const Experiment *experiment, Movement axes[4]) {
    for (int output = 0; output < 4; output++) {
        axes[output] = nudge(experiment, W, output);
        if (output != 2 && is_zero(axes[output])) return false;
        for (int other = 0; other < output; other++)
            if (are_parallel(axes[output], axes[other])) return false;
    }
    return true;
}

/* Checks that the shader really multiplies by the matrix: in a product, each input scales all four outputs by the same
 * factor. Unrelated registers that happen to be adjacent fail this, as do registers that the shader uses in two
 * ways. */
static bool is_product(const Experiment *experiment, const Movement axes[4]) {
    bool has_factor = false;
    for (int input = 0; input < W; input++) {
        double factor = dot(nudge(experiment, input, 0), axes[0]) / dot(axes[0], axes[0]);
        has_factor |= factor != 0;

        for (int output = 0; output < 4; output++) {
            Movement error = nudge(experiment, input, output);
            for (int i = 0; i < 4; i++) error.at[i] -= factor * axes[output].at[i];
            double allowed = 1e-4 * (factor * factor + 1e-4) * dot(axes[output], axes[output]);
            if (!(dot(error, error) <= allowed)) return false;
        }
    }
    return has_factor;
}

/* Whether only the matrix's w output reaches the position's w, as with a camera's projection, which is applied last. An
 * inverse projection can look like a transposed one, but more transforms follow it. */
static bool is_last_transform(const Movement axes[4]) {
    return axes[0].at[W] == 0 && axes[1].at[W] == 0 && axes[2].at[W] == 0 && axes[W].at[W] != 0;
}

static bool has_reading(Experiment *experiment, MatrixShape shape) {
    /* The step is much larger than the matrix's numbers, so that rounding does not blur its effect. */
    experiment->step = 1024;
    for (int i = 0; i < 16; i++) experiment->step = MAX(experiment->step, 1024 * fabsf(experiment->words[i]));

    Movement axes[4];
    return find_axes(experiment, axes) && (shape == MATRIX_TRANSPOSED_AFFINE || is_last_transform(axes)) &&
           is_product(experiment, axes);
}

/* Decides whether reading four registers as rows, or as columns, would be a mistake. Returns that reading's shape, or
 * MATRIX_PLAUSIBLE if neither would be. */
static MatrixShape find_wrong_reading(const float *words, bool *has_column_registers) {
    InspectMatrix rows;
    memcpy(&rows, words, sizeof rows);
    InspectMatrix columns = matrix_transposed(&rows);

    MatrixShape shape = matrix_shape(&rows);
    *has_column_registers = shape == MATRIX_PLAUSIBLE;
    return *has_column_registers ? matrix_shape(&columns) : shape;
}

static bool is_product_step(const IrInstruction *instruction) {
    switch (instruction->op) {
    case IR_ADD:
    case IR_MUL:
    case IR_MAD:
    case IR_DOT2:
    case IR_DOT3:
    case IR_DOT4: return true;
    default: return false;
    }
}

/* Whether the four constant registers from `first_word` on might control a loop. Changing them could then make the
 * shader run forever, which would lose the program's device. */
static bool may_steer_loop(const IrProgram *program, uint32_t buffer, size_t first_word) {
    bool has_loop = false, has_other_use = false;
    for (IrValue value = 1; value < program->code.count; value++) {
        const IrInstruction *user = ir_at(program, value);
        has_loop |= user->op == IR_LOOP;
        for (uint32_t i = 0; i < user->argument_count && !is_product_step(user); i++) {
            const IrInstruction *read = ir_at(program, user->arguments[i]);
            has_other_use |= read->op == IR_UNIFORM && read->imm.uniform.buffer == buffer &&
                             read->imm.uniform.word - first_word < 16;
        }
    }
    return has_loop && has_other_use;
}

static const IrProgram *program_of(const InspectedDraw *subject) {
    return render_shader_program(subject->state->pipeline.shaders[IR_VERTEX]);
}

static void describe(const InspectedDraw *subject, uint32_t buffer, uint32_t first_register, MatrixShape shape,
                     Text *text) {
    text_add(text, text->length ? "; and of the one in " : "the vertex shader gets the transpose of the matrix in ");
    if (subject->inspector->front_end.api == INSPECT_D3D9)
        text_print(text, "c%u-c%u", first_register, first_register + 3);
    else
        text_print(text, "b%u at byte %u", buffer, 16 * first_register);
    text_print(text, ": %s", matrix_describe_shape(shape));
}

static void check_buffer(Experiment *experiment, uint32_t buffer, Text *seen) {
    RenderConstants *bound = &experiment->subject->inspector->state.bindings[IR_VERTEX].constants[buffer];
    const RenderConstants real = *bound;
    float *copy = NULL;

    for (uint32_t first = 0, tried = 0; 4 * first + 16 <= real.word_count && tried < MOST_TRIED_IN_BUFFER; first++) {
        size_t start = 4 * (size_t)first;
        MatrixShape shape = find_wrong_reading((const float *)real.words + start, &experiment->has_column_registers);
        if (shape == MATRIX_PLAUSIBLE) continue;
        tried++;
        if (may_steer_loop(program_of(experiment->subject), buffer, start)) continue;
        if (!copy) copy = memory_duplicate(real.words, real.word_count * sizeof *copy);
        if (!copy) break;

        bound->words = copy;
        experiment->words = copy + start;
        if (has_reading(experiment, shape)) describe(experiment->subject, buffer, first, shape, seen);
    }

    *bound = real;
    memory_free(copy);
}

/* Returns a mask of the constant buffers that the vertex shader reads. In Direct3D 9, only the float registers can hold
 * the program's matrices. */
static uint32_t find_read_buffers(const InspectedDraw *subject) {
    const IrProgram *program = program_of(subject);
    uint32_t buffers = 0;
    for (IrValue value = 1; value < program->code.count; value++) {
        const IrInstruction *read = ir_at(program, value);
        if (read->op == IR_UNIFORM || read->op == IR_UNIFORM_AT || read->op == IR_UNIFORM_ROW)
            buffers |= 1u << read->imm.uniform.buffer;
    }
    return buffers &
           (subject->inspector->front_end.api == INSPECT_D3D9 ? 1u << SM1_FLOAT_BUFFER : low_bits(DXBC_MAX_BUFFERS));
}

void check_matrices(const InspectedDraw *subject) {
    if (inspect_is_fixed_function(subject->state->pipeline.shaders[IR_VERTEX]) ||
        findings_have(subject->inspector, MISTAKE_TRANSPOSED_MATRIX))
        return;

    /* A vertex at its model's origin is not affected by most of a world matrix, so two vertices are tried. */
    uint32_t indices[3], buffers = find_read_buffers(subject);
    Text seen = {0};
    subject_primitive_indices(subject, subject->primitive_count / 2, indices);
    for (uint32_t i = 0; i < MIN(subject->vertices_per_primitive, 2) && !seen.length; i++) {
        Experiment experiment = {.subject = subject, .vertex = indices[i]};
        subject_shade_position(subject, 0, indices[i], experiment.position);
        FOR_EACH_BIT (buffer, buffers) check_buffer(&experiment, buffer, &seen);
    }

    if (seen.length) inspect_found(subject->inspector, MISTAKE_TRANSPOSED_MATRIX, "%s", text_string(&seen));
    text_free(&seen);
}
