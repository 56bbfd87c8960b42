/* Lowers the reads and writes of registers in shader models 1 to 3, and finds the semantics of the inputs and
 * outputs. */
#include "bytecode/sm1/lowering.h"

enum { TEMPORARIES = 32, TEXTURE_REGISTERS = 4 };
/* All output registers share one row of numbers. Before vs_3_0, oPos, oFog and oPts come first, then oD0 and oD1, and
 * then the oT registers. A pixel shader's oDepth follows its four oC registers. */
enum { FIRST_COLOR = 3, FIRST_COORDINATE = 5, DEPTH_OUTPUT = 4 };

static bool has_usage(uint32_t semantic, uint32_t usage) { return semantic >> 8 == IR_FIRST_USAGE + usage; }

/* Returns the IrSlot for an input with this semantic. Its `fallback` is what the input reads if nothing feeds it.
 * Colours are always interpolated at the centroid. */
static IrSlot describe_input(IrStage stage, uint32_t semantic) {
    if (stage == IR_PIXEL && semantic == SM1_SEMANTIC(D3DDECLUSAGE_COLOR, 0))
        return (IrSlot){.semantic = semantic, .centroid = true, .fallback = {1, 1, 1, 1}};
    if (stage == IR_PIXEL && has_usage(semantic, D3DDECLUSAGE_COLOR))
        return (IrSlot){.semantic = semantic, .centroid = true};
    return (IrSlot){.semantic = semantic, .fallback = {0, 0, 0, 1}};
}

static IrValue read_input(IrBuilder *builder, uint32_t semantic, uint32_t component, bool centroid) {
    for (uint32_t slot = 0; slot < IR_MAX_SLOTS; slot++) {
        IrSlot *input = &builder->program.inputs[slot];
        if (!input->semantic) *input = describe_input(builder->program.stage, semantic);
        if (input->semantic != semantic) continue;
        input->centroid |= centroid;
        return ir_input(builder, slot, component);
    }
    return ir_fail(builder, "the shader has too many inputs");
}

IrValue sm1_input(IrBuilder *builder, uint32_t semantic, uint32_t component) {
    return read_input(builder, semantic, component, false);
}

IrValue *sm1_output(Sm1Outputs *outputs, uint32_t semantic) {
    for (uint32_t i = 0; i < outputs->count; i++)
        if (outputs->items[i].semantic == semantic) return outputs->items[i].value;
    Sm1Output *added = &outputs->items[outputs->count];
    if (outputs->count < IR_MAX_SLOTS) outputs->count++;
    *added = (Sm1Output){.semantic = semantic};
    return added->value;
}

void sm1_emit_outputs(IrBuilder *builder, const Sm1Outputs *outputs) {
    for (uint32_t slot = 0; slot < outputs->count; slot++) {
        const Sm1Output *output = &outputs->items[slot];
        for (uint32_t component = 0; component < 4; component++) {
            if (!output->value[component]) continue;
            builder->program.outputs[slot].semantic = output->semantic;
            ir_output(builder, slot, component, output->value[component]);
        }
    }
}

uint32_t sm1_definition_index(Sm1Register reg) {
    enum { REGISTERS = 2048 };
    switch (reg.type) {
    case D3DSPR_CONSTINT: return reg.index;
    case D3DSPR_CONSTBOOL: return REGISTERS + reg.index;
    case D3DSPR_LABEL: return 2 * REGISTERS + reg.index;
    default: return 3 * REGISTERS + reg.index;
    }
}

void sm1_apply_definitions(const Sm1Shader *shader, float (*floats)[4], uint32_t count) {
    for (size_t i = 0; i < shader->code.count; i++) {
        const Sm1Instruction *instruction = &shader->code.items[i];
        if (instruction->opcode == D3DSIO_DEF && instruction->destination.reg.index < count)
            memcpy(floats[instruction->destination.reg.index], instruction->literal, sizeof *floats);
    }
}

static void name_components(uint32_t semantics[4], uint32_t mask, uint32_t semantic) {
    FOR_EACH_BIT (component, mask) semantics[component] = semantic;
}

/* Sets the semantics of the output registers that have fixed ones: a pixel shader's, and a vertex shader's before
 * model 3. */
