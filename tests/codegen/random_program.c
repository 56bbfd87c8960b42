/* Writes random shaders in the IR, as statements on vectors: swizzles, arithmetic, matrices, samples, arrays, branches
 * and loops. */
#include "random_program.h"
#include "ir/builder.h"

enum { GLOBALS, SAMPLER, TEXTURE, VIEW, VARIABLES = 5, ARRAY_LENGTH = 4, POOL = 16 };
enum { VECTORS_AT = 0, MATRIX_AT = 32, COUNT_AT = 48, SWITCH_AT = 52 }; /* Words. */

typedef struct {
    IrValue lanes[4];
} Vector;

typedef struct {
    IrBuilder builder;
    const Profile *profile;
    uint32_t state, loops, depth;
    IrVariable variables;
    Vector pool[POOL]; /* Earlier results, so that some are used twice. */
    uint32_t pool_count;
} Writer;

static uint32_t below(Writer *writer, uint32_t limit) {
    writer->state = writer->state * 747796405u + 2891336453u;
    uint32_t word = (writer->state >> ((writer->state >> 28) + 4) ^ writer->state) * 277803737u;
    return (word >> 22 ^ word) % limit;
}

static bool is_modern(const Writer *writer) { return writer->profile->major >= 4; }
/* Whether the shader must avoid what shader model 2 lacks. */
static bool is_limited(const Writer *writer) { return writer->profile->major < 3 || writer->profile->companion; }
static bool has(const Writer *writer, ProfileFeature feature) { return writer->profile->features & feature; }
static IrValue number(Writer *writer) { return ir_float(&writer->builder, (float)below(writer, 9) / 2 - 1); }
static Vector expression(Writer *writer, uint32_t count, uint32_t depth);

/* From 0 to 3. */
static IrValue some_index(Writer *writer) {
    IrBuilder *builder = &writer->builder;
    IrValue part = IR(builder, FRACT, ir_input(builder, below(writer, 2), below(writer, 3)));
    return IR(builder, FTOI, IR(builder, TRUNC, IR(builder, MUL, part, ir_float(builder, ARRAY_LENGTH))));
}

static Vector leaf(Writer *writer, uint32_t count) {
    IrBuilder *builder = &writer->builder;
    uint32_t kind = below(writer, 16), which = below(writer, 60), shuffle = below(writer, 4);
    IrValue index = kind == 14 || kind == 15 ? some_index(writer) : 0;
    Vector vector;

    for (uint32_t i = 0, first = below(writer, 4); i < 4; i++) {
        uint32_t lane = shuffle == 0 ? below(writer, 4) : shuffle == 1 ? first : i;
        vector.lanes[i] =
            i >= count   ? vector.lanes[0]
            : kind < 3   ? ir_input(builder, which % 3, lane % (4 - which % 3))
            : kind < 5   ? ir_uniform(builder, GLOBALS, VECTORS_AT + 4 * (which % 8) + lane)
            : kind < 7   ? number(writer)
            : kind == 14 ? ir_uniform_at(builder, which % 2 ? GLOBALS : SHADER_TABLE, 4 * (which % 3) + lane, index)
            : kind == 15 && which < 20 && !is_limited(writer) ? ir_array_load(builder, 0, index, lane)
            : kind < 10 && writer->pool_count                 ? writer->pool[which % writer->pool_count].lanes[lane]
                                              : ir_load(builder, writer->variables + 4 * (which % VARIABLES) + lane);
    }
    return vector;
}

static IrValue comparison(Writer *writer, IrValue a, IrValue b, uint32_t kind) {
    static const uint8_t ops[] = {IR_LT, IR_GE, IR_LT, IR_GE, IR_EQ, IR_NE};
    return ir_emit(&writer->builder, ops[kind % COUNT_OF(ops)], (const IrValue[]){a, b}, 2, NULL);
}

