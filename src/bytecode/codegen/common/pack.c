/* The vectorizer, which merges MIR operations into vector instructions.
 *
 * Two operations merge if they have the same opcode, their sources can share registers, and the later does not
 * depend on the earlier. Every merge ties cells into bundles and so rules out other merges. The likeliest therefore
 * go first, in three kinds of round: the lanes of one operation in the HLSL source, then operations whose results
 * already share a register, then whatever is left. An operation looks back only so far for a partner, which keeps
 * the time linear. */
#include "bytecode/codegen/common/mir.h"

typedef enum { SAME_SOURCE, WITHIN_REGISTER, ANYWHERE } PackingRound;

/* How many earlier operations are searched for one to merge with. Merging unrelated operations makes their values live
 * longer, so the round that does so uses SHORT_REACH. */
enum { SHORT_REACH = 16, REACH = 64, LONGEST_SPAN = 4 * REACH, ONE = 0x3f800000 };

typedef struct {
    MirProgram *mir;
    PackingRound round;
    uint32_t *sinks; /* By cell: the output bundle that it is moved to, if that is its only use. */
    /* By cell: equal to `stamp` if the cell is read or written by the earlier of two operations that may merge, or by
     * an operation that depends on that one. */
    uint32_t *read_at, *written_at, stamp;
} Vectorizer;

static void mark(Vectorizer *vectorizer, const MirOperation *operation) {
    MirCell reads[MIR_MAX_READS];
    for (uint32_t i = mir_cells_read(operation, reads); i--;) vectorizer->read_at[reads[i]] = vectorizer->stamp;
    for (uint32_t i = mir_write_count(operation); i--;)
        vectorizer->written_at[operation->result.lanes[i]] = vectorizer->stamp;
}

/* Whether an operation depends on those that `mark` has recorded. `memory` holds their MIR_READS and MIR_EFFECT traits.
 */
static bool must_follow(const Vectorizer *vectorizer, const MirOperation *operation, unsigned memory) {
    if (operation->traits & MIR_EFFECT ? memory : operation->traits & MIR_READS && memory & MIR_EFFECT) return true;

    MirCell reads[MIR_MAX_READS];
    for (uint32_t i = mir_cells_read(operation, reads); i--;)
        if (vectorizer->written_at[reads[i]] == vectorizer->stamp) return true;

    for (uint32_t i = mir_write_count(operation); i--;) {
        MirCell cell = operation->result.lanes[i];
        if (vectorizer->written_at[cell] == vectorizer->stamp || vectorizer->read_at[cell] == vectorizer->stamp)
            return true;
    }
    return false;
}

/* Prepares to merge span[0] with span[length], by setting `follows` for the operations between them that depend on
 * span[0]. Returns false if span[length] depends on span[0]. */
static bool find_followers(Vectorizer *vectorizer, MirOperation *const *span, size_t length, bool *follows) {
    unsigned memory = 0, first_memory = span[0]->traits & (MIR_READS | MIR_EFFECT);
    vectorizer->stamp++;
    mark(vectorizer, span[0]);
    if (must_follow(vectorizer, span[length], 0)) return false;

    for (size_t i = 1; i < length; i++) {
        follows[i] = span[i] && must_follow(vectorizer, span[i], memory | first_memory);
        if (!follows[i]) continue;
        mark(vectorizer, span[i]);
        memory |= span[i]->traits & (MIR_READS | MIR_EFFECT);
    }
    return !must_follow(vectorizer, span[length], memory);
}

/* Moves the merged operation, span[length], up before the operations that `follows` marks as depending on it. */
static void move_followers_down(MirOperation **span, size_t length, const bool *follows) {
    MirOperation *later[LONGEST_SPAN + 1] = {span[length]};
    size_t kept = 0, moved = 1;
    span[kept++] = NULL;

    for (size_t i = 1; i < length; i++) {
        if (follows[i])
            later[moved++] = span[i];
        else
            span[kept++] = span[i];
    }
    memcpy((void *)&span[kept], (void *)later, moved * sizeof *later);
}

static void append_lanes(MirOperand *to, const MirOperand *from) {
    assert(to->count + from->count <= 4);
    memcpy(&to->lanes[to->count], from->lanes, from->count * sizeof *from->lanes);
    to->count += from->count;
}

static bool writes_same_component(const MirOperand *a, const MirOperand *b) {
    for (uint32_t i = 0; i < a->count; i++)
        for (uint32_t j = 0; j < b->count; j++)
            if (a->lanes[i] == b->lanes[j]) return true;
    return false;
}

