/* Swizzles in shader models 1 to 3. ps_2_0 and ps_2_b have only eight of them, so there it matters which component a
 * cell or a literal is put in. */
#include "bytecode/codegen/sm1/target.h"

int sm1_find_swizzle(const Sm1Target *target, const uint32_t wanted[4], uint32_t mask) {
    uint32_t given = 0, known = 0;
    FOR_EACH_BIT (position, mask) {
        given |= wanted[position] << 2 * position;
        known |= 3u << 2 * position;
    }

    for (size_t i = 0; i < COUNT_OF(sm1_basic_swizzles); i++)
        if ((sm1_basic_swizzles[i] & known) == given) return sm1_basic_swizzles[i];
    if (!sm1_has(target, PROFILE_ANY_SWIZZLE)) return -1;

    /* A position outside the mask repeats the one before it. */
    uint32_t last = wanted[__builtin_ctz(mask)];
    for (uint32_t position = 0; position < 4; position++) {
        if (mask >> position & 1) last = wanted[position];
        given |= last << 2 * position;
    }
    return (int)given;
}

/* Returns the swizzle that a source needs, or -1 if the profile lacks it. Lanes whose components have not been chosen
 * yet are left out. */
int sm1_source_swizzle(const Sm1Target *target, const MirOperation *operation, const MirOperand *source) {
    uint32_t wanted[4], mask = 0;
    for (uint32_t i = 0; i < source->count; i++) {
        uint32_t position = mir_swizzle_position(&target->mir, operation, i),
                 component = operand_component(&target->mir, source, i);
        if (position == ANY_COMPONENT || component == ANY_COMPONENT) continue;
        wanted[position] = component;
        mask |= 1u << position;
    }

    bool takes_none =
        target->profile.version < SM1_3_0 && (operation->opcode == D3DSIO_TEX || operation->opcode == D3DSIO_TEXLDD);
    bool is_in_order = mask == low_bits(source->count) && source->count > 1;
    FOR_EACH_BIT (position, mask) is_in_order &= wanted[position] == position;
    return takes_none || is_in_order ? SM1_NO_SWIZZLE : sm1_find_swizzle(target, wanted, mask);
}

static bool put_literal(Sm1Literals *literals, uint32_t component, uint32_t bits) {
    if (literals->filled >> component & 1) return literals->bits[component] == bits;
    literals->filled |= 1u << component;
    literals->bits[component] = bits;
    return true;
}

/* Finds each of a source's values in `literals`, or adds it in the first free component. Returns the swizzle that reads
 * them, or -1 if they do not fit or the profile lacks that swizzle. */
static int fit_anywhere(const Sm1Target *target, const MirOperand *source, const uint32_t positions[4],
                        Sm1Literals *literals) {
    uint32_t wanted[4], mask = 0;
    for (uint32_t i = 0; i < source->count; i++) {
        uint32_t component = 0;
        while (component < 4 && !(literals->filled >> component & 1 && literals->bits[component] == source->lanes[i]))
            component++;
        if (component == 4 && literals->filled == 0xf) return -1;

        if (component == 4) {
            component = (uint32_t)__builtin_ctz(~literals->filled);
            put_literal(literals, component, source->lanes[i]);
        }
        wanted[positions[i]] = component;
        mask |= 1u << positions[i];
    }
    return sm1_find_swizzle(target, wanted, mask);
}

/* Fits an operation's literal sources, from `next` on, into the one constant register `literals`, and returns whether
 * they fit. It backtracks, trying each source first with any swizzle and then with each of the basic ones. */
static bool fit_sources(const Sm1Target *target, const MirOperation *operation, uint32_t next, Sm1Literals *literals,
                        uint8_t *swizzles) {
    while (next < operation->source_count && operation->sources[next].file != FILE_LITERAL) next++;
    if (next == operation->source_count) return true;

    const MirOperand *source = &operation->sources[next];
    uint32_t positions[4];
    bool are_known = source->count > 1;
    for (uint32_t i = 0; i < source->count; i++) {
        positions[i] = mir_swizzle_position(&target->mir, operation, i);
        are_known &= positions[i] != ANY_COMPONENT;
    }

    for (uint32_t i = 0; i < source->count && !are_known; i++) positions[i] = i;
    bool takes_none = target->mir.target.moves_to_outputs && source->count == 4 &&
                      cell_is_output(&target->mir, operation->result.lanes[0]);
    size_t tries =
        (sm1_has(target, PROFILE_ANY_SWIZZLE) && !takes_none) || source->count == 1 ? 0 : COUNT_OF(sm1_basic_swizzles);

    for (size_t attempt = 0; attempt <= tries; attempt++) {
        Sm1Literals tried = *literals;
        int swizzle = attempt ? sm1_basic_swizzles[attempt - 1] : fit_anywhere(target, source, positions, &tried);
        for (uint32_t i = 0; i < source->count && attempt && swizzle >= 0; i++)
            if (!put_literal(&tried, (uint32_t)swizzle >> 2 * positions[i] & 3, source->lanes[i])) swizzle = -1;
        if (swizzle < 0 || (takes_none && swizzle != SM1_NO_SWIZZLE) ||
            !fit_sources(target, operation, next + 1, &tried, swizzles))
            continue;
        swizzles[next] = (uint8_t)swizzle;
        *literals = tried;
        return true;
    }
    return false;
}

