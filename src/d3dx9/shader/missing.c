/* The exports of this part that rhw does not implement. */
#include "d3dx9/missing.h"

MISSING(D3DXCreateTextureShader, 2)
MISSING(D3DXDisassembleEffect, 3)
MISSING(D3DXFillCubeTextureTX, 2)
MISSING(D3DXFillTextureTX, 2)
MISSING(D3DXFillVolumeTextureTX, 2)
