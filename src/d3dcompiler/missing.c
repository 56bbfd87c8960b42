/* The exports of d3dcompiler that rhw does not implement. Each logs its name and returns E_NOTIMPL. The number is the
 * function's count of arguments. */
#include "base/missing.h"

MISSING(D3DCompressShaders, 4)
MISSING(D3DCreateFunctionLinkingGraph, 2)
MISSING(D3DCreateLinker, 1)
MISSING(D3DDecompressShaders, 8)
MISSING(D3DDisassemble11Trace, 7)
MISSING(D3DDisassembleRegion, 8)
MISSING(D3DGetTraceInstructionOffsets, 7)
MISSING(D3DLoadModule, 3)
MISSING(D3DReflectLibrary, 4)
MISSING(D3DReturnFailure1, 3)
