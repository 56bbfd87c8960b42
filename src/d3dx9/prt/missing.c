/* The exports of this part that rhw does not implement. */
#include "d3dx9/missing.h"

MISSING(D3DXCreatePRTBuffer, 4)
MISSING(D3DXCreatePRTBufferTex, 5)
MISSING(D3DXCreatePRTCompBuffer, 7)
MISSING(D3DXCreateTextureGutterHelper, 5)
MISSING(D3DXLoadPRTBufferFromFileA, 2)
MISSING(D3DXLoadPRTBufferFromFileW, 2)
MISSING(D3DXLoadPRTCompBufferFromFileA, 2)
MISSING(D3DXLoadPRTCompBufferFromFileW, 2)
MISSING(D3DXSHPRTCompSplitMeshSC, 16)
MISSING(D3DXSHPRTCompSuperCluster, 6)
MISSING(D3DXSavePRTBufferToFileA, 2)
MISSING(D3DXSavePRTBufferToFileW, 2)
MISSING(D3DXSavePRTCompBufferToFileA, 2)
MISSING(D3DXSavePRTCompBufferToFileW, 2)