static void name_outputs(Sm1Lowering *lowering) {
    uint32_t(*names)[4] = lowering->output_semantics;
    if (lowering->profile.pixel) {
        for (uint32_t i = 0; i < DEPTH_OUTPUT; i++)
            name_components(names[i], SM1_ALL_COMPONENTS, IR_SEMANTIC(IR_TARGET, i));
        names[DEPTH_OUTPUT][0] = IR_SEMANTIC(IR_DEPTH, 0);
    } else if (lowering->profile.version < SM1_3_0) {
        name_components(names[D3DSRO_POSITION], SM1_ALL_COMPONENTS, SM1_SEMANTIC(D3DDECLUSAGE_POSITION, 0));
        names[D3DSRO_FOG][0] = SM1_SEMANTIC(D3DDECLUSAGE_FOG, 0);
        names[D3DSRO_POINT_SIZE][0] = SM1_SEMANTIC(D3DDECLUSAGE_PSIZE, 0);
        for (uint32_t i = 0; i < 2; i++)
            name_components(names[FIRST_COLOR + i], SM1_ALL_COMPONENTS, SM1_SEMANTIC(D3DDECLUSAGE_COLOR, i));
        for (uint32_t i = 0; i < SM1_STAGES; i++)
            name_components(names[FIRST_COORDINATE + i], SM1_ALL_COMPONENTS, SM1_SEMANTIC(D3DDECLUSAGE_TEXCOORD, i));
    }
}

static IrDimension dimension_of(uint32_t texture_type) {
    if (texture_type == SM1_TEXTURE_CUBE) return IR_TEXTURE_CUBE;
    return texture_type == SM1_TEXTURE_VOLUME ? IR_TEXTURE_3D : IR_TEXTURE_2D;
}

static void declare(Sm1Lowering *lowering, const Sm1Instruction *instruction) {
    Sm1Destination to = instruction->destination;
    uint32_t semantic = SM1_SEMANTIC(instruction->usage, instruction->usage_index), index = to.reg.index;
    if (to.reg.type == D3DSPR_SAMPLER) {
        lowering->dimensions[index] = dimension_of(instruction->texture_type);
    } else if (to.reg.type == D3DSPR_OUTPUT) {
        name_components(lowering->output_semantics[index], to.mask, semantic);
    } else if (to.reg.type == D3DSPR_INPUT && sm1_declares_usage(lowering->profile, instruction)) {
        /* Components outside the mask belong to the first declaration, unless a later one claims them. */
        bool is_first = !lowering->input_semantics[index][0];
        name_components(lowering->input_semantics[index], is_first ? SM1_ALL_COMPONENTS : to.mask, semantic);
    }

    if (to.modifiers & SM1_CENTROID &&
        to.reg.type == (lowering->profile.version < SM1_3_0 ? D3DSPR_TEXTURE : D3DSPR_INPUT))
        lowering->centroid_inputs |= 1u << index;
}

void sm1_begin_registers(Sm1Lowering *lowering) {
    IrBuilder *builder = lowering->builder;
    lowering->temporaries = ir_variables(builder, 4 * TEMPORARIES);
    lowering->textures = ir_variables(builder, 4 * TEXTURE_REGISTERS);
    lowering->address = ir_variables(builder, 4);
    lowering->predicate = ir_variables(builder, 4);
    lowering->outputs = ir_variables(builder, 4 * LOWERED_OUTPUTS);
    lowering->loop_index = ir_bits(builder, 0);
    name_outputs(lowering);
    for (size_t i = 0; i < lowering->shader->code.count; i++)
        if (lowering->shader->code.items[i].opcode == D3DSIO_DCL) declare(lowering, &lowering->shader->code.items[i]);
}

void sm1_collect_outputs(Sm1Lowering *lowering, Sm1Outputs *outputs) {
    IrBuilder *builder = lowering->builder;
    Sm1Profile profile = lowering->profile;
    outputs->count = 0;

    /* ps_1_x leaves its colour in r0. */
    if (profile.pixel && profile.version < SM1_2_0) {
        IrValue *color = sm1_output(outputs, IR_SEMANTIC(IR_TARGET, 0));
        for (uint32_t component = 0; component < 4; component++)
            color[component] = IR(builder, SAT, ir_load(builder, lowering->temporaries + component));
        if (lowering->depth) *sm1_output(outputs, IR_SEMANTIC(IR_DEPTH, 0)) = lowering->depth;
    }

    for (uint32_t index = 0; index < LOWERED_OUTPUTS; index++) {
        FOR_EACH_BIT (component, lowering->written[index]) {
            uint32_t semantic = lowering->output_semantics[index][component];
            if (!semantic) continue;
            IrValue value = ir_load(builder, lowering->outputs + 4 * index + component);
            bool saturates = profile.version < SM1_3_0 &&
                             (has_usage(semantic, D3DDECLUSAGE_COLOR) || has_usage(semantic, D3DDECLUSAGE_FOG));
            sm1_output(outputs, semantic)[component] = saturates ? IR(builder, SAT, value) : value;
        }
    }
}

