/* Turns a Shader into a DXBC container. This file sets the order of the passes, of the declarations and of the
 * chunks. */
#include "bytecode/codegen/dxbc/generate.h"
#include "bytecode/codegen/dxbc/level9.h"
#include "bytecode/chunk.h"
#include "bytecode/dxbc/dxbc.h"
#include <d3dcompiler.h>
#include <stdlib.h>

static void compile(DxbcTarget *target, IrProgram *program, MirProgram *mir) {
    Codegen *codegen = target->codegen;
    codegen_require(codegen, ir_optimize(program) &&
                                 ir_flatten(program, &(IrFlattening){.cheap = codegen_cheap_branch(codegen)}));
    dxbc_prepare(codegen, program);
    dxbc_select(target, program, mir);
    mir_allocate(mir);
    dxbc_note_resources(target, mir);
}

static void declare_setting(DxbcTarget *target, DxbcOpcode opcode, uint32_t control) {
    dxbc_declare(target, opcode, control, NULL, 0, 0, 0);
}

static void declare_tessellation(DxbcTarget *target) {
    const ShaderLayout *layout = &target->codegen->shader->layout;
    bool is_hull = target->code.stage == IR_HULL;
    if (is_hull) declare_setting(target, DXBC_HS_DECLS, 0);
    declare_setting(target, DXBC_DCL_INPUT_CONTROL_POINT_COUNT, layout->input_points);
    if (is_hull) declare_setting(target, DXBC_DCL_OUTPUT_CONTROL_POINT_COUNT, layout->output_points);
    declare_setting(target, DXBC_DCL_TESSELLATOR_DOMAIN, layout->domain);
    if (!is_hull) return;

    declare_setting(target, DXBC_DCL_TESSELLATOR_PARTITIONING, layout->partitioning);
    declare_setting(target, DXBC_DCL_TESSELLATOR_OUTPUT_PRIMITIVE, layout->output_primitive);
    if (layout->max_tessellation != 0)
        dxbc_declare(target, DXBC_DCL_HS_MAX_TESSFACTOR, 0, NULL, bits_of_float(layout->max_tessellation), 0, 0);
}

static bool uses_untyped_buffers(const DxbcTarget *target) {
    const Shader *shader = target->codegen->shader;
    for (uint32_t i = 0; i < shader->resource_count; i++)
        if (target->bindings[i].used_count && shader->resources[i].kind >= D3D_SIT_STRUCTURED &&
            shader->resources[i].kind != SHADER_GROUP_SHARED)
            return true;
    return false;
}

static void declare_flags(DxbcTarget *target) {
    const Codegen *codegen = target->codegen;
    uint32_t flags =
        target->double_flags | (codegen->shader->layout.early_depth_stencil ? DXBC_EARLY_DEPTH_STENCIL : 0);
    if (codegen->profile->major < 5 && uses_untyped_buffers(target)) flags |= DXBC_RAW_BUFFERS;
    if (flags || codegen->profile->major >= 5 || codegen->profile->minor || codegen->profile->stage == IR_COMPUTE)
        declare_setting(target, DXBC_DCL_GLOBAL_FLAGS, flags | DXBC_REFACTORING_ALLOWED);
}

static void declare_temporaries(DxbcTarget *target, const IrProgram *program, const MirProgram *mir) {
    bool *is_used = CODEGEN_NEW(target->codegen, bool, program->array_lengths.count);
    uint64_t total = mir->temporaries;
    if (total) dxbc_declare(target, DXBC_DCL_TEMPS, 0, NULL, mir->temporaries, 0, 0);

    for (size_t i = 0; i < mir->operations.count; i++) {
        const MirOperation *operation = mir->operations.items[i];
        const MirOperand *array =
            operation->traits & MIR_EFFECT ? &operation->result : &operation->sources[MIR_OPERAND];
        if (array->file == FILE_OF_TARGET + DXBC_INDEXABLE_TEMP) is_used[array->index] = true;
    }

    for (uint32_t array = 0; array < program->array_lengths.count; array++) {
        if (!is_used[array]) continue;
        dxbc_declare(target, DXBC_DCL_INDEXABLE_TEMP, 0, NULL, array, program->array_lengths.items[array], 4);
        total += program->array_lengths.items[array];
    }
    if (total > DXBC_MAX_TEMPS)
        codegen_fail(target->codegen, 0, ERROR_TOO_MANY_TEMPORARIES,
                     "temporaries and indexed arrays take more than %d registers", DXBC_MAX_TEMPS);
}

