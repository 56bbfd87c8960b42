/* Moves a shader's arithmetic on uniforms to its preshader, which an effect runs once on the CPU whenever a parameter
 * has changed. The shader reads the results from a variable that is added to its constants, and that the constant table
 * leaves out. Many shaders fit their profile only so. */
#include "hlsl/effect/effect.h"

/* What is known of one value of the shader. */
typedef struct {
    bool is_uniform, is_boolean;
    bool in_shader, in_preshader; /* Where it is needed. */
    uint8_t home;                 /* The component of a vector that it seems to be. */
    uint32_t group;               /* For a result of the preshader, one more than the index of its ResultGroup. */
} HoistedValue;

/* Up to four results that the shader is likely to read as one vector. */
typedef struct {
    IrValue values[4];
    uint32_t count;
} ResultGroup;

typedef struct {
    HlslLowering *l;
    IrProgram *program;
    HoistedValue *values;
    ARRAY_OF(ResultGroup) groups;
    uint32_t buffer, first_word; /* Where the results lie among the uniforms. */
} Hoister;

static bool preshader_has(IrOp op) {
    return (op >= IR_NEG && op <= IR_SELECT && op != IR_ROUND) || op == IR_CONSTANT || op == IR_UNIFORM ||
           op == IR_UNIFORM_AT || op == IR_FTOI || op == IR_IADD || op == IR_IMUL || op == IR_NOT || op == IR_AND ||
           op == IR_OR;
}

/* A program may set a parameter that has its own register straight on the device, where a preshader would not see it.
 */
static bool has_own_register(const Shader *shader, const IrInstruction *uniform) {
    for (const ShaderResource *buffer = shader->resources; buffer < shader->resources + shader->resource_count;
         buffer++) {
        const ShaderVariable *variable =
            buffer->id == uniform->imm.uniform.buffer ? shader_variable_at(buffer, uniform->imm.uniform.word) : NULL;
        if (variable)
            return variable->float_register.given || variable->int_register.given || variable->bool_register.given;
    }
    return false;
}

static void classify(Hoister *hoister) {
    for (IrValue value = 1; value < hoister->program->code.count; value++) {
        const IrInstruction *instruction = ir_at(hoister->program, value);
        HoistedValue *own = &hoister->values[value];
        IrOp op = instruction->op;
        own->is_uniform = preshader_has(op);
        own->is_boolean = (op >= IR_EQ && op <= IR_GE) || (op >= IR_NOT && op <= IR_OR) ||
                          (op == IR_CONSTANT && instruction->imm.bits == UINT32_MAX);
        if (op == IR_UNIFORM || op == IR_UNIFORM_AT) {
            own->home = instruction->imm.uniform.word % 4;
            own->is_uniform = !has_own_register(&hoister->l->shader, instruction);
        }

        for (uint32_t i = 0; i < instruction->argument_count && own->is_uniform; i++) {
            const HoistedValue *argument = &hoister->values[instruction->arguments[i]];
            own->is_uniform = argument->is_uniform;
            own->is_boolean |= op == IR_SELECT && i != IR_SELECT_CONDITION && argument->is_boolean;
            if (op < IR_DOT2 || op > IR_DOT4) own->home = MAX(own->home, argument->home);
        }
    }
}

/* Whether the shader is better off reading a uniform value than computing it. A negation is free, an index has to go
 * through the shader's own address register, and a test of a bool may become a static branch. */
static bool is_worth_hoisting(const Hoister *hoister, IrValue value) {
    const IrInstruction *instruction = ir_at(hoister->program, value);
    IrOp op = instruction->op;
    if (!hoister->values[value].is_uniform || !instruction->argument_count) return false;
    if (op == IR_NEG || op == IR_NOT || op == IR_FTOI || op == IR_IADD || op == IR_IMUL) return false;
    if (op != IR_EQ && op != IR_NE) return true;

    const IrInstruction *tested = ir_at(hoister->program, ir_left(instruction));
    return tested->op != IR_UNIFORM || ir_at(hoister->program, ir_right(instruction))->op != IR_CONSTANT;
}

static bool is_result(const Hoister *hoister, IrValue value) {
    return hoister->values[value].in_shader && is_worth_hoisting(hoister, value);
}

