/* The functions that judge.h declares. */
#include "judge.h"
#include "bytecode/constant_table.h"
#include "bytecode/dxbc/dxbc.h"
#include "bytecode/dxbc/definitions.h"
#include "bytecode/sm1/sm1.h"
#include "support/shader_run.h"
#include <math.h>

static void add_type(const ShaderType *type, Text *text) {
    text_print(text, " %s class %u base %u %ux%u[%u]", type->name ? type->name : "", type->type_class, type->base,
               type->rows, type->columns, type->elements);
    for (uint32_t i = 0; i < type->member_count; i++) {
        text_print(text, " {%s", type->members[i].name);
        add_type(type->members[i].type, text);
        text_add(text, "}");
    }
}

static void add_member_offsets(const ShaderType *type, Text *text) {
    for (uint32_t i = 0; i < type->member_count; i++) {
        text_print(text, " {%u", type->members[i].offset);
        add_member_offsets(type->members[i].type, text);
        text_add(text, "}");
    }
}

static void add_variable(const char *name, const ShaderType *type, const void *initial, uint32_t size, Text *text) {
    text_print(text, "type %s:", name);
    add_type(type, text);
    if (initial) text_print(text, "\ndefault %s:", name);
    for (uint32_t at = 0, word; initial && at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, (const char *)initial + at, sizeof word);
        if (isnormal(float_of_bits(word)))
            text_print(text, " %.6g", float_of_bits(word));
        else
            text_print(text, " %#x", word);
    }
    text_add(text, "\n");
}

static void reflect_tokens(const void *bytes, size_t size, Text *text) {
    ConstantTable table;
    Arena arena = {0};
    size_t comment_size = 0;
    const void *comment = sm1_find_comment(bytes, size / 4, CONSTANT_TABLE_TAG, &comment_size);
    if (!status_is_ok(constant_table_read(comment, comment_size, &arena, &table))) table.count = 0;

    for (uint32_t i = 0; i < table.count; i++) {
        const Constant *constant = &table.constants[i];
        char letter = constant_set_letter(constant->set);
        text_print(text, "binding %s %c: %c%u count %u\n", constant->name, letter, letter, constant->first,
                   constant->count);
        text_print(text, "flags %s: annotated %u\n", constant->name, constant->is_annotated);
        add_variable(constant->name, constant->type, constant->initial,
                     constant->count * (constant->set == CONSTANT_BOOLS ? 4u : 16u), text);
    }
    arena_free(&arena);
}

static bool has_used_variable(const DxbcBuffer *buffer) {
    for (uint32_t i = 0; i < buffer->variable_count; i++)
        if (buffer->variables[i].flags & D3D_SVF_USED) return true;
    return false;
}

/* Version 6.3 of Microsoft's compiler also lists a cbuffer that nothing reads, if a resource that is read has the same
 * slot number. */
static void remove_unused_buffers(DxbcDefinitions *definitions) {
    uint32_t buffer_count = 0;
    for (uint32_t i = 0; i < definitions->buffer_count; i++) {
        DxbcBuffer buffer = definitions->buffers[i];
        if (has_used_variable(&buffer)) {
            definitions->buffers[buffer_count++] = buffer;
            continue;
        }

        uint32_t binding_count = 0;
        for (uint32_t j = 0; j < definitions->binding_count; j++)
            if (strcmp(definitions->bindings[j].name, buffer.name) != 0)
                definitions->bindings[binding_count++] = definitions->bindings[j];
        definitions->binding_count = binding_count;
    }
    definitions->buffer_count = buffer_count;
}

static void reflect_definitions(const DxbcDefinitions *definitions, Text *text) {
    for (uint32_t i = 0; i < definitions->binding_count; i++) {
        const DxbcBinding *binding = &definitions->bindings[i];
        text_print(text, "binding %s kind %u: slot %u count %u space %u\n", binding->name, binding->kind, binding->slot,
                   binding->count, binding->space);
        text_print(text, "flags %s kind %u: %#x returns %u dimension %u samples %d\n", binding->name, binding->kind,
                   binding->flags, binding->return_type, binding->dimension, (int)binding->samples);
    }

    text_add(text, "flags order:");
    for (uint32_t i = 0; i < definitions->binding_count; i++) text_print(text, " %s", definitions->bindings[i].name);
    text_add(text, " /");
    for (uint32_t i = 0; i < definitions->buffer_count; i++) text_print(text, " %s", definitions->buffers[i].name);
    text_add(text, "\n");

    for (uint32_t i = 0; i < definitions->buffer_count; i++) {
        const DxbcBuffer *buffer = &definitions->buffers[i];
        text_print(text, "offset buffer %s: size %u\n", buffer->name, buffer->size);
        text_print(text, "flags buffer %s: %#x kind %u\n", buffer->name, buffer->flags, buffer->kind);
        for (const DxbcVariable *variable = buffer->variables; variable < buffer->variables + buffer->variable_count;
             variable++) {
            text_print(text, "offset %s.%s: %u size %u", buffer->name, variable->name, variable->offset,
                       variable->size);
            add_member_offsets(variable->type, text);
            /* Microsoft's compiler marks only one variable in each register of a tbuffer as used. */
            uint32_t flags = variable->flags | (buffer->kind == D3D_CT_TBUFFER ? D3D_SVF_USED : 0);
            text_print(text, "\nflags %s.%s: %#x number %td\n", buffer->name, variable->name, flags,
                       variable - buffer->variables);
            add_variable(variable->name, variable->type, variable->initial, variable->size, text);
        }
    }
}

