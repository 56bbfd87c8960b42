/* Writes the HLSL that an edit of a DXBC shader starts from if the shader has no source: the same constants, resources
 * and signature, and a body to fill in. */
#include "replay/edit/edit.h"
#include <ctype.h>

/* A few bytes of types that share their members can describe any amount of text. */
enum { LONGEST_TEMPLATE = 4 << 20 };

char template_letter(char letter) { return !letter || isalnum((uint8_t)letter) ? letter : '_'; }

static void write_name(const char *name, Text *text) {
    for (; *name && text->length < LONGEST_TEMPLATE; name++) text_print(text, "%c", template_letter(*name));
}

/* Writes a declaration without its semicolon. */
static void write_variable(const char *name, const ShaderType *type, int indent, Text *text) {
    text_print(text, "%*s", indent, "");
    if (type->type_class == D3D_SVC_STRUCT) {
        text_add(text, "struct {\n");
        for (uint32_t i = 0; i < type->member_count && text->length < LONGEST_TEMPLATE && !text->failed; i++) {
            write_variable(type->members[i].name, type->members[i].type, indent + 4, text);
            text_add(text, ";\n");
        }
        text_print(text, "%*s", indent, "");
    }
    shader_list_declarator(name, type, text);
    if (!text->failed) text->characters[--text->length] = '\0';
}

static const DxbcBuffer *find_buffer(const ReflectedShader *shader, const char *name) {
    for (uint32_t i = 0; name && i < shader->definitions.buffer_count; i++)
        if (!strcmp(shader->definitions.buffers[i].name, name)) return &shader->definitions.buffers[i];
    return NULL;
}

static void write_buffer(const DxbcBuffer *buffer, bool is_texture, uint32_t slot, Text *text) {
    text_add(text, is_texture ? "tbuffer " : "cbuffer ");
    write_name(buffer->name, text);
    text_print(text, " : register(%c%u) {\n", is_texture ? 't' : 'b', slot);
    for (uint32_t i = 0; i < buffer->variable_count && text->length < LONGEST_TEMPLATE; i++) {
        const DxbcVariable *variable = &buffer->variables[i];
        write_variable(variable->name, variable->type, 4, text);
        text_print(text, variable->offset % 16 ? " : packoffset(c%u.%c);\n" : " : packoffset(c%u);\n",
                   variable->offset / 16, "xyzw"[variable->offset / 4 % 4]);
    }
    text_add(text, "};\n\n");
}

static void write_constant_buffers(const ReflectedShader *shader, Text *text) {
    for (uint32_t slot = 0; slot < DXBC_MAX_BUFFERS; slot++) {
        const DxbcResource *declared = &shader->code.dxbc.buffers[slot];
        const DxbcBuffer *buffer = NULL;
        for (uint32_t i = 0; i < shader->definitions.binding_count && !buffer; i++) {
            const DxbcBinding *binding = &shader->definitions.bindings[i];
            if (binding->kind == D3D_SIT_CBUFFER && binding->slot == slot) buffer = find_buffer(shader, binding->name);
        }

        if (buffer)
            write_buffer(buffer, false, slot, text);
        else if (declared->is_declared)
            text_print(text, "cbuffer Buffer%u : register(b%u) { float4 cb%u[%u]; };\n\n", slot, slot, slot,
                       declared->size ? declared->size / 16 : DXBC_MAX_BUFFER_SIZE);
    }
}

/* Writes the type of a structured buffer, after a declaration of its element. */
static void write_structured_type(const ReflectedShader *shader, SlotKind kind, uint32_t slot, uint32_t stride,
                                  Text *text) {
    const DxbcBuffer *buffer = find_buffer(shader, shader->slots[kind][slot]);
    char letter = kind == SLOT_UAV ? 'U' : 'T';
    if (buffer && buffer->variable_count) {
        Text name = {0};
        text_print(&name, "Element%c%u", letter, slot);
        text_add(text, "typedef ");
        write_variable(text_string(&name), buffer->variables->type, 0, text);
        text_add(text, ";\n");
        text_free(&name);
    } else {
        text_print(text, "struct Element%c%u { uint words[%u]; };\n", letter, slot, stride / 4);
    }
    text_print(text, "%sStructuredBuffer<Element%c%u>", kind == SLOT_UAV ? "RW" : "", letter, slot);
}

