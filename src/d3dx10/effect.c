/* D3DX10CreateEffect* and D3DX10CreateEffectPool*. Their processor compiles its bytes, unless they are compiled
 * already, and gives the code to Direct3D 10's effects runtime. */
#include "d3dx10/internal.h"
#include <d3dcompiler.h>

typedef struct {
    ShaderRequest compiling;
    ID3D10Device *device;
    ID3D10EffectPool *pool;
    bool makes_pool;
} EffectRequest;

typedef struct {
    ID3DX11DataProcessor iface;
    EffectRequest request; /* Its strings may be gone, but `compiler` has copies. */
    ID3DX11DataProcessor *compiler;
    ID3DBlob *code;
} EffectProcessor;

/* Fails with a message for the program, as the compiler would. */
static HRESULT refuse(const EffectProcessor *processor, const char *message) {
    ID3DBlob **blob = processor->request.compiling.messages;
    if (blob && SUCCEEDED(D3DCreateBlob(strlen(message) + 1, blob)))
        memcpy(CALL(*blob, GetBufferPointer), message, strlen(message) + 1);
    return INVALID_CALL("%s", message);
}

static HRESULT WINAPI process(EffectProcessor *processor, void *bytes, SIZE_T size) {
    RELEASE(processor->code);
    if (!bytes) return FAILURE("there is no effect to load");

    if (size >= 4 && !memcmp(bytes, "DXBC", 4)) {
        HRESULT result = D3DCreateBlob(size, &processor->code);
        if (SUCCEEDED(result)) memcpy(CALL(processor->code, GetBufferPointer), bytes, size);
        return result;
    }
    if (!processor->request.compiling.profile)
        return refuse(processor, "an effect's text needs a profile, such as fx_4_0");
    return CALL(processor->compiler, Process, bytes, size);
}

static HRESULT WINAPI create_effect(EffectProcessor *processor, void **object) {
    if (!processor->code) return FAILURE("no effect has been processed");

    const EffectRequest *request = &processor->request;
    void *code = CALL(processor->code, GetBufferPointer);
    SIZE_T size = CALL(processor->code, GetBufferSize);
    UINT flags = request->compiling.effect_flags;
    if (request->makes_pool)
        return D3D10CreateEffectPoolFromMemory(code, size, flags, request->device, (ID3D10EffectPool **)object);
    return D3D10CreateEffectFromMemory(code, size, flags, request->device, request->pool, (ID3D10Effect **)object);
}

static HRESULT WINAPI destroy(EffectProcessor *processor) {
    if (processor->compiler) CALL(processor->compiler, Destroy);
    RELEASE(processor->code);
    RELEASE(processor->request.pool);
    RELEASE(processor->request.device);
    memory_free(processor);
    return S_OK;
}

static HRESULT create_processor(EffectRequest request, const void *name, bool wide, ID3DX11DataProcessor **result) {
    static const ID3DX11DataProcessorVtbl methods = {
        METHOD(ID3DX11DataProcessor, Process, process),
        METHOD(ID3DX11DataProcessor, CreateDeviceObject, create_effect),
        METHOD(ID3DX11DataProcessor, Destroy, destroy),
    };
    if (!request.device || !result) return FAILURE("an effect needs a device, and a pointer to receive the result");
    if (request.compiling.messages) *request.compiling.messages = NULL;

    EffectProcessor *processor =
        memory_duplicate(&(EffectProcessor){{&methods}, .request = request}, sizeof *processor);
    if (!processor) return E_OUTOFMEMORY;
    RETAIN(request.device);
    RETAIN(request.pool);

    request.compiling.output = &processor->code;
    HRESULT status = d3dx11_create_shader_processor(request.compiling, name, wide, &processor->compiler);
    if (FAILED(status)) destroy(processor);
    *result = FAILED(status) ? NULL : &processor->iface;
    return status;
}

#define POOL_OPTIONS \
    const D3D10_SHADER_MACRO *macros, ID3DInclude *include, LPCSTR profile, UINT flags, UINT effect_flags, \
        ID3D10Device *device
#define EFFECT_OPTIONS POOL_OPTIONS, ID3D10EffectPool *pool
#define COMPILING {NULL, macros, include, false, NULL, profile, flags, effect_flags, NULL, messages}
#define POOL_REQUEST ((EffectRequest){COMPILING, device, NULL, true})
#define EFFECT_REQUEST ((EffectRequest){COMPILING, device, pool, false})

#define DEFINE_EFFECT_FORM(From, source, loader, V, Object, KIND) \
    HRESULT WINAPI D3DX10Create##Object##From(UNPACK source, KIND##_OPTIONS, ID3DX10ThreadPump *pump, \
                                              ID3D10##Object **object, ID3DBlob **messages, HRESULT *result) { \
        NAME_CALL("D3DX10Create" #Object #From); \
        WorkItem item = {.result = result, .object = (void **)object}; \
        HRESULT status = loader; \
        if (SUCCEEDED(status)) status = create_processor(KIND##_REQUEST, path, sizeof *path > 1, &item.processor); \
        return work_item_start(status, item, (void *)pump); \
    }

#define DEFINE_EFFECT_FORMS(Object, KIND) \
    FOR_EACH_TEXT_SOURCE(DEFINE_EFFECT_FORM, const void *, 10, Object, KIND) \
    DEFINE_CALL(D3DX10CreateAsync##Object##CreateProcessor, \
                (LPCSTR name, KIND##_OPTIONS, ID3DBlob * *messages, ID3DX10DataProcessor * *result), \
                create_processor(KIND##_REQUEST, name, false, (void *)result))

DEFINE_EFFECT_FORMS(Effect, EFFECT)
DEFINE_EFFECT_FORMS(EffectPool, POOL)