static void emit_program(DxbcTarget *target, const IrProgram *program, const MirProgram *mir, bool is_patch_program) {
    const ShaderLayout *layout = &target->codegen->shader->layout;
    IrStage stage = target->code.stage;
    if (stage == IR_HULL)
        declare_setting(target, is_patch_program ? DXBC_HS_FORK_PHASE : DXBC_HS_CONTROL_POINT_PHASE, 0);
    dxbc_declare_io(target, mir, is_patch_program);
    declare_temporaries(target, program, mir);
    if (stage == IR_GEOMETRY && layout->instances)
        dxbc_declare(target, DXBC_DCL_GSINSTANCES, 0, NULL, layout->instances, 0, 0);
    if (stage == IR_GEOMETRY) dxbc_declare(target, DXBC_DCL_MAXOUT, 0, NULL, layout->max_vertices, 0, 0);
    if (stage == IR_COMPUTE)
        dxbc_declare(target, DXBC_DCL_THREAD_GROUP, 0, NULL, layout->threads[0], layout->threads[1],
                     layout->threads[2]);
    dxbc_emit_operations(target, mir, is_patch_program);
}

/* Whether a hull shader's own program writes no outputs, or only copies each point to the same registers. */
static bool only_copies_points(const DxbcTarget *target) {
    const Shader *shader = target->codegen->shader;
    const IrProgram *program = &shader->program;
    if (shader->layout.output_points != shader->layout.input_points) return false;
    if (!shader->outputs.count) return true;

    const DxbcSignature *inputs = &target->signatures[DXBC_INPUTS], *outputs = &target->signatures[DXBC_OUTPUTS];
    if (inputs->count != outputs->count) return false;
    for (uint32_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].register_index != outputs->items[i].register_index ||
            inputs->items[i].mask != outputs->items[i].mask)
            return false;

    const DxbcIoRegister *reads = target->io_registers[DXBC_INPUTS], *writes = target->io_registers[DXBC_OUTPUTS];
    for (IrValue value = 1; value < program->code.count; value++) {
        const IrInstruction *write = ir_at(program, value);
        if (write->op == IR_NOP || write->op == IR_INPUT || write->op == IR_VERTEX_INPUT) continue;
        if (write->op != IR_OUTPUT) return false;

        const IrInstruction *read = ir_at(program, ir_stored_value(write));
        if (read->op != IR_VERTEX_INPUT || read->imm.io.component != write->imm.io.component) return false;
        const IrInstruction *point = ir_at(program, read->arguments[IR_OPERAND]);
        const DxbcIoRegister *from = &reads[read->imm.io.slot], *to = &writes[write->imm.io.slot];
        if (from->index != to->index || from->first != to->first || point->op != IR_INPUT ||
            reads[point->imm.io.slot].type != DXBC_POINT_ID)
            return false;
    }
    return true;
}

/* Completes the signatures of a hull shader that has no control point phase, whose input points pass through. */
static void pass_points_through(DxbcTarget *target) {
    DxbcSignature *inputs = &target->signatures[DXBC_INPUTS], *outputs = &target->signatures[DXBC_OUTPUTS];
    if (!outputs->count) {
        outputs->items = arena_duplicate(&target->codegen->arena, inputs->items, inputs->count * sizeof *inputs->items);
        outputs->count = inputs->count;
    }
    for (uint32_t i = 0; i < inputs->count; i++) inputs->items[i].use_mask = inputs->items[i].mask;
    for (uint32_t i = 0; i < outputs->count; i++) outputs->items[i].use_mask = outputs->items[i].mask ^ 0xf;
}

