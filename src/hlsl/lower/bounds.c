/* Interval arithmetic on the IR, which finds that `i < min(n, 4)` is false once i is 4. That lets a loop be unrolled
 * although its count is known only at run time. Integers are read as signed, and a bool as 0 or -1. Below shader
 * model 4 it also finds how far an index can reach, since an array has registers only up to there. */
#include "hlsl/lower/lower.h"
#include <float.h>
#include <math.h>
#include <stdlib.h>

/* One question looks at no more than this many values, and searches no further back than this for a variable's stores.
 */
enum { MAX_VALUES = 200, MAX_SEARCH = 2000 };

typedef struct {
    double low, high;
} Interval;

typedef struct {
    const HlslLowering *l;
    const IrProgram *program;
    uint32_t values_left;
} Search;

static const Interval any_float = {-INFINITY, INFINITY}, any_integer = {INT32_MIN, INT32_MAX};

static Interval float_bounds(Search *search, IrValue value);
static Interval integer_bounds(Search *search, IrValue value);

static Interval either(Interval a, Interval b) { return (Interval){MIN(a.low, b.low), MAX(a.high, b.high)}; }
static Interval least(Interval a, Interval b) { return (Interval){MIN(a.low, b.low), MIN(a.high, b.high)}; }
static Interval greatest(Interval a, Interval b) { return (Interval){MAX(a.low, b.low), MAX(a.high, b.high)}; }
static Interval negative(Interval a) { return (Interval){-a.high, -a.low}; }
static Interval sum(Interval a, Interval b) { return (Interval){a.low + b.low, a.high + b.high}; }
static Interval magnitude(Interval a) { return (Interval){MAX(0, MAX(a.low, -a.high)), MAX(-a.low, a.high)}; }
static Interval as_unsigned(Interval a) { return a.low >= 0 ? a : (Interval){0, UINT32_MAX}; }

static Interval scaled(Interval a, double factor) {
    Interval result = factor == 0 ? (Interval){0, 0} : (Interval){a.low * fabs(factor), a.high * fabs(factor)};
    return factor < 0 ? negative(result) : result;
}

static Interval product(Interval a, Interval b) { return either(scaled(a, b.low), scaled(a, b.high)); }
static Interval is_less(Interval a, Interval b) {
    return (Interval){a.low >= b.high ? 0 : -1, a.high < b.low ? -1 : 0};
}
static Interval opposite(Interval a) { return (Interval){-1 - a.high, -1 - a.low}; }

static int compare_loads(const void *left, const void *right) {
    return (int)((const KnownLoad *)left)->load - (int)((const KnownLoad *)right)->load;
}

typedef Interval Bounder(Search *search, IrValue value);

/* The hull of what a variable may hold at `position`, from its stores back to the first that is certain to have run. */
static Interval stored_bounds(Search *search, IrVariable variable, IrValue position, Bounder *bounds,
                              Interval unknown) {
    Interval hull = {INFINITY, -INFINITY};
    int depth = 0, outermost = 0;
    for (IrValue value = position - 1; position - value < MAX_SEARCH; value--) {
        if (!value) return either(hull, (Interval){0, 0}); /* Variables start as 0. */
        const IrInstruction *at = ir_at(search->program, value);
        if (at->op == IR_LOOP || at->op == IR_END_LOOP) break;
        /* From an ELSE that encloses the LOAD, the search passes through a side that has not run. */
        depth += (at->op == IR_END_IF) - (at->op == IR_IF);
        if (at->op == IR_ELSE && depth == outermost) outermost--;
        outermost = MIN(outermost, depth);
        if (at->op != IR_STORE || at->imm.variable != variable) continue;

        hull = either(hull, bounds(search, ir_stored_value(at)));
        if (depth == outermost) return hull;
    }
    return unknown;
}

static Interval loaded_bounds(Search *search, IrValue load, Bounder *bounds, Interval unknown) {
    size_t count = search->l->known_loads.count;
    const KnownLoad *known =
        count ? bsearch(&(KnownLoad){.load = load}, search->l->known_loads.items, count, sizeof *known, compare_loads)
              : NULL;
    if (known) return bounds(search, known->value);
    return stored_bounds(search, ir_at(search->program, load)->imm.variable, load, bounds, unknown);
}

static int compare_ceilings(const void *left, const void *right) {
    return (int)((const KnownCeiling *)left)->value - (int)((const KnownCeiling *)right)->value;
}

