/* The instructions of shader models 4 and 5, as X(value, NAME, listed name, operands, IR operation, class). The reader,
 * the validator, the lister, the lowering and the code generator all work from this one table.
 *
 * The string of operands has a letter for each operand:
 * - F, I and U are results: a float, a signed integer and an unsigned integer.
 * - f, i and u are sources of those types, b is a source of any type, and d is a source of doubles.
 * - t is a source that is tested against 0.
 * - r is a resource that is read, R is a resource that is written, and s is a sampler.
 * - l is a label, m is a geometry shader's stream, and p is an interface. A word, the call site, comes before p.
 * - D is the register that a declaration declares, and n is a plain word that follows the operands. */
#pragma once
#include "ir/ops.h"
#include "base/macros.h"

/* The classes of instruction that the STAT chunk counts. From DXBC_CLASS_SIGNATURE on, each value is the index of the
 * word that holds the class's count. */
typedef enum {
    DXBC_CLASS_NONE,
    DXBC_CLASS_DECLARATION,
    DXBC_CLASS_SIGNATURE = 3, /* The declarations of inputs and outputs. */
    DXBC_CLASS_FLOAT,
    DXBC_CLASS_INT,
    DXBC_CLASS_UINT,
    DXBC_CLASS_STATIC,
    DXBC_CLASS_DYNAMIC,
    DXBC_CLASS_CUT = 12,
    DXBC_CLASS_EMIT,
    DXBC_CLASS_SAMPLE,
    DXBC_CLASS_LOAD,
    DXBC_CLASS_COMPARE,
    DXBC_CLASS_BIAS,
    DXBC_CLASS_GRADIENT,
    DXBC_CLASS_MOV,
    DXBC_CLASS_MOVC,
    DXBC_CLASS_CONVERSION,
    DXBC_CLASS_GATHER = 26,
    DXBC_CLASS_LOD,
    DXBC_CLASS_BARRIER = 34,
    DXBC_CLASS_ATOMIC,
    DXBC_CLASS_STORE,
} DxbcClass;

