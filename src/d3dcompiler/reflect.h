/* The objects that D3DReflect gives. Direct3D 12's interfaces have the layout of Direct3D 11's, so one set serves both.
 * A lookup that fails gives a placeholder whose every call fails, and never null. */
#pragma once
#define CONST_VTABLE
#include "bytecode/dxbc/definitions.h"
#include <d3dcompiler.h>

typedef struct ReflectedType {
    ID3D12ShaderReflectionType face;
    const ShaderType *type; /* Null in the placeholder. */
    uint32_t offset;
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
ReflectedBuffer *reflect_buffers(const DxbcDefinitions *definitions, Arena *arena);
