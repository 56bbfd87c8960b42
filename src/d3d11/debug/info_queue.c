/* Stores, filters and returns messages. Nothing here logs while it holds the mutex, since the log calls back. */
#include "d3d11/debug/info_queue.h"
#include <stdio.h>

static Mutex mutex; /* Guards the list, and every queue. */
static InfoQueue *first_queue;

static void unlock(IGNORED const bool *is_locked) { mutex_unlock(&mutex); }
#define LOCK_QUEUES() bool is_locked __attribute__((cleanup(unlock), unused)) = (mutex_lock(&mutex), true)

static size_t count_stored(const InfoQueue *queue) { return queue->messages.count - queue->oldest; }

/* Frees the oldest messages until at most `most` are left, and returns how many it freed. */
static size_t keep_newest(InfoQueue *queue, UINT64 most) {
    size_t freed = 0;
    for (; count_stored(queue) > most; freed++) memory_free(queue->messages.items[queue->oldest++]);
    if (queue->oldest > count_stored(queue)) {
        memmove((void *)queue->messages.items, (void *)(queue->messages.items + queue->oldest),
                count_stored(queue) * sizeof *queue->messages.items);
        queue->messages.count -= queue->oldest;
        queue->oldest = 0;
    }
    return freed;
}

/* What is left to do for a message once the mutex is unlocked. */
typedef struct {
    bool is_shown, breaks, is_lost;
} Reaction;

static void store(InfoQueue *queue, const UINT keys[MESSAGE_KEYS], const char *text, Reaction *reaction) {
    if (!filter_passes(&queue->storage, keys)) {
        queue->denied_count++;
        return;
    }
    queue->allowed_count++;
    reaction->is_shown |= !queue->is_mute;
    for (uint32_t i = 0; i < MESSAGE_KEYS; i++) reaction->breaks |= key_list_has(&queue->breaks[i], keys[i]);

    size_t size = strlen(text) + 1;
    StoredMessage *message = memory_allocate(sizeof *message + size);
    if (!message || !ARRAY_PUSH(queue->messages, message)) {
        memory_free(message);
        reaction->is_lost = true;
        return;
    }
    memcpy(message->keys, keys, sizeof message->keys);
    memcpy(message->text, text, size);
    queue->discarded_count += keep_newest(queue, queue->limit);
}

/* Shows a message in the debugger's output, which natively is standard error, and breaks if a debugger is attached. */
static void react(Reaction reaction, const char *text, IGNORED bool is_from_log) {
#ifdef _WIN32
    if (reaction.is_shown) {
        OutputDebugStringA(text);
        OutputDebugStringA("\n");
    }
    if (reaction.breaks && IsDebuggerPresent()) DebugBreak();
#else
    if (reaction.is_shown && !is_from_log) fprintf(stderr, "%s\n", text);
#endif
}

/* This is a LogListener. A refused call that has a name is one that creates something, and so a certain error. Other
 * warnings include what Windows only warns of. */
static void hear(IGNORED void *context, LogLevel level, const char *text) {
    bool is_creation = log_current_call().method;
    UINT keys[MESSAGE_KEYS] = {[BY_CATEGORY] = is_creation ? D3D11_MESSAGE_CATEGORY_STATE_CREATION
                                                           : D3D11_MESSAGE_CATEGORY_MISCELLANEOUS,
                               [BY_SEVERITY] = level == LOG_INFO                   ? D3D11_MESSAGE_SEVERITY_INFO
                                               : level == LOG_ERROR || is_creation ? D3D11_MESSAGE_SEVERITY_ERROR
                                                                                   : D3D11_MESSAGE_SEVERITY_WARNING,
                               [BY_ID] = D3D11_MESSAGE_ID_UNKNOWN};

    Reaction reaction = {0};
    mutex_lock(&mutex);
    for (InfoQueue *queue = first_queue; queue; queue = queue->next) store(queue, keys, text, &reaction);
    mutex_unlock(&mutex);
    react(reaction, text, true);
}

static HRESULT WINAPI add_message(InfoQueue *queue, D3D11_MESSAGE_CATEGORY category, D3D11_MESSAGE_SEVERITY severity,
                                  D3D11_MESSAGE_ID id, LPCSTR text) {
    if (!text) return INVALID_ARGUMENT("AddMessage: pDescription is null");
    Reaction reaction = {0};
    mutex_lock(&mutex);
    store(queue, (UINT[]){category, severity, id}, text, &reaction);
    mutex_unlock(&mutex);
    react(reaction, text, false);
    return reaction.is_lost ? out_of_memory("a message") : S_OK;
}

