/* Lowers the DXBC instructions that sample, load, store or query a resource. */
#include "bytecode/dxbc/lower/lowering.h"

/* The positions among an instruction's operands of its sources other than the resource. */
enum {
    ADDRESS = 1, /* A sample's coordinates, or the address of a load or a store. */
    RESINFO_LEVEL = 1,
    GATHER_OFFSETS = 2, /* Of gather4_po. */
    SAMPLEPOS_INDEX = 2,
    LDMS_INDEX = 3,
};
/* The lane of ld's address that holds the mip level. */
enum { LEVEL_LANE = 3 };

typedef struct {
    DxbcLowering *lowering;
    IrBuilder *builder;
    const DxbcInstruction *instruction;
    uint32_t position; /* The resource's position among the operands. */
    const DxbcOperand *resource;
    IrSpace space;
    IrDimension dimension;
} ResourceAccess;

static IrValue read_lane(const ResourceAccess *access, uint32_t operand, uint32_t lane) {
    return dxbc_read_lane(access->lowering, access->instruction, operand, lane);
}

static void read_lanes(const ResourceAccess *access, uint32_t operand, uint32_t count, IrValue *values) {
    for (uint32_t i = 0; i < count; i++) values[i] = read_lane(access, operand, i);
}

/* Turns an address within a groupshared variable into a byte offset within all of group-shared memory, where the
 * variables lie end to end. Returns the distance in words between an element's words, or 0 if they are adjacent.
 *
 * Neighbouring threads mostly access neighbouring elements. So an array of small structures is stored transposed: first
 * word 0 of every element, then word 1, and so on. A vector of threads can then use one plain load or store. */
static uint32_t locate_in_shared_memory(const ResourceAccess *access, IrValue arguments[IR_MEMORY_ARGUMENTS]) {
    enum { LARGEST_TRANSPOSED_ELEMENT = 48 };
    IrBuilder *builder = access->builder;
    const DxbcResource *variable = dxbc_find_resource(access->lowering->shader, access->resource);
    IrValue address = arguments[IR_MEMORY_ADDRESS], within = arguments[IR_MEMORY_BYTE_OFFSET];

    uint32_t word_stride = 0;
    if (variable->dimension == IR_STRUCTURED_BUFFER) {
        if (variable->stride && variable->stride <= LARGEST_TRANSPOSED_ELEMENT)
            word_stride = variable->size / variable->stride;
        if (word_stride) within = IR(builder, IMUL, within, ir_bits(builder, word_stride));
        IrValue element = IR(builder, IMUL, address, ir_bits(builder, word_stride ? 4 : variable->stride));
        address = IR(builder, IADD, element, within);
    }

    arguments[IR_MEMORY_ADDRESS] = IR(builder, IADD, address, ir_bits(builder, variable->start));
    arguments[IR_MEMORY_BYTE_OFFSET] = 0;
    return word_stride;
}

/* Emits an IR instruction that accesses the resource. `detail` becomes IrImmediates.resource.detail. */
static IrValue emit_access(const ResourceAccess *access, IrOp op, const IrValue *arguments, uint32_t count,
                           uint32_t detail) {
    IrBuilder *builder = access->builder;
    if (access->space != IR_GROUP_SHARED)
        return ir_emit(builder, op, arguments, count,
                       IR_IMM(.resource = {.id = access->resource->index[0],
                                           .space = access->space,
                                           .dimension = access->dimension,
                                           .detail = detail}));

    assert(count == IR_MEMORY_ARGUMENTS);
    IrValue located[IR_MEMORY_ARGUMENTS];
    memcpy(located, arguments, sizeof located);

    uint32_t word_stride = locate_in_shared_memory(access, located);
    if (op != IR_ATOMIC) detail = word_stride;
    return ir_emit(
        builder, op, located, count,
        IR_IMM(.resource = {.id = 0, .space = IR_GROUP_SHARED, .dimension = IR_RAW_BUFFER, .detail = detail}));
}

static DxbcVector extract(const ResourceAccess *access, IrValue tuple) {
    DxbcVector vector;
    for (uint32_t i = 0; i < 4; i++) vector.lanes[i] = ir_extract(access->builder, tuple, i);
    return vector;
}

static DxbcVector replicate(IrValue value) { return (DxbcVector){{value, value, value, value}}; }

