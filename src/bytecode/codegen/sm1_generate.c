/* From a Shader to the tokens of shader models 1 to 3: the order of the passes, the encoding of steps, and the limits
 * on the finished code. */
#include "bytecode/codegen/sm1_target.h"

enum { MOST_SAMPLERS = 16 };

typedef struct {
    Sm1Target *target;
    ARRAY_OF(Sm1Instruction) body, counts; /* The second are the `defi`s. */
    uint8_t texture_types[MOST_SAMPLERS];
} Emitter;

static Sm1Register register_of(Emitter *emitter, const Operand *operand) {
    Sm1Target *target = emitter->target;
    const Machine *machine = &target->machine;
    if (operand->file == FILE_CELLS) {
        const Bundle *bundle = cell_bundle(machine, operand->lanes[0]);
        return (Sm1Register){.type = bundle->file == FILE_CELLS ? D3DSPR_TEMP : bundle->file - FILE_OF_TARGET,
                             .index = (uint16_t)bundle->index};
    }
    Sm1Register reg = {
        .type = operand->file - FILE_OF_TARGET, .index = (uint16_t)operand->index, .relative = operand->relative};
    ConstantSet set = reg.type == D3DSPR_CONST      ? CONSTANT_FLOATS
                      : reg.type == D3DSPR_CONSTINT ? CONSTANT_INTS
                                                    : CONSTANT_BOOLS;
    if (set != CONSTANT_BOOLS || reg.type == D3DSPR_CONSTBOOL)
        reg.index = (uint16_t)(target->uniforms[operand->index].first[set] + operand->offset);
    if (!reg.relative) return reg;
    reg.address_type = D3DSPR_ADDR;
    reg.address_swizzle = SM1_REPLICATE(cell_info(machine, operand->relative)->component);
    return reg;
}

static Sm1Instruction definition(uint16_t opcode, uint32_t index, const uint32_t bits[4]) {
    Sm1Register reg = {.type = opcode == D3DSIO_DEF ? D3DSPR_CONST : D3DSPR_CONSTINT, .index = (uint16_t)index};
    return (Sm1Instruction){.opcode = opcode,
                            .destination = {.reg = reg, .mask = SM1_ALL_COMPONENTS},
                            .literal = {bits[0], bits[1], bits[2], bits[3]}};
}

static Sm1Register loop_count(Emitter *emitter, uint32_t count) {
    for (size_t i = 0; i < emitter->counts.count; i++)
        if (emitter->counts.items[i].literal[0] == count) return emitter->counts.items[i].destination.reg;
    Sm1Instruction added =
        definition(D3DSIO_DEFI, sm1_take_constant(emitter->target, CONSTANT_INTS, 1), (const uint32_t[4]){count});
    JOB_PUSH(emitter->target->job, emitter->counts, added);
    return added.destination.reg;
}

/* The `def` that has the fewest values to gain for all the literals of a step, or a new one. */
static Sm1Register find_literals(Sm1Target *target, const Step *step, uint8_t swizzles[STEP_SOURCES]) {
    Literals *best = NULL;
    int least = 5;
    for (size_t i = 0; i < target->literals.count && least; i++) {
        Literals *literals = &target->literals.items[i];
        Literals tried = *literals;
        int added = sm1_fit_literals(target, step, &tried, swizzles)
                        ? __builtin_popcount(tried.filled ^ literals->filled)
                        : least;
        if (added < least) best = literals;
        least = MIN(least, added);
    }
    if (!best) {
        JOB_PUSH(target->job, target->literals, (Literals){.index = sm1_take_constant(target, CONSTANT_FLOATS, 1)});
        best = &target->literals.items[target->literals.count - 1];
    }
    sm1_fit_literals(target, step, best, swizzles);
    return (Sm1Register){.type = D3DSPR_CONST, .index = (uint16_t)best->index};
}

static Sm1Source series_constant(Sm1Target *target, const float values[4]) {
    Literals wanted = {.filled = 0xf};
    memcpy(wanted.bits, values, sizeof wanted.bits);
    size_t i = 0;
    while (i < target->literals.count && memcmp(target->literals.items[i].bits, wanted.bits, sizeof wanted.bits) != 0)
        i++;
    if (i == target->literals.count) {
        wanted.index = sm1_take_constant(target, CONSTANT_FLOATS, 1);
        JOB_PUSH(target->job, target->literals, wanted);
    }
    return (Sm1Source){.reg = {.type = D3DSPR_CONST, .index = (uint16_t)target->literals.items[i].index},
                       .swizzle = SM1_NO_SWIZZLE};
}