/* clang-format off */
#define DXBC_OPCODES(X) \
    X(0x00, ADD, "add", "Fff", ADD, FLOAT) \
    X(0x01, AND, "and", "Uuu", AND, UINT) \
    X(0x02, BREAK, "break", "", NOP, STATIC) \
    X(0x03, BREAKC, "breakc", "t", NOP, DYNAMIC) \
    X(0x04, CALL, "call", "l", NOP, STATIC) \
    X(0x05, CALLC, "callc", "tl", NOP, DYNAMIC) \
    X(0x06, CASE, "case", "i", NOP, STATIC) \
    X(0x07, CONTINUE, "continue", "", NOP, STATIC) \
    X(0x08, CONTINUEC, "continuec", "t", NOP, DYNAMIC) \
    X(0x09, CUT, "cut", "", NOP, CUT) \
    X(0x0a, DEFAULT, "default", "", NOP, STATIC) \
    X(0x0b, DERIV_RTX, "deriv_rtx", "Ff", DDX, FLOAT) \
    X(0x0c, DERIV_RTY, "deriv_rty", "Ff", DDY, FLOAT) \
    X(0x0d, DISCARD, "discard", "t", NOP, NONE) \
    X(0x0e, DIV, "div", "Fff", DIV, FLOAT) \
    X(0x0f, DP2, "dp2", "Fff", DOT2, FLOAT) \
    X(0x10, DP3, "dp3", "Fff", DOT3, FLOAT) \
    X(0x11, DP4, "dp4", "Fff", DOT4, FLOAT) \
    X(0x12, ELSE, "else", "", NOP, STATIC) \
    X(0x13, EMIT, "emit", "", NOP, EMIT) \
    X(0x14, EMIT_THEN_CUT, "emit_then_cut", "", NOP, EMIT) \
    X(0x15, ENDIF, "endif", "", NOP, NONE) \
    X(0x16, ENDLOOP, "endloop", "", NOP, NONE) \
    X(0x17, ENDSWITCH, "endswitch", "", NOP, NONE) \
    X(0x18, EQ, "eq", "Uff", EQ, FLOAT) \
    X(0x19, EXP, "exp", "Ff", EXP2, FLOAT) \
    X(0x1a, FRC, "frc", "Ff", FRACT, FLOAT) \
    X(0x1b, FTOI, "ftoi", "If", FTOI, CONVERSION) \
    X(0x1c, FTOU, "ftou", "Uf", FTOU, CONVERSION) \
    X(0x1d, GE, "ge", "Uff", GE, FLOAT) \
    X(0x1e, IADD, "iadd", "Iii", IADD, INT) \
    X(0x1f, IF, "if", "t", NOP, DYNAMIC) \
    X(0x20, IEQ, "ieq", "Uii", IEQ, INT) \
    X(0x21, IGE, "ige", "Uii", IGE, INT) \
    X(0x22, ILT, "ilt", "Uii", ILT, INT) \
    X(0x23, IMAD, "imad", "Iiii", NOP, INT) \
    X(0x24, IMAX, "imax", "Iii", IMAX, INT) \
    X(0x25, IMIN, "imin", "Iii", IMIN, INT) \
    X(0x26, IMUL, "imul", "IIii", NOP, INT) \
    X(0x27, INE, "ine", "Uii", INE, INT) \
    X(0x28, INEG, "ineg", "Ii", INEG, INT) \
    X(0x29, ISHL, "ishl", "Iii", SHL, INT) \
    X(0x2a, ISHR, "ishr", "Iii", ISHR, INT) \
    X(0x2b, ITOF, "itof", "Fi", ITOF, CONVERSION) \
    X(0x2c, LABEL, "label", "l", NOP, NONE) \
    X(0x2d, LD, "ld", "Fir", NOP, LOAD) \
    X(0x2e, LDMS, "ldms", "Firi", NOP, LOAD) \
    X(0x2f, LOG, "log", "Ff", LOG2, FLOAT) \
    X(0x30, LOOP, "loop", "", NOP, DYNAMIC) \
    X(0x31, LT, "lt", "Uff", LT, FLOAT) \
    X(0x32, MAD, "mad", "Ffff", MAD, FLOAT) \
    X(0x33, MIN, "min", "Fff", MIN, FLOAT) \
    X(0x34, MAX, "max", "Fff", MAX, FLOAT) \
    X(0x35, CUSTOMDATA, "customdata", "", NOP, DECLARATION) \
    X(0x36, MOV, "mov", "Fb", NOP, MOV) \
    X(0x37, MOVC, "movc", "Fubb", NOP, MOVC) \
    X(0x38, MUL, "mul", "Fff", MUL, FLOAT) \
    X(0x39, NE, "ne", "Uff", NE, FLOAT) \
    X(0x3a, NOP, "nop", "", NOP, NONE) \
    X(0x3b, NOT, "not", "Uu", NOT, UINT) \
    X(0x3c, OR, "or", "Uuu", OR, UINT) \
    X(0x3d, RESINFO, "resinfo", "Fir", NOP, NONE) \
    X(0x3e, RET, "ret", "", NOP, STATIC) \
    X(0x3f, RETC, "retc", "t", NOP, DYNAMIC) \
    X(0x40, ROUND_NE, "round_ne", "Ff", ROUND, FLOAT) \
    X(0x41, ROUND_NI, "round_ni", "Ff", FLOOR, FLOAT) \
    X(0x42, ROUND_PI, "round_pi", "Ff", CEIL, FLOAT) \
    X(0x43, ROUND_Z, "round_z", "Ff", TRUNC, FLOAT) \
    X(0x44, RSQ, "rsq", "Ff", RSQ, FLOAT) \
    X(0x45, SAMPLE, "sample", "Ffrs", NOP, SAMPLE) \
    X(0x46, SAMPLE_C, "sample_c", "Ffrsf", NOP, COMPARE) \
    X(0x47, SAMPLE_C_LZ, "sample_c_lz", "Ffrsf", NOP, COMPARE) \
    X(0x48, SAMPLE_L, "sample_l", "Ffrsf", NOP, SAMPLE) \
    X(0x49, SAMPLE_D, "sample_d", "Ffrsff", NOP, GRADIENT) \
    X(0x4a, SAMPLE_B, "sample_b", "Ffrsf", NOP, BIAS) \
    X(0x4b, SQRT, "sqrt", "Ff", SQRT, FLOAT) \
    X(0x4c, SWITCH, "switch", "i", NOP, DYNAMIC) \
    X(0x4d, SINCOS, "sincos", "FFf", NOP, FLOAT) \
    X(0x4e, UDIV, "udiv", "UUuu", NOP, UINT) \
    X(0x4f, ULT, "ult", "Uuu", ULT, UINT) \
    X(0x50, UGE, "uge", "Uuu", UGE, UINT) \
    X(0x51, UMUL, "umul", "UUuu", NOP, UINT) \
    X(0x52, UMAD, "umad", "Uuuu", NOP, UINT) \
    X(0x53, UMAX, "umax", "Uuu", UMAX, UINT) \
    X(0x54, UMIN, "umin", "Uuu", UMIN, UINT) \
    X(0x55, USHR, "ushr", "Uuu", USHR, UINT) \
    X(0x56, UTOF, "utof", "Fu", UTOF, CONVERSION) \
    X(0x57, XOR, "xor", "Uuu", XOR, UINT) \
    X(0x58, DCL_RESOURCE, "dcl_resource", "Dn", NOP, DECLARATION) \
    X(0x59, DCL_CONSTANTBUFFER, "dcl_constantbuffer", "D", NOP, DECLARATION) \
    X(0x5a, DCL_SAMPLER, "dcl_sampler", "D", NOP, DECLARATION) \
    X(0x5b, DCL_INDEXRANGE, "dcl_indexrange", "Dn", NOP, DECLARATION) \
    X(0x5c, DCL_OUTPUTTOPOLOGY, "dcl_outputtopology", "", NOP, DECLARATION) \
    X(0x5d, DCL_INPUTPRIMITIVE, "dcl_inputprimitive", "", NOP, DECLARATION) \
    X(0x5e, DCL_MAXOUT, "dcl_maxout", "n", NOP, DECLARATION) \
    X(0x5f, DCL_INPUT, "dcl_input", "D", NOP, SIGNATURE) \
    X(0x60, DCL_INPUT_SGV, "dcl_input_sgv", "Dn", NOP, SIGNATURE) \
    X(0x61, DCL_INPUT_SIV, "dcl_input_siv", "Dn", NOP, SIGNATURE) \
    X(0x62, DCL_INPUT_PS, "dcl_input_ps", "D", NOP, SIGNATURE) \
    X(0x63, DCL_INPUT_PS_SGV, "dcl_input_ps_sgv", "Dn", NOP, SIGNATURE) \
    X(0x64, DCL_INPUT_PS_SIV, "dcl_input_ps_siv", "Dn", NOP, SIGNATURE) \
    X(0x65, DCL_OUTPUT, "dcl_output", "D", NOP, SIGNATURE) \
    X(0x66, DCL_OUTPUT_SGV, "dcl_output_sgv", "Dn", NOP, SIGNATURE) \
    X(0x67, DCL_OUTPUT_SIV, "dcl_output_siv", "Dn", NOP, SIGNATURE) \
    X(0x68, DCL_TEMPS, "dcl_temps", "n", NOP, DECLARATION) \
    X(0x69, DCL_INDEXABLE_TEMP, "dcl_indexableTemp", "nnn", NOP, DECLARATION) \
    X(0x6a, DCL_GLOBAL_FLAGS, "dcl_globalFlags", "", NOP, DECLARATION) \
    X(0x6c, LOD, "lod", "Ffrs", NOP, LOD) \
    X(0x6d, GATHER4, "gather4", "Ffrs", NOP, GATHER) \
    X(0x6e, SAMPLEPOS, "samplepos", "Fri", NOP, NONE) \
    X(0x6f, SAMPLEINFO, "sampleinfo", "Fr", NOP, NONE) \
    X(0x71, HS_DECLS, "hs_decls", "", NOP, DECLARATION) \
    X(0x72, HS_CONTROL_POINT_PHASE, "hs_control_point_phase", "", NOP, DECLARATION) \
    X(0x73, HS_FORK_PHASE, "hs_fork_phase", "", NOP, DECLARATION) \
    X(0x74, HS_JOIN_PHASE, "hs_join_phase", "", NOP, DECLARATION) \
    X(0x75, EMIT_STREAM, "emit_stream", "m", NOP, EMIT) \
    X(0x76, CUT_STREAM, "cut_stream", "m", NOP, CUT) \
    X(0x77, EMIT_THEN_CUT_STREAM, "emit_then_cut_stream", "m", NOP, EMIT) \
    X(0x78, FCALL, "fcall", "p", NOP, DYNAMIC) \
    X(0x79, BUFINFO, "bufinfo", "Ur", NOP, NONE) \
    X(0x7a, DERIV_RTX_COARSE, "deriv_rtx_coarse", "Ff", DDX, FLOAT) \
    X(0x7b, DERIV_RTX_FINE, "deriv_rtx_fine", "Ff", DDX, FLOAT) \
    X(0x7c, DERIV_RTY_COARSE, "deriv_rty_coarse", "Ff", DDY, FLOAT) \
    X(0x7d, DERIV_RTY_FINE, "deriv_rty_fine", "Ff", DDY, FLOAT) \
    X(0x7e, GATHER4_C, "gather4_c", "Ffrsf", NOP, GATHER) \
    X(0x7f, GATHER4_PO, "gather4_po", "Ffirs", NOP, GATHER) \
    X(0x80, GATHER4_PO_C, "gather4_po_c", "Ffirsf", NOP, GATHER) \
    X(0x81, RCP, "rcp", "Ff", RCP, FLOAT) \
    X(0x82, F32TOF16, "f32tof16", "Uf", F32TOF16, CONVERSION) \
    X(0x83, F16TOF32, "f16tof32", "Fu", F16TOF32, CONVERSION) \
    X(0x84, UADDC, "uaddc", "UUuu", NOP, UINT) \
    X(0x85, USUBB, "usubb", "UUuu", NOP, UINT) \
    X(0x86, COUNTBITS, "countbits", "Uu", COUNTBITS, UINT) \
    X(0x87, FIRSTBIT_HI, "firstbit_hi", "Uu", LEADINGZEROS, UINT) \
    X(0x88, FIRSTBIT_LO, "firstbit_lo", "Uu", TRAILINGZEROS, UINT) \
    X(0x89, FIRSTBIT_SHI, "firstbit_shi", "Ui", NOP, INT) \
    X(0x8a, UBFE, "ubfe", "Uuuu", NOP, UINT) \
    X(0x8b, IBFE, "ibfe", "Iiii", NOP, INT) \
    X(0x8c, BFI, "bfi", "Uuuuu", NOP, UINT) \
    X(0x8d, BFREV, "bfrev", "Uu", REVERSEBITS, UINT) \
    X(0x8e, SWAPC, "swapc", "FFubb", NOP, MOVC) \
    X(0x8f, DCL_STREAM, "dcl_stream", "D", NOP, DECLARATION) \
    X(0x90, DCL_FUNCTION_BODY, "dcl_function_body", "n", NOP, DECLARATION) \
    X(0x91, DCL_FUNCTION_TABLE, "dcl_function_table", "nn", NOP, DECLARATION) \
    X(0x92, DCL_INTERFACE, "dcl_interface", "nnn", NOP, DECLARATION) \
    X(0x93, DCL_INPUT_CONTROL_POINT_COUNT, "dcl_input_control_point_count", "", NOP, DECLARATION) \
    X(0x94, DCL_OUTPUT_CONTROL_POINT_COUNT, "dcl_output_control_point_count", "", NOP, DECLARATION) \
    X(0x95, DCL_TESSELLATOR_DOMAIN, "dcl_tessellator_domain", "", NOP, DECLARATION) \
    X(0x96, DCL_TESSELLATOR_PARTITIONING, "dcl_tessellator_partitioning", "", NOP, DECLARATION) \
    X(0x97, DCL_TESSELLATOR_OUTPUT_PRIMITIVE, "dcl_tessellator_output_primitive", "", NOP, DECLARATION) \
    X(0x98, DCL_HS_MAX_TESSFACTOR, "dcl_hs_max_tessfactor", "n", NOP, DECLARATION) \
    X(0x99, DCL_HS_FORK_PHASE_INSTANCE_COUNT, "dcl_hs_fork_phase_instance_count", "n", NOP, DECLARATION) \
    X(0x9a, DCL_HS_JOIN_PHASE_INSTANCE_COUNT, "dcl_hs_join_phase_instance_count", "n", NOP, DECLARATION) \
    X(0x9b, DCL_THREAD_GROUP, "dcl_thread_group", "nnn", NOP, DECLARATION) \
    X(0x9c, DCL_UAV_TYPED, "dcl_uav_typed", "Dn", NOP, DECLARATION) \
    X(0x9d, DCL_UAV_RAW, "dcl_uav_raw", "D", NOP, DECLARATION) \
    X(0x9e, DCL_UAV_STRUCTURED, "dcl_uav_structured", "Dn", NOP, DECLARATION) \
    X(0x9f, DCL_TGSM_RAW, "dcl_tgsm_raw", "Dn", NOP, DECLARATION) \
    X(0xa0, DCL_TGSM_STRUCTURED, "dcl_tgsm_structured", "Dnn", NOP, DECLARATION) \
    X(0xa1, DCL_RESOURCE_RAW, "dcl_resource_raw", "D", NOP, DECLARATION) \
    X(0xa2, DCL_RESOURCE_STRUCTURED, "dcl_resource_structured", "Dn", NOP, DECLARATION) \
    X(0xa3, LD_UAV_TYPED, "ld_uav_typed", "Fir", NOP, LOAD) \
    X(0xa4, STORE_UAV_TYPED, "store_uav_typed", "Rib", NOP, STORE) \
    X(0xa5, LD_RAW, "ld_raw", "Uir", NOP, LOAD) \
    X(0xa6, STORE_RAW, "store_raw", "Rib", NOP, STORE) \
    X(0xa7, LD_STRUCTURED, "ld_structured", "Uiir", NOP, LOAD) \
    X(0xa8, STORE_STRUCTURED, "store_structured", "Riib", NOP, STORE) \
    X(0xa9, ATOMIC_AND, "atomic_and", "Riu", NOP, ATOMIC) \
    X(0xaa, ATOMIC_OR, "atomic_or", "Riu", NOP, ATOMIC) \
    X(0xab, ATOMIC_XOR, "atomic_xor", "Riu", NOP, ATOMIC) \
    X(0xac, ATOMIC_CMP_STORE, "atomic_cmp_store", "Riuu", NOP, ATOMIC) \
    X(0xad, ATOMIC_IADD, "atomic_iadd", "Rii", NOP, ATOMIC) \
    X(0xae, ATOMIC_IMAX, "atomic_imax", "Rii", NOP, ATOMIC) \
    X(0xaf, ATOMIC_IMIN, "atomic_imin", "Rii", NOP, ATOMIC) \
    X(0xb0, ATOMIC_UMAX, "atomic_umax", "Riu", NOP, ATOMIC) \
    X(0xb1, ATOMIC_UMIN, "atomic_umin", "Riu", NOP, ATOMIC) \
    X(0xb2, IMM_ATOMIC_ALLOC, "imm_atomic_alloc", "UR", NOP, ATOMIC) \
    X(0xb3, IMM_ATOMIC_CONSUME, "imm_atomic_consume", "UR", NOP, ATOMIC) \
    X(0xb4, IMM_ATOMIC_IADD, "imm_atomic_iadd", "IRii", NOP, ATOMIC) \
    X(0xb5, IMM_ATOMIC_AND, "imm_atomic_and", "URiu", NOP, ATOMIC) \
    X(0xb6, IMM_ATOMIC_OR, "imm_atomic_or", "URiu", NOP, ATOMIC) \
    X(0xb7, IMM_ATOMIC_XOR, "imm_atomic_xor", "URiu", NOP, ATOMIC) \
    X(0xb8, IMM_ATOMIC_EXCH, "imm_atomic_exch", "URiu", NOP, ATOMIC) \
    X(0xb9, IMM_ATOMIC_CMP_EXCH, "imm_atomic_cmp_exch", "URiuu", NOP, ATOMIC) \
    X(0xba, IMM_ATOMIC_IMAX, "imm_atomic_imax", "IRii", NOP, ATOMIC) \
    X(0xbb, IMM_ATOMIC_IMIN, "imm_atomic_imin", "IRii", NOP, ATOMIC) \
    X(0xbc, IMM_ATOMIC_UMAX, "imm_atomic_umax", "URiu", NOP, ATOMIC) \
    X(0xbd, IMM_ATOMIC_UMIN, "imm_atomic_umin", "URiu", NOP, ATOMIC) \
    X(0xbe, SYNC, "sync", "", NOP, BARRIER) \
    X(0xbf, DADD, "dadd", "Fdd", NOP, FLOAT) \
    X(0xc0, DMAX, "dmax", "Fdd", NOP, FLOAT) \
    X(0xc1, DMIN, "dmin", "Fdd", NOP, FLOAT) \
    X(0xc2, DMUL, "dmul", "Fdd", NOP, FLOAT) \
    X(0xc3, DEQ, "deq", "Udd", NOP, FLOAT) \
    X(0xc4, DGE, "dge", "Udd", NOP, FLOAT) \
    X(0xc5, DLT, "dlt", "Udd", NOP, FLOAT) \
    X(0xc6, DNE, "dne", "Udd", NOP, FLOAT) \
    X(0xc7, DMOV, "dmov", "Fd", NOP, MOV) \
    X(0xc8, DMOVC, "dmovc", "Fudd", NOP, MOVC) \
    X(0xc9, DTOF, "dtof", "Fd", NOP, CONVERSION) \
    X(0xca, FTOD, "ftod", "Ff", NOP, CONVERSION) \
    X(0xcb, EVAL_SNAPPED, "eval_snapped", "Ffi", NOP, NONE) \
    X(0xcc, EVAL_SAMPLE_INDEX, "eval_sample_index", "Ffi", NOP, NONE) \
    X(0xcd, EVAL_CENTROID, "eval_centroid", "Ff", NOP, NONE) \
    X(0xce, DCL_GSINSTANCES, "dcl_gsinstances", "n", NOP, DECLARATION) \
    X(0xcf, ABORT, "abort", "", NOP, NONE) \
    X(0xd0, DEBUG_BREAK, "debug_break", "", NOP, NONE) \
    X(0xd2, DDIV, "ddiv", "Fdd", NOP, FLOAT) \
    X(0xd3, DFMA, "dfma", "Fddd", NOP, FLOAT) \
    X(0xd4, DRCP, "drcp", "Fd", NOP, FLOAT) \
    X(0xd5, MSAD, "msad", "Uuuu", NOP, UINT) \
    X(0xd6, DTOI, "dtoi", "Id", NOP, CONVERSION) \
    X(0xd7, DTOU, "dtou", "Ud", NOP, CONVERSION) \
    X(0xd8, ITOD, "itod", "Fi", NOP, CONVERSION) \
    X(0xd9, UTOD, "utod", "Fu", NOP, CONVERSION)

