/* The Direct3D 11.3 specification's rules for single instructions (its sections 3.1, 7.12 and 22), on bytecode that is
 * put together here, since a compiler would never write much of it. */
#include "../d3d11/rig.h"
#include "bytecode/dxbc/code.h"
#include <math.h>
#include <stdio.h>

/* Floats by their bits. TINY is a denormal. */
#define NEGATIVE 0x80000000u
#define INF 0x7f800000u
#define ANY_NAN 0x7fc00000u
#define SIGNALLING 0x7f800001u
#define TINY 0x00012345u
#define ALL UINT32_MAX
#define F(number) bits_of_float((float)(number))

/* What a row adds to its instruction. The modifiers apply to the first source. SECOND checks the second result. */
enum { SAT = 1, NEG = 2, ABS = 4, SECOND = 8 };

typedef struct {
    uint32_t opcode, sources[4], expected, options;
} Rule;

static uint32_t tokens[1 << 15], token_count;

/* Adds an instruction. Its length goes into its first token. */
static void add_tokens(uint32_t first, const uint32_t *rest, uint32_t count) {
    assert_true(token_count + 1 + count <= COUNT_OF(tokens));
    tokens[token_count++] = first | (count + 1) << 24;
    for (uint32_t i = 0; i < count; i++) tokens[token_count++] = rest[i];
}
#define ADD(first, ...) add_tokens(first, (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__})))
#define ADD_BARE(first) add_tokens(first, NULL, 0)
#define IF_NOT_ZERO(opcode) ((opcode) | DXBC_IF_NOT_ZERO << 11)

/* Operands. */
#define LITERAL(bits) 0x00004001, (bits)
#define TO_X(number) 0x00100012, (number)
#define FROM_X(number) 0x0010000a, (number)
#define LABEL(number) 0x0010a000, (number)
#define STORE_X(index, number) ADD(DXBC_STORE_RAW, 0x0011e012, 0, LITERAL(4 * (index)), FROM_X(number))

/* Starts a compute shader of one thread. It has results in u0, and the same inputs in u1 and in cb0. */
static void begin_shader(void) {
    token_count = 2;
    ADD(DXBC_DCL_CONSTANTBUFFER, 0x00208e46, 0, 4096);
    for (uint32_t slot = 0; slot < 2; slot++) ADD(DXBC_DCL_UAV_RAW, 0x0011e000, slot);
    ADD(DXBC_DCL_TEMPS, 3);
    ADD(DXBC_DCL_THREAD_GROUP, 1, 1, 1);
}

static void run_shader(const void *inputs, UINT input_bytes, uint32_t *results, UINT result_count) {
    tokens[0] = 0x00050050;
    tokens[1] = token_count;
    Text code = {0};
    dxbc_write_container(&(DxbcContainer){{{DXBC_TAG('S', 'H', 'E', 'X'), 4 * token_count, (uint8_t *)tokens}}, 1},
                         &code);
    ID3D11ComputeShader *shader;
    MAKE(ComputeShader, &shader, code.characters, code.length, NULL);
    text_free(&code);

    ID3D11Resource *buffers[2];
    for (UINT slot = 0; slot < 2; slot++) {
        UINT size = slot ? input_bytes : 4 * result_count;
        buffers[slot] = rig_buffer(D3D11_BIND_UNORDERED_ACCESS, D3D11_RESOURCE_MISC_BUFFER_ALLOW_RAW_VIEWS, 0,
                                   slot ? inputs : NULL, size);
        D3D11_UNORDERED_ACCESS_VIEW_DESC desc = {DXGI_FORMAT_R32_TYPELESS, D3D11_UAV_DIMENSION_BUFFER,
                                                 .Buffer = {0, size / 4, D3D11_BUFFER_UAV_FLAG_RAW}};
        ID3D11UnorderedAccessView *view;
        MAKE(UnorderedAccessView, &view, buffers[slot], &desc);
        DO(CSSetUnorderedAccessViews, slot, 1, &view, NULL);
    }
    ID3D11Buffer *constants = rig_buffer(D3D11_BIND_CONSTANT_BUFFER, 0, 0, inputs, input_bytes);
    DO(CSSetConstantBuffers, 0, 1, &constants);
    DO(CSSetShader, shader, NULL, 0);
    DO(Dispatch, 1, 1, 1);
    rig_read(buffers[0], 0, 0, results, 4 * result_count);
}

