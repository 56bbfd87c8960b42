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

/* If its chunk is missing, a signature is empty. The semantics point into the container's bytes. */
Status dxbc_read_signature(const DxbcContainer *container, DxbcSignatureKind kind, Arena *arena,
                           DxbcSignature *signature);
/* Returns the tag for the chunk. `with_streams` chooses the form that stores each element's stream. */
uint32_t dxbc_write_signature(const DxbcSignature *signature, DxbcSignatureKind kind, bool with_streams, Text *chunk);

/* A system value: its semantic, its name in listings, and the stages that may have it. */
typedef struct {
    const char *semantic, *listed;
    uint8_t name;            /* D3D_NAME */
    uint8_t inputs, outputs; /* A bit for each IrStage in which it is a system value as an input, and as an output. */
    uint8_t own_register;    /* The DxbcRegisterType of its special register, in the stages of `register_stages`. */
    uint8_t register_stages;
} DxbcSystemValue;

/* Returns null if the semantic is not a system value. If several rows have the semantic, it prefers the one for this
 * stage and direction. */
const DxbcSystemValue *dxbc_system_value(const char *semantic, IrStage stage, bool is_output);
/* For listings: "POS" for D3D_NAME_POSITION. */
const char *dxbc_system_value_name(uint32_t name);
