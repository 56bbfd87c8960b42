/* The DXBC instructions that sample, load, store or ask about a resource. */
#include "bytecode/dxbc/lowering.h"

typedef struct {
    DxbcLowering *lowering;
    IrBuilder *builder;
    const DxbcInstruction *instruction;
    uint32_t at; /* The resource's place among the operands. */
    const DxbcOperand *resource;
    IrSpace space;
    IrDimension dimension;
} Access;

static IrValue read_lane(const Access *access, uint32_t operand, uint32_t lane) {
    return dxbc_read_lane(access->lowering, access->instruction, operand, lane);
}

static void read_lanes(const Access *access, uint32_t operand, uint32_t count, IrValue *values) {
    for (uint32_t i = 0; i < count; i++) values[i] = read_lane(access, operand, i);
}

enum { LARGEST_SPLIT_ELEMENT = 48 };

static IrValue emit(const Access *access, IrOp op, const IrValue *arguments, uint32_t count, uint32_t detail) {
    IrBuilder *builder = access->builder;
    if (access->space != IR_GROUP_SHARED)
        return ir_emit(builder, op, arguments, count,
                       IR_IMM(.resource = {.id = access->resource->index[0],
                                           .space = access->space,
                                           .dimension = access->dimension,
                                           .detail = detail}));
    /* The shared variables lie in a row in one raw buffer. */
    const DxbcResource *variable = dxbc_find_resource(access->lowering->shader, access->resource);
    IrValue moved[IR_MEMORY_ARGUMENTS], *address = &moved[IR_MEMORY_ADDRESS];
    memcpy(moved, arguments, sizeof moved);
    if (variable->dimension == IR_STRUCTURED_BUFFER) {
        /* Threads mostly take elements side by side, so each word of a small one gets a plane. Larger ones are rows. */
        uint32_t plane =
            variable->stride && variable->stride <= LARGEST_SPLIT_ELEMENT ? variable->size / variable->stride : 0;
        IrValue within = plane ? IR(builder, IMUL, address[1], ir_bits(builder, plane)) : address[1];
        address[0] =
            IR(builder, IADD, IR(builder, IMUL, address[0], ir_bits(builder, plane ? 4 : variable->stride)), within);
        if (op != IR_ATOMIC) detail = plane;
    }
    address[0] = IR(builder, IADD, address[0], ir_bits(builder, variable->start));
    address[1] = 0;
    return ir_emit(
        builder, op, moved, count,
        IR_IMM(.resource = {.id = 0, .space = IR_GROUP_SHARED, .dimension = IR_RAW_BUFFER, .detail = detail}));
}

static DxbcVector extract(const Access *access, IrValue tuple) {
    DxbcVector vector;
    for (uint32_t i = 0; i < 4; i++) vector.lanes[i] = ir_extract(access->builder, tuple, i);
    return vector;
}

static DxbcVector spread(IrValue value) { return (DxbcVector){{value, value, value, value}}; }

static uint32_t count_extents(IrDimension dimension) {
    return dxbc_dimensions[dimension].coordinates - dxbc_dimensions[dimension].layered;
}

static void read_offsets(const Access *access, IrValue offsets[3]) {
    const int8_t *fixed = access->instruction->offsets;
    /* Offsets in a register stand before the resource, and count by their low six bits. */
    bool are_given = access->at == 3;
    for (uint32_t i = 0; i < (are_given ? 2 : count_extents(access->dimension)); i++) {
        IrValue spare = ir_bits(access->builder, 26);
        if (are_given)
            offsets[i] = IR(access->builder, ISHR, IR(access->builder, SHL, read_lane(access, 2, i), spare), spare);
        if (!are_given && (fixed[0] || fixed[1] || fixed[2])) offsets[i] = ir_bits(access->builder, (uint32_t)fixed[i]);
    }
}