static void reflect_dxbc(const void *bytes, size_t size, Text *text) {
    static const char *const kinds[] = {"input", "output", "patch"};
    DxbcShader shader;
    DxbcDefinitions definitions;
    if (status_is_ok(dxbc_read(bytes, size, &shader)) &&
        status_is_ok(dxbc_read_definitions(&shader.container, &shader.code.arena, &definitions))) {
        remove_unused_buffers(&definitions);
        reflect_definitions(&definitions, text);
        ChunkReader features = dxbc_chunk_reader(dxbc_find_chunk(&shader.container, DXBC_FEATURES_TAG));
        /* A compiler may compute the short types with 32 bits. */
        text_print(text, "flags features: %#x\n", chunk_word(&features, 0) & ~(uint32_t)DXBC_NEEDS_MINIMUM_PRECISION);

        for (uint32_t kind = 0; kind < DXBC_SIGNATURE_KINDS; kind++)
            for (uint32_t i = 0; i < shader.signatures[kind].count; i++) {
                const DxbcElement *element = &shader.signatures[kind].items[i];
                text_print(text, "signature %s %u: %s %u register %d mask %#x stream %u system %u type %u\n",
                           kinds[kind], i, element->semantic, element->semantic_index, (int)element->register_index,
                           element->mask, element->stream, element->system_value, element->type);
            }
    }
    dxbc_free(&shader);
}

void judge_reflect(const void *bytes, size_t size, Text *text) {
    (dxbc_is_container(bytes, size) ? reflect_dxbc : reflect_tokens)(bytes, size, text);
}

enum { INPUT_SETS = 6, NOISY_RUNS = 12 };

/* Whether an output is the same to within a share of its size or of 1. Small integers read as denormals, and must be
 * equal. */
static bool is_near(uint32_t expected, uint32_t actual, float tolerance) {
    float a = float_of_bits(expected), b = float_of_bits(actual);
    if (expected == actual) return true;
    if (fpclassify(a) == FP_SUBNORMAL || fpclassify(b) == FP_SUBNORMAL) return false;
    return fabsf(a - b) <= tolerance * MAX(fabsf(a), 1);
}

/* Describes the first output of `expected` that `actual` lacks or has another value for. Returns false if there is
 * none. */
static bool find_difference(const RunResult *expected, const RunResult *actual, float tolerance, Text *description) {
    text_free(description);
    if (expected->discarded != actual->discarded) text_add(description, "only one discards");
    for (uint32_t i = 0; i < expected->output_count && !expected->discarded && !description->length; i++) {
        const RunOutput *wanted = &expected->outputs[i], *found = actual->outputs;
        while (found < actual->outputs + actual->output_count && found->key != wanted->key) found++;
        if (found == actual->outputs + actual->output_count) {
            /* One compiler may write 0 to a component that the source leaves undefined. */
            if (wanted->bits) text_print(description, "output %u is not written", i);
        } else if (!is_near(wanted->bits, found->bits, tolerance)) {
            text_print(description, "output %u is %g (%#x), not %g (%#x)", i, float_of_bits(found->bits), found->bits,
                       float_of_bits(wanted->bits), wanted->bits);
        }
    }
    return description->length;
}

/* Whether errors of the size of a few roundings change a shader's outputs, as they do at a discontinuity. */
static bool depends_on_rounding(const void *bytes, size_t size, uint32_t seed, const RunResult *exact,
                                float tolerance) {
    Text description = {0};
    bool depends = false;
    for (uint32_t noise = 1; noise <= NOISY_RUNS && !depends; noise++) {
        RunResult noisy;
        run_loosely(bytes, size, seed, noise, &noisy);
        depends = find_difference(exact, &noisy, tolerance, &description);
    }
    text_free(&description);
    return depends;
}

void judge_values(const void *ours, size_t our_size, const void *theirs, size_t their_size, Text *verdict) {
    const float tolerance = 1e-3f;
    Text description = {0};
    bool has_matched = false;
    for (uint32_t seed = 0; seed < INPUT_SETS && !verdict->length; seed++) {
        RunResult expected, actual;
        const char *problem = run_loosely(ours, our_size, seed, 0, &actual);
        if (run_loosely(theirs, their_size, seed, 0, &expected))
            text_add(verdict, "unjudged");
        else if (problem)
            text_print(verdict, "invalid %s", problem);
        else if (!find_difference(&expected, &actual, tolerance, &description))
            has_matched = true;
        else if (!expected.is_wild && !depends_on_rounding(theirs, their_size, seed, &expected, tolerance / 2) &&
                 (actual.is_wild || !depends_on_rounding(ours, our_size, seed, &actual, tolerance / 2)))
            text_print(verdict, "values with seed %u, %s", seed, text_string(&description));
    }
    if (!verdict->length) text_add(verdict, has_matched ? "same" : "unjudged");
    text_free(&description);
}
