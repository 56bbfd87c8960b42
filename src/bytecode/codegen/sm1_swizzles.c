/* Swizzles in shader models 1 to 3. ps_2_0 and ps_2_b have only eight, so there it matters which component a cell or a
 * literal is in. */
#include "bytecode/codegen/sm1_target.h"

static const uint8_t basic_swizzles[] = {SM1_REPLICATE(0),        SM1_REPLICATE(1),       SM1_REPLICATE(2),
                                         SM1_REPLICATE(3),        SM1_NO_SWIZZLE,         SM1_SWIZZLE(1, 2, 0, 3),
                                         SM1_SWIZZLE(2, 0, 1, 3), SM1_SWIZZLE(3, 2, 1, 0)};

int sm1_find_swizzle(const Sm1Target *target, const uint32_t wanted[4], uint32_t mask) {
    uint32_t given = 0, known = 0, last = 0;
    FOR_EACH_BIT (position, mask) {
        given |= wanted[position] << 2 * position;
        known |= 3u << 2 * position;
    }
    for (size_t i = 0; i < COUNT_OF(basic_swizzles); i++)
        if ((basic_swizzles[i] & known) == given) return basic_swizzles[i];
    if (!sm1_has(target, PROFILE_ANY_SWIZZLE)) return -1;
    for (uint32_t position = 0; position < 4; position++) {
        last = mask >> position & 1 ? wanted[position] : position ? last : wanted[__builtin_ctz(mask)];
        given |= last << 2 * position;
    }
    return (int)given;
}

/* Leaves out the lanes whose components are not chosen yet. */
int sm1_source_swizzle(const Sm1Target *target, const Step *step, const Operand *source) {
    uint32_t wanted[4], mask = 0;
    for (uint32_t i = 0; i < source->count; i++) {
        uint32_t position = step_position(&target->machine, step, i),
                 component = operand_component(&target->machine, source, i);
        if (position == ANY_COMPONENT || component == ANY_COMPONENT) continue;
        wanted[position] = component;
        mask |= 1u << position;
    }
    bool takes_none =
        target->profile.version < SM1_3_0 && (step->opcode == D3DSIO_TEX || step->opcode == D3DSIO_TEXLDD);
    bool is_in_order = mask == low_bits(source->count) && source->count > 1;
    FOR_EACH_BIT (position, mask) is_in_order &= wanted[position] == position;
    return takes_none || is_in_order ? SM1_NO_SWIZZLE : sm1_find_swizzle(target, wanted, mask);
}

static bool put_literal(Literals *literals, uint32_t component, uint32_t bits) {
    if (literals->filled >> component & 1) return literals->bits[component] == bits;
    literals->filled |= 1u << component;
    literals->bits[component] = bits;
    return true;
}

/* Adds a source's values where they already are, or else in the first free components. */
static int fit_anywhere(const Sm1Target *target, const Operand *source, const uint32_t positions[4],
                        Literals *literals) {
    uint32_t wanted[4], mask = 0;
    for (uint32_t i = 0; i < source->count; i++) {
        uint32_t component = 0;
        while (component < 4 && !(literals->filled >> component & 1 && literals->bits[component] == source->lanes[i]))
            component++;
        if (component == 4 && literals->filled == 0xf) return -1;
        if (component == 4)
            put_literal(literals, component = (uint32_t)__builtin_ctz(~literals->filled), source->lanes[i]);
        wanted[positions[i]] = component;
        mask |= 1u << positions[i];
    }
    return sm1_find_swizzle(target, wanted, mask);
}

static bool fit_sources(const Sm1Target *target, const Step *step, uint32_t next, Literals *literals,
                        uint8_t *swizzles) {
    while (next < step->source_count && step->sources[next].file != FILE_LITERAL) next++;
    if (next == step->source_count) return true;
    const Operand *source = &step->sources[next];
    uint32_t positions[4];
    bool are_known = source->count > 1;
    for (uint32_t i = 0; i < source->count; i++)
        are_known &= (positions[i] = step_position(&target->machine, step, i)) != ANY_COMPONENT;
    for (uint32_t i = 0; i < source->count && !are_known; i++) positions[i] = i;
    size_t tries = sm1_has(target, PROFILE_ANY_SWIZZLE) || source->count == 1 ? 0 : COUNT_OF(basic_swizzles);
    for (size_t attempt = 0; attempt <= tries; attempt++) {
        Literals tried = *literals;
        int swizzle = attempt ? basic_swizzles[attempt - 1] : fit_anywhere(target, source, positions, &tried);
        for (uint32_t i = 0; i < source->count && attempt && swizzle >= 0; i++)
            if (!put_literal(&tried, (uint32_t)swizzle >> 2 * positions[i] & 3, source->lanes[i])) swizzle = -1;
        if (swizzle < 0 || !fit_sources(target, step, next + 1, &tried, swizzles)) continue;
        swizzles[next] = (uint8_t)swizzle;
        *literals = tried;
        return true;
    }
    return false;
}

