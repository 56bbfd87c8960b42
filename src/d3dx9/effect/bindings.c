/* Ties the registers of shaders and expressions to the parameters that feed them.
 *
 * While an effect loads, each constant in a constant table is matched by name to a parameter, and the match is
 * flattened to a list of RegisterCopy. When a parameter has changed, effect_binding_update runs through that list. */
#include "d3dx9/effect/effect.h"
#include "d3dx9/math/lanes.h"

/* Counts the scalars, vectors and matrices within a constant that have registers. */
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

/* Whether `next` copies a float4x4 or float4x3 that directly follows the matrices of `run`, both in the parameter and
 * in the registers, so that the two copies can be merged. */
static bool extends_matrices(const RegisterCopy *run, const RegisterCopy *next) {
    uint32_t registers = run->whole_matrices * run->columns;
    return registers && next->whole_matrices && next->columns == run->columns &&
           next->offset == run->offset + 16 * registers &&
           next->constant->RegisterIndex == run->constant->RegisterIndex + registers;
}

static void add_copies(Effect *effect, ParameterBinding *binding, const ConstantPart *constant,
                       const EffectParameter *part) {
    const D3DXCONSTANT_DESC *desc = &constant->desc;
    if (!desc->RegisterCount) return;

    /* A constant table describes an array of one element as if it were that element. */
    while (part->named.is_array && !constant->named.is_array) part = named_at(part->named.children, 0);
    NamedList children = constant->named.children;
    bool fits = children.count ? children.count <= part->named.children.count
                               : fx_is_number(part->type->type) && desc->Class != D3DXPC_OBJECT &&
                                     desc->Rows <= part->type->rows && desc->Columns <= part->type->columns;
    if (!fits) effect_abort_loading(effect, "a shader has another type for ", binding->parameter->named.name);

    for (uint32_t i = 0; i < children.count; i++)
        add_copies(effect, binding, named_at(children, i), named_at(part->named.children, i));
    if (children.count) return;

    RegisterCopy copy = {desc, part->offset, part->type->columns, part->type->type, is_whole_matrix(desc, part->type)};
    if (binding->copy_count && extends_matrices(&binding->copies[binding->copy_count - 1], &copy))
        binding->copies[binding->copy_count - 1].whole_matrices++;
    else
        binding->copies[binding->copy_count++] = copy;
}

/* Adds a ParameterBinding between a constant and its parameter to `constants` or `samplers`. `samplers` is null when
 * binding an expression, which can read only floats. */
static void bind_constant(Effect *effect, const ConstantPart *constant, EffectParameter *parameter,
                          ParameterBindings *constants, ParameterBindings *samplers) {
    const D3DXCONSTANT_DESC *desc = &constant->desc;
    bool is_sampler = desc->RegisterSet == D3DXRS_SAMPLER;
    bool fits =
        is_sampler ? samplers && fx_is_sampler(parameter->type->type) : samplers || desc->RegisterSet == D3DXRS_FLOAT4;
    if (!fits) effect_abort_loading(effect, "the wrong kind of register holds ", desc->Name);

    /* The binding starts one version behind, so that its first update copies the value. */
    ParameterBindings *list = is_sampler ? samplers : constants;
    ParameterBinding *binding = &list->items[list->count++];
    *binding = (ParameterBinding){.parameter = parameter,
                                  .version = parameter->storage->version - 1,
                                  .range = {desc->RegisterSet, desc->RegisterIndex, desc->RegisterCount}};
    if (is_sampler) return;

    binding->copies = ARENA_NEW(&effect->arena, RegisterCopy, count_leaves(constant));
    add_copies(effect, binding, constant, parameter);
}

/* Binds each constant of a CTAB comment to the parameter of that name, and does nothing if `bytes` is null. `samplers`
 * is null when binding an expression rather than a shader. */
static void bind_table(Effect *effect, const void *bytes, size_t size, ParameterBindings *constants,
                       ParameterBindings *samplers) {
    if (!bytes) return;
    ConstantTable table;
    NamedList parts;
    const char *problem = constant_parts_read(bytes, size, &effect->arena, &table, &parts);
    if (problem) effect_abort_loading(effect, problem, NULL);

    constants->items = ARENA_NEW(&effect->arena, ParameterBinding, parts.count);
    if (samplers) samplers->items = ARENA_NEW(&effect->arena, ParameterBinding, parts.count);
    for (uint32_t i = 0; i < parts.count; i++) {
        const ConstantPart *constant = named_at(parts, i);
        const char *name = constant->desc.Name;
        EffectParameter *parameter = effect_find_parameter(effect, name);
        if (!parameter) effect_abort_loading(effect, "a shader reads the unknown parameter ", name);

        bool is_left_to_program = samplers && table.constants[i].is_annotated && effect_skips_constant(effect, name);
        if (!is_left_to_program) bind_constant(effect, constant, parameter, constants, samplers);
    }
}

