/* Merges steps into vector instructions. Two merge if they do the same to sources that can share registers, and the
 * later does not depend on the earlier. Every merge ties cells together and so rules out others, which is why the
 * likeliest go first: the lanes of one operation in the source, then steps whose results already share a register, then
 * whatever is left. A step looks back only so far for a partner, which keeps the time linear. */
#include "bytecode/codegen/machine.h"

typedef enum { AMONG_KIN, WITHIN_REGISTER, ANYWHERE } Round;

/* A merge of strangers makes their values live longer, so it reaches less far. */
enum { SHORT_REACH = 16, REACH = 64, LONGEST_SPAN = 4 * REACH, ONE = 0x3f800000 };

typedef struct {
    Machine *machine;
    Round round;
    uint32_t *sinks; /* By cell: the output bundle that it is moved to, if that is its only use. */
    uint32_t *read_at, *written_at, stamp; /* By cell: it is touched by what must follow the earlier step. */
} Packer;

static void mark(Packer *packer, const Step *step) {
    Cell reads[STEP_MOST_READS];
    for (uint32_t i = step_reads(step, reads); i--;) packer->read_at[reads[i]] = packer->stamp;
    for (uint32_t i = step_write_count(step); i--;) packer->written_at[step->result.lanes[i]] = packer->stamp;
}

static bool must_follow(const Packer *packer, const Step *step, unsigned memory) {
    if (step->traits & STEP_EFFECT ? memory : step->traits & STEP_READS && memory & STEP_EFFECT) return true;
    Cell reads[STEP_MOST_READS];
    for (uint32_t i = step_reads(step, reads); i--;)
        if (packer->written_at[reads[i]] == packer->stamp) return true;
    for (uint32_t i = step_write_count(step); i--;) {
        Cell cell = step->result.lanes[i];
        if (packer->written_at[cell] == packer->stamp || packer->read_at[cell] == packer->stamp) return true;
    }
    return false;
}

/* Finds the steps between two that have to stay after the first. False if the second is one of them. */
static bool find_followers(Packer *packer, Step *const *span, size_t length, bool *follows) {
    unsigned memory = 0, first_memory = span[0]->traits & (STEP_READS | STEP_EFFECT);
    packer->stamp++;
    mark(packer, span[0]);
    if (must_follow(packer, span[length], 0)) return false;
    for (size_t i = 1; i < length; i++) {
        follows[i] = span[i] && must_follow(packer, span[i], memory | first_memory);
        if (!follows[i]) continue;
        mark(packer, span[i]);
        memory |= span[i]->traits & (STEP_READS | STEP_EFFECT);
    }
    return !must_follow(packer, span[length], memory);
}

static void move_followers_down(Step **span, size_t length, const bool *follows) {
    Step *later[LONGEST_SPAN + 1] = {span[length]};
    size_t kept = 0, moved = 1;
    span[kept++] = NULL;
    for (size_t i = 1; i < length; i++) *(follows[i] ? &later[moved++] : &span[kept++]) = span[i];
    memcpy((void *)&span[kept], (void *)later, moved * sizeof *later);
}

static void append_lanes(Operand *to, const Operand *from) {
    memcpy(&to->lanes[to->count], from->lanes, from->count * sizeof *from->lanes);
    to->count += from->count;
}

static bool writes_same_component(const Operand *a, const Operand *b) {
    for (uint32_t i = 0; i < a->count; i++)
        for (uint32_t j = 0; j < b->count; j++)
            if (a->lanes[i] == b->lanes[j]) return true;
    return false;
}

static bool shares_register(const Machine *machine, const Operand *a, const Operand *b) {
    return a->file != FILE_CELLS || cell_info(machine, a->lanes[0])->bundle == cell_info(machine, b->lanes[0])->bundle;
}

static bool could_share_register(const Machine *machine, const Operand *a, const Operand *b) {
    return shares_register(machine, a, b) ||
           cell_bundle(machine, a->lanes[0])->count + cell_bundle(machine, b->lanes[0])->count <= 4;
}

/* How well the sources line up: negative if they cannot, and otherwise the count that share registers already. */
static int rate_sources(const Machine *machine, const Step *a, const Step *b, bool swapped) {
    int rating = 0;
    for (uint32_t i = 0; i < a->source_count; i++) {
        const Operand *other = &b->sources[swapped && i < 2 ? 1 - i : i];
        if (!operands_agree(&a->sources[i], other) || !could_share_register(machine, &a->sources[i], other)) return -1;
        rating += shares_register(machine, &a->sources[i], other);
    }
    return rating;
}

