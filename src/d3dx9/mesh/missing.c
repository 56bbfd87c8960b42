/* The exports of this part that rhw does not implement. */
#include "d3dx9/missing.h"

MISSING(D3DXCleanMesh, 6)
MISSING(D3DXConvertMeshSubsetToSingleStrip, 5)
MISSING(D3DXConvertMeshSubsetToStrips, 7)
MISSING(D3DXCreateNPatchMesh, 2)
MISSING(D3DXCreatePMeshFromStream, 7)
MISSING(D3DXCreateSPMesh, 5)
MISSING(D3DXGenerateOutputDecl, 2)
MISSING(D3DXGeneratePMesh, 7)
MISSING(D3DXSimplifyMesh, 7)
MISSING(D3DXSplitMesh, 9)
MISSING(D3DXTessellateNPatches, 6)
