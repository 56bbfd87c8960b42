/* Filters texels of four bytes straight from their windows. */
#include "kernels/simd/sampling/filter_bytes.h"
#include "kernels/simd/sampling/window.h"

#if LANES == 16
/* What is fixed when a variant is compiled. */
typedef struct {
    bool across, down, is_low, srgb;
} Variant;

ALWAYS_INLINE void filter_by(Bytes *blended, const Windows *windows, const Lookup *lookup, Variant variant) {
    const WindowSource source = window_source(lookup);
    FOR_EACH_BIT (vector, windows->vectors) {
        const uint8_t *corner = window_corner(windows, source, vector, 4);
        __m512i rows[WINDOW / 2];
        VUint words[4] = {0};
        UNROLL for (size_t i = 0; i < WINDOW / 2; i++) rows[i] =
            load_two_rows(corner + 2 * i * source.pitch, source.pitch);
        pick_square(words, rows, windows->places[vector], variant.across, variant.down, variant.is_low);
        blended[vector] = blend_square(words, windows->fixed[0][vector], windows->fixed[1][vector], variant.across,
                                       variant.down, variant.srgb);
    }
}

ALWAYS_INLINE void filter_by_axes(Bytes *blended, const Windows *windows, const Lookup *lookup, bool is_low,
                                  bool srgb) {
    if (windows->blends[0] && windows->blends[1])
        filter_by(blended, windows, lookup, (Variant){true, true, is_low, srgb});
    else if (windows->blends[0])
        filter_by(blended, windows, lookup, (Variant){true, false, is_low, srgb});
    else if (windows->blends[1])
        filter_by(blended, windows, lookup, (Variant){false, true, is_low, srgb});
    else
        filter_by(blended, windows, lookup, (Variant){false, false, is_low, srgb});
}

uint32_t PER_ISA(filter_windows)(const Lookup *lookup, const Results *by_byte) {
    VInt fixed[2][VECTORS];
    Windows windows;
    windows.fixed = fixed;
    if (!open_windows(&windows, lookup)) return 0;
    Bytes blended[VECTORS];
    if (lookup->decodes)
        filter_by_axes(blended, &windows, lookup, false, true);
    else if (windows.is_low)
        filter_by_axes(blended, &windows, lookup, true, false);
    else
        filter_by_axes(blended, &windows, lookup, false, false);
    write_vectors(by_byte, windows.vectors, blended);
    return windows.vectors;
}
#endif
