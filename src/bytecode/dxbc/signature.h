/* The signature chunks, which say which semantic each input or output has, and in which components of which register it
 * lies. Also the table of system values. */
#pragma once
#include "bytecode/dxbc/container.h"
#include "bytecode/shader.h"

typedef enum { DXBC_INPUTS, DXBC_OUTPUTS, DXBC_PATCH_CONSTANTS, DXBC_SIGNATURE_KINDS } DxbcSignatureKind;

/* The register index of an element that has a special register, such as oDepth. */
#define DXBC_NO_REGISTER UINT32_MAX

typedef struct {
    const char *semantic;
    uint32_t semantic_index, stream, register_index;
    /* D3D_NAME. The chunk has 0 for a pixel shader's outputs, so the reader finds those by their semantics. */
    uint32_t system_value;
    uint32_t type;      /* D3D_REGISTER_COMPONENT_TYPE */
    uint32_t precision; /* D3D_MIN_PRECISION */
    uint8_t mask;
    /* The components of an input that are always read, or those of an output that are never written. */
    uint8_t use_mask;
} DxbcElement;

typedef struct {
    DxbcElement *items;
    uint32_t count;
} DxbcSignature;

/* Reads one of a container's signatures, which is empty if its chunk is missing. The semantics point into the
 * container's bytes. */
Status dxbc_read_signature(const DxbcContainer *container, DxbcSignatureKind kind, Arena *arena,
                           DxbcSignature *signature);
/* Writes a signature's chunk, and returns the chunk's tag. `with_streams` chooses the form that stores each element's
 * stream. */
uint32_t dxbc_write_signature(const DxbcSignature *signature, DxbcSignatureKind kind, bool with_streams, Text *chunk);

/* A system value: its semantic, its name in listings, and the stages that may have it. */
typedef struct {
    const char *semantic, *listed;
    uint8_t name;            /* D3D_NAME */
    uint8_t inputs, outputs; /* A bit for each IrStage in which it is a system value as an input, and as an output. */
    uint8_t own_register;    /* The DxbcRegisterType of its special register, in the stages of `register_stages`. */
    uint8_t register_stages;
} DxbcSystemValue;

/* Returns the system value that a semantic names, or null if there is none. If several have the semantic, the one for
 * this stage and direction is preferred. */
const DxbcSystemValue *dxbc_system_value(const char *semantic, IrStage stage, bool is_output);
/* Returns a D3D_NAME's name in listings, such as "POS" for D3D_NAME_POSITION. */
const char *dxbc_system_value_name(uint32_t name);
