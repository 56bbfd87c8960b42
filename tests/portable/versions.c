/* Every name and version of the DLLs loads, has its exports, and differs from the newest as Windows' does. */
#define INITGUID
#include "expect.h"
#include <d3d10_1.h>
#include <d3dcompiler.h>
#include <d3dx10.h>
#include <d3dx11.h>
#include <stddef.h>

#define FIND(module, name) ((__typeof__(name) *)(void *)GetProcAddress(module, #name))
#define EXPECT(condition) expect(#condition, !!(condition), 1)

static const char writes_uniform[] = "float4 tint; float4 main() : COLOR { tint.x = 1; return tint; }";
static const char model_4[] = "float4 tint; float4 main() : SV_Target { return tint; }";

/* A forwarded export resolves only if its target exists, so this asks for each one. */
static HMODULE load(const char *format, int version) {
    char name[32];
    snprintf(name, sizeof name, format, version);
    HMODULE module = LoadLibraryA(name);
    check(module ? S_OK : E_FAIL, name);

    const char *base = (const char *)module;
    const IMAGE_NT_HEADERS *headers = (const void *)(base + ((const IMAGE_DOS_HEADER *)base)->e_lfanew);
    const IMAGE_EXPORT_DIRECTORY *exports =
        (const void *)(base + headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXPORT].VirtualAddress);
    const DWORD *names = (const void *)(base + exports->AddressOfNames);
    for (DWORD i = 0; i < exports->NumberOfNames; i++)
        check(GetProcAddress(module, base + names[i]) ? S_OK : E_FAIL, base + names[i]);
    return module;
}

static void test_effect(HMODULE d3dx, int version) {
    static const IID iid_25 = {0xd165ccb1, 0x62b0, 0x4a33, {0xb3, 0xfa, 0xa9, 0x23, 0x00, 0x30, 0x5a, 0x11}};
    static const char source[] = "float size = 3; technique T { pass P {} }";
    ID3DXEffect *effect;
    check(FIND(d3dx, D3DXCreateEffect)(device, source, sizeof source - 1, NULL, NULL, 0, NULL, &effect, NULL),
          "effect");

    /* The clone of a clone shows that clones are of the same version. */
    for (int i = 0; i < 2; i++) {
        __typeof__(effect->lpVtbl->CloneEffect) clone_effect =
            version <= 25 ? (void *)effect->lpVtbl->DeleteParameterBlock : (void *)effect->lpVtbl->CloneEffect;
        ID3DXEffect *clone = NULL;
        check(clone_effect(effect, device, &clone), "CloneEffect");
        RELEASE(effect);
        effect = clone;
    }

    float size = 0;
    CALL(effect, GetFloat, "size", &size);
    EXPECT(size == 3);

    IUnknown *same = NULL;
    EXPECT(SUCCEEDED(effect->lpVtbl->QueryInterface(effect, &iid_25, (void **)&same)) == (version <= 25));
    if (same) RELEASE(same);
    RELEASE(effect);
}

static void test_d3dx9(int version) {
    HMODULE d3dx = load("d3dx9_%d.dll", version);
    EXPECT(FIND(d3dx, D3DXCheckVersion)(D3D_SDK_VERSION, version));
    EXPECT(!FIND(d3dx, D3DXCheckVersion)(D3D_SDK_VERSION, version - 1));
    EXPECT(!GetProcAddress(d3dx, "D3DXCpuOptimizations") == (version > 30));
    test_effect(d3dx, version);
    if (version > 41) return;

    ID3DXFragmentLinker *linker;
    check(FIND(d3dx, D3DXCreateFragmentLinker)(device, 1, &linker), "D3DXCreateFragmentLinker");
    EXPECT(linker->lpVtbl->Release(linker) == 0);
}

