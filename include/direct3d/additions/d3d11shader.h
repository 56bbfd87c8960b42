// What the DirectX SDK's <d3d11shader.h> declares and mingw-w64's doesn't. That header includes this.
#pragma once

#define D3D11_SHVER_GET_TYPE(version) ((version) >> 16 & 0xffff)
#define D3D11_SHVER_GET_MAJOR(version) ((version) >> 4 & 15)
#define D3D11_SHVER_GET_MINOR(version) ((version) & 15)

#ifdef RHW_LACKS_D3D11_SHVER_PIXEL_SHADER
typedef enum D3D11_SHADER_VERSION_TYPE {
    D3D11_SHVER_PIXEL_SHADER,
    D3D11_SHVER_VERTEX_SHADER,
    D3D11_SHVER_GEOMETRY_SHADER,
    D3D11_SHVER_HULL_SHADER,
    D3D11_SHVER_DOMAIN_SHADER,
    D3D11_SHVER_COMPUTE_SHADER,
} D3D11_SHADER_VERSION_TYPE;
#endif

typedef D3D11_CBUFFER_TYPE *LPD3D11_CBUFFER_TYPE;
typedef struct ID3D11ShaderReflection *LPD3D11SHADERREFLECTION;
typedef struct ID3D11ShaderReflectionConstantBuffer *LPD3D11SHADERREFLECTIONCONSTANTBUFFER;
typedef struct ID3D11ShaderReflectionType *LPD3D11SHADERREFLECTIONTYPE;
typedef struct ID3D11ShaderReflectionVariable *LPD3D11SHADERREFLECTIONVARIABLE;
