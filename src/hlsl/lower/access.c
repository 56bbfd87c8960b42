/* Loads from and stores to lvalues, for every kind of storage.
 *
 * A dynamic subscript becomes part of the address if the storage can be indexed at run time. Otherwise a load reads
 * every element that the subscript could name and selects one, and a store writes every element conditionally. */
#include "hlsl/lower/lower.h"
#include "bytecode/dxbc/code.h"

/* For a local array with fewer elements than this, selecting is cheaper than indexing. */
enum { MIN_INDEXED_LENGTH = 3 };

/* One load or store, with the dynamic parts of its address. Each of those is 0 if there is none. */
typedef struct {
    const Lvalue *lvalue;
    const HlslType *type; /* The type in storage. */
    HlslStorage *storage;
    IrValue dynamic_offset; /* What the subscripts add to the address: in registers, or for memory in bytes. */
    uint64_t reach;         /* Below shader model 4, the most that they add. */
    IrValue element; /* The index of the vertex, or of the element of an array of resources or a groupshared one. */
} LvalueAccess;

/* Returns the index in the storage of the lvalue's component i. */
static uint32_t component_of(const Lvalue *lvalue, uint32_t offset, uint32_t i) {
    return offset + (lvalue->map ? lvalue->map[i] : i);
}

/* Copies an array of constants to the shader's table, where it can be indexed at run time. */
static void put_in_table(HlslLowering *l, HlslStorage *storage) {
    const uint8_t *bases = hlsl_base_types(l->c, storage->type);
    uint32_t size = ALIGN_UP(hlsl_layout(l->c, storage->type, LAYOUT_REGISTERS)->size, 4);
    lower_count_steps(l, size);
    storage->words = hlsl_word_offsets(l->c, storage->type, LAYOUT_REGISTERS);
    storage->start = l->table.count;
    storage->in_table = true;

    for (uint32_t i = 0; i < size; i++) ARENA_PUSH(&l->c->arena, l->table, 0);
    uint32_t *words = l->table.items + storage->start;
    for (uint32_t i = 0; i < storage->type->components; i++)
        lower_is_constant(l, lower_to_word(l, storage->values[i], bases[i]), &words[storage->words[i]]);

    /* A function's constant array arrives here once for each inlined call, so an identical earlier copy is reused. The
     * search goes back only so far, which keeps the time linear. */
    enum { REACH = 256 };
    for (uint32_t i = MAX(l->tables.count, REACH) - REACH; i < l->tables.count; i++) {
        uint32_t start = l->tables.items[i];
        if (start + size > storage->start || memcmp(l->table.items + start, words, size * sizeof *words) != 0) continue;
        l->table.count = storage->start;
        storage->start = start;
        return;
    }
    ARENA_PUSH(&l->c->arena, l->tables, storage->start);
}

/* Returns how many resources or interface slots one step of a subscript passes over, or 0 if it indexes neither. */
static uint32_t resources_per_element(HlslLowering *l, const HlslStorage *storage, const DynamicIndex *subscript) {
    const HlslType *whole = subscript->whole;
    if (storage->kind != STORED_IN_UNIFORM || whole->kind != TYPE_ARRAY) return 0;
    if (hlsl_innermost(whole)->kind == TYPE_OBJECT) return subscript->stride;
    if (!storage->element_words) return 0;
    return hlsl_layout(l->c, whole, LAYOUT_CONSTANT_BUFFER)->stride / storage->element_words;
}

/* Tells whether the subscript can be part of the address. */
static bool is_addressed(HlslLowering *l, HlslStorage *storage, const DynamicIndex *subscript) {
    const HlslType *whole = subscript->whole;
    if (storage->kind == STORED_IN_VERTICES) return whole == storage->type;
    if (resources_per_element(l, storage, subscript))
        return profile_has_ranges(l->profile) ||
               (l->class_members && is_object(hlsl_innermost(whole), OBJECT_INTERFACE));
    if (storage->kind == STORED_IN_TEXEL || !l->profile || (whole->has_objects && !whole->has_numbers)) return false;
    if (storage->kind == STORED_IN_MEMORY) return true;
    if (whole->kind != TYPE_ARRAY || whole->has_objects) return false;

    bool has_addresses = l->has_integers || l->profile->stage == IR_VERTEX;
    if (storage->kind == STORED_IN_UNIFORM || storage->kind == STORED_IN_ARRAY) return has_addresses;
    if (storage->type->has_objects || (storage->type->has_doubles && l->has_doubles)) return false;
    if (storage->kind == STORED_IN_VALUES && has_addresses && !storage->in_table &&
        lower_all_constant(l, (Rvalue){storage->values, storage->type->components}))
        put_in_table(l, storage);
    if (storage->in_table) return true;

    /* This lowering attempt must select among the elements. The next attempt will store the variable in an IR array. */
    if (storage->variable && !storage->variable->is_indexed && l->has_integers &&
        subscript->count >= MIN_INDEXED_LENGTH)
        l->needs_retry = storage->variable->is_indexed = true;
    return false;
}

