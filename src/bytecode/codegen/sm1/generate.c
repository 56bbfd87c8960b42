/* Turns a Shader into the tokens of shader models 1 to 3. This file sets the order of the passes, encodes the MIR
 * operations, and checks the finished code against the profile's limits. */
#include "bytecode/codegen/sm1/generate.h"
#include "bytecode/codegen/sm1/target.h"
#include <d3dcompiler.h>

enum { MOST_SAMPLERS = 16 };

typedef struct {
    Sm1Target *target;
    ARRAY_OF(Sm1Instruction) body, counts; /* `counts` holds the `defi` of each literal loop count. */
    uint8_t texture_types[MOST_SAMPLERS];
} Sm1Emitter;

static Sm1Register register_of(Sm1Emitter *emitter, const MirOperand *operand) {
    Sm1Target *target = emitter->target;
    const MirProgram *mir = &target->mir;
    if (operand->file == FILE_CELLS) {
        const MirBundle *bundle = cell_bundle(mir, operand->lanes[0]);
        return (Sm1Register){.type = bundle->file == FILE_CELLS ? D3DSPR_TEMP : bundle->file - FILE_OF_TARGET,
                             .index = (uint16_t)bundle->index};
    }

    Sm1Register reg = {
        .type = operand->file - FILE_OF_TARGET, .index = (uint16_t)operand->index, .relative = operand->relative};
    ConstantSet set = CONSTANT_SETS;
    if (reg.type == D3DSPR_CONST) set = CONSTANT_FLOATS;
    if (reg.type == D3DSPR_CONSTINT) set = CONSTANT_INTS;
    if (reg.type == D3DSPR_CONSTBOOL) set = CONSTANT_BOOLS;
    if (set != CONSTANT_SETS) reg.index = (uint16_t)(target->uniforms[operand->index].first[set] + operand->offset);
    if (!reg.relative) return reg;

    reg.address_type = D3DSPR_ADDR;
    reg.address_swizzle = SM1_REPLICATE(cell_info(mir, operand->relative)->component);
    return reg;
}

static Sm1Instruction definition(uint16_t opcode, uint32_t index, const uint32_t bits[4]) {
    Sm1Register reg = {.type = opcode == D3DSIO_DEF ? D3DSPR_CONST : D3DSPR_CONSTINT, .index = (uint16_t)index};
    return (Sm1Instruction){.opcode = opcode,
                            .destination = {.reg = reg, .mask = SM1_ALL_COMPONENTS},
                            .literal = {bits[0], bits[1], bits[2], bits[3]}};
}

static Sm1Register loop_count(Sm1Emitter *emitter, uint32_t count) {
    for (size_t i = 0; i < emitter->counts.count; i++)
        if (emitter->counts.items[i].literal[0] == count) return emitter->counts.items[i].destination.reg;
    Sm1Instruction added =
        definition(D3DSIO_DEFI, sm1_take_constant(emitter->target, CONSTANT_INTS, 1), (const uint32_t[4]){count});
    ARENA_PUSH(&emitter->target->codegen->arena, emitter->counts, added);
    return added.destination.reg;
}

/* Finds a constant register for all the literals of an operation: the `def` that needs the fewest new values for
 * them, or else a new one. */
static Sm1Register find_literals(Sm1Target *target, const MirOperation *operation, uint8_t swizzles[MIR_MAX_SOURCES]) {
    Sm1Literals *best = NULL;
    int least = 5;
    for (size_t i = 0; i < target->literals.count && least; i++) {
        Sm1Literals *literals = &target->literals.items[i];
        Sm1Literals tried = *literals;
        int added = sm1_fit_literals(target, operation, &tried, swizzles)
                        ? __builtin_popcount(tried.filled ^ literals->filled)
                        : least;
        if (added < least) best = literals;
        least = MIN(least, added);
    }

    if (!best) {
        ARENA_PUSH(&target->codegen->arena, target->literals,
                   (Sm1Literals){.index = sm1_take_constant(target, CONSTANT_FLOATS, 1)});
        best = &target->literals.items[target->literals.count - 1];
    }
    sm1_fit_literals(target, operation, best, swizzles);
    return (Sm1Register){.type = D3DSPR_CONST, .index = (uint16_t)best->index};
}