static IrValue observe_read(Sm1Lowering *lowering, Sm1Register reg, uint32_t component, uint32_t lane, IrValue value) {
    IR_OBSERVE(lowering->builder, access,
               (IrAccess){.operand = &reg, .component = component, .lane = lane, .value = value});
    return value;
}

static IrValue read_offset(Sm1Lowering *lowering, Sm1Register reg) {
    bool is_loop = reg.address_type == D3DSPR_LOOP;
    uint32_t component = is_loop ? 0 : reg.address_swizzle & 3;
    return observe_read(lowering, (Sm1Register){.type = is_loop ? D3DSPR_LOOP : D3DSPR_ADDR}, component, 0,
                        is_loop ? lowering->loop_index : ir_load(lowering->builder, lowering->address + component));
}

/* Whether a relatively addressed register is the one at `index`. */
static IrValue is_addressed(Sm1Lowering *lowering, Sm1Register reg, uint32_t index) {
    return IR(lowering->builder, IEQ, read_offset(lowering, reg), ir_bits(lowering->builder, index - reg.index));
}

/* The words of the def, defi or defb for a register, or null if the shader has none. */
static const uint32_t *find_literal(const Sm1Lowering *lowering, Sm1Register reg) {
    uint32_t position = lowering->definitions[sm1_definition_index(reg)];
    return position == NO_INSTRUCTION ? NULL : lowering->shader->code.items[position].literal;
}

static IrValue read_float_constant(Sm1Lowering *lowering, Sm1Register reg, uint32_t component) {
    IrBuilder *builder = lowering->builder;
    if (reg.relative) {
        IrValue offset = read_offset(lowering, reg);
        uint32_t known;
        if (!ir_is_constant(&builder->program, offset, &known))
            return ir_uniform_at(builder, SM1_FLOAT_BUFFER, 4 * reg.index + component, offset);
        if (known + reg.index >= sm1_register_file(lowering->profile, D3DSPR_CONST, 0)->accepted)
            return ir_bits(builder, 0);
        reg.index += known;
    }

    const uint32_t *literal = find_literal(lowering, reg);
    IrValue value = literal ? ir_bits(builder, literal[component])
                            : ir_uniform(builder, SM1_FLOAT_BUFFER, 4 * reg.index + component);
    if (!lowering->profile.pixel || lowering->profile.version >= SM1_2_0) return value;

    /* ps_1_x clamps its constants to [-1, 1]. */
    value = IR(builder, MIN, IR(builder, MAX, value, ir_float(builder, -1)), ir_float(builder, 1));
    ir_assume(builder, value, IR_FINITE);
    return value;
}

/* Reads an i or a b register. */
static IrValue read_flow_constant(Sm1Lowering *lowering, Sm1Register reg, uint32_t component) {
    IrBuilder *builder = lowering->builder;
    const Sm1Environment *environment = lowering->environment;
    const uint32_t *literal = find_literal(lowering, reg);
    bool is_fixed = reg.index < SM1_FIXED_REGISTERS;

    if (reg.type == D3DSPR_CONSTINT) {
        if (literal) return ir_bits(builder, literal[component]);
        if (is_fixed && environment->integers)
            return ir_bits(builder, (uint32_t)environment->integers[reg.index][component]);
        return ir_uniform(builder, SM1_INTEGER_BUFFER, 4 * reg.index + component);
    }

    IrValue word;
    if (literal)
        word = ir_bits(builder, *literal);
    else if (is_fixed && environment->booleans)
        word = ir_bits(builder, *environment->booleans >> reg.index & 1);
    else
        word = ir_uniform(builder, SM1_BOOLEAN_BUFFER, reg.index);
    return IR(builder, INE, word, ir_bits(builder, 0));
}

static IrValue read_declared_input(Sm1Lowering *lowering, uint32_t index, uint32_t component) {
    return read_input(lowering->builder, lowering->input_semantics[index][component], component,
                      lowering->centroid_inputs >> index & 1);
}