static bool shares_register(const MirProgram *mir, const MirOperand *a, const MirOperand *b) {
    return a->file != FILE_CELLS || cell_info(mir, a->lanes[0])->bundle == cell_info(mir, b->lanes[0])->bundle;
}

static bool could_share_register(const MirProgram *mir, const MirOperand *a, const MirOperand *b) {
    return shares_register(mir, a, b) ||
           cell_bundle(mir, a->lanes[0])->count + cell_bundle(mir, b->lanes[0])->count <= 4;
}

/* Rates how well two operations' sources line up. Returns -1 if they cannot be merged, and otherwise how many of them
 * share a register already. */
static int rate_sources(const MirProgram *mir, const MirOperation *a, const MirOperation *b, bool swapped) {
    int rating = 0;
    for (uint32_t i = 0; i < a->source_count; i++) {
        const MirOperand *other = &b->sources[swapped && i < 2 ? 1 - i : i];
        if (!operands_agree(&a->sources[i], other) || !could_share_register(mir, &a->sources[i], other)) return -1;
        rating += shares_register(mir, &a->sources[i], other);
    }
    return rating;
}

static bool join_lanes(MirProgram *mir, const MirOperation *a, const MirOperation *b, bool swapped,
                       MirOperation *merged) {
    MirCell pairs[MIR_MAX_SOURCES + 1][2];
    uint32_t count = 0;
    MirOperation joined = *a;

    for (uint32_t i = 0; i <= a->source_count; i++) {
        bool is_result = i == a->source_count;
        MirOperand *to = is_result ? &joined.result : &joined.sources[i];
        const MirOperand *from = is_result ? &b->result : &b->sources[swapped && i < 2 ? 1 - i : i];
        pairs[count][0] = to->lanes[0];
        pairs[count][1] = from->lanes[0];
        count += to->file == FILE_CELLS;
        append_lanes(to, from);
    }

    if (mir->is_allocated && mir->target.allows && !mir->target.allows(mir->target.context, &joined)) return false;
    if (!mir_unite(mir, (const MirCell(*)[2])pairs, count)) return false;
    joined.traits &= b->traits | ~MIR_ON_FLOATS;
    joined.location = b->location;
    *merged = joined;
    return true;
}

static MirOperand spread(uint32_t bits, uint8_t count) {
    return (MirOperand){.file = FILE_LITERAL, .count = count, .lanes = {bits, bits, bits, bits}};
}

/* An operation written as x * scale + bias, where the scale and the bias are literals. The move of a literal has no
 * x. */
typedef struct {
    MirOperand x, scale, bias;
    bool scales, biases;
} AffineForm;

static bool as_affine(const MirTarget *target, const MirOperation *operation, AffineForm *affine) {
    const MirOperand *sources = operation->sources;
    uint8_t count = operation->result.count;
    *affine = (AffineForm){sources[MIR_LEFT], spread(ONE, count), spread(0, count), false, false};
    for (uint32_t i = 1; i < operation->source_count; i++)
        if (sources[i].file != FILE_LITERAL) return false;

    if (operation->precise || operation->traits & (MIR_READS | MIR_EFFECT) || *operation->slot_indices) return false;
    if (operation->opcode == target->mov && sources[MIR_OPERAND].file == FILE_LITERAL) {
        *affine = (AffineForm){.scale = spread(0, count), .bias = sources[MIR_OPERAND], .scales = true};
        for (uint32_t i = 0; i < count; i++) affine->biases |= sources[MIR_OPERAND].lanes[i] != 0;
        return target->zero_wins;
    }

    if (operation->opcode == target->mov)
        return target->zero_wins || operation->traits & MIR_ON_FLOATS || sources[MIR_OPERAND].modifiers;
    affine->scales = operation->opcode == target->mul || operation->opcode == target->mad;
    affine->biases = operation->opcode == target->add || operation->opcode == target->mad;
    if (affine->scales) affine->scale = sources[MIR_RIGHT];
    if (affine->biases) affine->bias = sources[operation->source_count - 1];
    return (affine->scales || affine->biases) && sources[MIR_LEFT].file != FILE_LITERAL;
}