/* Writes each column of a float4x4 or float4x3 to a register. */
ALWAYS_INLINE void transpose(uint32_t *registers, const uint8_t *matrix, size_t columns) {
    Float4 rows[4];
    for (size_t r = 0; r < 3; r++) memcpy(&rows[r], matrix + r * columns * 4, 16);

    /* The last row is loaded from the matrix's last 16 bytes, so that a float4x3 is not read past its end. */
    memcpy(&rows[3], matrix + columns * 16 - 16, 16);
    if (columns == 3) rows[3] = __builtin_shufflevector(rows[3], rows[3], 1, 2, 3, 3);

    D3DXMATRIX transposed;
    memcpy(registers, store_columns(&transposed, rows[0], rows[1], rows[2], rows[3]), columns * 16);
}

ALWAYS_INLINE void transpose_all(uint32_t *registers, const uint8_t *matrices, size_t columns, size_t count) {
    for (size_t i = 0; i < count; i++) transpose(registers + i * columns * 4, matrices + i * columns * 16, columns);
}

bool effect_binding_update(ParameterBinding *binding, uint32_t *registers) {
    const ValueStorage *storage = binding->parameter->storage;
    if (binding->version == storage->version) return false;
    binding->version = storage->version;

    uint32_t words = register_words(binding->range.set);
    for (const RegisterCopy *copy = binding->copies; copy < binding->copies + binding->copy_count; copy++) {
        uint32_t *first = registers + copy->constant->RegisterIndex * words;
        const uint8_t *value = storage->bytes + copy->offset;
        if (!copy->whole_matrices)
            registers_fill(copy->constant, first, &(StridedNumbers){value, copy->type, copy->columns, 1});
        else if (copy->columns == 4)
            transpose_all(first, value, 4, copy->whole_matrices);
        else
            transpose_all(first, value, 3, copy->whole_matrices);
    }
    return true;
}

/* Returns how many words of a register set are needed to hold all the bindings, or `least` if that is more. */
static uint32_t count_words(ParameterBindings bindings, D3DXREGISTER_SET set, uint32_t least) {
    for (uint32_t i = 0; i < bindings.count; i++) {
        RegisterRange range = bindings.items[i].range;
        if (range.set == set) least = MAX(least, (range.first + range.count) * register_words(set));
    }
    return least;
}

static EffectExpression *read_expression(Effect *effect, const void *code, size_t size) {
    EffectExpression *expression = ARENA_NEW(&effect->arena, EffectExpression, 1);
    if ((uintptr_t)code % 4) code = arena_duplicate(&effect->arena, code, size);
    const char *problem = fx_expression_read(code, size / 4, &effect->arena, &expression->code);
    if (problem) effect_abort_loading(effect, problem, NULL);

    size_t table_size = 0;
    const void *table = fx_find_section(code, size / 4, CONSTANT_TABLE_TAG, &table_size);
    bind_table(effect, table, table_size, &expression->inputs, NULL);
    uint32_t *sizes = expression->code.sizes;
    sizes[FX_PARAMETERS] = count_words(expression->inputs, D3DXRS_FLOAT4, sizes[FX_PARAMETERS]);
    return expression;
}

/* Allocates the banks of registers that an expression uses and doesn't yet have. A preshader already has its output
 * banks, which are its shader's registers. */
static void allocate_banks(Effect *effect, EffectExpression *expression) {
    for (FxBank bank = FX_PARAMETERS; bank < FX_BANKS; bank++)
        if (!expression->banks[bank] && expression->code.sizes[bank])
            expression->banks[bank] = ARENA_NEW(&effect->arena, double, expression->code.sizes[bank]);
}

EffectExpression *effect_expression_load(Effect *effect, const void *code, size_t size) {
    EffectExpression *expression = read_expression(effect, code, size);
    expression->code.sizes[FX_FLOATS] = MAX(expression->code.sizes[FX_FLOATS], 4);
    allocate_banks(effect, expression);
    return expression;
}

bool effect_expression_update(EffectExpression *expression) {
    bool changed = !expression->has_run;
    for (uint32_t i = 0; i < expression->inputs.count; i++)
        changed |= effect_binding_update(&expression->inputs.items[i], expression->banks[FX_PARAMETERS]);

    if (changed) fx_expression_run(&expression->code, expression->banks);
    expression->has_run = true;
    return changed;
}

