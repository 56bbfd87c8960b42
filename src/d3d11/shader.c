/* Creates the shaders of all six stages: reads and validates DXBC, lowers it to IR, and hands that to the renderer.
 * A shader that has interfaces is lowered later, by class_linkage.c. */
#include "bytecode/dxbc/lower/lower.h"
#include "d3d11/pipeline_objects.h"

static void clean_up(void *self) {
    D3d11Shader *shader = self;
    render_shader_release(shader->render);
    memory_free((void *)shader->table.words);
    memory_free((void *)shader->stream_output.entries);
    d3d11_free_linkage(shader);
}

static RenderNotes *find_notes(void *self) {
    const D3d11Shader *shader = self;
    return shader->render ? render_shader_notes(shader->render) : NULL;
}

/* The six shader interfaces add no methods to ID3D11DeviceChild, so they share one vtable. */
static const ID3D11DeviceChildVtbl vtable = {CHILD_METHODS(ID3D11DeviceChild)};
#define SHADER_CLASS(Interface) {&vtable, {&IID_ID3D11DeviceChild, &IID_##Interface}, clean_up, NULL, find_notes}
static const D3d11ObjectClass classes[RENDER_ALL_STAGES] = {
    [IR_VERTEX] = SHADER_CLASS(ID3D11VertexShader),     [IR_PIXEL] = SHADER_CLASS(ID3D11PixelShader),
    [IR_GEOMETRY] = SHADER_CLASS(ID3D11GeometryShader), [IR_HULL] = SHADER_CLASS(ID3D11HullShader),
    [IR_DOMAIN] = SHADER_CLASS(ID3D11DomainShader),     [IR_COMPUTE] = SHADER_CLASS(ID3D11ComputeShader),
};

HRESULT d3d11_refuse_bytecode(const char *what, Status status) {
    return status.code == STATUS_OUT_OF_MEMORY ? out_of_memory(what)
                                               : INVALID_ARGUMENT("%s is refused: %s", what, status.message);
}

static D3D_FEATURE_LEVEL level_needed(const DxbcShader *dxbc) {
    if (dxbc_find_chunk(&dxbc->container, DXBC_TAG('A', 'o', 'n', '9'))) return D3D_FEATURE_LEVEL_9_1;
    return dxbc->code.major > 4 ? D3D_FEATURE_LEVEL_11_0
           : dxbc->code.minor   ? D3D_FEATURE_LEVEL_10_1
                                : D3D_FEATURE_LEVEL_10_0;
}

/* Checks the optional features that a shader's container says it needs. Returns null, or a message for one that the
 * device lacks. */
static const char *check_features(const DxbcShader *dxbc, D3D_FEATURE_LEVEL level) {
    enum {
        OFFERED = DXBC_NEEDS_DOUBLES | DXBC_NEEDS_RAW_BUFFERS_IN_4 | DXBC_NEEDS_MINIMUM_PRECISION |
                  DXBC_NEEDS_DOUBLE_EXTENSIONS | DXBC_NEEDS_COMPARISON_IN_9 | DXBC_NEEDS_TYPED_LOADS |
                  DXBC_NEEDS_LAYER_FROM_ANY_STAGE | DXBC_NEEDS_STENCIL_REFERENCE | DXBC_NEEDS_ORDERED_UAVS |
                  DXBC_NEEDS_MSAD | DXBC_NEEDS_MORE_THAN_8_UAVS | DXBC_NEEDS_UAVS_IN_EVERY_STAGE
    };
    const DxbcChunk *chunk = dxbc_find_chunk(&dxbc->container, DXBC_FEATURES_TAG);
    uint32_t needed = 0;
    if (chunk) memcpy(&needed, chunk->bytes, MIN(chunk->size, sizeof needed));

    for (uint32_t slot = 0; level < D3D_FEATURE_LEVEL_11_1 && slot < DXBC_MAX_UAVS; slot++) {
        if (!dxbc->uavs[slot].is_declared) continue;
        if (slot >= D3D11_PS_CS_UAV_REGISTER_COUNT) return "a register above u7 needs D3D_FEATURE_LEVEL_11_1";
        if (dxbc->code.stage != IR_PIXEL && dxbc->code.stage != IR_COMPUTE)
            return "unordered access in this stage needs D3D_FEATURE_LEVEL_11_1";
    }
    return needed & ~(uint32_t)OFFERED ? "it needs a feature that CheckFeatureSupport does not offer" : NULL;
}