/* A description that is written past its end would ruin the program's stack. */
#define EXPECT_WRITES(size, object, method, ...) \
    do { \
        BYTE bytes[256]; \
        memset(bytes, 0xcd, sizeof bytes); \
        CALL(object, method, ##__VA_ARGS__, (void *)bytes); \
        EXPECT(bytes[(size) - sizeof(void *)] != 0xcd && bytes[size] == 0xcd); \
    } while (0)

static void test_reflection(HMODULE compiler, int version, const void *code, SIZE_T size) {
    static const IID iid_40 = {0x17f27486, 0xa342, 0x4d10, {0x88, 0x42, 0xab, 0x08, 0x74, 0xe7, 0xf6, 0x70}};
    static const IID iid_43 = {0x0a233719, 0x3960, 0x4578, {0x9d, 0x7c, 0x20, 0x3b, 0x8b, 0x1d, 0x9c, 0xc1}};
    ID3D11ShaderReflection *reflection;
    if (version < 40) {
        typedef HRESULT WINAPI ReflectCode(REFIID iid, const void *code, SIZE_T size, void **object);
        ReflectCode *reflect = (void *)GetProcAddress(compiler, "D3DReflectCode");
        check(reflect(&IID_ID3D10ShaderReflection1, code, size, (void **)&reflection), "D3DReflectCode");

        ID3D10ShaderReflection1 *old = (void *)reflection;
        UINT moves = 0;
        CALL(old, GetMovInstructionCount, &moves);
        EXPECT(moves == 1);
    } else {
        const IID *iid = version < 43 ? &iid_40 : version == 43 ? &iid_43 : &IID_ID3D11ShaderReflection;
        EXPECT(FAILED(FIND(compiler, D3DReflect)(code, size, version < 43 ? &iid_43 : &iid_40, (void **)&reflection)));
        check(FIND(compiler, D3DReflect)(code, size, iid, (void **)&reflection), "D3DReflect");
    }

    size_t parameter_size = version < 40    ? sizeof(D3D10_SIGNATURE_PARAMETER_DESC)
                            : version <= 43 ? offsetof(D3D11_SIGNATURE_PARAMETER_DESC, MinPrecision)
                                            : sizeof(D3D11_SIGNATURE_PARAMETER_DESC);
    EXPECT_WRITES(parameter_size, reflection, GetOutputParameterDesc, 0);
    EXPECT_WRITES(version < 40 ? sizeof(D3D10_SHADER_DESC) : sizeof(D3D11_SHADER_DESC), reflection, GetDesc);

    ID3D11ShaderReflectionConstantBuffer *buffer = reflection->lpVtbl->GetConstantBufferByIndex(reflection, 0);
    ID3D11ShaderReflectionVariable *variable = buffer->lpVtbl->GetVariableByName(buffer, "tint");
    ID3D11ShaderReflectionType *type = variable->lpVtbl->GetType(variable);
    EXPECT_WRITES(version <= 40 ? sizeof(D3D10_SHADER_VARIABLE_DESC) : sizeof(D3D11_SHADER_VARIABLE_DESC), variable,
                  GetDesc);
    EXPECT_WRITES(version < 40 ? sizeof(D3D10_SHADER_TYPE_DESC) : sizeof(D3D11_SHADER_TYPE_DESC), type, GetDesc);
    RELEASE(reflection);
}

static void test_compiler(int version) {
    HMODULE compiler = load("d3dcompiler_%d.dll", version);
    __typeof__(D3DCompile) *compile =
        (void *)GetProcAddress(compiler, version < 40 ? "D3DCompileFromMemory" : "D3DCompile");
    EXPECT(!GetProcAddress(compiler, "D3DCompile") == (version < 40));

    ID3DBlob *code, *messages;
    HRESULT result =
        compile(writes_uniform, sizeof writes_uniform - 1, NULL, NULL, NULL, "main", "ps_2_0", 0, 0, &code, &messages);
    EXPECT(SUCCEEDED(result) == (version <= 36));
    if (code) RELEASE(code);
    if (messages) RELEASE(messages);

    check(compile(model_4, sizeof model_4 - 1, NULL, NULL, NULL, "main", "ps_4_0", 0, 0, &code, NULL), "compile");
    test_reflection(compiler, version, code->lpVtbl->GetBufferPointer(code), code->lpVtbl->GetBufferSize(code));
    RELEASE(code);
}

static void expect_ordinal(HMODULE module, int ordinal, const char *name) {
    EXPECT(GetProcAddress(module, name) &&
           GetProcAddress(module, MAKEINTRESOURCEA(ordinal)) == GetProcAddress(module, name));
}

static void system_exports(void) {
    HMODULE d3d9 = load("d3d%d.dll", 9), d3d11 = load("d3d%d.dll", 11), dxgi = load("dxgi.dll", 0);
    for (int ordinal = 16; ordinal <= 38; ordinal++) EXPECT(GetProcAddress(d3d9, MAKEINTRESOURCEA(ordinal)));
    expect_ordinal(d3d9, 37, "Direct3DCreate9");
    expect_ordinal(d3d11, 22, "D3D11CreateDevice");
    expect_ordinal(dxgi, 9, "CreateDXGIFactory");

    LONG(WINAPI * escape)(void *) = (void *)GetProcAddress(d3d11, "D3DKMTEscape");
    EXPECT(escape(NULL) < 0);
}

static void d3dx9_versions(void) {
    for (int version = 24; version <= 43; version++) test_d3dx9(version);
}

static void d3dx10_versions(void) {
    for (int version = 33; version <= 43; version++) {
        HMODULE d3dx = load("d3dx10_%d.dll", version);
        EXPECT(FIND(d3dx, D3DX10CheckVersion)(D3D10_SDK_VERSION, version) == S_OK);
        EXPECT(FIND(d3dx, D3DX10CheckVersion)(D3D10_SDK_VERSION, version - 1) == E_FAIL);
        EXPECT(!GetProcAddress(d3dx, "D3DX10ReflectShader") == (version > 39));

        static const char old_language[] = "float4 tint; float4 main() : SV_Target { tint.x = 1; return tint; }";
        ID3DBlob *code;
        HRESULT compiled = FIND(d3dx, D3DX10CompileFromMemory)(old_language, sizeof old_language - 1, NULL, NULL, NULL,
                                                               "main", "ps_4_0", 0, 0, NULL, &code, NULL, NULL);
        EXPECT(SUCCEEDED(compiled) == (version <= 36));
        if (code) RELEASE(code);

        ID3D10Device *made;
        ID3DX10Sprite *sprite;
        check(FIND(d3dx, D3DX10CreateDevice)(NULL, D3D10_DRIVER_TYPE_HARDWARE, NULL, 0, &made), "D3DX10CreateDevice");
        check(FIND(d3dx, D3DX10CreateSprite)(made, 1, &sprite), "D3DX10CreateSprite");
        RELEASE(sprite);
        RELEASE(made);
    }
}

static void d3dx11_versions(void) {
    for (int version = 42; version <= 43; version++) {
        HMODULE d3dx = load("d3dx11_%d.dll", version);
        EXPECT(FIND(d3dx, D3DX11CheckVersion)(D3D11_SDK_VERSION, version) == S_OK);
        EXPECT(FIND(d3dx, D3DX11CheckVersion)(D3D11_SDK_VERSION, version == 42 ? 43 : 42) == E_FAIL);

        ID3DBlob *code;
        check(FIND(d3dx, D3DX11CompileFromMemory)(model_4, sizeof model_4 - 1, NULL, NULL, NULL, "main", "ps_4_0", 0, 0,
                                                  NULL, &code, NULL, NULL),
              "D3DX11CompileFromMemory");
        RELEASE(code);
    }
}

static void compiler_versions(void) {
    for (int version = 33; version <= 47; version++) test_compiler(version);
}

static void open_small_device(void) { open_device(8, 8); }

int main(void) {
    static const Case cases[] = {CASE(d3dx9_versions), CASE(d3dx10_versions), CASE(d3dx11_versions),
                                 CASE(compiler_versions), CASE(system_exports)};
    return run_cases(cases, ARRAYSIZE(cases), open_small_device, close_device);
}
