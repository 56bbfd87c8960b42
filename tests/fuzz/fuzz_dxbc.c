/* Any bytes as a DXBC shader: read, listed, reflected, validated, lowered and optimised. */
#include "d3dcompiler/reflect.h"
#include "bytecode/constant_table.h"
#include "bytecode/dxbc/classes.h"
#include "bytecode/dxbc/list/list.h"
#include "bytecode/dxbc/lower/lower.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_program(IrProgram *program) {
    if (program->code.count && (ir_validate(program).message || !ir_optimize(program) || ir_validate(program).message))
        abort();
    ir_free(program);
}

static void list_as_constant_table(const uint8_t *data, size_t size, Text *text) {
    Arena arena = {0};
    ConstantTable table;
    if (!constant_table_read(data, size, &arena, &table).message) constant_table_list(&table, text);
    arena_free(&arena);
}

/* Lowers the shader with the first class that suits each interface slot. */
static Status lower_linked(DxbcShader *shader, IrShader *lowered) {
    DxbcBoundClass bound[DXBC_MAX_INTERFACE_SLOTS] = {0};
    DxbcClasses classes;
    Status status = dxbc_read_classes(&shader->container, &shader->code.arena, &classes);
    if (status_failed(status)) return status;
    for (uint32_t i = 0, slot = 0; i < classes.range_count; i++)
        for (uint32_t j = 0; j < classes.ranges[i].slot_count && slot < COUNT_OF(bound); j++)
            bound[slot++].table = classes.ranges[i].class_count ? *classes.ranges[i].tables : 0;
    return dxbc_lower_linked(shader, bound, lowered);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text text = {0};
    if (dxbc_list(data, size, 0, &text).message) list_as_constant_table(data, size, &text);
    bool is_readable = dxbc_is_container(data, size) && text.length;
    text_free(&text);

    ID3D12ShaderReflection *reflection;
    if (is_readable && SUCCEEDED(D3DReflect(data, size, &IID_ID3D12ShaderReflection, (void **)&reflection))) {
        reflection->lpVtbl->GetVariableByName(reflection, "name");
        reflection->lpVtbl->Release(reflection);
    }

    DxbcShader shader;
    IrShader lowered;
    if (!dxbc_read(data, size, &shader).message && !dxbc_validate(&shader) &&
        !lower_linked(&shader, &lowered).message) {
        check_program(&lowered.program);
        check_program(&lowered.patch_program);
    }
    dxbc_free(&shader);
    return 0;
}
