/* The code generator for shader models 4 and 5: the state that its files share, and their functions in the order in
 * which generate.c calls them. */
#pragma once
#include "bytecode/codegen/common/mir.h"
#include "bytecode/dxbc/classes.h"
#include "bytecode/dxbc/code.h"
#include "bytecode/dxbc/definitions.h"
#include "bytecode/dxbc/signature.h"

/* The register and components that an input or output element has been given. */
typedef struct {
    uint8_t type; /* DxbcRegisterType */
    uint8_t first, mask, stream;
    uint8_t interpolation; /* Its row in dxbc_interpolations. */
    uint32_t index;
    uint32_t declared_name; /* The system value that its declaration states, or 0. */
    bool repeats;           /* An earlier element has the same semantic, and so the same register. */
    DxbcElement *element;   /* Null if the signature doesn't list it. */
} DxbcIoRegister;

/* How the optimised program uses a resource, and the slot that it is given. */
typedef struct {
    uint32_t slot;
    uint32_t range;      /* In shader model 5.1, the number of its range. */
    uint32_t used_count; /* Of an array: the elements up to the last that is used. Otherwise 1, or 0 if unused. */
    uint32_t extent;     /* How many registers of a constant buffer may be read. */
    bool is_indexed;     /* A constant buffer is read with relative addressing. */
    bool uses_counter;   /* A UAV's hidden counter is stepped. */
} DxbcResourceUse;

/* How the optimised program uses a variable of an interface, and the slot that it is given. */
typedef struct {
    bool is_used, is_indexed;
    uint32_t slot;
    /* For each call site, the number of the first class's function body. The other classes' follow it. */
    ARRAY_OF(uint32_t) first_bodies;
} DxbcInterfaceUse;

typedef struct {
    Codegen *codegen;
    DxbcIoRegister *io_registers[DXBC_SIGNATURE_KINDS];
    DxbcSignature signatures[DXBC_SIGNATURE_KINDS];
    DxbcResourceUse *bindings; /* By resource. */
    DxbcInterfaceUse *interfaces;
    ARRAY_OF(uint32_t) used_interfaces; /* In the order of their first use, which is that of their slots. */
    uint32_t body_count;
    DxbcClasses classes;
    bool uses_table;       /* The code reads the immediate constant buffer. */
    uint32_t double_flags; /* The flags of dcl_globalFlags that the use of doubles calls for. */
    DxbcCode code;         /* In the codegen's arena. */
} DxbcTarget;

/* The immediates of a MIR operation. In MIR operands, a constant buffer's index is its resource id, and the vertex
 * of a per-vertex input is the offset. For `this` and for an interface, the index is that of the variable among the
 * shader's interfaces, and the offset is its element. */
enum {
    IMM_RESOURCE,
    IMM_WHICH_RESULT = IMM_RESOURCE, /* Which result is wanted, of an instruction that has two. */
    IMM_NUMBER = IMM_RESOURCE,       /* That of a call site, a function body or a message. */
    IMM_SAMPLER,
    IMM_MESSAGE_KIND = IMM_SAMPLER,
    IMM_CONTROL, /* The instruction's `control`, and from NONUNIFORM_SHIFT on a bit for each of the slot indices. */
    IMM_OFFSETS, /* A byte for each texel offset, and then one for the component to gather. */
};
#define RASTERIZER_ID UINT32_MAX
enum { NONUNIFORM_SHIFT = 16 };
/* A message's values are each the source of a NOP, and a CUSTOMDATA follows those. A SHADER_ASSIGNMENT is a
 * DEBUG_BREAK, which dxbc_take_debug_info removes. */
enum { MESSAGE_VALUE = DXBC_NOP, MESSAGE_END = DXBC_CUSTOMDATA, ASSIGNMENT_NOTE = DXBC_DEBUG_BREAK };

static inline const ShaderElements *shader_elements(const Shader *shader, DxbcSignatureKind kind) {
    if (kind == DXBC_INPUTS) return &shader->inputs;
    return kind == DXBC_OUTPUTS ? &shader->outputs : &shader->patch_constants;
}

/* Packs the inputs and outputs into registers, and fills in the signatures. */
void dxbc_assign_io_registers(DxbcTarget *target);
void dxbc_prepare(Codegen *codegen, IrProgram *program);
void dxbc_select(DxbcTarget *target, const IrProgram *program, MirProgram *mir);
/* Declares the inputs and outputs that a program uses, and notes them in the signatures. */
void dxbc_declare_io(DxbcTarget *target, const MirProgram *mir, bool is_patch_program);

DxbcRegisterType dxbc_resource_type(const ShaderResource *resource);
DxbcResourceUse *dxbc_binding_of(const DxbcTarget *target, const ShaderResource *resource);
/* Notes that a resource, or one element of an array, is used. */
DxbcResourceUse *dxbc_use_resource(DxbcTarget *target, uint32_t id);
void dxbc_note_resources(DxbcTarget *target, const MirProgram *mir);
void dxbc_assign_slots(DxbcTarget *target);
/* The operand that names a resource's slot, without a swizzle or a mask. */
DxbcOperand dxbc_resource_operand(DxbcTarget *target, uint32_t id);
uint16_t dxbc_return_types(const ShaderResource *resource);
void dxbc_declare_resources(DxbcTarget *target);
void dxbc_describe_resources(DxbcTarget *target, DxbcDefinitions *definitions);

/* ranges.c: shader model 5.1. */
/* Gives a range of registers and a number to each used resource of one type. `first_free` holds for space 0. */
void dxbc_assign_ranges(DxbcTarget *target, DxbcRegisterType type, char letter, uint32_t first_free);
/* Rewrites the last instruction, which declares a resource's first register, to declare its whole range. */
void dxbc_widen_declaration(DxbcTarget *target, const ShaderResource *resource);

/* linkage.c: interfaces and classes. */
/* Gives slots to the used interfaces, and marks as used the instances that can be bound to them. */
void dxbc_assign_interface_slots(DxbcTarget *target);
void dxbc_declare_interfaces(DxbcTarget *target);
/* Fills in the target's `classes`, and adds the interfaces to the definitions. */
void dxbc_describe_classes(DxbcTarget *target, DxbcDefinitions *definitions);

/* Appends an instruction to the code, with copies of its operands and words. */
void dxbc_emit(DxbcTarget *target, const DxbcInstruction *instruction);
/* Appends a declaration of `operand`, which may be null, followed by as many of the three words as the opcode takes. */
void dxbc_declare(DxbcTarget *target, DxbcOpcode opcode, uint32_t control, const DxbcOperand *operand, uint32_t first,
                  uint32_t second, uint32_t third);
void dxbc_emit_operations(DxbcTarget *target, const MirProgram *mir, bool is_patch_program);
/* Removes the ASSIGNMENT_NOTEs from the finished code, and gives the shader its locations and assignments. */
void dxbc_take_debug_info(DxbcTarget *target);
/* The register type to encode. A per-vertex input is vicp in the domain stage and in a patch program, and plain v
 * elsewhere. */
DxbcRegisterType dxbc_written_type(const DxbcTarget *target, DxbcRegisterType type, bool is_patch_program);