static void mark_declared_slots(uint32_t *bits, const DxbcResource *resources, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) bits[i / 32] |= (uint32_t)resources[i].is_declared << i % 32;
}

/* Marks the slots that a program reads. A class's members may be in slots that the shader does not declare. */
static void mark_used_slots(D3d11Shader *shader, const IrProgram *program) {
    for (IrValue value = 0; value < program->code.count; value++) {
        const IrInstruction *at = ir_at(program, value);
        IrOp op = at->op;
        if ((op == IR_UNIFORM || op == IR_UNIFORM_AT) && at->imm.uniform.buffer < CONSTANT_SLOTS)
            shader->constant_slots |= 1u << at->imm.uniform.buffer;
        if (op == IR_SAMPLE) shader->sampler_slots |= 1u << at->imm.sample.sampler;

        bool reads = op == IR_READ || op == IR_SIZE || op == IR_SAMPLE_POSITION;
        if (op != IR_SAMPLE && (!reads || at->imm.resource.space != IR_SRV)) continue;
        uint32_t slot = op == IR_SAMPLE ? at->imm.sample.texture : at->imm.resource.id;
        shader->resource_slots[slot / 32] |= 1u << slot % 32;
    }
}

static HRESULT compile(D3d11Shader *shader, const DxbcShader *dxbc, const DxbcBoundClass *bound) {
    mark_declared_slots(&shader->constant_slots, dxbc->buffers, CONSTANT_SLOTS);
    mark_declared_slots(&shader->sampler_slots, dxbc->samplers, RENDER_MAX_SAMPLERS);
    mark_declared_slots(shader->resource_slots, dxbc->srvs, RENDER_MAX_TEXTURES);
    mark_declared_slots(shader->uav_slots, dxbc->uavs, RENDER_MAX_UAVS);

    if (dxbc->table_words) {
        shader->table =
            (RenderConstants){memory_duplicate(dxbc->table, 4 * (size_t)dxbc->table_words), dxbc->table_words};
        if (!shader->table.words) return out_of_memory("a shader");
    }

    IrShader lowered;
    Status lowering = dxbc_lower_linked(dxbc, bound, &lowered);
    if (status_failed(lowering)) return d3d11_refuse_bytecode("a shader", lowering);
    shader->input_points = lowered.layout.input_points;
    if (bound) mark_used_slots(shader, &lowered.program);
    if (bound) mark_used_slots(shader, &lowered.patch_program);

    D3d11Device *device = shader->object.device;
    LOCK_DEVICE(device);
    shader->render = render_shader_create_with_layout(device->renderer, &lowered);
    if (!shader->render) return E_OUTOFMEMORY;

    ShaderOrigin origin = {dxbc->code.stage, dxbc->bytes, (uint32_t)dxbc_container_size(dxbc->bytes), bound,
                           bound ? dxbc->interfaces.slot_count * (uint32_t)sizeof *bound : 0};
    inspect_keep_origin(device->inspector, shader->render, &origin);
    return S_OK;
}

D3d11Shader *d3d11_compile_linked(const D3d11Shader *source, const DxbcShader *dxbc, const DxbcBoundClass *bound) {
    D3d11Shader *shader = d3d11_create(source->object.device, &classes[source->stage], sizeof *shader);
    if (!shader) return NULL;
    d3d11_adopt(shader);
    shader->stage = source->stage;
    shader->streams_out = source->streams_out;

    const RenderStreamOutput *output = &source->stream_output;
    shader->stream_output = *output;
    shader->stream_output.entries =
        output->entry_count ? memory_duplicate(output->entries, output->entry_count * sizeof *output->entries) : NULL;
    if ((shader->stream_output.entries || !output->entry_count) && SUCCEEDED(compile(shader, dxbc, bound)))
        return shader;
    d3d11_drop(shader);
    return NULL;
}