/* Works out where each value is needed, and returns how many the preshader needs. */
static uint32_t divide(Hoister *hoister) {
    uint32_t count = 0;
    for (IrValue value = (IrValue)hoister->program->code.count; --value;) {
        const IrInstruction *instruction = ir_at(hoister->program, value);
        HoistedValue *own = &hoister->values[value];
        own->in_shader |= !own->is_uniform && instruction->op != IR_NOP;
        own->in_preshader |= is_result(hoister, value);
        count += own->in_preshader && instruction->argument_count;

        for (uint32_t i = 0; i < instruction->argument_count; i++) {
            hoister->values[instruction->arguments[i]].in_shader |= own->in_shader && !is_result(hoister, value);
            hoister->values[instruction->arguments[i]].in_preshader |= own->in_preshader;
        }
    }
    return count;
}

static void add_to_group(Hoister *hoister, IrValue value, bool starts_one) {
    if (starts_one) ARENA_PUSH(&hoister->l->c->arena, hoister->groups, (ResultGroup){0});
    ResultGroup *group = &ARRAY_LAST(hoister->groups);
    group->values[group->count++] = value;
    hoister->values[value].group = hoister->groups.count;
}

/* The terms of a dot product in the shader belong in one register, even if they are a column of what was computed. */
static void group_dot_terms(Hoister *hoister, const IrInstruction *dot) {
    for (uint32_t side = 0; side < 2; side++) {
        bool starts_one = true;
        for (uint32_t i = side; i < dot->argument_count; i += 2) {
            IrValue term = dot->arguments[i];
            if (!is_result(hoister, term) || hoister->values[term].group) continue;
            add_to_group(hoister, term, starts_one);
            starts_one = false;
        }
    }
}

/* The lanes of a vector are one operation at one place in the source. They follow each other directly, or else come
 * from different components. */
static bool continues(const Hoister *hoister, const ResultGroup *group, IrValue value) {
    IrValue last = group->values[group->count - 1];
    const IrInstruction *a = ir_at(hoister->program, last), *b = ir_at(hoister->program, value);
    if (group->count == 4 || a->op != b->op || a->location != b->location) return false;
    if (hoister->values[value].home > hoister->values[last].home) return true;

    while (++last < value)
        if (ir_at(hoister->program, last)->op != IR_NOP && !ir_is_leaf(ir_at(hoister->program, last))) return false;
    return true;
}

static void group_results(Hoister *hoister) {
    for (IrValue value = 1; value < hoister->program->code.count; value++) {
        const IrInstruction *instruction = ir_at(hoister->program, value);
        if (instruction->op >= IR_DOT2 && instruction->op <= IR_DOT4 && !hoister->values[value].is_uniform)
            group_dot_terms(hoister, instruction);
    }

    bool is_first = true;
    for (IrValue value = 1; value < hoister->program->code.count; value++) {
        if (!is_result(hoister, value) || hoister->values[value].group) continue;
        add_to_group(hoister, value, is_first || !continues(hoister, &ARRAY_LAST(hoister->groups), value));
        is_first = false;
    }
}

/* Sets the `mark` of each result to one more than its offset, and returns how many registers there are. A vector starts
 * a register. Scalars fill the gaps from w downwards, since w is the one that every profile can replicate. */
static uint32_t place_results(Hoister *hoister) {
    uint8_t *filled = NEW(hoister->l->c, uint8_t, hoister->groups.count);
    const Profile *profile = hoister->l->profile;
    uint32_t count = 0, gap = 0, for_scalars = profile->stage == IR_PIXEL && profile->major < 2 ? 8 : 0xf;
    for (uint32_t takes_scalars = 0; takes_scalars < 2; takes_scalars++) {
        for (const ResultGroup *group = hoister->groups.items; group < hoister->groups.items + hoister->groups.count;
             group++) {
            if ((group->count == 1) != takes_scalars) continue;
            while (takes_scalars && !(for_scalars & ~filled[gap])) gap++;

            uint32_t index = takes_scalars ? gap : count,
                     first = takes_scalars ? 31 - (uint32_t)__builtin_clz(~filled[gap] & 0xf) : 0;
            filled[index] |= low_bits(group->count) << first;
            count = MAX(count, index + 1);
            for (uint32_t i = 0; i < group->count; i++)
                ir_at(hoister->program, group->values[i])->imm.mark = 4 * index + first + i + 1;
        }
    }
    return count;
}

