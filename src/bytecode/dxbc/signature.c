/* Reads and writes signatures, and holds the table of system values. */
#include "bytecode/dxbc/signature.h"
#include "bytecode/dxbc/code.h"
#include <strings.h>

enum { VS = 1 << IR_VERTEX, PS = 1 << IR_PIXEL, GS = 1 << IR_GEOMETRY, HS = 1 << IR_HULL, DS = 1 << IR_DOMAIN };
enum { CS = 1 << IR_COMPUTE, AFTER_VS = HS | DS | GS | PS, BEFORE_PS = VS | HS | DS | GS };

enum { NAME_STENCIL_REF = 69 }; /* D3D_NAME_STENCIL_REF, which mingw-w64 lacks. */

static const DxbcSystemValue system_values[] = {
    {"SV_Position", "POS", D3D_NAME_POSITION, AFTER_VS & ~DS, BEFORE_PS, 0, 0},
    {"SV_ClipDistance", "CLIPDST", D3D_NAME_CLIP_DISTANCE, AFTER_VS, BEFORE_PS, 0, 0},
    {"SV_CullDistance", "CULLDST", D3D_NAME_CULL_DISTANCE, AFTER_VS, BEFORE_PS, 0, 0},
    {"SV_RenderTargetArrayIndex", "RTINDEX", D3D_NAME_RENDER_TARGET_ARRAY_INDEX, AFTER_VS, BEFORE_PS, 0, 0},
    {"SV_ViewportArrayIndex", "VPINDEX", D3D_NAME_VIEWPORT_ARRAY_INDEX, AFTER_VS, BEFORE_PS, 0, 0},
    {"SV_VertexID", "VERTID", D3D_NAME_VERTEX_ID, VS, 0, 0, 0},
    {"SV_InstanceID", "INSTID", D3D_NAME_INSTANCE_ID, VS, 0, 0, 0},
    {"SV_PrimitiveID", "PRIMID", D3D_NAME_PRIMITIVE_ID, HS | DS | GS, 0, DXBC_PRIMITIVE_ID, HS | DS | GS},
    {"SV_PrimitiveID", "PRIMID", D3D_NAME_PRIMITIVE_ID, PS, GS, 0, 0},
    {"SV_IsFrontFace", "FFACE", D3D_NAME_IS_FRONT_FACE, PS, GS, 0, 0},
    {"SV_SampleIndex", "SAMPLE", D3D_NAME_SAMPLE_INDEX, PS, 0, 0, 0},
    {"SV_TessFactor", "QUADEDGE", D3D_NAME_FINAL_QUAD_EDGE_TESSFACTOR, DS, HS, 0, 0},
    {"SV_InsideTessFactor", "QUADINT", D3D_NAME_FINAL_QUAD_INSIDE_TESSFACTOR, DS, HS, 0, 0},
    {"SV_TessFactor", "TRIEDGE", D3D_NAME_FINAL_TRI_EDGE_TESSFACTOR, 0, 0, 0, 0},
    {"SV_InsideTessFactor", "TRIINT", D3D_NAME_FINAL_TRI_INSIDE_TESSFACTOR, 0, 0, 0, 0},
    {"SV_TessFactor", "LINEDET", D3D_NAME_FINAL_LINE_DETAIL_TESSFACTOR, 0, 0, 0, 0},
    {"SV_TessFactor", "LINEDEN", D3D_NAME_FINAL_LINE_DENSITY_TESSFACTOR, 0, 0, 0, 0},
    {"SV_Target", "TARGET", D3D_NAME_TARGET, 0, PS, 0, 0},
    {"SV_Depth", "DEPTH", D3D_NAME_DEPTH, 0, PS, DXBC_DEPTH, PS},
    {"SV_DepthGreaterEqual", "DEPTHGE", D3D_NAME_DEPTH_GREATER_EQUAL, 0, PS, DXBC_DEPTH_AT_LEAST, PS},
    {"SV_DepthLessEqual", "DEPTHLE", D3D_NAME_DEPTH_LESS_EQUAL, 0, PS, DXBC_DEPTH_AT_MOST, PS},
    {"SV_StencilRef", "STENCILREF", NAME_STENCIL_REF, 0, PS, DXBC_STENCIL_REFERENCE, PS},
    {"SV_Coverage", "COVERAGE", D3D_NAME_COVERAGE, 0, PS, DXBC_OUTPUT_COVERAGE, PS},
    {"SV_Coverage", "COVERAGE", D3D_NAME_COVERAGE, PS, 0, DXBC_INPUT_COVERAGE, PS},
    {"SV_GSInstanceID", "NONE", D3D_NAME_UNDEFINED, GS, 0, DXBC_GS_INSTANCE, GS},
    {"SV_OutputControlPointID", "NONE", D3D_NAME_UNDEFINED, HS, 0, DXBC_POINT_ID, HS},
    {"SV_DomainLocation", "NONE", D3D_NAME_UNDEFINED, DS, 0, DXBC_DOMAIN_POINT, DS},
    {"SV_DispatchThreadID", "NONE", D3D_NAME_UNDEFINED, CS, 0, DXBC_THREAD_ID, CS},
    {"SV_GroupID", "NONE", D3D_NAME_UNDEFINED, CS, 0, DXBC_GROUP_ID, CS},
    {"SV_GroupThreadID", "NONE", D3D_NAME_UNDEFINED, CS, 0, DXBC_THREAD_IN_GROUP, CS},
    {"SV_GroupIndex", "NONE", D3D_NAME_UNDEFINED, CS, 0, DXBC_THREAD_INDEX, CS},
};

