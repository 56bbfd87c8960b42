/* Vertex declarations and FVF codes: their sizes, and converting each to the other. */
#include "d3dx9/mesh/mesh.h"

UINT WINAPI D3DXGetDeclLength(const D3DVERTEXELEMENT9 *elements) {
    UINT length = 0;
    while (elements && elements[length].Stream != 0xff) length++;
    return length;
}

UINT WINAPI D3DXGetDeclVertexSize(const D3DVERTEXELEMENT9 *elements, DWORD stream) {
    if (!elements) return 0;

    UINT size = 0;
    FOR_EACH_ELEMENT(element, elements) {
        if (element->Stream == stream && element_size(element->Type))
            size = MAX(size, element->Offset + element_size(element->Type));
    }
    return size;
}

const D3DVERTEXELEMENT9 *layout_find(const MeshLayout *layout, DWORD usage, DWORD index) {
    FOR_EACH_ELEMENT(element, layout->elements) {
        if (element->Usage == usage && element->UsageIndex == index) return element;
    }
    return NULL;
}

void layout_add(MeshLayout *layout, D3DDECLTYPE type, D3DDECLUSAGE usage, uint32_t index) {
    UINT length = D3DXGetDeclLength(layout->elements);
    if (length == MAXD3DDECLLENGTH || layout_find(layout, usage, index)) return;
    layout->elements[length + 1] = layout->elements[length];
    layout->elements[length] = (D3DVERTEXELEMENT9){0, layout->stride, type, D3DDECLMETHOD_DEFAULT, usage, index};
    layout->stride += element_size(type);
}

HRESULT layout_from_elements(MeshLayout *layout, const D3DVERTEXELEMENT9 *elements) {
    if (!elements) return INVALID_CALL("the vertex declaration is null");
    if (D3DXGetDeclLength(elements) > MAXD3DDECLLENGTH)
        return INVALID_CALL("the vertex declaration has more than %d elements", MAXD3DDECLLENGTH);

    FOR_EACH_ELEMENT(element, elements) {
        if (element->Stream != 0) return INVALID_CALL("a mesh's vertex declaration may use only stream 0");
    }
    memcpy(layout->elements, elements, (D3DXGetDeclLength(elements) + 1) * sizeof *elements);
    layout->stride = D3DXGetDeclVertexSize(elements, 0);
    return D3D_OK;
}

HRESULT layout_to_elements(const MeshLayout *layout, D3DVERTEXELEMENT9 *elements) {
    if (!elements) return INVALID_CALL("the array for the vertex declaration is null");
    memcpy(elements, layout->elements, (D3DXGetDeclLength(layout->elements) + 1) * sizeof *elements);
    return D3D_OK;
}

void layout_convert(const MeshLayout *to_layout, uint8_t *to, const MeshLayout *from_layout, const uint8_t *from,
                    uint32_t count) {
    if (!memcmp(to_layout->elements, from_layout->elements,
                (D3DXGetDeclLength(from_layout->elements) + 1) * sizeof(D3DVERTEXELEMENT9))) {
        memcpy(to, from, (size_t)count * to_layout->stride);
        return;
    }

    FOR_EACH_ELEMENT(element, to_layout->elements) {
        const D3DVERTEXELEMENT9 *source = layout_find(from_layout, element->Usage, element->UsageIndex);
        if (source)
            element_convert(element->Type, to + element->Offset, to_layout->stride, source->Type, from + source->Offset,
                            from_layout->stride, count);
    }
}

/* The type of a set of texture coordinates, indexed by the set's two bits in an FVF. */
static const D3DDECLTYPE coordinate_types[] = {D3DDECLTYPE_FLOAT2, D3DDECLTYPE_FLOAT3, D3DDECLTYPE_FLOAT4,
                                               D3DDECLTYPE_FLOAT1};

static const struct {
    DWORD bit;
    D3DDECLTYPE type;
    D3DDECLUSAGE usage;
    uint32_t index;
} plain_parts[] = {
    {D3DFVF_NORMAL, D3DDECLTYPE_FLOAT3, D3DDECLUSAGE_NORMAL, 0},
    {D3DFVF_PSIZE, D3DDECLTYPE_FLOAT1, D3DDECLUSAGE_PSIZE, 0},
    {D3DFVF_DIFFUSE, D3DDECLTYPE_D3DCOLOR, D3DDECLUSAGE_COLOR, 0},
    {D3DFVF_SPECULAR, D3DDECLTYPE_D3DCOLOR, D3DDECLUSAGE_COLOR, 1},
};

/* Returns how many betas an FVF has. Betas are the DWORDs after the position: blend weights, of which the last may hold
 * matrix indices. */
static uint32_t betas_of(DWORD fvf) {
    DWORD position = fvf & D3DFVF_POSITION_MASK;
    return position >= D3DFVF_XYZB1 && position <= D3DFVF_XYZB5 ? (position - D3DFVF_XYZRHW) / 2 : 0;
}

