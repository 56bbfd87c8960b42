/* Selects the texture instructions. Before ps_1_4 each is tied to a stage, whose number is that of its coordinates, its
 * sampler and its result, and only a few fixed patterns can compute an address. ps_1_4 can compute any address, in its
 * first phase, and a load's destination has the number of its sampler. */
#include "bytecode/codegen/sm1/ps_1_x/generator.h"

static const char bad_address[] = "it cannot compute these texture coordinates";

/* The number of the texture coordinate of which a value is the given component, or -1. */
static int coordinate_of(const PsGenerator *generator, IrValue value, uint32_t component) {
    const IrInstruction *input = ps_at(generator, value);
    if (input->op != IR_INPUT || input->imm.io.component != component) return -1;
    const Sm1IoRegister *io = &generator->target->inputs[input->imm.io.slot];
    return io->type == D3DSPR_TEXTURE ? (int)io->index : -1;
}

/* The number of the texture coordinate that the values are the first components of, or -1. */
static int whole_coordinate(const PsGenerator *generator, const IrValue *values, uint32_t count) {
    int number = coordinate_of(generator, values[0], 0);
    for (uint32_t i = 1; i < count; i++)
        if (coordinate_of(generator, values[i], i) != number) return -1;
    return number;
}

static uint32_t count_coordinates(const IrInstruction *sample) {
    return sample->imm.sample.dimension == IR_TEXTURE_1D ? 1 : sample->imm.sample.dimension == IR_TEXTURE_2D ? 2 : 3;
}

static uint8_t add_fixed(PsGenerator *generator, uint8_t type, int index, uint32_t origin, uint8_t mask) {
    return ps_add_register(generator,
                           (PsRegister){.type = type, .index = (int8_t)index, .origin = origin, .contents.mask = mask});
}

static void add_texture(PsGenerator *generator, uint16_t opcode, uint8_t reg, uint8_t mask, const PsSource *source) {
    PsInstruction instruction = {
        .opcode = opcode, .reg = reg, .mask = mask, .is_texture = true, .source_count = source != NULL};
    if (source) instruction.sources[SM1_TEX_COORDINATES] = *source;
    ps_add(generator, instruction);
}

static void use_stage(PsGenerator *generator, IrValue culprit, uint16_t opcode, int stage, uint32_t origin,
                      const PsSource *source) {
    if (stage >= 4) ps_give_up(generator, culprit, "it has only four texture stages");
    if (generator->attempt.busy_stages >> stage & 1)
        ps_give_up(generator, culprit, "each texture coordinate can be used in only one way");
    generator->attempt.busy_stages |= 1u << stage;
    add_texture(generator, opcode,
                add_fixed(generator, D3DSPR_TEXTURE, stage, origin, opcode == D3DSIO_TEXCOORD ? PS_RGB : PS_RGBA),
                PS_RGBA, source);
}

/* Returns the source for a texel whose `components` the lanes are, perhaps with _bx2. */
static PsSource earlier_texel(PsGenerator *generator, IrValue sample, const PsLane *lanes, const uint8_t *components,
                              uint32_t count) {
    PsVector texel = {0};
    for (uint32_t i = 0; i < count; i++) {
        IrValue value = lanes[i].value;
        if (ps_at(generator, value)->op != IR_EXTRACT || ps_component(generator, value) != components[i] ||
            ps_origin(generator, value) != ps_origin(generator, lanes[0].value))
            ps_give_up(generator, sample, bad_address);
        texel.lanes[components[i]] = lanes[i];
        texel.mask |= 1u << components[i];
    }

    if (ps_find_modifier(generator, &texel, PS_NO_MODIFIER | 1u << SM1_SIGN) < 0)
        ps_give_up(generator, sample, bad_address);
    return ps_source(generator, texel, PS_ANY_MODIFIER);
}

static const uint8_t in_order[] = {0, 1, 2};