static HRESULT build(D3d11Shader *shader, IrStage stage, const DxbcShader *dxbc, const StreamOutputDesc *output) {
    D3D_FEATURE_LEVEL level = shader->object.device->level;
    bool passes_through =
        output && output->entry_count && (dxbc->code.stage == IR_VERTEX || dxbc->code.stage == IR_DOMAIN);
    const char *error = dxbc->code.stage == stage || passes_through ? dxbc_validate(dxbc) : "it is for another stage";
    if (!error && dxbc_has_ranges(&dxbc->code)) error = "shader model 5.1 is for Direct3D 12";
    if (!error && level < level_needed(dxbc)) error = "its profile is above the device's feature level";
    if (!error) error = check_features(dxbc, level);
    if (error) return d3d11_refuse_bytecode("a shader", status_refused(error));

    shader->streams_out = output;
    if (output) {
        HRESULT hr = d3d11_plan_stream_output(level, dxbc, output, &shader->stream_output);
        if (FAILED(hr)) return hr;
    }
    return passes_through || dxbc->interfaces.slot_count ? S_OK : compile(shader, dxbc, NULL);
}

static HRESULT create_shader(const char *method, D3d11Device *device, IrStage stage, const void *bytecode, size_t size,
                             const StreamOutputDesc *output, D3d11Object *linkage, void **result) {
    BEGIN_CREATION(method, result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;
    if (!bytecode) return INVALID_ARGUMENT("pShaderBytecode is null");

    D3d11Shader *shader = d3d11_create(device, &classes[stage], sizeof *shader);
    if (!shader) return out_of_memory("a shader");
    shader->stage = stage;

    DxbcShader dxbc;
    Status reading = dxbc_read(bytecode, size, &dxbc);
    if (status_is_ok(reading) && !dxbc_checksum_matches(bytecode, size))
        reading = status_refused("its checksum is wrong");
    HRESULT status =
        status_failed(reading) ? d3d11_refuse_bytecode("a shader", reading) : build(shader, stage, &dxbc, output);
    if (SUCCEEDED(status) && dxbc.interfaces.slot_count && dxbc.code.stage == stage)
        status = d3d11_keep_interfaces(shader, linkage, bytecode, dxbc_container_size(bytecode));

    dxbc_free(&dxbc);
    return d3d11_finish_creation(shader, status, result);
}

#define CREATOR(name, method, stage) \
    static HRESULT WINAPI name(D3d11Device *device, const void *bytecode, SIZE_T size, D3d11Object *linkage, \
                               void **result) { \
        return create_shader(method, device, stage, bytecode, size, NULL, linkage, result); \
    }
CREATOR(create_vertex_shader, "CreateVertexShader", IR_VERTEX)
CREATOR(create_pixel_shader, "CreatePixelShader", IR_PIXEL)
CREATOR(create_geometry_shader, "CreateGeometryShader", IR_GEOMETRY)
CREATOR(create_hull_shader, "CreateHullShader", IR_HULL)
CREATOR(create_domain_shader, "CreateDomainShader", IR_DOMAIN)
CREATOR(create_compute_shader, "CreateComputeShader", IR_COMPUTE)

static HRESULT WINAPI create_streaming_shader(D3d11Device *device, const void *bytecode, SIZE_T size,
                                              const D3D11_SO_DECLARATION_ENTRY *entries, UINT entry_count,
                                              const UINT *strides, UINT stride_count, UINT rasterized_stream,
                                              D3d11Object *linkage, void **result) {
    StreamOutputDesc output = {entries, entry_count, strides, strides ? stride_count : 0, rasterized_stream};
    return create_shader("CreateGeometryShaderWithStreamOutput", device, IR_GEOMETRY, bytecode, size, &output, linkage,
                         result);
}

void d3d11_add_shader_creation(D3d11DeviceMethods *methods) {
    SET_METHOD(methods, CreateVertexShader, create_vertex_shader);
    SET_METHOD(methods, CreatePixelShader, create_pixel_shader);
    SET_METHOD(methods, CreateGeometryShader, create_geometry_shader);
    SET_METHOD(methods, CreateGeometryShaderWithStreamOutput, create_streaming_shader);
    SET_METHOD(methods, CreateHullShader, create_hull_shader);
    SET_METHOD(methods, CreateDomainShader, create_domain_shader);
    SET_METHOD(methods, CreateComputeShader, create_compute_shader);
    SET_METHOD(methods, CreateClassLinkage, d3d11_create_linkage);
}
