/* Stubs for what rhw does not implement: the PRT simulator, UV atlases, and rectangle and triangle patches. */
#include "base/missing.h"

MISSING(D3DXComputeIMTFromPerTexelSignal, 11)
MISSING(D3DXComputeIMTFromPerVertexSignal, 8)
MISSING(D3DXComputeIMTFromSignal, 10)
MISSING(D3DXComputeIMTFromTexture, 7)
MISSING(D3DXCreatePRTEngine, 5)
MISSING(D3DXCreatePatchMesh, 7)
MISSING(D3DXLoadPatchMeshFromXof, 8)
MISSING(D3DXRectPatchSize, 3)
MISSING(D3DXTessellateRectPatch, 5)
MISSING(D3DXTessellateTriPatch, 5)
MISSING(D3DXTriPatchSize, 3)
MISSING(D3DXUVAtlasCreate, 19)
MISSING(D3DXUVAtlasPack, 11)
MISSING(D3DXUVAtlasPartition, 17)

/* D3DX versions up to 30 export these two functions for Microsoft's own tools, and no header declares them. */
MISSING(D3DXGetTargetDescByName, 3)
MISSING(D3DXGetTargetDescByVersion, 3)
