/* The reflection interfaces of constant buffers, their variables and their types, over what bytecode/dxbc/definitions.c
 * has read from the RDEF chunk. */
#include "d3dcompiler/reflect.h"
#include "base/table.h"

static ID3D12ShaderReflectionType *no_type(void) { return &reflect_no_variable.type.iface; }
static const ShaderType *type_of(ID3D12ShaderReflectionType *iface) { return ((ReflectedType *)iface)->type; }
static uint32_t count_members(ID3D12ShaderReflectionType *iface) {
    return type_of(iface) ? type_of(iface)->member_count : 0;
}

static HRESULT WINAPI type_get_desc(ID3D12ShaderReflectionType *iface, D3D12_SHADER_TYPE_DESC *desc) {
    const ShaderType *type = type_of(iface);
    if (!type || !desc) return E_FAIL;

    D3D12_SHADER_TYPE_DESC newest = {type->type_class,
                                     type->base,
                                     type->rows,
                                     type->columns,
                                     type->elements,
                                     type->member_count,
                                     ((ReflectedType *)iface)->offset,
                                     type->name};
    memcpy(desc, &newest, ((ReflectedType *)iface)->sizes->type);
    return S_OK;
}

static ID3D12ShaderReflectionType *WINAPI type_get_member_by_index(ID3D12ShaderReflectionType *iface, UINT index) {
    return index < count_members(iface) ? &((ReflectedType *)iface)->members[index].iface : no_type();
}

static ID3D12ShaderReflectionType *WINAPI type_get_member_by_name(ID3D12ShaderReflectionType *iface, const char *name) {
    uint32_t index = name ? 0 : UINT32_MAX;
    while (index < count_members(iface) && strcmp(type_of(iface)->members[index].name, name) != 0) index++;
    return type_get_member_by_index(iface, index);
}

static const char *WINAPI type_get_member_name(ID3D12ShaderReflectionType *iface, UINT index) {
    return !type_of(iface) ? "$Invalid" : index < count_members(iface) ? type_of(iface)->members[index].name : NULL;
}

static HRESULT WINAPI type_is_equal(ID3D12ShaderReflectionType *iface, ID3D12ShaderReflectionType *other) {
    return !type_of(iface) ? E_FAIL : other && type_of(other) == type_of(iface) ? S_OK : S_FALSE;
}

/* The positions of a type's relatives in its array of members, counted from the end of the true members. */
enum { POINTEE, BASE_CLASS, FIRST_INTERFACE };

static ID3D12ShaderReflectionType *relative_of(ID3D12ShaderReflectionType *iface, uint32_t position) {
    return &((ReflectedType *)iface)->members[count_members(iface) + position].iface;
}

static ID3D12ShaderReflectionType *WINAPI type_get_subtype(ID3D12ShaderReflectionType *iface) {
    return type_of(iface) && type_of(iface)->pointee ? relative_of(iface, POINTEE) : NULL;
}

static ID3D12ShaderReflectionType *WINAPI type_get_base_class(ID3D12ShaderReflectionType *iface) {
    return type_of(iface) && type_of(iface)->base_class ? relative_of(iface, BASE_CLASS) : NULL;
}

static UINT WINAPI type_count_interfaces(ID3D12ShaderReflectionType *iface) {
    return type_of(iface) ? type_of(iface)->interface_count : 0;
}

static ID3D12ShaderReflectionType *WINAPI type_get_interface(ID3D12ShaderReflectionType *iface, UINT index) {
    return index < type_count_interfaces(iface) ? relative_of(iface, FIRST_INTERFACE + index) : no_type();
}

/* A class is stored once for each length of array and once as a base, so classes are compared by name. */
static bool is_same_class(const ShaderType *a, const ShaderType *b) {
    return a == b || (b && a->type_class >= D3D_SVC_STRUCT && a->name && b->name && !strcmp(a->name, b->name));
}

