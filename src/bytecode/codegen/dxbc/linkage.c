/* Class linkage: gives slots to the interfaces that are used, declares their function tables, and describes the classes
 * and instances that a program can bind. Each class has one table for each variable of an interface, with a body for
 * each call site. */
#include "bytecode/codegen/dxbc/target.h"

/* Marks an instance's constants, textures and samplers as used, since any call may reach them through `this`. */
static void use_instance(DxbcTarget *target, const ShaderInstance *instance) {
    for (uint32_t i = 0; i < instance->object_count; i++)
        if (dxbc_resource_type(codegen_resource(target->codegen, instance->first_object + i)) != DXBC_UAV)
            dxbc_use_resource(target, instance->first_object + i);
    if (!instance->buffer) return;

    ShaderVariable *variable = codegen_variable(target->codegen, instance->buffer, instance->word);
    DxbcResourceUse *binding = dxbc_use_resource(target, instance->buffer);
    if (!variable) return;
    variable->used = true;
    binding->extent = MAX(binding->extent, DIVIDE_UP(variable->offset + variable->size, 16));
}

/* Returns for each class whether it implements an interface that is used. */
static bool *find_bindable_classes(DxbcTarget *target) {
    const Shader *shader = target->codegen->shader;
    bool *is_bindable = CODEGEN_NEW(target->codegen, bool, shader->classes.count);
    for (size_t i = 0; i < shader->interfaces.count; i++)
        for (uint32_t j = 0; target->interfaces[i].is_used && j < shader->interfaces.items[i].class_count; j++)
            is_bindable[shader->interfaces.items[i].classes[j]] = true;
    return is_bindable;
}

void dxbc_assign_interface_slots(DxbcTarget *target) {
    const Shader *shader = target->codegen->shader;
    for (size_t rank = 0; rank < target->used_interfaces.count; rank++) {
        uint32_t i = target->used_interfaces.items[rank];
        target->interfaces[i].slot = target->classes.slot_count;
        target->classes.slot_count += shader->interfaces.items[i].slot_count;
        if (target->classes.slot_count > DXBC_MAX_INTERFACE_SLOTS)
            codegen_fail(target->codegen, 0, ERROR_TOO_MANY_RESOURCES, "there are over %d interface slots",
                         DXBC_MAX_INTERFACE_SLOTS);
    }

    const bool *is_bindable = find_bindable_classes(target);
    for (size_t i = 0; i < shader->instances.count; i++)
        if (is_bindable[shader->instances.items[i].class_index]) use_instance(target, &shader->instances.items[i]);
}

static void declare_words(DxbcTarget *target, DxbcOpcode opcode, uint32_t control, const uint32_t *words,
                          size_t count) {
    dxbc_emit(target,
              &(DxbcInstruction){
                  .opcode = opcode, .control = (uint16_t)control, .words = words, .word_count = (uint32_t)count});
}

/* Declares one interface's function tables, whose numbers start at `first`. */
static void declare_tables(DxbcTarget *target, const ShaderInterface *variable, const DxbcInterfaceUse *use,
                           uint32_t first) {
    uint32_t *words = CODEGEN_NEW(target->codegen, uint32_t, DXBC_TABLE_BODIES + use->first_bodies.count);
    for (uint32_t i = 0; i < variable->class_count; i++) {
        words[DXBC_TABLE_NUMBER] = first + i;
        words[DXBC_TABLE_LENGTH] = (uint32_t)use->first_bodies.count;
        for (size_t site = 0; site < use->first_bodies.count; site++)
            words[DXBC_TABLE_BODIES + site] = use->first_bodies.items[site] + i;
        declare_words(target, DXBC_DCL_FUNCTION_TABLE, 0, words, DXBC_TABLE_BODIES + use->first_bodies.count);
    }
}

static void declare_interface(DxbcTarget *target, const ShaderInterface *variable, const DxbcInterfaceUse *use,
                              uint32_t first) {
    uint32_t *words = CODEGEN_NEW(target->codegen, uint32_t, DXBC_INTERFACE_TABLES + variable->class_count);
    words[DXBC_INTERFACE_SLOT] = use->slot;
    words[DXBC_INTERFACE_CALL_SITES] = (uint32_t)use->first_bodies.count;
    words[DXBC_INTERFACE_COUNTS] = variable->class_count | variable->slot_count << 16;
    for (uint32_t i = 0; i < variable->class_count; i++) words[DXBC_INTERFACE_TABLES + i] = first + i;
    declare_words(target, DXBC_DCL_INTERFACE, use->is_indexed ? DXBC_DYNAMIC_INDEX : 0, words,
                  DXBC_INTERFACE_TABLES + variable->class_count);
}

void dxbc_declare_interfaces(DxbcTarget *target) {
    const Shader *shader = target->codegen->shader;
    for (uint32_t body = 0; body < target->body_count; body++)
        declare_words(target, DXBC_DCL_FUNCTION_BODY, 0, &body, 1);

    for (int round = 0; round < 2; round++) {
        for (uint32_t rank = 0, tables = 0; rank < target->used_interfaces.count; rank++) {
            uint32_t i = target->used_interfaces.items[rank];
            (round ? declare_interface : declare_tables)(target, &shader->interfaces.items[i], &target->interfaces[i],
                                                         tables);
            tables += shader->interfaces.items[i].class_count;
        }
    }
}

