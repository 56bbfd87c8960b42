/* The exports of Direct3D 10's DLLs that rhw does not implement. */
#include "base/missing.h"

/* These serve Windows' own layers and tools, rather than programs. */
WITHOUT_EFFECT(RevertToOldImplementation, 0)
MISSING(D3D10CoreRegisterLayers, 0)
MISSING(D3D10RegisterLayers, 0)

/* Windows' layers compare this number to tell that they belong together. Its high word is the API's version. */
UINT64 WINAPI D3D10GetVersion(void);
UINT64 WINAPI D3D10GetVersion(void) { return (UINT64)10 << 48; }
