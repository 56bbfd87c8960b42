/* The table of HLSL's intrinsic functions, and the lowering of those that are not arithmetic. Arithmetic is in math.c,
 * and texture sampling in object_methods.c.
 *
 * To add an intrinsic, give it a row in `intrinsics`. If it is more than one IR operation, also write an
 * INTRINSIC_LOWERING function for it. */
#include "hlsl/lower/math.h"
#include "bytecode/effect/expression.h"
#include <math.h>

static INTRINSIC_LOWERING(operation) { return lower_each(l, call->intrinsic->detail, args); }

static INTRINSIC_LOWERING(reinterpret) {
    Rvalue x = args[0];
    BaseType base = expression_first_operand(call)->type->base;
    if (base == BASE_BOOL || base == BASE_DOUBLE)
        hlsl_fatal(l->c, call->location, 3013, "'%s': it takes a float, an int or a uint", call->intrinsic->name);
    return x;
}

/* Reports a call of noise outside a texture shader. Like the error for printf, it comes during lowering and not while
 * parsing, so that an unused function may make the call. */
static _Noreturn INTRINSIC_LOWERING(fatal_noise) {
    hlsl_fatal(l->c, call->location, 4532, "'noise' is only for texture shaders (tx_1_0)");
}

/* Lowers NonUniformResourceIndex. Its mark would be lost in arithmetic, so every later index gets the mark. */
static INTRINSIC_LOWERING(nonuniform_index) {
    l->has_nonuniform_index = true;
    return args[0];
}

/* Lowers any(), whose `detail` is IR_OR, and all(), whose `detail` is IR_AND. */
static INTRINSIC_LOWERING(reduce) {
    Rvalue x = args[0];
    Rvalue result = lower_slice(x, 0, 1);
    for (uint32_t i = 1; i < x.count; i++)
        result = lower_each(l, call->intrinsic->detail, (Rvalue[]){result, lower_slice(x, i, 1)});
    return result;
}

static INTRINSIC_LOWERING(clip) {
    Rvalue x = args[0];
    Rvalue negative = EACH(LT, x, REAL(0));
    for (uint32_t i = 0; i < negative.count; i++) IR(l->ir, DISCARD, negative.at[i]);
    return lower_new_rvalue(l, 0);
}

static Rvalue differentiate(HlslLowering *l, IrOp op, bool fine, Rvalue value) {
    Rvalue result = lower_new_rvalue(l, value.count);
    l->gradients++;
    for (uint32_t i = 0; i < value.count; i++)
        result.at[i] = ir_emit(l->ir, op, &value.at[i], 1, IR_IMM(.is_fine = fine));
    return result;
}

static INTRINSIC_LOWERING(derivative) {
    Rvalue x = args[0];
    return differentiate(l, call->intrinsic->detail, false, x);
}

static INTRINSIC_LOWERING(fine_derivative) {
    Rvalue x = args[0];
    return differentiate(l, call->intrinsic->detail, true, x);
}

static INTRINSIC_LOWERING(filter_width) {
    Rvalue x = args[0];
    return EACH(ADD, EACH(ABS, differentiate(l, IR_DDX, false, x)), EACH(ABS, differentiate(l, IR_DDY, false, x)));
}

static INTRINSIC_LOWERING(barrier) {
    ir_emit(l->ir, IR_BARRIER, NULL, 0, IR_IMM(.barrier = call->intrinsic->detail));
    return lower_new_rvalue(l, 0);
}

/* Lowers the EvaluateAttribute* functions. */
static INTRINSIC_LOWERING(interpolate) {
    Rvalue value = args[0];
    Rvalue position = call->count > 1 ? args[1] : (Rvalue){0}; /* A sample index or an offset. */
    Rvalue result = lower_new_rvalue(l, value.count);
    for (uint32_t i = 0; i < result.count; i++) {
        const IrInstruction *input = ir_at(&l->builder.program, value.at[i]);
        if (input->op != IR_INPUT)
            hlsl_fatal(l->c, call->location, 3667, "'%s' takes an input of the shader itself", call->intrinsic->name);
        result.at[i] = ir_emit(l->ir, IR_INTERPOLATE, position.at, position.count,
                               IR_IMM(.io = {.slot = input->imm.io.slot,
                                             .component = input->imm.io.component,
                                             .interpolate_at = call->intrinsic->detail}));
    }
    return result;
}