static IrValue condition(Writer *writer, uint32_t depth) {
    IrBuilder *builder = &writer->builder;
    uint32_t kind = below(writer, depth ? 12 : 8);
    if (kind == 0)
        return ir_emit(builder, is_modern(writer) ? IR_INE : IR_NE,
                       (const IrValue[]){ir_uniform(builder, GLOBALS, SWITCH_AT), ir_bits(builder, 0)}, 2, NULL);

    IrValue a = kind < 8 ? expression(writer, 1, 1).lanes[0] : condition(writer, depth - 1);
    if (kind < 8) return comparison(writer, a, leaf(writer, 1).lanes[0], kind);
    if (kind == 8) return IR(builder, NOT, a);

    return ir_emit(builder,
                   kind == 9    ? IR_AND
                   : kind == 10 ? IR_OR
                                : IR_XOR,
                   (const IrValue[]){a, condition(writer, depth - 1)}, 2, NULL);
}

static Vector transformed(Writer *writer, Vector vector, uint32_t count) {
    uint32_t terms = 2 + below(writer, 3), by_rows = below(writer, 2);
    Vector result = vector;
    if (!below(writer, 3)) vector.lanes[terms - 1] = ir_float(&writer->builder, 1);

    for (uint32_t i = 0; i < count; i++) {
        IrValue column[4];
        for (uint32_t j = 0; j < terms; j++)
            column[j] = ir_uniform(&writer->builder, GLOBALS, MATRIX_AT + (by_rows ? 4 * j + i : 4 * i + j));
        result.lanes[i] = ir_dot(&writer->builder, vector.lanes, column, terms);
    }
    return result;
}

static Vector sampled(Writer *writer, Vector where) {
    bool is_pixel = writer->profile->stage == IR_PIXEL;
    if (!is_pixel && is_limited(writer)) return where;

    IrSample sample = {.texture = is_modern(writer) ? TEXTURE : SAMPLER,
                       .sampler = SAMPLER,
                       .coordinate = {where.lanes[0], where.lanes[1]}};
    sample.mode = is_pixel ? below(writer, is_limited(writer) ? 2 : 3) : IR_SAMPLE_LEVEL;
    if (sample.mode != IR_SAMPLE_AUTO) sample.lod = where.lanes[3];
    ir_sample(&writer->builder, &sample, where.lanes);
    return where;
}

static IrValue through_integers(Writer *writer, IrValue a, IrValue b, uint32_t kind) {
    static const uint8_t ops[] = {IR_IADD, IR_ISUB, IR_IMUL, IR_IMIN, IR_ILT,  IR_IEQ,   IR_UDIV,
                                  IR_UMOD, IR_UMAX, IR_XOR,  IR_SHL,  IR_ISHR, IR_IMULHI};
    IrBuilder *builder = &writer->builder;
    IrValue sides[2] = {IR(builder, FTOI, IR(builder, MUL, a, ir_float(builder, 9))), IR(builder, FTOI, b)};
    IrValue mixed =
        IR(builder, IADD, ir_emit(builder, ops[kind % (is_limited(writer) ? 6 : COUNT_OF(ops))], sides, 2, NULL),
           sides[0]);
    return IR(builder, ITOF,
              ir_emit(builder, is_limited(writer) ? IR_IMAX : IR_AND,
                      (const IrValue[]){mixed, ir_bits(builder, is_limited(writer) ? -7u : 7)}, 2, NULL));
}

