/* Times shaders whose appends and atomic operations have a fixed order. Run it with RHW_FIXED_ORDER=0 too, to see what
 * the order costs, and with several RHW_THREADS, to see how it scales. It prints the best of five runs. */
#include "base/com.h"
#include "base/system/thread.h"
#include <d3d11.h>
#include <d3dcompiler.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 1024, THREADS = SIDE * SIDE, RUNS = 5 };

#define COMMON \
    "RWStructuredBuffer<float4> list : register(u0); RWStructuredBuffer<uint> heads : register(u1);" \
    "float4 work(float4 x, uint rounds) { [loop] for (uint i = 0; i < rounds; i++) x = sin(x.yzwx * 3 + 1); return " \
    "x; }"
#define COMPUTE(body) COMMON "[numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {" body "}"
#define LINKED_LISTS(rounds) \
    COMMON "void main(float4 p : SV_Position) { uint node = list.IncrementCounter(), next;" \
           "InterlockedExchange(heads[(uint)p.y * 1024 + (uint)p.x], node, next);" \
           "list[node] = float4(work(p, " #rounds ").xyz, next); }"

static const struct {
    const char *name, *profile, *source;
} shaders[] = {
    {"append only", "cs_5_0", COMPUTE("list[list.IncrementCounter()] = id.xyzx;")},
    {"work, append", "cs_5_0", COMPUTE("float4 x = work(id.xyzx, 8); if (x.x > 0) list[list.IncrementCounter()] = x;")},
    {"take, work, append", "cs_5_0",
     COMPUTE(
         "uint job; InterlockedAdd(heads[0], 1, job); float4 x = work(job, 8); list[list.IncrementCounter()] = x;")},
    {"pixel lists only", "ps_5_0", LINKED_LISTS(0)},
    {"pixel lists, work", "ps_5_0", LINKED_LISTS(8)},
};

static ID3D11Device *device;
static ID3D11DeviceContext *context;

static void check(HRESULT status) {
    if (FAILED(status)) exit(fprintf(stderr, "a call failed with %#x\n", (unsigned)status) != 0);
}

static void *make_shader(const char *source, const char *profile) {
    ID3DBlob *code;
    void *shader = NULL;
    check(D3DCompile(source, strlen(source), NULL, NULL, NULL, "main", profile, 0, 0, &code, NULL));
    const void *bytes = CALL(code, GetBufferPointer);
    size_t size = CALL(code, GetBufferSize);
    if (*profile == 'v') check(CALL(device, CreateVertexShader, bytes, size, NULL, (void *)&shader));
    if (*profile == 'p') check(CALL(device, CreatePixelShader, bytes, size, NULL, (void *)&shader));
    if (*profile == 'c') check(CALL(device, CreateComputeShader, bytes, size, NULL, (void *)&shader));
    com_release(code);
    return shader;
}

static ID3D11UnorderedAccessView *make_view(UINT stride) {
    D3D11_BUFFER_DESC desc = {THREADS * stride, .BindFlags = D3D11_BIND_UNORDERED_ACCESS,
                              .MiscFlags = D3D11_RESOURCE_MISC_BUFFER_STRUCTURED, .StructureByteStride = stride};
    D3D11_UNORDERED_ACCESS_VIEW_DESC counted = {.ViewDimension = D3D11_UAV_DIMENSION_BUFFER,
                                                .Buffer = {0, THREADS, D3D11_BUFFER_UAV_FLAG_COUNTER}};
    ID3D11Resource *buffer;
    ID3D11UnorderedAccessView *view;
    check(CALL(device, CreateBuffer, &desc, NULL, (void *)&buffer));
    check(CALL(device, CreateUnorderedAccessView, buffer, &counted, &view));
    com_release(buffer);
    return view;
}

int main(void) {
    check(D3D11CreateDevice(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0, D3D11_SDK_VERSION, &device, NULL,
                            &context));
    ID3D11UnorderedAccessView *views[] = {make_view(16), make_view(4)};
    const UINT counts[COUNT_OF(views)] = {0};
    ID3D11Asynchronous *event;
    check(CALL(device, CreateQuery, &(D3D11_QUERY_DESC){.Query = D3D11_QUERY_EVENT}, (void *)&event));
    CALL(context, RSSetViewports, 1, &(D3D11_VIEWPORT){0, 0, SIDE, SIDE, 0, 1});
    CALL(context, IASetPrimitiveTopology, D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
    CALL(context, VSSetShader,
         make_shader("float4 main(uint i : SV_VertexID) : SV_Position { return float4(i / 2 * 4.0 - 1, i % 2 * 4.0 - "
                     "1, 0, 1); }",
                     "vs_4_0"),
         NULL, 0);

    for (size_t i = 0; i < COUNT_OF(shaders); i++) {
        void *shader = make_shader(shaders[i].source, shaders[i].profile);
        uint64_t best = UINT64_MAX;
        for (int run = 0; run < RUNS; run++) {
            uint64_t start = clock_nanoseconds();
            if (*shaders[i].profile == 'c') {
                CALL(context, CSSetShader, shader, NULL, 0);
                CALL(context, CSSetUnorderedAccessViews, 0, COUNT_OF(views), views, counts);
                CALL(context, Dispatch, THREADS / 64, 1, 1);
            } else {
                CALL(context, PSSetShader, shader, NULL, 0);
                CALL(context, OMSetRenderTargetsAndUnorderedAccessViews, 0, NULL, NULL, 0, COUNT_OF(views), views,
                     counts);
                CALL(context, Draw, 3, 0);
            }
            CALL(context, End, event);
            while (CALL(context, GetData, event, NULL, 0, 0) == S_FALSE) continue;
            uint64_t taken = clock_nanoseconds() - start;
            best = MIN(best, taken);
        }
        printf("%-20s %7.2f ms\n", shaders[i].name, (double)best / 1e6);
        com_release(shader);
    }
    return 0;
}
