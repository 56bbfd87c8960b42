/* SetPaletteEntries and the current palette. resources/palettized.c applies that palette to textures. */
#include "d3d9/methods.h"
#include "d3d9/resources/palettized.h"
#include "d3d9/state/slot_store.h"

static HRESULT WINAPI set_entries(IDirect3DDevice9Ex *self, UINT number, const PALETTEENTRY *entries) {
    ENTER_DEVICE(self);
    if (!entries) return REFUSE("SetPaletteEntries: pEntries is null");
    device->has_stale_textures = true;

    void *palette = table_find(&device->palettes, &number, sizeof number);
    if (palette) {
        memcpy(palette, entries, PALETTE_SIZE * sizeof *entries);
        return D3D_OK;
    }

    palette = memory_duplicate(entries, PALETTE_SIZE * sizeof *entries);
    if (palette && table_set(&device->palettes, &number, sizeof number, palette)) return D3D_OK;
    memory_free(palette);
    return out_of_memory("a palette");
}

static HRESULT WINAPI get_entries(IDirect3DDevice9Ex *self, UINT number, PALETTEENTRY *entries) {
    ENTER_DEVICE(self);
    if (!entries) return REFUSE("GetPaletteEntries: pEntries is null");
    const void *palette = table_find(&device->palettes, &number, sizeof number);
    if (!palette) return DECLINE("GetPaletteEntries: palette %u was never set", number);
    memcpy(entries, palette, PALETTE_SIZE * sizeof *entries);
    return D3D_OK;
}

static HRESULT WINAPI set_current(IDirect3DDevice9Ex *self, UINT number) {
    ENTER_DEVICE(self);
    device->has_stale_textures = true;
    return slot_set(device, SLOT_PALETTE, 0, 1, &number);
}

static HRESULT WINAPI get_current(IDirect3DDevice9Ex *self, UINT *number) {
    ENTER_DEVICE(self);
    if (!number) return REFUSE("GetCurrentTexturePalette: PaletteNumber is null");
    *number = device->state.palette;
    return D3D_OK;
}

void palette_add_methods(D3d9DeviceMethods *methods) {
    methods->SetPaletteEntries = set_entries;
    methods->GetPaletteEntries = get_entries;
    methods->SetCurrentTexturePalette = set_current;
    methods->GetCurrentTexturePalette = get_current;
}
