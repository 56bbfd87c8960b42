/* The tables of DXBC's opcodes, register types, interpolation modes and resource dimensions. */
#include "bytecode/dxbc/code.h"

const DxbcOp dxbc_ops[DXBC_OPCODE_COUNT] = {
#define X(value, id, name, operands, ir, class) [value] = {name, operands, IR_##ir, DXBC_CLASS_##class},
    DXBC_OPCODES(X)
#undef X
};

const uint8_t dxbc_atomics[10][2] = {
    [IR_ATOMIC_ADD] = {DXBC_IMM_ATOMIC_IADD, DXBC_ATOMIC_IADD},
    [IR_ATOMIC_AND] = {DXBC_IMM_ATOMIC_AND, DXBC_ATOMIC_AND},
    [IR_ATOMIC_OR] = {DXBC_IMM_ATOMIC_OR, DXBC_ATOMIC_OR},
    [IR_ATOMIC_XOR] = {DXBC_IMM_ATOMIC_XOR, DXBC_ATOMIC_XOR},
    [IR_ATOMIC_IMIN] = {DXBC_IMM_ATOMIC_IMIN, DXBC_ATOMIC_IMIN},
    [IR_ATOMIC_IMAX] = {DXBC_IMM_ATOMIC_IMAX, DXBC_ATOMIC_IMAX},
    [IR_ATOMIC_UMIN] = {DXBC_IMM_ATOMIC_UMIN, DXBC_ATOMIC_UMIN},
    [IR_ATOMIC_UMAX] = {DXBC_IMM_ATOMIC_UMAX, DXBC_ATOMIC_UMAX},
    [IR_ATOMIC_EXCHANGE] = {DXBC_IMM_ATOMIC_EXCH, DXBC_IMM_ATOMIC_EXCH},
    [IR_ATOMIC_COMPARE_EXCHANGE] = {DXBC_IMM_ATOMIC_CMP_EXCH, DXBC_ATOMIC_CMP_STORE},
};

const DxbcRegisterInfo dxbc_registers[DXBC_REGISTER_TYPES] = {
#define X(id, name, components, least, most) {name, components, least, most},
    DXBC_REGISTERS(X)
#undef X
};

const DxbcInterpolation dxbc_interpolations[8] = {
    {"undefined", IR_PERSPECTIVE, false, false},
    {"constant", IR_FLAT, false, false},
    {"linear", IR_PERSPECTIVE, false, false},
    {"linear centroid", IR_PERSPECTIVE, true, false},
    {"linear noperspective", IR_SCREEN_LINEAR, false, false},
    {"linear noperspective centroid", IR_SCREEN_LINEAR, true, false},
    {"linear sample", IR_PERSPECTIVE, false, true},
    {"linear noperspective sample", IR_SCREEN_LINEAR, false, true},
};

const DxbcDimension dxbc_dimensions[IR_DIMENSION_COUNT] = {
    [IR_TYPED_BUFFER] = {"buffer", "buf", 1, D3D_SRV_DIMENSION_BUFFER, 1, false},
    [IR_TEXTURE_1D] = {"texture1d", "1d", 2, D3D_SRV_DIMENSION_TEXTURE1D, 1, false},
    [IR_TEXTURE_2D] = {"texture2d", "2d", 3, D3D_SRV_DIMENSION_TEXTURE2D, 2, false},
    [IR_TEXTURE_MULTISAMPLED] = {"texture2dms", "2dMS", 4, D3D_SRV_DIMENSION_TEXTURE2DMS, 2, false},
    [IR_TEXTURE_3D] = {"texture3d", "3d", 5, D3D_SRV_DIMENSION_TEXTURE3D, 3, false},
    [IR_TEXTURE_CUBE] = {"texturecube", "cube", 6, D3D_SRV_DIMENSION_TEXTURECUBE, 3, false},
    [IR_TEXTURE_1D_ARRAY] = {"texture1darray", "1darray", 7, D3D_SRV_DIMENSION_TEXTURE1DARRAY, 2, true},
    [IR_TEXTURE_2D_ARRAY] = {"texture2darray", "2darray", 8, D3D_SRV_DIMENSION_TEXTURE2DARRAY, 3, true},
    [IR_TEXTURE_MULTISAMPLED_ARRAY] = {"texture2dmsarray", "2darrayMS", 9, D3D_SRV_DIMENSION_TEXTURE2DMSARRAY, 3, true},
    [IR_TEXTURE_CUBE_ARRAY] = {"texturecubearray", "cubearray", 10, D3D_SRV_DIMENSION_TEXTURECUBEARRAY, 4, true},
    [IR_RAW_BUFFER] = {"raw_buffer", "r/o", 11, D3D_SRV_DIMENSION_BUFFER, 1, false},
    [IR_STRUCTURED_BUFFER] = {"structured_buffer", "r/o", 12, D3D_SRV_DIMENSION_BUFFER, 2, false},
};

IrDimension dxbc_dimension_of(uint32_t value) {
    IrDimension dimension = 0;
    while (dimension < IR_DIMENSION_COUNT && dxbc_dimensions[dimension].value != value) dimension++;
    return dimension;
}

uint32_t dxbc_primitive_vertices(uint32_t primitive) {
    static const uint8_t counts[] = {[D3D_PRIMITIVE_POINT] = 1, 2, 3, [D3D_PRIMITIVE_LINE_ADJ] = 4, 6};
    uint32_t points = primitive - D3D_PRIMITIVE_1_CONTROL_POINT_PATCH + 1;
    if (primitive < COUNT_OF(counts)) return counts[primitive];
    return points <= 32 ? points : 0;
}

const uint8_t dxbc_double_opcodes[IR_DOUBLE_OP_COUNT] = {
    [IR_DOUBLE_COPY] = DXBC_DMOV,      [IR_DOUBLE_ADD] = DXBC_DADD,        [IR_DOUBLE_MUL] = DXBC_DMUL,
    [IR_DOUBLE_DIV] = DXBC_DDIV,       [IR_DOUBLE_FMA] = DXBC_DFMA,        [IR_DOUBLE_MIN] = DXBC_DMIN,
    [IR_DOUBLE_MAX] = DXBC_DMAX,       [IR_DOUBLE_FROM_FLOAT] = DXBC_FTOD, [IR_DOUBLE_FROM_INT] = DXBC_ITOD,
    [IR_DOUBLE_FROM_UINT] = DXBC_UTOD, [IR_DOUBLE_EQ] = DXBC_DEQ,          [IR_DOUBLE_NE] = DXBC_DNE,
    [IR_DOUBLE_LT] = DXBC_DLT,         [IR_DOUBLE_GE] = DXBC_DGE,          [IR_DOUBLE_TO_FLOAT] = DXBC_DTOF,
    [IR_DOUBLE_TO_INT] = DXBC_DTOI,    [IR_DOUBLE_TO_UINT] = DXBC_DTOU};