static uint32_t count_distinct_literals(const MirOperation operations[2]) {
    uint32_t seen[8 * MIR_MAX_SOURCES], count = 0;
    for (uint32_t i = 0; i < 2 * MIR_MAX_SOURCES; i++) {
        const MirOperand *source = &operations[i % 2].sources[i / 2];
        for (uint32_t lane = 0; lane < source->count && source->file == FILE_LITERAL; lane++) {
            uint32_t at = 0;
            while (at < count && seen[at] != source->lanes[lane]) at++;
            if (at == count) seen[count++] = source->lanes[lane];
        }
    }
    return count;
}

/* Rewrites two moves, sums or products with literals so that they have one opcode. Thus float4(p, 1) becomes a
 * single mad. */
static bool make_alike(const MirTarget *target, MirOperation operations[2]) {
    AffineForm forms[2];
    for (uint32_t i = 0; i < 2; i++)
        if (!as_affine(target, &operations[i], &forms[i])) return false;

    /* The move of a literal borrows the other operation's x, and multiplies that by 0. */
    for (uint32_t i = 0; i < 2; i++) {
        AffineForm *form = &forms[i];
        const MirOperand *other = &forms[1 - i].x;
        if (!form->x.file) {
            form->x = *other;
            form->x.count = form->scale.count;
            for (uint32_t lane = 0; lane < 4; lane++) form->x.lanes[lane] = other->lanes[0];
        }
        if (!form->x.file || form->x.file == target->literal_file) return false;

        if ((form->x.modifiers ^ other->modifiers) == MODIFIER_NEGATE && other->file &&
            form->x.modifiers & MODIFIER_NEGATE) {
            *form =
                (AffineForm){operand_negated(form->x), operand_negated(form->scale), form->bias, true, form->biases};
        }
    }

    bool scales = forms[0].scales || forms[1].scales, biases = forms[0].biases || forms[1].biases;
    if (scales && biases && target->has_few_swizzles) return false;
    uint16_t scaling_opcode = biases ? target->mad : target->mul;
    for (uint32_t i = 0; i < 2; i++) {
        operations[i].opcode = scales ? scaling_opcode : target->add;
        operations[i].traits = MIR_ARITHMETIC | MIR_COMMUTES;
        operations[i].source_count = 2 + (scales && biases);
        operations[i].sources[MIR_LEFT] = forms[i].x;
        operations[i].sources[MIR_RIGHT] = scales ? forms[i].scale : forms[i].bias;
        operations[i].sources[MIR_ADDEND] = scales && biases ? forms[i].bias : (MirOperand){0};
    }
    return !target->literal_file || count_distinct_literals(operations) <= 4;
}

static bool does_the_same(const MirProgram *mir, const MirOperation *a, const MirOperation *b) {
    return a->opcode == b->opcode && a->precise == b->precise && !memcmp(a->imm, b->imm, sizeof a->imm) &&
           *a->slot_indices == *b->slot_indices &&
           (rate_sources(mir, a, b, false) >= 0 || (a->traits & MIR_COMMUTES && rate_sources(mir, a, b, true) >= 0));
}

static bool try_merge(Vectorizer *vectorizer, MirOperation **span, size_t length) {
    MirProgram *mir = vectorizer->mir;
    const MirOperation *a = span[0], *b = span[length];
    MirOperation alike[2];
    if (!does_the_same(mir, a, b)) {
        if (vectorizer->round != WITHIN_REGISTER || mir->is_allocated) return false;
        alike[0] = *a;
        alike[1] = *b;
        a = &alike[0];
        b = &alike[1];
        if (!make_alike(&mir->target, alike) || !does_the_same(mir, a, b)) return false;
    }

    bool follows[LONGEST_SPAN];
    if (!find_followers(vectorizer, span, length, follows)) return false;

    int straight = rate_sources(mir, a, b, false),
        crossed = a->traits & MIR_COMMUTES ? rate_sources(mir, a, b, true) : -1;
    bool swapped = crossed > straight;
    if (!join_lanes(mir, a, b, swapped, span[length]) &&
        (MIN(straight, crossed) < 0 || !join_lanes(mir, a, b, !swapped, span[length])))
        return false;

    move_followers_down(span, length, follows);
    return true;
}

