/* The RDEF chunk, which reflection reads: the names, types and slots of a shader's constant buffers and resources. */
#pragma once
#include "bytecode/dxbc/container.h"
#include "bytecode/shader.h"

#define DXBC_DEFINITIONS_TAG DXBC_TAG('R', 'D', 'E', 'F')

/* A resource and the slots that it is bound to. */
typedef struct {
    const char *name;
    uint32_t kind;        /* D3D_SHADER_INPUT_TYPE */
    uint32_t return_type; /* D3D_RESOURCE_RETURN_TYPE */
    uint32_t dimension;   /* D3D_SRV_DIMENSION */
    uint32_t samples;     /* The sample count, or a structured buffer's stride. */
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
    /* For a struct that holds objects: its first texture slot, its count of textures, its first sampler slot and its
     * count of samplers. */
    uint32_t objects[4];
} DxbcVariable;

typedef struct {
    const char *name;
    uint32_t size, flags;
    uint32_t kind; /* D3D_CBUFFER_TYPE */
    DxbcVariable *variables;
    uint32_t variable_count;
} DxbcBuffer;

typedef struct {
    IrStage stage; /* Only dxbc_write_definitions uses this, and `interface_slots`. */
    uint32_t interface_slots;
    uint8_t major, minor;
    uint32_t flags; /* D3DCOMPILE_* */
    const char *creator;
    DxbcBinding *bindings;
    DxbcBuffer *buffers;
    uint32_t binding_count, buffer_count;
} DxbcDefinitions;

/* Reads a container's RDEF chunk. If the chunk is missing, the definitions are empty. Strings and initial values point
 * into the container's bytes. */
Status dxbc_read_definitions(const DxbcContainer *container, Arena *arena, DxbcDefinitions *definitions);
void dxbc_write_definitions(const DxbcDefinitions *definitions, Text *chunk);