static void add_to_address(HlslLowering *l, LvalueAccess *access, const DynamicIndex *subscript) {
    const HlslStorage *storage = access->storage;
    IrValue index = l->has_integers ? subscript->index : IR(l->ir, FTOI, subscript->index);
    uint32_t resources = resources_per_element(l, storage, subscript);
    if (resources) {
        index = IR(l->ir, IMUL, index, ir_bits(l->ir, resources));
        access->element = access->element ? IR(l->ir, IADD, access->element, index) : index;
        return;
    }
    if (storage->kind == STORED_IN_VERTICES || (storage->element_words && subscript->whole == storage->type)) {
        access->element = index;
        return;
    }

    uint32_t words = storage->words[subscript->offset + subscript->stride] - storage->words[subscript->offset];
    IrValue offset = IR(l->ir, IMUL, index, ir_bits(l->ir, storage->kind == STORED_IN_MEMORY ? words * 4 : words / 4));
    access->dynamic_offset = access->dynamic_offset ? IR(l->ir, IADD, access->dynamic_offset, offset) : offset;
    access->reach += (uint64_t)subscript->highest * (words / 4);
}

/* Adds to the access's address every subscript that can be part of it. Returns the list of the other subscripts. */
static const DynamicIndex *begin_access(HlslLowering *l, LvalueAccess *access, const Lvalue *lvalue) {
    const DynamicIndex *others = NULL;
    *access = (LvalueAccess){
        .lvalue = lvalue, .type = lvalue->stored ? lvalue->stored : lvalue->type, .storage = lvalue->storage};
    for (const DynamicIndex *subscript = lvalue->subscripts; subscript; subscript = subscript->outer) {
        if (is_addressed(l, access->storage, subscript)) {
            add_to_address(l, access, subscript);
            continue;
        }
        DynamicIndex *copy = arena_duplicate(&l->c->arena, subscript, sizeof *subscript);
        copy->outer = others;
        others = copy;
    }
    return others;
}

static IrValue add_offset(HlslLowering *l, IrValue dynamic_offset, uint32_t constant) {
    return dynamic_offset ? IR(l->ir, IADD, dynamic_offset, ir_bits(l->ir, constant)) : ir_bits(l->ir, constant);
}

static HlslStorage address_of(HlslLowering *l, const LvalueAccess *access, uint32_t word) {
    HlslStorage storage = *access->storage;
    if (storage.element_words) {
        storage.address[0] = add_offset(l, access->element, word / storage.element_words);
        word %= storage.element_words;
    }
    /* A structured address is an element's index followed by a byte offset. A raw address is only the byte offset. */
    storage.address[storage.dimension == IR_STRUCTURED_BUFFER] = add_offset(l, access->dynamic_offset, 4 * word);
    return storage;
}

HlslStorage lower_address_of(HlslLowering *l, const Lvalue *lvalue) {
    LvalueAccess access;
    HlslStorageKind kind = lvalue->storage->kind;
    if ((kind != STORED_IN_MEMORY && kind != STORED_IN_TEXEL) ||
        (kind == STORED_IN_TEXEL && lvalue->storage->type->components > 1))
        hlsl_fatal(l->c, l->unit->location, 3669, "interlocked targets must be groupshared or scalar UAV elements");
    begin_access(l, &access, lvalue);
    if (kind == STORED_IN_TEXEL) return *access.storage;
    return address_of(l, &access, access.storage->words[component_of(lvalue, lvalue->offset, 0)]);
}

