/* Reflection of constant buffers, their variables and their types. */
#include "d3dcompiler/reflect.h"
#include "base/table.h"

typedef ID3D12ShaderReflectionType TypeFace;
typedef ID3D12ShaderReflectionVariable VariableFace;
typedef ID3D12ShaderReflectionConstantBuffer BufferFace;

static TypeFace *no_type(void) { return &reflect_no_variable.type.face; }
static const ShaderType *type_of(TypeFace *face) { return ((ReflectedType *)face)->type; }
static uint32_t count_members(TypeFace *face) { return type_of(face) ? type_of(face)->member_count : 0; }

static HRESULT WINAPI type_get_desc(TypeFace *face, D3D12_SHADER_TYPE_DESC *desc) {
    const ShaderType *type = type_of(face);
    if (!type || !desc) return E_FAIL;
    D3D12_SHADER_TYPE_DESC whole = {type->type_class,
                                    type->base,
                                    type->rows,
                                    type->columns,
                                    type->elements,
                                    type->member_count,
                                    ((ReflectedType *)face)->offset,
                                    type->name};
    memcpy(desc, &whole, ((ReflectedType *)face)->sizes->type);
    return S_OK;
}

static TypeFace *WINAPI type_get_member_by_index(TypeFace *face, UINT index) {
    return index < count_members(face) ? &((ReflectedType *)face)->members[index].face : no_type();
}

static TypeFace *WINAPI type_get_member_by_name(TypeFace *face, const char *name) {
    uint32_t index = name ? 0 : UINT32_MAX;
    while (index < count_members(face) && strcmp(type_of(face)->members[index].name, name) != 0) index++;
    return type_get_member_by_index(face, index);
}

static const char *WINAPI type_get_member_name(TypeFace *face, UINT index) {
    return !type_of(face) ? "$Invalid" : index < count_members(face) ? type_of(face)->members[index].name : NULL;
}

static HRESULT WINAPI type_is_equal(TypeFace *face, TypeFace *other) {
    return !type_of(face) ? E_FAIL : other && type_of(other) == type_of(face) ? S_OK : S_FALSE;
}

/* Only class linkage, which is not reflected, relates one type to another. */
static TypeFace *WINAPI type_get_relative(TypeFace *face) {
    (void)face;
    return NULL;
}

static UINT WINAPI type_count_interfaces(TypeFace *face) {
    (void)face;
    return 0;
}

static TypeFace *WINAPI type_get_interface(TypeFace *face, UINT index) {
    (void)face, (void)index;
    return no_type();
}

static HRESULT WINAPI type_implements(TypeFace *face, TypeFace *base) {
    (void)base;
    return type_of(face) ? S_FALSE : E_FAIL;
}

static const ID3D12ShaderReflectionTypeVtbl type_methods = {
    type_get_desc,     type_get_member_by_index, type_get_member_by_name, type_get_member_name, type_is_equal,
    type_get_relative, type_get_relative,        type_count_interfaces,   type_get_interface,   type_is_equal,
    type_implements};

static HRESULT WINAPI variable_get_desc(VariableFace *face, D3D12_SHADER_VARIABLE_DESC *desc) {
    const DxbcVariable *variable = ((ReflectedVariable *)face)->variable;
    if (!variable || !desc) return E_FAIL;
    D3D12_SHADER_VARIABLE_DESC whole = {variable->name,       variable->offset,          variable->size,
                                        variable->flags,      (void *)variable->initial, variable->objects[0],
                                        variable->objects[1], variable->objects[2],      variable->objects[3]};
    memcpy(desc, &whole, ((ReflectedVariable *)face)->type.sizes->variable);
    return S_OK;
}

static TypeFace *WINAPI variable_get_type(VariableFace *face) { return &((ReflectedVariable *)face)->type.face; }
static BufferFace *WINAPI variable_get_buffer(VariableFace *face) { return &((ReflectedVariable *)face)->buffer->face; }

static UINT WINAPI variable_get_interface_slot(VariableFace *face, UINT index) {
    const DxbcVariable *variable = ((ReflectedVariable *)face)->variable;
    return variable && variable->flags & D3D_SVF_INTERFACE_POINTER && index < variable->size ? variable->offset + index
                                                                                             : UINT32_MAX;
}

static const ID3D12ShaderReflectionVariableVtbl variable_methods = {variable_get_desc, variable_get_type,
                                                                    variable_get_buffer, variable_get_interface_slot};

static const DxbcBuffer *buffer_of(BufferFace *face) { return ((ReflectedBuffer *)face)->buffer; }
static uint32_t count_variables(BufferFace *face) { return buffer_of(face) ? buffer_of(face)->variable_count : 0; }

static HRESULT WINAPI buffer_get_desc(BufferFace *face, D3D12_SHADER_BUFFER_DESC *desc) {
    const DxbcBuffer *buffer = buffer_of(face);
    if (!buffer || !desc) return E_FAIL;
    *desc = (D3D12_SHADER_BUFFER_DESC){buffer->name, buffer->kind, buffer->variable_count, buffer->size, buffer->flags};
    return S_OK;
}

static VariableFace *WINAPI buffer_get_variable_by_index(BufferFace *face, UINT index) {
    return index < count_variables(face) ? &((ReflectedBuffer *)face)->variables[index].face
                                         : &reflect_no_variable.face;
}

static VariableFace *WINAPI buffer_get_variable_by_name(BufferFace *face, const char *name) {
    uint32_t index = name ? 0 : UINT32_MAX;
    while (index < count_variables(face) && strcmp(buffer_of(face)->variables[index].name, name) != 0) index++;
    return buffer_get_variable_by_index(face, index);
}

static const ID3D12ShaderReflectionConstantBufferVtbl buffer_methods = {buffer_get_desc, buffer_get_variable_by_index,
                                                                        buffer_get_variable_by_name};

ReflectedBuffer reflect_no_buffer = {.face = {&buffer_methods}};
ReflectedVariable reflect_no_variable = {
    .face = {&variable_methods}, .buffer = &reflect_no_buffer, .type.face = {&type_methods}};

/* `known` holds the members of each struct, which all its uses share. */
static bool reflect_type(const ShaderType *type, uint32_t offset, const DescriptionSizes *sizes, Arena *arena,
                         Table *known, ReflectedType *reflected) {
    *reflected =
        (ReflectedType){{&type_methods}, type, offset, sizes, table_find(known, (const void *)&type, sizeof(void *))};
    if (reflected->members || !type->member_count) return true;
    reflected->members = ARENA_NEW(arena, ReflectedType, type->member_count);
    bool succeeded = reflected->members && table_set(known, (const void *)&type, sizeof(void *), reflected->members);
    for (uint32_t i = 0; i < type->member_count && succeeded; i++)
        succeeded =
            reflect_type(type->members[i].type, type->members[i].offset, sizes, arena, known, &reflected->members[i]);
    return succeeded;
}

ReflectedBuffer *reflect_buffers(const DxbcDefinitions *definitions, const DescriptionSizes *sizes, Arena *arena) {
    Table known = {0};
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
                .face = {&variable_methods}, .variable = &buffer->variables[j], .buffer = &buffers[i]};
            succeeded = reflect_type(buffer->variables[j].type, 0, sizes, arena, &known, &variable->type);
        }
    }
    table_free(&known, NULL);
    return succeeded ? buffers : NULL;
}
