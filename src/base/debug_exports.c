/* Every DLL of Direct3D has this switch for its debug build's messages, and Microsoft's D3DX looks for it. */
#include "base/missing.h"

WITHOUT_EFFECT(DebugSetMute, 0)
