/* A user's program that needs the compiler and no Direct3D. */
#include <d3dcompiler.h>

int main(void) {
    static const char source[] = "float4 main() : SV_Target { return 1; }";
    ID3DBlob *code;
    if (FAILED(D3DCompile(source, sizeof source - 1, NULL, NULL, NULL, "main", "ps_5_0", 0, 0, &code, NULL))) return 1;
    return memcmp(code->lpVtbl->GetBufferPointer(code), "DXBC", 4) != 0;
}
