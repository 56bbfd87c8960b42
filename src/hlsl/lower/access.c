/* Loads and stores through references. A subscript that is not constant becomes part of an address where the home has
 * addresses, and otherwise a choice among all that it could name. */
#include "hlsl/lower/lower.h"

/* Shorter local arrays are cheaper to choose from than to index. */
enum { SHORTEST_INDEXED = 3 };

typedef struct {
    const Reference *reference;
    const Type *type; /* As it is stored. */
    Home *home;
    IrValue step;    /* What the subscripts add to the address: registers, or bytes of memory. */
    IrValue element; /* The vertex, or the element of shared memory that is structured. */
} Access;

static uint32_t component_of(const Reference *reference, uint32_t offset, uint32_t i) {
    return offset + (reference->map ? reference->map[i] : i);
}

static void put_in_table(Lowering *l, Home *home) {
    const uint8_t *bases = hlsl_bases(l->c, home->type);
    uint32_t size = ALIGN_UP(hlsl_layout(l->c, home->type, LAYOUT_REGISTERS)->size, 4);
    lower_count_steps(l, size);
    home->words = hlsl_words(l->c, home->type, LAYOUT_REGISTERS);
    home->start = l->table.count;
    home->in_table = true;
    for (uint32_t i = 0; i < size; i++) ARENA_PUSH(&l->c->arena, l->table, 0);
    uint32_t *words = l->table.items + home->start;
    for (uint32_t i = 0; i < home->type->components; i++)
        lower_is_constant(l, lower_to_word(l, home->values[i], bases[i]), &words[home->words[i]]);
    /* A function's constant array comes here once for each call. */
    for (uint32_t i = 0; i < l->tables.count; i++) {
        uint32_t start = l->tables.items[i];
        if (start + size > home->start || memcmp(l->table.items + start, words, size * sizeof *words) != 0) continue;
        l->table.count = home->start;
        home->start = start;
        return;
    }
    ARENA_PUSH(&l->c->arena, l->tables, home->start);
}

static bool is_addressed(Lowering *l, Home *home, const Subscript *subscript) {
    const Type *whole = subscript->whole;
    if (home->kind == HOME_VERTICES) return whole == home->type;
    if (home->kind == HOME_TEXEL || !l->profile || (whole->has_objects && !whole->has_numbers)) return false;
    if (home->kind == HOME_MEMORY) return true;
    if (whole->kind != TYPE_ARRAY || whole->has_objects) return false;
    bool has_addresses = l->has_integers || l->profile->stage == IR_VERTEX;
    if (home->kind == HOME_UNIFORM || home->kind == HOME_ARRAY) return has_addresses;
    if (home->type->has_objects || (home->type->has_doubles && l->has_doubles)) return false;
    if (home->kind == HOME_VALUES && has_addresses && !home->in_table &&
        lower_all_constant(l, (Value){home->values, home->type->components}))
        put_in_table(l, home);
    if (home->in_table) return true;
    if (home->variable && !home->variable->is_indexed && l->has_integers && subscript->count >= SHORTEST_INDEXED)
        l->again = home->variable->is_indexed = true;
    return false;
}

static void add_to_address(Lowering *l, Access *access, const Subscript *subscript) {
    const Home *home = access->home;
    IrValue index = l->has_integers ? subscript->index : IR(l->ir, FTOI, subscript->index);
    if (home->kind == HOME_VERTICES || (home->element_words && subscript->whole == home->type)) {
        access->element = index;
        return;
    }
    uint32_t words = home->words[subscript->offset + subscript->stride] - home->words[subscript->offset];
    IrValue step = IR(l->ir, IMUL, index, ir_bits(l->ir, home->kind == HOME_MEMORY ? words * 4 : words / 4));
    access->step = access->step ? IR(l->ir, IADD, access->step, step) : step;
}

/* Takes the subscripts that are part of the address. Returns the others. */
static const Subscript *begin_access(Lowering *l, Access *access, const Reference *reference) {
    const Subscript *choices = NULL;
    *access = (Access){.reference = reference,
                       .type = reference->stored ? reference->stored : reference->type,
                       .home = reference->home};
    for (const Subscript *subscript = reference->subscripts; subscript; subscript = subscript->outer) {
        if (is_addressed(l, access->home, subscript)) {
            add_to_address(l, access, subscript);
            continue;
        }
        Subscript *copy = arena_duplicate(&l->c->arena, subscript, sizeof *subscript);
        copy->outer = choices;
        choices = copy;
    }
    return choices;
}

static IrValue plus(Lowering *l, IrValue step, uint32_t constant) {
    return step ? IR(l->ir, IADD, step, ir_bits(l->ir, constant)) : ir_bits(l->ir, constant);
}

