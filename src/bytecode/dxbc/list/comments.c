/* Lists a DXBC shader. This file writes the comments around the code: the buffers, bindings and signatures, and the
 * count of instructions. */
#include "bytecode/dxbc/list/list.h"
#include "bytecode/dxbc/classes.h"
#include "bytecode/dxbc/definitions.h"
#include <d3dcompiler.h>
#include <stdio.h>

/* The comments have a limit in bytes, because a few bytes of types that share their members can describe more lines
 * than could ever be written. */
enum { COMMENT_COLUMN = 40, LONGEST_COMMENTS = 16 << 20 };

/* Lists a variable or a member, with all of a struct's members. The caller ends the last line. */
static void list_field(const char *name, const ShaderType *type, uint32_t offset, int indent, Text *text) {
    if (type->type_class == D3D_SVC_STRUCT) {
        text_print(text, "//%*s\n//%*sstruct %s\n//%*s{\n//%*s\n", indent, "", indent, "", type->name ? type->name : "",
                   indent, "", indent + 4, "");
        for (uint32_t i = 0; i < type->member_count && text->length < LONGEST_COMMENTS && !text->failed; i++) {
            const ShaderMember *member = &type->members[i];
            list_field(member->name, member->type, offset + member->offset, indent + 4, text);
            text_add(text, "\n");
        }
        text_add(text, "//\n");
    }

    size_t start = text->length;
    text_print(text, "//%*s", indent, "");
    shader_list_declarator(name, type, text);
    text_print(text, "%*s// Offset: ", COMMENT_COLUMN - (int)MIN(text->length - start, COMMENT_COLUMN), "");
    text_print(text, offset == UINT32_MAX ? " N/A" : "%4u", offset);
}

static void list_variable(const DxbcVariable *variable, Text *text) {
    list_field(variable->name, variable->type, variable->offset, 3, text);
    text_print(text, " Size: %5u%s\n", variable->size, variable->flags & D3D_SVF_USED ? "" : " [unused]");

    uint32_t words = variable->initial ? variable->size / 4 : 0, word;
    for (uint32_t i = 0; i < words; i++) {
        memcpy(&word, (const uint8_t *)variable->initial + 4 * i, sizeof word);
        if (i % 4 == 0) text_add(text, i ? "//        " : "//      = ");
        text_print(text, "0x%08x ", word);
        if (i % 4 == 3 || i + 1 == words) text_add(text, "\n");
    }
}

static void list_buffers(const DxbcDefinitions *definitions, Text *text) {
    static const char *const kinds[] = {"cbuffer", "tbuffer", "interfaces", "Resource bind info for"};
    if (definitions->buffer_count) text_add(text, "//\n// Buffer Definitions: \n//\n");

    for (uint32_t i = 0; i < definitions->buffer_count; i++) {
        const DxbcBuffer *buffer = &definitions->buffers[i];
        text_print(text, "// %s %s\n// {\n//\n", NAME_IN_LIST(kinds, buffer->kind), buffer->name);
        for (uint32_t j = 0; j < buffer->variable_count && text->length < LONGEST_COMMENTS; j++)
            list_variable(&buffer->variables[j], text);
        text_add(text, "//\n// }\n//\n");
    }
}

static const char *view_dimension_name(uint32_t view_dimension) {
    for (IrDimension dimension = 0; dimension < IR_DIMENSION_COUNT; dimension++)
        if (dxbc_dimensions[dimension].view_dimension == view_dimension) return dxbc_dimensions[dimension].short_name;
    return "NA";
}

