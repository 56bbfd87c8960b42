/* Expands palettized textures to colours, and caches the results. palettized.h explains the scheme. */
#include "d3d9/resources/palettized.h"

enum { MOST_EXPANSIONS = 8 };

/* A texture's expansions form a list, with the one that was used last at its head. */
struct PaletteExpansion {
    PaletteExpansion *next;
    RenderImage *image;
    bool is_valid;
    PALETTEENTRY palette[PALETTE_SIZE];
};

static void expand_row(const uint8_t *indices, uint32_t width, bool has_alpha, const D3DCOLOR *colors, D3DCOLOR *row) {
    if (has_alpha)
        for (size_t x = 0; x < width; x++)
            row[x] = (colors[indices[2 * x]] & 0xffffff) | (D3DCOLOR)indices[2 * x + 1] << 24;
    else
        for (size_t x = 0; x < width; x++) row[x] = colors[indices[x]];
}

static void expand(const D3d9Texture *texture, const PaletteExpansion *expansion) {
    D3DCOLOR colors[PALETTE_SIZE];
    for (uint32_t i = 0; i < PALETTE_SIZE; i++) {
        PALETTEENTRY entry = expansion->palette[i];
        colors[i] = D3DCOLOR_ARGB((D3DCOLOR)entry.peFlags, entry.peRed, entry.peGreen, entry.peBlue);
    }

    for (uint32_t i = 0; i < texture->levels * texture->faces; i++) {
        RenderSurface source = texture->surfaces[i].view, destination = {expansion->image, source.level, source.layer};
        RenderPixels from = render_image_map(source, RENDER_MAP_READ);
        RenderPixels to = render_image_map(destination, i ? RENDER_MAP_WRITE : RENDER_MAP_DISCARD);
        for (size_t z = 0; z < from.depth; z++)
            for (size_t y = 0; y < from.height; y++)
                expand_row(from.bytes + z * from.slice_pitch + y * from.row_pitch, from.width,
                           texture->format->name == D3DFMT_A8P8, colors,
                           (D3DCOLOR *)(to.bytes + z * to.slice_pitch + y * to.row_pitch));
        render_image_unmap(destination);
        render_image_unmap(source);
    }
}

static PaletteExpansion *create_expansion(const D3d9Texture *texture) {
    RenderImageDesc desc = *render_image_desc(texture->surfaces->view.image);
    desc.format = FORMAT_B8G8R8A8_UNORM;
    desc.memory = NULL;

    PaletteExpansion *expansion = memory_zeroed(1, sizeof *expansion);
    if (expansion && (expansion->image = render_image_create(texture->resource.object.device->renderer, &desc)))
        return expansion;
    memory_free(expansion);
    return NULL;
}

/* Takes an expansion off the list: the one for this palette, or else one to overwrite. Returns null if there is room
 * for another instead. Valid expansions always come before invalid ones. */
static PaletteExpansion *take_expansion(D3d9Texture *texture, const PALETTEENTRY *palette) {
    uint32_t count = 0;
    for (PaletteExpansion **link = &texture->expansions; *link; link = &(*link)->next) {
        PaletteExpansion *expansion = *link;
        bool matches = !memcmp(expansion->palette, palette, sizeof expansion->palette);
        if (expansion->is_valid && !matches && ++count < MOST_EXPANSIONS) continue;
        expansion->is_valid &= matches;
        *link = expansion->next;
        return expansion;
    }
    return NULL;
}

bool palettized_expand(D3d9Texture *texture) {
    static const PALETTEENTRY white[PALETTE_SIZE] = {[0 ... PALETTE_SIZE - 1] = {0xff, 0xff, 0xff, 0xff}};
    D3d9Device *device = texture->resource.object.device;
    const PALETTEENTRY *palette = table_find(&device->palettes, &device->state.palette, sizeof device->state.palette);
    if (!palette) palette = white;

    PaletteExpansion *expansion = take_expansion(texture, palette);
    if (!expansion && !(expansion = create_expansion(texture))) return false;
    expansion->next = texture->expansions;
    texture->expansions = expansion;

    if (!expansion->is_valid) {
        memcpy(expansion->palette, palette, sizeof expansion->palette);
        expand(texture, expansion);
        expansion->is_valid = true;
    }

    if (texture->image != expansion->image) state_note_texture_change(&device->state, texture);
    texture->image = expansion->image;
    return true;
}

void palettized_invalidate(D3d9Texture *texture) {
    for (PaletteExpansion *expansion = texture->expansions; expansion; expansion = expansion->next) {
        expansion->is_valid = false;
        texture->resource.object.device->has_stale_textures = true;
    }
}

void palettized_release(D3d9Texture *texture) {
    while (texture->expansions) {
        PaletteExpansion *expansion = texture->expansions;
        texture->expansions = expansion->next;
        render_image_release(expansion->image);
        memory_free(expansion);
    }
}
