/* The exports of this part that rhw does not implement. */
#include "d3dx9/missing.h"

MISSING(D3DXCreateTextA, 8)
MISSING(D3DXCreateTextW, 8)