/* One of the two constants that sincos takes as sources in shader model 2. */
static Sm1Source series_constant(Sm1Target *target, const float values[4]) {
    Sm1Literals wanted = {.filled = 0xf};
    memcpy(wanted.bits, values, sizeof wanted.bits);
    size_t i = 0;
    while (i < target->literals.count && memcmp(target->literals.items[i].bits, wanted.bits, sizeof wanted.bits) != 0)
        i++;

    if (i == target->literals.count) {
        wanted.index = sm1_take_constant(target, CONSTANT_FLOATS, 1);
        ARENA_PUSH(&target->codegen->arena, target->literals, wanted);
    }
    return (Sm1Source){.reg = {.type = D3DSPR_CONST, .index = (uint16_t)target->literals.items[i].index},
                       .swizzle = SM1_NO_SWIZZLE};
}

static Sm1Source sampler_of(Sm1Emitter *emitter, const MirOperation *operation) {
    uint32_t slot = sm1_sampler_slot(emitter->target, operation->imm[SM1_IMM_SAMPLER]);
    uint8_t *type = &emitter->texture_types[slot];
    if (*type && *type != operation->imm[SM1_IMM_TEXTURE_TYPE])
        codegen_fail(emitter->target->codegen, operation->location, ERROR_NOT_IN_PROFILE,
                     "sampler s%u is used with textures of two kinds", slot);

    *type = (uint8_t)operation->imm[SM1_IMM_TEXTURE_TYPE];
    return (Sm1Source){.reg = {.type = D3DSPR_SAMPLER, .index = (uint16_t)slot}, .swizzle = SM1_NO_SWIZZLE};
}

static void encode_sources(Sm1Emitter *emitter, const MirOperation *operation, Sm1Source *encoded) {
    static const uint8_t modifiers[] = {SM1_PLAIN, SM1_NEGATE, SM1_ABS, SM1_NEGATE_ABS};
    Sm1Target *target = emitter->target;
    uint8_t swizzles[MIR_MAX_SOURCES];
    Sm1Register literals = {0};

    for (uint32_t i = 0; i < operation->source_count; i++) {
        const MirOperand *source = &operation->sources[i];
        bool is_whole = sm1_is_file(source, D3DSPR_CONSTINT) || sm1_is_file(source, D3DSPR_CONSTBOOL) ||
                        (sm1_is_file(source, D3DSPR_MISCTYPE) && source->index == D3DSMO_FACE);
        if (source->file == FILE_LITERAL && !literals.type) literals = find_literals(target, operation, swizzles);

        if (source->file == FILE_LITERAL)
            *encoded++ = (Sm1Source){literals, swizzles[i], SM1_PLAIN};
        else
            *encoded++ = (Sm1Source){source->index == SM1_LITERAL_COUNT ? loop_count(emitter, source->offset)
                                                                        : register_of(emitter, source),
                                     is_whole ? SM1_NO_SWIZZLE : (uint8_t)sm1_source_swizzle(target, operation, source),
                                     modifiers[source->modifiers]};
        if (!i && operation->imm[SM1_IMM_TEXTURE_TYPE]) *encoded++ = sampler_of(emitter, operation);
    }

    if (operation->opcode != D3DSIO_SINCOS || target->profile.version >= SM1_3_0) return;
    encoded[0] = series_constant(target, (const float[]){D3DSINCOSCONST1});
    encoded[1] = series_constant(target, (const float[]){D3DSINCOSCONST2});
}

