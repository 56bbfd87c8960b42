// Asks the server the queries of docs/internals/viewer.md. It answers one at a time, so they wait here, where one that
// is no longer wanted can be dropped and an urgent one can go first.

const CACHE_BYTES = 96 << 20;
const cache = new Map(); // By URL, with the least recently used first.
const waiting = [];
let cachedBytes = 0, isSending = false, lastUrgentTime = 0;

const pause = milliseconds => new Promise(resolve => setTimeout(resolve, milliseconds));

function recall(url) {
    const entry = cache.get(url);
    if (entry) {
        cache.delete(url);
        cache.set(url, entry);
    }
    return entry?.answer;
}

function remember(url, answer, size) {
    cache.set(url, {answer, size});
    cachedBytes += size;
    for (const [oldUrl, old] of cache) {
        if (cachedBytes <= CACHE_BYTES || oldUrl === url) break;
        cache.delete(oldUrl);
        cachedBytes -= old.size;
    }
}

async function send({url, body, isCached}) {
    const isChange = body !== undefined;
    const response = await fetch(url, isChange ? {method: 'POST', body} : {})
                         .catch(() => { throw new Error('The server does not answer. Is `rhw view` still running?'); });
    if (!response.ok) throw new Error(await response.text());

    const isJson = response.headers.get('Content-Type') === 'application/json';
    const answer = await (isJson ? response.json() : response.arrayBuffer());
    if (isChange) {
        cache.clear();
        cachedBytes = 0;
        dispatchEvent(new Event('edited'));
    } else if (isCached) {
        remember(url, answer, Number(response.headers.get('Content-Length')));
    }
    return answer;
}

async function sendAll() {
    isSending = true;
    while (waiting.length) {
        // An answer often leads to another urgent query, which needs a moment to arrive.
        if (waiting.every(request => request.canWait)) await pause(0);
        const [request] = waiting.splice(Math.max(waiting.findIndex(request => !request.canWait), 0), 1);
        try {
            request.signal?.throwIfAborted();
            request.resolve(recall(request.url) ?? await send(request));
        } catch (error) {
            request.reject(error);
        }
        if (!request.canWait) lastUrgentTime = performance.now();
    }
    isSending = false;
}

// Gives a query's answer, or throws its refusal. Once `signal` is aborted, it throws that instead. A query with a
// `body` changes the replay. The same query gives the same object for as long as it is cached.
export async function ask(name, values = {}, {signal, canWait, body, isCached = true} = {}) {
    const given = Object.entries(values).filter(([, value]) => value !== undefined);
    const url = `api/${name}?${new URLSearchParams(given)}`;
    const answer = recall(url) ?? await new Promise((resolve, reject) => {
                       waiting.push({url, signal, canWait, body, isCached, resolve, reject});
                       if (!isSending) sendAll();
                   });
    signal?.throwIfAborted();
    return answer;
}

// Waits until the user has asked for nothing for a while.
export async function idle() {
    while (isSending || performance.now() - lastUrgentTime < 300) await pause(50);
}
