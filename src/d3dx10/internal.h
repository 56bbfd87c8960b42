/* D3DX 10 is a layer over the two versions beside it. Its textures, shaders and thread pump are those of D3DX 11, which
 * it reaches through the Direct3D 11 interfaces that Direct3D 10's objects also have. Its math, fonts and work on
 * meshes and skins are those of D3DX 9. */
#pragma once
#include "d3dx9/d3dx.h" /* It comes first, since the two versions' math headers share one include guard. */

#include "d3dx11/forms.h"
#include <d3dx10.h>
