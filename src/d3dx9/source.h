/* Most of D3DX 9's loaders come in five forms: one takes bytes in memory, and FromFileA, FromFileW, FromResourceA and
 * FromResourceW fetch the bytes first. This header fetches them, and defines those four forms from the first. */
#pragma once
#include "base/text.h"
#include "d3dx9/d3dx.h"

/* The bytes of a file or a resource. A Source must be zeroed before it is opened. */
typedef struct {
    const void *bytes;
    UINT size;
    Text path;            /* The path at which a file was found. It is empty for a resource. */
    Text contents;        /* Holds the bytes of a file that D3DX has read itself. */
    ID3DXInclude *lender; /* The program's include handler, if it supplied the bytes and must close them. */
} Source;

/* These three load a file or a resource into `source`. Call d3dx_source_close even if they fail. A file is opened
 * through `include`, unless that is null. */
HRESULT d3dx_source_open_file(Source *source, const char *path, ID3DXInclude *include);
HRESULT d3dx_source_open_wide_file(Source *source, const WCHAR *path, ID3DXInclude *include);
HRESULT d3dx_source_open_resource(Source *source, HMODULE module, const void *name, const void *type, bool wide);
void d3dx_source_close(Source *source);

/* Writes the buffer to a file if `result`, the result of making the buffer, is a success. Releases the buffer. */
HRESULT d3dx_save_buffer(HRESULT result, ID3DXBuffer *buffer, const void *path, bool wide);

/* Defines a function that evaluates `open`, and then `call` if that succeeded. Both may use the variable `source`. */
#define DEFINE_WITH_SOURCE(name, parameters, open, call) \
    HRESULT WINAPI name parameters { \
        NAME_CALL(#name); \
        Source source = {0}; \
        HRESULT result = open; \
        if (SUCCEEDED(result)) result = call; \
        d3dx_source_close(&source); \
        return result; \
    }

/* Defines <stem>FromFile<ex> and <stem>FromResource<ex>, each with A and W, which load `source` and evaluate `call`.
 * `before` and `after` are the bracketed lists of parameters around the file's name. `before` ends with a comma, unless
 * it is empty. */
#define DEFINE_SOURCE_FORMS(stem, ex, before, after, include, call) \
    DEFINE_WITH_SOURCE(stem##FromFile##ex##A, (UNPACK before const char *path, UNPACK after), \
                       d3dx_source_open_file(&source, path, include), call) \
    DEFINE_WITH_SOURCE(stem##FromFile##ex##W, (UNPACK before const WCHAR *path, UNPACK after), \
                       d3dx_source_open_wide_file(&source, path, include), call) \
    DEFINE_WITH_SOURCE(stem##FromResource##ex##A, (UNPACK before HMODULE module, const char *name, UNPACK after), \
                       d3dx_source_open_resource(&source, module, name, NULL, false), call) \
    DEFINE_WITH_SOURCE(stem##FromResource##ex##W, (UNPACK before HMODULE module, const WCHAR *name, UNPACK after), \
                       d3dx_source_open_resource(&source, module, name, NULL, true), call)