static bool join_lanes(Machine *machine, const Step *a, const Step *b, bool swapped, Step *merged) {
    Cell pairs[STEP_SOURCES + 1][2];
    uint32_t count = 0;
    Step joined = *a;
    for (uint32_t i = 0; i <= a->source_count; i++) {
        bool is_result = i == a->source_count;
        Operand *to = is_result ? &joined.result : &joined.sources[i];
        const Operand *from = is_result ? &b->result : &b->sources[swapped && i < 2 ? 1 - i : i];
        pairs[count][0] = to->lanes[0];
        pairs[count][1] = from->lanes[0];
        count += to->file == FILE_CELLS;
        append_lanes(to, from);
    }
    if (machine->is_allocated && machine->target.allows && !machine->target.allows(machine->target.context, &joined))
        return false;
    if (!machine_unite(machine, (const Cell(*)[2])pairs, count)) return false;
    joined.traits &= b->traits | ~STEP_ON_FLOATS;
    joined.location = b->location;
    *merged = joined;
    return true;
}

static Operand spread(uint32_t bits, uint8_t count) {
    return (Operand){.file = FILE_LITERAL, .count = count, .lanes = {bits, bits, bits, bits}};
}

/* A step as x * scale + bias, where both are literals. A literal alone has no x. */
typedef struct {
    Operand x, scale, bias;
    bool scales, biases;
} Affine;

static bool as_affine(const Target *target, const Step *step, Affine *affine) {
    const Operand *sources = step->sources;
    uint8_t count = step->result.count;
    *affine = (Affine){sources[0], spread(ONE, count), spread(0, count), false, false};
    for (uint32_t i = 1; i < step->source_count; i++)
        if (sources[i].file != FILE_LITERAL) return false;
    if (step->precise || step->traits & (STEP_READS | STEP_EFFECT)) return false;
    if (step->opcode == target->mov && sources[0].file == FILE_LITERAL) {
        *affine = (Affine){.scale = spread(0, count), .bias = sources[0], .scales = true};
        for (uint32_t i = 0; i < count; i++) affine->biases |= sources[0].lanes[i] != 0;
        return target->zero_wins;
    }
    if (step->opcode == target->mov) return target->zero_wins || step->traits & STEP_ON_FLOATS || sources[0].modifiers;
    affine->scales = step->opcode == target->mul || step->opcode == target->mad;
    affine->biases = step->opcode == target->add || step->opcode == target->mad;
    if (affine->scales) affine->scale = sources[1];
    if (affine->biases) affine->bias = sources[step->source_count - 1];
    return (affine->scales || affine->biases) && sources[0].file != FILE_LITERAL;
}

static uint32_t count_distinct_literals(const Step steps[2]) {
    uint32_t seen[8 * STEP_SOURCES], count = 0;
    for (uint32_t i = 0; i < 2 * STEP_SOURCES; i++) {
        const Operand *source = &steps[i % 2].sources[i / 2];
        for (uint32_t lane = 0; lane < source->count && source->file == FILE_LITERAL; lane++) {
            uint32_t at = 0;
            for (seen[count] = source->lanes[lane]; seen[at] != seen[count];) at++;
            count += at == count;
        }
    }
    return count;
}

/* Rewrites a move, a sum or a product with literals as what the other step is, so that float4(p, 1) is one mad. */
static bool make_alike(const Target *target, Step steps[2]) {
    Affine forms[2];
    if (!as_affine(target, &steps[0], &forms[0]) || !as_affine(target, &steps[1], &forms[1])) return false;
    for (uint32_t i = 0; i < 2; i++) {
        Affine *form = &forms[i];
        const Operand *other = &forms[1 - i].x;
        if (!form->x.file) {
            form->x = *other;
            form->x.count = form->scale.count;
            for (uint32_t lane = 0; lane < 4; lane++) form->x.lanes[lane] = other->lanes[0];
        }
        if (!form->x.file || form->x.file == target->literal_file) return false;
        if ((form->x.modifiers ^ other->modifiers) == MODIFIER_NEGATE && other->file &&
            form->x.modifiers & MODIFIER_NEGATE) {
            *form = (Affine){operand_negated(form->x), operand_negated(form->scale), form->bias, true, form->biases};
        }
    }
    bool scales = forms[0].scales || forms[1].scales, biases = forms[0].biases || forms[1].biases;
    for (uint32_t i = 0; i < 2; i++) {
        steps[i].opcode = !scales ? target->add : biases ? target->mad : target->mul;
        steps[i].traits = STEP_ARITHMETIC | STEP_COMMUTES;
        steps[i].source_count = 2 + (scales && biases);
        steps[i].sources[0] = forms[i].x;
        steps[i].sources[1] = scales ? forms[i].scale : forms[i].bias;
        steps[i].sources[2] = scales && biases ? forms[i].bias : (Operand){0};
    }
    return !target->literal_file || count_distinct_literals(steps) <= 4;
}

static bool does_the_same(const Machine *machine, const Step *a, const Step *b) {
    return a->opcode == b->opcode && a->precise == b->precise && !memcmp(a->imm, b->imm, sizeof a->imm) &&
           (rate_sources(machine, a, b, false) >= 0 ||
            (a->traits & STEP_COMMUTES && rate_sources(machine, a, b, true) >= 0));
}

