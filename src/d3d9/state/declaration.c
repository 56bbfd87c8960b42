/* IDirect3DVertexDeclaration9, and the conversions between declarations and FVF codes. */
#include "d3d9/methods.h"
#include <assert.h>

enum { END_STREAM = 0xff, MAX_USAGE_INDEX = 15 };

static void destroy(D3d9Object *object) { memory_free(object); }

static HRESULT WINAPI get_elements(void *self, D3DVERTEXELEMENT9 *elements, UINT *count) {
    const D3d9Declaration *declaration = self;
    if (!count) return REFUSE("GetDeclaration: pNumElements is null");
    *count = declaration->count + 1;
    if (elements) memcpy(elements, declaration->elements, *count * sizeof *elements);
    return D3D_OK;
}

static IDirect3DVertexDeclaration9Vtbl declaration_methods = {
    OBJECT_METHODS(IDirect3DVertexDeclaration9), METHOD(IDirect3DVertexDeclaration9, GetDeclaration, get_elements)};
static const D3d9ObjectClass declaration_class = {&declaration_methods, {&IID_IDirect3DVertexDeclaration9}, destroy};

static uint32_t size_of_type(D3DDECLTYPE type) { return format_info(format_from_declaration_type(type))->bytes; }

static D3d9Declaration *create(D3d9Device *device, const D3DVERTEXELEMENT9 *elements, uint32_t count, DWORD fvf) {
    D3d9Declaration *declaration = object_create(device, &declaration_class, sizeof *declaration);
    if (!declaration) return NULL;

    declaration->fvf = fvf;
    declaration->count = count;
    memcpy(declaration->elements, elements, count * sizeof *elements);
    declaration->elements[count] = (D3DVERTEXELEMENT9)D3DDECL_END();

    for (uint32_t i = 0; i < count; i++) {
        D3DVERTEXELEMENT9 element = elements[i];
        bool pretransformed = element.Usage == D3DDECLUSAGE_POSITIONT && !element.UsageIndex;
        declaration->render_elements[i] =
            (RenderElement){USAGE_SEMANTIC(pretransformed ? D3DDECLUSAGE_POSITION : element.Usage, element.UsageIndex),
                            format_from_declaration_type(element.Type), (uint8_t)element.Stream, element.Offset};
        declaration->usages[element.Usage] |= 1u << element.UsageIndex;
        declaration->streams |= 1u << element.Stream;
        declaration->pretransformed |= pretransformed;
        uint32_t *size = &declaration->vertex_sizes[element.Stream];

        *size = MAX(*size, element.Offset + size_of_type(element.Type));
    }
    return declaration;
}

typedef struct {
    D3DVERTEXELEMENT9 elements[16];
    uint32_t count, size;
} FvfLayout;

static void append(FvfLayout *layout, uint32_t type, D3DDECLUSAGE usage, uint32_t index) {
    assert(layout->count < COUNT_OF(layout->elements));
    layout->elements[layout->count++] =
        (D3DVERTEXELEMENT9){0, (WORD)layout->size, (BYTE)type, D3DDECLMETHOD_DEFAULT, usage, (BYTE)index};
    layout->size += size_of_type(type);
}

static void append_blending(FvfLayout *layout, DWORD fvf, uint32_t betas) {
    bool color_last = fvf & D3DFVF_LASTBETA_D3DCOLOR;
    bool has_indices = color_last || fvf & D3DFVF_LASTBETA_UBYTE4 || betas == 5;

    uint32_t weights = betas - has_indices;

    /* With D3DFVF_XYZB2 and D3DFVF_LASTBETA_D3DCOLOR, Windows makes the weights a D3DCOLOR and the indices UBYTE4. */
    bool color_weights = color_last && betas == 2;
    if (weights)
        append(layout, color_weights ? D3DDECLTYPE_D3DCOLOR : D3DDECLTYPE_FLOAT1 + weights - 1,
               D3DDECLUSAGE_BLENDWEIGHT, 0);

    if (!has_indices) return;
    D3DDECLTYPE type = color_last ? D3DDECLTYPE_D3DCOLOR : D3DDECLTYPE_FLOAT1;
    append(layout, color_weights || fvf & D3DFVF_LASTBETA_UBYTE4 ? D3DDECLTYPE_UBYTE4 : type, D3DDECLUSAGE_BLENDINDICES,
           0);
}

static FvfLayout layout_of_fvf(DWORD fvf) {
    static const D3DDECLTYPE coordinate_types[] = {[D3DFVF_TEXTUREFORMAT1] = D3DDECLTYPE_FLOAT1,
                                                   [D3DFVF_TEXTUREFORMAT2] = D3DDECLTYPE_FLOAT2,
                                                   [D3DFVF_TEXTUREFORMAT3] = D3DDECLTYPE_FLOAT3,
                                                   [D3DFVF_TEXTUREFORMAT4] = D3DDECLTYPE_FLOAT4};
    FvfLayout layout = {0};

    DWORD position = fvf & D3DFVF_POSITION_MASK;
    if (position == D3DFVF_XYZRHW)
        append(&layout, D3DDECLTYPE_FLOAT4, D3DDECLUSAGE_POSITIONT, 0);
    else if (position)
        append(&layout, position == D3DFVF_XYZW ? D3DDECLTYPE_FLOAT4 : D3DDECLTYPE_FLOAT3, D3DDECLUSAGE_POSITION, 0);

    if (position >= D3DFVF_XYZB1 && position <= D3DFVF_XYZB5)
        append_blending(&layout, fvf, (position - D3DFVF_XYZRHW) / 2);

    if (fvf & D3DFVF_NORMAL) append(&layout, D3DDECLTYPE_FLOAT3, D3DDECLUSAGE_NORMAL, 0);
    if (fvf & D3DFVF_PSIZE) append(&layout, D3DDECLTYPE_FLOAT1, D3DDECLUSAGE_PSIZE, 0);
    if (fvf & D3DFVF_DIFFUSE) append(&layout, D3DDECLTYPE_D3DCOLOR, D3DDECLUSAGE_COLOR, 0);
    if (fvf & D3DFVF_SPECULAR) append(&layout, D3DDECLTYPE_D3DCOLOR, D3DDECLUSAGE_COLOR, 1);

    uint32_t coordinates = MIN((fvf & D3DFVF_TEXCOUNT_MASK) >> D3DFVF_TEXCOUNT_SHIFT, D3DDP_MAXTEXCOORD);
    for (uint32_t i = 0; i < coordinates; i++)
        append(&layout, coordinate_types[fvf >> (16 + 2 * i) & 3], D3DDECLUSAGE_TEXCOORD, i);
    return layout;
}

