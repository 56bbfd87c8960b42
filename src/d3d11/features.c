/* The device's Check methods, which tell a program what formats and optional features it has. */
#include "d3d11/resources/resource.h"

static HRESULT WINAPI check_format(D3d11Device *device, DXGI_FORMAT format, UINT *support) {
    if (!support) return INVALID_ARGUMENT("CheckFormatSupport: pFormatSupport is null");
    *support = d3d11_format_support(device->level, format);
    return *support ? S_OK : E_FAIL;
}

static HRESULT check_format2(D3d11Device *device, DXGI_FORMAT format, UINT *support) {
    enum { ATOMICS = 0x3f, TYPED_LOAD = 0x40, TYPED_STORE = 0x80, LOGIC_OP = 0x100, SHAREABLE = 0x400 };
    HRESULT status = check_format(device, format, support);
    bool has_atomics = format == DXGI_FORMAT_R32_UINT || format == DXGI_FORMAT_R32_SINT;
    bool is_unordered = *support & D3D11_FORMAT_SUPPORT_TYPED_UNORDERED_ACCESS_VIEW;
    bool has_logic_ops = *support & D3D11_FORMAT_SUPPORT_RENDER_TARGET && device->level >= D3D_FEATURE_LEVEL_10_0 &&
                         format_info(format_from_dxgi(format)->format)->channels[0].type == CHANNEL_UINT;
    bool is_shareable = *support & D3D11_FORMAT_SUPPORT_TEXTURE2D && device->level >= D3D_FEATURE_LEVEL_10_0;
    *support = is_unordered ? TYPED_LOAD | TYPED_STORE | (has_atomics ? ATOMICS : 0) : 0;
    if (has_logic_ops) *support |= LOGIC_OP;
    if (is_shareable) *support |= SHAREABLE;
    return status;
}

static HRESULT WINAPI check_multisampling(D3d11Device *device, DXGI_FORMAT format, UINT samples, UINT *qualities) {
    if (!qualities) return INVALID_ARGUMENT("CheckMultisampleQualityLevels: pNumQualityLevels is null");
    if ((UINT)format > DXGI_FORMAT_V408) return DECLINE("CheckMultisampleQualityLevels: %u is no DXGI_FORMAT", format);
    *qualities = d3d11_can_multisample(device->level, format, samples);
    return samples && samples <= D3D11_MAX_MULTISAMPLE_SAMPLE_COUNT ? S_OK : E_FAIL;
}

static HRESULT WINAPI check_multisampling1(D3d11Device *device, DXGI_FORMAT format, UINT samples, UINT flags,
                                           UINT *qualities) {
    if (flags & ~(UINT)D3D11_CHECK_MULTISAMPLE_QUALITY_LEVELS_TILED_RESOURCE)
        return INVALID_ARGUMENT("CheckMultisampleQualityLevels1: unknown Flags %#x", flags);
    HRESULT status = check_multisampling(device, format, samples, qualities);
    if (SUCCEEDED(status) && flags) *qualities = 0;
    return status;
}

#define FEATURE(level, name, ...) \
    { \
        D3D11_FEATURE_##name, D3D_FEATURE_LEVEL_##level, sizeof(D3D11_FEATURE_DATA_##name), \
            &(const D3D11_FEATURE_DATA_##name) { \
            __VA_ARGS__ \
        } \
    }
#define OPTIONS_OF_9_1 \
    .ClearView = TRUE, .CopyWithOverlap = TRUE, .ConstantBufferPartialUpdate = TRUE, .ConstantBufferOffsetting = TRUE, \
    .MapNoOverwriteOnDynamicConstantBuffer = TRUE
#define OPTIONS_OF_10_0 \
    OPTIONS_OF_9_1, .OutputMergerLogicOp = TRUE, .MapNoOverwriteOnDynamicBufferSRV = TRUE, \
        .MultisampleRTVWithForcedSampleCountOne = TRUE, .ExtendedResourceSharing = TRUE

