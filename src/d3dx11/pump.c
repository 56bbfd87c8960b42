/* ID3DX11ThreadPump. A work item passes through three queues: I/O threads load it, processing threads decode it, and
 * the program's own thread creates its device object. An item that fails at any step ends there, on that step's
 * thread. */
#include "base/system/cpu.h"
#include "base/system/thread.h"
#include "d3dx11/internal.h"
#include <assert.h>
#include <stdatomic.h>

enum { MOST_THREADS = 64 }; /* A pump has at most this many I/O threads, and as many processing threads. */
typedef enum { STEP_LOAD, STEP_PROCESS, STEP_CREATE, STEPS } PumpStep;

typedef struct QueuedItem {
    WorkItem work;
    struct QueuedItem *next;
} QueuedItem;

typedef struct {
    QueuedItem *first, *last;
    UINT waiting, running;
    Condition has_work;
} PumpQueue;

typedef struct {
    ID3DX11ThreadPump iface;
    atomic_uint references;
    Thread threads[2 * MOST_THREADS];
    uint32_t thread_count;

    Mutex mutex; /* Guards the members below. It is never held while a loader or a processor runs. */
    PumpQueue queues[STEPS];
    Condition progressed;
    uint32_t purges; /* How many PurgeAllItems calls are under way. They keep items from starting a step. */
    bool is_closing;
} ThreadPump;

static void push(PumpQueue *queue, QueuedItem *item) {
    item->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = item;
    queue->last = item;
    queue->waiting++;
    condition_wake_one(&queue->has_work);
}

static QueuedItem *pop(PumpQueue *queue) {
    assert(queue->first && queue->waiting);
    QueuedItem *item = queue->first;
    queue->first = item->next;
    queue->waiting--;
    return item;
}

/* Loads, processes or creates the first item in the queue for `step`. The caller holds the pump's mutex, which is
 * released meanwhile. */
static void run_step(ThreadPump *pump, PumpStep step) {
    PumpQueue *queue = &pump->queues[step];
    QueuedItem *item = pop(queue);
    queue->running++;
    mutex_unlock(&pump->mutex);

    const WorkItem *work = &item->work;
    HRESULT result = step == STEP_LOAD      ? CALL(work->loader, Load)
                     : step == STEP_PROCESS ? work_item_process(work)
                                            : CALL(work->processor, CreateDeviceObject, work->object);
    bool has_ended = FAILED(result) || step == STEP_CREATE;
    if (has_ended) {
        work_item_finish(work, result);
        memory_free(item);
    }

    mutex_lock(&pump->mutex);
    queue->running--;
    if (!has_ended) push(&pump->queues[step + 1], item);
    condition_wake_all(&pump->progressed);
}

static void serve(ThreadPump *pump, PumpStep step) {
    mutex_lock(&pump->mutex);
    while (!pump->is_closing) {
        if (pump->queues[step].first && !pump->purges)
            run_step(pump, step);
        else
            condition_wait(&pump->queues[step].has_work, &pump->mutex);
    }
    mutex_unlock(&pump->mutex);
}

static void serve_loading(void *pump) { serve(pump, STEP_LOAD); }
static void serve_processing(void *pump) { serve(pump, STEP_PROCESS); }

static HRESULT WINAPI add_work_item(ThreadPump *pump, ID3DX11DataLoader *loader, ID3DX11DataProcessor *processor,
                                    HRESULT *result, void **object) {
    if (!loader || !processor) return WRONG_ARGUMENT("AddWorkItem needs a loader and a processor");
    QueuedItem *item = memory_duplicate(&(QueuedItem){.work = {loader, processor, result, object}}, sizeof *item);
    if (!item) return E_OUTOFMEMORY;

    mutex_lock(&pump->mutex);
    push(&pump->queues[STEP_LOAD], item);
    mutex_unlock(&pump->mutex);
    return S_OK;
}

static UINT count_at(const ThreadPump *pump, PumpStep step) {
    return pump->queues[step].waiting + pump->queues[step].running;
}

/* As on Windows, an item that a thread is working on is in no queue. */
static HRESULT WINAPI get_queue_status(ThreadPump *pump, UINT *to_load, UINT *to_process, UINT *to_create) {
    mutex_lock(&pump->mutex);
    if (to_load) *to_load = pump->queues[STEP_LOAD].waiting;
    if (to_process) *to_process = pump->queues[STEP_PROCESS].waiting;
    if (to_create) *to_create = pump->queues[STEP_CREATE].waiting;
    mutex_unlock(&pump->mutex);
    return S_OK;
}