static bool is_scalar_output(const Sm1Target *target, Sm1Register reg) {
    if (reg.type == D3DSPR_OUTPUT && target->profile.version >= SM1_3_0)
        return target->outputs[reg.index].usage == D3DDECLUSAGE_PSIZE;
    return reg.type == D3DSPR_DEPTHOUT || (reg.type == D3DSPR_RASTOUT && reg.index != D3DSRO_POSITION);
}

static void emit_operation(Sm1Emitter *emitter, const MirOperation *operation) {
    Sm1Target *target = emitter->target;
    Sm1Instruction instruction = {.opcode = operation->opcode,
                                  .control = (uint8_t)operation->imm[SM1_IMM_CONTROL],
                                  .location = operation->location};
    const MirOperand *result =
        operation->opcode == D3DSIO_TEXKILL ? &operation->sources[MIR_OPERAND] : &operation->result;

    if (result->file) {
        Sm1Register reg = register_of(emitter, result);
        uint32_t mask = operand_mask(&target->mir, result);
        if (operation->opcode == D3DSIO_SINCOS) mask &= 3;
        if (is_scalar_output(target, reg)) mask = 0xf;
        instruction.destination =
            (Sm1Destination){.reg = reg, .mask = (uint8_t)mask, .modifiers = operation->saturate ? SM1_SATURATE : 0};
    }

    if (operation->opcode != D3DSIO_TEXKILL) encode_sources(emitter, operation, instruction.sources);
    ARENA_PUSH(&target->codegen->arena, emitter->body, instruction);
}

static void check_slot_count(Codegen *codegen, const char *kind, uint32_t used, uint32_t allowed) {
    if (used > allowed)
        codegen_fail(codegen, 0, ERROR_TOO_MANY_INSTRUCTIONS,
                     "compiled shader code uses too many %sinstruction slots (%u): %s allows %u", kind, used,
                     codegen->profile->name, allowed);
}

static void check_slots(const Sm1Emitter *emitter) {
    enum { PS_2_0_TEXTURE_SLOTS = 32 };
    Codegen *codegen = emitter->target->codegen;
    uint32_t limit = codegen->profile->slots;
    if (!limit) return;

    uint32_t arithmetic = 0, texture = 0;
    for (size_t i = 0; i < emitter->body.count; i++) {
        const Sm1Op *op = sm1_op(emitter->target->profile, emitter->body.items[i].opcode);
        if (op->traits & SM1_TEXTURE_OP)
            texture += op->slots;
        else
            arithmetic += op->slots;
    }

    if (emitter->target->profile.pixel && emitter->target->profile.version == SM1_2_0) {
        check_slot_count(codegen, "arithmetic ", arithmetic, limit - PS_2_0_TEXTURE_SLOTS);
        check_slot_count(codegen, "texture ", texture, PS_2_0_TEXTURE_SLOTS);
    } else {
        check_slot_count(codegen, "", arithmetic + texture, limit);
    }
}

/* Puts the shader together: the definitions, then the declarations, which target->shader holds by now, then the
 * body. */
static void assemble(Sm1Emitter *emitter) {
    Sm1Target *target = emitter->target;
    Codegen *codegen = target->codegen;
    const Sm1Uniform *table = &target->uniforms[target->uniform_count - 1];
    Sm1Shader declarations = target->shader;
    target->shader = (Sm1Shader){.profile = target->profile};

    for (uint32_t i = 0; i < table->count[CONSTANT_FLOATS]; i++)
        ARENA_PUSH(&codegen->arena, target->shader.code,
                   definition(D3DSIO_DEF, table->first[CONSTANT_FLOATS] + i, &codegen->shader->table[4 * i]));

    for (size_t i = 0; i < target->literals.count; i++)
        ARENA_PUSH(&codegen->arena, target->shader.code,
                   definition(D3DSIO_DEF, target->literals.items[i].index, target->literals.items[i].bits));
    for (size_t i = 0; i < emitter->counts.count; i++)
        ARENA_PUSH(&codegen->arena, target->shader.code, emitter->counts.items[i]);
    for (size_t i = 0; i < declarations.code.count; i++)
        ARENA_PUSH(&codegen->arena, target->shader.code, declarations.code.items[i]);

    for (uint32_t slot = 0; slot < MOST_SAMPLERS; slot++) {
        Sm1Destination sampler = {.reg = {.type = D3DSPR_SAMPLER, .index = (uint16_t)slot}, .mask = SM1_ALL_COMPONENTS};
        if (emitter->texture_types[slot])
            ARENA_PUSH(&codegen->arena, target->shader.code,
                       (Sm1Instruction){
                           .opcode = D3DSIO_DCL, .destination = sampler, .texture_type = emitter->texture_types[slot]});
    }
    for (size_t i = 0; i < emitter->body.count; i++)
        ARENA_PUSH(&codegen->arena, target->shader.code, emitter->body.items[i]);
}

