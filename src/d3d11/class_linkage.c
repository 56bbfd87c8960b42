/* ID3D11ClassLinkage and ID3D11ClassInstance, and the linking of a shader's interfaces to classes.
 *
 * An instance is only a name, or a class's name and some slots. What that means is looked up in each shader that it is
 * bound with. The shader is then compiled for exactly those classes, so a call through an interface costs nothing when
 * it is drawn. A shader keeps the linked shaders that it has used most recently. */
#include "bytecode/dxbc/classes.h"
#include "d3d11/pipeline_objects.h"
#include <stdio.h>

enum { MOST_LINKED_SHADERS = 256 };

typedef struct {
    D3d11Object object;
    D3d11Object *linkage;
    D3D11_CLASS_INSTANCE_DESC desc;
    char name[]; /* That of a class if the instance was created, and otherwise that of a variable in a shader. */
} ClassInstance;

typedef struct ShaderInterfaces {
    D3d11Object *linkage;
    DxbcShader dxbc;
    DxbcClasses classes;
    D3d11Shader *linked[MOST_LINKED_SHADERS]; /* The most recently used comes first. */
    uint32_t linked_count;
    uint8_t bytecode[];
} ShaderInterfaces;

typedef struct LinkedClasses {
    uint32_t count;
    DxbcBoundClass *bound;
    ClassInstance *instances[]; /* Those that were last bound to give these classes. */
} LinkedClasses;

static void WINAPI get_linkage(ClassInstance *instance, void **result) {
    if (result) *result = com_retain(instance->linkage);
}

static void WINAPI get_desc(ClassInstance *instance, D3D11_CLASS_INSTANCE_DESC *desc) {
    if (desc) *desc = instance->desc;
}

/* Copies as much of a name as fits in `size` bytes, and sets `size` to that of the whole name with its null. */
static void copy_name(const char *name, char *buffer, SIZE_T *size) {
    if (!size) return;
    if (buffer && *size) snprintf(buffer, *size, "%s", name);
    *size = strlen(name) + 1;
}

static void WINAPI get_instance_name(ClassInstance *instance, char *name, SIZE_T *size) {
    copy_name(instance->desc.Created ? "" : instance->name, name, size);
}

static void WINAPI get_type_name(ClassInstance *instance, char *name, SIZE_T *size) {
    copy_name(instance->desc.Created ? instance->name : "", name, size);
}

static void clean_up_instance(void *instance) { d3d11_drop(((ClassInstance *)instance)->linkage); }

static HRESULT make_instance(const char *method, D3d11Object *linkage, const char *name, D3D11_CLASS_INSTANCE_DESC desc,
                             void **result) {
    static const ID3D11ClassInstanceVtbl methods = {
        CHILD_METHODS(ID3D11ClassInstance), METHOD(ID3D11ClassInstance, GetClassLinkage, get_linkage),
        METHOD(ID3D11ClassInstance, GetDesc, get_desc), METHOD(ID3D11ClassInstance, GetInstanceName, get_instance_name),
        METHOD(ID3D11ClassInstance, GetTypeName, get_type_name)};
    static const D3d11ObjectClass kind = {
        &methods, {&IID_ID3D11DeviceChild, &IID_ID3D11ClassInstance}, clean_up_instance, .find_interface = NULL};

    BEGIN_CREATION(method, result);
    if (!name || !result) return INVALID_ARGUMENT("the name or ppInstance is null");
    if (desc.ConstantBuffer >= CONSTANT_SLOTS || desc.BaseConstantBufferOffset >= MAX_CONSTANTS ||
        desc.BaseTexture >= DXBC_MAX_SRVS || desc.BaseSampler >= DXBC_MAX_SAMPLERS)
        return INVALID_ARGUMENT("a slot or the offset is past the last");

    ClassInstance *instance = d3d11_create(linkage->device, &kind, sizeof *instance + strlen(name) + 1);
    if (!instance) return out_of_memory("a class instance");
    d3d11_bind(&instance->linkage, linkage);
    instance->desc = desc;
    memcpy(instance->name, name, strlen(name) + 1);
    *result = instance;
    return S_OK;
}

