// COM for native builds: GUIDs, IUnknown, and the macros that declare an interface to C and to C++.
#pragma once

#include "windows.h"

typedef struct _GUID {
    uint32_t Data1;
    uint16_t Data2, Data3;
    uint8_t Data4[8];
} GUID, IID, CLSID, UUID, *LPGUID;
typedef const GUID *LPCGUID;

#ifdef INITGUID
#include "initguid.h"
#elif !defined(DEFINE_GUID)
#define DEFINE_GUID(name, ...) EXTERN_C __attribute__((visibility("default"))) const GUID name
#endif

#ifdef __cplusplus
typedef const GUID &REFGUID, &REFIID, &REFCLSID;
extern "C++" {
inline bool IsEqualGUID(REFGUID a, REFGUID b) { return memcmp(&a, &b, sizeof a) == 0; }
inline bool operator==(REFGUID a, REFGUID b) { return IsEqualGUID(a, b); }
inline bool operator!=(REFGUID a, REFGUID b) { return !IsEqualGUID(a, b); }

// Gives the IID of an interface, or of a pointer or reference to one.
template <typename T> struct RhwUuid;
template <typename T> struct RhwUuid<T *> : RhwUuid<T> {};
template <typename T> struct RhwUuid<T &> : RhwUuid<T> {};
template <typename T> struct RhwUuid<const T> : RhwUuid<T> {};
}
#define __CRT_UUID_DECL(type, a, b, c, ...) \
    extern "C++" { \
    template <> struct RhwUuid<type> { \
        static REFGUID get() { \
            static const GUID guid = {a, b, c, {__VA_ARGS__}}; \
            return guid; \
        } \
    }; \
    }
#define __uuidof(type) RhwUuid<__typeof__(type)>::get()
#define IID_PPV_ARGS(pointer) __uuidof(**(pointer)), reinterpret_cast<void **>(pointer)
#define DEFINE_ENUM_FLAG_OPERATORS(type) \
    extern "C++" { \
    inline type operator|(type a, type b) { return type(int(a) | int(b)); } \
    inline type operator&(type a, type b) { return type(int(a) & int(b)); } \
    inline type operator^(type a, type b) { return type(int(a) ^ int(b)); } \
    inline type operator~(type a) { return type(~int(a)); } \
    inline type &operator|=(type &a, type b) { return a = a | b; } \
    inline type &operator&=(type &a, type b) { return a = a & b; } \
    inline type &operator^=(type &a, type b) { return a = a ^ b; } \
    }
#else
typedef const GUID *REFGUID, *REFIID, *REFCLSID;
static inline BOOL IsEqualGUID(REFGUID a, REFGUID b) { return memcmp(a, b, sizeof *a) == 0; }
#define __CRT_UUID_DECL(...)
#define DEFINE_ENUM_FLAG_OPERATORS(type)
#endif
#define IsEqualIID IsEqualGUID

#define interface struct
#define STDMETHODCALLTYPE
#define STDAPICALLTYPE
#define STDAPI EXTERN_C HRESULT
#define STDMETHODIMP HRESULT
#define STDMETHODIMP_(type) type
#define MIDL_INTERFACE(uuid) struct
#define DECLSPEC_UUID(uuid)
#define DECLSPEC_NOVTABLE
#define BEGIN_INTERFACE
#define END_INTERFACE
#define STDMETHOD(name) STDMETHOD_(HRESULT, name)
#define DECLARE_INTERFACE_IID_(name, base, uuid) DECLARE_INTERFACE_(name, base)
#ifdef CONST_VTABLE
#define CONST_VTBL const
#else
#define CONST_VTBL
#endif

#if defined(__cplusplus) && !defined(CINTERFACE)
#define STDMETHOD_(type, name) virtual type name
#define PURE = 0
#define THIS void
#define THIS_
#define DECLARE_INTERFACE(name) struct name
#define DECLARE_INTERFACE_(name, base) struct name : public base
#else
#define STDMETHOD_(type, name) type(*name)
#define PURE
#define THIS INTERFACE *This
#define THIS_ THIS,
#define DECLARE_INTERFACE(name) \
    typedef struct name { \
        CONST_VTBL struct name##Vtbl *lpVtbl; \
    } name; \
    typedef CONST_VTBL struct name##Vtbl name##Vtbl; \
    struct name##Vtbl
#define DECLARE_INTERFACE_(name, base) DECLARE_INTERFACE(name)
#define IUnknown_QueryInterface(object, iid, result) (object)->lpVtbl->QueryInterface(object, iid, result)
#define IUnknown_AddRef(object) (object)->lpVtbl->AddRef(object)
#define IUnknown_Release(object) (object)->lpVtbl->Release(object)
#endif

#define INTERFACE IUnknown
DECLARE_INTERFACE(IUnknown) {
    STDMETHOD(QueryInterface)(THIS_ REFIID iid, void **result) PURE;
    STDMETHOD_(ULONG, AddRef)(THIS) PURE;
    STDMETHOD_(ULONG, Release)(THIS) PURE;
};
#undef INTERFACE
typedef IUnknown *LPUNKNOWN;
DEFINE_GUID(IID_IUnknown, 0, 0, 0, 0xc0, 0, 0, 0, 0, 0, 0, 0x46);
__CRT_UUID_DECL(IUnknown, 0, 0, 0, 0xc0, 0, 0, 0, 0, 0, 0, 0x46)

#include "objidl.h"
