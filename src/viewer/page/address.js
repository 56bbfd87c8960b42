// The place is all that is being looked at: the view, the event, the pixel and so on. It is kept in the URL's hash, as
// #VIEW?NAME=VALUE&..., and the page is drawn from it alone.

const WORDS = ['channels', 'overlay', 'thread', 'as'];
const FLOATS = ['low', 'high'];
const WHOLE_NUMBERS = [
    'event', 'image', 'level', 'layer', 'slice', 'x', 'y', 'primitive', 'instance', 'vertex', 'step', 'first', 'shader',
    'buffer', 'offset', 'stride'
];

export let place = {};
let redraw, timer;

function parse(hash) {
    const [view, query] = hash.slice(1).split('?');
    const result = {view};
    for (const [name, text] of new URLSearchParams(query)) {
        if (WORDS.includes(name)) result[name] = text;
        else if (FLOATS.includes(name) && Number.isFinite(Number(text))) result[name] = Number(text);
        else if (WHOLE_NUMBERS.includes(name) && /^\d{1,10}$/.test(text)) result[name] = Number(text);
    }
    return result;
}

// Returns the hash of this place with some changes. A member that is undefined is removed.
export function href(changes = {}) {
    const {view, ...values} = {...place, ...changes};
    const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value !== undefined));
    return `#${view}?${query}`.replaceAll('%2C', ',');
}

function store() {
    clearTimeout(timer);
    timer = undefined;
    history.replaceState(null, '', href());
}

// Goes to another place, from which the browser's Back button returns.
export function go(changes) {
    const hash = href(changes);
    if (hash === href()) return;
    store();
    history.pushState(null, '', hash);
    place = parse(hash);
    redraw();
}

// Like `go`, but for small steps, which Back skips. Browsers ignore a page that changes its URL too often, as a key
// that is held down would.
export function adjust(changes) {
    place = parse(href(changes));
    clearTimeout(timer);
    timer = setTimeout(store, 100);
    redraw();
}

// Calls `draw` now, and whenever the place changes. `complete` supplies what a hash lacks.
export function followAddress(complete, draw) {
    const read = () => {
        clearTimeout(timer);
        timer = undefined;
        place = complete(parse(location.hash));
        draw();
    };
    redraw = draw;
    addEventListener('click', () => timer && store(), {capture: true}); // The click may be on a link.
    addEventListener('hashchange', read);
    read();
}