static DxbcVector sample(const Access *access) {
    const DxbcInstruction *instruction = access->instruction;
    const DxbcOperand *sampler = &instruction->operands[access->at + 1];
    uint32_t opcode = instruction->opcode, extra = access->at + 2;
    IrSample sample = {
        .texture = access->resource->index[0], .sampler = sampler->index[0], .dimension = access->dimension};
    read_lanes(access, 1,
               opcode == DXBC_LOD ? count_extents(access->dimension) : dxbc_dimensions[access->dimension].coordinates,
               sample.coordinate);
    if (opcode == DXBC_LOD && dxbc_dimensions[access->dimension].layered)
        sample.coordinate[count_extents(access->dimension)] = ir_bits(access->builder, 0);
    read_offsets(access, sample.offset);
    switch (opcode) {
    case DXBC_SAMPLE: break;
    case DXBC_LOD: sample.mode = IR_SAMPLE_QUERY_LOD; break;
    case DXBC_SAMPLE_B:
    case DXBC_SAMPLE_L:
        sample.mode = opcode == DXBC_SAMPLE_B ? IR_SAMPLE_BIAS : IR_SAMPLE_LEVEL;
        sample.lod = read_lane(access, extra, 0);
        break;
    case DXBC_SAMPLE_D:
        sample.mode = IR_SAMPLE_GRADIENT;
        read_lanes(access, extra, count_extents(access->dimension), sample.ddx);
        read_lanes(access, extra + 1, count_extents(access->dimension), sample.ddy);
        break;
    default:
        if (dxbc_ops[opcode].class == DXBC_CLASS_GATHER) sample.mode = IR_SAMPLE_GATHER + dxbc_component(sampler, 0);
        if (extra < instruction->operand_count) sample.reference = read_lane(access, extra, 0);
        if (opcode != DXBC_SAMPLE_C_LZ) break;
        sample.mode = IR_SAMPLE_LEVEL;
        sample.lod = ir_bits(access->builder, 0);
    }
    DxbcVector texel;
    ir_sample(access->builder, &sample, texel.lanes);
    if (opcode == DXBC_LOD) texel.lanes[2] = texel.lanes[3] = ir_bits(access->builder, 0);
    return texel;
}

/* Gives the operand after the address. */
static uint32_t read_address(const Access *access, uint32_t operand, IrValue *arguments) {
    uint32_t opcode = access->instruction->opcode;
    if (opcode != DXBC_LD_STRUCTURED && opcode != DXBC_STORE_STRUCTURED) {
        read_lanes(access, operand, dxbc_dimensions[access->dimension].coordinates, &arguments[IR_MEMORY_ADDRESS]);
        return operand + 1;
    }
    for (uint32_t i = 0; i < 2; i++) arguments[IR_MEMORY_ADDRESS + i] = read_lane(access, operand + i, 0);
    return operand + 2;
}

static DxbcVector load(const Access *access) {
    uint32_t opcode = access->instruction->opcode;
    IrValue arguments[IR_MEMORY_ARGUMENTS] = {0};
    read_address(access, 1, arguments);
    if (opcode == DXBC_LD || opcode == DXBC_LDMS) {
        for (uint32_t i = 0; i < count_extents(access->dimension); i++)
            arguments[i] = IR(access->builder, IADD, arguments[i],
                              ir_bits(access->builder, (uint32_t)access->instruction->offsets[i]));
        if (access->dimension != IR_TYPED_BUFFER)
            arguments[IR_MEMORY_LEVEL] = opcode == DXBC_LD ? read_lane(access, 1, 3) : read_lane(access, 3, 0);
    }
    return extract(access,
                   emit(access, access->space == IR_SRV ? IR_READ : IR_MEMORY_LOAD, arguments, IR_MEMORY_ARGUMENTS, 0));
}

static void store(const Access *access) {
    IrValue arguments[IR_MEMORY_ARGUMENTS] = {0};
    uint32_t value = read_address(access, 1, arguments),
             count = (uint32_t)__builtin_ctz(~(uint32_t)access->resource->mask);
    read_lanes(access, value, access->dimension <= IR_TYPED_BUFFER ? 4 : count, &arguments[IR_MEMORY_VALUE]);
    if (arguments[IR_MEMORY_VALUE]) emit(access, IR_MEMORY_STORE, arguments, IR_MEMORY_ARGUMENTS, 0);
}