static void write_view_type(const ReflectedShader *shader, SlotKind kind, uint32_t slot, Text *text) {
    static const char *const names[IR_DIMENSION_COUNT] = {
        "Texture2D",        "Texture3D",   "TextureCube",      "Texture1D", "Texture1DArray",   "Texture2DArray",
        "TextureCubeArray", "Texture2DMS", "Texture2DMSArray", "Buffer",    "ByteAddressBuffer"};
    static const char *const elements[] = {[D3D_RETURN_TYPE_UNORM] = "unorm float", "snorm float", "int", "uint"};
    const DxbcResource *view = &(kind == SLOT_UAV ? shader->code.dxbc.uavs : shader->code.dxbc.srvs)[slot];
    if (view->is_coherent) text_add(text, "globallycoherent ");
    if (view->dimension == IR_STRUCTURED_BUFFER) {
        write_structured_type(shader, kind, slot, view->stride, text);
        return;
    }
    text_print(text, "%s%s", kind == SLOT_UAV ? "RW" : "", NAME_IN_LIST(names, view->dimension));
    if (view->dimension == IR_RAW_BUFFER) return;

    uint32_t type = dxbc_declared_value(view->declaration) & 15, components = 4;
    for (uint32_t i = 0; i < shader->definitions.binding_count && shader->slots[kind][slot]; i++)
        if (!strcmp(shader->definitions.bindings[i].name, shader->slots[kind][slot]))
            components = 1 + (shader->definitions.bindings[i].flags >> 2 & 3);
    text_print(text, components > 1 ? "<%s%u" : "<%s",
               type < COUNT_OF(elements) && elements[type] ? elements[type] : "float", components);

    uint32_t samples = view->declaration->control >> DXBC_SAMPLES_SHIFT & 0x7f;
    text_print(text, kind == SLOT_TEXTURE && samples ? ", %u>" : ">", samples);
}

static bool names_a_texture(const ReflectedShader *shader, const char *name) {
    for (uint32_t slot = 0; slot < RENDER_MAX_TEXTURES; slot++)
        if (shader->slots[SLOT_TEXTURE][slot] && !strcmp(shader->slots[SLOT_TEXTURE][slot], name)) return true;
    return false;
}

static void write_slots(const ReflectedShader *shader, SlotKind kind, Text *text) {
    for (uint32_t slot = 0; slot < RENDER_MAX_TEXTURES; slot++) {
        if (!reflection_has_slot(shader, kind, slot)) continue;
        const char *name = shader->slots[kind][slot];
        const DxbcBuffer *buffer = find_buffer(shader, name);
        if (kind == SLOT_TEXTURE && buffer && buffer->kind == D3D_CT_TBUFFER) {
            write_buffer(buffer, true, slot, text);
            continue;
        }

        if (kind == SLOT_SAMPLER)
            text_add(text, shader->code.dxbc.samplers[slot].compares ? "SamplerComparisonState" : "SamplerState");
        else
            write_view_type(shader, kind, slot, text);
        text_print(text, name ? " " : " %c%u", "tsu"[kind], slot);
        if (name) write_name(name, text);
        if (name && kind == SLOT_SAMPLER && names_a_texture(shader, name)) text_add(text, TEMPLATE_SAMPLER_SUFFIX);
        text_print(text, " : register(%c%u);\n", "tsu"[kind], slot);
    }
}

