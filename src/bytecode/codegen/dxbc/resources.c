/* Constant buffers, SRVs, samplers and UAVs in DXBC: which are used, which slots they get, how they are declared,
 * and how the RDEF chunk describes them. */
#include "bytecode/codegen/dxbc/target.h"
#include <stdlib.h>
#include <d3dcompiler.h>

DxbcRegisterType dxbc_resource_type(const ShaderResource *resource) {
    switch ((uint32_t)resource->kind) {
    case D3D_SIT_CBUFFER: return DXBC_CBUFFER;
    case D3D_SIT_SAMPLER: return DXBC_SAMPLER;
    case D3D_SIT_TBUFFER:
    case D3D_SIT_TEXTURE:
    case D3D_SIT_STRUCTURED:
    case D3D_SIT_BYTEADDRESS: return DXBC_SRV;
    case SHADER_GROUP_SHARED: return DXBC_GROUP_SHARED;
    default: return DXBC_UAV;
    }
}

DxbcResourceUse *dxbc_binding_of(const DxbcTarget *target, const ShaderResource *resource) {
    return &target->bindings[resource - target->codegen->shader->resources];
}

DxbcResourceUse *dxbc_use_resource(DxbcTarget *target, uint32_t id) {
    const ShaderResource *resource = codegen_resource(target->codegen, id);
    DxbcResourceUse *binding = dxbc_binding_of(target, resource);
    if (resource->is_class_member && dxbc_resource_type(resource) == DXBC_UAV)
        codegen_fail(target->codegen, 0, ERROR_NOT_IN_PROFILE, "'%s': a UAV cannot be reached through an interface",
                     resource->name);

    /* A class's member is declared by its instances, and a range is declared whole. */
    if (resource->is_class_member)
        binding->slot = resource->slot_in_owner;
    else if (dxbc_has_ranges(&target->code))
        binding->used_count = resource->count;
    else
        binding->used_count = MAX(binding->used_count, id - resource->id + 1);
    return binding;
}

static void note_constants(DxbcTarget *target, const MirOperand *operand) {
    DxbcResourceUse *binding = dxbc_use_resource(target, operand->index);
    binding->is_indexed |= operand->relative != 0;
    uint32_t extent = operand->relative ? DIVIDE_UP(codegen_resource(target->codegen, operand->index)->size, 16)
                                        : operand->offset + 1;
    binding->extent = MAX(binding->extent, extent);
}

static void use_interface(DxbcTarget *target, uint32_t index) {
    if (!target->interfaces[index].is_used) ARENA_PUSH(&target->codegen->arena, target->used_interfaces, index);
    target->interfaces[index].is_used = true;
}

void dxbc_note_resources(DxbcTarget *target, const MirProgram *mir) {
    for (size_t i = 0; i < mir->operations.count; i++) {
        const MirOperation *operation = mir->operations.items[i];
        const char *letters = dxbc_ops[operation->opcode].operands;
        if (strpbrk(letters, "rR") && operation->imm[IMM_RESOURCE] != RASTERIZER_ID)
            dxbc_use_resource(target, operation->imm[IMM_RESOURCE])->uses_counter |=
                operation->opcode == DXBC_IMM_ATOMIC_ALLOC || operation->opcode == DXBC_IMM_ATOMIC_CONSUME;
        if (strchr(letters, 's')) dxbc_use_resource(target, operation->imm[IMM_SAMPLER]);

        for (const MirOperand *source = operation->sources; source < operation->sources + operation->source_count;
             source++) {
            if (source->file == FILE_OF_TARGET + DXBC_CBUFFER && source->index != SHADER_MEMBERS)
                note_constants(target, source);
            if (source->file == FILE_OF_TARGET + DXBC_THIS || source->file == FILE_OF_TARGET + DXBC_INTERFACE)
                use_interface(target, source->index);
            target->uses_table |= source->file == FILE_OF_TARGET + DXBC_ICB;
        }
    }
}