static IrValue atomic(const Access *access) {
    uint32_t opcode = access->instruction->opcode;
    if (opcode == DXBC_IMM_ATOMIC_ALLOC || opcode == DXBC_IMM_ATOMIC_CONSUME)
        return emit(access, IR_COUNTER, NULL, 0, opcode == DXBC_IMM_ATOMIC_ALLOC ? 1 : UINT32_MAX);
    IrAtomic kind = 0;
    while (dxbc_atomics[kind][0] != opcode && dxbc_atomics[kind][1] != opcode) kind++;
    IrValue arguments[IR_MEMORY_ARGUMENTS] = {0};
    uint32_t next = read_address(access, access->at + 1, arguments);
    if (kind == IR_ATOMIC_COMPARE_EXCHANGE) arguments[IR_MEMORY_VALUE + 1] = read_lane(access, next++, 0);
    arguments[IR_MEMORY_VALUE] = read_lane(access, next, 0);
    return emit(access, IR_ATOMIC, arguments, IR_MEMORY_ARGUMENTS, kind);
}

static DxbcVector size(const Access *access) {
    IrBuilder *builder = access->builder;
    uint32_t opcode = access->instruction->opcode, control = access->instruction->control;
    IrValue zero = ir_bits(builder, 0), one = ir_bits(builder, 1),
            level = opcode == DXBC_RESINFO ? read_lane(access, 1, 0) : zero;
    DxbcVector sizes = extract(access, emit(access, IR_SIZE, &level, 1, 0));
    bool has_samples =
        access->dimension == IR_TEXTURE_MULTISAMPLED || access->dimension == IR_TEXTURE_MULTISAMPLED_ARRAY;
    if (opcode == DXBC_BUFINFO) return spread(sizes.lanes[0]);
    /* Of levels and samples, a texture that is bound has only one of the kind that SIZE doesn't count. */
    if (has_samples == (opcode == DXBC_RESINFO)) sizes.lanes[3] = IR(builder, UMIN, sizes.lanes[3], one);
    if (opcode == DXBC_SAMPLEINFO) sizes = (DxbcVector){{sizes.lanes[3], zero, zero, zero}};
    if (control & (opcode == DXBC_RESINFO ? DXBC_SIZE_INTEGER : DXBC_COUNT_INTEGER)) return sizes;
    bool is_cube = access->dimension == IR_TEXTURE_CUBE || access->dimension == IR_TEXTURE_CUBE_ARRAY;
    for (uint32_t i = 0; i < 4; i++) {
        sizes.lanes[i] = IR(builder, UTOF, sizes.lanes[i]);
        if (opcode == DXBC_RESINFO && control & DXBC_SIZE_RECIPROCAL && i < count_extents(access->dimension) - is_cube)
            sizes.lanes[i] = IR(builder, RCP, sizes.lanes[i]);
    }
    return sizes;
}

static DxbcVector fetch(const Access *access) {
    uint32_t opcode = access->instruction->opcode;
    if (strchr(dxbc_ops[opcode].operands, 's')) return sample(access);
    if (dxbc_ops[opcode].class == DXBC_CLASS_LOAD) return load(access);
    if (dxbc_ops[opcode].class == DXBC_CLASS_ATOMIC) return spread(atomic(access));
    if (opcode != DXBC_SAMPLEPOS) return size(access);
    DxbcVector position =
        extract(access, emit(access, IR_SAMPLE_POSITION, (const IrValue[]){read_lane(access, 2, 0)}, 1, 0));
    position.lanes[2] = position.lanes[3] = ir_bits(access->builder, 0);
    return position;
}

void dxbc_lower_access(DxbcLowering *lowering, const DxbcInstruction *instruction) {
    const DxbcOp *op = &dxbc_ops[instruction->opcode];
    uint32_t at = (uint32_t)strcspn(op->operands, "rR"), type = instruction->operands[at].type;
    const DxbcResource *declared = dxbc_find_resource(lowering->shader, &instruction->operands[at]);
    IrSpace space = type == DXBC_RESOURCE ? IR_SRV
                    : type == DXBC_VIEW   ? IR_UAV
                    : type == DXBC_SHARED ? IR_GROUP_SHARED
                                          : IR_RASTERIZER;
    Access access = {lowering,
                     lowering->builder,
                     instruction,
                     at,
                     &instruction->operands[at],
                     space,
                     declared ? declared->dimension : IR_TEXTURE_MULTISAMPLED};
    if (op->class == DXBC_CLASS_STORE) {
        store(&access);
        return;
    }
    DxbcVector fetched = fetch(&access), result;
    for (uint32_t lane = 0; lane < 4; lane++)
        result.lanes[lane] =
            fetched.lanes[access.resource->components == 4 ? dxbc_component(access.resource, lane) : lane];
    dxbc_write_results(lowering, instruction, &result, at != 0);
}