static Sm1Source sampler_of(Emitter *emitter, const Step *step) {
    uint32_t slot = sm1_sampler_slot(emitter->target, step->imm[SM1_IMM_SAMPLER]);
    uint8_t *type = &emitter->texture_types[slot];
    if (*type && *type != step->imm[SM1_IMM_TEXTURE_TYPE])
        job_fail(emitter->target->job, step->location, ERROR_NOT_IN_PROFILE,
                 "sampler s%u is used with textures of two kinds", slot);
    *type = (uint8_t)step->imm[SM1_IMM_TEXTURE_TYPE];
    return (Sm1Source){.reg = {.type = D3DSPR_SAMPLER, .index = (uint16_t)slot}, .swizzle = SM1_NO_SWIZZLE};
}

static void encode_sources(Emitter *emitter, const Step *step, Sm1Source *encoded) {
    static const uint8_t modifiers[] = {SM1_PLAIN, SM1_NEGATE, SM1_ABS, SM1_NEGATE_ABS};
    Sm1Target *target = emitter->target;
    uint8_t swizzles[STEP_SOURCES];
    Sm1Register literals = {0};
    for (uint32_t i = 0; i < step->source_count; i++) {
        const Operand *source = &step->sources[i];
        bool is_whole = sm1_is_file(source, D3DSPR_CONSTINT) || sm1_is_file(source, D3DSPR_CONSTBOOL) ||
                        (sm1_is_file(source, D3DSPR_MISCTYPE) && source->index == D3DSMO_FACE);
        if (source->file == FILE_LITERAL && !literals.type) literals = find_literals(target, step, swizzles);
        if (source->file == FILE_LITERAL)
            *encoded++ = (Sm1Source){literals, swizzles[i], SM1_PLAIN};
        else
            *encoded++ = (Sm1Source){source->index == SM1_LITERAL_COUNT ? loop_count(emitter, source->offset)
                                                                        : register_of(emitter, source),
                                     is_whole ? SM1_NO_SWIZZLE : (uint8_t)sm1_source_swizzle(target, step, source),
                                     modifiers[source->modifiers]};
        if (!i && step->imm[SM1_IMM_TEXTURE_TYPE]) *encoded++ = sampler_of(emitter, step);
    }
    if (step->opcode != D3DSIO_SINCOS || target->profile.version >= SM1_3_0) return;
    encoded[0] = series_constant(target, (const float[]){D3DSINCOSCONST1});
    encoded[1] = series_constant(target, (const float[]){D3DSINCOSCONST2});
}

static bool is_scalar_output(const Sm1Target *target, Sm1Register reg) {
    if (reg.type == D3DSPR_OUTPUT && target->profile.version >= SM1_3_0)
        return target->outputs[reg.index].usage == D3DDECLUSAGE_PSIZE;
    return reg.type == D3DSPR_DEPTHOUT || (reg.type == D3DSPR_RASTOUT && reg.index != D3DSRO_POSITION);
}

static void emit_step(Emitter *emitter, const Step *step) {
    Sm1Target *target = emitter->target;
    Sm1Instruction instruction = {
        .opcode = step->opcode, .control = (uint8_t)step->imm[SM1_IMM_CONTROL], .location = step->location};
    const Operand *result = step->opcode == D3DSIO_TEXKILL ? &step->sources[0] : &step->result;
    if (result->file) {
        Sm1Register reg = register_of(emitter, result);
        uint32_t mask = is_scalar_output(target, reg)
                            ? 0xf
                            : operand_mask(&target->machine, result) & (step->opcode == D3DSIO_SINCOS ? 3 : 0xf);
        instruction.destination =
            (Sm1Destination){.reg = reg, .mask = (uint8_t)mask, .modifiers = step->saturate ? SM1_SATURATE : 0};
    }
    if (step->opcode != D3DSIO_TEXKILL) encode_sources(emitter, step, instruction.sources);
    JOB_PUSH(target->job, emitter->body, instruction);
}

static void check_slots(const Emitter *emitter) {
    enum { PS_2_0_TEXTURE_SLOTS = 32 };
    Job *job = emitter->target->job;
    uint32_t slots[2] = {0}, limit = job->profile->slots;
    for (size_t i = 0; i < emitter->body.count; i++) {
        const Sm1Op *op = sm1_op(emitter->target->profile, emitter->body.items[i].opcode);
        slots[(op->traits & SM1_TEXTURE_OP) != 0] += op->slots;
    }
    bool counts_apart = emitter->target->profile.pixel && emitter->target->profile.version == SM1_2_0;
    for (uint32_t kind = 0; kind <= counts_apart && limit; kind++) {
        uint32_t used = counts_apart ? slots[kind] : slots[0] + slots[1];
        uint32_t allowed = !counts_apart ? limit : kind ? PS_2_0_TEXTURE_SLOTS : limit - PS_2_0_TEXTURE_SLOTS;
        if (used > allowed)
            job_fail(job, 0, ERROR_TOO_MANY_INSTRUCTIONS,
                     "compiled shader code uses too many %sinstruction slots (%u): %s allows %u",
                     !counts_apart ? ""
                     : kind        ? "texture "
                                   : "arithmetic ",
                     used, job->profile->name, allowed);
    }
}

