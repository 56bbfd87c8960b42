// The buffer view: a page of a buffer's contents after the event, as floats, integers or bytes.
import {adjust, go, place} from './address.js';
import {ask} from './api.js';
import {capture, isImage, resourceName, resourceSummary, toBuffer} from './capture.js';
import {button, choice, clamp, fill, make, range, refill, table, wholeField} from './dom.js';
import {number} from './numbers.js';

const ROWS = 128, LONGEST_STRIDE = 2048, MOST_CELLS = 4096;
const TYPES = {
    float: {title: 'Floats', size: 4, read: 'getFloat32'},
    int: {title: 'Signed 32-bit integers', size: 4, read: 'getInt32'},
    uint: {title: 'Unsigned 32-bit integers', size: 4, read: 'getUint32'},
    ushort: {title: 'Unsigned 16-bit integers', size: 2, read: 'getUint16'},
    byte: {title: 'Bytes, in hexadecimal', size: 1, read: 'getUint8'},
};

const bar = make('div.toolbar'), contents = make('div.scroll.data', {tabindex: -1});
let turnPage = () => {};

function rowsOf(bytes, type, offset, stride) {
    const cell = at => {
        if (at + type.size > bytes.byteLength) return make('td');
        const value = bytes[type.read](at, true);
        return type.size === 1 ? make('td.number', value.toString(16).padStart(2, '0')) : number(value, 'td');
    };
    const columns = range(Math.floor(stride / type.size)).map(i => i * type.size);
    const rows =
        range(Math.ceil(bytes.byteLength / stride))
            .map(i => make('tr', make('th', offset + i * stride), columns.map(column => cell(i * stride + column))));
    return table(['Offset', ...columns.map(column => `+${column}`)], rows);
}

async function show(signal) {
    const buffers = range(capture.resources.length).filter(i => !isImage(capture.resources[i]));
    if (!buffers.length) throw new Error('This capture has no buffers.');
    const written = capture.events[place.event].outputs.map(output => output.buffer);
    const index = [place.buffer, ...written].find(i => buffers.includes(i)) ?? buffers[0];
    const as = Object.hasOwn(TYPES, place.as) ? place.as : 'float', type = TYPES[as],
          total = capture.resources[index].size;
    const stride = clamp(place.stride ?? 16, type.size, LONGEST_STRIDE),
          offset = clamp(place.offset ?? 0, 0, total - 1);
    const pageSize = stride * Math.min(ROWS, Math.floor(MOST_CELLS * type.size / stride));

    const hasNext = offset + pageSize < total;
    turnPage = isNext =>
        (!isNext || hasNext) && adjust({offset: Math.max(offset + (isNext ? pageSize : -pageSize), 0)});
    refill(bar, choice('Buffer', buffers.map(i => [i, resourceName(i)]), index, buffer => go(toBuffer({buffer}))),
           choice('As', Object.entries(TYPES).map(([name, {title}]) => [name, title]), as, as => adjust({as})),
           wholeField('Stride', stride, LONGEST_STRIDE + 1, stride => adjust({stride})),
           wholeField('Offset', offset, total, offset => adjust({offset})),
           make('span.group', button('Previous', () => turnPage(false), {isDisabled: !offset}),
                button('Next', () => turnPage(true), {isDisabled: !hasNext})),
           make('span.quiet', resourceSummary(index)));

    const values =
        {event: capture.events[place.event].last, buffer: index, offset, size: Math.min(pageSize, total - offset)};
    fill(contents, rowsOf(new DataView(await ask('buffer', values, {signal})), type, offset, stride));
}

export const buffer = {
    title: 'Buffers',
    element: make('div.pane', bar, contents),
    show,
    keys: [[[',', '.'], 'The previous or next page', i => turnPage(i === 1)]],
};