static bool try_merge(Packer *packer, Step **span, size_t length) {
    Machine *machine = packer->machine;
    const Step *a = span[0], *b = span[length];
    Step alike[2];
    if (!does_the_same(machine, a, b)) {
        if (packer->round != WITHIN_REGISTER || machine->is_allocated) return false;
        alike[0] = *a;
        alike[1] = *b;
        a = &alike[0];
        b = &alike[1];
        if (!make_alike(&machine->target, alike) || !does_the_same(machine, a, b)) return false;
    }
    bool follows[LONGEST_SPAN];
    if (!find_followers(packer, span, length, follows)) return false;
    int straight = rate_sources(machine, a, b, false),
        crossed = a->traits & STEP_COMMUTES ? rate_sources(machine, a, b, true) : -1;
    bool swapped = crossed > straight;
    if (!join_lanes(machine, a, b, swapped, span[length]) &&
        (MIN(straight, crossed) < 0 || !join_lanes(machine, a, b, !swapped, span[length])))
        return false;
    move_followers_down(span, length, follows);
    return true;
}

static bool is_candidate(const Packer *packer, const Step *a, const Step *b) {
    if (packer->round == AMONG_KIN ? a->kin != b->kin : packer->round == ANYWHERE && a->opcode != b->opcode)
        return false;
    if (!(a->traits & STEP_LANEWISE) || a->result.count + b->result.count > 4 || a->saturate != b->saturate ||
        !operands_agree(&a->result, &b->result) || writes_same_component(&a->result, &b->result) ||
        !could_share_register(packer->machine, &a->result, &b->result))
        return false;
    if (packer->round == WITHIN_REGISTER) return shares_register(packer->machine, &a->result, &b->result);
    if (packer->round == ANYWHERE || a->result.file != FILE_CELLS) return true;
    uint32_t a_sink = packer->sinks[a->result.lanes[0]], b_sink = packer->sinks[b->result.lanes[0]];
    return a_sink == b_sink || !a_sink || !b_sink;
}

static bool merge_with_earlier(Packer *packer, size_t at) {
    Step **steps = packer->machine->steps.items;
    const Step *step = steps[at];
    if (!step || !(step->traits & STEP_LANEWISE) || step->result.count == 4) return false;
    /* Moves stay apart until coalescing has seen them. */
    if (packer->round == AMONG_KIN && step->opcode == packer->machine->target.mov && step->result.file == FILE_CELLS &&
        !step->saturate && !(step->traits & STEP_READS))
        return false;
    uint32_t reach = packer->round == ANYWHERE ? SHORT_REACH : REACH;
    for (size_t length = 1; length <= MIN(at, LONGEST_SPAN) && reach; length++) {
        const Step *earlier = steps[at - length];
        if (!earlier) continue;
        if (earlier->traits & STEP_FLOW || (packer->round == AMONG_KIN && earlier->location != step->location)) break;
        if (is_candidate(packer, earlier, step) && try_merge(packer, &steps[at - length], length)) return true;
        reach--;
    }
    return false;
}

/* Going backwards, a merge unites sources whose makers are still to come, and so a vector grows from its use. */
static void run_round(Packer *packer, Round round) {
    size_t count = packer->machine->steps.count;
    packer->round = round;
    for (size_t i = 0; i < count; i++) {
        size_t at = round == WITHIN_REGISTER ? count - 1 - i : i;
        while (merge_with_earlier(packer, at) && round != AMONG_KIN) continue;
    }
    machine_compact(packer->machine);
}

static void find_sinks(Packer *packer) {
    enum { MANY = UINT32_MAX };
    const Machine *machine = packer->machine;
    packer->sinks = JOB_NEW(machine->job, uint32_t, machine->cells.count);
    for (size_t i = 0; i < machine->steps.count; i++) {
        const Step *step = machine->steps.items[i];
        bool is_export = step->opcode == machine->target.mov && step_write_count(step) &&
                         cell_is_output(machine, step->result.lanes[0]);
        uint32_t sink = is_export ? cell_info(machine, step->result.lanes[0])->bundle : MANY;
        Cell reads[STEP_MOST_READS];
        for (uint32_t j = step_reads(step, reads); j--;) {
            uint32_t *known = &packer->sinks[reads[j]];
            *known = *known && *known != sink ? MANY : sink;
        }
    }
    for (size_t cell = 0; cell < machine->cells.count; cell++)
        if (packer->sinks[cell] == MANY) packer->sinks[cell] = 0;
}

static Packer begin_packing(Machine *machine) {
    size_t cells = machine->cells.count;
    return (Packer){.machine = machine,
                    .read_at = JOB_NEW(machine->job, uint32_t, cells),
                    .written_at = JOB_NEW(machine->job, uint32_t, cells)};
}

void machine_pack(Machine *machine) {
    Packer packer = begin_packing(machine);
    find_sinks(&packer);
    run_round(&packer, AMONG_KIN);
    machine_coalesce(machine);
    run_round(&packer, WITHIN_REGISTER);
    if (!machine->job->optimizes) return;
    run_round(&packer, ANYWHERE);
    run_round(&packer, WITHIN_REGISTER);
}

void machine_pack_registers(Machine *machine) {
    Packer packer = begin_packing(machine);
    run_round(&packer, WITHIN_REGISTER);
}
