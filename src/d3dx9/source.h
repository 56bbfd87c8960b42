/* The bytes behind the FromFile and FromResource forms of a call. */
#pragma once
#include "base/text.h"
#include "d3dx9/d3dx.h"

typedef struct {
    const void *bytes;
    UINT size;
    Text path;     /* As it was found; empty for a resource. */
    Text contents; /* Of a file. */
    ID3DXInclude *lender;
} Source;

/* Close the source whatever these give. A file is opened through `include` if there is one. */
HRESULT d3dx_source_open_file(Source *source, const char *path, ID3DXInclude *include);
HRESULT d3dx_source_open_wide_file(Source *source, const WCHAR *path, ID3DXInclude *include);
HRESULT d3dx_source_open_resource(Source *source, HMODULE module, const void *name, const void *type, bool wide);
void d3dx_source_close(Source *source);

/* Writes the buffer to a file if `result` is a success, and releases it. */
HRESULT d3dx_save_buffer(HRESULT result, ID3DXBuffer *buffer, const void *path, bool wide);

#define DEFINE_WITH_SOURCE(name, parameters, open, call) \
    HRESULT WINAPI name parameters { \
        Source source = {0}; \
        HRESULT result = open; \
        if (SUCCEEDED(result)) result = call; \
        d3dx_source_close(&source); \
        return result; \
    }

/* Defines the four forms. `before` and `after` are the parameters around the name, in brackets, and each of `before`
 * is followed by a comma. `call` has `source` to read from. */
#define DEFINE_SOURCE_FORMS(stem, ex, before, after, include, call) \
    DEFINE_WITH_SOURCE(stem##FromFile##ex##A, (UNPACK before const char *path, UNPACK after), \
                       d3dx_source_open_file(&source, path, include), call) \
    DEFINE_WITH_SOURCE(stem##FromFile##ex##W, (UNPACK before const WCHAR *path, UNPACK after), \
                       d3dx_source_open_wide_file(&source, path, include), call) \
    DEFINE_WITH_SOURCE(stem##FromResource##ex##A, (UNPACK before HMODULE module, const char *name, UNPACK after), \
                       d3dx_source_open_resource(&source, module, name, NULL, false), call) \
    DEFINE_WITH_SOURCE(stem##FromResource##ex##W, (UNPACK before HMODULE module, const WCHAR *name, UNPACK after), \
                       d3dx_source_open_resource(&source, module, name, NULL, true), call)