static double known_ceiling(Search *search, IrValue value) {
    size_t count = search->l->ceilings.count;
    const KnownCeiling *known = count ? bsearch(&(KnownCeiling){.value = value}, search->l->ceilings.items, count,
                                                sizeof *known, compare_ceilings)
                                      : NULL;
    return known ? float_bounds(search, known->limit).high - known->gap : INFINITY;
}

static Interval bounds_of_float_operation(Search *search, const IrInstruction *at) {
    Interval x[3] = {any_float, any_float, any_float};
    for (uint32_t i = at->op == IR_SELECT; i < MIN(at->argument_count, COUNT_OF(x)); i++)
        x[i] = (at->op == IR_ITOF || at->op == IR_UTOF ? integer_bounds : float_bounds)(search, at->arguments[i]);

    switch (at->op) {
    case IR_NEG: return negative(x[0]);
    case IR_ABS: return magnitude(x[0]);
    case IR_SAT: return least(greatest(x[0], (Interval){0, 0}), (Interval){1, 1});
    case IR_FRACT: return (Interval){0, 1 - FLT_EPSILON / 2};
    case IR_SIN:
    case IR_COS: return (Interval){-1, 1};
    case IR_ADD: return sum(x[0], x[1]);
    case IR_SUB: return sum(x[0], negative(x[1]));
    case IR_MUL: return product(x[0], x[1]);
    case IR_MAD: return sum(product(x[0], x[1]), x[2]);
    case IR_LERP: return sum(product(sum(x[1], negative(x[0])), x[2]), x[0]);
    case IR_MIN: return least(x[0], x[1]);
    case IR_MAX: return greatest(x[0], x[1]);
    case IR_FLOOR: return (Interval){floor(x[0].low), floor(x[0].high)};
    case IR_TRUNC: return (Interval){trunc(x[0].low), trunc(x[0].high)};
    case IR_CEIL:
    case IR_ROUND: return (Interval){floor(x[0].low), ceil(x[0].high)};
    case IR_SELECT: return either(x[1], x[2]);
    case IR_ITOF: return x[0];
    case IR_UTOF: return as_unsigned(x[0]);
    default: return any_float;
    }
}

static Interval float_bounds(Search *search, IrValue value) {
    const IrInstruction *at = ir_at(search->program, value);
    if (!search->values_left) return any_float;
    search->values_left--;

    double constant = float_of_bits(at->imm.bits);
    Interval result = at->op == IR_CONSTANT             ? (Interval){constant, constant}
                      : at->op == IR_LOAD               ? loaded_bounds(search, value, float_bounds, any_float)
                      : ir_has_trait(at, IR_ARITHMETIC) ? bounds_of_float_operation(search, at)
                                                        : any_float;
    double ceiling = known_ceiling(search, value);
    result.high = MIN(result.high, ceiling);
    /* Rounding to a float keeps the order of numbers, so rounded bounds hold for the rounded result. */
    return result.low <= result.high ? (Interval){(float)result.low, (float)result.high} : any_float;
}

static Interval bounds_of_integer_operation(Search *search, const IrInstruction *at) {
    bool takes_floats = at->op == IR_LT || at->op == IR_GE || at->op == IR_FTOI || at->op == IR_FTOU;
    Interval x[3] = {any_integer, any_integer, any_integer};
    for (uint32_t i = at->op == IR_SELECT; i < MIN(at->argument_count, COUNT_OF(x)); i++)
        x[i] = (takes_floats ? float_bounds : integer_bounds)(search, at->arguments[i]);
    Interval a = as_unsigned(x[0]), b = as_unsigned(x[1]);
    bool are_bools = x[0].low >= -1 && x[0].high <= 0 && x[1].low >= -1 && x[1].high <= 0;

    switch (at->op) {
    case IR_LT:
    case IR_ILT: return is_less(x[0], x[1]);
    case IR_GE:
    case IR_IGE: return opposite(is_less(x[0], x[1]));
    case IR_ULT: return is_less(a, b);
    case IR_UGE: return opposite(is_less(a, b));
    case IR_EQ:
    case IR_NE:
    case IR_IEQ:
    case IR_INE: return (Interval){-1, 0};
    case IR_NOT: return opposite(x[0]);
    case IR_AND: return are_bools ? greatest(x[0], x[1]) : (Interval){0, MIN(a.high, b.high)};
    case IR_OR: return are_bools ? least(x[0], x[1]) : any_integer;
    case IR_SELECT: return either(x[1], x[2]);
    case IR_FTOI: return (Interval){trunc(MAX(x[0].low, INT32_MIN)), trunc(MIN(x[0].high, INT32_MAX))};
    case IR_FTOU: return (Interval){0, trunc(MAX(x[0].high, 0))};
    case IR_INEG: return negative(x[0]);
    case IR_IADD: return sum(x[0], x[1]);
    case IR_ISUB: return sum(x[0], negative(x[1]));
    case IR_IMUL: return product(x[0], x[1]);
    case IR_IMIN: return least(x[0], x[1]);
    case IR_IMAX: return greatest(x[0], x[1]);
    case IR_UMIN: return least(a, b);
    case IR_UMAX: return greatest(a, b);
    case IR_UDIV: return b.low ? (Interval){0, floor(a.high / b.low)} : any_integer;
    case IR_UMOD: return b.low ? (Interval){0, b.high - 1} : any_integer;
    case IR_SHL: return b.high < 32 ? product(x[0], (Interval){exp2(b.low), exp2(b.high)}) : any_integer;
    case IR_ISHR:
    case IR_USHR:
        return b.high < 32 && (at->op == IR_USHR || x[0].low >= 0) ? (Interval){0, floor(a.high / exp2(b.low))}
                                                                   : any_integer;
    default: return any_integer;
    }
}