/* The flags of the SFI0 chunk: what the shader needs beyond its feature level. */
static uint32_t find_features(const DxbcTarget *target) {
    const Shader *shader = target->codegen->shader;
    const DxbcSignature *outputs = &target->signatures[DXBC_OUTPUTS];
    IrStage stage = target->code.stage;
    bool is_cs_4_1 = stage == IR_COMPUTE && target->code.minor;
    uint32_t features =
        target->code.major < 5 && !is_cs_4_1 && uses_untyped_buffers(target) ? DXBC_NEEDS_RAW_BUFFERS_IN_4 : 0;
    if (target->double_flags)
        features |=
            DXBC_NEEDS_DOUBLES | (target->double_flags & DXBC_DOUBLE_EXTENSIONS ? DXBC_NEEDS_DOUBLE_EXTENSIONS : 0);

    for (uint32_t i = 0; i < shader->resource_count; i++) {
        const DxbcResourceUse *binding = &target->bindings[i];
        if (!binding->used_count || dxbc_resource_type(&shader->resources[i]) != DXBC_UAV) continue;
        if (stage != IR_PIXEL && stage != IR_COMPUTE) features |= DXBC_NEEDS_UAVS_IN_EVERY_STAGE;
        if (binding->slot + binding->used_count > 8 && !dxbc_has_ranges(&target->code))
            features |= DXBC_NEEDS_MORE_THAN_8_UAVS;
        if (shader->resources[i].is_ordered) features |= DXBC_NEEDS_ORDERED_UAVS;
    }

    for (IrValue value = 1; target->codegen->profile->companion && value < shader->program.code.count; value++) {
        const IrInstruction *instruction = ir_at(&shader->program, value);
        if (instruction->op == IR_SAMPLE && instruction->arguments[IR_SAMPLE_REFERENCE])
            features |= DXBC_NEEDS_COMPARISON_IN_9;
    }

    for (uint32_t i = 0; i < outputs->count && stage == IR_PIXEL; i++) {
        const DxbcSystemValue *meaning = dxbc_system_value(outputs->items[i].semantic, stage, true);
        if (meaning && meaning->own_register == DXBC_STENCIL_REFERENCE) features |= DXBC_NEEDS_STENCIL_REFERENCE;
    }

    for (uint32_t i = 0; i < outputs->count && (stage == IR_VERTEX || stage == IR_DOMAIN); i++) {
        uint32_t name = outputs->items[i].system_value;
        if (name == D3D_NAME_RENDER_TARGET_ARRAY_INDEX || name == D3D_NAME_VIEWPORT_ARRAY_INDEX)
            features |= DXBC_NEEDS_LAYER_FROM_ANY_STAGE;
    }
    return features;
}

static int compare_elements(const void *left, const void *right) {
    const DxbcElement *a = left, *b = right;
    if (a->stream != b->stream) return a->stream < b->stream ? -1 : 1;
    if (a->register_index != b->register_index) return a->register_index < b->register_index ? -1 : 1;
    return a->mask != b->mask ? a->mask - b->mask : (int)b->system_value - (int)a->system_value;
}

/* Writes the chunks and their container. The chunks' memory is not in the arena, so nothing here may fail with a jump
 * once the first has been written. That is why the level_9 chunk, which can fail, comes first. */