static Home address_of(Lowering *l, const Access *access, uint32_t word) {
    Home home = *access->home;
    if (home.element_words) {
        home.address[0] = plus(l, access->element, word / home.element_words);
        word %= home.element_words;
    }
    home.address[home.dimension == IR_STRUCTURED_BUFFER] = plus(l, access->step, 4 * word);
    return home;
}

Home lower_address_of(Lowering *l, const Reference *reference) {
    Access access;
    HomeKind kind = reference->home->kind;
    if ((kind != HOME_MEMORY && kind != HOME_TEXEL) || (kind == HOME_TEXEL && reference->home->type->components > 1))
        hlsl_error(l->c, l->unit->place, 3669, "interlocked targets must be groupshared or scalar UAV elements");
    begin_access(l, &access, reference);
    if (kind == HOME_TEXEL) return *access.home;
    return address_of(l, &access, access.home->words[component_of(reference, reference->offset, 0)]);
}

IrValue lower_access(Lowering *l, IrOp op, const Home *home, Value operands, uint32_t detail) {
    IrValue arguments[IR_MEMORY_ARGUMENTS] = {[IR_MEMORY_LEVEL] = home->level};
    memcpy(&arguments[IR_MEMORY_ADDRESS], home->address, sizeof home->address);
    for (uint32_t i = 0; i < operands.count; i++) arguments[IR_MEMORY_VALUE + i] = operands.at[i];
    return ir_emit(
        l->ir, op, arguments, IR_MEMORY_ARGUMENTS,
        IR_IMM(.resource = {.id = home->id, .space = home->space, .dimension = home->dimension, .detail = detail}));
}

Value lower_extract(Lowering *l, IrValue tuple, uint32_t count) {
    Value value = lower_new(l, count);
    for (uint32_t i = 0; i < count; i++) value.at[i] = ir_extract(l->ir, tuple, i);
    return value;
}

Value lower_read(Lowering *l, const Home *home, uint32_t count) {
    return lower_extract(l, lower_access(l, home->space == IR_SRV ? IR_READ : IR_MEMORY_LOAD, home, (Value){0}, 0),
                         count);
}

/* A word of memory, and where its value is. */
typedef struct {
    uint32_t word;
    IrValue *value;
} Move;
typedef ARRAY_OF(Move) Moves;

static void insert_by_word(Lowering *l, Moves *moves, Move move) {
    ARENA_PUSH(&l->c->arena, *moves, move);
    uint32_t at = moves->count - 1;
    for (; at && moves->items[at - 1].word > move.word; at--) moves->items[at] = moves->items[at - 1];
    moves->items[at] = move;
}

/* Moves words to or from a buffer, up to four neighbours at a time. Doubles also have high words. */
static void move_words(Lowering *l, const Access *access, uint32_t offset, Value words, Value high_words,
                       bool storing) {
    const uint8_t *bases = hlsl_bases(l->c, access->type);
    uint32_t element_words = access->home->element_words;
    Moves moves = {0};
    for (uint32_t i = 0; i < words.count; i++) {
        uint32_t word = access->home->words[component_of(access->reference, offset, i)];
        insert_by_word(l, &moves, (Move){word, &words.at[i]});
        if (lower_is_double(l, bases[i])) insert_by_word(l, &moves, (Move){word + 1, &high_words.at[i]});
    }
    for (uint32_t i = 0, count; i < moves.count; i += count) {
        const Move *first = &moves.items[i];
        IrValue run[4];
        for (count = 0; count < 4 && i + count < moves.count; count++) {
            uint32_t word = first[count].word;
            if (word != first->word + count || (count && element_words && !(word % element_words))) break;
            if (storing) run[count] = *first[count].value;
        }
        Home home = address_of(l, access, first->word);
        if (storing) {
            lower_access(l, IR_MEMORY_STORE, &home, (Value){run, count}, 0);
            continue;
        }
        Value loaded = lower_read(l, &home, count);
        for (uint32_t j = 0; j < count; j++) *first[j].value = loaded.at[j];
    }
}

static Value room_for_high_words(Lowering *l, const Type *type) {
    return type->has_doubles ? lower_new(l, type->components) : (Value){0};
}