static uint32_t count_targets(const DxbcTarget *target) {
    const DxbcSignature *outputs = &target->signatures[DXBC_OUTPUTS];
    uint32_t count = 0;
    for (const DxbcElement *element = outputs->items; element < outputs->items + outputs->count; element++)
        if (element->system_value == D3D_NAME_TARGET) count = MAX(count, element->register_index + 1);
    return count;
}

typedef struct {
    uint32_t rank, slot;
    const ShaderResource *resource;
} RankedResource;

static int compare_ranks(const void *left, const void *right) {
    const RankedResource *a = left, *b = right;
    return a->rank != b->rank ? (int)a->rank - (int)b->rank : (int)a->slot - (int)b->slot;
}

/* Whether a texture was made up for tex2D or its kind. Such a texture has its sampler's name. */
static bool is_implied(const Shader *shader, const ShaderResource *texture) {
    for (uint32_t i = 0; i < shader->resource_count && texture->kind == D3D_SIT_TEXTURE; i++)
        if (shader->resources[i].kind == D3D_SIT_SAMPLER && !strcmp(shader->resources[i].name, texture->name))
            return true;
    return false;
}

static bool is_same_variable(const ShaderResource *a, const ShaderResource *b) {
    return a == b || (a->owner && a->owner == b->owner && dxbc_resource_type(a) == dxbc_resource_type(b));
}

static uint32_t count_declared_slots(const ShaderResource *resource) {
    return resource->owner ? resource->owner_slots : resource->count;
}

/* Counts the slots of the variable that a resource is part of, up to the last that is used. */
static uint32_t count_used_slots(const DxbcTarget *target, const ShaderResource *resource) {
    const Shader *shader = target->codegen->shader;
    uint32_t count = dxbc_binding_of(target, resource)->used_count;
    for (uint32_t i = 0; resource->owner && i < shader->resource_count; i++)
        if (target->bindings[i].used_count && is_same_variable(resource, &shader->resources[i]))
            count = MAX(count, shader->resources[i].slot_in_owner + target->bindings[i].used_count);
    return count;
}

/* The order in which fxc gives out slots. Within LONGEST_FIRST, each slot of a variable lowers its rank by one. */
enum { USED_AND_ANNOTATED, ANNOTATED, TEXTURE_BUFFER, LONGEST_FIRST = TEXTURE_BUFFER + DXBC_MAX_SRVS + 1, OTHER };

static uint32_t rank_for_slots(const DxbcTarget *target, const ShaderResource *resource) {
    if (resource->slot.given) return dxbc_binding_of(target, resource)->used_count ? USED_AND_ANNOTATED : ANNOTATED;
    if (resource->kind == D3D_SIT_TBUFFER) return TEXTURE_BUFFER;
    if (resource->kind == D3D_SIT_SAMPLER) return LONGEST_FIRST - MIN(count_declared_slots(resource), DXBC_MAX_SRVS);
    if (!is_implied(target->codegen->shader, resource)) return OTHER;
    return LONGEST_FIRST - MIN(count_used_slots(target, resource), DXBC_MAX_SRVS);
}

/* Gives slots to the variable of the first entry. Its parts stay as far apart as they are declared, and are taken off
 * the list. It keeps the slots of unused parts at its end too, unless it is made of samplers or implied textures. */
static void take_slots(DxbcTarget *target, RankedResource *first, const RankedResource *end, bool *taken,
                       uint32_t limit) {
    const ShaderResource *resource = first->resource;
    uint32_t start = codegen_take_slots(
        taken, limit, first->rank == OTHER ? count_declared_slots(resource) : count_used_slots(target, resource));
    for (RankedResource *part = first; part < end; part++) {
        if (!part->resource || !is_same_variable(resource, part->resource)) continue;
        dxbc_binding_of(target, part->resource)->slot = start == limit ? limit : start + part->resource->slot_in_owner;
        part->resource = NULL;
    }
}