/* Selects an address whose components are dot products of texture coordinates with a texel. Returns the last stage. */
static int load_by_matrix(PsGenerator *generator, IrValue value, uint32_t origin) {
    static const uint16_t opcodes[3][3] = {{D3DSIO_TEXDP3TEX},
                                           {D3DSIO_TEXM3x2PAD, D3DSIO_TEXM3x2TEX},
                                           {D3DSIO_TEXM3x3PAD, D3DSIO_TEXM3x3PAD, D3DSIO_TEXM3x3TEX}};
    const IrInstruction *sample = ps_at(generator, value);
    uint32_t count = count_coordinates(sample);
    int stage = -1;
    for (uint32_t row = 0; row < count; row++) {
        const IrInstruction *dot = ps_at(generator, sample->arguments[IR_SAMPLE_COORDINATE + row]);
        if (dot->op != IR_DOT3) ps_give_up(generator, value, bad_address);
        IrValue coordinates[3];
        PsLane texel[3];
        for (uint32_t i = 0; i < 3; i++) {
            uint32_t side = coordinate_of(generator, dot->arguments[2 * i], i) < 0;
            coordinates[i] = dot->arguments[2 * i + side];
            texel[i] = generator->lanes[dot->arguments[2 * i + !side]];
        }

        PsSource source = earlier_texel(generator, value, texel, in_order, 3);
        stage = whole_coordinate(generator, coordinates, 3);
        if (stage < 0) ps_give_up(generator, value, bad_address);
        use_stage(generator, value, opcodes[count - 1][row], stage, row + 1 == count ? origin : 0, &source);
    }
    return stage;
}

/* Selects an address that is some components of a texel. Returns the stage, which is the sampler's register if it names
 * one, and otherwise the first that is free. */
static int load_by_texel(PsGenerator *generator, IrValue value, uint32_t origin) {
    const IrInstruction *sample = ps_at(generator, value);
    uint32_t count = count_coordinates(sample);
    PsLane lanes[3];
    for (uint32_t i = 0; i < count; i++) lanes[i] = generator->lanes[sample->arguments[IR_SAMPLE_COORDINATE + i]];

    uint32_t first = ps_component(generator, lanes[0].value);
    uint16_t opcode = count == 3 || !first ? D3DSIO_TEXREG2RGB : first == PS_W ? D3DSIO_TEXREG2AR : D3DSIO_TEXREG2GB;
    const uint8_t *components = opcode == D3DSIO_TEXREG2RGB ? in_order
                                : first == PS_W             ? (const uint8_t[]){3, 0}
                                                            : (const uint8_t[]){1, 2};
    PsSource source = earlier_texel(generator, value, lanes, components, count);

    const ShaderResource *sampler = codegen_resource(generator->target->codegen, sample->imm.sample.sampler);
    int stage = generator->attempt.registers[source.reg].index + 1;
    while ((generator->coordinate_stages | generator->attempt.busy_stages) >> stage & 1) stage++;
    if (sampler->slot.given) stage = (int)sm1_sampler_slot(generator->target, sample->imm.sample.sampler);
    use_stage(generator, value, opcode, stage, origin, &source);
    return stage;
}

static void load_at_stage(PsGenerator *generator, IrValue value, uint32_t origin) {
    const IrInstruction *sample = ps_at(generator, value);
    const IrValue *coordinates = &sample->arguments[IR_SAMPLE_COORDINATE];
    int stage = whole_coordinate(generator, coordinates, count_coordinates(sample));
    if (stage >= 0)
        use_stage(generator, value, D3DSIO_TEX, stage, origin, NULL);
    else
        stage = (ps_at(generator, coordinates[0])->op == IR_DOT3 ? load_by_matrix : load_by_texel)(generator, value,
                                                                                                   origin);

    uint32_t id = sample->imm.sample.sampler;
    const ShaderResource *sampler = codegen_resource(generator->target->codegen, id);
    bool is_fixed = sampler->slot.given || sampler->count > 1;
    for (uint32_t other = 0; other < PS_STAGES; other++)
        if (generator->attempt.stage_samplers[other] == id + 1)
            ps_give_up(generator, value, "a sampler can be read only once");
    if (is_fixed && sm1_sampler_slot(generator->target, id) != (uint32_t)stage)
        ps_give_up(generator, value, "a sampler's register must have the number of its texture coordinate");
    generator->attempt.stage_samplers[stage] = id + 1;
}

