// Starts the page, and draws the view that the address names. A view has a `title`, an `element`, perhaps `keys`, and
// `show(signal)`, which brings the element up to date with the place. The signal is aborted when the place changes.
import {followAddress, go, href, place} from './address.js';
import {buffer} from './buffer.js';
import {capture, endOfFrame, loadCapture} from './capture.js';
import {byId, capitalized, counted, fill, make, refill} from './dom.js';
import {goToDraw, showEvents, startEvents, treeKeys} from './events.js';
import {goToNextFinding, showFindings} from './findings.js';
import {followKeys, listKeys} from './keys.js';
import {mesh} from './mesh.js';
import {resources} from './resources.js';
import {shader} from './shader.js';
import {state} from './state.js';
import {target} from './target.js';
import {trace} from './trace.js';

const views = {
    target,
    state,
    mesh,
    shader,
    trace,
    resources,
    buffer
};
const names = Object.keys(views), main = document.querySelector('main');
let showing = new AbortController(), shownView;

function showKeys() {
    listKeys([
        ['Anywhere', commonKeys], ['In the tree of events', treeKeys],
        ...Object.values(views).filter(view => view.keys).map(view => [view.title, view.keys])
    ]);
}

const commonKeys = [
    [names.map((_, i) => String(i + 1)), 'Choose a view', i => go({view: names[i]})],
    [['[', ']'], 'The previous or next draw or dispatch', i => goToDraw(i ? 1 : -1)],
    [['f'], 'The next finding', goToNextFinding],
    [['e'], 'Go to the tree of events', () => byId('events').focus()],
    [['/'], 'Filter the events', () => byId('filter').select()],
    [['?'], 'List the keys', showKeys],
];

function showProblem(error) { refill(byId('view'), make('p.problem', {role: 'alert'}, capitalized(error.message))); }

function showHeading() {
    const event = capture.events[place.event], markers = [];
    for (let up = event.parent; up !== undefined; up = capture.events[up].parent)
        markers.unshift(capture.events[up].text);
    const numbers = [`Event ${place.event}`, `frame ${event.frame}`, event.draw !== undefined && `draw ${event.draw}`];
    const edited = capture.shaders.findIndex(shader => shader.is_edited);
    fill(byId('heading'),
         make('span.path', markers.map(text => make('span.quiet', `${text} › `)), make('strong', event.text)),
         edited >= 0 && make('a.badge', {href: href({view: 'shader', shader: edited})}, 'A shader is edited'),
         make('span.quiet', numbers.filter(Boolean).join(', ')));
    refill(byId('tabs'), names.map((name, i) => make('a', {
                                       href: href({view: name}),
                                       title: `Key ${i + 1}`,
                                       'data-key': name,
                                       'aria-current': name === place.view ? 'page' : undefined
                                   },
                                                     views[name].title)));
}

async function show() {
    showing.abort();
    showing = new AbortController();
    const {signal} = showing, view = views[place.view];
    main.ariaBusy = true;
    showHeading();
    showEvents();
    showFindings();
    if (view.element.parentNode !== byId('view')) refill(byId('view'), view.element);
    if (view !== shownView) {
        document.activeElement.blur();
        byId('view').focus();
    }
    shownView = view;

    try {
        await view.show(signal);
    } catch (error) {
        if (!signal.aborted) showProblem(error);
    }
    if (!signal.aborted) main.ariaBusy = false;
}

function complete({view, event, ...rest}) {
    return {
        view: names.includes(view) ? view : 'target',
        event: capture.events[event] ? event : endOfFrame(0),
        ...rest
    };
}

async function start() {
    const [title] = await Promise.all([fetch('title').then(response => response.text()), loadCapture()]);
    document.title = `${title} – rhw view`;
    fill(byId('title'), title);
    if (!capture.events.length) throw new Error('This capture has no events.');
    const draws = capture.events.filter(event => event.kind === 'draw').length;
    fill(byId('summary'), `${capture.api}, ${counted(draws, 'draw')}`);

    // The browser's keys for scrolling work only on what has the focus.
    byId('view').onfocus = () => byId('view').querySelector('.scroll[tabindex]')?.focus();
    byId('show-keys').onclick = showKeys;
    followKeys(() => [...(document.activeElement === byId('events') ? treeKeys : []), ...views[place.view].keys ?? [],
                      ...commonKeys]);
    startEvents();
    followAddress(complete, show);
}

start().catch(error => {
    showProblem(error);
    main.ariaBusy = false;
});