/* Where the sources come from. Each way takes another path: the kernels, the uniforms, the constant folder, and the
 * algebraic identities. */
typedef enum { FROM_MEMORY, FROM_CONSTANTS, FROM_LITERALS, FIRST_FROM_MEMORY, WAYS } Way;

static void add_rule(const Rule *rule, uint32_t index, Way way) {
    const char *letters = dxbc_ops[rule->opcode].operands;
    uint32_t operands[20], count = 0, result_count = (uint32_t)strspn(letters, "FIU");
    for (uint32_t i = 0; i < result_count; i++) {
        operands[count++] = 0x00100012;
        operands[count++] = 1 + i;
    }

    for (uint32_t i = 0; letters[result_count + i]; i++) {
        bool is_literal = way == FROM_LITERALS || (way == FIRST_FROM_MEMORY && i);
        uint32_t modifiers = i ? 0 : rule->options >> 1 & 3, is_constant = way == FROM_CONSTANTS;
        uint32_t token = is_literal ? 0x00004001 : (is_constant ? 0x00208006 : 0x00100006) | 0x550 * i;
        operands[count++] = token | (modifiers ? NEGATIVE : 0);
        if (modifiers) operands[count++] = 1 | modifiers << 6;
        operands[count++] = is_literal ? rule->sources[i] : 0;
        if (is_constant) operands[count++] = index;
    }

    ADD(DXBC_LD_RAW, 0x001000f2, 0, LITERAL(16 * index), 0x0011ee46, 1);
    add_tokens(rule->opcode | (rule->options & SAT ? DXBC_SATURATE << 11 : 0), operands, count);
    STORE_X(index, rule->options & SECOND ? 2 : 1);
}

static void check_rules(const Rule *rules, uint32_t count) {
    static uint32_t inputs[400][4], results[400];
    assert_true(count <= COUNT_OF(results));
    uint32_t failures = 0;
    for (Way way = 0; way < WAYS; way++) {
        begin_shader();
        for (uint32_t i = 0; i < count; i++) {
            memcpy(inputs[i], rules[i].sources, sizeof *inputs);
            add_rule(&rules[i], i, way);
        }
        ADD_BARE(DXBC_RET);
        run_shader(inputs, count * sizeof *inputs, results, count);

        for (uint32_t i = 0; i < count; i++) {
            const Rule *rule = &rules[i];
            if (rule->expected == ANY_NAN ? (results[i] & INT32_MAX) > INF : results[i] == rule->expected) continue;
            print_error("way %d: %s(%#x, %#x, %#x) gives %#x, not %#x\n", way, dxbc_ops[rule->opcode].name,
                        rule->sources[0], rule->sources[1], rule->sources[2], results[i], rule->expected);
            failures++;
        }
    }
    assert_int_equal(failures, 0);
}