static bool is_candidate(const Vectorizer *vectorizer, const MirOperation *a, const MirOperation *b) {
    if (vectorizer->round == SAME_SOURCE ? a->source_key != b->source_key
                                         : vectorizer->round == ANYWHERE && a->opcode != b->opcode)
        return false;
    if (!(a->traits & MIR_LANEWISE) || a->result.count + b->result.count > 4 || a->saturate != b->saturate ||
        !operands_agree(&a->result, &b->result) || writes_same_component(&a->result, &b->result) ||
        !could_share_register(vectorizer->mir, &a->result, &b->result))
        return false;
    if (vectorizer->round == WITHIN_REGISTER) return shares_register(vectorizer->mir, &a->result, &b->result);
    if (vectorizer->round == ANYWHERE || a->result.file != FILE_CELLS) return true;

    uint32_t a_sink = vectorizer->sinks[a->result.lanes[0]], b_sink = vectorizer->sinks[b->result.lanes[0]];
    return a_sink == b_sink || !a_sink || !b_sink;
}

static bool merge_with_earlier(Vectorizer *vectorizer, size_t at) {
    MirOperation **operations = vectorizer->mir->operations.items;
    const MirOperation *operation = operations[at];
    if (!operation || !(operation->traits & MIR_LANEWISE) || operation->result.count == 4) return false;
    /* Moves stay apart until coalescing has seen them. */
    if (vectorizer->round == SAME_SOURCE && operation->opcode == vectorizer->mir->target.mov &&
        operation->result.file == FILE_CELLS && !operation->saturate && !(operation->traits & MIR_READS))
        return false;

    uint32_t reach = vectorizer->round == ANYWHERE ? SHORT_REACH : REACH;
    for (size_t length = 1; length <= MIN(at, LONGEST_SPAN) && reach; length++) {
        const MirOperation *earlier = operations[at - length];
        if (!earlier) continue;
        if (earlier->traits & MIR_FLOW ||
            (vectorizer->round == SAME_SOURCE && earlier->location != operation->location))
            break;
        if (is_candidate(vectorizer, earlier, operation) && try_merge(vectorizer, &operations[at - length], length))
            return true;
        reach--;
    }
    return false;
}

/* Runs one round of merging over the program. The WITHIN_REGISTER round goes backwards: a merge there unites sources
 * whose producers are still to be visited, so a vector grows from its use. */
static void run_round(Vectorizer *vectorizer, PackingRound round) {
    size_t count = vectorizer->mir->operations.count;
    vectorizer->round = round;

    for (size_t i = 0; i < count; i++) {
        size_t at = round == WITHIN_REGISTER ? count - 1 - i : i;
        while (merge_with_earlier(vectorizer, at) && round != SAME_SOURCE) continue;
    }
    mir_compact(vectorizer->mir);
}

/* Finds the cells that are only moved to one output. The first round does not merge results that go to different
 * outputs. */
static void find_sinks(Vectorizer *vectorizer) {
    enum { MANY = UINT32_MAX };
    const MirProgram *mir = vectorizer->mir;
    vectorizer->sinks = CODEGEN_NEW(mir->codegen, uint32_t, mir->cells.count);

    for (size_t i = 0; i < mir->operations.count; i++) {
        const MirOperation *operation = mir->operations.items[i];
        bool is_export = operation->opcode == mir->target.mov && mir_write_count(operation) &&
                         cell_is_output(mir, operation->result.lanes[0]);
        uint32_t sink = is_export ? cell_info(mir, operation->result.lanes[0])->bundle : MANY;
        MirCell reads[MIR_MAX_READS];

        for (uint32_t j = mir_cells_read(operation, reads); j--;) {
            uint32_t *known = &vectorizer->sinks[reads[j]];
            *known = *known && *known != sink ? MANY : sink;
        }
    }

    for (size_t cell = 0; cell < mir->cells.count; cell++)
        if (vectorizer->sinks[cell] == MANY) vectorizer->sinks[cell] = 0;
}

static Vectorizer begin_packing(MirProgram *mir) {
    size_t cells = mir->cells.count;
    return (Vectorizer){.mir = mir,
                        .read_at = CODEGEN_NEW(mir->codegen, uint32_t, cells),
                        .written_at = CODEGEN_NEW(mir->codegen, uint32_t, cells)};
}

void mir_pack(MirProgram *mir) {
    Vectorizer vectorizer = begin_packing(mir);
    find_sinks(&vectorizer);
    run_round(&vectorizer, SAME_SOURCE);
    mir_coalesce(mir);
    run_round(&vectorizer, WITHIN_REGISTER);
    if (!mir->codegen->optimizes) return;

    run_round(&vectorizer, ANYWHERE);
    run_round(&vectorizer, WITHIN_REGISTER);
}

void mir_pack_registers(MirProgram *mir) {
    assert(mir->is_allocated);
    Vectorizer vectorizer = begin_packing(mir);
    run_round(&vectorizer, WITHIN_REGISTER);
}