static UINT WINAPI get_work_item_count(ThreadPump *pump) {
    mutex_lock(&pump->mutex);
    UINT count = count_at(pump, STEP_LOAD) + count_at(pump, STEP_PROCESS) + count_at(pump, STEP_CREATE);
    mutex_unlock(&pump->mutex);
    return count;
}

static HRESULT WINAPI process_device_work_items(ThreadPump *pump, UINT most) {
    mutex_lock(&pump->mutex);
    for (; most && pump->queues[STEP_CREATE].first; most--) run_step(pump, STEP_CREATE);
    mutex_unlock(&pump->mutex);
    return S_OK;
}

/* Waits for all items to be loaded and processed, and creates their device objects. It does not wait for a
 * CreateDeviceObject call that is already running, since that may be its caller. */
static HRESULT WINAPI wait_for_all_items(ThreadPump *pump) {
    mutex_lock(&pump->mutex);
    while (pump->queues[STEP_CREATE].first || count_at(pump, STEP_LOAD) || count_at(pump, STEP_PROCESS)) {
        if (pump->queues[STEP_CREATE].first)
            run_step(pump, STEP_CREATE);
        else
            condition_wait(&pump->progressed, &pump->mutex);
    }
    mutex_unlock(&pump->mutex);
    return S_OK;
}

/* Waits for the loading and processing that is under way, and then drops all queued items, without writing their
 * results. */
static HRESULT WINAPI purge_all_items(ThreadPump *pump) {
    PumpQueue dropped = {0};
    mutex_lock(&pump->mutex);
    pump->purges++;
    while (pump->queues[STEP_LOAD].running || pump->queues[STEP_PROCESS].running)
        condition_wait(&pump->progressed, &pump->mutex);

    for (PumpStep step = 0; step < STEPS; step++)
        while (pump->queues[step].first) push(&dropped, pop(&pump->queues[step]));
    pump->purges--;
    condition_wake_all(&pump->progressed);
    mutex_unlock(&pump->mutex);

    while (dropped.first) {
        QueuedItem *item = pop(&dropped);
        item->work.result = NULL;
        work_item_finish(&item->work, E_ABORT);
        memory_free(item);
    }
    return S_OK;
}

static void destroy(ThreadPump *pump) {
    mutex_lock(&pump->mutex);
    pump->is_closing = true;
    for (PumpStep step = 0; step < STEPS; step++) condition_wake_all(&pump->queues[step].has_work);
    mutex_unlock(&pump->mutex);

    for (uint32_t i = 0; i < pump->thread_count; i++) thread_join(&pump->threads[i]);
    purge_all_items(pump);
    memory_free(pump);
}

DEFINE_UNKNOWN(pump, ID3DX11ThreadPump, ThreadPump, destroy, &IID_ID3DX11ThreadPump)

static bool start_threads(ThreadPump *pump, uint32_t count, void (*run)(void *pump)) {
    for (uint32_t i = 0; i < MIN(count, MOST_THREADS); i++, pump->thread_count++)
        if (!thread_start(&pump->threads[pump->thread_count], run, pump)) return false;
    return true;
}

HRESULT WINAPI D3DX11CreateThreadPump(UINT io_threads, UINT processing_threads, ID3DX11ThreadPump **result) {
    NAME_CALL("D3DX11CreateThreadPump");
    static const ID3DX11ThreadPumpVtbl methods = {
        UNKNOWN_METHODS(pump),
        METHOD(ID3DX11ThreadPump, AddWorkItem, add_work_item),
        METHOD(ID3DX11ThreadPump, GetWorkItemCount, get_work_item_count),
        METHOD(ID3DX11ThreadPump, WaitForAllItems, wait_for_all_items),
        METHOD(ID3DX11ThreadPump, ProcessDeviceWorkItems, process_device_work_items),
        METHOD(ID3DX11ThreadPump, PurgeAllItems, purge_all_items),
        METHOD(ID3DX11ThreadPump, GetQueueStatus, get_queue_status),
    };
    if (!result) return WRONG_ARGUMENT("there is no pointer to receive the pump");
    *result = NULL;
    if (MAX(io_threads, processing_threads) >= 1024)
        return FAILURE("as on Windows, a pump cannot have 1,024 threads of one kind");

    ThreadPump *pump = memory_zeroed(1, sizeof *pump);
    if (!pump) return E_OUTOFMEMORY;
    pump->iface.lpVtbl = &methods;
    pump->references = 1;

    if (!start_threads(pump, MAX(io_threads, 1), serve_loading) ||
        !start_threads(pump, processing_threads ? processing_threads : cpu_core_count(), serve_processing)) {
        destroy(pump);
        return out_of_memory("a thread pump's threads");
    }
    *result = &pump->iface;
    return S_OK;
}
