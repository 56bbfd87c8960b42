// After this header, DEFINE_GUID defines its GUID instead of declaring it.
#undef DEFINE_GUID
#ifdef __cplusplus
#define RHW_GUID_LINKAGE extern "C"
#else
#define RHW_GUID_LINKAGE
#endif
#define DEFINE_GUID(name, a, b, c, ...) \
    RHW_GUID_LINKAGE __attribute__((weak, visibility("default"))) const GUID name = {a, b, c, {__VA_ARGS__}}