static void functions_of_special_values_follow_their_tables(IGNORED void **state) {
    const uint32_t one = F(1), nan = ANY_NAN, minus_0 = NEGATIVE, minus_inf = NEGATIVE | INF;
    const uint32_t specials[] = {minus_inf, NEGATIVE | TINY, minus_0, 0, TINY, INF, SIGNALLING};
    const struct {
        uint32_t opcode, expected[COUNT_OF(specials)], options;
    } tables[] = {
        {DXBC_EXP, {0, one, one, one, one, INF, nan}, 0},
        {DXBC_FRC, {nan, 0, 0, 0, 0, nan, nan}, 0},
        {DXBC_LOG, {nan, minus_inf, minus_inf, minus_inf, minus_inf, INF, nan}, 0},
        {DXBC_ROUND_NE, {minus_inf, minus_0, minus_0, 0, 0, INF, nan}, 0},
        {DXBC_ROUND_NI, {minus_inf, minus_0, minus_0, 0, 0, INF, nan}, 0},
        {DXBC_ROUND_PI, {minus_inf, minus_0, minus_0, 0, 0, INF, nan}, 0},
        {DXBC_ROUND_Z, {minus_inf, minus_0, minus_0, 0, 0, INF, nan}, 0},
        {DXBC_RCP, {minus_0, minus_inf, minus_inf, INF, INF, 0, nan}, 0},
        {DXBC_RSQ, {nan, minus_inf, minus_inf, INF, INF, 0, nan}, 0},
        {DXBC_SQRT, {nan, minus_0, minus_0, 0, 0, INF, nan}, 0},
        {DXBC_SINCOS, {nan, minus_0, minus_0, 0, 0, nan, nan}, 0},
        {DXBC_SINCOS, {nan, one, one, one, one, nan, nan}, SECOND},
        {DXBC_FTOI, {NEGATIVE, 0, 0, 0, 0, INT32_MAX, 0}, 0},
        {DXBC_FTOU, {0, 0, 0, 0, 0, ALL, 0}, 0},
        {DXBC_F32TOF16, {0xfc00, 0x8000, 0x8000, 0, 0, 0x7c00, 0x7e00}, 0},
        {DXBC_MOV, {minus_inf, NEGATIVE | TINY, minus_0, 0, TINY, INF, SIGNALLING}, 0},
    };

    Rule rules[COUNT_OF(tables) * COUNT_OF(specials)];
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        size_t table = i / COUNT_OF(specials), column = i % COUNT_OF(specials);
        rules[i] =
            (Rule){tables[table].opcode, {specials[column]}, tables[table].expected[column], tables[table].options};
    }
    check_rules(rules, COUNT_OF(rules));
}

#define RULE(name, expected, options, ...) {DXBC_##name, {__VA_ARGS__}, expected, options}

