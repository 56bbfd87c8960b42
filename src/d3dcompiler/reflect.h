/* The objects that describe a reflected shader's constant buffers, variables and types. They have no reference counts,
 * and live as long as the shader's reflection does.
 *
 * The vtables of Direct3D 10 and 11 are the start of Direct3D 12's, so one set of objects serves all three APIs. As on
 * Windows, a lookup that fails returns a placeholder whose methods fail, and never null. */
#pragma once
#include "base/com.h"
#include "bytecode/dxbc/definitions.h"
#include <d3dcompiler.h>

/* Each version of the interfaces added members at the ends of the *_DESC structs. A GetDesc method fills the newest
 * struct, and copies only as many bytes as the caller's version has. */
typedef struct {
    size_t shader, parameter, binding, variable, type;
} DescriptionSizes;

typedef struct ReflectedType {
    ID3D12ShaderReflectionType iface;
    const ShaderType *type; /* Null in the placeholder. */
    uint32_t offset;        /* For a member of a struct, its offset in bytes from the start of the struct. */
    const DescriptionSizes *sizes;
    /* The members, and after them the type that it points to, its base class, and its interfaces. */
    struct ReflectedType *members;
} ReflectedType;

typedef struct ReflectedBuffer ReflectedBuffer;

typedef struct {
    ID3D12ShaderReflectionVariable iface;
    const DxbcVariable *variable;
    ReflectedBuffer *buffer;
    ReflectedType type;
} ReflectedVariable;

struct ReflectedBuffer {
    ID3D12ShaderReflectionConstantBuffer iface;
    const DxbcBuffer *buffer;
    ReflectedVariable *variables;
};

/* The placeholders that a failed lookup returns. */
extern ReflectedBuffer reflect_no_buffer;
extern ReflectedVariable reflect_no_variable;

/* Returns an array with an object for each of the definitions' buffers, or null if memory runs out. */
ReflectedBuffer *reflect_buffers(const DxbcDefinitions *definitions, const DescriptionSizes *sizes, Arena *arena);

/* D3DReflect with the behaviour of one version of the DLL. The DLLs from d3dcompiler_33 on forward to this function. */
HRESULT WINAPI rhw_reflect(UINT version, const void *data, SIZE_T size, REFIID iid, void **object);