static void list_binding(const DxbcBinding *binding, Text *text) {
    /* How each kind of binding is listed, by D3D_SHADER_INPUT_TYPE. Where a row has no format or dimension, those of
     * the binding are shown. */
    static const struct {
        const char *type, *prefix, *format, *dimension;
    } kinds[] = {{"cbuffer", "cb", NULL, NULL},    {"tbuffer", "t", NULL, NULL},      {"texture", "t", NULL, NULL},
                 {"sampler", "s", NULL, NULL},     {"UAV", "u", NULL, NULL},          {"texture", "t", "struct", "r/o"},
                 {"UAV", "u", "struct", "r/w"},    {"texture", "t", "byte", "r/o"},   {"UAV", "u", "byte", "r/w"},
                 {"UAV", "u", "struct", "append"}, {"UAV", "u", "struct", "consume"}, {"UAV", "u", "struct", "r/w+cnt"},
                 {"unknown", "", NULL, NULL}};
    uint32_t kind = MIN(binding->kind, COUNT_OF(kinds) - 1), more_components = binding->flags >> 2 & 3;
    char format[24], slot[40], count[16];

    snprintf(format, sizeof format, more_components ? "%s%u" : "%s", dxbc_return_type_name(binding->return_type),
             more_components + 1);
    snprintf(slot, sizeof slot, binding->space ? "%s%u,space%u" : "%s%u", kinds[kind].prefix, binding->slot,
             binding->space);
    snprintf(count, sizeof count, binding->count ? "%u" : "unbounded", binding->count);
    text_print(text, "// %-30s %10s %7s %11s %14s %6s \n", binding->name,
               binding->flags & D3D_SIF_COMPARISON_SAMPLER ? "sampler_c" : kinds[kind].type,
               kinds[kind].format ? kinds[kind].format : format,
               kinds[kind].dimension ? kinds[kind].dimension : view_dimension_name(binding->dimension), slot, count);
}

static void list_bindings(const DxbcDefinitions *definitions, Text *text) {
    if (!definitions->binding_count) return;
    text_add(text, "//\n// Resource Bindings:\n//\n"
                   "// Name                                 Type  Format         Dim      HLSL Bind  Count\n"
                   "// ------------------------------ ---------- ------- ----------- -------------- ------\n");
    for (uint32_t i = 0; i < definitions->binding_count; i++) list_binding(&definitions->bindings[i], text);
    text_add(text, "//\n");
}

static void spell_mask(uint32_t mask, char letters[5]) {
    memcpy(letters, "    ", 5);
    FOR_EACH_BIT (lane, mask & 0xf) letters[lane] = "xyzw"[lane];
}

static void list_element(const DxbcElement *element, IrStage stage, bool is_output, Text *text) {
    static const char *const types[] = {"unknown", "uint", "int", "float"};
    char mask[5], used[5], location[24];
    spell_mask(element->mask, mask);
    spell_mask(is_output ? element->mask & ~element->use_mask : element->use_mask, used);
    snprintf(location, sizeof location, "%u", element->register_index);

    if (element->register_index == DXBC_NO_REGISTER) {
        const DxbcSystemValue *value = dxbc_system_value(element->semantic, stage, is_output);
        snprintf(location, sizeof location, "%s",
                 !value || !is_output ? "primID" : dxbc_registers[value->own_register].name);
        memcpy(used, used[0] == 'x' ? " YES" : "  NO", sizeof used);
        memcpy(mask, " N/A", sizeof mask);
    }

    text_print(text, element->stream ? "// m%u:" : "// ", element->stream);
    text_print(text, "%-20s %5u %6s %8s %8s %7s %6s\n", element->semantic, element->semantic_index, mask, location,
               dxbc_system_value_name(element->system_value), NAME_IN_LIST(types, element->type), used);
}

static void list_signature(const DxbcShader *shader, DxbcSignatureKind kind, Text *text) {
    static const char *const titles[] = {"Input", "Output", "Patch Constant"};
    const DxbcSignature *signature = &shader->signatures[kind];
    IrStage stage = shader->code.stage;
    if (kind == DXBC_PATCH_CONSTANTS && !signature->count) return;

    text_print(text,
               "//\n// %s signature:\n//\n"
               "// Name                 Index   Mask Register SysValue  Format   Used\n"
               "// -------------------- ----- ------ -------- -------- ------- ------\n",
               titles[kind]);

    bool is_output = kind == DXBC_OUTPUTS || (kind == DXBC_PATCH_CONSTANTS && stage == IR_HULL);
    for (uint32_t i = 0; i < signature->count; i++) list_element(&signature->items[i], stage, is_output, text);
    text_print(text, signature->count ? "//\n" : "// no %s\n", titles[kind]);
}