/* If both coordinates of a sample are divided by one value, gives that value and their dividends. */
static bool find_projection(const PsGenerator *generator, const IrInstruction *sample, IrValue parts[3]) {
    for (uint32_t i = 0; i < 2; i++) {
        const IrInstruction *product = ps_at(generator, sample->arguments[IR_SAMPLE_COORDINATE + i]);
        if (count_coordinates(sample) != 2 || product->op != IR_MUL) return false;
        uint32_t side = ps_at(generator, ir_right(product))->op == IR_RCP;
        const IrInstruction *reciprocal = ps_at(generator, product->arguments[side]);
        if (reciprocal->op != IR_RCP || (i && parts[2] != ir_operand(reciprocal))) return false;
        parts[i] = product->arguments[!side];
        parts[2] = ir_operand(reciprocal);
    }
    return true;
}

static PsSource coordinate_source(PsGenerator *generator, int number) {
    return (PsSource){add_fixed(generator, D3DSPR_TEXTURE, number, 0, 0), SM1_NO_SWIZZLE, SM1_PLAIN};
}

/* Finds the source for a load of ps_1_4 that reads a t register. Returns false if the load is a dependent one. */
static bool find_direct_source(PsGenerator *generator, const IrInstruction *sample, PsSource *source) {
    IrValue parts[3];
    bool projects = find_projection(generator, sample, parts);
    int number = projects
                     ? whole_coordinate(generator, parts, 2)
                     : whole_coordinate(generator, &sample->arguments[IR_SAMPLE_COORDINATE], count_coordinates(sample));
    if (number < 0 || (projects && coordinate_of(generator, parts[2], PS_W) != number)) return false;

    *source = coordinate_source(generator, number);
    if (projects) *source = (PsSource){source->reg, SM1_SWIZZLE(0, 1, 3, 3), SM1_DIVIDE_BY_W};
    return true;
}

static void load_by_sampler(PsGenerator *generator, IrValue value, uint32_t origin) {
    const PsAttempt *attempt = &generator->attempt;
    PsSource source;
    bool is_ready = find_direct_source(generator, ps_at(generator, value), &source);
    for (uint32_t i = 0; i < attempt->dependent_count && attempt->in_second_phase; i++) {
        if (attempt->dependent[i].sample != value) continue;
        source = attempt->dependent[i].coordinates;
        is_ready = true;
    }

    if (!is_ready) ps_give_up(generator, value, "the result of a dependent read cannot be an address in turn");
    int slot = (int)sm1_sampler_slot(generator->target, ps_at(generator, value)->imm.sample.sampler);
    add_texture(generator, D3DSIO_TEX, add_fixed(generator, D3DSPR_TEMP, slot, origin, PS_RGBA), PS_RGBA, &source);
}

void ps_load(PsGenerator *generator, IrValue value) {
    const IrInstruction *leaf = ps_at(generator, value);
    uint32_t origin = ps_origin(generator, value);
    if (leaf->op == IR_UNIFORM) {
        MirOperand operand =
            sm1_uniform_operand(generator->target, leaf->imm.uniform.buffer, leaf->imm.uniform.word, CONSTANT_FLOATS);
        add_fixed(generator, D3DSPR_CONST,
                  (int)(generator->target->uniforms[operand.index].first[CONSTANT_FLOATS] + operand.offset), origin,
                  PS_RGBA);
        return;
    }

    if (leaf->op == IR_EXTRACT) {
        const IrInstruction *sample = ps_at(generator, ir_tuple(leaf));
        if (sample->op != IR_SAMPLE || sample->imm.sample.mode != IR_SAMPLE_AUTO ||
            sample->imm.sample.dimension > IR_TEXTURE_1D)
            ps_give_up(generator, value, "it has no such way of sampling");
        (generator->is_1_4 ? load_by_sampler : load_at_stage)(generator, ir_tuple(leaf), origin);
        return;
    }

    const Sm1IoRegister *io = &generator->target->inputs[leaf->imm.io.slot];
    if (io->type == D3DSPR_INPUT) {
        add_fixed(generator, D3DSPR_INPUT, (int)io->index, origin, PS_RGBA);
    } else if (generator->is_1_4) {
        PsSource source = coordinate_source(generator, (int)io->index);
        add_texture(generator, D3DSIO_TEXCOORD, add_fixed(generator, D3DSPR_TEMP, -1, origin, PS_RGB), PS_RGB, &source);
    } else {
        use_stage(generator, value, D3DSIO_TEXCOORD, (int)io->index, origin, NULL);
    }
}