static void floats_follow_the_rules(IGNORED void **state) {
    /* clang-format off */
    const Rule rules[] = {
        /* Denormals are flushed on the way in and on the way out, even by adding 0 or multiplying by 1. */
        RULE(ADD, 0, 0, TINY, 0), RULE(ADD, NEGATIVE, 0, NEGATIVE | TINY, NEGATIVE), RULE(ADD, 0, 0, NEGATIVE, 0),
        RULE(MUL, 0, 0, TINY, F(1)), RULE(MUL, NEGATIVE, 0, TINY, F(-1)), RULE(DIV, 0, 0, TINY, F(1)),
        RULE(MAD, 0, 0, TINY, F(1), 0), RULE(MAD, 0, 0, NEGATIVE, F(2), 0), RULE(MUL, 0, 0, TINY, F(1e30)),
        RULE(MUL, NEGATIVE, 0, F(-1e-20), F(1e-20)), RULE(ADD, 0, 0, F(1.5e-38), F(-1.2e-38)), RULE(EXP, 0, 0, F(-130)),
        RULE(EQ, ALL, 0, TINY, NEGATIVE), RULE(LT, 0, 0, NEGATIVE | TINY, TINY), RULE(DIV, INF, 0, F(1), TINY),
        /* Infinity and NaN. */
        RULE(ADD, ANY_NAN, NEG, INF, INF), RULE(MUL, ANY_NAN, 0, INF, 0), RULE(MUL, ANY_NAN, 0, INF, TINY),
        RULE(MUL, ANY_NAN, 0, SIGNALLING, 0), RULE(MAD, ANY_NAN, 0, INF, 0, F(1)), RULE(DP2, ANY_NAN, 0, INF, 0),
        RULE(DIV, ANY_NAN, 0, 0, 0), RULE(DIV, ANY_NAN, 0, INF, INF), RULE(DIV, NEGATIVE | INF, 0, F(2), NEGATIVE),
        RULE(DIV, NEGATIVE, 0, F(-2), INF), RULE(MUL, INF, 0, F(1e30), F(1e30)), RULE(MUL, NEGATIVE, 0, F(-3), 0),
        RULE(SQRT, ANY_NAN, 0, F(-1)), RULE(RSQ, ANY_NAN, 0, F(-1)), RULE(LOG, ANY_NAN, 0, F(-1)), RULE(EXP, INF, 0, F(128)),
        RULE(EQ, 0, 0, ANY_NAN, ANY_NAN), RULE(NE, ALL, 0, ANY_NAN, ANY_NAN), RULE(LT, 0, 0, ANY_NAN, INF),
        RULE(GE, 0, 0, ANY_NAN, 0), RULE(GE, ALL, 0, NEGATIVE, 0), RULE(LT, ALL, 0, F(3e38), INF),
        RULE(MIN, F(2), 0, SIGNALLING, F(2)), RULE(MIN, F(2), 0, F(2), SIGNALLING), RULE(MIN, F(1), 0, ANY_NAN, F(1)),
        RULE(MAX, F(-2), 0, ANY_NAN, F(-2)), RULE(MAX, F(-2), 0, F(-2), ANY_NAN), RULE(MAX, 0, 0, ANY_NAN, 0),
        RULE(MAX, ANY_NAN, 0, ANY_NAN, SIGNALLING),
        /* Rounding. */
        RULE(ADD, F(16777216), 0, F(16777216), F(1)), RULE(ADD, F(16777220), 0, F(16777218), F(1)),
        RULE(ROUND_NE, F(2), 0, F(2.5)), RULE(ROUND_NE, F(-4), 0, F(-3.5)), RULE(ROUND_NE, NEGATIVE, 0, F(-0.5)),
        RULE(ROUND_NI, F(-1), 0, F(-1e-30)), RULE(ROUND_PI, F(1), 0, F(1e-30)), RULE(ROUND_Z, F(-1), 0, F(-1.9)),
        RULE(ROUND_NE, F(8388609), 0, F(8388609)), RULE(ROUND_Z, F(1e20), 0, F(1e20)),
        RULE(FRC, F(0.75), 0, F(-1.25)), RULE(FRC, F(1) - 1, 0, F(-1e-20)), RULE(DP4, F(24), 0, F(2), F(3)),
        /* Modifiers. Without them, moves keep every bit. */
        RULE(MOV, 0, SAT, ANY_NAN), RULE(MOV, F(1), SAT, INF), RULE(ADD, 0, SAT | NEG, INF, INF),
        RULE(MOV, NEGATIVE | INF, NEG | ABS, INF), RULE(MOV, F(2), ABS, F(-2)), RULE(MOV, NEGATIVE, NEG, 0),
        RULE(MOVC, TINY, 0, NEGATIVE, TINY, 0), RULE(MOVC, SIGNALLING, 0, 0, TINY, SIGNALLING),
        RULE(SWAPC, 3, 0, 1, 2, 3), RULE(SWAPC, 2, SECOND, 1, 2, 3), RULE(SWAPC, 2, 0, 0, 2, 3),
        /* Conversions. A half is rounded towards zero, and keeps its denormals. */
        RULE(FTOI, (uint32_t)-1, 0, F(-1.9)), RULE(FTOI, INT32_MAX, 0, F(0x1p31)), RULE(FTOI, 0x7fffff80, 0, F(0x1.fffffep30)),
        RULE(FTOU, 0, 0, F(-1.5)), RULE(FTOU, NEGATIVE, 0, F(0x1p31)), RULE(FTOU, 0xffffff00, 0, F(0x1.fffffep31)),
        RULE(FTOU, ALL, 0, F(0x1p32)), RULE(FTOU, 7, ABS, F(-7.5)), RULE(ITOF, F(-5), NEG, 5), RULE(ITOF, F(-0x1p31), 0, NEGATIVE),
        RULE(ITOF, F(16777220), 0, 16777219), RULE(UTOF, F(0x1p32), 0, ALL), RULE(UTOF, F(0x1.000002p31), 0, 0x80000081),
        RULE(F32TOF16, 0x3c00, 0, F(1.0009)), RULE(F32TOF16, 0xbc01, 0, F(-1.0019)), RULE(F32TOF16, 0x7bff, 0, F(1e9)),
        RULE(F32TOF16, 1, 0, F(0x1.fp-24)), RULE(F32TOF16, 0x8000, 0, F(-0x1.fp-25)), RULE(F16TOF32, F(0x1p-24), 0, 0xabcd0001),
        RULE(F16TOF32, NEGATIVE | INF, 0, 0xfc00), RULE(F16TOF32, ANY_NAN, 0, 0x7c01), RULE(F16TOF32, NEGATIVE, 0, 0x8000),
    };
    /* clang-format on */
    check_rules(rules, COUNT_OF(rules));
}

