/* A user's program that links D3DX 11 alone. */
#include <d3dx11.h>

int main(void) { return FAILED(D3DX11CheckVersion(D3D11_SDK_VERSION, D3DX11_SDK_VERSION)); }