static HRESULT WINAPI type_is_of_type(ID3D12ShaderReflectionType *iface, ID3D12ShaderReflectionType *other) {
    for (const ShaderType *type = type_of(iface); type && other; type = type->base_class)
        if (is_same_class(type, type_of(other))) return S_OK;
    return type_of(iface) ? S_FALSE : E_FAIL;
}

static HRESULT WINAPI type_implements(ID3D12ShaderReflectionType *iface, ID3D12ShaderReflectionType *wanted) {
    for (const ShaderType *type = type_of(iface); type && wanted; type = type->base_class)
        for (uint32_t i = 0; i < type->interface_count; i++)
            if (is_same_class(type->interfaces[i], type_of(wanted))) return S_OK;
    return type_of(iface) ? S_FALSE : E_FAIL;
}

static const ID3D12ShaderReflectionTypeVtbl type_methods = {
    .GetDesc = type_get_desc,
    .GetMemberTypeByIndex = type_get_member_by_index,
    .GetMemberTypeByName = type_get_member_by_name,
    .GetMemberTypeName = type_get_member_name,
    .IsEqual = type_is_equal,
    .GetSubType = type_get_subtype,
    .GetBaseClass = type_get_base_class,
    .GetNumInterfaces = type_count_interfaces,
    .GetInterfaceByIndex = type_get_interface,
    .IsOfType = type_is_of_type,
    .ImplementsInterface = type_implements,
};

static HRESULT WINAPI variable_get_desc(ID3D12ShaderReflectionVariable *iface, D3D12_SHADER_VARIABLE_DESC *desc) {
    const DxbcVariable *variable = ((ReflectedVariable *)iface)->variable;
    if (!variable || !desc) return E_FAIL;

    D3D12_SHADER_VARIABLE_DESC newest = {variable->name,       variable->offset,          variable->size,
                                         variable->flags,      (void *)variable->initial, variable->objects[0],
                                         variable->objects[1], variable->objects[2],      variable->objects[3]};
    memcpy(desc, &newest, ((ReflectedVariable *)iface)->type.sizes->variable);
    return S_OK;
}

static ID3D12ShaderReflectionType *WINAPI variable_get_type(ID3D12ShaderReflectionVariable *iface) {
    return &((ReflectedVariable *)iface)->type.iface;
}
static ID3D12ShaderReflectionConstantBuffer *WINAPI variable_get_buffer(ID3D12ShaderReflectionVariable *iface) {
    return &((ReflectedVariable *)iface)->buffer->iface;
}

static UINT WINAPI variable_get_interface_slot(ID3D12ShaderReflectionVariable *iface, UINT index) {
    const DxbcVariable *variable = ((ReflectedVariable *)iface)->variable;
    return variable && variable->flags & D3D_SVF_INTERFACE_POINTER && index < variable->size ? variable->offset + index
                                                                                             : UINT32_MAX;
}

static const ID3D12ShaderReflectionVariableVtbl variable_methods = {
    .GetDesc = variable_get_desc,
    .GetType = variable_get_type,
    .GetBuffer = variable_get_buffer,
    .GetInterfaceSlot = variable_get_interface_slot,
};

static const DxbcBuffer *buffer_of(ID3D12ShaderReflectionConstantBuffer *iface) {
    return ((ReflectedBuffer *)iface)->buffer;
}
static uint32_t count_variables(ID3D12ShaderReflectionConstantBuffer *iface) {
    return buffer_of(iface) ? buffer_of(iface)->variable_count : 0;
}

static HRESULT WINAPI buffer_get_desc(ID3D12ShaderReflectionConstantBuffer *iface, D3D12_SHADER_BUFFER_DESC *desc) {
    const DxbcBuffer *buffer = buffer_of(iface);
    if (!buffer || !desc) return E_FAIL;
    *desc = (D3D12_SHADER_BUFFER_DESC){buffer->name, buffer->kind, buffer->variable_count, buffer->size, buffer->flags};
    return S_OK;
}