/* Gives slots to the resources of one register type. A pixel shader's UAVs start after its render targets. */
static void assign_slots(DxbcTarget *target, DxbcRegisterType type, char letter, uint32_t limit) {
    if (dxbc_has_ranges(&target->code)) {
        dxbc_assign_ranges(target, type, letter, type == DXBC_UAV ? count_targets(target) : 0);
        return;
    }

    Codegen *codegen = target->codegen;
    RankedResource *order = CODEGEN_NEW(codegen, RankedResource, codegen->shader->resource_count), *end = order;
    for (uint32_t i = 0; i < codegen->shader->resource_count; i++) {
        const ShaderResource *resource = &codegen->shader->resources[i];
        if (dxbc_resource_type(resource) == type && (target->bindings[i].used_count || resource->slot.given))
            *end++ = (RankedResource){rank_for_slots(target, resource), i, resource};
    }

    qsort(order, (size_t)(end - order), sizeof *order, compare_ranks);
    bool taken[DXBC_MAX_SRVS] = {false};
    if (type == DXBC_UAV) memset(taken, true, MIN(count_targets(target), limit));

    for (; order < end; order++) {
        const ShaderResource *resource = order->resource;
        if (!resource) continue;
        DxbcResourceUse *binding = dxbc_binding_of(target, resource);
        uint32_t first = resource->slot.index;

        if (order->rank == USED_AND_ANNOTATED) {
            binding->slot = first;
            codegen_reserve_slots(codegen, taken, limit, first, binding->used_count, letter, resource->name);
        }
        if (order->rank <= ANNOTATED && first < limit) memset(&taken[first], true, MIN(resource->count, limit - first));
        if (order->rank <= ANNOTATED) continue;

        if (type == DXBC_SAMPLER) codegen_check_register_kind(codegen, resource->slot, letter, resource->name);
        take_slots(target, order, end, taken, limit);
        if (binding->slot == limit)
            codegen_fail(codegen, 0, ERROR_TOO_MANY_RESOURCES, "no %c register is left for '%s': %s has %u", letter,
                         resource->name, codegen->profile->name, limit);
    }
}

void dxbc_assign_slots(DxbcTarget *target) {
    Codegen *codegen = target->codegen;
    bool is_5 = codegen->profile->major >= 5;
    assign_slots(target, DXBC_CBUFFER, 'b', DXBC_MAX_BUFFERS);
    assign_slots(target, DXBC_SAMPLER, 's', DXBC_MAX_SAMPLERS);
    assign_slots(target, DXBC_SRV, 't', DXBC_MAX_SRVS);
    assign_slots(target, DXBC_UAV, 'u', is_5 ? DXBC_MAX_UAVS : codegen->profile->stage == IR_COMPUTE);

    uint64_t shared_bytes = 0, limit = 0;
    if (codegen->profile->stage == IR_COMPUTE) limit = is_5 ? DXBC_MAX_SHARED_BYTES : DXBC_MAX_SHARED_BYTES / 2;

    for (uint32_t i = 0, slot = 0; i < codegen->shader->resource_count; i++) {
        const ShaderResource *resource = &codegen->shader->resources[i];
        if (!target->bindings[i].used_count) continue;
        if (resource->kind == D3D_SIT_CBUFFER && resource->size > 16 * DXBC_MAX_BUFFER_SIZE)
            codegen_fail(codegen, 0, ERROR_TOO_MANY_CONSTANTS, "'%s' is larger than %d registers", resource->name,
                         DXBC_MAX_BUFFER_SIZE);
        if (resource->is_ordered && codegen->profile->stage != IR_PIXEL)
            codegen_fail(codegen, 0, ERROR_NOT_IN_PROFILE, "'%s': only pixel shaders have rasterizer-ordered views",
                         resource->name);
        if (resource->kind != SHADER_GROUP_SHARED) continue;
        if (slot == DXBC_MAX_SHARED)
            codegen_fail(codegen, 0, ERROR_TOO_MANY_RESOURCES, "there are over %d shared variables", DXBC_MAX_SHARED);

        target->bindings[i].slot = slot++;
        shared_bytes += resource->size;
    }

    if (shared_bytes > limit)
        codegen_fail(codegen, 0, ERROR_TOO_MANY_RESOURCES, "%s has only %u bytes of shared memory",
                     codegen->profile->name, (uint32_t)limit);
}

