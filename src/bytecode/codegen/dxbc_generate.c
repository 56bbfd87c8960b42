/* From a Shader to a DXBC container: the order of the passes, of the declarations and of the chunks. */
#include "bytecode/codegen/level9.h"
#include "bytecode/dxbc/bytes.h"
#include "ir/flatten.h"
#include <stdlib.h>

static void compile(DxbcTarget *target, IrProgram *program, Machine *machine) {

    Job *job = target->job;
    job_require(job, ir_optimize(program) && ir_flatten(program, &(IrFlattening){.cheap = job_cheap_branch(job)}));
    dxbc_prepare(job, program);
    dxbc_select(target, program, machine);
    machine_allocate(machine);
    dxbc_note_resources(target, machine);
}

static void declare_setting(DxbcTarget *target, DxbcOpcode opcode, uint32_t control) {
    dxbc_declare(target, opcode, control, NULL, 0, 0, 0);
}

static void declare_tessellation(DxbcTarget *target) {
    const ShaderLayout *layout = &target->job->shader->layout;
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
    const Shader *shader = target->job->shader;
    for (uint32_t i = 0; i < shader->resource_count; i++)
        if (target->bindings[i].used_count && shader->resources[i].kind >= D3D_SIT_STRUCTURED) return true;
    return false;
}

static void declare_flags(DxbcTarget *target) {
    const Job *job = target->job;
    uint32_t flags = target->double_flags | (job->shader->layout.early_depth_stencil ? DXBC_EARLY_DEPTH_STENCIL : 0);
    if (job->profile->major < 5 && uses_untyped_buffers(target)) flags |= DXBC_RAW_BUFFERS;
    if (flags || job->profile->major >= 5 || job->profile->minor || job->profile->stage == IR_COMPUTE)
        declare_setting(target, DXBC_DCL_GLOBAL_FLAGS, flags | DXBC_REFACTORING_ALLOWED);
}

static void declare_temporaries(DxbcTarget *target, const IrProgram *program, const Machine *machine) {
    bool *is_used = JOB_NEW(target->job, bool, program->array_lengths.count);
    uint64_t total = machine->temporaries;
    if (total) dxbc_declare(target, DXBC_DCL_TEMPS, 0, NULL, machine->temporaries, 0, 0);
    for (size_t i = 0; i < machine->steps.count; i++) {
        const Step *step = machine->steps.items[i];
        const Operand *array = step->traits & STEP_EFFECT ? &step->result : &step->sources[0];
        if (array->file == FILE_OF_TARGET + DXBC_ARRAY) is_used[array->index] = true;
    }
    for (uint32_t array = 0; array < program->array_lengths.count; array++) {
        if (!is_used[array]) continue;
        dxbc_declare(target, DXBC_DCL_INDEXABLE_TEMP, 0, NULL, array, program->array_lengths.items[array], 4);
        total += program->array_lengths.items[array];
    }
    if (total > DXBC_MAX_TEMPS)
        job_fail(target->job, 0, ERROR_TOO_MANY_TEMPORARIES,
                 "temporaries and indexed arrays take more than %d registers", DXBC_MAX_TEMPS);
}

static void emit_program(DxbcTarget *target, const IrProgram *program, const Machine *machine, bool is_patch_program) {
    const ShaderLayout *layout = &target->job->shader->layout;
    IrStage stage = target->code.stage;
    if (stage == IR_HULL)
        declare_setting(target, is_patch_program ? DXBC_HS_FORK_PHASE : DXBC_HS_CONTROL_POINT_PHASE, 0);
    dxbc_declare_ports(target, machine, is_patch_program);
    declare_temporaries(target, program, machine);
    if (stage == IR_GEOMETRY && layout->instances)
        dxbc_declare(target, DXBC_DCL_GSINSTANCES, 0, NULL, layout->instances, 0, 0);
    if (stage == IR_GEOMETRY) dxbc_declare(target, DXBC_DCL_MAXOUT, 0, NULL, layout->max_vertices, 0, 0);
    if (stage == IR_COMPUTE)
        dxbc_declare(target, DXBC_DCL_THREAD_GROUP, 0, NULL, layout->threads[0], layout->threads[1],
                     layout->threads[2]);
    dxbc_emit_steps(target, machine, is_patch_program);
}

static uint32_t find_features(const DxbcTarget *target) {
    const Shader *shader = target->job->shader;
    const DxbcSignature *outputs = &target->signatures[DXBC_OUTPUTS];
    IrStage stage = target->code.stage;
    uint32_t features = target->code.major < 5 && uses_untyped_buffers(target) ? DXBC_NEEDS_RAW_BUFFERS_IN_4 : 0;
    if (target->double_flags)
        features |=
            DXBC_NEEDS_DOUBLES | (target->double_flags & DXBC_DOUBLE_EXTENSIONS ? DXBC_NEEDS_DOUBLE_EXTENSIONS : 0);
    for (uint32_t i = 0; i < shader->resource_count; i++) {
        const Binding *binding = &target->bindings[i];
        if (!binding->used_count || dxbc_resource_type(&shader->resources[i]) != DXBC_VIEW) continue;
        if (stage != IR_PIXEL && stage != IR_COMPUTE) features |= DXBC_NEEDS_VIEWS_IN_EVERY_STAGE;
        if (binding->slot + binding->used_count > 8) features |= DXBC_NEEDS_MORE_THAN_8_VIEWS;
        if (shader->resources[i].is_ordered) features |= DXBC_NEEDS_ORDERED_VIEWS;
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

/* Once a chunk is written nothing can jump, since they are not in the arena. */
static void write_chunks(DxbcTarget *target, const DxbcDefinitions *definitions, Text *bytecode) {
    enum { MOST_CHUNKS = 7 };
    const DxbcCode *code = &target->code;
    Text texts[MOST_CHUNKS] = {0};
    uint32_t tags[MOST_CHUNKS], count = 0, statistics[DXBC_STAT_WORDS];
    if (target->job->profile->companion) {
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
    dxbc_write_code(code, &texts[count]);
    tags[count++] =
        code->major >= 5 || code->stage == IR_COMPUTE ? DXBC_TAG('S', 'H', 'E', 'X') : DXBC_TAG('S', 'H', 'D', 'R');
    uint32_t features = find_features(target);
    if (features) {
        PUT_WORDS(&texts[count], features, 0);
        tags[count++] = DXBC_FEATURES_TAG;
    }
    dxbc_count(code, statistics);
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

void generate_dxbc(Job *job, Text *bytecode) {
    Shader *shader = job->shader;
    IrStage stage = job->profile->stage;
    DxbcTarget target = {.job = job,
                         .bindings = JOB_NEW(job, Binding, shader->resource_count),
                         .code = {.stage = stage, .major = job->profile->major, .minor = job->profile->minor}};
    Machine machine, patch;
    dxbc_place_elements(&target);
    compile(&target, &shader->program, &machine);
    if (stage == IR_HULL) compile(&target, &shader->patch_program, &patch);
    dxbc_assign_slots(&target);

    if (stage == IR_HULL || stage == IR_DOMAIN) declare_tessellation(&target);
    declare_flags(&target);
    dxbc_declare_resources(&target);
    if (stage != IR_HULL || shader->outputs.count) emit_program(&target, &shader->program, &machine, false);
    if (stage == IR_HULL) emit_program(&target, &shader->patch_program, &patch, true);
    DxbcDefinitions definitions;
    dxbc_describe_resources(&target, &definitions);
    write_chunks(&target, &definitions, bytecode);
}