static void integers_follow_the_rules(IGNORED void **state) {
    /* clang-format off */
    const Rule rules[] = {
        RULE(IADD, NEGATIVE, 0, INT32_MAX, 1), RULE(IADD, 2, NEG, 5, 7), RULE(INEG, NEGATIVE, 0, NEGATIVE),
        RULE(IMAD, (uint32_t)-5, NEG, 3, 4, 7), RULE(UMAD, 6, 0, ALL, ALL, 5), RULE(IMUL, ALL, 0, (uint32_t)-2, 3),
        RULE(IMUL, 0x40000000, 0, NEGATIVE, NEGATIVE), RULE(IMUL, (uint32_t)-6, SECOND, (uint32_t)-2, 3),
        RULE(UMUL, ALL - 1, 0, ALL, ALL), RULE(UMUL, 1, SECOND, ALL, ALL),
        RULE(UDIV, ALL, 0, 0, 0), RULE(UDIV, ALL, SECOND, 7, 0), RULE(UDIV, ALL, 0, ALL, 1), RULE(UDIV, 0, 0, ALL - 1, ALL),
        RULE(UDIV, 0x55555555, 0, ALL, 3), RULE(UDIV, INT32_MAX, SECOND, ALL, NEGATIVE), RULE(UDIV, 1, 0, ALL, NEGATIVE),
        RULE(UADDC, 1, 0, ALL, 2), RULE(UADDC, 1, SECOND, ALL, 2), RULE(UADDC, 0, SECOND, ALL, 0),
        RULE(USUBB, ALL, 0, 1, 2), RULE(USUBB, 1, SECOND, 1, 2), RULE(USUBB, 0, SECOND, 2, 2),
        RULE(IMIN, ALL, 0, ALL, 1), RULE(IMAX, 1, 0, ALL, 1), RULE(IMAX, 3, NEG, (uint32_t)-3, 1), RULE(UMIN, 1, 0, ALL, 1),
        RULE(UMAX, ALL, 0, ALL, 1), RULE(ILT, ALL, 0, NEGATIVE, 0), RULE(IGE, 0, 0, NEGATIVE, INT32_MAX),
        RULE(ULT, 0, 0, NEGATIVE, 1), RULE(UGE, ALL, 0, NEGATIVE, INT32_MAX), RULE(IEQ, 0, 0, NEGATIVE, 0), RULE(INE, ALL, 0, TINY, 0),
        /* Shifts and bit fields use five bits of their counts. */
        RULE(ISHL, 2, 0, 1, 33), RULE(ISHL, 1, 0, 1, 32), RULE(ISHR, ALL, 0, NEGATIVE, ALL), RULE(USHR, 1, 0, NEGATIVE, 63),
        RULE(UBFE, 0x56, 0, 8, 8, 0x12345678), RULE(UBFE, 0, 0, 32, 4, ALL), RULE(UBFE, 0xf, 0, 8, 60, ALL),
        RULE(IBFE, (uint32_t)-8, 0, 4, 0, 0x12345678), RULE(IBFE, 7, 0, 36, 4, 0x12345678), RULE(IBFE, 0, 0, 0, 4, ALL),
        RULE(IBFE, (uint32_t)-8, 0, 16, 28, NEGATIVE), RULE(BFI, 0x123cd678, 0, 8, 12, 0xabcd, 0x12345678),
        RULE(BFI, 5, 0, 32, 0, ALL, 5), RULE(BFI, 0xf0000005, 0, 8, 60, ALL, 5), RULE(BFREV, 0x1e6a2c48, 0, 0x12345678),
        RULE(COUNTBITS, 32, 0, ALL), RULE(FIRSTBIT_HI, 3, 0, 0x1fffffff), RULE(FIRSTBIT_HI, 0, 0, NEGATIVE),
        RULE(FIRSTBIT_HI, ALL, 0, 0), RULE(FIRSTBIT_LO, 31, 0, NEGATIVE), RULE(FIRSTBIT_LO, ALL, 0, 0),
        RULE(FIRSTBIT_SHI, 4, 0, 0xf7000000), RULE(FIRSTBIT_SHI, 31, 0, 1), RULE(FIRSTBIT_SHI, ALL, 0, ALL),
        RULE(FIRSTBIT_SHI, ALL, 0, 0), RULE(NOT, 0, 0, ALL), RULE(XOR, 6, 0, 5, 3), RULE(AND, 1, 0, 5, 3), RULE(OR, 7, 0, 5, 3),
        RULE(MSAD, 1000 + 0xfe + 0x10 + 2, 0, 0x01002005, 0xffff1007, 1000), RULE(MSAD, ALL, 0, 0xff, 1, ALL - 3),
    };
    /* clang-format on */
    check_rules(rules, COUNT_OF(rules));
}