DxbcOperand dxbc_resource_operand(DxbcTarget *target, uint32_t id) {
    if (id == RASTERIZER_ID) return (DxbcOperand){.type = DXBC_RASTERIZER};
    if (id == SHADER_MEMBERS) return (DxbcOperand){.type = DXBC_CBUFFER, .index_count = 1};
    const ShaderResource *resource = codegen_resource(target->codegen, id);
    const DxbcResourceUse *binding = dxbc_binding_of(target, resource);
    DxbcRegisterType type = dxbc_resource_type(resource);
    uint32_t slot = binding->slot + id - resource->id;
    return dxbc_has_ranges(&target->code) && dxbc_is_bound(type)
               ? (DxbcOperand){.type = type, .index_count = 2, .index = {binding->range, slot}}
               : (DxbcOperand){.type = type, .index_count = 1, .index = {slot}};
}

static bool is_untyped(const ShaderResource *resource) {
    return resource->kind == D3D_SIT_TBUFFER || resource->dimension >= IR_RAW_BUFFER;
}

uint16_t dxbc_return_types(const ShaderResource *resource) {
    return 0x1111 * (is_untyped(resource) ? D3D_RETURN_TYPE_MIXED : resource->return_type);
}

static bool has_counter(const ShaderResource *resource, const DxbcResourceUse *binding) {
    return resource->kind == D3D_SIT_UAV_RWSTRUCTURED_WITH_COUNTER ||
           (resource->kind == D3D_SIT_UAV_RWSTRUCTURED && binding->uses_counter);
}

static void declare_resource(DxbcTarget *target, const ShaderResource *resource, DxbcOperand operand) {
    enum { TYPED, RAW, STRUCTURED, FORMS };
    static const uint8_t opcodes[][FORMS] = {
        [DXBC_SRV] = {DXBC_DCL_RESOURCE, DXBC_DCL_RESOURCE_RAW, DXBC_DCL_RESOURCE_STRUCTURED},
        [DXBC_UAV] = {DXBC_DCL_UAV_TYPED, DXBC_DCL_UAV_RAW, DXBC_DCL_UAV_STRUCTURED},
        [DXBC_GROUP_SHARED] = {DXBC_DCL_TGSM_RAW, DXBC_DCL_TGSM_RAW, DXBC_DCL_TGSM_STRUCTURED}};
    const DxbcResourceUse *binding = dxbc_binding_of(target, resource);
    IrDimension dimension = resource->kind == D3D_SIT_TBUFFER ? IR_TYPED_BUFFER : resource->dimension;
    uint32_t control = (resource->globally_coherent ? DXBC_COHERENT : 0) | (resource->is_ordered ? DXBC_ORDERED : 0) |
                       (has_counter(resource, binding) ? DXBC_HAS_COUNTER : 0);

    if (operand.type == DXBC_SAMPLER) {
        dxbc_declare(target, DXBC_DCL_SAMPLER, resource->flags & D3D_SIF_COMPARISON_SAMPLER ? 1 : 0, &operand, 0, 0, 0);
    } else if (operand.type == DXBC_CBUFFER) {
        operand = (DxbcOperand){.type = DXBC_CBUFFER,
                                .components = 4,
                                .selection = DXBC_BY_SWIZZLE,
                                .swizzle = DXBC_NO_SWIZZLE,
                                .index_count = 2,
                                .index = {operand.index[0], binding->extent}};
        dxbc_declare(target, DXBC_DCL_CONSTANTBUFFER, binding->is_indexed, &operand, 0, 0, 0);
    } else if (dimension == IR_STRUCTURED_BUFFER) {
        dxbc_declare(target, opcodes[operand.type][STRUCTURED], control, &operand, resource->stride,
                     resource->size / MAX(resource->stride, 1), 0);
    } else if (dimension == IR_RAW_BUFFER) {
        dxbc_declare(target, opcodes[operand.type][RAW], control, &operand, resource->size, 0, 0);
    } else {
        control |= dxbc_dimensions[dimension].value | (resource->samples & 0x7f) << DXBC_SAMPLES_SHIFT;
        dxbc_declare(target, opcodes[operand.type][TYPED], control, &operand, dxbc_return_types(resource), 0, 0);
    }
}