const DxbcSystemValue *dxbc_system_value(const char *semantic, IrStage stage, bool is_output) {
    const DxbcSystemValue *found = NULL;
    if (strncasecmp(semantic, "SV_", 3) != 0) return NULL;

    for (const DxbcSystemValue *row = system_values; row < system_values + COUNT_OF(system_values); row++) {
        if (strcasecmp(row->semantic, semantic) != 0) continue;
        if ((is_output ? row->outputs : row->inputs) >> stage & 1) return row;
        if (!found) found = row;
    }
    return found;
}

const char *dxbc_system_value_name(uint32_t name) {
    for (size_t i = 0; i < COUNT_OF(system_values); i++)
        if (system_values[i].name == name) return system_values[i].listed;
    return "NONE";
}

/* A signature's chunk has one of three forms. Each adds one word to an element: first the stream, then the
 * precision. */
enum { PLAIN, WITH_STREAMS, WITH_PRECISIONS, FORMS, PLAIN_WORDS = 6, MOST_ELEMENTS = 1024 };
static const uint32_t tags[DXBC_SIGNATURE_KINDS][FORMS] = {
    {DXBC_TAG('I', 'S', 'G', 'N'), DXBC_TAG('I', 'S', 'G', '5'), DXBC_TAG('I', 'S', 'G', '1')},
    {DXBC_TAG('O', 'S', 'G', 'N'), DXBC_TAG('O', 'S', 'G', '5'), DXBC_TAG('O', 'S', 'G', '1')},
    {DXBC_TAG('P', 'C', 'S', 'G'), DXBC_TAG('P', 'S', 'G', '5'), DXBC_TAG('P', 'S', 'G', '1')},
};

static void read_element(ChunkReader *reader, uint64_t at, uint32_t form, DxbcElement *element) {
    if (form != PLAIN) {
        element->stream = chunk_word(reader, at);
        at += 4;
    }

    element->semantic = chunk_string(reader, at);
    element->semantic_index = chunk_word(reader, at + 4);
    element->system_value = chunk_word(reader, at + 8);
    element->type = chunk_word(reader, at + 12);
    element->register_index = chunk_word(reader, at + 16);
    element->mask = (uint8_t)chunk_word(reader, at + 20);
    element->use_mask = (uint8_t)(chunk_word(reader, at + 20) >> 8);
    if (form == WITH_PRECISIONS) element->precision = chunk_word(reader, at + 24);
}

Status dxbc_read_signature(const DxbcContainer *container, DxbcSignatureKind kind, Arena *arena,
                           DxbcSignature *signature) {
    *signature = (DxbcSignature){0};
    uint32_t form = 0;
    while (form < FORMS && !dxbc_find_chunk(container, tags[kind][form])) form++;
    if (form == FORMS) return status_ok();

    ChunkReader reader = dxbc_chunk_reader(dxbc_find_chunk(container, tags[kind][form]));
    uint32_t count = chunk_word(&reader, 0), first = chunk_word(&reader, 4), size = 4 * (PLAIN_WORDS + form);
    if (count > MOST_ELEMENTS) return status_refused("a signature has too many elements");
    signature->items = ARENA_NEW(arena, DxbcElement, count + 1);
    if (!signature->items) return status_out_of_memory();

    for (uint32_t i = 0; i < count; i++) {
        DxbcElement *element = &signature->items[i];
        read_element(&reader, (uint64_t)first + i * size, form, element);
        const DxbcSystemValue *value = dxbc_system_value(element->semantic, IR_PIXEL, true);
        if (kind == DXBC_OUTPUTS && value && value->outputs == PS) element->system_value = value->name;
    }

    if (reader.failed) return status_refused("a signature lies outside its chunk");
    signature->count = count;
    return status_ok();
}

uint32_t dxbc_write_signature(const DxbcSignature *signature, DxbcSignatureKind kind, bool with_streams, Text *chunk) {
    uint32_t size = 4 * (PLAIN_WORDS + with_streams), name = 0;
    PUT_WORDS(chunk, signature->count, 8);
    put_zeros(chunk, signature->count * size / 4);

    for (uint32_t i = 0; i < signature->count; i++) {
        const DxbcElement *element = &signature->items[i];
        if (!i || strcmp(element->semantic, element[-1].semantic) != 0)
            name = put_bytes(chunk, element->semantic, strlen(element->semantic) + 1);
        uint32_t at = 8 + i * size, system_value = element->system_value < D3D_NAME_TARGET ? element->system_value : 0;
        if (with_streams) SET_WORDS(chunk, at, element->stream);
        SET_WORDS(chunk, at + 4 * with_streams, name, element->semantic_index, system_value, element->type,
                  element->register_index, element->mask | (uint32_t)element->use_mask << 8);
    }

    put_bytes(chunk, "\xab\xab\xab", -chunk->length & 3);
    return tags[kind][with_streams];
}
