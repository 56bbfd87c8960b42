// A pixel's history: first what decided its colour, then what was rejected, then what was overwritten.
import {href, place} from './address.js';
import {ask} from './api.js';
import {capture, endOfFrame, resourceName, toEvent, toSurface} from './capture.js';
import {capitalized, counted, fold, hint, make, refill} from './dom.js';
import {isSpecial, number, numbers, swatch} from './numbers.js';

const MOST_UNFOLDED = 6, PAGE = 100;

export const historyElement = make('section.history', {'aria-label': 'Pixel history'});
const foldsOpen = new Map(); // The user's choices, by the fold's name. They last for as long as the pixel.
let shownAnswer;

// Returns the links of an entry as [text, changes to the place]. A click anywhere on the entry follows the first.
function linksOf(entry, surface) {
    const {event, primitive, instance, source, verdict} = entry;
    const here = {...toEvent(event), ...surface};
    if (source) {
        const changes = {...here, ...toSurface(source), x: source.x, y: source.y};
        return [[`Pixel ${source.x}, ${source.y} of ${resourceName(source.image)}`, changes], ['Event', here]];
    }
    const kind = capture.events[event].kind, state = ['State', {...here, view: 'state'}];
    if (kind !== 'draw') return kind === 'dispatch' ? [['Event', here], state] : [['Event', here]];

    const part = {...here, primitive, instance: instance || undefined};
    const trace = ['Trace', {...part, view: 'trace'}], mesh = ['Mesh', {...part, view: 'mesh'}];
    const rest = [state, ['Draw', {...here, overlay: 'draw'}]];
    return primitive === undefined || /culled|clipped/.test(verdict) ? [mesh, ...rest] : [trace, mesh, ...rest];
}

function valueRows({output, after = {}, passed}) {
    const row = (name, ...value) => [make('dt', name), make('dd', value)];
    return [
        output && row('Shader', swatch(output), numbers(output, 4)),
        passed && after.color && row('After', swatch(after.color), numbers(after.color, 4)),
        passed && after.depth !== undefined &&
            row('Depth', number(after.depth), after.stencil !== undefined && [' stencil ', number(after.stencil)])
    ];
}

function card(entry, surface) {
    const event = capture.events[entry.event], marker = capture.events[event.parent];
    const part = [
        `Event ${entry.event}`, entry.primitive !== undefined && `primitive ${entry.primitive}`,
        entry.instance > 0 && `instance ${entry.instance}`
    ].filter(Boolean).join(', ');
    // The badge has the verdict with which the text starts, and a draw's target is the image that is shown.
    const reason = entry.text.slice(entry.verdict.length).replace(/^[:,]? /, '');
    const title = event.kind === 'draw' ? event.text.split(' to ')[0] : event.text;
    const element = make(
        'article', make('div.top', make('span.badge', entry.verdict), make('span.quiet', part)),
        make('h4', marker && `${marker.text} › `, title), reason && make('p', reason), make('dl', valueRows(entry)),
        entry.output?.some(isSpecial) && make('p.special', 'The shader’s colour is not finite. Its trace shows why.'),
        make('div.links',
             linksOf(entry, surface)
                 .map(([text, changes]) => make('a', {href: href(changes), 'data-key': `${part} ${text}`}, text))));
    element.classList.add(entry.decides ? 'decides' : entry.passed ? 'overwritten' : 'rejected');
    element.classList.toggle('current', entry.event === place.event);
    return element;
}

function cards(entries, surface) {
    const rest = entries.slice(PAGE);
    return [
        entries.slice(0, PAGE).map(entry => card(entry, surface)),
        rest.length > 0 && fold(`${rest.length} more`, () => cards(rest, surface))
    ];
}

function foldedCards(name, entries, surface) {
    const element = fold([capitalized(name), make('span.count', entries.length)], () => cards(entries, surface),
                         foldsOpen.get(name));
    element.addEventListener('toggle', () => foldsOpen.set(name, element.open));
    return element;
}

function rejectedCards(entries, surface) {
    if (entries.length <= MOST_UNFOLDED) return cards(entries, surface);
    const verdicts = new Set(entries.map(entry => entry.verdict));
    return [...verdicts].map(verdict =>
                                 foldedCards(verdict, entries.filter(entry => entry.verdict === verdict), surface));
}

function sections(entries, surface) {
    const deciding = entries.filter(entry => entry.decides), rest = entries.filter(entry => !entry.decides);
    const rejected = rest.filter(entry => !entry.passed), overwritten = rest.filter(entry => entry.passed);
    return [
        make('h3', deciding.length > 1 ? 'Decided by, last first' : 'Decided by'),
        deciding.length ? cards(deciding.toReversed(), surface) : hint('Nothing in this frame writes this pixel.'),
        rejected.length > 0 && [make('h3', 'Rejected'), rejectedCards(rejected, surface)],
        overwritten.length > 0 &&
            [
                make('h3', 'Passed, but left no colour'), overwritten.length <= MOST_UNFOLDED
                                                              ? cards(overwritten, surface)
                                                              : foldedCards('overwritten', overwritten, surface)
            ],
    ];
}

export async function showHistory(surface, pixel, signal) {
    const heading = (text, note) => make('div.toolbar', make('h2', text), make('span.quiet', note));
    if (!pixel)
        return refill(historyElement, heading('Pixel history'),
                      hint('Click a pixel, or press an arrow key, to see all that touched it in this frame.'),
                      hint('The wheel zooms, and dragging pans.'));

    const answer =
        await ask('history', {event: endOfFrame(place.event), ...surface, ...pixel}, {signal}).catch(error => {
            signal.throwIfAborted();
            return {problem: error.message, entries: []};
        });
    const scrollTop = answer === shownAnswer ? historyElement.lastChild.scrollTop : 0;
    if (answer !== shownAnswer) foldsOpen.clear();
    shownAnswer = answer;
    refill(
        historyElement,
        heading(`Pixel ${pixel.x}, ${pixel.y}`, `${counted(answer.entries.length, 'entry', 'entries')} in the frame`),
        make('div.scroll', answer.problem ? hint(capitalized(answer.problem)) : sections(answer.entries, surface),
             answer.is_cut_short && hint('A draw has too many primitives here for all to be listed.')));
    historyElement.lastChild.scrollTop = scrollTop;
}