/* Each subroutine counts itself and calls the next. The first returns early if a word has any bit set. */
static void calls_past_the_32nd_are_skipped(IGNORED void **state) {
    enum { ROUTINES = 40 };
    begin_shader();
    for (uint32_t i = 0; i < 3; i++) {
        ADD(DXBC_MOV, TO_X(1), LITERAL(0));
        ADD(DXBC_LD_RAW, TO_X(0), LITERAL(4 * i), 0x0011e006, 1);
        ADD(DXBC_LD_RAW, TO_X(2), LITERAL(4 * i + 4), 0x0011e006, 1);
        ADD(IF_NOT_ZERO(DXBC_CALLC), FROM_X(0), LABEL(0));
        STORE_X(i, 1);
    }
    ADD_BARE(DXBC_RET);
    for (uint32_t i = 0; i < ROUTINES; i++) {
        ADD(DXBC_LABEL, LABEL(i));
        ADD(DXBC_IADD, TO_X(1), FROM_X(1), LITERAL(1));
        if (!i) ADD(IF_NOT_ZERO(DXBC_RETC), FROM_X(2));
        if (i + 1 < ROUTINES) ADD(DXBC_CALL, LABEL(i + 1));
        ADD_BARE(DXBC_RET);
    }

    uint32_t results[3];
    run_shader((const uint32_t[4]){TINY, NEGATIVE, 0}, 16, results, 3);
    assert_memory_equal(results, ((const uint32_t[]){1, 32, 0}), sizeof results);
}

/* Runs an expression of x on many values, and returns its results. */
enum { VALUES = 4096 };
static const float *evaluate(const char *expression, const float *values) {
    static float results[VALUES];
    char source[300];
    snprintf(source, sizeof source,
             "RWStructuredBuffer<float> v; [numthreads(64, 1, 1)]"
             "void main(uint3 id : SV_DispatchThreadID) { float x = v[id.x]; v[id.x] = %s; }",
             expression);
    ID3D11Resource *buffer =
        rig_buffer(D3D11_BIND_UNORDERED_ACCESS, D3D11_RESOURCE_MISC_BUFFER_STRUCTURED, 4, values, sizeof results);
    ID3D11UnorderedAccessView *view;
    MAKE(UnorderedAccessView, &view, buffer, NULL);
    DO(CSSetUnorderedAccessViews, 0, 1, &view, NULL);
    DO(CSSetShader, rig_shader(source, "cs_5_0"), NULL, 0);
    DO(Dispatch, VALUES / 64, 1, 1);
    rig_read(buffer, 0, 0, results, sizeof results);
    return results;
}

static double reciprocal(double x) { return 1 / x; }
static double reciprocal_root(double x) { return 1 / sqrt(x); }

