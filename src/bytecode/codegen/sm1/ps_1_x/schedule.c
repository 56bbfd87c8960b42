/* Turns an attempt's instructions into a shader. It puts each phase's texture instructions first, pairs colour with
 * alpha for co-issue, and searches for registers that the values fit in. */
#include "bytecode/codegen/sm1/ps_1_x/generator.h"

typedef struct {
    PsGenerator *generator;
    PsInstruction code[PS_MAX_INSTRUCTIONS];
    uint32_t count, tries;
    /* By register and component: a bit for each step in time at which it holds something that is needed later. */
    uint64_t busy[PS_MAX_REGISTERS][4];
    uint64_t apart[PS_MAX_REGISTERS]; /* By register: those that it cannot share with at all. */
} PsSchedule;

static uint32_t components_read(const PsInstruction *instruction, PsSource source) {
    if (source.swizzle == SM1_REPLICATE(source.swizzle & 3)) return 1u << (source.swizzle & 3);
    if (instruction->opcode == D3DSIO_DP4 || instruction->opcode == D3DSIO_TEXREG2AR) return PS_RGBA;
    return instruction->opcode == D3DSIO_DP3 || instruction->is_texture ? PS_RGB : instruction->mask;
}

static bool depends_on(const PsInstruction *reader, const PsInstruction *writer) {
    for (uint32_t i = 0; i < reader->source_count; i++)
        if (reader->sources[i].reg == writer->reg && components_read(reader, reader->sources[i]) & writer->mask)
            return true;
    return false;
}

static bool can_pair(const PsGenerator *generator, const PsInstruction *instruction) {
    bool takes_two_slots = instruction->opcode == D3DSIO_CMP && !generator->is_1_4;
    return !instruction->is_texture && !takes_two_slots && instruction->opcode != D3DSIO_DP4 &&
           (instruction->mask == PS_ALPHA ? instruction->opcode != D3DSIO_DP3 : !(instruction->mask & PS_ALPHA));
}

/* Finds a later instruction for the other pipe that waits for nothing. `left` has a bit for each that is not placed. */
static int find_partner(PsGenerator *generator, uint32_t first, uint64_t left) {
    const PsInstruction *code = generator->attempt.code;
    for (uint32_t i = first + 1; i < generator->attempt.count && can_pair(generator, &code[first]); i++) {
        bool fits = left >> i & 1 && can_pair(generator, &code[i]) &&
                    code[i].in_second_phase == code[first].in_second_phase &&
                    (code[i].mask == PS_ALPHA) != (code[first].mask == PS_ALPHA);
        for (uint32_t j = first; j < i && fits; j++) fits = !(left >> j & 1) || !depends_on(&code[i], &code[j]);
        if (fits && !ps_choose(generator, 2)) return (int)i;
    }
    return -1;
}

/* A phase's texture instructions stand in the order of their stages or, in ps_1_4, with those that free a register
 * first.
 */
static uint32_t texture_rank(const PsGenerator *generator, const PsInstruction *instruction) {
    const PsRegister *registers = generator->attempt.registers;
    if (!generator->is_1_4) return (uint32_t)registers[instruction->reg].index;
    return !instruction->source_count ? 2
                                      : registers[instruction->sources[SM1_TEX_COORDINATES].reg].type != D3DSPR_TEMP;
}

static void order_phase(PsSchedule *schedule, bool is_second) {
    PsGenerator *generator = schedule->generator;
    const PsInstruction *code = generator->attempt.code;
    uint64_t left = 0;
    for (uint32_t rank = 0; rank < 4; rank++) {
        for (uint32_t i = 0; i < generator->attempt.count; i++) {
            if (code[i].in_second_phase != is_second) continue;
            if (!code[i].is_texture) left |= 1ull << i;
            if (code[i].is_texture && texture_rank(generator, &code[i]) == rank)
                schedule->code[schedule->count++] = code[i];
        }
    }

    while (left) {
        uint32_t first = (uint32_t)__builtin_ctzll(left);
        int partner = find_partner(generator, first, left);
        bool swaps = partner >= 0 && code[first].mask == PS_ALPHA;
        schedule->code[schedule->count++] = code[swaps ? (uint32_t)partner : first];
        left &= ~(1ull << first);
        if (partner < 0) continue;

        schedule->code[schedule->count] = code[swaps ? first : (uint32_t)partner];
        schedule->code[schedule->count++].coissued = true;
        left &= ~(1ull << partner);
    }
}

/* A shader of ps_1_4 that needs no second phase for its reads may use one for its length. */
static void split_phases(PsGenerator *generator) {
    PsAttempt *attempt = &generator->attempt;
    if (!generator->is_1_4 || attempt->in_second_phase || attempt->count <= 8 || !ps_choose(generator, 2)) return;

    attempt->in_second_phase = true;
    for (uint32_t i = attempt->random % attempt->count; i < attempt->count; i++)
        attempt->code[i].in_second_phase = true;
    for (uint32_t i = 0; i < attempt->count; i++) {
        bool is_read_early = !attempt->code[i].is_texture;
        for (uint32_t j = i + 1; j < attempt->count; j++)
            is_read_early |= !attempt->code[j].in_second_phase && depends_on(&attempt->code[j], &attempt->code[i]);
        attempt->code[i].in_second_phase |= !is_read_early;
    }
}

static void note_read(PsSchedule *schedule, uint32_t reg, uint32_t components, uint32_t time) {
    FOR_EACH_BIT (component, components) {
        uint64_t *busy = &schedule->busy[reg][component];
        *busy |= ((1ull << time) - 1) & ~((*busy & -*busy) - 1);
    }
}