/* The bank through which a preshader writes each set of registers. */
static const FxBank output_banks[CONSTANT_REGISTER_SETS] = {
    [D3DXRS_BOOL] = FX_BOOLS, [D3DXRS_INT4] = FX_INTS, [D3DXRS_FLOAT4] = FX_FLOATS};

/* The flags of RegisterWriters, which say what writes each of a shader's constant registers. */
enum { WRITTEN_BY_PARAMETER = 1, WRITTEN_BY_PRESHADER = 2 };
typedef struct {
    uint8_t *flags;
    uint32_t count;
} RegisterWriters;

/* Counts the runs of consecutive registers that have any of the `wanted` flags, and lists them unless `ranges` is
 * null. */
static uint32_t list_ranges(const RegisterWriters *writers, uint8_t wanted, RegisterRange *ranges) {
    uint32_t count = 0;
    for (D3DXREGISTER_SET set = 0; set < (D3DXREGISTER_SET)CONSTANT_REGISTER_SETS; set++) {
        for (uint32_t end = 0; end < writers[set].count; end++) {
            uint32_t first = end;
            while (end < writers[set].count && writers[set].flags[end] & wanted) end++;
            if (end == first) continue;

            if (ranges) ranges[count] = (RegisterRange){set, first, end - first};
            count++;
        }
    }
    return count;
}

static RegisterRanges find_ranges(Effect *effect, const RegisterWriters *writers, uint8_t wanted) {
    RegisterRange *ranges = ARENA_NEW(&effect->arena, RegisterRange, list_ranges(writers, wanted, NULL));
    return (RegisterRanges){ranges, list_ranges(writers, wanted, ranges)};
}

static void mark_preshader_outputs(const FxExpression *code, D3DXREGISTER_SET set, uint8_t *flags) {
    for (const FxInstruction *instruction = code->code; instruction < code->code + code->count; instruction++) {
        if (instruction->destination.bank != output_banks[set]) continue;
        for (uint32_t c = 0; c < fx_result_components(instruction); c++)
            flags[(instruction->destination.offset + c) / register_words(set)] = WRITTEN_BY_PRESHADER;
    }
}

/* Allocates the shader's copy of one set of registers, and finds what writes each of them. */
static RegisterWriters allocate_registers(Effect *effect, EffectShader *shader, D3DXREGISTER_SET set) {
    EffectExpression *preshader = shader->preshader;
    uint32_t words = count_words(shader->constants, set, preshader ? preshader->code.sizes[output_banks[set]] : 0);
    uint32_t count = words / register_words(set);
    shader->registers[set] = arena_zeroed(&effect->arena, 1, words * 4 + count);
    RegisterWriters writers = {(uint8_t *)(shader->registers[set] + words), count};

    if (preshader) {
        preshader->banks[output_banks[set]] = shader->registers[set];
        mark_preshader_outputs(&preshader->code, set, writers.flags);
    }
    for (uint32_t i = 0; i < shader->constants.count; i++) {
        RegisterRange range = shader->constants.items[i].range;
        for (uint32_t k = 0; range.set == set && k < range.count; k++)
            writers.flags[range.first + k] |= WRITTEN_BY_PARAMETER;
    }
    return writers;
}

/* Allocates a shader's copies of its registers, and lists the ranges of them to send to the device. Consecutive
 * registers are joined, since each range costs one call. */
static void plan_registers(Effect *effect, EffectShader *shader) {
    RegisterWriters writers[CONSTANT_REGISTER_SETS];
    for (int set = 0; set < CONSTANT_REGISTER_SETS; set++) writers[set] = allocate_registers(effect, shader, set);

    shader->all_ranges = find_ranges(effect, writers, WRITTEN_BY_PARAMETER | WRITTEN_BY_PRESHADER);
    if (shader->preshader) shader->preshader_ranges = find_ranges(effect, writers, WRITTEN_BY_PRESHADER);
}

EffectShader *effect_shader_load(Effect *effect, const FxObject *object) {
    const uint32_t *code = object->data;
    size_t count = object->size / 4, size = 0;
    if (!d3dx_tokens_end_within(code, count)) effect_abort_loading(effect, "a shader has no end token", NULL);

    EffectShader *shader = ARENA_NEW(&effect->arena, EffectShader, 1);
    shader->is_pixel = is_pixel_version(*code);
    const void *table = fx_find_section(code, count, CONSTANT_TABLE_TAG, &size);
    bind_table(effect, table, size, &shader->constants, &shader->samplers);

    const void *preshader = fx_find_section(code, count, FX_PRESHADER_TAG, &size);
    if (preshader) shader->preshader = read_expression(effect, preshader, size);
    plan_registers(effect, shader);
    if (preshader) allocate_banks(effect, shader->preshader);
    return shader;
}
