/* Vertex declarations. SetFVF converts its FVF code to a declaration, so draws deal with declarations alone. */
#pragma once
#include "d3d9/object.h"
#include "render/state.h"

/* The IR's semantic for a D3DDECLUSAGE and a usage index. */
#define USAGE_SEMANTIC(usage, index) IR_SEMANTIC(IR_FIRST_USAGE + (usage), index)
enum { USAGE_COUNT = D3DDECLUSAGE_SAMPLE + 1 };

typedef struct {
    D3d9Object object;
    DWORD fvf;      /* The equivalent FVF code, or 0 if there is none. */
    uint32_t count; /* The number of elements, not counting D3DDECL_END. */
    D3DVERTEXELEMENT9 elements[MAXD3DDECLLENGTH + 1];
    /* The elements in the renderer's form. POSITIONT appears here as POSITION. */
    RenderElement render_elements[MAXD3DDECLLENGTH];
    uint16_t usages[USAGE_COUNT];              /* For each D3DDECLUSAGE, a bit for each usage index present. */
    uint16_t streams;                          /* A bit for each stream that is read. */
    uint32_t vertex_sizes[RENDER_MAX_STREAMS]; /* Where each stream's last element ends. */
    bool pretransformed;
} D3d9Declaration;

/* Returns the device's cached declaration for an FVF code, without adding a reference. Null means that memory ran
 * out. */
D3d9Declaration *declaration_of_fvf(D3d9Device *device, DWORD fvf);
