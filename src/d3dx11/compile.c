/* D3DX11Compile* and D3DX11PreprocessShader*. D3DCompile and D3DPreprocess do the work. Includes are read from files,
 * unless the program passes its own ID3DInclude. */
#include "base/arena.h"
#include "d3dx11/forms.h"
#include <d3dcompiler.h>

typedef struct {
    ID3DX11DataProcessor iface;
    ShaderRequest request;
    Arena strings; /* Holds copies of the request's strings, which the program may free before they are used. */
    bool lacks_memory;
} ShaderProcessor;

static HRESULT WINAPI process(ID3DX11DataProcessor *self, void *text, SIZE_T size) {
    const ShaderRequest *request = &((ShaderProcessor *)self)->request;
    ID3DInclude *include = request->include ? request->include : D3D_COMPILE_STANDARD_FILE_INCLUDE;
    if (request->only_preprocesses)
        return D3DPreprocess(text, size, request->name, request->macros, include, request->output, request->messages);
    return D3DCompile(text, size, request->name, request->macros, include, request->entry, request->profile,
                      request->flags, request->effect_flags, request->output, request->messages);
}

/* Does nothing, since Process has already made the blobs, which need no device. */
static HRESULT WINAPI create_device_object(ID3DX11DataProcessor *self IGNORED, void **object IGNORED) { return S_OK; }

static HRESULT WINAPI destroy(ID3DX11DataProcessor *self) {
    arena_free(&((ShaderProcessor *)self)->strings);
    memory_free(self);
    return S_OK;
}

static const char *keep_string(ShaderProcessor *processor, const char *string) {
    const char *copy = string ? arena_string(&processor->strings, string, strlen(string)) : NULL;
    processor->lacks_memory |= string && !copy;
    return copy;
}

static const D3D_SHADER_MACRO *keep_macros(ShaderProcessor *processor, const D3D_SHADER_MACRO *macros) {
    size_t count = 0;
    while (macros && macros[count].Name) count++;

    D3D_SHADER_MACRO *copy = ARENA_NEW(&processor->strings, D3D_SHADER_MACRO, count + 1);
    processor->lacks_memory |= !copy;
    for (size_t i = 0; copy && i < count; i++)
        copy[i] =
            (D3D_SHADER_MACRO){keep_string(processor, macros[i].Name), keep_string(processor, macros[i].Definition)};
    return copy;
}

HRESULT d3dx11_create_shader_processor(ShaderRequest request, const void *name, bool wide,
                                       ID3DX11DataProcessor **result) {
    static const ID3DX11DataProcessorVtbl methods = {process, create_device_object, destroy};
    if (!result) return WRONG_ARGUMENT("there is no pointer to receive the shader's processor");
    *result = NULL;

    ShaderProcessor *processor = memory_zeroed(1, sizeof *processor);
    if (!processor) return E_OUTOFMEMORY;

    processor->iface.lpVtbl = &methods;
    Text narrow = {0};
    if (name) d3dx_add_path(&narrow, name, wide);
    processor->lacks_memory = narrow.failed;
    request.name = keep_string(processor, narrow.characters);
    text_free(&narrow);
    request.entry = keep_string(processor, request.entry);
    request.profile = keep_string(processor, request.profile);
    request.macros = keep_macros(processor, request.macros);
    processor->request = request;

    if (processor->lacks_memory) {
        destroy(&processor->iface);
        return E_OUTOFMEMORY;
    }
    *result = &processor->iface;
    return S_OK;
}

HRESULT d3dx11_start_shader(HRESULT status, WorkItem item, const void *name, bool wide, ShaderRequest request,
                            ID3DX11ThreadPump *pump) {
    if (request.output) *request.output = NULL;
    if (request.messages) *request.messages = NULL;

    if (SUCCEEDED(status)) status = d3dx11_create_shader_processor(request, name, wide, &item.processor);
    return work_item_start(status, item, pump);
}

DEFINE_SHADER_FORMS(11)