static ID3D12ShaderReflectionVariable *WINAPI buffer_get_variable_by_index(ID3D12ShaderReflectionConstantBuffer *iface,
                                                                           UINT index) {
    return index < count_variables(iface) ? &((ReflectedBuffer *)iface)->variables[index].iface
                                          : &reflect_no_variable.iface;
}

static ID3D12ShaderReflectionVariable *WINAPI buffer_get_variable_by_name(ID3D12ShaderReflectionConstantBuffer *iface,
                                                                          const char *name) {
    uint32_t index = name ? 0 : UINT32_MAX;
    while (index < count_variables(iface) && strcmp(buffer_of(iface)->variables[index].name, name) != 0) index++;
    return buffer_get_variable_by_index(iface, index);
}

static const ID3D12ShaderReflectionConstantBufferVtbl buffer_methods = {
    .GetDesc = buffer_get_desc,
    .GetVariableByIndex = buffer_get_variable_by_index,
    .GetVariableByName = buffer_get_variable_by_name,
};

ReflectedBuffer reflect_no_buffer = {.iface = {&buffer_methods}};
ReflectedVariable reflect_no_variable = {
    .iface = {&variable_methods}, .buffer = &reflect_no_buffer, .type.iface = {&type_methods}};

/* Fills in the object for a type. All uses of a struct share one array of members, found in `members_by_type`, so that
 * nested structs cannot take exponential memory. Returns false if memory runs out. */
static bool reflect_type(const ShaderType *type, uint32_t offset, const DescriptionSizes *sizes, Arena *arena,
                         Table *members_by_type, ReflectedType *reflected) {
    *reflected = (ReflectedType){
        {&type_methods}, type, offset, sizes, table_find(members_by_type, (const void *)&type, sizeof(void *))};
    if (reflected->members || !(type->member_count || type->pointee || type->base_class || type->interface_count))
        return true;

    uint32_t relatives = FIRST_INTERFACE + type->interface_count;
    reflected->members = ARENA_NEW(arena, ReflectedType, type->member_count + relatives);
    bool succeeded =
        reflected->members && table_set(members_by_type, (const void *)&type, sizeof(void *), reflected->members);
    for (uint32_t i = 0; i < type->member_count && succeeded; i++)
        succeeded = reflect_type(type->members[i].type, type->members[i].offset, sizes, arena, members_by_type,
                                 &reflected->members[i]);

    for (uint32_t i = 0; i < relatives && succeeded; i++) {
        const ShaderType *relative = i == POINTEE      ? type->pointee
                                     : i == BASE_CLASS ? type->base_class
                                                       : type->interfaces[i - FIRST_INTERFACE];
        succeeded = !relative || reflect_type(relative, 0, sizes, arena, members_by_type,
                                              &reflected->members[type->member_count + i]);
    }
    return succeeded;
}

ReflectedBuffer *reflect_buffers(const DxbcDefinitions *definitions, const DescriptionSizes *sizes, Arena *arena) {
    Table members_by_type = {0};
    ReflectedBuffer *buffers = ARENA_NEW(arena, ReflectedBuffer, definitions->buffer_count + 1);
    bool succeeded = buffers;

    for (uint32_t i = 0; i < definitions->buffer_count && succeeded; i++) {
        const DxbcBuffer *buffer = &definitions->buffers[i];
        buffers[i] = (ReflectedBuffer){
            {&buffer_methods}, buffer, ARENA_NEW(arena, ReflectedVariable, buffer->variable_count + 1)};
        succeeded = buffers[i].variables;
        for (uint32_t j = 0; j < buffer->variable_count && succeeded; j++) {
            ReflectedVariable *variable = &buffers[i].variables[j];
            *variable = (ReflectedVariable){
                .iface = {&variable_methods}, .variable = &buffer->variables[j], .buffer = &buffers[i]};
            succeeded = reflect_type(buffer->variables[j].type, 0, sizes, arena, &members_by_type, &variable->type);
        }
    }

    table_free(&members_by_type, NULL);
    return succeeded ? buffers : NULL;
}