static const char *find_interpolation(const DxbcShader *dxbc, const DxbcElement *input) {
    static const char *const modifiers[8] = {"",          "nointerpolation ",     "",
                                             "centroid ", "noperspective ",       "noperspective centroid ",
                                             "sample ",   "noperspective sample "};
    for (size_t i = 0; i < dxbc->code.instructions.count && input->system_value != D3D_NAME_POSITION; i++) {
        const DxbcInstruction *at = &dxbc->code.instructions.items[i];
        if (at->opcode == DXBC_DCL_INPUT_PS && dxbc_declared_register(at)->index[0] == input->register_index)
            return modifiers[at->control & 7];
    }
    return "";
}

static bool is_factor(const DxbcElement *element) {
    return element->system_value >= D3D_NAME_FINAL_QUAD_EDGE_TESSFACTOR &&
           element->system_value <= D3D_NAME_FINAL_LINE_DENSITY_TESSFACTOR;
}

/* Writes the struct of one signature, or of one stream of it. Returns whether it has any member. */
static bool write_struct(const DxbcShader *dxbc, const char *name, DxbcSignatureKind kind, uint32_t stream,
                         Text *text) {
    static const char *const types[] = {"float", "uint", "int", "float"};
    const DxbcSignature *signature = &dxbc->signatures[kind];
    bool has_member = false;
    for (uint32_t i = 0, count; i < signature->count && text->length < LONGEST_TEMPLATE; i += count) {
        const DxbcElement *element = &signature->items[i];
        for (count = 1;
             i + count < signature->count && is_factor(element) && !strcmp(element->semantic, element[count].semantic);)
            count++;
        if (element->stream != stream ||
            (kind == DXBC_INPUTS && dxbc->code.stage == IR_GEOMETRY && element->register_index == DXBC_NO_REGISTER))
            continue;
        if (!has_member) text_print(text, "\nstruct %s {\n", name);
        has_member = true;

        int components = __builtin_popcount(element->mask);
        text_print(text, components > 1 ? "    %s%s%d " : "    %s%s ",
                   dxbc->code.stage == IR_PIXEL && kind == DXBC_INPUTS ? find_interpolation(dxbc, element) : "",
                   types[element->type % COUNT_OF(types)], components);
        for (const char *at = element->semantic; *at; at++)
            text_print(text, "%c", tolower((uint8_t)template_letter(*at)));
        text_print(text, "%u", element->semantic_index);
        if (count > 1) text_print(text, "[%u]", count);
        text_print(text, element->semantic_index ? " : %s%u;\n" : " : %s;\n", element->semantic,
                   element->semantic_index);
    }
    if (has_member) text_add(text, "};\n");
    return has_member;
}

static const char returning_body[] =
    "{\n    Output output = (Output)0;\n    // Write the shader here.\n    return output;\n}\n";
static const char empty_body[] = "{\n    // Write the shader here.\n}\n";

static void write_geometry_shader(const DxbcShader *dxbc, Text *text) {
    static const char *const primitives[] = {[1] = "point", "line", "triangle", [6] = "lineadj", "triangleadj"};
    static const char *const outputs[] = {"Output", "Output1", "Output2", "Output3"};
    const ShaderLayout *layout = &dxbc->layout;
    uint32_t streams = 1;
    while (streams < COUNT_OF(outputs) && write_struct(dxbc, outputs[streams], DXBC_OUTPUTS, streams, text)) streams++;

    text_print(text, "\n[maxvertexcount(%u)]\n", layout->max_vertices);
    if (layout->instances > 1) text_print(text, "[instance(%u)]\n", layout->instances);
    uint32_t vertices = dxbc_primitive_vertices(layout->input_primitive);
    if (layout->input_primitive >= D3D_PRIMITIVE_1_CONTROL_POINT_PATCH)
        text_print(text, "void main(InputPatch<Input, %u> input", vertices);
    else
        text_print(text, "void main(%s Input input[%u]", NAME_IN_LIST(primitives, (uint32_t)layout->input_primitive),
                   vertices);

    for (uint32_t i = 0; i < streams; i++) {
        D3D_PRIMITIVE_TOPOLOGY topology = layout->output_topologies[i];
        text_print(text, ", inout %sStream<%s> stream%u",
                   topology == D3D_PRIMITIVE_TOPOLOGY_TRIANGLESTRIP ? "Triangle"
                   : topology == D3D_PRIMITIVE_TOPOLOGY_LINESTRIP   ? "Line"
                                                                    : "Point",
                   outputs[i], i);
    }
    text_add(text,
             ") {\n    Output output = (Output)0;\n    // Write the shader here.\n    stream0.Append(output);\n}\n");
}

