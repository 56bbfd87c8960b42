/* The RDEF chunk: the names, types and slots of a shader's constants and resources. */
#pragma once
#include "bytecode/dxbc/container.h"
#include "bytecode/shader.h"

#define DXBC_DEFINITIONS_TAG DXBC_TAG('R', 'D', 'E', 'F')

typedef struct {
    const char *name;
    uint32_t kind;        /* D3D_SHADER_INPUT_TYPE */
    uint32_t return_type; /* D3D_RESOURCE_RETURN_TYPE */
    uint32_t dimension;   /* D3D_SRV_DIMENSION */
    uint32_t samples;     /* Or a structured buffer's stride. */
    uint32_t slot, count;
    uint32_t flags; /* D3D_SIF_* */
    uint32_t space, id;
} DxbcBinding;

typedef struct {
    const char *name;
    uint32_t offset, size;
    uint32_t flags; /* D3D_SVF_* */
    const ShaderType *type;
    const void *initial;
    uint32_t objects[4]; /* The first texture in it and their count, and the same of samplers. */
} DxbcVariable;

typedef struct {
    const char *name;
    uint32_t size, flags;
    uint32_t kind; /* D3D_CBUFFER_TYPE */
    DxbcVariable *variables;
    uint32_t variable_count;
} DxbcBuffer;

typedef struct {
    IrStage stage; /* Only for writing. */
    uint8_t major, minor;
    uint32_t flags; /* D3DCOMPILE_* */
    const char *creator;
    DxbcBinding *bindings;
    DxbcBuffer *buffers;
    uint32_t binding_count, buffer_count;
} DxbcDefinitions;

/* Without the chunk there are none. Strings and initial values point into the container. */
Status dxbc_read_definitions(const DxbcContainer *container, Arena *arena, DxbcDefinitions *definitions);
void dxbc_write_definitions(const DxbcDefinitions *definitions, Text *chunk);
