// Shows numbers. In answers, those that are not finite are strings, and truth values may stand among them.
import {clamp, make} from './dom.js';

export const isSpecial = value => !Number.isFinite(Number(value));

export function formatNumber(value, digits = 6) {
    if (typeof value !== 'number') return String(value).replace('Infinity', 'Inf');
    const isWhole = Number.isInteger(value) && Math.abs(value) <= 2 ** 32;
    if (isWhole) return String(value);
    const size = Math.abs(value);
    return size < 1e-4 || size >= 1e9 ? value.toExponential(3) : String(Number(value.toPrecision(digits)));
}

// The tooltip has every digit.
export function number(value, tag = 'span', digits) {
    return make(`${tag}.number${isSpecial(value) ? '.special' : ''}`, {title: value}, formatNumber(value, digits));
}

export const numbers = (values, digits) =>
    make('span.numbers', values.map(value => [number(value, 'span', digits), ' ']));

export function swatch(color) {
    const element = make('span.swatch');
    const bytes = [0, 1, 2].map(i => Math.round(clamp(Number(color[i]) || 0, 0, 1) * 255));
    element.style.background = `rgb(${bytes.join(' ')})`;
    return element;
}

export const formatTime = milliseconds => milliseconds.toFixed(milliseconds < 10 ? 2 : 1);

export function formatSize(bytes) {
    if (bytes < 10 << 10) return `${bytes.toLocaleString('en')} bytes`;
    return bytes < 10 << 20 ? `${Math.round(bytes / 1024)} KiB` : `${Math.round(bytes / 2 ** 20)} MiB`;
}