bool sm1_fit_literals(const Sm1Target *target, const Step *step, Literals *literals, uint8_t swizzles[STEP_SOURCES]) {
    return fit_sources(target, step, 0, literals, swizzles);
}

bool sm1_allows_swizzles(const void *context, const Step *step) {
    uint8_t swizzles[STEP_SOURCES];
    for (const Operand *source = step->sources; source < step->sources + step->source_count; source++)
        if (source->file != FILE_LITERAL && sm1_source_swizzle(context, step, source) < 0) return false;
    return sm1_fit_literals(context, step, &(Literals){0}, swizzles);
}

typedef struct Use {
    const Step *step;
    struct Use *next;
} Use;

typedef struct {
    Sm1Target *target;
    const Bundle *bundle;
    const Use *uses;
    const bool *is_free; /* By cell: nothing but this pass has pinned it. */
    uint32_t least_faults;
    uint8_t best[4];
} Search;

static uint32_t count_faults(const Search *search) {
    uint32_t faults = 0;
    for (const Use *use = search->uses; use; use = use->next)
        for (const Operand *source = use->step->sources; source < use->step->sources + use->step->source_count;
             source++)
            faults += source->file != FILE_LITERAL && sm1_source_swizzle(search->target, use->step, source) < 0;
    return faults;
}

static void try_orders(Search *search, uint32_t next, uint32_t taken) {
    const Machine *machine = &search->target->machine;
    const Bundle *bundle = search->bundle;
    if (next == bundle->count) {
        uint32_t faults = count_faults(search);
        for (uint32_t i = 0; i < bundle->count && faults < search->least_faults; i++)
            search->best[i] = cell_info(machine, bundle->cells[i])->component;
        search->least_faults = MIN(search->least_faults, faults);
        return;
    }
    CellInfo *info = cell_info(machine, bundle->cells[next]);
    FOR_EACH_BIT (component, (search->is_free[bundle->cells[next]] ? 0xf : 1u << info->component) & ~taken) {
        info->component = (uint8_t)component;
        if (search->least_faults) try_orders(search, next + 1, taken | 1u << component);
    }
}

void sm1_choose_components(Sm1Target *target) {
    Machine *machine = &target->machine;
    Use **uses = JOB_NEW(target->job, Use *, machine->bundles.count);
    bool *is_free = JOB_NEW(target->job, bool, machine->cells.count);
    ARRAY_OF(uint32_t) order = {0};
    for (Cell cell = 0; cell < machine->cells.count; cell++)
        is_free[cell] = cell_info(machine, cell)->component == ANY_COMPONENT;
    for (size_t i = 0; i < machine->steps.count; i++) {
        const Step *step = machine->steps.items[i];
        for (uint32_t j = 0; j <= step->source_count; j++) {
            const Operand *operand = j < step->source_count ? &step->sources[j] : &step->result;
            if (operand->file != FILE_CELLS || cell_bundle(machine, operand->lanes[0])->count == 1) continue;
            uint32_t bundle = cell_info(machine, operand->lanes[0])->bundle;
            if (!uses[bundle]) JOB_PUSH(target->job, order, bundle);
            Use *use = JOB_NEW(target->job, Use, 0);
            *use = (Use){step, uses[bundle]};
            uses[bundle] = use;
        }
    }
    /* Forwards, and then backwards with every neighbour known. */
    for (size_t i = 0; i < 2 * order.count; i++) {
        uint32_t bundle = order.items[i < order.count ? i : 2 * order.count - 1 - i];
        Search search = {target, &machine->bundles.items[bundle], uses[bundle], is_free, UINT32_MAX, {0}};
        if (i >= order.count && !count_faults(&search)) continue;
        try_orders(&search, 0, 0);
        for (uint32_t j = 0; j < search.bundle->count; j++)
            cell_info(machine, search.bundle->cells[j])->component = search.best[j];
    }
}
