/* Uniforms and samplers in shader models 1 to 3: which registers they get, and how the constant table describes
 * them. As with fxc, a variable has registers only up to the last that is read, and the largest variables get theirs
 * first. */
#include "bytecode/codegen/sm1/target.h"
#include <d3dcompiler.h>
#include <stdlib.h>

static const uint8_t register_types[CONSTANT_SETS] = {D3DSPR_CONSTBOOL, D3DSPR_CONSTINT, D3DSPR_CONST, D3DSPR_SAMPLER};

static uint32_t count_registers(const Sm1Target *target, ConstantSet set) {
    /* In ps_1_x a sampler is a texture stage, of which there is one for each t register. */
    if (set == CONSTANT_SAMPLERS && target->profile.pixel && target->profile.version < SM1_2_0)
        return sm1_register_count(target->profile, D3DSPR_TEXTURE);
    return set == CONSTANT_FLOATS ? target->codegen->profile->constants
                                  : sm1_register_count(target->profile, register_types[set]);
}

void sm1_list_uniforms(Sm1Target *target) {
    Codegen *codegen = target->codegen;
    const Shader *shader = codegen->shader;
    size_t count = 1;
    for (uint32_t i = 0; i < shader->resource_count; i++) count += shader->resources[i].variable_count;
    target->uniforms = CODEGEN_NEW(codegen, Sm1Uniform, count);
    target->samplers = CODEGEN_NEW(codegen, Sm1SamplerUse, shader->resource_count);

    for (uint32_t i = 0; i < shader->resource_count; i++)
        for (uint32_t j = 0; j < shader->resources[i].variable_count; j++)
            target->uniforms[target->uniform_count++].variable = &shader->resources[i].variables[j];
    target->uniform_count++;

    for (ConstantSet set = 0; set < CONSTANT_SETS; set++) {
        target->taken[set] = CODEGEN_NEW(codegen, bool, count_registers(target, set));
        target->spared[set] = CODEGEN_NEW(codegen, bool, count_registers(target, set));
    }
}

/* The registers of one element of a type, or of all of it if it is no array. */
static uint32_t element_registers(const ShaderType *type) {
    if (!type->member_count) return type->type_class == D3D_SVC_MATRIX_COLUMNS ? type->columns : type->rows;
    const ShaderMember *last = &type->members[type->member_count - 1];
    return last->offset / 16 + element_registers(last->type) * MAX(last->type->elements, 1);
}

/* Where a word lies in a variable: in which scalar, vector or matrix, and how many components come before it. That
 * count is the word's b or i register. `leaf` is null if the word is padding. */
typedef struct {
    const ShaderType *leaf;
    uint32_t number;
} UniformComponent;

static UniformComponent find_component(const ShaderType *type, uint32_t word) {
    uint32_t words = 4 * MAX(element_registers(type), 1), before = word / words * type->rows * type->columns;
    word %= words;
    for (uint32_t i = 0; i < type->member_count; i++) {
        const ShaderMember *member = &type->members[i];
        uint32_t elements = MAX(member->type->elements, 1);
        if (word - member->offset / 4 < 4 * element_registers(member->type) * elements) {
            UniformComponent inner = find_component(member->type, word - member->offset / 4);
            return (UniformComponent){inner.leaf, before + inner.number};
        }
        before += elements * member->type->rows * member->type->columns;
    }

    bool by_columns = type->type_class == D3D_SVC_MATRIX_COLUMNS;
    uint32_t row = by_columns ? word % 4 : word / 4, column = by_columns ? word / 4 : word % 4;
    bool exists = !type->member_count && row < type->rows && column < type->columns;
    return (UniformComponent){exists ? type : NULL, before + row * type->columns + column};
}

MirOperand sm1_uniform_operand(Sm1Target *target, uint32_t id, uint32_t word, ConstantSet set) {
    Codegen *codegen = target->codegen;
    if (id == SHADER_TABLE) return operand_of_register(D3DSPR_CONST, target->uniform_count - 1, word / 4, word % 4);
    const ShaderResource *buffer = codegen_resource(codegen, id);
    const ShaderVariable *variable = codegen_variable(codegen, id, word);
    if (!variable) return operand_of_float(0);

    uint32_t index = (uint32_t)(variable - buffer->variables);
    for (const ShaderResource *earlier = codegen->shader->resources; earlier < buffer; earlier++)
        index += earlier->variable_count;
    word -= variable->offset / 4;
    if (set == CONSTANT_FLOATS) return operand_of_register(register_types[set], index, word / 4, word % 4);
    return operand_of_register(register_types[set], index, find_component(variable->type, word).number, 0);
}

