// D3DX 11: textures from image files, shaders from source files, and loading either in the background.
#ifndef __D3DX11_H__
#define __D3DX11_H__

#include <float.h>
#include <limits.h>

#include <d3d11.h>

// For a field of D3DX11_IMAGE_LOAD_INFO: let D3DX choose, or take what the file has.
#define D3DX11_DEFAULT ((UINT)(-1))
#define D3DX11_FROM_FILE ((UINT)(-3))
#define DXGI_FORMAT_FROM_FILE ((DXGI_FORMAT)(-3))

#ifndef D3DX11INLINE
#define D3DX11INLINE inline
#endif

// The form of a call that takes the program's own kind of string.
#ifdef UNICODE
#define D3DX11_NAME_AW(name) name##W
#else
#define D3DX11_NAME_AW(name) name##A
#endif

#ifndef MAKE_DDHRESULT
#define _FACDD 0x876
#define MAKE_DDHRESULT(code) MAKE_HRESULT(1, _FACDD, code)
#endif

enum _D3DX11_ERR {
    D3DX11_ERR_CANNOT_MODIFY_INDEX_BUFFER = MAKE_DDHRESULT(2900),
    D3DX11_ERR_INVALID_MESH = MAKE_DDHRESULT(2901),
    D3DX11_ERR_CANNOT_ATTR_SORT = MAKE_DDHRESULT(2902),
    D3DX11_ERR_SKINNING_NOT_SUPPORTED = MAKE_DDHRESULT(2903),
    D3DX11_ERR_TOO_MANY_INFLUENCES = MAKE_DDHRESULT(2904),
    D3DX11_ERR_INVALID_DATA = MAKE_DDHRESULT(2905),
    D3DX11_ERR_LOADED_MESH_HAS_NO_DATA = MAKE_DDHRESULT(2906),
    D3DX11_ERR_DUPLICATE_NAMED_FRAGMENT = MAKE_DDHRESULT(2907),
    D3DX11_ERR_CANNOT_REMOVE_LAST_ITEM = MAKE_DDHRESULT(2908)
};

#include "d3dx11core.h"
#include "d3dx11tex.h"
#include "d3dx11async.h"

#endif
