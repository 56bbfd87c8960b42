// The tree of events, with its filter and its times.
import {adjust, go, place} from './address.js';
import {ask, idle} from './api.js';
import {capture, resourceName, runsShaders, toEvent} from './capture.js';
import {byId, clamp, fill, make} from './dom.js';
import {List} from './list.js';
import {formatTime} from './numbers.js';

const ICONS = {
    draw: '▲',
    dispatch: '▦',
    clear: '□',
    copy: '⇒',
    write: '✎',
    marker: '•',
    present: '■'
};
const folded = new Set();
let list, flagged, selected, measuring;
let rows = [];                   // The events that are listed.
let times = [], longestTime = 0; // A marker's time is the sum of those that it encloses.

const isGroup = index => capture.events[index].kind === 'begin';
const filterWords = () => byId('filter').value.toLowerCase().split(' ').filter(Boolean);

function matches(event, words) {
    event.searched ??= [
        event.draw === undefined ? event.kind : `draw ${event.draw}`, event.text,
        ...event.outputs.map(output => resourceName(output.image ?? output.buffer))
    ].join(' ').toLowerCase();
    return words.every(word => event.searched.includes(word));
}

// A filter keeps the events that match, what they enclose, and the markers around them.
function findKept(words) {
    const events = capture.events, kept = new Set();
    let matchedUntil = -1;
    events.forEach((event, i) => {
        if (i > matchedUntil && matches(event, words)) matchedUntil = event.last;
        for (let up = i; i <= matchedUntil && up !== undefined && !kept.has(up); up = events[up].parent) kept.add(up);
    });
    return kept;
}

function listRows() {
    const events = capture.events, words = filterWords(), kept = words.length ? findKept(words) : null;
    const showsWrites = byId('shows-writes').checked;
    rows = [];
    for (let i = 0; i < events.length; i = folded.has(i) ? events[i].last + 1 : i + 1) {
        const isHidden = events[i].kind === 'end' || (events[i].kind === 'write' && !showsWrites && i !== selected);
        if (!isHidden && (!kept || kept.has(i))) rows.push(i);
    }
    const row = rows.indexOf(selected);
    list.show(rows.length, row);
    list.element.classList.toggle('empty', !rows.length);
    list.element.setAttribute('aria-activedescendant', row < 0 ? '' : `event-${selected}`);
}

function makeRow(row) {
    const index = rows[row], event = capture.events[index], time = times[index];
    const icon = make('span.icon', isGroup(index) ? (folded.has(index) ? '▸' : '▾') : ICONS[event.kind]);
    icon.style.marginLeft = `${Math.min(event.depth, 10) * 12}px`;
    const timeCell = make('span.time', time >= 0.005 && formatTime(time));
    if (!isGroup(index)) timeCell.style.setProperty('--share', `${100 * time / longestTime || 0}%`);
    return make(`div.${event.kind}`, {
        id: `event-${index}`,
        role: 'treeitem',
        title: event.text,
        'aria-level': event.depth + 1,
        'aria-selected': index === selected,
        'aria-expanded': isGroup(index) ? !folded.has(index) : undefined
    },
                make('span.index', index), icon, make('span.text', event.text),
                flagged.has(index) && make('span.flag', {title: 'This has a finding'}, '!'), timeCell);
}

function toggle(index) {
    if (!folded.delete(index)) folded.add(index);
    listRows();
}

function pickRow(row, mouse) {
    const index = rows[row];
    if (isGroup(index) && (mouse.target.matches('.icon') || mouse.detail === 2)) toggle(index);
    else go(toEvent(index));
}

function move(distance) {
    // The selected event may be hidden, and then lies between two rows.
    const from = distance > 0 ? rows.findLastIndex(index => index <= selected)
                              : rows.findLastIndex(index => index < selected) + 1;
    if (rows.length) adjust(toEvent(rows[clamp(from + distance, 0, rows.length - 1)]));
}

function foldOrLeave() {
    const parent = capture.events[selected].parent;
    if (isGroup(selected) && !folded.has(selected)) toggle(selected);
    else if (parent !== undefined) adjust(toEvent(parent));
}

export const treeKeys = [
    [['ArrowUp', 'ArrowDown'], 'The previous or next event', i => move(i ? 1 : -1)],
    [['PageUp', 'PageDown'], 'A page of events back or on', i => move(list.rowsInSight * (i ? 1 : -1))],
    [['Home', 'End'], 'The first or last event', i => move(i ? Infinity : -Infinity)],
    [
        ['ArrowLeft', 'ArrowRight'], 'Fold or unfold a marker',
        i => i ? folded.has(selected) && toggle(selected) : foldOrLeave()
    ],
    [['Enter'], 'Go to the view', () => byId('view').focus()],
];

export function goToDraw(direction) {
    let index = place.event + direction;
    while (capture.events[index] && !runsShaders(capture.events[index])) index += direction;
    if (capture.events[index]) adjust(toEvent(index));
}

export function showEvents() {
    if (selected === place.event) return;
    selected = place.event;
    for (let up = capture.events[selected].parent; up !== undefined; up = capture.events[up].parent) folded.delete(up);
    listRows();
}

// Shows the times of the first events, which `measured` has.
function showTimes(measured) {
    const events = capture.events;
    times = [...measured];
    longestTime = measured.reduce((longest, time) => Math.max(longest, time), 0);
    for (let i = times.length; i-- > 0;)
        if (events[i].parent !== undefined) times[events[i].parent] += times[i];
    list.draw();
}

// The server times a few events at a time, while the user is idle, so that a click never waits long. Each event keeps
// the lesser of two times, since the first may include compiling its shaders.
async function measure() {
    const total = capture.events.length, measured = measuring = [];
    for (let done = 0, count = 16; done < 2 * total;) {
        fill(byId('total'), `Timing events… ${Math.floor(50 * done / total)}%`);
        await idle();
        const start = performance.now(), first = done % total;
        const {milliseconds} = await ask('times', {first, count}, {canWait: true, isCached: false});
        if (measured !== measuring) return;

        milliseconds.forEach((time, i) => measured[first + i] = Math.min(time, measured[first + i] ?? Infinity));
        done += milliseconds.length;
        count = clamp(Math.round(count * 30 / (performance.now() - start)), 4, Math.min(2 * count, 4096));
        showTimes(measured);
    }
    const sum = measured.reduce((a, b) => a + b);
    fill(byId('total'), `${formatTime(sum)} ms in all, with each event drawn alone`);
}

export function startEvents() {
    flagged = new Set(capture.findings.map(finding => finding.event));
    list = new List(byId('events'), makeRow, pickRow);
    byId('shows-writes').onchange = listRows;
    byId('filter').oninput = () => {
        folded.clear();
        listRows();
    };
    byId('filter').onkeydown = key => {
        if (key.key !== 'Enter' && key.key !== 'ArrowDown') return;
        key.preventDefault();
        const words = filterWords(), first = rows.find(index => matches(capture.events[index], words));
        if (words.length && first !== undefined) go(toEvent(first));
        list.element.focus();
    };

    const startMeasuring = () => measure().catch(error => fill(byId('total'), `No times: ${error.message}`));
    addEventListener('edited', startMeasuring);
    startMeasuring();
}
