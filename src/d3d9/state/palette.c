/* Palettes are stored and returned, but have no effect: like shader model 3 cards, rhw cannot sample palettized
 * textures. */
#include "d3d9/methods.h"
#include "d3d9/state/slot_store.h"

enum { PALETTE_SIZE = 256 };

static HRESULT WINAPI set_entries(IDirect3DDevice9Ex *self, UINT number, const PALETTEENTRY *entries) {
    ENTER_DEVICE(self);
    if (!entries) return REFUSE("SetPaletteEntries: pEntries is null");
    for (int i = 0; i < PALETTE_SIZE; i++)
        if (entries[i].peFlags != 0xff) return REFUSE("SetPaletteEntries: a palette must be opaque");

    void *previous = table_find(&device->palettes, &number, sizeof number);
    void *copy = memory_duplicate(entries, PALETTE_SIZE * sizeof *entries);
    bool stored = copy && table_set(&device->palettes, &number, sizeof number, copy);
    memory_free(stored ? previous : copy);
    return stored ? D3D_OK : out_of_memory("a palette");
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
    return slot_set((D3d9Device *)self, SLOT_PALETTE, 0, 1, &number);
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