/* The passes aim to keep every rule, but some faults lie in the source, such as an output that it never writes. */
static void validate(const Sm1Target *target) {
    Sm1Fault fault =
        sm1_find_fault(&target->shader, sm1_has(target, PROFILE_ANY_SWIZZLE) ? SM1_STANDARD_RULES : SM1_PS_2_B_RULES);
    if (fault.reason)
        codegen_fail(target->codegen, fault.instruction ? fault.instruction->location : 0, ERROR_NOT_IN_PROFILE,
                     "the code is not valid %s: %s", target->codegen->profile->name, fault.reason);
}

static void compile(Codegen *codegen, Sm1Target *target) {
    const Profile *profile = codegen->profile;
    *target = (Sm1Target){.codegen = codegen,
                          .profile = {profile->stage == IR_PIXEL, (uint16_t)(profile->major << 8 | profile->minor)}};
    sm1_assign_io_registers(target);
    sm1_list_uniforms(target);
    sm1_prepare(target);
    sm1_remove_breaks(target);
    sm1_remove_branches(target);
    sm1_combine(target);
    if (target->profile.pixel && target->profile.version < SM1_2_0) {
        sm1_generate_ps_1_x(target);
        return;
    }

    sm1_select(target);
    sm1_separate_phases(target);
    mir_pack(&target->mir);
    if (target->profile.version >= SM1_2_0) sm1_use_nrm(&target->mir);
    sm1_relieve_pressure(target);
    sm1_legalize(target);
    sm1_schedule_phases(target);
    mir_allocate(&target->mir);
    sm1_assign_constants(target);
    sm1_declare_io(target);

    Sm1Emitter emitter = {.target = target};
    for (size_t i = 0; i < target->mir.operations.count; i++) emit_operation(&emitter, target->mir.operations.items[i]);
    check_slots(&emitter);
    assemble(&emitter);
    validate(target);
}

void generate_bare_sm1(Codegen *codegen, Text *bytecode) {
    Sm1Target target;
    compile(codegen, &target);
    sm1_write(&target.shader, NULL, 0, bytecode);
}

void generate_sm1(Codegen *codegen, Text *bytecode) {
    enum { LONGEST_COMMENT = 4 * 0x7fff };
    Sm1Target target;
    compile(codegen, &target);
    ConstantTable table;
    Text comment = {0};
    for (size_t i = 0; codegen->shader->has_debug_info && i < target.shader.code.count; i++)
        text_add_bytes(&codegen->shader->locations, &target.shader.code.items[i].location, sizeof(uint32_t));
    sm1_describe_constants(&target, &table);
    constant_table_write(&table, &comment);

    size_t size = comment.length;
    bytecode->failed |= comment.failed;
    if (!comment.failed && size <= LONGEST_COMMENT) sm1_write(&target.shader, comment.characters, size, bytecode);
    text_free(&comment);
    if (size > LONGEST_COMMENT)
        codegen_fail(codegen, 0, ERROR_TOO_MANY_CONSTANTS, "the constant table is larger than a comment can hold");
}
