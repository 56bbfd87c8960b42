/* ID3D11Debug and ID3D10Debug. */
#include "d3d11/debug/debug_layer.h"
#include "d3d11/context/context.h"
#include "d3d11/debug/info_queue.h"
#include <stdio.h>

/* The device's lock guards all but the queue. */
struct DebugLayer {
    D3d11Interface debug, debug_of_d3d10;
    InfoQueue queue;
    UINT features, present_delay;
    D3d11Object *swap_chain; /* Not a reference, which would keep the device alive for ever. */
    Table objects;           /* From each live object's address to the object. */
};

static D3d11Device *device_of(const D3d11Interface *secondary) { return secondary->owner; }
static DebugLayer *layer_of(const D3d11Interface *secondary) { return device_of(secondary)->debug_layer; }

bool debug_layer_add_object(DebugLayer *layer, D3d11Object *object) {
    LOCK_DEVICE(object->device);
    return table_set(&layer->objects, (const void *)&object, sizeof(void *), object);
}

void debug_layer_remove_object(DebugLayer *layer, const D3d11Object *object) {
    LOCK_DEVICE(object->device);
    table_remove(&layer->objects, (const void *)&object, sizeof(void *));
    if (layer->swap_chain == object) layer->swap_chain = NULL;
}

static const char *interface_of(const D3d11Object *object) {
#define NAMED(Interface) {&IID_##Interface, #Interface}
    static const struct {
        const IID *iid;
        const char *name;
    } names[] = {NAMED(ID3D11Buffer),
                 NAMED(ID3D11Texture1D),
                 NAMED(ID3D11Texture2D),
                 NAMED(ID3D11Texture3D),
                 NAMED(ID3D11ShaderResourceView),
                 NAMED(ID3D11RenderTargetView),
                 NAMED(ID3D11DepthStencilView),
                 NAMED(ID3D11UnorderedAccessView),
                 NAMED(ID3D11VertexShader),
                 NAMED(ID3D11HullShader),
                 NAMED(ID3D11DomainShader),
                 NAMED(ID3D11GeometryShader),
                 NAMED(ID3D11PixelShader),
                 NAMED(ID3D11ComputeShader),
                 NAMED(ID3D11InputLayout),
                 NAMED(ID3D11BlendState),
                 NAMED(ID3D11DepthStencilState),
                 NAMED(ID3D11RasterizerState),
                 NAMED(ID3D11SamplerState),
                 NAMED(ID3D11Query),
                 NAMED(ID3D11Fence),
                 NAMED(ID3D11DeviceContext),
                 NAMED(ID3D11CommandList),
                 NAMED(ID3D11ClassLinkage),
                 NAMED(ID3D11ClassInstance),
                 NAMED(ID3DDeviceContextState),
                 NAMED(IDXGISwapChain)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (com_is_among(object->kind->interfaces, names[i].iid)) return names[i].name;
    return "ID3D11DeviceChild";
}

static void report_object(DebugLayer *layer, D3d11Object *object, const char *interface_name, D3D11_MESSAGE_ID id) {
    char name[256] = "", text[sizeof name + 128];
    com_get_private_data(&object->private_data, &WKPDID_D3DDebugObjectName, &(UINT){sizeof name - 1}, name);
    snprintf(text, sizeof text, "Live %s at %p, Refcount: %u%s%s", interface_name, (void *)object,
             (unsigned)object->references, *name ? ", Name: " : "", name);
    CALL((ID3D11InfoQueue *)&layer->queue, AddMessage, D3D11_MESSAGE_CATEGORY_STATE_CREATION,
         D3D11_MESSAGE_SEVERITY_WARNING, id, text);
}

static HRESULT WINAPI report_live_objects(D3d11Interface *secondary, D3D11_RLDO_FLAGS flags) {
    enum { IGNORE_INTERNAL = 4 }; /* Older headers lack D3D11_RLDO_IGNORE_INTERNAL. */
    if (!(flags & (D3D11_RLDO_SUMMARY | D3D11_RLDO_DETAIL | IGNORE_INTERNAL)) || (UINT)flags >= 2 * IGNORE_INTERNAL)
        return INVALID_ARGUMENT("ReportLiveDeviceObjects: unknown Flags %#x", flags);

    LOCK_DEVICE(device_of(secondary));
    DebugLayer *layer = layer_of(secondary);
    report_object(layer, secondary->owner, "ID3D11Device", D3D11_MESSAGE_ID_LIVE_DEVICE);
    for (size_t i = 0; flags & D3D11_RLDO_DETAIL && i < layer->objects.capacity; i++) {
        D3d11Object *object = layer->objects.slots[i].key ? layer->objects.slots[i].value : NULL;
        if (object && (object->references || !(flags & IGNORE_INTERNAL)))
            report_object(layer, object, interface_of(object), D3D11_MESSAGE_ID_UNKNOWN);
    }
    return S_OK;
}

/* The features ask for a flush or a Present after each draw. They are kept, but change nothing. */
static HRESULT WINAPI set_features(D3d11Interface *secondary, UINT features) {
    layer_of(secondary)->features = features;
    return S_OK;
}

static HRESULT WINAPI set_delay(D3d11Interface *secondary, UINT milliseconds) {
    layer_of(secondary)->present_delay = milliseconds;
    return S_OK;
}

static UINT WINAPI get_features(D3d11Interface *secondary) { return layer_of(secondary)->features; }
static UINT WINAPI get_delay(D3d11Interface *secondary) { return layer_of(secondary)->present_delay; }

static HRESULT WINAPI set_swap_chain(D3d11Interface *secondary, D3d11Object *swap_chain) {
    LOCK_DEVICE(device_of(secondary));
    DebugLayer *layer = layer_of(secondary);
    if (swap_chain && !table_find(&layer->objects, (const void *)&swap_chain, sizeof(void *)))
        return INVALID_ARGUMENT("SetSwapChain: the swap chain is another device's");
    layer->swap_chain = swap_chain;
    return S_OK;
}

static HRESULT WINAPI get_swap_chain(D3d11Interface *secondary, void **result) {
    if (!result) return INVALID_ARGUMENT("GetSwapChain: ppSwapChain is null");
    LOCK_DEVICE(device_of(secondary));
    D3d11Object *swap_chain = layer_of(secondary)->swap_chain;
    *result = swap_chain && swap_chain->references ? com_retain(swap_chain) : NULL;
    return S_OK;
}

static HRESULT validate(D3d11Interface *secondary, D3d11Context *context, bool for_dispatch) {
    if (!d3d11_unless_foreign(device_of(secondary), context))
        return INVALID_ARGUMENT("ValidateContext needs a context of its own device");
    d3d11_validate_bindings(context, for_dispatch);
    return S_OK;
}

static HRESULT WINAPI validate_for_draw(D3d11Interface *secondary, D3d11Context *context) {
    return validate(secondary, context, false);
}

static HRESULT WINAPI validate_for_dispatch(D3d11Interface *secondary, D3d11Context *context) {
    return validate(secondary, context, true);
}

static HRESULT WINAPI validate_immediate(D3d11Interface *secondary) {
    return validate(secondary, device_of(secondary)->immediate, false);
}

#define COMMON_METHODS(Interface) \
    SECONDARY_METHODS(Interface), METHOD(Interface, SetFeatureMask, set_features), \
        METHOD(Interface, GetFeatureMask, get_features), METHOD(Interface, SetPresentPerRenderOpDelay, set_delay), \
        METHOD(Interface, GetPresentPerRenderOpDelay, get_delay), METHOD(Interface, SetSwapChain, set_swap_chain), \
        METHOD(Interface, GetSwapChain, get_swap_chain)

DebugLayer *debug_layer_create(D3d11Device *device) {
    static const ID3D10DebugVtbl vtable_of_d3d10 = {COMMON_METHODS(ID3D10Debug),
                                                    METHOD(ID3D10Debug, Validate, validate_immediate)};
    static const ID3D11DebugVtbl vtable = {COMMON_METHODS(ID3D11Debug),
                                           METHOD(ID3D11Debug, ValidateContext, validate_for_draw),
                                           METHOD(ID3D11Debug, ReportLiveDeviceObjects, report_live_objects),
                                           METHOD(ID3D11Debug, ValidateContextForDispatch, validate_for_dispatch)};
    DebugLayer *layer = memory_zeroed(1, sizeof *layer);
    if (!layer) return NULL;
    layer->debug = (D3d11Interface){&vtable, device};
    layer->debug_of_d3d10 = (D3d11Interface){&vtable_of_d3d10, device};
    if (info_queue_open(&layer->queue, device)) return layer;

    debug_layer_destroy(layer);
    return NULL;
}

void debug_layer_destroy(DebugLayer *layer) {
    if (!layer) return;
    info_queue_close(&layer->queue);
    table_free(&layer->objects, NULL);
    memory_free(layer);
}

void *debug_layer_find_interface(DebugLayer *layer, REFIID iid) {
    bool has_d3d10 = device_of(&layer->debug)->has_d3d10;
    if (IsEqualGUID(iid, &IID_ID3D11Debug)) return &layer->debug;
    if (IsEqualGUID(iid, &IID_ID3D10Debug) && has_d3d10) return &layer->debug_of_d3d10;
    bool is_queue = IsEqualGUID(iid, &IID_ID3D11InfoQueue) || (IsEqualGUID(iid, &IID_ID3D10InfoQueue) && has_d3d10);
    return is_queue ? &layer->queue : NULL;
}