static DxbcClassInstance describe_instance(DxbcTarget *target, const ShaderInstance *instance, uint16_t type) {
    DxbcClassInstance described = {instance->name, type,        (uint16_t)instance->count, DXBC_NO_SLOT, DXBC_NO_SLOT,
                                   DXBC_NO_SLOT,   DXBC_NO_SLOT};
    if (instance->buffer) {
        described.buffer = (uint16_t)*dxbc_resource_operand(target, instance->buffer).index;
        described.offset = (uint16_t)(instance->word / 4);
    }

    for (uint32_t i = instance->object_count; i--;) {
        DxbcOperand object = dxbc_resource_operand(target, instance->first_object + i);
        if (object.type == DXBC_SRV) described.texture = (uint16_t)*object.index;
        if (object.type == DXBC_SAMPLER) described.sampler = (uint16_t)*object.index;
    }
    return described;
}

/* Describes the interfaces as reflection shows them: as the variables of a buffer, whose offsets are their slots. */
static DxbcBuffer describe_interfaces(DxbcTarget *target) {
    const Shader *shader = target->codegen->shader;
    DxbcVariable *variables = CODEGEN_NEW(target->codegen, DxbcVariable, shader->interfaces.count);
    for (size_t i = 0; i < shader->interfaces.count; i++) {
        const ShaderInterface *variable = &shader->interfaces.items[i];
        bool is_used = target->interfaces[i].is_used;
        variables[i] = (DxbcVariable){.name = variable->name,
                                      .offset = is_used ? target->interfaces[i].slot : UINT32_MAX,
                                      .size = is_used ? variable->slot_count : 0,
                                      .flags = D3D_SVF_INTERFACE_POINTER | (is_used ? D3D_SVF_USED : 0) |
                                               (variable->is_parameter ? D3D_SVF_INTERFACE_PARAMETER : 0),
                                      .type = variable->type,
                                      .objects = {UINT32_MAX, 0, UINT32_MAX, 0}};
    }

    uint32_t size = ALIGN_UP(variables->offset + variables->size, 16);
    return (DxbcBuffer){"$ThisPointer", target->interfaces->is_used ? size : 0, 0, D3D_CT_INTERFACE_POINTERS,
                        variables,      (uint32_t)shader->interfaces.count};
}

void dxbc_describe_classes(DxbcTarget *target, DxbcDefinitions *definitions) {
    Codegen *codegen = target->codegen;
    const Shader *shader = codegen->shader;
    DxbcClasses *classes = &target->classes;
    if (!classes->slot_count) return;

    /* fxc lists the interfaces after $Globals, and before the other buffers. */
    uint32_t at = definitions->buffer_count && !strcmp(definitions->buffers->name, "$Globals");
    memmove(&definitions->buffers[at + 1], &definitions->buffers[at],
            (definitions->buffer_count++ - at) * sizeof(DxbcBuffer));
    definitions->buffers[at] = describe_interfaces(target);
    definitions->interface_slots = classes->slot_count;

    const bool *is_bindable = find_bindable_classes(target);
    uint16_t *ids = CODEGEN_NEW(codegen, uint16_t, shader->classes.count);
    classes->types = CODEGEN_NEW(codegen, DxbcClassType, shader->classes.count);
    for (size_t i = 0; i < shader->classes.count; i++) {
        const ShaderClass *type = &shader->classes.items[i];
        ids[i] = (uint16_t)classes->type_count;
        if (is_bindable[i])
            classes->types[classes->type_count++] = (DxbcClassType){type->name, ids[i], (uint16_t)type->registers,
                                                                    (uint16_t)type->textures, (uint16_t)type->samplers};
    }

    classes->instances = CODEGEN_NEW(codegen, DxbcClassInstance, shader->instances.count);
    for (size_t i = 0; i < shader->instances.count; i++) {
        const ShaderInstance *instance = &shader->instances.items[i];
        if (is_bindable[instance->class_index])
            classes->instances[classes->instance_count++] =
                describe_instance(target, instance, ids[instance->class_index]);
    }

    classes->ranges = CODEGEN_NEW(codegen, DxbcSlotRange, shader->interfaces.count);
    for (uint32_t rank = 0, tables = 0; rank < target->used_interfaces.count; rank++) {
        const ShaderInterface *variable = &shader->interfaces.items[target->used_interfaces.items[rank]];
        DxbcSlotRange *range = &classes->ranges[classes->range_count++];
        *range = (DxbcSlotRange){variable->slot_count, variable->class_count,
                                 CODEGEN_NEW(codegen, uint16_t, variable->class_count),
                                 CODEGEN_NEW(codegen, uint32_t, variable->class_count)};
        for (uint32_t j = 0; j < variable->class_count; j++) {
            range->types[j] = ids[variable->classes[j]];
            range->tables[j] = tables++;
        }
    }
}
