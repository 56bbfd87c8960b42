// Direct3D's headers include this one. What they need from it is in windows.h.
#include "windows.h"
