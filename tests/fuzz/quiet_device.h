/* What the targets that go through D3DX share. */
#pragma once
#include "base/log.h"
#include "support/d3d9.h"
#include <d3dx9.h>

static inline void ignore_logged(void *context, LogLevel level, const char *message) {
    (void)context, (void)level, (void)message;
}

static inline void open_quiet_device(void) {
    if (device) return;
    log_listen(ignore_logged, NULL);
    device = fixture_create_device(D3DCREATE_HARDWARE_VERTEXPROCESSING, fixture_parameters());
}