static void find_lifetimes(PsSchedule *schedule) {
    const PsGenerator *generator = schedule->generator;
    for (uint32_t i = 0; i < schedule->count; i++) {
        const PsInstruction *instruction = &schedule->code[i];
        uint32_t time = i - instruction->coissued;
        bool is_macro = !generator->is_1_4 && (instruction->opcode == D3DSIO_CMP || instruction->opcode == D3DSIO_DP4);
        for (const PsSource *source = instruction->sources; source < instruction->sources + instruction->source_count;
             source++) {
            note_read(schedule, source->reg, components_read(instruction, *source), time);
            schedule->apart[instruction->reg] |= (uint64_t)is_macro << source->reg;
            schedule->apart[source->reg] |= (uint64_t)is_macro << instruction->reg;
        }

        if (instruction->opcode == D3DSIO_TEXKILL) note_read(schedule, instruction->reg, PS_RGB, time);
        FOR_EACH_BIT (component, instruction->mask) schedule->busy[instruction->reg][component] |= 1ull << time;
    }
    note_read(schedule, generator->attempt.result, PS_RGBA, schedule->count);
}

static bool is_free_for(const PsSchedule *schedule, uint32_t reg) {
    const PsAttempt *attempt = &schedule->generator->attempt;
    for (uint32_t other = 0; other < attempt->register_count; other++) {
        if (other == reg || attempt->registers[other].type != attempt->registers[reg].type ||
            attempt->registers[other].index != attempt->registers[reg].index)
            continue;
        for (uint32_t component = 0; component < 4; component++)
            if (schedule->busy[reg][component] & schedule->busy[other][component] || schedule->apart[reg] >> other & 1)
                return false;
    }
    return true;
}

/* Gives registers to the temporaries from `reg` on, and backs up when one has none. Before ps_1_4, the t registers can
 * serve too. */
static bool allocate(PsSchedule *schedule, uint32_t reg) {
    enum { CANDIDATES = 6, MOST_TRIES = 400 };
    PsGenerator *generator = schedule->generator;
    if (reg == generator->attempt.register_count) return true;
    PsRegister *own = &generator->attempt.registers[reg];
    if (own->type != D3DSPR_TEMP) return allocate(schedule, reg + 1);
    if (own->index >= 0) return is_free_for(schedule, reg) && allocate(schedule, reg + 1);

    for (uint32_t i = 0, first = ps_choose(generator, CANDIDATES); i < CANDIDATES && ++schedule->tries < MOST_TRIES;
         i++) {
        uint32_t candidate = (first + i) % CANDIDATES;
        bool is_texture = !generator->is_1_4 && candidate >= 2;
        own->type = is_texture ? D3DSPR_TEXTURE : D3DSPR_TEMP;
        own->index = (int8_t)(is_texture ? candidate - 2 : candidate);
        if (is_free_for(schedule, reg) && allocate(schedule, reg + 1)) return true;
    }
    own->type = D3DSPR_TEMP;
    own->index = -1;
    return false;
}

static Sm1Register register_of(const PsGenerator *generator, uint32_t reg) {
    const PsRegister *own = &generator->attempt.registers[reg];
    return (Sm1Register){.type = own->type, .index = (uint16_t)own->index};
}

static void define_literals(PsGenerator *generator, Sm1Shader *shader) {
    const Sm1Target *target = generator->target;
    uint32_t used = 0, spared = 0;
    for (uint32_t i = 0; i < target->codegen->profile->constants; i++) {
        used |= (uint32_t)target->taken[CONSTANT_FLOATS][i] << i;
        spared |= (uint32_t)target->spared[CONSTANT_FLOATS][i] << i;
    }

    for (uint32_t reg = 0; reg < generator->attempt.register_count; reg++) {
        PsRegister *own = &generator->attempt.registers[reg];
        if (!own->is_literal) continue;
        uint32_t left = low_bits(target->codegen->profile->constants) & ~used;
        if (!left && !spared) ps_give_up(generator, 0, "it has only eight constant registers");
        own->index = (int8_t)__builtin_ctz(left ? left : spared);
        used |= 1u << own->index;
        spared &= ~(1u << own->index);

        Sm1Instruction *definition = &shader->code.items[shader->code.count++];
        *definition = (Sm1Instruction){.opcode = D3DSIO_DEF,
                                       .destination = {.reg = register_of(generator, reg), .mask = PS_RGBA}};
        FOR_EACH_BIT (i, own->contents.mask) definition->literal[i] = bits_of_float(own->contents.lanes[i].bias + 0.0f);
    }
}

void ps_finish(PsGenerator *generator, Sm1Shader *shader) {
    PsSchedule schedule = {.generator = generator};
    split_phases(generator);
    order_phase(&schedule, false);
    uint32_t first_phase = schedule.count;
    order_phase(&schedule, true);
    find_lifetimes(&schedule);
    if (!allocate(&schedule, 0)) ps_give_up(generator, 0, NULL);

    define_literals(generator, shader);
    for (uint32_t i = 0; i < schedule.count; i++) {
        const PsInstruction *own = &schedule.code[i];
        if (i == first_phase) shader->code.items[shader->code.count++] = (Sm1Instruction){.opcode = D3DSIO_PHASE};
        Sm1Instruction *instruction = &shader->code.items[shader->code.count++];
        *instruction = (Sm1Instruction){.opcode = own->opcode,
                                        .coissued = own->coissued,
                                        .destination = {register_of(generator, own->reg), own->mask,
                                                        own->saturate ? SM1_SATURATE : 0, (int8_t)own->shift}};
        for (uint32_t j = 0; j < own->source_count; j++)
            instruction->sources[j] = (Sm1Source){register_of(generator, own->sources[j].reg), own->sources[j].swizzle,
                                                  own->sources[j].modifier};
    }
}
