/* Compiling, and the thread pump. */
#include "base/system/file.h"
#include "common.h"
#include <pthread.h>
#include <unistd.h>

static const char source[] = "float4 main() : SV_Target { return TINT; }";
static const D3D_SHADER_MACRO macros[] = {{"TINT", "0.25"}, {0}};

TEST(a_shader_compiles_or_says_why_not) {
    ID3DBlob *code, *messages;
    ID3D11PixelShader *shader;
    assert_ok(D3DX11CompileFromMemory(source, sizeof source - 1, "tint.hlsl", macros, NULL, "main", "ps_4_0", 0, 0,
                                      NULL, &code, NULL, NULL));
    assert_ok(CALL(device, CreatePixelShader, BYTES_OF(code), SIZE_OF(code), NULL, &shader));
    com_release(shader);
    com_release(code);

    assert_int_equal(D3DX11CompileFromMemory(source, sizeof source - 1, "tint.hlsl", NULL, NULL, "main", "ps_4_0", 0, 0,
                                             NULL, &code, &messages, NULL),
                     E_FAIL);
    assert_null(code);
    assert_non_null(strstr(BYTES_OF(messages), "tint.hlsl(1,"));
    com_release(messages);
}

TEST(an_include_is_found_beside_its_file) {
    char folder[] = "/tmp/rhw-XXXXXX", shader[64], header[64];
    assert_non_null(mkdtemp(folder));
    snprintf(shader, sizeof shader, "%s/Main.hlsl", folder);
    snprintf(header, sizeof header, "%s/tint.h", folder);
    assert_true(file_write(shader, "#include \"Tint.h\"\n", 18) && file_write(header, "float tint = TINT;", 18));

    wchar_t wide[64];
    ID3DBlob *text;
    swprintf(wide, COUNT_OF(wide), L"%s\\main.HLSL", folder);
    assert_ok(D3DX11PreprocessShaderFromFileW(wide, macros, NULL, NULL, &text, NULL, NULL));
    assert_non_null(strstr(BYTES_OF(text), "0.25"));
    com_release(text);
    assert_int_equal(unlink(shader) | unlink(header) | rmdir(folder), 0);
}

TEST(a_pump_loads_and_compiles_and_reports_each_result) {
    enum { COUNT = 20, BROKEN = 7 };
    ID3DX11ThreadPump *pump;
    ID3D11ShaderResourceView *views[COUNT] = {0};
    HRESULT results[COUNT], compiled = E_ABORT;
    assert_ok(D3DX11CreateThreadPump(2, 3, &pump));
    for (size_t i = 0; i < COUNT; i++)
        assert_ok(D3DX11CreateShaderResourceViewFromMemory(device, small_bmp, i == BROKEN ? 20 : sizeof small_bmp, NULL,
                                                           pump, &views[i], &results[i]));

    /* The strings of a request need not outlive the call. */
    char entry[] = "main";
    ID3DBlob *code;
    assert_ok(D3DX11CompileFromMemory(source, sizeof source - 1, NULL, macros, NULL, entry, "ps_4_0", 0, 0, pump, &code,
                                      NULL, &compiled));
    entry[0] = 'x';

    assert_ok(CALL(pump, WaitForAllItems));
    assert_int_equal(CALL(pump, GetWorkItemCount), 0);
    assert_ok(compiled);
    com_release(code);
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal(results[i], i == BROKEN ? E_FAIL : S_OK);
        assert_int_equal(!views[i], i == BROKEN);
        com_release(views[i]);
    }
    assert_int_equal(CALL(pump, Release), 0);
}

/* A processor of the program's own, which notes where its steps run. */
static pthread_t processing_thread, creating_thread;
static atomic_int created, destroyed;

static HRESULT WINAPI note_processing(ID3DX11DataProcessor *self IGNORED, void *bytes, SIZE_T size) {
    processing_thread = pthread_self();
    return bytes == source && size == sizeof source ? S_OK : E_FAIL;
}

static HRESULT WINAPI note_creating(ID3DX11DataProcessor *self IGNORED, void **object IGNORED) {
    creating_thread = pthread_self();
    created++;
    return S_OK;
}

static HRESULT WINAPI note_destroying(ID3DX11DataProcessor *self IGNORED) {
    destroyed++;
    return S_OK;
}

static void add_items(ID3DX11ThreadPump *pump, int count) {
    static const ID3DX11DataProcessorVtbl methods = {note_processing, note_creating, note_destroying};
    static ID3DX11DataProcessor processor = {&methods};
    for (int i = 0; i < count; i++) {
        ID3DX11DataLoader *loader;
        assert_ok(D3DX11CreateAsyncMemoryLoader(source, sizeof source, &loader));
        assert_ok(CALL(pump, AddWorkItem, loader, &processor, NULL, NULL));
    }
}