/* How many coordinates a resource has, without an array's layer. */
static uint32_t count_extents(IrDimension dimension) {
    return dxbc_dimensions[dimension].coordinates - dxbc_dimensions[dimension].layered;
}

static void read_offsets(const ResourceAccess *access, IrValue offsets[3]) {
    const int8_t *fixed = access->instruction->offsets;
    /* gather4_po has its offsets in a register, of which the low six bits count, as a signed number. */
    bool are_given = access->instruction->opcode == DXBC_GATHER4_PO || access->instruction->opcode == DXBC_GATHER4_PO_C;

    for (uint32_t i = 0; i < (are_given ? 2 : count_extents(access->dimension)); i++) {
        IrValue spare = ir_bits(access->builder, 26);
        if (are_given)
            offsets[i] =
                IR(access->builder, ISHR, IR(access->builder, SHL, read_lane(access, GATHER_OFFSETS, i), spare), spare);
        if (!are_given && (fixed[0] || fixed[1] || fixed[2])) offsets[i] = ir_bits(access->builder, (uint32_t)fixed[i]);
    }
}

static DxbcVector sample(const ResourceAccess *access) {
    const DxbcInstruction *instruction = access->instruction;
    const DxbcOperand *sampler = dxbc_operand(instruction, 's');
    uint32_t opcode = instruction->opcode;

    /* The source after the sampler is the bias, the LOD or the reference value, or the first of the two gradients. */
    uint32_t extra = (uint32_t)(sampler - instruction->operands) + 1;
    IrSample sample = {
        .texture = access->resource->index[0], .sampler = sampler->index[0], .dimension = access->dimension};

    read_lanes(access, ADDRESS,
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

/* Reads the address that starts at `operand` into the arguments, and returns the position of the operand after it.
 * ld_structured and store_structured have the element and the byte offset as two operands. */
static uint32_t read_address(const ResourceAccess *access, uint32_t operand, IrValue *arguments) {
    uint32_t opcode = access->instruction->opcode;
    if (opcode != DXBC_LD_STRUCTURED && opcode != DXBC_STORE_STRUCTURED) {
        read_lanes(access, operand, dxbc_dimensions[access->dimension].coordinates, &arguments[IR_MEMORY_ADDRESS]);
        return operand + 1;
    }

    for (uint32_t i = 0; i < 2; i++) arguments[IR_MEMORY_ADDRESS + i] = read_lane(access, operand + i, 0);
    return operand + 2;
}

static DxbcVector lower_load(const ResourceAccess *access) {
    uint32_t opcode = access->instruction->opcode;
    IrValue arguments[IR_MEMORY_ARGUMENTS] = {0};
    read_address(access, ADDRESS, arguments);
    if (opcode == DXBC_LD || opcode == DXBC_LDMS) {
        for (uint32_t i = 0; i < count_extents(access->dimension); i++)
            arguments[i] = IR(access->builder, IADD, arguments[i],
                              ir_bits(access->builder, (uint32_t)access->instruction->offsets[i]));
        if (access->dimension != IR_TYPED_BUFFER)
            arguments[IR_MEMORY_LEVEL] =
                opcode == DXBC_LD ? read_lane(access, ADDRESS, LEVEL_LANE) : read_lane(access, LDMS_INDEX, 0);
    }

    return extract(access, emit_access(access, access->space == IR_SRV ? IR_READ : IR_MEMORY_LOAD, arguments,
                                       IR_MEMORY_ARGUMENTS, 0));
}

static void lower_store(const ResourceAccess *access) {
    IrValue arguments[IR_MEMORY_ARGUMENTS] = {0};
    uint32_t value = read_address(access, ADDRESS, arguments);
    /* A raw or structured store writes as many words as its mask has from x on. */
    uint32_t count = (uint32_t)__builtin_ctz(~(uint32_t)access->resource->mask);
    read_lanes(access, value, access->dimension <= IR_TYPED_BUFFER ? 4 : count, &arguments[IR_MEMORY_VALUE]);
    if (arguments[IR_MEMORY_VALUE]) emit_access(access, IR_MEMORY_STORE, arguments, IR_MEMORY_ARGUMENTS, 0);
}

static IrValue lower_atomic(const ResourceAccess *access) {
    uint32_t opcode = access->instruction->opcode;
    if (opcode == DXBC_IMM_ATOMIC_ALLOC || opcode == DXBC_IMM_ATOMIC_CONSUME)
        return emit_access(access, IR_COUNTER, NULL, 0, opcode == DXBC_IMM_ATOMIC_ALLOC ? 1 : UINT32_MAX);

    IrAtomic kind = 0;
    while (dxbc_atomics[kind][DXBC_WITH_RESULT] != opcode && dxbc_atomics[kind][DXBC_WITHOUT_RESULT] != opcode) kind++;
    IrValue arguments[IR_MEMORY_ARGUMENTS] = {0};
    uint32_t next = read_address(access, access->position + 1, arguments);
    if (kind == IR_ATOMIC_COMPARE_EXCHANGE) arguments[IR_MEMORY_EXPECTED] = read_lane(access, next++, 0);
    arguments[IR_MEMORY_VALUE] = read_lane(access, next, 0);
    return emit_access(access, IR_ATOMIC, arguments, IR_MEMORY_ARGUMENTS, kind);
}

/* Lowers resinfo, bufinfo or sampleinfo. */
static DxbcVector query_size(const ResourceAccess *access) {
    IrBuilder *builder = access->builder;
    uint32_t opcode = access->instruction->opcode, control = access->instruction->control;
    IrValue zero = ir_bits(builder, 0), one = ir_bits(builder, 1),
            level = opcode == DXBC_RESINFO ? read_lane(access, RESINFO_LEVEL, 0) : zero;
    DxbcVector sizes = extract(access, emit_access(access, IR_SIZE, &level, 1, 0));
    bool has_samples =
        access->dimension == IR_TEXTURE_MULTISAMPLED || access->dimension == IR_TEXTURE_MULTISAMPLED_ARRAY;
    if (opcode == DXBC_BUFINFO) return replicate(sizes.lanes[0]);

    /* SIZE's last component counts the samples of a multisampled texture, and the mip levels of any other. If the
     * instruction asks for the other count, that is 1, or 0 if no texture is bound. */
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

static DxbcVector read_resource(const ResourceAccess *access) {
    uint32_t opcode = access->instruction->opcode;
    if (strchr(dxbc_ops[opcode].operands, 's')) return sample(access);
    if (dxbc_ops[opcode].class == DXBC_CLASS_LOAD) return lower_load(access);
    if (dxbc_ops[opcode].class == DXBC_CLASS_ATOMIC) return replicate(lower_atomic(access));
    if (opcode != DXBC_SAMPLEPOS) return query_size(access);

    DxbcVector position = extract(access, emit_access(access, IR_SAMPLE_POSITION,
                                                      (const IrValue[]){read_lane(access, SAMPLEPOS_INDEX, 0)}, 1, 0));
    position.lanes[2] = position.lanes[3] = ir_bits(access->builder, 0);
    return position;
}

static IrSpace space_of(DxbcRegisterType type) {
    switch (type) {
    case DXBC_SRV: return IR_SRV;
    case DXBC_UAV: return IR_UAV;
    case DXBC_GROUP_SHARED: return IR_GROUP_SHARED;
    default: return IR_RASTERIZER;
    }
}

void dxbc_lower_access(DxbcLowering *lowering, const DxbcInstruction *instruction) {
    const DxbcOperand *resource = &instruction->operands[strcspn(dxbc_ops[instruction->opcode].operands, "rR")];
    if (!lowering->classes || !dxbc_lower_member_access(lowering, instruction))
        dxbc_lower_access_as(lowering, instruction, dxbc_accessed_dimension(lowering->shader, instruction, resource));
}

void dxbc_lower_access_as(DxbcLowering *lowering, const DxbcInstruction *instruction, IrDimension dimension) {
    const DxbcOp *op = &dxbc_ops[instruction->opcode];
    uint32_t position = (uint32_t)strcspn(op->operands, "rR"), type = instruction->operands[position].type;

    ResourceAccess access = {lowering,       lowering->builder, instruction, position, &instruction->operands[position],
                             space_of(type), dimension};
    if (op->class == DXBC_CLASS_STORE) {
        lower_store(&access);
        return;
    }

    /* The resource's swizzle applies to what has been read. An atomic that starts with its resource has no result. */
    DxbcVector fetched = read_resource(&access), result;
    for (uint32_t lane = 0; lane < 4; lane++)
        result.lanes[lane] =
            fetched.lanes[access.resource->components == 4 ? dxbc_component(access.resource, lane) : lane];
    dxbc_write_results(lowering, instruction, &result, position != 0);
}
