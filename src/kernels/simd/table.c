/* Collects one instruction set's kernels into its KernelTable. */
#include "kernels/simd/kernel.h"

static const KernelVariant *const variant_lists[] = {PER_ISA(arithmetic_variants),     PER_ISA(control_variants),
                                                     PER_ISA(data_variants),           PER_ISA(vertex_variants),
                                                     PER_ISA(interpolation_variants),  PER_ISA(output_variants),
                                                     PER_ISA(sample_variants),         PER_ISA(read_variants),
                                                     PER_ISA(write_variants),          PER_ISA(thread_group_variants),
                                                     PER_ISA(interpolate_at_variants), PER_ISA(shared_variants),
                                                     PER_ISA(double_variants),         PER_ISA(batch_uniform_variants),
                                                     PER_ISA(array_variants),          NULL};

const KernelTable PER_ISA(kernels) = {
    .variant_lists = variant_lists,
    .assemble = PER_ISA(assemble),
    .shade_vertices = PER_ISA(shade_vertices),
    .bin = PER_ISA(bin),
    .rasterize = PER_ISA(rasterize),
    .shade_fragments = PER_ISA(shade_fragments),
    .load_planes = PER_ISA(load_planes),
    .store_planes = PER_ISA(store_planes),
    .fill_plane = PER_ISA(fill_plane),
    .run_lanes = PER_ISA(run_lanes),
    .run_program = PER_ISA(run_program),
};
