/* The bilinear filter for texels of four 8-bit channels, straight from their windows (see window.h). */
#include "kernels/simd/sampling/filter_bytes.h"
#include "kernels/simd/sampling/window.h"

#if LANES > 4
/* What is constant in one compiled copy of filter_by. `across` and `down` say along which axes it blends. */
typedef struct {
    bool across, down, uses_upper_half, srgb;
} WindowVariant;

ALWAYS_INLINE void filter_by(FixedTexels *blended, const TexelWindows *windows, const Lookup *lookup,
                             WindowVariant variant) {
    const WindowSource source = window_source(lookup);
    FOR_EACH_BIT (vector, windows->vectors) {
        const uint8_t *origin = window_origin(windows, source, vector, 4);
        VUint words[4] = {0};
        read_footprint(words, origin, source.pitch, 4, 0, windows->positions[vector], variant.across, variant.down,
                       variant.uses_upper_half);
        blended[vector] = filter_bilinear(words, windows->fixed[0][vector], windows->fixed[1][vector], variant.across,
                                          variant.down, variant.srgb);
    }
}

ALWAYS_INLINE void filter_by_axes(FixedTexels *blended, const TexelWindows *windows, const Lookup *lookup,
                                  bool uses_upper_half, bool srgb) {
    if (windows->blends[0] && windows->blends[1])
        filter_by(blended, windows, lookup, (WindowVariant){true, true, uses_upper_half, srgb});
    else if (windows->blends[0])
        filter_by(blended, windows, lookup, (WindowVariant){true, false, uses_upper_half, srgb});
    else if (windows->blends[1])
        filter_by(blended, windows, lookup, (WindowVariant){false, true, uses_upper_half, srgb});
    else
        filter_by(blended, windows, lookup, (WindowVariant){false, false, uses_upper_half, srgb});
}

uint32_t PER_ISA(filter_windows)(FixedTexels *blended, const Lookup *lookup) {
    VInt fixed[2][VECTORS];
    TexelWindows windows;
    windows.fixed = fixed;
    if (!open_windows(&windows, lookup)) return 0;

    if (lookup->decodes_srgb)
        filter_by_axes(blended, &windows, lookup, false, true);
    else if (windows.uses_upper_half)
        filter_by_axes(blended, &windows, lookup, true, false);
    else
        filter_by_axes(blended, &windows, lookup, false, false);
    return windows.vectors;
}
#endif
