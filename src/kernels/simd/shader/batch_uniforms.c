/* Works out the values that are the same in all lanes of a batch, but not throughout a draw. They stand among the
 * uniforms, of which such a program takes a copy of its own. */
#include "ir/arithmetic.h"
#include "kernels/simd/compute/memory.h"

STAGE(copy_uniforms) {
    uint32_t *copy = (uint32_t *)words_at(machine, stage->result);
    if (machine->uniforms != copy)
        memcpy(copy, machine->uniforms, machine->bound->program->uniform_count * sizeof *copy);
    machine->uniforms = copy;
    return stage + 1;
}

ALWAYS_INLINE void read_buffer(uint32_t words[4], const BatchStep *step, const Machine *machine, uint32_t a,
                               uint32_t b) {
    const TextureUnit *unit = &machine->bound->units[step->imm[0]];
    BufferPlace place = step->imm[2] == IR_RAW_BUFFER
                            ? place_in_raw(unit->element_count, unit->stride, v_uint(a))
                            : place_in_element(unit->element_count, unit->stride, v_uint(a), v_uint(b));
    UNROLL for (uint32_t i = 0; i < 4; i++) words[i] =
        place.room[0] > 4 * i ? word_load(unit->texels + place.offset[0] + 4 * i) : 0;
}

ALWAYS_INLINE void read_shared(uint32_t words[4], const BatchStep *step, const Machine *machine, uint32_t index) {
    const TextureUnit *unit = &machine->scratch->buffers[SCRATCH_SHARED];
    const uint32_t size = unit->element_count * unit->stride / 4, *shared = (const uint32_t *)unit->texels,
                   first = index + step->imm[0], plane = step->imm[1];
    UNROLL for (uint32_t i = 0; i < 4; i++) words[i] = first + i * plane < size ? shared[first + i * plane] : 0;
}

#define IN_LINE(op) \
    case op: *result = ir_arithmetic(op, false, (const VUint[3]){v_uint(a), v_uint(b)})[0]; break;

STAGE(take_steps) {
    uint32_t *uniforms = (uint32_t *)machine->uniforms;
    for (const BatchStep *step = stage->steps, *end = step + stage->imm[0]; step < end; step++) {
        uint32_t *result = uniforms + step->result, a = uniforms[step->operands[0]], b = uniforms[step->operands[1]];
        switch (step->op) {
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
            quad_store(result, uniform_row_at(&machine->bound->buffers[step->imm[0]], a + step->imm[1] / 4));
            break;
        case IR_READ: read_buffer(result, step, machine, a, b); break;
        case IR_SHARED_LOAD: read_shared(result, step, machine, a); break;
        default: *result = ir_evaluate(step->op, step->flags, (const uint32_t[]){a, b, uniforms[step->operands[2]]});
        }
    }
    return stage + 1;
}

const StageForm PER_ISA(step_forms)[] = {FORM(STAGE_COPY_UNIFORMS, copy_uniforms), FORM(STAGE_STEPS, take_steps), {0}};