bool sm1_fit_literals(const Sm1Target *target, const MirOperation *operation, Sm1Literals *literals,
                      uint8_t swizzles[MIR_MAX_SOURCES]) {
    return fit_sources(target, operation, 0, literals, swizzles);
}

bool sm1_allows_swizzles(const void *context, const MirOperation *operation) {
    uint8_t swizzles[MIR_MAX_SOURCES];
    for (const MirOperand *source = operation->sources; source < operation->sources + operation->source_count; source++)
        if (source->file != FILE_LITERAL && sm1_source_swizzle(context, operation, source) < 0) return false;
    return sm1_fit_literals(context, operation, &(Sm1Literals){0}, swizzles);
}

typedef struct BundleUse {
    const MirOperation *operation;
    struct BundleUse *next;
} BundleUse;

typedef struct {
    Sm1Target *target;
    const MirBundle *bundle;
    const BundleUse *uses;
    const bool *is_free; /* By cell: nothing but this pass has pinned it. */
    uint32_t least_faults;
    uint8_t best[4];
} ComponentSearch;

static uint32_t count_faults(const ComponentSearch *search) {
    uint32_t faults = 0;
    for (const BundleUse *use = search->uses; use; use = use->next)
        for (const MirOperand *source = use->operation->sources;
             source < use->operation->sources + use->operation->source_count; source++)
            faults += source->file != FILE_LITERAL && sm1_source_swizzle(search->target, use->operation, source) < 0;
    return faults;
}

/* Tries each order of the bundle's cells, from the one at `next` on, and keeps the order with the fewest impossible
 * swizzles. */
static void try_orders(ComponentSearch *search, uint32_t next, uint32_t taken) {
    const MirProgram *mir = &search->target->mir;
    const MirBundle *bundle = search->bundle;
    if (next == bundle->count) {
        uint32_t faults = count_faults(search);
        for (uint32_t i = 0; i < bundle->count && faults < search->least_faults; i++)
            search->best[i] = cell_info(mir, bundle->cells[i])->component;
        search->least_faults = MIN(search->least_faults, faults);
        return;
    }

    MirCellInfo *info = cell_info(mir, bundle->cells[next]);
    FOR_EACH_BIT (component, (search->is_free[bundle->cells[next]] ? 0xf : 1u << info->component) & ~taken) {
        info->component = (uint8_t)component;
        if (search->least_faults) try_orders(search, next + 1, taken | 1u << component);
    }
}

void sm1_choose_components(Sm1Target *target) {
    MirProgram *mir = &target->mir;
    BundleUse **uses = CODEGEN_NEW(target->codegen, BundleUse *, mir->bundles.count);
    bool *is_free = CODEGEN_NEW(target->codegen, bool, mir->cells.count);
    ARRAY_OF(uint32_t) order = {0};
    for (MirCell cell = 0; cell < mir->cells.count; cell++)
        is_free[cell] = cell_info(mir, cell)->component == ANY_COMPONENT;

    for (size_t i = 0; i < mir->operations.count; i++) {
        const MirOperation *operation = mir->operations.items[i];
        for (uint32_t j = 0; j <= operation->source_count; j++) {
            const MirOperand *operand = j < operation->source_count ? &operation->sources[j] : &operation->result;
            if (operand->file != FILE_CELLS || cell_bundle(mir, operand->lanes[0])->count == 1) continue;
            uint32_t bundle = cell_info(mir, operand->lanes[0])->bundle;
            if (!uses[bundle]) ARENA_PUSH(&target->codegen->arena, order, bundle);
            BundleUse *use = CODEGEN_NEW(target->codegen, BundleUse, 0);
            *use = (BundleUse){operation, uses[bundle]};
            uses[bundle] = use;
        }
    }

    /* The bundles are visited forwards, and then again backwards, when the components of all their neighbours are
     * known. */
    for (size_t i = 0; i < 2 * order.count; i++) {
        uint32_t bundle = order.items[i < order.count ? i : 2 * order.count - 1 - i];
        ComponentSearch search = {target, &mir->bundles.items[bundle], uses[bundle], is_free, UINT32_MAX, {0}};
        if (i >= order.count && !count_faults(&search)) continue;
        try_orders(&search, 0, 0);
        for (uint32_t j = 0; j < search.bundle->count; j++)
            cell_info(mir, search.bundle->cells[j])->component = search.best[j];
    }
}
