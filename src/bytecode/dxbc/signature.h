/* The signature chunks: which semantic stands in which components of which register. */
#pragma once
#include "bytecode/dxbc/container.h"
#include "bytecode/shader.h"

typedef enum { DXBC_INPUTS, DXBC_OUTPUTS, DXBC_PATCH_CONSTANTS, DXBC_SIGNATURE_KINDS } DxbcSignatureKind;

/* The register of an element that has one of its own kind, such as oDepth. */
#define DXBC_NO_REGISTER UINT32_MAX

typedef struct {
    const char *semantic;
    uint32_t semantic_index, stream, register_index;
    uint32_t system_value; /* D3D_NAME. For a pixel shader's outputs it follows from the semantic. */
    uint32_t type;         /* D3D_REGISTER_COMPONENT_TYPE */
    uint32_t precision;    /* D3D_MIN_PRECISION */
    uint8_t mask;
    uint8_t use_mask; /* What an input always reads, or what an output never writes. */
} DxbcElement;

typedef struct {
    DxbcElement *items;
    uint32_t count;
} DxbcSignature;

/* Without its chunk a signature is empty. The semantics point into the container's bytes. */
Status dxbc_read_signature(const DxbcContainer *container, DxbcSignatureKind kind, Arena *arena,
                           DxbcSignature *signature);
/* Gives the chunk's tag. Only the form for streams can say which one an element is in. */
uint32_t dxbc_write_signature(const DxbcSignature *signature, DxbcSignatureKind kind, bool with_streams, Text *chunk);

/* What the system values are called, and where they may stand. */
typedef struct {
    const char *semantic, *listed;
    uint8_t name;            /* D3D_NAME */
    uint8_t inputs, outputs; /* Masks of IrStage: where it has its meaning. */
    uint8_t own_register;    /* Its DxbcRegisterType, in the stages of the next mask. */
    uint8_t register_stages;
} DxbcSystemValue;

/* Null for any other semantic. Where several rows share one, that for the stage and direction comes first. */
const DxbcSystemValue *dxbc_system_value(const char *semantic, IrStage stage, bool is_output);
/* For listings: "POS" for D3D_NAME_POSITION. */
const char *dxbc_system_value_name(uint32_t name);