/* Lists the used resources of the given register types, in the order of those types and then by slot. An entry with
 * a null resource ends the list. */
static const RankedResource *rank(DxbcTarget *target, const uint8_t *types, size_t type_count) {
    const Shader *shader = target->codegen->shader;
    RankedResource *ranked = CODEGEN_NEW(target->codegen, RankedResource, shader->resource_count);
    size_t count = 0;

    for (uint32_t i = 0; i < shader->resource_count; i++) {
        const uint8_t *type = memchr(types, dxbc_resource_type(&shader->resources[i]), type_count);
        if (type && target->bindings[i].used_count)
            ranked[count++] =
                (RankedResource){(uint32_t)(type - types),
                                 *dxbc_resource_operand(target, shader->resources[i].id).index, &shader->resources[i]};
    }

    qsort(ranked, count, sizeof *ranked, compare_ranks);
    return ranked;
}

void dxbc_declare_resources(DxbcTarget *target) {
    static const uint8_t types[] = {DXBC_CBUFFER, DXBC_SAMPLER, DXBC_SRV, DXBC_UAV, DXBC_GROUP_SHARED};
    const Shader *shader = target->codegen->shader;
    if (target->uses_table && shader->table_words > 4 * DXBC_MAX_BUFFER_SIZE)
        codegen_fail(target->codegen, 0, ERROR_TOO_MANY_CONSTANTS, "the constant arrays are larger than %d registers",
                     DXBC_MAX_BUFFER_SIZE);

    if (target->uses_table)
        dxbc_emit(target, &(DxbcInstruction){.opcode = DXBC_CUSTOMDATA,
                                             .control = DXBC_ICB_DATA,
                                             .words = shader->table,
                                             .word_count = shader->table_words});
    for (const RankedResource *ranked = rank(target, types, sizeof types); ranked->resource; ranked++) {
        const ShaderResource *resource = ranked->resource;
        bool is_range = dxbc_has_ranges(&target->code) && dxbc_is_bound(dxbc_resource_type(resource));
        for (uint32_t i = 0; i < (is_range ? 1 : dxbc_binding_of(target, resource)->used_count); i++)
            declare_resource(target, resource, dxbc_resource_operand(target, resource->id + i));
        if (is_range) dxbc_widen_declaration(target, resource);
    }
}

static DxbcBinding describe_binding(const ShaderResource *resource, const DxbcResourceUse *binding) {
    DxbcBinding described = {
        .name = resource->name,
        .kind = has_counter(resource, binding) ? D3D_SIT_UAV_RWSTRUCTURED_WITH_COUNTER : resource->kind,
        .slot = binding->slot,
        .count = resource->is_unbounded ? 0 : binding->used_count,
        .space = resource->slot.space,
        .id = binding->range,
        .flags = (resource->flags & D3D_SIF_COMPARISON_SAMPLER) | (resource->slot.given ? D3D_SIF_USERPACKED : 0)};
    if (resource->kind == D3D_SIT_CBUFFER || resource->kind == D3D_SIT_TBUFFER || resource->kind == D3D_SIT_SAMPLER)
        return described;

    bool is_multisampled =
        resource->dimension == IR_TEXTURE_MULTISAMPLED || resource->dimension == IR_TEXTURE_MULTISAMPLED_ARRAY;
    described.return_type = dxbc_return_types(resource) & 0xf;
    described.dimension = dxbc_dimensions[resource->dimension].view_dimension;

    uint32_t samples = is_multisampled ? resource->samples : UINT32_MAX;
    described.samples = is_untyped(resource) ? resource->stride : samples;
    if (!is_untyped(resource)) described.flags |= (MAX(resource->components, 1) - 1) * D3D_SIF_TEXTURE_COMPONENT_0;
    return described;
}

