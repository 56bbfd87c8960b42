/* What DXGI's factory, adapter and output share, and the private interface through which a factory asks a device for a
 * swap chain. */
#pragma once
#include "base/com.h"
#include "format/api_names.h"
#include <dxgi1_6.h>
#include <stdatomic.h>

/* The start of every DXGI object. A pointer to the object is also a pointer to its COM interface. */
typedef struct {
    const void *vtable;
    const IID *const *interfaces;
    atomic_uint references;
    void *parent; /* The object has a reference on its parent. */
    PrivateData *private_data;
    void (*clean_up)(void *self); /* May be null. */
} DxgiObject;

/* Creates an object of `size` bytes that starts as a copy of `start` and is zero beyond, and queries it for `iid`. */
HRESULT dxgi_create(const DxgiObject *start, size_t size, REFIID iid, void **result);
HRESULT dxgi_create_adapter(void *factory, REFIID iid, void **result);
HRESULT dxgi_create_output(void *adapter, IDXGIOutput **result);

HRESULT WINAPI dxgi_query_interface(DxgiObject *object, REFIID iid, void **result);
ULONG WINAPI dxgi_add_ref(DxgiObject *object);
ULONG WINAPI dxgi_release(DxgiObject *object);
HRESULT WINAPI dxgi_set_private_data(DxgiObject *object, REFGUID tag, UINT size, const void *bytes);
HRESULT WINAPI dxgi_set_private_interface(DxgiObject *object, REFGUID tag, const IUnknown *value);
HRESULT WINAPI dxgi_get_private_data(DxgiObject *object, REFGUID tag, UINT *size, void *bytes);
HRESULT WINAPI dxgi_get_parent(DxgiObject *object, REFIID iid, void **result);

#define DXGI_OBJECT_METHODS(Interface) \
    METHOD(Interface, QueryInterface, dxgi_query_interface), METHOD(Interface, AddRef, dxgi_add_ref), \
        METHOD(Interface, Release, dxgi_release), METHOD(Interface, SetPrivateData, dxgi_set_private_data), \
        METHOD(Interface, SetPrivateDataInterface, dxgi_set_private_interface), \
        METHOD(Interface, GetPrivateData, dxgi_get_private_data), METHOD(Interface, GetParent, dxgi_get_parent)

/* These log why a call fails, and evaluate to the HRESULT. Start the message with the method's name, unless the method
 * has used NAME_CALL. */
#define INVALID_CALL(...) LOG_FAILURE(LOG_WARNING, DXGI_ERROR_INVALID_CALL, __VA_ARGS__)
#define INVALID_ARGUMENT(...) LOG_FAILURE(LOG_WARNING, E_INVALIDARG, __VA_ARGS__)
#define UNSUPPORTED(what) LOG_FAILURE(LOG_ERROR, DXGI_ERROR_UNSUPPORTED, "%s is not supported", what)
/* Evaluates to E_INVALIDARG, and logs the message only as information. It is for a failure that merely answers a
 * question about what the device can do. */
#define DECLINE(...) LOG_FAILURE(LOG_INFO, E_INVALIDARG, __VA_ARGS__)

/* A private COM interface of rhw's devices. The factory creates swap chains through it, since on Windows the factory
 * and the device live in different DLLs. */
typedef struct SwapChainMaker SwapChainMaker;
typedef struct {
    HRESULT(WINAPI *QueryInterface)(SwapChainMaker *self, REFIID iid, void **result);
    ULONG(WINAPI *AddRef)(SwapChainMaker *self);
    ULONG(WINAPI *Release)(SwapChainMaker *self);
    HRESULT(WINAPI *Create)(SwapChainMaker *self, IDXGIFactory *factory, HWND window, const DXGI_SWAP_CHAIN_DESC1 *desc,
                            const DXGI_SWAP_CHAIN_FULLSCREEN_DESC *fullscreen, IDXGISwapChain1 **result);
} SwapChainMakerVtbl;
struct SwapChainMaker {
    const SwapChainMakerVtbl *lpVtbl;
};
extern const IID dxgi_swap_chain_maker_iid;

/* Implements IDXGIFactory::CreateSwapChain. `factory` need not be rhw's own. */
HRESULT WINAPI dxgi_create_swap_chain(IDXGIFactory *factory, IUnknown *device, const DXGI_SWAP_CHAIN_DESC *desc,
                                      IDXGISwapChain **result);
