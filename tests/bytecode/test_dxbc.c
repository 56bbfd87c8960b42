/* DXBC as other compilers write it, with what ours never does: switches, subroutines, early returns, bit fields and
 * instanced phases. Also the container, and what reading and validation refuse. */
#include "bytecode/chunk.h"
#include "bytecode/dxbc/list/list.h"
#include "bytecode/dxbc/lower/lower.h"
#include "support/shader_run.h"
#include <setjmp.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define X(kind, number) \
    { \
        .type = DXBC_##kind, .components = 4, .mask = 1, .index_count = 1, .index = { number } \
    }
#define R(number) X(TEMP, number)
#define OUT X(OUTPUT, 0)
#define L(bits) \
    { \
        .type = DXBC_LITERAL, .components = 1, .literal = {(uint32_t)(bits) } \
    }
#define NOTHING {.type = DXBC_NULL}
#define LABEL(number) \
    { \
        .type = DXBC_LABEL_NAME, .index_count = 1, .index = { number } \
    }
#define OP(name) {.opcode = DXBC_##name}
#define WITH(name, flags, ...) \
    {.opcode = DXBC_##name, \
     .control = (flags), \
     .operands = (const DxbcOperand[]){__VA_ARGS__}, \
     .operand_count = sizeof((DxbcOperand[]){__VA_ARGS__}) / sizeof(DxbcOperand)}
#define DO(name, ...) WITH(name, 0, __VA_ARGS__)
#define IF_SET(name, ...) WITH(name, DXBC_IF_NOT_ZERO, __VA_ARGS__)
#define WORD(name, word) {.opcode = DXBC_##name, .words = (const uint32_t[]){word}, .word_count = 1}
#define DECLARE(name, operand, word) \
    {.opcode = DXBC_##name, \
     .operands = (const DxbcOperand[]){operand}, \
     .operand_count = 1, \
     .words = (const uint32_t[]){word}, \
     .word_count = 1}
#define START DO(DCL_OUTPUT, OUT), WORD(DCL_TEMPS, 2)
#define CODE(...) (DxbcInstruction[]){__VA_ARGS__}, sizeof((DxbcInstruction[]){__VA_ARGS__}) / sizeof(DxbcInstruction)

static Text bytes;

static void write_shader(IrStage stage, DxbcInstruction *instructions, size_t count) {
    Text code = {0}, outputs = {0};
    DxbcElement elements[3];
    for (uint32_t i = 0; i < COUNT_OF(elements); i++)
        elements[i] = (DxbcElement){"OUT", i, .register_index = i, .type = D3D_REGISTER_COMPONENT_UINT32, .mask = 1};
    dxbc_write_code(&(DxbcCode){.stage = stage, .major = 5, .instructions = {instructions, count, count}}, &code);

    uint32_t tag = dxbc_write_signature(&(DxbcSignature){elements, stage == IR_HULL ? 3 : 1},
                                        stage == IR_HULL ? DXBC_PATCH_CONSTANTS : DXBC_OUTPUTS, false, &outputs);
    DxbcContainer container = {{{tag, (uint32_t)outputs.length, (uint8_t *)outputs.characters},
                                {DXBC_TAG('S', 'H', 'E', 'X'), (uint32_t)code.length, (uint8_t *)code.characters}},
                               2};

    text_free(&bytes);
    dxbc_write_container(&container, &bytes);
    text_free(&code);
    text_free(&outputs);
}

static uint32_t result_of(DxbcInstruction *instructions, size_t count) {
    RunResult result;
    write_shader(IR_VERTEX, instructions, count);
    const char *error = run_bytecode(bytes.characters, bytes.length, 0, &result);
    if (error) fail_msg("%s", error);
    assert_int_equal(result.output_count, 1);
    return result.outputs[0].bits;
}

static void assert_refused(const char *reason, DxbcInstruction *instructions, size_t count) {
    RunResult result;
    write_shader(IR_VERTEX, instructions, count);
    const char *error = run_bytecode(bytes.characters, bytes.length, 0, &result);
    if (!error || !strstr(error, reason)) fail_msg("expected '%s', got '%s'", reason, error ? error : "none");
}

