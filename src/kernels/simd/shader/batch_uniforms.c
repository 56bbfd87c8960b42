/* Computes the batch uniforms: values that are the same in all lanes but change while a program runs, such as loop
 * counters. They are kept among the other uniforms, of which such a program has a private copy. */
#include "ir/arithmetic.h"
#include "kernels/simd/compute/memory.h"

/* Gives the worker its own copy of the uniforms. The first batch after the program is bound makes the copy, and the
 * later batches reuse it. */
KERNEL(copy_uniforms) {
    uint32_t *copy = (uint32_t *)words_at(executor, step->result);
    if (executor->uniforms != copy)
        memcpy(copy, executor->uniforms, executor->bound->program->uniform_count * sizeof *copy);
    executor->uniforms = copy;
    return step + 1;
}

/* Reads four words from a raw buffer at the byte offset a, or from a structured buffer at the byte offset b of element
 * a. */
ALWAYS_INLINE void read_buffer(uint32_t words[4], const BatchUniformOp *operation, const Executor *executor, uint32_t a,
                               uint32_t b) {
    const TextureUnit *unit = &executor->bound->units[operation->imm.resource.unit];
    BufferAddress address = operation->imm.resource.dimension == IR_RAW_BUFFER
                                ? address_in_raw(unit->element_count, unit->stride, v_uint(a))
                                : address_in_element(unit->element_count, unit->stride, v_uint(a), v_uint(b));
    UNROLL for (uint32_t i = 0; i < 4; i++) {
        words[i] = address.room[0] > 4 * i ? word_load(unit->texels + address.offset[0] + 4 * i) : 0;
    }
}

ALWAYS_INLINE void read_shared(uint32_t words[4], const BatchUniformOp *operation, const Executor *executor,
                               uint32_t index) {
    const SharedMemory shared = shared_memory_of(executor);
    const uint32_t first = index + operation->imm.renderer.shared.first_word,
                   plane = operation->imm.renderer.shared.word_stride;
    UNROLL for (uint32_t i = 0; i < 4; i++) words[i] =
        first + i * plane < shared.word_count ? shared.words[first + i * plane] : 0;
}

/* The operations that loop counters mostly need are inlined. The rest go through the constant folder's ir_evaluate. */
#define IN_LINE(op) \
    case op: *result = formula_##op(false, (const VUint[3]){v_uint(a), v_uint(b)})[0]; break;

KERNEL(run_batch_ops) {
    uint32_t *uniforms = (uint32_t *)executor->uniforms;
    for (const BatchUniformOp *operation = step->batch_ops, *end = operation + step->imm.count; operation < end;
         operation++) {
        uint32_t *result = uniforms + operation->result;
        uint32_t a = uniforms[operation->operands[OPERAND_A]], b = uniforms[operation->operands[OPERAND_B]];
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
            quad_store(result, uniform_row_at(&executor->bound->buffers[operation->imm.ir.uniform.buffer],
                                              a + operation->imm.ir.uniform.word / 4));
            break;
        case IR_READ: read_buffer(result, operation, executor, a, b); break;
        case IR_SHARED_LOAD: read_shared(result, operation, executor, a); break;
        default:
            *result = ir_evaluate(operation->op, operation->flags,
                                  (const uint32_t[]){a, b, uniforms[operation->operands[OPERAND_C]]});
        }
    }
    return step + 1;
}

const KernelVariant PER_ISA(batch_uniform_variants)[] = {
    VARIANT(KERNEL_COPY_UNIFORMS, copy_uniforms), VARIANT(KERNEL_BATCH_OPS, run_batch_ops), {0}};