static IrValue operate(Writer *writer, uint32_t kind, uint32_t variant, const IrValue *arguments,
                       IrValue shared_condition) {
    static const uint8_t ops[] = {IR_ADD, IR_ADD, IR_SUB, IR_SUB, IR_MUL, IR_MUL,   IR_MUL,
                                  IR_MIN, IR_MAX, IR_NEG, IR_ABS, IR_SAT, IR_FRACT, IR_LERP};
    static const uint8_t rare_ops[] = {IR_FLOOR, IR_CEIL, IR_TRUNC, IR_EXP2, IR_RCP,  IR_RSQ,
                                       IR_LOG2,  IR_SQRT, IR_SIN,   IR_COS,  IR_ROUND};
    IrBuilder *builder = &writer->builder;
    IrValue a = arguments[0];

    /* With a constant weight a lerp may be folded, which changes its rounding. */
    if (kind < COUNT_OF(ops) && ops[kind] == IR_LERP)
        return IR(builder, LERP, a, arguments[1], IR(builder, ADD, arguments[2], ir_input(builder, 2, 0)));
    if (kind < COUNT_OF(ops)) return ir_emit(builder, ops[kind], arguments, ir_ops[ops[kind]].argument_count, NULL);
    if (kind == 14)
        return IR(builder, SELECT, variant % 2 ? shared_condition : comparison(writer, a, arguments[2], variant / 2), a,
                  arguments[1]);
    if (kind == 15 && is_modern(writer)) return through_integers(writer, a, arguments[1], variant);

    IrOp op = rare_ops[variant % (is_modern(writer) && !is_limited(writer) ? COUNT_OF(rare_ops) : 7)];
    if (op >= IR_RCP && op <= IR_LOG2) a = IR(builder, ADD, IR(builder, ABS, a), ir_float(builder, 0.5f));
    return ir_emit(builder, op, &a, 1, NULL);
}

static Vector expression(Writer *writer, uint32_t count, uint32_t depth) {
    if (!depth || !below(writer, 6)) return leaf(writer, count);

    IrBuilder *builder = &writer->builder;
    uint32_t kind = below(writer, 22), variant = below(writer, 264);
    Vector a = expression(writer, kind > 16 ? 4 : count, depth - 1),
           b = expression(writer, kind > 16 ? 4 : count, depth - 1), c = leaf(writer, count), result = a;
    IrValue shared = kind == 14 ? condition(writer, 0) : 0;

    builder->location++;
    if (kind == 17) result = transformed(writer, a, count);
    if (kind == 18) result = sampled(writer, a);
    if (kind == 19) shared = ir_dot(builder, a.lanes, b.lanes, 2 + variant % 3);
    if (kind == 20) shared = IR(builder, RSQ, ir_dot(builder, a.lanes, a.lanes, 3));

    for (uint32_t i = 0; i < count; i++) {
        if (kind <= 16)
            result.lanes[i] =
                operate(writer, kind, variant, (const IrValue[]){a.lanes[i], b.lanes[i], c.lanes[i]}, shared);
        if (kind == 19) result.lanes[i] = shared;
        if (kind == 20) result.lanes[i] = IR(builder, MUL, a.lanes[i], shared);
        if (kind == 21 && variant >> i & 1) result.lanes[i] = b.lanes[3 - i];
    }

    writer->pool[writer->pool_count < POOL ? writer->pool_count++ : below(writer, POOL)] = result;
    return result;
}

static void block(Writer *writer, uint32_t statements);

static void nested_block(Writer *writer) {
    Vector visible[POOL];
    uint32_t count = writer->pool_count;
    memcpy(visible, writer->pool, sizeof visible);
    writer->depth++;
    block(writer, 1 + below(writer, 3));
    writer->depth--;
    memcpy(writer->pool, visible, sizeof visible);
    writer->pool_count = count;
}

static void loop(Writer *writer) {
    IrBuilder *builder = &writer->builder;
    IrVariable counter = ir_variables(builder, 1);
    IrValue count = ir_uniform(builder, GLOBALS, COUNT_AT);
    bool has_count_registers = !writer->profile->companion || has(writer, PROFILE_DYNAMIC_FLOW);
    IrValue limit = below(writer, 2) || !has_count_registers ? ir_float(builder, (float)below(writer, 4))
                    : is_modern(writer)                      ? IR(builder, ITOF, count)
                                                             : count;

    ir_store(builder, counter, ir_float(builder, 0));
    ir_loop(builder);
    IR(builder, BREAK, IR(builder, NOT, IR(builder, LT, ir_load(builder, counter), limit)));
    ir_store(builder, counter, IR(builder, ADD, ir_load(builder, counter), ir_float(builder, 1)));
    writer->loops++;
    nested_block(writer);
    writer->loops--;
    ir_end_loop(builder);
}