static int compare_variables(const void *left, const void *right) {
    const ShaderVariable *a = left, *b = right;
    return a->order != b->order ? (int)a->order - (int)b->order : (int)a->offset - (int)b->offset;
}

static DxbcBuffer describe_buffer(Codegen *codegen, const ShaderResource *resource) {
    DxbcBuffer buffer = {.name = resource->name,
                         .size = ALIGN_UP(resource->size, 16),
                         .kind = resource->kind == D3D_SIT_TBUFFER ? D3D_CT_TBUFFER : D3D_CT_CBUFFER,
                         .variables = CODEGEN_NEW(codegen, DxbcVariable, resource->variable_count),
                         .variable_count = resource->variable_count};

    ShaderVariable *listed = CODEGEN_NEW(codegen, ShaderVariable, resource->variable_count);
    for (uint32_t i = 0; i < resource->variable_count; i++) listed[i] = resource->variables[i];
    qsort(listed, resource->variable_count, sizeof *listed, compare_variables);

    for (uint32_t i = 0; i < resource->variable_count; i++) {
        const ShaderVariable *variable = &listed[i];
        uint32_t flags = variable->used ? D3D_SVF_USED : 0;
        buffer.variables[i] = (DxbcVariable){variable->name,
                                             variable->offset,
                                             variable->size,
                                             flags,
                                             variable->type,
                                             variable->initial,
                                             {UINT32_MAX, 0, UINT32_MAX, 0}};
    }
    return buffer;
}

/* Describes a structured buffer's element type as reflection shows it: as a buffer with one variable, $Element. */
static DxbcBuffer describe_element(Codegen *codegen, const ShaderResource *resource) {
    DxbcVariable *element = CODEGEN_NEW(codegen, DxbcVariable, 0);
    *element = (DxbcVariable){
        "$Element", 0, resource->stride, D3D_SVF_USED, resource->type, NULL, {UINT32_MAX, 0, UINT32_MAX, 0}};
    return (DxbcBuffer){resource->name, resource->stride, 0, D3D_CT_RESOURCE_BIND_INFO, element, 1};
}

void dxbc_describe_resources(DxbcTarget *target, DxbcDefinitions *definitions) {
    static const uint8_t types[] = {DXBC_SAMPLER, DXBC_SRV, DXBC_UAV, DXBC_CBUFFER};
    Codegen *codegen = target->codegen;
    const Shader *shader = codegen->shader;
    *definitions = (DxbcDefinitions){.stage = codegen->profile->stage,
                                     .major = codegen->profile->major,
                                     .minor = codegen->profile->minor,
                                     .flags = shader->flags | D3DCOMPILE_NO_PRESHADER,
                                     .creator = CODEGEN_CREATOR,
                                     .bindings = CODEGEN_NEW(codegen, DxbcBinding, shader->resource_count),
                                     .buffers = CODEGEN_NEW(codegen, DxbcBuffer, shader->resource_count + 1)};

    for (const ShaderResource *resource = shader->resources; resource < shader->resources + shader->resource_count;
         resource++)
        if (dxbc_binding_of(target, resource)->used_count &&
            (resource->kind == D3D_SIT_CBUFFER || resource->kind == D3D_SIT_TBUFFER))
            definitions->buffers[definitions->buffer_count++] = describe_buffer(codegen, resource);

    for (const RankedResource *ranked = rank(target, types, sizeof types); ranked->resource; ranked++) {
        const ShaderResource *resource = ranked->resource;
        definitions->bindings[definitions->binding_count++] =
            describe_binding(resource, dxbc_binding_of(target, resource));
        if (resource->dimension == IR_STRUCTURED_BUFFER && resource->type)
            definitions->buffers[definitions->buffer_count++] = describe_element(codegen, resource);
    }
}