IrValue lower_memory_op(HlslLowering *l, IrOp op, const HlslStorage *storage, Rvalue operands, uint32_t detail) {
    uint32_t index;
    if (op == IR_MEMORY_STORE && storage->space == IR_GROUP_SHARED && l->profile->major == 4 &&
        lower_is_constant(l, *storage->address, &index))
        hlsl_fatal(l->c, l->unit->location, 3668,
                   "in %s a store to groupshared memory must be indexed by SV_GroupIndex", l->profile->name);

    IrValue arguments[IR_MEMORY_ARGUMENTS] = {[IR_MEMORY_LEVEL] = storage->level};
    memcpy(&arguments[IR_MEMORY_ADDRESS], storage->address, sizeof storage->address);
    *arguments = lower_indexed(l, *arguments, storage->resource_index, SHADER_INDEXED_RESOURCE);
    for (uint32_t i = 0; i < operands.count; i++) arguments[IR_MEMORY_VALUE + i] = operands.at[i];
    return ir_emit(
        l->ir, op, arguments, IR_MEMORY_ARGUMENTS,
        IR_IMM(.resource = {
                   .id = storage->id, .space = storage->space, .dimension = storage->dimension, .detail = detail}));
}

Rvalue lower_extract(HlslLowering *l, IrValue tuple, uint32_t count) {
    Rvalue value = lower_new_rvalue(l, count);
    for (uint32_t i = 0; i < count; i++) value.at[i] = ir_extract(l->ir, tuple, i);
    return value;
}

Rvalue lower_read(HlslLowering *l, const HlslStorage *storage, uint32_t count) {
    return lower_extract(
        l, lower_memory_op(l, storage->space == IR_SRV ? IR_READ : IR_MEMORY_LOAD, storage, (Rvalue){0}, 0), count);
}

/* One word to load or store: its offset in memory, and the IR value that goes to or comes from it. */
typedef struct {
    uint32_t word;
    IrValue *value;
} WordTransfer;
typedef ARRAY_OF(WordTransfer) WordTransfers;

/* Inserts a WordTransfer into a list that is sorted by offset, so that consecutive words can share an instruction. */
static void insert_by_word(HlslLowering *l, WordTransfers *transfers, WordTransfer transfer) {
    ARENA_PUSH(&l->c->arena, *transfers, transfer);
    uint32_t at = transfers->count - 1;
    for (; at && transfers->items[at - 1].word > transfer.word; at--) transfers->items[at] = transfers->items[at - 1];
    transfers->items[at] = transfer;
}

/* Loads or stores words in memory, with up to four consecutive words in each instruction. `high_words` has the upper
 * halves of any doubles. */
static void transfer_words(HlslLowering *l, const LvalueAccess *access, uint32_t offset, Rvalue words,
                           Rvalue high_words, bool storing) {
    const uint8_t *bases = hlsl_base_types(l->c, access->type);
    uint32_t element_words = access->storage->element_words;
    WordTransfers transfers = {0};
    for (uint32_t i = 0; i < words.count; i++) {
        uint32_t word = access->storage->words[component_of(access->lvalue, offset, i)];
        insert_by_word(l, &transfers, (WordTransfer){word, &words.at[i]});
        if (lower_is_double(l, bases[i])) insert_by_word(l, &transfers, (WordTransfer){word + 1, &high_words.at[i]});
    }

    for (uint32_t i = 0, count; i < transfers.count; i += count) {
        const WordTransfer *first = &transfers.items[i];
        IrValue run[4];
        for (count = 0; count < 4 && i + count < transfers.count; count++) {
            uint32_t word = first[count].word;
            if (word != first->word + count || (count && element_words && !(word % element_words))) break;
            if (storing) run[count] = *first[count].value;
        }

        HlslStorage storage = address_of(l, access, first->word);
        if (storing) {
            lower_memory_op(l, IR_MEMORY_STORE, &storage, (Rvalue){run, count}, 0);
            continue;
        }
        Rvalue loaded = lower_read(l, &storage, count);
        for (uint32_t j = 0; j < count; j++) *first[j].value = loaded.at[j];
    }
}

static Rvalue room_for_high_words(HlslLowering *l, const HlslType *type) {
    return type->has_doubles ? lower_new_rvalue(l, type->components) : (Rvalue){0};
}

/* Loads a word of a buffer that is chosen at run time: one of an array, or that of a bound class instance. */
static IrValue load_from_chosen_buffer(HlslLowering *l, const LvalueAccess *access, uint32_t word) {
    const HlslStorage *storage = access->storage;
    IrValue buffer = access->element, offset = add_offset(l, access->dynamic_offset, 0);
    uint32_t id = storage->id;
    if (storage->this_register) {
        buffer = storage->this_register[DXBC_THIS_BUFFER];
        offset = IR(l->ir, IADD, offset, storage->this_register[DXBC_THIS_OFFSET]);
    } else {
        id += word / storage->element_words;
        word %= storage->element_words;
    }
    return ir_uniform_at(l->ir, id, word, lower_indexed(l, offset, buffer, SHADER_INDEXED_RESOURCE));
}