static D3d9Declaration *find_or_create(D3d9Device *device, DWORD fvf) {
    D3d9Declaration *declaration = table_find(&device->fvf_declarations, &fvf, sizeof fvf);
    if (declaration) return declaration;

    FvfLayout layout = layout_of_fvf(fvf);
    if (!(declaration = create(device, layout.elements, layout.count, fvf))) return NULL;
    object_adopt(&declaration->object);
    if (table_set(&device->fvf_declarations, &fvf, sizeof fvf, declaration)) return declaration;
    object_drop(declaration);
    return NULL;
}

D3d9Declaration *declaration_of_fvf(D3d9Device *device, DWORD fvf) {
    /* Programs call SetFVF for every draw, so a hashed cache of 16 entries stands in front of the table. */
    D3d9Declaration **recent = &device->recent_fvf_declarations[(uint32_t)(fvf * 0x9e3779b1u) >> 28];
    if (UNLIKELY(!*recent || (*recent)->fvf != fvf)) *recent = find_or_create(device, fvf);
    return *recent;
}

/* Returns the FVF code that describes exactly these elements, or 0. As on Windows, the elements must include a
 * position. */
static DWORD fvf_of_elements(const D3DVERTEXELEMENT9 *elements, uint32_t count) {
    static const DWORD size_codes[] = {D3DFVF_TEXTUREFORMAT1, D3DFVF_TEXTUREFORMAT2, D3DFVF_TEXTUREFORMAT3,
                                       D3DFVF_TEXTUREFORMAT4};
    DWORD fvf = 0;
    for (uint32_t i = 0; i < count; i++) {
        D3DVERTEXELEMENT9 element = elements[i];
        switch (element.Usage) {
        case D3DDECLUSAGE_POSITION: fvf |= element.Type == D3DDECLTYPE_FLOAT4 ? D3DFVF_XYZW : D3DFVF_XYZ; break;
        case D3DDECLUSAGE_POSITIONT: fvf |= D3DFVF_XYZRHW; break;
        case D3DDECLUSAGE_NORMAL: fvf |= D3DFVF_NORMAL; break;
        case D3DDECLUSAGE_PSIZE: fvf |= D3DFVF_PSIZE; break;
        case D3DDECLUSAGE_COLOR: fvf |= element.UsageIndex ? D3DFVF_SPECULAR : D3DFVF_DIFFUSE; break;
        case D3DDECLUSAGE_TEXCOORD:
            fvf = (fvf + D3DFVF_TEX1) | size_codes[element.Type % 4] << (16 + 2 * (element.UsageIndex % 8));
            break;
        default: return 0;
        }
    }

    FvfLayout layout = layout_of_fvf(fvf);
    bool same = layout.count == count && !memcmp(layout.elements, elements, count * sizeof *elements);
    return same && fvf & D3DFVF_POSITION_MASK ? fvf : 0;
}

static const char *check_element(D3DVERTEXELEMENT9 element) {
    if (element.Stream >= STATE_STREAMS) return "names no stream";
    if (element.Type >= D3DDECLTYPE_UNUSED) return "has no valid D3DDECLTYPE";
    if (element.Offset % 4) return "has an offset that is no multiple of 4";
    if (element.Usage >= USAGE_COUNT || element.UsageIndex > MAX_USAGE_INDEX) return "has no valid D3DDECLUSAGE";
    return NULL;
}

static HRESULT WINAPI create_declaration(IDirect3DDevice9Ex *self, const D3DVERTEXELEMENT9 *elements,
                                         IDirect3DVertexDeclaration9 **result) {
    ENTER_DEVICE(self);
    if (!elements) return REFUSE("CreateVertexDeclaration: pVertexElements is null");
    if (!result) return REFUSE("CreateVertexDeclaration: ppDecl is null");
    *result = NULL;

    uint32_t count = 0;
    for (; elements[count].Stream != END_STREAM; count++) {
        const char *problem = count == MAXD3DDECLLENGTH ? "is one too many" : check_element(elements[count]);
        if (problem) return LOG_FAILURE(LOG_WARNING, E_FAIL, "CreateVertexDeclaration: element %u %s", count, problem);
    }

    *result = (IDirect3DVertexDeclaration9 *)create(device, elements, count, fvf_of_elements(elements, count));
    return *result ? D3D_OK : out_of_memory("a vertex declaration");
}

void declaration_add_methods(D3d9DeviceMethods *methods) { methods->CreateVertexDeclaration = create_declaration; }