static MeshLayout layout_of_fvf(DWORD fvf) {
    MeshLayout layout = EMPTY_LAYOUT;
    DWORD position = fvf & D3DFVF_POSITION_MASK;
    bool four = position == D3DFVF_XYZRHW || position == D3DFVF_XYZW;
    if (position)
        layout_add(&layout, four ? D3DDECLTYPE_FLOAT4 : D3DDECLTYPE_FLOAT3,
                   position == D3DFVF_XYZRHW ? D3DDECLUSAGE_POSITIONT : D3DDECLUSAGE_POSITION, 0);

    uint32_t betas = betas_of(fvf),
             indexed = betas == 5 || (betas && fvf & (D3DFVF_LASTBETA_UBYTE4 | D3DFVF_LASTBETA_D3DCOLOR));
    if (betas > indexed) layout_add(&layout, D3DDECLTYPE_FLOAT1 + betas - indexed - 1, D3DDECLUSAGE_BLENDWEIGHT, 0);
    if (indexed)
        layout_add(&layout, fvf & D3DFVF_LASTBETA_UBYTE4 ? D3DDECLTYPE_UBYTE4 : D3DDECLTYPE_D3DCOLOR,
                   D3DDECLUSAGE_BLENDINDICES, 0);

    for (size_t i = 0; i < COUNT_OF(plain_parts); i++)
        if (fvf & plain_parts[i].bit)
            layout_add(&layout, plain_parts[i].type, plain_parts[i].usage, plain_parts[i].index);
    for (uint32_t i = 0; i < (fvf & D3DFVF_TEXCOUNT_MASK) >> D3DFVF_TEXCOUNT_SHIFT; i++)
        layout_add(&layout, coordinate_types[(uint64_t)fvf >> (16 + 2 * i) & 3], D3DDECLUSAGE_TEXCOORD, i);
    return layout;
}

UINT WINAPI D3DXGetFVFVertexSize(DWORD fvf) { return layout_of_fvf(fvf).stride; }

HRESULT WINAPI D3DXDeclaratorFromFVF(DWORD fvf, D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE]) {
    NAME_CALL("D3DXDeclaratorFromFVF");
    const DWORD reserved = D3DFVF_RESERVED0 | 0x6000;
    if (!elements) return INVALID_CALL("the array for the vertex declaration is null");
    if (fvf & reserved) return INVALID_CALL("the FVF 0x%x has reserved bits set", (unsigned)fvf);
    if (betas_of(fvf) >= 5 && !(fvf & (D3DFVF_LASTBETA_UBYTE4 | D3DFVF_LASTBETA_D3DCOLOR)))
        return INVALID_CALL("D3DFVF_XYZB5 needs D3DFVF_LASTBETA_UBYTE4 or D3DFVF_LASTBETA_D3DCOLOR");
    MeshLayout layout = layout_of_fvf(fvf);
    return layout_to_elements(&layout, elements);
}

/* Returns the FVF that the elements would have if they were in an FVF's order and had an FVF's types. */
static DWORD guess_fvf(const D3DVERTEXELEMENT9 *elements) {
    DWORD fvf = 0, position = 0, betas = 0;
    FOR_EACH_ELEMENT(element, elements) {
        for (size_t i = 0; i < COUNT_OF(plain_parts); i++)
            if (element->Usage == plain_parts[i].usage &&
                (element->Usage != D3DDECLUSAGE_COLOR || element->UsageIndex == plain_parts[i].index))
                fvf |= plain_parts[i].bit;

        switch (element->Usage) {
        case D3DDECLUSAGE_POSITION: position = D3DFVF_XYZ; break;
        case D3DDECLUSAGE_POSITIONT: position = D3DFVF_XYZRHW; break;
        case D3DDECLUSAGE_BLENDWEIGHT: betas += element_size(element->Type) / 4; break;
        case D3DDECLUSAGE_BLENDINDICES:
            betas++;
            fvf |= element->Type == D3DDECLTYPE_UBYTE4 ? D3DFVF_LASTBETA_UBYTE4 : D3DFVF_LASTBETA_D3DCOLOR;
            break;
        case D3DDECLUSAGE_TEXCOORD:
            fvf = (fvf + D3DFVF_TEX1) | (element->Type + 3u) % 4 << (16 + element->UsageIndex % 8 * 2);
            break;
        }
    }
    return fvf | (betas ? D3DFVF_XYZRHW + 2 * MIN(betas, 5) : position);
}

HRESULT WINAPI D3DXFVFFromDeclarator(const D3DVERTEXELEMENT9 *elements, DWORD *fvf) {
    if (!elements || !fvf)
        return INVALID_CALL("D3DXFVFFromDeclarator: the vertex declaration or the pointer for the FVF is null");

    /* The guess is right if converting it back gives the same elements. */
    DWORD guess = guess_fvf(elements);
    MeshLayout layout = layout_of_fvf(guess);
    UINT length = D3DXGetDeclLength(elements);
    bool same = length == D3DXGetDeclLength(layout.elements);
    for (UINT i = 0; same && i < length; i++) {
        /* UsageIndex is an element's last byte, and Windows ignores it for these two usages. */
        bool any_index = elements[i].Usage == D3DDECLUSAGE_POSITION || elements[i].Usage == D3DDECLUSAGE_NORMAL;
        same = !memcmp(&elements[i], &layout.elements[i], sizeof *elements - any_index);
    }

    /* Programs call this to find out whether there is an FVF, so a failure is not logged. */
    *fvf = same ? guess : 0;
    return same ? D3D_OK : D3DERR_INVALIDCALL;
}

DWORD layout_to_fvf(const MeshLayout *layout) {
    DWORD fvf;
    return SUCCEEDED(D3DXFVFFromDeclarator(layout->elements, &fvf)) ? fvf : 0;
}