static void use_view(Writer *writer) {
    IrBuilder *builder = &writer->builder;
    Vector value = expression(writer, 4, 1);
    IrValue arguments[IR_MEMORY_ARGUMENTS] = {some_index(writer), ir_bits(builder, 0)};
    IrOp op = (const IrOp[]){IR_MEMORY_LOAD, IR_MEMORY_STORE, IR_ATOMIC}[below(writer, 3)];
    memcpy(&arguments[IR_MEMORY_VALUE], value.lanes,
           sizeof(IrValue) * (op == IR_MEMORY_STORE ? 1 + below(writer, 4) : op == IR_ATOMIC));

    IrValue result = ir_emit(builder, op, arguments, IR_MEMORY_ARGUMENTS,
                             IR_IMM(.resource = {.id = VIEW, .space = IR_UAV, .dimension = IR_STRUCTURED_BUFFER}));
    if (op != IR_MEMORY_STORE)
        ir_store(builder, writer->variables + below(writer, 4 * VARIABLES),
                 op == IR_ATOMIC ? result : ir_extract(builder, result, below(writer, 4)));
}

static void assign(Writer *writer, bool to_array) {
    uint32_t count = 1 + below(writer, 4), first = below(writer, 5 - count), variable = below(writer, VARIABLES);
    Vector value = expression(writer, count, 1 + below(writer, 2));
    IrValue index = to_array ? some_index(writer) : 0;
    writer->builder.location++;

    for (uint32_t i = 0; i < count; i++) {
        if (to_array) ir_array_store(&writer->builder, 0, index, first + i, value.lanes[i]);
        if (!to_array) ir_store(&writer->builder, writer->variables + 4 * variable + first + i, value.lanes[i]);
    }
}

static void block(Writer *writer, uint32_t statements) {
    IrBuilder *builder = &writer->builder;
    bool is_dynamic = has(writer, PROFILE_DYNAMIC_FLOW);
    while (statements--) {
        uint32_t kind = below(writer, 20);
        if (kind < 3 && writer->depth < 3) {
            ir_if_with_hint(builder, condition(writer, 1), below(writer, 3));
            nested_block(writer);
            if (kind) ir_else(builder);
            if (kind) nested_block(writer);
            ir_end_if(builder);
        } else if (kind < 5 && (is_dynamic ? writer->depth < 3 : !writer->depth && has(writer, PROFILE_STATIC_FLOW))) {
            loop(writer);
        } else if (kind < 9 && writer->loops && is_dynamic) {
            ir_emit(builder, kind % 2 ? IR_BREAK : IR_CONTINUE, (const IrValue[]){condition(writer, 1)}, 1, NULL);
        } else if (kind == 9 && writer->profile->stage == IR_PIXEL) {
            IR(builder, DISCARD, IR(builder, LT, expression(writer, 1, 1).lanes[0], ir_float(builder, -1)));
        } else if (kind == 10 && writer->profile->major == 5) {
            use_view(writer);
        } else {
            assign(writer, kind == 11 && !is_limited(writer));
        }
    }
}