typedef enum {
#define X(value, id, name, operands, ir, class) DXBC_##id = value,
    DXBC_OPCODES(X)
#undef X
    DXBC_OPCODE_COUNT,
    DXBC_FIRST_OF_4_1 = DXBC_LOD,
    DXBC_FIRST_OF_5_0 = DXBC_HS_DECLS,
} DxbcOpcode;
/* clang-format on */

typedef struct {
    const char *name; /* Null if no opcode has this value. */
    const char *operands;
    uint8_t ir;    /* The IrOp that computes each component of the result, or IR_NOP if no single one does. */
    uint8_t class; /* DxbcClass */
} DxbcOp;

extern const DxbcOp dxbc_ops[DXBC_OPCODE_COUNT];

static inline bool dxbc_declares(uint32_t opcode) {
    return dxbc_ops[opcode].class == DXBC_CLASS_DECLARATION || dxbc_ops[opcode].class == DXBC_CLASS_SIGNATURE;
}

/* The first shader model that has an opcode, such as 41 for 4.1. The compute shaders of model 4 have the raw and
 * structured buffers of model 5, and its thread groups. */
static inline uint32_t dxbc_first_model(uint32_t opcode) {
    bool is_for_compute = (opcode >= DXBC_DCL_THREAD_GROUP && opcode <= DXBC_DCL_RESOURCE_STRUCTURED) ||
                          (opcode >= DXBC_LD_RAW && opcode <= DXBC_STORE_STRUCTURED) || opcode == DXBC_SYNC;
    if (opcode < DXBC_FIRST_OF_4_1 || is_for_compute || opcode == DXBC_ABORT || opcode == DXBC_DEBUG_BREAK) return 40;
    return opcode < DXBC_FIRST_OF_5_0 ? 41 : 50;
}

static inline bool dxbc_starts_phase(uint32_t opcode) {
    return opcode >= DXBC_HS_DECLS && opcode <= DXBC_HS_JOIN_PHASE;
}

/* Whether an instruction opens, or closes, an if, a loop or a switch. */
static inline bool dxbc_opens(uint32_t opcode) {
    return opcode == DXBC_IF || opcode == DXBC_LOOP || opcode == DXBC_SWITCH;
}
static inline bool dxbc_closes(uint32_t opcode) { return opcode >= DXBC_ENDIF && opcode <= DXBC_ENDSWITCH; }

/* By IrAtomic: the opcode that returns the old value, and the opcode that does not. */
enum { DXBC_WITH_RESULT, DXBC_WITHOUT_RESULT };
extern const uint8_t dxbc_atomics[10][2];