static IrValue load_object(HlslLowering *l, const LvalueAccess *access, uint32_t component) {
    const HlslStorage *storage = access->storage;
    IrValue index = access->element;
    if (storage->this_register) {
        bool is_sampler = is_object(hlsl_leaf_type(storage->type, component), OBJECT_SAMPLER);
        index = storage->this_register[is_sampler ? DXBC_THIS_SAMPLER : DXBC_THIS_TEXTURE];
    }
    return lower_indexed(l, ir_bits(l->ir, storage->objects[component]), index, SHADER_INDEXED_RESOURCE);
}

static IrValue load_indexed_uniform(HlslLowering *l, uint32_t buffer, uint32_t word, IrValue index,
                                    uint64_t registers) {
    uint32_t span = registers <= INT32_MAX ? (uint32_t)registers : 0;
    return ir_emit(l->ir, IR_UNIFORM_AT, &index, 1, IR_IMM(.uniform = {.buffer = buffer, .word = word, .span = span}));
}

/* Loads one word from an input vertex, an IR array, a constant buffer or the table of constant arrays. */
static IrValue load_word(HlslLowering *l, const LvalueAccess *access, uint32_t component, bool is_high) {
    const HlslStorage *storage = access->storage;
    if (storage->kind == STORED_IN_VERTICES) {
        uint32_t each = storage->type->element->components;
        const SignatureSlot *slot = &storage->slots[component % each];
        IrValue vertex = add_offset(l, access->element, component / each);
        return ir_emit(
            l->ir, IR_VERTEX_INPUT, &vertex, 1,
            IR_IMM(.io = {.slot = slot->element, .component = slot->component, .is_own_point = storage->is_own_point}));
    }

    uint32_t word = storage->start + storage->words[component] + is_high;
    if (storage->kind == STORED_IN_ARRAY)
        return ir_array_load(l->ir, storage->id, add_offset(l, access->dynamic_offset, word / 4), word % 4);
    if (storage->this_register || storage->element_words) return load_from_chosen_buffer(l, access, word);
    if (!access->dynamic_offset) return ir_uniform(l->ir, storage->id, word);
    if (!storage->in_table)
        return load_indexed_uniform(l, storage->id, word, access->dynamic_offset,
                                    l->has_integers ? 0 : access->reach + 1);
    uint32_t span = DIVIDE_UP(storage->start + hlsl_layout(l->c, storage->type, LAYOUT_REGISTERS)->size, 4) - word / 4;
    return load_indexed_uniform(l, SHADER_TABLE, word, access->dynamic_offset, span);
}

/* Loads the lvalue's components, counting from the component `offset` of its storage. */
static Rvalue load_at(HlslLowering *l, const LvalueAccess *access, uint32_t offset) {
    const HlslStorage *storage = access->storage;
    const Lvalue *lvalue = access->lvalue;
    bool holds_values = storage->kind == STORED_IN_VALUES && !access->dynamic_offset;
    if (holds_values && !lvalue->map) return (Rvalue){storage->values + offset, lvalue->type->components};

    const uint8_t *bases = hlsl_base_types(l->c, access->type);
    Rvalue value = lower_new_rvalue(l, lvalue->type->components), high = room_for_high_words(l, access->type),
           texel = {0};
    if (storage->kind == STORED_IN_MEMORY) transfer_words(l, access, offset, value, high, false);
    if (storage->kind == STORED_IN_TEXEL) texel = lower_read(l, storage, storage->type->components);

    for (uint32_t i = 0; i < value.count; i++) {
        uint32_t component = component_of(lvalue, offset, i);
        bool is_double = lower_is_double(l, bases[i]);
        if (holds_values || storage->kind == STORED_IN_VARIABLES) {
            value.at[i] = holds_values ? storage->values[component]
                                       : lower_load_variable(l, storage->id, storage->type, component);
        } else if (bases[i] == BASE_OBJECT) {
            value.at[i] = load_object(l, access, component);
        } else {
            if (storage->kind != STORED_IN_MEMORY)
                value.at[i] = texel.at ? texel.at[component] : load_word(l, access, component, false);
            if (storage->kind != STORED_IN_MEMORY && is_double) high.at[i] = load_word(l, access, component, true);
            value.at[i] = is_double ? lower_join_double(l, (IrDouble){value.at[i], high.at[i]})
                                    : lower_from_word(l, value.at[i], bases[i]);
        }
    }
    return value;
}