static IrValue load_word(Lowering *l, const Access *access, uint32_t component, bool is_high) {
    const Home *home = access->home;
    if (home->kind == HOME_VERTICES) {
        uint32_t each = home->type->element->components;
        const Slot *slot = &home->slots[component % each];
        IrValue vertex = plus(l, access->element, component / each);
        return ir_emit(
            l->ir, IR_VERTEX_INPUT, &vertex, 1,
            IR_IMM(.io = {.slot = slot->element, .component = slot->component, .is_own_point = home->own_points}));
    }
    uint32_t word = home->start + home->words[component] + is_high;
    if (home->kind == HOME_ARRAY) return ir_array_load(l->ir, home->id, plus(l, access->step, word / 4), word % 4);
    if (!access->step) return ir_uniform(l->ir, home->id, word);
    if (!home->in_table) return ir_uniform_at(l->ir, home->id, word, access->step);
    uint32_t span = DIVIDE_UP(home->start + hlsl_layout(l->c, home->type, LAYOUT_REGISTERS)->size, 4) - word / 4;
    return ir_emit(l->ir, IR_UNIFORM_AT, &access->step, 1,
                   IR_IMM(.uniform = {.buffer = SHADER_TABLE, .word = word, .span = span}));
}

static Value load_at(Lowering *l, const Access *access, uint32_t offset) {
    const Home *home = access->home;
    const Reference *reference = access->reference;
    bool holds_values = home->kind == HOME_VALUES && !access->step;
    if (holds_values && !reference->map) return (Value){home->values + offset, reference->type->components};
    const uint8_t *bases = hlsl_bases(l->c, access->type);
    Value value = lower_new(l, reference->type->components), high = room_for_high_words(l, access->type), texel = {0};
    if (home->kind == HOME_MEMORY) move_words(l, access, offset, value, high, false);
    if (home->kind == HOME_TEXEL) texel = lower_read(l, home, home->type->components);
    for (uint32_t i = 0; i < value.count; i++) {
        uint32_t component = component_of(reference, offset, i);
        bool is_double = lower_is_double(l, bases[i]);
        if (holds_values || home->kind == HOME_VARIABLES) {
            value.at[i] =
                holds_values ? home->values[component] : lower_load_variable(l, home->id, home->type, component);
        } else if (bases[i] == BASE_OBJECT) {
            value.at[i] = ir_bits(l->ir, home->objects[component]);
        } else {
            if (home->kind != HOME_MEMORY)
                value.at[i] = texel.at ? texel.at[component] : load_word(l, access, component, false);
            if (home->kind != HOME_MEMORY && is_double) high.at[i] = load_word(l, access, component, true);
            value.at[i] = is_double ? lower_join(l, (IrDouble){value.at[i], high.at[i]})
                                    : lower_from_word(l, value.at[i], bases[i]);
        }
    }
    return value;
}

static IrValue is_choice(Lowering *l, const Subscript *subscript, uint32_t choice) {
    IrValue operands[] = {subscript->index, lower_integer(l, BASE_INT, (int32_t)choice)};
    return ir_emit(l->ir, l->has_integers ? IR_IEQ : IR_EQ, operands, 2, NULL);
}

/* How many registers apart the choices for a component lie, if they are evenly spaced in one uniform; or else 0. */
static uint32_t uniform_spacing(Lowering *l, const Value *choices, uint32_t count, uint32_t component) {
    const IrProgram *program = &l->builder.program;
    const IrInstruction *first = ir_at(program, choices[0].at[component]);
    uint32_t word = first->imm.uniform.word, words = ir_at(program, choices[1].at[component])->imm.uniform.word - word;
    for (uint32_t i = 0; i < count; i++) {
        const IrInstruction *read = ir_at(program, choices[i].at[component]);
        if (read->op != IR_UNIFORM || read->imm.uniform.buffer != first->imm.uniform.buffer ||
            read->imm.uniform.word != word + i * words)
            return 0;
    }
    return words % 4 == 0 && (int32_t)words > 0 &&
                   lower_is_one_uniform(l, first->imm.uniform.buffer, word, word + (count - 1) * words)
               ? words / 4
               : 0;
}

static IrValue choose_component(Lowering *l, const Subscript *subscript, const Value *choices, uint32_t component) {
    IrValue value = choices[0].at[component];
    /* Direct3D 9's vertex shaders have an address register, and no cheap way to choose. */
    uint32_t spacing = l->profile && !l->has_integers && l->profile->stage == IR_VERTEX
                           ? uniform_spacing(l, choices, subscript->count, component)
                           : 0;
    if (spacing) {
        IrValue step = IR(l->ir, IMUL, IR(l->ir, FTOI, subscript->index), ir_bits(l->ir, spacing));
        const IrInstruction *first = ir_at(&l->builder.program, value);
        return ir_uniform_at(l->ir, first->imm.uniform.buffer, first->imm.uniform.word, step);
    }
    /* As with fxc, an index out of range gives 0 in Direct3D 9's pixel shaders. Elsewhere it is undefined. */
    bool has_default = l->profile && !l->has_integers && l->profile->stage == IR_PIXEL;
    if (has_default) value = ir_bits(l->ir, 0);
    for (uint32_t i = !has_default; i < subscript->count; i++) {
        /* In Direct3D 9's vertex shaders, a test for equality takes longer. */
        IrValue test = l->has_integers || has_default ? is_choice(l, subscript, i)
                                                      : IR(l->ir, GE, subscript->index, ir_float(l->ir, (float)i));
        value = lower_select(l, test, choices[i].at[component], value);
    }
    return value;
}