/* A device gives a feature's first answer whose level it has. */
static const struct {
    D3D11_FEATURE feature;
    D3D_FEATURE_LEVEL level;
    size_t size;
    const void *answer;
} features[] = {
    FEATURE(9_1, THREADING, .DriverConcurrentCreates = TRUE, .DriverCommandLists = TRUE),
    FEATURE(11_0, DOUBLES, TRUE),
    FEATURE(9_1, DOUBLES, FALSE),
    FEATURE(10_0, D3D10_X_HARDWARE_OPTIONS, TRUE),
    FEATURE(9_1, D3D10_X_HARDWARE_OPTIONS, FALSE),
    FEATURE(11_0, D3D11_OPTIONS, OPTIONS_OF_10_0, .UAVOnlyRenderingForcedSampleCount = TRUE,
            .ExtendedDoublesShaderInstructions = TRUE, .SAD4ShaderInstructions = TRUE),
    FEATURE(10_0, D3D11_OPTIONS, OPTIONS_OF_10_0),
    FEATURE(9_1, D3D11_OPTIONS, OPTIONS_OF_9_1),
    FEATURE(9_1, ARCHITECTURE_INFO, .TileBasedDeferredRenderer = TRUE),
    FEATURE(9_1, D3D9_OPTIONS, .FullNonPow2TextureSupport = TRUE),
    FEATURE(9_1, SHADER_MIN_PRECISION_SUPPORT, 0),
    FEATURE(9_1, D3D9_SHADOW_SUPPORT, TRUE),
    FEATURE(11_0, D3D11_OPTIONS1, .MinMaxFiltering = TRUE, .MapOnDefaultBuffers = TRUE,
            .ClearViewAlsoSupportsDepthOnlyFormats = TRUE),
    FEATURE(9_1, D3D11_OPTIONS1, .ClearViewAlsoSupportsDepthOnlyFormats = TRUE),
    FEATURE(9_1, D3D9_SIMPLE_INSTANCING_SUPPORT, TRUE),
    FEATURE(9_1, MARKER_SUPPORT, 0),
    FEATURE(9_1, D3D9_OPTIONS1, TRUE, TRUE, TRUE, TRUE),
    FEATURE(11_0, D3D11_OPTIONS2, .PSSpecifiedStencilRefSupported = TRUE, .TypedUAVLoadAdditionalFormats = TRUE,
            .ROVsSupported = TRUE, .UnifiedMemoryArchitecture = TRUE),
    FEATURE(9_1, D3D11_OPTIONS2, .UnifiedMemoryArchitecture = TRUE),
    FEATURE(10_0, D3D11_OPTIONS3, .VPAndRTArrayIndexFromAnyShaderFeedingRasterizer = TRUE),
    FEATURE(9_1, D3D11_OPTIONS3, 0),
    FEATURE(9_1, GPU_VIRTUAL_ADDRESS_SUPPORT, .MaxGPUVirtualAddressBitsPerResource = 31,
            .MaxGPUVirtualAddressBitsPerProcess = sizeof(void *) == 4 ? 31 : 40),
    FEATURE(9_1, D3D11_OPTIONS4, 0),
    FEATURE(9_1, SHADER_CACHE, 0),
    FEATURE(10_0, D3D11_OPTIONS5, D3D11_SHARED_RESOURCE_TIER_1),
    FEATURE(9_1, D3D11_OPTIONS5, D3D11_SHARED_RESOURCE_TIER_0),
};

static HRESULT WINAPI check_feature(D3d11Device *device, D3D11_FEATURE feature, void *data, UINT size) {
    if (!data) return INVALID_ARGUMENT("CheckFeatureSupport: pFeatureSupportData is null");

    D3D11_FEATURE_DATA_FORMAT_SUPPORT *question = data;
    if (feature == D3D11_FEATURE_FORMAT_SUPPORT && size == sizeof *question)
        return check_format(device, question->InFormat, &question->OutFormatSupport);
    if (feature == D3D11_FEATURE_FORMAT_SUPPORT2 && size == sizeof *question)
        return check_format2(device, question->InFormat, &question->OutFormatSupport);

    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (features[i].feature != feature || features[i].size != size || features[i].level > device->level) continue;
        memcpy(data, features[i].answer, size);
        return S_OK;
    }
    return DECLINE("CheckFeatureSupport: there is no D3D11_FEATURE %u of %u bytes", feature, size);
}

static void WINAPI check_counter_info(IGNORED D3d11Device *device, D3D11_COUNTER_INFO *info) {
    if (info) *info = (D3D11_COUNTER_INFO){0};
}

static HRESULT WINAPI check_counter(IGNORED D3d11Device *device, IGNORED const D3D11_COUNTER_DESC *desc,
                                    IGNORED D3D11_COUNTER_TYPE *type, IGNORED UINT *active, IGNORED LPSTR name,
                                    IGNORED UINT *name_length, IGNORED LPSTR units, IGNORED UINT *units_length,
                                    IGNORED LPSTR text, IGNORED UINT *text_length) {
    return DECLINE("CheckCounter: the device has no counters");
}

static HRESULT WINAPI create_counter(D3d11Device *device, IGNORED const D3D11_COUNTER_DESC *desc, void **result) {
    BEGIN_CREATION("CreateCounter", result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;
    return DECLINE("the device has no counters");
}

void d3d11_add_feature_checks(D3d11DeviceMethods *methods) {
    SET_METHOD(methods, CheckFormatSupport, check_format);
    SET_METHOD(methods, CheckMultisampleQualityLevels, check_multisampling);
    SET_METHOD(methods, CheckMultisampleQualityLevels1, check_multisampling1);
    SET_METHOD(methods, CheckFeatureSupport, check_feature);
    SET_METHOD(methods, CheckCounterInfo, check_counter_info);
    SET_METHOD(methods, CheckCounter, check_counter);
    SET_METHOD(methods, CreateCounter, create_counter);
}
