/* Lowers the number of registers that a shader needs at once, since there is nowhere to spill to. An operation that is
 * the last to read at least as many cells as it writes moves up to where its sources are ready. So a sum that the
 * source takes at its end is gathered as its terms arrive. */
#include "bytecode/codegen/sm1/target.h"

typedef struct CellReader {
    uint32_t position;
    struct CellReader *next;
} CellReader;

typedef struct {
    MirProgram *mir;
    MirOperations operations; /* One that has been placed is null. */
    /* By cell: the operations that read it, how many reads are still to be placed, and whether it has its value. */
    CellReader **readers;
    uint32_t *reads_left;
    bool *is_written;
    uint32_t block_end; /* The position of the next control flow. */
} PressureScheduler;

static void count_reads(PressureScheduler *scheduler) {
    const MirProgram *mir = scheduler->mir;
    for (size_t i = mir->operations.count; i--;) {
        MirCell reads[MIR_MAX_READS];
        for (uint32_t j = mir_cells_read(mir->operations.items[i], reads); j--;) {
            CellReader *reader = CODEGEN_NEW(mir->codegen, CellReader, 0);
            *reader = (CellReader){(uint32_t)i, scheduler->readers[reads[j]]};
            scheduler->readers[reads[j]] = reader;
            scheduler->reads_left[reads[j]]++;
        }
    }
}

uint32_t sm1_peak_pressure(const MirProgram *mir) {
    bool *is_live = CODEGEN_NEW(mir->codegen, bool, mir->cells.count);
    uint8_t *live_cells = CODEGEN_NEW(mir->codegen, uint8_t, mir->bundles.count);
    uint32_t pressure = 0, peak = 0;
    for (size_t i = mir->operations.count; i--;) {
        const MirOperation *operation = mir->operations.items[i];
        MirCell cells[MIR_MAX_READS + 4];
        uint32_t reads = mir_cells_read(operation, cells), count = reads;
        for (uint32_t j = mir_write_count(operation); j--;) cells[count++] = operation->result.lanes[j];

        for (uint32_t j = count; j--;) {
            uint8_t *live = &live_cells[cell_info(mir, cells[j])->bundle];
            uint32_t size = cell_bundle(mir, cells[j])->count > 1 ? 4 : 1;
            if (is_live[cells[j]] == (j < reads)) continue;
            is_live[cells[j]] = j < reads;
            if (j < reads && !(*live)++) pressure += size;
            if (j >= reads && !--*live) pressure -= size;
        }
        peak = MAX(peak, pressure);
    }
    return peak;
}

static bool should_move_up(const PressureScheduler *scheduler, const MirOperation *operation) {
    const MirProgram *mir = scheduler->mir;
    if (!operation || !mir_write_count(operation) || operation->imm[SM1_IMM_TEXTURE_TYPE]) return false;
    for (uint32_t i = 0; i < operation->result.count; i++)
        if (cell_info(mir, operation->result.lanes[i])->is_variable) return false;

    MirCell reads[MIR_MAX_READS];
    uint32_t count = mir_cells_read(operation, reads), freed = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!scheduler->is_written[reads[i]] || cell_info(mir, reads[i])->is_variable) return false;
        uint32_t own_reads = 0;
        for (uint32_t j = i; j < count; j++) own_reads += reads[j] == reads[i];
        freed += own_reads == scheduler->reads_left[reads[i]];
    }
    return freed >= (cell_is_output(mir, operation->result.lanes[0]) ? 1 : operation->result.count);
}

static void place(PressureScheduler *scheduler, uint32_t position) {
    MirOperation *operation = scheduler->operations.items[position];
    MirCell reads[MIR_MAX_READS];
    scheduler->operations.items[position] = NULL;
    ARENA_PUSH(&scheduler->mir->codegen->arena, scheduler->mir->operations, operation);
    for (uint32_t i = mir_cells_read(operation, reads); i--;) scheduler->reads_left[reads[i]]--;
    for (uint32_t i = mir_write_count(operation); i--;) scheduler->is_written[operation->result.lanes[i]] = true;
}

/* Places the operations that a placed one has made worth moving up. They share a cell with it. */
static void place_followers(PressureScheduler *scheduler, const MirOperation *placed) {
    enum { MOST_READERS = 8 };
    MirCell cells[MIR_MAX_READS + 4];
    uint32_t count = mir_cells_read(placed, cells);
    for (uint32_t i = mir_write_count(placed); i--;) cells[count++] = placed->result.lanes[i];

    for (uint32_t i = 0; i < count; i++) {
        CellReader **first = &scheduler->readers[cells[i]];
        while (*first && !scheduler->operations.items[(*first)->position]) *first = (*first)->next;
        uint32_t seen = 0;
        for (const CellReader *reader = *first; reader && seen++ < MOST_READERS; reader = reader->next)
            if (reader->position < scheduler->block_end &&
                should_move_up(scheduler, scheduler->operations.items[reader->position]))
                place(scheduler, reader->position);
    }
}

void sm1_relieve_pressure(Sm1Target *target) {
    MirProgram *mir = &target->mir;
    /* Legalization and phases take more registers, so half of them is enough to act on. */
    if (sm1_peak_pressure(mir) < 2u * mir->codegen->profile->temporaries) return;

    PressureScheduler scheduler = {.mir = mir,
                                   .readers = CODEGEN_NEW(mir->codegen, CellReader *, mir->cells.count),
                                   .reads_left = CODEGEN_NEW(mir->codegen, uint32_t, mir->cells.count),
                                   .is_written = CODEGEN_NEW(mir->codegen, bool, mir->cells.count)};
    count_reads(&scheduler);
    scheduler.operations = mir_take_operations(mir);

    MirOperation **operations = scheduler.operations.items;
    for (uint32_t i = 0, followed = 0; i < scheduler.operations.count; i++) {
        if (!operations[i]) continue;
        place(&scheduler, i);
        if (scheduler.block_end <= i) {
            scheduler.block_end = i + 1;
            while (scheduler.block_end < scheduler.operations.count &&
                   !(operations[scheduler.block_end]->traits & MIR_FLOW))
                scheduler.block_end++;
        }
        for (; followed < mir->operations.count; followed++)
            place_followers(&scheduler, mir->operations.items[followed]);
    }
}