static void write_tessellation_shader(const DxbcShader *dxbc, Text *text) {
    static const char *const domains[] = {NULL, "isoline", "tri", "quad"};
    static const char *const partitionings[] = {NULL, "integer", "pow2", "fractional_odd", "fractional_even"};
    static const char *const topologies[] = {NULL, "point", "line", "triangle_cw", "triangle_ccw"};
    const ShaderLayout *layout = &dxbc->layout;
    const char *domain = NAME_IN_LIST(domains, (uint32_t)layout->domain);
    write_struct(dxbc, "PatchConstants", DXBC_PATCH_CONSTANTS, 0, text);
    if (dxbc->code.stage == IR_DOMAIN) {
        text_print(text,
                   "\n[domain(\"%s\")]\nOutput main(PatchConstants constants, float%d location : SV_DomainLocation,\n"
                   "            const OutputPatch<Input, %u> patch) %s",
                   domain, layout->domain == D3D_TESSELLATOR_DOMAIN_TRI ? 3 : 2, layout->input_points, returning_body);
        return;
    }

    text_print(text,
               "\nPatchConstants find_constants(InputPatch<Input, %u> patch) {\n"
               "    PatchConstants constants = (PatchConstants)0;\n    return constants;\n}\n\n",
               layout->input_points);
    text_print(text, "[domain(\"%s\")]\n[partitioning(\"%s\")]\n[outputtopology(\"%s\")]\n[outputcontrolpoints(%u)]\n",
               domain, NAME_IN_LIST(partitionings, (uint32_t)layout->partitioning),
               NAME_IN_LIST(topologies, (uint32_t)layout->output_primitive), layout->output_points);
    text_print(text,
               "[patchconstantfunc(\"find_constants\")]\n"
               "Output main(InputPatch<Input, %u> patch, uint index : SV_OutputControlPointID) %s",
               layout->input_points, returning_body);
}

void template_write(const ReflectedShader *shader, Text *text) {
    const DxbcShader *dxbc = &shader->code.dxbc;
    const uint32_t *threads = dxbc->layout.threads;
    text_add(text, "// The shader has no debug information, so these are only its declarations.\n\n");
    write_constant_buffers(shader, text);
    for (SlotKind kind = 0; kind < SLOT_KINDS; kind++) write_slots(shader, kind, text);
    bool has_inputs = write_struct(dxbc, "Input", DXBC_INPUTS, 0, text);
    bool has_outputs = write_struct(dxbc, "Output", DXBC_OUTPUTS, 0, text);
    if (!has_inputs && dxbc->code.stage > IR_PIXEL && dxbc->code.stage != IR_COMPUTE)
        text_add(text, "\nstruct Input {};\n");

    switch (dxbc->code.stage) {
    case IR_GEOMETRY: write_geometry_shader(dxbc, text); break;
    case IR_HULL:
    case IR_DOMAIN: write_tessellation_shader(dxbc, text); break;
    case IR_COMPUTE:
        text_print(text, "\n[numthreads(%u, %u, %u)]\nvoid main(uint3 thread : SV_DispatchThreadID) %s", threads[0],
                   threads[1], threads[2], empty_body);
        break;
    default:
        text_print(text, "\n%s%s main(%s) %s", dxbc->layout.early_depth_stencil ? "[earlydepthstencil]\n" : "",
                   has_outputs ? "Output" : "void", has_inputs ? "Input input" : "",
                   has_outputs ? returning_body : empty_body);
    }
}