/* Where swizzles are limited, so is the length of a chain of texture reads that each need the one before. */
static void check_dependent_reads(const Sm1Target *target) {
    enum { LONGEST_CHAIN = 4 };
    const Machine *machine = &target->machine;
    uint8_t *chains = JOB_NEW(target->job, uint8_t, machine->cells.count);
    for (size_t i = 0; i < machine->steps.count; i++) {
        const Step *step = machine->steps.items[i];
        Cell reads[STEP_MOST_READS];
        uint32_t chain = 0;
        for (uint32_t j = step_reads(step, reads); j--;) chain = MAX(chain, chains[reads[j]]);
        if ((chain += step->opcode == D3DSIO_TEX) > LONGEST_CHAIN)
            job_fail(target->job, step->location, ERROR_DEPENDENT_READS,
                     "%s allows only %d texture reads that depend on each other in turn", target->job->profile->name,
                     LONGEST_CHAIN);
        for (uint32_t j = step_write_count(step); j--;) chains[step->result.lanes[j]] = (uint8_t)chain;
    }
}

/* Definitions, then declarations, which the shader has by now, then the body. */
static void assemble(Emitter *emitter) {
    Sm1Target *target = emitter->target;
    Job *job = target->job;
    const Uniform *table = &target->uniforms[target->uniform_count - 1];
    Sm1Shader declarations = target->shader;
    target->shader = (Sm1Shader){.profile = target->profile};
    for (uint32_t i = 0; i < table->count[CONSTANT_FLOATS]; i++)
        JOB_PUSH(job, target->shader.code,
                 definition(D3DSIO_DEF, table->first[CONSTANT_FLOATS] + i, &job->shader->table[4 * i]));
    for (size_t i = 0; i < target->literals.count; i++)
        JOB_PUSH(job, target->shader.code,
                 definition(D3DSIO_DEF, target->literals.items[i].index, target->literals.items[i].bits));
    for (size_t i = 0; i < emitter->counts.count; i++) JOB_PUSH(job, target->shader.code, emitter->counts.items[i]);
    for (size_t i = 0; i < declarations.code.count; i++) JOB_PUSH(job, target->shader.code, declarations.code.items[i]);
    for (uint32_t slot = 0; slot < MOST_SAMPLERS; slot++) {
        Sm1Destination sampler = {.reg = {.type = D3DSPR_SAMPLER, .index = (uint16_t)slot}, .mask = SM1_ALL_COMPONENTS};
        if (emitter->texture_types[slot])
            JOB_PUSH(job, target->shader.code,
                     (Sm1Instruction){
                         .opcode = D3DSIO_DCL, .destination = sampler, .texture_type = emitter->texture_types[slot]});
    }
    for (size_t i = 0; i < emitter->body.count; i++) JOB_PUSH(job, target->shader.code, emitter->body.items[i]);
}

static void compile(Job *job, Sm1Target *target) {
    const Profile *profile = job->profile;
    *target = (Sm1Target){.job = job,
                          .profile = {profile->stage == IR_PIXEL, (uint16_t)(profile->major << 8 | profile->minor)}};
    sm1_place_elements(target);
    sm1_list_uniforms(target);
    sm1_prepare(target);
    sm1_select(target);
    if (!sm1_has(target, PROFILE_ANY_SWIZZLE)) check_dependent_reads(target);
    sm1_legalize(target);
    machine_allocate(&target->machine);
    sm1_assign_constants(target);
    sm1_declare_ports(target);

    Emitter emitter = {.target = target};
    for (size_t i = 0; i < target->machine.steps.count; i++) emit_step(&emitter, target->machine.steps.items[i]);
    check_slots(&emitter);
    assemble(&emitter);
}

void generate_bare_sm1(Job *job, Text *bytecode) {
    Sm1Target target;
    compile(job, &target);
    sm1_write(&target.shader, NULL, 0, bytecode);
}

void generate_sm1(Job *job, Text *bytecode) {
    enum { LONGEST_COMMENT = 4 * 0x7fff };
    Sm1Target target;
    compile(job, &target);
    ConstantTable table;
    Text comment = {0};
    sm1_describe_constants(&target, &table);
    constant_table_write(&table, &comment);
    size_t size = comment.length;
    bytecode->failed |= comment.failed;
    if (!comment.failed && size <= LONGEST_COMMENT) sm1_write(&target.shader, comment.characters, size, bytecode);
    text_free(&comment);
    if (size > LONGEST_COMMENT)
        job_fail(job, 0, ERROR_TOO_MANY_CONSTANTS, "the constant table is larger than a comment can hold");
}