static void write_chunks(DxbcTarget *target, const DxbcDefinitions *definitions, Text *bytecode) {
    enum { MOST_CHUNKS = 8 };
    const DxbcCode *code = &target->code;
    Text texts[MOST_CHUNKS] = {0};
    uint32_t tags[MOST_CHUNKS], count = 0, statistics[DXBC_STAT_WORDS];

    if (target->codegen->profile->companion) {
        level9_generate(target, &texts[count]);
        tags[count++] = DXBC_COMPANION_TAG;
    }

    dxbc_write_definitions(definitions, &texts[count]);
    tags[count++] = DXBC_DEFINITIONS_TAG;

    for (DxbcSignatureKind kind = 0; kind < DXBC_SIGNATURE_KINDS; kind++) {
        DxbcSignature *signature = &target->signatures[kind];
        if (kind == DXBC_PATCH_CONSTANTS && code->stage != IR_HULL && code->stage != IR_DOMAIN) continue;
        qsort(signature->items, signature->count, sizeof *signature->items, compare_elements);
        tags[count] = dxbc_write_signature(
            signature, kind, kind == DXBC_OUTPUTS && code->stage == IR_GEOMETRY && code->major >= 5, &texts[count]);
        count++;
    }

    if (target->classes.slot_count) {
        dxbc_write_classes(&target->classes, &texts[count]);
        tags[count++] = DXBC_CLASSES_TAG;
    }

    dxbc_write_code(code, &texts[count]);
    tags[count++] =
        code->major >= 5 || code->stage == IR_COMPUTE ? DXBC_TAG('S', 'H', 'E', 'X') : DXBC_TAG('S', 'H', 'D', 'R');
    uint32_t features = find_features(target);

    if (features) {
        PUT_WORDS(&texts[count], features, 0);
        tags[count++] = DXBC_FEATURES_TAG;
    }

    dxbc_count_statistics(code, statistics);
    put_bytes(&texts[count], statistics,
              sizeof(uint32_t) * (code->major >= 5 ? DXBC_STAT_WORDS : DXBC_STAT_WORDS_IN_4));
    tags[count++] = DXBC_STATISTICS_TAG;

    DxbcContainer container = {.count = count};
    for (uint32_t i = 0; i < count; i++) {
        container.chunks[i] = (DxbcChunk){tags[i], (uint32_t)texts[i].length, (const uint8_t *)texts[i].characters};
        bytecode->failed |= texts[i].failed;
    }
    if (!bytecode->failed) dxbc_write_container(&container, bytecode);
    for (uint32_t i = 0; i < count; i++) text_free(&texts[i]);
}

/* Reads the finished bytecode back, and fails unless it keeps Direct3D's rules. */
static void validate(DxbcTarget *target, const char *bytes, size_t size) {
    DxbcShader written;
    size_t position = SIZE_MAX;
    Status status = dxbc_read(bytes, size, &written);
    if (status_is_ok(status)) status = status_of_check(dxbc_find_fault(&written, &position));
    dxbc_free(&written);

    const DxbcCode *code = &target->code;
    codegen_require(target->codegen, status.code != STATUS_OUT_OF_MEMORY);
    if (status_failed(status))
        codegen_fail(target->codegen,
                     position < code->instructions.count ? code->instructions.items[position].location : 0,
                     ERROR_INVALID_BYTECODE, "the shader would not be valid in %s: %s", target->codegen->profile->name,
                     status.message);
}

void generate_dxbc(Codegen *codegen, Text *bytecode) {
    Shader *shader = codegen->shader;
    IrStage stage = codegen->profile->stage;
    DxbcTarget target = {.codegen = codegen,
                         .bindings = CODEGEN_NEW(codegen, DxbcResourceUse, shader->resource_count),
                         .interfaces = CODEGEN_NEW(codegen, DxbcInterfaceUse, shader->interfaces.count),
                         .code = {.stage = stage, .major = codegen->profile->major, .minor = codegen->profile->minor}};
    MirProgram mir, patch;

    dxbc_assign_io_registers(&target);
    compile(&target, &shader->program, &mir);
    if (stage == IR_HULL) compile(&target, &shader->patch_program, &patch);
    dxbc_assign_interface_slots(&target);
    dxbc_assign_slots(&target);

    if (stage == IR_HULL || stage == IR_DOMAIN) declare_tessellation(&target);
    declare_flags(&target);
    dxbc_declare_resources(&target);
    dxbc_declare_interfaces(&target);
    bool passes_through = stage == IR_HULL && only_copies_points(&target);
    if (stage != IR_HULL || (shader->outputs.count && !passes_through))
        emit_program(&target, &shader->program, &mir, false);
    if (stage == IR_HULL) emit_program(&target, &shader->patch_program, &patch, true);
    if (passes_through) pass_points_through(&target);

    DxbcDefinitions definitions;
    dxbc_describe_resources(&target, &definitions);
    dxbc_describe_classes(&target, &definitions);
    dxbc_take_debug_info(&target);

    size_t start = bytecode->length;
    write_chunks(&target, &definitions, bytecode);
    if (!bytecode->failed && !(shader->flags & D3DCOMPILE_SKIP_VALIDATION))
        validate(&target, bytecode->characters + start, bytecode->length - start);
}