bool sm1_is_uniform_of(Codegen *codegen, const IrInstruction *instruction, D3D_SHADER_VARIABLE_TYPE base) {
    enum { REGISTERS = 16 };
    if (instruction->op != IR_UNIFORM || instruction->imm.uniform.buffer == SHADER_TABLE) return false;
    const ShaderVariable *variable =
        codegen_variable(codegen, instruction->imm.uniform.buffer, instruction->imm.uniform.word);
    if (!variable) return false;

    uint32_t word = instruction->imm.uniform.word - variable->offset / 4;
    UniformComponent component = find_component(variable->type, word);
    if (!component.leaf || component.leaf->base != base || component.leaf->type_class > D3D_SVC_VECTOR) return false;
    if (base == D3D_SVT_INT ? variable->int_register.given : variable->bool_register.given) return true;
    if (component.number >= REGISTERS) return false;
    /* fxc's code has an i register for each component, but D3DX fills one for each vector. Where those differ, only a c
     * register gets the right value. */
    return base == D3D_SVT_INT ? word == 4 * component.number : !variable->float_register.given;
}

bool sm1_is_bool_uniform(Codegen *codegen, const IrInstruction *instruction) {
    if (instruction->op != IR_UNIFORM || instruction->imm.uniform.buffer == SHADER_TABLE) return false;
    const ShaderVariable *variable =
        codegen_variable(codegen, instruction->imm.uniform.buffer, instruction->imm.uniform.word);
    return variable && variable->type->base == D3D_SVT_BOOL;
}

static uint32_t whole_size(const Sm1Target *target, const Sm1Uniform *uniform) {
    return uniform->variable ? DIVIDE_UP(uniform->variable->size, 16) : target->codegen->shader->table_words / 4;
}

void sm1_note_reach(Sm1Target *target, const MirOperand *operand, uint32_t span) {
    Sm1Uniform *uniform = &target->uniforms[operand->index];
    uint32_t whole = whole_size(target, uniform);
    uniform->reach = MAX(uniform->reach, span && uniform->variable ? MIN(operand->offset + span, whole) : whole);
}

void sm1_note_constant(Sm1Target *target, const MirOperand *source) {
    for (ConstantSet set = 0; set < CONSTANT_SAMPLERS; set++) {
        if (!sm1_is_file(source, register_types[set]) || source->index == SM1_LITERAL_COUNT) continue;
        Sm1Uniform *uniform = &target->uniforms[source->index];
        uniform->count[set] = MAX(uniform->count[set], source->relative ? uniform->reach : source->offset + 1);
        if (!uniform->variable) continue;

        uniform->variable->used = true;
        uint32_t least = uniform->variable->is_computed ? whole_size(target, uniform) : 0;
        if (set != CONSTANT_FLOATS) least = uniform->variable->spare_registers;
        uniform->count[CONSTANT_FLOATS] = MAX(uniform->count[CONSTANT_FLOATS], least);
    }
}

void sm1_note_sampler(Sm1Target *target, uint32_t id) {
    const ShaderResource *sampler = codegen_resource(target->codegen, id);
    Sm1SamplerUse *binding = &target->samplers[sampler - target->codegen->shader->resources];
    binding->used_count = MAX(binding->used_count, id - sampler->id + 1);
}

static void note_uses(Sm1Target *target, const MirOperation *operation) {
    for (uint32_t i = 0; i < operation->source_count; i++) sm1_note_constant(target, &operation->sources[i]);
    if (operation->imm[SM1_IMM_TEXTURE_TYPE]) sm1_note_sampler(target, operation->imm[SM1_IMM_SAMPLER]);
}

