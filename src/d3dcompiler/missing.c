/* Exports that rhw does not implement. They exist so that a program which imports them still starts. */
#include "base/log.h"
#include <windows.h>

/* Only the count of the parameters matters, to the 32-bit calling convention. */
#define MISSING(name, ...) \
    HRESULT WINAPI name(__VA_ARGS__); \
    HRESULT WINAPI name(__VA_ARGS__) { \
        log_error(#name " is not supported"); \
        return E_NOTIMPL; \
    }
#define IGNORED(name) __attribute__((unused)) void *name

MISSING(D3DCompressShaders, IGNORED(count), IGNORED(shaders), IGNORED(flags), IGNORED(result))
MISSING(D3DDecompressShaders, IGNORED(bytes), IGNORED(size), IGNORED(count), IGNORED(first), IGNORED(indices),
        IGNORED(flags), IGNORED(results), IGNORED(total))
MISSING(D3DCreateFunctionLinkingGraph, IGNORED(flags), IGNORED(result))
MISSING(D3DCreateLinker, IGNORED(result))
MISSING(D3DDisassemble10Effect, IGNORED(effect), IGNORED(flags), IGNORED(result))
MISSING(D3DDisassembleRegion, IGNORED(bytes), IGNORED(size), IGNORED(flags), IGNORED(comments), IGNORED(start),
        IGNORED(count), IGNORED(end), IGNORED(result))
MISSING(D3DGetTraceInstructionOffsets, IGNORED(bytes), IGNORED(size), IGNORED(flags), IGNORED(first), IGNORED(count),
        IGNORED(offsets), IGNORED(total))
MISSING(D3DLoadModule, IGNORED(bytes), IGNORED(size), IGNORED(result))
MISSING(D3DReflectLibrary, IGNORED(bytes), IGNORED(size), IGNORED(iid), IGNORED(result))
