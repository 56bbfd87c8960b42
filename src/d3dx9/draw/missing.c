/* The exports of this part that rhw does not implement. */
#include "d3dx9/missing.h"

MISSING(D3DXCreateFontA, 12)
MISSING(D3DXCreateFontIndirectA, 3)
MISSING(D3DXCreateFontIndirectW, 3)
MISSING(D3DXCreateFontW, 12)
MISSING(D3DXCreateTextA, 8)
MISSING(D3DXCreateTextW, 8)
