/* The fragment linker of D3DX 24 to 41, which joins pieces of shaders. Engines create a linker at startup whether or
 * not they have fragments, so creating one succeeds. Gathering, adding and linking fragments are not implemented. */
#include "d3dx9/d3dx.h"
#include "base/missing.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

typedef struct {
    ID3DXFragmentLinker iface;
    atomic_uint references;
    IDirect3DDevice9 *device;
} FragmentLinker;

static void destroy(FragmentLinker *linker) {
    RELEASE(linker->device);
    memory_free(linker);
}

DEFINE_UNKNOWN(linker, ID3DXFragmentLinker, FragmentLinker, destroy, &IID_ID3DXFragmentLinker)
DEFINE_GET_DEVICE(linker, ID3DXFragmentLinker, FragmentLinker)
DEFINE_NOTHING_TO_DO(clear_cache, ID3DXFragmentLinker)

static UINT WINAPI count_fragments(ID3DXFragmentLinker *self) { return 0; }
static D3DXHANDLE WINAPI find_by_index(ID3DXFragmentLinker *self, UINT index) { return NULL; }
static D3DXHANDLE WINAPI find_by_name(ID3DXFragmentLinker *self, const char *name) { return NULL; }

static HRESULT WINAPI describe(ID3DXFragmentLinker *self, D3DXHANDLE fragment, D3DXFRAGMENT_DESC *desc) {
    return INVALID_CALL("ID3DXFragmentLinker::GetFragmentDesc: there is no such fragment");
}

static HRESULT WINAPI get_fragment(ID3DXFragmentLinker *self, D3DXHANDLE fragment, ID3DXBuffer **buffer) {
    return INVALID_CALL("ID3DXFragmentLinker::GetFragment: there is no such fragment");
}

static HRESULT WINAPI add_fragments(ID3DXFragmentLinker *self, const DWORD *fragments) {
    return NOT_IMPLEMENTED("ID3DXFragmentLinker::AddFragments");
}

static HRESULT WINAPI get_all_fragments(ID3DXFragmentLinker *self, ID3DXBuffer **buffer) {
    return NOT_IMPLEMENTED("ID3DXFragmentLinker::GetAllFragments");
}

#define DEFINE_LINK(name, Method, Result) \
    static HRESULT WINAPI name(ID3DXFragmentLinker *self, const char *profile, DWORD flags, \
                               const D3DXHANDLE *fragments, UINT count, Result **result, ID3DXBuffer **errors) { \
        if (errors) *errors = NULL; \
        return NOT_IMPLEMENTED("ID3DXFragmentLinker::" #Method); \
    }
DEFINE_LINK(link_bytecode, LinkShader, ID3DXBuffer)
DEFINE_LINK(link_vertex_shader, LinkVertexShader, IDirect3DVertexShader9)
DEFINE_LINK(link_pixel_shader, LinkPixelShader, IDirect3DPixelShader9)

static const ID3DXFragmentLinkerVtbl methods = {
    UNKNOWN_METHODS(linker),
    .GetDevice = linker_get_device,
    .GetNumberOfFragments = count_fragments,
    .GetFragmentHandleByIndex = find_by_index,
    .GetFragmentHandleByName = find_by_name,
    .GetFragmentDesc = describe,
    .AddFragments = add_fragments,
    .GetAllFragments = get_all_fragments,
    .GetFragment = get_fragment,
    .LinkShader = link_bytecode,
    .LinkVertexShader = link_vertex_shader,
    .LinkPixelShader = link_pixel_shader,
    .ClearCache = clear_cache,
};

HRESULT WINAPI D3DXCreateFragmentLinker(IDirect3DDevice9 *device, UINT cache_size, ID3DXFragmentLinker **result) {
    if (!result) return INVALID_CALL("D3DXCreateFragmentLinker: the pointer for the linker is null");

    FragmentLinker *linker = memory_zeroed(1, sizeof *linker);
    *result = (ID3DXFragmentLinker *)linker;
    if (!linker) return E_OUTOFMEMORY;

    linker->iface.lpVtbl = &methods;
    linker->references = 1;
    linker->device = device;
    RETAIN(device);
    return D3D_OK;
}

HRESULT WINAPI D3DXCreateFragmentLinkerEx(IDirect3DDevice9 *device, UINT cache_size, DWORD flags,
                                          ID3DXFragmentLinker **result) {
    return D3DXCreateFragmentLinker(device, cache_size, result);
}

MISSING(D3DXGatherFragments, 7)
MISSING(D3DXGatherFragmentsFromFileA, 6)
MISSING(D3DXGatherFragmentsFromFileW, 6)
MISSING(D3DXGatherFragmentsFromResourceA, 7)
MISSING(D3DXGatherFragmentsFromResourceW, 7)
