# Where mingw-w64's Direct3D headers differ from the DirectX SDK's. Each fix does nothing to a header that is right.
# rhw_fix_header(<header> <regular expression> <replacement>)

rhw_fix_header(d3dx9math.inl "(D3DXPlaneDot(Coord|Normal)\\(const D3DXPLANE \\*pp, const D3DXVECTOR)4" "\\13")
rhw_fix_header(d3dx9math.inl "(D3DX[A-Za-z]+IsIdentity\\()D3DX" "\\1const D3DX")

# mingw-w64 has no D3DX 8. Its math and texture headers are made from those of D3DX 9, which kept the calls as they were.
foreach(part math.h math.inl tex.h)
  string(REGEX REPLACE "(d3dx|D3DX|D3DVIEWPORT|IDirect3D[A-Za-z]+)9" "\\18" text_of_d3dx8${part} "${text_of_d3dx9${part}}")
  list(APPEND headers d3dx8${part})
endforeach()
rhw_fix_header(d3dx8math.h "#include \"d3dx8math.inl\"" "\\0\ntypedef D3DXMATRIX __attribute__((aligned(16))) D3DXMATRIXA16;")
rhw_fix_header(d3dx8tex.h "HRESULT WINAPI D3DX[A-Za-z]+(FromResource[A-Za-z]*|ToFileInMemory|TX)\\([^;]+;" "")
rhw_fix_header(d3dx8tex.h "const (D3DXVECTOR[23] \\*tex)" "\\1")
# The library has both versions, so the calls that take an interface of Direct3D 8 link to names of their own.
rhw_fix_header(d3dx8tex.h "(WINAPI D3DX([A-Za-z]+)\\([^;]*IDirect3D[^;]+);" "\\1 __asm__(\"D3DX8\\2\");")

# These members are defined in additions/d3dx9math.h.
foreach(type VECTOR2 VECTOR3 VECTOR4 MATRIX QUATERNION PLANE COLOR)
  rhw_fix_header(d3dx9math.h "    D3DX${type}\\(\\);" "\\0\n    D3DX${type}(const struct D3DXFLOAT16 *halves);")
endforeach()
rhw_fix_header(d3dx9math.h "    D3DXVECTOR4\\(\\);" "\\0\n    D3DXVECTOR4(const D3DVECTOR &xyz, FLOAT last);")
rhw_fix_header(d3dx9math.h "    D3DXPLANE\\(\\);" "\\0
    D3DXPLANE &operator*=(FLOAT factor);
    D3DXPLANE &operator/=(FLOAT divisor);
    D3DXPLANE operator*(FLOAT factor) const;
    D3DXPLANE operator/(FLOAT divisor) const;")

# mingw-w64 has no D3DX 10 either. Its math is that of D3DX 9, under the same include guard, as in the SDK.
set(text_of_d3dx10math.h "${text_of_d3dx9math.h}")
list(APPEND headers d3dx10math.h)
rhw_fix_header(d3dx10math.h "\"d3dx9.h\"" "\"d3dx10.h\"")
rhw_fix_header(d3dx10math.h "D3DVIEWPORT9" "D3D10_VIEWPORT")
rhw_fix_header(d3dx10math.h "#define D3DX_PI[^\n]+\n[^\n]+"
               "#define D3DX_PI 3.14159265358979323846\n#define D3DX_1BYPI (1.0 / D3DX_PI)")
rhw_fix_header(d3dx10math.h "#include <math.h>" "\\0\n#include <additions/d3dx10types.h>")
rhw_fix_header(d3dx10math.h "#include \"d3dx9math.inl\"" "\\0\n#include <additions/d3dx9math.h>")

# D3DX 11 kept D3DX 10's calls for textures, shaders and the thread pump, and gave some of them a context.
foreach(part "" core tex async)
  set(source ${PROJECT_SOURCE_DIR}/include/direct3d/d3dx11${part}.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(REGEX REPLACE "(d3dx|D3DX ?|D3D)11" "\\110" text_of_d3dx10${part}.h "${text}")
  list(APPEND headers d3dx10${part}.h)
endforeach()
rhw_fix_header(d3dx10.h "<d3d11.h>" "<d3d10_1.h>")
rhw_fix_header(d3dx10.h "#include \"d3dx10core.h\"" "#include \"d3dx10math.h\"\n\\0\n#include \"d3dx10mesh.h\"")
rhw_fix_header(d3dx10core.h "ID3D10DeviceContext \\*context" "ID3D10Device *device")
rhw_fix_header(d3dx10tex.h "ID3D10DeviceContext \\*context,[ \n]*" "")

rhw_fix_header(d3dx9core.h "    STDMETHOD\\(GetDescW\\)[^;]+;" "\\0
#if defined(__cplusplus) && !defined(CINTERFACE)
    HRESULT GetDesc(D3DXFONT_DESC *desc) { return __MINGW_NAME_AW(GetDesc)(desc); }
    HRESULT PreloadText(const TCHAR *text, INT count) { return __MINGW_NAME_AW(PreloadText)(text, count); }
#endif")

rhw_fix_header(d3dx9mesh.h "FLOAT Normals;" "FLOAT Normal;")
rhw_fix_header(d3dx9mesh.h "FLOAT Texcoords\\[" "FLOAT Texcoord[")
rhw_fix_header(d3dx9mesh.h "VertexCout" "VertexCount")
rhw_fix_header(d3dx9mesh.h "GetNumFVF" "GetFVF")
rhw_fix_header(d3dx9mesh.h "SetPerTexelNormals" "SetPerTexelNormal")
rhw_fix_header(d3dx9mesh.h "\\(SetCallback\\)" "(SetCallBack)")
rhw_fix_header(d3dx9mesh.h "WINBOOL, Get(Width|Height)" "UINT, Get\\1")
rhw_fix_header(d3dx9mesh.h "(D3DXLoadPatchMeshFromXof[^;]+)struct ID3DXBuffer \\*\\*adjacency, " "\\1")