static IrValue read_input_register(Sm1Lowering *lowering, Sm1Register reg, uint32_t component) {
    IrBuilder *builder = lowering->builder;
    if (lowering->profile.pixel && lowering->profile.version < SM1_3_0) {
        IrValue color = sm1_input(builder, SM1_SEMANTIC(D3DDECLUSAGE_COLOR, reg.index), component);
        ir_assume(builder, color, IR_UNIT);
        return color;
    }
    if (!reg.relative) return read_declared_input(lowering, reg.index, component);

    /* The IR cannot index inputs, so a relative index becomes a series of selects among the declared registers. */
    IrValue value = ir_bits(builder, 0);
    for (uint32_t index = 0; index < LOWERED_INPUTS; index++)
        if (lowering->input_semantics[index][component])
            value = IR(builder, SELECT, is_addressed(lowering, reg, index),
                       read_declared_input(lowering, index, component), value);
    return value;
}

static IrValue read_coordinate(Sm1Lowering *lowering, uint32_t stage, uint32_t component) {
    return read_input(lowering->builder, SM1_SEMANTIC(D3DDECLUSAGE_TEXCOORD, stage), component,
                      lowering->centroid_inputs >> stage & 1);
}

Sm1Vector sm1_read_coordinates(Sm1Lowering *lowering, uint32_t stage) {
    Sm1Vector coordinates;
    for (uint32_t component = 0; component < 4; component++)
        coordinates.value[component] =
            observe_read(lowering, (Sm1Register){.type = SM1_STAGE_COORDINATES, .index = (uint16_t)stage}, component,
                         component, read_coordinate(lowering, stage, component));
    return coordinates;
}

static IrValue read_register(Sm1Lowering *lowering, Sm1Register reg, uint32_t component) {
    IrBuilder *builder = lowering->builder;
    switch (reg.type) {
    case D3DSPR_TEMP: return ir_load(builder, lowering->temporaries + 4 * reg.index + component);
    case D3DSPR_CONST: return read_float_constant(lowering, reg, component);
    case D3DSPR_INPUT: return read_input_register(lowering, reg, component);
    case D3DSPR_PREDICATE: return ir_load(builder, lowering->predicate + component);
    case D3DSPR_TEXTURE:
        if (lowering->profile.version >= SM1_1_4) return read_coordinate(lowering, reg.index, component);
        return ir_load(builder, lowering->textures + 4 * reg.index + component);
    case D3DSPR_MISCTYPE:
        if (reg.index == D3DSMO_POSITION)
            return component < 2 ? ir_system(builder, IR_PIXEL_POSITION, component) : ir_bits(builder, 0);
        return IR(builder, SELECT, ir_system(builder, IR_FRONT_FACING, 0), ir_float(builder, 1), ir_float(builder, -1));
    default: return read_flow_constant(lowering, reg, component);
    }
}

/* Reads the component that a source's swizzle has at `position`, for a lane of the instruction. */
static IrValue read_swizzled(Sm1Lowering *lowering, const Sm1Source *source, uint32_t position, uint32_t lane) {
    uint32_t component = source->swizzle >> 2 * position & 3;
    return observe_read(lowering, source->reg, component, lane, read_register(lowering, source->reg, component));
}

IrValue sm1_read_source(Sm1Lowering *lowering, const Sm1Source *source, uint32_t component) {
    IrBuilder *builder = lowering->builder;
    IrValue value = read_swizzled(lowering, source, component, component);
    switch (source->modifier) {
    case SM1_NEGATE: return IR(builder, NEG, value);
    case SM1_BIAS: return IR(builder, SUB, value, ir_float(builder, 0.5f));
    case SM1_NEGATE_BIAS: return IR(builder, SUB, ir_float(builder, 0.5f), value);
    case SM1_SIGN: return IR(builder, MAD, value, ir_float(builder, 2), ir_float(builder, -1));
    case SM1_NEGATE_SIGN: return IR(builder, MAD, value, ir_float(builder, -2), ir_float(builder, 1));
    case SM1_COMPLEMENT: return IR(builder, SUB, ir_float(builder, 1), value);
    case SM1_TWICE: return IR(builder, MUL, value, ir_float(builder, 2));
    case SM1_NEGATE_TWICE: return IR(builder, MUL, value, ir_float(builder, -2));
    case SM1_ABS: return IR(builder, ABS, value);
    case SM1_NEGATE_ABS: return IR(builder, NEG, IR(builder, ABS, value));
    case SM1_NOT: return IR(builder, NOT, value);
    case SM1_DIVIDE_BY_Z:
    case SM1_DIVIDE_BY_W: {
        uint32_t divisor = source->modifier == SM1_DIVIDE_BY_Z ? 2 : 3;
        return IR(builder, DIV, value, read_swizzled(lowering, source, divisor, component));
    }
    default: return value;
    }
}