static HRESULT WINAPI add_application_message(InfoQueue *queue, D3D11_MESSAGE_SEVERITY severity, LPCSTR text) {
    return add_message(queue, D3D11_MESSAGE_CATEGORY_APPLICATION_DEFINED, severity,
                       D3D11_MESSAGE_ID_STRING_FROM_APPLICATION, text);
}

/* Returns the message with that index among those that pass the retrieval filter, or null. */
static const StoredMessage *find_message(const InfoQueue *queue, UINT64 index) {
    StoredMessage *const *stored = queue->messages.items;
    if (!queue->retrieval.count) return index < count_stored(queue) ? stored[queue->oldest + index] : NULL;
    for (size_t i = queue->oldest; i < queue->messages.count; i++)
        if (filter_passes(&queue->retrieval, stored[i]->keys) && !index--) return stored[i];
    return NULL;
}

/* A failure is not logged, since that would give a program which reads messages until there are none yet another. */
static HRESULT WINAPI get_message(InfoQueue *queue, UINT64 index, D3D11_MESSAGE *result, SIZE_T *size) {
    LOCK_QUEUES();
    const StoredMessage *message = find_message(queue, index);
    if (!message || !size) return E_INVALIDARG;

    SIZE_T length = strlen(message->text) + 1, room = result ? *size : 0;
    *size = sizeof *result + length;
    if (!result) return S_FALSE;
    if (room < *size) return E_INVALIDARG;
    *result = (D3D11_MESSAGE){message->keys[BY_CATEGORY], message->keys[BY_SEVERITY], message->keys[BY_ID],
                              memcpy(result + 1, message->text, length), length};
    return S_OK;
}

static UINT64 WINAPI count_retrievable(InfoQueue *queue) {
    LOCK_QUEUES();
    UINT64 count = 0;
    for (size_t i = queue->oldest; i < queue->messages.count; i++)
        count += filter_passes(&queue->retrieval, queue->messages.items[i]->keys);
    return count;
}

static HRESULT WINAPI set_limit(InfoQueue *queue, UINT64 limit) {
    LOCK_QUEUES();
    queue->limit = limit;
    queue->discarded_count += keep_newest(queue, limit);
    return S_OK;
}

/* Defines a method that does one thing with the queues locked. Its parameters follow. */
#define LOCKED_METHOD(Result, name, statement, ...) \
    static Result WINAPI name(InfoQueue *queue, ##__VA_ARGS__) { \
        LOCK_QUEUES(); \
        statement; \
    }
LOCKED_METHOD(void, clear_messages, keep_newest(queue, 0))
LOCKED_METHOD(UINT64, get_allowed_count, return queue->allowed_count)
LOCKED_METHOD(UINT64, get_denied_count, return queue->denied_count)
LOCKED_METHOD(UINT64, get_stored_count, return count_stored(queue))
LOCKED_METHOD(UINT64, get_discarded_count, return queue->discarded_count)
LOCKED_METHOD(UINT64, get_limit, return queue->limit)
LOCKED_METHOD(void, set_mute, queue->is_mute = is_mute, BOOL is_mute)
LOCKED_METHOD(BOOL, get_mute, return queue->is_mute)