static HRESULT WINAPI get_class_instance(D3d11Object *linkage, LPCSTR name, UINT index, void **result) {
    return make_instance("GetClassInstance", linkage, name, (D3D11_CLASS_INSTANCE_DESC){.InstanceIndex = index},
                         result);
}

static HRESULT WINAPI create_class_instance(D3d11Object *linkage, LPCSTR name, UINT buffer, UINT vector, UINT texture,
                                            UINT sampler, void **result) {
    D3D11_CLASS_INSTANCE_DESC desc = {.ConstantBuffer = buffer,
                                      .BaseConstantBufferOffset = vector,
                                      .BaseTexture = texture,
                                      .BaseSampler = sampler,
                                      .Created = TRUE};
    return make_instance("CreateClassInstance", linkage, name, desc, result);
}

HRESULT WINAPI d3d11_create_linkage(D3d11Device *device, void **result) {
    static const ID3D11ClassLinkageVtbl methods = {
        CHILD_METHODS(ID3D11ClassLinkage), METHOD(ID3D11ClassLinkage, GetClassInstance, get_class_instance),
        METHOD(ID3D11ClassLinkage, CreateClassInstance, create_class_instance)};
    static const D3d11ObjectClass kind = {.vtable = &methods,
                                          .interfaces = {&IID_ID3D11DeviceChild, &IID_ID3D11ClassLinkage}};

    BEGIN_CREATION("CreateClassLinkage", result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;
    if (!result) return INVALID_ARGUMENT("ppLinkage is null");

    *result = d3d11_create(device, &kind, sizeof(D3d11Object));
    return *result ? S_OK : out_of_memory("a class linkage");
}

HRESULT d3d11_keep_interfaces(D3d11Shader *shader, D3d11Object *linkage, const void *bytecode, size_t size) {
    if (!d3d11_unless_foreign(shader->object.device, linkage))
        return INVALID_ARGUMENT("a shader that has interfaces needs a pClassLinkage of this device");
    ShaderInterfaces *kept = shader->interfaces = memory_zeroed(1, sizeof *kept + size);
    if (!kept) return out_of_memory("a shader");
    d3d11_bind(&kept->linkage, linkage);

    Status status = dxbc_read(memcpy(kept->bytecode, bytecode, size), size, &kept->dxbc);
    if (status_is_ok(status)) status = dxbc_read_classes(&kept->dxbc.container, &kept->dxbc.code.arena, &kept->classes);
    if (status_is_ok(status) && kept->classes.slot_count != kept->dxbc.interfaces.slot_count)
        status = status_refused("its table of classes does not match its interfaces");
    return status_failed(status) ? d3d11_refuse_bytecode("a shader", status) : S_OK;
}

void d3d11_free_linkage(D3d11Shader *shader) {
    for (uint32_t i = 0; shader->classes && i < shader->classes->count; i++) d3d11_drop(shader->classes->instances[i]);
    memory_free(shader->classes);

    ShaderInterfaces *interfaces = shader->interfaces;
    if (!interfaces) return;
    for (uint32_t i = 0; i < interfaces->linked_count; i++) d3d11_drop(interfaces->linked[i]);
    d3d11_drop(interfaces->linkage);
    dxbc_free(&interfaces->dxbc);
    memory_free(interfaces);
}

/* Finds an instance's class in a shader, and where its members are. Returns null if the shader has no such class or
 * variable. */
static const DxbcClassType *locate(const DxbcClasses *classes, const ClassInstance *instance, uint32_t members[4]) {
    const D3D11_CLASS_INSTANCE_DESC *desc = &instance->desc;
    const DxbcClassInstance *variable = NULL;
    for (uint32_t i = 0; !desc->Created && !variable && i < classes->instance_count; i++)
        if (!strcmp(classes->instances[i].name, instance->name)) variable = &classes->instances[i];
    if (!desc->Created && (!variable || desc->InstanceIndex >= MAX(variable->count, 1u))) return NULL;

    for (const DxbcClassType *type = classes->types; type < classes->types + classes->type_count; type++) {
        if (variable ? type->id != variable->type : strcmp(type->name, instance->name) != 0) continue;
        uint32_t index = desc->InstanceIndex;
        members[DXBC_THIS_BUFFER] = variable ? variable->buffer : desc->ConstantBuffer;
        members[DXBC_THIS_OFFSET] =
            variable ? variable->offset + index * type->registers : desc->BaseConstantBufferOffset;
        members[DXBC_THIS_TEXTURE] = variable ? variable->texture + index * type->textures : desc->BaseTexture;
        members[DXBC_THIS_SAMPLER] = variable ? variable->sampler + index * type->samplers : desc->BaseSampler;
        return type;
    }
    return NULL;
}

/* Works out what an instance means in one slot. Returns null, or why it cannot be bound there. */
static const char *bind_class(const ShaderInterfaces *interfaces, uint32_t slot, const ClassInstance *instance,
                              DxbcBoundClass *bound) {
    const DxbcClasses *classes = &interfaces->classes;
    if (!instance || instance->linkage != interfaces->linkage) return "is null, or not of the shader's class linkage";
    const DxbcClassType *type = locate(classes, instance, bound->members);
    if (!type) return "names no class or instance that the shader has";

    const DxbcSlotRange *range = classes->ranges, *end = range + classes->range_count;
    for (; range < end && slot >= range->slot_count; range++) slot -= range->slot_count;
    for (uint32_t i = 0; range < end && i < range->class_count; i++) {
        bound->table = range->tables[i];
        if (range->types[i] == type->id) return NULL;
    }
    return "is of a class that does not implement the slot's interface";
}

static D3d11Shader *compile(D3d11Shader *shader, const DxbcBoundClass *bound, uint32_t count) {
    D3d11Shader *linked = d3d11_compile_linked(shader, &shader->interfaces->dxbc, bound);
    LinkedClasses *classes =
        linked ? memory_zeroed(1, sizeof *classes + count * (sizeof(void *) + sizeof *bound)) : NULL;
    if (!classes) {
        d3d11_drop(linked);
        return NULL;
    }

    classes->count = count;
    classes->bound = memcpy((void *)&classes->instances[count], bound, count * sizeof *bound);
    linked->classes = classes;
    return linked;
}

D3d11Shader *d3d11_link(D3d11Shader *shader, void *const *instances, UINT count) {
    ShaderInterfaces *interfaces = shader->interfaces;
    DxbcBoundClass bound[DXBC_MAX_INTERFACE_SLOTS];
    if (!instances || count != interfaces->classes.slot_count) {
        log_warning("SetShader: the shader needs %u class instances, and is given %u", interfaces->classes.slot_count,
                    instances ? count : 0);
        return NULL;
    }
    for (uint32_t slot = 0; slot < count; slot++) {
        const char *problem = bind_class(interfaces, slot, instances[slot], &bound[slot]);
        if (problem) log_warning("SetShader: class instance %u %s", slot, problem);
        if (problem) return NULL;
    }

    LOCK_DEVICE(shader->object.device);
    uint32_t at = 0;
    while (at < interfaces->linked_count &&
           memcmp(interfaces->linked[at]->classes->bound, bound, count * sizeof *bound) != 0)
        at++;
    D3d11Shader *linked = at < interfaces->linked_count ? interfaces->linked[at] : compile(shader, bound, count);
    if (!linked) {
        log_warning("SetShader: the shader could not be compiled with these class instances");
        return NULL;
    }

    if (at == MOST_LINKED_SHADERS) d3d11_drop(interfaces->linked[--at]);
    interfaces->linked_count = MAX(interfaces->linked_count, at + 1);
    memmove((void *)&interfaces->linked[1], (void *)interfaces->linked, at * sizeof(void *));
    interfaces->linked[0] = linked;

    for (uint32_t slot = 0; slot < count; slot++) d3d11_bind(&linked->classes->instances[slot], instances[slot]);
    d3d11_hold(linked);
    return linked;
}

void d3d11_get_instances(const D3d11Shader *linked, void **instances, UINT *count) {
    LOCK_DEVICE(linked->object.device);
    const LinkedClasses *classes = linked->classes;
    for (uint32_t i = 0; instances && i < MIN(*count, classes->count); i++)
        instances[i] = com_retain(classes->instances[i]);
    *count = classes->count;
}
