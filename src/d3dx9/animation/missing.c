/* The exports of this part that rhw does not implement. */
#include "d3dx9/missing.h"

MISSING(D3DXCreateAnimationController, 5)
MISSING(D3DXCreateCompressedAnimationSet, 7)
MISSING(D3DXCreateKeyframedAnimationSet, 7)
MISSING(D3DXCreateSkinInfo, 4)
MISSING(D3DXCreateSkinInfoFVF, 4)
MISSING(D3DXCreateSkinInfoFromBlendedMesh, 4)
MISSING(D3DXFrameRegisterNamedMatrices, 2)
MISSING(D3DXLoadSkinMeshFromXof, 9)
MISSING(D3DXSaveMeshHierarchyToFileA, 5)
MISSING(D3DXSaveMeshHierarchyToFileW, 5)
MISSING(D3DXSaveMeshToXA, 7)
MISSING(D3DXSaveMeshToXW, 7)
