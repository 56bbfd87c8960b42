// Pictures of surfaces.
import {href} from './address.js';
import {ask} from './api.js';
import {capture, resourceName, resourceSummary, surfaceOf, toSurface} from './capture.js';
import {make} from './dom.js';

const painted = new WeakMap(); // The answer that each canvas shows.

export async function paint(canvas, values, options) {
    const answer = await ask('picture', values, options);
    if (painted.get(canvas) === answer) return;
    painted.set(canvas, answer);
    const [width, height] = new Uint32Array(answer, 0, 2);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, {width, height});
    canvas.getContext('2d').putImageData(new ImageData(new Uint8ClampedArray(answer, 8), width, height), 0, 0);
}

// Returns the `low` and `high` that span a picture's values.
export async function fittedRange(values, options) {
    const {low, high} = await ask('range', values, options);
    return low < high ? {low, high} : {low: Math.min(low, 0), high: Math.max(high, 1)};
}

async function paintThumbnail(canvas, values, options) {
    if (capture.resources[values.image].is_depth) {
        values.channels = 'r';
        Object.assign(values, await fittedRange(values, options));
    }
    await paint(canvas, {...values, size: 128}, options);
}

// A link to a surface, with its picture after `event`. The picture is asked for only once it comes into sight.
export function thumbnail(binding, event, signal, label) {
    const canvas = make('canvas', {width: 1, height: 1}), surface = surfaceOf(binding);
    const observer = new IntersectionObserver(entries => {
        if (!entries.some(entry => entry.isIntersecting)) return;
        observer.disconnect();
        paintThumbnail(canvas, {event, ...surface}, {signal, canWait: true})
            .catch(error => canvas.title = error.message);
    });
    observer.observe(canvas);
    signal.addEventListener('abort', () => observer.disconnect());
    return make('a.thumbnail', {href: href(toSurface(surface))}, canvas,
                make('div', label && make('div.code', label), make('strong', resourceName(surface.image)),
                     make('div.quiet', resourceSummary(surface.image))));
}
