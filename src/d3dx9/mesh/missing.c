/* The exports of this part that rhw does not implement. */
#include "d3dx9/missing.h"

MISSING(D3DXCreatePMeshFromStream, 7)
MISSING(D3DXCreateSPMesh, 5)
MISSING(D3DXGeneratePMesh, 7)
MISSING(D3DXSimplifyMesh, 7)