static IrValue index_equals(HlslLowering *l, const DynamicIndex *subscript, uint32_t candidate) {
    IrValue operands[] = {subscript->index, lower_integer(l, BASE_INT, (int32_t)candidate)};
    return ir_emit(l->ir, l->has_integers ? IR_IEQ : IR_EQ, operands, 2, NULL);
}

/* If the candidates for a component are evenly spaced registers of one uniform, returns their spacing. Otherwise
 * returns 0. */
static uint32_t uniform_spacing(HlslLowering *l, const Rvalue *candidates, uint32_t count, uint32_t component) {
    const IrProgram *program = &l->builder.program;
    const IrInstruction *first = ir_at(program, candidates[0].at[component]);
    uint32_t word = first->imm.uniform.word,
             words = ir_at(program, candidates[1].at[component])->imm.uniform.word - word;
    for (uint32_t i = 0; i < count; i++) {
        const IrInstruction *read = ir_at(program, candidates[i].at[component]);
        if (read->op != IR_UNIFORM || read->imm.uniform.buffer != first->imm.uniform.buffer ||
            read->imm.uniform.word != word + i * words)
            return 0;
    }

    if (words % 4 || (int32_t)words <= 0) return 0;
    return lower_is_one_uniform(l, first->imm.uniform.buffer, word, word + (count - 1) * words) ? words / 4 : 0;
}

/* Emits the selection of one component among the loaded elements that a subscript could name. */
static IrValue select_component(HlslLowering *l, const DynamicIndex *subscript, const Rvalue *candidates,
                                uint32_t component) {
    IrValue value = candidates[0].at[component];
    /* Direct3D 9's vertex shaders can index uniforms through the address register, which is much cheaper than
     * selecting. */
    uint32_t spacing = l->profile && !l->has_integers && l->profile->stage == IR_VERTEX
                           ? uniform_spacing(l, candidates, subscript->count, component)
                           : 0;
    if (spacing) {
        IrValue dynamic_offset = IR(l->ir, IMUL, IR(l->ir, FTOI, subscript->index), ir_bits(l->ir, spacing));
        const IrInstruction *first = ir_at(&l->builder.program, value);
        return load_indexed_uniform(l, first->imm.uniform.buffer, first->imm.uniform.word, dynamic_offset,
                                    (uint64_t)subscript->highest * spacing + 1);
    }

    /* As in fxc's code, an index out of range gives 0 in Direct3D 9's pixel shaders. Elsewhere the result is
     * undefined. */
    bool has_default = l->profile && !l->has_integers && l->profile->stage == IR_PIXEL;
    if (has_default) value = ir_bits(l->ir, 0);
    for (uint32_t i = !has_default; i < subscript->count; i++) {
        /* In Direct3D 9's vertex shaders, >= takes fewer instructions than a test for equality. */
        IrValue test = l->has_integers || has_default ? index_equals(l, subscript, i)
                                                      : IR(l->ir, GE, subscript->index, ir_float(l->ir, (float)i));
        value = lower_select(l, test, candidates[i].at[component], value);
    }
    return value;
}

/* Loads every element that the subscripts could name, and selects the right one. */
static Rvalue load_selected(HlslLowering *l, const LvalueAccess *access, const DynamicIndex *subscript,
                            uint32_t offset) {
    if (!subscript) return load_at(l, access, offset);
    Rvalue *candidates = NEW(l->c, Rvalue, subscript->count), value = lower_new_rvalue(l, access->type->components);
    lower_count_steps(l, subscript->count * MAX(value.count, 4));
    for (uint32_t i = 0; i < subscript->count; i++)
        candidates[i] = load_selected(l, access, subscript->outer, offset + i * subscript->stride);
    for (uint32_t i = 0; i < value.count; i++) value.at[i] = select_component(l, subscript, candidates, i);
    return value;
}

Rvalue lower_load(HlslLowering *l, const Lvalue *lvalue) {
    LvalueAccess access;
    const DynamicIndex *subscripts = begin_access(l, &access, lvalue);
    return lower_convert(l, load_selected(l, &access, subscripts, lvalue->offset), access.type, lvalue->type);
}

