/* ID3D11InfoQueue, which also serves as ID3D10InfoQueue. It stores rhw's log messages for a debug device. A message
 * does not know its device, so every queue gets all of them. */
#pragma once
#include "d3d11/debug/filter.h"

typedef struct {
    UINT keys[MESSAGE_KEYS];
    char text[];
} StoredMessage;

typedef struct InfoQueue {
    D3d11Interface face;
    struct InfoQueue *next; /* In the list of all queues. */

    /* The stored messages are those from `oldest` on. */
    ARRAY_OF(StoredMessage *) messages;
    size_t oldest;
    UINT64 limit, allowed_count, denied_count, discarded_count;
    FilterStack storage, retrieval;
    KeyList breaks[MESSAGE_KEYS];
    bool is_mute;
} InfoQueue;

/* Sets up a zeroed queue. Returns false when memory runs out. The queue must be closed even then. */
bool info_queue_open(InfoQueue *queue, D3d11Device *device);
void info_queue_close(InfoQueue *queue);
