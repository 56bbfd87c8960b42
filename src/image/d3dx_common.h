/* What all versions of D3DX share: how a call is refused, how COM is called, and where a call's bytes come from. */
#pragma once
#include "base/com.h"
#include "base/memory.h"
#include "base/text.h"
#include <d3d9.h>

/* Every version has this error, under a name of its own. */
#define D3DX_INVALID_DATA MAKE_D3DHRESULT(2905)

/* These log the cause, and give the error. */
#define INVALID_CALL(...) (log_warning(__VA_ARGS__), D3DERR_INVALIDCALL)
#define INVALID_DATA(...) (log_warning(__VA_ARGS__), D3DX_INVALID_DATA)
#define NOT_IMPLEMENTED(name) (log_error("%s is not implemented", name), E_NOTIMPL)

/* Leaves the function unless its arguments meet the condition. */
#define REQUIRE(condition) \
    do { \
        if (UNLIKELY(!(condition))) return INVALID_CALL("%s needs %s", __func__, #condition); \
    } while (0)

/* Leaves the function with the call's error, if it has one. */
#define TRY(call) \
    do { \
        HRESULT try_result = (call); \
        if (FAILED(try_result)) return try_result; \
    } while (0)

#define UNPACK(...) __VA_ARGS__
#define RETAIN(object) ((void)com_retain(object))
/* Releases the object in a variable, if there is one, and leaves the variable null. */
#define RELEASE(variable) (com_release(variable), (void)((variable) = NULL))

static inline float d3dx_luminance(const float *rgb) { return rgb[0] * 0.2125f + rgb[1] * 0.7154f + rgb[2] * 0.0721f; }

enum { D3DX_MAX_FILE_SIZE = INT32_MAX };

/* In these, a path or a name is of WCHARs if `wide` is set. */

/* Adds the path to `narrow`, in the form that base/system/file.h takes. */
void d3dx_add_path(Text *narrow, const void *path, bool wide);
/* Replaces the file that Windows would open for the path, or makes a new one. */
HRESULT d3dx_write_file(const void *path, bool wide, const void *bytes, size_t size);
/* Without a type, it looks among the module's raw data and then its bitmaps. */
HRESULT d3dx_find_resource(HMODULE module, const void *name, const void *type, bool wide, const void **bytes,
                           UINT *size);
