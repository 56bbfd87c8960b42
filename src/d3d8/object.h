/* Direct3D 8 has no objects of its own. Each object of Direct3D 9 starts with two vtable pointers, and the address of
 * the second is its Direct3D 8 interface. So the two APIs share reference counts, private data and identity, and most
 * methods of Direct3D 8 only step back by one pointer and call the Direct3D 9 method of the same name. */
#pragma once
#include "d3d8/api.h"
#include "d3d9/device.h"

/* Returns the Direct3D 9 object behind a Direct3D 8 interface. Null gives null. */
static inline void *as9(const void *interface8) { return interface8 ? (char *)interface8 - sizeof(void *) : NULL; }

/* Gives a Direct3D 9 object a Direct3D 8 interface with these methods, and returns it. Null gives null. */
static inline void *as8(void *object, const void *vtable) {
    if (!object) return NULL;
    D3d8Vtable *interface8 = (D3d8Vtable *)((char *)object + sizeof(void *));
    atomic_store_explicit(interface8, vtable, memory_order_relaxed);
    return (void *)interface8;
}

/* These are as8 for the kinds of object. A resource is a buffer, a texture, a surface or a volume. */
void *d3d8_factory(IDirect3D9Ex *factory);
void *d3d8_device(D3d9Device *device);
void *d3d8_resource(void *resource);

/* Starts a method of the device, as ENTER_DEVICE does. */
#define ENTER_DEVICE8(self) ENTER_DEVICE(as9(self))
/* Calls a method of the Direct3D 9 device behind `self`. */
#define CALL9(self, method, ...) CALL((IDirect3DDevice9 *)as9(self), method, ##__VA_ARGS__)

/* Finishes a method that returns a resource. `result` holds what the Direct3D 9 method gave, if that succeeded. */
static inline HRESULT d3d8_give_resource(HRESULT status, void *result) {
    if (SUCCEEDED(status)) *(void **)result = d3d8_resource(*(void **)result);
    return status;
}

/* FORWARD(Interface, Result, Method, parameter types...) defines a function, named FORWARDED(Interface, Method), that
 * passes a call on to that method of a Direct3D 9 interface. */
#define FORWARDED(Interface, Method) forward_##Interface##_##Method
#define FORWARD(Interface, Result, Method, ...) \
    static Result WINAPI FORWARDED(Interface, Method)(void *self EACH_TYPE(PARAMETER, ##__VA_ARGS__)) { \
        Interface *object = (Interface *)((char *)self - sizeof(void *)); \
        return object->lpVtbl->Method(object EACH_TYPE(ARGUMENT, ##__VA_ARGS__)); \
    }

#define PARAMETER(Type, name) , Type name
#define ARGUMENT(Type, name) , name
#define EACH_TYPE(F, ...) \
    TENTH(F, ##__VA_ARGS__, EACH_8, EACH_7, EACH_6, EACH_5, EACH_4, EACH_3, EACH_2, EACH_1, EACH_0, )(F, ##__VA_ARGS__)
#define TENTH(a, b, c, d, e, f, g, h, i, tenth, ...) tenth
#define EACH_0(F)
#define EACH_1(F, Type) F(Type, p1)
#define EACH_2(F, Type, ...) F(Type, p2) EACH_1(F, __VA_ARGS__)
#define EACH_3(F, Type, ...) F(Type, p3) EACH_2(F, __VA_ARGS__)
#define EACH_4(F, Type, ...) F(Type, p4) EACH_3(F, __VA_ARGS__)
#define EACH_5(F, Type, ...) F(Type, p5) EACH_4(F, __VA_ARGS__)
#define EACH_6(F, Type, ...) F(Type, p6) EACH_5(F, __VA_ARGS__)
#define EACH_7(F, Type, ...) F(Type, p7) EACH_6(F, __VA_ARGS__)
#define EACH_8(F, Type, ...) F(Type, p8) EACH_7(F, __VA_ARGS__)

static inline ULONG WINAPI d3d8_add_ref(void *self) { return CALL((IUnknown *)as9(self), AddRef); }
static inline ULONG WINAPI d3d8_release(void *self) { return CALL((IUnknown *)as9(self), Release); }

#define UNKNOWN8_METHODS(Interface, query) \
    METHOD(Interface, QueryInterface, query), METHOD(Interface, AddRef, d3d8_add_ref), \
        METHOD(Interface, Release, d3d8_release)
