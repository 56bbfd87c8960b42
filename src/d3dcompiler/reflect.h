/* The objects that D3DReflect gives. The interfaces of Direct3D 10 and 11 start as those of Direct3D 12 do, so one set
 * serves all three. A lookup that fails gives a placeholder whose every call fails, and never null. */
#pragma once
#define CONST_VTABLE
#include "bytecode/dxbc/definitions.h"
#include <d3dcompiler.h>

/* Each version of the interfaces added members at the ends of the descriptions. These are one version's sizes. */
typedef struct {
    size_t shader, parameter, binding, variable, type;
} DescriptionSizes;

typedef struct ReflectedType {
    ID3D12ShaderReflectionType face;
    const ShaderType *type; /* Null in the placeholder. */
    uint32_t offset;
    const DescriptionSizes *sizes;
    struct ReflectedType *members;
} ReflectedType;

typedef struct ReflectedBuffer ReflectedBuffer;

typedef struct {
    ID3D12ShaderReflectionVariable face;
    const DxbcVariable *variable;
    ReflectedBuffer *buffer;
    ReflectedType type;
} ReflectedVariable;

struct ReflectedBuffer {
    ID3D12ShaderReflectionConstantBuffer face;
    const DxbcBuffer *buffer;
    ReflectedVariable *variables;
};

extern ReflectedBuffer reflect_no_buffer;
extern ReflectedVariable reflect_no_variable;

/* One for each of the definitions' buffers, or null if memory runs out. */
ReflectedBuffer *reflect_buffers(const DxbcDefinitions *definitions, const DescriptionSizes *sizes, Arena *arena);

/* D3DReflect as d3dcompiler_33.dll to d3dcompiler_47.dll have it. Those DLLs call this. */
HRESULT WINAPI rhw_reflect(UINT version, const void *data, SIZE_T size, REFIID iid, void **object);
