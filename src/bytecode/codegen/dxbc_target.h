/* What the parts of the DXBC generator share. */
#pragma once
#include "bytecode/codegen/machine.h"
#include "bytecode/dxbc/code.h"
#include "bytecode/dxbc/definitions.h"
#include "bytecode/dxbc/signature.h"

/* Where an element of the shader's lists has come to lie. */
typedef struct {
    uint8_t type; /* DxbcRegisterType */
    uint8_t first, mask, stream;
    uint8_t interpolation; /* Its row in dxbc_interpolations. */
    uint32_t index;
    uint32_t declared_name; /* The system value that its declaration states, or 0. */
    bool repeats;           /* An earlier element is the same input. */
    DxbcElement *element;   /* Null if the signature doesn't list it. */
} Port;

typedef struct {
    uint32_t slot;
    uint32_t used_count; /* Of an array: up to the last element that is used. Of a buffer: 1. */
    uint32_t extent;     /* The registers of a constant buffer that are read. */
    bool is_indexed, counts;
} Binding;

typedef struct {
    Job *job;
    Port *ports[DXBC_SIGNATURE_KINDS];
    DxbcSignature signatures[DXBC_SIGNATURE_KINDS];
    Binding *bindings; /* By resource. */
    bool uses_table;
    uint32_t double_flags; /* Those of dcl_globalFlags. */
    DxbcCode code;         /* In the job's arena. */
} DxbcTarget;

/* The immediates of a step. In operands, a buffer's index is its id, and a vertex is the offset. */
enum {
    IMM_RESOURCE,
    IMM_WHICH_RESULT = IMM_RESOURCE, /* Of an instruction that has two. */
    IMM_SAMPLER,
    IMM_CONTROL,
    IMM_OFFSETS, /* A byte for each, and then the component to gather. */
};
#define RASTERIZER_ID UINT32_MAX

static inline const ShaderElements *shader_elements(const Shader *shader, DxbcSignatureKind kind) {
    return kind == DXBC_INPUTS ? &shader->inputs : kind == DXBC_OUTPUTS ? &shader->outputs : &shader->patch_constants;
}

void dxbc_place_elements(DxbcTarget *target);
void dxbc_prepare(Job *job, IrProgram *program);
void dxbc_select(DxbcTarget *target, const IrProgram *program, Machine *machine);
/* Declares the inputs and outputs that a program uses, and notes them in the signatures. */
void dxbc_declare_ports(DxbcTarget *target, const Machine *machine, bool is_patch_program);

DxbcRegisterType dxbc_resource_type(const ShaderResource *resource);
void dxbc_note_resources(DxbcTarget *target, const Machine *machine);
void dxbc_assign_slots(DxbcTarget *target);
/* The register of a resource, without components. */
DxbcOperand dxbc_resource_operand(DxbcTarget *target, uint32_t id);
uint16_t dxbc_return_types(const ShaderResource *resource);
void dxbc_declare_resources(DxbcTarget *target);
void dxbc_describe_resources(DxbcTarget *target, DxbcDefinitions *definitions);

/* Copies the operands and the words. */
void dxbc_emit(DxbcTarget *target, const DxbcInstruction *instruction);
/* A declaration: a register, if it is not null, and then as many of the words as the opcode takes. */
void dxbc_declare(DxbcTarget *target, DxbcOpcode opcode, uint32_t control, const DxbcOperand *operand, uint32_t first,
                  uint32_t second, uint32_t third);
void dxbc_emit_steps(DxbcTarget *target, const Machine *machine, bool is_patch_program);
/* A vertex's inputs have a type of their own, except in the geometry stage and the hull stage's first phase. */
DxbcRegisterType dxbc_written_type(const DxbcTarget *target, DxbcRegisterType type, bool is_patch_program);
