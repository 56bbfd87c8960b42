/* Direct3D 9's names for the formats. */
#pragma once
#include "format/format.h"
#include <d3d9.h>

/* Formats that drivers added, and the headers leave out. */
#define D3DFMT_ATI1 ((D3DFORMAT)MAKEFOURCC('A', 'T', 'I', '1'))
#define D3DFMT_ATI2 ((D3DFORMAT)MAKEFOURCC('A', 'T', 'I', '2'))
#define D3DFMT_INTZ ((D3DFORMAT)MAKEFOURCC('I', 'N', 'T', 'Z'))
#define D3DFMT_DF16 ((D3DFORMAT)MAKEFOURCC('D', 'F', '1', '6'))
#define D3DFMT_DF24 ((D3DFORMAT)MAKEFOURCC('D', 'F', '2', '4'))

/* Both give FORMAT_NONE for what has no Format. A depth format that cannot be locked may get a roomier one. */
Format format_from_d3d9(D3DFORMAT format);
Format format_from_declaration_type(D3DDECLTYPE type);
