/* Decodes, checks and lowers the shaders of a capture. They come from a file, so nothing in them is trusted. */
#include "replay/shader_code.h"

static Status read_dxbc(ShaderCode *code, const ShaderOrigin *origin) {
    DxbcShader *dxbc = &code->dxbc;
    Status status = dxbc_read(code->origin.bytecode, origin->size, dxbc);
    if (status_failed(status)) return status;
    if (dxbc->code.stage != origin->stage) return status_refused("a shader's bytecode is for another stage");
    status = status_of_check(dxbc_validate(dxbc));
    if (status_failed(status)) return status;

    if (origin->variant_size != dxbc->interfaces.slot_count * sizeof *code->classes)
        return status_refused("a shader does not have a class for each of its interfaces");
    if (!origin->variant_size) return status_ok();
    code->classes = memory_duplicate(origin->variant, origin->variant_size);
    return code->classes ? status_ok() : status_out_of_memory();
}

static Status read_variant(ShaderCode *code, uint32_t version, const ShaderOrigin *origin) {
    bool is_pixel = origin->stage == IR_PIXEL;
    if (!is_pixel && origin->stage != IR_VERTEX) return status_refused("a shader is for a stage that its API lacks");

    bool fits = origin->variant_size <= (is_pixel ? sizeof(PixelKey) : sizeof(VertexKey));
    if (fits && origin->variant_size) memcpy(&code->key, origin->variant, origin->variant_size);
    if (!fits || !variant_key_is_valid(&code->key, origin->stage, origin->size))
        return status_refused("a shader is for states that cannot occur");
    if (!origin->size) return status_ok();

    Text error = {0};
    Status status = sm1_read(code->origin.bytecode, origin->size / 4, &code->sm1, &error);
    text_free(&error);
    if (status.code == STATUS_REFUSED) return status_refused("a shader's tokens are malformed");
    if (status_failed(status)) return status;
    if (code->sm1.profile.pixel != is_pixel) return status_refused("a shader's bytecode is for another stage");
    status = status_of_check(sm1_find_fault(&code->sm1, version == 8 ? SM1_DIRECT3D_8_RULES : SM1_DEVICE_RULES).reason);
    if (status_is_ok(status)) code->use = draw_find_use(&code->sm1);
    return status;
}

Status shader_code_read(uint32_t version, const ShaderOrigin *origin, ShaderCode *code) {
    memset(code, 0, sizeof *code);
    code->is_dxbc = version >= 10;
    if (code->is_dxbc && !origin->size) return status_refused("a shader has no bytecode");

    code->origin = (ShaderOrigin){.stage = origin->stage, .size = origin->size};
    if (origin->size && !(code->origin.bytecode = memory_duplicate(origin->bytecode, origin->size)))
        return status_out_of_memory();
    return code->is_dxbc ? read_dxbc(code, origin) : read_variant(code, version, origin);
}

void shader_code_free(ShaderCode *code) {
    dxbc_free(&code->dxbc);
    sm1_free(&code->sm1);
    memory_free(code->classes);
    memory_free((void *)code->origin.bytecode);
}

static Status lower(const ShaderCode *code, IrObserver *observer, IrShader *lowered) {
    if (code->is_dxbc) return dxbc_lower_observed(&code->dxbc, code->classes, observer, lowered);
    IrBuilder builder;
    ir_begin(&builder, code->origin.stage);
    builder.observer = observer;
    draw_emit_variant(&builder, is_fixed_function(code) ? NULL : &code->sm1, &code->key);
    return ir_finish(&builder, &lowered->program);
}

Status shader_code_compile(const ShaderCode *code, IrObserver *observer, Renderer *renderer, RenderShader **shader) {
    IrShader lowered = {0};
    Status status = lower(code, observer, &lowered);
    for (uint32_t slot = 0; slot < IR_MAX_SLOTS; slot++)
        if (code->linked_inputs[slot] && lowered.program.inputs[slot].semantic == DXBC_SEMANTIC(slot))
            lowered.program.inputs[slot].semantic = code->linked_inputs[slot];
    *shader = status_is_ok(status) ? render_shader_create_with_layout(renderer, &lowered) : NULL;
    return status_failed(status) || *shader ? status : status_refused("a shader is beyond the renderer's limits");
}
