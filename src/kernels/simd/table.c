#include "kernels/simd/kernel.h"

static const StageForm *const form_lists[] = {
    PER_ISA(arithmetic_forms),    PER_ISA(control_forms), PER_ISA(data_forms),   PER_ISA(vertex_forms),
    PER_ISA(interpolation_forms), PER_ISA(output_forms),  PER_ISA(sample_forms), PER_ISA(read_forms),
    PER_ISA(write_forms),         PER_ISA(lane_forms),    PER_ISA(spot_forms),   PER_ISA(shared_forms),
    PER_ISA(double_forms),        PER_ISA(step_forms),    PER_ISA(array_forms),  NULL};

const Kernels PER_ISA(kernels) = {
    .form_lists = form_lists,
    .assemble = PER_ISA(assemble),
    .shade_vertices = PER_ISA(shade_vertices),
    .bin = PER_ISA(bin),
    .rasterize = PER_ISA(rasterize),
    .shade_fragments = PER_ISA(shade_fragments),
    .load_planes = PER_ISA(load_planes),
    .store_planes = PER_ISA(store_planes),
    .fill_plane = PER_ISA(fill_plane),
    .run_lanes = PER_ISA(run_lanes),
    .run_group = PER_ISA(run_group),
};