uint32_t sm1_take_constant(Sm1Target *target, ConstantSet set, uint32_t count) {
    uint32_t limit = count_registers(target, set), first = codegen_take_slots(target->taken[set], limit, count);
    if (first == limit) {
        for (uint32_t i = 0; i < limit; i++) target->taken[set][i] &= !target->spared[set][i];
        first = codegen_take_slots(target->taken[set], limit, count);
    }

    if (first == limit)
        codegen_fail(target->codegen, 0, set == CONSTANT_SAMPLERS ? ERROR_TOO_MANY_RESOURCES : ERROR_TOO_MANY_CONSTANTS,
                     "maximum %s %c register index exceeded: it has %u", target->codegen->profile->name,
                     constant_set_letter(set), limit);
    memset(&target->spared[set][first], false, count);
    return first;
}

/* What one variable or sampler needs of a register set: `used` of its `size` registers, at its `register` annotation
 * if it has one. */
typedef struct {
    const char *name;
    ShaderRegister wish;
    uint32_t size, used, order;
    uint32_t *first;
} RegisterClaim;

static int compare_claims(const void *left, const void *right) {
    const RegisterClaim *a = left, *b = right;
    return a->used != b->used ? (int)b->used - (int)a->used : (int)a->order - (int)b->order;
}

/* Gives each RegisterClaim its registers in one set. Claims that are used and have a `register` annotation go first.
 * Then the unused registers of all annotated claims are set aside, and the other claims take what is free. */
static void settle(Sm1Target *target, ConstantSet set, RegisterClaim *claims, uint32_t count) {
    uint32_t limit = count_registers(target, set);
    qsort(claims, count, sizeof *claims, compare_claims);

    for (const RegisterClaim *claim = claims; claim < claims + count; claim++) {
        if (claim->used && set >= CONSTANT_FLOATS)
            codegen_check_register_kind(target->codegen, claim->wish, constant_set_letter(set), claim->name);
        if (!claim->wish.given || !claim->used) continue;
        *claim->first = claim->wish.index;
        codegen_reserve_slots(target->codegen, target->taken[set], limit, *claim->first, claim->used,
                              constant_set_letter(set), claim->name);
    }

    for (const RegisterClaim *claim = claims; claim < claims + count; claim++) {
        for (uint32_t i = claim->wish.index; claim->wish.given && i < limit && i - claim->wish.index < claim->size;
             i++) {
            target->spared[set][i] |= !target->taken[set][i];
            target->taken[set][i] = true;
        }
    }
    for (const RegisterClaim *claim = claims; claim < claims + count; claim++)
        if (!claim->wish.given && claim->used) *claim->first = sm1_take_constant(target, set, claim->used);
}

static ShaderRegister wish_of(const ShaderVariable *variable, ConstantSet set) {
    if (!variable) return (ShaderRegister){0};
    if (set == CONSTANT_FLOATS) return variable->float_register;
    return set == CONSTANT_INTS ? variable->int_register : variable->bool_register;
}

void sm1_assign_constants(Sm1Target *target) {
    const Shader *shader = target->codegen->shader;
    RegisterClaim *claims =
        CODEGEN_NEW(target->codegen, RegisterClaim, MAX(target->uniform_count, shader->resource_count));
    for (size_t i = 0; i < target->mir.operations.count; i++) note_uses(target, target->mir.operations.items[i]);

    for (ConstantSet set = 0; set < CONSTANT_SAMPLERS; set++) {
        for (uint32_t i = 0; i < target->uniform_count; i++) {
            Sm1Uniform *uniform = &target->uniforms[i];
            claims[i] = (RegisterClaim){uniform->variable ? uniform->variable->name : "",
                                        wish_of(uniform->variable, set),
                                        whole_size(target, uniform),
                                        uniform->count[set],
                                        i,
                                        &uniform->first[set]};
        }
        /* The table of constant arrays comes after the variables, however large it is. */
        settle(target, set, claims, target->uniform_count - 1);
        settle(target, set, &claims[target->uniform_count - 1], 1);
    }

    uint32_t count = 0;
    for (uint32_t i = 0; i < shader->resource_count; i++) {
        const ShaderResource *sampler = &shader->resources[i];
        if (sampler->kind == D3D_SIT_SAMPLER)
            claims[count++] = (RegisterClaim){sampler->name,
                                              sampler->slot,
                                              sampler->count,
                                              target->samplers[i].used_count,
                                              i,
                                              &target->samplers[i].slot};
    }
    settle(target, CONSTANT_SAMPLERS, claims, count);
}