static Interval integer_bounds(Search *search, IrValue value) {
    const IrInstruction *at = ir_at(search->program, value);
    if (!search->values_left) return any_integer;
    search->values_left--;

    Interval result = at->op == IR_CONSTANT             ? (Interval){(int32_t)at->imm.bits, (int32_t)at->imm.bits}
                      : at->op == IR_LOAD               ? loaded_bounds(search, value, integer_bounds, any_integer)
                      : ir_has_trait(at, IR_ARITHMETIC) ? bounds_of_integer_operation(search, at)
                                                        : any_integer;
    /* As in fxc, a signed sum or product is taken not to overflow. Any other result that is out of range has its top
     * bit set. */
    if (at->op == IR_IADD || at->op == IR_ISUB || at->op == IR_IMUL || at->op == IR_INEG)
        result = (Interval){MAX(result.low, INT32_MIN), MIN(result.high, INT32_MAX)};
    return result.low >= INT32_MIN && result.low <= result.high && result.high <= INT32_MAX ? result : any_integer;
}

bool lower_is_never_true(HlslLowering *l, IrValue condition) {
    if (ir_failed(&l->builder)) return false;
    Search search = {l, &l->builder.program, MAX_VALUES};
    Interval truth = integer_bounds(&search, condition);
    lower_count_steps(l, MAX_VALUES - search.values_left);
    return truth.low == 0 && truth.high == 0;
}

static Interval find_float_bounds(HlslLowering *l, IrValue value) {
    if (ir_failed(&l->builder)) return any_float;
    Search search = {l, &l->builder.program, MAX_VALUES};
    Interval bounds = float_bounds(&search, value);
    lower_count_steps(l, MAX_VALUES - search.values_left);
    return bounds;
}

uint32_t lower_highest_index(HlslLowering *l, IrValue index) {
    /* An index with a fraction is rounded on its way to the address register. */
    double highest = ceil(find_float_bounds(l, index).high);
    return highest >= 0 && highest < HLSL_MAX_ARRAY ? (uint32_t)highest : HLSL_MAX_ARRAY;
}

bool lower_may_be_negative(HlslLowering *l, IrValue value) { return find_float_bounds(l, value).low < 0; }

void lower_note_ceiling(HlslLowering *l, KnownCeiling ceiling) {
    if (!l->ceilings.count || ARRAY_LAST(l->ceilings).value < ceiling.value)
        ARENA_PUSH(&l->c->arena, l->ceilings, ceiling);
}

/* The bounds of one side of a loop's condition, as they are before the loop. A counter's step is left out. */
static Interval bounds_before_loop(HlslLowering *l, IrValue start, IrValue side) {
    Search search = {l, &l->builder.program, MAX_VALUES};
    const IrInstruction *at = ir_at(search.program, side);
    if (at->op == IR_ADD || at->op == IR_SUB) at = ir_at(search.program, ir_left(at));
    return at->op == IR_LOAD && side > start ? stored_bounds(&search, at->imm.variable, start, float_bounds, any_float)
                                             : float_bounds(&search, side);
}

bool lower_has_few_iterations(HlslLowering *l, IrValue start, IrValue test) {
    enum { FEW = 32 };
    const IrInstruction *comparison = ir_at(&l->builder.program, test);
    if (comparison->op != IR_LT && comparison->op != IR_GE) return false;
    Interval left = bounds_before_loop(l, start, ir_left(comparison)),
             right = bounds_before_loop(l, start, ir_right(comparison));
    return (comparison->op == IR_LT ? right.high - left.low : left.high - right.low) <= FEW;
}
