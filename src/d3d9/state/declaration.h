/* Vertex declarations. An FVF is turned into one when it is set. */
#pragma once
#include "d3d9/object.h"
#include "render/state.h"

/* What a D3DDECLUSAGE and its index are called in the IR. */
#define USAGE_SEMANTIC(usage, index) IR_SEMANTIC(IR_FIRST_USAGE + (usage), index)
enum { USAGE_COUNT = D3DDECLUSAGE_SAMPLE + 1 };

typedef struct {
    D3d9Object object;
    DWORD fvf;      /* 0 if no FVF describes it. */
    uint32_t count; /* Without the end marker. */
    D3DVERTEXELEMENT9 elements[MAXD3DDECLLENGTH + 1];
    /* The same, for the renderer. POSITIONT goes by the name of POSITION. */
    RenderElement render_elements[MAXD3DDECLLENGTH];
    uint16_t usages[USAGE_COUNT];              /* For each usage, a bit for each index that is there. */
    uint16_t streams;                          /* A bit for each stream that is read. */
    uint32_t vertex_sizes[RENDER_MAX_STREAMS]; /* Where each stream's last element ends. */
    bool pretransformed;
} Declaration;

/* The device's own declaration for an FVF, with no new reference. Null when memory runs out. */
Declaration *declaration_of_fvf(D3d9Device *device, DWORD fvf);
