/* What a device has only with D3D11_CREATE_DEVICE_DEBUG: ID3D11Debug, ID3D11InfoQueue and their Direct3D 10 twins.
 * Calls are validated with or without it. */
#pragma once
#include "d3d11/device.h"

/* Returns null when memory runs out. */
DebugLayer *debug_layer_create(D3d11Device *device);
void debug_layer_destroy(DebugLayer *layer);
/* Serves the device's QueryInterface. Returns null for an IID that is not the layer's. */
void *debug_layer_find_interface(DebugLayer *layer, REFIID iid);

/* These two keep the list for ReportLiveDeviceObjects. Adding returns false when memory runs out. */
bool debug_layer_add_object(DebugLayer *layer, D3d11Object *object);
void debug_layer_remove_object(DebugLayer *layer, const D3d11Object *object);
