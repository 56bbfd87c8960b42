/* ID3D11InputLayout: validates vertex elements, and matches them by semantic to a vertex shader's input registers. */
#include "bytecode/dxbc/lower/lower.h"
#include "d3d11/pipeline_objects.h"
#include <assert.h>
#include <strings.h>

const DxbcElement *d3d11_find_element(const DxbcSignature *signature, const char *semantic, UINT index, UINT stream) {
    for (uint32_t i = 0; i < signature->count; i++) {
        const DxbcElement *element = &signature->items[i];
        if (element->semantic_index == index && element->stream == stream && !strcasecmp(element->semantic, semantic))
            return element;
    }
    return NULL;
}

static const char *check_element(D3D_FEATURE_LEVEL level, const D3D11_INPUT_ELEMENT_DESC *descs, UINT index) {
    const D3D11_INPUT_ELEMENT_DESC *desc = &descs[index];
    if (!desc->SemanticName) return "an element has no semantic";
    if (!(d3d11_format_support(level, desc->Format) & D3D11_FORMAT_SUPPORT_IA_VERTEX_BUFFER))
        return "an element's format is not one for vertices";
    if (desc->InputSlot >= RENDER_MAX_STREAMS) return "an element's slot is above 31";
    if (desc->InputSlotClass != D3D11_INPUT_PER_INSTANCE_DATA && (desc->InputSlotClass || desc->InstanceDataStepRate))
        return "an element that is not per instance has a step rate";

    for (const D3D11_INPUT_ELEMENT_DESC *other = descs; other < desc; other++) {
        if (other->InputSlot == desc->InputSlot && other->InputSlotClass != desc->InputSlotClass)
            return "a slot is both per vertex and per instance";
        if (other->SemanticIndex == desc->SemanticIndex && !strcasecmp(other->SemanticName, desc->SemanticName))
            return "two elements have one semantic";
    }
    return NULL;
}

/* Finds or adds the renderer's stream for an element. A step rate of 0 for instance data means that it never
 * advances. */
static uint32_t find_stream(D3d11InputLayout *layout, const D3D11_INPUT_ELEMENT_DESC *desc) {
    uint32_t step = desc->InputSlotClass && !desc->InstanceDataStepRate ? UINT32_MAX : desc->InstanceDataStepRate;
    for (uint32_t i = 0; i < layout->stream_count; i++)
        if (layout->streams[i].slot == desc->InputSlot && layout->streams[i].instance_step == step) return i;
    assert(layout->stream_count < RENDER_MAX_STREAMS);
    layout->streams[layout->stream_count].slot = desc->InputSlot;
    layout->streams[layout->stream_count].instance_step = step;
    return layout->stream_count++;
}

static const char *lay_out_elements(D3d11InputLayout *layout, D3D_FEATURE_LEVEL level,
                                    const D3D11_INPUT_ELEMENT_DESC *descs, UINT count, const DxbcSignature *inputs) {
    uint32_t ends[RENDER_MAX_STREAMS] = {0};
    for (UINT i = 0; i < count; i++) {
        const D3D11_INPUT_ELEMENT_DESC *desc = &descs[i];
        const char *error = check_element(level, descs, i);
        if (error) return error;

        Format format = format_from_dxgi(desc->Format)->format;
        uint32_t size = format_info(format)->bytes, alignment = MIN(size, 4), offset = desc->AlignedByteOffset;
        if (offset == D3D11_APPEND_ALIGNED_ELEMENT) offset = ALIGN_UP(ends[desc->InputSlot], alignment);
        if (offset % alignment || offset > D3D11_REQ_MULTI_ELEMENT_STRUCTURE_SIZE_IN_BYTES - size)
            return "an element is not aligned, or ends beyond 2048 bytes";

        ends[desc->InputSlot] = offset + size;

        const DxbcElement *input = d3d11_find_element(inputs, desc->SemanticName, desc->SemanticIndex, 0);
        if (input && !input->system_value)
            layout->elements[layout->element_count++] =
                (RenderElement){DXBC_SEMANTIC(input->register_index), format, find_stream(layout, desc), offset};
    }
    return NULL;
}

/* Returns a shader input that no element supplies, or null if there is none. */
static const DxbcElement *find_unmatched_input(const DxbcSignature *inputs, const D3D11_INPUT_ELEMENT_DESC *descs,
                                               UINT count) {
    for (uint32_t i = 0; i < inputs->count; i++) {
        DxbcSignature alone = {&inputs->items[i], 1};
        bool is_matched =
            !strcasecmp(alone.items->semantic, "SV_VertexID") || !strcasecmp(alone.items->semantic, "SV_InstanceID");
        for (UINT e = 0; e < count && !is_matched; e++)
            is_matched = d3d11_find_element(&alone, descs[e].SemanticName, descs[e].SemanticIndex, 0);
        if (!is_matched) return alone.items;
    }
    return NULL;
}

static HRESULT plan_layout(D3d11InputLayout *layout, D3D_FEATURE_LEVEL level, const D3D11_INPUT_ELEMENT_DESC *descs,
                           UINT count, const void *bytecode, size_t size, Arena *arena) {
    DxbcContainer container;
    DxbcSignature inputs;
    const char *error =
        count > IR_MAX_SLOTS ? "it has more than 32 elements" : dxbc_read_container(bytecode, size, &container);
    Status status = status_of_check(error);
    if (status_is_ok(status)) status = dxbc_read_signature(&container, DXBC_INPUTS, arena, &inputs);
    if (status_is_ok(status)) status = status_of_check(lay_out_elements(layout, level, descs, count, &inputs));
    if (status_failed(status)) return d3d11_refuse_bytecode("an input layout", status);

    const DxbcElement *unmatched = find_unmatched_input(&inputs, descs, count);
    if (!unmatched) return S_OK;
    return INVALID_ARGUMENT("an input layout is refused: the shader reads %s%u, which no element gives",
                            unmatched->semantic, unmatched->semantic_index);
}

static HRESULT WINAPI create_layout(D3d11Device *device, const D3D11_INPUT_ELEMENT_DESC *descs, UINT count,
                                    const void *bytecode, SIZE_T size, D3d11InputLayout **result) {
    static const ID3D11InputLayoutVtbl vtable = {CHILD_METHODS(ID3D11InputLayout)};
    static const D3d11ObjectClass kind = {.vtable = &vtable,
                                          .interfaces = {&IID_ID3D11DeviceChild, &IID_ID3D11InputLayout}};
    BEGIN_CREATION("CreateInputLayout", result);

    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;
    if (!descs) return INVALID_ARGUMENT("pInputElementDescs is null");
    if (!bytecode) return INVALID_ARGUMENT("pShaderBytecodeWithInputSignature is null");

    D3d11InputLayout *layout = d3d11_create(device, &kind, sizeof *layout);
    if (!layout) return out_of_memory("an input layout");

    Arena arena = {0};
    HRESULT status = plan_layout(layout, device->level, descs, count, bytecode, size, &arena);
    arena_free(&arena);
    return d3d11_finish_creation(layout, status, (void **)result);
}

void d3d11_add_layout_creation(D3d11DeviceMethods *methods) { SET_METHOD(methods, CreateInputLayout, create_layout); }