static INTRINSIC_LOWERING(sample_count) {
    IrValue size = ir_emit(l->ir, IR_SIZE, NULL, 0,
                           IR_IMM(.resource = {.id = 0, .space = IR_RASTERIZER, .dimension = IR_TEXTURE_MULTISAMPLED}));
    return lower_scalar(l, ir_extract(l->ir, size, SIZE_LEVELS_OR_SAMPLES));
}

static INTRINSIC_LOWERING(sample_position) {
    Rvalue index = args[0];
    return lower_extract(
        l,
        ir_emit(l->ir, IR_SAMPLE_POSITION, index.at, 1,
                IR_IMM(.resource = {.id = 0, .space = IR_RASTERIZER, .dimension = IR_TEXTURE_MULTISAMPLED})),
        2);
}

/* Lowers both InterlockedAdd(memory, value, original) and buffer.InterlockedAdd(address, value, original), and likewise
 * the other atomic operations. */
Rvalue lower_atomic(HlslLowering *l, const Expression *call, Rvalue *args) {
    const Expression *destination = expression_first_operand(call);
    uint32_t at = 1 + call->is_method, kind = call->intrinsic->detail;
    BaseType base = call->is_method ? BASE_UINT : destination->type->base;
    if (is_floating(base) && kind != IR_ATOMIC_EXCHANGE)
        hlsl_fatal(l->c, call->location, 3013, "'%s': it works on one integer", call->intrinsic->name);

    HlslStorage storage;
    if (call->is_method) {
        Rvalue buffer = args[0], address = args[1];
        storage = lower_resource_storage(l, buffer, destination->type);
        storage.address[0] = *address.at;
    } else {
        Lvalue target = lower_lvalue(l, destination);
        storage = lower_address_of(l, &target);
    }

    BaseType given = call->operands[at]->type->base;
    if ((kind == IR_ATOMIC_IMIN || kind == IR_ATOMIC_IMAX) && is_unsigned(call->is_method ? given : base))
        kind += IR_ATOMIC_UMIN - IR_ATOMIC_IMIN;

    /* HLSL gives the value to compare before the new value, and the IR takes them the other way round. */
    uint32_t count = kind == IR_ATOMIC_COMPARE_EXCHANGE ? 2 : 1;
    IrValue operands[2];
    for (uint32_t i = 0; i < count; i++) operands[i] = lower_change_base(l, *args[at + count - 1 - i].at, given, base);
    Rvalue original = lower_scalar(l, lower_memory_op(l, IR_ATOMIC, &storage, (Rvalue){operands, count}, kind));
    if (call->count > at + count) lower_assign(l, call->operands[at + count], original, hlsl_scalar_type(l->c, base));
    return lower_new_rvalue(l, 0);
}

/* The rows of the table. `parameters` and `result` are the type codes of parse/intrinsic_call.c. An OPERATION is one IR
 * operation on each component, MATH(name) is lowered by math_name, and NAMED spells out the whole row. */
#define MATH(name, parameters, result) {#name, parameters, result, math_##name, 0, 0, 0}
#define NAMED(name, parameters, result, function, detail, model) {name, parameters, result, function, detail, model, 0}
#define OPERATION(name, parameters, op) NAMED(name, parameters, '=', operation, IR_##op, 0)
#define BARRIERS(name, flags) \
    NAMED(name, "", '0', barrier, flags, 40), \
        NAMED(name "WithGroupSync", "", '0', barrier, (flags) | IR_WAIT_FOR_GROUP, 40)