static void functions_are_within_their_tolerances(IGNORED void **state) {
    static const struct {
        const char *expression;
        double (*exact)(double), low, high, absolute, relative;
    } functions[] = {
        {"exp2(x)", exp2, -126, 127.99, 0, 0x1p-21},   {"log2(x)", log2, 0.5, 2, 0x1p-21, 0},
        {"log2(x)", log2, 2, 100, 0, 0x1p-21},         {"log2(x)", log2, 1e-37, 0.5, 0, 0x1p-21},
        {"rcp(x)", reciprocal, 1e-3, 1e3, 0, 0x1p-21}, {"rsqrt(x)", reciprocal_root, 1e-3, 1e3, 0, 0x1p-21},
        {"sqrt(x)", sqrt, 0, 1e6, 0, 0x1p-23},         {"sin(x)", sin, -314.2, 314.2, 0.0008, 0},
        {"cos(x)", cos, -314.2, 314.2, 0.0008, 0},
    };
    static float values[VALUES];
    for (size_t f = 0; f < COUNT_OF(functions); f++) {
        for (int i = 0; i < VALUES; i++)
            values[i] = (float)(functions[f].low + (functions[f].high - functions[f].low) * i / (VALUES - 1));
        const float *results = evaluate(functions[f].expression, values);
        for (int i = 0; i < VALUES; i++) {
            double exact = functions[f].exact((double)values[i]), error = fabs((double)results[i] - exact);
            if (!(error <= functions[f].absolute + functions[f].relative * fabs(exact)))
                fail_msg("%s is %g off at %g", functions[f].expression, error, (double)values[i]);
        }
    }

    for (int i = 0; i < VALUES; i++) values[i] = ldexpf(1.1f + (float)i / VALUES, i % 127);
    const float *results = evaluate("max(abs(sin(x)), abs(cos(x)))", values);
    for (int i = 0; i < VALUES; i++) assert_true(results[i] <= 1);
}

static double evaluate_fma(double a, double b, double c) {
    uint32_t words[IR_DOUBLE_ARGUMENTS];
    memcpy(words, (const double[]){a, b, c}, sizeof words);
    uint64_t bits = ir_evaluate_double(IR_DOUBLE_FMA, words);
    memcpy(&a, &bits, sizeof a);
    return a;
}

/* The mantissas are short, or have only their ends set, so that many sums are near ties. */
static void a_double_fma_rounds_once_over_the_whole_range(IGNORED void **state) {
    static const int exponents[][3] = {{0, 0, 0},        {1010, -1000, 0},   {-520, -520, -1050}, {-500, -545, -1040},
                                       {512, 500, 1010}, {-1060, 1000, -90}, {0, 0, -110},        {-560, -530, -1074}};
    uint64_t seed = 1;
    for (uint32_t i = 0; i < 100000; i++) {
        double x[3];
        for (int k = 0; k < 3; k++) {
            seed = seed * 6364136223846793005u + 1442695040888963407u;
            double mantissa =
                1 + (double)(seed >> 60) / 16 + (double)(seed >> 58 & 3) * (seed >> 57 & 1 ? 0x1p-52 : 0x1p-27);
            x[k] = ldexp(seed >> 56 & 1 ? -mantissa : mantissa,
                         exponents[i % COUNT_OF(exponents)][k] + (int)(seed >> 40 & 15));
        }
        double expected = fma(x[0], x[1], x[2]), got = evaluate_fma(x[0], x[1], x[2]);
        if (isnan(expected) ? !isnan(got) : got != expected || signbit(got) != signbit(expected))
            fail_msg("fma(%a, %a, %a) gives %a, not %a", x[0], x[1], x[2], got, expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {RIG_TEST(functions_of_special_values_follow_their_tables),
                                       RIG_TEST(floats_follow_the_rules),
                                       RIG_TEST(integers_follow_the_rules),
                                       RIG_TEST(calls_past_the_32nd_are_skipped),
                                       RIG_TEST(functions_are_within_their_tolerances),
                                       cmocka_unit_test(a_double_fma_rounds_once_over_the_whole_range)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