#define DEFINE_FILTER_METHODS(stack) \
    LOCKED_METHOD(HRESULT, add_to_##stack, return filter_add_entries(&queue->stack, entries), void *entries) \
    LOCKED_METHOD(HRESULT, get_##stack, return filter_get(&queue->stack, result, size), void *result, SIZE_T *size) \
    LOCKED_METHOD(void, clear_##stack, filter_clear(&queue->stack)) \
    LOCKED_METHOD(HRESULT, push_empty_##stack, return filter_push(&queue->stack, &(D3D11_INFO_QUEUE_FILTER){0})) \
    LOCKED_METHOD(HRESULT, push_copy_of_##stack, return filter_push_copy(&queue->stack)) \
    LOCKED_METHOD(HRESULT, push_##stack, return filter_push(&queue->stack, entries), void *entries) \
    LOCKED_METHOD(void, pop_##stack, filter_pop(&queue->stack)) \
    LOCKED_METHOD(UINT, get_depth_of_##stack, return (UINT)queue->stack.count)
DEFINE_FILTER_METHODS(storage)
DEFINE_FILTER_METHODS(retrieval)

#define FILTER_METHODS(Stack, stack) \
    METHOD(ID3D11InfoQueue, Add##Stack##FilterEntries, add_to_##stack), \
        METHOD(ID3D11InfoQueue, Get##Stack##Filter, get_##stack), \
        METHOD(ID3D11InfoQueue, Clear##Stack##Filter, clear_##stack), \
        METHOD(ID3D11InfoQueue, PushEmpty##Stack##Filter, push_empty_##stack), \
        METHOD(ID3D11InfoQueue, PushCopyOf##Stack##Filter, push_copy_of_##stack), \
        METHOD(ID3D11InfoQueue, Push##Stack##Filter, push_##stack), \
        METHOD(ID3D11InfoQueue, Pop##Stack##Filter, pop_##stack), \
        METHOD(ID3D11InfoQueue, Get##Stack##FilterStackSize, get_depth_of_##stack)

#define DEFINE_BREAK_METHODS(name, KEY) \
    LOCKED_METHOD(HRESULT, set_break_on_##name, \
                  return key_list_set(&queue->breaks[BY_##KEY], key, is_on) ? S_OK : E_OUTOFMEMORY, \
                  D3D11_MESSAGE_##KEY key, BOOL is_on) \
    LOCKED_METHOD(BOOL, get_break_on_##name, return key_list_has(&queue->breaks[BY_##KEY], key), \
                  D3D11_MESSAGE_##KEY key)
DEFINE_BREAK_METHODS(category, CATEGORY)
DEFINE_BREAK_METHODS(severity, SEVERITY)
DEFINE_BREAK_METHODS(id, ID)

static const ID3D11InfoQueueVtbl vtable = {
    SECONDARY_METHODS(ID3D11InfoQueue),
    METHOD(ID3D11InfoQueue, SetMessageCountLimit, set_limit),
    METHOD(ID3D11InfoQueue, ClearStoredMessages, clear_messages),
    METHOD(ID3D11InfoQueue, GetMessage, get_message),
    METHOD(ID3D11InfoQueue, GetNumMessagesAllowedByStorageFilter, get_allowed_count),
    METHOD(ID3D11InfoQueue, GetNumMessagesDeniedByStorageFilter, get_denied_count),
    METHOD(ID3D11InfoQueue, GetNumStoredMessages, get_stored_count),
    METHOD(ID3D11InfoQueue, GetNumStoredMessagesAllowedByRetrievalFilter, count_retrievable),
    METHOD(ID3D11InfoQueue, GetNumMessagesDiscardedByMessageCountLimit, get_discarded_count),
    METHOD(ID3D11InfoQueue, GetMessageCountLimit, get_limit),
    FILTER_METHODS(Storage, storage),
    FILTER_METHODS(Retrieval, retrieval),
    METHOD(ID3D11InfoQueue, AddMessage, add_message),
    METHOD(ID3D11InfoQueue, AddApplicationMessage, add_application_message),
    METHOD(ID3D11InfoQueue, SetBreakOnCategory, set_break_on_category),
    METHOD(ID3D11InfoQueue, SetBreakOnSeverity, set_break_on_severity),
    METHOD(ID3D11InfoQueue, SetBreakOnID, set_break_on_id),
    METHOD(ID3D11InfoQueue, GetBreakOnCategory, get_break_on_category),
    METHOD(ID3D11InfoQueue, GetBreakOnSeverity, get_break_on_severity),
    METHOD(ID3D11InfoQueue, GetBreakOnID, get_break_on_id),
    METHOD(ID3D11InfoQueue, SetMuteDebugOutput, set_mute),
    METHOD(ID3D11InfoQueue, GetMuteDebugOutput, get_mute),
};

bool info_queue_open(InfoQueue *queue, D3d11Device *device) {
    queue->face = (D3d11Interface){&vtable, device};
    queue->limit = D3D11_INFO_QUEUE_DEFAULT_MESSAGE_COUNT_LIMIT;
    log_observe(hear);

    LOCK_QUEUES();
    queue->next = first_queue;
    first_queue = queue;

    /* As on Windows, mere information is not stored until the program changes this first filter. */
    D3D11_INFO_QUEUE_FILTER filter = {
        .DenyList = {.NumSeverities = 1, .pSeverityList = &(D3D11_MESSAGE_SEVERITY){D3D11_MESSAGE_SEVERITY_INFO}}};
    return SUCCEEDED(filter_push(&queue->storage, &filter));
}

static void free_stack(FilterStack *stack) {
    while (stack->count) filter_pop(stack);
    ARRAY_FREE(*stack);
}

void info_queue_close(InfoQueue *queue) {
    LOCK_QUEUES();
    InfoQueue **link = &first_queue;
    while (*link != queue) link = &(*link)->next;
    *link = queue->next;

    keep_newest(queue, 0);
    ARRAY_FREE(queue->messages);
    free_stack(&queue->storage);
    free_stack(&queue->retrieval);
    for (uint32_t i = 0; i < MESSAGE_KEYS; i++) ARRAY_FREE(queue->breaks[i]);
}
