/* Ties the registers of shaders and expressions to the parameters that feed them. */
#include "d3dx9/effect/effect.h"
#include "d3dx9/math/lanes.h"

static uint32_t count_leaves(const ConstantPart *constant) {
    uint32_t count = !constant->named.children.count;
    for (uint32_t i = 0; i < constant->named.children.count; i++)
        count += count_leaves(named_at(constant->named.children, i));
    return constant->desc.RegisterCount ? count : 0;
}

static bool is_whole_matrix(const D3DXCONSTANT_DESC *desc, const FxType *type) {
    return desc->RegisterSet == D3DXRS_FLOAT4 && desc->Type == D3DXPT_FLOAT && type->type == D3DXPT_FLOAT &&
           desc->Class == D3DXPC_MATRIX_COLUMNS && desc->Rows == 4 && type->columns >= 3 &&
           desc->RegisterCount == type->columns;
}

/* Whether a whole matrix comes straight after a run of them, both in the parameter and in the registers. */
static bool continues(const Move *run, const Move *next) {
    uint32_t registers = run->whole_matrices * run->columns;
    return registers && next->whole_matrices && next->columns == run->columns &&
           next->offset == run->offset + 16 * registers &&
           next->constant->RegisterIndex == run->constant->RegisterIndex + registers;
}

static void add_moves(Effect *effect, Binding *binding, const ConstantPart *constant, const Parameter *part) {
    const D3DXCONSTANT_DESC *desc = &constant->desc;
    if (!desc->RegisterCount) return;
    while (part->named.is_array && !constant->named.is_array) part = named_at(part->named.children, 0);
    NamedList children = constant->named.children;
    bool fits = children.count ? children.count <= part->named.children.count
                               : fx_is_number(part->type->type) && desc->Class != D3DXPC_OBJECT &&
                                     desc->Rows <= part->type->rows && desc->Columns <= part->type->columns;
    if (!fits) effect_refuse(effect, "a shader has another type for ", binding->parameter->named.name);
    for (uint32_t i = 0; i < children.count; i++)
        add_moves(effect, binding, named_at(children, i), named_at(part->named.children, i));
    if (children.count) return;

    Move move = {desc, part->offset, part->type->columns, part->type->type, is_whole_matrix(desc, part->type)};
    if (binding->move_count && continues(&binding->moves[binding->move_count - 1], &move))
        binding->moves[binding->move_count - 1].whole_matrices++;
    else
        binding->moves[binding->move_count++] = move;
}

/* An expression has no list of samplers. */
static void bind_table(Effect *effect, const void *bytes, size_t size, Bindings *constants, Bindings *samplers) {
    ConstantTable table;
    NamedList parts;
    if (!bytes) return;
    const char *problem = constant_parts_read(bytes, size, &effect->arena, &table, &parts);
    if (problem) effect_refuse(effect, problem, NULL);
    constants->items = ARENA_NEW(&effect->arena, Binding, parts.count);
    if (samplers) samplers->items = ARENA_NEW(&effect->arena, Binding, parts.count);
    for (uint32_t i = 0; i < parts.count; i++) {
        const ConstantPart *constant = named_at(parts, i);
        const D3DXCONSTANT_DESC *desc = &constant->desc;
        Parameter *parameter = effect_find(effect, desc->Name);
        if (!parameter) effect_refuse(effect, "a shader reads the unknown parameter ", desc->Name);
        if (samplers && table.constants[i].is_annotated && effect_skips(effect, desc->Name)) continue;
        bool is_sampler = desc->RegisterSet == D3DXRS_SAMPLER;
        if (is_sampler ? !samplers || !fx_is_sampler(parameter->type->type)
                       : !samplers && desc->RegisterSet != D3DXRS_FLOAT4)
            effect_refuse(effect, "the wrong kind of register holds ", desc->Name);
        Binding *binding = is_sampler ? &samplers->items[samplers->count++] : &constants->items[constants->count++];
        *binding = (Binding){parameter,
                             parameter->store->version - 1,
                             {desc->RegisterSet, desc->RegisterIndex, desc->RegisterCount},
                             NULL,
                             0};
        if (is_sampler) continue;
        binding->moves = ARENA_NEW(&effect->arena, Move, count_leaves(constant));
        add_moves(effect, binding, constant, parameter);
    }
}

ALWAYS_INLINE void transpose(uint32_t *registers, const uint8_t *matrix, size_t columns) {
    Float4 rows[4];
    for (size_t r = 0; r < 3; r++) memcpy(&rows[r], matrix + r * columns * 4, 16);
    memcpy(&rows[3], matrix + columns * 16 - 16, 16); /* So as not to read past the end. */
    if (columns == 3) rows[3] = __builtin_shufflevector(rows[3], rows[3], 1, 2, 3, 3);
    D3DXMATRIX turned;
    memcpy(registers, store_columns(&turned, rows[0], rows[1], rows[2], rows[3]), columns * 16);
}

ALWAYS_INLINE void transpose_all(uint32_t *registers, const uint8_t *matrices, size_t columns, size_t count) {
    for (size_t i = 0; i < count; i++) transpose(registers + i * columns * 4, matrices + i * columns * 16, columns);
}

bool effect_binding_update(Binding *binding, uint32_t *registers) {
    const Store *store = binding->parameter->store;
    if (binding->version == store->version) return false;
    binding->version = store->version;
    uint32_t words = register_words(binding->range.set);
    for (const Move *move = binding->moves; move < binding->moves + binding->move_count; move++) {
        uint32_t *first = registers + move->constant->RegisterIndex * words;
        const uint8_t *value = store->bytes + move->offset;
        if (!move->whole_matrices)
            registers_fill(move->constant, first, &(Numbers){value, move->type, move->columns, 1});
        else if (move->columns == 4)
            transpose_all(first, value, 4, move->whole_matrices);
        else
            transpose_all(first, value, 3, move->whole_matrices);
    }
    return true;
}

