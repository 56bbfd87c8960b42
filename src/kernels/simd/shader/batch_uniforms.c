/* Works out the values that are the same in all lanes of a batch, but not throughout a draw. They stand among the
 * uniforms, of which such a program takes a copy of its own. */
#include "ir/arithmetic.h"
#include "kernels/simd/compute/memory.h"

KERNEL(copy_uniforms) {
    uint32_t *copy = (uint32_t *)words_at(executor, step->result);
    if (executor->uniforms != copy)
        memcpy(copy, executor->uniforms, executor->bound->program->uniform_count * sizeof *copy);
    executor->uniforms = copy;
    return step + 1;
}

ALWAYS_INLINE void read_buffer(uint32_t words[4], const BatchUniformOp *operation, const Executor *executor, uint32_t a,
                               uint32_t b) {
    const TextureUnit *unit = &executor->bound->units[operation->imm[0]];
    BufferAddress place = operation->imm[2] == IR_RAW_BUFFER
                              ? address_in_raw(unit->element_count, unit->stride, v_uint(a))
                              : address_in_element(unit->element_count, unit->stride, v_uint(a), v_uint(b));
    UNROLL for (uint32_t i = 0; i < 4; i++) words[i] =
        place.room[0] > 4 * i ? word_load(unit->texels + place.offset[0] + 4 * i) : 0;
}

ALWAYS_INLINE void read_shared(uint32_t words[4], const BatchUniformOp *operation, const Executor *executor,
                               uint32_t index) {
    const TextureUnit *unit = &executor->scratch->buffers[SCRATCH_SHARED];
    const uint32_t size = unit->element_count * unit->stride / 4, *shared = (const uint32_t *)unit->texels,
                   first = index + operation->imm[0], plane = operation->imm[1];
    UNROLL for (uint32_t i = 0; i < 4; i++) words[i] = first + i * plane < size ? shared[first + i * plane] : 0;
}

#define IN_LINE(op) \
    case op: *result = ir_arithmetic(op, false, (const VUint[3]){v_uint(a), v_uint(b)})[0]; break;

KERNEL(run_batch_ops) {
    uint32_t *uniforms = (uint32_t *)executor->uniforms;
    for (const BatchUniformOp *operation = step->batch_ops, *end = operation + step->imm[0]; operation < end;
         operation++) {
        uint32_t *result = uniforms + operation->result, a = uniforms[operation->operands[0]],
                 b = uniforms[operation->operands[1]];
        switch (operation->op) {
            IN_LINE(IR_IADD)
            IN_LINE(IR_IMUL)
            IN_LINE(IR_SHL)
            IN_LINE(IR_ILT)
            IN_LINE(IR_IGE)
            IN_LINE(IR_ULT)
            IN_LINE(IR_UGE)
            IN_LINE(IR_ITOF)
            IN_LINE(IR_LT)
            IN_LINE(IR_GE)
            IN_LINE(IR_NOT)
        case IR_LOAD:
        case IR_STORE: *result = a; break;
        case IR_UNIFORM_ROW:
            quad_store(result, uniform_row_at(&executor->bound->buffers[operation->imm[0]], a + operation->imm[1] / 4));
            break;
        case IR_READ: read_buffer(result, operation, executor, a, b); break;
        case IR_SHARED_LOAD: read_shared(result, operation, executor, a); break;
        default:
            *result = ir_evaluate(operation->op, operation->flags,
                                  (const uint32_t[]){a, b, uniforms[operation->operands[2]]});
        }
    }
    return step + 1;
}

const KernelVariant PER_ISA(batch_uniform_variants)[] = {
    VARIANT(KERNEL_COPY_UNIFORMS, copy_uniforms), VARIANT(KERNEL_BATCH_OPS, run_batch_ops), {0}};
