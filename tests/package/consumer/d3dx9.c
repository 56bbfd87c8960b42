/* A user's program that needs D3DX and no Direct3D. */
#include <d3dx9.h>

int main(void) {
    D3DXMATRIXA16 scale;
    return D3DXMatrixDeterminant(D3DXMatrixScaling(&scale, 2, 3, 4)) != 24;
}