#define FACTORS(domain, parameters) \
    NAMED("Process" domain "TessFactorsAvg", parameters, '0', math_patch_factors, IR_ADD, 50), \
        NAMED("Process" domain "TessFactorsMax", parameters, '0', math_patch_factors, IR_MAX, 50), \
        NAMED("Process" domain "TessFactorsMin", parameters, '0', math_patch_factors, IR_MIN, 50)
#define ATOMIC(name, parameters, kind) NAMED("Interlocked" name, parameters, '0', lower_atomic, IR_ATOMIC_##kind, 50)

static const Intrinsic intrinsics[] = {
    NAMED("abort", "", '0', lower_message, SHADER_ABORT, 40),
    MATH(abs, "n", '='),
    MATH(acos, "f", '='),
    NAMED("all", "b", 'B', reduce, IR_AND, 0),
    NAMED("any", "b", 'B', reduce, IR_OR, 0),
    NAMED("asdouble", "uu", 'd', math_join_double, 0, 50),
    NAMED("asfloat", "*", 'f', reinterpret, 0, 40),
    MATH(asin, "f", '='),
    NAMED("asint", "*", 'i', reinterpret, 0, 40),
    NAMED("asuint", "*", 'u', reinterpret, 0, 40),
    NAMED("asuint", "*FF", '0', math_split_double, 0, 50),
    MATH(atan, "f", '='),
    MATH(atan2, "ff", '='),
    OPERATION("ceil", "f", CEIL),
    MATH(clamp, "nnn", '='),
    NAMED("clip", "f", '0', clip, 0, 0),
    OPERATION("cos", "f", COS),
    MATH(cosh, "f", '='),
    NAMED("countbits", "i", 'u', math_count_bits, 0, 40),
    MATH(cross, "33", '3'),
    NAMED("D3DCOLORtoUBYTE4", "4", 'K', math_color_to_bytes, 0, 0),
    NAMED("ddx", "f", '=', derivative, IR_DDX, 0),
    NAMED("ddx_coarse", "f", '=', derivative, IR_DDX, 50),
    NAMED("ddx_fine", "f", '=', fine_derivative, IR_DDX, 50),
    NAMED("ddy", "f", '=', derivative, IR_DDY, 0),
    NAMED("ddy_coarse", "f", '=', derivative, IR_DDY, 50),
    NAMED("ddy_fine", "f", '=', fine_derivative, IR_DDY, 50),
    MATH(degrees, "f", '='),
    MATH(determinant, "m", '1'),
    MATH(distance, "vv", 's'),
    MATH(dot, "ww", 's'),
    MATH(dst, "qq", 'q'),
    NAMED("EvaluateAttributeAtCentroid", "n", '=', interpolate, IR_AT_CENTROID, 50),
    NAMED("EvaluateAttributeAtSample", "nU", '=', interpolate, IR_AT_SAMPLE, 50),
    NAMED("EvaluateAttributeCentroid", "n", '=', interpolate, IR_AT_CENTROID, 50),
    NAMED("EvaluateAttributeSnapped", "nJ", '=', interpolate, IR_AT_OFFSET, 50),
    NAMED("errorf", "?|??????????????", '0', lower_message, SHADER_ERRORF, 40),
    MATH(exp, "f", '='),
    OPERATION("exp2", "f", EXP2),
    NAMED("f16tof32", "u", 'f', math_from_half, 0, 40),
    NAMED("f32tof16", "f", 'u', math_to_half, 0, 40),
    MATH(faceforward, "vvv", 'v'),
    NAMED("firstbithigh", "i", 'u', math_first_bit_high, 0, 40),
    NAMED("firstbitlow", "i", 'u', math_first_bit_low, 0, 40),
    OPERATION("floor", "f", FLOOR),
    NAMED("fma", "rrr", '=', math_fma, 0, 50),
    MATH(fmod, "ff", '='),
    OPERATION("frac", "f", FRACT),
    MATH(frexp, "fF", '='),
    NAMED("fwidth", "f", '=', filter_width, 0, 0),
    NAMED("GetRenderTargetSampleCount", "", 'U', sample_count, 0, 41),
    NAMED("GetRenderTargetSamplePosition", "I", '2', sample_position, 0, 41),
    NAMED("isfinite", "f", 'b', math_is_finite, 0, 0),
    NAMED("isinf", "f", 'b', math_is_infinite, 0, 0),
    NAMED("isnan", "f", 'b', math_is_nan, 0, 0),
    MATH(ldexp, "ff", '='),
    MATH(length, "v", 's'),
    OPERATION("lerp", "fff", LERP),
    MATH(lit, "xxx", '4'),
    MATH(log, "f", '='),
    MATH(log10, "f", '='),
    OPERATION("log2", "f", LOG2),
    MATH(mad, "nnn", '='),
    MATH(max, "nn", '='),
    MATH(min, "nn", '='),
    MATH(modf, "fF", '='),
    NAMED("msad4", "UVX", 'X', math_masked_differences, 0, 40),
    MATH(mul, "**", 'M'),
    NAMED("noise", "v", '1', fatal_noise, 0, 0),
    NAMED("NonUniformResourceIndex", "n", '=', nonuniform_index, 0, 40),
    MATH(normalize, "v", 'v'),
    MATH(pow, "ff", '='),
    NAMED("printf", "?|??????????????", '0', lower_message, SHADER_PRINTF, 40),
    MATH(radians, "f", '='),
    MATH(rcp, "r", '='),
    MATH(reflect, "vv", 'v'),
    MATH(refract, "vv1", 'v'),
    NAMED("reversebits", "i", 'u', math_reverse_bits, 0, 40),
    MATH(round, "f", '='),
    OPERATION("rsqrt", "f", RSQ),
    MATH(saturate, "r", '='),
    MATH(sign, "n", 'i'),
    OPERATION("sin", "f", SIN),
    MATH(sincos, "fFF", '0'),
    MATH(sinh, "f", '='),
    MATH(smoothstep, "fff", '='),
    OPERATION("sqrt", "f", SQRT),
    MATH(step, "ff", '='),
    MATH(tan, "f", '='),
    MATH(tanh, "f", '='),
    MATH(transpose, "m", 'T'),
    OPERATION("trunc", "f", TRUNC),
    NAMED("ProcessIsolineTessFactors", "11OO", '0', math_line_factors, 0, 50),
    FACTORS("Tri", "31OOO"),
    FACTORS("Quad", "41OOO"),
    FACTORS("2DQuad", "42OOO"),
    BARRIERS("AllMemoryBarrier", IR_ORDER_SHARED | IR_ORDER_UAVS),
    BARRIERS("DeviceMemoryBarrier", IR_ORDER_UAVS),
    BARRIERS("GroupMemoryBarrier", IR_ORDER_SHARED),
#define X(name, parameters, kind) ATOMIC(name, "D" parameters, kind),
    HLSL_ATOMICS(X)
#undef X
        {0},
};

