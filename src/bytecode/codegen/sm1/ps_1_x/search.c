/* Runs the attempts at a ps_1_x shader, and keeps the shortest that is valid. */
#include "bytecode/codegen/sm1/ps_1_x/generator.h"

void ps_give_up(PsGenerator *generator, IrValue culprit, const char *reason) {
    if (!generator->failure) {
        generator->failure = reason;
        generator->failure_location = ps_at(generator, culprit)->location;
    }
    longjmp(generator->escape, 1);
}

uint32_t ps_choose(PsGenerator *generator, uint32_t count) {
    uint32_t *random = &generator->attempt.random;
    *random ^= *random << 13;
    *random ^= *random >> 17;
    *random ^= *random << 5;
    return *random >> 29 == 7 ? 1 + *random % (count - 1) : 0;
}

uint8_t ps_add_register(PsGenerator *generator, PsRegister reg) {
    PsAttempt *attempt = &generator->attempt;
    if (attempt->register_count == PS_MAX_REGISTERS) ps_give_up(generator, 0, NULL);
    attempt->registers[attempt->register_count] = reg;
    return (uint8_t)attempt->register_count++;
}

uint8_t ps_add_temporary(PsGenerator *generator, int index) {
    return ps_add_register(generator, (PsRegister){.type = D3DSPR_TEMP, .index = (int8_t)index});
}

void ps_add(PsGenerator *generator, PsInstruction instruction) {
    PsAttempt *attempt = &generator->attempt;
    if (attempt->count == PS_MAX_INSTRUCTIONS) ps_give_up(generator, 0, NULL);
    instruction.in_second_phase = attempt->in_second_phase;
    attempt->code[attempt->count++] = instruction;
}

/* Gives the uniforms and the samplers their registers, and returns the colour that the program writes. */
static PsVector survey(PsGenerator *generator) {
    Sm1Target *target = generator->target;
    PsVector colour = {.mask = PS_RGBA};
    bool writes_colour = false;
    for (IrValue value = 1; value < generator->program->code.count; value++) {
        const IrInstruction *instruction = ps_at(generator, value);
        if (instruction->op == IR_SAMPLE) sm1_note_sampler(target, instruction->imm.sample.sampler);
        if (instruction->op == IR_UNIFORM) {
            MirOperand operand = sm1_uniform_operand(target, instruction->imm.uniform.buffer,
                                                     instruction->imm.uniform.word, CONSTANT_FLOATS);
            sm1_note_constant(target, &operand);
        }
        if (instruction->op != IR_OUTPUT) continue;

        const Sm1IoRegister *io = &target->outputs[instruction->imm.io.slot];
        if (io->type != D3DSPR_COLOROUT || io->index)
            codegen_fail(target->codegen, instruction->location, ERROR_SEMANTIC, "%s can write only COLOR0",
                         target->codegen->profile->name);

        colour.lanes[instruction->imm.io.component] = generator->lanes[ir_stored_value(instruction)];
        writes_colour = true;
    }

    if (!writes_colour) codegen_fail(target->codegen, 0, ERROR_SEMANTIC, "a pixel shader must write COLOR0");
    sm1_assign_constants(target);
    return colour;
}

/* Returns the slots that the attempt's shader takes, or 0 if it has failed. */
static uint32_t try_once(PsGenerator *generator, const PsVector *colour, uint32_t seed, Sm1Shader *shader) {
    generator->attempt = (PsAttempt){.random = seed * 0x9e3779b1u};
    shader->code.count = 0;
    if (setjmp(generator->escape)) return 0;

    ps_begin_textures(generator);
    generator->attempt.result = ps_add_temporary(generator, 0);
    ps_compute(generator, generator->attempt.result, *colour);
    generator->came_close = true;
    ps_finish(generator, shader);

    Sm1Fault fault = sm1_find_fault(shader, SM1_STANDARD_RULES);
    if (fault.reason) ps_give_up(generator, 0, fault.reason);
    uint32_t slots = 0;
    for (size_t i = 0; i < shader->code.count; i++) slots += sm1_slots(shader->profile, &shader->code.items[i]);
    return slots;
}

static void keep(const PsGenerator *generator, const Sm1Shader *shader) {
    Sm1Target *target = generator->target;
    target->shader = *shader;
    target->shader.code.items =
        arena_duplicate(&target->codegen->arena, shader->code.items, shader->code.count * sizeof(Sm1Instruction));

    for (uint32_t stage = 0; stage < PS_STAGES; stage++) {
        uint32_t id = generator->attempt.stage_samplers[stage];
        if (!id--) continue;
        const ShaderResource *sampler = codegen_resource(target->codegen, id);
        target->samplers[sampler - target->codegen->shader->resources].slot = stage - (id - sampler->id);
    }
}

void sm1_generate_ps_1_x(Sm1Target *target) {
    enum { USUAL_ATTEMPTS = 48, MOST_ATTEMPTS = 1024 };
    Codegen *codegen = target->codegen;
    PsGenerator *generator = CODEGEN_NEW(codegen, PsGenerator, 0);
    *generator = (PsGenerator){.target = target, .is_1_4 = target->profile.version == SM1_1_4};
    ps_prepare(generator);
    PsVector colour = survey(generator);

    Sm1Shader shader = {.profile = target->profile,
                        .code.items =
                            CODEGEN_NEW(codegen, Sm1Instruction, PS_MAX_INSTRUCTIONS + codegen->profile->constants)};
    uint32_t fewest = UINT32_MAX;
    for (uint32_t seed = 0; seed < (fewest == UINT32_MAX && generator->came_close ? MOST_ATTEMPTS : USUAL_ATTEMPTS);
         seed++) {
        uint32_t slots = try_once(generator, &colour, seed, &shader);
        if (!slots || slots >= fewest) continue;
        fewest = slots;
        keep(generator, &shader);
    }

    if (fewest == UINT32_MAX)
        codegen_fail(codegen, generator->failure_location, ERROR_NOT_IN_PROFILE,
                     "cannot map expression to %s instruction set: %s", codegen->profile->name,
                     generator->failure ? generator->failure : "it has too few instruction slots or registers");
}