static void list_slot(int width, uint32_t slot, Text *text) {
    if (slot == DXBC_NO_SLOT)
        text_print(text, " %*s", width, "-");
    else
        text_print(text, " %*u", width, slot);
}

static void list_classes(const DxbcClasses *classes, Text *text) {
    if (!classes->slot_count) return;
    text_add(text, "//\n// Available Class Types:\n//\n"
                   "// Name                             ID CB Stride Texture Sampler\n"
                   "// ------------------------------ ---- --------- ------- -------\n");
    for (const DxbcClassType *type = classes->types; type < classes->types + classes->type_count; type++)
        text_print(text, "// %-30s %4u %9u %7u %7u\n", type->name, type->id, type->registers, type->textures,
                   type->samplers);

    if (classes->instance_count)
        text_add(text, "//\n// Available Class Instances:\n//\n"
                       "// Name                        Type CB CB Offset Texture Sampler\n"
                       "// --------------------------- ---- -- --------- ------- -------\n");
    for (uint32_t i = 0; i < classes->instance_count; i++) {
        const DxbcClassInstance *instance = &classes->instances[i];
        char name[128];
        snprintf(name, sizeof name, instance->count > 1 ? "%.100s[%u]" : "%.100s", instance->name, instance->count);
        text_print(text, "// %-27s %4u", name, instance->type);
        list_slot(2, instance->buffer, text);
        list_slot(9, instance->offset, text);
        list_slot(7, instance->texture, text);
        list_slot(7, instance->sampler, text);
        text_add(text, "\n");
    }

    text_print(text, "//\n// Interface slots, %u total:\n//\n", classes->slot_count);
    for (uint32_t i = 0, first = 0; i < classes->range_count; first += classes->ranges[i++].slot_count) {
        const DxbcSlotRange *range = &classes->ranges[i];
        text_print(text, "// | Type ID  | %3u-%-3u |", first, first + range->slot_count - 1);
        for (uint32_t j = 0; j < range->class_count; j++) text_print(text, "%-4u ", range->types[j]);
        text_add(text, "\n// | Table ID |         |");
        for (uint32_t j = 0; j < range->class_count; j++) text_print(text, "%-4u ", range->tables[j]);
        text_add(text, "\n");
    }
}

static void list_comments(const DxbcShader *shader, const DxbcDefinitions *definitions, Text *text) {
    text_print(text, "//\n// Generated by %s\n//\n",
               definitions->creator ? definitions->creator : "an unknown compiler");
    list_buffers(definitions, text);
    list_bindings(definitions, text);
    text_add(text, "//\n");
    list_signature(shader, DXBC_PATCH_CONSTANTS, text);
    list_signature(shader, DXBC_INPUTS, text);
    list_signature(shader, DXBC_OUTPUTS, text);
}

Status dxbc_list(const void *bytes, size_t size, uint32_t flags, Text *text) {
    DxbcShader shader;
    DxbcDefinitions definitions;
    DxbcClasses classes;
    DebugInfo debug;
    Status status = dxbc_read(bytes, size, &shader);
    if (status_is_ok(status)) status = dxbc_read_definitions(&shader.container, &shader.code.arena, &definitions);
    if (status_is_ok(status)) status = dxbc_read_classes(&shader.container, &shader.code.arena, &classes);
    if (status_is_ok(status)) status = debug_info_read(bytes, size, &shader.code.arena, &debug);

    if (status_is_ok(status)) {
        uint32_t statistics[DXBC_STAT_WORDS];
        bool has_comments = !(flags & D3D_DISASM_INSTRUCTION_ONLY);
        dxbc_count_statistics(&shader.code, statistics);
        if (has_comments) list_comments(&shader, &definitions, text);
        if (has_comments) list_classes(&classes, text);
        dxbc_list_code(&shader.code, &debug, flags, text);
        if (has_comments)
            text_print(text, "// Approximately %u instruction slots used\n", statistics[DXBC_STAT_INSTRUCTIONS]);
    }

    dxbc_free(&shader);
    return status_is_ok(status) && text->failed ? status_out_of_memory() : status;
}