/* A boolean is handed over as a sign, which is what the shader can test most cheaply. */
static void copy_to_preshader(Hoister *hoister) {
    HlslLowering *l = hoister->l;
    IrValue *copies = NEW(l->c, IrValue, hoister->program->code.count);
    ir_begin(l->ir, IR_VERTEX);
    for (IrValue value = 1; value < hoister->program->code.count; value++) {
        IrInstruction instruction = *ir_at(hoister->program, value);
        if (!hoister->values[value].in_preshader) continue;

        IrValue arguments[IR_MAX_ARGUMENTS];
        uint32_t mark = hoister->values[value].group ? instruction.imm.mark : 0;
        instruction.imm.mark = 0;
        for (uint32_t i = 0; i < instruction.argument_count; i++) arguments[i] = copies[instruction.arguments[i]];
        IrValue copy = copies[value] =
            ir_emit(l->ir, instruction.op, arguments, instruction.argument_count, &instruction.imm);
        if (mark && hoister->values[value].is_boolean)
            copy = IR(l->ir, SELECT, copy, ir_bits(l->ir, 0), ir_float(l->ir, -1));
        if (mark) ir_output(l->ir, mark - 1, 0, copy);
    }
    lower_finish(l, &l->preshader);
}

/* The callback of ir_rebuild that has the shader read the results. The mark of a boolean has its top bit set. */
static bool read_result(void *context, const IrInstruction *instruction, IrValue *value) {
    const Hoister *hoister = context;
    IrBuilder *ir = hoister->l->ir;
    uint32_t mark = instruction->imm.mark;
    if (!preshader_has(instruction->op) || !mark) return false;

    *value = ir_uniform(ir, hoister->buffer, hoister->first_word + (mark & INT32_MAX) - 1);
    if (mark >> 31) *value = IR(ir, GE, *value, ir_bits(ir, 0));
    return true;
}

static ShaderVariable *add_variable(Hoister *hoister, uint32_t registers) {
    static const ShaderType type = {"float4", D3D_SVC_VECTOR, D3D_SVT_FLOAT, .rows = 1, .columns = 4};
    HlslCompiler *c = hoister->l->c;
    Shader *shader = &hoister->l->shader;
    ShaderResource *buffer = shader->resources =
        arena_duplicate(&c->arena, shader->resources, shader->resource_count * sizeof *buffer);
    while (buffer < shader->resources + shader->resource_count - 1 && !buffer->variable_count) buffer++;

    ShaderVariable *variables = NEW(c, ShaderVariable, buffer->variable_count + 1),
                   *added = &variables[buffer->variable_count];
    memcpy(variables, buffer->variables, buffer->variable_count * sizeof *variables);
    *added = (ShaderVariable){"$Preshader", &type, ALIGN_UP(added[-1].offset + added[-1].size, 16), 16 * registers,
                              .is_computed = true};
    buffer->variables = variables;
    buffer->variable_count++;
    buffer->size = added->offset + added->size;
    hoister->buffer = buffer->id;
    hoister->first_word = added->offset / 4;
    return added;
}

/* The callback of ir_rebuild that takes the reciprocal out of a division, so that it can be hoisted alone. */
static bool split_division(void *context, const IrInstruction *instruction, IrValue *value) {
    IrBuilder *ir = context;
    if (instruction->op != IR_DIV) return false;
    *value = IR(ir, MUL, ir_left(instruction), IR(ir, RCP, ir_right(instruction)));
    return true;
}

static bool has_uniforms(const Shader *shader) {
    for (uint32_t i = 0; i < shader->resource_count; i++)
        if (shader->resources[i].variable_count) return true;
    return false;
}

const ShaderVariable *effect_hoist(HlslLowering *l) {
    /* A preshader has to fit in a comment, which holds about 2,800 of its instructions. */
    enum { MOST_OPERATIONS = 500 };
    IrProgram *program = &l->shader.program;
    if (!has_uniforms(&l->shader)) return NULL;
    if (!ir_rebuild(program, l->ir, split_division, l->ir) || !ir_optimize(program)) hlsl_fatal_out_of_memory(l->c);

    Hoister hoister = {l, program, .values = NEW(l->c, HoistedValue, program->code.count)};
    classify(&hoister);
    uint32_t operations = divide(&hoister);
    if (!operations || operations > MOST_OPERATIONS) return NULL;

    group_results(&hoister);
    const ShaderVariable *results = add_variable(&hoister, place_results(&hoister));
    copy_to_preshader(&hoister);
    for (IrValue value = 1; value < program->code.count; value++)
        if (hoister.values[value].group && hoister.values[value].is_boolean)
            ir_at(program, value)->imm.mark |= 1u << 31;
    if (!ir_rebuild(program, l->ir, read_result, &hoister)) hlsl_fatal_out_of_memory(l->c);
    return results;
}