static Value load_choices(Lowering *l, const Access *access, const Subscript *subscript, uint32_t offset) {
    if (!subscript) return load_at(l, access, offset);
    Value *choices = NEW(l->c, Value, subscript->count), value = lower_new(l, access->type->components);
    lower_count_steps(l, subscript->count * MAX(value.count, 4));
    for (uint32_t i = 0; i < subscript->count; i++)
        choices[i] = load_choices(l, access, subscript->outer, offset + i * subscript->stride);
    for (uint32_t i = 0; i < value.count; i++) value.at[i] = choose_component(l, subscript, choices, i);
    return value;
}

Value lower_load(Lowering *l, const Reference *reference) {
    Access access;
    const Subscript *choices = begin_access(l, &access, reference);
    return lower_convert(l, load_choices(l, &access, choices, reference->offset), access.type, reference->type);
}

static void store_texel(Lowering *l, const Access *access, uint32_t offset, Value words) {
    const Home *home = access->home;
    if (words.count != home->type->components)
        hlsl_error(l->c, l->unit->place, 3676, "typed UAV stores must write all declared components");
    IrValue texel[4];
    for (uint32_t i = 0; i < 4; i++) texel[i] = words.at[0];
    for (uint32_t i = 0; i < words.count; i++) texel[component_of(access->reference, offset, i)] = words.at[i];
    lower_access(l, IR_MEMORY_STORE, home, (Value){texel, 4}, 0);
}

static void store_at(Lowering *l, const Access *access, uint32_t offset, Value value) {
    const Home *home = access->home;
    if (home->kind == HOME_VARIABLES) {
        lower_count_steps(l, value.count);
        for (uint32_t i = 0; i < value.count; i++)
            lower_store_variable(l, home->id, home->type, component_of(access->reference, offset, i), value.at[i]);
        return;
    }
    const uint8_t *bases = hlsl_bases(l->c, access->type);
    Value words = lower_new(l, value.count), high = room_for_high_words(l, access->type);
    for (uint32_t i = 0; i < value.count; i++) {
        IrDouble both = lower_is_double(l, bases[i]) ? lower_split(l, value.at[i])
                                                     : (IrDouble){lower_to_word(l, value.at[i], bases[i]), 0};
        words.at[i] = both.low;
        if (high.at) high.at[i] = both.high;
    }
    if (home->kind == HOME_MEMORY) move_words(l, access, offset, words, high, true);
    if (home->kind == HOME_TEXEL) store_texel(l, access, offset, words);
    for (uint32_t i = 0; home->kind == HOME_ARRAY && i < words.count; i++) {
        uint32_t word = home->words[component_of(access->reference, offset, i)];
        ir_array_store(l->ir, home->id, plus(l, access->step, word / 4), word % 4, words.at[i]);
    }
}

static void store_choices(Lowering *l, const Access *access, const Subscript *choices, uint32_t offset, Value value,
                          IrValue chosen) {
    if (!choices) {
        store_at(l, access, offset,
                 chosen ? EACH(SELECT, lower_one(l, chosen), value, load_at(l, access, offset)) : value);
        return;
    }
    for (uint32_t i = 0; i < choices->count; i++) {
        IrValue test = is_choice(l, choices, i);
        store_choices(l, access, choices->outer, offset + i * choices->stride, value,
                      chosen ? IR(l->ir, AND, chosen, test) : test);
    }
}

void lower_store(Lowering *l, const Reference *reference, Value value) {
    HomeKind kind = reference->home->kind;
    if (kind == HOME_VALUES || kind == HOME_UNIFORM || kind == HOME_VERTICES) {
        l->met_variable = true;
        if (l->only_constants) return;
        hlsl_error(l->c, l->unit->place, 3025, "l-value specifies const object");
    }
    Access access;
    const Subscript *choices = begin_access(l, &access, reference);
    store_choices(l, &access, choices, reference->offset, lower_convert(l, value, reference->type, access.type), 0);
}

void lower_assign(Lowering *l, const Expression *target, Value value, const Type *type) {
    Reference reference = lower_reference(l, target);
    lower_store(l, &reference, lower_convert(l, value, type, target->type));
}