uint32_t sm1_sampler_slot(Sm1Target *target, uint32_t id) {
    const ShaderResource *sampler = codegen_resource(target->codegen, id);
    return target->samplers[sampler - target->codegen->shader->resources].slot + id - sampler->id;
}

/* Converts a variable's initial value, which is held as floats, for its register set. A bool register is one word,
 * and an int register is a loop's count, start and increment. */
static void describe_initial_value(Sm1Target *target, const Sm1Uniform *uniform, Constant *constant) {
    uint32_t registers = MAX(whole_size(target, uniform), constant->set == CONSTANT_INTS ? constant->count : 0);
    uint32_t *words = CODEGEN_NEW(target->codegen, uint32_t, 4 * registers), bools = 0;
    memcpy(words, uniform->variable->initial, uniform->variable->size);
    uint32_t *truths = CODEGEN_NEW(target->codegen, uint32_t, constant->set == CONSTANT_BOOLS ? 4 * registers : 0);

    for (uint32_t i = 0; i < 4 * whole_size(target, uniform) && constant->set != CONSTANT_FLOATS; i++) {
        UniformComponent component = find_component(uniform->variable->type, i);
        if (constant->set == CONSTANT_INTS) {
            words[i] = component.leaf ? ir_evaluate(IR_FTOI, 0, &words[i]) : i % 4 == 2;
        } else if (component.leaf) {
            truths[component.number] = float_of_bits(words[i]) != 0 ? UINT32_MAX : 0;
            bools++;
        }
    }

    constant->initial = constant->set == CONSTANT_BOOLS ? truths : words;
    constant->initial_size = constant->set == CONSTANT_BOOLS ? 4 * bools : 16 * registers;
}

static int compare_names(const void *left, const void *right) {
    const Constant *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : b->set - a->set;
}

void sm1_describe_constants(Sm1Target *target, ConstantTable *table) {
    static const ShaderType any_sampler = {
        .type_class = D3D_SVC_OBJECT, .base = D3D_SVT_SAMPLER, .rows = 1, .columns = 1};
    Codegen *codegen = target->codegen;
    const Shader *shader = codegen->shader;

    *table = (ConstantTable){
        .creator = CODEGEN_CREATOR,
        .target = codegen->profile->name,
        .flags = shader->flags | D3DCOMPILE_NO_PRESHADER,
        .version = (target->profile.pixel ? D3DPS_VERSION(0, 0) : D3DVS_VERSION(0, 0)) | target->profile.version,
        .constants =
            CODEGEN_NEW(codegen, Constant, CONSTANT_SAMPLERS * target->uniform_count + shader->resource_count)};

    for (const Sm1Uniform *uniform = target->uniforms; uniform->variable; uniform++) {
        if (uniform->variable->is_computed) {
            uniform->variable->first_register = uniform->first[CONSTANT_FLOATS];
            table->flags &= ~(uint32_t)D3DCOMPILE_NO_PRESHADER;
            continue;
        }

        for (ConstantSet set = 0; set < CONSTANT_SAMPLERS; set++) {
            if (!uniform->count[set]) continue;

            Constant *constant = &table->constants[table->count++];
            *constant = (Constant){.name = uniform->variable->name,
                                   .set = set,
                                   .first = (uint16_t)uniform->first[set],
                                   .count = (uint16_t)uniform->count[set],
                                   .is_annotated = wish_of(uniform->variable, set).given,
                                   .type = uniform->variable->type};
            if (uniform->variable->initial) describe_initial_value(target, uniform, constant);
        }
    }

    for (uint32_t i = 0; i < shader->resource_count; i++) {
        const ShaderResource *sampler = &shader->resources[i];
        if (target->samplers[i].used_count)
            table->constants[table->count++] = (Constant){.name = sampler->name,
                                                          .set = CONSTANT_SAMPLERS,
                                                          .first = (uint16_t)target->samplers[i].slot,
                                                          .count = (uint16_t)target->samplers[i].used_count,
                                                          .is_annotated = sampler->slot.given,
                                                          .type = sampler->type ? sampler->type : &any_sampler};
    }
    qsort(table->constants, table->count, sizeof(Constant), compare_names);
}