const Intrinsic *hlsl_find_in_table(const Intrinsic *table, const char *name) {
    for (; table->name; table++)
        if (*table->name == *name && !strcmp(table->name, name)) return table;
    return NULL;
}

const Intrinsic *hlsl_find_intrinsic(const char *name) {
    return hlsl_find_in_table(strncmp(name, "tex", 3) != 0 ? intrinsics : hlsl_texture_functions, name);
}

/* Folds a transcendental function of constants with the C library's precision, and not with that of the instructions
 * that approximate it, because programs write acos(-1) for pi. */
static bool fold_exactly(HlslLowering *l, const Expression *call, const Rvalue *args, Rvalue *result) {
    static const struct {
        const char *name;
        double (*one)(double), (*two)(double, double);
    } functions[] = {{"acos", acos, NULL}, {"asin", asin, NULL}, {"atan", atan, NULL}, {"atan2", NULL, atan2},
                     {"cos", cos, NULL},   {"exp", exp, NULL},   {"log", log, NULL},   {"log10", log10, NULL},
                     {"log2", log2, NULL}, {"pow", NULL, pow},   {"sin", sin, NULL},   {"tan", tan, NULL},
                     {"sinh", sinh, NULL}, {"cosh", cosh, NULL}, {"tanh", tanh, NULL}};
    if (!call->count) return false;
    Rvalue first = args[0], last = args[call->count - 1];
    if (!first.at || !lower_all_constant(l, first) || !lower_all_constant(l, last)) return false;

    for (size_t row = 0; row < COUNT_OF(functions); row++) {
        if (strcmp(functions[row].name, call->intrinsic->name) != 0) continue;
        *result = lower_new_rvalue(l, first.count);
        for (uint32_t i = 0, a, b; i < result->count; i++) {
            if (!lower_is_constant(l, first.at[i], &a) || !lower_is_constant(l, last.at[i], &b)) return false;
            double exact = functions[row].one ? functions[row].one(float_of_bits(a))
                                              : functions[row].two(float_of_bits(a), float_of_bits(b));
            result->at[i] = ir_float(l->ir, isnan(exact) ? NAN : (float)exact);
        }
        return true;
    }
    return false;
}