static void store_texel(HlslLowering *l, const LvalueAccess *access, uint32_t offset, Rvalue words) {
    const HlslStorage *storage = access->storage;
    if (words.count != storage->type->components)
        hlsl_fatal(l->c, l->unit->location, 3676, "typed UAV stores must write all declared components");

    IrValue texel[4];
    for (uint32_t i = 0; i < 4; i++) texel[i] = words.at[0];
    for (uint32_t i = 0; i < words.count; i++) texel[component_of(access->lvalue, offset, i)] = words.at[i];
    lower_memory_op(l, IR_MEMORY_STORE, storage, (Rvalue){texel, 4}, 0);
}

static void store_at(HlslLowering *l, const LvalueAccess *access, uint32_t offset, Rvalue value) {
    const HlslStorage *storage = access->storage;
    if (storage->kind == STORED_IN_VARIABLES) {
        lower_count_steps(l, value.count);
        for (uint32_t i = 0; i < value.count; i++)
            lower_store_variable(l, storage->id, storage->type, component_of(access->lvalue, offset, i), value.at[i]);
        for (uint32_t i = 0; l->c->flags & HLSL_DEBUG && i < value.count; i++)
            lower_note_assignment(l, storage->variable, component_of(access->lvalue, offset, i), value.at[i]);
        return;
    }

    const uint8_t *bases = hlsl_base_types(l->c, access->type);
    Rvalue words = lower_new_rvalue(l, value.count), high = room_for_high_words(l, access->type);
    for (uint32_t i = 0; i < value.count; i++) {
        IrDouble both = lower_is_double(l, bases[i]) ? lower_split_double(l, value.at[i])
                                                     : (IrDouble){lower_to_word(l, value.at[i], bases[i]), 0};
        words.at[i] = both.low;
        if (high.at) high.at[i] = both.high;
    }

    if (storage->kind == STORED_IN_MEMORY) transfer_words(l, access, offset, words, high, true);
    if (storage->kind == STORED_IN_TEXEL) store_texel(l, access, offset, words);
    for (uint32_t i = 0; storage->kind == STORED_IN_ARRAY && i < words.count; i++) {
        uint32_t word = storage->words[component_of(access->lvalue, offset, i)];
        ir_array_store(l->ir, storage->id, add_offset(l, access->dynamic_offset, word / 4), word % 4, words.at[i]);
    }
}

/* Stores to every element that the subscripts could name. Each keeps its old value unless `chosen`, the test of the
 * subscripts so far, is true. */
static void store_selected(HlslLowering *l, const LvalueAccess *access, const DynamicIndex *subscript, uint32_t offset,
                           Rvalue value, IrValue chosen) {
    if (!subscript) {
        store_at(l, access, offset,
                 chosen ? EACH(SELECT, lower_scalar(l, chosen), value, load_at(l, access, offset)) : value);
        return;
    }

    for (uint32_t i = 0; i < subscript->count; i++) {
        IrValue test = index_equals(l, subscript, i);
        store_selected(l, access, subscript->outer, offset + i * subscript->stride, value,
                       chosen ? IR(l->ir, AND, chosen, test) : test);
    }
}

void lower_store(HlslLowering *l, const Lvalue *lvalue, Rvalue value) {
    HlslStorageKind kind = lvalue->storage->kind;
    if (kind == STORED_IN_VALUES || kind == STORED_IN_UNIFORM || kind == STORED_IN_VERTICES) {
        l->met_non_constant = true;
        if (l->is_constant_evaluator) return;
        hlsl_fatal(l->c, l->unit->location, 3025, "l-value specifies const object");
    }

    LvalueAccess access;
    const DynamicIndex *subscripts = begin_access(l, &access, lvalue);
    if (subscripts && subscripts->whole->kind == TYPE_VECTOR && !l->breakable && !l->needs_retry)
        hlsl_fatal(l->c, l->unit->location, 3500, "a vector's component cannot be assigned to by a variable index");
    store_selected(l, &access, subscripts, lvalue->offset, lower_convert(l, value, lvalue->type, access.type), 0);
}

void lower_assign(HlslLowering *l, const Expression *target, Rvalue value, const HlslType *type) {
    Lvalue lvalue = lower_lvalue(l, target);
    lower_store(l, &lvalue, lower_convert(l, value, type, target->type));
}
