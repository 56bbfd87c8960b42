/* Forms nrm from the dp3, rsq and mul that a normalization has been packed into. */
#include "bytecode/codegen/sm1/target.h"

/* Whether two operands have the same three lanes, in any order. */
static bool has_same_lanes(const MirOperand *a, const MirOperand *b) {
    uint32_t found_of_a = 0, found_of_b = 0;
    for (uint32_t i = 0; i < 3; i++) {
        for (uint32_t j = 0; j < 3; j++) {
            if (a->lanes[i] != b->lanes[j]) continue;
            found_of_a |= 1u << i;
            found_of_b |= 1u << j;
        }
    }
    return a->count == 3 && b->count == 3 && operands_agree(a, b) && found_of_a == 7 && found_of_b == 7;
}

/* Whether `source` is the scalar result of `producer` in every lane, and nothing else reads that. */
static bool is_sole_reader(const MirOperation *producer, const MirOperand *source, const uint32_t *reads) {
    return producer->result.count == 1 && source->file == FILE_CELLS && !source->modifiers && !producer->saturate &&
           source->lanes[0] == producer->result.lanes[0] && source->lanes[source->count - 1] == source->lanes[0] &&
           source->lanes[source->count / 2] == source->lanes[0] && reads[source->lanes[0]] == source->count;
}

/* Joins a dp3, an rsq and a mul in a row into nrm, if the product can go to the x, y and z of another temporary. */
static bool join_to_nrm(MirProgram *mir, MirOperation **operations, const uint32_t *reads) {
    const MirOperation *dot = operations[0], *root = operations[1];
    MirOperation *product = operations[2];
    if (!dot || !root || dot->opcode != D3DSIO_DP3 || root->opcode != D3DSIO_RSQ || product->opcode != D3DSIO_MUL)
        return false;

    uint32_t side = is_sole_reader(root, &product->sources[MIR_LEFT], reads);
    const MirOperand *vector = &product->sources[side];
    if (!is_sole_reader(dot, &root->sources[MIR_OPERAND], reads) ||
        !is_sole_reader(root, &product->sources[!side], reads) ||
        memcmp(dot->sources[MIR_LEFT].lanes, dot->sources[MIR_RIGHT].lanes, 3 * sizeof(MirCell)) != 0 ||
        !operands_agree(&dot->sources[MIR_LEFT], &dot->sources[MIR_RIGHT]) ||
        !has_same_lanes(&dot->sources[MIR_LEFT], vector) || cell_is_output(mir, product->result.lanes[0]) ||
        cell_info(mir, root->result.lanes[0])->is_variable || cell_info(mir, dot->result.lanes[0])->is_variable ||
        (vector->file == FILE_CELLS &&
         cell_bundle(mir, vector->lanes[0]) == cell_bundle(mir, product->result.lanes[0])))
        return false;

    const MirBundle *bundle = cell_bundle(mir, product->result.lanes[0]);
    for (uint32_t i = 0; i < bundle->count; i++) {
        uint32_t lane = 0;
        while (lane < 3 && product->result.lanes[lane] != bundle->cells[i]) lane++;
        uint32_t component = cell_info(mir, bundle->cells[i])->component;
        if (component != ANY_COMPONENT && component != lane) return false;
    }

    for (uint32_t i = 0; i < 3; i++) mir_pin(mir, product->result.lanes[i], i);
    *product = (MirOperation){.opcode = D3DSIO_NRM,
                              .traits = MIR_TUPLE | MIR_UNSWIZZLED | MIR_APART,
                              .saturate = product->saturate,
                              .source_count = 1,
                              .picks = {0, 1, 2},
                              .location = product->location,
                              .result = product->result,
                              .sources = {*vector}};
    return true;
}

void sm1_use_nrm(MirProgram *mir) {
    uint32_t *reads = CODEGEN_NEW(mir->codegen, uint32_t, mir->cells.count);
    MirOperation **operations = mir->operations.items;
    MirCell cells[MIR_MAX_READS];
    for (size_t i = 0; i < mir->operations.count; i++)
        for (uint32_t j = mir_cells_read(operations[i], cells); j--;) reads[cells[j]]++;

    for (size_t i = 0; i + 2 < mir->operations.count; i++) {
        if (!join_to_nrm(mir, &operations[i], reads)) continue;
        for (size_t j = i; j < i + 2; j++) {
            mir_detach(mir, operations[j]->result.lanes[0]);
            operations[j] = NULL;
        }
    }
    mir_compact(mir);
}
