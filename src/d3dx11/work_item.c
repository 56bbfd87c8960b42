/* Runs a WorkItem's loading, processing and device object creation on the calling thread, or hands it to a thread pump.
 */
#include "d3dx11/internal.h"

HRESULT work_item_process(const WorkItem *item) {
    void *bytes = NULL;
    SIZE_T size = 0;
    HRESULT result = CALL(item->loader, Decompress, &bytes, &size);
    return SUCCEEDED(result) ? CALL(item->processor, Process, bytes, size) : result;
}

/* The processor goes last, as on Windows. Where one object is both, programs free it in that call. */
static void destroy(const WorkItem *item) {
    if (item->loader) CALL(item->loader, Destroy);
    if (item->processor) CALL(item->processor, Destroy);
}

void work_item_finish(const WorkItem *item, HRESULT result) {
    destroy(item);
    if (item->result) *item->result = result;
}

static HRESULT run_now(const WorkItem *item) {
    HRESULT result = CALL(item->loader, Load);
    if (SUCCEEDED(result)) result = work_item_process(item);
    if (SUCCEEDED(result)) result = CALL(item->processor, CreateDeviceObject, item->object);

    work_item_finish(item, result);
    return result;
}

HRESULT work_item_start(HRESULT status, WorkItem item, ID3DX11ThreadPump *pump) {
    if (SUCCEEDED(status) && !pump) return run_now(&item);

    /* As on Windows, an item that never started leaves its result unwritten. */
    if (SUCCEEDED(status)) status = CALL(pump, AddWorkItem, item.loader, item.processor, item.result, item.object);
    if (FAILED(status)) destroy(&item);
    return status;
}