static PsSource first_phase_source(PsGenerator *generator, const IrValue *values, uint32_t count, PsLane padding) {
    PsVector vector = {{padding, padding, padding}, PS_RGB};
    for (uint32_t i = 0; i < count; i++) vector.lanes[i] = generator->lanes[values[i]];
    return ps_temporary_source(generator, vector);
}

static void compute_addresses(PsGenerator *generator) {
    PsAttempt *attempt = &generator->attempt;
    for (IrValue value = 1; value < generator->program->code.count; value++) {
        const IrInstruction *sample = ps_at(generator, value);
        PsSource source;
        if (sample->op != IR_SAMPLE || find_direct_source(generator, sample, &source)) continue;
        if (attempt->dependent_count == PS_STAGES) ps_give_up(generator, value, "it has only six texture stages");

        IrValue parts[3];
        bool projects = find_projection(generator, sample, parts);
        source = first_phase_source(generator, projects ? parts : &sample->arguments[IR_SAMPLE_COORDINATE],
                                    projects ? 3 : count_coordinates(sample), (PsLane){.is_free = true});
        source.modifier = projects ? SM1_DIVIDE_BY_Z : SM1_PLAIN;
        attempt->dependent[attempt->dependent_count].sample = value;
        attempt->dependent[attempt->dependent_count++].coordinates = source;
    }
}

/* Alpha is lost between the phases. An attempt may also forget a texel, and so load it again instead of keeping it. */
static void begin_second_phase(PsGenerator *generator) {
    PsAttempt *attempt = &generator->attempt;
    attempt->in_second_phase = true;
    for (PsRegister *reg = attempt->registers; reg < attempt->registers + attempt->register_count; reg++)
        if (reg->type == D3DSPR_TEMP) reg->contents.mask &= reg->origin && !ps_choose(generator, 2) ? 0 : PS_RGB;
}

void ps_begin_textures(PsGenerator *generator) {
    enum { MOST_SIGNS = 3 * PS_STAGES };
    IrValue signs[MOST_SIGNS];
    uint32_t count = 0, kills = 0;
    for (IrValue value = 1; value < generator->program->code.count; value++) {
        if (ps_at(generator, value)->op != IR_DISCARD) continue;
        const IrInstruction *test = ps_at(generator, ir_condition(ps_at(generator, value)));
        if (test->op != IR_LT || count == MOST_SIGNS) ps_give_up(generator, value, "it cannot discard in this way");
        signs[count++] = ir_left(test);
    }

    /* texkill tests three components at once. */
    uint8_t tested[PS_STAGES];
    bool needs_second_phase = false;
    for (uint32_t i = 0; i < count; i += 3) {
        int number = count - i >= 3 ? whole_coordinate(generator, &signs[i], 3) : -1;
        needs_second_phase |= number < 0;
        if (generator->is_1_4)
            tested[kills++] = number >= 0
                                  ? coordinate_source(generator, number).reg
                                  : first_phase_source(generator, &signs[i], MIN(count - i, 3u), (PsLane){0}).reg;
        else if (number >= 0)
            use_stage(generator, signs[i], D3DSIO_TEXKILL, number, 0, NULL);
        else
            ps_give_up(generator, signs[i], "clip can only test x, y and z of a texture coordinate");
    }

    if (generator->is_1_4) compute_addresses(generator);
    if (needs_second_phase || generator->attempt.dependent_count) begin_second_phase(generator);
    for (uint32_t i = 0; i < kills; i++) add_texture(generator, D3DSIO_TEXKILL, tested[i], PS_RGBA, NULL);
}