Sm1Vector sm1_read_vector(Sm1Lowering *lowering, const Sm1Source *source, uint32_t count) {
    Sm1Vector vector = {0};
    for (uint32_t component = 0; component < count; component++)
        vector.value[component] = sm1_read_source(lowering, source, component);
    return vector;
}

/* Stores a value where the condition is true, or everywhere if `condition` is 0. */
static void store_if(IrBuilder *builder, IrValue condition, IrVariable variable, IrValue value) {
    ir_store(builder, variable, condition ? IR(builder, SELECT, condition, value, ir_load(builder, variable)) : value);
}

static void write_output(Sm1Lowering *lowering, uint32_t index, uint32_t component, IrValue condition, IrValue value) {
    lowering->written[index] |= 1u << component;
    store_if(lowering->builder, condition, lowering->outputs + 4 * index + component, value);
}

static void write_indexed_output(Sm1Lowering *lowering, Sm1Register reg, uint32_t component, IrValue condition,
                                 IrValue value) {
    for (uint32_t index = 0; index < LOWERED_OUTPUTS; index++) {
        IrValue chosen = is_addressed(lowering, reg, index);
        uint32_t known;
        if (ir_is_constant(&lowering->builder->program, chosen, &known) && !known) continue;
        if (lowering->output_semantics[index][component])
            write_output(lowering, index, component, condition ? IR(lowering->builder, AND, condition, chosen) : chosen,
                         value);
    }
}

static void observe_write(IrBuilder *builder, Sm1Register reg, uint32_t component, IrValue condition, IrValue value) {
    if (LIKELY(!builder->observer)) return;
    if (condition) IR_OBSERVE(builder, flush);
    if (condition) ir_if(builder, condition);
    IR_OBSERVE(builder, access,
               (IrAccess){.operand = &reg, .is_written = true, .component = component, .value = value});
    if (condition) IR_OBSERVE(builder, flush);
    if (condition) ir_end_if(builder);
}

static void write_register(Sm1Lowering *lowering, Sm1Register reg, uint32_t component, IrValue condition,
                           IrValue value) {
    IrBuilder *builder = lowering->builder;
    if (reg.type == D3DSPR_ADDR && !lowering->profile.pixel) value = IR(builder, FTOI, IR(builder, FLOOR, value));
    observe_write(builder, reg, component, condition, value);

    switch (reg.type) {
    case D3DSPR_TEMP: store_if(builder, condition, lowering->temporaries + 4 * reg.index + component, value); break;
    case D3DSPR_PREDICATE: store_if(builder, condition, lowering->predicate + component, value); break;

    /* The t registers of pixel shaders have the same type number as a0. */
    case D3DSPR_ADDR:
        if (lowering->profile.pixel)
            store_if(builder, condition, lowering->textures + 4 * reg.index + component, value);
        else
            store_if(builder, condition, lowering->address + component, value);
        break;
    case D3DSPR_ATTROUT: write_output(lowering, FIRST_COLOR + reg.index, component, condition, value); break;
    case D3DSPR_DEPTHOUT: write_output(lowering, DEPTH_OUTPUT, component, condition, value); break;
    case D3DSPR_OUTPUT:
        if (reg.relative)
            write_indexed_output(lowering, reg, component, condition, value);
        else
            write_output(lowering, reg.index + (lowering->profile.version < SM1_3_0 ? FIRST_COORDINATE : 0), component,
                         condition, value);
        break;
    default: write_output(lowering, reg.index, component, condition, value);
    }
}

void sm1_write_result(Sm1Lowering *lowering, const Sm1Instruction *instruction, Sm1Vector result) {
    IrBuilder *builder = lowering->builder;
    Sm1Destination to = instruction->destination;
    Sm1Vector conditions = sm1_read_vector(lowering, &instruction->predicate, instruction->predicated ? 4 : 0);

    FOR_EACH_BIT (component, to.mask) {
        IrValue value = result.value[component];
        if (!value) continue;
        if (to.shift)
            value = result.value[component] =
                IR(builder, MUL, value,
                   ir_float(builder, (float)(1 << (to.shift + SM1_MAX_SHIFT)) / (1 << SM1_MAX_SHIFT)));
        if (to.modifiers & SM1_SATURATE && to.reg.type != D3DSPR_PREDICATE) {
            if (!instruction->predicated) ir_observe_unsaturated(builder, result.value, 1u << component);
            value = IR(builder, SAT, value);
        }
        write_register(lowering, to.reg, component, conditions.value[component], value);
    }
}