static uint32_t words_needed(Bindings bindings, D3DXREGISTER_SET set, uint32_t least) {
    for (uint32_t i = 0; i < bindings.count; i++) {
        Range range = bindings.items[i].range;
        if (range.set == set) least = MAX(least, (range.first + range.count) * register_words(set));
    }
    return least;
}

static Formula *read_formula(Effect *effect, const void *code, size_t size) {
    Formula *formula = ARENA_NEW(&effect->arena, Formula, 1);
    if ((uintptr_t)code % 4) code = arena_duplicate(&effect->arena, code, size);
    const char *problem = fx_expression_read(code, size / 4, &effect->arena, &formula->code);
    if (problem) effect_refuse(effect, problem, NULL);
    size_t table_size = 0;
    const void *table = fx_find_section(code, size / 4, CONSTANT_TABLE_TAG, &table_size);
    bind_table(effect, table, table_size, &formula->inputs, NULL);
    uint32_t *sizes = formula->code.sizes;
    sizes[FX_PARAMETERS] = words_needed(formula->inputs, D3DXRS_FLOAT4, sizes[FX_PARAMETERS]);
    return formula;
}

static void give_banks(Effect *effect, Formula *formula) {
    for (FxBank bank = FX_PARAMETERS; bank < FX_BANKS; bank++)
        if (!formula->banks[bank] && formula->code.sizes[bank])
            formula->banks[bank] = ARENA_NEW(&effect->arena, double, formula->code.sizes[bank]);
}

Formula *formula_load(Effect *effect, const void *code, size_t size) {
    Formula *formula = read_formula(effect, code, size);
    formula->code.sizes[FX_FLOATS] = MAX(formula->code.sizes[FX_FLOATS], 4);
    give_banks(effect, formula);
    return formula;
}

bool formula_update(Formula *formula) {
    bool changed = !formula->has_run;
    for (uint32_t i = 0; i < formula->inputs.count; i++)
        changed |= effect_binding_update(&formula->inputs.items[i], formula->banks[FX_PARAMETERS]);
    if (changed) fx_expression_run(&formula->code, formula->banks);
    formula->has_run = true;
    return changed;
}

/* By D3DXREGISTER_SET. */
static const FxBank output_banks[] = {FX_BOOLS, FX_INTS, FX_FLOATS};
enum { BOUND = 1, COMPUTED = 2 };

static Ranges find_ranges(Effect *effect, uint8_t *const marks[3], const uint32_t counts[3], uint8_t wanted) {
    Ranges ranges = {0};
    for (int filling = 0; filling < 2; filling++) {
        if (filling) ranges = (Ranges){ARENA_NEW(&effect->arena, Range, ranges.count), 0};
        for (D3DXREGISTER_SET set = D3DXRS_BOOL; set <= D3DXRS_FLOAT4; set++)
            for (uint32_t i = 0; i < counts[set]; i++) {
                if (!(marks[set][i] & wanted)) continue;
                bool starts = !i || !(marks[set][i - 1] & wanted);
                ranges.count += starts;
                if (filling && starts) ranges.items[ranges.count - 1] = (Range){set, i, 0};
                if (filling) ranges.items[ranges.count - 1].count++;
            }
    }
    return ranges;
}

/* Neighbouring registers are sent in one call. */
static void plan_registers(Effect *effect, Program *program) {
    Formula *preshader = program->preshader;
    uint8_t *marks[3];
    uint32_t counts[3];
    for (D3DXREGISTER_SET set = D3DXRS_BOOL; set <= D3DXRS_FLOAT4; set++) {
        uint32_t words =
            words_needed(program->constants, set, preshader ? preshader->code.sizes[output_banks[set]] : 0);
        counts[set] = words / register_words(set);
        program->registers[set] = arena_zeroed(&effect->arena, 1, words * 4 + counts[set]);
        marks[set] = (uint8_t *)(program->registers[set] + words);
        if (preshader) preshader->banks[output_banks[set]] = program->registers[set];
        for (uint32_t i = 0; preshader && i < preshader->code.count; i++) {
            const FxInstruction *step = &preshader->code.code[i];
            for (uint32_t c = 0; step->destination.bank == output_banks[set] && c < fx_result_components(step); c++)
                marks[set][(step->destination.offset + c) / register_words(set)] = COMPUTED;
        }
    }
    for (const Binding *binding = program->constants.items;
         binding && binding < program->constants.items + program->constants.count; binding++)
        for (uint32_t i = 0; i < binding->range.count; i++)
            marks[binding->range.set][binding->range.first + i] |= BOUND;
    program->all = find_ranges(effect, marks, counts, BOUND | COMPUTED);
    if (preshader) program->computed = find_ranges(effect, marks, counts, COMPUTED);
}

Program *effect_program_load(Effect *effect, const FxObject *shader) {
    const uint32_t *code = shader->data;
    size_t count = shader->size / 4, size = 0;
    if (!d3dx_tokens_end_within(code, count)) effect_refuse(effect, "a shader has no end", NULL);
    Program *program = ARENA_NEW(&effect->arena, Program, 1);
    program->pixel = is_pixel_version(*code);
    const void *section = fx_find_section(code, count, CONSTANT_TABLE_TAG, &size);
    bind_table(effect, section, size, &program->constants, &program->samplers);
    section = fx_find_section(code, count, FX_PRESHADER_TAG, &size);
    if (section) program->preshader = read_formula(effect, section, size);
    plan_registers(effect, program);
    if (section) give_banks(effect, program->preshader);
    return program;
}