TEST(a_switch_falls_through_and_has_its_default_anywhere) {
    static const uint32_t expected[] = {110, 1, 100, 110};
    for (uint32_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(
            result_of(CODE(START, DO(SWITCH, L(i)), DO(CASE, L(1)), DO(MOV, R(0), L(1)), OP(BREAK), OP(DEFAULT),
                           DO(IADD, R(0), R(0), L(10)), DO(CASE, L(2)), DO(IADD, R(0), R(0), L(100)), OP(BREAK),
                           OP(ENDSWITCH), DO(MOV, OUT, R(0)), OP(RET))),
            expected[i]);
}

TEST(continue_leaves_a_switch_and_return_leaves_every_loop) {
    /* Of 1 to 5 it adds all but 2, and then returns. */
    assert_int_equal(
        result_of(CODE(START, OP(LOOP), OP(LOOP), DO(IADD, R(0), R(0), L(1)), DO(SWITCH, R(0)), DO(CASE, L(2)),
                       OP(CONTINUE), DO(CASE, L(6)), OP(RET), OP(ENDSWITCH), DO(IADD, R(1), R(1), R(0)),
                       DO(MOV, OUT, R(1)), OP(ENDLOOP), OP(ENDLOOP), DO(MOV, OUT, L(0)), OP(RET))),
        13);
}

TEST(subroutines_are_put_in_place) {
    assert_int_equal(result_of(CODE(START, DO(CALL, LABEL(7)), DO(CALL, LABEL(7)), IF_SET(CALLC, L(0), LABEL(7)),
                                    DO(MOV, OUT, R(0)), OP(RET), DO(LABEL, LABEL(7)), DO(IADD, R(0), R(0), L(5)),
                                    IF_SET(RETC, R(1)), DO(MOV, R(1), L(1)), DO(IADD, R(0), R(0), L(100)), OP(RET))),
                     110);
    assert_refused("calls itself",
                   CODE(START, DO(CALL, LABEL(0)), OP(RET), DO(LABEL, LABEL(0)), DO(CALL, LABEL(0)), OP(RET)));
}

TEST(composite_instructions_follow_the_specification) {
#define GIVES(value, ...) assert_int_equal(result_of(CODE(START, DO(__VA_ARGS__), OP(RET))), (uint32_t)(value))
    GIVES(0xbc, UBFE, OUT, L(8), L(4), L(0xabcd));
    GIVES(0xf, UBFE, OUT, L(8), L(28), L(0xf0000000));
    GIVES(-0x44, IBFE, OUT, L(8), L(4), L(0xabcd));
    GIVES(0, IBFE, OUT, L(32), L(4), L(-1));
    GIVES(0xf12f, BFI, OUT, L(8), L(4), L(0x312), L(0xffff));
    GIVES(29, FIRSTBIT_SHI, OUT, L(-5));
    GIVES(-1, FIRSTBIT_SHI, OUT, L(-1));
    GIVES(1, UADDC, NOTHING, OUT, L(-1), L(2));
    GIVES(1, USUBB, NOTHING, OUT, L(1), L(2));
    GIVES(-1, IMUL, OUT, NOTHING, L(-3), L(5));
    GIVES(2, UDIV, NOTHING, OUT, L(17), L(5));
    GIVES(9, SWAPC, OUT, NOTHING, L(1), L(8), L(9));
}

TEST(a_hull_shaders_phases_become_one_program) {
    DxbcShader shader;
    IrShader lowered;
    const DxbcOperand instance = {.type = DXBC_FORK_INSTANCE, .components = 4, .selection = DXBC_BY_ONE};
    const DxbcOperand by_instance = {
        .type = DXBC_OUTPUT, .components = 4, .mask = 1, .index_count = 1, .relative = {&instance}};

    write_shader(IR_HULL,
                 CODE(OP(HS_DECLS), {.opcode = DXBC_DCL_TESSELLATOR_DOMAIN, .control = 1},
                      {.opcode = DXBC_DCL_TESSELLATOR_PARTITIONING, .control = 1},
                      {.opcode = DXBC_DCL_TESSELLATOR_OUTPUT_PRIMITIVE, .control = 2}, OP(HS_FORK_PHASE),
                      WORD(DCL_HS_FORK_PHASE_INSTANCE_COUNT, 2), DO(DCL_OUTPUT, OUT), DO(DCL_OUTPUT, X(OUTPUT, 1)),
                      DECLARE(DCL_INDEXRANGE, OUT, 2), DO(DCL_INPUT, instance), DO(IADD, by_instance, instance, L(3)),
                      OP(RET), OP(HS_JOIN_PHASE), DO(DCL_INPUT, X(PATCH_CONSTANT, 0)),
                      DO(DCL_INPUT, X(PATCH_CONSTANT, 1)), DO(DCL_OUTPUT, X(OUTPUT, 2)),
                      DO(IMAD, X(OUTPUT, 2), X(PATCH_CONSTANT, 0), X(PATCH_CONSTANT, 1), L(0)), OP(RET)));
    assert_null(dxbc_read(bytes.characters, bytes.length, &shader).message);
    assert_null(dxbc_validate(&shader));
    assert_null(dxbc_lower(&shader, &lowered).message);
    assert_int_equal(lowered.program.code.count, 0);
    uint32_t constants[3] = {0};

    for (IrValue value = 1; value < lowered.patch_program.code.count; value++) {
        const IrInstruction *output = ir_at(&lowered.patch_program, value);
        if (output->op == IR_OUTPUT)
            constants[output->imm.io.slot] = ir_at(&lowered.patch_program, ir_stored_value(output))->imm.bits;
    }

    assert_memory_equal(constants, ((const uint32_t[]){3, 4, 12}), sizeof constants);
    ir_free(&lowered.patch_program);
    dxbc_free(&shader);
}

TEST(validation_names_the_fault) {
    assert_refused("not declared", CODE(START, DO(MOV, R(2), L(0))));
    assert_refused("not declared", CODE(START, DO(LD, R(0), L(0), X(SRV, 0))));
    assert_refused("wrong kind of register", CODE(START, DO(MOV, R(0), OUT)));
    assert_refused("does not nest", CODE(START, OP(LOOP), OP(ENDIF)));
    assert_refused("does not nest", CODE(START, OP(BREAK)));
    assert_refused("never closed", CODE(START, OP(LOOP)));
    assert_refused("not for this stage", CODE(START, IF_SET(DISCARD, R(0))));
    assert_refused("does not exist", CODE(START, DO(CALL, LABEL(1))));
    assert_refused("does not suit", CODE(DO(DCL_RESOURCE_RAW, X(SRV, 0)), START, DO(LD, R(0), L(0), X(SRV, 0))));
    assert_refused("cut short", CODE(START, DO(ADD, R(0), R(0))));
}

TEST(code_must_keep_to_its_declarations) {
    const DxbcOperand t0 = X(SRV, 0), s0 = X(SAMPLER, 0), r0 = R(0);
    const DxbcOperand one_register = {.type = DXBC_CBUFFER, .components = 4, .index_count = 2, .index = {0, 1}};
    DxbcOperand indexed = one_register, output_y = OUT, absolute = r0, indexed_output = OUT;
    indexed.relative[1] = indexed_output.relative[0] = &r0;
    output_y.mask = 2;
    absolute.modifiers = DXBC_ABSOLUTE;
    DxbcInstruction of_floats = DECLARE(DCL_RESOURCE, t0, 0x5555), of_integers = DECLARE(DCL_RESOURCE, t0, 0x4444);
    of_floats.control = of_integers.control = dxbc_dimensions[IR_TEXTURE_2D].value;

    assert_refused("past the end", CODE(DO(DCL_CONSTANTBUFFER, one_register), START, DO(MOV, r0, one_register)));
    assert_refused("immediateIndexed", CODE(DO(DCL_CONSTANTBUFFER, one_register), START, DO(MOV, r0, indexed)));
    assert_refused("output is not declared", CODE(START, DO(MOV, output_y, r0)));
    assert_refused("not in the signature", CODE(DO(DCL_OUTPUT, output_y)));
    assert_refused("declared twice", CODE(START, DO(DCL_OUTPUT, OUT)));
    assert_refused("declared twice", CODE(of_floats, of_integers));
    assert_refused("dcl_indexrange", CODE(START, DO(MOV, indexed_output, r0)));
    assert_refused("not declared", CODE(START, DO(MOV, r0, X(INPUT, 0))));
    assert_refused("sampler's mode", CODE(of_floats, DO(DCL_SAMPLER, s0), START, DO(SAMPLE_C_LZ, r0, r0, t0, s0, r0)));
    assert_refused("is filtered", CODE(of_integers, DO(DCL_SAMPLER, s0), START, DO(SAMPLE_L, r0, r0, t0, s0, r0)));
    assert_refused("whole number of words", CODE(DECLARE(DCL_RESOURCE_STRUCTURED, t0, 6)));
    assert_refused("absolute value", CODE(START, DO(IADD, r0, absolute, r0)));
    assert_refused("is saturated", CODE(START, WITH(IADD, DXBC_SATURATE, r0, r0, r0)));
    assert_refused("without their flag", CODE(START, DO(DMOV, r0, r0)));
    assert_refused("case twice", CODE(START, DO(SWITCH, r0), DO(CASE, L(1)), DO(CASE, L(1)), OP(ENDSWITCH)));
    assert_refused("not for this stage", CODE(START, {.opcode = DXBC_SYNC, .control = IR_WAIT_FOR_GROUP}));
}

TEST(the_listing_has_the_usual_form) {
    Text text = {0};
    const DxbcOperand index = {
        .type = DXBC_TEMP, .components = 4, .selection = DXBC_BY_ONE, .swizzle = 1, .index_count = 1};
    const DxbcOperand constant = {.type = DXBC_CBUFFER,
                                  .components = 4,
                                  .selection = DXBC_BY_SWIZZLE,
                                  .swizzle = 0x1b,
                                  .modifiers = DXBC_NEGATE | DXBC_ABSOLUTE,
                                  .index_count = 2,
                                  .index = {1, 4},
                                  .relative = {NULL, &index}};

    write_shader(IR_PIXEL, CODE(IF_SET(IF, L(-1)), WITH(ADD, DXBC_SATURATE, R(0), constant, L(0x3fc00000)), OP(ENDIF)));
    assert_null(dxbc_list(bytes.characters, bytes.length, 0, &text).message);
    assert_non_null(strstr(
        text.characters,
        "// OUT                      0   x           0     NONE    uint   x   \n//\nps_5_0\nif_nz l(-1)\n"
        "  add_sat r0.x, -|cb1[r0.y + 4].wzyx|, l(1.500000)\nendif \n// Approximately 3 instruction slots used\n"));
    text_free(&text);
}

TEST(the_checksum_covers_every_byte_at_every_length) {
    static const uint8_t filling[130] = {1, 2, 3};
    for (uint32_t size = 0; size < sizeof filling; size++) {
        text_free(&bytes);
        dxbc_write_container(&(DxbcContainer){{{DXBC_TAG('P', 'R', 'I', 'V'), size, filling}}, 1}, &bytes);
        assert_true(dxbc_checksum_matches(bytes.characters, bytes.length));
        bytes.characters[bytes.length - 1 - size / 2] ^= 1;
        assert_false(dxbc_checksum_matches(bytes.characters, bytes.length));
    }
}

TEST(a_shader_that_is_cut_short_is_refused) {
    DxbcShader shader;
    write_shader(IR_VERTEX, CODE(START, OP(RET)));
    for (size_t size = 0; size < bytes.length; size++) {
        assert_non_null(dxbc_read(bytes.characters, size, &shader).message);
        dxbc_free(&shader);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_switch_falls_through_and_has_its_default_anywhere),
                                       cmocka_unit_test(continue_leaves_a_switch_and_return_leaves_every_loop),
                                       cmocka_unit_test(subroutines_are_put_in_place),
                                       cmocka_unit_test(composite_instructions_follow_the_specification),
                                       cmocka_unit_test(a_hull_shaders_phases_become_one_program),
                                       cmocka_unit_test(validation_names_the_fault),
                                       cmocka_unit_test(code_must_keep_to_its_declarations),
                                       cmocka_unit_test(the_listing_has_the_usual_form),
                                       cmocka_unit_test(the_checksum_covers_every_byte_at_every_length),
                                       cmocka_unit_test(a_shader_that_is_cut_short_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