static void describe(const Profile *profile, Shader *shader) {
    static const ShaderType vectors = {"float4", D3D_SVC_VECTOR, D3D_SVT_FLOAT, 1, 4, .elements = 8},
                            matrix = {"float4x4", D3D_SVC_MATRIX_COLUMNS, D3D_SVT_FLOAT, 4, 4, .elements = 0};
    static const ShaderType count = {"int", D3D_SVC_SCALAR, D3D_SVT_INT, 1, 1, .elements = 0},
                            truth = {"bool", D3D_SVC_SCALAR, D3D_SVT_BOOL, 1, 1, .elements = 0};
    static ShaderVariable variables[] = {{.name = "vectors", .type = &vectors, .offset = 4 * VECTORS_AT, .size = 128},
                                         {.name = "matrix", .type = &matrix, .offset = 4 * MATRIX_AT, .size = 64},
                                         {.name = "count", .type = &count, .offset = 4 * COUNT_AT, .size = 4},
                                         {.name = "switch", .type = &truth, .offset = 4 * SWITCH_AT, .size = 4}};
    static ShaderResource resources[] = {{.name = "$Globals",
                                          .kind = D3D_SIT_CBUFFER,
                                          .id = GLOBALS,
                                          .count = 1,
                                          .size = 4 * SWITCH_AT + 16,
                                          .variables = variables,
                                          .variable_count = COUNT_OF(variables)},
                                         {.name = "sampler", .kind = D3D_SIT_SAMPLER, .id = SAMPLER, .count = 1},
                                         {.name = "texture",
                                          .kind = D3D_SIT_TEXTURE,
                                          .id = TEXTURE,
                                          .count = 1,
                                          .return_type = D3D_RETURN_TYPE_FLOAT,
                                          .components = 4},
                                         {.name = "view",
                                          .kind = D3D_SIT_UAV_RWSTRUCTURED,
                                          .id = VIEW,
                                          .count = 1,
                                          .dimension = IR_STRUCTURED_BUFFER,
                                          .stride = 16}};
#define ELEMENT(name, index, size) \
    {.semantic = name, .semantic_index = index, .type = D3D_REGISTER_COMPONENT_FLOAT32, .components = size}

    static const ShaderElement inputs[] = {ELEMENT("TEXCOORD", 0, 4), ELEMENT("TEXCOORD", 1, 3),
                                           ELEMENT("TEXCOORD", 2, 2)};
    static const ShaderElement vertex[] = {ELEMENT("SV_Position", 0, 4), ELEMENT("TEXCOORD", 0, 2),
                                           ELEMENT("TEXCOORD", 1, 3), ELEMENT("TEXCOORD", 2, 1)};
    static const ShaderElement pixel[] = {ELEMENT("SV_Target", 0, 4), ELEMENT("SV_Target", 1, 4)};
    static uint32_t table[4 * (ARRAY_LENGTH + 2)];

    for (uint32_t i = 0; i < COUNT_OF(table); i++) table[i] = bits_of_float((float)(i * 7 % 11) / 4);
    *shader = (Shader){.profile = profile,
                       .inputs = {inputs, COUNT_OF(inputs)},
                       .resources = resources,
                       .resource_count = COUNT_OF(resources),
                       .outputs = profile->stage == IR_PIXEL ? (ShaderElements){pixel, COUNT_OF(pixel)}
                                                             : (ShaderElements){vertex, COUNT_OF(vertex)},
                       .table = table,
                       .table_words = COUNT_OF(table)};
}

void random_shader(const Profile *profile, uint32_t seed, uint32_t statements, Shader *shader) {
    Writer writer = {.profile = profile, .state = seed};
    IrBuilder *builder = &writer.builder;
    describe(profile, shader);
    ir_begin(builder, profile->stage);
    writer.variables = ir_variables(builder, 4 * VARIABLES);
    ir_array(builder, ARRAY_LENGTH);
    for (uint32_t i = 0; i < 4 * ARRAY_LENGTH; i++)
        ir_array_store(builder, 0, ir_bits(builder, i / 4), i % 4, ir_input(builder, 0, (i + i / 4) % 4));
    for (uint32_t i = 0; i < 4 * (VARIABLES - 1); i++)
        ir_store(builder, writer.variables + i, i < 8 ? ir_input(builder, 0, i % 4) : ir_uniform(builder, GLOBALS, i));
    block(&writer, statements);

    for (uint32_t i = 0; i < shader->outputs.count; i++) {
        Vector value = expression(&writer, 4, 1);
        builder->location++;
        for (uint32_t j = 0; j < shader->outputs.items[i].components; j++)
            ir_output(builder, i, j, seed >> i & 1 ? value.lanes[j] : ir_load(builder, writer.variables + 4 * i + j));
    }
    ir_finish(builder, &shader->program);
}