TEST(objects_are_created_only_when_the_program_asks_and_on_its_thread) {
    ID3DX11ThreadPump *pump;
    assert_ok(D3DX11CreateThreadPump(1, 1, &pump));
    add_items(pump, 5);
    for (UINT ready = 0; ready < 5; usleep(100)) assert_ok(CALL(pump, GetQueueStatus, NULL, NULL, &ready));
    assert_true(created == 0 && !pthread_equal(processing_thread, pthread_self()));

    assert_ok(CALL(pump, ProcessDeviceWorkItems, 2));
    assert_true(created == 2 && destroyed == 2 && pthread_equal(creating_thread, pthread_self()));

    /* Purging and releasing both drop items, at whatever step they are. */
    add_items(pump, 50);
    assert_ok(CALL(pump, PurgeAllItems));
    assert_true(destroyed == 55 && CALL(pump, GetWorkItemCount) == 0);
    add_items(pump, 50);
    com_release(pump);
    assert_true(created == 2 && destroyed == 105);
}

/* A loader that waits to be let go, and a processor that notes whether the loader was destroyed before it. */
static atomic_bool is_loading, may_finish;
static atomic_int loaders_destroyed;

static HRESULT WINAPI load_slowly(ID3DX11DataLoader *self IGNORED) {
    for (is_loading = true; !may_finish;) usleep(100);
    return E_FAIL;
}

static HRESULT WINAPI destroy_loader(ID3DX11DataLoader *self IGNORED) { return ++loaders_destroyed, S_OK; }
static HRESULT WINAPI destroy_after_loader(ID3DX11DataProcessor *self IGNORED) {
    return destroyed = loaders_destroyed, S_OK;
}

TEST(a_running_item_is_in_no_queue_and_its_processor_goes_last) {
    ID3DX11ThreadPump *pump;
    ID3DX11DataLoader loader = {&(const ID3DX11DataLoaderVtbl){.Load = load_slowly, .Destroy = destroy_loader}};
    ID3DX11DataProcessor processor = {&(const ID3DX11DataProcessorVtbl){.Destroy = destroy_after_loader}};
    assert_ok(D3DX11CreateThreadPump(1, 1, &pump));
    assert_ok(CALL(pump, AddWorkItem, &loader, &processor, NULL, NULL));
    while (!is_loading) usleep(100);

    UINT waiting, count = CALL(pump, GetWorkItemCount);
    assert_ok(CALL(pump, GetQueueStatus, &waiting, NULL, NULL));
    may_finish = true;
    com_release(pump);
    assert_true(waiting == 0 && count == 1 && destroyed == 1);
}

static HRESULT preprocess(void) {
    ID3DBlob *text;
    HRESULT result =
        D3DX11PreprocessShaderFromMemory(source, sizeof source - 1, "a", macros, NULL, NULL, &text, NULL, NULL);
    com_release(text);
    return result;
}

TEST(memory_may_run_out_anywhere) { survive_failed_allocations(preprocess); }

TEST(unsetting_objects_keeps_other_state) {
    ID3D11BlendState *blend;
    D3D11_BLEND_DESC desc = {.RenderTarget = {{.RenderTargetWriteMask = 1}}};
    assert_ok(CALL(device, CreateBlendState, &desc, &blend));
    CALL(context, OMSetBlendState, blend, NULL, 1);
    CALL(context, RSSetViewports, 1, &(D3D11_VIEWPORT){.Width = 5, .Height = 5});
    com_release(blend);
    assert_ok(D3DX11UnsetAllDeviceObjects(context));

    D3D11_VIEWPORT viewport;
    CALL(context, OMGetBlendState, &blend, NULL, NULL);
    CALL(context, RSGetViewports, &(UINT){1}, &viewport);
    assert_true(!blend && viewport.Width == 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(a_shader_compiles_or_says_why_not),
        DEVICE_TEST(an_include_is_found_beside_its_file),
        DEVICE_TEST(a_pump_loads_and_compiles_and_reports_each_result),
        DEVICE_TEST(objects_are_created_only_when_the_program_asks_and_on_its_thread),
        DEVICE_TEST(a_running_item_is_in_no_queue_and_its_processor_goes_last),
        DEVICE_TEST(memory_may_run_out_anywhere),
        DEVICE_TEST(unsetting_objects_keeps_other_state),

    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