static IrValue emit_texture_shader_function(HlslLowering *l, FxOpcode opcode, const IrValue *arguments,
                                            uint32_t count) {
    IrSample sample = {LOWER_FUNCTION_TEXTURE, opcode, IR_SAMPLE_LEVEL, IR_TEXTURE_3D, .lod = ir_float(l->ir, 0)};
    for (uint32_t i = 0; i < 3; i++) sample.coordinate[i] = i < count ? arguments[i] : ir_float(l->ir, 0);
    IrValue result[4];
    ir_sample(l->ir, &sample, result);
    return result[0];
}

/* In a texture shader, lowers a function that has an instruction of its own there. Returns false for any other call. */
static bool lower_for_texture_shader(HlslLowering *l, const Expression *call, const Rvalue *args, Rvalue *result) {
    static const struct {
        const char *name;
        FxOpcode opcode;
    } functions[] = {{"acos", FX_ACOS}, {"asin", FX_ASIN}, {"atan", FX_ATAN}, {"atan2", FX_ATAN2}};
    if (!l->profile || !(l->profile->features & PROFILE_TEXTURE_SHADER) || !call->count) return false;

    Rvalue first = args[0], last = args[call->count - 1];
    if (call->intrinsic->lower == fatal_noise) {
        *result = lower_scalar(l, emit_texture_shader_function(l, FX_NOISE, first.at, first.count));
        return true;
    }

    for (size_t row = 0; row < COUNT_OF(functions); row++) {
        if (strcmp(functions[row].name, call->intrinsic->name) != 0) continue;
        *result = lower_new_rvalue(l, first.count);
        for (uint32_t i = 0; i < result->count; i++) {
            IrValue arguments[] = {first.at[i], last.at[i]};
            result->at[i] = emit_texture_shader_function(l, functions[row].opcode, arguments, call->count);
        }
        return true;
    }
    return false;
}

char lower_parameter_code(const Expression *call, uint32_t operand) {
    const char *codes = call->intrinsic->parameters;
    if (operand < call->is_method) return 0;
    operand -= call->is_method;
    /* The | that marks the optional parameters takes a position in the string. */
    return codes[operand + (operand >= strcspn(codes, "|"))];
}

Rvalue lower_intrinsic(HlslLowering *l, const Expression *call) {
    const Intrinsic *intrinsic = call->intrinsic;
    Rvalue *arguments = NEW(l->c, Rvalue, call->count), result;
    for (uint32_t i = 0; i < call->count; i++) {
        char code = lower_parameter_code(call, i);
        if (code != 'F' && code != 'O' && code != 'D') arguments[i] = lower_expression(l, call->operands[i]);
    }

    l->unit->location = l->builder.location = call->location;
    lower_require_model(l, intrinsic->model, intrinsic->name);
    if (fold_exactly(l, call, arguments, &result) || lower_for_texture_shader(l, call, arguments, &result))
        return result;
    if (intrinsic->lower == math_pow) lower_warn_of_power(l, arguments[0], arguments[1]);
    return intrinsic->lower(l, call, arguments);
}
